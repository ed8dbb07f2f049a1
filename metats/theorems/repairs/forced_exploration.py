"""Meta-TSLB's regret when it forces q rounds in each task."""

from sympy import Piecewise, ceiling, log, sqrt

from metats.notation.quantity import shorthand
from metats.notation.symbols import (
    SPECTRUM,
    TWO_ARMS,
    UNIT_CONTEXTS,
    d,
    g,
    lambda_max,
    m,
    n,
    q,
    s,
    v,
)
from metats.theorems.shorthands import Gamma, M, kappa, rho_forced
from metats.theorems.theorem import theorem

_rho = shorthand("rho", r"\rho_g", "the share of an exact sight", g / (g + lambda_max))

# Only the proof has these.
first_tasks = shorthand(
    "first_tasks",
    "s_0",
    "the number of tasks that the proof gives up",
    ceiling((d + 2) / rho_forced),
)
early = shorthand(
    "early",
    r"\mathbf 1_{s\le s_0}",
    "whether a task is among those",
    Piecewise((1, s <= first_tasks), (0, True)),
)
late = shorthand(
    "late",
    r"\mathbf 1_{s>s_0}",
    "whether it comes after them",
    Piecewise((1, s > first_tasks), (0, True)),
)

_FORCING = {"forced rounds span the space": g > 0, "q is at most n": q <= n}

THEOREMS = [
    theorem(
        "forced-exploration",
        "The bound for forced exploration",
        "general",
        {
            "exploration": m * v * sqrt(kappa * n * Gamma),
            "learning": 2 * d * v * sqrt(n * Gamma) * (1 + log(m)) / _rho,
            "first tasks": n * ceiling((d + 2) / _rho) * M,
            "forced rounds": m * q * M,
        },
        hypotheses=UNIT_CONTEXTS | TWO_ARMS | SPECTRUM | _FORCING,
        agent="MetaTSLB",
    )
]
