"""Measure the quantities of the sharper bounds.

The true quantities come from simulated runs. The ingredients of the bounds come from the
library's own code, so a fact that compares the two tests that code as well.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.linalg import cholesky, eigvalsh, inv, norm, svd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from metats.audit.evaluation import GROUPS
from metats.bounds.quadrature.problem import Problem
from metats.quantities import best_arm as envelope
from metats.quantities.runs import Runs, normal_nodes
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError
from metats.theorems.numerical import lower
from metats.theorems.numerical.second_order import SecondOrder, best_holder

_MOST_BYTES = 4 * 2**30
_T_I = envelope.COLUMNS.index("T_I")
_OF_A_CELL = (
    "curvature",
    "widths_ceiling",
    "noise_ceiling",
    "diameter_ceiling",
    "reward_range",
    "drift",
)
_OF_A_TASK = ("root_trace", "top_variance", "opening_rounds", "level")


def _largest_ratio(small: Array, big: Array) -> Array:
    """The least c with small ⪯ c big."""
    whiten = inv(cholesky(big))
    return eigvalsh(whiten @ small @ whiten.mT)[..., -1].astype(float)


class SharperRuns(Runs):
    """Free parameters that are not given take the values that the library chooses."""

    def __getitem__(self, name: str) -> ArrayLike:
        if name == "opening_rounds" and "opening share" in self._values:
            return round(self._values["opening share"] * self.n)
        if name in self._values or name not in (*_OF_A_CELL, *_OF_A_TASK, "holder"):
            return super().__getitem__(name)
        bound = self._bound
        if name in _OF_A_TASK:
            found = bound.potential[name] if name in bound.potential else bound.best[name]
            return self._by_task(found.reshape(-1, 1))
        if name == "holder":
            return self._by_round(best_holder(bound.values, bound.alpha)[1])
        return self._by_round((bound if name in bound.values else self._general).values[name])

    @cached_property
    def _problem(self) -> Problem:
        return Problem(self._experiment, 0)

    @cached_property
    def _bound(self) -> SecondOrder:
        return SecondOrder(self._problem, self.agent)

    @cached_property
    def _general(self) -> SecondOrder:
        """It has the ingredients that an agent with the right prior has no need of."""
        return SecondOrder(self._problem, "MetaTSLB")

    @property
    def _kinds(self) -> Integers:
        return np.arange(self.n) % len(self._problem.sets)

    def _by_task(self, by_stretch: Array) -> Array:
        lengths = self._bound.tasks.lengths
        return by_stretch if len(by_stretch) == 1 else by_stretch.repeat(lengths, axis=0)

    def _by_round(self, by_cell: Array) -> Array:
        rounds = self._bound.rounds
        stretch, kind, _ = self._problem.cells(rounds)
        own = np.arange(len(rounds.first)).repeat(rounds.lengths)
        cell = np.searchsorted(stretch * self.n + kind, own * self.n + self._kinds)
        return self._by_task(by_cell[:, cell])

    # The upper bound.

    @cached_property
    def T_0(self) -> Array:
        # A vanishing shift keeps the exact direction of the quadrature along the real one.
        return self._means(self._scores, 1e-12 * self._white_shift)[..., _T_I].clip(0)

    @cached_property
    def noise(self) -> Array:
        return self._means(0 * self._scores, 0 * self._white_shift)[..., _T_I].clip(0)

    @cached_property
    def diameter(self) -> Array:
        arms = np.moveaxis(self._white_arms, (-2, -1), (0, 1)).copy()  # short axes go first
        squares = [
            ((arms[i:] - arm) ** 2).sum(axis=1).max(axis=0) for i, arm in enumerate(arms)
        ]
        return self.v * np.sqrt(np.max(squares, axis=0))

    @cached_property
    def posterior_ratio(self) -> Array:
        root, ceilings = self._spectrum[1], self._bound.ceilings(self._bound.cells.floors)
        return _largest_ratio(self.v**2 * root @ root.mT, self._by_round(ceilings))

    @cached_property
    def meta_ratio(self) -> Array:
        ceilings = self._by_task(self._bound.meta_ceilings[:, None])
        return _largest_ratio(self.v**2 * self._meta, ceilings)

    @cached_property
    def fall(self) -> Array:
        outer = self._pulled[..., None] * self._pulled[..., None, :]
        before = self._first_precision + (outer.cumsum(axis=2) - outer)
        roots = self._bound.enclosing_root.T @ cholesky(inv([before, before + outer]))
        traces = self.v * svd(roots, compute_uv=False).sum(axis=-1)
        return (traces[0] - traces[1]).clip(0)

    def _noise_of(self, cov: Array) -> Array:
        scores = self._contexts @ cholesky(cov) @ normal_nodes(self.d).T
        return scores.max(axis=1).mean(axis=1)

    @cached_property
    def prior_noise(self) -> Array:
        return self._noise_of(self._problem.task_cov)

    # The lower bounds.

    @cached_property
    def _informed_precision(self) -> Array:
        """In real units, for one who is told the earlier tasks' parameters, or μ*."""
        precision, outer = self._precision, self._pulled[..., None] * self._pulled[..., None, :]
        if self.agent != "OracleTS":
            unknown = inv(inv(self._Sigma_Q) + (self.s[..., None, None] - 1) * precision)
            precision = inv(inv(precision) + unknown)
        return (precision + (outer.cumsum(axis=2) - outer)) / self.v**2

    @cached_property
    def _informed(self) -> tuple[Array, Array]:
        """That observer's posterior mean, and the mean of the best reward."""
        centre, mu = self._seen["mu_star"], self._seen["mu"]
        if self.agent != "OracleTS":
            known = inv(self._Sigma_Q)
            total = known @ self._problem.mean + np.matvec(self._precision, mu.cumsum(1) - mu)
            centre = np.matvec(
                inv(known + (self.s[..., None, None] - 1) * self._precision), total
            )
        covs = inv(self._informed_precision)
        start = np.matvec(self._informed_precision[:, :, :1], centre)
        mean = np.matvec(covs, start + self._rewarded / self.v**2)
        nodes = normal_nodes(self.d).reshape(32, -1, self.d)[np.arange(len(mean)) % 32]
        draws = mean[..., None] + cholesky(covs) @ nodes.mT[:, None, None]
        return mean, (self._contexts @ draws).max(axis=-2).mean(axis=-1)

    @property
    def informed_loss(self) -> Array:
        return (self._informed[1] - np.vecdot(self._pulled, self._informed[0])).clip(0)

    @cached_property
    def least_loss(self) -> Array:
        greedy = np.matvec(self._contexts, self._informed[0]).max(axis=-1)
        return (self._informed[1] - greedy).clip(0)

    @cached_property
    def _least_covariances(self) -> Array:
        x = self._problem
        priors = (
            x.task_cov[None] if self.agent == "OracleTS" else x.informed_cov(self.s[:, 0] - 1)
        )
        return lower.least_covariances(x, priors, self.t - 1)

    @property
    def informed_ratio(self) -> Array:
        return _largest_ratio(
            self._least_covariances, inv(self._informed_precision).astype(float)
        )

    @cached_property
    def unseen(self) -> Array:
        each = (
            lower.unseen_value(self._problem, x, self._kinds) for x in self._least_covariances
        )
        return np.array(list(each)).clip(0)

    @cached_property
    def marginal_noise(self) -> Array:
        return self._noise_of(self._problem.task_cov + self._problem.meta_cov)

    @cached_property
    def separation(self) -> float:
        apart = norm(self._contexts[:, :, None] - self._contexts[:, None], axis=-1)
        return apart.max(axis=(1, 2)).min()

    # An arm that is never tried.

    @property
    def is_one_and_zero(self) -> bool:
        return self._contexts.shape[1:] == (2, 1) and bool((self._contexts == [[1], [0]]).all())

    @property
    def mu_Q(self) -> float:
        return self._problem.mean[0]

    @property
    def untried(self) -> ArrayLike:
        return np.reshape(~self._pulled.any(axis=(1, 2, 3)), (-1, 1, 1))

    @property
    def positive_part(self) -> Array:
        return self._seen["mu"][..., 0].clip(0)

    @property
    def upside(self) -> float:
        spread = self._problem.marginal_root[0, 0]
        x = self.mu_Q / spread
        return spread * (x * ndtr(x) + np.exp(-x * x / 2) / np.sqrt(2 * np.pi))

    @property
    def first_try(self) -> float:
        return ndtr(self.mu_Q / np.sqrt(self._problem.task_cov[0, 0]))


