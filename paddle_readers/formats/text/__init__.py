"""Text files: their encodings and their lines."""
