"""The [arms] table of an experiment file, and one class for each kind of arms.

To add a kind, write its class and list it in `KINDS`. A new key also goes in `ArmsTable`.
"""

import itertools
import math
from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from metats.bandit.compiling import cached
from metats.bandit.kernel import ActionSets
from metats.simulation.streams import Streams
from metats.simulation.tables import Count, Positive, Real, Table, Whole
from metats.simulation.vectors import read_vectors
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError

MOST_COMBINATIONS = 10_000_000
_MOST_CORNERS = 1024
_NARROWEST_BOX = 1e-10  # as a share of its distance from zero; that leaves it five digits


class Law(NamedTuple):
    """What the sharper bounds need to know of independent random contexts."""

    reach: float  # no context is longer
    density: float  # P(|b·x| ≤ ε) ≤ 2 ε density, for every unit x
    corners: tuple[tuple[float, ...], ...] | None = None  # their hull holds every context


class Arms(ABC):
    """One kind of arms, in an experiment with this dimension and these rounds in a task."""

    needs: ClassVar[tuple[str, ...]] = ()
    takes: ClassVar[tuple[str, ...]] = ()
    is_list: ClassVar[bool] = True  # of finitely many arms, as the regret bounds assume
    is_random: ClassVar[bool] = True
    is_staged: ClassVar[bool] = False

    def __init__(self, table: "ArmsTable", dim: int, rounds: int) -> None:
        self.table = table
        self.dim = dim
        self.stages = 1
        self.is_new_in_each_task = self.is_random and table.redraw != "round"
        self.is_new_in_each_round = self.is_random and table.redraw != "task"
        self.sets = rounds if self.is_new_in_each_round else 1

    def check(self) -> None:  # noqa: B027, since most kinds have nothing to add
        """Refuse keys that do not fit one another or the dimension."""

    @property
    def count(self) -> int:
        """How many arms a round offers, if they are a list."""
        return self.table.count or 0

    @property
    def size(self) -> int:
        """About how many numbers the arms of one task take."""
        return self.sets * self.count * self.dim

    @property
    def error(self) -> float:
        """How far rounding may move an arm's coordinate. Arms that close count as tied."""
        return 0.0

    @property
    def law(self) -> Law | None:
        """Without one, the sharper bounds cannot average over this kind of arms."""
        return None

    @abstractmethod
    def draw(self, streams: Streams) -> ActionSets:
        """The arms of one task in each run, from these streams alone."""

    def _shape(self, streams: Streams) -> tuple[int, int, int, int]:
        return len(streams), self.sets, self.count, self.dim


def _unpadded(vectors: Array) -> ActionSets:
    return ActionSets(vectors, np.full(vectors.shape[:2], vectors.shape[2]))


class Uniform(Arms):
    needs = ("count",)
    takes = ("low", "high")

    @property
    def law(self) -> Law:
        ends = self.table.low, self.table.high
        is_small = 2**self.dim <= _MOST_CORNERS
        widest_section = math.sqrt(min(self.dim, 2))  # of a unit cube, by Ball's theorem
        return Law(
            max(map(abs, ends)) * math.sqrt(self.dim),
            widest_section / (ends[1] - ends[0]),
            tuple(itertools.product(ends, repeat=self.dim)) if is_small else None,
        )

    def draw(self, streams: Streams) -> ActionSets:
        return _unpadded(streams.uniform(self.table.low, self.table.high, self._shape(streams)))


class Sphere(Arms):
    needs = ("count",)
    takes = ("radius",)

    @property
    def law(self) -> Law:
        # From three dimensions up, a coordinate's density peaks at zero. Below, the chance
        # is at most that of three.
        half = max(self.dim, 3) / 2
        peak = math.exp(math.lgamma(half) - math.lgamma(half - 0.5)) / math.sqrt(math.pi)
        return Law(self.table.radius, peak / self.table.radius)

    def draw(self, streams: Streams) -> ActionSets:
        vectors = streams.standard_normal(self._shape(streams))
        vectors *= self.table.radius / np.linalg.norm(vectors, axis=-1, keepdims=True)
        return _unpadded(vectors)


