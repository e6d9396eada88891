"""MindSpore's ``GeneratorDataset``."""
