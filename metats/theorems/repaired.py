"""Bounds that the book proves, in the place of those that the paper prints."""

from sympy import Eq, Expr, Max, Min, Piecewise, Rational, Symbol, ceiling, exp, log, pi, sqrt

from metats.bounds.bound import Bound
from metats.notation.symbols import (
    ASSUMPTION_1,
    CONFIDENCE,
    SPECTRUM,
    UNIT_CONTEXTS,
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
    mu_star_norm,
    n,
    q,
    s,
    shorthand,
    theta,
    v,
)
from metats.theorems import printed
from metats.theorems.printed import S_n, envelope, leading

kappa, Gamma = shorthand("kappa", r"\kappa"), shorthand("Gamma", r"\Gamma_n")
T_n, K, D = shorthand("T_n", "T_n"), shorthand("K", "K"), shorthand("D", "D")
rho, tau = shorthand("rho", r"\rho"), shorthand("tau", r"\tau")
W_m, M = shorthand("W_m", "W_m"), shorthand("M", "M")
H_n, G_0 = shorthand("H_n", "H_n"), shorthand("G_0", r"\mathcal G_0")


def concavity(x: Expr) -> Expr:
    return x / log(1 + x)


TASK_INFORMATION = d * log(1 + n / (d * lambda_min))
_SPREAD = lambda_max * lambda_Q

SHORTHANDS: dict[Symbol, Expr] = {
    T_n: Min(sqrt(kappa * n * Gamma), sqrt(Min(d, 2 * log(k))) * S_n),
    kappa: Min(d, 2 + 2 * log(k / 2)),
    Gamma: concavity(1 / lambda_min) * TASK_INFORMATION,
    S_n: printed.WIDTH_SUM[S_n],
    K: 1 / sqrt(lambda_min) + (4 * sqrt(lambda_max) - sqrt(lambda_min)) / (4 * theta),
    D: epsilon * sqrt(lambda_max) / v,
    envelope: 1 / (1 / lambda_Q + (s - 1) * rho * lambda_min),
    W_m: Piecewise(
        (m * _SPREAD, Eq(rho, 0)), (_SPREAD + log(1 + (m - 1) * rho * _SPREAD) / rho, True)
    ),
    rho: 1 - lambda_max / Max(lambda_max, 4 * theta * (n - 1)),
    H_n: 1 + lambda_max * log(2 * n - 1) / (4 * theta),
    G_0: v * sqrt(Min(d, 2 * log(k)) / lambda_min),
    tau: d + 2 * sqrt(d * log(1 / delta)) + 2 * log(1 / delta),
    M: 2 * sqrt(mu_Q_norm**2 + v**2 * d * (lambda_Q + 1 / lambda_min)),
}

_ARMS = UNIT_CONTEXTS | {"at least two arms": k >= 2}


def _bound(
    name: str,
    terms: dict[str, Expr],
    hypotheses: dict[str, Expr],
    agent: str,
    quantity: str = "regret",
    failure_probability: Expr | None = None,
    shorthands: dict[Symbol, Expr] = SHORTHANDS,
) -> Bound:
    """A bound with only the shorthands that it uses. `leading` scales its first term."""
    first = next(iter(terms))
    used = set().union(*(term.free_symbols for term in terms.values()))
    for symbol, definition in shorthands.items():  # each is listed before those it uses
        used |= definition.free_symbols if symbol in used else set()
    return Bound(
        name,
        terms | {first: leading * terms[first]},
        hypotheses=hypotheses,
        constants={leading: 1},
        definitions={x: e for x, e in shorthands.items() if x in used},
        quantity=quantity,
        agent=agent,
        failure_probability=failure_probability,
    )


def _radius(name: str, agent: str, draws: int) -> Bound:
    hypotheses = ASSUMPTION_1 | CONFIDENCE | SPECTRUM
    radius = {"radius": v * sqrt(draws * envelope * tau)}
    return _bound(name, radius, hypotheses, agent, "prior error", m * delta)


def _theorem(name: str, agent: str, draws: int) -> dict[str, Bound]:
    def terms(size: Expr) -> dict[str, Expr]:
        return {
            "exploration": m * v * T_n,
            "learning": draws * sqrt(2 / pi) * v * K * size * W_m,
        }

    hypotheses = _ARMS | ASSUMPTION_1 | SPECTRUM
    return {
        "average": _bound(name, terms(d), hypotheses, agent),
        "conditional": _bound(
            name, terms(tau), hypotheses | CONFIDENCE, agent, "regret", delta
        ),
    }


_GENERAL_EXPLORATION = v * sqrt(kappa * n * Gamma)

