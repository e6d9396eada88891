"""Samples to stacked arrays to tensors, and back."""
