"""The facts that the chains use. The chapters prove each in prose, where it is first used."""

from collections.abc import Iterable, Mapping

import sympy as sp
from sympy import Max, Min, Rational, erf, exp, log, pi, sqrt

from metats.audit.fact import Fact
from metats.audit.family import Family
from metats.notation.operators import GivenPrior, GivenTruth, Mean, Rounds, Tasks
from metats.notation.symbols import (
    ASSUMPTION_1,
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
    mu_star_norm,
    n,
    q,
    s,
    theta,
    v,
)
from metats.proofs import quantities as x
from metats.quantities.families.closed_form import (
    ISOTROPIC,
    LATE_TASKS,
    MANY_ARMS,
    PARAMETERS,
    SUMS,
    TAILS,
    TWO_MEANS,
)
from metats.quantities.families.played import AVERAGES, GIVEN, PAIRS, PATHS, ROUNDS
from metats.quantities.runs import LEARNERS, TRUE_COVARIANCE
from metats.theorems.repaired import TASK_INFORMATION, K, M, S_n, W_m, concavity, kappa, tau

RIGHT_MEAN = {"the prior mean is not offset": sp.Eq(epsilon, 0)}
UNFORCED = {"no round is forced": sp.Eq(q, 0)}
SPANNING = {"forced rounds span the space": g > 0}

FACTS: dict[str, Fact] = {}


def fact(
    name: str,
    stated: sp.Rel,
    source: str,
    *families: Family,
    needs: Mapping[str, sp.Rel] | None = None,
    agents: Iterable[str] | None = None,
    chance: sp.Expr | None = None,
    claim: str | None = None,
) -> None:
    FACTS[name] = Fact(
        name,
        stated.lhs,
        stated.rel_op,
        stated.rhs,
        source=source,
        families=families,
        hypotheses=needs,
        agents=agents,
        chance=chance,
        claim=claim,
    )


# The widths of a posterior.

