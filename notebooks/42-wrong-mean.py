# %% [markdown]
# # A wrong prior mean, and Lemma 3 repaired
#
# Under Assumption 1 with a constant $\vartheta$, a wrong prior mean adds to the bound an amount
# that is quadratic in the error and does not grow with $n$. Lemma 3 also has a direct
# replacement, at a higher power of $n$.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import integrate, stats
from sympy import Min, Rational, erf, exp, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Chain,
    Claim,
    Fact,
    Result,
    identity,
    number,
    plots,
)
from metats.notebook.families import GIVEN, PAIRS, PATHS, SUMS, TWO_MEANS
from metats.notebook.notation import (
    ASSUMPTION_1,
    TRUE_COVARIANCE,
    UNFORCED,
    UNIT_CONTEXTS,
    Gamma,
    GivenPrior,
    K,
    Rounds,
    T_n,
    beta_floor,
    d,
    deviations,
    divergence,
    epsilon,
    error,
    gap,
    kappa,
    lambda_max,
    lambda_min,
    loss,
    mu_norm,
    mu_star_norm,
    n,
    round_regret,
    t,
    theta,
    v,
)

page = nb.Page(profile)
claim = Claim(
    "wrong-mean",
    "Regret in a task that starts from a wrong mean.",
    title="Wrong mean",
    repairs=["lemma-3"],
)
reward_claim = Claim(
    "lemma-3-repaired",
    "Rewards differ by O(n√n ε).",
    title="Lemma 3, repaired",
    repairs=["lemma-3"],
)

# %% [markdown]
# ## The statements
#
# Let Thompson sampling use the true covariance, and a prior mean that is at most $\varepsilon$ from
# $\mu_*$.

# %%
assumed = mt.get_bound("wrong-mean")
assumed

# %% [markdown]
# There is also a form without Assumption 1.

# %%
general = mt.get_bound("wrong-mean", "general")
general

# %% [markdown]
# Both are also true with the prior's real error in prior deviations, $D_s$, in place of $D$. The
# theorems will need them in that form, so we prove it first. The notation is that of the
# [one-round lemma](41-one-round.py#The-setting).
#
# ## In one dimension
#
# With arms $\pm1$ every pull is informative, and the data soon wash the prior out. With arms $1$ and
# $0$, an agent that starts $D$ deviations too low learns nothing until it tries arm 1, and it waits
# about $e^{D^2/2}$ rounds for that. Assumption 1 with a constant $\vartheta$ rules this out. A
# general bound has to pay for it.
#
# ## The proof with Assumption 1
#
# We split each round's regret into its two terms. The first terms add up to at most $vT_n$, whatever
# the prior mean, and the one-round lemma bounds each second term.

# %%
task_result = Result(
    "task",
    GivenPrior(loss),
    "<=",
    v * T_n + sqrt(2 / pi) * v * K * deviations**2,
    claim=claim,
    hypotheses=UNIT_CONTEXTS | ASSUMPTION_1 | UNFORCED,
    agents=TRUE_COVARIANCE,
)
page.state(task_result)
task = Chain(claim, task_result)
task.use("Sum over the rounds", nb.result("tower"))
task.use("Split each round", nb.result("split"))
task.use("Add the first terms", nb.result("exploration"))
task.use("Bound each second term", nb.result("round-wrong-mean"))

# %% [markdown]
# The summand is $f(\beta_t)$, where $f(\beta)=\beta^{-1/2}\min(1,\Lambda/\beta)$ is decreasing.
# Assumption 1 and the prior give $\beta_t\ge\underline\beta_t=\max\{\lambda,4\vartheta(t-1)\}$. A sum of
# decreasing terms is at most its first term plus the integral of the rest. Here the integral has
# three pieces, according as $4\vartheta(t-1)$ is below $\lambda$, between $\lambda$ and $\Lambda$, or
# above $\Lambda$. In the last piece $f$ falls like $t^{-3/2}$, so the total $K$ is finite however
# long the task is.

# %%
washing_out = Fact(
    "washing-out",
    Rounds(Min(1, lambda_max / beta_floor) / sqrt(beta_floor)),
    "<=",
    K,
    source="the integral test",
    families=[SUMS],
)
page.state(washing_out)
u, x = sp.symbols("u x", positive=True)  # u is t − 1
leaves_prior, passes_top = (
    lambda_min / (4 * theta),
    lambda_max / (4 * theta),
)
pieces = (
    leaves_prior / sqrt(lambda_min)
    + sp.Integral(1 / sqrt(4 * theta * u), (u, leaves_prior, passes_top))
    + sp.Integral(
        lambda_max * (4 * theta * u) ** Rational(-3, 2), (u, passes_top, oo)
    )
)
claim.step(
    "The first term and the three pieces make K",
    identity(1 / sqrt(lambda_min) + pieces, nb.definition(assumed, "K")),
)
task.use(
    "Each round has at least the assumed precision",
    nb.result("assumption-1"),
)
task.use("The sum converges", washing_out)
task.close("This is the bound in prior deviations", task_result)

