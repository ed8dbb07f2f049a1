"""The bounds that keep their matrices, and so are computed from a whole experiment."""
