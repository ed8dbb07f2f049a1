"""The second-order bound: its formulas, and the best values of their free parameters.

The chains end at these formulas, and the library evaluates the very same ones.
"""

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from sympy import Max, Min, erfc, exp, log, pi, sqrt

from metats.bounds.quadrature.formula import evaluate
from metats.bounds.quadrature.problem import Problem
from metats.notation.quantity import ROUND, TASK, shorthand
from metats.notation.symbols import alpha, d, t, v
from metats.quantities.runs import Runs
from metats.support.arrays import Array
from metats.theorems.numerical.ingredients import (
    Ingredients,
    curvature,
    diameter_ceiling,
    drift,
    ingredients_of,
    noise_ceiling,
    reward_range,
    root_trace,
    top_variance,
)

_TILTS = np.array([0, *np.geomspace(0.004, 0.95, 19)])  # u(1 + u)αζ, which must be below 1
_LEVELS = np.linspace(0, 4, 41)


# The free parameters. Unless a family gives them, they are as the library chooses them.


@Runs.quantity("u", "Hölder's exponent, less 1", frozenset({TASK, ROUND}))
def holder(runs: Runs) -> Array:
    found = runs.once(ingredients_of)
    _, best = best_holder(found.values, found.alpha)
    return found.for_each_round(best)


def _chosen(runs: Runs, name: str) -> Array:
    found = runs.once(ingredients_of)
    return found.for_each_task(best_opening(found)[name].reshape(-1, 1))


@Runs.quantity("t_0", "the number of opening rounds", frozenset({TASK}))
def opening_rounds(runs: Runs) -> ArrayLike:
    if "opening share" in runs.given:
        return round(runs.given["opening share"] * runs.n)
    return _chosen(runs, "opening_rounds")


@Runs.quantity("z_0", "the level up to which they charge the pulled arm", frozenset({TASK}))
def level(runs: Runs) -> Array:
    return _chosen(runs, "level")


def first_term(mean: sp.Expr, most: sp.Expr, square: sp.Expr, u: sp.Expr) -> sp.Expr:
    """Hölder's inequality between a term's mean without a shift, and its most with one.

    Parameters
    ----------
    mean, most : sympy.Expr
        The term's mean without a shift, and a ceiling on it with any shift.
    square : sympy.Expr
        The mean squared shift, in posterior deviations.
    u : sympy.Expr
        The level. The larger it is, the more weight the mean gets.

    Examples
    --------
    >>> first_term(sp.S(1), sp.S(4), sp.S(0), u=sp.S(1))
    2
    """
    tilt = 1 / sqrt(Max(0, 1 - u * (1 + u) * square))
    return mean ** (u / (1 + u)) * (most * tilt) ** (1 / (1 + u))


_WRONG_MEAN = diameter_ceiling * alpha * drift / sqrt(8 * pi)
LATER_ROUND = Min(
    first_term(curvature, noise_ceiling, alpha * drift, holder) + _WRONG_MEAN, reward_range
)
EXCESS = Min(_WRONG_MEAN, reward_range)

opening = shorthand(
    "opening",
    r"\mathbf 1_{t\le t_0}",
    "whether a round is an opening one",
    sp.Piecewise((1, t <= opening_rounds), (0, True)),
)
later = shorthand("later", r"\mathbf 1_{t>t_0}", "whether it comes after them", 1 - opening)
overshoot = shorthand(
    "overshoot",
    "e_0",
    "the mean of $(Z-z_0)_+$ for a standard normal $Z$",
    exp(-(level**2) / 2) / sqrt(2 * pi) - level * erfc(level / sqrt(2)) / 2,
)
potential = shorthand(
    "potential",
    "C_0",
    "a bound on the opening rounds' deviations",
    Min(1, opening_rounds) * root_trace
    + v * sqrt(opening_rounds * d * log(1 + opening_rounds * top_variance / (d * v**2))),
)


def best_holder(values: dict[str, Array], alpha: int) -> tuple[Array, Array]:
    """A later round's bound at the best u on a grid, and that u."""
    if not alpha:
        return values["curvature"], np.zeros_like(values["curvature"])
    square = alpha * values["drift"]
    # These u solve u(1 + u)αζ = tilt.
    tried = (np.sqrt(1 + 4 * _TILTS[:, None, None] / square.clip(1e-100)) - 1) / 2
    bounds = evaluate(LATER_ROUND, **values, alpha=alpha, holder=tried)
    return bounds.min(axis=0), np.take_along_axis(tried, bounds.argmin(axis=0)[None], 0)[0]


def _partial_sums(found: Ingredients, by_cell: Array) -> Array:
    """Sums over the first 0, 1, 2, … stretches of rounds."""
    return np.pad((found.cells.counts @ by_cell.T).T.cumsum(axis=1), [(0, 0), (1, 0)])


def best_opening(found: Ingredients) -> dict[str, Array]:
    """Each task's bound at the best t₀ and z₀ on a grid, with those two.

    The bound is z₀C₀ + Σ_{t ≤ t₀} (e₀σ̄ + EXCESS) + Σ_{t > t₀} LATER_ROUND.
    """
    problem = found.problem
    openings = np.append(0, found.rounds.last + 1)
    later_sums = _partial_sums(found, best_holder(found.values, found.alpha)[0])
    rest = later_sums[:, -1:] - later_sums
    if found.alpha:
        rest += _partial_sums(found, evaluate(EXCESS, **found.values, alpha=found.alpha))
    C_0 = evaluate(
        potential.definition,
        **found.potential,
        opening_rounds=openings,
        d=problem.d,
        v=problem.v,
    )
    e_0 = evaluate(overshoot.definition, level=_LEVELS)
    widths = _partial_sums(found, found.values["widths_ceiling"])
    first_terms = C_0[..., None] * _LEVELS + widths[..., None] * e_0
    totals = (rest[..., None] + first_terms).reshape(len(rest), -1)
    best_t_0, best_z_0 = np.divmod(totals.argmin(axis=1), len(_LEVELS))
    return {
        "bound": totals.min(axis=1),
        "opening_rounds": openings[best_t_0].astype(float),
        "level": _LEVELS[best_z_0],
    }


def _worst_round(problem: Problem) -> float:
    """2L √(E‖μ‖²), which is the charge for a round whose contexts are in doubt."""
    reach = 0.0 if problem.law is None else problem.law.reach
    mean_square = problem.mean @ problem.mean + np.trace(problem.task_cov + problem.meta_cov)
    return 2 * reach * np.sqrt(mean_square)


def most_regret(problem: Problem, agent: str) -> Array:
    """The bound, by task."""
    found = Ingredients(problem, agent)
    # The contexts of any earlier task may have failed to teach the meta-posterior.
    draws_of_contexts = 1 if problem.is_shared else found.tasks.last
    doubt = found.cells.doubt * draws_of_contexts
    bound = best_opening(found)["bound"] + problem.n * doubt * _worst_round(problem)
    return np.broadcast_to(bound, found.tasks.first.shape).repeat(found.tasks.lengths)
