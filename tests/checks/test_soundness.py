"""The symbolic checks, on the kinds of statement that SymPy gets wrong."""

import random

import pytest
import sympy as sp
from sympy import (
    Integral,
    Interval,
    Limit,
    Max,
    Min,
    Piecewise,
    Rational,
    Sum,
    Trace,
    ceiling,
    cos,
    erf,
    erfc,
    exp,
    floor,
    log,
    oo,
    pi,
    sin,
    sqrt,
)

from metats.checks.algebra import identity, inequality
from metats.checks.enclosure import enclose, iv
from metats.checks.matrices import identity_matrix, matrix_identity, symmetric, vectors
from metats.checks.signs import is_signed
from metats.notation.symbols import d

x, y, a, b = sp.symbols("x y a b", nonnegative=True)
p, q = sp.symbols("p q", positive=True)
m, n, i = sp.symbols("m n i", positive=True, integer=True)
t = sp.Symbol("t", real=True)
TINY = Rational(1, 10**6)
UNIT = {x: Interval(0, 1)}
MANY = sp.symbols("c:12", positive=True)

TRUE = [
    (log(1 + x), x),
    (exp(x) - 1, x * exp(x)),
    (exp(x**2) - 1, x**2 * exp(x**2)),
    (erf(x / sqrt(8)), x / sqrt(2 * pi)),
    (erf(x), 1),
    (Rational(1, 2) - x / sqrt(2 * pi), erfc(x / sqrt(2)) / 2),
    (erfc(x / sqrt(2)), exp(-(x**2) / 2)),
    (x * exp(-x), 1 / sp.E),
    (log(m), 1 + log(m)),
    (log(p), p - 1),
    (1 + t, exp(t)),
    (log(1 + a * x), a * x),
    (y * (exp(x**2 / p) - 1), y * x**2 / p * exp(x**2 / p)),
    (2 * a * b, a**2 + b**2),
    (sqrt(a * b), (a + b) / 2),
    (Min(a, b), a),
    (p * sqrt(Min(a, b)), p * sqrt(a)),
    (Max(a, b), a + b),
    (t, abs(t)),
    (x, ceiling(x)),
    (ceiling(x), x + 1),
    (floor(x), x),
    (Piecewise((x, x < 1), (x / 2, True)), x),
    (Min(*MANY[:3]) * sum(MANY), MANY[0] * sum(MANY)),
    (x, 2 * log(1 + x), UNIT),
    (x**2, x, UNIT),
    (exp(x), 1 + (sp.E - 1) * x, UNIT),
    (exp(x), 1 + x + x**2, UNIT),
    (2 * t / pi, sin(t), {t: Interval(0, pi / 2)}),
    (1 - t**2 / 2, cos(t), {t: Interval(-3, 3)}),
    (-log(1 - x), 2 * x, {x: Interval(0, Rational(1, 2))}),
    (0, log(1 / p), {p: Interval(0, 1)}),
    (1, 1 / (1 - x), {x: Interval.Ropen(0, 1)}),
    (log(x), x / 2, {x: Interval(2, oo)}),
    (exp(t), 1, {t: Interval(-oo, 0)}),
    (x**2, a * x, {x: Interval(0, a)}),
    (x * y, 1, {x: Interval(0, y), y: Interval(0, 1)}),
    (p, 3, {p: x + y, x: Interval(0, 1), y: Interval(1, 2)}),
    (p, 2, {p: y + 1, y: Interval(1, 1)}),
    (2, n, {n: Interval.open(1, oo)}),
    (0, (n - 2) * (n - 3), {n: Interval(1, 9)}),
    (i / n, 1, {i: Interval(1, n)}),
    (Sum(i, (i, 1, n)), n**2),
]
FALSE = [
    (TINY, 1 / (m + n)),
    (TINY**9, 1 / (m + n)),
    (TINY, 1 / (p + q + 1)),
    (TINY, Min(x, 1), {x: 1 / (m + n)}),
    (log(n), 60),
    (x, 10**100),
    (p / q, 10**9 + p**2 / q),
    (x * exp(-x), 1 / sp.E - TINY),
    (log(1 + x), x - x**2 / 2),
    (exp(-x), erfc(x) + TINY**3 * exp(-x) + Rational(9, 10) * exp(-x)),
    (sp.prod(MANY), 10**40 + sum(MANY)),
    (Max(*MANY[:3]), ceiling(MANY[0]) + sum(MANY[3:])),
    (x, 2 * log(1 + x), {x: Interval(0, 3)}),
    (x, 1 - TINY**9, UNIT),
    (x**2, a * x, {x: Interval(0, 2 * a)}),
    (n, 6, {n: Interval(2, 7)}),
    (Integral(exp(sin(t)), (t, 0, 1)), 1),
]


@pytest.mark.parametrize("case", TRUE, ids=str)
def test_true_inequalities_hold_unaided(case):
    assert inequality(*case).outcome == "holds"


