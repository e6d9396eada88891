"""Speed and memory, measured beside the peers. Run `make bench`."""
