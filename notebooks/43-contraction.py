# %% [markdown]
# # The contraction
#
# This is the third step of [the proof](41-one-round.py#Where-we-are-heading). A task's regret depends on the error $D_s$ of its prior mean, so we ask how fast the
# agent learns $\mu_*$. When every task is informative, the variance of its belief falls like $1/s$, and never faster. This also repairs Lemmas 4 and 5.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Max, exp, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Chain,
    Claim,
    Fact,
    Result,
    identity,
    inequality,
    plots,
)
from metats.notebook.families import AVERAGES, HIGH_MEANS, PATHS, TAILS
from metats.notebook.notation import (
    ASSUMPTION_1,
    LEARNERS,
    RIGHT_MEAN,
    Mean,
    alpha,
    chi_square,
    d,
    delta,
    deviations,
    envelope,
    error,
    g,
    lambda_max,
    lambda_min,
    lambda_Q,
    least_gain,
    least_growth,
    most_gain,
    n,
    relative_variance,
    rho,
    rho_forced,
    s,
    tau,
    theta,
    v,
    variance,
    weight,
    weight_forced,
)

page = nb.Page(profile)
claim = Claim(
    "contraction",
    "On informative tasks, the meta-covariance falls like 1/s.",
    title="Contraction",
)
four = Claim(
    "lemma-4-repaired",
    "A radius that then falls like 1/√s.",
    title="Lemma 4, repaired",
    repairs=["lemma-4", "generalization"],
)
five = Claim(
    "lemma-5-repaired",
    "For Meta-TS, √2 times that radius.",
    title="Lemma 5, repaired",
    repairs=["lemma-5"],
)

# %% [markdown]
# ## What the tasks teach

# %%
page.define(
    r"""
By [Lemma 1](31-lemma-1.py), the law of $\mu_*$ given the first $s-1$ tasks is $\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$, whatever the agent did in them. This is the
*meta-posterior*. An exact sight of a task's parameter would add $\Sigma_*^{-1}$ to its precision. We show that, under Assumption 1, a task is worth at least the share
$\rho=\dots$ of such a sight:

$$
\Sigma_{Q,s}^{-1}\ \succeq\ \Sigma_Q^{-1}+(s-1)\,\rho\,\Sigma_*^{-1}.
$$
""",
    rho,
)

# %% [markdown]
# To count in sights, multiply on both sides by $R=\Sigma_*^{1/2}$. The precision gained so far is then $R(\Sigma_{Q,s}^{-1}-\Sigma_Q^{-1})R$, and we write $\gamma^-_s$ for its least
# eigenvalue. The argument covers every agent that learns by Lemma 1, and so [AdaTS](12-meta-learning.py) too.

# %%
at_least = Result(
    "least-gain",
    least_gain,
    ">=",
    (s - 1) * rho,
    claim=claim,
    hypotheses=ASSUMPTION_1,
    agents=LEARNERS,
)
page.state(at_least, "The precision grows in every direction.")

# %% [markdown]
# Let $V=\sum bb^\top$ over a task's pulls. By Lemma 1 the task adds $J=\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1}$ to the precision, and in sights this is
#
# $$
# RJR=I-(I+RVR)^{-1}.
# $$
#
# Let $y\ge1$ be the least eigenvalue of $I+RVR$ in any task. Then every eigenvalue of $RJR$ is at least $1-1/y$. By Weyl's inequality, the least eigenvalue of a sum
# is at least the sum of the least eigenvalues.

# %% tags=["hide-input"]
# a task's gain, in exact sights
R, V, B = nb.symmetric("R V B")
S = R * R
one = nb.identity_matrix
J = S.I - (S * V * S + S).I
claim.step(
    "A task adds one exact sight, less what its rewards leave unknown",
    nb.matrix_identity(
        R * J * R, one - (one + R * V * R).I, where={V: B - S.I}
    ),
    uses=["lemma-1"],
    show=False,
)

# %%
gains_add = Fact(
    "precisions-add",
    least_gain,
    ">=",
    (s - 1) * (1 - 1 / least_growth),
    source="Lemma 1 and Weyl's inequality",
    families=[PATHS],
    agents=LEARNERS,
    claim="lemma-1",
)
page.state(gains_add, "The tasks' gains add up.")

# %% [markdown]
# It remains to bound $y$. We have $I+RVR=R(\Sigma_*^{-1}+V)R$, and $R^2\succeq I/\Lambda$. The middle factor is at least the precision $B$ of the task's last round, so
# Assumption 1 makes it at least $4\vartheta(n-1)I$.

