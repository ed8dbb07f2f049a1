"""Every kind of check, on something true and on its wrong twins."""

import numpy as np
import pytest
import sympy as sp
from sympy import Rational, erf, exp, log, sqrt

from metats.bounds.as_checks import meets
from metats.bounds.settings import fixed_arms_experiment
from metats.checks.algebra import identity, inequality
from metats.checks.check import Check, every
from metats.checks.exact import exact
from metats.checks.matrices import identity_matrix, matrix_identity, symmetric, vectors
from metats.checks.numeric import agree, numeric
from metats.checks.statistical import chance_at_most, matches, mean_at_most
from metats.notation import symbols
from metats.notebook import Claim
from metats.theorems import printed

x, y = sp.symbols("x y", nonnegative=True)
S, V, G = symmetric("S V G")
a, b = vectors("a b")
NAMED = {V: G - S.I}
DRAWS = np.random.default_rng(0).normal(1, 1, 2000)
TANGENT = sqrt(1 + 2 * y), 7 * y / 8
X = sp.MatrixSymbol("X", 2, symbols.d)

CASES = [
    ("holds", identity, ((x + y) ** 2, x**2 + 2 * x * y + y**2)),
    ("fails", identity, ((x + y) ** 2, x**2 + x * y + y**2)),
    ("fails", identity, (x, x * (1 + Rational(1, 10**20)))),
    ("fails", identity, (sp.Min(x, 1000), x)),
    ("undecided", identity, (sp.nan, sp.nan)),
    ("holds", inequality, (TANGENT[0], TANGENT[1] + Rational(101, 100))),
    ("holds", inequality, (TANGENT[0], TANGENT[1] + Rational(113, 112))),
    ("fails", inequality, (TANGENT[0], TANGENT[1] + 1)),
    ("fails", inequality, (TANGENT[0], TANGENT[1] + Rational(113, 112) - Rational(1, 10**9))),
    ("fails", inequality, (x, 1000)),
    ("undecided", inequality, (sqrt(x - 1), x)),
    ("holds", inequality, (x, y, {y: x + 1})),
    ("holds", matrix_identity, (G.I * S.I, (S * V + identity_matrix).I, NAMED)),
    ("fails", matrix_identity, (G.I * S.I, (V * S + identity_matrix).I, NAMED)),
    ("fails", matrix_identity, (S.I * G.I * S.I, (S * V + S).I, NAMED)),
    ("fails", matrix_identity, (S * V, V * S)),
    ("holds", matrix_identity, (a.T * S * V * b, b.T * V * S * a)),
    ("fails", matrix_identity, (a.T * S * V * b, b.T * S * V * a)),
    ("fails", matrix_identity, (x * S, y * S)),
    ("fails", matrix_identity, (X.T * (X * X.T).I * X, identity_matrix)),
    ("undecided", matrix_identity, ((S + V).I * S + (S + V).I * V, identity_matrix)),
    ("holds", exact, (sqrt(2), "<", Rational(3, 2))),
    ("fails", exact, (sqrt(2), "<", sqrt(2))),
    ("undecided", exact, (sqrt(-2), "<", 1)),
    ("holds", numeric, (1, 2, 0.5)),
    ("fails", numeric, (3, 2, 0.5)),
    ("undecided", numeric, (1.9, 2, 0.5)),
    ("undecided", numeric, (1, np.nan)),
    ("holds", agree, ([1, 2], [1, 2 + 1e-12])),
    ("fails", agree, ([1e-20, 2e-20], [1e-20, 2.1e-20])),
    ("undecided", agree, (np.nan, 1)),
    ("holds", mean_at_most, (DRAWS, 1.2)),
    ("fails", mean_at_most, (DRAWS, 0.8)),
    ("undecided", mean_at_most, (DRAWS, 1)),
    ("undecided", mean_at_most, (DRAWS, np.nan)),
    ("undecided", mean_at_most, ([*DRAWS, np.inf], 2)),
    ("holds", chance_at_most, (DRAWS > 1, 0.6)),
    ("fails", chance_at_most, (DRAWS > 1, 0.4)),
    ("undecided", chance_at_most, (DRAWS > 99, 1e-6)),
    ("holds", matches, (DRAWS, 1)),
    ("fails", matches, (DRAWS, 1.2)),
    ("holds", matches, (DRAWS > 1, 0.5)),
    ("fails", matches, (DRAWS > 1, 0.4)),
    ("holds", matches, (DRAWS > 99, 1e-19)),
    ("fails", matches, (DRAWS > 99, 0.1)),
    ("undecided", matches, (DRAWS > 1, np.nan)),
]


@pytest.mark.parametrize(("outcome", "check", "arguments"), CASES)
def test_outcomes(outcome, check, arguments):
    assert check(*arguments).outcome == outcome


def test_proof_by_derivative():
    assert inequality(log(1 + x), x, along=x).outcome == "holds"
    assert inequality(1 + x + x**2 / 2, exp(x), along=x).outcome == "holds"
    assert inequality(erf(x), x, along=x).outcome == "fails"
    assert inequality(x**2, 1000 * x, along=x).outcome == "fails"


def test_equality_is_not_strict_inequality():
    assert inequality(0, x, strict=True).outcome == "fails"


def test_floats_are_never_called_exact():
    with pytest.raises(TypeError):
        exact(0.1, "<", 1)
    with pytest.raises(TypeError):
        identity(0.5 * x, x / 2)


def test_a_conjunction_is_as_weak_as_its_weakest_part():
    proof, test = Check("holds", "symbolic"), Check("holds", "simulated")
    assert every(proof, test) == test
    assert every(proof, Check("undecided", "symbolic")).outcome == "undecided"
    assert every(Check("undecided", "symbolic"), Check("fails", "exact")).outcome == "fails"
    with pytest.raises(TypeError):
        every()
    with pytest.raises(TypeError):
        bool(proof)


def test_a_witness_must_meet_every_hypothesis_with_the_largest_theta():
    def outcome(length, theta):
        experiment = fixed_arms_experiment([[length], [-length]], m=1, n=3, v=0.5, Sigma_star=1)
        point = {symbols.theta: theta, symbols.delta: Rational(1, 2)}
        return meets(printed.LEMMA_2, point, experiment)

    assert outcome(1, Rational(3, 8)).outcome == "holds"
    assert outcome(1, Rational(1, 4)).outcome == "fails"
    with pytest.raises(ValueError, match="length at most 1"):
        Claim("lemma-2").witness(
            "Long arms", outcome(2, Rational(9, 8)), Check("fails", "exact")
        )
