# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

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
from sympy import exp, log

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, cited, identity, inequality, plots

page = nb.Page(profile)
d, delta, g, n, s, theta, v = nb.symbols("d delta g n s theta v")
lambda_max, lambda_min, lambda_Q = nb.symbols("lambda_max lambda_min lambda_Q")

claim, four, five = Claim("contraction"), Claim("lemma-4-repaired"), Claim("lemma-5-repaired")

# %% [markdown]
# ## The contraction
#
# Let $J$ be what a task adds to the precision in Lemma 1. If $J\succeq\rho\Sigma_*^{-1}$ in
# every task, then
#
# $$
# \big(\Sigma_Q^{-1}+(s-1)\Sigma_*^{-1}\big)^{-1}\preceq\Sigma_{Q,s}\preceq\big(\Sigma_Q^{-1}+(s-1)\rho\Sigma_*^{-1}\big)^{-1}.
# $$
#
# Under Assumption 1 we may take $\rho=1-\Lambda/\max\{\Lambda,4\vartheta(n-1)\}$. If instead
# $V\succeq gI$ in every task, we may take $\rho=g/(g+\Lambda)$.
#
# At $d=1$, $\rho=\Sigma_*V/(1+\Sigma_*V)$ is the worth of a task, as a share of one exact sight
# of $\mu_s$.
#
# **Each task adds between nothing and $\Sigma_*^{-1}$.** Let $R$ be the symmetric root of
# $\Sigma_*$. Then $RJR=I-(I+RVR)^{-1}$. An eigenvalue $x\ge0$ of $RVR$ becomes $x/(1+x)$, which
# lies in $[0,1)$ and increases with $x$.

# %%
R, V, G = nb.symmetric("R V G")
S, one = R * R, nb.identity_matrix
J = S.I - (S * V * S + S).I
x, a = sp.symbols("x a", nonnegative=True)
claim.step(
    "The information, whitened",
    nb.matrix_identity(R * J * R, one - (one + R * V * R).I, where={V: G - S.I}),
    uses=["lemma-1"],
)
claim.step(
    "Its eigenvalues lie in [0, 1) and increase with those of RVR",
    inequality(1 - 1 / (1 + x), 1, strict=True),
    inequality(0, 1 - 1 / (1 + x)),
    inequality(1 - 1 / (1 + x), 1 - 1 / (1 + x + a)),
    cited("the spectral theorem"),
)

# %% [markdown]
# **The two values of $\rho$.** Since $\Sigma_*\succeq I/\Lambda$, the condition $V\succeq gI$
# makes every $x\ge g/\Lambda$. Under Assumption 1,
# $G=\Sigma_*^{-1}+V\succeq B(n)\succeq4\vartheta(n-1)I$, and $I+RVR=RGR$, so
# $1+x\ge4\vartheta(n-1)/\Lambda$; and $1+x\ge1$ always.

# %%
worth, level = 1 - 1 / (1 + x), sp.Max(lambda_max, 4 * theta * (n - 1))
rho = 1 - lambda_max / level
claim.step("With V at least g", identity(worth, g / (g + lambda_max), {x: g / lambda_max}))
claim.step(
    "With Assumption 1",
    nb.matrix_identity(one + R * V * R, R * G * R, where={V: G - S.I}),
    identity(
        worth.subs(x, level / lambda_max - 1),
        nb.definition(mt.get_bound("lemma-4-repaired"), "rho"),
    ),
)
claim.step(
    "The precisions add over s − 1 tasks", cited("inversion reverses the semidefinite order")
)

# %% [markdown]
# ## The radius
#
# With probability at least $1-m\delta$ over $\mu_*\sim Q$ and the histories, in every task at
# once, Meta-TSLB's prior mean is within this distance of $\mu_*$:

# %%
mt.get_bound("lemma-4-repaired")

