"""Saving and loading the variables and the inference models of static programs."""
