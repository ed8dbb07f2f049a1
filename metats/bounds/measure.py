"""Set up a bound on an experiment, and simulate the quantity that it bounds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from metats.bandit.gaussian import Gaussian
from metats.bounds import coverage, one_round, tails
from metats.bounds.arithmetic import Values, as_number
from metats.bounds.bound import Bound, Evaluation
from metats.bounds.measured import Problem
from metats.bounds.scope import Scope
from metats.bounds.settings import (
    gaussian_model,
    has_one_problem,
    one_run,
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
from metats.support.errors import InputError

REGRETS = ("regret", "reward gap")  # totals over the tasks
ERRORS = ("prior error", "meta error")  # judged in every task

_DEFAULT_GROUP = 8  # runs that share a μ*
_ROUNDING = 1 + 1e-9


def is_grouped(bound: Bound) -> bool:
    """Whether it bounds a mean given μ* for most μ*, so that groups of runs must share one."""
    return bound.failure_probability is not None and bound.quantity in REGRETS


def limits_vary(bound: Bound, experiment: Experiment) -> bool:
    """Whether the bound must be evaluated anew in each run."""
    mean_varies = "mu_star_norm" in bound.mentions and experiment.model.true_mean is None
    return mean_varies or not has_one_problem(experiment)


def refuse_measured(bound: Bound, given: Values, measured: Values) -> None:
    """Of the symbols that an experiment sets, only ϑ may be given another value."""
    if fixed := sorted(given.keys() & {*measured, *map(str, bound.measures)} - {"theta"}):
        raise InputError(f"{fixed[0]} is set by the experiment, so it cannot be given")


def own_values(
    bound: Bound, experiment: Experiment, run: int, known: Values, scale: float = 1
) -> dict[str, float] | Evaluation:
    """The bound's own symbols in one run. `scale` divides the contexts and multiplies μ.

    If the `known` values already break a hypothesis, no function is called, since it need not
    have a value there. The evaluation that says so is returned instead.
    """
    if not bound.measures:
        return {}
    if (so_far := hypotheses_of(bound).evaluate(**known)).failed:
        return so_far
    model, contexts, _ = one_run(experiment, run)
    meta_prior = Gaussian.from_root(scale * model.meta_mean, scale * model.meta_prior.root)
    scaled = model.from_parts(meta_prior, scale * model.task_root, model.noise_sd)
    problem = Problem(scaled, contexts / scale)
    mentions = bound.mentions
    return {
        x.name: x.measurement.function(problem) for x in bound.measures if x.name in mentions
    }


def _with_its_agent(
    bound: Bound, experiment: Experiment, values: Values, sizes: Mapping[str, int]
) -> Experiment:
    """The experiment with the bound's agent, and with runs grouped if it is given μ*."""
    scope = Scope.of(bound)
    alterations: dict[str, object] = {}
    if scope.is_offset:
        if "epsilon" not in values:
            raise InputError(f"{bound.name} needs a value for epsilon")
        epsilon = float(as_number(values["epsilon"], "epsilon"))
        alterations["prior_offset"] = epsilon / np.sqrt(experiment.model.dim)
    if scope.is_forced and "q" in values:
        alterations["forced_rounds"] = int(as_number(values["q"], "q"))
    name = f"{bound.agent}, altered" if alterations else bound.agent

    changes: dict[str, object] = {
        "agents": [name, bound.agent] if bound.quantity == "reward gap" else [name],
        "agent": {name: {"rule": bound.agent, **alterations}},
        "runs_per_prior": 1,
    }
    if not scope.is_total and bound.quantity not in ERRORS:
        changes["tasks"] = 1
    if is_grouped(bound):
        group = sizes.get("runs_per_prior", experiment.runs_per_prior)
        if group == 1:
            group = _DEFAULT_GROUP
        runs = sizes.get("runs", experiment.runs)
        changes["runs_per_prior"] = group
        changes["runs"] = math.ceil(runs / group) * group
    return experiment.replace({**sizes, **changes})


def _regret_less_the_others(played: Played) -> Array:
    """The first agent's regret, less that of the second if there is one."""
    return played.regret[:, 0] - played.regret[:, 1:].sum(axis=1)


def _prior_error(played: Played) -> Array:
    """‖μ̂ − μ*‖, where μ̂ is the mean of the agent's prior in this task."""
    return np.linalg.norm(played.prior_means[:, 0] - played.task.truth, axis=1)


