# %% [markdown]
# # Figures 1 and 2d: sequential bandits
#
# When an arm is assembled in three stages, the finding that Meta-TSLB beats Meta-TS
# **{{ verdict }}**: the difference is {{ gap }}. That is {{ relative }} of the regret, most of
# which comes from Algorithm 3's search and not from uncertainty.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import itertools

import numpy as np

import metats as mt
from metats import plots
from metats.book import statements
from metats.book.page import Page
from metats.simulation.summary import estimate
from metats.simulation.trace import trace

page = Page(profile)

# %% [markdown]
# ## Algorithm 3
#
# In each round the agent pulls one arm from each of $p$ bandits. A map $\Gamma$ combines their
# contexts into one, $b(t)$, which earns the reward. Algorithm 3 draws $\tilde\mu$ from the
# posterior and then chooses the stages in order, each to maximise $b(t)^\top\tilde\mu$ with the
# later stages held at last round's arms. Online, $\Gamma$ is any function; the experiments use
# the elementwise product, which is the default.

# %%
rng = np.random.default_rng(0)
counts = [20, 15, 5]
stages = [rng.uniform(0, 50, (count, 5)) for count in counts]
mu = rng.normal(size=5)

task = mt.ThompsonSampling(mt.Gaussian(mu, 1e-20), noise_sd=0.2, seed=0)  # it knows mu
chosen, context = task.select_stages(stages, previous=(0, 0, 0))

first = np.argmax((stages[0] * stages[1][0] * stages[2][0]) @ mu)
second = np.argmax((stages[0][first] * stages[1] * stages[2][0]) @ mu)
third = np.argmax((stages[0][first] * stages[1][second] * stages[2]) @ mu)
assert chosen == (first, second, third)

best = max((a * b * c) @ mu for a, b, c in itertools.product(*stages))
page.quote(swept=context @ mu, best=best)

# %% tags=["hide-input"]
drawing, axes = plots.figure(height=3.4)
plots.stages_diagram(axes, counts, chosen)
page.figure(
    drawing,
    "figure-1",
    "The paper's Figure 1, redrawn: a sequential bandit with three stages. The path is the choice made above.",
    alt="Three columns of 20, 15 and 5 arms. Arrows join one arm from each and lead to the combined context and its reward.",
)

# %% [markdown]
# This sweep earns {{ swept }}, and the best of all combinations earns {{ best }}. We measure
# regret against the latter.
#
# ## The experiment
#
# To see what the search alone costs, we add a run in which tasks do not vary, so that OracleTS
# knows each $\mu$ exactly. Doubling $\Sigma_Q$ keeps $\mu$ about as large as before.

# %%
experiment = page.experiment("figure-2d")
many = trace(experiment.replace(runs=page.size(1000, 100)))

certain = experiment.replace(
    {"model.task_cov_scale": 1e-20, "model.meta_cov_scale": 2}, agents=["OracleTS"]
)
search_only = mt.simulate(certain)["regret"].sum("task").squeeze()

# %% tags=["hide-input"]
page.figure(
    plots.regret_figure(many["regret"].head(run=experiment.runs)),
    "figure-2d",
    f"The paper's Figure 2d, rerun: means of {experiment.runs} runs with 95% bands. AdaTS is not in the paper.",
    alt="Cumulative regret on sequential bandits. All five curves are nearly the same straight line; the excess panel separates them.",
)

# %% [markdown]
# ## Does it reproduce?
#
# The tables use {{ runs }} runs.

# %%
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

# %%
page.table(statements.total_rows(many["regret"]))

# %% tags=["hide-input"]
total = float(many["regret"].sel(agent="MetaTSLB").sum("task").mean())
page.quote(
    verdict=said["meta_ts"].verdict,
    gap=said["meta_ts"].found,
    relative=f"{said['meta_ts'].found.mean / total:.2%}",
    runs=many.sizes["run"],
    search=estimate(search_only),
)

# %% [markdown]
# ## How to read it
#
# A product of three contexts reaches $50^3$, so a few rewards reveal $\mu$. What remains is the
# gap between one sweep and the best combination, paid in every round by every agent. An agent
# that knows $\mu$ exactly still has regret {{ search }} on these sizes.