# %% [markdown]
# An error of length $\lVert\Delta_s\rVert$ is at most $\lVert\Delta_s\rVert\sqrt\Lambda/v$ prior
# deviations, because $\Lambda$ is the largest eigenvalue of $\Sigma_*^{-1}$.

# %%
deviations_fact = Fact(
    "deviations",
    deviations,
    "<=",
    error * sqrt(lambda_max) / v,
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(deviations_fact)
offset = Fact(
    "offset",
    error,
    "<=",
    epsilon,
    source="the definition of ε",
    families=[PATHS],
    agents=["OracleTS"],
)
page.state(offset)
task.use("From deviations to length", deviations_fact)
task.use("The error is at most ε", offset)
task.close("This is the first statement", assumed)

# %% [markdown]
# ## The proof without it
#
# The one-round lemma's general bound is a multiple of $\sqrt{w_t}$, and the multiple is the same in
# every round. We have already added up the $\sqrt{w_t}$, however the arms are chosen.

# %%
task_in_general = Result(
    "task-in-general",
    GivenPrior(Rounds(round_regret)),
    "<=",
    v
    * sqrt(n * Gamma)
    * (sqrt(kappa) + deviations * sqrt(exp(deviations**2) - 1)),
    claim=claim,
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(task_in_general)
rounds = Chain(claim, task_in_general)
rounds.use("Bound each round", nb.result("round-in-general"))
rounds.use("Add the widths", nb.result("pulled-widths"))
rounds.close(
    "This is the general bound in prior deviations", task_in_general
)

# %%
anywhere = Chain(claim, general)
anywhere.use("Sum over the rounds, as before", nb.result("tower"))
anywhere.use("Apply that bound", task_in_general)
anywhere.use("From deviations to length, as before", deviations_fact)
anywhere.use("The error is again at most ε", offset)
anywhere.close("This is the second statement", general)

# %% [markdown]
# ## Lemma 3, repaired
#
# The two results above bound regret, which is all that the theorems need. Lemma 3 asked for
# something else: the difference $G_s$ in reward between *any* two prior means that are at most
# $\varepsilon$ apart. This needs no Assumption 1.

# %%
lemma_3 = mt.get_bound("lemma-3-repaired")
lemma_3

# %% [markdown]
# In this proof $\Delta$ is the difference between the two prior means. Fix $\mu$, and compare the
# laws of the two agents' histories up to their draws in round $t$.
#
# **The divergence between the histories.** After the same history, the two agents sample from
# normals a distance $D_t$ apart, whose Kullback–Leibler divergence is $D_t^2/2$. A reward adds
# nothing, since it has the same law for both agents once the arm is chosen. By the chain rule, the
# divergence between the two histories is the mean of
# $\mathrm{KL}_t=\sum_{t'\le t}D_{t'}^2/2$.
#
# **From divergence to reward.** By Pinsker's inequality, the laws of the two pulls in round $t$ differ
# in total variation by at most the root of half that divergence. Mean rewards lie within
# $\pm\lVert\mu\rVert$, so they range over at most $2\lVert\mu\rVert$. We multiply these, and average
# over $\mu$ by Cauchy–Schwarz. This charges every round for all the earlier chances to diverge,
# which is what the printed coupling omits.

# %%
pinsker = Fact(
    "pinsker",
    GivenPrior(gap),
    "<=",
    sqrt(2 * GivenPrior(mu_norm**2)) * Rounds(sqrt(GivenPrior(divergence))),
    source="Pinsker's inequality and Cauchy–Schwarz",
    families=[TWO_MEANS, PAIRS],
    hypotheses=UNFORCED,
)
page.state(pinsker)
y = sp.Symbol("y", real=True)
log_ratio = ((y - x) ** 2 - y**2) / 2
reward_claim.step(
    "One round's divergence is half the squared shift",
    identity(
        sp.Integral(
            log_ratio * exp(-(y**2) / 2) / sqrt(2 * pi), (y, -oo, oo)
        ),
        x**2 / 2,
    ),
)
reward = Chain(reward_claim, lemma_3)
reward.use("From divergence to reward", pinsker)

# %% [markdown]
# **Adding up.** Each $D_{t'}$ is at most $D_s$, so $\mathrm{KL}_t\le tD_s^2/2$. Because the root is
# concave, the trapezoid under it on $[t-1,t]$ has area at most its integral there. So
# $\sum_t\sqrt t\le\frac23n^{3/2}+\frac12\sqrt n$. The right side is the tangent to the convex
# function $\frac23x^{3/2}$ at $x=n$, taken at $x=n+\frac12$, and so lies below that function.

# %%
divergence_fact = Fact(
    "divergence",
    divergence,
    "<=",
    t * deviations**2 / 2,
    source="the chain rule for divergence",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(divergence_fact)
rising_roots = Fact(
    "rising-roots",
    Rounds(sqrt(t)),
    "<=",
    Rational(2, 3) * (n + Rational(1, 2)) ** Rational(3, 2),
    source="the trapezoid rule for a concave function",
    families=[SUMS],
)
page.state(rising_roots)
reward.use(
    "Each round adds at most the first round's divergence", divergence_fact
)
reward.use("Add the roots", rising_roots)
reward.since("Round up", n + Rational(1, 2), n + 1)

# %% [markdown]
# It remains to note that
# $\mathbb E_\Delta\lVert\mu\rVert^2=\lVert\mu_*\rVert^2+v^2\operatorname{tr}\Sigma_*$, and that each
# eigenvalue of $\Sigma_*$ is at most $1/\lambda$.

# %%
mean_square = Fact(
    "mean-square",
    GivenPrior(mu_norm**2),
    "<=",
    mu_star_norm**2 + v**2 * d / lambda_min,
    source="bounding a trace by d eigenvalues",
    families=[GIVEN],
)
page.state(mean_square)
reward.use("The size of the parameter", mean_square)
reward.use("From deviations to length", deviations_fact)
reward.use("The means are at most ε apart", offset)
reward.close("This is the repaired Lemma 3", lemma_3)

# %% [markdown]
# The result improves on the trivial bound $2n\,\mathbb E\lVert\mu\rVert$ only when $D\sqrt n$ is below
# about 3.

# %% [markdown]
# ## By hand
#
# On the witness against Lemma 3, $D=2$ and $\mathbb E\lVert\mu\rVert$ is about 1. The repaired
# bound is about $\frac23\cdot2^{3/2}\cdot2$, above the true gap of
# $2\operatorname{erf}(1/\sqrt2)$.

# %%
value = mt.get_bound("lemma-3-repaired")(
    n=1,
    d=1,
    v=1,
    epsilon=0.02,
    lambda_min=1e4,
    lambda_max=1e4,
    mu_star_norm=1,
)
reward_claim.remark(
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
        nb.survives(
            mt.get_bound("wrong-mean", reading), experiment, epsilon=0.2
        ),
    )
task.measure(experiment, "OracleTS", epsilon=0.2)
lines = reward.measure(
    experiment.replace(rounds=2), "OracleTS", epsilon=0.5
)

# %% [markdown]
# A small error changes the reward there too little to test the repaired Lemma 3. So we test it
# where the gap is large: with one round, arms $\pm1$, a task mean of $-1/2$ with deviation 1, and a
# second prior mean of $1/2$. Each simulation here is required to rule out a bound of zero.

# %%
close_call = nb.fixed_arms_experiment(
    [[1], [-1]], m=1, n=1, v=2, Sigma_star=1 / 4, mu_star=-0.5, runs=4000
)
reward_claim.simulation(
    "It holds where the gap is large",
    nb.survives(lemma_3, close_call, epsilon=1),
)

# %%
shifts = np.geomspace(0.05, 4, 12)
moved = experiment.replace(
    agents=["OracleTS"],
    sweep={"agent.OracleTS.prior_offset": shifts / np.sqrt(2)},
)
regret = mt.simulate(moved)["regret"].squeeze()

# %% tags=["hide-input"]
values = nb.symbol_values(experiment)
forms = {
    "with Assumption 1": mt.get_bound("wrong-mean"),
    "without it": mt.get_bound("wrong-mean", "general"),
}
curves = {
    name: [bound(**values, epsilon=shift) for shift in shifts]
    for name, bound in forms.items()
}
drawing, axes = plots.figure()
plots.against_bounds(
    axes, shifts, nb.estimate(regret.T), "OracleTS", curves
)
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


# %%
def one_round(mean):
    """Regret with arms ±1 and μ ~ N(1, 1), from a prior with this mean."""

    def loss(mu):
        return (
            2
            * abs(mu)
            * stats.norm.cdf(-np.sign(mu) * mean)
            * stats.norm.pdf(mu - 1)
        )

    return sum(
        integrate.quad(loss, *half)[0]
        for half in [(-np.inf, 0), (0, np.inf)]
    )


page.say(rf"""
In the standard setting an error of about one prior deviation costs little, because most of the
regret comes after the data have washed it out. That is not true in general. With one round, arms
$\pm1$ and $\mu\sim\mathcal N(1,1)$, a prior mean that is one deviation too low raises the regret
from {number(one_round(1))} to {number(one_round(0))}.

Beyond a few deviations the general bound says nothing, and something must make the agent explore:
the arms, as in Assumption 1, or [the agent itself](83-without-assumption-1.py).
""")