def _meta_error(played: Played) -> Array:
    """‖μ_{Q,s} − μ*‖, where μ_{Q,s} is the mean of the meta-posterior."""
    return np.linalg.norm(probes.meta_mean(played)[:, 0] - played.task.truth, axis=1)


def _width_sum(played: Played) -> Array:
    """Σₜ λmin(B(t))^(−1/2), where B(t) = B(1) + Σ b bᵀ over the rounds before t."""
    pulled = played.rows(0)[..., :-1]
    outer = pulled[..., None] * pulled[..., None, :]
    earlier = outer.cumsum(axis=1) - outer
    prior = prior_precision(gaussian_model(played.world))[:, None]
    least = np.linalg.eigvalsh(prior + earlier)[..., 0]
    return (least**-0.5).sum(axis=1)


PROBES: dict[str, Probe] = {
    "regret": _regret_less_the_others,
    "reward gap": _regret_less_the_others,
    "prior error": _prior_error,
    "meta error": _meta_error,
    "width sum": _width_sum,
}


@lru_cache(maxsize=16)
def hypotheses_of(bound: Bound) -> Bound:
    """A bound of zero with the same hypotheses, which can be checked on a few values alone."""
    return Bound(
        bound.name,
        0,
        hypotheses=bound.hypotheses,
        constants=bound.constants,
        definitions=bound.definitions,
        measures=bound.measures,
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
        measures=bound.measures,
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
    tasks = experiment.tasks if bound.quantity in ERRORS else 1
    runs = experiment.runs if limits_vary(bound, experiment) else 1
    mentions = bound.mentions
    wanted = mentions | values.keys()  # reading a value to 50 digits is slow
    its_own = set(map(str, [*bound.constants, *bound.measures]))
    limits = []
    chances = []
    for run in range(runs):
        measured = symbol_values(experiment, run)
        refuse_measured(bound, values, measured)
        if missing := mentions - {*measured, *values, *its_own, "s"}:
            raise InputError(f"{bound.name} needs a value for {', '.join(sorted(missing))}")
        known = {name: x for name, x in {**measured, **values}.items() if name in wanted}

        own = own_values(bound, experiment, run, known)
        if isinstance(own, Evaluation):
            first = own
        else:
            known |= own
            first = bound.evaluate(**{**known, "s": 1})
        if "s" in mentions and not first.failed:
            by_task = [first, *_in_later_tasks(bound, known, tasks)]
        else:
            by_task = [first] * tasks
        for evaluation in by_task:
            if why_not := coverage.why_not_at(evaluation):
                return why_not
        limits.append([evaluation.value for evaluation in by_task])

        chance = 0.0 if bound.failure_probability is None else first.failure_probability
        if chance is None or chance < 0:
            raise InputError(
                f"failure_probability is negative or undefined: {bound.failure_probability}"
            )
        chances.append(chance)
    allowed = None if bound.failure_probability is None else float(np.mean(chances))
    return coverage.why_vacuous(allowed) or (np.array(limits), allowed)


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
        return (
            not limits_vary(self.bound, self.experiment)
            and self.bound.quantity in REGRETS
            and one_round.is_one_round(self.experiment)
        )

    def variances(self) -> Array | None:
        """Those of the error, if it is Gaussian and its radii are the same in every run."""
        if self.bound.quantity not in ERRORS or limits_vary(self.bound, self.experiment):
            return None
        return tails.error_variances(self.bound.quantity, self.experiment)

    def measure(self, rules: Rules | None = None, jobs: int = 1) -> Array:
        """By run: one column for a total, or one a task for an error."""
        name = self.bound.quantity
        by_task = observe(self.experiment, {name: PROBES[name]}, rules, jobs)[name]
        return by_task if name in ERRORS else by_task.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Refusal:
    """A bound that does not apply to an experiment."""

    why_not: str
    experiment: Experiment


def set_up(
    bound: Bound, experiment: Experiment, values: Values, sizes: Mapping[str, int]
) -> Trial | Refusal:
    """The trial with these runs and seed, or why the bound does not apply."""
    coverage.require_symbols(experiment)
    if why_not := coverage.why_not(bound, experiment, bound.agent):
        return Refusal(why_not, experiment)
    experiment = _with_its_agent(bound, experiment, values, sizes)
    limits = _limits(bound, experiment, values)
    if isinstance(limits, str):
        return Refusal(limits, experiment)
    return Trial(bound, experiment, *limits)
