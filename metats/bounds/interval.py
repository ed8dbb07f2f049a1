"""Limits on a mean that hold at every sample size. The chapter "Certified" proves them.

Samples are independent, with one mean. `norms` bounds their p-norms, for each p in `ORDERS`.
A `deviation` only tunes a limit, and must not come from the samples themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from metats.support.arrays import Array

ORDERS = np.arange(2, 62, 2)


class Tuning(NamedTuple):
    """The theorem's p, K_p and C."""

    order: int
    norm: float
    cap: float


def least_mean(samples: Array, chance: float) -> float:
    """L = (δ ∏ Yᵢ)^(1/N). If no Yᵢ is negative, L exceeds their mean with chance at most δ."""
    with np.errstate(divide="ignore"):
        return math.exp((math.log(chance) + np.log(samples).sum()) / len(samples))


def mean_excess(tuning: Tuning) -> float:
    """E (R − C)₊ ≤ (C / (p − 1)) ((1 − 1/p) K_p / C)^p."""
    order, norm, cap = tuning
    return cap / (order - 1) * ((1 - 1 / order) * norm / cap) ** order


def _lift(count: int, chance: float, deviation: float) -> float:
    """a = σ √(N / (2 log(1/δ))), at which L(R + a) − a is about as close as it can be."""
    return deviation * math.sqrt(count / (-2 * math.log(chance)))


def _unseen(count: int, chance: float) -> float:
    """ε = 1 − δ^(1/N). All N samples miss an event of this chance with probability δ."""
    return -math.expm1(math.log(chance) / count)


def tuned(norms: Array, count: int, chance: float, deviation: float) -> Tuning:
    """The p that minimises K_p ε^(1 − 1/p), with C = (1 − 1/p) K_p ε^(−1/p) + a."""
    unseen = _unseen(count, chance)
    best = np.argmin(norms * unseen ** (1 - 1 / ORDERS))
    order = int(ORDERS[best])
    norm = float(norms[best])
    cap = (1 - 1 / order) * norm * unseen ** (-1 / order) + _lift(count, chance, deviation)
    return Tuning(order, norm, cap)


def lower_end(samples: Array, chance: float, deviation: float = 0.0) -> float:
    """L(R + a) − a, for samples that cannot be negative."""
    lift = _lift(len(samples), chance, deviation)
    return max(least_mean(samples + lift, chance) - lift, 0.0)


def upper_end(samples: Array, norms: Array, chance: float, deviation: float = 0.0) -> float:
    """C − L((C − R)₊) + E (R − C)₊, or K₂ if that is less. Samples may have either sign."""
    surely = float(norms[0])
    if surely == 0:
        return 0.0
    tuning = tuned(norms, len(samples), chance, deviation)
    room = least_mean((tuning.cap - samples).clip(0), chance)
    return min(tuning.cap - room + mean_excess(tuning), surely)


def likely_gap(norms: Array, count: int, chance: float, deviation: float) -> float:
    """About how far the upper end will lie above the samples' mean."""
    unseen = _unseen(count, chance)
    for_rare_runs = np.min(norms * unseen ** (1 - 1 / ORDERS))
    return float(for_rare_runs + deviation * math.sqrt(2 * unseen))
