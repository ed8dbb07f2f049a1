"""Regret in one task, from a prior mean that is wrong by at most ε."""

from sympy import exp, pi, sqrt

from metats.notation.symbols import ASSUMPTION_1, SPECTRUM, TWO_ARMS, UNIT_CONTEXTS, n, v
from metats.theorems.shorthands import D, Gamma, K, T_n, kappa
from metats.theorems.theorem import theorem

THEOREMS = [
    theorem(
        "wrong-mean",
        "The wrong-mean bound",
        "assumption-1",
        {"exploration": v * T_n, "wrong mean": sqrt(2 / pi) * v * K * D**2},
        hypotheses=UNIT_CONTEXTS | TWO_ARMS | ASSUMPTION_1 | SPECTRUM,
        agent="OracleTS",
    ),
    theorem(
        "wrong-mean",
        "The wrong-mean bound",
        "general",
        {
            "exploration": v * sqrt(kappa * n * Gamma),
            "wrong mean": v * sqrt(n * Gamma) * D * sqrt(exp(D**2) - 1),
        },
        hypotheses=UNIT_CONTEXTS | TWO_ARMS | SPECTRUM,
        agent="OracleTS",
    ),
]
