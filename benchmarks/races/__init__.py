"""One module for each workload, with its RACES."""
