"""What marks a family as the book's own."""

import numpy as np

from metats.audit.family import Family


class BookFamily(Family):
    """Its values come from the book's code, so it can vouch for the book's quantities."""


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
