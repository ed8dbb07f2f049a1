"""Play a user's own agent, round by round in Python, on the tasks that the others meet."""

import operator
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from metats.bandit.gaussian import Categorical, Gaussian
from metats.bandit.kernel import Beliefs
from metats.simulation.world import Task, World
from metats.support.arrays import Array
from metats.support.errors import RunError
from metats.support.spelling import plain

_PACKAGE = str(Path(__file__).parents[1])


class UserTask(Protocol):
    def select(self, contexts: Array, /) -> int: ...

    def update(self, context: Array, reward: float, /) -> object: ...


class UserAgent(Protocol):
    def start_task(self) -> UserTask: ...

    def finish_task(self, task: Any, /) -> object: ...  # its own kind of task


Factory = Callable[[Any, int], UserAgent]  # the model is of the experiment's kind


def _source_line(error: BaseException) -> str:
    """The innermost line of the user's own code, which a one-line message would lose."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [x for x in frames if not x.filename.startswith(_PACKAGE)]
    own = [x for x in own if x.filename == own[0].filename]
    return f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""


class UserPlayer:
    """One such agent in every run of a block."""

    def __init__(self, world: World, name: str, kind: str, factory: Factory) -> None:
        self.options = world.experiment.options(name)
        self._world = world
        self._name = name
        self._factory = factory
        self._model = world.assumed_model(self.options)
        self._streams = world.streams(f"agent {plain(kind)}")
        self._place = ""
        self.restart()

    @contextmanager
    def _blamed(self, run: int, place: str) -> Iterator[None]:
        self._place = place
        try:
            yield
        except (Exception, SystemExit) as error:
            raise RunError(
                f"the agent {self._name!r} failed in run {self._world.runs[run]}, "
                f"{self._place}: {type(error).__name__}: {error}{_source_line(error)}"
            ) from error

    def restart(self) -> None:
        self._agents = []
        for run, rng in enumerate(self._streams.each):
            with self._blamed(run, "when it was made"):
                self._agents.append(
                    self._factory(self._model.at(run), int(rng.integers(2**32)))
                )

    def prior(self, task: Task) -> Beliefs:
        """No component, so that the kernel passes it by."""
        runs, dim = task.mu.shape
        return Beliefs(
            np.empty((runs, 0)), np.empty((runs, 0, dim)), np.empty((runs, 0, dim, dim))
        )

    @property
    def meta(self) -> Gaussian | Categorical:
        """Each agent's `meta_posterior`, or NaN where it has none of the model's kind."""
        like = self._model.meta_prior
        own = [getattr(agent, "meta_posterior", None) for agent in self._agents]

        def stacked(name: str) -> Array:
            blank = np.full_like(getattr(like, name)[0], np.nan)
            parts = [getattr(x, name) if isinstance(x, type(like)) else blank for x in own]
            return np.array([x if x.shape == blank.shape else blank for x in parts])

        if isinstance(like, Gaussian):
            return Gaussian.from_root(stacked("mean"), stacked("root"))
        return Categorical(stacked("log_weights"))

    def _rounds(
        self, own: UserTask, sets: list[Array], means: Array, errors: Array
    ) -> list[int]:
        chosen: list[int] = []
        place = self._place
        rewards = means.tolist()
        try:
            for t, error in enumerate(errors.tolist()):
                arms = sets[t % len(sets)]
                method = "select"
                arm = own.select(arms)
                if type(arm) is not int and not isinstance(arm, bool | np.bool):
                    arm = operator.index(arm)
                if type(arm) is not int or not 0 <= arm < len(arms):
                    raise IndexError(
                        f"it chose arm {arm}, but the arms are 0 to {len(arms) - 1}"
                    )
                method = "update"
                own.update(arms[arm], rewards[t % len(sets)][arm] + error)
                chosen.append(arm)
        except (Exception, SystemExit):
            self._place = f"{place}, round {len(chosen) + 1}, in {method}"
            raise
        return chosen

    def play(self, index: int, task: Task) -> tuple[Array, Array]:
        """The rows [b r], as (run, d + 1, round), and the regret, as (run, round)."""
        runs, rounds = task.noise.errors.shape
        dim = task.mu.shape[1]
        history = np.empty((runs, dim + 1, rounds))
        lost = np.empty((runs, rounds))
        vectors = task.arms.vectors.view()
        place = f"task {index + 1}"
        vectors.flags.writeable = False  # the other agents meet the same arms
        at = np.arange(rounds) % vectors.shape[1]
        for run, agent in enumerate(self._agents):
            sets = [x[:k] for x, k in zip(vectors[run], task.arms.counts[run], strict=True)]
            means = vectors[run] @ task.mu[run]
            errors = task.noise.errors[run]
            with self._blamed(run, f"{place}, in start_task"):
                own = agent.start_task()
            with self._blamed(run, place):
                chosen = self._rounds(own, sets, means, errors)
            with self._blamed(run, f"{place}, in finish_task"):
                agent.finish_task(own)
            history[run, :-1] = vectors[run, at, chosen].T
            history[run, -1] = means[at, chosen] + errors
            lost[run] = means.max(axis=1)[at] - means[at, chosen]
        return history, lost
