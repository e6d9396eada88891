"""Streams over files of any size."""
