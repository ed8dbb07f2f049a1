"""The facts behind the sharper bounds, typed apart from the formulas that they prove."""

import sympy as sp
from sympy import Max, Min, exp, log, pi, sqrt

from metats.notation.operators import Mean, Rounds, Tasks
from metats.notation.symbols import (
    ASSUMPTION_1,
    UNIT_CONTEXTS,
    d,
    epsilon,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    mu_Q_norm,
    n,
    v,
)
from metats.proofs import quantities as x
from metats.proofs.facts import FACTS, RIGHT_MEAN, fact
from metats.quantities.families.closed_form import (
    FIRST_PULL,
    MANY_ARMS,
    ONE_ERROR,
    SCALARS,
    SUMS,
    TWO_SIGNS,
)
from metats.quantities.families.played import (
    AVERAGES,
    CEILINGS,
    FIRST_ROUNDS,
    MEANS,
    NEGLECTED,
    ON_A_LINE,
    ROUNDS,
    STUBBORN,
)
from metats.quantities.runs import LEARNERS, TRUE_COVARIANCE
from metats.theorems.numerical import formulas as f
from metats.theorems.numerical.random_contexts import AVERAGED, DRAWS, PLANES, SEQUENCES, SLABS
from metats.theorems.repaired import G_0, H_n

__all__ = ["CENTRED", "FACTS", "GLOOMY", "ONE_AND_ZERO"]

CENTRED = {"the meta-prior's mean is zero": sp.Eq(mu_Q_norm, 0)}
ONE_AND_ZERO = {"the arms are 1 and 0": sp.Eq(x.is_one_and_zero, 1)}
GLOOMY = {
    "the meta-prior's mean is at least √(2 log mn) prior deviations below zero": (
        x.mu_Q <= -v * sqrt(2 * log(m * n) / lambda_max)
    )
}

z = x.z
_TILTED = exp(z * (1 + z) * x.shift**2 / 2)

# One round, to second order.

fact(
    "second-order-split",
    x.round_regret <= x.T_I + x.diameter * x.shift**2 / sqrt(8 * pi),
    "total variation along the shift",
    ROUNDS,
)
fact(
    "no-shift",
    sp.Eq(x.T_I, x.T_0),
    "the definition of T₀",
    ROUNDS,
    needs=RIGHT_MEAN,
    agents=["OracleTS", "AdaTS"],
)
fact(
    "holder",
    Mean(x.T_I) <= Mean(x.T_0) ** (z / (1 + z)) * Mean(x.noise * _TILTED) ** (1 / (1 + z)),
    "Stein's identity and Hölder's inequality",
    TWO_SIGNS,
    ROUNDS,
)
fact("posterior-ceiling", x.posterior_ratio <= 1, "the floor under the pulls", CEILINGS)
fact(
    "meta-ceiling",
    x.meta_ratio <= 1,
    "Lemma 1 and the order of inverse matrices",
    CEILINGS,
    agents=LEARNERS,
    claim="lemma-1",
)
fact(
    "curvature",
    Mean(x.T_0) <= f.curvature,
    "Stein's identity and the tower rule",
    MEANS,
    claim="lemma-1",
)
fact(
    "noise-ceiling",
    x.noise <= f.noise_ceiling,
    "Jensen's inequality",
    FIRST_ROUNDS,
    agents=TRUE_COVARIANCE,
)
fact(
    "diameter-ceiling",
    x.diameter <= f.diameter_ceiling,
    "the ceiling on the posterior",
    CEILINGS,
    agents=TRUE_COVARIANCE,
)
fact(
    "mean-shift",
    Mean(x.shift**2) <= x.alpha * f.drift,
    "Lemma 1 and the two ceilings",
    MEANS,
    needs=RIGHT_MEAN,
    claim="lemma-1",
)
fact(
    "tilted-shift",
    Mean(_TILTED) <= 1 / sqrt(Max(0, 1 - z * (1 + z) * x.alpha * f.drift)),
    "Lemma 1 and the generating function of χ²",
    ONE_ERROR,
    MEANS,
    needs=RIGHT_MEAN,
    claim="lemma-1",
)
fact(
    "capped",
    Mean(x.round_regret) <= f.reward_range,
    "comparing with the worst arm",
    STUBBORN,
    MEANS,
)

# The opening rounds.

fact(
    "overshoot",
    x.T_I <= v * f.level * x.mean_width + v * x.overshoot * x.all_widths,
    "bounding a maximum by a sum of positive parts",
    MANY_ARMS,
    FIRST_ROUNDS,
)
fact(
    "widths-ceiling",
    x.all_widths <= f.widths_ceiling / v,
    "the ceiling on the posterior",
    CEILINGS,
)
fact(
    "opening-tower",
    Rounds(x.opening * Mean(x.mean_width)) <= Mean(Rounds(x.opening * x.pulled_width)),
    "the tower rule",
    MEANS,
)
fact(
    "root-falls",
    x.pulled_width <= x.fall / v + sqrt(log(1 + x.pulled_width**2)),
    "convexity and pinching of the nuclear norm",
    CEILINGS,
)
fact(
    "falls-telescope",
    Rounds(x.opening * x.fall) <= Min(1, f.opening_rounds) * f.root_trace,
    "a telescoping sum",
    CEILINGS,
)
fact(
    "opening-logarithms",
    Rounds(x.opening * sqrt(log(1 + x.pulled_width**2)))
    <= sqrt(f.opening_rounds * d * log(1 + f.opening_rounds * f.top_variance / (d * v**2))),
    "Cauchy–Schwarz and the determinant of the precision",
    CEILINGS,
)

