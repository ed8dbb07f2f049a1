"""What a check returns, and the checks that need no algebra."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from metats.simulation.experiment import Experiment
from metats.simulation.summary import estimate, proportion
from metats.theory.bound import Bound
from metats.theory.measure import check_bound
from metats.theory.settings import symbol_values

HOLDS, FAILS, UNDECIDED = "holds", "fails", "undecided"
EVIDENCE = ("exact", "symbolic", "cited", "numeric", "simulated")  # strongest first
LEVEL = 0.999


@dataclass(frozen=True)
class Check:
    """An outcome, the kind of evidence for it, and what a reader needs to see of it."""

    outcome: str
    evidence: str
    detail: str = ""

    def __bool__(self) -> bool:
        raise TypeError("a check has three outcomes: compare its .outcome")


def every(*checks: Check) -> Check:
    """Fails if any check fails; holds only if all do, on the weakest of their evidence."""
    if not checks or not all(isinstance(check, Check) for check in checks):
        raise TypeError("a step needs one or more checks")
    outcome = next(o for o in (FAILS, UNDECIDED, HOLDS) if any(c.outcome == o for c in checks))
    deciding = [check for check in checks if check.outcome == outcome]
    evidence = max((check.evidence for check in deciding), key=EVIDENCE.index)
    details = dict.fromkeys(check.detail for check in deciding if check.detail)
    return Check(outcome, evidence, " ".join(details))


def shown(value: sp.Expr | float) -> str:
    """A short fraction as it is, and anything else to four digits, in LaTeX."""
    value = sp.sympify(value, strict=True)
    if value.is_Rational and max(abs(value.p), value.q) < 1000:
        return str(value)
    if not value.is_finite:
        return sp.latex(value)
    mantissa, _, exponent = f"{float(value):.4g}".partition("e")
    return mantissa + (rf"\times10^{{{int(exponent)}}}" if exponent else "")


def cited(fact: str) -> Check:
    """A named textbook fact, taken on trust."""
    return Check(HOLDS, "cited", f"Taken on trust: {fact}.")


def exact(left: sp.Expr | int, relation: str, right: sp.Expr | int, show: bool = True) -> Check:
    """Compare two closed forms, which must contain no float."""
    left, right = sp.sympify(left, strict=True), sp.sympify(right, strict=True)
    if left.has(sp.Float) or right.has(sp.Float) or (left - right).free_symbols:
        raise TypeError("an exact check takes numbers without floats; use numeric")
    if (
        left.has(sp.nan)
        or right.has(sp.nan)
        or False in (left.is_extended_real, right.is_extended_real)
    ):
        return Check(UNDECIDED, "exact", "One side is not a real number.")
    truth = sp.Rel(left, right, relation)
    if truth not in (sp.true, sp.false):
        truth = sp.Rel(sp.simplify(left - right), 0, relation)
    if truth not in (sp.true, sp.false):
        return Check(UNDECIDED, "exact", "SymPy could not compare the two sides.")
    sign = {"<=": r"\le", ">=": r"\ge", "==": "="}.get(relation, relation)
    sentence = f"${shown(left)} {sign} {shown(right)}$"
    if truth:
        return Check(HOLDS, "exact", f"Here {sentence}." if show else "")
    return Check(FAILS, "exact", f"It would need {sentence}.")


def numeric(value: float, bound: float, error: float = 0.0) -> Check:
    """value ≤ bound, for a computed value that is known to within `error`."""
    value, bound = float(value), float(bound)
    outcome = HOLDS if value + error <= bound else FAILS if value - error > bound else UNDECIDED
    return Check(outcome, "numeric", f"Computed ${shown(value)}$ against ${shown(bound)}$.")


def agree(ours: ArrayLike, theirs: ArrayLike, tolerance: float = 1e-9) -> Check:
    """Two computations of the same numbers match, relative to the largest of them."""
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
    """The mean of independent samples is at most `bound`, at 99.9% confidence."""
    if not np.isfinite(samples).all():
        return Check(UNDECIDED, "simulated", "Some samples are not finite.")
    found = estimate(samples, LEVEL)
    detail = f"Simulated {found} (99.9%) against ${shown(float(bound))}$."
    return _interval_below(found.low, found.high, float(bound), detail)


def chance_at_most(events: ArrayLike, bound: float) -> Check:
    """The probability of an event is at most `bound`, at 99.9% confidence."""
    count, total = int(np.count_nonzero(events)), int(np.size(events))
    detail = f"It happened in {count:,} of {total:,} runs, against ${shown(float(bound))}$."
    return _interval_below(*proportion(count, total, LEVEL), float(bound), detail)


def matches(samples: ArrayLike, expected: float) -> Check:
    """A closed form lies within the 99.9% interval of the simulated mean."""
    found = estimate(samples, LEVEL)
    gap = abs(found.mean - float(expected)) if np.isfinite(samples).all() else math.nan
    detail = f"Simulated {found} (99.9%); calculated ${shown(float(expected))}$."
    return _interval_below(gap, gap, found.margin, detail)


def survives(bound: Bound, experiment: Experiment, **values: float | str) -> Check:
    """The bound applies to the experiment, and its simulation respects it."""
    report = check_bound(bound, experiment, level=LEVEL, **values)
    outcome = {"respected": HOLDS, "violated": FAILS}.get(report.status, UNDECIDED)
    return Check(outcome, "simulated", f"{report.summary[0].upper()}{report.summary[1:]}.")


def meets(
    bound: Bound, point: Mapping[sp.Symbol, sp.Expr | float], experiment: Experiment
) -> Check:
    """`point` describes the experiment, with its largest ϑ, and meets every hypothesis."""
    measured, given = symbol_values(experiment), {str(x): value for x, value in point.items()}
    for name in sorted(given.keys() & measured.keys()):
        if not math.isclose(float(given[name]), measured[name], rel_tol=1e-9):
            return Check(FAILS, "exact", f"The experiment has {name} = {measured[name]}.")
    theta = {"theta_max": given["theta"]} if "theta" in given else {}
    statuses = bound.evaluate(**measured | given | theta).hypotheses
    unmet = [name for name, status in statuses.items() if status != HOLDS]
    return Check(FAILS if unmet else HOLDS, "exact", "; ".join(unmet))
