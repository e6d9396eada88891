"""The classes and functions of `fluid.dygraph`."""
