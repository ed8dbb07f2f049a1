# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Regret is of second order in the width
#
# The [one-round lemma](one-round.ipynb) charges every round for the posterior's whole width. But a
# round costs something only when two arms are nearly tied, and the chance of a near tie is itself
# proportional to the width. This chapter turns that remark into the book's sharpest bound. It holds for
# OracleTS, Meta-TSLB, Meta-TS and AdaTS, for any $\mu_Q$, and for contexts of any length.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Max, Min, exp, log, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, identity, plots
from metats.notebook.families import (
    AVERAGES,
    CEILINGS,
    FIRST_ROUNDS,
    MANY_ARMS,
    MEANS,
    ONE_ERROR,
    ROUNDS,
    STUBBORN,
    TWO_SIGNS,
)
from metats.notebook.notation import (
    EXCESS,
    LATER_ROUND,
    LEARNERS,
    RIGHT_MEAN,
    RIGHT_PRIOR,
    T_0,
    T_I,
    TRUE_COVARIANCE,
    UNFORCED,
    Mean,
    Rounds,
    Tasks,
    all_widths,
    alpha,
    curvature,
    d,
    diameter,
    diameter_ceiling,
    drift,
    fall,
    holder,
    later,
    level,
    loss,
    mean_width,
    meta_ratio,
    noise,
    noise_ceiling,
    opening,
    opening_rounds,
    overshoot,
    posterior_ratio,
    potential,
    pulled_width,
    reward_range,
    root_trace,
    round_regret,
    shift,
    top_variance,
    v,
    widths_ceiling,
    z,
)

page = nb.Page(profile)
claim = Claim(
    "second-order", "Regret is of second order in the posterior's width.", title="Second order"
)
opening_claim = Claim(
    "potential", "The first rounds' widths, for contexts of any length.", title="Opening rounds"
)

# %% [markdown]
# We claim no novelty. {cite:t}`atsidakou2023` also prove logarithmic bounds on Bayes regret, for an
# algorithm with upper confidence bounds.
#
# ## The ingredients
#
# Here we use real units: $\Sigma=v^2\Sigma_*$ and $Q=v^2\Sigma_Q$, so that a task's parameter has the
# marginal law $\mu\sim\mathcal N(\mu_Q,M)$ with $M=\Sigma+Q$. We condition on all the contexts, so tasks
# may share them. Regret is averaged over $\mu_*$.
#
# Let $h(x)=\max_ib_i^\top x$ be the best mean reward in round $t$ if the parameter is $x$, and let $b(x)$ be
# the arm that attains it. The function $h$ is convex and piecewise linear, with gradient $b(x)$. Its second
# derivative $\nabla^2h$ is therefore a positive semidefinite measure, which lives on the hyperplanes where
# arms tie. (You may smooth $h$ with a little normal noise, read $\nabla^2h$ as an ordinary matrix, and let the noise
# vanish at the end. Every mean below is under a normal law, so the limits exist.) For a covariance $S$, put
#
# $$
# \mathcal G(S)=\mathbb E\,h(W)\ \text{ for }W\sim\mathcal N(0,S),\qquad
# \mathrm{diam}(S)=\max_{i,j}\sqrt{(b_i-b_j)^\top S(b_i-b_j)}.
# $$
#
# Both grow with $S$. For $\mathcal G$ this is Jensen's inequality, since a larger covariance adds independent noise.
#
# Let $V_t$ be the sum of $bb^\top$ over the task's earlier pulls. Suppose that we know a *floor*
# $0\preceq\underline V_t\preceq V_t$ that depends only on the contexts, whichever arms are pulled. We use the same
# floors in every task, and zero is always a floor. The bound is made of the following numbers, none of which needs a run of the bandit.
#
# | Symbol | Definition | Meaning |
# |---|---|---|
# | $\bar S_t$ | $(\Sigma^{-1}+\underline V_t/v^2)^{-1}$ | a ceiling on the posterior's covariance $S_t$ |
# | $\bar Q_s$ | $\big(Q^{-1}+(s-1)(\Sigma^{-1}-\Sigma^{-1}\bar S_{n+1}\Sigma^{-1})\big)^{-1}$ | a ceiling on the meta-posterior's, $Q_s$ |
# | $H$ | $\mathbb E\,\nabla^2h(\mu)=M^{-1}\,\mathbb E[(\mu-\mu_Q)\,b(\mu)^\top]$ | how densely ties lie under the marginal law |
# | $P_t$ | $\operatorname{tr}(\bar S_tH)$ | the cost of the round with the right prior |
# | $\zeta_t$ | $\operatorname{tr}(\bar Q_s\Sigma^{-1}\bar S_t\Sigma^{-1})$ | how much of the prior's error can survive |
# | $\bar{\mathcal G}_t$, $\overline{\mathrm{diam}}_t$, $\bar\sigma_t$ | $\mathcal G(\bar S_t)$, $\mathrm{diam}(\bar S_t)$, $\sum_i\sqrt{b_i^\top\bar S_tb_i}$ | three measures of the width |
# | $R_t$ | $\mathbb E[\max_ib_i^\top\mu-\min_ib_i^\top\mu]$ | the cost of always pulling the worst arm |
#
# The two forms of $H$ agree by Stein's identity, $\mathbb E[W\,F(W)^\top]=S\,\mathbb E\,\nabla F(W)$.
# AdaTS's prior is wider, so for that agent $\Sigma+\bar Q_s$ takes the place of $\Sigma$ in $\bar S_t$, though not
# inside $\bar Q_s$.
#
# ## The statement
#
# With the right prior, a round costs at most $P_t$, which is proportional to a *variance*.

