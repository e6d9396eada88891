"""What an indexable dataset is made of: things with a length, of which any rows can be loaded."""
