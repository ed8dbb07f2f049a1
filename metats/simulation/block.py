"""Play a block of runs: rules and Lemma 1 here, the rounds in the compiled kernel."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from metats.bandit import kernel, rules
from metats.bandit.validate import Array
from metats.simulation.experiment import BUILT_IN, Experiment, agent_name
from metats.simulation.world import Task, World
from metats.spelling import plain, resolve

Rules = Mapping[str, rules.Rule]

_RULES = {
    "TS": rules.marginal_ts,
    "MetaTS": rules.meta_ts,
    "MetaTSLB": rules.meta_tslb,
    "AdaTS": rules.ada_ts,
}
# Fixing d at compile time speeds the loop and changes no result, but compiles it again.
_WORK_WORTH_COMPILING = 50_000_000  # rounds times d²


def rule_names(experiment: Experiment, own_rules: Rules) -> list[str]:
    """The rule of each agent; one that is neither built in nor supplied is refused."""
    for name, rule in own_rules.items():
        if agent_name(name) in BUILT_IN or not plain(name):
            raise ValueError(f"rules: choose a name other than {name!r}")
        if not callable(rule):
            raise TypeError(f"rules[{name!r}] must be a function")
    typed = [experiment._options(name).rule or name for name in experiment.agents]
    return [resolve(agent_name(name), [*BUILT_IN, *own_rules], "agent") for name in typed]


class Played(NamedTuple):
    """One task of a block. Lists and the first axis of `history` run over the agents."""

    task: Task
    metas: list[Any]
    prior_means: list[Array]
    history: Array
    regret: Array


class _Player:
    """One agent in every run of a block."""

    def __init__(self, world: World, name: str, rule: str, own_rules: Rules) -> None:
        self.options = world.experiment._options(name)
        self.model: Any = world.assumed_model(self.options)
        self.meta = self.model.meta_prior
        self._rule, self._own_rule = rule, own_rules.get(rule)
        # Keyed by rule, so that two variants of Meta-TS differ only where they were told to.
        self._streams = world.streams(f"rule {plain(rule)}")

    def prior(self, truth: Array) -> tuple[Array, ...]:
        if self._own_rule:
            each = [
                rules.checked_prior(self._own_rule, self.model._at(i), self.meta._at(i), rng)
                for i, rng in enumerate(self._streams.each)
            ]
            parts = [np.stack(p) for p in zip(*(p._components() for p in each), strict=True)]
        elif self._rule == "OracleTS":
            parts = self.model.given(truth)._components()
        else:
            parts = list(_RULES[self._rule](self.model, self.meta, self._streams)._components())
        return parts[0], parts[1] + (self.options.prior_offset or 0.0), parts[2]

    def learn(self, history: Array) -> None:
        if self._rule not in ("OracleTS", "TS"):
            self.meta = self.model._learned(self.meta, kernel.triangles(history.copy()))


def play_tasks(world: World, own_rules: Rules) -> Iterator[Played]:
    """Play a world's tasks in turn. Each `history` is overwritten by the next."""
    experiment = world.experiment
    names = zip(experiment.agents, rule_names(experiment, own_rules), strict=True)
    players = [_Player(world, name, rule, own_rules) for name, rule in names]
    dim, stages = experiment.model.dim, len(experiment.arms.counts or [1])
    work = len(players) * experiment.runs * experiment.tasks * experiment.rounds
    work *= math.prod((experiment.arms.counts or ())[1:])
    specialise = work * dim**2 >= _WORK_WORTH_COMPILING and dim <= 8
    shape = ((0,) * dim, (0,) * 4) if specialise else (np.zeros(dim), (0,))
    chosen = np.zeros((len(players) + 1, stages), np.int64) if stages > 1 else None
    noise_sds = np.array([player.model.noise_sd for player in players])
    forced = np.array([min(p.options.forced_rounds, experiment.rounds) for p in players])
    history = np.empty((len(world.runs), len(players), dim + 1, experiment.rounds))
    by_agent = history.swapaxes(0, 1)
    for index, task in enumerate(world.tasks()):
        if experiment.shift and index == experiment.shift.after:
            for player in players:
                if player.options.restart_at_shift:
                    player.meta = player.model.meta_prior
        priors = [player.prior(task.truth) for player in players]
        first = np.cumsum([0, *(prior[0].shape[1] for prior in priors)])
        beliefs = tuple(
            np.ascontiguousarray(np.concatenate(part, axis=1))
            for part in zip(*priors, strict=True)
        )
        settings = (first, forced, np.repeat(noise_sds, np.diff(first)))
        regret = kernel.play(
            shape,
            chosen,
            (task.arms.vectors.mT, task.arms.counts),
            task.instance,
            task.noise,
            beliefs,
            settings,
            history,
        )
        means = [(np.exp(prior[0])[..., None] * prior[1]).sum(axis=1) for prior in priors]
        yield Played(task, [player.meta for player in players], means, by_agent, regret.T)
        for player, rows in zip(players, by_agent, strict=True):
            player.learn(rows)


def play_block(experiment: Experiment, runs: range, own_rules: Rules) -> Array:
    """Regret as (agent, run, task)."""
    tasks = play_tasks(World(experiment, runs), own_rules)
    return np.stack([played.regret for played in tasks], axis=-1)