class Normal(Arms):
    needs = ("count",)
    takes = ("sd",)

    def draw(self, streams: Streams) -> ActionSets:
        return _unpadded(self.table.sd * streams.standard_normal(self._shape(streams)))


class Basis(Arms):
    """The d-armed Gaussian bandit: arm i earns coordinate i of μ."""

    takes = ("count",)
    is_random = False

    def check(self) -> None:
        if self.table.count not in (None, self.dim):
            raise InputError(
                f"arms: this basis has {self.dim} arms, but count is {self.table.count}"
            )

    @property
    def count(self) -> int:
        return self.dim

    def draw(self, streams: Streams) -> ActionSets:
        return _unpadded(np.tile(np.eye(self.dim), (len(streams), 1, 1, 1)))


def _check_width(width: int, dim: int) -> None:
    if width != dim:
        raise InputError(f"arms.vectors have width {width}, but model.dim is {dim}")


class Fixed(Arms):
    needs = ("vectors",)
    takes = ("count",)
    is_random = False

    def check(self) -> None:
        shape = np.shape(self.table.vectors)
        count = self.table.count
        if len(shape) not in (2, 3) or 0 in shape:
            raise InputError("arms: vectors must be a list of arms, or a cycle of such lists")
        if count not in (None, shape[-2]):
            raise InputError(f"arms: count is {count}, but vectors has {shape[-2]} arms")
        _check_width(shape[-1], self.dim)

    @property
    def count(self) -> int:
        return np.shape(self.table.vectors)[-2]

    @property
    def size(self) -> int:
        return np.size(self.table.vectors)

    def draw(self, streams: Streams) -> ActionSets:
        return _unpadded(
            np.tile(np.array(self.table.vectors, ndmin=3), (len(streams), 1, 1, 1))
        )


@cached
def _deal(uniforms: Array, size: int, hands: Integers) -> None:
    """Fill each row of `hands` with distinct numbers below `size`, by a partial shuffle."""
    deck = np.arange(size)
    places = np.empty(hands.shape[1], np.int64)
    for row in range(len(hands)):
        for i in range(len(places)):
            place = i + int(uniforms[row, i] * (size - i))
            hands[row, i] = deck[place]
            deck[place] = deck[i]
            places[i] = place
        # Put the deck in order again, so that no run depends on the others in its block.
        for moved in places:
            deck[moved] = moved


class Pool(Arms):
    """Each set is `count` of the given vectors, without replacement and in random order."""

    needs = ("vectors", "count")

    def check(self) -> None:
        shape = np.shape(self.table.vectors)
        if len(shape) != 2 or 0 in shape:
            raise InputError("arms: the vectors of a pool must be a list of arms, one a row")
        _check_width(shape[1], self.dim)
        if self.count > shape[0]:
            raise InputError(f"arms.count is {self.count}, but the pool has {shape[0]} arms")

    def draw(self, streams: Streams) -> ActionSets:
        pool = np.asarray(self.table.vectors)
        shape = self._shape(streams)
        uniforms = streams.uniform(0, 1, shape[:-1]).reshape(-1, self.count)
        hands = np.empty(uniforms.shape, np.int64)
        _deal(uniforms, len(pool), hands)
        return _unpadded(pool.take(hands, axis=0).reshape(shape))


