"""Figures and HTML tables of samples. It knows columns and their specs, and no datasets."""
