"""The paper's argument with its arithmetic corrected: each constant follows from earlier ones.

These are not proved bounds. They keep the paper's assumption that every task is informative,
and the theorems keep Lemma 3's coupling.
"""

from sympy import Expr, Rational, Symbol, log, sqrt

from metats.bounds.bound import Bound
from metats.notation.quantity import Quantity
from metats.notation.symbols import m, v
from metats.theorems import printed
from metats.theorems.printed import PRINTED, floor, log_sum, power, tail, u1

# These may be negative, so that any line that is wrong fails a hypothesis.
rate = Quantity("rate", printed.rate.latex, real=True)
intercept = Quantity("intercept", printed.intercept.latex, real=True)
gain = Quantity("gain", r"c_{\mathrm{gain}}", positive=True)
draw = Quantity("draw", r"c_{\mathrm{draw}}")
task_sum = Quantity("task_sum", "G_m")

_CONTRACTION = {
    rate: PRINTED[printed.rate],
    intercept: PRINTED[printed.intercept],
    gain: Rational(1, 2),
}
_CORRECTED = {tail: 2, power: 1}
_TRIANGLE = 2  # the printed Lemma 5 and Theorem 2 contain this factor
_FLOOR = {floor: (intercept - 1) / (2 * gain * (1 - rate))}
_SERIES = {task_sum: (1 - rate ** (m / 2)) / (1 - sqrt(rate))}
_VALID = {
    "rate is above 0": rate > 0,
    "rate is below 1": rate < 1,
    "the tangent line lies above the root": 2 * rate * intercept >= 1 + rate**2,
    "gain is below 1": gain < 1,
}


def _derived(bound: Bound, terms: dict[str, Expr], series: dict[Symbol, Expr]) -> Bound:
    """A printed bound with new terms, in which the floor is no longer a free constant."""
    replaced = (floor, log_sum, printed.rate)
    kept = {x: _CORRECTED.get(x, c) for x, c in bound.constants.items() if x not in replaced}
    drawn = {draw: _TRIANGLE} if bound.agent == "MetaTS" else {}
    return Bound(
        bound.name,
        terms,
        hypotheses=bound.hypotheses | _VALID,
        constants=_CONTRACTION | kept | drawn,
        definitions=bound.definitions | series | _FLOOR,
        quantity=bound.quantity,
        agent=bound.agent,
        failure_probability=bound.failure_probability,
    )


def _widened(bound: Bound, term: str) -> Expr:
    """A term that is proportional to the radius, with Meta-TS's factor named."""
    return bound.terms[term] * (draw / _TRIANGLE if bound.agent == "MetaTS" else 1)


def _lemma(bound: Bound) -> Bound:
    return _derived(bound, {"bound": _widened(bound, "bound")}, {})


def _theorem(bound: Bound) -> Bound:
    changed = {
        "learning": _widened(bound, "learning").subs(log_sum, task_sum / log(m)),
        "learning tail": bound.terms["learning tail"].subs(u1, u1 / v),
    }
    return _derived(bound, bound.terms | changed, _SERIES)


READINGS = printed.READINGS | {
    name: printed.READINGS[name] | {"derived": derive(printed.READINGS[name][source])}
    for name, source, derive in [
        ("lemma-4", "statement", _lemma),
        ("lemma-5", "proof", _lemma),
        ("theorem-1", "proof", _theorem),
        ("theorem-2", "proof", _theorem),
    ]
}