@pytest.mark.parametrize("case", FALSE, ids=str)
def test_false_inequalities_fail(case):
    assert inequality(*case).outcome == "fails"


@pytest.mark.parametrize("case", [case for case in FALSE[:-1] if len(case) == 2], ids=str)
def test_the_prover_needs_no_search_to_refuse_them(case):
    assert not is_signed(case[1] - case[0], {})


def test_an_end_counts_only_if_it_is_closed():
    def outcome(left, right, span):
        return inequality(left, right, {x: span}, strict=True).outcome

    assert outcome(x, 1, Interval.Ropen(0, 1)) == "holds"
    assert outcome(x, 1, Interval(0, 1)) == "fails"
    assert outcome(log(1 + x), x, Interval.open(0, oo)) == "holds"
    assert outcome(log(1 + x), x, Interval(0, oo)) == "fails"
    assert outcome(x, x, Interval(0, 1)) == "fails"


def test_symbolic_ends_keep_the_symbols_own_range():
    assert inequality(0, x**3, {x: Interval(a - 5, a)}).outcome != "fails"
    assert inequality(a, x, {x: Interval(a, b)}).outcome == "holds"


NEAR = Rational(7321, 17)  # each gap below is negative only close to it


@pytest.mark.parametrize(
    "gap",
    [
        Piecewise((x, x < NEAR), (x - NEAR - TINY, True)),
        x - (NEAR + TINY) * sp.Heaviside(x - NEAR),
        1 + TINY / (NEAR - x),
        abs(x - NEAR) - TINY,
        sqrt((x - NEAR) ** 2) - TINY,
        Max(x - NEAR, NEAR - x) - TINY,
        x - floor(x / NEAR) * (NEAR + TINY / (1 + x)),
        sp.tan(x / NEAR) + 10**6,
        2 + TINY * log((x - NEAR) ** 2),
    ],
    ids=str,
)
def test_no_proof_crosses_a_jump_a_kink_or_a_pole(gap):
    assert not is_signed(gap, {}, along=x)
    assert not is_signed(gap, {x: Interval(0, 1000)}, along=x)
    assert inequality(0, gap, along=x).outcome != "holds"


WAVE = Integral(abs(sin(2 * t)), (t, 0, 2 * pi))


@pytest.mark.parametrize(
    ("outcome", "case"),
    [
        ("holds", (WAVE, 4)),
        ("fails", (WAVE, 2)),
        ("holds", (Integral(abs(cos(3 * t)), (t, 0, pi)), 2)),
        ("holds", (Integral(exp(-p * t), (t, 0, oo)), 1 / p)),
        ("holds", (Integral(exp(-(t**2)), (t, -oo, oo)), sqrt(pi))),
        ("holds", (Sum(1 / i**2, (i, 1, oo)), pi**2 / 6)),
        ("holds", (Sum(i**2, (i, 1, n)), n * (n + 1) * (2 * n + 1) / 6)),
        ("fails", (Sum(i**2, (i, 1, n)), n**3)),
        ("undecided", (Sum((-1) ** i, (i, 1, oo)), -Rational(1, 2))),
        ("holds", (Limit((1 + a / p) ** p, p, oo), exp(a))),
        ("holds", (Limit(sin(t) / t, t, 0, "+-"), 1)),
        ("fails", (Limit(log(1 + p) / p, p, 0), 2)),
        ("undecided", (Limit(sin(p), p, oo), 0)),
        ("holds", (1 - erf(x), erfc(x))),
        ("holds", (Min(x, 1), x, UNIT)),
        ("holds", (sp.asinh(x) * (1 + x), sp.asinh(x) + x * sp.asinh(x))),
        ("fails", (sp.asinh(x), x)),
        ("fails", (Max(x, TINY**3), x + Piecewise((TINY**3, sp.Eq(x, 0)), (0, True)))),
    ],
    ids=str,
)
def test_identities(outcome, case):
    assert identity(*case).outcome == outcome


@pytest.mark.parametrize(
    "term", [Integral(t, (t, 0, x)), Sum(i, (i, 1, n)), Limit(p / (1 + p), p, oo)], ids=str
)
def test_a_wrong_closed_form_is_not_believed(term, monkeypatch):
    wrong = term.doit() * (1 + TINY)
    monkeypatch.setattr("metats.checks.calculus.closed_form", lambda _: wrong)
    assert identity(term, wrong).outcome != "holds"


A, B = (sp.MatrixSymbol(name, d, d) for name in "AB")
(S,), (u,) = symmetric("S"), vectors("u")


