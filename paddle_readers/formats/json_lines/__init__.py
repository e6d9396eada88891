"""Records in JSON, on lines of their own or in one array, a block at a time."""
