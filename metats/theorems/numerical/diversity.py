"""Random contexts teach every direction, whichever arms are pulled: the chance that they don't.

λ_N is the least eigenvalue of Σ b bᵀ after N rounds, for the worst sequence of arms.
"""

from functools import lru_cache

import numpy as np
import sympy as sp
from scipy.special import gammaln, logsumexp
from sympy import Max, pi

from metats.bounds.quadrature.formula import evaluate
from metats.notation.quantity import Quantity
from metats.notation.symbols import d
from metats.simulation.arms import Law
from metats.support.arrays import Array

earlier = Quantity("earlier", "N", "a number of rounds", positive=True)
least = Quantity("least", "a", r"a level for $\underline\lambda_N$", positive=True)
order = Quantity("order", "p", "a power that the proof may choose")
reach = Quantity("reach", "L", "the greatest length of a random context", positive=True)
radial_moment = Quantity(
    "radial_moment",
    r"\mathcal I_{N,p}",
    r"$\int\lVert x\rVert^p\ell(\lVert x\rVert)^Ndx$",
    positive=True,
)
normal_moment = Quantity("normal_moment", "c_p", r"$\mathbb E\lvert Z\rvert^p$", positive=True)

STARVED = (
    least ** ((order + 1) / 2)
    * (earlier * reach**2 / Max(1, d - 1)) ** ((d - 1) / 2)
    * radial_moment
    / ((2 * pi) ** (d / 2) * normal_moment)
)

_STEP = 0.01
_ORDERS = np.linspace(0, 0.96, 25)  # as shares of the largest that is allowed
_LEVEL_RATIO, _LEVELS = 1.15, 260
_LOGS = {sp.log(x): sp.Symbol(f"log_{x}") for x in (radial_moment, normal_moment)}
_LOG_STARVED = sp.expand_log(sp.log(STARVED), force=True).xreplace(_LOGS)


def one_factor(radii: Array, arms: int) -> Array:
    """ℓ at these values of |x| / 2f: the most that E exp(−minᵢ (bᵢ·x)² / 2) can be."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    ends = np.minimum(radii * min(1, 40 / arms), 9)[..., None]  # stopping early only raises ℓ
    y = ends * (nodes + 1) / 2
    missed = y * np.exp(-(y**2) / 2) * (1 - y / radii[..., None]) ** arms
    return 1 - (missed * ends / 2) @ weights


@lru_cache(maxsize=8)
def _factors(arms: int) -> tuple[Array, Array]:
    logs = np.arange(np.log(0.05), np.log(1e4 * arms), _STEP)
    return logs, np.log(one_factor(np.exp(logs), arms))


def log_radial_moment(
    earlier: int, orders: Array, dim: int, arms: int, density: float
) -> Array:
    """log ∫ |x|ᵖ ℓ(|x|)ᴺ dx. ℓ falls, so each step's left end gives an upper sum."""
    (logs, factors), powers = _factors(arms), orders[:, None] + dim
    steps = earlier * factors[:-1] + powers * logs[1:] + np.log(-np.expm1(-powers * _STEP))
    far = earlier * np.log(arms * np.sqrt(np.pi / 2)) + (powers - earlier) * logs[-1]
    parts = [powers * logs[0], steps, far + np.log(powers / (earlier - powers))]
    total = logsumexp(np.concatenate(parts, axis=1), axis=1) - np.log(powers[:, 0])
    sphere = np.log(2) + dim / 2 * np.log(np.pi) - gammaln(dim / 2)
    return sphere + powers[:, 0] * np.log(2 * density) + total


def log_normal_moment(orders: Array) -> Array:
    return orders / 2 * np.log(2) + gammaln((orders + 1) / 2) - np.log(np.pi) / 2


def starved_chance(earlier: int, levels: Array, law: Law, dim: int, arms: int) -> Array:
    """A bound on the chance that λ_N is at most each level."""
    if earlier <= dim:
        return np.ones_like(levels)
    orders = _ORDERS * (earlier - dim)
    logs = evaluate(
        _LOG_STARVED,
        least=levels[:, None],
        order=orders,
        earlier=earlier,
        reach=law.reach,
        d=dim,
        log_radial_moment=log_radial_moment(earlier, orders, dim, arms, law.density),
        log_normal_moment=log_normal_moment(orders),
    )
    return np.exp(logs.min(axis=1).clip(max=0))


@lru_cache(maxsize=4)
def starved_chances(
    counts: tuple[int, ...], law: Law, dim: int, arms: int
) -> tuple[Array, Array]:
    """Rising levels, and the chances as (count, level)."""
    levels = counts[-1] * law.reach**2 / dim * _LEVEL_RATIO ** np.arange(1.0 - _LEVELS, 1)
    return levels, np.array([starved_chance(x, levels, law, dim, arms) for x in counts])
