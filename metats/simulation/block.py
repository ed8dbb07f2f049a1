"""Play a block of runs: rules and Lemma 1 here, the rounds in the compiled kernel.

This is the only loop over tasks and agents. Whoever wants a number from it passes a *probe*.
"""

import math
from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, cast

import numpy as np

from metats.bandit import kernel, rules
from metats.bandit.built_in import BUILT_IN
from metats.bandit.gaussian import Categorical, Gaussian, Prior
from metats.bandit.kernel import ActionSets, Beliefs, Noise, Outcome, Players, Scratch
from metats.bandit.lanes import by_run, interleaved, slots
from metats.bandit.model import Meta, Model
from metats.bandit.policy import POLICIES, Policy
from metats.simulation import limits
from metats.simulation.experiment import Experiment
from metats.simulation.user_agent import UserPlayer
from metats.simulation.user_code import Rules, UserCode, kinds_of
from metats.simulation.world import Task, World
from metats.support.arrays import Array
from metats.support.spelling import plain


class Played(NamedTuple):
    """One task of a block, before the agents learn from it. Lists run over the agents."""

    world: World
    task: Task
    metas: list[Gaussian | Categorical]
    priors: list[Beliefs]
    rows: Callable[[int], Array]  # one agent's [b r], as (run, round, d + 1)
    regret: Array  # (run, agent)
    lost: Callable[[], Array]  # the same by round, which costs a copy

    @property
    def prior_means(self) -> Array:
        """As (run, agent, d)."""
        weighted = [np.exp(p.log_weights)[..., None] * p.means for p in self.priors]
        return np.stack([means.sum(axis=1) for means in weighted], axis=1)


# A probe reads one played task, and returns an array whose first axis is the block's runs.
Probe = Callable[[Played], Array]
Probes = Mapping[str, Probe]
Readings = dict[str, Array]  # by probe, as (run, task, ...)


def _stacked(priors: list[Beliefs]) -> Beliefs:
    """One prior for each run. Those with fewer components are padded with weightless ones."""
    most = max(len(prior.means) for prior in priors)
    padded = []
    for prior in priors:
        if missing := most - len(prior.means):
            prior = Beliefs(*(np.concatenate([x, x[-1:].repeat(missing, 0)]) for x in prior))
            prior.log_weights[-missing:] = -np.inf
        padded.append(prior)
    return Beliefs(*map(np.stack, zip(*padded, strict=True)))


class _RulePlayer(Generic[Meta]):
    """One agent in every run of a block."""

    def __init__(self, world: World, name: str, rule: str, own_rules: Rules) -> None:
        self.options = world.experiment.options(name)
        self.model = cast(Model[Meta], world.assumed_model(self.options))
        self.meta = self.model.meta_prior
        self.policy = Policy.checked(self.options.policy, self.options.width)
        self._row = BUILT_IN.get(rule)
        self._own_rule = own_rules.get(rule)
        # Keyed by rule, so that two variants of Meta-TS differ only where they were told to.
        stream = self._row.stream if self._row else rule
        self._streams = world.streams(f"rule {plain(stream)}")

    def _own_priors(self, rule: rules.Rule) -> Beliefs:
        """A user's rule sees one run at a time."""
        priors = []
        for run, rng in enumerate(self._streams.each):
            meta = cast(Meta, self.meta.at(run))
            prior = rules.checked_prior(rule, self.model.at(run), meta, rng)
            priors.append(prior.components())
        stacked = _stacked(priors)
        self.policy.check_prior(stacked.means.shape[1])
        return stacked

    def prior(self, task: Task) -> Beliefs:
        if self._own_rule:
            found = self._own_priors(self._own_rule)
        elif self._row and self._row.rule:
            # A built-in rule sees all the runs at once.
            rule = cast(Callable[..., Prior], self._row.rule)
            meta = rules.with_random_ties(self.meta, self._streams)
            found = rule(self.model, meta, self._streams).components()
        else:
            # The oracle has no rule.
            found = self.model.given(task.truth).components()
        return found._replace(means=found.means + (self.options.prior_offset or 0.0))

    def restart(self) -> None:
        self.meta = self.model.meta_prior

    @property
    def learns(self) -> bool:
        """A user's rule may read the meta-posterior, so it is always kept up to date."""
        return self._row.learns if self._row else True

    def learn(self, summaries: Array) -> None:
        self.meta = self.model.learned(self.meta, summaries)


