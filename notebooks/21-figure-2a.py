# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 2a: linear bandits

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, plots, statements

page = nb.Page(profile)

# %% [markdown]
# ## The experiment
#
# Section VI uses $m=20$ tasks of $n=200$ rounds, $k=20$ arms in $d=5$ dimensions, noise $v=0.2$
# and 100 runs. Each run has its own covariances, contexts and $\mu_*$. The whole of it is the
# file `paper/experiments/figure-2a.toml`; [what we had to choose](departures.md) is listed
# apart.

# %%
experiment = page.experiment("figure-2a")
print(experiment.to_toml())

# %%
regret = mt.simulate(experiment)["regret"]

# %% tags=["hide-input"]
page.figure(
    plots.regret_figure(regret),
    "figure-2a",
    f"The paper's Figure 2a, rerun: means of {experiment.runs} runs with 95% bands. The right panel "
    "subtracts OracleTS run by run, and leaves out TS. AdaTS is not in the paper.",
    alt="Cumulative regret over 20 tasks. TS is far above the three meta-learners, which lie just above OracleTS.",
)

# %% [markdown]
# ## Does it reproduce?
#
# A hundred runs barely separate the meta-learners, so we play more.

# %%
many = nb.trace(experiment.replace(runs=page.size(1000, 200)))

# %%
page.say(f"""
The tables use {many.sizes["run"]:,} runs. Differences are taken within each run, which removes
most of the variation between runs. The coloured box is a *check*, which feeds [the
ledger](reading.md). Checks use 99.9% intervals, so the same difference has a wider margin
there.
""")

# %%
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

# %%
page.table(statements.total_rows(many["regret"]))
Claim("beats-meta-ts").simulation(
    "Meta-TSLB − Meta-TS is negative in Figure 2a", nb.mean_at_most(-said["meta_ts"].samples, 0)
)

# %% [markdown]
# ## Could we have predicted it?
#
# [A fixed-point equation](bracket.ipynb#the-prediction) estimates the regret from the covariances and the law of the
# contexts, without playing a round. It is a heuristic, and is not proved.

# %%
predicted = mt.bound_on("prediction", experiment)

# %% tags=["hide-input"]
drawing, axes = plots.figure()
plots.by_agent(axes, regret.sel(agent=["MetaTSLB"]))
axes.plot(
    regret["task"], predicted.samples.mean(axis=0), ":", color=plots.BLACK, label="prediction"
)
axes.set(ylabel="regret in the task", ylim=(0, None))
axes.legend()
page.figure(
    drawing,
    "figure-2a-predicted",
    f"Meta-TSLB's regret in each task of the first exhibit's {experiment.runs} runs, with a 95% band, and the prediction "
    f"for the same covariances. The predicted total is {nb.number(predicted.total)}.",
    alt="The regret falls quickly over the first tasks and then levels off. The prediction follows it.",
)

# %% [markdown]
# ## How to read it

# %%
lead, totals = said["meta_ts"], many["regret"].sum("task")
share = float((lead.samples > 0).mean())
over_oracle = totals - totals.sel(agent="OracleTS", drop=True)
cost_ratio = nb.ratio_of_means(*over_oracle.sel(agent=["MetaTS", "MetaTSLB"]))
page.say(f"""
The large effect is meta-learning itself: TS, which starts afresh in every task, has regret
{nb.estimate(totals.sel(agent="TS"))}. The choice among meta-learners is a small effect, and a
statement about averages: Meta-TSLB is ahead of Meta-TS in {share:.0%} of single runs. Measured
as the excess over OracleTS, learning costs Meta-TS {cost_ratio} times what it costs Meta-TSLB.
""")

# %%
total, runs = nb.estimate(totals.sel(agent="MetaTSLB")), many.sizes["run"]
page.quote(verdict=lead.verdict, gap=lead.found, total=total, runs=runs)
page.summary(f"""
The paper's main finding, that Meta-TSLB has less regret than Meta-TS, **{lead.verdict}**. Over
{runs:,} runs the difference is {lead.found}, on a total of {total} for Meta-TSLB.
""")
