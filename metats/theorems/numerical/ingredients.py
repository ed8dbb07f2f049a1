"""The numbers of which the second-order bound is made. None needs a run of the bandit.

They are in real units. Each quantity here is measured by the code that evaluates the bound, so
a fact that compares it with a true quantity tests that code as well.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.linalg import cholesky, eigvalsh, inv, svd
from scipy import sparse

from metats.bandit.built_in import BUILT_IN
from metats.bounds.quadrature.ellipsoids import every_context, least_information
from metats.bounds.quadrature.problem import Problem, Stretches, gains_of, posterior_root
from metats.notation.quantity import BEFORE_A_TASK, BY_ROUND, ROUND, TASK
from metats.quantities.runs import Runs
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError
from metats.theorems.numerical.diversity import starved_chances
from metats.theorems.numerical.ties import curvature_of

# For each agent that the bound covers, the variance of its prior mean about μ* that its prior
# does not allow for, in units of the meta-posterior's. That unit says nothing of an agent that
# does not learn.
ALPHA = {
    row.name: 0 if row.has_right_prior else row.alpha
    for row in BUILT_IN.values()
    if row.has_right_prior or (row.has_true_covariance and row.learns)
}

_GROWTH = 1.03
_DOUBT = 1e-6  # the chance with which random contexts may fail to teach the meta-posterior
_NEGLIGIBLE = 0.003  # of a floor, against the prior's least precision


class Cells(NamedTuple):
    """Rounds that are alike: they have one floor under Σ b bᵀ, and one kind of arms."""

    floors: Array  # (cell, d, d)
    kinds: Integers
    counts: sparse.csr_array  # (stretch, cell): how many rounds to expect
    final_floor: Array  # after a whole task
    doubt: float  # the chance that the final floor is wrong


def _given_cells(problem: Problem, rounds: Stretches) -> Cells:
    floors = least_information(problem, np.append(rounds.first, problem.n))
    stretch, kind, count = problem.cells(rounds)
    counts = sparse.csr_array((count.astype(float), (stretch, np.arange(len(kind)))))
    return Cells(floors[stretch], kind, counts, floors[-1], 0.0)


def _random_cells(problem: Problem, rounds: Stretches) -> Cells:
    """A cell for each level of ρ, which gets the chance between that level and the next."""
    counts, identity = (*rounds.first.tolist(), problem.n), np.eye(problem.d)
    levels, chances = np.empty(0), np.empty((len(counts), 0))
    if problem.law is not None and problem.is_renewed:
        levels, chances = starved_chances(counts, problem.law, problem.d, problem.sets.shape[2])
    matters = levels * eigvalsh(problem.task_cov)[-1] > _NEGLIGIBLE * problem.v**2
    kept = matters & (chances < 1).any(axis=0)
    levels, chances = np.append(0, levels[kept]), chances[:, kept]
    shares = np.diff(chances[:-1], prepend=0, append=1) * rounds.lengths[:, None]
    final = np.count_nonzero(chances[-1] <= _DOUBT)
    return Cells(
        levels[:, None, None] * identity,
        np.zeros(len(levels), int),
        sparse.csr_array(shares),
        levels[final] * identity,
        chances[-1, final - 1] if final else 0.0,
    )


class Ingredients:
    """Arrays are (stretch of tasks, cell), and the first axis has length 1 if it can."""

    def __init__(self, problem: Problem, agent: str) -> None:
        self.problem = problem
        self.alpha = ALPHA[agent]
        self._has_true_covariance = BUILT_IN[agent].has_true_covariance
        self.rounds = Stretches.of(problem.n, _GROWTH)
        self.tasks = Stretches.of(problem.m, _GROWTH**2)

    @cached_property
    def cells(self) -> Cells:
        if self.problem.law is None:
            return _given_cells(self.problem, self.rounds)
        return _random_cells(self.problem, self.rounds)

    @cached_property
    def meta_ceilings(self) -> Array:
        """Q̄_s = (Q⁻¹ + (s − 1)J)⁻¹, where J is what a task adds with only its floor."""
        problem = self.problem
        floor = self.cells.final_floor / problem.v**2
        gains, axes = gains_of(inv(problem.whiten), floor, side=-1)
        taught = problem.whiten.T @ axes * np.sqrt(gains / (1 + gains))
        gained = self.tasks.first[:, None, None] * (taught @ taught.T)
        roots = posterior_root(problem.meta_cov, gained, side=-1)
        return roots @ roots.mT

    @property
    def _priors(self) -> Array:
        own = self.problem.task_cov[None]
        return own if self._has_true_covariance else own + self.meta_ceilings

    def ceiling_roots(self, floors: Array) -> Array:
        """Of S̄ = (Σ⁻¹ + floor / v²)⁻¹, which is above the posterior's covariance."""
        return posterior_root(self._priors[:, None], floors / self.problem.v**2, side=-1)

    def at(self, floors: Array, kinds: Integers) -> dict[str, Array]:
        """The symbols of a round's bound, averaged over random contexts."""
        problem = self.problem
        roots = self.ceiling_roots(floors)
        ceilings = roots @ roots.mT
        hessians = curvature_of(problem).ceiling[kinds]
        found = {
            "curvature": np.einsum("scij,cij->sc", ceilings, hessians).clip(0),
            "widths_ceiling": np.array([problem.widths(x, kinds).mean(axis=1) for x in roots]),
        }
        if self.alpha:
            error = problem.whiten @ self.meta_ceilings @ problem.whiten.T
            white = problem.whiten @ roots[0]
            found |= {
                "noise_ceiling": problem.best_mean(roots[0], kinds).mean(axis=1)[None].clip(0),
                "diameter_ceiling": problem.diameter(roots[0], kinds).mean(axis=1)[None],
                "reward_range": problem.reward_range[None, kinds],
                "drift": np.einsum("sij,cij->sc", error, white @ white.mT).clip(0),
            }
        return found

    @cached_property
    def values(self) -> dict[str, Array]:
        return self.at(self.cells.floors, self.cells.kinds)

    @cached_property
    def enclosing_root(self) -> Array:
        """A root of Ω, which encloses every context."""
        return cholesky(every_context(self.problem, 0.5)).astype(float)

    @cached_property
    def potential(self) -> dict[str, Array]:
        """tr Σ_Ω^½ and the largest eigenvalue of Σ_Ω = Ω^½ Σ Ω^½."""
        spectra = eigvalsh(self.enclosing_root.T @ self._priors @ self.enclosing_root).clip(0)
        return {
            "root_trace": np.sqrt(spectra).sum(axis=1, keepdims=True),
            "top_variance": spectra[:, -1:],
        }

    def for_each_task(self, by_stretch: Array) -> Array:
        if len(by_stretch) == 1:
            return by_stretch
        return by_stretch.repeat(self.tasks.lengths, axis=0)

    def for_each_round(self, by_cell: Array) -> Array:
        """By task and round, for given contexts."""
        n = self.problem.n
        stretch, kind, _ = self.problem.cells(self.rounds)
        own_stretch = np.arange(len(self.rounds.first)).repeat(self.rounds.lengths)
        own_kind = np.arange(n) % len(self.problem.sets)
        cell = np.searchsorted(stretch * n + kind, own_stretch * n + own_kind)
        return self.for_each_task(by_cell[:, cell])


