"""Lemma 3, repaired: the gap in reward between two prior means."""

from sympy import Rational, sqrt

from metats.notation.symbols import SPECTRUM, UNIT_CONTEXTS, d, lambda_min, mu_star_norm, n, v
from metats.theorems.shorthands import D
from metats.theorems.theorem import theorem

_ROOT_MEAN_SQUARE = sqrt(mu_star_norm**2 + v**2 * d / lambda_min)  # of the task's parameter

THEOREMS = [
    theorem(
        "lemma-3-repaired",
        "Lemma 3, repaired",
        "general",
        {"bound": Rational(2, 3) * (n + 1) ** Rational(3, 2) * D * _ROOT_MEAN_SQUARE},
        hypotheses=UNIT_CONTEXTS | SPECTRUM,
        agent="OracleTS",
        quantity="reward gap",
    )
]
