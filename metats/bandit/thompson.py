"""Algorithm 1: Thompson sampling within one task."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import actions, kernel, validate
from metats.bandit.features import Features, Names
from metats.bandit.gaussian import Categorical, Gaussian, Prior
from metats.bandit.validate import Array


class ThompsonSampling:
    """Thompson sampling for one linear bandit, with any Gaussian prior.

    Each choice is the best arm for a fresh draw from the posterior N(μ̂, v²B⁻¹), where
    B = B(1) + Σ b bᵀ. Nothing links `update` to `select`: rewards may come late, in any
    order, or in batches. For the first `forced_rounds` calls, `select` instead pulls the
    arm whose mean reward is least certain.
    """

    def __init__(
        self, prior: Prior, noise_sd: float, seed: Any = None, *, forced_rounds: int = 0
    ) -> None:
        if not isinstance(prior, Prior):
            raise TypeError(f"prior must be a Gaussian, got {type(prior).__name__}")
        self._prior = prior
        self._noise_sd = validate.positive(noise_sd, "noise_sd")
        self._forced_rounds = validate.whole(forced_rounds, "forced_rounds")
        self._rng = validate.generator(seed)
        self._belief = tuple(np.array(part, order="C") for part in prior._components())
        dim = self._belief[1].shape[-1]
        self._features = Features(dim, prior._names if isinstance(prior, Gaussian) else None)
        self._summary = np.zeros((dim + 1, dim + 1))
        self._observations = 0
        self._ticket: str | None = None
        self._finished = False

    @property
    def prior(self) -> Prior:
        """The prior that the task began with: the paper's P(1)."""
        return self._prior

    @property
    def posterior(self) -> Prior:
        """The belief about this task's μ, with `mean` and `cov`: the paper's P(t)."""
        return self._prior._conditioned(self._summary[:-1] / self._noise_sd)

    @property
    def observations(self) -> int:
        """The number of rewards seen."""
        return self._observations

    def select(self, contexts: ArrayLike) -> int:
        """The index of the arm to pull, among the rows of a (k, d) array. Ties are random."""
        arms, names = self._arms(contexts)
        self._features.names = names
        if self._forced_rounds:
            best = self._least_known(arms)
            self._forced_rounds -= 1
        else:
            best = kernel.best_rows(arms, self._sample())
        return int(best[0] if len(best) == 1 else self._rng.choice(best))

    def probabilities(self, contexts: ArrayLike, draws: int = 20_000) -> Array:
        """The chance that `select` would choose each arm, for logging propensities.

        Each is a Monte Carlo estimate with standard error at most 0.5/√draws, so a chance
        far below 1/draws may be given as 0. The draws are the same at every call, and are
        not the task's own: later choices are unaffected.
        """
        arms, _ = self._arms(contexts)
        draws = validate.whole(draws, "draws", 1)
        if self._forced_rounds:
            return np.bincount(self._least_known(arms), minlength=len(arms)).astype(float)
        distinct, which, copies = np.unique(
            arms + 0.0, axis=0, return_inverse=True, return_counts=True
        )
        log_weights, means, roots = self._belief
        rng, wins = np.random.default_rng(0), np.zeros(len(distinct))
        shares = rng.multinomial(draws, Categorical(log_weights).weights)
        batch = 1 + 2**20 // max(distinct.shape)
        for mean, root, share in zip(means, roots, shares, strict=True):
            for done in range(0, share, batch):
                samples = (
                    mean + rng.standard_normal((min(batch, share - done), len(mean))) @ root.T
                )
                wins += np.bincount((samples @ distinct.T).argmax(axis=1), minlength=len(wins))
        return (wins / copies / draws)[which.ravel()]

    def select_point(self, polytope: actions.Polytope) -> Array:
        """Section V-B: the point of a polytope to play, which is also its context."""
        self._refuse_forced_rounds()
        if not isinstance(polytope, actions.Polytope):
            raise TypeError(f"polytope must be a Polytope, got {type(polytope).__name__}")
        if polytope.dim != self._features.dim:
            raise ValueError(
                f"polytope must have width {self._features.dim}, got {polytope.dim}"
            )
        return polytope.best(self._sample())

    def select_stages(
        self,
        stages: Sequence[ArrayLike],
        previous: Sequence[int] | None = None,
        combine: Callable[..., ArrayLike] = actions.hadamard,
    ) -> tuple[tuple[int, ...], Array]:
        """Algorithm 3: one arm from each stage, and the context that they combine into.

        `previous` is the last round's choice (by default, each stage's first arm). `combine`
        is the paper's Γ: it takes one context from each stage and returns d numbers.
        """
        self._refuse_forced_rounds()
        sets = [validate.numbers(stage, f"stages[{i}]") for i, stage in enumerate(stages)]
        if not sets or any(arms.ndim != 2 or not len(arms) for arms in sets):
            raise ValueError("stages must be one or more arrays of shape (k, width), k >= 1")
        start = [0] * len(sets) if previous is None else list(previous)
        if len(start) != len(sets) or any(
            validate.whole(arm, "previous") >= len(arms)
            for arm, arms in zip(start, sets, strict=True)
        ):
            raise ValueError(f"previous must name one arm of each stage, got {previous!r}")

        def checked(*parts: Array) -> Array:
            name = "the result of combine"
            return self._features.read(validate.vector(combine(*parts), name), name)[0]

        state = self._rng.bit_generator.state
        try:
            return actions.sweep(sets, checked, start, self._sample())
        except Exception:
            self._rng.bit_generator.state = state
            raise

    def update(self, context: ArrayLike, reward: ArrayLike) -> None:
        """Learn from one context (d,) and its reward, or from a batch (n, d) and (n,)."""
        if self._finished:
            raise ValueError("this task is finished, so it takes no more rewards")
        contexts, names = self._features.read(context, "context")
        rewards = validate.numbers(reward, "reward")
        dim = self._features.dim
        if contexts.ndim > 2 or rewards.ndim > 1 or contexts.size != rewards.size * dim:
            raise ValueError(
                f"each context needs one reward, got context of shape {contexts.shape} "
                f"and reward of shape {rewards.shape}"
            )
        rows = np.empty((rewards.size, dim + 1))
        rows[:, :dim], rows[:, dim] = contexts.reshape(-1, dim), rewards
        log_weights, means, roots = self._belief
        kernel.observe(log_weights, means, roots, self._summary, rows, self._noise_sd)
        self._observations += len(rows)
        self._features.names = names

    def _arms(self, contexts: ArrayLike) -> tuple[Array, Names | None]:
        arms, names = self._features.read(contexts, "contexts")
        if arms.ndim != 2 or not arms.size:
            raise ValueError(
                f"contexts must have shape (k, {self._features.dim}) with at least one arm, "
                f"got {arms.shape}"
            )
        return arms, names

    def _sample(self) -> Array:
        log_weights, means, roots = self._belief
        uniform = self._rng.random() if len(means) > 1 else 0.0
        normals = self._rng.standard_normal(means.shape[1])
        return kernel.draw(log_weights, means, roots, uniform, normals)

    def _least_known(self, arms: Array) -> Array:
        log_weights, _, roots = self._belief
        return np.array([kernel.least_known_arm(arms, roots[log_weights.argmax()].ravel())])

    def _refuse_forced_rounds(self) -> None:
        if self._forced_rounds:
            raise ValueError("forced_rounds needs a finite list of arms: use select")

    def __repr__(self) -> str:
        state = ", finished" if self._finished else ""
        return f"ThompsonSampling({self._observations} observations{state}, {self.posterior})"
