# %% [markdown]
# # The regret, bracketed
#
# The repaired theorems are still far above the regret that we simulate. How closely can we pin that regret down *without* running the agent? This chapter collects the answers, and the next five prove them. A round costs a variance, and not a
# deviation, which gives [a much smaller upper bound](52-second-order.py). Part of each task's parameter stays unknown, which gives [a lower bound for every algorithm](53-lower-bound.py), and [trying every plan](56-looking-ahead.py) for the first rounds raises it. For a fixed model under Assumption 1, the regret of $n$ rounds
# [grows no faster than $\log n$](54-true-rate.py). Between the two bounds lies [a prediction](#The-prediction), which we have not proved. If we may run the agent after all, its runs give [an interval that is proved](55-certified.py).
#
# Every value here is about Meta-TSLB's total regret, averaged over the tasks' mean $\mu_*$.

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

# %%
standard = page.experiment("assumption-1")
names = {
    "lower": "Lower bound",
    "prediction": "Prediction",
    "second-order": "Upper bound",
}
found = {name: mt.bound_on(name, standard) for name in names}

# %% tags=["hide-input"]
# the runs, and the figure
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
# The table divides each of the three values by the simulated regret, with 95% intervals. The last problem is Figure 2a with its arms drawn
# from the unit sphere. Where the covariances are random, we play each draw of the problem several times, and pair its values with
# its own regret.

# %% tags=["hide-input"]
# the four problems, and the table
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
    played = regret
    if experiment is not many:
        played = mt.simulate(experiment)["regret"].squeeze()
    by_run = played.sum("task").values
    totals = by_run.reshape(-1, experiment.runs_per_prior).mean(axis=1)
    values = {
        name: mt.bound_on(name, experiment).samples.sum(axis=1)
        for name in names
    }
    if experiment.runs_per_prior == 1:
        # There is one problem, whose quadrature error is negligible.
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
# The bounds are closest in the standard setting, whose contexts force the agent to explore. With [random contexts](82-random-contexts.py), as in Figure 2a, both must allow for any sequence of arms, and they lie further apart.
#
# ## Which bound, when?
#
# To evaluate a bound on your own experiment, put its name into [`metats bound NAME --on FILE`](../docs/command-line.md). The name `all` sets the bounds beside the simulated regret.
#
# | You want | Its proof | Its name |
# |---|---|---|
# | A guarantee on a given problem, for OracleTS, Meta-TSLB, Meta-TS or AdaTS | [One round](52-second-order.py#A-round-with-the-right-prior), [the total](81-opening-rounds.py#The-whole-bound), [random contexts](82-random-contexts.py#Averaging-the-second-order-bound) | [`second-order`](../docs/bounds.md#on-an-experiment) |
# | What no algorithm can beat, unless it is told $\mu_*$ | [Each round](53-lower-bound.py#The-proof), [the first rounds](56-looking-ahead.py#The-proof) | [`lower`](../docs/bounds.md#on-an-experiment) |
# | A good guess, if the agent explores | None; see [the heuristic](#The-prediction) | [`prediction`](../docs/bounds.md#on-an-experiment) |
# | The rate for a fixed model, under Assumption 1 | [At most logarithmic](54-true-rate.py#At-most-logarithmic) | [`logarithmic`](../docs/bounds.md#on-an-experiment) |
# | A formula in the paper's symbols, under Assumption 1 | [The repaired theorems](44-repaired-theorems.py#The-proof) | [`theorem-1-repaired`](../docs/bounds.md#on-an-experiment), [`theorem-2-repaired`](../docs/bounds.md#on-an-experiment) |
# | The same, given $\mu_*$ | [Their conditional form](44-repaired-theorems.py#Given-the-tasks'-mean) | the same, with [`--reading conditional`](../docs/bounds.md) and `delta=0.001` |
# | A formula for any short arms, with AdaTS | [AdaTS](83-without-assumption-1.py#AdaTS) | [`ada-ts`](../docs/bounds.md#on-an-experiment) |
# | The same, with Meta-TSLB and $q$ forced rounds | [Forced exploration](83-without-assumption-1.py#Forced-exploration) | [`forced-exploration q=20`](../docs/bounds.md#on-an-experiment) |
# | A proved interval from runs, for any agent | [The certified interval](55-certified.py#The-two-ends) | [`mt.certify`](../docs/bounds.md#certify-a-regret), in Python |
# | An estimate of a bound from runs, with any arms | [The path bound](83-without-assumption-1.py#The-path-bound) | [`nb.path_bound`](../docs/bounds.md#on-an-experiment), in Python |
#
# ## The prediction
#
# **This section is a heuristic, and is not proved.** We use [the second-order bound's notation](52-second-order.py#The-ingredients): tasks vary with covariance $\Sigma$, the meta-prior has covariance $Q$, and the noise has deviation $v$. With the right prior, a round costs
# about $\operatorname{tr}(S\,\Xi)$, where $S$ is the posterior's covariance and $\Xi$ says how densely ties between arms lie.
# So we need a guess at $S$.
#
# One who had seen the earlier tasks' parameters would start task $s$ with the covariance $\Sigma_s=\Sigma+\big(Q^{-1}+(s-1)\Sigma^{-1}\big)^{-1}$. Suppose that the pulls are independent draws of the best arm $b(\mu)$, and put
# $C=\mathbb E[b(\mu)b(\mu)^\top]$. A pull then adds about $C/v^2$ to
# the precision, except that one pull teaches only one direction, however long its context. The
# usual correction for a sum of independent outer products adds the pull's own uncertainty, $\operatorname{tr}(CS)$, to the noise. In round $t$ that gives
#
# $$
# S=\Big(\Sigma_s^{-1}+\frac{(t-1)\,C}{v^2+\operatorname{tr}(CS)}\Big)^{-1}.
# $$
#
# We solve for $S$, and add $\operatorname{tr}(S\,\Xi)$ over the rounds and the tasks. For example, one task with arms $\pm1$, $\mu_Q=0$ and $v=\Sigma=Q=1$ has $\Sigma_s=2$, $C=1$ and $\Xi=1/\sqrt\pi$.


