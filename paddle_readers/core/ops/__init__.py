"""Ops: steps such as ``map`` and ``transform`` that give one sample for each they get, so any worker can run them."""