class _Rounds:
    """Lays a block's arrays out for the kernel, in tiles of a few runs."""

    def __init__(self, world: World, players: list[_RulePlayer | UserPlayer]) -> None:
        experiment = world.experiment
        self._runs = len(world.runs)
        self._lanes = limits.lanes_for(experiment)
        self._source = experiment.arm_source()
        options = [player.options for player in players]
        policies = [Policy.checked(x.policy, x.width) for x in options]
        self._settings = (
            np.array([min(x.forced_rounds, experiment.rounds) for x in options]),
            np.array([x.noise_sd or experiment.model.noise_sd for x in options]),
            np.array([POLICIES.index(policy.name) for policy in policies]),
            np.array([policy.width for policy in policies]),
        )
        lanes = self._lanes
        agents = len(players)
        dim = experiment.model.dim
        tiles = math.ceil(self._runs / len(lanes))
        rounds = experiment.rounds
        self._out = Outcome(
            regret=slots((tiles, agents), lanes),
            lost=slots((tiles, rounds, agents), lanes),
            chosen=slots((tiles, agents, self._source.stages), lanes),
            history=slots((agents, tiles, dim + 1, rounds), lanes),
        )
        self._arms: ActionSets | None = None

    def play_task(self, task: Task, priors: list[Beliefs]) -> Array:
        """Regret as (run, agent). The other methods tell of the task that was played last."""
        lanes = self._lanes
        if task.arms is not self._arms:
            counts = interleaved(task.arms.counts, lanes).max(axis=-1).astype(np.int64)
            self._sets = ActionSets(interleaved(task.arms.vectors, lanes), counts)
            self._arms = task.arms
            arms, dim = task.arms.vectors.shape[2:]
            self._work = Scratch.sized(dim, self._source.stages, arms, lanes)
        together = (np.concatenate(part, axis=1) for part in zip(*priors, strict=True))
        first = np.cumsum([0, *(prior.means.shape[1] for prior in priors)])
        kernel.play(
            lanes,
            self._sets,
            self._source.error,
            interleaved(task.mu, lanes),
            Noise(*(interleaved(part, lanes) for part in task.noise)),
            Beliefs(*(interleaved(part, lanes) for part in together)),
            Players(first, np.flatnonzero(np.diff(first)), *self._settings),
            self._work,
            self._out,
        )
        return by_run(self._out.regret, self._runs).copy()

    def lost(self) -> Array:
        """Regret as (run, agent, round)."""
        return by_run(self._out.lost.swapaxes(1, 2), self._runs)

    def rows(self, place: int) -> Array:
        return np.ascontiguousarray(by_run(self._out.history[place], self._runs)).mT

    def summaries(self, place: int) -> Array:
        return kernel.interleaved_triangles(self._out.history[place])[: self._runs]

    def play_user_agent(self, place: int, player: UserPlayer, index: int, task: Task) -> Array:
        """Let a user's object play the same task, and keep what it did. Returns its regret."""
        history, lost = player.play(index, task)
        self._out.history[place] = interleaved(history, self._lanes)
        self._out.lost[:, :, place] = interleaved(lost, self._lanes)
        return lost.sum(axis=1)


def play_block(experiment: Experiment, runs: range, probes: Probes, own: UserCode) -> Readings:
    world = World(experiment, runs)
    shift = experiment.shift
    players: list[_RulePlayer | UserPlayer] = [
        UserPlayer(world, name, kind, own.agents[kind])
        if kind in own.agents
        else _RulePlayer(world, name, kind, own.rules)
        for name, kind in zip(experiment.agents, kinds_of(experiment, own), strict=True)
    ]
    rounds = _Rounds(world, players)
    readings = {}
    for index, task in enumerate(world.tasks()):
        for player in players:
            if shift and shift.is_due(index) and player.options.restart_at_shift:
                player.restart()
        metas = [p.meta for p in players]
        priors = [p.prior(task) for p in players]
        # The kernel plays every agent that has a prior; users' objects follow in Python.
        regret = rounds.play_task(task, priors)
        for place, player in enumerate(players):
            if isinstance(player, UserPlayer):
                regret[:, place] = rounds.play_user_agent(place, player, index, task)
        played = Played(world, task, metas, priors, rounds.rows, regret, rounds.lost)
        for name, probe in probes.items():
            seen = probe(played)
            if index == 0:
                readings[name] = np.empty((len(runs), experiment.tasks, *seen.shape[1:]))
            readings[name][:, index] = seen
        # Lemma 1. Nobody reads the meta-posterior after the last task.
        if index + 1 < experiment.tasks:
            for place, player in enumerate(players):
                if isinstance(player, _RulePlayer) and player.learns:
                    player.learn(rounds.summaries(place))
    return readings
