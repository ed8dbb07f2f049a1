# %% [markdown]
# # One task, with any arms
#
# The main proof leans on Assumption 1, which asks the arms to explore every direction whatever the agent does. This chapter bounds a task's regret without it. Exploring still costs
# about $\sqrt n$, which gives the second entry of [$T_n$](42-wrong-mean.py#The-cost-of-exploring). A wrong mean now costs much more. The notation is that of
# [one round](41-one-round.py#The-setting), and $\mathbb E_\Delta$ is the mean over a task, given $\mu_*$ and the prior's error.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import erf, exp, log, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, identity, plots
from metats.notebook.families import GIVEN, HIGH_PATHS, PATHS, ROUNDS
from metats.notebook.notation import (
    T_I,
    T_II,
    TASK_INFORMATION,
    TRUE_COVARIANCE,
    UNIT_CONTEXTS,
    Gamma,
    GivenPrior,
    Rounds,
    concavity,
    deviations,
    information,
    kappa,
    lambda_min,
    mean_square_width,
    n,
    pulled_width,
    round_regret,
    score_range,
    shift,
    v,
)

page = nb.Page(profile)
claim = Claim(
    "any-arms",
    "Regret in a round and in a task, without Assumption 1.",
    title="Any arms",
)

# %% [markdown]
# ## Adding the widths

# %%
page.define(
    r"""
Some directions may now stay unknown for ever. But an agent cannot keep *pulling* wide arms, since each pull narrows the posterior along its own arm. Put

$$
\Gamma_n=\dots.
$$
""",
    Gamma,
)

