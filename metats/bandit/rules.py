"""The agents differ only here: in the prior that each hands to Thompson sampling.

A rule takes the model, the meta-posterior and a random generator. The same four serve
Gaussian and finite meta-priors, online and in the simulator.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from metats.bandit.gaussian import Prior

Rule = Callable[[Any, Any, np.random.Generator], Prior]


def meta_tslb(model: Any, meta: Any, rng: np.random.Generator) -> Prior:
    """Act as if the most probable instance prior were the true one."""
    return model.given(meta.mode)


def meta_ts(model: Any, meta: Any, rng: np.random.Generator) -> Prior:
    """Act as if a draw from the meta-posterior were the true instance prior."""
    return model.given(meta.sample(rng))


def ada_ts(model: Any, meta: Any, rng: np.random.Generator) -> Prior:
    """Average over the meta-posterior."""
    return model.predictive(meta)


def marginal_ts(model: Any, meta: Any, rng: np.random.Generator) -> Prior:
    """Average over the meta-prior, and never learn."""
    return model.predictive(model.meta_prior)


def checked_prior(rule: Rule, model: Any, meta: Any, rng: np.random.Generator) -> Prior:
    """Apply a rule to one run, and blame it by name if what it returns is no prior."""
    name = getattr(rule, "__name__", "rule")
    try:
        prior = rule(model, meta, rng)
    except Exception as error:
        error.add_note(f"(in the rule {name})")
        raise
    if not isinstance(prior, Prior):
        raise TypeError(f"the rule {name} must return a Gaussian, got {type(prior).__name__}")
    if (dim := prior._components()[1].shape[-1]) != model.dim:
        raise ValueError(f"the rule {name} returned dimension {dim}; the model has {model.dim}")
    return prior
