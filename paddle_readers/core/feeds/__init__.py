"""Feeds, of which a stream is made: they yield chunks of samples, or choose and reorder those of another feed."""
