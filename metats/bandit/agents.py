"""Algorithm 2 and its relatives, for use online."""

import uuid
from typing import Any, ClassVar

from metats.bandit import rules, validate
from metats.bandit.features import Features
from metats.bandit.models import Model
from metats.bandit.thompson import ThompsonSampling


class Agent:
    """Thompson sampling on a stream of tasks, with the prior that `rule` gives each one.

    `rule(model, meta_posterior, rng)` returns a `Gaussian`. Any number of tasks may be open
    at once; each counts towards the meta-posterior when it is finished. `forced_rounds` is
    passed to every task.
    """

    _learns: ClassVar[bool] = True

    def __init__(
        self, model: Model, rule: rules.Rule, seed: Any = None, *, forced_rounds: int = 0
    ) -> None:
        if not isinstance(model, Model):
            raise TypeError(
                f"model must be a GaussianModel or a MixtureModel, got {type(model).__name__}"
            )
        if not callable(rule):
            raise TypeError(f"rule must be a function, got {type(rule).__name__}")
        self._model, self._rule = model, rule
        self._forced_rounds = validate.whole(forced_rounds, "forced_rounds")
        self._rng = validate.generator(seed)
        self._meta: Any = model.meta_prior
        self._features = Features(model.dim, model.feature_names)
        self._open: set[str] = set()
        self._finished_tasks = 0

    @property
    def model(self) -> Model:
        """What the agent assumes."""
        return self._model

    @property
    def meta_posterior(self) -> Any:
        """The paper's Q_s: it has `mean` and `cov`, or `weights` for a `MixtureModel`."""
        return self._meta

    def start_task(self) -> ThompsonSampling:
        """Open a task, with a prior that reflects every task finished so far."""
        prior = rules.checked_prior(self._rule, self._model, self._meta, self._rng)
        task = ThompsonSampling(
            prior, self._model.noise_sd, self._rng, forced_rounds=self._forced_rounds
        )
        # A ticket, not object identity, so that the two still match after saving and loading.
        task._features, task._ticket = self._features, uuid.uuid4().hex
        self._open.add(task._ticket)
        return task

    def finish_task(self, task: ThompsonSampling) -> None:
        """Close a task and update the meta-posterior by Lemma 1."""
        if not isinstance(task, ThompsonSampling):
            raise TypeError(f"task must come from start_task, got {type(task).__name__}")
        if task._ticket not in self._open:
            raise ValueError("task is already finished, or was not started by this agent")
        names = self._features.names or task._features.names
        if task._features.names not in (None, names):
            raise ValueError(f"task has features {task._features.names}, the agent {names}")
        if task.observations and self._learns:
            self._meta = self._model._learned(self._meta, task._summary)
        self._features.names = names
        self._open.remove(task._ticket)
        self._finished_tasks += 1
        task._finished = True

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self._finished_tasks} tasks finished, "
            f"{len(self._open)} open, meta_posterior={self._meta})"
        )


class BuiltIn(Agent):
    _own_rule: ClassVar[rules.Rule]

    def __init__(self, model: Model, seed: Any = None, *, forced_rounds: int = 0) -> None:
        super().__init__(model, type(self)._own_rule, seed, forced_rounds=forced_rounds)


class MetaTSLB(BuiltIn):
    """The paper's Algorithm 2. With meta-posterior N(m, C), the task prior is N(m, S)."""

    _own_rule = rules.meta_tslb


class MetaTS(BuiltIn):
    """Meta-TS (Kveton et al. 2021). The task prior is N(a draw from N(m, C), S)."""

    _own_rule = rules.meta_ts


class AdaTS(BuiltIn):
    """AdaTS (Basu et al. 2021), which the paper omits. The task prior is N(m, C + S)."""

    _own_rule = rules.ada_ts


class MarginalTS(BuiltIn):
    """The paper's "TS". The task prior is N(m₀, C₀ + S), and the meta-prior never changes."""

    _own_rule = rules.marginal_ts
    _learns = False
