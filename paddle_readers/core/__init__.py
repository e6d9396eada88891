"""Fields, datasets and streams."""