# Random contexts.

fact("slab", Mean(x.in_slab) <= 2 * x.density * epsilon, "the volume of a section", SLABS)
fact(
    "markov",
    x.starved <= f.least ** ((f.order + 1) / 2) * x.inverse_power,
    "Markov's inequality",
    SEQUENCES,
)
fact(
    "other-eigenvalues",
    x.inverse_power
    <= (f.earlier * f.reach**2 / Max(1, d - 1)) ** ((d - 1) / 2) * x.worst_determinant,
    "the inequality of arithmetic and geometric means",
    SEQUENCES,
)
fact(
    "weakest-direction",
    x.worst_determinant <= x.worst_integral / ((2 * pi) ** (d / 2) * f.normal_moment),
    "a Gaussian integral",
    SEQUENCES,
)
fact(
    "every-sequence",
    x.worst_integral <= x.product_integral,
    "taking the least in each round",
    PLANES,
)
fact(
    "independent-rounds",
    Mean(x.product_integral) <= f.radial_moment,
    "independence and the bound on a slab",
    DRAWS,
)
fact(
    "given-contexts",
    Mean(x.round_loss) <= Mean(x.given_contexts),
    "the second-order bound, given the contexts",
    AVERAGED,
    claim="second-order",
)
fact(
    "concave-in-arms",
    Mean(x.given_contexts) <= Mean(x.given_floor),
    "independence and Jensen's inequality",
    AVERAGED,
)
fact("staircase", Mean(x.given_floor) <= x.staircase, "stochastic dominance", AVERAGED)

# The lower bound.

fact(
    "informed-tower",
    sp.Eq(Mean(Tasks(x.loss)), Mean(Tasks(Rounds(x.informed_loss)))),
    "Gaussian conjugacy and the tower rule",
    MEANS,
)
fact("no-better-arm", x.informed_loss >= x.least_loss, "the definition of a maximum", CEILINGS)
fact("informed-floor", x.informed_ratio <= 1, "the order of inverse matrices", CEILINGS)
fact("unseen", Mean(x.least_loss) >= x.unseen, "Jensen's inequality", MEANS)

# The rates.

fact(
    "curvature-assumed",
    Mean(x.T_0) <= x.share * x.prior_noise,
    "Stein's identity and Assumption 1",
    MEANS,
    needs=ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
fact(
    "noise-assumed",
    x.noise <= sqrt(Min(1, lambda_max / x.beta)) * x.prior_noise,
    "Jensen's inequality",
    FIRST_ROUNDS,
    agents=TRUE_COVARIANCE,
)
fact(
    "prior-noise",
    x.prior_noise <= G_0,
    "two bounds on the mean of a maximum",
    MANY_ARMS,
    MEANS,
    needs=UNIT_CONTEXTS,
)
fact("diameter", x.diameter <= 2 * v * x.widest, "the triangle inequality", CEILINGS)
fact(
    "chi-generating",
    Mean(exp(z * x.chi_square / 2)) <= 1 / sqrt(Max(0, 1 - z * x.alpha * d)),
    "Lemma 1 and the generating function of χ²",
    ONE_ERROR,
    MEANS,
    AVERAGES,
    needs=RIGHT_MEAN,
    agents=LEARNERS,
    claim="lemma-1",
)
fact(
    "tuning",
    f.first_term(
        x.share * x.prior_noise, sqrt(x.share) * x.prior_noise, x.share * d * x.weight, x.tuned
    )
    <= x.share * x.prior_noise * (1 + 2 * sqrt(d * x.weight)),
    "the inequality of arithmetic and geometric means",
    SCALARS,
)
fact("shares", Rounds(x.share) <= H_n, "the midpoint rule", SUMS)
fact(
    "unseen-share",
    Mean(x.least_loss)
    >= x.marginal_noise / (lambda_max + x.t - 1) / (1 / lambda_min + lambda_Q) / 2,
    "the lower bound and the scaling of a maximum",
    ON_A_LINE,
    MEANS,
    needs=UNIT_CONTEXTS | CENTRED,
    claim="lower",
)
fact(
    "two-arms",
    x.marginal_noise >= v * x.separation / sqrt(2 * pi * lambda_max),
    "keeping only two arms",
    MEANS,
)
fact(
    "harmonic-below",
    Rounds(1 / (lambda_max + x.t - 1)) >= log(1 + n / lambda_max),
    "the integral test",
    SUMS,
)
fact(
    "never-trying",
    x.loss >= n * x.untried * x.positive_part,
    "the definition of regret",
    NEGLECTED,
    needs=ONE_AND_ZERO,
)
fact(
    "untried",
    Mean(x.untried * Tasks(x.positive_part)) >= m * x.upside * (1 - m * n * x.first_try),
    "independence and the union bound",
    NEGLECTED,
    needs=ONE_AND_ZERO,
    agents=["MetaTSLB"],
)
fact("rare-try", x.first_try <= 1 / (2 * m * n), "the normal tail", FIRST_PULL, needs=GLOOMY)
