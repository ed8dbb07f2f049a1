"""Algorithm 2 and its relatives, for use online."""

from collections.abc import Callable
from typing import ClassVar, Generic, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import rules, tickets, validate
from metats.bandit.built_in import BUILT_IN, BuiltIn
from metats.bandit.features import Contexts, Features
from metats.bandit.gaussian import Gaussian, Prior
from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.labels import places
from metats.bandit.live import Live, holding
from metats.bandit.mixture_model import MixtureModel
from metats.bandit.model import Meta, Model
from metats.bandit.policy import Policy, policy_in
from metats.bandit.state import State, read_names
from metats.bandit.thompson import Record, ThompsonSampling
from metats.bandit.validate import Seed
from metats.support.errors import InputError, InputTypeError

MODELS: dict[str, type[GaussianModel | MixtureModel]] = {
    "GaussianModel": GaussianModel,
    "MixtureModel": MixtureModel,
}


class Agent(Live, Generic[Meta]):
    """Thompson sampling on a stream of tasks, with the prior that a rule gives each one.

    Any number of tasks may be open at once. Each counts towards the meta-posterior when it is
    finished. Threads may share an agent and its tasks.

    Parameters
    ----------
    model : GaussianModel or MixtureModel
        What the agent assumes.
    rule : callable
        `rule(model, meta_posterior, rng)` returns the next task's prior, as a `Gaussian`.
    seed : int or numpy.random.Generator, optional
        Makes its choices repeatable.
    forced_rounds : int
        In this many rounds of each task, pull the arm whose mean reward is least certain.
    policy : {"thompson", "greedy", "ucb"}
        Pull the best arm for a draw from the posterior; or for the posterior's mean; or the arm
        whose mean reward plus `width` standard deviations is largest.
    width : float, optional
        For "ucb". The default is 2.

    Raises
    ------
    TypeError
        If `model` is not a model, or `rule` is not a function.

    Examples
    --------
    >>> import metats as mt
    >>> def halfway(model, meta, rng):
    ...     return mt.Gaussian(meta.mean, model.task_cov + meta.cov / 2)
    >>> mt.Agent(mt.GaussianModel([0], 6, 1, noise_sd=1), halfway).start_task().prior
    Gaussian(mean=[0.], sd=[2.])
    """

    _rule: Callable[..., Prior]
    _learns: ClassVar[bool] = True
    _changed_in_place = ("_series", "_open", "_counted")

    def __init__(
        self,
        model: Model[Meta],
        rule: rules.Rule,
        seed: Seed = None,
        *,
        forced_rounds: int = 0,
        policy: str = "thompson",
        width: float | None = None,
    ) -> None:
        if not isinstance(model, Model):
            raise InputTypeError(
                f"model must be a GaussianModel or a MixtureModel, got {type(model).__name__}"
            )
        if not callable(rule):
            raise InputTypeError(f"rule must be a function, got {type(rule).__name__}")
        self._model = model
        self._rule = rule
        self._forced_rounds = validate.whole(forced_rounds, "forced_rounds")
        self._policy = Policy.checked(policy, width)
        super().__init__(seed)
        self._meta = model.meta_prior
        self._features = Features(model.dim, model.feature_names)
        self._series = tickets.Series()
        self._open: set[str] = set()
        self._counted = tickets.TicketSet()
        self._finished_tasks = 0

    @property
    def model(self) -> Model[Meta]:
        """What the agent assumes."""
        return self._model

    @property
    def meta_posterior(self) -> Meta:
        """The paper's Q_s. It has `mean` and `cov`, or `weights` for a `MixtureModel`."""
        meta = self._meta
        return (
            cast(Meta, meta.named(self._features.names)) if isinstance(meta, Gaussian) else meta
        )

    def start_task(self) -> ThompsonSampling:
        """Open a task, with a prior that reflects every task finished so far.

        Returns
        -------
        ThompsonSampling
            The task. Call its `select` and `update`, and then pass it to `finish_task`.

        Raises
        ------
        TypeError, ValueError
            If a rule of your own does not return a prior of the model's dimension.

        Examples
        --------
        >>> import metats as mt
        >>> task = mt.MetaTSLB(mt.GaussianModel([5], 1, 0.01, noise_sd=1)).start_task()
        >>> task.select([[-1], [1]])
        1
        """
        with self._lock:
            if not self._is_seeded:
                self.reseed(None)  # forked workers would otherwise share their draws
            prior = rules.checked_prior(self._rule, self._model, self._meta, self._rng)
            prior = rules.in_order(prior, self._features.names)
            self._features.names = self._features.names or prior.names
            task = ThompsonSampling(
                prior,
                self._model.noise_sd,
                self._rng,
                forced_rounds=self._forced_rounds,
                **self._policy.keywords,
            )
            # A ticket, not object identity, so that the two still match once they are loaded.
            ticket = self._series.issue()
            task.enrol(ticket, self._features, self._lock, self._is_seeded)
            self._open.add(ticket)
            return task

    def finish_task(self, task: ThompsonSampling) -> None:
        r"""Close a task, and update the meta-posterior by Lemma 1.

        In a Gaussian model, put :math:`V = \sum b b^\top / v^2` and :math:`Y = \sum r b / v^2`
        over the task. Then :math:`\mathcal N(m, C)` becomes :math:`\mathcal N(m', C')`, where

        .. math::

            (C')^{-1} = C^{-1} + (I + VS)^{-1} V, \qquad
            m' = C' \big[ C^{-1} m + (I + VS)^{-1} Y \big].

        Parameters
        ----------
        task : ThompsonSampling
            An open task from this agent's `start_task`.

        Raises
        ------
        ValueError
            If this agent has already finished the task, or it belongs to another agent.

        Examples
        --------
        >>> import metats as mt
        >>> agent = mt.MetaTSLB(mt.GaussianModel([0], meta_cov=2, task_cov=1, noise_sd=1))
        >>> task = agent.start_task()
        >>> task.update([1], reward=3)
        >>> agent.finish_task(task)
        >>> agent.meta_posterior
        Gaussian(mean=[1.5], sd=[1.])
        """
        if not isinstance(task, ThompsonSampling):
            raise InputTypeError(f"task must come from start_task, got {type(task).__name__}")
        with holding(self._lock, task.lock):
            if task.record().ticket not in self._open:
                raise InputError(
                    "task is already finished, or was not started by this agent; if it was "
                    "started after the agent was last saved, give it to agent.learn"
                )
            self._count(task)

    def learn(
        self, contexts: Contexts | ThompsonSampling, rewards: ArrayLike | None = None
    ) -> None:
        """Update the meta-posterior by Lemma 1, from one task that this agent did not start.

        Use it for logged tasks, for those of another worker, and for one that was started after
        the agent was last saved. A task is counted once, however many copies of it there are.
        Plain rows are always a new task, since two tasks may have the same.

        Parameters
        ----------
        contexts : array_like of shape (n, d), or ThompsonSampling
            All that was pulled in the task. Or the task itself, which is then finished.
        rewards : array_like of shape (n,), optional
            What each pull earned. Leave it out with a task.

        Raises
        ------
        ValueError
            If the shapes or the features do not match, or this agent has already counted the
            task. Nothing is then changed.

        Examples
        --------
        >>> import metats as mt
        >>> agent = mt.MetaTSLB(mt.GaussianModel([0], meta_cov=2, task_cov=1, noise_sd=1))
        >>> agent.learn([[1]], [3])
        >>> agent.meta_posterior
        Gaussian(mean=[1.5], sd=[1.])
        """
        if isinstance(contexts, ThompsonSampling) != (rewards is None):
            raise InputTypeError("learn takes contexts and rewards, or a task alone")
        if isinstance(contexts, ThompsonSampling):
            with holding(self._lock, contexts.lock):
                if self._may_have_counted(contexts.record()):
                    raise InputError("task is already finished: it would be counted twice")
                self._count(contexts)
            return
        with self._lock:
            dim = self._features.dim
            names = self._features.names
            task = ThompsonSampling(Gaussian.from_root(np.zeros(dim), np.eye(dim), names), 1)
            task.update(contexts, cast(ArrayLike, rewards))
            self._take_in(task)

    def _may_have_counted(self, record: Record) -> bool:
        if record.ticket in self._open:
            return False
        if record.ticket is not None and record.ticket in self._counted:
            return True
        # Formats 1 and 2 list no finished tickets, so only the task itself can tell.
        return record.is_finished and not tickets.is_numbered(record.ticket)

    def _count(self, task: ThompsonSampling) -> None:
        self._take_in(task)
        task.close()
        if (ticket := task.record().ticket) is not None:
            self._open.discard(ticket)
            self._counted.add(ticket)

    def _take_in(self, task: ThompsonSampling) -> None:
        record = task.record()
        summary = record.summary
        if (dim := len(summary) - 1) != self._features.dim:
            raise InputError(f"task has {dim} features, the agent {self._features.dim}")
        names = self._features.names or record.names
        if names and record.names and record.names != names:
            # Its rows are no longer a triangle, but Lemma 1 needs only their products.
            summary = summary[:, [*places(record.names, names, "task"), dim]]
        if task.observations and self._learns:
            self._meta = self._model.learned(self._meta, summary)
        self._features.names = names
        self._finished_tasks += 1

    def to_state(self) -> State:
        """:meta private:"""
        return {
            "type": next((x for x, kind in AGENTS.items() if isinstance(self, kind)), "Agent"),
            "model": self._model.to_state(),
            "meta_posterior": self._meta.to_state(),
            "open_tasks": sorted(self._open),
            "finished_tasks": self._finished_tasks,
            "finished_tickets": self._counted.to_state(),
            "random_state": self._random_state(),
            "forced_rounds": self._forced_rounds,
            "names": self._features.names,
        } | self._policy.keywords

    @classmethod
    def from_state(cls, state: State, rule: rules.Rule | None = None) -> Self:
        """:meta private: A built-in agent needs no rule."""
        model = cast(Model[Meta], MODELS[state["model"]["type"]].from_state(state["model"]))
        self = cls.__new__(cls)
        Agent.__init__(
            self,
            model,
            rule or self._rule,
            forced_rounds=state["forced_rounds"],
            **policy_in(state),
        )
        self._meta = model.meta_from_state(state["meta_posterior"])
        self._open = set(state["open_tasks"])
        self._finished_tasks = validate.whole(state["finished_tasks"], "finished_tasks")
        self._counted = tickets.TicketSet.from_state(state.get("finished_tickets", {}))
        self._resume(state["random_state"])
        self._features.names = read_names(state, model.dim)
        return self

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self._finished_tasks} tasks finished, "
            f"{len(self._open)} open, meta_posterior={self._meta})"
        )