# %%
round_right_prior = Result(
    "round-right-prior",
    Mean(round_regret),
    "<=",
    curvature,
    claim=claim,
    hypotheses=RIGHT_MEAN,
    agents=RIGHT_PRIOR,
)
round_right_prior

# %% [markdown]
# Meta-TSLB has $\alpha=1$ and Meta-TS has $\alpha=2$. For every $u\ge0$, their round costs at most the
# following, where the first term counts as infinite if it divides by zero.

# %%
round_second_order = Result(
    "round-second-order",
    Mean(round_regret),
    "<=",
    LATER_ROUND,
    claim=claim,
    hypotheses=RIGHT_MEAN,
    agents=TRUE_COVARIANCE,
)
round_second_order

# %% [markdown]
# When $\zeta_t$ is small we can take $u$ large, and this is close to $P_t$. We add these bounds over the rounds.
# If the prior is much wider than the noise, it pays to treat the first $t_0$ rounds of a task
# [differently](#the-opening-rounds), and the theorem allows any $t_0\ge0$. That section defines $z_0$, $e_0$ and $C_0$,
# whose terms vanish at $t_0=0$. With $L_s$ the regret in task $s$, the theorem for Meta-TSLB reads as follows.

# %%
first_terms = level * potential + overshoot * Rounds(opening * widths_ceiling)
in_all_rounds = Tasks(first_terms + Rounds(opening * EXCESS + later * LATER_ROUND))
for_meta_tslb = Result(
    "second-order, MetaTSLB",
    Mean(Tasks(loss)),
    "<=",
    in_all_rounds.xreplace({alpha: 1}),
    claim=claim,
    hypotheses=RIGHT_MEAN | UNFORCED,
    agents=["MetaTSLB"],
)
for_meta_ts = Result(
    "second-order, MetaTS",
    Mean(Tasks(loss)),
    "<=",
    in_all_rounds.xreplace({alpha: 2}),
    claim=claim,
    hypotheses=RIGHT_MEAN | UNFORCED,
    agents=["MetaTS"],
)
for_meta_tslb

