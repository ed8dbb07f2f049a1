"""Families of small problems on which bounds tend to be tight.

Each quantity of a family has a ladder of round values. The ladders reach past the usual
hypotheses, and a bound's own hypotheses cut them back, so one that it omits is put to the test.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from metats.bounds.bound import Bound, Keywords
from metats.bounds.measure import holds_for_each_mean, hypotheses_of
from metats.bounds.settings import cone_arms, fixed_arms_experiment, rounded
from metats.notation.symbols import SYMBOLS
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array

MOST_ROUNDS = 3000  # in a run

Point = dict[str, float]

_SIGNED_AXES, _AXES_IN_TURN = "±e_i", "±e_i in turn"
_AXES_OR_ZERO, _NEGATIVE_AXES_OR_ZERO = "e_i and 0", "-e_i and 0"
# An agent's prior mean is only ever shifted upward, so an arm's sign matters.
ARMS: dict[str, Callable[[int], Array]] = {
    _SIGNED_AXES: lambda d: np.vstack([np.eye(d), -np.eye(d)]),
    _AXES_IN_TURN: lambda d: cone_arms(d, 2),
    _AXES_OR_ZERO: lambda d: np.eye(d + 1, d),
    _NEGATIVE_AXES_OR_ZERO: lambda d: -np.eye(d + 1, d),
    "e_i": np.eye,
}


class Ladder(NamedTuple):
    """The values that a quantity may take, in order. Half of all draws give the plain one."""

    rungs: tuple[float, ...]
    plain: float | None = None

    def draw(self, rng: np.random.Generator) -> float:
        if self.plain is not None and self.plain in self.rungs and rng.random() < 0.5:
            return self.plain
        return self.rungs[rng.integers(len(self.rungs))]

    def near(self, value: float, rng: np.random.Generator) -> float:
        """Another rung, usually close by."""
        stride = 1 + int(rng.exponential(len(self.rungs) / 8))
        index = self.rungs.index(value) + stride * int(rng.choice([-1, 1]))
        return self.rungs[min(max(index, 0), len(self.rungs) - 1)]


def _round_numbers(low: float, high: float) -> tuple[float, ...]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    numbers = (float(f"{digits}e{p}") for p in powers for digits in (1, 1.5, 2, 3, 5, 7))
    return tuple(x for x in numbers if low <= x <= high)


def _counts(low: int, high: int) -> tuple[float, ...]:
    return tuple(sorted({4, *map(int, _round_numbers(1, high))} & set(range(low, high + 1))))


def _arms(*names: str) -> Ladder:
    return Ladder(tuple(map(list(ARMS).index, names)))


_SIZES = _round_numbers(0.3, 10)
_MEANS = Ladder((-1000, -100, *(-x for x in _SIZES[::-1]), 0, *_SIZES, 100, 1000), 0)

# Covariances are in the paper's units, and a spread is a standard deviation of μ.
_LADDERS = {
    "arms": _arms(*ARMS),
    "d": Ladder((1, 2, 3, 4), 1),
    "m": Ladder((1,)),
    "n": Ladder((1,)),
    "v": Ladder((1e-3, 0.01, 0.1, 1, 10, 100, 1e3), 1),
    "b_max": Ladder(_round_numbers(0.1, 1000), 1),
    "lambda_min": Ladder(_round_numbers(1e-6, 1e8)),
    "condition number": Ladder((1, 3, 10, 100), 1),
    "Sigma_Q / Sigma_star": Ladder(_round_numbers(1e-4, 1e6)),
    "mu_Q / spread": _MEANS,
    "mu_star / spread": _MEANS,
    "epsilon / spread": Ladder(_round_numbers(0.01, 100)),
    "delta": Ladder((1e-20, 1e-15, 1e-10, 1e-7, 1e-5, 1e-4, *_round_numbers(1e-3, 2))),
    "theta": Ladder(_round_numbers(1e-3, 1e6)),
    "q": Ladder((0, 1, 2, 3, 4, 8)),
}


class Family(NamedTuple):
    """`effort` is how many problems to screen for each one of the wide search."""

    name: str
    effort: float
    ladders: dict[str, Ladder]

    def draw(self, rng: np.random.Generator) -> Point:
        return {name: ladder.draw(rng) for name, ladder in self.ladders.items()}

    def near(self, point: Point, rng: np.random.Generator) -> Point:
        """The point with a few of its quantities moved."""
        free = [name for name, ladder in self.ladders.items() if len(ladder.rungs) > 1]
        moved = dict(point)
        for index in rng.permutation(len(free))[: rng.integers(1, 4)]:
            name, ladder = free[index], self.ladders[free[index]]
            jump = rng.random() < 0.25
            moved[name] = ladder.draw(rng) if jump else ladder.near(point[name], rng)
        return moved

    def __str__(self) -> str:
        def span(name: str, rungs: tuple[float, ...]) -> str:
            if name == "arms":
                return f"arms ({'; '.join(list(ARMS)[int(index)] for index in rungs)})"
            return f"{name} {rungs[0]:g}" + f" to {rungs[-1]:g}" * (len(rungs) > 1)

        spans = [span(name, ladder.rungs) for name, ladder in self.ladders.items()]
        capped = self.ladders["m"].rungs[-1] * self.ladders["n"].rungs[-1] > MOST_ROUNDS
        return ", ".join(spans + [f"m*n at most {MOST_ROUNDS}"] * capped)


_ONE_ROUND = Family("one round", 2, {"d": Ladder((1, 2, 3, 4, 5, 6, 8, 12, 16), 1)})
_EXACT_TAILS = Family(
    "exact tails",
    0.75,
    {
        "arms": _arms(_AXES_IN_TURN),
        "d": Ladder((1, 2, 3, 4, 8, 16), 1),
        "m": Ladder(_counts(1, 20), 2),
        "n": Ladder(_counts(1, 1000), 1),
    },
)
_FEW_ARMS = Family(
    "few arms", 0.6, {"m": Ladder(_counts(1, 10), 1), "n": Ladder(_counts(1, 300), 2)}
)
# With little noise, an agent that doubts the one informative arm leaves it untried for long.
_NEGLECTED_ARM = Family(
    "a neglected arm",
    0.2,
    {
        "arms": _arms(_NEGATIVE_AXES_OR_ZERO),
        "d": Ladder((1,)),
        "n": Ladder(_counts(100, MOST_ROUNDS), MOST_ROUNDS),
        "v": Ladder((1,)),
        "lambda_min": Ladder((1e-6, 1e-4, 1e-2, 1)),
        "condition number": Ladder((1,)),
        "Sigma_Q / Sigma_star": Ladder(_round_numbers(1, 100)),
        "mu_Q / spread": Ladder((0, 0.5, 1, 2, 3)),
        "mu_star / spread": Ladder((-3, -2, -1, 0)),
        "epsilon / spread": Ladder((2, 3, 4, 5, 6, 7)),
    },
)


def _unused(bound: Bound, given: Keywords) -> set[str]:
    """The quantities that cannot matter to this bound, or are not the search's to choose."""
    mentions, learns = bound.mentions, bound.agent != "OracleTS"
    is_used = {
        "Sigma_Q / Sigma_star": learns or "lambda_Q" in mentions,
        "mu_Q / spread": learns or "mu_Q_norm" in mentions,
        "mu_star / spread": holds_for_each_mean(bound),
        "epsilon / spread": "epsilon" in mentions or bound.quantity == "reward gap",
        "delta": "delta" in mentions,
        "q": "q" in mentions,
        # Under Assumption 1 the largest certified ϑ is used, and otherwise any may be.
        "theta": "theta" in mentions and "theta_max" not in mentions,
    }
    return {name for name, used in is_used.items() if not used or name.split()[0] in given}


