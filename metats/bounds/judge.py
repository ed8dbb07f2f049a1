"""Judge a bound on an experiment: compare it with what was measured, with error bars."""

from dataclasses import dataclass, field, replace

import numpy as np

from metats.bounds import evidence, offset, tails
from metats.bounds.bound import Bound, Number
from metats.bounds.measure import ERRORS, Refusal, Trial, is_grouped, set_up
from metats.bounds.scope import Scope
from metats.simulation.experiment import Experiment
from metats.simulation.user_code import Rules, UserCode
from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError
from metats.support.estimates import estimate, proportion
from metats.support.prose import number

GROUP_ERROR = 0.01  # the chance that a group whose mean is under the bound seems to exceed it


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
        It comes from the experiment's own runs, even where further runs or an exact tail
        decide the status.
    experiment : Experiment
        What was simulated, with the agents that the bound is about, and any offset.
    """

    status: str
    summary: str
    ratio: float
    experiment: Experiment = field(repr=False)


def _status(low: float, high: float, limit: float) -> str:
    """Where an interval lies, against a limit."""
    if low > limit:
        return "violated"
    if high <= limit:
        return "respected"
    return "unsettled"


def _judge_mean(trial: Trial, seen: Array, level: float) -> Report:
    """Look for a task with E[quantity − bound] > 0, by Student's interval.

    That interval misses rare runs, so it cannot show that a bound is respected.
    """
    limits = np.broadcast_to(trial.ceilings, seen.shape)
    tasks = seen.shape[1]
    # Bonferroni's correction: the tasks share the chance of an error.
    excess = estimate(seen - limits, 1 - (1 - level) / tasks)
    status = "violated" if np.max(excess.low) > 0 else "unsettled"

    worst = int((excess.mean / limits.mean(axis=0)).argmax())
    mean = estimate(seen[:, worst])
    place = f" in task {worst + 1}" if tasks > 1 else ""
    stated = np.broadcast_to(trial.limits, seen.shape)[:, worst].mean()
    written = number(stated) if stated >= 1e4 else f"{stated:.4g}"
    summary = f"its mean{place} is {mean}, and the bound is {written}"
    return Report(status, summary, float(mean.low / limits[:, worst].mean()), trial.experiment)


def _judge_chance(trial: Trial, allowed: float, seen: Array, level: float) -> Report:
    """Test P(quantity > bound) ≤ allowed, by Clopper and Pearson's interval."""
    group = trial.experiment.runs_per_prior
    ratios = worst_ratios(trial, seen, group)
    if group > 1:  # the bound is on a mean given μ*, which each group only estimates
        means = estimate(ratios, 1 - 2 * GROUP_ERROR, axis=1)
        surely_over = int((means.low > 1).sum())
        false_alarms = GROUP_ERROR
    else:
        surely_over = int((ratios > 1).sum())
        false_alarms = 0.0
    draws = len(ratios)
    low, high = proportion(surely_over, draws, level)
    # A group that does not seem to exceed the bound may still do so, through rare runs.
    status = _status(low - false_alarms, high if group == 1 else np.inf, allowed)

    summary = (
        f"it exceeds the bound for {surely_over} of {draws} draws of the instance prior, "
        f"where a share of {allowed:.3g} is allowed"
    )
    ratio = np.quantile(ratios.mean(axis=1), max(0.9 - 1.5 * allowed, 0))
    return Report(status, summary, float(ratio), trial.experiment)


def worst_ratios(trial: Trial, seen: Array, group: int) -> Array:
    """The largest quantity ÷ bound over a run's tasks, as (group, run within it)."""
    with np.errstate(over="ignore"):
        ratios = seen / trial.ceilings
    return ratios.max(axis=1).clip(-1e30, 1e30).reshape(-1, group)


def _with_evidence(
    report: Report, trial: Trial, seen: Array, level: float, own: UserCode, jobs: int
) -> Report:
    """A mean that was not seen to exceed the bound is respected only if that is certified."""
    if report.status == "violated":
        return report
    if trial.allowed is None:
        found = evidence.of_a_mean(trial, seen, level, own, jobs)
    elif is_grouped(trial.bound):
        found = evidence.of_groups(trial, seen, level, own, jobs)
    else:  # the runs that exceed the bound were counted, and their interval is exact
        return report
    return replace(report, status=found.status, summary=f"{report.summary}; {found.clause}")


def _subject(trial: Trial) -> str:
    """What was compared with the bound, as a noun phrase."""
    bound = trial.bound
    tasks = trial.experiment.tasks
    if bound.quantity in ERRORS:
        span = f"in each of {tasks} tasks" if tasks > 1 else "in its one task"
    elif Scope.of(bound).is_total:
        span = f"over {tasks} tasks" if tasks > 1 else "in its one task"
    else:
        span = "in one task, as the formula has no m"
    return f"{bound.quantity} of {bound.agent} {span}, over {trial.experiment.runs:,} runs"


def _with_exact_tail(report: Report, trial: Trial) -> Report:
    """A simulation cannot see a chance of 10⁻¹⁰, so the exact law has the last word."""
    if trial.allowed is None or (variances := trial.variances()) is None:
        return report
    low, high = tails.chance_outside(variances, trial.limits[0])
    ends = dict.fromkeys(f"{end:.3g}" for end in (low, high))
    summary = f"{report.summary}; by its exact law the chance is {' to '.join(ends)}"
    status = _status(low, high, trial.allowed)
    if status == "unsettled":
        status = report.status
    return replace(report, status=status, summary=summary)


def _unless_negative(report: Report, trial: Trial) -> Report:
    """The ceilings raise a negative bound to zero, so what respects them may still break it."""
    if report.status != "respected" or (trial.limits >= 0).all():
        return report
    summary = f"{report.summary}; but that reads the bound as zero where it is negative"
    return replace(report, status="unsettled", summary=summary)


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
    A formula with no m is tested on one task. An offset ε is tried in up to 24 directions,
    and judged in the worst of them.

    A bound on a mean is respected only if that is proved at this `level`, by the upper limit of
    `certify`, which allows for rare runs. If the experiment's runs are too few, it plays fresh
    ones, for a second or two at most. A violation rests on Student's interval.
    A radius is also judged by the error's exact law, if there is one task or each round's arms
    differ only in sign.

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
    if isinstance(trial, Refusal):
        return Report("does not apply", trial.why_not, 0.0, trial.experiment)
    own = UserCode(rules or {}, {})
    trial, direction = offset.in_worst_direction(trial, own, jobs)
    seen = trial.measure(rules, jobs)
    if trial.allowed is None:
        report = _judge_mean(trial, seen, level)
    else:
        report = _judge_chance(trial, trial.allowed, seen, level)
    report = replace(report, summary=f"{_subject(trial)}{direction}: {report.summary}")
    report = _with_evidence(report, trial, seen, level, own, jobs)
    return _unless_negative(_with_exact_tail(report, trial), trial)
