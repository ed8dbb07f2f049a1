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
# The experiments in this chapter are ours, and not the paper's. All the agents run Thompson sampling, and [differ only in the prior](12-meta-learning.py) with
# which they start a task. OracleTS is told the tasks' mean $\mu_*$, and plain TS never learns it. Meta-TS uses a draw from its belief about $\mu_*$, and Meta-TSLB
# uses that belief's mean. AdaTS uses the mean too, but widens the prior by its uncertainty.
#
# We judge an agent by its *learning cost*: its total regret less that of OracleTS, on the same runs.


# %%
def learning_cost(experiment, **options):
    totals = mt.simulate(experiment, **options)["regret"].sum("task")
    oracle = totals.sel(agent="OracleTS", drop=True)
    return (totals - oracle).drop_sel(agent="OracleTS")


# %% [markdown]
# ## The paper's problem, with other meta-priors
#
# The meta-covariance $\Sigma_Q$ says how little is known about $\mu_*$ at the start, and so how much there is to learn. A *sweep* varies any numeric field of an
# experiment. This one scales $\Sigma_Q$ in the problem of [Figure 2a](21-figure-2a.py), for nature and for the agents alike. The table gives learning costs, with 95% intervals.

# %%
scales = [0.1, 1, 10, 100]
figure_2a = page.experiment("figure-2a").replace(
    runs=page.size(200, 40), sweep={"model.meta_cov_scale": scales}
)
by_scale = learning_cost(figure_2a)

# %% tags=["hide-input"]
# the table
page.table(
    {r"Scale of $\Sigma_Q$": scale}
    | {plots.label(x.agent.item()): nb.estimate(x) for x in row}
    for scale, row in zip(scales, by_scale, strict=True)
)

# %% [markdown]
# Any learning is far better than none. Meta-TSLB is a little ahead of AdaTS at the paper's own scale, and loses that lead as the meta-prior widens.
#
# ## A map
#
# The paper's contexts are so long that a few pulls overwhelm any prior. To see problems of other kinds, we take 20 unit arms in five dimensions, and sweep two things:
# the noise, and the ratio of $\Sigma_Q$ to the covariance $\Sigma_*$ of the tasks about their mean. The file is `paper/experiments/which-agent.toml`.

# %%
runs = page.size(150, 20)
experiment = page.experiment("which-agent").replace(runs=runs)
costs = learning_cost(experiment)

# %% tags=["hide-input"]
# the figure
means = costs.mean("run")
drawing, panels = plots.figure(2, 2, height=2.4, sharex=True, sharey=True)
for axes, agent in zip(panels.flat, costs.agent.values, strict=True):
    plots.heatmap(axes, means.sel(agent=agent), top=float(means.max()))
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
# The contest is between Meta-TSLB and AdaTS, so the table gives the first's regret less the second's, with its paired interval. A negative entry favours
# Meta-TSLB. It loses when the meta-prior is wide and the rewards are noisy, because it then trusts an estimate of $\mu_*$ that is still poor.

# %%
difference = costs.sel(agent="MetaTSLB") - costs.sel(agent="AdaTS")

# %% tags=["hide-input"]
# the table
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
# The paper's agents know $\Sigma_*$, but in practice it is an estimate. Here each agent but the oracle believes that it is some multiple of the truth. The problem
# is the map's, with noise 1 and ratio 10.

# %%
middle = experiment.replace({"model.meta_cov_scale": 10}, sweep={})


def believing(scale):
    keys = [f"agent.{name}.task_cov_scale" for name in middle.agents[1:]]
    return learning_cost(middle.replace(dict.fromkeys(keys, scale)))


beliefs = [0.01, 0.1, 0.3, 1, 3, 10, 100]
wrong = xr.concat(map(believing, beliefs), xr.Variable("belief", beliefs))

# %% tags=["hide-input"]
# the figure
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
right, small, large = wrong.sel(agent="AdaTS", belief=[1, 0.1, 10]).mean(
    "run"
)
page.say(f"""
AdaTS pays {right:.0f} with the true covariance, {small:.0f} with a tenth of it, and {large:.0f} with ten times it. A covariance that is somewhat too small
can even help: it makes the agent greedier, and over {middle.rounds} rounds Thompson sampling explores more than it needs to.
""")

# %% [markdown]
# ## A prior of your own
#
# A new agent is a function from the model and the belief about $\mu_*$ to a task's prior. This one lies halfway between Meta-TSLB and AdaTS, since it adds half of
# AdaTS's extra variance. It runs in the compiled simulator beside the others, on the same problem as above.


# %%
def halfway(model, meta, rng):
    return mt.Gaussian(meta.mean, model.task_cov + meta.cov / 2)


agents = ["OracleTS", "MetaTSLB", "halfway", "AdaTS"]
contest = middle.replace(agents=agents)
ours = learning_cost(contest, rules={"halfway": halfway})

# %% tags=["hide-input"]
# the table
page.table(
    {"Agent": plots.label(x.agent.item()), "Learning cost": nb.estimate(x)}
    for x in ours
)

# %% [markdown]
# ## Advice
#
# Choose the policy first, since [it can matter more than the prior](26-robustness.py). If every round brings new and varied arms, try `policy="greedy"`. If the arms
# stay the same, greedy can settle on a poor one for good, so keep Thompson sampling or try `policy="ucb"`. The bounds in this book are for Thompson sampling only.
# Then choose the prior.
#
# 1. **Start with AdaTS.** Where Meta-TSLB is ahead, it is by a small share of the cost; where it is behind, the cost can double. On
#    [one two-armed problem](38-rates.py#The-smaller-bound) Meta-TSLB practically never explores. AdaTS also has
#    [a guarantee](83-without-assumption-1.py#AdaTS) for any arms.
# 2. **Meta-TSLB is sound if the arms cover every direction,** as on the map, and either the noise is small or $\Sigma_Q$ is at most about ten times $\Sigma_*$. The
#    paper's problem is of this kind.
# 3. **Prefer Meta-TSLB to Meta-TS,** unless some arm might never be tried. Then Meta-TS's draws help, but AdaTS helps more.
# 4. **Expect little from a narrow meta-prior.** Plain TS still costs more, but the gap is far smaller.
# 5. **Estimate the task covariance,** for example with `mt.fit`, as in [the next chapter](73-real-ratings.py). Overstating it tenfold throws away much of the gain
#    from meta-learning. AdaTS is the most forgiving of an understatement.

# %%
widest = nb.ratio_of_means(*costs[-1, -1].sel(agent=["MetaTSLB", "AdaTS"]))
page.summary(f"""
If you have a run of related tasks, which agent should play them? On the paper's problem Meta-TSLB is a little ahead of AdaTS. But with a wide meta-prior and noisy
rewards, it pays {widest.mean:.2g} times as much to learn the prior. So [our advice](#Advice) is to start with AdaTS.
""")
