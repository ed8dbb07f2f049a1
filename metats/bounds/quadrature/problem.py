"""One model with its arms, and the Gaussian means that the sharper bounds are made of."""

import math
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import sympy
from numpy.linalg import cholesky, eigh, inv, norm, qr
from scipy.special import ndtri, poch

from metats.bounds.settings import gaussian_model, has_random_model
from metats.simulation.arms import KINDS, Law
from metats.simulation.experiment import Experiment
from metats.simulation.streams import Streams, stream
from metats.simulation.world import World
from metats.support.arrays import Array, Integers

MOST_PROBLEMS = 100
REPLICATES = 8  # independent repeats of the quadrature, at the least
_NODES = 512
_EVEN = 6  # coordinates that are spread evenly together
_BLUR = 1e-15  # how far rounding may move an eigenvalue, as a share of the largest
_CHUNK = 250_000  # numbers in one product


class Stretches(NamedTuple):
    """Rounds or tasks in groups that grow geometrically, so that cost grows like their log.

    A bound treats each member of a group like the least favourable one, and so stays valid.
    """

    first: Integers  # counted from 0
    lengths: Integers

    @classmethod
    def of(cls, count: int, growth: float) -> "Stretches":
        edges = [0]
        while edges[-1] < count:
            edges.append(min(count, max(edges[-1] + 1, int(edges[-1] * growth))))
        return cls(np.array(edges[:-1]), np.diff(edges))

    @property
    def last(self) -> Integers:
        return self.first + self.lengths - 1


def matrix_power(matrices: Array, power: float) -> Array:
    """U max(Λ, 0)^power Uᵀ, for each symmetric matrix U Λ Uᵀ."""
    values, vectors = eigh(matrices)
    return vectors * values.clip(0)[..., None, :] ** power @ vectors.mT


def gains_of(roots: Array, information: Array, side: int) -> tuple[Array, Array]:
    """The spectrum and axes of Lᵀ J L. Rounding only raises it (side 1), or lowers it (−1)."""
    gains, axes = eigh(roots.mT @ information @ roots)
    return (gains + side * _BLUR * gains[..., -1:]).clip(0), axes


def posterior_root(priors: Array, information: Array, side: int) -> Array:
    """A root of (P⁻¹ + J)⁻¹. Inverting twice would lose all digits of a lopsided P."""
    roots = cholesky(priors).astype(float)
    gains, axes = gains_of(roots, information, side)
    return roots @ axes / np.sqrt(1 + gains)[..., None, :]


@cache
def _steps(dim: int) -> Array:
    return np.sqrt([float(sympy.prime(i + 1)) for i in range(dim)])


def spread_points(count: int, dim: int, rng: np.random.Generator) -> Array:
    """Evenly spread points of the unit cube. Each is uniform, so a mean has no bias."""
    # A shifted Kronecker sequence. Importing SciPy's Sobol would add a second.
    points = np.arange(count)[:, None] * _steps(dim) + rng.random(dim)
    # Its later coordinates fall into step with each other, so they are shuffled.
    points[:, _EVEN:] = rng.permuted(points[:, _EVEN:], axis=0)
    return (points - np.floor(points)).clip(1e-16)


