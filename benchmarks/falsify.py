"""Time the search on false bounds and on true ones: falsify.py [--seeds N] [WORD ...]

Each line gives a bound, on how many seeds it was found violated, the most CPU seconds that a
search took, and where the witnesses came from. Words choose the lines that contain them. The
exit status is 1 if a true bound is reported as violated, or a witness fails on a new seed.
"""

import argparse
import time
import tomllib
from collections.abc import Iterable, Mapping

import numpy as np
import sympy as sp
from scipy import integrate, stats
from sympy import Rational, erfinv, pi, sqrt

import metats as mt
from metats.notation.symbols import (
    b_max,
    d,
    delta,
    epsilon,
    k,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    mu_Q_norm,
    mu_star_norm,
    n,
    theta,
    theta_max,
    v,
)
from metats.theorems.index import REPAIR_MODULES
from metats.theorems.shorthands import D, kappa


def altered(
    name: str,
    reading: str | None = None,
    *,
    scaled: Mapping[str, sp.Expr] | None = None,
    redefined: Mapping[sp.Symbol, sp.Expr] | None = None,
    unconstrained: Iterable[sp.Symbol] = (),
) -> mt.Bound:
    """A repaired bound with terms scaled, shorthands changed, or a symbol's hypotheses gone."""
    bound = mt.get_bound(name, reading)
    factors = {label: (scaled or {}).get(label, 1) for label in bound.terms}
    return mt.Bound(
        name,
        {label: factors[label] * term for label, term in bound.terms.items()},
        hypotheses={x: r for x, r in bound.hypotheses.items() if not r.has(*unconstrained)},
        constants=bound.constants,
        definitions=bound.definitions | dict(redefined or {}),
        quantity=bound.quantity,
        agent=bound.agent,
        failure_probability=bound.failure_probability,
    )


def wrong_bounds() -> dict[str, mt.Bound]:
    """Slips in the repaired bounds. Only Theorem 2's has no known counterexample."""
    half = Rational(1, 2)
    ada_ts = mt.get_bound("ada-ts")
    meta_logarithm = sp.log(1 + m * lambda_max * lambda_Q)
    return {
        "kappa = 1": altered("lemma-2-repaired", redefined={kappa: 1}),
        "Lemma 3 with sqrt(n)": altered("lemma-3-repaired", scaled={"bound": 1 / (n + 1)}),
        "Lemma 5 with alpha = 1": altered("lemma-5-repaired", scaled={"radius": sqrt(half)}),
        "Theorem 2 with alpha = 1": altered("theorem-2-repaired", scaled={"learning": half}),
        "Theorem 1 without both": altered("theorem-1-repaired", unconstrained=[theta, b_max]),
        "Theorem 1 without Assumption 1": altered("theorem-1-repaired", unconstrained=[theta]),
        "Theorem 1 without b_max <= 1": altered("theorem-1-repaired", unconstrained=[b_max]),
        "wrong mean with D**2": altered(
            "wrong-mean", "general", scaled={"wrong mean": D / sqrt(sp.exp(D**2) - 1)}
        ),
        "Lemma 2 halved": altered("lemma-2-repaired", scaled={"bound": half}),
        "Theorem 1, learning / 100": altered("theorem-1-repaired", scaled={"learning": 0.01}),
        "Theorem 2, learning / 100": altered("theorem-2-repaired", scaled={"learning": 0.01}),
        "forced exploration, two terms": altered(
            "forced-exploration", scaled={"first tasks": 0, "forced rounds": 0}
        ),
        "AdaTS without a logarithm": mt.Bound(
            "ada-ts",
            ada_ts.formula().subs(meta_logarithm, 0),
            hypotheses=ada_ts.hypotheses,
            agent="AdaTS",
        ),
    }


