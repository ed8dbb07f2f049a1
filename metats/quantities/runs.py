"""Measure each quantity from simulated runs, by its definition and with no bound involved.

The simulator supplies what happened. Everything else is dense linear algebra in the paper's
units, which shares no code with the kernel. Arrays are (run, task, round, ...).
"""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from types import SimpleNamespace

import numpy as np
import sympy as sp
from numpy.linalg import eigh, eigvalsh, inv, norm, slogdet
from numpy.typing import ArrayLike
from scipy.special import ndtri

from metats.bandit.built_in import BUILT_IN
from metats.bounds.settings import has_one_problem, one_run, prior_precision
from metats.bounds.theta import certified_theta
from metats.quantities import best_arm as envelope
from metats.simulation import probes
from metats.simulation.block import Played
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array
from metats.support.errors import InputError

TRUE_COVARIANCE = frozenset({"OracleTS", "MetaTS", "MetaTSLB"})
LEARNERS = frozenset({"MetaTS", "MetaTSLB", "AdaTS"})


@cache
def error_variance(agent: str) -> sp.Expr:
    """α: the variance of an agent's prior mean about μ*, over the meta-posterior's.

    It comes from running the agent's own rule on symbols. About the meta-posterior's mean, μ*
    and a draw are independent, and each has variance 1 in those units.
    """
    if agent not in LEARNERS:
        return sp.S.Zero
    truth, draw = sp.symbols("truth draw")
    meta = SimpleNamespace(mode=sp.S.Zero, sample=lambda rng: draw)
    model = SimpleNamespace(given=lambda mean: mean, predictive=lambda meta: meta.mode)
    rule: Callable[..., object] = BUILT_IN[agent].rule  # type: ignore[assignment]
    error = sp.sympify(rule(model, meta, None)) - truth
    return error.diff(truth) ** 2 + error.diff(draw) ** 2


@cache
def normal_nodes(dim: int) -> Array:
    """512 evenly spread normal points, in opposite pairs."""
    from scipy.stats import qmc  # slow to import

    half = ndtri(qmc.Sobol(dim, seed=0).random(256))
    return np.stack([half, -half], axis=1).reshape(-1, dim) / np.sqrt((half**2).mean(axis=0))


def _history(played: Played) -> Array:
    return played.rows(0)


def _prior_cov(played: Played) -> Array:
    root = played.priors[0].roots[:, 0]
    return root @ root.mT


def _form(vector: Array, matrix: Array) -> Array:
    return np.vecdot(vector, np.matvec(matrix, vector)).clip(0)