# %% [markdown]
# `metats bound second-order --on FILE` evaluates this very expression. It chooses $u$, $t_0$ and $z_0$ on a grid.
#
# ## In one dimension
#
# Take arms $\pm1$, and a posterior with deviation $\sigma$. Then $h(x)=|x|$, whose second derivative is
# $2\delta_0$. So $H=2p(0)$, where $p$ is the marginal density of $\mu$, and $P_t=2\sigma^2p(0)$. In words, the
# parameter lies within $\sigma$ of the tie with a chance of about $2\sigma p(0)$, and the round then costs
# about $\sigma$. As $\sigma^2$ falls like $1/t$, the costs add up to a logarithm.
#
# ## The two ceilings
#
# Inversion reverses the order of matrices, so the floor gives $S_t\preceq\bar S_t$. By Lemma 1, a task adds
# $\Sigma^{-1}-\Sigma^{-1}S_{n+1}\Sigma^{-1}$ to the meta-precision. That is no less than what it would add with
# $\bar S_{n+1}$, and so $Q_s\preceq\bar Q_s$.
#
# To find a floor, the library splits each arm into a part $a$ along its round's main axis and a part $c$
# across it. For $0<\eta<1$ we have $2\,|a^\top x\;c^\top x|\le\eta(a^\top x)^2+(c^\top x)^2/\eta$, which says that
#
# $$
# bb^\top\succeq(1-\eta)\,aa^\top-(1/\eta-1)\,cc^\top.
# $$
#
# It takes each round's shortest $a$ and an ellipsoid around its $c$, adds these over the rounds, and keeps
# the best $\eta$ for which the sum is positive semidefinite. The next two tests are of that code.

# %%
posterior_ceiling = Fact(
    "posterior-ceiling",
    posterior_ratio,
    "<=",
    1,
    source="the floor under the pulls",
    families=[CEILINGS],
)
meta_ceiling = Fact(
    "meta-ceiling",
    meta_ratio,
    "<=",
    1,
    source="Lemma 1 and the order of inverse matrices",
    families=[CEILINGS],
    agents=LEARNERS,
    claim="lemma-1",
)
claim.step("The posterior is under its ceiling", posterior_ceiling)
claim.step("The meta-posterior is under its ceiling", meta_ceiling)

# %% [markdown]
# ## A round with the right prior
#
# Recall [the setting](one-round.ipynb#the-setting), which covers the four agents. Given $\mu_*$, the prior's error and the history, the true
# posterior is $\mathcal N(\nu,S_t)$, and the agent samples from $\mathcal N(\nu+g,S_t)$. (That chapter writes $h$ for the
# shift $g$.) Put $\psi(x)=\mathbb E[b(x+W)^\top W]$ for $W\sim\mathcal N(0,S_t)$. Then $T_{\mathrm I}=\psi(\nu+g)$, and we
# write $T_0=\psi(\nu)$ for its value without the shift. Stein's identity gives
#
# $$
# \psi(x)=\int\mathcal N(y;x,S_t)\,\operatorname{tr}\big(S_t\nabla^2h\big)(dy).
# $$
#
# At $x=\nu$ the normal law in this integral is the posterior of $\mu$. So $T_0$ is the conditional mean of
# $\operatorname{tr}(S_t\nabla^2h(\mu))$, which is at most that of $\operatorname{tr}(\bar S_t\nabla^2h(\mu))$. The ceiling is not
# random, so the tower rule gives $\mathbb E\,T_0\le\operatorname{tr}(\bar S_tH)$. We need no assumption about gaps
# between the arms, because the normal prior makes near ties rare.
#
# OracleTS has no shift. Nor has AdaTS, if we do not condition on $\mu_*$: by Lemma 1, its prior is the
# law of $\mu$ given the earlier tasks.

# %%
no_shift = Fact(
    "no-shift",
    T_I,
    "==",
    T_0,
    source="the definition of T₀",
    families=[ROUNDS],
    hypotheses=RIGHT_MEAN,
    agents=["OracleTS", "AdaTS"],
)
curvature_fact = Fact(
    "curvature",
    Mean(T_0),
    "<=",
    curvature,
    source="Stein's identity and the tower rule",
    families=[MEANS],
    claim="lemma-1",
)
right = Chain(claim, round_right_prior)
right.use("With the right prior, only the first term remains", nb.result("true-prior"))
right.use("There is no shift", no_shift)
right.use("Stein's identity and the tower rule", curvature_fact)
right.close("This is the bound with the right prior", round_right_prior)

