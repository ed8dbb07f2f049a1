# %% [markdown]
# # Figure 2c: infinitely many arms
#
# When the arms fill a polytope, the finding that Meta-TSLB beats Meta-TS **{{ verdict }}**: the
# difference is {{ gap }}. The paper's five half-spaces do not bound a set, so we add a box.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
from metats import plots
from metats.book import statements
from metats.book.page import Page
from metats.simulation.trace import trace

page = Page(profile)

# %% [markdown]
# ## The model
#
# In Section V-B the agent may play any point of $\{x: Ax\le c\}$. Thompson sampling is unchanged,
# except that the best arm for a draw is now the solution of a linear programme.

# %%
triangle = mt.Polytope(A=[[-1, 0], [0, -1], [1, 2]], c=[0, 0, 4])
task = mt.ThompsonSampling(mt.Gaussian([1.0, 1.0], 0.01), noise_sd=0.2, seed=0)
point = task.select_point(triangle)
task.update(point, reward=4.1)
point

# %% [markdown]
# Section VI draws five half-spaces in five dimensions. The library refuses such a set:

# %%
rng = np.random.default_rng(0)
try:
    mt.Polytope(A=rng.uniform(-1, 1, (5, 5)), c=np.ones(5))
except ValueError as error:
    print(error)

# %% [markdown]
# ## The experiment
#
# In each round we draw five half-spaces that contain the centre of $[0,50]^5$, and cut them by
# that box. A linear reward is largest at a vertex, so the simulator lists the vertices once and
# reuses them for every task and agent.

# %%
experiment = page.experiment("figure-2c")
many = trace(experiment.replace(runs=page.size(300, 100)))

# %% tags=["hide-input"]
page.figure(
    plots.regret_figure(many["regret"].head(run=experiment.runs)),
    "figure-2c",
    f"The paper's Figure 2c, rerun: means of {experiment.runs} runs with 95% bands. AdaTS is not in the paper.",
    alt="Cumulative regret on polytopes. TS is far above the three meta-learners, which lie just above OracleTS.",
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
page.quote(verdict=said["meta_ts"].verdict, gap=said["meta_ts"].found, runs=many.sizes["run"])

# %% [markdown]
# ## How to read it
#
# The picture is that of [Figure 2a](figure-2a.ipynb). The size of the regret depends on our box,
# so only the ranking can be compared with the paper's.
