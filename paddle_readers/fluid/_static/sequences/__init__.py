"""Sequences of one LoD level: the steps of all samples along the first axis, and each sample's length beside them."""