# %% [markdown]
# ## A round with a wrong mean
#
# **The excess over $T_{\mathrm I}$.** Put $\varphi(x)=\mathbb E\,h(x+W)$. Its gradient is the mean of the arm that an
# agent centred at $x$ pulls, so the round's regret is $r_t=\varphi(\nu)-\nabla\varphi(\nu+g)^\top\nu$. Since
# $h(y)=b(y)^\top y$, we also have $\psi(x)=\varphi(x)-\nabla\varphi(x)^\top x$. Subtracting gives
#
# $$
# r_t-T_{\mathrm I}=\varphi(\nu)-\varphi(\nu+g)+\nabla\varphi(\nu+g)^\top g
# =\int_0^1\big(\nabla\varphi(\nu+g)-\nabla\varphi(\nu+yg)\big)^\top g\,dy.
# $$
#
# The integrand compares two means of $b^\top g$. The values of $b^\top g$ span at most
# $D_t\,\mathrm{diam}(S_t)$, by the Cauchy–Schwarz inequality. The two normal laws are $(1-y)D_t$ deviations
# apart, so their distance in total variation is at most $(1-y)D_t/\sqrt{2\pi}$. The integral of $1-y$ is one half.

# %%
second_order_split = Fact(
    "second-order-split",
    round_regret,
    "<=",
    T_I + diameter * shift**2 / sqrt(8 * pi),
    source="total variation along the shift",
    families=[ROUNDS],
)
diameter_ceiling_fact = Fact(
    "diameter-ceiling",
    diameter,
    "<=",
    diameter_ceiling,
    source="the ceiling on the posterior",
    families=[CEILINGS],
    agents=TRUE_COVARIANCE,
)
wrong = Chain(claim, round_second_order)
wrong.use("Split off the excess", second_order_split)
wrong.use("The diameter is under its ceiling", diameter_ceiling_fact)

# %% [markdown]
# **The size of the shift.** The shift is $g=S_t\Sigma^{-1}\Delta$, so
# $D_t^2=\Delta^\top\Sigma^{-1}S_t\Sigma^{-1}\Delta\le\Delta^\top\Sigma^{-1}\bar S_t\Sigma^{-1}\Delta$. Given the earlier tasks,
# $\Delta$ is a centred normal with covariance $\alpha Q_s\preceq\alpha\bar Q_s$. The right side is therefore a sum of
# independent $\chi^2_1$ variables, with weights $w_j$ that add up to at most $\alpha\zeta_t$.

# %%
mean_shift = Fact(
    "mean-shift",
    Mean(shift**2),
    "<=",
    alpha * drift,
    source="Lemma 1 and the two ceilings",
    families=[MEANS],
    hypotheses=RIGHT_MEAN,
    claim="lemma-1",
)
wrong.use("The mean squared shift", mean_shift)

# %% [markdown]
# No round costs more than $R_t$, and $T_{\mathrm I}$ is not negative, so we may also cap the excess.

# %%
capped_fact = Fact(
    "capped",
    Mean(round_regret),
    "<=",
    reward_range,
    source="comparing with the worst arm",
    families=[STUBBORN, MEANS],
)
round_excess = Result(
    "round-excess",
    Mean(round_regret),
    "<=",
    Mean(T_I) + EXCESS,
    claim=claim,
    hypotheses=RIGHT_MEAN,
    agents=TRUE_COVARIANCE,
)
capped = Chain(claim, round_second_order)
capped.use("No arm is worse than the worst", capped_fact)
either = Chain(claim, round_excess)
either.use("Start from the cap", capped)
either.since("The first term is not negative", reward_range, reward_range + nb.mean(T_I))
either.close("The excess is at most the smaller of the two", round_excess, wrong)