def problem_of(runs: Runs) -> Problem:
    return Problem(runs.experiment, 0)


def ingredients_of(runs: Runs) -> Ingredients:
    if runs.agent not in ALPHA:
        raise InputError(
            f"the second-order bound's quantities are not defined for {runs.agent}; "
            "give the fact `agents`"
        )
    return Ingredients(runs.once(problem_of), runs.agent)


def _with_a_wrong_mean(runs: Runs) -> Ingredients:
    """These include what an agent with the right prior has no need of."""
    return Ingredients(runs.once(problem_of), "MetaTSLB")


def _by_round(runs: Runs, name: str) -> Array:
    found = runs.once(ingredients_of)
    if name not in found.values:
        found = runs.once(_with_a_wrong_mean)
    return found.for_each_round(found.values[name])


def _by_task(runs: Runs, name: str) -> Array:
    found = runs.once(ingredients_of)
    return found.for_each_task(found.potential[name])


def largest_ratio(small: Array, big: Array) -> Array:
    """The least c with small ⪯ c big."""
    whiten = inv(cholesky(big))
    return eigvalsh(whiten @ small @ whiten.mT)[..., -1].astype(float)


_OF_A_ROUND = frozenset({TASK, ROUND})
_OF_A_TASK = frozenset({TASK})


