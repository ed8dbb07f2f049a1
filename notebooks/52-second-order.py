# %% [markdown]
# # Regret is of second order in the width
#
# The [one-round lemma](41-one-round.py) charges every round for the posterior's whole width. But a round costs something only when two arms are
# nearly tied, and the chance of a near tie is itself proportional to the width. So a round should cost a *variance*, and not a deviation. This chapter turns that
# remark into the book's sharpest bound. It holds for OracleTS, Meta-TSLB, Meta-TS and AdaTS, for any $\mu_Q$, and for contexts of any length. We claim no
# novelty: [Atsidakou et al. (2023)](../paper/references.bib#atsidakou2023) also prove logarithmic bounds on Bayes regret, for an algorithm with upper confidence bounds.
#
# **In one dimension**, take arms $\pm1$ and a posterior with deviation $\sigma$, and let $p$ be the density of $\mu$ before any data. Then $\mu$ lies within $\sigma$ of the tie with a chance
# of about $2\sigma p(0)$, and the round then costs about $\sigma$. As $\sigma^2$ falls like $1/t$, the costs $2\sigma^2p(0)$ add up to a logarithm.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Max, exp, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, identity, plots
from metats.notebook.families import (
    AVERAGES,
    CEILINGS,
    FIRST_ROUNDS,
    HIGH_MEANS,
    MEANS,
    ONE_ERROR,
    RANDOM_PATHS,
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
    alpha,
    curvature,
    diameter,
    diameter_ceiling,
    drift,
    holder,
    loss,
    meta_ratio,
    noise,
    noise_ceiling,
    posterior_ratio,
    reward_range,
    round_regret,
    shift,
    z,
)

page = nb.Page(profile)
claim = Claim(
    "second-order",
    "Regret is of second order in the posterior's width.",
    title="Second order",
)

# %% [markdown]
# ## The ingredients
#
# We use real units, $\Sigma=v^2\Sigma_*$ and $Q=v^2\Sigma_Q$, so that before any data a task's parameter is $\mu\sim\mathcal N(\mu_Q,\Sigma_\mu)$ with
# $\Sigma_\mu=\Sigma+Q$. We condition on all the contexts, so tasks may share them, and we average over $\mu_*$.
#
# Let $\mathrm{best}(x)=\max_ib_i^\top x$ be the best mean reward in round $t$ if the parameter is $x$, and let $b(x)$ be the arm that attains it. This function is convex and
# piecewise linear, with gradient $b(x)$. So $\nabla^2\mathrm{best}$ is a positive semidefinite measure, which lives where arms tie. (You may smooth the function with a little
# normal noise, and let the noise vanish at the end. Every mean below is under a normal law, so the limits exist.) A covariance $S$ has two measures of width,
#
# $$
# \mathcal G(S)=\mathbb E\,\mathrm{best}\big(\mathcal N(0,S)\big),\qquad
# \mathrm{diam}(S)=\max_{i,j}\sqrt{(b_i-b_j)^\top S(b_i-b_j)}.
# $$
#
# Both grow with $S$; for $\mathcal G$ that is Jensen's inequality, since a larger covariance adds independent noise. We write $\mathcal G_t$ and $\mathrm{diam}_t$ for their values at the
# posterior's covariance $S_t$.
#
# Let $V_t=\sum bb^\top$ over the task's earlier pulls. Suppose that we know a *floor* $0\preceq\underline V_t\preceq V_t$ that holds whichever arms are pulled, and is the same in every task.
# Zero is always a floor. The bound is made of these numbers, none of which needs a run of the bandit.
#
# | Symbol | Definition | Meaning |
# |---|---|---|
# | $\bar S_t$ | $(\Sigma^{-1}+\underline V_t/v^2)^{-1}$ | a ceiling on $S_t$ |
# | $\bar Q_s$ | $\big(Q^{-1}+(s-1)(\Sigma^{-1}-\Sigma^{-1}\bar S_{n+1}\Sigma^{-1})\big)^{-1}$ | a ceiling on the meta-posterior's covariance $Q_s$ |
# | $\Xi$ | $\mathbb E\,\nabla^2\mathrm{best}(\mu)=\Sigma_\mu^{-1}\,\mathbb E[(\mu-\mu_Q)\,b(\mu)^\top]$ | how densely ties lie |
# | $P_t$ | $\operatorname{tr}(\bar S_t\Xi)$ | a round's cost with the right prior |
# | $\zeta_t$ | $\operatorname{tr}(\bar Q_s\Sigma^{-1}\bar S_t\Sigma^{-1})$ | how much of the prior's error survives |
# | $\bar{\mathcal G}_t$, $\overline{\mathrm{diam}}_t$ | $\mathcal G(\bar S_t)$, $\mathrm{diam}(\bar S_t)$ | the two widths, at the ceiling |
# | $R_t$ | $\mathbb E[\max_ib_i^\top\mu-\min_ib_i^\top\mu]$ | the cost of the worst arm |
#
# The two forms of $\Xi$ agree by Stein's identity, $\mathbb E[W\,F(W)^\top]=S\,\mathbb E\,\nabla F(W)$ for $W\sim\mathcal N(0,S)$. AdaTS's prior is wider, so for that agent
# $\Sigma+\bar Q_s$ takes the place of $\Sigma$ in $\bar S_t$, though not inside $\bar Q_s$.