class Runs:
    """The first agent's runs of an experiment, as a scene. Each quantity is measured on demand.

    With a second agent, Δ is the difference between their prior means. `nodes` is the number
    of quadrature nodes for a mean given a round's history: 1 is unbiased, and 512 is accurate.
    """

    def __init__(
        self, experiment: Experiment, values: Mapping[str, float], nodes: int = 1
    ) -> None:
        if not has_one_problem(experiment):
            raise InputError("a chain is measured on one problem: set one_instance = true")
        self._experiment, self._values, self._each = experiment, values, nodes
        model, self._contexts, _ = one_run(experiment, 0)
        name = experiment.agents[0]
        options = experiment.options(name)
        self.agent, self.q = options.rule or name, min(options.forced_rounds, experiment.rounds)
        self.m, (self.n, self.k, self.d) = experiment.tasks, self._contexts.shape
        self.v, self.mu_Q_norm = model.noise_sd, norm(model.meta_mean)
        self.b_max = norm(self._contexts, axis=-1).max()
        self._prior_offset = np.full(self.d, options.prior_offset or 0.0)
        self.epsilon = norm(self._prior_offset)
        self._precision, self._Sigma_Q = prior_precision(model), model.meta_cov / self.v**2
        self.lambda_min, self.lambda_max = eigvalsh(self._precision)[[0, -1]]
        self.lambda_Q, self.alpha = (
            eigvalsh(self._Sigma_Q)[-1],
            float(error_variance(self.agent)),
        )
        self._root = np.linalg.cholesky(inv(self._precision))
        self.t, self.s = np.arange(1, self.n + 1), np.arange(1, self.m + 1)[:, None]

    def __getitem__(self, name: str) -> ArrayLike:
        if name in self._values:
            return self._values[name]
        if name in envelope.COLUMNS:
            return self._round_means[..., envelope.COLUMNS.index(name)]
        if not hasattr(type(self), name) and name not in vars(self):
            raise KeyError(name)
        return getattr(self, name)

    @cached_property
    def _seen(self) -> dict[str, Array]:
        """What the simulator did. Quantities of a whole task get a round axis of length 1."""
        whole = probes.regret, probes.mu, probes.mu_star, probes.prior_mean, probes.meta_cov
        wanted = {probe.__name__: probe for probe in (*whole, _prior_cov, _history)}
        seen = observe(self._experiment, wanted)
        return {x: e if x == "_history" else e[:, :, None] for x, e in seen.items()}

    @cached_property
    def theta_max(self) -> float:
        return certified_theta(self._contexts, self._precision) if self.n > 1 else 1.0

    @property
    def theta(self) -> float:
        return self.theta_max * self._values.get("theta / theta_max", 1)

    @property
    def _pulled(self) -> Array:
        return self._seen["_history"][..., :-1]

    def _gram(self, rounds: int) -> Array:
        pulled = self._pulled[:, :, None, :rounds]
        return pulled.mT @ pulled

    @cached_property
    def g(self) -> float:
        spectrum = eigvalsh(self._gram(self.q))
        return float(np.where(spectrum > 1e-12 * spectrum.max(), spectrum, 0).min())

    @property
    def _prior_mean(self) -> Array:
        return self._seen["prior_mean"][..., 0, :]

    @cached_property
    def _offset(self) -> Array:
        """Δ, by which the agent's posteriors are shifted from the true ones.

        AdaTS's prior is the true law of a task given the past, so it errs only by its offset.
        """
        if len(self._experiment.agents) > 1:
            return self._prior_mean - self._seen["prior_mean"][..., 1, :]
        if self.agent in TRUE_COVARIANCE:
            return self._prior_mean - self._seen["mu_star"]
        return np.broadcast_to(self._prior_offset, self._prior_mean.shape)

    @cached_property
    def _first_precision(self) -> Array:
        return self.v**2 * inv(self._seen["_prior_cov"])

    @cached_property
    def _spectrum(self) -> tuple[Array, Array]:
        """The eigenvalues of B(t), and a root L with L Lᵀ = B(t)⁻¹."""
        outer = self._pulled[..., None] * self._pulled[..., None, :]
        values, vectors = eigh(self._first_precision + (outer.cumsum(axis=2) - outer))
        return values, vectors / np.sqrt(values)[..., None, :]

    @cached_property
    def _white_arms(self) -> Array:
        return self._contexts @ self._spectrum[1]

    @cached_property
    def _white_shift(self) -> Array:
        """L⁻¹h / v, for the shift h = B⁻¹B(1)Δ."""
        return (
            np.vecmat(np.matvec(self._first_precision, self._offset), self._spectrum[1])
            / self.v
        )

    @cached_property
    def _rewarded(self) -> Array:
        """The sum of r b before each round."""
        weighted = self._pulled * self._seen["_history"][..., -1:]
        return weighted.cumsum(axis=2) - weighted

    @cached_property
    def _scores(self) -> Array:
        """Each arm's mean reward under the true posterior."""
        start = np.matvec(self._first_precision, self._prior_mean - self._offset)
        return np.matvec(self._white_arms, np.vecmat(start + self._rewarded, self._spectrum[1]))

    @cached_property
    def _round_means(self) -> Array:
        return self._means(self._scores, self._white_shift)

    def _means(self, scores: Array, shift: Array) -> Array:
        # The runs go last, so that each round of each task goes through all the nodes.
        states = [np.moveaxis(x, 0, 2) for x in (scores / self.v, self._white_arms, shift)]
        scores, white, shift = (
            np.ascontiguousarray(x.reshape(-1, *x.shape[3:])) for x in states
        )
        each = 1 if self.d == 1 else self._each
        means = envelope.round_means(scores, white, shift, normal_nodes(self.d), each)
        means = np.moveaxis(means.reshape(*states[0].shape[:3], -1), 2, 0)
        means[:, :, : self.q] = 0
        return means * [self.v, self.v, self.v, 1, 1]

    @cached_property
    def _widths(self) -> Array:
        return norm(self._white_arms, axis=-1)

    @cached_property
    def widest(self) -> Array:
        return self._widths.max(axis=-1)

    @cached_property
    def all_widths(self) -> Array:
        return self._widths.sum(axis=-1)

    @cached_property
    def pulled_width(self) -> Array:
        return norm(np.vecmat(self._pulled, self._spectrum[1]), axis=-1)

    @property
    def beta(self) -> Array:
        return self._spectrum[0][..., 0]

    @cached_property
    def shift(self) -> Array:
        return norm(self._white_shift, axis=-1)

    @cached_property
    def score_range(self) -> Array:
        return self.v * np.ptp(np.matvec(self._white_arms, self._white_shift), axis=-1)

    @property
    def divergence(self) -> Array:
        return (self.shift**2 / 2).cumsum(axis=2)

    @property
    def loss(self) -> Array:
        return self._seen["regret"][..., 0]

    @cached_property
    def unforced_loss(self) -> Array:
        mu = self._seen["mu"]
        by_round = np.matvec(self._contexts, mu).max(axis=-1) - np.vecdot(self._pulled, mu)
        return by_round[:, :, self.q :].sum(axis=2, keepdims=True).clip(0)

    @cached_property
    def oracle_loss(self) -> Array:
        return Runs(self._experiment.replace(agents=["OracleTS"], agent={}), {}).loss

    @property
    def gap(self) -> Array:
        is_paired = len(self._experiment.agents) > 1
        return self.loss - (self._seen["regret"][..., 1] if is_paired else self.oracle_loss)

    @property
    def mu_norm(self) -> Array:
        return norm(self._seen["mu"], axis=-1)

    @property
    def mu_star_norm(self) -> Array:
        norms = norm(self._seen["mu_star"][:, :1], axis=-1)
        return norms if self._experiment.model.true_mean is None else norms[:1]

    @cached_property
    def _growth(self) -> Array:
        """I + RᵀVR for a root R of Σ*, by task."""
        return np.eye(self.d) + self._root.T @ self._gram(self.n) @ self._root

    @property
    def information(self) -> Array:
        return slogdet(self._growth)[1]

    @property
    def least_growth(self) -> Array:
        return eigvalsh(self._growth)[..., 0].min(axis=1, keepdims=True)

    @cached_property
    def meta_information(self) -> Array:
        """log det(Σ_Q Σ_{Q,m+1}⁻¹), with the last task added by Lemma 1 as printed."""
        Sigma, V = inv(self._precision), self._gram(self.n)[:, -1:]
        after = inv(self._meta[:, -1:]) + self._precision - inv(Sigma @ V @ Sigma + Sigma)
        return slogdet(self._Sigma_Q @ after)[1]

    @property
    def _meta(self) -> Array:
        return self._seen["meta_cov"][..., 0, :, :] / self.v**2

    @property
    def _error(self) -> Array:
        if self.agent in TRUE_COVARIANCE:
            return self._offset
        return self._prior_mean - self._seen["mu_star"]

    @property
    def error(self) -> Array:
        return norm(self._error, axis=-1)

    @cached_property
    def deviations(self) -> Array:
        return np.sqrt(_form(self._error, self._precision)) / self.v

    @cached_property
    def chi_square(self) -> Array:
        return _form(self._error, inv(self._meta).astype(float)) / self.v**2

    @cached_property
    def variance(self) -> Array:
        return eigvalsh(self._meta)[..., -1].astype(float)

    @cached_property
    def relative_variance(self) -> Array:
        return eigvalsh(inv(self._root) @ self._meta @ inv(self._root).T)[..., -1].astype(float)

    @cached_property
    def _gains(self) -> Array:
        return eigvalsh(self._root.T @ (inv(self._meta) - inv(self._Sigma_Q)) @ self._root)

    @property
    def least_gain(self) -> Array:
        return self._gains[..., 0]

    @property
    def most_gain(self) -> Array:
        return self._gains[..., -1]
