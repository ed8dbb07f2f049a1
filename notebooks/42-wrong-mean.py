# %% [markdown]
# # One task, from a wrong mean
#
# This is the second step of [the proof](41-one-round.py#Where-we-are-heading). We add up a round's two prices over a task, in
# [the same notation](41-one-round.py#The-setting). Exploring costs $O(\sqrt n)$ in all. A wrong prior mean adds an amount that is quadratic in its
# error, and does not grow with $n$. This bound does the work that the paper gives to Lemma 3.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import integrate, stats
from sympy import Min, Rational, oo, pi, sqrt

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
from metats.notebook.families import PATHS, SUMS
from metats.notebook.notation import (
    ASSUMPTION_1,
    T_I,
    TRUE_COVARIANCE,
    UNFORCED,
    UNIT_CONTEXTS,
    D,
    GivenPrior,
    K,
    Rounds,
    S_n,
    T_n,
    beta_floor,
    deviations,
    epsilon,
    error,
    lambda_max,
    lambda_min,
    loss,
    theta,
    v,
)

page = nb.Page(profile)
lemma_2 = Claim(
    "lemma-2-repaired",
    "Regret with the true prior, without δ.",
    title="Lemma 2, repaired",
    repairs=["lemma-2"],
)
claim = Claim(
    "wrong-mean",
    "Regret in a task that starts from a wrong mean.",
    title="Wrong mean",
    repairs=["lemma-3"],
)

# %% [markdown]
# ## The cost of exploring

# %%
page.define(
    r"""
Write $\mathbb E_\Delta$ for the mean over one task, given $\mu_*$ and the prior's error $\Delta$. [Lemma 6](32-assumption-1.py#Lemma-6) bounds the sum of the
$\beta_t^{-1/2}$ by $S_n=\dots$. Put

$$
T_n=\dots.
$$
""",
    S_n,
    T_n,
)

# %% [markdown]
# The second entry is a refinement, which [a later chapter](45-any-arms.py#Adding-the-widths) defines and proves. You may take $T_n$ to be its first
# entry alone: every line of the main proof then stands without that chapter, and so does the rate.

