"""Telling which dataset a path stands for."""
