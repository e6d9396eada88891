"""Which rows an epoch has, and in what order. Ranks and resume are applied to all of them by ``Plan``."""
