"""What is known of an experiment's agents without playing them."""

from metats.bandit.built_in import BUILT_IN, BuiltIn
from metats.simulation.experiment import Experiment
from metats.simulation.names import agent_name


def row_of(experiment: Experiment, agent: str) -> BuiltIn | None:
    """The traits of the rule that an agent follows. Of a user's rule, nothing is known."""
    return BUILT_IN.get(agent_name(experiment.options(agent).rule or agent))


def knows_truth(experiment: Experiment, agent: str) -> bool:
    """Whether the agent is told μ*. A user's rule never is."""
    row = row_of(experiment, agent)
    return row is not None and row.knows_truth
