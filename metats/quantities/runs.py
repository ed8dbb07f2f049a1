"""Simulated runs, and the linear algebra that the measurements of several quantities share.

The simulator supplies what happened. Everything else is dense linear algebra in the paper's
units, which shares no code with the kernel. Arrays are (run, task, round, ...).
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.linalg import eigh, eigvalsh, inv, norm

from metats.audit.evaluation import GROUPS
from metats.audit.sample import Sample
from metats.bandit.built_in import BUILT_IN
from metats.bandit.gaussian_model import GaussianModel
from metats.bounds.measured import Problem
from metats.bounds.settings import has_one_problem, one_run, prior_precision
from metats.bounds.theta import certified_theta
from metats.notation.symbols import SYMBOLS
from metats.quantities import best_arm
from metats.simulation import probes
from metats.simulation.block import Played
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array
from metats.support.errors import InputError

_MOST_BYTES = 4 * 2**30


def _history(played: Played) -> Array:
    return played.rows(0)


def _prior_cov(played: Played) -> Array:
    root = played.priors[0].roots[:, 0]
    return root @ root.mT


class Runs(Sample, Problem):
    """The first agent's runs of an experiment that has one problem.

    With a second agent, Δ is the difference between their prior means. `nodes` is the number
    of quadrature nodes for a mean given a round's history: 1 is unbiased, and 512 is accurate.
    """

    PROVIDES = frozenset({*SYMBOLS, "t", "alpha", "agent"}) - {"delta"}

    def __init__(
        self, experiment: Experiment, given: Mapping[str, float], nodes: int = 1
    ) -> None:
        super().__init__(given)
        self.experiment = experiment
        self.nodes = nodes
        self.model, self.contexts = self._model_and_contexts()

        name = experiment.agents[0]
        options = experiment.options(name)
        self.agent = options.rule or name
        self.traits = BUILT_IN[self.agent]
        self.alpha = self.traits.alpha

        self.m = experiment.tasks
        self.n, self.k, self.d = self.contexts.shape[-3:]
        self.s = np.arange(1, self.m + 1)[:, None]
        self.t = np.arange(1, self.n + 1)
        self.q = min(options.forced_rounds, self.n)
        self.v = self.model.noise_sd
        self.b_max = norm(self.contexts, axis=-1).max()
        self.mu_Q_norm = norm(self.model.meta_mean)
        self._prior_offset = np.full(self.d, options.prior_offset or 0.0)
        self.epsilon = norm(self._prior_offset)

        self.precision = prior_precision(self.model)  # the inverse of Σ*
        self.root = np.linalg.cholesky(inv(self.precision))  # of Σ*
        self.Sigma_Q = self.model.meta_cov / self.v**2
        self.lambda_min, self.lambda_max = eigvalsh(self.precision)[[0, -1]]
        self.lambda_Q = eigvalsh(self.Sigma_Q)[-1]

    def _model_and_contexts(self) -> tuple[GaussianModel, Array]:
        if not has_one_problem(self.experiment):
            raise InputError("a chain is measured on one problem: set one_instance = true")
        return one_run(self.experiment, 0)[:2]

    @cached_property
    def seen(self) -> dict[str, Array]:
        """What the simulator did. Quantities of a whole task get a round axis of length 1."""
        of_a_task = {
            "regret": probes.regret,
            "mu": probes.mu,
            "mu_star": probes.mu_star,
            "prior_mean": probes.prior_mean,
            "prior_cov": _prior_cov,
            "meta_cov": probes.meta_cov,
        }
        found = observe(self.experiment, of_a_task | {"history": _history})
        return found | {name: found[name][:, :, None] for name in of_a_task}

    @cached_property
    def theta_max(self) -> float:
        return certified_theta(self.contexts, self.precision) if self.n > 1 else 1.0

    @property
    def theta(self) -> float:
        return self.theta_max * self.given.get("theta / theta_max", 1)

    @cached_property
    def g(self) -> float:
        spectrum = eigvalsh(self.gram(self.q))
        return float(np.where(spectrum > 1e-12 * spectrum.max(), spectrum, 0).min())

    @property
    def mu_star_norm(self) -> Array:
        norms = norm(self.seen["mu_star"][:, :1], axis=-1)
        return norms if self.experiment.model.true_mean is None else norms[:1]

    @property
    def is_paired(self) -> bool:
        return len(self.experiment.agents) > 1

    @property
    def pulled(self) -> Array:
        return self.seen["history"][..., :-1]

    def gram(self, rounds: int) -> Array:
        """V = Σ b bᵀ over a task's first rounds."""
        pulled = self.pulled[:, :, None, :rounds]
        return pulled.mT @ pulled

    def outer_products(self) -> tuple[Array, Array]:
        """Σ b bᵀ over the earlier rounds, and b bᵀ of this one."""
        outer = self.pulled[..., None] * self.pulled[..., None, :]
        return outer.cumsum(axis=2) - outer, outer

    @cached_property
    def rewarded(self) -> Array:
        """Y = Σ r b over the earlier rounds."""
        weighted = self.pulled * self.seen["history"][..., -1:]
        return weighted.cumsum(axis=2) - weighted

    @property
    def prior_mean(self) -> Array:
        return self.seen["prior_mean"][..., 0, :]

    @property
    def meta_cov(self) -> Array:
        """Σ_{Q,s}."""
        return self.seen["meta_cov"][..., 0, :, :] / self.v**2

    @cached_property
    def offset(self) -> Array:
        """Δ, by which the agent's posteriors are shifted from the true ones.

        AdaTS's prior is the true law of a task given the past, so it errs only by its offset.
        """
        if self.is_paired:
            return self.prior_mean - self.seen["prior_mean"][..., 1, :]
        if self.traits.has_true_covariance:
            return self.prior_mean - self.seen["mu_star"]
        return np.broadcast_to(self._prior_offset, self.prior_mean.shape)

    @cached_property
    def first_precision(self) -> Array:
        """B(1)."""
        return self.v**2 * inv(self.seen["prior_cov"])

    @cached_property
    def _decomposition(self) -> tuple[Array, Array]:
        earlier, _ = self.outer_products()
        values, vectors = eigh(self.first_precision + earlier)
        return values, vectors / np.sqrt(values)[..., None, :]

    @property
    def spectrum(self) -> Array:
        """The eigenvalues of B(t)."""
        return self._decomposition[0]

    @property
    def posterior_root(self) -> Array:
        """L with L Lᵀ = B(t)⁻¹."""
        return self._decomposition[1]

    @cached_property
    def white_arms(self) -> Array:
        """Lᵀb for each arm, whose length is the arm's width."""
        return self.contexts @ self.posterior_root

    @cached_property
    def white_shift(self) -> Array:
        """L⁻¹h / v, for the shift h = B⁻¹B(1)Δ."""
        pull = np.matvec(self.first_precision, self.offset)
        return np.vecmat(pull, self.posterior_root) / self.v

    @cached_property
    def scores(self) -> Array:
        """bᵀν for each arm, where ν = B⁻¹(B(1)(prior mean − Δ) + Y) is the true mean."""
        start = np.matvec(self.first_precision, self.prior_mean - self.offset)
        return np.matvec(self.white_arms, np.vecmat(start + self.rewarded, self.posterior_root))

    def round_means(self, scores: Array, shift: Array) -> dict[str, Array]:
        """The means of `best_arm.COLUMNS` given each round's history; zero if it is forced."""

        def flattened(array: Array) -> Array:
            # The runs go last, so that each round of each task goes through all the nodes.
            by_task = np.moveaxis(array, 0, 2)
            return np.ascontiguousarray(by_task.reshape(-1, *array.shape[3:]))

        means = best_arm.round_means(
            flattened(scores / self.v),
            flattened(self.white_arms),
            flattened(shift),
            best_arm.normal_nodes(self.d),
            1 if self.d == 1 else self.nodes,
        )
        means = np.moveaxis(means.reshape(self.m, self.n, len(scores), -1), 2, 0)
        means[:, :, : self.q] = 0
        means = means * [self.v, self.v, self.v, 1, 1]
        return {name: means[..., i] for i, name in enumerate(best_arm.COLUMNS)}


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


def runs_of(experiment: Experiment, agent: str, given: Mapping[str, float]) -> Runs:
    """One agent's runs, with its prior offset by `epsilon` and `q` forced rounds if given."""
    _refuse_bad_sizes(experiment)
    options: dict[str, object] = {"rule": agent, "forced_rounds": int(given.get("q", 0))}
    if "epsilon" in given:
        options["prior_offset"] = given["epsilon"] / np.sqrt(experiment.model.dim)
    return Runs(experiment.replace(agents=[agent], agent={agent: options}), given)
