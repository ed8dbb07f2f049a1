"""Families of small problems: one of every scale, and some on which bounds tend to be tight.

Each quantity of a family has a grid of round values. The grids reach past the usual
hypotheses, and a bound's own hypotheses cut them back, so one that it omits is put to the test.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from metats.bandit.built_in import BUILT_IN
from metats.bounds.arithmetic import Keywords
from metats.bounds.bound import Bound
from metats.bounds.measure import ERRORS, REGRETS, hypotheses_of
from metats.bounds.scope import OverMeans, Scope
from metats.bounds.settings import cone_arms, fixed_arms_experiment, rounded
from metats.notation.symbols import SYMBOLS
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array

Point = dict[str, float]


def _scattered_arms(sets: int, dim: int) -> Array:
    """Sets of five arms with no symmetry, the longest of length about 1. They never change."""
    vectors = np.random.default_rng(0).normal(size=(sets, 5, dim))
    return np.trunc(1e4 * vectors / np.linalg.norm(vectors, axis=-1).max()) / 1e4


# An agent's prior mean is only ever shifted upward, so an arm's sign matters.
_ARMS: dict[str, Callable[[int], Array]] = {
    "±e_i": lambda d: np.vstack([np.eye(d), -np.eye(d)]),
    "±e_i in turn": lambda d: cone_arms(d, 2),
    "e_i and 0": lambda d: np.eye(d + 1, d),
    "-e_i and 0": lambda d: -np.eye(d + 1, d),
    "e_i": np.eye,
    "fans of 4 in turn": lambda d: cone_arms(d, 4),
    "fans of 8 in turn": lambda d: cone_arms(d, 8),
    "5 scattered": lambda d: _scattered_arms(1, d),
    "3 scattered sets in turn": lambda d: _scattered_arms(3, d),
}
_ARM_NAMES = list(_ARMS)  # a point holds an index into these


class Grid(NamedTuple):
    """The values that a quantity may take, in order. Half of all draws give the usual one."""

    values: tuple[float, ...]
    usual: float | None = None

    def draw(self, rng: np.random.Generator) -> float:
        if self.usual is not None and self.usual in self.values and rng.random() < 0.5:
            return self.usual
        return self.values[rng.integers(len(self.values))]

    def near(self, value: float, rng: np.random.Generator) -> float:
        """Another value, usually close by."""
        stride = 1 + int(rng.exponential(len(self.values) / 8))
        index = self.values.index(value) + stride * int(rng.choice([-1, 1]))
        return self.values[min(max(index, 0), len(self.values) - 1)]


def _round_numbers(low: float, high: float) -> tuple[float, ...]:
    """1, 1.5, 2, 3, 5 and 7 times each power of ten, from low to high."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    numbers = (float(f"{digits}e{p}") for p in powers for digits in (1, 1.5, 2, 3, 5, 7))
    return tuple(x for x in numbers if low <= x <= high)


def _counts(low: int, high: int) -> tuple[float, ...]:
    """The whole round numbers from low to high, and 4."""
    counts = {4, *map(int, _round_numbers(1, high))}
    return tuple(sorted(x for x in counts if low <= x <= high))


def _arms(*names: str) -> Grid:
    return Grid(tuple(_ARM_NAMES.index(name) for name in names))


_SIZES = _round_numbers(0.3, 10)
_MEANS = Grid((-1000, -100, *(-x for x in _SIZES[::-1]), 0, *_SIZES, 100, 1000), 0)

# Covariances are in the paper's units, and a spread is a standard deviation of μ.
_GRIDS = {
    "arms": _arms("±e_i", "±e_i in turn", "e_i and 0", "-e_i and 0", "e_i"),
    "d": Grid((1, 2, 3, 4), 1),
    "m": Grid((1,)),
    "n": Grid((1,)),
    "v": Grid((1e-3, 0.01, 0.1, 1, 10, 100, 1e3), 1),
    "b_max": Grid(_round_numbers(0.1, 1000), 1),
    "lambda_min": Grid(_round_numbers(1e-6, 1e8)),
    "condition number": Grid((1, 3, 10, 100), 1),
    "Sigma_Q / Sigma_star": Grid(_round_numbers(1e-4, 1e6)),
    "mu_Q / spread": _MEANS,
    "mu_star / spread": _MEANS,
    "epsilon / spread": Grid(_round_numbers(0.01, 100)),
    "delta": Grid((1e-20, 1e-15, 1e-10, 1e-7, 1e-5, 1e-4, *_round_numbers(1e-3, 2))),
    "theta": Grid(_round_numbers(1e-3, 1e6)),
    "q": Grid((0, 1, 2, 3, 4, 8)),
}


