"""AdaTS's regret, for any short contexts."""

from sympy import log, sqrt

from metats.notation.symbols import (
    SPECTRUM,
    TWO_ARMS,
    UNIT_CONTEXTS,
    d,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    n,
    v,
)
from metats.theorems.shorthands import TASK_INFORMATION, concavity, kappa
from metats.theorems.theorem import theorem

_INFORMATION = m * TASK_INFORMATION + d * log(1 + m * lambda_max * lambda_Q)
_WIDEST_PRIOR = 1 / lambda_min + lambda_Q

THEOREMS = [
    theorem(
        "ada-ts",
        "The bound for AdaTS",
        "general",
        {"bound": v * sqrt(kappa * m * n * concavity(_WIDEST_PRIOR) * _INFORMATION)},
        hypotheses=UNIT_CONTEXTS | TWO_ARMS | SPECTRUM,
        agent="AdaTS",
    )
]
