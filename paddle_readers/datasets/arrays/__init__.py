"""Digits, skeleton clips and other stored arrays."""
