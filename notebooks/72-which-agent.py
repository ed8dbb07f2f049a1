# %% [markdown]
# # Which agent, when?

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import xarray as xr

import metats as mt
import metats.notebook as nb
from metats.notebook import plots

page = nb.Page(profile)

# %% [markdown]
# All of this chapter is ours. An agent's *learning cost* is its total regret less OracleTS's,
# on the same runs.
#
# ## The paper's problem, with other meta-priors
#
# A sweep varies any numeric field. Here it scales $\Sigma_Q$, for nature and for the agents
# alike.


# %%
def learning_cost(experiment, **options):
    totals = mt.simulate(experiment, **options)["regret"].sum("task")
    return (totals - totals.sel(agent="OracleTS", drop=True)).drop_sel(
        agent="OracleTS"
    )


scales = {"model.meta_cov_scale": [0.1, 1, 10, 100]}
figure_2a = page.experiment("figure-2a").replace(runs=page.size(200, 40))
costs = learning_cost(figure_2a.replace(sweep=scales))
page.table(
    {r"Scale of $\Sigma_Q$": scale}
    | {
        plots.label(a): nb.estimate(row.sel(agent=a))
        for a in row.agent.values
    }
    for scale, row in zip(*scales.values(), costs, strict=True)
)

# %% [markdown]
# ## A map
#
# `paper/experiments/which-agent.toml` has unit arms in five dimensions. It sweeps the noise,
# and the ratio of the meta-covariance to the task covariance.

# %%
experiment = page.experiment("which-agent").replace(runs=page.size(150, 20))
costs = learning_cost(experiment)

# %% tags=["hide-input"]
drawing, panels = plots.figure(2, 2, height=2.4, sharex=True, sharey=True)
for axes, agent in zip(panels.flat, costs.agent.values, strict=True):
    plots.heatmap(
        axes,
        costs.sel(agent=agent).mean("run"),
        top=float(costs.mean("run").max()),
    )
    axes.set_title(plots.label(agent))
drawing.supxlabel("meta-covariance ÷ task covariance", size=9)
drawing.supylabel("noise standard deviation", size=9)
page.figure(
    drawing,
    "which-agent",
    f"Mean learning cost, from {experiment.runs} runs a cell. Darker is worse.",
    alt="Four heat maps. All costs are small for a narrow meta-prior; for a wide one with much noise, AdaTS's is the lowest.",
)

# %% [markdown]
# The next table gives Meta-TSLB's regret less AdaTS's in each cell, with its paired interval. A
# negative entry favours Meta-TSLB.

# %%
difference = costs.sel(agent="MetaTSLB") - costs.sel(agent="AdaTS")
widest = nb.ratio_of_means(*costs[-1, -1].sel(agent=["MetaTSLB", "AdaTS"]))
noises, ratios = experiment.sweep.values()
page.table(
    {"Noise": noise}
    | {
        f"Ratio {ratio:g}": nb.estimate(cell)
        for ratio, cell in zip(ratios, row, strict=True)
    }
    for noise, row in zip(noises, difference, strict=True)
)

# %% [markdown]
# ## A wrong task covariance
#
# In practice $\Sigma_*$ is an estimate. Here each agent believes that it is some multiple of
# the truth, on the map's problem with noise 1 and ratio 10.

# %%
middle = experiment.replace({"model.meta_cov_scale": 10}, sweep={})
beliefs = [0.01, 0.1, 0.3, 1, 3, 10, 100]
wrong = [
    learning_cost(
        middle.replace(
            {
                f"agent.{name}.task_cov_scale": scale
                for name in middle.agents[1:]
            }
        )
    )
    for scale in beliefs
]
wrong = xr.concat(
    wrong, xr.DataArray(beliefs, dims="belief", name="belief")
)

# %% tags=["hide-input"]
drawing, axes = plots.figure()
plots.by_agent(axes, wrong, along="belief")
axes.set(
    xscale="log",
    yscale="log",
    xlabel="assumed task covariance ÷ true",
    ylabel="learning cost",
)
plots.legend_below(drawing)
page.figure(
    drawing,
    "wrong-covariance",
    f"Learning cost under a wrong task covariance, over {middle.runs} runs with 95% bands.",
    alt="Costs rise steeply when the covariance is overstated. When it is understated, AdaTS suffers least.",
)

# %%
right, small, large = (
    nb.estimate(wrong.sel(agent="AdaTS", belief=x)) for x in (1, 0.1, 10)
)
page.say(f"""
For AdaTS, the cost is {right} with the true covariance, {small} with a tenth of it, and {large}
with ten times it. A covariance that is somewhat too small can even help: it makes the agent
greedier, and over 100 rounds Thompson sampling explores more than it needs to.
""")

# %% [markdown]
# ## A prior of your own
#
# The paper's agents differ only in their rule from the meta-posterior to a task prior. This rule adds half of AdaTS's
# extra variance, and it runs in the compiled simulator beside the others.


# %%
def halfway(model, meta, rng):
    return mt.Gaussian(meta.mean, model.task_cov + meta.cov / 2)


contest = middle.replace(
    agents=["OracleTS", "MetaTSLB", "halfway", "AdaTS"]
)
costs = learning_cost(contest, rules={"halfway": halfway})
page.table(
    {
        "Agent": plots.label(a),
        "Learning cost": nb.estimate(costs.sel(agent=a)),
    }
    for a in costs.agent.values
)

# %% [markdown]
# ## Advice
#
# Choose the policy first, since [it can matter more than the prior](26-robustness.py). If every round brings new and
# varied arms, try `policy="greedy"`. If the arms stay the same, greedy can settle on a poor one for good, so keep Thompson
# sampling or try `policy="ucb"`. The bounds in this book are for Thompson sampling only. Then choose the prior.
#
# 1. **Start with AdaTS.** Where Meta-TSLB is ahead, it is by a small share of the cost; where
# it is behind, the cost can double. On [one two-armed problem](38-rates.py#The-smaller-bound)
# Meta-TSLB practically never explores. AdaTS also has [a
# guarantee](83-without-assumption-1.py#AdaTS) for any arms.
# 2. **With arms that cover every direction, as on the map, Meta-TSLB is a sound choice when the
# meta-covariance is at most about ten times the task covariance, or the noise is small.** The
# paper's problem is of this kind.
# 3. **Prefer Meta-TSLB to Meta-TS** unless some arm might never be tried. Then Meta-TS's draws
# help, but AdaTS helps more.
# 4. **If the meta-prior is narrow, there is less to gain.** Plain TS still costs more, but the
# gap is far smaller.
# 5. **Estimate the task covariance,** for example with `mt.fit`. Overstating it tenfold throws
# away much of the gain from meta-learning. AdaTS is the most forgiving of an understatement.

# %%
page.summary(f"""
On the paper's problem Meta-TSLB is a little ahead of AdaTS. With a wide meta-prior and noisy
rewards, its learning cost can be {widest} times AdaTS's.
""")