fact(
    "assumption-1",
    x.beta >= x.beta_floor,
    "Assumption 1, and since pulls only add to B",
    PATHS,
    needs=ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
fact("prior-floor", x.beta >= lambda_min, "Weyl's inequality", PATHS, agents=TRUE_COVARIANCE)
fact(
    "half-precision",
    1 / x.beta <= 1 / sqrt(lambda_min * x.beta),
    "Weyl's inequality",
    PATHS,
    agents=TRUE_COVARIANCE,
)
fact("root-sum", Rounds(1 / sqrt(x.beta_floor)) <= S_n, "a telescoping sum", SUMS)
fact(
    "widest-arm",
    x.widest <= 1 / sqrt(x.beta),
    "the Rayleigh quotient (Eq. 3)",
    PATHS,
    needs=UNIT_CONTEXTS,
)
fact("all-widths", x.all_widths <= k * x.widest, "bounding each term by the largest", PATHS)
fact("mean-width", x.mean_width <= x.widest, "bounding a mean by a maximum", ROUNDS)
fact(
    "mean-square-width",
    x.mean_square_width <= x.widest**2,
    "bounding a mean by a maximum",
    ROUNDS,
)

# One round.

fact(
    "split",
    x.round_regret <= x.T_I + x.T_II,
    "coupling the two draws",
    ROUNDS,
    claim="one-round",
)
fact(
    "true-prior",
    sp.Eq(x.round_regret, x.T_I),
    "probability matching",
    ROUNDS,
    needs=RIGHT_MEAN,
    agents=["OracleTS", "AdaTS"],
)
fact(
    "exploration-a",
    x.T_I <= v * sqrt(kappa * x.mean_square_width),
    "Cauchy–Schwarz and two bounds on a maximum",
    ROUNDS,
    MANY_ARMS,
    claim="one-round",
)
fact(
    "exploration-b",
    x.T_I <= v * x.widest * sqrt(2 * log(k)),
    "Jensen's inequality for the exponential",
    ROUNDS,
    MANY_ARMS,
    claim="one-round",
)
fact(
    "positive-parts",
    x.T_I <= v * x.z * x.mean_width + v * x.all_widths * exp(-(x.z**2) / 2) / sqrt(2 * pi),
    "bounding a maximum by a sum of positive parts",
    ROUNDS,
    MANY_ARMS,
)
fact(
    "likelihood-ratio",
    x.T_II <= v * x.shift * sqrt((exp(x.shift**2) - 1) * x.mean_square_width),
    "Cauchy–Schwarz on the likelihood ratio",
    ROUNDS,
    claim="one-round",
)
fact(
    "total-variation",
    x.T_II <= x.score_range * erf(x.shift / sqrt(8)),
    "the data-processing inequality",
    ROUNDS,
    claim="one-round",
)
fact(
    "range-in-widths",
    x.score_range <= 2 * v * x.widest * x.shift,
    "Cauchy–Schwarz in the metric of B",
    PATHS,
)
fact(
    "range-in-lengths",
    x.score_range <= 2 * lambda_max * x.error / x.beta,
    "the norms of the factors of h",
    PATHS,
    needs=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
fact(
    "shift-shrinks",
    x.shift <= x.deviations,
    "the order of inverse matrices",
    PATHS,
    agents=TRUE_COVARIANCE,
)
fact(
    "shift-falls",
    x.shift <= x.deviations * sqrt(Min(1, lambda_max / x.beta)),
    "the order of inverse matrices",
    PATHS,
    agents=TRUE_COVARIANCE,
)
fact(
    "deviations", x.deviations <= x.error * sqrt(lambda_max) / v, "the Rayleigh quotient", PATHS
)
fact("offset", x.error <= epsilon, "the definition of ε", PATHS, agents=["OracleTS"])

# One task.

fact(
    "tower",
    sp.Eq(GivenPrior(x.loss), GivenPrior(Rounds(x.round_regret))),
    "Gaussian conjugacy and the tower rule",
    GIVEN,
    needs=UNFORCED,
    agents=TRUE_COVARIANCE,
)
fact(
    "tower-unforced",
    sp.Eq(GivenPrior(x.unforced_loss), GivenPrior(Rounds(x.round_regret))),
    "Gaussian conjugacy and the tower rule",
    GIVEN,
    agents=TRUE_COVARIANCE,
)
fact(
    "root-of-widths",
    GivenPrior(Rounds(sqrt(x.mean_square_width)))
    <= sqrt(n * GivenPrior(Rounds(x.pulled_width**2))),
    "Cauchy–Schwarz over rounds and histories",
    GIVEN,
)
fact(
    "concavity",
    x.pulled_width**2 <= concavity(1 / lambda_min) * log(1 + x.pulled_width**2),
    "the concavity of the logarithm",
    PATHS,
    needs=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
fact(
    "determinant",
    sp.Eq(Rounds(log(1 + x.pulled_width**2)), x.information),
    "the matrix determinant lemma",
    PATHS,
    agents=TRUE_COVARIANCE,
)
fact(
    "trace",
    x.information <= TASK_INFORMATION,
    "the inequality of arithmetic and geometric means",
    PATHS,
    needs=UNIT_CONTEXTS,
)
fact(
    "washing-out",
    Rounds(Min(1, lambda_max / x.beta_floor) / sqrt(x.beta_floor)) <= K,
    "the integral test",
    SUMS,
)
fact(
    "pinsker",
    GivenPrior(x.gap)
    <= sqrt(2 * GivenPrior(x.mu_norm**2)) * Rounds(sqrt(GivenPrior(x.divergence))),
    "Pinsker's inequality and Cauchy–Schwarz",
    TWO_MEANS,
    PAIRS,
    needs=UNFORCED,
)
fact(
    "divergence",
    x.divergence <= x.t * x.deviations**2 / 2,
    "the chain rule for divergence",
    PATHS,
    agents=TRUE_COVARIANCE,
)
fact(
    "rising-roots",
    Rounds(sqrt(x.t)) <= Rational(2, 3) * (n + Rational(1, 2)) ** Rational(3, 2),
    "the trapezoid rule for a concave function",
    SUMS,
)
fact(
    "mean-square",
    GivenPrior(x.mu_norm**2) <= mu_star_norm**2 + v**2 * d / lambda_min,
    "bounding a trace by d eigenvalues",
    GIVEN,
)

# The meta-posterior.

fact(
    "precisions-add",
    x.least_gain >= (s - 1) * (1 - 1 / x.least_growth),
    "Lemma 1 and Weyl's inequality",
    PATHS,
    agents=LEARNERS,
    claim="lemma-1",
)
fact("one-sight", x.most_gain <= s - 1, "Lemma 1 and Weyl's inequality", PATHS, claim="lemma-1")
fact(
    "growth-assumed",
    x.least_growth >= Max(lambda_max, 4 * theta * (n - 1)) / lambda_max,
    "Assumption 1 in the last round",
    PATHS,
    needs=ASSUMPTION_1,
)
fact("growth-forced", x.least_growth >= 1 + g / lambda_max, "the Rayleigh quotient", PATHS)
fact(
    "variance",
    x.variance <= 1 / (1 / lambda_Q + lambda_min * x.least_gain),
    "Weyl's inequality",
    PATHS,
)
fact(
    "relative-variance",
    x.relative_variance <= 1 / (1 / (lambda_max * lambda_Q) + x.least_gain),
    "Weyl's inequality",
    PATHS,
)
fact(
    "error-length",
    x.error <= v * sqrt(x.variance * x.chi_square),
    "the Rayleigh quotient",
    PATHS,
)
fact(
    "error-deviations",
    x.deviations <= sqrt(x.relative_variance * x.chi_square),
    "the Rayleigh quotient",
    PATHS,
)
fact(
    "chi-mean",
    sp.Eq(Mean(x.chi_square), x.alpha * d),
    "Lemma 1 and the mean of χ²",
    AVERAGES,
    needs=RIGHT_MEAN,
    agents=LEARNERS,
    claim="lemma-1",
)
fact(
    "chi-tail",
    x.chi_square <= x.alpha * tau,
    "Lemma 1 and Chernoff's bound",
    TAILS,
    AVERAGES,
    needs=RIGHT_MEAN,
    agents=LEARNERS,
    chance=delta,
    claim="lemma-1",
)

# All the tasks.

fact("falling-weights", Tasks(x.weight) <= W_m, "the integral test", SUMS)
fact(
    "weighted-tail",
    GivenTruth(Tasks(x.weight * x.chi_square)) <= x.alpha * tau * Tasks(x.weight),
    "Jensen's inequality and Chernoff's bound",
    ISOTROPIC,
    AVERAGES,
    needs=RIGHT_MEAN,
    agents=LEARNERS,
    chance=delta,
    claim="lemma-1",
)
fact(
    "root-tail",
    GivenTruth(Tasks(sqrt(x.chi_square))) <= m * sqrt(x.alpha * tau),
    "Jensen's inequality and Chernoff's bound",
    ISOTROPIC,
    AVERAGES,
    needs=RIGHT_MEAN,
    agents=LEARNERS,
    chance=delta,
    claim="lemma-1",
)
fact(
    "never-grows",
    x.variance <= lambda_Q,
    "Lemma 1, which only adds to the precision",
    PATHS,
    claim="lemma-1",
)
fact(
    "tower-all",
    sp.Eq(Mean(Tasks(x.loss)), Mean(Tasks(Rounds(x.round_regret)))),
    "Lemma 1, Gaussian conjugacy and the tower rule",
    AVERAGES,
    needs=UNFORCED,
    claim="lemma-1",
)
fact(
    "root-of-all-widths",
    Mean(Tasks(Rounds(sqrt(x.mean_square_width))))
    <= sqrt(m * n * Mean(Tasks(Rounds(x.pulled_width**2)))),
    "Cauchy–Schwarz over tasks, rounds and histories",
    AVERAGES,
)
fact(
    "root-of-one-width",
    Mean(sqrt(x.mean_square_width)) <= sqrt(Mean(x.pulled_width**2)),
    "Jensen's inequality and the tower rule",
    AVERAGES,
)
fact(
    "concavity-wide",
    x.pulled_width**2 <= concavity(1 / lambda_min + lambda_Q) * log(1 + x.pulled_width**2),
    "the concavity of the logarithm",
    PATHS,
    needs=UNIT_CONTEXTS,
)
fact(
    "telescoping",
    sp.Eq(Tasks(Rounds(log(1 + x.pulled_width**2))), Tasks(x.information) + x.meta_information),
    "Lemma 1 and the matrix determinant lemma",
    PATHS,
    agents=["AdaTS"],
    claim="lemma-1",
)
fact(
    "meta-trace",
    x.meta_information <= d * log(1 + m * lambda_max * lambda_Q),
    "the limit on what a task can add",
    PATHS,
    claim="contraction",
)
fact(
    "worst-rounds",
    x.loss <= 2 * n * x.early * x.mu_norm + 2 * q * x.mu_norm + x.late * x.unforced_loss,
    "Cauchy–Schwarz in each round",
    PATHS,
    needs=UNIT_CONTEXTS,
)
fact("mean-length", Mean(x.mu_norm) <= M / 2, "Jensen's inequality", PARAMETERS, AVERAGES)
fact("early-tasks", Tasks(x.early) <= x.first_tasks, "counting", SUMS)
fact("late-tasks", Tasks(x.late) <= m, "counting", SUMS)
fact(
    "tilted-mean",
    x.late * Mean(x.chi_square * exp(x.weight_forced * x.chi_square / 2)) <= 2 * d * x.late,
    "the generating function of χ² and Bernoulli's inequality",
    LATE_TASKS,
    needs=RIGHT_MEAN,
    agents=["MetaTSLB"],
    claim="lemma-1",
)
fact(
    "harmonic",
    Tasks(x.late * x.weight_forced) <= log(m) / x.rho_forced,
    "the integral test",
    SUMS,
    needs=SPANNING,
)
