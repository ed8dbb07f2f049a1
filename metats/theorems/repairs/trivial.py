"""What an agent can lose at worst, whatever it pulls."""

from metats.notation.symbols import UNIT_CONTEXTS, m, n
from metats.theorems.shorthands import M
from metats.theorems.theorem import theorem

THEOREMS = [
    theorem(
        "trivial",
        "The trivial bound",
        "general",
        {"bound": m * n * M},
        hypotheses=UNIT_CONTEXTS,
        agent="MetaTSLB",
    )
]
