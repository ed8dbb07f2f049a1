"""Test a bound on an experiment: simulate what it bounds, and compare with error bars."""

from dataclasses import dataclass, field

import numpy as np

from metats.bandit.validate import Array
from metats.simulation import probes
from metats.simulation.block import Played, Probe, Rules
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.simulation.summary import estimate, proportion
from metats.theory.bound import Bound, Number, Values, as_number
from metats.theory.settings import (
    gaussian_model,
    has_one_problem,
    prior_precision,
    symbol_values,
)

REPLICATES = 8
_GROUP_ERROR = 0.01
_ROUNDING = 1 + 1e-9


@dataclass(frozen=True)
class Report:
    """How a bound fared on one experiment.

    Attributes
    ----------
    status : str
        "violated", "respected", "unsettled" or "does not apply".
    summary : str
        The evidence, in a sentence.
    ratio : float
        The measured quantity over the bound; above 1 suggests a violation. It is the low end of
        the mean's interval, or a high quantile if the bound may fail with some probability.
    experiment : Experiment
        What was simulated, with the agents that the bound is about.
    """

    status: str
    summary: str
    ratio: float
    experiment: Experiment = field(repr=False)


def holds_for_each_mean(bound: Bound) -> bool:
    """Whether the bound speaks of every μ*, and not of one drawn from the meta-prior."""
    return bound.agent == "OracleTS" or "mu_star_norm" in bound.needs