# %% [markdown]
# ## The statement
#
# Let $r_t$ be the regret of round $t$. The prior mean of Meta-TSLB errs with $\alpha=1$ times the meta-posterior's variance, and that of Meta-TS with $\alpha=2$ times.

# %%
regret = Mean(round_regret)
with_right_prior = Result(
    "round-right-prior",
    regret,
    "<=",
    curvature,
    claim=claim,
    hypotheses=RIGHT_MEAN,
    agents=RIGHT_PRIOR,
)
with_wrong_mean = Result(
    "round-second-order",
    regret,
    "<=",
    LATER_ROUND,
    claim=claim,
    hypotheses=RIGHT_MEAN,
    agents=TRUE_COVARIANCE,
)
page.state(
    with_right_prior, "With the right prior, a round costs a variance."
)
page.state(
    with_wrong_mean,
    r"Take any $u\ge0$, and count a division by zero as infinite.",
)

# %% [markdown]
# When $\zeta_t$ is small we can take $u$ large, and the second bound is close to the first. The total regret is at most the sum of these bounds over rounds and tasks.
# If the prior is much wider than the noise, it pays to treat a task's first rounds differently; [an appendix](81-opening-rounds.py#The-whole-bound) does that, and states the total that
# `metats bound second-order --on FILE` evaluates.
#
# ## The two ceilings
#
# Inversion reverses the order of matrices, so the floor gives $S_t\preceq\bar S_t$. By Lemma 1, a task adds $\Sigma^{-1}-\Sigma^{-1}S_{n+1}\Sigma^{-1}$ to the meta-precision. That is no less than it would add with
# $\bar S_{n+1}$, and so $Q_s\preceq\bar Q_s$.
#
# To find a floor, the library splits each arm into a part $a$ along its round's main axis and a part $c$ across it. For $0<\eta<1$ we have
# $2\,|a^\top x\;c^\top x|\le\eta(a^\top x)^2+(c^\top x)^2/\eta$, which says that $bb^\top\succeq(1-\eta)\,aa^\top-(1/\eta-1)\,cc^\top$. It takes each round's shortest $a$ and an ellipsoid around its $c$, adds these over
# the rounds, and keeps the best $\eta$ for which the sum is positive semidefinite. The next four facts also test that code.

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
    families=[CEILINGS, RANDOM_PATHS],
    agents=LEARNERS,
    claim="lemma-1",
)
page.state(posterior_ceiling)
page.state(meta_ceiling)
claim.step("The two ceilings", posterior_ceiling, meta_ceiling, show=False)

# %% [markdown]
# Both widths grow with the covariance, so they have ceilings too.

# %%
noise_below = Fact(
    "noise-ceiling",
    noise,
    "<=",
    noise_ceiling,
    source="Jensen's inequality",
    families=[FIRST_ROUNDS],
    agents=TRUE_COVARIANCE,
)
diameter_below = Fact(
    "diameter-ceiling",
    diameter,
    "<=",
    diameter_ceiling,
    source="the ceiling on the posterior",
    families=[CEILINGS],
    agents=TRUE_COVARIANCE,
)
page.state(noise_below)
page.state(diameter_below)

