"""Show that a mean lies under its bound, by limits that allow for runs too rare to be seen."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metats.bounds import interval, moments, tails
from metats.bounds.agents import row_of
from metats.bounds.certificate import read_runs
from metats.bounds.interval import ORDERS
from metats.bounds.measure import ERRORS, PROBES, REGRETS, Trial, limits_vary
from metats.bounds.settings import has_one_problem
from metats.simulation import probes
from metats.simulation.experiment import RUN_LIMIT, Experiment
from metats.simulation.user_code import UserCode
from metats.support.arrays import Array
from metats.support.estimates import proportion
from metats.support.prose import number

_MOST_RUNS = 2**16
_MOST_NUMBERS = 2**22  # that further runs may leave in memory
_CHEAP = 10**9  # multiplications, or a second or two
_PYTHON_CALL = 50_000  # what a user's rule costs in each task, in the same units
_GROUP_ERROR = 0.05  # the chance that a group whose mean exceeds the bound is certified


class Evidence(NamedTuple):
    """A status, and the clause that says what it rests on."""

    status: str
    clause: str


def cheap_runs(experiment: Experiment) -> int:
    """How many runs take a second or two. It is a count, so that no verdict needs a clock."""
    dim = experiment.model.dim
    a_round = 60 + dim * (dim + experiment.arm_source().count)
    a_task = experiment.rounds * a_round + 2 * dim**3 + 1000
    if row_of(experiment, experiment.agents[0]) is None:
        a_task += _PYTHON_CALL
    a_run = len(experiment.agents) * experiment.tasks * a_task
    return min(_CHEAP // a_run, _MOST_RUNS, _MOST_NUMBERS // experiment.tasks)


def measure_runs(trial: Trial, runs: range, own: UserCode, jobs: int) -> Array:
    """As `Trial.measure`, on any runs."""
    name = trial.bound.quantity
    seen = read_runs(trial.experiment, runs, PROBES[name], own, jobs, by_task=name in ERRORS)
    return seen.reshape(len(runs), -1)


def _norms(trial: Trial) -> Array | str:
    """Bounds on the p-norms of the quantity, or why none is known."""
    experiment = trial.experiment
    quantity = trial.bound.quantity
    if reason := moments.why_not(experiment):
        return f"the mean cannot be certified: {reason}"
    if quantity in REGRETS:  # a reward gap is at most the first agent's regret
        return moments.range_norms(experiment) * moments.parameter_norms(experiment)
    of_meta, of_task = moments.root_traces(experiment)
    if quantity == "width sum":  # no width exceeds the prior's widest, √λmax(Σ) / v
        rounds = experiment.tasks * experiment.rounds
        return np.full(len(ORDERS), rounds * of_task / experiment.model.noise_sd)

    agent = experiment.agents[0]
    row = row_of(experiment, agent)
    if experiment.model.true_mean is not None:
        return "nothing limits the error in rare runs, as model.true_mean fixes mu_star"
    # Given the earlier tasks, the meta-posterior's mean errs by N(0, C), with C ⪯ Q.
    if quantity == "meta error":
        return of_meta * moments.NORMAL_NORMS
    if row is None:
        return "nothing limits the error of your own rule in rare runs"
    # A built-in prior's mean errs by N(0, αC). One that learns nothing keeps the first C.
    spread = 0.0 if row.knows_truth else math.sqrt(max(row.alpha, 1)) * of_meta
    offset = np.full(experiment.model.dim, experiment.options(agent).prior_offset or 0.0)
    return math.hypot(*offset) + spread * moments.NORMAL_NORMS


def _least_ceilings(ceilings: Array, do_vary: bool, chance: float) -> Array:
    """By column, a lower limit on the bound's own mean."""
    if not do_vary:
        return ceilings[0]
    return np.array([interval.lower_end(column, chance) for column in ceilings.T])


def _upper_ends(seen: Array, norms: Array, chance: float, deviations: Array) -> Array:
    pairs = zip(seen.T, deviations, strict=True)
    return np.array([interval.upper_end(x, norms, chance, spread) for x, spread in pairs])


def _further_runs(trial: Trial, seen: Array, limits: Array, norms: Array, chance: float) -> int:
    """How many fresh runs are likely to settle it, or 0 if that would not be cheap."""
    most = cheap_runs(trial.experiment)
    if most <= len(seen):
        return 0
    room = limits - seen.mean(axis=0)
    deviations = seen.std(axis=0)

    def gaps(count: int) -> Array:
        return np.array([interval.likely_gap(norms, count, chance, x) for x in deviations])

    # The runs so far may have been unlucky, by two standard errors.
    if (gaps(most) > room + 2 * deviations / math.sqrt(len(seen))).any():
        return 0
    count = max(2 * len(seen), 256)
    while count < most and (gaps(count) > room / 2).any():
        count *= 2
    return min(count, most)


def _against(uppers: Array, limits: Array, source: str) -> Evidence:
    """What the upper limits show, in the task where they have least room."""
    with np.errstate(over="ignore"):
        worst = int((uppers / limits.clip(1e-300)).argmax())
    place = f" in task {worst + 1}" if len(uppers) > 1 else ""
    upper = number(uppers[worst])
    if (uppers <= limits).all():
        return Evidence("respected", f"{source} certify a mean of at most {upper}{place}")
    return Evidence("unsettled", f"but {source} only certify a mean of at most {upper}{place}")


