# %% [markdown]
# # The regret, bracketed

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, number, plots

page = nb.Page(profile)
claim = Claim(
    "prediction",
    "A conjecture, tested on two problems: a fixed point is within 5% of the regret.",
    title="Prediction",
)

# %% [markdown]
# This chapter shows the best that the book can say about Meta-TSLB's regret without running it. The chapters
# after it give the proofs. Everything here is averaged over $\mu_*$.

# %%
standard = page.experiment("assumption-1")
names = {
    "lower": "Lower bound",
    "prediction": "Prediction",
    "second-order": "Upper bound",
}
found = {name: mt.bound_on(name, standard) for name in names}

# %% tags=["hide-input"]
many = standard.replace(runs=page.size(4000, 400), agents=["MetaTSLB"])
regret = mt.simulate(many)["regret"].squeeze()
tasks = np.arange(1, standard.tasks + 1)
printed = [
    mt.get_bound("theorem-1")(
        **nb.symbol_values(standard) | {"m": m, "delta": 0.001}
    )
    for m in tasks
]
curves = {name: each.cumulative.mean for name, each in found.items()}
drawing, axes = plots.figure(height=3.9)
axes.fill_between(
    tasks,
    curves["lower"],
    curves["second-order"],
    color=plots.SKY,
    alpha=0.15,
    lw=0,
)
simulated = nb.estimate(regret.cumsum("task"))
axes.errorbar(
    tasks,
    simulated.mean,
    simulated.margin,
    fmt="o",
    color=plots.RED,
    markersize=4,
)
for text, values, colour, dashes, lift in [
    ("the paper's Theorem 1", printed, plots.PINK, "--", 0),
    ("our upper bound", curves["second-order"], plots.BLUE, "-", 4),
    (
        "prediction (line) and\nsimulated regret (dots)",
        curves["prediction"],
        plots.BLACK,
        ":",
        0,
    ),
    ("our lower bound", curves["lower"], plots.BLUE, "-", -4),
]:
    axes.plot(tasks, values, color=colour, linestyle=dashes)
    axes.annotate(
        text,
        (tasks[-1], values[-1]),
        (6, lift),
        textcoords="offset points",
        va="center",
    )
axes.set(
    yscale="log",
    xlabel="tasks",
    ylabel="Meta-TSLB's cumulative regret",
    xticks=[1, 5, 10, 15, 20],
)
axes.set_xlim(0.5, 20.3)
page.figure(
    drawing,
    "bracket",
    "Meta-TSLB's regret in the [standard setting](32-assumption-1.py#The-standard-setting), which meets every "
    f"hypothesis of the paper, over {many.runs:,} runs. The printed theorem has $\\delta=0.001$.",
    alt="On a logarithmic axis, the simulated regret lies on the prediction, inside a narrow band between two bounds. The printed bound is a thousand times higher.",
)

# %% [markdown]
# ## How close it is
#
# Each entry below is a value divided by Meta-TSLB's simulated regret. The last problem is Figure 2a with its arms drawn
# from the unit sphere. Where the covariances are random, we play each problem several times, and pair its values with
# its own regret.

# %%
figure_2a, problems = page.experiment("figure-2a"), page.size(100, 20)
repeated = figure_2a.replace(
    agents=["MetaTSLB"], runs=10 * problems, runs_per_prior=10
)
settings = {
    "Standard": many,
    "Standard, $n=2{,}000$": many.replace(
        rounds=2000, runs=page.size(400, 100)
    ),
    "Figure 2a": repeated,
    "Figure 2a on a sphere": repeated.replace(
        arms={"kind": "sphere", "count": 20}, runs=200
    ),
}


def paired(experiment):
    """The regret and the three values, with one entry for each draw of μ*."""
    played = (
        regret
        if experiment is many
        else mt.simulate(experiment)["regret"].squeeze()
    )
    totals = (
        played.sum("task")
        .values.reshape(-1, experiment.runs_per_prior)
        .mean(axis=1)
    )
    values = {
        name: mt.bound_on(name, experiment).samples.sum(axis=1)
        for name in names
    }
    if (
        experiment.runs_per_prior == 1
    ):  # one problem, whose quadrature error is negligible
        values = {
            name: np.full(len(totals), x.mean())
            for name, x in values.items()
        }
    return totals, values


measured = {
    name: paired(experiment) for name, experiment in settings.items()
}
ratios = {
    setting: {
        name: nb.ratio_of_means(x, totals) for name, x in values.items()
    }
    for setting, (totals, values) in measured.items()
}
page.table(
    {"Problem": setting, "Regret": nb.estimate(measured[setting][0])}
    | {names[name]: ratio for name, ratio in row.items()}
    for setting, row in ratios.items()
)

