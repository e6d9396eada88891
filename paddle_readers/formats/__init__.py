"""Bytes on disk to columns of raw values."""