def of_a_mean(trial: Trial, seen: Array, level: float, own: UserCode, jobs: int) -> Evidence:
    """Whether the quantity's mean is certified to be under the bound's, in every task.

    Three limits share the chance of an error: one on the bound's mean, one from the runs so
    far, and one from fresh runs. The tasks need not share it, since all of them must pass.
    """
    experiment = trial.experiment
    chance = (1 - level) / 3
    do_vary = limits_vary(trial.bound, experiment)
    limits = _least_ceilings(trial.ceilings, do_vary, chance)
    if trial.bound.quantity == "width sum" and _has_one_width_sum(experiment):
        status = "respected" if (seen[0] <= limits).all() else "unsettled"
        return Evidence(status, "the sum is the same in every run")
    norms = _norms(trial)
    if isinstance(norms, str):
        return Evidence("unsettled", f"but {norms}")

    uppers = _upper_ends(seen, norms, chance, np.zeros(seen.shape[1]))
    found = _against(uppers, limits, "they")
    if found.status == "respected":
        return found
    count = _further_runs(trial, seen, limits, norms, chance)
    if not count:
        return found
    # The first runs are now only pilots, which tune the limits.
    fresh = measure_runs(trial, range(len(seen), len(seen) + count), own, jobs)
    deviations = seen.std(axis=0)
    source = f"{count:,} further runs"
    if not do_vary and trial.bound.quantity != "reward gap":  # a gap may be negative
        share = chance / len(limits)
        for column, deviation, limit in zip(fresh.T, deviations, limits, strict=True):
            if (lower := interval.lower_end(column, share, deviation)) > limit:
                return Evidence("violated", f"{source} certify at least {number(lower)}")
    return _against(_upper_ends(fresh, norms, chance, deviations), limits, source)


def _has_one_width_sum(experiment: Experiment) -> bool:
    """Whether no choice of arms can change it."""
    if not has_one_problem(experiment):
        return False
    return experiment.rounds == 1 or tails.differ_only_in_sign(experiment)


def _uncertified(trial: Trial, runs: range, seen: Array) -> int:
    """How many groups of runs are not certified to have a mean, given μ*, under the bound."""
    experiment = trial.experiment
    group = experiment.runs_per_prior
    # μ* has streams of its own, so one round of any agent shows it.
    brief = experiment.replace(tasks=1, rounds=1, agents=["OracleTS"])
    centres = read_runs(brief, runs, probes.mu_star, UserCode({}, {}))[::group]
    ranges = moments.range_norms(experiment)
    spreads = moments.root_traces(experiment)[1] * moments.NORMAL_NORMS
    # Within a group, only the contexts can change the bound.
    do_vary = experiment.arm_source().is_random and not experiment.one_instance
    chance = _GROUP_ERROR / 2 if do_vary else _GROUP_ERROR
    ceilings = np.broadcast_to(trial.ceilings, seen.shape).reshape(-1, group, 1)
    count = 0
    for centre, regrets, ceiling in zip(
        centres, seen.reshape(-1, group), ceilings, strict=True
    ):
        norms = ranges * (math.hypot(*centre) + spreads)
        (limit,) = _least_ceilings(ceiling, do_vary, chance)
        count += interval.upper_end(regrets, norms, chance) > limit
    return count


def _too_few_draws(allowed: float, group: int, level: float) -> str:
    """What it takes to show a share of `allowed`, even if every group is certified."""
    # With no failure in N draws, Clopper and Pearson's upper end is 1 − tail^(1/N).
    per_draw = math.log1p(-allowed * (1 - _GROUP_ERROR))
    draws = math.log((1 - level) / 2) / per_draw if per_draw else math.inf
    if draws * group > RUN_LIMIT:
        return "no experiment has enough runs to show so small a share"
    return f"it takes at least {math.ceil(draws) * group:,} runs to show so small a share"


def of_groups(trial: Trial, seen: Array, level: float, own: UserCode, jobs: int) -> Evidence:
    """Whether the mean given μ* is certified to exceed the bound no more often than allowed.

    A group whose mean exceeds it is left uncertified with chance 1 − η at least. So the share
    of such μ* is at most the chance of being left uncertified, over 1 − η.
    """
    experiment = trial.experiment
    if reason := moments.why_not(experiment):
        return Evidence("unsettled", f"but the means cannot be certified: {reason}")
    draws = experiment.runs // experiment.runs_per_prior

    def is_enough(uncertified: int) -> bool:
        _, high = proportion(uncertified, draws, level)
        return high / (1 - _GROUP_ERROR) <= (trial.allowed or 0.0)

    left = _uncertified(trial, range(experiment.runs), seen)
    source = "the draws"
    group = min(cheap_runs(experiment) // draws, 32 * experiment.runs_per_prior)
    can_grow = group > experiment.runs_per_prior and not limits_vary(trial.bound, experiment)
    if not is_enough(left) and is_enough(0) and can_grow:
        grown = replace(trial, experiment=experiment.replace(runs_per_prior=group))
        runs = range(draws * group, 2 * draws * group)
        left = _uncertified(grown, runs, measure_runs(grown, runs, own, jobs))
        source = f"as many further draws, with {group:,} runs each"
    if is_enough(left):
        return Evidence("respected", f"it is certified for {draws - left} of {source}")
    if not is_enough(0):
        certified = f"it is certified for {draws - left} of {source}"
        advice = _too_few_draws(trial.allowed or 0.0, experiment.runs_per_prior, level)
        return Evidence("unsettled", f"{certified}, but {advice}")
    return Evidence("unsettled", f"but it is certified for only {draws - left} of {source}")
