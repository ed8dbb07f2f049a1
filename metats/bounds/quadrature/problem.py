"""One model with its arms, and the Gaussian means that the sharper bounds are made of."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy
from numpy.linalg import cholesky, eigh, inv
from scipy.special import expit, ndtri

from metats.bounds.settings import gaussian_model, has_random_model
from metats.simulation.arms import KINDS, Law
from metats.simulation.experiment import Experiment
from metats.simulation.streams import Streams, stream
from metats.simulation.world import World
from metats.support.arrays import Array, Integers

MOST_PROBLEMS = 100
_REPLICATES = 8  # independent repeats of the quadrature
_NODES = 512
_WIDE = 3.0  # the deviation of the nodes that look for a rare best arm
_RARE = 0.005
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
        self._rng = stream(experiment.seed, replicate, "quadrature")
        self._nodes = self._normals(max(_NODES, 2 * samples))

    def _normals(self, count: int) -> Array:
        """Evenly spread points in opposite pairs, dealt out as (sample, d, node)."""
        # A shifted Kronecker sequence. Importing SciPy's Sobol would add a second.
        steps = np.sqrt([sympy.prime(i + 1) for i in range(self.d)])
        uniform = (np.arange(count // 2)[:, None] * steps + self._rng.random(self.d)) % 1
        half = ndtri(uniform.clip(1e-12))
        half = half @ matrix_power(half.T @ half / len(half), -0.5)  # with exact second moments
        half = half.reshape(self.sets.shape[1], -1, self.d).mT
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

    def best_mean(self, roots: Array, kinds: Integers, centre: Array | None = None) -> Array:
        """E max bᵢ·x for x ~ N(centre, L Lᵀ), as (cell, sample)."""

        def of(white: Array, kinds: Integers) -> Array:
            scores = white @ self._nodes
            if centre is not None and centre.any():
                scores += (self.sets[kinds] @ centre)[..., None]
            return scores.max(axis=-2).mean(axis=-1)

        return self._by_cell(roots, kinds, self._nodes.shape[-1], of)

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
    def marginal_best(self) -> Array:
        """E max bᵢ·μ and E max −bᵢ·μ, as (2, kind, sample)."""
        roots = np.broadcast_to(self.marginal_root, (len(self.sets), self.d, self.d))
        kinds = np.arange(len(roots))
        return np.array([self.best_mean(roots, kinds, x) for x in (self.mean, -self.mean)])

    @cached_property
    def _best_arm_moments(self) -> tuple[Array, Array]:
        """E[Z bᵀ] and E[b bᵀ] for the best arm b at μ = μ_Q + L Z.

        Half of the nodes are wider than the normal, and are weighted down. They find an arm
        that is seldom the best, as when μ_Q is far from a tie.
        """
        count = 4 * self._nodes[:, 0].size
        nodes = np.concatenate([self._normals(count) * x for x in (1, _WIDE)], axis=-1)
        # Importance weights: the normal density over that of the mixture of both kinds of node.
        log_ratio = self.d * np.log(_WIDE) - (1 - _WIDE**-2) * (nodes**2).sum(axis=1) / 2
        weights = expit(log_ratio)[:, None]
        weights /= weights.sum(axis=-1).mean()
        points = self.mean[:, None] + self.marginal_root @ nodes
        crossed = []
        squared = []
        for arms in self.sets:
            chosen = (points.mT @ arms.mT).argmax(axis=-1)
            best = np.take_along_axis(arms, chosen[..., None], axis=1)
            crossed.append(weights * nodes @ best)
            squared.append(weights * best.mT @ best)
        return np.array(crossed), np.array(squared)

    @cached_property
    def curvature(self) -> Array:
        """H = E ∇²h(μ) for each kind of round, where h(μ) = maxᵢ bᵢ·μ.

        By Stein's identity, Lᵀ H L = E[Z bᵀ] L for the best arm b at μ = μ_Q + L Z.
        """
        white = self._best_arm_moments[0].mean(axis=1) @ self.marginal_root
        unwhiten = inv(self.marginal_root)
        return unwhiten.T @ matrix_power((white + white.mT) / 2, 1) @ unwhiten

    @property
    def has_rare_ties(self) -> bool:
        """Whether one arm is so surely the best in every round that few nodes see another."""
        kinds = np.arange(len(self.sets))
        roots = np.broadcast_to(self.marginal_root, (len(kinds), self.d, self.d))
        seen = np.trace(roots.mT @ self.curvature @ roots, axis1=1, axis2=2)
        most = self.diameter(roots, kinds).mean(axis=1)
        return bool(seen.sum() < _RARE * most.sum())

    @property
    def best_arm_square(self) -> Array:
        """E[b bᵀ] for the best arm, over the kinds of round too."""
        return self._best_arm_moments[1].mean(axis=(0, 1))

    def informed_cov(self, tasks: Integers) -> Array:
        """The covariance of μ for one who has been told the parameters of this many tasks.

        After s tasks it is Σ* + (Σ_Q⁻¹ + s Σ*⁻¹)⁻¹, in real units.
        """
        seen = tasks[:, None, None] * inv(self.task_cov)
        return self.task_cov + inv(inv(self.meta_cov) + seen)


def sampled_runs(experiment: Experiment) -> range:
    """The first run of each of the first problems. With few runs, it goes past the last."""
    size = experiment.runs_per_prior
    count = min(max(math.ceil(experiment.runs / size), 2 * _REPLICATES), MOST_PROBLEMS)
    return range(0, count * size, size)


def problems_of(experiment: Experiment) -> Iterator[Problem]:
    """Independent samples of the problem and of the quadrature, whose spread is the error."""
    if has_random_model(experiment):
        runs = list(sampled_runs(experiment))
    else:
        is_given = experiment.one_instance or not experiment.arm_source().is_random
        runs = [0] * (_REPLICATES if is_given else 4 * _REPLICATES)
    return (Problem(experiment, run, replicate) for replicate, run in enumerate(runs))