def _with_its_agent(bound: Bound, experiment: Experiment, values: Values) -> Experiment:
    """The experiment with the bound's agent, and with runs grouped if it is given μ*."""
    agent: dict[str, object] = {"rule": bound.agent}
    if "epsilon" in bound.needs or bound.quantity == "reward gap":
        if "epsilon" not in values:
            raise ValueError(f"{bound.name} needs a value for epsilon")
        shift = float(as_number(values["epsilon"], "epsilon"))
        agent["prior_offset"] = shift / np.sqrt(experiment.model.dim)
    if "q" in values:
        agent["forced_rounds"] = int(as_number(values["q"], "q"))
    name = bound.agent if len(agent) == 1 else f"{bound.agent}, altered"
    agents = [name, bound.agent] if bound.quantity == "reward gap" else [name]
    changes: dict[str, object] = {"agents": agents, "agent": {name: agent}, "runs_per_prior": 1}
    if "m" not in bound.mentions and not bound.quantity.endswith("error"):
        changes["tasks"] = 1
    if bound.failure_probability is not None and bound.quantity in ("regret", "reward gap"):
        size = experiment.runs_per_prior if experiment.runs_per_prior > 1 else REPLICATES
        changes |= {"runs_per_prior": size, "runs": -(-experiment.runs // size) * size}
    return experiment.replace(changes)


def _regret_less_the_others(played: Played) -> Array:
    return played.regret[:, 0] - played.regret[:, 1:].sum(axis=1)


def _prior_error(played: Played) -> Array:
    return np.linalg.norm(played.prior_means[:, 0] - played.task.truth, axis=1)


def _meta_error(played: Played) -> Array:
    return np.linalg.norm(probes.meta_mean(played)[:, 0] - played.task.truth, axis=1)


def _width_sum(played: Played) -> Array:
    pulled = played.history[:, 0, :, :-1]
    outer = pulled[..., None] * pulled[..., None, :]
    prior = prior_precision(gaussian_model(played.world))[:, None]
    least = np.linalg.eigvalsh(prior + (outer.cumsum(axis=1) - outer))[..., 0]
    return (least**-0.5).sum(axis=1)


_PROBES: dict[str, Probe] = {
    "regret": _regret_less_the_others,
    "reward gap": _regret_less_the_others,
    "prior error": _prior_error,
    "meta error": _meta_error,
    "width sum": _width_sum,
}


def _measured(quantity: str, experiment: Experiment, rules: Rules | None, jobs: int) -> Array:
    """By run: one column for a total, or one a task for an error."""
    by_task = observe(experiment, {quantity: _PROBES[quantity]}, rules, jobs)[quantity]
    return by_task if quantity.endswith("error") else by_task.sum(axis=1, keepdims=True)


def _limits(
    bound: Bound, experiment: Experiment, values: Values
) -> tuple[Array, float | None] | str:
    """The bound by run and task with its failure probability, or why it does not apply."""
    if experiment.model.true_mean is not None and not holds_for_each_mean(bound):
        return "it needs mu_star drawn from the meta-prior, but model.true_mean fixes it"
    mean_varies = "mu_star_norm" in bound.needs and experiment.model.true_mean is None
    same = has_one_problem(experiment) and not mean_varies
    tasks = range(1, experiment.tasks + 1) if bound.quantity.endswith("error") else [1]
    limits, chances = [], []
    for run in range(1 if same else experiment.runs):
        measured = symbol_values(experiment, run)
        if fixed := sorted((values.keys() & measured.keys()) - {"theta"}):
            raise ValueError(f"{fixed[0]} is set by the experiment, so it cannot be given")
        if missing := bound.mentions - {*measured, *values, *map(str, bound.constants), "s"}:
            raise ValueError(f"{bound.name} needs a value for {', '.join(sorted(missing))}")
        found = [bound.evaluate(**{**measured, **values, "s": s}) for s in tasks]
        for each in found:
            if each.failed:
                return f"it needs: {'; '.join(each.failed)}"
        limits.append([each.value for each in found])
        chances.append(found[0].failure_probability or 0.0)
    allowed = None if bound.failure_probability is None else float(np.mean(chances))
    if allowed is not None and allowed >= 1:
        return f"it may fail with probability {allowed:.3g}, so it promises nothing"
    return np.array(limits), allowed


def _status(low: float, high: float, limit: float) -> str:
    return "violated" if low > limit else "respected" if high <= limit else "unsettled"


def _judged(
    seen: Array, limits: Array, allowed: float | None, group: int, level: float
) -> tuple[str, str, float]:
    stated = limits[:, -1].mean()
    limits = np.broadcast_to(np.maximum(_ROUNDING * limits, 1e-300), seen.shape)
    if allowed is None:
        excess, limit = estimate(seen[:, -1] - limits[:, -1], level), limits[:, -1].mean()
        mean = estimate(seen[:, -1])
        summary = f"its mean is {mean}, and the bound is {stated:.4g}"
        return _status(excess.low, excess.high, 0), summary, mean.low / limit
    with np.errstate(over="ignore"):
        ratios = (seen / limits).max(axis=1).clip(-1e30, 1e30).reshape(-1, group)
    sure = maybe = ratios[:, 0] > 1
    if group > 1:  # the bound is on a mean given μ*, which each group only estimates
        means = estimate(ratios, 1 - 2 * _GROUP_ERROR, axis=1)
        sure, maybe = means.low > 1, means.high > 1
    low = proportion(int(sure.sum()), len(sure), level)[0] - _GROUP_ERROR * (group > 1)
    high = proportion(int(maybe.sum()), len(sure), level)[1]
    summary = (
        f"it exceeds the bound for {sure.sum()} of {len(sure)} draws of the instance prior, "
        f"where a share of {allowed:.3g} is allowed"
    )
    ratio = np.quantile(ratios.mean(axis=1), max(0.9 - 1.5 * allowed, 0))
    return _status(low, high, allowed), summary, ratio


def check_bound(
    bound: Bound,
    experiment: Experiment,
    *,
    level: float = 0.999,
    rules: Rules | None = None,
    jobs: int = 1,
    **values: Number,
) -> Report:
    """Simulate the quantity that a bound is about, and compare the two.

    Symbols are measured from each run, with the largest ϑ that can be certified. The bound's
    own agent plays in place of the experiment's. A formula with no m is tested on one task.

    Parameters
    ----------
    bound : Bound
        What to test.
    experiment : Experiment
        It needs a Gaussian model, a list of arms that all tasks share, and no shift or sweep.
    level : float
        The confidence of the comparison.
    rules : dict, optional
        Your own task-prior rules by name, if the bound's agent is one of them.
    jobs : int
        How many processes to use.
    **values
        Symbols that an experiment does not set (`delta`, `epsilon`, `q`), and any constants
        that are to change.

    Returns
    -------
    Report
        Its `status` is "violated", "respected", "unsettled" or "does not apply".

    Raises
    ------
    ValueError
        If a value is missing or is set by the experiment, or the experiment is of another kind.

    Examples
    --------
    >>> import metats as mt
    >>> standard = mt.Experiment.from_toml("paper/experiments/assumption-1.toml")
    >>> mt.check_bound(mt.get_bound("lemma-2-repaired"), standard).status
    'respected'
    >>> mt.check_bound(mt.get_bound("lemma-2-repaired"), standard, leading="1/100").status
    'violated'
    """
    if not isinstance(bound, Bound) or not isinstance(experiment, Experiment):
        raise TypeError("check_bound takes a Bound and then an Experiment")
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.999; got {level}")
    values = bound.spelled(values)
    experiment = _with_its_agent(bound, experiment, values)
    limits = _limits(bound, experiment, values)
    if isinstance(limits, str):
        return Report("does not apply", limits, 0.0, experiment)
    seen = _measured(bound.quantity, experiment, rules, jobs)
    status, summary, ratio = _judged(seen, *limits, experiment.runs_per_prior, level)
    return Report(status, f"{bound.quantity}: {summary}", float(ratio), experiment)