# %% [markdown]
# ## A round with the right prior
#
# As in [the one-round lemma](41-one-round.py#The-setting), the true posterior is $\mathcal N(\nu,S_t)$, and the agent samples from $\mathcal N(\nu+h,S_t)$. Put $\psi(x)=\mathbb E[b(x+W)^\top W]$ for
# $W\sim\mathcal N(0,S_t)$. The regret's first term is $T_{\mathrm I}=\psi(\nu+h)$, and we write $T_0=\psi(\nu)$ for its value without the shift. OracleTS has no shift. Nor has AdaTS, if we do not condition on $\mu_*$,
# since by Lemma 1 its prior is the law of $\mu$ given the earlier tasks.

# %%
no_shift = Fact(
    "no-shift",
    T_I,
    "==",
    T_0,
    source="the definition of T₀",
    families=[ROUNDS],
    hypotheses=RIGHT_MEAN,
    agents=RIGHT_PRIOR,
)
page.state(no_shift)

# %% [markdown]
# Stein's identity writes $\psi$ as an integral over the ties:
#
# $$
# \psi(x)=\int\mathcal N(y;x,S_t)\,\operatorname{tr}\big(S_t\nabla^2\mathrm{best}\big)(dy).
# $$
#
# At $x=\nu$ this normal law is the posterior of $\mu$. So $T_0$ is the conditional mean of $\operatorname{tr}(S_t\nabla^2\mathrm{best}(\mu))$, which only grows if we put in $\bar S_t$. The ceiling is not
# random, so the tower rule turns the rest into $\Xi$. We need no assumption about gaps between the arms, because the normal prior makes near ties rare.

# %%
by_stein = Fact(
    "curvature",
    Mean(T_0),
    "<=",
    curvature,
    source="Stein's identity and the tower rule",
    families=[MEANS, HIGH_MEANS],
    claim="lemma-1",
)
page.state(by_stein, "Without a shift, the first term costs a variance.")

chain = Chain(claim, with_right_prior)
chain.use("the right prior", nb.result("true-prior"))
chain.use("no shift", no_shift)
chain.use("Stein's identity", by_stein)
chain.close("This is the first bound", with_right_prior)

# %% [markdown]
# ## A round with a wrong mean
#
# The agent's centre is $D_t=\sqrt{h^\top S_t^{-1}h}$ posterior deviations from the right one. Moving the centre changes the law of the pulled arm by an amount of order $D_t$, and a changed arm costs an amount of
# order $D_t$ again.
#
# To prove it, put $\varphi(x)=\mathbb E\,\mathrm{best}(x+W)$. Its gradient is the mean of the arm that an agent centred at $x$ pulls, so $r_t=\varphi(\nu)-\nabla\varphi(\nu+h)^\top\nu$. Since
# $\mathrm{best}(y)=b(y)^\top y$, we also have $\psi(x)=\varphi(x)-\nabla\varphi(x)^\top x$. Subtracting gives
#
# $$
# r_t-T_{\mathrm I}=\int_0^1\big(\nabla\varphi(\nu+h)-\nabla\varphi(\nu+yh)\big)^\top h\,dy.
# $$
#
# The integrand compares two means of $b^\top h$, whose values span at most $D_t\,\mathrm{diam}_t$ by the Cauchy–Schwarz inequality. The two normal laws are $(1-y)D_t$ deviations apart, so their distance in total variation is at most
# $(1-y)D_t/\sqrt{2\pi}$. The integral of $1-y$ is one half.

# %%
excess = diameter * shift**2 / sqrt(8 * pi)
split = Fact(
    "second-order-split",
    round_regret,
    "<=",
    T_I + excess,
    source="total variation along the shift",
    families=[ROUNDS],
)
page.state(
    split, "The excess over the first term is quadratic in the shift."
)

