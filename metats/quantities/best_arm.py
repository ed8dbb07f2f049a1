"""Means over a Gaussian draw of what depends on its best arm.

Along any line through the space of draws, each arm is best on an interval, so the integral
along the line has a closed form. Only the other d − 1 directions need quadrature nodes.
"""

import math
from functools import cache

import numpy as np
from scipy.special import ndtri

from metats.bandit.compiling import cached
from metats.support.arrays import Array

COLUMNS = ("round_regret", "T_I", "T_II", "mean_width", "mean_square_width")


@cache
def normal_nodes(dim: int) -> Array:
    """512 evenly spread normal points, in opposite pairs."""
    from scipy.stats import qmc  # slow to import

    half = ndtri(qmc.Sobol(dim, seed=0).random(256))
    return np.stack([half, -half], axis=1).reshape(-1, dim) / np.sqrt((half**2).mean(axis=0))


@cached
def _chance_and_moment(low: float, high: float) -> tuple[float, float]:
    """P(low < Z < high) and E[Z; low < Z < high], accurate far into either tail."""
    near, far = (low, high) if low > 0 else (-high, -low)
    chance = (math.erfc(near / math.sqrt(2)) - math.erfc(far / math.sqrt(2))) / 2
    moment = math.exp(-low * low / 2) - math.exp(-high * high / 2)
    return chance, moment / math.sqrt(2 * math.pi)


@cached
def round_means(scores: Array, white: Array, shift: Array, nodes: Array, each: int) -> Array:
    """The `COLUMNS` for each state, with widths in real units.

    Under the true posterior, arm i has mean reward scores[i] + white[i] · Z for a standard
    normal Z. The agent draws Z + shift. Each state uses `each` successive rows of `nodes`.
    """
    states, k, d = white.shape
    out, node = np.zeros((states, 5)), 0
    axis, slope, across, square = np.empty(d), np.empty(k), np.empty(k), np.empty(k)
    for x in range(states):
        length, top = 0.0, 0
        for j in range(d):
            length += shift[x, j] ** 2
        length = math.sqrt(length)
        for j in range(d):  # along the shift, both laws share their intervals
            axis[j] = shift[x, j] / length if length > 0 else 1 / math.sqrt(d)
        for i in range(k):
            slope[i] = square[i] = 0.0
            top = i if scores[x, i] > scores[x, top] else top
            for j in range(d):
                slope[i] += white[x, i, j] * axis[j]
                square[i] += white[x, i, j] ** 2
        for _ in range(each):
            along = 0.0
            for j in range(d):
                along += nodes[node, j] * axis[j]
            for i in range(k):
                across[i] = -along * slope[i]
                for j in range(d):
                    across[i] += white[x, i, j] * nodes[node, j]
            node = (node + 1) % len(nodes)
            for i in range(k):
                low, high = -np.inf, np.inf
                for other in range(k):
                    lead = scores[x, i] - scores[x, other] + across[i] - across[other]
                    if slope[i] > slope[other]:
                        low = max(low, -lead / (slope[i] - slope[other]))
                    elif slope[i] < slope[other]:
                        high = min(high, -lead / (slope[i] - slope[other]))
                    elif lead < 0 or (lead == 0 and other < i):
                        high = -np.inf
                if low >= high:
                    continue
                best, best_moment = _chance_and_moment(low, high)
                pulled, moment = best, best_moment
                if length > 0:
                    pulled, moment = _chance_and_moment(low - length, high - length)
                # Measuring from the likeliest arm changes no mean, and removes most noise.
                score, side = scores[x, i] - scores[x, top], across[i] - across[top]
                out[x, 0] += score * (best - pulled) + side * best + slope[i] * best_moment
                out[x, 1] += side * pulled + slope[i] * moment
                out[x, 2] += (pulled - best) * slope[i] * length
                out[x, 3] += pulled * math.sqrt(square[i])
                out[x, 4] += pulled * square[i]
        for j in range(5):
            out[x, j] /= each
    return out
