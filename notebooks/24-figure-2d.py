# %% [markdown]
# # Figures 1 and 2d: sequential bandits

# %% tags=["parameters", "slow"]
profile = "full"
changes = ""  # such as "model.dim=10; rounds=50"
seed = None

# %% tags=["hide-input"]
import itertools

import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, number, plots, statements

page = nb.Page(profile, changes, seed)

# %% [markdown]
# ## Algorithm 3
#
# In each round the agent pulls one arm from each of $p$ bandits. A map $\Gamma$ combines their
# contexts into one, $b(t)$ (Eq. 2), which earns the reward. Algorithm 3 draws $\tilde\mu$ from the
# posterior and then chooses the stages in order, each to maximise $b(t)^\top\tilde\mu$ with the
# later stages held at last round's arms. Online, $\Gamma$ is any function; the experiments use
# the elementwise product, which is the default.

# %%
rng = np.random.default_rng(0)
counts = [20, 15, 5]
stages = [rng.uniform(0, 50, (count, 5)) for count in counts]
mu = rng.normal(size=5)

task = mt.ThompsonSampling(
    mt.Gaussian(mu, 1e-20), noise_sd=0.2, seed=0
)  # it knows mu
chosen, context = task.select_stages(stages, previous=(0, 0, 0))

first = np.argmax((stages[0] * stages[1][0] * stages[2][0]) @ mu)
second = np.argmax((stages[0][first] * stages[1] * stages[2][0]) @ mu)
third = np.argmax((stages[0][first] * stages[1][second] * stages[2]) @ mu)
assert chosen == (first, second, third)
claim = Claim("algorithm-3")
claim.remark(
    "The context is Γ of the chosen arms",
    nb.agree(
        context, stages[0][first] * stages[1][second] * stages[2][third]
    ),
    equation=2,
)

best = max((a * b * c) @ mu for a, b, c in itertools.product(*stages))

# %% tags=["hide-input"]
drawing, axes = plots.figure(height=3.4)
arrow = {"arrowstyle": "->", "color": plots.RED, "shrinkA": 6, "shrinkB": 6}
path = []
for stage, (count, arm) in enumerate(zip(counts, chosen, strict=True)):
    heights = (count - 1) / 2 - np.arange(count)
    axes.plot(
        np.full(count, stage),
        heights,
        "o",
        color=plots.GREY,
        mfc="white",
        ms=6,
    )
    axes.plot(stage, heights[arm], "o", color=plots.RED, ms=8)
    axes.text(
        stage,
        max(counts) / 2 + 0.6,
        f"Bandit {stage + 1}\n{count} arms",
        ha="center",
    )
    axes.text(
        stage,
        -max(counts) / 2 - 1.6,
        f"$A_{stage + 1}" + "^{(t)}" + f"={arm + 1}$",
        ha="center",
    )
    path.append((stage, heights[arm]))
for start, end in zip(
    path, [*path[1:], (len(counts) - 0.3, 0)], strict=True
):
    axes.annotate("", end, start, arrowprops=arrow)
contexts = ", ".join(f"b_{i + 1}" for i in range(len(counts)))
text = (
    rf"$b(t)=\Gamma({contexts})$"
    + "\n"
    + r"$r(t)\sim\mathcal{N}(b(t)^\top\mu,\,v^2)$"
)
box = {
    "boxstyle": "round,pad=0.5",
    "facecolor": "white",
    "edgecolor": plots.RED,
}
axes.text(len(counts) - 0.27, 0, text, va="center", bbox=box)
axes.set(
    xlim=(-0.4, len(counts) + 1),
    ylim=(-max(counts) / 2 - 2.5, max(counts) / 2 + 3),
)
axes.set_axis_off()
page.figure(
    drawing,
    "figure-1",
    "Our drawing in place of the paper's Figure 1: a sequential bandit with three stages. The path is the choice made above.",
    alt="Three columns of 20, 15 and 5 arms. Arrows join one arm from each and lead to the combined context and its reward.",
)

# %%
page.say(f"""
This sweep earns {number(context @ mu)}, and the best of all combinations earns {number(best)}.
We measure regret against the latter.
""")

# %% [markdown]
# ## The experiment
#
# To see what the search alone costs, we add a run in which tasks do not vary, so that OracleTS
# knows each $\mu$ exactly. Doubling $\Sigma_Q$ keeps $\mu$ about as large as before.

