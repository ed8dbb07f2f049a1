"""The shorthands that several repaired bounds, or their proofs, share."""

from sympy import Eq, Expr, Max, Min, Piecewise, log, sqrt

from metats.notation.quantity import shorthand
from metats.notation.symbols import (
    d,
    delta,
    epsilon,
    g,
    k,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    mu_Q_norm,
    n,
    s,
    t,
    theta,
    v,
)


def concavity(x: Expr) -> Expr:
    """The least c such that y ≤ c log(1 + y) for all y from 0 to x.

    Parameters
    ----------
    x : sympy.Expr
        The end of the range.

    Examples
    --------
    >>> concavity(1)
    1/log(2)
    """
    return x / log(1 + x)


# Within one task.

S_n = shorthand(
    "S_n",
    "S_n",
    "Lemma 6's bound on the sum of the widths",
    sqrt(1 / lambda_min) + sqrt((n - 1) / theta),
)
beta_floor = shorthand(
    "beta_floor",
    r"\underline\beta_t",
    r"the floor that Assumption 1 and the prior put under $\beta_t$",
    Max(lambda_min, 4 * theta * (t - 1)),
    positive=True,
)
kappa = shorthand(
    "kappa", r"\kappa", "what a round pays for having many arms", Min(d, 2 + 2 * log(k / 2))
)
TASK_INFORMATION = d * log(1 + n / (d * lambda_min))
Gamma = shorthand(
    "Gamma",
    r"\Gamma_n",
    "a bound on a task's sum of squared widths",
    concavity(1 / lambda_min) * TASK_INFORMATION,
)
T_n = shorthand(
    "T_n",
    "T_n",
    "a bound on a task's cost of exploring, over $v$",
    Min(sqrt(kappa * n * Gamma), sqrt(Min(d, 2 * log(k))) * S_n),
)
K = shorthand(
    "K",
    "K",
    "how long a wrong prior mean goes on costing",
    1 / sqrt(lambda_min) + (4 * sqrt(lambda_max) - sqrt(lambda_min)) / (4 * theta),
)
D = shorthand(
    "D",
    "D",
    r"the most prior deviations that $\varepsilon$ can be",
    epsilon * sqrt(lambda_max) / v,
)
M = shorthand(
    "M",
    "M",
    "a bound on the mean regret of any one round",
    2 * sqrt(mu_Q_norm**2 + v**2 * d * (lambda_Q + 1 / lambda_min)),
)

# From task to task.

rho = shorthand(
    "rho",
    r"\rho",
    "the least share of an exact sight that a task is worth",
    1 - lambda_max / Max(lambda_max, 4 * theta * (n - 1)),
)
rho_forced = shorthand(
    "rho_forced", r"\rho_g", "that share, from forced rounds alone", g / (g + lambda_max)
)
envelope = shorthand(
    "envelope", r"\bar x_s", "a bound on $x_s$", 1 / (1 / lambda_Q + (s - 1) * rho * lambda_min)
)
_FIRST_WEIGHT = lambda_max * lambda_Q
weight = shorthand(
    "weight", r"\bar a_s", "a bound on $a_s$", 1 / (1 / _FIRST_WEIGHT + (s - 1) * rho)
)
weight_forced = shorthand(
    "weight_forced",
    r"\bar a^{\,g}_s",
    "a bound on $a_s$, from forced rounds alone",
    1 / (1 / _FIRST_WEIGHT + (s - 1) * rho_forced),
)
W_m = shorthand(
    "W_m",
    "W_m",
    r"a bound on the sum of the $\bar a_s$",
    Piecewise(
        (m * _FIRST_WEIGHT, Eq(rho, 0)),
        (_FIRST_WEIGHT + log(1 + (m - 1) * rho * _FIRST_WEIGHT) / rho, True),
    ),
)
tau = shorthand(
    "tau",
    r"\tau",
    r"a level that $\chi^2_d$ exceeds with probability at most $\delta$",
    d + 2 * sqrt(d * log(1 / delta)) + 2 * log(1 / delta),
)