# %% [markdown]
# **A $\chi^2$ tail.** Let $X$ be $\chi^2_d$, or any variable whose moment generating function
# is no larger. Chernoff's bound gives $\mathbb P(X\ge dy)\le(ye^{1-y})^{d/2}$ for $y\ge1$. Put
# $x^2=\log(1/\delta)/d$ and $y=1+2x+2x^2$, so that $dy=\tau$. Since $y\le e^{2x}$, the bound is
# at most $e^{-dx^2}=\delta$.

# %%
y, x = sp.symbols("y x", positive=True)
tilt = (1 - 1 / y) / 2
four.step(
    "Chernoff's bound at its best tilt",
    identity(-d / 2 * log(1 - 2 * tilt) - tilt * d * y, d / 2 * (log(y) + 1 - y)),
    cited("Markov's inequality, and the moment generating function of χ²"),
)
chosen = 1 + 2 * x + 2 * x**2
four.step(
    "The level τ is exceeded with chance at most δ",
    identity(
        d * chosen,
        nb.definition(mt.get_bound("lemma-4-repaired"), "tau"),
        {delta: exp(-d * x**2)},
    ),
    inequality(chosen, exp(2 * x), along=x),
    identity(d / 2 * (2 * x + 1 - chosen), -d * x**2),
)

# %% [markdown]
# **The error.** By Lemma 1, given the earlier tasks, $\mu_*-\mu_{Q,s}$ is
# $\mathcal N(0,v^2\Sigma_{Q,s})$, under any policy. Its squared length is at most
# $v^2\lambda_{\max}(\Sigma_{Q,s})$ times a $\chi^2_d$ variable, and the contraction gives
# $\lambda_{\max}(\Sigma_{Q,s})\le\bar x_s$.
#
# For Meta-TS, $\hat\mu_s$ and $\mu_*$ are independent draws from $Q_s$ given those tasks. Their
# difference is $\mathcal N(0,2v^2\Sigma_{Q,s})$, so the radius is $\sqrt2$ times as large.

# %%
envelope, tau = (
    1 / (1 / lambda_Q + (s - 1) * rho * lambda_min),
    nb.definition(mt.get_bound("lemma-4-repaired"), "tau"),
)
four.step(
    "The radius, for all tasks at once",
    identity(
        v**2 * envelope * tau, mt.get_bound("lemma-4-repaired").formula() ** 2, {delta: exp(-x)}
    ),
    cited("Weyl's inequality and the union bound"),
    uses=["contraction"],
)
five.step(
    "Twice the variance",
    identity(
        2 * v**2 * envelope * tau,
        mt.get_bound("lemma-5-repaired").formula() ** 2,
        {delta: exp(-x)},
    ),
    cited("variances of independent normals add"),
    uses=["lemma-4-repaired"],
)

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
    nb.agree(mt.get_bound("lemma-4-repaired")(**at), 2 * np.sqrt(5 / (1 + 49 * 199 / 200))),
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

values, traced = nb.symbol_values(experiment) | {"delta": 0.001}, nb.trace(experiment)
tasks = traced["task"].values
largest = (
    np.linalg.eigvalsh(traced["meta_cov"].sel(agent="MetaTSLB"))[..., -1] / values["v"] ** 2
)
above = sp.lambdify(s, envelope.subs({x: values[x.name] for x in envelope.free_symbols - {s}}))(
    tasks
)
claim.simulation(
    "No variance exceeds the envelope", nb.numeric((largest / above).max(), 1 + 1e-9)
)

# %% tags=["hide-input"]
errors = ((traced["prior_mean"] - traced["mu_star"]) ** 2).sum("i") ** 0.5
drawing, panels = plots.figure(2, sharey=True)
for axes, agent, name in zip(panels, experiment.agents, ["lemma-4", "lemma-5"], strict=True):
    curves = {
        label: [mt.get_bound(name + end)(**values, s=t) for t in tasks]
        for label, end in [("printed", ""), ("repaired", "-repaired")]
    }
    curves["largest error in any run"] = errors.sel(agent=agent).max("run")
    plots.against_bounds(axes, tasks, nb.estimate(errors.sel(agent=agent)), agent, curves)
    axes.set(xlabel="task $s$", xscale="log", title=name.replace("lemma-", "Lemma "))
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