def _cut(ladder: Ladder, name: str, hypotheses: Bound, given: Keywords) -> Ladder:
    """The rungs that the hypotheses allow, among them any limit such as the 6 of n <= 6."""
    symbol, limits = SYMBOLS[name], set()
    for relation in hypotheses.hypotheses.values():
        if symbol in relation.args:
            numbers = (x for x in relation.args if x.is_number and x.is_real)
            limits |= {float(x) for x in numbers if x.is_integer or not symbol.is_integer}
    inside = {x for x in limits if ladder.rungs[0] < x < ladder.rungs[-1]}
    rungs = sorted({*ladder.rungs, *inside})
    allowed = tuple(x for x in rungs if not hypotheses.evaluate(**given, **{name: x}).failed)
    return Ladder(allowed, ladder.plain)


def families_for(bound: Bound, given: Keywords) -> Iterable[Family]:
    """The families that suit a bound, cheapest first, within its hypotheses on one symbol."""
    is_error = bound.quantity.endswith("error")
    if not is_error:
        suited = [_ONE_ROUND] * (bound.quantity != "width sum") + [_FEW_ARMS, _NEGLECTED_ARM]
    else:
        suited = [_EXACT_TAILS] * (bound.failure_probability is not None) + [_FEW_ARMS]
    hypotheses = hypotheses_of(bound)
    unused, limited = _unused(bound, given), hypotheses.mentions & SYMBOLS.keys()
    for family in suited:
        ladders = {k: x for k, x in (_LADDERS | family.ladders).items() if k not in unused}
        if not is_error and "m" not in bound.mentions:
            ladders["m"] = Ladder((1,))
        for name in limited & ladders.keys():
            ladders[name] = _cut(ladders[name], name, hypotheses, given)
        if all(ladder.rungs for ladder in ladders.values()):
            yield family._replace(ladders=ladders)


def problem_at(point: Point) -> tuple[Experiment, Keywords]:
    """The experiment at a point of a family, and the values that an experiment does not set."""
    dim, v, widest = int(point["d"]), point["v"], 1 / point["lambda_min"]
    task = widest * np.geomspace(1, 1 / point["condition number"], dim)
    meta = widest * point.get("Sigma_Q / Sigma_star", 1)
    mu_star = point.get("mu_star / spread")
    experiment = fixed_arms_experiment(
        point["b_max"] * list(ARMS.values())[int(point["arms"])](dim) + 0.0,
        m=min(int(point["m"]), MOST_ROUNDS // int(point["n"])),
        n=int(point["n"]),
        v=v,
        Sigma_star=task,
        Sigma_Q=meta,
        mu_Q=rounded(point.get("mu_Q / spread", 0) * v * math.sqrt(widest + meta)),
        mu_star=None if mu_star is None else rounded(mu_star * v * math.sqrt(widest)),
    )
    values: Keywords = {name: point[name] for name in ("delta", "theta") if name in point}
    if "q" in point:
        values["q"] = int(point["q"])
    if "epsilon / spread" in point:
        values["epsilon"] = rounded(point["epsilon / spread"] * v * math.sqrt(task[-1]))
    return experiment, values
