"""Whether a bound applies to an experiment. Nothing else decides it.

`why_not` reads the experiment's file. A formula's hypotheses are then evaluated in each run,
and `why_not_at` reads the result.
"""

from typing import Protocol

from metats.bounds.bound import Bound, Evaluation
from metats.bounds.scope import OverMeans, Scope
from metats.simulation.experiment import Experiment
from metats.simulation.names import agent_name
from metats.simulation.tables import AgentTable
from metats.support.errors import InputError

MOST_DIMENSIONS = 30
MOST_ARMS = 300
MOST_NUMBERS = 200_000

_FIXED_MEAN = "it needs mu_star drawn from the meta-prior, but model.true_mean fixes it"


class ByQuadrature(Protocol):
    """A bound that has no formula, and is computed from the whole experiment."""

    @property
    def agents(self) -> tuple[str, ...]: ...


def unmet_need(experiment: Experiment) -> str | None:
    """What every bound needs and this experiment lacks, as a noun phrase."""
    if experiment.model.kind != "gaussian":
        return "a Gaussian model"
    if experiment.shift:
        return "one mu_star for all tasks, and so no shift"
    if experiment.sweep:
        return "one experiment, and so no sweep"
    if experiment.model.noise_df is not None:
        return "normal noise, but model.noise_df makes it Student's"
    if not experiment.arm_source().is_list:
        return "a finite list of arms"
    return None


def require_covered(experiment: Experiment) -> None:
    """Refuse an experiment that no bound covers."""
    if need := unmet_need(experiment):
        raise InputError(f"no bound applies to this experiment: each needs {need}")


def require_symbols(experiment: Experiment) -> None:
    """Refuse an experiment in which the symbols of a formula have no values."""
    require_covered(experiment)
    if experiment.arm_source().is_new_in_each_task:
        raise InputError("the bounds need a finite list of arms that all tasks share")


def altered_options(experiment: Experiment, agent: str) -> set[str]:
    """The keys of an agent's table, apart from its rule, that are not at their defaults."""
    options = experiment.options(agent)
    return {key for key, default in AgentTable() if getattr(options, key) != default} - {"rule"}


def why_not(bound: Bound | ByQuadrature, experiment: Experiment, agent: str) -> str | None:
    """Why the bound says nothing of this agent in this experiment, or None if it may."""
    agents = (bound.agent,) if isinstance(bound, Bound) else bound.agents
    if agent not in agents:
        return f"it is about {', '.join(agents)}"
    if need := unmet_need(experiment):
        return f"it needs {need}"
    rule = agent_name(experiment.options(agent).rule or agent)
    if rule != agent or altered_options(experiment, agent):
        return f"it is about {agent} as published, but [agent.{agent}] alters that"
    if isinstance(bound, Bound):
        return _why_no_formula(bound, experiment)
    return _why_no_quadrature(experiment)


def _why_no_formula(bound: Bound, experiment: Experiment) -> str | None:
    if experiment.arm_source().is_new_in_each_task:
        return "it needs arms that all tasks share"
    if experiment.model.true_mean is not None and Scope.of(bound).means is not OverMeans.EACH:
        return _FIXED_MEAN
    return None


def _why_no_quadrature(experiment: Experiment) -> str | None:
    source = experiment.arm_source()
    is_averaged = source.is_random and not experiment.one_instance
    if experiment.model.true_mean is not None:
        return _FIXED_MEAN
    if is_averaged and source.law is None:
        return (
            "it needs random contexts that are independent, with a density and of bounded "
            "length, or one_instance = true"
        )
    if experiment.one_instance and source.is_new_in_each_task:
        return "with one_instance, it needs arms that all tasks share"
    numbers = 0 if is_averaged else source.size
    dim = experiment.model.dim
    if dim > MOST_DIMENSIONS or source.count > MOST_ARMS or numbers > MOST_NUMBERS:
        return (
            f"it is computed for at most {MOST_DIMENSIONS} dimensions, {MOST_ARMS} arms in a "
            f"round, and {MOST_NUMBERS:,} numbers in a cycle of given arms"
        )
    return None


def why_not_at(evaluation: Evaluation) -> str | None:
    """Why a formula says nothing at the values of one run, or None if it applies."""
    if evaluation.failed:
        return f"it needs: {'; '.join(evaluation.failed)}"
    return None


def why_vacuous(failure_probability: float | None) -> str | None:
    """Why a bound that may fail with this chance says nothing, or None if it says something."""
    if failure_probability is not None and failure_probability >= 1:
        return f"it may fail with probability {failure_probability:.3g}, so it promises nothing"
    return None
