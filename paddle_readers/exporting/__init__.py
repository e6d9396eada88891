"""Writing datasets in the layouts that Paddle's own suites read."""