# %%
informative = Fact(
    "growth-assumed",
    least_growth,
    ">=",
    Max(lambda_max, 4 * theta * (n - 1)) / lambda_max,
    source="Assumption 1 in the last round",
    families=[PATHS],
    hypotheses=ASSUMPTION_1,
)
page.state(informative, "Each task is informative.")

# %% [markdown]
# Putting this into the sum of the gains, we have

# %%
least = Chain(claim, at_least)
least.use("the gains add up", gains_add, show=False)
least.use("informative tasks", informative)
least.close("The right side is (s − 1)ρ", at_least)

# %% [markdown]
# ## The error of the prior mean
#
# A task's regret counts the error in prior deviations, so we measure the meta-posterior against the task prior. Let $a_s$ be the least number such that
# $\Sigma_{Q,s}\preceq a_s\Sigma_*$, and let $\lambda_Q$ be the largest eigenvalue of $\Sigma_Q$. Then $1/a_s$ is the least eigenvalue of $R\Sigma_{Q,s}^{-1}R$. It starts at
# $1/(\Lambda\lambda_Q)$ or more, and by Weyl's inequality it grows by at least $\gamma^-_s$.

# %%
at_first = 1 / (lambda_max * lambda_Q)
in_prior_units = Fact(
    "relative-variance",
    relative_variance,
    "<=",
    1 / (at_first + least_gain),
    source="Weyl's inequality",
    families=[PATHS],
)
page.state(in_prior_units, "What is gained lowers the variance.")

# %%
page.define(
    r"""
Putting in the least gain gives a bound that is not random. We call it the *weight* of task $s$,

$$
\bar a_s=\dots.
$$
""",
    weight,
)

# %%
weight_falls = Result(
    "weight-falls",
    relative_variance,
    "<=",
    weight,
    claim=claim,
    hypotheses=ASSUMPTION_1,
    agents=LEARNERS,
)
page.state(weight_falls, "This is the contraction.")

relative = Chain(claim, weight_falls, show=False)
relative.use("from gain to variance", in_prior_units)
relative.use("the least gain", at_least)
relative.close("This is the weight of task s", weight_falls)

# %% [markdown]
# Let $\Delta_s$ be the prior mean less $\mu_*$, and let $X_s=\Delta_s^\top\Sigma_{Q,s}^{-1}\Delta_s/v^2$ be its squared length in the meta-posterior's own metric.
# Inverting the order that defines $a_s$ gives $\Sigma_*^{-1}\preceq a_s\Sigma_{Q,s}^{-1}$.