class BuiltInAgent(Agent[Meta]):
    """An agent whose class takes its rule from its row in `BUILT_IN`."""

    def __init_subclass__(cls, row: BuiltIn | None = None) -> None:
        super().__init_subclass__()
        if row and row.rule:  # a user's subclass names no row, and inherits one
            cls._rule = staticmethod(row.rule)
            cls._learns = row.learns

    def __init__(
        self,
        model: Model[Meta],
        seed: Seed = None,
        *,
        forced_rounds: int = 0,
        policy: str = "thompson",
        width: float | None = None,
    ) -> None:
        super().__init__(
            model, self._rule, seed, forced_rounds=forced_rounds, policy=policy, width=width
        )
        sample = self._rule(model, model.meta_prior, np.random.default_rng(0))
        self._policy.check_prior(len(sample.components().means))


class MetaTSLB(BuiltInAgent[Meta], row=BUILT_IN["MetaTSLB"]):
    r"""The paper's Algorithm 2, which trusts its estimate of the tasks' mean.

    With meta-posterior :math:`\mathcal N(m, C)` and task covariance :math:`S`, a task's prior
    is :math:`\mathcal N(m, S)`. In a `MixtureModel` it is the heaviest candidate; a tie is
    broken at random.

    Parameters
    ----------
    model : GaussianModel or MixtureModel
        What the agent assumes.
    seed : int or numpy.random.Generator, optional
        Makes its choices repeatable.
    forced_rounds : int
        In this many rounds of each task, pull the arm whose mean reward is least certain.
    policy : {"thompson", "greedy", "ucb"}
        Pull the best arm for a draw from the posterior; or for the posterior's mean; or the arm
        whose mean reward plus `width` standard deviations is largest.
    width : float, optional
        For "ucb". The default is 2.

    Raises
    ------
    TypeError
        If `model` is not a model.
    ValueError
        If the policy is unknown, or is "ucb" and the task prior would be a mixture.

    Examples
    --------
    >>> import metats as mt
    >>> model = mt.GaussianModel([1], meta_cov=9, task_cov=16, noise_sd=1)
    >>> mt.MetaTSLB(model, seed=0).start_task().prior
    Gaussian(mean=[1.], sd=[4.])
    """


