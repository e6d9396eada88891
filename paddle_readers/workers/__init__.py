"""Threads and processes that give results in order, report every failure and always stop."""