# %%
exploration = Result(
    "exploration",
    GivenPrior(Rounds(T_I)),
    "<=",
    v * T_n,
    claim=lemma_2,
    hypotheses=UNIT_CONTEXTS | ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
page.state(exploration, "This holds whatever the prior mean.")

refined = Chain(lemma_2, exploration, show=False)
refined.use("the second entry", nb.result("exploration-by-widths"))

first = Chain(lemma_2, exploration)
first.use("each round", nb.result("round-exploration"))
first.use("Lemma 6", nb.result("width-sum"))
first.close("This is the first entry", exploration, refined)

# %% [markdown]
# ## The cost of the wrong mean

# %%
page.define(
    r"""
With arms $\pm1$ every pull is informative, and the data soon wash the prior out. But with arms $1$ and $0$, an agent that starts $D$ deviations too low learns
nothing until it tries arm 1, and it waits about $e^{D^2/2}$ rounds for that. Assumption 1 with a constant $\vartheta$ rules this out. The error's whole cost is then a multiple of

$$
K=\dots.
$$
""",
    K,
)

# %% [markdown]
# A round is *forced* if its arm is not chosen by sampling, which happens only in [an appendix](83-without-assumption-1.py).

# %%
task = Result(
    "task",
    GivenPrior(loss),
    "<=",
    v * T_n + sqrt(2 / pi) * v * K * deviations**2,
    claim=claim,
    hypotheses=UNIT_CONTEXTS | ASSUMPTION_1 | UNFORCED,
    agents=TRUE_COVARIANCE,
)
page.state(task, "We call this the wrong-mean bound.")

# %%
page.define(
    r"""
A round's second price is proportional to $f(\beta_t)$, where $f(\beta)=\beta^{-1/2}\min(1,\Lambda/\beta)$ is decreasing. The prior and Assumption 1 give
$\beta_t\ge\underline\beta_t=\dots$. A sum of decreasing terms is at most its first term, here $1/\sqrt\lambda$, plus the integral over $t\ge1$.
That integral has three pieces, according as $4\vartheta(t-1)$ is below $\lambda$, between $\lambda$ and $\Lambda$, or above $\Lambda$. In the last, $f$ falls like $t^{-3/2}$, so it is finite. The pieces are

$$
\frac{\sqrt\lambda}{4\vartheta},\qquad\frac{2\sqrt\Lambda-2\sqrt\lambda}{4\vartheta}\qquad\text{and}\qquad\frac{2\sqrt\Lambda}{4\vartheta}.
$$
""",
    beta_floor,
)

# %% tags=["hide-input"]
# the three pieces of the integral
bound = mt.get_bound("wrong-mean")
u = sp.Symbol("u", positive=True)  # t − 1
leaves_prior = lambda_min / (4 * theta)
passes_top = lambda_max / (4 * theta)
below = leaves_prior / sqrt(lambda_min)
between = sp.Integral(
    1 / sqrt(4 * theta * u), (u, leaves_prior, passes_top)
)
above = sp.Integral(
    lambda_max * (4 * theta * u) ** Rational(-3, 2), (u, passes_top, oo)
)
total = 1 / sqrt(lambda_min) + below + between + above
claim.step(
    "The first term and the three pieces add up to K",
    identity(total, nb.definition(bound, "K")),
    show="words",
)

# %%
washing_out = Fact(
    "washing-out",
    Rounds(Min(1, lambda_max / beta_floor) / sqrt(beta_floor)),
    "<=",
    K,
    source="the integral test",
    families=[SUMS],
)
page.state(washing_out, "The sum is bounded, however long the task.")

# %% [markdown]
# Given a round's history, $r_t$ is the mean of what that round loses. So by the tower rule, $L_s$ has the same mean as the sum of the $r_t$.

# %%
chain = Chain(claim, task)
chain.use("the tower rule", nb.result("tower"))
chain.use("the split", nb.result("split"))
chain.use("exploring", exploration)
chain.use("each round", nb.result("round-wrong-mean"))
chain.use("Assumption 1", nb.result("assumption-1"))
chain.use("the sum", washing_out)
chain.close("This proves the wrong-mean bound", task)

# %% [markdown]
# The main proof needs nothing more from this chapter, and goes on with [the contraction](43-contraction.py).
#
# ## Lemma 2, repaired
#
# With the true prior $h=0$, so $A=A^*$, the margin vanishes, and $r_t=T_{\mathrm I}$. This gives a Lemma 2 that is free of the printed one's confidence level $\delta$.
#
# **Lemma 2, repaired.** If no context is longer than 1, OracleTS's expected regret in one task is at most $v\sqrt{n\kappa\Gamma_n}$, by
# [the second entry](45-any-arms.py#Adding-the-widths) of $T_n$. Under Assumption 1 it is at most $vT_n$.

# %%
oracle_bound = mt.get_bound("lemma-2-repaired")
oracle = Chain(lemma_2, oracle_bound)
oracle.use("the tower rule", nb.result("tower"), show=False)
oracle.use("the true prior", nb.result("true-prior"))
oracle.use("exploring", exploration)
oracle.close("This is the lemma", oracle_bound)

# %% tags=["hide-input"]
# the same without Assumption 1, and two tests
without = Chain(lemma_2, oracle_bound, show=False)
without.use("the tower rule again", nb.result("tower"))
without.use("the true prior again", nb.result("true-prior"))
without.use("the second entry alone", refined)
without.close(
    "This is the lemma without Assumption 1",
    mt.get_bound("lemma-2-repaired", "general"),
)

one_guess = oracle_bound(d=1, n=1, k=2, v=3, lambda_min=4, theta=1)
lemma_2.remark(
    "For one guess, the library gives v/√λ",
    nb.agree(one_guess, 3 / 2),
    show=False,
)
standard = page.experiment("assumption-1").replace(tasks=1)
lemma_2.simulation(
    "It holds in the standard setting",
    nb.survives(
        oracle_bound,
        standard.replace(runs=page.size(1000, 200), agents=["OracleTS"]),
    ),
    show=False,
)

# %% [markdown]
# With $d=n=1$ and arms $\pm1$ about a zero mean, the agent guesses, and its regret is $\sqrt{2/\pi}\,v/\sqrt\lambda$. The bound is $v/\sqrt\lambda$, so its constant cannot
# be lowered by more than about a fifth. On long tasks [it is looser](45-any-arms.py#How-close-is-Lemma-2?).
#
# ## An error of a given length
#
# The paper measures the prior's error by its length, and not in prior deviations. The largest eigenvalue of $\Sigma_*^{-1}$ converts one to the other.

# %%
in_deviations = Fact(
    "deviations",
    deviations,
    "<=",
    error * sqrt(lambda_max) / v,
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(in_deviations, r"Write $\Delta_s$ for the error in task $s$.")

offset = Fact(
    "offset",
    error,
    "<=",
    epsilon,
    source="the definition of ε",
    families=[PATHS],
    agents=["OracleTS"],
)
page.state(offset, r"Offset the prior mean by at most $\varepsilon$.")

# %%
page.define(
    r"""
So the wrong-mean bound holds with $D=\dots$ in place of $D_s$, and so does [its form without Assumption 1](45-any-arms.py#A-wrong-mean).
""",
    D,
)

# %% tags=["hide-input"]
# both forms, closed and simulated
chain.use("from deviations to length", in_deviations, show=False)
chain.use("the offset", offset, show=False)
chain.close("This is the bound in terms of ε", bound)

general = mt.get_bound("wrong-mean", "general")
any_arms = Chain(claim, general, show=False)
any_arms.use("the tower rule again", nb.result("tower"))
any_arms.use("the likelihood ratio", nb.result("task-in-general"))
any_arms.use("from deviations to length", in_deviations)
any_arms.use("the offset", offset)
any_arms.close("This is the form without Assumption 1", general)

experiment = standard.replace(
    {"model.true_mean": [0.2, -0.1]}, runs=page.size(1000, 300)
)
forms = {"with Assumption 1": bound, "without Assumption 1": general}
for name, form in forms.items():
    claim.simulation(
        f"The form {name} holds at ε = 0.2",
        nb.survives(form, experiment, epsilon=0.2),
        show=False,
    )
_ = chain.measure(experiment, "OracleTS", epsilon=0.2)

# %% tags=["hide-input"]
# the figure
offsets = np.geomspace(0.05, 4, 12)
moved = experiment.replace(
    agents=["OracleTS"],
    sweep={"agent.OracleTS.prior_offset": offsets / np.sqrt(2)},
)
regret = mt.simulate(moved)["regret"].squeeze()
values = nb.symbol_values(experiment)
curves = {
    name: [form(**values, epsilon=each) for each in offsets]
    for name, form in forms.items()
}
drawing, axes = plots.figure()
plots.against_bounds(
    axes, offsets, nb.estimate(regret.T), "OracleTS", curves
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


# %% tags=["hide-input"]
# one round's regret, by quadrature
def one_round(mean):
    """Regret with arms ±1 and μ ~ N(1, 1), from a prior with this mean."""

    def lost(mu):
        wrong_arm = stats.norm.cdf(-np.sign(mu) * mean)
        return 2 * abs(mu) * wrong_arm * stats.norm.pdf(mu - 1)

    halves = [(-np.inf, 0), (0, np.inf)]
    return sum(integrate.quad(lost, *half)[0] for half in halves)


# %%
page.say(rf"""
In the [standard setting](32-assumption-1.py#The-standard-setting) an error of about one prior deviation costs little, because most of the
regret comes after the data have washed it out. That is not true in general. With one round, arms
$\pm1$ and $\mu\sim\mathcal N(1,1)$, a prior mean that is one deviation too low raises the regret
from {number(one_round(1))} to {number(one_round(0))}.
""")

# %%
page.verdicts(lemma_2, claim)