# %% [markdown]
# **The size of the shift.** If the prior mean errs by $\Delta$, the shift is $h=S_t\Sigma^{-1}\Delta$, so $D_t^2\le\Delta^\top\Sigma^{-1}\bar S_t\Sigma^{-1}\Delta$. Given the earlier tasks,
# $\Delta$ is a centred normal with covariance $\alpha Q_s\preceq\alpha\bar Q_s$. The right side is therefore a sum of independent $\chi^2_1$ variables, with weights $w_j$ that add up to at most $\alpha\zeta_t$.

# %%
mean_shift = Fact(
    "mean-shift",
    Mean(shift**2),
    "<=",
    alpha * drift,
    source="Lemma 1 and the two ceilings",
    families=[MEANS, HIGH_MEANS],
    hypotheses=RIGHT_MEAN,
    claim="lemma-1",
)
page.state(mean_shift)

# %% [markdown]
# For such a sum the mean of $e^{cD_t^2/2}$ is $\prod_j(1-cw_j)^{-1/2}$, and $\prod_j(1-cw_j)\ge1-c\sum_jw_j$. We shall need it at $c=z(1+z)$, for a level $z\ge0$.

# %%
tilt = exp(z * (1 + z) * shift**2 / 2)
most_tilt = 1 / sqrt(Max(0, 1 - z * (1 + z) * alpha * drift))
tilted_shift = Fact(
    "tilted-shift",
    Mean(tilt),
    "<=",
    most_tilt,
    source="Lemma 1 and the generating function of χ²",
    families=[ONE_ERROR, MEANS, HIGH_MEANS],
    hypotheses=RIGHT_MEAN,
    claim="lemma-1",
)
page.state(tilted_shift)

# %% [markdown]
# **The first term.** We move the shift out of $\psi$ by Hölder's inequality. Completing the square shows that
#
# $$
# \mathcal N(y;\nu+h,S_t)=\mathcal N(y;\nu,S_t)^{\frac z{1+z}}\;\mathcal N\big(y;\nu+(1+z)h,S_t\big)^{\frac1{1+z}}\;e^{zD_t^2/2}.
# $$

# %%
y, D = sp.symbols("y D", real=True)  # after whitening
mixed = (z * y**2 + (y - (1 + z) * D) ** 2) / (1 + z)
claim.step(
    "The logarithms of the two sides agree",
    identity(-((y - D) ** 2) / 2, -mixed / 2 + z * D**2 / 2),
    show="words",
)

# %% [markdown]
# The measure in the integral for $\psi$ is not negative, so Hölder's inequality bounds $T_{\mathrm I}$ by the same product, with $\psi$ in place of each density. Every value of $\psi$ is at most
# $\mathcal G_t$, because $b^\top W\le\mathrm{best}(W)$ for every arm. We take means, and use Hölder's inequality once more.

# %%
product = Mean(T_0) ** (z / (1 + z)) * Mean(noise * tilt) ** (1 / (1 + z))
by_holder = Fact(
    "holder",
    Mean(T_I),
    "<=",
    product,
    source="Stein's identity and Hölder's inequality",
    families=[TWO_SIGNS, ROUNDS],
)
page.state(by_holder)

# %% [markdown]
# We now take means, and replace each random quantity by its ceiling, at the level $z=u$.

# %%
wrong = Chain(claim, with_wrong_mean)
wrong.use("the excess", split)
wrong.use("the ceiling", diameter_below)
wrong.use("the shift", mean_shift)
first_term_and_excess = Chain(claim, regret, quiet=True)
first_term_and_excess.use("So far", wrong)

wrong.use("Hölder", by_holder, level=holder)
wrong.use("Stein", by_stein)
wrong.use("the ceiling again", noise_below)
wrong.use("the tilt", tilted_shift, level=holder)

# %% [markdown]
# **The cap.** No round costs more than pulling the worst arm.

# %%
cap = Fact(
    "capped",
    regret,
    "<=",
    reward_range,
    source="comparing with the worst arm",
    families=[STUBBORN, MEANS],
)
page.state(cap)

capped = Chain(claim, regret, show=False)
capped.use("The worst arm", cap)
wrong.close(
    "With the cap, this is the second bound", with_wrong_mean, capped
)

# %% [markdown]
# Since $T_{\mathrm I}$ is not negative, the cap also limits the excess alone. The appendix needs that form.

