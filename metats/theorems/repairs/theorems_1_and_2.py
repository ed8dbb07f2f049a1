"""Theorems 1 and 2, repaired: total regret, averaged over μ* or given it."""

from sympy import Expr, pi, sqrt

from metats.notation.symbols import (
    ASSUMPTION_1,
    CONFIDENCE,
    SPECTRUM,
    TWO_ARMS,
    UNIT_CONTEXTS,
    d,
    delta,
    m,
    v,
)
from metats.theorems.shorthands import K, T_n, W_m, tau
from metats.theorems.theorem import Theorem, theorem

_HYPOTHESES = UNIT_CONTEXTS | TWO_ARMS | ASSUMPTION_1 | SPECTRUM


def _terms(alpha: int, size: Expr) -> dict[str, Expr]:
    """`size` stands for a χ² variable: it is its mean, or a level that it seldom exceeds."""
    return {"exploration": m * v * T_n, "learning": alpha * sqrt(2 / pi) * v * K * size * W_m}


def _readings(number: int, agent: str, alpha: int) -> list[Theorem]:
    name = f"theorem-{number}-repaired"
    title = f"Theorem {number}, repaired"
    return [
        theorem(name, title, "average", _terms(alpha, d), hypotheses=_HYPOTHESES, agent=agent),
        theorem(
            name,
            title,
            "conditional",
            _terms(alpha, tau),
            hypotheses=_HYPOTHESES | CONFIDENCE,
            agent=agent,
            failure_probability=delta,
        ),
    ]


THEOREMS = [*_readings(1, "MetaTSLB", 1), *_readings(2, "MetaTS", 2)]
