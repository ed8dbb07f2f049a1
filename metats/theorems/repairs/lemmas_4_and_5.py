"""Lemmas 4 and 5, repaired: a radius around the prior mean that holds μ*."""

from sympy import sqrt

from metats.notation.symbols import ASSUMPTION_1, CONFIDENCE, SPECTRUM, delta, m, v
from metats.theorems.shorthands import envelope, tau
from metats.theorems.theorem import Theorem, theorem


def _radius(number: int, agent: str, alpha: int) -> Theorem:
    return theorem(
        f"lemma-{number}-repaired",
        f"Lemma {number}, repaired",
        "assumption-1",
        {"radius": v * sqrt(alpha * envelope * tau)},
        hypotheses=ASSUMPTION_1 | CONFIDENCE | SPECTRUM,
        agent=agent,
        quantity="prior error",
        failure_probability=m * delta,
    )


THEOREMS = [_radius(4, "MetaTSLB", 1), _radius(5, "MetaTS", 2)]