# %%
all_widths = GivenPrior(Rounds(sqrt(mean_square_width)))
pulled_widths = Result(
    "pulled-widths",
    all_widths,
    "<=",
    sqrt(n * Gamma),
    claim=claim,
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(pulled_widths, "The pulled widths have a small sum.")

# %% [markdown]
# Let $s_{A_t}$ be the width of the arm that is really pulled in round $t$. Its square has the same mean as $w_t$. (In a forced round we count $w_t$ as zero, so it is no larger.)
# We use the Cauchy–Schwarz inequality over rounds and histories together.

# %%
root_of_widths = Fact(
    "root-of-widths",
    all_widths,
    "<=",
    sqrt(n * GivenPrior(Rounds(pulled_width**2))),
    source="Cauchy–Schwarz over rounds and histories",
    families=[GIVEN],
)
page.state(root_of_widths, "It is enough to add the squares.")

# %% [markdown]
# Each square lies between 0 and $1/\lambda$, and on that interval the concave function $\log(1+x)$ lies above its chord.

# %%
chord = Fact(
    "concavity",
    pulled_width**2,
    "<=",
    concavity(1 / lambda_min) * log(1 + pulled_width**2),
    source="the concavity of the logarithm",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(chord, "We may pass to logarithms.")

# %% [markdown]
# By the matrix determinant lemma, each pull multiplies $\det B$ by $1+s_{A_t}^2$. Put $I_s=\log\det(I+\Sigma_*V)$, where $V=\sum bb^\top$ over the task's pulls.

# %%
determinant = Fact(
    "determinant",
    Rounds(log(1 + pulled_width**2)),
    "==",
    information,
    source="the matrix determinant lemma",
    families=[PATHS, HIGH_PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(determinant, "The logarithms add up to a determinant.")

# %% [markdown]
# The eigenvalues of $\Sigma_*V$ add up to at most $n/\lambda$, and a product of $d$ factors with a given sum is largest when they are equal.

# %%
trace = Fact(
    "trace",
    information,
    "<=",
    TASK_INFORMATION,
    source="the inequality of arithmetic and geometric means",
    families=[PATHS, HIGH_PATHS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(trace, "The trace bounds the determinant.")

# %% [markdown]
# Together these give

# %%
widths = Chain(claim, pulled_widths)
widths.use("the squares", root_of_widths)
widths.use("the chord", chord)
widths.use("the determinant", determinant)
widths.use("the trace", trace)
widths.close("This proves the bound on the widths", pulled_widths)

# %%
page.define(
    r"""
A round's [price of exploring](41-one-round.py#The-price-of-exploring) is at most $v\sqrt{\kappa w_t}$, where $\kappa=\dots$. So we can add those prices too.
""",
    kappa,
)

# %%
exploration = Result(
    "exploration-by-widths",
    GivenPrior(Rounds(T_I)),
    "<=",
    v * sqrt(kappa * n * Gamma),
    claim=claim,
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(exploration, "This is the second entry of $T_n$.")

# %% tags=["hide-input"]
# that sum, checked
by_width = nb.result("exploration-a")
exploring = Chain(claim, exploration, show=False)
exploring.use("each round", by_width)
exploring.use("the widths", pulled_widths)
exploring.close("This is the second entry", exploration)

# %% [markdown]
# ## A wrong mean
#
# To add up the price of a wrong mean in the same way, we must bound it by the pulled arm's width, and not by the widest arm's.

# %%
multiple = sqrt(kappa) + deviations * sqrt(exp(deviations**2) - 1)
in_a_round = Result(
    "round-in-general",
    round_regret,
    "<=",
    v * multiple * sqrt(mean_square_width),
    claim=claim,
    agents=TRUE_COVARIANCE,
)
page.state(in_a_round, "A round costs a multiple of the pulled width.")

# %% [markdown]
# Let $\ell$ be the likelihood ratio: the density of the true posterior divided by that of the agent's. Then $T_{\mathrm{II}}=\mathbb E[(1-\ell)\,b_A^\top h]$, with the mean taken under
# the agent's posterior, and $|b_A^\top h|\le vs_AD_t$. After whitening, the two posteriors are standard normals $D_t$ apart, and completing a square gives
# $\mathbb E(1-\ell)^2=e^{D_t^2}-1$. The Cauchy–Schwarz inequality joins these.

# %% tags=["hide-input"]
# completing the square
x = sp.Symbol("x", positive=True)
y = sp.Symbol("y", real=True)


def density(point):
    return exp(-(point**2) / 2) / sqrt(2 * pi)


claim.step(
    "The squared ratio is exp(D²) times a density",
    identity(density(y) ** 2 / density(y - x), exp(x**2) * density(y + x)),
    show=False,
)

# %%
likelihood_ratio = Fact(
    "likelihood-ratio",
    T_II,
    "<=",
    v * shift * sqrt((exp(shift**2) - 1) * mean_square_width),
    source="Cauchy–Schwarz on the likelihood ratio",
    families=[ROUNDS],
    claim=claim,
)
page.state(likelihood_ratio, "The pulled width bounds the second price.")

# %% [markdown]
# Without Assumption 1 the data need not wash the error out. But $B^{-1}\preceq\Sigma_*$ still, [as before](41-one-round.py#The-price-of-the-wrong-mean).

# %%
shift_shrinks = Fact(
    "shift-shrinks",
    shift,
    "<=",
    deviations,
    source="the order of inverse matrices",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(shift_shrinks, "The shift never exceeds the error.")

# %% [markdown]
# The round's regret now follows.

# %%
one = Chain(claim, in_a_round)
one.use("the split", nb.result("split"))
one.use("exploring", by_width)
one.use("the ratio", likelihood_ratio)
one.use("the shift", shift_shrinks)
one.close("This proves the bound on a round", in_a_round)

# %% [markdown]
# The multiple of $\sqrt{w_t}$ is the same in every round, and we have already added up the $\sqrt{w_t}$.

# %%
in_a_task = Result(
    "task-in-general",
    GivenPrior(Rounds(round_regret)),
    "<=",
    v * multiple * sqrt(n * Gamma),
    claim=claim,
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(in_a_task, "This is the wrong-mean bound for any arms.")

# %% tags=["hide-input"]
# that sum, checked
rounds = Chain(claim, in_a_task, show=False)
rounds.use("each round", in_a_round)
rounds.use("the widths again", pulled_widths)
rounds.close("This is the bound on a task", in_a_task)

# %% [markdown]
# Beyond a few deviations this bound says nothing, as [the example with arms 1 and 0](42-wrong-mean.py#The-cost-of-the-wrong-mean) leads us to expect. Something must then make the agent
# explore: the arms, as in Assumption 1, or [the agent itself](83-without-assumption-1.py).
#
# One more form serves the appendix, which evaluates it along simulated runs. It bounds the second price by total variation, and goes no further.

# %%
along_paths = Result(
    "round-along-paths",
    round_regret,
    "<=",
    v * sqrt(kappa * mean_square_width)
    + score_range * erf(shift / sqrt(8)),
    claim=claim,
)
page.state(along_paths, "This holds for contexts of any length.")

paths = Chain(claim, along_paths, show=False)
paths.use("the split again", nb.result("split"))
paths.use("exploring again", by_width)
paths.use("total variation", nb.result("total-variation"))
paths.close("This is the form along paths", along_paths)

# %% [markdown]
# ## How close is Lemma 2?
#
# In the [standard setting](32-assumption-1.py#The-standard-setting), the [repaired Lemma 2](42-wrong-mean.py#Lemma-2,-repaired) is closest for short tasks. For long ones it keeps growing like
# $\sqrt n$, while the regret grows more slowly.

# %% tags=["hide-input"]
# the figure
experiment = page.experiment("assumption-1").replace(
    tasks=1, runs=page.size(1000, 200), agents=["OracleTS"]
)
horizons = [2, 5, 10, 20, 50, 100, 200, 500, 1000]
swept = experiment.replace(sweep={"rounds": horizons})
regret = mt.simulate(swept)["regret"].squeeze()
points = [
    nb.symbol_values(experiment.replace(rounds=t)) | {"delta": 1 / t}
    for t in horizons
]
repaired = mt.get_bound("lemma-2-repaired")
forms = {"printed": mt.get_bound("lemma-2"), "repaired": repaired}
curves = {
    label: [form(**at) for at in points] for label, form in forms.items()
}
drawing, axes = plots.figure()
plots.against_bounds(
    axes, horizons, nb.estimate(regret.T), "OracleTS", curves
)
axes.set(xlabel="rounds", ylabel="regret in one task", xscale="log")
axes.legend()
page.figure(
    drawing,
    "lemma-2-repaired",
    f"Regret with the true prior over {experiment.runs:,} runs of the standard setting, and the two forms of Lemma 2.",
    alt="The repaired bound lies between the printed bound and the simulated regret.",
)

# %% [markdown]
# This chapter's entry of $T_n$ is the smaller one there, so we measure each line of its proof on the same runs. Most of the slack comes from charging every round for the
# posterior's whole width, even after the best arm is clear. The [second-order bound](52-second-order.py) avoids that charge.

# %% tags=["hide-input"]
# each line, measured
lemma_2 = Claim("lemma-2-repaired")
detailed = Chain(lemma_2, repaired, quiet=True)
detailed.use("Sum over the rounds", nb.result("tower"))
detailed.use("The true prior", nb.result("true-prior"))
detailed.use("Charge each round its whole width", by_width)
detailed.use("Cauchy–Schwarz over the rounds", root_of_widths)
detailed.use("The logarithm's chord", chord)
detailed.use("The determinant", determinant)
detailed.use("The trace", trace)
lines = detailed.measure(experiment, "OracleTS")
value = repaired(**nb.symbol_values(experiment))
lemma_2.remark(
    "The measured lines end at the bound",
    nb.agree(lines[-1]["value"], value, 1e-5),
    show=False,
)
one.measure(experiment, "OracleTS", epsilon=0.2)
page.figure(
    plots.waterfall(lines),
    "slack-lemma-2-repaired",
    f"The climb from the regret to the repaired Lemma 2, over {experiment.runs:,} runs. "
    "Each bar is one step, labelled with the factor that it costs. "
    "A step between equal means can show a factor other than 1, by sampling error.",
    alt="A staircase of bars on a logarithmic axis. Charging each round its whole width costs far more than any other step.",
)

# %%
page.verdicts(claim)
