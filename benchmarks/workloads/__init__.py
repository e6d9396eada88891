"""The data that the races read. It has real layouts and sizes, with drawn content that is the same on every run."""
