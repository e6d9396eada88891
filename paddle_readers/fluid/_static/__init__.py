"""Static graphs: calls of layers are recorded in a `Program`, and `Executor.run` replays them in dygraph mode."""
