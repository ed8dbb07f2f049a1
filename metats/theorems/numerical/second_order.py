"""The second-order bound on one problem: its ingredients, and the best free parameters."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.linalg import cholesky, eigvalsh, inv
from scipy import sparse

from metats.bounds.quadrature.ellipsoids import every_context, least_information
from metats.bounds.quadrature.problem import Problem, Stretches
from metats.support.arrays import Array, Integers
from metats.theorems.numerical import formulas as f
from metats.theorems.numerical.diversity import starved_chances

# The variance of the prior mean about μ*, where the prior does not allow for it.
ALPHA = {"MetaTSLB": 1, "MetaTS": 2, "AdaTS": 0, "OracleTS": 0}

_GROWTH = 1.03
_DOUBT = 1e-6  # the chance with which random contexts may fail to teach the meta-posterior
_NEGLIGIBLE = 0.003  # of a floor, against the prior's least precision
_TILTS = np.array([0, *np.geomspace(0.004, 0.95, 19)])  # u(1 + u)αζ, which must be below 1
_LEVELS = np.linspace(0, 4, 41)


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


def best_holder(values: dict[str, Array], alpha: int) -> tuple[Array, Array]:
    """A later round's bound at the best u on a grid, and that u."""
    if not alpha:
        return values["curvature"], np.zeros_like(values["curvature"])
    square = alpha * values["drift"]
    tried = (np.sqrt(1 + 4 * _TILTS[:, None, None] / square.clip(1e-100)) - 1) / 2
    bounds = f.evaluate(f.LATER_ROUND, **values, alpha=alpha, holder=tried)
    return bounds.min(axis=0), np.take_along_axis(tried, bounds.argmin(axis=0)[None], 0)[0]


class SecondOrder:
    """Arrays are (stretch of tasks, cell), and the first axis has length 1 if it can."""

    def __init__(self, problem: Problem, agent: str) -> None:
        self._problem, self._agent, self.alpha = problem, agent, ALPHA[agent]
        self.rounds = Stretches.of(problem.n, _GROWTH)
        self.tasks = Stretches.of(problem.m, _GROWTH**2)
        self.cells = (_given_cells if problem.law is None else _random_cells)(
            problem, self.rounds
        )

    @cached_property
    def meta_ceilings(self) -> Array:
        """Q̄_s, by Lemma 1 as if each earlier task had taught only its floor."""
        x, precision = self._problem, inv(self._problem.task_cov)
        floor = self.cells.final_floor / x.v**2
        gain = precision @ inv(precision + floor) @ floor
        return inv(inv(x.meta_cov) + self.tasks.first[:, None, None] * (gain + gain.T) / 2)

    @property
    def _priors(self) -> Array:
        own = self._problem.task_cov[None]
        return own + self.meta_ceilings if self._agent == "AdaTS" else own

    def ceilings(self, floors: Array) -> Array:
        """S̄, which is above the posterior's covariance."""
        return inv(inv(self._priors)[:, None] + floors / self._problem.v**2)

    def ingredients(self, floors: Array, kinds: Integers) -> dict[str, Array]:
        """The symbols of a round's bound, averaged over random contexts."""
        x, ceilings = self._problem, self.ceilings(floors)
        roots = cholesky(ceilings)
        found = {
            "curvature": np.einsum("scij,cij->sc", ceilings, x.curvature[kinds]).clip(0),
            "widths_ceiling": np.array([x.widths(r, kinds).mean(axis=1) for r in roots]),
        }
        if self.alpha:
            precision = inv(x.task_cov)
            error = precision @ self.meta_ceilings @ precision
            found |= {
                "noise_ceiling": x.best_mean(roots[0], kinds).mean(axis=1)[None].clip(0),
                "diameter_ceiling": x.diameter(roots[0], kinds).mean(axis=1)[None],
                "reward_range": x.marginal_best.sum(axis=0).mean(axis=1)[None, kinds],
                "drift": np.einsum("sij,cij->sc", error, ceilings[0]),
            }
        return found

    @cached_property
    def values(self) -> dict[str, Array]:
        return self.ingredients(self.cells.floors, self.cells.kinds)

    @cached_property
    def enclosing_root(self) -> Array:
        """A root of Ω, which encloses every context."""
        return cholesky(every_context(self._problem, 0.5)).astype(float)

    @cached_property
    def potential(self) -> dict[str, Array]:
        spectra = eigvalsh(self.enclosing_root.T @ self._priors @ self.enclosing_root).clip(0)
        return {
            "root_trace": np.sqrt(spectra).sum(axis=1, keepdims=True),
            "top_variance": spectra[:, -1:],
        }

    def _up_to(self, by_cell: Array) -> Array:
        """Sums over the first 0, 1, 2, … stretches of rounds."""
        return np.pad((self.cells.counts @ by_cell.T).T.cumsum(axis=1), [(0, 0), (1, 0)])

    @cached_property
    def best(self) -> dict[str, Array]:
        """Each task's bound at the best opening and level, with those two."""
        x, openings = self._problem, np.append(0, self.rounds.last + 1)
        later = self._up_to(best_holder(self.values, self.alpha)[0])
        rest = later[:, -1:] - later
        if self.alpha:
            rest += self._up_to(f.evaluate(f.EXCESS, **self.values, alpha=self.alpha))
        potential = f.evaluate(
            f.POTENTIAL, **self.potential, opening_rounds=openings, d=x.d, v=x.v
        )
        widths = self._up_to(self.values["widths_ceiling"])
        opening = potential[..., None] * _LEVELS + widths[..., None] * f.evaluate(
            f.OVERSHOOT, level=_LEVELS
        )
        totals = (rest[..., None] + opening).reshape(len(rest), -1)
        chosen, level = np.divmod(totals.argmin(axis=1), len(_LEVELS))
        return {
            "bound": totals.min(axis=1),
            "opening_rounds": openings[chosen].astype(float),
            "level": _LEVELS[level],
        }

    @property
    def worst_round(self) -> float:
        """The charge for a round whose contexts are in doubt: 2L times a bound on E‖μ‖."""
        x = self._problem
        reach = 0.0 if x.law is None else x.law.reach
        return 2 * reach * np.sqrt(x.mean @ x.mean + np.trace(x.task_cov + x.meta_cov))

    def by_task(self) -> Array:
        x = self._problem
        doubt = self.cells.doubt * (
            1 if x.is_shared else self.tasks.last
        )  # of any earlier task
        bound = self.best["bound"] + x.n * doubt * self.worst_round
        return np.broadcast_to(bound, self.tasks.first.shape).repeat(self.tasks.lengths)
