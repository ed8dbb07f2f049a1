"""Any bound of the book, evaluated on an experiment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from metats.bandit.built_in import BUILT_IN
from metats.bounds import coverage
from metats.bounds.arithmetic import Number, Values, as_number
from metats.bounds.bound import Bound, Evaluation
from metats.bounds.measure import REGRETS, limits_vary, own_values, refuse_measured
from metats.bounds.quadrature import problem
from metats.bounds.scope import Scope
from metats.bounds.settings import has_random_model, symbol_values
from metats.simulation.experiment import Experiment
from metats.simulation.names import agent_name
from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError
from metats.support.estimates import Estimate, estimate
from metats.support.spelling import resolve
from metats.theorems.index import ON_EXPERIMENTS, READINGS, get_bound
from metats.theorems.numerical.ingredients import ALPHA
from metats.theorems.numerical.lower import least_regret
from metats.theorems.numerical.prediction import predicted_regret
from metats.theorems.numerical.second_order import most_regret


class NumericalBound(NamedTuple):
    """A bound that is computed by quadrature, as (problem, task)."""

    relation: str  # what it says of the regret
    agents: tuple[str, ...]
    by_task: Callable[[list[problem.Problem], str], Array]


def _one_by_one(
    by_task: Callable[[problem.Problem, str], Array],
) -> Callable[[list[problem.Problem], str], Array]:
    return lambda problems, agent: np.array([by_task(each, agent) for each in problems])


# The prediction is for the right prior, or the true covariance about the meta-posterior's mean.
_PREDICTED = tuple(name for name, alpha in ALPHA.items() if alpha <= 1)
SHARPER = {
    "second-order": NumericalBound("at most", tuple(ALPHA), _one_by_one(most_regret)),
    "lower": NumericalBound("at least", tuple(BUILT_IN), least_regret),
    "prediction": NumericalBound(
        "about (not proved)", _PREDICTED, _one_by_one(predicted_regret)
    ),
}
_MOST_ERROR = 0.5  # of the value; beyond it, a few samples decide both the value and its error
_LOST_IN_ROUNDING = "a covariance is too nearly singular to be inverted in double precision"
_TOO_RARE = "it rests on ties or draws so rare that the quadrature cannot estimate its error"
# Dividing the contexts by c and multiplying μ by c multiplies each symbol by c to this power.
_SCALING = {"b_max": -1, "mu_Q_norm": 1, "mu_star_norm": 1, "epsilon": 1, "lambda_Q": 2}
_SCALING |= dict.fromkeys(["lambda_min", "lambda_max", "theta", "theta_max", "g"], -2)


@dataclass(frozen=True)
class Found:
    """A bound, or the prediction, on one experiment.

    Attributes
    ----------
    says : str
        What the value is, such as "MetaTSLB's regret is at most".
    value : float or None
        It is None if the bound does not apply.
    error : float
        Half the width of a 95% interval for the value. It covers the quadrature and, where
        the experiment draws them, the covariances and the contexts.
    why_not : str or None
        Why it does not apply.
    terms : dict
        For a bound with a formula, as in `Evaluation`, and so are `hypotheses` and
        `failure_probability`.
    note : str or None
        Anything else to know, such as that the contexts were rescaled.
    samples : numpy.ndarray or None
        The independent values behind the error, as (sample, task). With random covariances,
        sample i is the experiment's problem i. A formula has one column for all its tasks.
    """

    says: str
    value: float | None = None
    error: float = 0.0
    why_not: str | None = None
    terms: dict[str, float | None] = field(default_factory=dict)
    hypotheses: dict[str, str] = field(default_factory=dict)
    failure_probability: float | None = None
    note: str | None = None
    samples: Array | None = field(default=None, repr=False, compare=False)

    @property
    def total(self) -> Estimate:
        """The value with its error. Asking raises `ValueError` if the bound does not apply."""
        if self.value is None:
            raise InputError(f"the bound does not apply: {self.why_not}")
        return Estimate(self.value, self.error)

    @property
    def cumulative(self) -> Estimate:
        """The same over the first 1, 2, … tasks, as arrays."""
        return self.total if self.samples is None else estimate(self.samples.cumsum(axis=1))

    def to_dict(self) -> dict[str, object]:
        """:meta private: What the command line prints."""
        return {name: x for name, x in vars(self).items() if name != "samples"}


@dataclass(frozen=True)
class _Setting:
    """An experiment without its agents, as the key of a cache. It is compared in full."""

    experiment: Experiment

    @classmethod
    def of(cls, experiment: Experiment, forced_rounds: int = 0) -> "_Setting":
        # One agent stays, since `symbol_values` reads the forced rounds from it.
        table = {"forced_rounds": forced_rounds}
        return cls(experiment.replace(agents=["any"], agent={"any": table}))

    def __hash__(self) -> int:
        return hash((self.experiment.seed, self.experiment.tasks, self.experiment.rounds))


@lru_cache(maxsize=1)
def _problems(setting: _Setting) -> list[problem.Problem]:
    """Kept, since several bounds on one experiment share most of their quadrature."""
    return list(problem.problems_of(setting.experiment))


@lru_cache(maxsize=8)
def _samples(name: str, agent: str, setting: _Setting) -> Array:
    return SHARPER[name].by_task(_problems(setting), agent)


@lru_cache(maxsize=256)
def _symbols(setting: _Setting, run: int) -> dict[str, float]:
    return symbol_values(setting.experiment, run)


def _margin(samples: Array) -> float:
    """Half the width of a 95% interval for the mean total, from samples as (sample, task)."""
    return float(estimate(samples.sum(axis=1)).margin) if len(samples) > 1 else 0.0


def _first_with_same_value(name: str, agent: str) -> str:
    """The lower bound and the prediction ask only whether the agent is told μ*."""
    if name == "second-order":
        return agent
    knows_truth = BUILT_IN[agent].knows_truth
    return next(x for x in SHARPER[name].agents if BUILT_IN[x].knows_truth == knows_truth)


def _by_quadrature(name: str, experiment: Experiment, agent: str) -> Found:
    says = f"{agent}'s regret is {SHARPER[name].relation}"
    if why_not := coverage.why_not(SHARPER[name], experiment, agent):
        return Found(says, why_not=why_not)
    setting = _Setting.of(experiment)
    try:
        samples = _samples(name, _first_with_same_value(name, agent), setting).copy()
    except np.linalg.LinAlgError:
        return Found(says, why_not=_LOST_IN_ROUNDING)
    totals = samples.sum(axis=1)
    value = float(totals.mean())
    rounding = max(each.rounding for each in _problems(setting))
    if rounding > _MOST_ERROR / 2 or not np.isfinite(value):
        return Found(says, why_not=_LOST_IN_ROUNDING)
    # In units of the value, since the square of a tiny one would underflow.
    shares = totals / (value or 1)
    error = _margin(shares[:, None]) + rounding
    if error > _MOST_ERROR:
        return Found(says, why_not=_TOO_RARE)
    if name == "second-order" and not has_random_model(experiment):
        error += float(shares.std())  # the least of noisy values is low, by about their noise
    return Found(says, value, error * value, samples=samples)


def _with_short_contexts(values: dict[str, Number]) -> dict[str, Number]:
    """The same problem in units in which no context is longer than 1. No reward changes."""
    scale = float(values["b_max"])
    scaled = {
        x: float(as_number(values[x], x)) * scale ** _SCALING[x]
        for x in _SCALING.keys() & values
    }
    return values | scaled | {"b_max": 1}


def _by_formula(bound: Bound, experiment: Experiment, agent: str, given: Values) -> Found:
    is_one_task = bound.quantity == "regret" and not Scope.of(bound).is_total
    span = " in one task" if is_one_task else ""
    says = f"{bound.agent}'s {bound.quantity}{span} is at most"
    if why_not := coverage.why_not(bound, experiment, agent):
        return Found(says, why_not=why_not)

    # Evaluate it on each problem.
    setting = _Setting.of(experiment, forced_rounds=int(as_number(given.get("q", 0), "q")))
    runs = problem.sampled_runs(experiment) if limits_vary(bound, experiment) else range(1)
    wanted = bound.mentions | given.keys()  # reading a value to 50 digits is slow
    evaluations = []
    note = None
    for run in runs:
        measured = _symbols(setting, run)
        refuse_measured(bound, given, measured)
        values: dict[str, Number] = {**measured, **given}
        scale = 1.0
        if measured["b_max"] > 1 and bound.quantity in REGRETS:
            scale = measured["b_max"]
            values = _with_short_contexts(values)
            note = "a formula's contexts were rescaled to length 1, which changes no reward"
        known = {x: values[x] for x in values.keys() & wanted}
        own = own_values(bound, experiment, run, known, scale)
        evaluation = own if isinstance(own, Evaluation) else bound.evaluate(**known, **own)
        if why_not := coverage.why_not_at(evaluation):
            return Found(says, why_not=why_not, hypotheses=evaluation.hypotheses, note=note)
        evaluations.append(evaluation)

    last = evaluations[-1]
    if unchecked := [x for x, status in last.hypotheses.items() if status == "unchecked"]:
        missing = sorted(
            bound.mentions - {*values, *map(str, [*bound.constants, *bound.measures])}
        )
        raise InputError(f"{bound.name} needs a value for {', '.join(missing or unchecked)}")
    if why_not := coverage.why_vacuous(last.failure_probability):
        return Found(says, why_not=why_not)

    by_term = np.array([list(each.terms.values()) for each in evaluations], float)
    samples = by_term.sum(axis=1, keepdims=True)
    return Found(
        says,
        value=float(samples.mean()),
        error=_margin(samples),
        terms=dict(zip(bound.terms, by_term.mean(axis=0).tolist(), strict=True)),
        hypotheses=last.hypotheses,
        failure_probability=last.failure_probability,
        note=note,
        samples=samples,
    )


def built_in(agent: str) -> str:
    return resolve(agent_name(agent), BUILT_IN, "agent")


def bound_on(
    bound: str | Bound,
    experiment: Experiment,
    *,
    agent: str | None = None,
    reading: str | None = None,
    **values: Number,
) -> Found:
    """Evaluate a bound on an experiment, without playing it.

    Three names exist only here. `second-order` is the book's sharpest upper bound, `lower`
    holds for every algorithm that is not told μ*, and `prediction` is an unproved estimate.
    Each is about the total regret, averaged over all that the experiment draws. Their
    quadrature takes its seed from the experiment. Any other bound has its symbols measured
    from the experiment, and is averaged over its problems if they vary.

    Parameters
    ----------
    bound : str or Bound
        One of those three names, a name that `get_bound` knows, or a bound of your own.
    experiment : Experiment
        It needs a Gaussian model, a list of arms, and no shift or sweep.
    agent : str, optional
        Whose regret. The default is a formula's own agent, or else Meta-TSLB.
    reading : str, optional
        As for `get_bound`.
    **values
        Symbols that an experiment does not set (`delta`, `epsilon`, `q`, `s`), and any
        constants that are to change.

    Returns
    -------
    Found
        Its `value` and `error`, or its `why_not` if the bound does not apply.

    Raises
    ------
    ValueError
        If a name is unknown, or a value is missing or cannot be given.

    Examples
    --------
    >>> import metats as mt
    >>> standard = mt.Experiment.from_toml("paper/experiments/assumption-1.toml")
    >>> [round(mt.bound_on(x, standard).value) for x in ("lower", "prediction", "second-order")]
    [34, 87, 211]
    >>> mt.bound_on("theorem-2", standard, agent="AdaTS", delta=0.001).why_not
    'it is about MetaTS'
    """
    if not isinstance(experiment, Experiment):
        raise InputTypeError(
            f"experiment must be an Experiment, got {type(experiment).__name__}"
        )
    if not isinstance(bound, Bound):
        name = resolve(bound, [*READINGS, *ON_EXPERIMENTS], "bound")
        if name in ON_EXPERIMENTS:
            if values or reading:
                raise InputError(
                    f"{name} takes no values and no reading: the file sets them all"
                )
            return _by_quadrature(name, experiment, built_in(agent or "MetaTSLB"))
        bound = get_bound(name, reading)
    own = built_in(agent) if agent else bound.agent
    return _by_formula(bound, experiment, own, bound.spelled(values))