# %% [markdown]
# **The first term.** We move the shift out of $\psi$ by Hölder's inequality. Put $q=1+u$. Completing
# the square shows that
#
# $$
# \mathcal N(y;\nu+g,S_t)=\mathcal N(y;\nu,S_t)^{1-1/q}\;\mathcal N(y;\nu+qg,S_t)^{1/q}\;e^{uD_t^2/2}.
# $$
#
# After whitening, this is a statement about one coordinate, which we check.

# %%
y, D, exponent = sp.Symbol("y", real=True), *sp.symbols("D q", positive=True)
claim.step(
    "The logarithms of the two sides agree",
    identity(
        -((y - D) ** 2) / 2,
        -(1 - 1 / exponent) * y**2 / 2
        - (y - exponent * D) ** 2 / (2 * exponent)
        + (exponent - 1) * D**2 / 2,
    ),
)

# %% [markdown]
# The measure in the integral for $\psi$ is not negative. So Hölder's inequality gives
# $T_{\mathrm I}\le T_0^{1-1/q}\,\psi(\nu+qg)^{1/q}e^{uD_t^2/2}$. Every value of $\psi$ is at most
# $\mathcal G_t=\mathcal G(S_t)$, because $b^\top W\le h(W)$ for every arm. We take means, and use Hölder's
# inequality once more.

# %%
holder_fact = Fact(
    "holder",
    Mean(T_I),
    "<=",
    Mean(T_0) ** (z / (1 + z)) * Mean(noise * exp(z * (1 + z) * shift**2 / 2)) ** (1 / (1 + z)),
    source="Stein's identity and Hölder's inequality",
    families=[TWO_SIGNS, ROUNDS],
)
noise_ceiling_fact = Fact(
    "noise-ceiling",
    noise,
    "<=",
    noise_ceiling,
    source="Jensen's inequality",
    families=[FIRST_ROUNDS],
    agents=TRUE_COVARIANCE,
)
wrong.use("Hölder's inequality", holder_fact, level=holder)
wrong.use("The term without the shift", curvature_fact)
wrong.use("The mean of the maximum is under its ceiling", noise_ceiling_fact)

# %% [markdown]
# It remains to bound the mean of $e^{cD_t^2/2}$, with $c=u(1+u)$. For a weighted sum of independent
# $\chi^2_1$ variables it is $\prod_j(1-cw_j)^{-1/2}$, and $\prod_j(1-cw_j)\ge1-c\sum_jw_j$.

# %%
tilted_shift = Fact(
    "tilted-shift",
    Mean(exp(z * (1 + z) * shift**2 / 2)),
    "<=",
    1 / sqrt(Max(0, 1 - z * (1 + z) * alpha * drift)),
    source="Lemma 1 and the generating function of χ²",
    families=[ONE_ERROR, MEANS],
    hypotheses=RIGHT_MEAN,
    claim="lemma-1",
)
wrong.use("The generating function of the shift", tilted_shift, level=holder)
wrong.close("With the cap, this is the bound on a round", round_second_order, capped)

# %% [markdown]
# ## The opening rounds
#
# With a wide prior, the first pull along a direction removes nearly all of its variance, but no floor can say
# *which* direction that will be. A potential argument does not need to know. The usual one pays a factor
# $x/\log(1+x)$ in the prior's variance $x$, as the [repaired Lemma 2](one-round.ipynb#lemma-2-repaired) does. The
# following one pays the prior's deviations once instead.
#
# Choose $\Omega$ with $b^\top\Omega^{-1}b\le1$ for every context. Put $\Sigma_\Omega=\Omega^{1/2}\Sigma\Omega^{1/2}$, with largest
# eigenvalue $\lambda_\Omega$; for AdaTS, use $\Sigma+\bar Q_s$ again. For a level $z_0\ge0$ and a standard normal $Z$, put
# $e_0=\mathbb E(Z-z_0)_+$ and
#
# $$
# C_0=\min(1,t_0)\operatorname{tr}\Sigma_\Omega^{1/2}+v\sqrt{t_0\,d\log\Big(1+\frac{t_0\lambda_\Omega}{dv^2}\Big)}.
# $$
#
# Whatever the prior mean, the first terms of the first $t_0$ rounds then obey this bound.

