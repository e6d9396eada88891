"""Tar files that are read in one pass."""
