# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 2a: linear bandits
#
# The paper's main finding, that Meta-TSLB has less regret than Meta-TS, **{{ verdict }}**. Over
# {{ runs }} runs the difference is {{ gap }}, on a total of {{ total }} for Meta-TSLB.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]

import metats as mt
from metats import plots
from metats.audit.checks import mean_at_most
from metats.audit.claim import Claim
from metats.book import statements
from metats.book.page import Page
from metats.simulation.summary import estimate, ratio_of_means
from metats.simulation.trace import trace

page = Page(profile)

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
# A hundred runs barely separate the meta-learners, so the tables use {{ runs }}. Differences
# are taken within each run, which removes most of the variation between runs. The coloured box
# is a *check*, which feeds [the ledger](reading.md). Checks use 99.9% intervals, so the same
# difference has a wider margin there.

# %%
many = trace(experiment.replace(runs=page.size(1000, 200)))
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

# %%
page.table(statements.total_rows(many["regret"]))
Claim("beats-meta-ts").simulation(
    "Meta-TSLB − Meta-TS is negative in Figure 2a", mean_at_most(-said["meta_ts"].samples, 0)
)

# %% tags=["hide-input"]
totals = many["regret"].sum("task")
over_oracle = totals - totals.sel(agent="OracleTS", drop=True)
page.quote(
    cost_ratio=ratio_of_means(*over_oracle.sel(agent=["MetaTS", "MetaTSLB"])),
    verdict=said["meta_ts"].verdict,
    gap=said["meta_ts"].found,
    runs=many.sizes["run"],
    total=estimate(totals.sel(agent="MetaTSLB")),
    ts=estimate(totals.sel(agent="TS")),
    share=f"{float((said['meta_ts'].samples > 0).mean()):.0%}",
)

# %% [markdown]
# ## How to read it
#
# The large effect is meta-learning itself: TS, which starts afresh in every task, has regret
# {{ ts }}. The choice among meta-learners is a small effect, and a statement about averages:
# Meta-TSLB is ahead of Meta-TS in {{ share }} of single runs.
