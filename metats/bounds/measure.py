"""Test a bound on an experiment: simulate what it bounds, and compare with error bars."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from metats.bounds import one_round, rare, tails
from metats.bounds.bound import Bound, Evaluation, Number, Values, as_number
from metats.bounds.coverage import unmet_need, why_formula_fails_to_apply
from metats.bounds.scope import OverMeans, Scope
from metats.bounds.settings import (
    gaussian_model,
    has_one_problem,
    prior_precision,
    symbol_values,
)
from metats.notation.symbols import SYMBOLS
from metats.simulation import probes
from metats.simulation.block import Played, Probe
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.simulation.user_code import Rules
from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError
from metats.support.estimates import estimate, proportion
from metats.support.prose import number

REPLICATES = 8
GROUP_ERROR = 0.01
_ROUNDING = 1 + 1e-9
_REGRETS = ("regret", "reward gap")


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
        It comes from the simulation, even where an exact tail decides the status.
    experiment : Experiment
        What was simulated, with the agents that the bound is about.
    """

    status: str
    summary: str
    ratio: float
    experiment: Experiment = field(repr=False)


def holds_for_each_mean(bound: Bound) -> bool:
    """Whether the bound speaks of every μ*, and not of one drawn from the meta-prior."""
    return Scope.of(bound).means is OverMeans.EACH


def is_grouped(bound: Bound) -> bool:
    """Whether it bounds a mean given μ* for most μ*, so that groups of runs must share one."""
    return bound.failure_probability is not None and bound.quantity in _REGRETS


def limits_vary(bound: Bound, experiment: Experiment) -> bool:
    """Whether the bound must be evaluated anew in each run."""
    mean_varies = "mu_star_norm" in bound.mentions and experiment.model.true_mean is None
    return mean_varies or not has_one_problem(experiment)


