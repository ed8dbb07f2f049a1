"""The printed bounds against a second transcription, in plain floats."""

from math import log, pi, sqrt

import pytest
import sympy as sp

from metats.notation.symbols import SYMBOLS
from metats.theorems import printed
from metats.theorems.index import get_bound

m, n, k, d, s, v, delta, eps, theta = 7, 31, 4, 3, 5, 0.6, 0.02, 0.3, 0.11
low, high, top, mu_Q, mu_star = 1.7, 2.9, 0.8, 0.45, 1.3
POINT = {"m": m, "n": n, "k": k, "d": d, "s": s, "v": v, "delta": delta, "epsilon": eps}
POINT |= {"theta": theta, "lambda_min": low, "lambda_max": high, "lambda_Q": top}
POINT |= {"mu_Q_norm": mu_Q, "mu_star_norm": mu_star}

S = sqrt(1 / low) + sqrt((n - 1) / theta)
F = 2 / (175 * low)
envelope = (top - F) * (7 / 8) ** (s - 1) + F
L2, L4 = d * log(2 * d / delta), d * log(4 * d / delta)
u1 = mu_Q + v * sqrt(top * L2)
reach, last = u1 + v * sqrt(2 * log(n) / low), S * sqrt(2 * high / pi)
shared = 2 * m * v * S * sqrt(2 * log(n)) + m * k * v * sqrt(2 / (pi * low))
shared += 4 * m * k * v * (sqrt(1 / (2 * pi * low)) + u1)
meta_ts = 4 * k * (4 * log(m) * sqrt((top - F) * L4) + m * sqrt(F * L4)) * reach
gap = 2 * k / v * (mu_star + v * sqrt(2 * log(1 / delta) / low)) * last * eps


def mutants(expression):
    """The expression with one of its numbers, exponents included, raised by a hundredth."""
    if expression.is_Rational or expression is sp.pi:
        yield expression * sp.Rational(101, 100)
    for i, argument in enumerate(expression.args):
        for changed in mutants(argument):
            yield expression.func(*expression.args[:i], changed, *expression.args[i + 1 :])


def theorem_1(floor):
    return (
        shared
        + 2 * k * (4 * log(m) * sqrt((top - F) * L2) + m * sqrt(floor * L2)) * reach * last
    )


EXPECTED = {
    ("lemma-2", None): 2 * v * S * sqrt(2 * log(1 / delta))
    + n * k * delta * v * sqrt(2 / pi / low),
    ("lemma-3", None): gap + 4 * n * k * delta * v * (sqrt(1 / (2 * pi * low)) + mu_star),
    ("lemma-3", "proof"): gap + 4 * n * k * delta * (sqrt(v**2 / (2 * pi * low)) + mu_star),
    ("lemma-4", None): v * sqrt(envelope * L2),
    ("lemma-5", None): 2 * v * sqrt(envelope * L4),
    ("lemma-5", "proof"): 2 * v * sqrt(envelope * L4),
    ("lemma-6", None): S,
    ("theorem-1", None): theorem_1(F),
    ("theorem-1", "statement"): theorem_1(1 / (175 * low)),
    ("theorem-2", None): shared + meta_ts * last,
    ("theorem-2", "statement"): shared + meta_ts + last,
}


def test_every_printed_bound_is_covered():
    assert len(EXPECTED) == sum(map(len, printed.READINGS.values()))


@pytest.mark.parametrize(("name", "reading"), EXPECTED)
def test_the_bound_is_as_printed_and_no_mutant_is(name, reading):
    bound, expected = (
        get_bound(name, reading),
        pytest.approx(EXPECTED[name, reading], rel=1e-12),
    )
    assert bound(**POINT) == expected
    for constant, default in bound.constants.items():
        assert bound(**POINT, **{constant.name: default * sp.Rational(101, 100)}) != expected
    floats = {SYMBOLS[key]: sp.Float(value) for key, value in POINT.items()}
    survivors = [x for x in mutants(bound.formula()) if complex(x.xreplace(floats)) == expected]
    assert not survivors