class MetaTS(BuiltInAgent[Meta], row=BUILT_IN["MetaTS"]):
    r"""Meta-TS (Kveton et al. 2021), which trusts a draw from its meta-posterior.

    With meta-posterior :math:`\mathcal N(m, C)` and task covariance :math:`S`, a task's prior
    is :math:`\mathcal N(\hat\mu, S)` for a fresh :math:`\hat\mu \sim \mathcal N(m, C)`. In a
    `MixtureModel` it is a candidate drawn by weight.

    Parameters
    ----------
    model : GaussianModel or MixtureModel
        What the agent assumes.
    seed : int or numpy.random.Generator, optional
        Makes its choices repeatable.
    forced_rounds : int
        In this many rounds of each task, pull the arm whose mean reward is least certain.
    policy : {"thompson", "greedy", "ucb"}
        Pull the best arm for a draw from the posterior; or for the posterior's mean; or the arm
        whose mean reward plus `width` standard deviations is largest.
    width : float, optional
        For "ucb". The default is 2.

    Raises
    ------
    TypeError
        If `model` is not a model.
    ValueError
        If the policy is unknown, or is "ucb" and the task prior would be a mixture.

    Examples
    --------
    >>> import metats as mt
    >>> model = mt.GaussianModel([1], meta_cov=9, task_cov=16, noise_sd=1)
    >>> mt.MetaTS(model, seed=0).start_task().prior
    Gaussian(mean=[1.377], sd=[4.])
    """


