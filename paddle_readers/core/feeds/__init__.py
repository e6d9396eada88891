"""What a stream is made of: things that give chunks of samples in an order, and the verbs that change it."""
