"""A seeded family of instances on which a fact is tested."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metats.audit.sample import Values
from metats.support.arrays import Array
from metats.support.errors import InputError

Range = Sequence[object]  # a list of choices, or a tuple of two ends


class Instance(NamedTuple):
    """A point of the unit cube, the seed of what that leaves open, and the symbols' values."""

    point: Array
    seed: int
    values: Values


def _ends(ends: Range) -> tuple[float, float]:
    low, high = np.array(ends, dtype=float).tolist()
    return low, high


def _refuse_bad_range(name: str, given: Range) -> None:
    if isinstance(given, list):
        is_valid = bool(given)
    else:
        low, high = _ends(given)
        is_valid = 0 < low <= high
    if not is_valid:
        raise InputError(f"{name} needs choices, or two positive ends; got {given}")


def _chosen(given: Range, coordinate: float) -> object:
    """The choice, or the point on a logarithmic scale, for a coordinate from 0 to 1."""
    if isinstance(given, list):
        return given[min(int(coordinate * len(given)), len(given) - 1)]
    share = min(max(1.2 * coordinate - 0.1, 0), 1)  # the worst case is often at an end
    low, high = _ends(given)
    value = low ** (1 - share) * high**share
    return round(value) if all(isinstance(end, int) for end in given) else value


class Family:
    """Instances on which both sides of a fact can be computed.

    Parameters
    ----------
    description : str
        What the instances are, for the book's page of facts.
    make : callable
        `make(rng, **knobs)` returns a dict with a value for each symbol of the fact, by name.
        It should compute each from its own definition. An array stands for several cases. For
        a fact with a sum, a mean or a chance, its axes are (runs, tasks, rounds).
    knobs : dict
        For each argument of `make`, a list of choices, or a pair of positive ends between which
        it is drawn on a logarithmic scale. With whole ends it is whole.
    draws : int
        How many instances are drawn at random.
    climbs : int
        How many more are made by nudging the worst so far.
    tolerance : float
        The relative error of the computed values.
    rounding : float
        Their absolute error, if a value that is truly zero may come out as noise.
    simulated : bool
        Whether a first axis of 20 or more runs holds samples, whose means have an error.

    Raises
    ------
    ValueError
        If a range is empty or not positive.

    Examples
    --------
    >>> def two_numbers(rng, scale):
    ...     a, b = scale * rng.normal(size=2)
    ...     return {"size_of_sum": abs(a + b), "a": abs(a), "b": abs(b)}
    >>> Family("pairs of numbers", two_numbers, {"scale": (0.01, 100.0)}).description
    'pairs of numbers'
    """

    def __init__(
        self,
        description: str,
        make: Callable[..., Values],
        knobs: Mapping[str, Range] | None = None,
        *,
        draws: int = 100,
        climbs: int = 60,
        tolerance: float = 1e-8,
        rounding: float = 0.0,
        simulated: bool = False,
    ) -> None:
        self.description = description
        self.climbs = 0 if simulated else climbs  # it would climb the noise
        self.tolerance = tolerance
        self.rounding = rounding
        self.simulated = simulated
        self._make = make
        self._ranges = dict(knobs or {})
        self._draws = draws
        for name, given in self._ranges.items():
            _refuse_bad_range(name, given)

    def __repr__(self) -> str:
        return f"Family({self.description!r})"

    def _instance(self, point: Array, seed: int) -> Instance:
        settings = {
            name: _chosen(given, coordinate)
            for (name, given), coordinate in zip(self._ranges.items(), point, strict=True)
        }
        return Instance(point, seed, self._make(np.random.default_rng(seed), **settings))

    @cached_property
    def drawn(self) -> list[Instance]:
        """:meta private: A Latin hypercube, so that even a few instances try every choice."""
        rng = np.random.default_rng(0)
        shape = (self._draws, len(self._ranges))
        points = (rng.random(shape).argsort(axis=0) + rng.random(shape)) / self._draws
        return [self._instance(point, seed) for seed, point in enumerate(points)]

    def near(self, parent: Instance, rng: np.random.Generator) -> Instance:
        """:meta private: A neighbour. Now and then it has a new seed or a far setting."""
        size = len(parent.point)
        nudged = parent.point + rng.normal(0, 0.15, size) * (rng.random(size) < 0.5)
        point = np.where(rng.random(size) < 0.1, rng.random(size), nudged.clip(0, 1))
        is_reseeded = rng.random() < 0.25 or not size
        return self._instance(point, int(rng.integers(2**31)) if is_reseeded else parent.seed)
