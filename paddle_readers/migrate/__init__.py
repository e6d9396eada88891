"""The source rewriter behind `paddle-readers migrate`. It reads code and never runs it."""
