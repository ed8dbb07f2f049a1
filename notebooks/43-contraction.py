# %% [markdown]
# # The 1/s contraction, and Lemmas 4 and 5 repaired
#
# When every task is informative, the meta-posterior's covariance falls like $1/s$, and never
# faster. A radius follows for Meta-TSLB, and another for Meta-TS.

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
from metats.notebook.families import AVERAGES, PATHS, TAILS
from metats.notebook.notation import (
    ASSUMPTION_1,
    LEARNERS,
    RIGHT_MEAN,
    alpha,
    chi_square,
    d,
    delta,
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
# ## The contraction
#
# For an agent that learns by Lemma 1, the meta-posterior's covariance before task $s$ obeys
#
# $$
# \big(\Sigma_Q^{-1}+(s-1)\Sigma_*^{-1}\big)^{-1}\preceq\Sigma_{Q,s}\preceq\big(\Sigma_Q^{-1}+(s-1)\rho\Sigma_*^{-1}\big)^{-1}.
# $$
#
# Under Assumption 1, this holds with $\rho=1-\Lambda/\max\{\Lambda,4\vartheta(n-1)\}$. If instead
# every task's pulls have $V=\sum_tb_tb_t^\top\succeq gI$, it holds with $\rho_g=g/(g+\Lambda)$ in place
# of $\rho$.
#
# ### In one dimension
#
# A task adds $1/(\Sigma_*+1/V)$ to the precision, where one exact sight of its $\mu_s$ would add
# $1/\Sigma_*$. So a task is worth the share $\Sigma_*V/(1+\Sigma_*V)$ of an exact sight, and $\rho$ is a
# floor under that share. Precisions add, and that is why the variance falls like $1/s$.
#
# ### The proof
#
# A chain compares numbers, so we first turn the statement into one about eigenvalues. Let $R$ be the
# symmetric root of $\Sigma_*$. Let $\gamma^-_s$ and $\gamma^+_s$ be the least and the largest
# eigenvalues of $R(\Sigma_{Q,s}^{-1}-\Sigma_Q^{-1})R$, which is the precision gained so far, counted
# in exact sights. The statement says just that $\gamma^+_s\le s-1$ and $\gamma^-_s\ge(s-1)\rho$.
#
# **What one task adds.** By Lemma 1, a task adds $J=\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1}$ to
# the precision. In exact sights this is $RJR=I-(I+RVR)^{-1}$. Every eigenvalue of $I+RVR$ is at
# least 1, so those of $RJR$ lie between 0 and 1. A sum of $s-1$ such matrices has no eigenvalue
# above $s-1$.

# %%
most_gain_result = Result(
    "most-gain", most_gain, "<=", s - 1, claim=claim, agents=LEARNERS
)
page.state(most_gain_result)
one_sight = Fact(
    "one-sight",
    most_gain,
    "<=",
    s - 1,
    source="Lemma 1 and Weyl's inequality",
    families=[PATHS],
    claim="lemma-1",
)
page.state(one_sight)
R, V, G = nb.symmetric("R V G")
S, one = R * R, nb.identity_matrix
J = S.I - (S * V * S + S).I
claim.step(
    "A task adds one exact sight, less what its rewards leave unknown",
    nb.matrix_identity(
        R * J * R, one - (one + R * V * R).I, where={V: G - S.I}
    ),
    uses=["lemma-1"],
)
most = Chain(claim, most_gain_result)
most.use("No task adds more than one sight", one_sight)
most.close("This is the lower limit on the covariance", most_gain_result)

# %% [markdown]
# **The least gain.** Let $y$ be the least eigenvalue of $I+RVR$ in any task. Then each task adds at
# least $1-1/y$ in every direction. Now $I+RVR=R(\Sigma_*^{-1}+V)R$, and $R^2\succeq I/\Lambda$. Under
# Assumption 1 the middle factor is at least $B(n)\succeq4\vartheta(n-1)I$, so
# $y\ge4\vartheta(n-1)/\Lambda$; and $y\ge1$ always.

# %%
least_gain_result = Result(
    "least-gain",
    least_gain,
    ">=",
    (s - 1) * rho,
    claim=claim,
    hypotheses=ASSUMPTION_1,
    agents=LEARNERS,
)
page.state(least_gain_result)
precisions_add = Fact(
    "precisions-add",
    least_gain,
    ">=",
    (s - 1) * (1 - 1 / least_growth),
    source="Lemma 1 and Weyl's inequality",
    families=[PATHS],
    agents=LEARNERS,
    claim="lemma-1",
)
page.state(precisions_add)
growth_assumed = Fact(
    "growth-assumed",
    least_growth,
    ">=",
    Max(lambda_max, 4 * theta * (n - 1)) / lambda_max,
    source="Assumption 1 in the last round",
    families=[PATHS],
    hypotheses=ASSUMPTION_1,
)
page.state(growth_assumed)
assumed = Chain(claim, least_gain_result)
assumed.use("The tasks' gains add up", precisions_add)
assumed.use("Assumption 1 makes each task informative", growth_assumed)
assumed.close("The last line is (s − 1)ρ", least_gain_result)

# %% [markdown]
# If $V\succeq gI$ instead, then $RVR\succeq gR^2\succeq(g/\Lambda)I$.

# %%
least_gain_forced = Result(
    "least-gain-forced",
    least_gain,
    ">=",
    (s - 1) * rho_forced,
    claim=claim,
    agents=LEARNERS,
)
page.state(least_gain_forced)
growth_forced = Fact(
    "growth-forced",
    least_growth,
    ">=",
    1 + g / lambda_max,
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(growth_forced)
forced = Chain(claim, least_gain_forced)
forced.use("The tasks' gains add up, as before", precisions_add)
forced.use("Forced rounds make each task informative", growth_forced)
forced.close("This is the form with g", least_gain_forced)

# %% [markdown]
# ### Two consequences
#
# The radius needs $x_s=\lambda_{\max}(\Sigma_{Q,s})$. Its reciprocal is the least eigenvalue of
# $\Sigma_{Q,s}^{-1}\succeq\Sigma_Q^{-1}+\gamma^-_s\Sigma_*^{-1}$, and by Weyl's inequality that is at least
# the sum of the two least eigenvalues. We call the resulting bound $\bar x_s$.

# %%
variance_falls = Result(
    "variance-falls",
    variance,
    "<=",
    envelope,
    claim=claim,
    hypotheses=ASSUMPTION_1,
    agents=LEARNERS,
)
page.state(variance_falls)
variance_fact = Fact(
    "variance",
    variance,
    "<=",
    1 / (1 / lambda_Q + lambda_min * least_gain),
    source="Weyl's inequality",
    families=[PATHS],
)
page.state(variance_fact)
variance_chain = Chain(claim, variance_falls)
variance_chain.use("From the gain to the variance", variance_fact)
variance_chain.use("Put in the least gain", least_gain_result)
variance_chain.close("The last line is the envelope", variance_falls)

# %% [markdown]
# The theorems need the same variance in units of the task prior: the least $a_s$ such that
# $\Sigma_{Q,s}\preceq a_s\Sigma_*$. Before the first task $a_1\le\Lambda\lambda_Q$, and each gain adds to
# $1/a_s$. We call the resulting bound $\bar a_s$, or $\bar a^{\,g}_s$ in the form with $g$.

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
relative_variance_fact = Fact(
    "relative-variance",
    relative_variance,
    "<=",
    1 / (1 / (lambda_max * lambda_Q) + least_gain),
    source="Weyl's inequality",
    families=[PATHS],
)
page.state(relative_variance_fact)
relative = Chain(claim, weight_falls)
relative.use(
    "From the gain to the relative variance", relative_variance_fact
)
relative.use("Put in the least gain again", least_gain_result)
relative.close("This is the weight of task s", weight_falls)

# %%
weight_falls_forced = Result(
    "weight-falls-forced",
    relative_variance,
    "<=",
    weight_forced,
    claim=claim,
    agents=LEARNERS,
)
page.state(weight_falls_forced)
with_g = Chain(claim, weight_falls_forced)
with_g.use(
    "From the gain to the relative variance, as before",
    relative_variance_fact,
)
with_g.use("Put in the gain from forced rounds", least_gain_forced)
with_g.close("This is the weight with g", weight_falls_forced)

# %% [markdown]
# ## The radius
#
# The probabilities below are over $\mu_*\sim Q$ and the histories.

# %%
lemma_4 = mt.get_bound("lemma-4-repaired")
lemma_4

# %% [markdown]
# Meta-TS draws its prior mean, which doubles the variance.

# %%
lemma_5 = mt.get_bound("lemma-5-repaired")
lemma_5

# %% [markdown]
# We prove both at once. Let $\Delta_s$ be the prior mean less $\mu_*$, and let
# $X_s=\Delta_s^\top\Sigma_{Q,s}^{-1}\Delta_s/v^2$ be its squared length in the meta-posterior's own
# metric. No direction has variance above $x_s$, so $\lVert\Delta_s\rVert^2\le v^2x_sX_s$.

# %%
error_length = Fact(
    "error-length",
    error,
    "<=",
    v * sqrt(variance * chi_square),
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(error_length)
radius = Chain(four, lemma_4)
radius.use("Standardise the error", error_length)
radius.use("The contraction", variance_falls)

# %% [markdown]
# **The law of the error.** By Lemma 1, given the earlier tasks, $\mu_*$ is
# $\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$, whatever the agent did in them. Meta-TSLB uses the centre of
# that law. Meta-TS uses a draw from it that is independent of $\mu_*$. Either way $\Delta_s$ is a
# centred normal whose covariance is some multiple $\alpha$ of $v^2\Sigma_{Q,s}$, and so $X_s/\alpha$ is
# $\chi^2_d$.
#
# **A $\chi^2$ tail.** Let $X$ be $\chi^2_d$, or any variable whose moment generating function is at most
# that of $\chi^2_d$, namely $(1-2c)^{-d/2}$. Markov's inequality for $e^{cX}$, at the best $c$, gives
# $\mathbb P(X\ge dy)\le(ye^{1-y})^{d/2}$ for $y\ge1$. Put $x^2=\log(1/\delta)/d$ and $y=1+2x+2x^2$, so that
# $dy=\tau$. Since $y\le e^{2x}$, the bound is at most $e^{-dx^2}=\delta$. This holds in each task,
# so by the union bound it holds in all $m$ except with probability $m\delta$.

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
page.state(chi_tail)
y, x = sp.symbols("y x", positive=True)
tilt, chosen = (1 - 1 / y) / 2, 1 + 2 * x + 2 * x**2
four.step(
    "Chernoff's bound at the level τ is at most δ",
    identity(
        -d / 2 * log(1 - 2 * tilt) - tilt * d * y, d / 2 * (log(y) + 1 - y)
    ),
    identity(
        d * chosen, nb.definition(lemma_4, "tau"), {delta: exp(-d * x**2)}
    ),
    inequality(chosen, exp(2 * x), along=x),
    identity(d / 2 * (2 * x + 1 - chosen), -d * x**2),
)
radius.use("The standardised error is rarely large", chi_tail)

# %% [markdown]
# **The two agents.** Meta-TSLB has $\alpha=1$. Meta-TS's draw adds as much variance again, so it has $\alpha=2$.

# %%
centre = Chain(four, lemma_4)
centre.use("Start from the radius above", radius)
centre.for_agent("Meta-TSLB uses the centre", "MetaTSLB")
centre.close("This is the repaired Lemma 4", lemma_4)

# %%
drawn = Chain(five, lemma_5)
drawn.use("Start from the radius above", radius)
drawn.for_agent("Meta-TS uses a draw", "MetaTS")
drawn.close("This is the repaired Lemma 5", lemma_5)

# %% [markdown]
# ## By hand
#
# Arms $\pm1$ with $\Sigma_*=\Sigma_Q=1$ and $n=200$ have $4\vartheta(n-1)=200$, so
# $\rho=199/200$. At $\delta=1/e$, $\tau=5$.

# %%
at = {
    "d": 1,
    "v": 2,
    "s": 50,
    "n": 200,
    "theta": "50/199",
    "lambda_min": 1,
    "lambda_max": 1,
    "lambda_Q": 1,
    "delta": np.exp(-1),
}
four.remark(
    "The library agrees",
    nb.agree(
        mt.get_bound("lemma-4-repaired")(**at),
        2 * np.sqrt(5 / (1 + 49 * 199 / 200)),
    ),
)

# %% [markdown]
# ## In simulation
#
# We run the standard setting for 100 tasks, long enough to pass the printed envelope's knee.

# %%
experiment = page.experiment("assumption-1").replace(
    tasks=100, runs=page.size(200, 100), agents=["MetaTSLB", "MetaTS"]
)
short = experiment.replace(tasks=10, runs=300)
four.simulation(
    "It holds in the standard setting",
    nb.survives(mt.get_bound("lemma-4-repaired"), short, delta=0.01),
)
five.simulation(
    "It holds in the standard setting",
    nb.survives(mt.get_bound("lemma-5-repaired"), short, delta=0.01),
)

values, traced = (
    nb.symbol_values(experiment) | {"delta": 0.001},
    nb.trace(experiment),
)
tasks = traced["task"].values
for chain, agent in [
    (variance_chain, "MetaTSLB"),
    (radius, "MetaTSLB"),
    (drawn, "MetaTS"),
]:
    chain.measure(page.experiment("assumption-1"), agent, delta=0.001)

# %% tags=["hide-input"]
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
# ## How to read it
#
# The repaired radius has the slope of the true error, and no floor. When
# $4\vartheta(n-1)\le\Lambda$ it stays at its first value. That is right: without exploration
# the meta-posterior need not move at all.