def sharp_bounds(factor: sp.Expr) -> dict[str, mt.Bound]:
    """Bounds that are `factor` times the truth on the worst problems that they allow."""
    sd, unit = v / sqrt(lambda_min), [b_max <= 1]
    first = [*unit, n <= 1, d <= 1]
    guess = sqrt(2 / pi) * sd  # the regret of one round with arms ±1
    # With arms ±e_i in four dimensions it is the mean of the largest of four |z|.
    largest = integrate.quad(lambda x: 1 - (2 * stats.norm.cdf(x) - 1) ** 4, 0, np.inf)[0]
    normal_quantile = sqrt(2) * erfinv(1 - delta)

    def oracle(truth: sp.Expr, hypotheses: list[sp.Rel], **rest: object) -> mt.Bound:
        return mt.Bound(
            "sharp", factor * truth, hypotheses=hypotheses, agent="OracleTS", **rest
        )

    def radius(agent: str, draws: int) -> mt.Bound:
        return mt.Bound(
            "sharp",
            factor * v * sqrt(draws * lambda_Q) * normal_quantile,
            hypotheses=[d <= 1, delta <= 1e-10, m >= 2],
            quantity="prior error",
            agent=agent,
            failure_probability=m * delta,
        )

    return {
        "one round, d = 1": oracle(guess, first),
        "one round, d = 4": oracle(largest * sd, [*unit, n <= 1, d <= 4, k <= 8]),
        "one round, for most mu*": oracle(guess, first, failure_probability=0.05),
        "one round, Meta-TS": mt.Bound(
            "sharp",
            factor * sqrt(2 / pi) * v * sqrt(1 / lambda_min + lambda_Q),
            hypotheses=[*first, m <= 1],
            agent="MetaTS",
        ),
        "one round, reward gap": oracle(
            2 * epsilon * mu_star_norm / (sqrt(2 * pi) * sd), first, quantity="reward gap"
        ),
        "guessing, n from 5 to 50": oracle(n * guess, [*unit, d <= 1, n >= 5, n <= 50]),
        "guessing, m of 3 or more": mt.Bound(
            "sharp",
            factor * m * n * sqrt(2 / pi) * v * sqrt(1 / lambda_min + lambda_Q),
            hypotheses=[*unit, d <= 1, m >= 3, mu_Q_norm <= 0],
        ),
        "radius, Meta-TSLB": radius("MetaTSLB", 1),
        "radius, Meta-TS": radius("MetaTS", 2),
        "Lemma 6": oracle(
            mt.get_bound("lemma-6").formula(), [theta <= theta_max], quantity="width sum"
        ),
    }


def report(label: str, bound: mt.Bound, seeds: int, is_true: bool) -> bool:
    """Print a line, and say whether all is well."""
    seconds = []
    sources = []
    sound = True
    for seed in range(seeds):
        started = time.process_time()
        found = mt.falsify(bound, seed=seed)
        seconds.append(time.process_time() - started)
        if found.witness:
            last_family = found.searched.splitlines()[-1]
            sources.append(last_family.split(": ")[1].split(",")[0])
            witness = mt.Experiment.from_dict(tomllib.loads(found.witness)).replace(seed=seed)
            again = mt.check_bound(bound, witness, **found.values)
            sound &= not is_true and again.status == "violated"
    where = ", ".join(dict.fromkeys(sources))
    if not sound:
        where += "  UNSOUND"
    print(f"{label:<44}{len(sources)} of {seeds}{max(seconds):>6.1f} s  {where}", flush=True)
    return sound


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    repairs = {
        f"{theorem.name}, {theorem.reading}": theorem
        for module in REPAIR_MODULES
        for theorem in module.THEOREMS
    }
    groups = {
        "wrong": wrong_bounds(),
        "20% low": sharp_bounds(Rational(4, 5)),
        "true": repairs | sharp_bounds(sp.S.One),
    }
    mt.falsify(mt.get_bound("trivial"), instances=1)  # loads the compiled kernel
    outcomes = [
        report(f"{group}: {name}", bound, arguments.seeds, group == "true")
        for group, bounds in groups.items()
        for name, bound in bounds.items()
        if any(word in f"{group}: {name}" for word in arguments.words or [""])
    ]
    raise SystemExit(not all(outcomes))
