"""What a check returns, and the checks that need no algebra."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from metats.audit.records import TestedFact
from metats.errors import InputTypeError
from metats.prose import as_text, capitalised, listed, spelled_agent
from metats.simulation.experiment import Experiment
from metats.simulation.summary import estimate, proportion
from metats.theory.bound import Bound
from metats.theory.measure import check_bound
from metats.theory.settings import symbol_values
from metats.theory.symbols import SYMBOLS, latex

HOLDS, FAILS, UNDECIDED = "holds", "fails", "undecided"
EVIDENCE = ("exact", "symbolic", "tested", "numeric", "simulated")  # strongest first
LEVEL = 0.999
_RELATIONS = {
    "<": "below ",
    "<=": "at most ",
    "==": "",
    ">=": "at least ",
    ">": "above ",
    "!=": "other than ",
}


@dataclass(frozen=True)
class Check:
    """An outcome, the kind of evidence for it, and what a reader needs to see of it.

    A check has three outcomes, so using one as a truth value raises `TypeError`.

    Parameters
    ----------
    outcome : {"holds", "fails", "undecided"}
        How it came out.
    evidence : {"exact", "symbolic", "tested", "numeric", "simulated"}
        What that rests on. Only the first three can prove a claim.
    detail : str, optional
        A sentence of Markdown.
    facts : tuple, optional
        The records of the tested facts on which it rests.

    Examples
    --------
    >>> Check("holds", "numeric").outcome
    'holds'
    """

    outcome: str
    evidence: str
    detail: str = ""
    facts: tuple[TestedFact, ...] = ()

    def __bool__(self) -> bool:
        raise InputTypeError("a check has three outcomes: compare its .outcome")


SOUND = Check(HOLDS, "symbolic")  # with nothing to show a reader


@runtime_checkable
class Testable(Protocol):
    """A fact, whose check is its test."""

    def check(self) -> Check: ...


def every(*checks: Check | Testable) -> Check:
    """Join checks into one, which fails if any fails and holds only if all hold.

    Parameters
    ----------
    *checks : Check or Fact
        One or more checks.

    Returns
    -------
    Check
        It has the weakest evidence among the checks that decide it.

    Raises
    ------
    TypeError
        If there is no check, or an argument is not one.

    Examples
    --------
    >>> from metats.notebook import exact
    >>> every(exact(1, "<", 2), numeric(1.0, 2.0)).evidence
    'numeric'
    """
    if not checks or not all(isinstance(check, Check | Testable) for check in checks):
        raise InputTypeError("a step needs one or more checks")
    found = [check if isinstance(check, Check) else check.check() for check in checks]
    outcome = next(o for o in (FAILS, UNDECIDED, HOLDS) if any(c.outcome == o for c in found))
    deciding = [check for check in found if check.outcome == outcome]
    evidence = max((check.evidence for check in deciding), key=EVIDENCE.index)
    details = dict.fromkeys(check.detail for check in deciding if check.detail)
    facts = tuple(fact for check in found for fact in check.facts)
    return Check(outcome, evidence, " ".join(details), facts)


def shown(value: sp.Expr | float) -> str:
    """A short fraction as it is, and anything else to four digits, in LaTeX."""
    value = sp.sympify(value, strict=True)
    if value.is_Rational and max(abs(value.p), value.q) <= 1000:
        return str(value)
    if not value.is_finite:
        return sp.latex(value)
    mantissa, _, exponent = f"{float(value.evalf(40)):.4g}".partition("e")
    if not exponent:
        return mantissa
    return (f"{mantissa}\\times" if mantissa != "1" else "") + f"10^{{{int(exponent)}}}"


def in_words(
    left: sp.Expr | float, relation: str, right: sp.Expr | float, what: str, holds: bool
) -> str:
    wanted = f"{_RELATIONS[relation]}${shown(right)}$"
    if relation == "<" and right is sp.oo:
        wanted = "finite"
    elif relation in ("<", ">") and left == right:
        wanted = {"<": "smaller", ">": "larger"}[relation] + " than that"
    ending = f"which is {wanted}" if holds else f"but it would have to be {wanted}"
    return f"{as_text(capitalised(what))} is ${shown(left)}$, {ending}."


def numeric(value: float, bound: float, error: float = 0.0, *, what: str = "") -> Check:
    """Check that a computed value is at most a bound.

    Parameters
    ----------
    value, bound : float
        The two sides.
    error : float, optional
        How far `value` may be from the truth.
    what : str, optional
        What the value is, as for `exact`.

    Returns
    -------
    Check
        It is undecided if the error could change the answer, or if a side is NaN.

    Examples
    --------
    >>> numeric(1.9, 2).outcome, numeric(1.9, 2, error=0.5).outcome
    ('holds', 'undecided')
    """
    value, bound = float(value), float(bound)
    outcome = HOLDS if value + error <= bound else FAILS if value - error > bound else UNDECIDED
    if what and outcome != UNDECIDED:
        return Check(outcome, "numeric", in_words(value, "<=", bound, what, outcome == HOLDS))
    return Check(
        outcome, "numeric", f"The value is ${shown(value)}$, and its limit is ${shown(bound)}$."
    )


def agree(ours: ArrayLike, theirs: ArrayLike, tolerance: float = 1e-9) -> Check:
    r"""Check that two computations :math:`a` and :math:`b` of the same numbers match.

    .. math:: \max_i |a_i - b_i| \le \text{tolerance} \cdot \max_i |b_i|

    Parameters
    ----------
    ours, theirs : array_like
        The values :math:`a` and :math:`b`, of one shape.
    tolerance : float, optional
        The relative gap that is allowed. It is absolute if `theirs` is all zero.

    Returns
    -------
    Check

    Examples
    --------
    >>> agree([0.1 + 0.2, 1], [0.3, 1]).outcome
    'holds'
    """
    a, b = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    if a.shape != b.shape:
        return Check(FAILS, "numeric", f"The shapes are {a.shape} and {b.shape}.")
    gap = abs(a - b).max() / (abs(b).max() or 1)
    outcome = HOLDS if gap <= tolerance else FAILS if gap > tolerance else UNDECIDED
    return Check(outcome, "numeric", "" if outcome == HOLDS else f"They differ by {gap:.2g}.")


def _interval_below(low: float, high: float, bound: float, detail: str) -> Check:
    outcome = HOLDS if high <= bound else FAILS if low > bound else UNDECIDED
    return Check(outcome, "simulated", detail)


def mean_at_most(samples: ArrayLike, bound: float) -> Check:
    """Check that a mean is at most a bound, by Student's 99.9% interval.

    Parameters
    ----------
    samples : array_like
        Independent samples, such as one for each run.
    bound : float
        The limit on their expectation.

    Returns
    -------
    Check
        It is undecided if the interval contains the bound, or a sample is not finite.

    Examples
    --------
    >>> mean_at_most([0.9, 1.0, 1.1] * 10, 2).outcome
    'holds'
    """
    if not np.isfinite(samples).all():
        return Check(UNDECIDED, "simulated", "Some samples are not finite.")
    found = estimate(samples, LEVEL)
    detail = f"The mean is {found} (99.9%), and should be at most ${shown(float(bound))}$."
    return _interval_below(found.low, found.high, float(bound), detail)


def chance_at_most(events: ArrayLike, bound: float) -> Check:
    """Check that a probability is at most a bound, by Clopper and Pearson's 99.9% interval.

    Parameters
    ----------
    events : array_like of bool
        Whether the event happened in each of some independent runs.
    bound : float
        The limit on its probability.

    Returns
    -------
    Check
        It is undecided if the interval contains the bound.

    Examples
    --------
    >>> chance_at_most([False] * 1000, 0.01).outcome
    'holds'
    """
    count, total = int(np.count_nonzero(events)), int(np.size(events))
    allowed = f"its chance should be at most ${shown(float(bound))}$"
    detail = f"It happened in {count:,} of {total:,} runs, and {allowed}."
    return _interval_below(*proportion(count, total, LEVEL), float(bound), detail)


def matches(samples: ArrayLike, expected: float) -> Check:
    """Check that a closed form lies within the 99.9% interval of a simulated mean.

    Parameters
    ----------
    samples : array_like
        Independent samples.
    expected : float
        Their calculated expectation.

    Returns
    -------
    Check

    Examples
    --------
    >>> matches([0.9, 1.0, 1.1] * 10, 1).outcome
    'holds'
    """
    found = estimate(samples, LEVEL)
    gap = abs(found.mean - float(expected)) if np.isfinite(samples).all() else math.nan
    detail = f"The mean is {found} (99.9%), and the formula gives ${shown(float(expected))}$."
    return _interval_below(gap, gap, found.margin, detail)


def survives(bound: Bound, experiment: Experiment, **values: float | str) -> Check:
    """Check that a bound applies to an experiment, and that its simulation respects it.

    Parameters
    ----------
    bound : Bound
        The bound to test.
    experiment : Experiment
        What to simulate, as in `metats.check_bound`.
    **values : float or str
        The symbols that the experiment does not set, such as `delta`.

    Returns
    -------
    Check
        It is undecided if the bound does not apply, if the runs do not settle it at 99.9%, or
        if the quantity is so small that a bound of zero might pass too.

    Raises
    ------
    ValueError
        If a value is missing, or is one that the experiment sets.

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import fixed_arms_experiment
    >>> coin = fixed_arms_experiment([[1], [-1]], m=2, n=5, v=1, Sigma_star=1, runs=50)
    >>> survives(mt.get_bound("trivial"), coin).outcome
    'holds'
    """
    report = check_bound(bound, experiment, level=LEVEL, **bound.spelled(values))
    if report.status == "respected" and not report.ratio > 0:
        return Check(UNDECIDED, "simulated", "A bound of zero might pass this test too.")
    outcome = {"respected": HOLDS, "violated": FAILS}.get(report.status, UNDECIDED)
    return Check(outcome, "simulated", f"{capitalised(spelled_agent(report.summary))}.")


def meets(
    bound: Bound, point: Mapping[sp.Symbol, sp.Expr | float], experiment: Experiment
) -> Check:
    """Check that a point describes an experiment, and meets every hypothesis of a bound.

    Parameters
    ----------
    bound : Bound
        The bound whose hypotheses matter.
    point : dict
        A value for each of some symbols. Its ϑ must be the largest that can be certified.
    experiment : Experiment
        The instance, which supplies the other symbols.

    Returns
    -------
    Check
        If it fails, its detail says what is not met.

    Raises
    ------
    ValueError
        If neither the point nor the experiment gives a symbol that the bound needs.

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import fixed_arms_experiment
    >>> long_arms = fixed_arms_experiment([[2], [-2]], m=1, n=3, v=1, Sigma_star=1)
    >>> meets(mt.get_bound("trivial"), {}, long_arms).detail
    'contexts have length at most 1'
    """
    measured, given = symbol_values(experiment), {str(x): value for x, value in point.items()}
    for name in sorted(given.keys() & measured.keys()):
        if not math.isclose(float(given[name]), measured[name], rel_tol=1e-9):
            return Check(FAILS, "exact", f"The experiment has {name} = {measured[name]}.")
    theta = {"theta_max": given["theta"]} if "theta" in given else {}
    statuses = bound.evaluate(**measured | given | theta).hypotheses
    unmet = [name for name, status in statuses.items() if status != HOLDS]
    if unmet:
        return Check(FAILS, "exact", "; ".join(unmet))
    return Check(HOLDS, "exact", _instance(point, experiment))


def _instance(point: Mapping[sp.Symbol, sp.Expr | float], experiment: Experiment) -> str:
    """The numbers of a witness, as a sentence."""
    order = list(SYMBOLS.values())
    given = sorted(point, key=lambda x: order.index(x) if x in order else len(order))
    said = [f"${latex(x)}={shown(point[x])}$" for x in given]
    if np.shape(experiment.arms.vectors) == (2, 1):
        first, second = np.ravel(experiment.arms.vectors)
        return f"Take the two arms ${first:g}$ and ${second:g}$, with {listed(said)}."
    return f"Take {listed(said)}." if said else ""