# %%
def variance(t, Sigma_s, C, v):
    S = Sigma_s
    for _ in range(100):
        S = 1 / (1 / Sigma_s + (t - 1) * C / (v**2 + C * S))
    return S


S = variance(np.arange(1, 6), Sigma_s=2, C=1, v=1)
by_hand = S.sum() / np.sqrt(np.pi)
coin = nb.fixed_arms_experiment([[1], [-1]], m=1, n=5, v=1, Sigma_star=1)
claim.remark(
    "Over five rounds, the library gives the same sum",
    nb.agree(mt.bound_on("prediction", coin).value, by_hand, 0.005),
)

# %% [markdown]
# We conjecture that the prediction is within 5% of the regret in the standard setting and on Figure 2a. Runs show that only if the whole 99.9% interval
# lies within 5%, which asks more than the table's intervals do. So we test that two means are negative: the prediction less 1.05 times the regret, and 0.95 times the regret less the prediction.

# %%
found_on = {}
for setting in ("Standard", "Figure 2a"):
    totals, values = measured[setting]
    within = nb.every(
        nb.mean_at_most(values["prediction"] - 1.05 * totals, 0),
        nb.mean_at_most(0.95 * totals - values["prediction"], 0),
    )
    title = f"{setting}: the prediction is within 5%"
    claim.simulation(title, within, show="words")
    found_on[setting] = within.outcome

# %% [markdown]
# The prediction ignores that one task's pulls all lean towards the same $\mu$, and [the ratios above](#How-close-it-is) show the cost. On a sphere the best arm points along $\mu$, so the pulls teach little across that direction, which is
# where the ties lie. It also ignores that Meta-TSLB is overconfident, and may [never explore](54-true-rate.py#Without-exploration).

# %% tags=["hide-input"]
# an arm that looks hopeless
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
predicted = mt.bound_on("prediction", stuck).value

# %%
page.say(f"""
With arms $1$ and $0$, $\\mu_Q=-1$ and $\\Sigma_*=0.01$, it predicts {number(predicted)} where the regret is about {round(missed.mean, -1):.0f}.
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
On a problem that meets the paper's hypotheses, our lower and upper bounds are {ours["lower"].mean:.2f} and
{ours["second-order"].mean:.1f} times Meta-TSLB's regret. On our version of Figure 2a they are {paper["lower"].mean:.2f} and
{paper["second-order"].mean:.0f} times. Our runs {said[found_on["Standard"]]} that an unproved prediction is within 5% on the first problem; they
{said[found_on["Figure 2a"]]} it on the second.
""")

# %%
page.verdicts(claim)