# %%
opening_bound = Result(
    "opening",
    Rounds(opening * Mean(T_I)),
    "<=",
    level * potential + overshoot * Rounds(opening * widths_ceiling),
    claim=opening_claim,
)
opening_bound

# %% [markdown]
# **One round.** Write $b_i^\top W=vs_iZ_i$, where $Z_i$ is standard normal. The pulled arm has
# $b_A^\top W\le z_0vs_A+\sum_ivs_i(Z_i-z_0)_+$, and we take means.

# %%
overshoot_fact = Fact(
    "overshoot",
    T_I,
    "<=",
    v * level * mean_width + v * overshoot * all_widths,
    source="bounding a maximum by a sum of positive parts",
    families=[MANY_ARMS, FIRST_ROUNDS],
)
widths_ceiling_fact = Fact(
    "widths-ceiling",
    all_widths,
    "<=",
    widths_ceiling / v,
    source="the ceiling on the posterior",
    families=[CEILINGS],
)
opening_tower = Fact(
    "opening-tower",
    Rounds(opening * Mean(mean_width)),
    "<=",
    Mean(Rounds(opening * pulled_width)),
    source="the tower rule",
    families=[MEANS],
)
widths = Chain(opening_claim, opening_bound)
widths.use("Charge the pulled arm up to a level", overshoot_fact)
widths.use("The widths are under their ceiling", widths_ceiling_fact)
widths.use("Pass to the arms that were really pulled", opening_tower)

# %% [markdown]
# **The potential.** Change coordinates so that $\Omega=I$, and every context has length at most 1. The potential is
# $\operatorname{tr}S_t^{1/2}$, and $F_t$ is its fall in round $t$. Let $C=S_t^{1/2}$, and let $\sigma=vs_{A_t}=\lVert Cb\rVert$ be the
# pulled arm's deviation. If $\sigma=0$ there is nothing to prove. Otherwise put $e=Cb/\sigma$, which is a unit vector, and
# $\chi=1-v/\sqrt{v^2+\sigma^2}$. The next covariance is $EE^\top$ with $E=C(I-\chi ee^\top)$.

# %%
sigma, noise_sd = sp.symbols("sigma v", positive=True)
chi = 1 - noise_sd / sqrt(noise_sd**2 + sigma**2)
opening_claim.step(
    "Along e, the root's update squares to the covariance's",
    identity((1 - chi) ** 2, 1 - sigma**2 / (noise_sd**2 + sigma**2)),
)

# %% [markdown]
# So the next potential is the nuclear norm $\lVert E\rVert_1$, the sum of its singular values. A norm is convex, which gives
# $\lVert E\rVert_1\le(1-\chi)\lVert C\rVert_1+\chi\lVert C(I-ee^\top)\rVert_1$.
#
# Now write $C$ in two orthonormal bases: for its rows one that starts with $b/\lVert b\rVert$, and for its columns one that starts
# with $e$. That changes no singular value. Since $b^\top C=\sigma e^\top$, the result is
#
# $$
# \begin{pmatrix}\sigma/\lVert b\rVert&0\\ *&C'\end{pmatrix},
# $$
#
# where $C'$ has the nuclear norm of $C(I-ee^\top)$. Deleting the starred block cannot raise the nuclear norm, since that is the
# average of this matrix and a copy with its first row and first column negated. As $\lVert b\rVert\le1$, we get
# $\lVert C(I-ee^\top)\rVert_1\le\lVert C\rVert_1-\sigma$, and the potential falls by at least $\chi\sigma$. What is left of $\sigma$ is
# $(1-\chi)\sigma=v\sqrt{\sigma^2/(v^2+\sigma^2)}$, and $x/(1+x)\le\log(1+x)$.

