"""Arrays that are kept on disk, so that they are parsed or decoded once."""