# %%
capped_excess = Result(
    "round-excess",
    regret,
    "<=",
    Mean(T_I) + EXCESS,
    claim=claim,
    hypotheses=RIGHT_MEAN,
    agents=TRUE_COVARIANCE,
)
page.state(capped_excess)

capped.since("The first term", reward_range, reward_range + Mean(T_I))
capped.close("The smaller of the two", capped_excess, first_term_and_excess)

# %% [markdown]
# **Adding up.** Given a round's history, $r_t$ is the mean of what the round really loses. So by the tower rule, the regrets $L_s$ of the tasks have the same mean total as the $r_t$.

# %%
total = Mean(Tasks(loss))
tower = Fact(
    "tower-all",
    total,
    "==",
    Mean(Tasks(Rounds(round_regret))),
    source="Lemma 1, Gaussian conjugacy and the tower rule",
    families=[AVERAGES],
    hypotheses=UNFORCED,
    claim="lemma-1",
)
page.state(tower)

# %% [markdown]
# ## How close is it?
#
# With arms $\pm1$ and OracleTS, the posterior's variance is the same on every path, so nothing above loses anything. With $v=\Sigma=Q=1$ and $\mu_Q=0$ we have $\Xi=1/\sqrt\pi$, and round $t$ costs exactly $\Xi/t$.

# %%
coin = nb.fixed_arms_experiment(
    [[1], [-1]], m=1, n=5, v=1, Sigma_star=1, agents=["OracleTS"], runs=4000
)
by_hand = sum(1 / t for t in range(1, 6)) / np.sqrt(np.pi)
found = mt.bound_on("second-order", coin, agent="OracleTS")
claim.remark(
    "The library agrees", nb.agree(found.value, by_hand, 0.005), show=False
)
claim.simulation(
    "Over five rounds, the bound is the regret itself",
    nb.matches(mt.simulate(coin)["regret"].squeeze(), by_hand),
)

# %% [markdown]
# In the [standard setting](32-assumption-1.py#The-standard-setting) we can measure every line of the derivation, and see what each step costs.

# %% tags=["hide-input"]
# each line, measured
standard = page.experiment("assumption-1")
by_rounds = Chain(claim, total, quiet=True)
by_rounds.use("Sum over the rounds", tower)
by_rounds.exchange("Round by round")
by_rounds.use("Split off the excess", split)
by_rounds.use("The diameter's ceiling", diameter_below)
by_rounds.use("The mean squared shift", mean_shift)
by_rounds.use("Hölder's inequality", by_holder, level=holder)
by_rounds.use("The posterior's ceiling", by_stein)
by_rounds.use("The maximum's ceiling", noise_below)
by_rounds.use("The generating function", tilted_shift, level=holder)
few = standard.replace(runs=page.size(200, 40))
lines = by_rounds.measure(few, "MetaTSLB")
page.figure(
    plots.waterfall([lines[0], *lines[2:]]),
    "slack-second-order",
    f"The climb from Meta-TSLB's regret to the bound without its cap, over {few.runs} runs. Each bar is one step, labelled with the factor that it costs.",
    alt="A staircase of bars on a logarithmic axis. No step costs as much as a factor of two.",
)

# %%
regrets = mt.simulate(standard)["regret"].sum("task")
ratios = [
    regrets.sel(agent=x)
    / mt.bound_on("second-order", standard, agent=x).value
    for x in sorted(RIGHT_PRIOR | TRUE_COVARIANCE)
]
claim.simulation(
    "Each of the four agents has less regret than its bound",
    *(nb.mean_at_most(ratio, 1) for ratio in ratios),
    show="words",
)

# %% [markdown]
# The bound is as good as its floor. Where the contexts force every direction to be explored, it grows like $\log n$, and [random contexts](82-random-contexts.py) do that. Where they do not, only [the opening rounds' argument](81-opening-rounds.py#The-whole-bound) is left.
# OracleTS and AdaTS then have a bound that grows a little faster than $\sqrt n$, for any contexts at all. Meta-TSLB's is then linear in $n$, and no bound that is uniform over models
# [can do better](54-true-rate.py#Without-exploration).
