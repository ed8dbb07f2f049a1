"""Bounds that take a whole experiment, and bracket its regret without playing it."""