@Runs.quantity("P_t", "a round's cost with the right prior", _OF_A_ROUND, is_quadrature=True)
def curvature(runs: Runs) -> Array:
    """tr(S̄ H)."""
    return _by_round(runs, "curvature")


@Runs.quantity(
    r"\bar{\mathcal G}_t", r"a ceiling on $\mathcal G_t$", _OF_A_ROUND, is_quadrature=True
)
def noise_ceiling(runs: Runs) -> Array:
    return _by_round(runs, "noise_ceiling")


@Runs.quantity(r"\overline{\mathrm{diam}}_t", r"a ceiling on $\mathrm{diam}_t$", _OF_A_ROUND)
def diameter_ceiling(runs: Runs) -> Array:
    return _by_round(runs, "diameter_ceiling")


@Runs.quantity(r"\bar\sigma_t", "a ceiling on the sum of the arms' deviations", _OF_A_ROUND)
def widths_ceiling(runs: Runs) -> Array:
    """Σᵢ √(bᵢᵀS̄bᵢ)."""
    return _by_round(runs, "widths_ceiling")


@Runs.quantity(
    "R_t", "the cost of always pulling the worst arm", _OF_A_ROUND, is_quadrature=True
)
def reward_range(runs: Runs) -> Array:
    """E[maxᵢ bᵢᵀμ − minᵢ bᵢᵀμ]."""
    return _by_round(runs, "reward_range")


@Runs.quantity(r"\zeta_t", "how much of the prior's error can survive", _OF_A_ROUND)
def drift(runs: Runs) -> Array:
    """tr(Q̄ Σ⁻¹ S̄ Σ⁻¹)."""
    return _by_round(runs, "drift")


@Runs.quantity(
    r"\mathrm{tr}\,\Sigma_\Omega^{1/2}", "the potential as a task begins", _OF_A_TASK
)
def root_trace(runs: Runs) -> Array:
    return _by_task(runs, "root_trace")


@Runs.quantity(
    r"\lambda_\Omega", r"the largest eigenvalue of $\Sigma_\Omega$", _OF_A_TASK, positive=True
)
def top_variance(runs: Runs) -> Array:
    return _by_task(runs, "top_variance")


@Runs.quantity(
    r"\lambda_{\max}(\bar S_t^{-1}S_t)",
    "the posterior's covariance, against its ceiling",
    BY_ROUND,
)
def posterior_ratio(runs: Runs) -> Array:
    found = runs.once(ingredients_of)
    roots = found.ceiling_roots(found.cells.floors)
    ceilings = found.for_each_round(roots @ roots.mT)
    return largest_ratio(runs.v**2 * runs.posterior_root @ runs.posterior_root.mT, ceilings)


@Runs.quantity(
    r"\lambda_{\max}(\bar Q_s^{-1}Q_s)",
    "the meta-posterior's, against its ceiling",
    BEFORE_A_TASK,
)
def meta_ratio(runs: Runs) -> Array:
    found = runs.once(ingredients_of)
    ceilings = found.for_each_task(found.meta_ceilings[:, None])
    return largest_ratio(runs.v**2 * runs.meta_cov, ceilings)


@Runs.quantity("F_t", "the fall of the potential in a round", BY_ROUND)
def fall(runs: Runs) -> Array:
    """tr S_t^½ − tr S_{t+1}^½, in coordinates in which Ω = I."""
    earlier, own = runs.outer_products()
    before = runs.first_precision + earlier
    roots = runs.once(ingredients_of).enclosing_root.T @ cholesky(inv([before, before + own]))
    traces = runs.v * svd(roots, compute_uv=False).sum(axis=-1)
    return (traces[0] - traces[1]).clip(0)
