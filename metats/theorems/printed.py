"""The paper's bounds as printed. Where it has two readings, the first is the default.

The default is the kinder to the paper. Where that depends on the values, it is the statement
for Lemma 3, and for Theorem 2 the product that its proof gives.
"""

from sympy import Expr, Rational, Symbol, log, pi, sqrt

from metats.bounds.bound import Bound
from metats.notation.quantity import Quantity
from metats.notation.symbols import (
    ASSUMPTION_1,
    CONFIDENCE,
    SPECTRUM,
    UNIT_CONTEXTS,
    d,
    delta,
    epsilon,
    k,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    mu_Q_norm,
    mu_star_norm,
    n,
    s,
    v,
)
from metats.theorems.shorthands import S_n
from metats.theorems.theorem import leading

floor = Quantity("floor", r"c_{\mathrm{floor}}")
rate = Quantity("rate", r"c_{\mathrm{rate}}")
intercept = Quantity("intercept", r"c_{\mathrm{int}}")
tail = Quantity("tail", r"c_{\mathrm{tail}}")
log_sum = Quantity("log_sum", r"c_{\mathrm{sum}}")
power = Quantity("power", r"c_{\mathrm{power}}")
PRINTED = {
    floor: Rational(2, 175),
    rate: Rational(7, 8),
    intercept: Rational(101, 100),  # only the proof of Lemma 4 has it
    tail: 1,
    log_sum: 4,
    power: Rational(1, 2),
    leading: 2,
}

envelope = Quantity("envelope", r"\bar x_s")
u1, u2, u3, u4, u5 = (Quantity(f"u{i}", f"u_{i}") for i in range(1, 6))

WIDTH_SUM = {S_n: S_n.definition}
_ENVELOPE = {envelope: (lambda_Q - floor / lambda_min) * rate ** (s - 1) + floor / lambda_min}
_WIDE_META_PRIOR = {"lambda_Q is at least floor / lambda_min": lambda_Q >= floor / lambda_min}
_ONE_TASK = UNIT_CONTEXTS | ASSUMPTION_1 | CONFIDENCE


def _constants(*symbols: Symbol) -> dict[Symbol, Expr]:
    return {symbol: PRINTED[symbol] for symbol in symbols}


def _radius(variance: Expr, union: int) -> Expr:
    return sqrt(tail * d * variance * log(union * d / delta))


def _lemma_3(mean_in_tail: Expr) -> Bound:
    reach = mu_star_norm + v * sqrt(2 * log(1 / delta) / lambda_min)
    return Bound(
        "lemma-3",
        {
            "divergence": 2 * k / v * reach * S_n * sqrt(2 / pi) * lambda_max**power * epsilon,
            "tail": 4 * n * k * delta * (v * sqrt(1 / (2 * pi * lambda_min)) + mean_in_tail),
        },
        hypotheses=_ONE_TASK | SPECTRUM,
        constants=_constants(power),
        definitions=WIDTH_SUM,
        quantity="reward gap",
        agent="OracleTS",
    )


def _concentration(name: str, radius: Expr, quantity: str, agent: str) -> Bound:
    return Bound(
        name,
        radius,
        hypotheses=UNIT_CONTEXTS | CONFIDENCE | _WIDE_META_PRIOR,
        constants=_constants(floor, rate, tail),
        definitions=_ENVELOPE,
        quantity=quantity,
        agent=agent,
        failure_probability=m * delta,
    )


def _theorem(name: str, agent: str, learning: Expr, radii: dict[Symbol, Expr]) -> Bound:
    return Bound(
        name,
        {
            "exploration": leading * m * v * S_n * sqrt(2 * log(n)),
            "exploration tail": m * k * v * sqrt(2 / (pi * lambda_min)),
            "learning": learning,
            "learning tail": 4 * m * k * v * (sqrt(1 / (2 * pi * lambda_min)) + u1),
        },
        hypotheses=_ONE_TASK | SPECTRUM | _WIDE_META_PRIOR,
        constants=_constants(leading, floor, tail, log_sum, power),
        definitions=WIDTH_SUM | {u1: mu_Q_norm + v * _radius(lambda_Q, 2)} | radii,
        agent=agent,
        failure_probability=(m + 1) * delta,
    )


_REACH = u1 + v * sqrt(2 * log(n) / lambda_min)
_SENSITIVITY = S_n * sqrt(2 / pi) * lambda_max**power
_ABOVE_FLOOR = lambda_Q - floor / lambda_min


def _theorem_1(floor_in_u3: Expr) -> Bound:
    learning = 2 * k * (log_sum * log(m) * u2 + m * u3) * _REACH * _SENSITIVITY
    radii = {u2: _radius(_ABOVE_FLOOR, 2), u3: _radius(floor_in_u3 / lambda_min, 2)}
    return _theorem("theorem-1", "MetaTSLB", learning, radii)


_DRIFT = 4 * k * (log_sum * log(m) * u4 + m * u5) * _REACH
_RADII = {u4: _radius(_ABOVE_FLOOR, 4), u5: _radius(floor / lambda_min, 4)}

LEMMA_2 = Bound(
    "lemma-2",
    {
        "exploration": leading * v * S_n * sqrt(2 * log(1 / delta)),
        "tail": n * k * delta * v * sqrt(2 / (pi * lambda_min)),
    },
    hypotheses=_ONE_TASK,
    constants=_constants(leading),
    definitions=WIDTH_SUM,
    agent="OracleTS",
)
LEMMA_3 = _lemma_3(v * mu_star_norm)
LEMMA_4 = _concentration("lemma-4", v * _radius(envelope, 2), "meta error", "MetaTSLB")
LEMMA_5 = _concentration("lemma-5", 2 * v * _radius(envelope, 4), "meta error", "MetaTS")
LEMMA_6 = Bound(
    "lemma-6", WIDTH_SUM[S_n], hypotheses=ASSUMPTION_1, quantity="width sum", agent="OracleTS"
)
THEOREM_1 = _theorem_1(floor)
THEOREM_2 = _theorem("theorem-2", "MetaTS", _DRIFT * _SENSITIVITY, _RADII)

READINGS = {
    "lemma-2": {"statement": LEMMA_2},
    "lemma-3": {"statement": LEMMA_3, "proof": _lemma_3(mu_star_norm)},
    "lemma-4": {"statement": LEMMA_4},
    "lemma-5": {
        "statement": LEMMA_5,
        "proof": _concentration("lemma-5", LEMMA_5.terms["bound"], "prior error", "MetaTS"),
    },
    "lemma-6": {"statement": LEMMA_6},
    "theorem-1": {"proof": THEOREM_1, "statement": _theorem_1(floor / 2)},
    "theorem-2": {
        "proof": THEOREM_2,
        "statement": _theorem("theorem-2", "MetaTS", _DRIFT + _SENSITIVITY, _RADII),
    },
}