# %%
root_falls = Fact(
    "root-falls",
    pulled_width,
    "<=",
    fall / v + sqrt(log(1 + pulled_width**2)),
    source="convexity and pinching of the nuclear norm",
    families=[CEILINGS],
)
widths.use("Each width is paid from the potential, or is small", root_falls)

# %% [markdown]
# The falls add up to at most the first potential. For the rest we use the Cauchy–Schwarz inequality. As
# [before](one-round.ipynb#lemma-2-repaired), the logarithms add up to $\log\det(I+\Sigma_\Omega V/v^2)$, and $\operatorname{tr}V\le t_0$.

# %%
falls_telescope = Fact(
    "falls-telescope",
    Rounds(opening * fall),
    "<=",
    Min(1, opening_rounds) * root_trace,
    source="a telescoping sum",
    families=[CEILINGS],
)
opening_logarithms = Fact(
    "opening-logarithms",
    Rounds(opening * sqrt(log(1 + pulled_width**2))),
    "<=",
    sqrt(opening_rounds * d * log(1 + opening_rounds * top_variance / (d * v**2))),
    source="Cauchy–Schwarz and the determinant of the precision",
    families=[CEILINGS],
)
widths.use("The falls telescope", falls_telescope)
widths.use("The logarithms add up to a determinant", opening_logarithms)
widths.close("This is the bound on the opening rounds", opening_bound)

# %% [markdown]
# ## Adding up
#
# We write the regret as a sum over rounds, and treat the opening rounds apart from the later ones.

# %%
tower_all = Fact(
    "tower-all",
    Mean(Tasks(loss)),
    "==",
    Mean(Tasks(Rounds(round_regret))),
    source="Lemma 1, Gaussian conjugacy and the tower rule",
    families=[AVERAGES],
    hypotheses=UNFORCED,
    claim="lemma-1",
)
each = nb.mean(round_regret)
total = Chain(claim, for_meta_tslb)
total.use("Sum over all the rounds", tower_all)
total.exchange("Take the mean round by round")
total.since("Part the opening rounds from the later ones", each, opening * each + later * each)


def with_bounds(name, in_opening, afterwards):
    chain = Chain(claim, for_meta_tslb)
    chain.use(f"Start from that sum ({name})", total)
    for rounds, weight, used in [
        ("opening", opening, in_opening),
        ("later", later, afterwards),
    ]:
        one_round = Chain(claim, weight * each, quiet=True)
        one_round.use("One round", used)
        chain.use(f"Bound the {rounds} rounds ({name})", one_round)
    chain.use(f"Add the opening rounds' first terms ({name})", opening_bound)
    return chain


# %% [markdown]
# First come OracleTS and AdaTS, which have no excess.

# %%
second_order_right_prior = Result(
    "second-order, right prior",
    Mean(Tasks(loss)),
    "<=",
    Tasks(opening_bound.right + Rounds(later * curvature)),
    claim=claim,
    hypotheses=RIGHT_MEAN | UNFORCED,
    agents=RIGHT_PRIOR,
)
with_right_prior = with_bounds("right prior", nb.result("true-prior"), round_right_prior)
with_right_prior.close("This is the theorem for OracleTS and AdaTS", second_order_right_prior)

# %% [markdown]
# Then come the two agents with a wrong mean.

# %%
general, chains = with_bounds("wrong mean", round_excess, round_second_order), {}
for agent, theorem in [("MetaTSLB", for_meta_tslb), ("MetaTS", for_meta_ts)]:
    chain = chains[agent] = Chain(claim, theorem)
    chain.use(f"Start from the last line, for {plots.label(agent)}", general)
    chain.for_agent(f"Put in α for {plots.label(agent)}", agent)
    chain.close(f"This is the theorem for {plots.label(agent)}", theorem)