# %% [markdown]
# ## Which bound, when?
#
# `metats bound all --on FILE` evaluates all but the last of these on your own experiment.
#
# | You want | Use | It needs |
# |---|---|---|
# | A guarantee for a given problem | [`second-order`](52-second-order.py) | One of the four agents. It is closest when the contexts force exploration, and it covers [random contexts](82-random-contexts.py). |
# | What no algorithm can beat | [`lower`](53-lower-bound.py) | That the algorithm is not told $\mu_*$. OracleTS has a lower value of its own. |
# | A good guess | [`prediction`](#The-prediction) | An agent that explores. It is not proved. |
# | The rate for a fixed model | [`logarithmic`](54-true-rate.py) | Assumption 1. |
# | A formula in the paper's symbols, or a bound given $\mu_*$ | [`theorem-1-repaired`, `theorem-2-repaired`](44-repaired-theorems.py) | Assumption 1. |
# | A formula for any arms | [`ada-ts`, `forced-exploration`](83-without-assumption-1.py) | AdaTS, or forced rounds. |
# | A bound from runs that you already have | [the path bound](83-without-assumption-1.py#The-path-bound) | A simulation. |
#
# ## The prediction
#
# **This section is a heuristic, and is not proved.** With the right prior, [a round costs](52-second-order.py#The-statement)
# about $\operatorname{tr}(S_tH)$, where $S_t$ is the posterior's covariance and $H$ says how densely ties between arms lie.
# So we need a guess at $S_t$.
#
# Suppose that the pulls are independent draws of the best arm, with $C=\mathbb E[b(\mu)b(\mu)^\top]$. A pull then adds about $C/v^2$ to
# the precision, except that a pull whose own outcome is very uncertain teaches only one direction, however long it is. The
# usual correction for a sum of independent outer products adds that uncertainty, $\operatorname{tr}(CS)$, to the noise:
#
# $$
# S=\Big(\Sigma_s^{-1}+\frac{(t-1)\,C}{v^2+\operatorname{tr}(CS)}\Big)^{-1},\qquad
# \Sigma_s=\Sigma+\big(Q^{-1}+(s-1)\Sigma^{-1}\big)^{-1}.
# $$
#
# Here $\Sigma_s$ is the prior covariance of one who has seen the earlier tasks' parameters. We solve for $S$, and add
# $\operatorname{tr}(SH)$ over the rounds and the tasks. This ignores that Meta-TSLB is overconfident, and that one task's pulls all
# lean towards the same $\mu$.
#
# We conjecture that it is within 5% of the regret on two of the problems above. Runs show that only if the whole 99.9% interval
# lies within 5%, which asks more than the table's 95% intervals do.

# %%
found_on = {}
for setting in ("Standard", "Figure 2a"):
    totals, values = measured[setting]
    within = nb.every(
        nb.mean_at_most(values["prediction"] - 1.05 * totals, 0),
        nb.mean_at_most(0.95 * totals - values["prediction"], 0),
    )
    claim.simulation(
        f"It is neither 5% too high nor 5% too low: {setting}", within
    )
    found_on[setting] = within.outcome

# %% [markdown]
# It can be much worse, as the table shows for the sphere. There the best arm points along $\mu$, so a task's pulls teach little across that direction, which is
# where the ties lie. And it knows nothing of an agent that [never explores](54-true-rate.py#Without-exploration).

# %%
stuck = nb.fixed_arms_experiment(
    [[1], [0]],
    m=20,
    n=200,
    v=1,
    Sigma_star=0.01,
    mu_Q=-1,
    runs=400,
    agents=["MetaTSLB"],
)
missed = nb.estimate(mt.simulate(stuck)["regret"].sum("task").squeeze())

# %%
page.say(f"""
On that chapter's kind of problem, with $\\Sigma_*=0.01$, it predicts {number(mt.bound_on("prediction", stuck).value)}
where Meta-TSLB's regret is {missed}.
""")

# %%
ours, paper = ratios["Standard"], ratios["Figure 2a"]
said = {
    "holds": "show",
    "fails": "contradict",
    "undecided": "neither show nor contradict",
}
page.quote(
    lower=ours["lower"],
    upper=ours["second-order"],
    prediction=ours["prediction"],
    lower_2a=paper["lower"],
    upper_2a=paper["second-order"],
    prediction_2a=paper["prediction"],
)
page.summary(f"""
On a problem that meets the paper's hypotheses, our lower and upper bounds are {ours["lower"]} and
{ours["second-order"]} times Meta-TSLB's regret. On our version of Figure 2a they are {paper["lower"]} and
{paper["second-order"]} times. An unproved prediction is {ours["prediction"]} and {paper["prediction"]} times.
Our runs {said[found_on["Standard"]]} that it is within 5% on the first problem, and they
{said[found_on["Figure 2a"]]} it on the second.
""")
