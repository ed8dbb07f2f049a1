"""Who plays: each of an experiment's agents is built in, a user's rule, or a user's object."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from metats.bandit.built_in import BUILT_IN
from metats.bandit.policy import Policy
from metats.bandit.rules import Rule
from metats.simulation.experiment import Experiment
from metats.simulation.names import agent_name
from metats.simulation.user_agent import Factory
from metats.support.errors import InputError, InputTypeError
from metats.support.spelling import plain, resolve

Rules = Mapping[str, Rule]
Factories = Mapping[str, Factory]

_OF_A_PRIOR = {"forced_rounds", "prior_offset", "policy", "width"}


class UserCode(NamedTuple):
    """A user's own code, by name."""

    rules: Rules
    agents: Factories
    file: Path | None = None  # the file that defines them, if they came by --rules

    @property
    def is_any(self) -> bool:
        return bool(self.rules or self.agents)

    def playing(self, experiment: Experiment) -> "UserCode":
        """Only those that the experiment uses."""
        kinds = kinds_of(experiment, self)
        rules = {name: code for name, code in self.rules.items() if name in kinds}
        agents = {name: code for name, code in self.agents.items() if name in kinds}
        return UserCode(rules, agents, self.file)

    def check(self) -> None:
        for argument, table in {"rules": self.rules, "agents": self.agents}.items():
            if not isinstance(table, Mapping) or not all(isinstance(x, str) for x in table):
                raise InputTypeError(
                    f"{argument} must be a dict from names to functions or classes"
                )
            for name, code in table.items():
                if agent_name(name) in BUILT_IN or not plain(name):
                    raise InputError(f"{argument}: choose a name other than {name!r}")
                if not callable(code):
                    raise InputTypeError(f"{argument}[{name!r}] must be a function or a class")
        if both := sorted(self.rules.keys() & self.agents.keys()):
            raise InputError(f"{both[0]!r} names both a rule and an agent")


def _typed(experiment: Experiment) -> list[str]:
    return [agent_name(experiment.options(name).rule or name) for name in experiment.agents]


def with_unlisted(experiment: Experiment, own: UserCode) -> Experiment:
    """The experiment, with each of the user's objects that it does not mention added."""
    mentioned = kinds_of(experiment, own)
    added = [name for name in own.agents if name not in mentioned]
    return experiment.replace(agents=[*experiment.agents, *added]) if added else experiment


def kinds_of(experiment: Experiment, own: UserCode) -> list[str]:
    """The rule or object behind each agent. One that cannot play here is refused."""
    own.check()
    known = [*BUILT_IN, *own.rules, *own.agents]
    kinds = [resolve(name, known, "agent") for name in _typed(experiment)]
    for name, kind in zip(experiment.agents, kinds, strict=True):
        options = experiment.options(name)
        if kind in BUILT_IN and name != kind and name not in experiment.agent:
            raise InputError(
                f"unknown agent {name!r}: did you mean {kind!r}? A variant of it needs a table"
            )
        if kind in own.agents:
            if unused := sorted(_OF_A_PRIOR & options.model_fields_set):
                raise InputError(f"agent.{name}.{unused[0]} has no meaning for your own object")
            if experiment.arm_source().is_staged:
                raise InputError(
                    f"{name} selects from a list, so it cannot play sequential arms"
                )
        elif kind in BUILT_IN and BUILT_IN[kind].mixes:
            try:
                Policy(options.policy).check_prior(experiment.model.components or 1)
            except ValueError as error:
                raise InputError(f"agent.{name}: {error}") from None
    return kinds