# %% [markdown]
# ## By hand
#
# With arms $\pm1$ and OracleTS, the posterior's variance is the same on every path, so nothing above
# loses anything. With $v=\Sigma=Q=1$ and $\mu_Q=0$ we have $H=2/\sqrt{4\pi}$, and round $t$ costs exactly $H/t$.

# %%
coin = nb.fixed_arms_experiment(
    [[1], [-1]], m=1, n=5, v=1, Sigma_star=1, agents=["OracleTS"], runs=4000
)
by_hand = sum(1 / t for t in range(1, 6)) / np.sqrt(np.pi)
claim.remark(
    "The library agrees",
    nb.agree(mt.bound_on("second-order", coin, agent="OracleTS").value, by_hand, 0.005),
)
claim.simulation(
    "With two opposite arms, the bound is the regret itself",
    nb.matches(mt.simulate(coin)["regret"].squeeze(), by_hand),
)

# %% [markdown]
# ## In simulation
#
# The library adds its terms in its own way, with rounds in groups, so we check its value against each
# chain's last line. The second problem has a wide prior and arms with no floor, so it uses the opening rounds.

# %%
standard = page.experiment("assumption-1")
wide = nb.fixed_arms_experiment(
    [[3, 0], [0, 2], [-1, -1]], m=3, n=60, v=0.5, Sigma_star=[9, 4], mu_Q=[1, 0], runs=40
)
chains |= dict.fromkeys(["OracleTS", "AdaTS"], with_right_prior)
claim.simulation(
    "The library's value is the chain's last line, for each agent on both problems",
    *(
        nb.agree(
            mt.bound_on("second-order", problem, agent=agent).samples[0].sum(),
            chain.measure(problem, agent, record=False)[-1]["value"],
            1e-5,
        )
        for problem in (standard.replace(runs=20, tasks=4), wide)
        for agent, chain in chains.items()
    ),
)

# %%
regret = mt.simulate(standard)["regret"].sum("task")
bounds = {agent: mt.bound_on("second-order", standard, agent=agent).value for agent in chains}
claim.simulation(
    "Regret ÷ bound is below 1 in the standard setting, for each agent",
    *(nb.mean_at_most(regret.sel(agent=agent) / bounds[agent], 1) for agent in chains),
)

# %% tags=["hide-input"]
round_by_round = Chain(claim, for_meta_tslb, quiet=True)
round_by_round.use("Sum over the rounds", tower_all)
round_by_round.exchange("Round by round")
for title, fact, exponent in [
    ("Split off the excess", second_order_split, None),
    ("The diameter's ceiling", diameter_ceiling_fact, None),
    ("The mean squared shift", mean_shift, None),
    ("Hölder's inequality", holder_fact, holder),
    ("The posterior's ceiling", curvature_fact, None),
    ("The maximum's ceiling", noise_ceiling_fact, None),
    ("The generating function", tilted_shift, holder),
]:
    round_by_round.use(title, fact, level=exponent)
few = standard.replace(runs=page.size(200, 40))
lines = round_by_round.measure(few, "MetaTSLB")
widths.measure(wide, "MetaTSLB")
page.figure(
    plots.waterfall([lines[0], *lines[2:]]),
    "slack-second-order",
    f"The climb from Meta-TSLB's regret to the second-order bound, over {few.runs} runs of the standard "
    "setting and without the cap. Each bar is one link, labelled with the factor that it costs.",
    alt="A staircase of bars on a logarithmic axis. No link costs as much as a factor of two.",
)

# %% [markdown]
# ## How to read it
#
# The bound is as good as its floor. Where the contexts force every direction to be explored, it grows
# like $\log n$. Where they do not, only the opening rounds' potential is left, with $t_0=n$. OracleTS and AdaTS then
# have a bound that grows a little faster than $\sqrt n$, for any contexts at all. Meta-TSLB's is then linear in $n$, and
# no bound that is uniform over models [can do better](true-rate.ipynb#without-exploration). The [next chapter](random-contexts.ipynb) finds a floor for
# contexts that are drawn at random.
