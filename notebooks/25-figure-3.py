# %% [markdown]
# # Figure 3: when the tasks move
#
# An agent learns from 20 tasks, and then $\mu_*$ moves by $\varepsilon$. That it rivals OracleTS
# when nothing moves **{{ rivals }}**; that it goes on doing well after the largest move, in the
# sense of beating TS by the last five tasks, **{{ recovers }}**.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import metats as mt
from metats import plots
from metats.book import statements
from metats.book.page import Page
from metats.book.statements import Statement
from metats.simulation.summary import estimate

page = Page(profile)

# %% [markdown]
# ## The experiment
#
# The meta-posterior $Q'$ after the first 20 tasks becomes the meta-prior for 20 more, drawn
# around $\mu_*+\varepsilon$. We add two agents that the paper does not plot: AdaTS, and a
# Meta-TSLB that restarts from $Q$ at the move.

# %%
experiment = page.experiment("figure-3")
result = mt.simulate(experiment.replace(runs=page.size(400, 100)))
after = result["regret"].tail(task=20).rename({"shift.norm": "norm"})
after["task"] = after["task"] - 20

# %% tags=["hide-input"]
drawing, panels = plots.figure(2, 4, height=2.0, sharex=True)
for row, norm in zip(panels, after["norm"].values, strict=True):
    plots.regret_panels(row, after.sel(norm=norm).head(run=experiment.runs))
    for axes in row:
        axes.set(title=rf"$\|\varepsilon\| = {norm}$", xlabel="")
for axes in panels[-1]:
    axes.set_xlabel("task after the move")
plots.legend_below(drawing, 6)
page.figure(
    drawing,
    "figure-3",
    f"The paper's Figure 3, rerun: means of {experiment.runs} runs with 95% bands. The right panels "
    "leave out TS. AdaTS and the restarted agent are not in the paper.",
    alt="Four rows of regret curves for shifts of norm 0, 1, 3 and 6. The larger the shift, the further the meta-learners fall behind OracleTS and the restarted agent.",
)

# %% [markdown]
# ## Does it reproduce?
#
# The paper's words are not numbers, so we read "comparable" and "rivals" as *within 10% of total
# regret*. The table uses {{ runs }} runs.


# %%
def within_a_tenth(regret, agent, yardstick, says):
    ours, theirs = (regret.sel(agent=name).sum("task") for name in (agent, yardstick))
    if ours.mean() < theirs.mean():
        (ours, agent), (theirs, yardstick) = (theirs, yardstick), (ours, agent)
    measured = f"1.1 × {plots.label(yardstick)} − {plots.label(agent)}"
    return Statement(says, measured, 1.1 * theirs - ours)


said = {
    agent: within_a_tenth(
        after.sel(norm=0), agent, "OracleTS", f"{plots.label(agent)} rivals OracleTS at ‖ε‖ = 0"
    )
    for agent in ("MetaTSLB", "MetaTS")
}
for norm in after["norm"].values:
    regret, at = after.sel(norm=norm), f" at ‖ε‖ = {norm}"
    said["alike", norm] = within_a_tenth(
        regret, "MetaTS", "MetaTSLB", f"The two are comparable{at}"
    )
    for agent in ("MetaTSLB", "MetaTS") if norm else ():
        said[agent, norm] = statements.beats(
            regret.tail(task=5), agent, "TS", f" in the last five tasks{at}"
        )
    if norm:
        said["approach", norm] = statements.approaches_oracle(regret, "MetaTSLB", at)
page.table(statement.row() for statement in said.values())

# %% [markdown]
# ## Is the old meta-posterior worth keeping?
#
# This comparison is ours. A positive difference means that keeping $Q'$ costs more than starting
# again.

# %%
totals = after.sum("task")
cost = totals.sel(agent="MetaTSLB") - totals.sel(agent="MetaTSLB, restarted")
page.table(
    {
        "‖ε‖": norm,
        "OracleTS": estimate(totals.sel(norm=norm, agent="OracleTS")),
        "Meta-TSLB, keeping Q′": estimate(totals.sel(norm=norm, agent="MetaTSLB")),
        "Keeping − restarting": estimate(cost.sel(norm=norm)),
    }
    for norm in after["norm"].values
)

# %% tags=["hide-input"]
page.quote(
    rivals=said["MetaTSLB"].verdict,
    recovers=said["MetaTSLB", 6].verdict,
    runs=after.sizes["run"],
    cost=estimate(cost.sel(norm=1)),
)

# %% [markdown]
# ## How to read it
#
# Lemma 1 never forgets. Twenty tasks after the move, half of the evidence is still from before
# it, so the meta-posterior mean has covered about half of the distance. The agents improve, as
# the paper says, but slowly: even at $\lVert\varepsilon\rVert=1$, keeping $Q'$ costs {{ cost }} more
# than restarting.