FORCED_EXPLORATION = _bound(
    "forced-exploration",
    {
        "exploration": m * _GENERAL_EXPLORATION,
        "learning": 2 * d * v * sqrt(n * Gamma) * (1 + log(m)) / rho,
        "first tasks": n * ceiling((d + 2) / rho) * M,
        "forced rounds": m * q * M,
    },
    _ARMS | SPECTRUM | {"forced rounds span the space": g > 0, "q is at most n": q <= n},
    "MetaTSLB",
    shorthands=SHORTHANDS | {rho: g / (g + lambda_max)},
)

_ALL_INFORMATION = m * TASK_INFORMATION + d * log(1 + m * _SPREAD)
ADA_TS = _bound(
    "ada-ts",
    {
        "bound": v
        * sqrt(kappa * m * n * concavity(1 / lambda_min + lambda_Q) * _ALL_INFORMATION)
    },
    _ARMS | SPECTRUM,
    "AdaTS",
)

LOGARITHMIC = _bound(
    "logarithmic",
    {
        "exploration": 2 * m * G_0 * H_n,
        "learning": (G_0 + v / sqrt(2 * pi * lambda_min)) * d * W_m * H_n,
    },
    _ARMS | ASSUMPTION_1 | SPECTRUM,
    "MetaTSLB",
)

LARGEST_PRECISION = 2 * (k * d * log(2 * d / delta)) ** 2 / (175 * pi * SHORTHANDS[tau])


def _restricted(name: str, theorem: Bound, hypothesis: dict[str, Expr], power: Expr) -> Bound:
    """The printed theorem, with one more hypothesis and this power of Λ."""
    return Bound(
        name,
        theorem.terms,
        hypotheses=theorem.hypotheses | hypothesis,
        constants=theorem.constants | {printed.power: power},
        definitions=theorem.definitions,
        failure_probability=theorem.failure_probability,
    )


_WIDE_ENOUGH = {"the task prior is wide enough": lambda_max <= LARGEST_PRECISION}
_LARGE_ENOUGH = {"k, d and 1/delta are large enough": LARGEST_PRECISION >= 1}
_THEOREM_1 = {name: printed.READINGS["theorem-1"][name] for name in ("proof", "statement")}

_REWARD_GAP = (
    Rational(2, 3)
    * (n + 1) ** Rational(3, 2)
    * D
    * sqrt(mu_star_norm**2 + v**2 * d / lambda_min)
)

READINGS = {
    "lemma-2-repaired": {
        "assumption-1": _bound(
            "lemma-2-repaired", {"bound": v * T_n}, _ARMS | ASSUMPTION_1, "OracleTS"
        ),
        "general": _bound(
            "lemma-2-repaired", {"bound": _GENERAL_EXPLORATION}, _ARMS, "OracleTS"
        ),
    },
    "wrong-mean": {
        "assumption-1": _bound(
            "wrong-mean",
            {"exploration": v * T_n, "wrong mean": sqrt(2 / pi) * v * K * D**2},
            _ARMS | ASSUMPTION_1 | SPECTRUM,
            "OracleTS",
        ),
        "general": _bound(
            "wrong-mean",
            {
                "exploration": _GENERAL_EXPLORATION,
                "wrong mean": v * sqrt(n * Gamma) * D * sqrt(exp(D**2) - 1),
            },
            _ARMS | SPECTRUM,
            "OracleTS",
        ),
    },
    "lemma-3-repaired": {
        "general": _bound(
            "lemma-3-repaired",
            {"bound": _REWARD_GAP},
            UNIT_CONTEXTS | SPECTRUM,
            "OracleTS",
            "reward gap",
        )
    },
    "lemma-4-repaired": {"assumption-1": _radius("lemma-4-repaired", "MetaTSLB", 1)},
    "lemma-5-repaired": {"assumption-1": _radius("lemma-5-repaired", "MetaTS", 2)},
    "theorem-1-repaired": _theorem("theorem-1-repaired", "MetaTSLB", 1),
    "theorem-2-repaired": _theorem("theorem-2-repaired", "MetaTS", 2),
    "theorem-1-region": {
        name: _restricted(
            "theorem-1-region", theorem, _WIDE_ENOUGH, theorem.constants[printed.power]
        )
        for name, theorem in _THEOREM_1.items()
    },
    "theorem-1-corrected": {
        name: _restricted("theorem-1-corrected", theorem, _LARGE_ENOUGH, 1)
        for name, theorem in _THEOREM_1.items()
    },
    "logarithmic": {"assumption-1": LOGARITHMIC},
    "forced-exploration": {"general": FORCED_EXPLORATION},
    "ada-ts": {"general": ADA_TS},
    "trivial": {"general": _bound("trivial", {"bound": m * n * M}, UNIT_CONTEXTS, "MetaTSLB")},
}