class Family(NamedTuple):
    """`effort` is how many problems to screen for each of the search's `instances`."""

    name: str
    effort: float
    grids: dict[str, Grid]
    most_rounds: int = 3000  # in a run

    def draw(self, rng: np.random.Generator) -> Point:
        return {name: grid.draw(rng) for name, grid in self.grids.items()}

    def near(self, point: Point, rng: np.random.Generator) -> Point:
        """The point with a few of its quantities moved."""
        free = [name for name, grid in self.grids.items() if len(grid.values) > 1]
        moved = dict(point)
        for index in rng.permutation(len(free))[: rng.integers(1, 4)]:
            name = free[index]
            grid = self.grids[name]
            jump = rng.random() < 0.25
            moved[name] = grid.draw(rng) if jump else grid.near(point[name], rng)
        return moved

    def problem_at(self, point: Point) -> tuple[Experiment, Keywords]:
        """The experiment at a point, and the values that an experiment does not set."""
        dim = int(point["d"])
        rounds = int(point["n"])
        v = point["v"]
        widest = 1 / point["lambda_min"]
        task_variances = widest * np.geomspace(1, 1 / point["condition number"], dim)
        meta_variance = widest * point.get("Sigma_Q / Sigma_star", 1)
        meta_cov: float | Array = meta_variance
        if correlation := point.get("Sigma_Q correlation"):
            meta_cov = meta_variance * ((1 - correlation) * np.eye(dim) + correlation)
        mu_Q = point.get("mu_Q / spread", 0) * v * math.sqrt(widest + meta_variance)
        mu_star = None
        if "mu_star / spread" in point:
            mu_star = rounded(point["mu_star / spread"] * v * math.sqrt(widest))
        arms = _ARMS[_ARM_NAMES[int(point["arms"])]](dim)
        experiment = fixed_arms_experiment(
            point["b_max"] * arms + 0.0,  # adding 0 turns −0.0 into 0.0
            m=min(int(point["m"]), self.most_rounds // rounds),
            n=rounds,
            v=v,
            Sigma_star=task_variances,
            Sigma_Q=meta_cov,
            mu_Q=rounded(mu_Q),
            mu_star=mu_star,
        )
        values: Keywords = {name: point[name] for name in ("delta", "theta") if name in point}
        if "q" in point:
            values["q"] = int(point["q"])
        if "epsilon / spread" in point:
            narrowest = math.sqrt(task_variances[-1])
            values["epsilon"] = rounded(point["epsilon / spread"] * v * narrowest)
        return experiment, values

    def __str__(self) -> str:
        spans = [_span(name, grid) for name, grid in self.grids.items()]
        if self.grids["m"].values[-1] * self.grids["n"].values[-1] > self.most_rounds:
            spans.append(f"m*n at most {self.most_rounds}")
        return ", ".join(spans)


def _span(name: str, grid: Grid) -> str:
    if name == "arms":
        return f"arms ({'; '.join(_ARM_NAMES[int(index)] for index in grid.values)})"
    if len(grid.values) == 1:
        return f"{name} {grid.values[0]:g}"
    return f"{name} {grid.values[0]:g} to {grid.values[-1]:g}"


_MANY_SCALES = Family(
    "many scales",
    1,
    {
        "arms": _arms(
            "±e_i in turn",
            "fans of 4 in turn",
            "fans of 8 in turn",
            "e_i and 0",
            "5 scattered",
            "3 scattered sets in turn",
        ),
        "d": Grid((1, 2, 3), 1),
        "m": Grid(_counts(1, 100)),
        "n": Grid(_counts(1, 2000)),
        "b_max": Grid(_round_numbers(0.03, 1), 1),
        "lambda_min": Grid(_round_numbers(1e-6, 1e14)),
        "Sigma_Q / Sigma_star": Grid(_round_numbers(1e-4, 1e10)),
        "Sigma_Q correlation": Grid((0.5,)),
        # These means point against the arms and the offset.
        "mu_Q / spread": Grid(tuple(sorted(-x for x in _round_numbers(1e-3, 10)))),
        "mu_star / spread": Grid(tuple(sorted(-x for x in _round_numbers(1e-3, 10)))),
        "epsilon / spread": Grid(_round_numbers(0.03, 30)),
        "delta": Grid(_round_numbers(1e-5, 0.3)),
    },
    most_rounds=6000,
)
_ONE_ROUND = Family("one round", 2, {"d": Grid((1, 2, 3, 4, 5, 6, 8, 12, 16), 1)})
_EXACT_TAILS = Family(
    "exact tails",
    0.75,
    {
        "arms": _arms("±e_i in turn"),
        "d": Grid((1, 2, 3, 4, 8, 16), 1),
        "m": Grid(_counts(1, 20), 2),
        "n": Grid(_counts(1, 1000), 1),
    },
)
_FEW_ARMS = Family(
    "few arms", 0.6, {"m": Grid(_counts(1, 10), 1), "n": Grid(_counts(1, 300), 2)}
)
# With little noise, an agent that doubts the one informative arm leaves it untried for long.
_NEGLECTED_ARM = Family(
    "a neglected arm",
    0.2,
    {
        "arms": _arms("-e_i and 0"),
        "d": Grid((1,)),
        "n": Grid(_counts(100, 3000), 3000),
        "v": Grid((1,)),
        "lambda_min": Grid((1e-6, 1e-4, 1e-2, 1)),
        "condition number": Grid((1,)),
        "Sigma_Q / Sigma_star": Grid(_round_numbers(1, 100)),
        "mu_Q / spread": Grid((0, 0.5, 1, 2, 3)),
        "mu_star / spread": Grid((-3, -2, -1, 0)),
        "epsilon / spread": Grid((2, 3, 4, 5, 6, 7)),
    },
)


def _unused(bound: Bound, given: Keywords) -> set[str]:
    """The quantities that cannot matter to this bound, or are not the search's to choose."""
    mentions = bound.mentions
    scope = Scope.of(bound)
    knows_truth = bound.agent in BUILT_IN and BUILT_IN[bound.agent].knows_truth
    # Even an agent that is told μ* depends on the meta-prior, if μ* is drawn from it.
    meta_prior_matters = not knows_truth or scope.means is not OverMeans.EACH
    if bound.measures:  # a function of the user's may read any part of the model
        meta_prior_matters = True
    is_used = {
        "Sigma_Q / Sigma_star": meta_prior_matters or "lambda_Q" in mentions,
        "mu_Q / spread": meta_prior_matters or "mu_Q_norm" in mentions,
        "mu_star / spread": scope.means is OverMeans.EACH,
        "epsilon / spread": scope.is_offset,
        "delta": "delta" in mentions,
        "q": scope.is_forced,
        # Under Assumption 1 the largest certified ϑ is used, and otherwise any may be.
        "theta": "theta" in mentions and "theta_max" not in mentions,
    }
    unused = {name for name, used in is_used.items() if not used}
    # A quantity's first word is its symbol.
    return unused | {name for name in is_used if name.split()[0] in given}


def _cut(grid: Grid, name: str, hypotheses: Bound, given: Keywords) -> Grid:
    """The values that the hypotheses allow, among them any limit such as the 6 of n <= 6."""
    symbol = SYMBOLS[name]
    limits = set()
    for relation in hypotheses.hypotheses.values():
        if symbol in relation.args:
            numbers = (x for x in relation.args if x.is_number and x.is_real)
            limits |= {float(x) for x in numbers if x.is_integer or not symbol.is_integer}
    inside = {x for x in limits if grid.values[0] < x < grid.values[-1]}
    values = sorted({*grid.values, *inside})
    allowed = tuple(x for x in values if not hypotheses.evaluate(**given, **{name: x}).failed)
    return Grid(allowed, grid.usual)


def _suited_to(bound: Bound) -> list[Family]:
    if bound.quantity in REGRETS:
        return [_MANY_SCALES, _ONE_ROUND, _FEW_ARMS, _NEGLECTED_ARM]
    if bound.quantity not in ERRORS:
        return [_MANY_SCALES, _FEW_ARMS, _NEGLECTED_ARM]
    if bound.failure_probability is None:
        return [_MANY_SCALES, _FEW_ARMS]
    return [_MANY_SCALES, _EXACT_TAILS, _FEW_ARMS]


def families_for(bound: Bound, given: Keywords) -> Iterable[Family]:
    """The families that suit a bound, within its hypotheses on one symbol."""
    hypotheses = hypotheses_of(bound)
    unused = _unused(bound, given)
    limited = hypotheses.mentions & SYMBOLS.keys()
    for family in _suited_to(bound):
        grids = {name: x for name, x in (_GRIDS | family.grids).items() if name not in unused}
        if bound.quantity not in ERRORS and not Scope.of(bound).is_total:
            grids["m"] = Grid((1,))
        for name in limited & grids.keys():
            grids[name] = _cut(grids[name], name, hypotheses, given)
        if all(grid.values for grid in grids.values()):
            yield family._replace(grids=grids)
