"""The agents differ only here: in the prior that each hands to Thompson sampling.

A rule takes the model, the meta-posterior and a random generator. The same ones serve
Gaussian and finite meta-priors, online and in the simulator. The formulas below are for a
Gaussian meta-posterior N(m, C), and the task covariance S.
"""

from collections.abc import Callable
from functools import cached_property
from typing import cast

import numpy as np

from metats.bandit.gaussian import Categorical, Gaussian, GaussianMixture, Prior, Randomness
from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.kernel import TIED_LOG_WEIGHTS
from metats.bandit.labels import Names
from metats.bandit.mixture_model import MixtureModel
from metats.bandit.model import Meta, Model
from metats.support.arrays import Integers
from metats.support.errors import InputError, InputTypeError, RunError

Rule = (
    Callable[[GaussianModel, Gaussian, np.random.Generator], Prior]
    | Callable[[MixtureModel, Categorical, np.random.Generator], Prior]
)


def _heaviest(meta: Categorical, rng: Randomness) -> Integers:
    """The heaviest candidate, or a random one of those that tie."""
    log_weights = meta.log_weights
    tied = log_weights >= log_weights.max(axis=-1, keepdims=True) - TIED_LOG_WEIGHTS
    # Online, `rng` also chooses the arms, so it is left alone unless there is a tie. A block of
    # runs always draws, so that one run's tie does not move another's stream.
    if tied.ndim == 1 and tied.sum() == 1:
        return log_weights.argmax(axis=-1)
    return Categorical(np.where(tied, 0.0, -np.inf)).sample(rng)


class _RandomTies(Categorical):
    """The same beliefs, with a `mode` that does not favour the candidate listed first."""

    def __init__(self, meta: Categorical, rng: Randomness) -> None:
        super().__init__(meta._log_weights)  # noqa: SLF001, since normalising would round
        self._rng = rng

    @cached_property
    def mode(self) -> Integers:
        """Drawn when first read, so a rule that never reads it uses no random number."""
        return _heaviest(self, self._rng)


def with_random_ties(meta: Meta, rng: Randomness) -> Meta:
    """The meta-posterior as a rule is handed it: `rng` breaks a tie for its mode."""
    if isinstance(meta, Categorical):
        return cast(Meta, _RandomTies(meta, rng))
    return meta


def meta_tslb(model: Model[Meta], meta: Meta, rng: Randomness) -> Prior:
    """Act as if the most probable instance prior were the true one: N(m, S)."""
    return model.given(_heaviest(meta, rng) if isinstance(meta, Categorical) else meta.mode)


def meta_ts(model: Model[Meta], meta: Meta, rng: Randomness) -> Prior:
    """Act as if a draw were the true instance prior: N(μ̂, S), with μ̂ ~ N(m, C)."""
    return model.given(meta.sample(rng))


def ada_ts(model: Model[Meta], meta: Meta, rng: Randomness) -> Prior:
    """Average over the meta-posterior: N(m, C + S)."""
    return model.predictive(meta)


def marginal_ts(model: Model[Meta], meta: Meta, rng: Randomness) -> Prior:
    """Average over the meta-prior, and never learn: N(m₀, C₀ + S)."""
    return model.predictive(model.meta_prior)


def checked_prior(
    rule: Callable[..., object], model: Model[Meta], meta: Meta, rng: np.random.Generator
) -> Prior:
    """Apply a rule to one run, and blame it by name if what it returns is no prior."""
    name = getattr(rule, "__name__", "rule")
    try:
        prior = rule(model, with_random_ties(meta, rng), rng)
    except Exception as error:
        error.add_note(f"(in the rule {name})")
        raise
    except SystemExit:
        raise RunError(f"the rule {name} tried to exit") from None
    if not isinstance(prior, Prior):
        raise InputTypeError(
            f"the rule {name} must return a Gaussian, got {type(prior).__name__}"
        )
    if (dim := prior.components().means.shape[-1]) != model.dim:
        raise InputError(f"the rule {name} returned dimension {dim}; the model has {model.dim}")
    return prior


def in_order(prior: Prior, names: Names | None) -> Prior:
    """A rule's prior with its labelled features in the agent's order."""
    if not names or prior.names in (None, names):
        return prior
    own = prior.names or ()
    if set(own) != set(names):
        raise InputError(f"the rule returned features {own}, not {names}")
    order = [own.index(x) for x in names]
    parts = prior if isinstance(prior, Gaussian) else prior.parts
    parts = Gaussian.from_root(parts.mean[..., order], parts.root[..., order, :], names)
    return parts if isinstance(prior, Gaussian) else GaussianMixture(prior.mixing, parts)