class Problem:
    """A Gaussian model in real units, and the arms of each *kind* of round.

    `sets` is (kind, sample, arm, d). Given contexts have a kind for each set of their cycle,
    and one sample. Random contexts have a `law`, one kind, and several samples.
    """

    def __init__(
        self, experiment: Experiment, run: int, replicate: int = 0, samples: int = 16
    ) -> None:
        world = World(experiment, range(run, run + 1))
        source = experiment.arm_source()
        model = gaussian_model(world).at(0)
        self.m = experiment.tasks
        self.n = experiment.rounds
        self.d = model.dim
        self.v = model.noise_sd
        self.mean = model.meta_mean
        self.task_cov = model.task_cov
        self.meta_cov = model.meta_cov
        self.marginal_root = cholesky(self.task_cov + self.meta_cov)
        self.whiten = inv(cholesky(self.task_cov))  # W, with WᵀW = Σ⁻¹
        self.law: Law | None = None
        self.is_renewed = source.is_new_in_each_round
        self.is_shared = not source.is_new_in_each_task
        if source.is_random and not experiment.one_instance:
            indices = range(replicate * samples, (replicate + 1) * samples)
            one_round = KINDS[experiment.arms.kind](experiment.arms, self.d, 1)
            drawn = one_round.draw(Streams(experiment.seed, indices, "quadrature arms"))
            self.sets = drawn.vectors.swapaxes(0, 1)
            self.law = source.law
        else:
            self.sets = next(world.tasks()).arms.vectors[0, : self.n, None]
        self.k = self.sets.shape[2]
        self._experiment = experiment
        self._replicate = replicate
        self._nodes = self._normals(max(_NODES, 2 * samples), min(self.d, max(self.k - 1, 1)))

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that no value depends on what was asked before."""
        return stream(self._experiment.seed, self._replicate, f"quadrature {purpose}")

    def arms_of(self, kinds: Integers, rng: np.random.Generator) -> Array:
        """A set of arms for each of these kinds of round. Random ones are drawn afresh."""
        if self.law is None:
            return self.sets[kinds, 0]
        table = self._experiment.arms.model_copy(update={"redraw": "round"})
        streams = Streams(int(rng.integers(2**62)), range(1), "quadrature arms")
        return KINDS[table.kind](table, self.d, len(kinds)).draw(streams).vectors[0]

    def _normals(self, count: int, dim: int) -> Array:
        """Normal nodes in opposite pairs, dealt out as (sample, dim, node)."""
        half = ndtri(spread_points(count // 2, dim, self.rng("nodes")))
        half = half.reshape(self.sets.shape[1], -1, dim).mT
        return np.concatenate([half, -half], axis=-1)

    def rounds_before(self, counts: Integers) -> Integers:
        """How many rounds of each kind are among the first `counts`, as (count, kind)."""
        kinds = np.arange(len(self.sets))
        return (counts[:, None] - kinds - 1) // len(kinds) + 1

    def cells(self, rounds: Stretches) -> tuple[Integers, Integers, Integers]:
        """Each stretch and kind of round that occur together, and how often."""
        counts = self.rounds_before(rounds.last + 1) - self.rounds_before(rounds.first)
        stretch, kind = counts.nonzero()
        return stretch, kind, counts[stretch, kind]

    def _by_cell(
        self, roots: Array, kinds: Integers, width: int, of: Callable[[Array, Integers], Array]
    ) -> Array:
        """A function of the arms times each root, as (cell, sample), a few cells at a time."""
        step = max(1, _CHUNK // (self.sets[0, ..., 0].size * width))
        rows = self.sets.reshape(len(self.sets), -1, self.d)  # one product for all the samples
        results = []
        for start in range(0, len(kinds), step):
            chunk = slice(start, start + step)
            white = rows[kinds[chunk]] @ roots[chunk]
            results.append(of(white.reshape(-1, *self.sets.shape[1:]), kinds[chunk]))
        return np.concatenate(results)

    def _in_span(self, white: Array) -> Array:
        """The arms less the first, in coordinates of the span of those differences."""
        apart = white - white[..., :1, :]
        if self._nodes.shape[1] == self.d:
            return apart
        return apart @ qr(white[..., -self._nodes.shape[1] :, :].mT - white[..., :1, :].mT).Q

    def best_mean(self, roots: Array, kinds: Integers) -> Array:
        """E max bᵢ·x for x ~ N(0, L Lᵀ), as (cell, sample). Only x's direction is sampled."""
        mean_length = np.sqrt(2) * poch(self._nodes.shape[1] / 2, 0.5)
        nodes = mean_length * self._nodes / norm(self._nodes, axis=1, keepdims=True)

        def of(white: Array, _: Integers) -> Array:
            return (self._in_span(white) @ nodes).max(axis=-2).mean(axis=-1)

        return self._by_cell(roots, kinds, nodes.shape[-1], of)

    def diameter(self, roots: Array, kinds: Integers) -> Array:
        """maxᵢⱼ ‖Lᵀ(bᵢ − bⱼ)‖, the largest deviation of a gap between two mean rewards."""

        def of(white: Array, _: Integers) -> Array:
            white = white - white[..., :1, :]  # so that a common part costs no accuracy
            squares = np.vecdot(white, white)
            apart = squares[..., None] + squares[..., None, :] - 2 * white @ white.mT
            return np.sqrt(apart.max(axis=(-2, -1)))

        return self._by_cell(roots, kinds, self.sets.shape[2], of)

    def widths(self, roots: Array, kinds: Integers) -> Array:
        """Σᵢ ‖Lᵀbᵢ‖, the sum over arms of the standard deviation of the mean reward."""

        def of(white: Array, _: Integers) -> Array:
            return np.sqrt(np.einsum("...i,...i", white, white)).sum(axis=-1)

        return self._by_cell(roots, kinds, self.d, of)

    @cached_property
    def reward_range(self) -> Array:
        """E[max bᵢ·μ − min bᵢ·μ], for each kind of round."""

        def of(white: Array, kinds: Integers) -> Array:
            means = (self.sets[kinds] - self.sets[kinds, :, :1]) @ self.mean
            scores = means[..., None] + self._in_span(white) @ self._nodes
            return np.ptp(scores, axis=-2).mean(axis=-1)

        roots = np.broadcast_to(self.marginal_root, (len(self.sets), self.d, self.d))
        return self._by_cell(roots, np.arange(len(roots)), _NODES, of).mean(axis=1)

    @cached_property
    def best_arm_square(self) -> Array:
        """E[b bᵀ] for the best arm b, over the kinds of round too."""
        points = self.mean + self._normals(8 * _NODES, self.d).mT @ self.marginal_root.T
        total = np.zeros((self.d, self.d))
        for arms in self.sets:
            chosen = (points @ arms.mT).argmax(axis=-1)
            best = np.take_along_axis(arms, chosen[..., None], axis=1).reshape(-1, self.d)
            total += best.T @ best / len(best)
        return total / len(self.sets)

    @cached_property
    def rounding(self) -> float:
        """The relative error that inverting the covariances may cause, whatever their units."""
        covs = np.array([self.task_cov, self.meta_cov])
        deviations = np.sqrt(np.diagonal(covs, axis1=1, axis2=2))
        correlations = covs / deviations[:, None] / deviations[..., None]
        return 1e-9 + 1e-14 * float(np.linalg.cond(correlations).max())

    def informed_cov(self, tasks: Integers) -> Array:
        """The covariance of μ for one who has been told the parameters of this many tasks.

        After s tasks it is Σ* + (Σ_Q⁻¹ + s Σ*⁻¹)⁻¹, in real units.
        """
        seen = tasks[:, None, None] * (self.whiten.T @ self.whiten)
        roots = posterior_root(self.meta_cov, seen, side=1)
        return self.task_cov + roots @ roots.mT


def sampled_runs(experiment: Experiment) -> range:
    """The first run of each of the first problems. With few runs, it goes past the last."""
    size = experiment.runs_per_prior
    count = min(max(math.ceil(experiment.runs / size), 2 * REPLICATES), MOST_PROBLEMS)
    return range(0, count * size, size)


def problems_of(experiment: Experiment) -> Iterator[Problem]:
    """Independent samples of the problem and of the quadrature, whose spread is the error."""
    if has_random_model(experiment):
        runs = list(sampled_runs(experiment))
    else:
        is_given = experiment.one_instance or not experiment.arm_source().is_random
        runs = [0] * (REPLICATES if is_given else 4 * REPLICATES)
    return (Problem(experiment, run, replicate) for replicate, run in enumerate(runs))
