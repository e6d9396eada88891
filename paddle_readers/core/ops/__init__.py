"""The verbs that keep one sample for each that they get, so that any worker can run them on any rows."""
