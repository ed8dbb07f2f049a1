"""Meta-TSLB's regret is of order m log n when the model and ϑ stay fixed."""

from sympy import Max, Min, log, pi, sqrt

from metats.notation.quantity import shorthand
from metats.notation.symbols import (
    ASSUMPTION_1,
    SPECTRUM,
    TWO_ARMS,
    UNIT_CONTEXTS,
    d,
    k,
    lambda_max,
    lambda_min,
    m,
    n,
    theta,
    v,
)
from metats.theorems.shorthands import W_m, beta_floor, weight
from metats.theorems.theorem import theorem

H_n = shorthand(
    "H_n",
    r"n_{\mathrm{eff}}",
    r"a bound on the sum of the $\gamma_t$",
    1 + lambda_max * log(2 * n - 1) / (4 * theta),
)
G_0 = shorthand(
    "G_0",
    r"\mathcal G_0",
    "a bound on what the prior's noise adds to the best reward",
    v * sqrt(Min(d, 2 * log(k)) / lambda_min),
)

# Only the proof has these.
share = shorthand(
    "share",
    r"\gamma_t",
    "the share of the prior's variance that Assumption 1 can leave",
    Min(1, lambda_max / beta_floor),
    positive=True,
)
tuned = shorthand(
    "tuned",
    "u_*",
    "the value of $u$ in the logarithmic bound",
    Max(0, 1 / sqrt(2 * share * d * weight) - 1),
)

THEOREMS = [
    theorem(
        "logarithmic",
        "The logarithmic bound",
        "assumption-1",
        {
            "exploration": 2 * m * G_0 * H_n,
            "learning": (G_0 + v / sqrt(2 * pi * lambda_min)) * d * W_m * H_n,
        },
        hypotheses=UNIT_CONTEXTS | TWO_ARMS | ASSUMPTION_1 | SPECTRUM,
        agent="MetaTSLB",
    )
]