# %%
error_deviations = Fact(
    "error-deviations",
    deviations,
    "<=",
    sqrt(relative_variance * chi_square),
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(error_deviations, "The error is small if the variance is.")

# %% [markdown]
# Here is the only place where the two agents differ. Given the earlier tasks, Meta-TSLB uses the centre of the law of $\mu_*$, so its $\Delta_s$ is
# $\mathcal N(0,v^2\Sigma_{Q,s})$. Meta-TS uses an independent draw from that law, which doubles the covariance. With $\alpha=1$ for the first and $\alpha=2$ for the second,
# $X_s/\alpha$ is therefore $\chi^2_d$. (AdaTS uses the centre too.) Write $\mathbb E$ for the mean over everything, $\mu_*$ included.

# %%
chi_mean = Fact(
    "chi-mean",
    Mean(chi_square),
    "==",
    alpha * d,
    source="Lemma 1 and the mean of χ²",
    families=[AVERAGES, HIGH_MEANS],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    claim="lemma-1",
)
page.state(chi_mean, r"The mean of $\chi^2_d$ is $d$.")

# %% [markdown]
# The main proof needs nothing more from this chapter, and [ends in the next](44-repaired-theorems.py).
#
# ## The radius
#
# Lemmas 4 and 5 ask for a radius around the prior mean that holds $\mu_*$. Here is one with no floor. Its probability is over $\mu_*$ and the histories.

# %%
lemma_4 = mt.get_bound("lemma-4-repaired")
lemma_5 = mt.get_bound("lemma-5-repaired")
lemma_4

# %% [markdown]
# **Lemma 5, repaired.** The same holds for Meta-TS, with $\sqrt2$ times that radius.

# %% [markdown]
# **The largest variance.** Let $x_s$ be the largest eigenvalue of $\Sigma_{Q,s}$. Its reciprocal is the least eigenvalue of
# $\Sigma_{Q,s}^{-1}\succeq\Sigma_Q^{-1}+\gamma^-_s\Sigma_*^{-1}$, which is at least the sum of the two least eigenvalues.

# %%
largest = Fact(
    "variance",
    variance,
    "<=",
    1 / (1 / lambda_Q + lambda_min * least_gain),
    source="Weyl's inequality",
    families=[PATHS],
)
variance_falls = Result(
    "variance-falls",
    variance,
    "<=",
    envelope,
    claim=claim,
    hypotheses=ASSUMPTION_1,
    agents=LEARNERS,
)
page.state(largest, "The gain lowers the largest variance too.")
page.state(variance_falls, r"The least gain makes that $\bar x_s$.")

# %% tags=["hide-input"]
# that substitution, checked
falling = Chain(claim, variance_falls, show=False)
falling.use("from gain to variance", largest)
falling.use("the least gain", at_least)
falling.close("This is the envelope", variance_falls)

# %% [markdown]
# No direction has variance above $x_s$, so $\Sigma_{Q,s}^{-1}\succeq I/x_s$.

# %%
error_length = Fact(
    "error-length",
    error,
    "<=",
    v * sqrt(variance * chi_square),
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(error_length, "That bounds the error's length.")

# %% [markdown]
# **A $\chi^2$ tail.** Let $X$ be any variable whose moment generating function is at most that of $\chi^2_d$, namely $(1-2c)^{-d/2}$. Markov's inequality for $e^{cX}$,
# at the best $c$, gives $\mathbb P(X\ge ud)\le(ue^{1-u})^{d/2}$ for $u\ge1$. Put $z^2=\log(1/\delta)/d$ and $u=1+2z+2z^2$, so that $ud=\tau$. Since $u\le e^{2z}$,
# the chance is at most $e^{-dz^2}=\delta$.

# %% tags=["hide-input"]
# Chernoff's bound, at the level τ
u, z = sp.symbols("u z", positive=True)
best_c = (1 - 1 / u) / 2
exponent = -d / 2 * log(1 - 2 * best_c) - best_c * d * u
chosen = 1 + 2 * z + 2 * z**2
level = nb.definition(lemma_4, "tau")
four.step(
    "Chernoff's bound at the level τ is at most δ",
    identity(exponent, d / 2 * (log(u) + 1 - u)),
    identity(d * chosen, level, {delta: exp(-d * z**2)}),
    inequality(chosen, exp(2 * z), along=z),
    identity(d / 2 * (2 * z + 1 - chosen), -d * z**2),
    show=False,
)

# %%
chi_tail = Fact(
    "chi-tail",
    chi_square,
    "<=",
    alpha * tau,
    source="Lemma 1 and Chernoff's bound",
    families=[TAILS, AVERAGES],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    chance=delta,
    claim="lemma-1",
)
page.state(chi_tail, "In any one task, the error is rarely large.")

# %% [markdown]
# By the union bound, the following holds in all $m$ tasks at once, except with probability $m\delta$.

# %%
radius = Chain(four, lemma_4)
radius.use("the length", error_length)
radius.use("the contraction", variance_falls)
radius.use("the tail", chi_tail)

centre = Chain(four, lemma_4)
centre.use("the radius in α", radius)
centre.for_agent("Meta-TSLB uses the centre", "MetaTSLB")
centre.close("With α = 1 this is Lemma 4, repaired", lemma_4)

drawn = Chain(five, lemma_5)
drawn.use("the radius in α", radius)
drawn.for_agent("Meta-TS uses a draw", "MetaTS")
drawn.close("With α = 2 it is Lemma 5, repaired", lemma_5)

# %% [markdown]
# In the [standard setting](32-assumption-1.py#The-standard-setting), the repaired radii have the slope of the true error. When $4\vartheta(n-1)\le\Lambda$ they stay
# at their first value instead. That is right: without exploration the meta-posterior need not move at all.

# %% tags=["hide-input"]
# a value by hand, and both radii simulated
# Arms ±1 with Σ* = Σ_Q = 1 and n = 200 have ρ = 199/200; δ = 1/e gives τ = 5.
ones = dict.fromkeys(["d", "lambda_min", "lambda_max", "lambda_Q"], 1)
found = lemma_4(**ones, v=2, s=50, n=200, theta="50/199", delta=np.exp(-1))
four.remark(
    "The library agrees with a value worked by hand",
    nb.agree(found, 2 * np.sqrt(5 / (1 + 49 * 199 / 200))),
    show=False,
)

standard = page.experiment("assumption-1")
experiment = standard.replace(
    tasks=100, runs=page.size(200, 100), agents=["MetaTSLB", "MetaTS"]
)
short = experiment.replace(tasks=10, runs=300)
for lemma, bound in [(four, lemma_4), (five, lemma_5)]:
    lemma.simulation(
        "It holds in the standard setting",
        nb.survives(bound, short, delta=0.01),
        show=False,
    )
falling.measure(standard, "MetaTSLB", delta=0.001)
radius.measure(standard, "MetaTSLB", delta=0.001)
_ = drawn.measure(standard, "MetaTS", delta=0.001)

# %% tags=["hide-input"]
# the figure
values = nb.symbol_values(experiment) | {"delta": 0.001}
traced = nb.trace(experiment)
tasks = traced["task"].values
errors = ((traced["prior_mean"] - traced["mu_star"]) ** 2).sum("i") ** 0.5
drawing, panels = plots.figure(2, sharey=True)
for axes, agent, name in zip(
    panels, experiment.agents, ["lemma-4", "lemma-5"], strict=True
):
    curves = {
        label: [mt.get_bound(name + end)(**values, s=t) for t in tasks]
        for label, end in [("printed", ""), ("repaired", "-repaired")]
    }
    curves["largest error in any run"] = errors.sel(agent=agent).max("run")
    plots.against_bounds(
        axes, tasks, nb.estimate(errors.sel(agent=agent)), agent, curves
    )
    axes.set(
        xlabel="task $s$",
        xscale="log",
        title=name.replace("lemma-", "Lemma "),
    )
panels[0].set_ylabel("error of the prior mean")
plots.legend_below(drawing, 3)
page.figure(
    drawing,
    "radius-repaired",
    f"The prior mean's error over {experiment.runs} runs, and the radii at δ = 0.001.",
    alt="The repaired radii run parallel to the simulated errors; the printed ones bulge and then level off.",
)

# %% [markdown]
# ## Never faster
#
# A task's rewards cannot tell more than an exact sight of its parameter. Let $\gamma^+_s$ be the largest eigenvalue of the precision gained.

# %%
at_most = Result(
    "most-gain", most_gain, "<=", s - 1, claim=claim, agents=LEARNERS
)
page.state(at_most, "The variance falls no faster than $1/s$.")

# %% [markdown]
# Indeed $RJR=I-(I+RVR)^{-1}$ has no eigenvalue above 1, and the gain is a sum of $s-1$ such matrices.

# %%
one_sight = Fact(
    "one-sight",
    most_gain,
    "<=",
    s - 1,
    source="Lemma 1 and Weyl's inequality",
    families=[PATHS],
    claim="lemma-1",
)
page.state(one_sight, "No task adds more than one sight.")

# %% tags=["hide-input"]
# the proposition, closed
most = Chain(claim, at_most, show=False)
most.use("one sight a task", one_sight)
most.close("This is the most gain", at_most)

# %% [markdown]
# ## With forced rounds

# %%
page.define(
    r"""
[An appendix](83-without-assumption-1.py) does without Assumption 1, by forcing some pulls so that $V\succeq gI$ in every task. Then $RVR\succeq gR^2\succeq(g/\Lambda)I$.
So $1-1/y$ is at least $\rho_g=\dots$, which takes the place of $\rho$. We write $\bar a^{\,g}_s$ for the weight with $\rho_g$.
""",
    rho_forced,
)

# %%
forced = Fact(
    "growth-forced",
    least_growth,
    ">=",
    1 + g / lambda_max,
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(forced, "Forced rounds make each task informative.")

# %% tags=["hide-input"]
# the same two derivations, with g
at_least_forced = Result(
    "least-gain-forced",
    least_gain,
    ">=",
    (s - 1) * rho_forced,
    claim=claim,
    agents=LEARNERS,
)
page.state(at_least_forced, "The precision grows as before.")
gain = Chain(claim, at_least_forced, show=False)
gain.use("the gains add up again", gains_add)
gain.use("the forced rounds", forced)
gain.close("This is the least gain with g", at_least_forced)

weight_falls_forced = Result(
    "weight-falls-forced",
    relative_variance,
    "<=",
    weight_forced,
    claim=claim,
    agents=LEARNERS,
)
page.state(weight_falls_forced, "So the variance falls as before.")
with_g = Chain(claim, weight_falls_forced, show=False)
with_g.use("from gain to variance again", in_prior_units)
with_g.use("the least gain with g", at_least_forced)
with_g.close("This is the weight with g", weight_falls_forced)

# %%
page.verdicts(claim, four, five)
