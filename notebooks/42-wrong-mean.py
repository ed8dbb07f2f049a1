# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A wrong prior mean, and Lemma 3 repaired
#
# Under Assumption 1 with a constant $\vartheta$, a wrong prior mean adds to the bound an amount
# that is quadratic in the error and does not grow with $n$. We also give a direct replacement
# for Lemma 3, at a higher power of $n$.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Rational, erf, exp, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, cited, identity, inequality, plots

page = nb.Page(profile)
d, epsilon, n, theta, v = nb.symbols("d epsilon n theta v")
lambda_max, lambda_min = nb.symbols("lambda_max lambda_min")
(mu_star_norm,) = nb.symbols("mu_star_norm")

claim, gap = Claim("wrong-mean"), Claim("lemma-3-repaired")

# %% [markdown]
# ## The statements
#
# Let the prior mean be $\mu_*+\Delta$, and $D^2=\Delta^\top\Sigma_*^{-1}\Delta/v^2$. The
# results below hold for this $D$, and so for the larger $D=\varepsilon\sqrt\Lambda/v$ when
# $\lVert\Delta\rVert\le\varepsilon$. With Assumption 1, the regret in a task is at most:

# %%
mt.get_bound("wrong-mean")

# %% [markdown]
# Without it:

# %%
mt.get_bound("wrong-mean", "general")

# %% [markdown]
# ## In one dimension
#
# With arms $\pm1$ every pull is informative, and data wash the prior out. With arms $1$ and
# $0$, an agent that starts $D$ deviations too low waits about $e^{D^2/2}$ rounds before it
# first tries arm 1. Assumption 1 with a constant $\vartheta$ rules that out; a general bound
# has to pay for it.
#
# ## The proof with Assumption 1
#
# We use the notation of the [one-round lemma](one-round.ipynb), where
# $\mathbb E\sum_tT_{\mathrm I}\le vT_n$. By its bound (e),
# $T_{\mathrm{II}}\le\sqrt{2/\pi}\,vD^2f(\beta)$, with
# $f(\beta)=\beta^{-1/2}\min(1,\Lambda/\beta)$. This $f$ decreases, and in round $t$ we have
# $\beta\ge\max(\lambda,4\vartheta(t-1))$. So the sum over rounds is at most its first term plus
# an integral, which has three pieces.

# %%
u, x, a = sp.symbols("u x a", positive=True)
leaves_prior, passes_top = lambda_min / (4 * theta), lambda_max / (4 * theta)
pieces = (
    leaves_prior / sqrt(lambda_min)
    + sp.integrate(1 / sqrt(4 * theta * u), (u, leaves_prior, passes_top))
    + sp.integrate(lambda_max * (4 * theta * u) ** Rational(-3, 2), (u, passes_top, oo))
)
K = 1 / sqrt(lambda_min) + pieces
claim.step(
    "The second terms sum to at most K",
    identity(K, nb.definition(mt.get_bound("wrong-mean"), "K")),
    cited("the integral test for a decreasing function"),
    uses=["one-round"],
)
D, task = epsilon * sqrt(lambda_max) / v, mt.get_bound("lemma-2-repaired").formula()
claim.step(
    "The two sums give the bound",
    identity(task + sqrt(2 / pi) * v * K * D**2, mt.get_bound("wrong-mean").formula()),
    uses=["lemma-2-repaired"],
)

# %% [markdown]
# ## The proof without it
#
# Bounds (a) and (d), with $D_t\le D$, give
# $T_{\mathrm I}+T_{\mathrm{II}}\le v\big(\sqrt\kappa+D\sqrt{e^{D^2}-1}\big)\sqrt{\mathbb Es_A^2}$.
# The squared widths sum to at most $\Gamma_n$, however the arms are chosen.

# %%
kappa, Gamma = (nb.definition(mt.get_bound("wrong-mean"), x) for x in ("kappa", "Gamma"))
derived = v * sqrt(kappa * n * Gamma) + v * sqrt(n * Gamma) * D * sqrt(exp(D**2) - 1)
claim.step("The factor grows with D", inequality(0, sp.diff(x * (exp(x) - 1), x), along=x))
claim.step(
    "The rounds sum to the bound",
    identity(derived, mt.get_bound("wrong-mean", "general").formula()),
    cited("Cauchy–Schwarz over the rounds"),
    uses=["one-round"],
)

# %% [markdown]
# ## Lemma 3, repaired
#
# The two results above bound regret, which is all that the theorems need. Lemma 3 asked for
# something else: the difference in reward between *any* two prior means $\varepsilon$ apart.
# Without Assumption 1, it is at most:

# %%
mt.get_bound("lemma-3-repaired")