class Polytopes(Arms):
    """A linear reward is largest at a vertex, so the vertices stand for the polytope."""

    takes = ("halfspaces", "low", "high")
    is_list = False

    def check(self) -> None:
        if not 2 <= self.dim <= 8:
            raise InputError(f"model.dim must be from 2 to 8 for a polytope, got {self.dim}")

    @property
    def size(self) -> int:
        vertices = 2**self.dim * (1 + self.table.halfspaces)  # a generous guess
        return self.sets * vertices * self.dim

    @property
    def error(self) -> float:
        return 1e-11 * (self.table.high - self.table.low)  # Qhull's is near 1e-15 of the width

    def half_spaces(self, rng: np.random.Generator, origin: float = 0.0) -> tuple[Array, Array]:
        """A and c by set: random half-spaces that contain the box's centre, and the box.

        Every coordinate is measured from `origin`.
        """
        table = self.table
        dim = self.dim
        count = self.table.halfspaces
        centre = (table.low + table.high) / 2
        reach = (table.high - table.low) / 2
        uniforms = rng.random((self.sets, count * (dim + 1)))
        normals = (2 * uniforms[:, : count * dim] - 1).reshape(self.sets, count, dim)
        distances = reach * (1 - uniforms[:, count * dim :])
        box = np.broadcast_to(np.vstack([np.eye(dim), -np.eye(dim)]), (self.sets, 2 * dim, dim))
        A = np.concatenate([normals, box], axis=1)
        slack = np.full(A.shape[:2], reach)
        slack[:, :count] = distances * np.linalg.norm(normals, axis=-1)
        return A, A.sum(axis=-1) * (centre - origin) + slack

    def draw(self, streams: Streams) -> ActionSets:
        from scipy.spatial import HalfspaceIntersection  # slow to import, and needed only here

        low = self.table.low
        high = self.table.high
        centre = (low + high) / 2
        # Far from zero, a face that passes close to the centre could round to its wrong side.
        origin = centre if abs(centre) > 100 * (high - low) else 0.0
        inside = np.full(self.dim, centre - origin)
        found = [
            HalfspaceIntersection(system, inside).intersections
            for A, c in (self.half_spaces(rng, origin) for rng in streams.each)
            for system in np.concatenate([A, -c[..., None]], axis=-1)
        ]
        counts = np.array([len(vertices) for vertices in found]).reshape(-1, self.sets, 1)
        starts = counts.cumsum().reshape(counts.shape) - counts
        repeating_the_last = np.minimum(np.arange(counts.max()), counts - 1)
        vertices = np.concatenate(found) + origin
        return ActionSets(vertices[starts + repeating_the_last], counts[..., 0])


class Sequential(Arms):
    needs = ("counts",)
    takes = ("low", "high")
    is_list = False
    is_staged = True

    def __init__(self, table: "ArmsTable", dim: int, rounds: int) -> None:
        super().__init__(table, dim, rounds)
        self._counts = table.counts or ()
        self.stages = len(self._counts)

    def check(self) -> None:
        if math.prod(self._counts) > MOST_COMBINATIONS:
            raise InputError(
                f"arms.counts give more than the limit of {MOST_COMBINATIONS:,} combinations"
            )

    @property
    def size(self) -> int:
        return self.sets * self.stages * max(self._counts) * self.dim

    def draw(self, streams: Streams) -> ActionSets:
        counts = np.tile(self._counts, (len(streams), self.sets))
        shape = (*counts.shape, max(self._counts), self.dim)
        return ActionSets(streams.uniform(self.table.low, self.table.high, shape), counts)


KINDS: dict[str, type[Arms]] = {
    "uniform": Uniform,
    "sphere": Sphere,
    "gaussian": Normal,
    "basis": Basis,
    "fixed": Fixed,
    "pool": Pool,
    "polytope": Polytopes,
    "sequential": Sequential,
}


class ArmsTable(Table):
    """Where the action sets come from."""

    words: ClassVar = {"kind": KINDS, "redraw": ("round", "task", "always")}

    kind: str = "uniform"
    count: Annotated[Count, Field(le=1_000_000)] | None = None
    low: Real = 0.0
    high: Real = 1.0
    radius: Positive = 1.0
    sd: Positive = 1.0
    redraw: str = "round"
    vectors: Annotated[Any, BeforeValidator(read_vectors)] = None
    halfspaces: Annotated[Whole, Field(ge=0, le=50)] = 5
    counts: Annotated[tuple[Count, ...], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._fit_kind(self.kind, KINDS[self.kind].needs, [*KINDS[self.kind].takes, "redraw"])
        if self.low >= self.high:
            raise InputError(f"low ({self.low:g}) must be below high ({self.high:g})")
        width = self.high - self.low
        distance = max(abs(self.low), abs(self.high))
        if width < _NARROWEST_BOX * distance:
            raise InputError(
                f"a box of width {width:.2g} at {self.low:g} is lost in rounding: "
                f"high - low must be at least {_NARROWEST_BOX * distance:.2g} there"
            )
        return self