class AdaTS(BuiltInAgent[Meta], row=BUILT_IN["AdaTS"]):
    r"""AdaTS (Basu et al. 2021), which allows for its uncertainty. The paper omits it.

    With meta-posterior :math:`\mathcal N(m, C)` and task covariance :math:`S`, a task's prior
    is :math:`\mathcal N(m, C + S)`. In a `MixtureModel` it is the whole mixture.

    Parameters
    ----------
    model : GaussianModel or MixtureModel
        What the agent assumes.
    seed : int or numpy.random.Generator, optional
        Makes its choices repeatable.
    forced_rounds : int
        In this many rounds of each task, pull the arm whose mean reward is least certain.
    policy : {"thompson", "greedy", "ucb"}
        Pull the best arm for a draw from the posterior; or for the posterior's mean; or the arm
        whose mean reward plus `width` standard deviations is largest.
    width : float, optional
        For "ucb". The default is 2.

    Raises
    ------
    TypeError
        If `model` is not a model.
    ValueError
        If the policy is unknown, or is "ucb" and the task prior would be a mixture.

    Examples
    --------
    >>> import metats as mt
    >>> model = mt.GaussianModel([1], meta_cov=9, task_cov=16, noise_sd=1)
    >>> mt.AdaTS(model, seed=0).start_task().prior
    Gaussian(mean=[1.], sd=[5.])
    """


class MarginalTS(BuiltInAgent[Meta], row=BUILT_IN["TS"]):
    r"""The paper's "TS", which learns nothing from one task to the next.

    With meta-prior :math:`\mathcal N(m_0, C_0)` and task covariance :math:`S`, every task's
    prior is :math:`\mathcal N(m_0, C_0 + S)`. In a `MixtureModel` it is the first mixture.

    Parameters
    ----------
    model : GaussianModel or MixtureModel
        What the agent assumes.
    seed : int or numpy.random.Generator, optional
        Makes its choices repeatable.
    forced_rounds : int
        In this many rounds of each task, pull the arm whose mean reward is least certain.
    policy : {"thompson", "greedy", "ucb"}
        Pull the best arm for a draw from the posterior; or for the posterior's mean; or the arm
        whose mean reward plus `width` standard deviations is largest.
    width : float, optional
        For "ucb". The default is 2.

    Raises
    ------
    TypeError
        If `model` is not a model.
    ValueError
        If the policy is unknown, or is "ucb" and the task prior would be a mixture.

    Examples
    --------
    >>> import metats as mt
    >>> model = mt.GaussianModel([1], meta_cov=9, task_cov=16, noise_sd=1)
    >>> mt.MarginalTS(model, seed=0).start_task().prior
    Gaussian(mean=[1.], sd=[5.])
    """


# The classes above, by the name under which they are saved. A new class goes above this line.
AGENTS: dict[str, type[BuiltInAgent]] = {
    kind.__name__: kind for kind in BuiltInAgent.__subclasses__()
}