# %% [markdown]
# Fix $\mu$. After the same history, the two agents sample from normals a distance $D_t\le D$
# apart, whose Kullback–Leibler divergence is $D_t^2/2$. Rewards add nothing, since they have
# the same law given the arm. So the divergence between the two histories, up to the pull in
# round $t$, is at most $tD^2/2$. By Pinsker's inequality the two laws of that pull differ in
# total variation by at most $D\sqrt t/2$, and mean rewards range over at most
# $2\lVert\mu\rVert$. This charges every round for all the earlier chances to diverge, which is
# what the printed coupling omits. The result improves on the trivial
# $2n\,\mathbb E\lVert\mu\rVert$ only when $D\sqrt n$ is below about 3.

# %%
y, t, size = (
    sp.Symbol("y", real=True),
    sp.Symbol("t", positive=True),
    sp.Symbol("size", positive=True),
)
density = exp(-(y**2) / 2) / sqrt(2 * pi)
gap.step(
    "One round's divergence",
    identity(sp.integrate(density * ((y - x) ** 2 - y**2) / 2, (y, -oo, oo)), x**2 / 2),
    uses=["one-round"],
)
gap.step(
    "Round t differs by at most ‖μ‖ D √t",
    identity(2 * size * sqrt(t * x**2 / 2 / 2), size * x * sqrt(t)),
    cited("the chain rule and data processing for divergence, and Pinsker's inequality"),
)
rounds = sp.integrate(sqrt(t), (t, 0, n + 1))
length = sqrt(mu_star_norm**2 + v**2 * d / lambda_min)  # at least the mean of ‖μ‖
gap.step(
    "The rounds sum to the bound",
    identity(rounds * D * length, mt.get_bound("lemma-3-repaired").formula()),
    cited("the integral test for an increasing function, and Jensen's inequality"),
)

# %% [markdown]
# ## By hand
#
# On the witness against Lemma 3, $D=2$ and $\mathbb E\lVert\mu\rVert$ is about 1. The repaired
# bound is about $\frac23\cdot2^{3/2}\cdot2$, above the true gap of
# $2\operatorname{erf}(1/\sqrt2)$.

# %%
value = mt.get_bound("lemma-3-repaired")(
    n=1, d=1, v=1, epsilon=0.02, lambda_min=1e4, lambda_max=1e4, mu_star_norm=1
)
gap.remark(
    "The library agrees, and the witness is covered",
    nb.agree(value, 2 / 3 * 2**1.5 * 2, 1e-4),
    nb.numeric(2 * erf(1 / sqrt(2)), value),
)

# %% [markdown]
# ## In simulation

# %%
experiment = page.experiment("assumption-1").replace(
    {"model.true_mean": [0.2, -0.1]}, tasks=1, runs=page.size(1000, 300)
)
for reading in ("assumption-1", "general"):
    claim.simulation(
        f"The {reading} form holds at ε = 0.2",
        nb.survives(mt.get_bound("wrong-mean", reading), experiment, epsilon=0.2),
    )
gap.simulation(
    "It holds at n = 2 and ε = 0.1",
    nb.survives(mt.get_bound("lemma-3-repaired"), experiment.replace(rounds=2), epsilon=0.1),
)

shifts = np.geomspace(0.05, 4, 12)
moved = experiment.replace(
    agents=["OracleTS"], sweep={"agent.OracleTS.prior_offset": shifts / np.sqrt(2)}
)
regret = mt.simulate(moved)["regret"].squeeze()

# %% tags=["hide-input"]
values = nb.symbol_values(experiment)
forms = {
    "with Assumption 1": mt.get_bound("wrong-mean"),
    "without it": mt.get_bound("wrong-mean", "general"),
}
curves = {
    name: [bound(**values, epsilon=shift) for shift in shifts] for name, bound in forms.items()
}
drawing, axes = plots.figure()
plots.against_bounds(axes, shifts, nb.estimate(regret.T), "OracleTS", curves)
axes.set(
    xlabel=r"error $\varepsilon$ of the prior mean",
    ylabel="regret in one task",
    xscale="log",
    ylim=(1, 1e4),
)
axes.legend(axes.lines, ["simulated", *curves])
page.figure(
    drawing,
    "wrong-mean",
    f"Regret from a wrong prior mean over {experiment.runs:,} runs of the standard setting, and the two bounds.",
    alt="Regret is flat for small errors and then rises. The bound without Assumption 1 rises far sooner than the one with it.",
)

# %% [markdown]
# ## How to read it
#
# An error within about one prior deviation costs almost nothing. Beyond that, the general bound
# soon says nothing, and something must make the agent explore: the arms, as in Assumption 1, or
# [the agent itself](without-assumption-1.ipynb).