def _refuse_bad_sizes(experiment: Experiment) -> None:
    if experiment.runs < GROUPS:
        raise InputError(f"a chain is measured on at least {GROUPS} runs, to give its error")
    d = experiment.model.dim
    k = experiment.arm_source().count
    # A round keeps a few d × d matrices, a few copies of its arms, and some dozens of numbers.
    bytes_a_round = 8 * (8 * d * d + 4 * k * d + 16 * k + 40)
    most = _MOST_BYTES // (bytes_a_round * experiment.tasks * experiment.rounds)
    if experiment.runs > most:
        raise InputError(
            f"measuring a chain keeps every round in memory, and 4 GiB holds {most:,} runs of "
            f"this experiment, not {experiment.runs:,}"
        )


def runs_of(experiment: Experiment, agent: str, values: Mapping[str, float]) -> Runs:
    """One agent's runs, with its prior offset by `epsilon` and `q` forced rounds if given."""
    _refuse_bad_sizes(experiment)
    options: dict[str, object] = {"rule": agent, "forced_rounds": int(values.get("q", 0))}
    if "epsilon" in values:
        options["prior_offset"] = values["epsilon"] / np.sqrt(experiment.model.dim)
    return SharperRuns(experiment.replace(agents=[agent], agent={agent: options}), values)
