"""Whether a bound applies to an experiment, before any hypothesis is evaluated."""

from metats.bounds.bound import Bound
from metats.bounds.scope import OverMeans, Scope
from metats.simulation.experiment import Experiment, agent_name
from metats.simulation.tables import AgentTable

FIXED_MEAN = "it needs mu_star drawn from the meta-prior, but model.true_mean fixes it"


def unmet_need(experiment: Experiment) -> str | None:
    """What every bound needs and this experiment lacks, as a noun phrase."""
    if experiment.model.kind != "gaussian" or experiment.shift or experiment.sweep:
        return "a Gaussian model, with no shift and no sweep"
    if not experiment.arm_source().is_list:
        return "a finite list of arms"
    return None


def why_altered(experiment: Experiment, agent: str) -> str | None:
    """Every bound is about an agent as published."""
    options = experiment.options(agent)
    is_itself = agent_name(options.rule or agent) == agent
    others = options.model_copy(update={"rule": None})
    if is_itself and others.model_dump() == AgentTable().model_dump():
        return None
    return f"it is about {agent} as published, but [agent.{agent}] alters that"


def why_uncovered(experiment: Experiment, agent: str) -> str | None:
    """Why no bound about this agent applies to the experiment."""
    if need := unmet_need(experiment):
        return f"it needs {need}"
    return why_altered(experiment, agent)


def why_formula_fails_to_apply(bound: Bound, experiment: Experiment) -> str | None:
    """The same for a formula, whose symbols must be measurable and whose μ* may be drawn."""
    if why_not := why_uncovered(experiment, bound.agent):
        return why_not
    if experiment.arm_source().is_new_in_each_task:
        return "it needs arms that all tasks share"
    if experiment.model.true_mean is not None and Scope.of(bound).means is not OverMeans.EACH:
        return FIXED_MEAN
    return None