# %%
experiment = page.experiment("figure-2d")
many = nb.trace(experiment.replace(runs=page.runs("figure-2d", 1000, 30)))

stage_count = len(experiment.arms.counts or [1])

certain = experiment.replace(
    {
        "model.task_cov_scale": 1e-20,
        "model.meta_cov_scale": 2 * experiment.model.meta_cov_scale,
    },
    agents=["OracleTS"],
)
search_only = mt.simulate(certain)["regret"].sum("task").squeeze()

# %% tags=["hide-input"]
page.figure(
    plots.regret_figure(many["regret"].head(run=experiment.runs)),
    "figure-2d",
    f"The experiment of the paper's Figure 2d, rerun: means of {min(experiment.runs, many.sizes['run'])} runs with 95% bands. AdaTS is not in the paper.",
    alt="Cumulative regret on sequential bandits. All five curves are nearly the same straight line; the excess panel separates them.",
)

# %% [markdown]
# ## The paper's statements, tested

# %%
page.say(
    f"The tables use {many.sizes['run']:,} runs of {statements.sizes(experiment)}."
)

# %%
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

# %%
page.table(statements.total_rows(many["regret"]))
Claim("beats-meta-ts").simulation(
    "Meta-TSLB − Meta-TS is negative in Figure 2d",
    nb.mean_at_most(-said["meta_ts"].samples, 0),
)

# %% [markdown]
# ## How to read it

# %%
page.say(rf"""
An agent that knows $\mu$ exactly has regret {nb.estimate(search_only)} on these sizes. That is the
gap between one sweep and the best combination.
""")
page.comment(rf"""
A product of contexts reaches {number(experiment.arms.high**stage_count)}, so a few rewards reveal $\mu$. Most of the
regret therefore comes from Algorithm 3's search, which every agent pays for in every round, and not
from uncertainty.
""")

# %% [markdown]
# ## Audit: what Algorithm 3 guarantees
#
# The paper claims no bound for Algorithm 3, and says itself that the best arm of a stage cannot
# be determined. It claims only that one stage, with $\Gamma$ the identity, gives back Algorithm
# 1.

# %%
prior = mt.Gaussian(np.zeros(5), 1)
plain, staged = (mt.ThompsonSampling(prior, 0.2, seed=0) for _ in range(2))
choices = []
for _ in range(200):
    arms = rng.normal(size=(20, 5))
    choices.append([plain.select(arms), *staged.select_stages([arms])[0]])
    for learner in (plain, staged):
        learner.update(arms[choices[-1][0]], arms[choices[-1][0]] @ mu)
claim.simulation(
    "With one stage the two choose alike", nb.agree(*np.transpose(choices))
)

# %% [markdown]
# The stronger reading, that it converges to the best combination, is **ours**, and it is false.
# Let two stages each offer $e_1$ and $e_2$, with $\mu$ near $(1,2)$. From $(e_1,e_1)$, changing
# one stage alone gives the zero vector, so the sweep never reaches $(e_2,e_2)$.

# %%
late_regrets = []
for seed in range(20):
    truth = rng.normal([1, 2], 0.1)
    task, chosen = (
        mt.ThompsonSampling(mt.Gaussian([1, 2], 0.01), 0.1, seed),
        None,
    )
    for _ in range(200):
        chosen, context = task.select_stages([np.eye(2), np.eye(2)], chosen)
        task.update(context, rng.normal(context @ truth, 0.1))
    late_regrets.append(truth.max() - context @ truth)
claim.remark(
    "Our stronger reading: regret in round 200 is below 0.1",
    nb.mean_at_most(late_regrets, 0.1),
)

# %%
lead = said["meta_ts"]
total = nb.estimate(many["regret"].sel(agent="MetaTSLB").sum("task"))
page.quote(verdict=lead.verdict, gap=lead.found, total=total)
page.quote(search=nb.estimate(search_only))
page.summary(f"""
When an arm is assembled in {stage_count} stages, the ranking that the paper's text reports, with
Meta-TSLB ahead of Meta-TS, **{lead.verdict}**. Meta-TS's regret less Meta-TSLB's is {lead.found}, on
a total of {total} for Meta-TSLB. An agent that knows each task exactly has regret
{nb.estimate(search_only)}, from Algorithm 3's search alone.
""")
