"""Algorithm 1: Thompson sampling within one task."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import actions, kernel, propensities, tickets, validate
from metats.bandit.features import Contexts, Features
from metats.bandit.gaussian import Gaussian, GaussianMixture, Prior
from metats.bandit.kernel import Beliefs
from metats.bandit.labels import Names, first_names, places
from metats.bandit.live import Live, Lock
from metats.bandit.policy import Policy, policy_in
from metats.bandit.polytope import Polytope
from metats.bandit.state import State, finite_logs, read_array, read_names
from metats.bandit.validate import Seed
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError, InputTypeError


class Record(NamedTuple):
    """What an agent needs from a task in order to finish it."""

    ticket: str | None
    names: Names | None
    summary: Array
    is_finished: bool


class ThompsonSampling(Live):
    r"""Algorithm 1, Thompson sampling for one linear bandit.

    Each choice is the best arm for a fresh draw from the posterior
    :math:`\mathcal N(\hat\mu(t), v^2 B(t)^{-1})`, where

    .. math::

        B(t) = B(1) + \sum_{\tau < t} b_\tau b_\tau^\top, \qquad
        \hat\mu(t) = B(t)^{-1} \Big[ B(1) \hat\mu(1) + \sum_{\tau < t} r_\tau b_\tau \Big].

    Nothing links `update` to `select`, so rewards may come late, in any order, or in batches.

    Parameters
    ----------
    prior : Gaussian
        The belief about the task's parameter. A `MixtureModel`'s predictive law serves too.
    noise_sd : float
        The standard deviation :math:`v` of a reward.
    seed : int or numpy.random.Generator, optional
        Makes the choices repeatable.
    forced_rounds : int
        For this many calls, `select` instead pulls the arm whose mean reward is least certain.
    policy : {"thompson", "greedy", "ucb"}
        Pull the best arm for a draw from the posterior; or for the posterior's mean; or the arm
        whose mean reward plus `width` standard deviations is largest.
    width : float, optional
        For "ucb". The default is 2.

    Raises
    ------
    TypeError, ValueError
        If an argument has the wrong type or is out of range, or "ucb" is given a mixture.

    Examples
    --------
    >>> import metats as mt
    >>> task = mt.ThompsonSampling(mt.Gaussian([0], 1), noise_sd=1, seed=0)
    >>> task.update([1], reward=3)
    >>> task.posterior
    Gaussian(mean=[1.5], sd=[0.707])
    """

    _changed_in_place = ("_belief", "_summary")

    def __init__(
        self,
        prior: Prior,
        noise_sd: float,
        seed: Seed = None,
        *,
        forced_rounds: int = 0,
        policy: str = "thompson",
        width: float | None = None,
    ) -> None:
        if not isinstance(prior, Prior):
            raise InputTypeError(f"prior must be a Gaussian, got {type(prior).__name__}")
        self._prior = prior
        self._noise_sd = validate.positive(noise_sd, "noise_sd")
        self._forced_rounds = validate.whole(forced_rounds, "forced_rounds")
        super().__init__(seed)
        self._belief = Beliefs(*(np.array(part, order="C") for part in prior.components()))
        self._policy = Policy.checked(policy, width)
        self._policy.check_prior(len(self._belief.means))
        dim = self._belief.means.shape[-1]
        self._features = Features(dim, prior.names)
        self._summary = np.zeros((dim + 1, dim + 1))
        self._observations = 0
        self._ticket: str | None = None
        self._finished = False
        self._previous: tuple[int, ...] = ()

    @property
    def prior(self) -> Prior:
        """The prior that the task began with, which the paper calls P(1)."""
        return self._prior.named(self._features.names)

    @property
    def posterior(self) -> Prior:
        """The belief about this task's μ, with `mean` and `cov`. The paper calls it P(t)."""
        with self._lock:
            return self.prior.conditioned(self._summary[:-1] / self._noise_sd)

    @property
    def observations(self) -> int:
        """The number of rewards seen."""
        return self._observations

    def select(self, contexts: Contexts) -> int:
        """Choose an arm. Ties are broken at random.

        Parameters
        ----------
        contexts : array_like of shape (k, d)
            One row for each arm. Labelled columns are matched by name.

        Returns
        -------
        int
            The position of the chosen row.

        Raises
        ------
        ValueError
            If there is no arm, a column is missing, or a number is not finite.

        Examples
        --------
        >>> import metats as mt
        >>> task = mt.ThompsonSampling(mt.Gaussian([0, 5], 0.01), noise_sd=1)
        >>> task.select([[1, 0], [0, 1]])
        1
        """
        with self._lock:
            arms, names = self._arms(contexts)
            self._features.names = names
            if self._forced_rounds:
                best = self._least_known(arms, actions.one_of(self._heaviest(), self._rng))
                self._forced_rounds -= 1
            else:
                best = self._best(arms)
            return actions.one_of(best, self._rng)

    def probabilities(self, contexts: Contexts, draws: int = 20_000) -> Array:
        """Estimate the chance that `select` would choose each arm, for logging propensities.

        The draws are the same at every call, and later choices are unaffected. Under the other
        policies the chances are exact.

        Parameters
        ----------
        contexts : array_like of shape (k, d)
            One row for each arm.
        draws : int
            The number of Monte Carlo draws. The standard error is at most 0.5/√draws.

        Returns
        -------
        ndarray of shape (k,)
            They sum to 1. An arm that wins no draw might win another, so it is given a small
            chance, of at most 1/draws.

        Raises
        ------
        ValueError
            If `select` would refuse the contexts, or `draws` is below 1.

        Examples
        --------
        >>> import metats as mt
        >>> task = mt.ThompsonSampling(mt.Gaussian([1], 1), noise_sd=1)
        >>> task.probabilities([[1], [-1]]).round(1)
        array([0.8, 0.2])
        """
        draws = validate.whole(draws, "draws", 1)
        with self._lock:
            arms, _ = self._arms(contexts)
            if self._forced_rounds:
                ties = [self._least_known(arms, component) for component in self._heaviest()]
                return np.mean([propensities.evenly(x, len(arms)) for x in ties], axis=0)
            if self._policy.name != "thompson":
                return propensities.evenly(self._best(arms), len(arms))
            belief = Beliefs(*(part.copy() for part in self._belief))
        return propensities.chances(belief, arms, draws)  # slow, so other threads may go on

    def select_point(self, polytope: Polytope) -> Array:
        """Choose among the infinitely many arms of Section V-B. Ties are broken at random.

        Parameters
        ----------
        polytope : Polytope
            The arms.

        Returns
        -------
        ndarray of shape (d,)
            The point to play, which is also its context, in the order of the task's features.

        Raises
        ------
        ValueError
            If the polytope has another dimension, forced rounds remain, or the policy is
            "ucb".

        Examples
        --------
        >>> import metats as mt
        >>> task = mt.ThompsonSampling(mt.Gaussian([5], 0.01), noise_sd=1)
        >>> task.select_point(mt.Polytope(A=[[1], [-1]], c=[2, 0]))
        array([2.])
        """
        self._refuse_unless_linear()
        if not isinstance(polytope, Polytope):
            raise InputTypeError(f"polytope must be a Polytope, got {type(polytope).__name__}")
        if polytope.dim != self._features.dim:
            raise InputError(
                f"polytope must have width {self._features.dim}, got {polytope.dim}"
            )
        with self._lock:
            own = polytope.names
            names = self._features.names or (own and first_names(own))
            if own is None or names is None:
                return polytope.random_best(self._weights(), self._rng)
            order = places(own, names, "polytope")
            point = polytope.random_best(self._weights()[np.argsort(order)], self._rng)
            self._features.names = names
            return point[order]

    def select_stages(
        self,
        stages: Sequence[ArrayLike],
        previous: Sequence[int] | None = None,
        combine: Callable[..., ArrayLike] = actions.hadamard,
    ) -> tuple[tuple[int, ...], Array]:
        """Choose one arm from each stage in turn, by Algorithm 3. Ties are broken at random.

        Parameters
        ----------
        stages : sequence of array_like
            The arms of each stage, one a row. Columns that are labelled with the task's
            features are matched by name.
        previous : sequence of int, optional
            The arms at which later stages are held while an earlier one is chosen. By default
            they are this task's last choice; or, where it has none, each stage's first arm.
        combine : callable
            The paper's Γ. It takes one context from each stage and returns d numbers. By
            default it is the elementwise product.

        Returns
        -------
        chosen : tuple of int
            The arm of each stage.
        context : ndarray of shape (d,)
            What they combine into, to pass to `update`.

        Raises
        ------
        ValueError
            If a stage is empty, `previous` names no arm, forced rounds remain, or the policy is
            "ucb".

        Examples
        --------
        >>> import metats as mt
        >>> task = mt.ThompsonSampling(mt.Gaussian([5], 0.01), noise_sd=1)
        >>> task.select_stages([[[1], [2]], [[3], [1]]])
        ((1, 0), array([6.]))
        """
        with self._lock:
            return self._select_stages(stages, previous, combine)

    def _select_stages(
        self,
        stages: Sequence[ArrayLike],
        previous: Sequence[int] | None,
        combine: Callable[..., ArrayLike],
    ) -> tuple[tuple[int, ...], Array]:
        self._refuse_unless_linear()
        features = Features(self._features.dim, self._features.names)
        sets = features.read_stages(stages, combine is actions.hadamard)
        if not sets or any(arms.ndim != 2 or not len(arms) for arms in sets):
            raise InputError("stages must be one or more arrays of shape (k, width), k >= 1")
        start = self._last_choice(sets) if previous is None else list(previous)
        if len(start) != len(sets) or any(
            validate.whole(arm, "previous") >= len(arms)
            for arm, arms in zip(start, sets, strict=True)
        ):
            raise InputError(f"previous must name one arm of each stage, got {previous!r}")

        def checked(*parts: Array) -> Array:
            name = "the result of combine"
            combined = combine(*parts)
            is_number = np.isscalar(combined)
            context, features.names = features.read([combined] if is_number else combined, name)
            return validate.vector(context, name)

        state = self._rng.bit_generator.state
        try:
            found = actions.sweep(sets, checked, start, self._weights(), self._rng)
        except Exception:
            self._rng.bit_generator.state = state
            raise
        self._features.names = features.names
        self._previous = found[0]
        return found

    def _last_choice(self, stages: Sequence[Array]) -> list[int]:
        """The stages may have changed since, so an arm that is gone gives way to the first."""
        if len(self._previous) != len(stages):
            return [0] * len(stages)
        pairs = zip(self._previous, stages, strict=True)
        return [arm if arm < len(arms) else 0 for arm, arms in pairs]

    def update(self, context: Contexts, reward: ArrayLike) -> None:
        """Learn from one reward, or from a batch.

        Parameters
        ----------
        context : array_like of shape (d,) or (n, d)
            What was pulled. Labelled columns are matched by name.
        reward : float or array_like of shape (n,)
            What it earned. A Series is matched to the rows of a DataFrame by its index.

        Raises
        ------
        ValueError
            If the shapes or the row labels do not match, a number is not finite, or the task is
            finished. Nothing is then changed.

        Examples
        --------
        >>> import metats as mt
        >>> task = mt.ThompsonSampling(mt.Gaussian([0, 0], 1), noise_sd=1)
        >>> task.update([[1, 0], [0, 1]], [2, 4])
        >>> task.posterior.mean
        array([1., 2.])
        """
        with self._lock:
            if self._finished:
                raise InputError("this task is finished, so it takes no more rewards")
            rows, names = self._features.read_pulls(context, reward)
            kernel.observe(self._belief, self._summary, rows, self._noise_sd)
            self._observations += len(rows)
            # A task that no agent started needs a ticket once it has rewards to count.
            self._ticket = self._ticket or tickets.Series().issue()
            self._features.names = names

    def enrol(self, ticket: str, features: Features, lock: Lock, is_seeded: bool) -> None:
        """:meta private: Belong to an agent. Share its feature names and its lock."""
        self._ticket = ticket
        self._features = features
        self._lock = lock
        self._is_seeded = is_seeded

    def record(self) -> Record:
        """:meta private:"""
        return Record(self._ticket, self._features.names, self._summary, self._finished)

    def close(self) -> None:
        """:meta private: Take no more rewards."""
        self._finished = True

    def to_state(self) -> State:
        """:meta private:"""
        return {
            "type": "ThompsonSampling",
            "prior": self._prior.to_state(),
            "noise_sd": self._noise_sd,
            "log_weights": finite_logs(self._belief.log_weights),
            "means": self._belief.means.tolist(),
            "roots": self._belief.roots.tolist(),
            "summary": self._summary.tolist(),
            "observations": self._observations,
            "ticket": self._ticket,
            "finished": self._finished,
            "previous": self._previous,
            "random_state": self._random_state(),
            "forced_rounds": self._forced_rounds,
            "names": self._features.names,
        } | self._policy.keywords

    @classmethod
    def from_state(cls, state: State) -> Self:
        """:meta private:"""
        kind = GaussianMixture if state["prior"]["type"] == "GaussianMixture" else Gaussian
        prior = kind.from_state(state["prior"])
        self = cls(
            prior, state["noise_sd"], forced_rounds=state["forced_rounds"], **policy_in(state)
        )
        blanks = self._belief._asdict().items()
        self._belief = Beliefs(*(read_array(state, key, blank.shape) for key, blank in blanks))
        self._summary = read_array(state, "summary", self._summary.shape)
        self._observations = validate.whole(state["observations"], "observations")
        self._ticket = tickets.read(state) if state["ticket"] or self._observations else None
        self._finished = bool(state["finished"])
        self._previous = tuple(validate.whole(x, "previous") for x in state.get("previous", ()))
        self._resume(state["random_state"])
        self._features.names = read_names(state, self._features.dim)
        return self

    def _arms(self, contexts: Contexts) -> tuple[Array, Names | None]:
        arms, names = self._features.read(contexts, "contexts")
        if arms.ndim != 2 or not arms.size:
            raise InputError(
                f"contexts must have shape (k, {self._features.dim}) with at least one arm, "
                f"got {arms.shape}"
            )
        return arms, names

    def _best(self, arms: Array) -> Integers:
        if self._policy.name != "ucb":
            return kernel.best_rows(arms, self._weights())
        _, (mean,), (root,) = self._belief
        return kernel.tied_for_top(
            kernel.optimistic_scores(arms, mean, root, self._policy.width)
        )

    def _weights(self) -> Array:
        """Those of the linear score that this round maximises."""
        if self._policy.name == "greedy":
            return kernel.mixture_mean(self._belief)
        count, dim = self._belief.means.shape
        uniform = self._rng.random() if count > 1 else 0.0
        return kernel.draw(self._belief, uniform, self._rng.standard_normal((dim,)))

    def _heaviest(self) -> Integers:
        """The components that a forced round may go by."""
        log_weights = self._belief.log_weights
        return np.flatnonzero(log_weights >= log_weights.max() - kernel.TIED_LOG_WEIGHTS)

    def _least_known(self, arms: Array, component: int) -> Integers:
        root = self._belief.roots[component]
        sds = kernel.optimistic_scores(arms, np.zeros(len(root)), root, 1.0)
        return kernel.tied_for_top(sds**2)

    def _refuse_unless_linear(self) -> None:
        """Polytopes and stages are searched only for the best of a linear score."""
        if self._policy.name == "ucb":
            raise InputError("the policy 'ucb' needs a finite list of arms: use select")
        if self._forced_rounds:
            raise InputError("forced_rounds needs a finite list of arms: use select")

    def __repr__(self) -> str:
        state = ", finished" if self._finished else ""
        return f"ThompsonSampling({self._observations} observations{state}, {self.posterior})"
