"""The bounds that are computed from a whole experiment."""
