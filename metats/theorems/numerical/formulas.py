"""The sharper bounds, written once. The chains end at these, and the library evaluates them.

Their symbols are in real units, and need the model and the arms but no run of the bandit.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import special
from sympy import Max, Min, erfc, exp, log, pi, sqrt

from metats.notation.symbols import d, shorthand, v
from metats.support.arrays import Array

alpha = shorthand("alpha", r"\alpha")

# One round of one task.
curvature = shorthand("curvature", "P_t")
noise_ceiling = shorthand("noise_ceiling", r"\bar{\mathcal G}_t")
diameter_ceiling = shorthand("diameter_ceiling", r"\overline{\mathrm{diam}}_t")
widths_ceiling = shorthand("widths_ceiling", r"\bar\sigma_t")
reward_range = shorthand("reward_range", "R_t")
drift = shorthand("drift", r"\zeta_t")
holder = shorthand("holder", "u")  # free

# The opening rounds of one task.
opening_rounds = shorthand("opening_rounds", "t_0")  # free
level = shorthand("level", "z_0")  # free
root_trace = shorthand("root_trace", r"\mathrm{tr}\,\Sigma_\Omega^{1/2}")
top_variance = shorthand("top_variance", r"\lambda_\Omega", positive=True)

# The first N rounds of random contexts.
earlier = shorthand("earlier", "N", positive=True)
least = shorthand("least", "a", positive=True)
order = shorthand("order", "p")  # free
reach = shorthand("reach", "L", positive=True)
radial_moment = shorthand("radial_moment", r"\mathcal I_{N,p}", positive=True)
normal_moment = shorthand("normal_moment", r"c_p", positive=True)


def first_term(mean: sp.Expr, most: sp.Expr, square: sp.Expr, u: sp.Expr) -> sp.Expr:
    """Hölder's inequality between a term's mean without a shift, and its most with one."""
    tilt = 1 / sqrt(Max(0, 1 - u * (1 + u) * square))
    return mean ** (u / (1 + u)) * (most * tilt) ** (1 / (1 + u))


_WRONG_MEAN = diameter_ceiling * alpha * drift / sqrt(8 * pi)
LATER_ROUND = Min(
    first_term(curvature, noise_ceiling, alpha * drift, holder) + _WRONG_MEAN, reward_range
)
EXCESS = Min(_WRONG_MEAN, reward_range)
OVERSHOOT = exp(-(level**2) / 2) / sqrt(2 * pi) - level * erfc(level / sqrt(2)) / 2
POTENTIAL = Min(1, opening_rounds) * root_trace + v * sqrt(
    opening_rounds * d * log(1 + opening_rounds * top_variance / (d * v**2))
)
STARVED = (
    least ** ((order + 1) / 2)
    * (earlier * reach**2 / Max(1, d - 1)) ** ((d - 1) / 2)
    * radial_moment
    / ((2 * pi) ** (d / 2) * normal_moment)
)


@cache
def _function(formula: sp.Expr) -> tuple[list[str], Callable[..., Array]]:
    symbols = sorted(formula.free_symbols, key=str)
    return list(map(str, symbols)), sp.lambdify(
        symbols, formula, [{"erfc": special.erfc}, "numpy"], docstring_limit=0
    )


def evaluate(formula: sp.Expr, **values: ArrayLike) -> Array:
    names, function = _function(formula)
    with np.errstate(divide="ignore"):
        return np.asarray(function(*(np.asarray(values[name], float) for name in names)))