def _with_its_agent(
    bound: Bound, experiment: Experiment, values: Values, sizes: Mapping[str, int]
) -> Experiment:
    """The experiment with the bound's agent, and with runs grouped if it is given μ*."""
    agent: dict[str, object] = {"rule": bound.agent}
    scope = Scope.of(bound)
    if scope.is_offset:
        if "epsilon" not in values:
            raise InputError(f"{bound.name} needs a value for epsilon")
        shift = float(as_number(values["epsilon"], "epsilon"))
        agent["prior_offset"] = shift / np.sqrt(experiment.model.dim)
    if scope.is_forced and "q" in values:
        agent["forced_rounds"] = int(as_number(values["q"], "q"))
    name = bound.agent if len(agent) == 1 else f"{bound.agent}, altered"
    agents = [name, bound.agent] if bound.quantity == "reward gap" else [name]
    changes: dict[str, object] = {"agents": agents, "agent": {name: agent}, "runs_per_prior": 1}
    if not scope.is_total and not bound.quantity.endswith("error"):
        changes["tasks"] = 1
    if is_grouped(bound):
        size = sizes.get("runs_per_prior", experiment.runs_per_prior)
        size, runs = size if size > 1 else REPLICATES, sizes.get("runs", experiment.runs)
        changes |= {"runs_per_prior": size, "runs": -(-runs // size) * size}
    return experiment.replace({**sizes, **changes})


def _regret_less_the_others(played: Played) -> Array:
    return played.regret[:, 0] - played.regret[:, 1:].sum(axis=1)


def _prior_error(played: Played) -> Array:
    return np.linalg.norm(played.prior_means[:, 0] - played.task.truth, axis=1)


def _meta_error(played: Played) -> Array:
    return np.linalg.norm(probes.meta_mean(played)[:, 0] - played.task.truth, axis=1)


def _width_sum(played: Played) -> Array:
    pulled = played.rows(0)[..., :-1]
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


def hypotheses_of(bound: Bound) -> Bound:
    """A bound of zero with the same hypotheses, which can be checked on a few values alone."""
    return Bound(
        bound.name,
        0,
        hypotheses=bound.hypotheses,
        constants=bound.constants,
        definitions=bound.definitions,
    )


@lru_cache(maxsize=16)
def _per_task(bound: Bound) -> Bound:
    """The bound without the parts that the first task settles for all."""
    return Bound(
        bound.name,
        bound.terms,
        hypotheses={
            label: relation
            for label, relation in bound.hypotheses.items()
            if relation.has(SYMBOLS["s"], *bound.definitions)
        },
        constants=bound.constants,
        definitions=bound.definitions,
        quantity=bound.quantity,
    )


def _in_later_tasks(bound: Bound, values: Values, tasks: int) -> list[Evaluation]:
    rest = _per_task(bound)
    wanted = rest.mentions | set(map(str, rest.constants))
    known = {name: value for name, value in values.items() if name in wanted}
    return [rest.evaluate(**{**known, "s": s}) for s in range(2, tasks + 1)]


def _limits(
    bound: Bound, experiment: Experiment, values: Values
) -> tuple[Array, float | None] | str:
    """The bound by run and task with its failure probability, or why it does not apply."""
    tasks = experiment.tasks if bound.quantity.endswith("error") else 1
    mentions, limits, chances = bound.mentions, [], []
    wanted = mentions | values.keys()  # reading a value to 50 digits is slow
    for run in range(experiment.runs if limits_vary(bound, experiment) else 1):
        measured = symbol_values(experiment, run)
        if fixed := sorted((values.keys() & measured.keys()) - {"theta"}):
            raise InputError(f"{fixed[0]} is set by the experiment, so it cannot be given")
        if missing := mentions - {*measured, *values, *map(str, bound.constants), "s"}:
            raise InputError(f"{bound.name} needs a value for {', '.join(sorted(missing))}")
        known = {x: e for x, e in {**measured, **values}.items() if x in wanted}
        first = bound.evaluate(**{**known, "s": 1})
        found = [first] * tasks
        if "s" in mentions and not first.failed:
            found[1:] = _in_later_tasks(bound, known, tasks)
        for each in found:
            if each.failed:
                return f"it needs: {'; '.join(each.failed)}"
        limits.append([each.value for each in found])
        chance = 0.0 if bound.failure_probability is None else first.failure_probability
        if chance is None or chance < 0:
            raise InputError(
                f"failure_probability is negative or undefined: {bound.failure_probability}"
            )
        chances.append(chance)
    allowed = None if bound.failure_probability is None else float(np.mean(chances))
    if allowed is not None and allowed >= 1:
        return f"it may fail with probability {allowed:.3g}, so it promises nothing"
    return np.array(limits), allowed


def _status(low: float, high: float, limit: float) -> str:
    return "violated" if low > limit else "respected" if high <= limit else "unsettled"


@dataclass(frozen=True)
class Trial:
    """A bound on an experiment that meets its hypotheses, ready to be measured."""

    bound: Bound
    experiment: Experiment
    limits: Array  # the bound, as (run or 1, task or 1)
    allowed: float | None  # the chance with which it may fail

    @property
    def ceilings(self) -> Array:
        """The limits, made positive and raised past rounding error."""
        return np.maximum(_ROUNDING * self.limits, 1e-300)

    @property
    def is_one_round(self) -> bool:
        """Whether `one_round.regrets` can measure it."""
        fixed = not limits_vary(self.bound, self.experiment)
        return (
            fixed
            and self.bound.quantity in _REGRETS
            and one_round.is_one_round(self.experiment)
        )

    def variances(self) -> Array | None:
        """Those of the error, if it is Gaussian and its radii are the same in every run."""
        if limits_vary(self.bound, self.experiment):
            return None
        return tails.error_variances(self.bound.quantity, self.experiment)

    def measured(self, rules: Rules | None = None, jobs: int = 1) -> Array:
        """By run: one column for a total, or one a task for an error."""
        name = self.bound.quantity
        by_task = observe(self.experiment, {name: _PROBES[name]}, rules, jobs)[name]
        return by_task if name.endswith("error") else by_task.sum(axis=1, keepdims=True)

    def simulated(self, level: float, rules: Rules | None = None, jobs: int = 1) -> Report:
        """The verdict of the simulation alone."""
        status, summary, ratio = _judged(self, self.measured(rules, jobs), level)
        return Report(
            status, f"{self.bound.quantity}: {summary}", float(ratio), self.experiment
        )


def set_up(
    bound: Bound, experiment: Experiment, values: Values, sizes: Mapping[str, int]
) -> Trial | Report:
    """The trial with these runs and seed, or a report of why the bound does not apply."""
    if need := unmet_need(experiment):
        raise InputError(f"the bounds need {need}")
    if experiment.arm_source().is_new_in_each_task:
        raise InputError("the bounds need a finite list of arms that all tasks share")
    if why_not := why_formula_fails_to_apply(bound, experiment):
        return Report("does not apply", why_not, 0.0, experiment)
    experiment = _with_its_agent(bound, experiment, values, sizes)
    limits = _limits(bound, experiment, values)
    if isinstance(limits, str):
        return Report("does not apply", limits, 0.0, experiment)
    return Trial(bound, experiment, *limits)


def _with_exact_tail(report: Report, trial: Trial) -> Report:
    """A simulation cannot see a chance of 10⁻¹⁰, so the exact law has the last word."""
    if trial.allowed is None or (variances := trial.variances()) is None:
        return report
    low, high = tails.chance_outside(variances, trial.limits[0])
    ends = dict.fromkeys(f"{end:.3g}" for end in (low, high))
    summary = f"{report.summary}; by its exact law the chance is {' to '.join(ends)}"
    status = _status(low, high, trial.allowed)
    return replace(
        report, status=report.status if status == "unsettled" else status, summary=summary
    )


def _judged(trial: Trial, seen: Array, level: float) -> tuple[str, str, float]:
    allowed, group = trial.allowed, trial.experiment.runs_per_prior
    limits = np.broadcast_to(trial.ceilings, seen.shape)
    if allowed is None:
        # It must hold in every task, so the tasks share the chance of an error.
        excess = estimate(seen - limits, 1 - (1 - level) / seen.shape[1])
        worst = int((excess.mean / limits.mean(axis=0)).argmax())
        mean, place = estimate(seen[:, worst]), f" in task {worst + 1}" * (seen.shape[1] > 1)
        stated = np.broadcast_to(trial.limits, seen.shape)[:, worst].mean()
        written = number(stated) if stated >= 1e4 else f"{stated:.4g}"
        summary = f"its mean{place} is {mean}, and the bound is {written}"
        status = _status(np.max(excess.low), np.max(excess.high), 0)
        return status, summary, mean.low / limits[:, worst].mean()
    with np.errstate(over="ignore"):
        ratios = (seen / limits).max(axis=1).clip(-1e30, 1e30).reshape(-1, group)
    sure = maybe = ratios[:, 0] > 1
    if group > 1:  # the bound is on a mean given μ*, which each group only estimates
        means = estimate(ratios, 1 - 2 * GROUP_ERROR, axis=1)
        sure, maybe = means.low > 1, means.high > 1
    low = proportion(int(sure.sum()), len(sure), level)[0] - GROUP_ERROR * (group > 1)
    high = proportion(int(maybe.sum()), len(sure), level)[1]
    summary = (
        f"it exceeds the bound for {sure.sum()} of {len(sure)} draws of the instance prior, "
        f"where a share of {allowed:.3g} is allowed"
    )
    ratio = np.quantile(ratios.mean(axis=1), max(0.9 - 1.5 * allowed, 0))
    return _status(low, high, allowed), summary, ratio


def _doubt(trial: Trial, seen: Array, level: float, rules: Rules | None, jobs: int) -> str:
    """Why a sample that lies under the bound may still mislead, if it may."""
    experiment, quantity, limit = trial.experiment, trial.bound.quantity, trial.ceilings.mean()
    if quantity.endswith("error"):  # these are normal, with no rare kind of run
        return ""
    unseen = rare.unseen_cost(experiment, quantity, seen[:, 0], level)
    if unseen and estimate(seen[:, 0], level).high + unseen > limit:
        return f"runs too rare to have been seen could add about {unseen:.3g}"
    if trial.allowed is None and experiment.model.true_mean is None and quantity in _REGRETS:
        added = rare.cost_of_far_means(experiment, _PROBES[quantity], rules, jobs)
        if seen.mean() + added > limit:
            return f"runs with an unusual mu_star could add about {added:.3g}"
    return ""


def _compared(trial: Trial) -> str:
    bound, tasks = trial.bound, trial.experiment.tasks
    if bound.quantity.endswith("error"):
        span = f"in each of {tasks} tasks"
    else:
        span = (
            f"over {tasks} tasks"
            if Scope.of(bound).is_total
            else "in one task, as the formula has no m"
        )
    return f"{bound.quantity} of {bound.agent} {span}, over {trial.experiment.runs:,} runs"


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
    own agent plays, and the bound does not apply if the file alters that agent.
    A formula with no m is tested on one task.
    A radius is also judged by the error's exact law, if there is one task or each round's arms
    differ only in sign. A bound is respected only if it also leaves room for the regret of
    rare runs, which a second simulation looks for.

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
        raise InputTypeError("check_bound takes a Bound and then an Experiment")
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.999; got {level}")
    trial = set_up(bound, experiment, bound.spelled(values), {})
    if isinstance(trial, Report):
        return trial
    seen = trial.measured(rules, jobs)
    status, summary, ratio = _judged(trial, seen, level)
    if status == "respected" and (doubt := _doubt(trial, seen, level, rules, jobs)):
        status, summary = "unsettled", f"{summary}; but {doubt}"
    report = Report(status, f"{_compared(trial)}: {summary}", float(ratio), trial.experiment)
    return _with_exact_tail(report, trial)
