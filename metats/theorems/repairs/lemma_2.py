"""Lemma 2, repaired: regret in one task with the true prior."""

from sympy import sqrt

from metats.notation.symbols import ASSUMPTION_1, TWO_ARMS, UNIT_CONTEXTS, n, v
from metats.theorems.shorthands import Gamma, T_n, kappa
from metats.theorems.theorem import theorem

THEOREMS = [
    theorem(
        "lemma-2-repaired",
        "Lemma 2, repaired",
        "assumption-1",
        {"bound": v * T_n},
        hypotheses=UNIT_CONTEXTS | TWO_ARMS | ASSUMPTION_1,
        agent="OracleTS",
    ),
    theorem(
        "lemma-2-repaired",
        "Lemma 2, repaired",
        "general",
        {"bound": v * sqrt(kappa * n * Gamma)},
        hypotheses=UNIT_CONTEXTS | TWO_ARMS,
        agent="OracleTS",
    ),
]
