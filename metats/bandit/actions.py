"""Section V-C's arms, which are assembled in stages."""

from collections.abc import Callable, Sequence

import numpy as np

from metats.bandit import kernel
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError


def hadamard(*contexts: Array) -> Array:
    """The elementwise product: the Γ of the paper's experiments."""
    if len({context.shape for context in contexts}) > 1:
        raise InputError(f"stages must share one width, got {[len(c) for c in contexts]}")
    return np.prod(contexts, axis=0)


def one_of(tied: Integers, rng: np.random.Generator) -> int:
    """A lone candidate takes no draw, so that a run without ties spends none on them."""
    return int(tied[0] if len(tied) == 1 else rng.choice(tied))


def sweep(
    stages: Sequence[Array],
    combine: Callable[..., Array],
    previous: Sequence[int],
    sample: Array,
    rng: np.random.Generator,
) -> tuple[tuple[int, ...], Array]:
    """Algorithm 3's inner loop: choose stage by stage, the later ones held at `previous`."""
    chosen = list(previous)
    for i, stage in enumerate(stages):
        parts = [arms[arm] for arms, arm in zip(stages, chosen, strict=True)]
        candidates = np.array([combine(*parts[:i], b, *parts[i + 1 :]) for b in stage])
        chosen[i] = one_of(kernel.best_rows(candidates, sample), rng)
    return tuple(chosen), candidates[chosen[-1]]