@pytest.mark.parametrize(
    ("outcome", "left", "right"),
    [
        ("holds", Trace(A * B) * A, Trace(B * A) * A),
        ("holds", Trace(A.T * B), Trace(B.T * A)),
        ("holds", Trace(S * A * S.I + B), Trace(A) + Trace(B)),
        ("holds", Trace(u * u.T * S), Trace(u.T * S * u)),
        ("holds", Trace(identity_matrix) * A, d * A),
        ("holds", exp(Trace(A * B)) * A, exp(Trace(B * A)) * A),
        ("fails", Trace(A * B) * A, Trace(A) * Trace(B) * A),
        ("fails", Trace(A * B * S), Trace(B * A * S)),
        ("undecided", Trace(identity_matrix) * A, 3 * A),
        ("undecided", sp.Determinant(A + B) * A, sp.Determinant(A.T + B.T) * A),
        ("fails", sp.Determinant(A + B), sp.Determinant(A) + sp.Determinant(B)),
        ("fails", A[0, 1] * A, A[1, 0] * A),
        ("undecided", S[0, 1] * A, S[1, 0] * A),
        ("undecided", (sin(x) ** 2 + cos(x) ** 2) * A, A),
        ("undecided", sp.HadamardProduct(A, B + S), sp.HadamardProduct(B + S, A)),
        ("undecided", (u * u.T).I * A, A),
    ],
    ids=str,
)
def test_scalar_functions_of_matrices(outcome, left, right):
    assert matrix_identity(left, right).outcome == outcome


@pytest.mark.parametrize(
    ("error", "message", "case"),
    [
        (ValueError, "neither side", (x, 1, {y: 1})),
        (ValueError, "named x", (x, sp.Symbol("x"))),
        (ValueError, "named x", (x, 1, {sp.Symbol("x"): Interval(0, 1)})),
        (ValueError, "empty", (x, 1, {x: Interval(1, 0)})),
        (ValueError, "empty", (x, 1, {x: Interval(-2, -1)})),
        (ValueError, "empty", (n, 1, {n: Interval.open(1, 2)})),
        (ValueError, "circle", (x, y, {x: Interval(0, y), y: Interval(0, x)})),
        (TypeError, "floats", (x, 1, {x: Interval(0, 0.5)})),
        (TypeError, "one Interval", (x, 1, {x: sp.FiniteSet(1, 2)})),
        (TypeError, "text", ("1/0", x)),
        (TypeError, "text", (x, 1, {x: "1/0"})),
        (TypeError, "text", (x, 1, {"x": 1})),
        (TypeError, "expressions", (x, 1, {x: (0, 1)})),
        (TypeError, "expressions", (x < 1, 1)),
        (TypeError, "matrix_identity", (A, B)),
    ],
    ids=str,
)
@pytest.mark.parametrize("check", [identity, inequality])
def test_bad_input(check, error, message, case):
    with pytest.raises(error, match=message):
        check(*case)


def test_bad_matrix_input():
    with pytest.raises(TypeError, match="text"):
        matrix_identity("A", A)
    with pytest.raises(ValueError, match="shapes"):
        matrix_identity(A, u)
    with pytest.raises(ValueError, match="neither side"):
        matrix_identity(A, A, {B: A})
    with pytest.raises(ValueError, match="named S"):
        matrix_identity(S, sp.MatrixSymbol("S", d, d))


def random_formula(rng, depth=3):
    if not depth:
        return rng.choice([x, x, p, n, Rational(rng.randint(1, 9), rng.randint(1, 9))])
    f, g = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(
        [
            lambda: f + g,
            lambda: f - g,
            lambda: f * g,
            lambda: f / (1 + g**2),
            lambda: exp(-f),
            lambda: log(1 + f**2),
            lambda: sqrt(1 + f**2),
            lambda: erf(f),
            lambda: Min(f, g),
            lambda: Max(f, g),
            lambda: ceiling(f),
        ]
    )()


@pytest.mark.parametrize("seed", range(40))
def test_a_random_false_inequality_never_holds(seed):
    """Each is false by a hair at a hidden point, as SymPy's own arithmetic confirms."""
    rng = random.Random(seed)
    formula = random_formula(rng)
    hidden = {
        x: Rational(rng.randint(0, 300), 101),
        p: Rational(rng.randint(1, 300), 103),
        n: 2,
    }
    value = formula.subs(hidden).evalf(40)
    box = {symbol: enclose(sp.S(number), {}) for symbol, number in hidden.items()}
    assert abs(enclose(formula, box) - iv.mpf(str(value))).b < 1e-30 * (1 + abs(float(value)))
    floor_ = Rational(str(value)) + TINY**2 * (1 + ceiling(abs(value)))
    where = {x: Interval(0, 3)} if seed % 2 and formula.has(x) else {}
    assert not is_signed(formula - floor_, where)
    assert inequality(floor_, formula, where).outcome != "holds"


def test_a_check_repeats_itself():
    first = inequality(x * y * exp(-x - y), Rational(1, 8) + TINY)
    sp.core.cache.clear_cache()
    assert inequality(x * y * exp(-x - y), Rational(1, 8) + TINY) == first
