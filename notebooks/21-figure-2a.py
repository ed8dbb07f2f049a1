# %% [markdown]
# # Figure 2a: linear bandits

# %% tags=["parameters"]
profile = "full"
changes = ""  # such as "model.dim=10; rounds=50"
seed = None

# %% tags=["hide-input"]

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, plots, statements

page = nb.Page(profile, changes, seed)

# %% [markdown]
# ## The experiment
#
# Each run has its own covariances, contexts and $\mu_*$. The whole experiment is the file
# `paper/experiments/figure-2a.toml`, and [what we had to choose](../paper/departures.md) is listed apart.

# %%
experiment = page.experiment("figure-2a")
print(experiment.to_toml())

# %%
page.say(
    f"That is {experiment.runs:,} runs of {statements.sizes(experiment)}."
)

# %%
regret = mt.simulate(experiment)["regret"]

# %% tags=["hide-input"]
page.figure(
    plots.regret_figure(regret),
    "figure-2a",
    f"The experiment of the paper's Figure 2a, rerun: means of {experiment.runs} runs with 95% bands. The right panel "
    "subtracts OracleTS run by run, and leaves out TS. AdaTS is not in the paper.",
    alt="Cumulative regret over 20 tasks. TS is far above the three meta-learners, which lie just above OracleTS.",
)

# %% [markdown]
# ## The paper's statements, tested
#
# We never saw the paper's figures, so what we test is what its text says of them. By default we
# play more than its hundred runs, to separate the meta-learners.

# %%
many = nb.trace(experiment.replace(runs=page.runs("figure-2a", 1000, 200)))

# %%
page.say(f"""
The tables use {many.sizes["run"]:,} runs. Differences are taken within each run, which removes
the variation that the agents share. The coloured box is a *check*, which feeds [the
ledger](../paper/reading.md). Checks use 99.9% intervals, so the same difference has a wider margin
there.
""")

# %%
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

# %%
page.table(statements.total_rows(many["regret"]))
Claim("beats-meta-ts").simulation(
    "Meta-TSLB − Meta-TS is negative in Figure 2a",
    nb.mean_at_most(-said["meta_ts"].samples, 0),
)

# %% [markdown]
# ## Could we have predicted it?
#
# [A fixed-point equation](51-bracket.py#The-prediction) estimates the regret from the covariances and the law of the
# contexts, without playing a round. It is a heuristic, and is not proved.

# %%
predicted = mt.bound_on("prediction", experiment)

# %% tags=["hide-input"]
drawing, axes = plots.figure()
plots.by_agent(axes, regret.sel(agent=["MetaTSLB"]))
if predicted.why_not:
    outcome = f"There is no prediction, since {predicted.why_not}."
else:
    outcome = f"The prediction for the same covariances adds up to {nb.number(predicted.total)}."
    axes.plot(
        regret["task"],
        predicted.samples.mean(axis=0),
        "k:",
        label="prediction",
    )
axes.set(ylabel="regret in the task", ylim=(0, None))
axes.legend()
page.figure(
    drawing,
    "figure-2a-predicted",
    f"Meta-TSLB's regret in each task of the same {experiment.runs} runs, with a 95% band. {outcome}",
    alt="The regret falls quickly over the first tasks and then levels off. The prediction follows it.",
)

# %% [markdown]
# ## How to read it

# %%
lead, totals = said["meta_ts"], many["regret"].sum("task")
share = float((lead.samples > 0).mean())
over_oracle = totals - totals.sel(agent="OracleTS", drop=True)
cost_ratio = nb.ratio_of_means(
    *over_oracle.sel(agent=["MetaTS", "MetaTSLB"])
)
page.say(f"""
TS, which starts afresh in every task, has regret {nb.estimate(totals.sel(agent="TS"))}. The
ranking is a statement about averages: Meta-TSLB is ahead of Meta-TS in {share:.0%} of single runs.
[A later chapter](26-robustness.py) adds other baselines.
""")
page.comment(f"""
Among these agents, the large effect is meta-learning itself, and the choice among meta-learners
is a small one. Measured as the excess over OracleTS, learning costs Meta-TS {cost_ratio} times
what it costs Meta-TSLB.
""")

# %%
total, runs = nb.estimate(totals.sel(agent="MetaTSLB")), many.sizes["run"]
page.quote(verdict=lead.verdict, gap=lead.found, total=total, runs=runs)
page.summary(f"""
The ranking that the paper's text reports, with Meta-TSLB ahead of Meta-TS, **{lead.verdict}**. Over
{runs:,} runs, Meta-TS's regret less Meta-TSLB's is {lead.found}, on a total of {total} for Meta-TSLB.
""")
