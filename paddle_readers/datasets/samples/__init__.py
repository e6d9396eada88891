"""The small datasets of ``pr.sample_data``."""
