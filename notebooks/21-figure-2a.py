# %% [markdown]
# # Figure 2a: linear bandits

# %% tags=["parameters"]
profile = "full"
changes = ""  # such as "model.dim=10; rounds=50"
seed = None

# %% tags=["hide-input"]
import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, number, plots, statements

page = nb.Page(profile, changes, seed)

# %% [markdown]
# ## The experiment
#
# The paper's first experiment plays [its model](12-meta-learning.py#Three-levels) with [four agents](12-meta-learning.py#The-five-agents), to which we add AdaTS. OracleTS is told the true prior, so an agent's *excess* of regret over OracleTS is what it pays for not knowing that prior.

# %%
experiment = page.experiment("figure-2a")
regret = mt.simulate(experiment)["regret"]
print(experiment.to_toml())

# %% tags=["hide-input"]
# the figure
drawing = plots.regret_figure(regret)
drawing.set_size_inches(6.4, 3.0)
page.figure(
    drawing,
    "figure-2a",
    f"Our run of Figure 2a's experiment, with {statements.sizes(experiment)}. The curves are means of {experiment.runs:,} runs, with 95% bands. The panel of excesses leaves out TS.",
    alt="Cumulative regret over 20 tasks. TS is far above the three meta-learners, which lie just above OracleTS.",
)

# %%
page.comment(r"""
These sizes are the paper's. It also sets $\mu_Q=0$ and draws the contexts uniformly from $[0,50]^d$, so they are far longer than its theorems allow. Of $\Sigma_Q$ and $\Sigma_*$ it says only that they are random, symmetric and not diagonal, with entries below 3.
For each we take $AA^\top+0.05I$, where $A$ has uniform entries in $[-1,1]$, and scale it so that its largest entry is 2.9. Every run draws new matrices, a new $\mu_*$, and new contexts for each round, which its tasks share.
[All our choices](../paper/departures.md) are listed in one place.
""")

# %% [markdown]
# ## What the paper reports
#
# We never saw the paper's figures, so we test what its text says of them. It makes the same statements about all four panels of Figure 2. We turn each into a difference that is positive if the statement is true,
# and take that difference within each run, so that the luck which the agents share cancels. A verdict needs the whole 99.9% interval to lie on one side of zero. The last row is our own question.

# %%
runs = page.runs("figure-2a", 1000, 200)
many = nb.trace(experiment.replace(runs=runs))
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

Claim("beats-meta-ts").simulation(
    "Meta-TSLB has less regret than Meta-TS in Figure 2a",
    nb.mean_at_most(-said["meta_ts"].samples, 0),
    if_false="Meta-TSLB has more regret than Meta-TS here",
    show=False,
)

# %% [markdown]
# ## How to read it
#
# Here is each agent's regret over all the tasks, from the same runs, with 95% intervals.

# %%
page.table(statements.total_rows(many["regret"]))

totals = many["regret"].sum("task")
excess = totals - totals.sel(agent="OracleTS", drop=True)
cost_ratio = nb.ratio_of_means(*excess.sel(agent=["MetaTS", "MetaTSLB"]))
share_ahead = (said["meta_ts"].samples > 0).mean()

# %%
removed = (
    1 - excess.sel(agent="MetaTSLB").mean() / excess.sel(agent="TS").mean()
)
page.comment(f"""
Learning the prior matters much more than how it is learned. Meta-TSLB removes {removed:.0%} of TS's excess, and Meta-TS's excess is only {number(cost_ratio.mean)} times Meta-TSLB's.
An agent that [never explores](26-robustness.py#Greedy-and-UCB) does better here than either.
""")
page.say(
    f"The ranking is one of averages: Meta-TSLB is ahead of Meta-TS in {share_ahead:.0%} of single runs."
)

# %% [markdown]
# ## Could we have predicted it?
#
# [A fixed-point equation](51-bracket.py#The-prediction) estimates the regret from the covariances and the law of the contexts, without playing a round. It is a heuristic of ours, and is not proved.

# %%
predicted = mt.bound_on("prediction", experiment)

# %% tags=["hide-input"]
# the figure
simulated = regret.sel(agent=["MetaTSLB"])
drawing, axes = plots.figure(height=2.6)
plots.by_agent(axes, simulated)
if predicted.why_not:
    outcome = f"There is no prediction, since {predicted.why_not}."
else:
    total = nb.estimate(simulated.sum("task").squeeze("agent"))
    outcome = f"It adds up to {number(total)}, and the prediction to {number(predicted.total.mean)}."
    curve = predicted.samples.mean(axis=0)
    axes.plot(regret["task"], curve, "k:", label="prediction")
axes.set(ylabel="regret in the task", ylim=(0, None))
axes.legend()
page.figure(
    drawing,
    "figure-2a-predicted",
    f"Meta-TSLB's regret in each task of the first figure's {experiment.runs:,} runs, with a 95% band. {outcome}",
    alt="The regret falls quickly over the first tasks and then levels off. The prediction follows it.",
)

# %%
page.quote(
    verdict=said["meta_ts"].verdict,
    gap=said["meta_ts"].found,
    total=nb.estimate(totals.sel(agent="MetaTSLB")),
    runs=runs,
)
page.summary(f"""
Is it better to start a task from the estimate of $\\mu_*$, as Meta-TSLB does, than from a draw around it, as Meta-TS does? {statements.lead(many["regret"])}
The verdict on “Beats Meta-TS” is a wider one: it needs that lead in all four panels of Figure 2, including [Figure 2b](22-figure-2b.py).
""")
