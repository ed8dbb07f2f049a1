# %% [markdown]
# # Figure 2c: infinitely many arms

# %% tags=["parameters", "slow"]
profile = "full"
changes = ""  # such as "model.dim=10; rounds=50"
seed = None

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy.optimize import linprog
from sympy import oo

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, exact, inequality, plots, statements

page = nb.Page(profile, changes, seed)
(d,) = nb.symbols("d")

# %% [markdown]
# ## The model
#
# In Section V-B the agent may play any point of $\{x: Ax\le c\}$. Thompson sampling is
# unchanged, except that the best arm for a draw is now the solution of a linear programme.

# %%
triangle = mt.Polytope(A=[[-1, 0], [0, -1], [1, 2]], c=[0, 0, 4])
task = mt.ThompsonSampling(
    mt.Gaussian([1.0, 1.0], 0.01), noise_sd=0.2, seed=0
)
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
# In each round we draw half-spaces that contain the centre of a box, and cut them by
# that box. A linear reward is largest at a vertex, so the simulator lists the vertices once and
# reuses them for every task and agent.

# %%
experiment = page.experiment("figure-2c")
many = nb.trace(experiment.replace(runs=page.runs("figure-2c", 300, 30)))

# %%
arms = experiment.arms
page.say(
    f"There are {arms.halfspaces} half-spaces, and each side of the box runs from {arms.low:g} to {arms.high:g}."
)

# %% tags=["hide-input"]
page.figure(
    plots.regret_figure(many["regret"].head(run=experiment.runs)),
    "figure-2c",
    f"The experiment of the paper's Figure 2c, rerun: means of {min(experiment.runs, many.sizes['run'])} runs with 95% bands. AdaTS is not in the paper.",
    alt="Cumulative regret on polytopes. TS is far above the three meta-learners, which lie just above OracleTS.",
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
    "Meta-TSLB − Meta-TS is negative in Figure 2c",
    nb.mean_at_most(-said["meta_ts"].samples, 0),
)

# %% [markdown]
# ## How to read it
#
# The size of the regret depends on our box, so only the ranking can be compared with what the
# paper's text reports.

# %%
page.comment(
    "The picture is that of [Figure 2a's experiment](21-figure-2a.py)."
)

# %% [markdown]
# ## Audit: is there a best arm?
#
# The third experiment needs each polyhedron to have a best arm. The paper never says that it
# does, nor how the half-spaces are drawn, nor whether anything else bounds the set. The
# experiment is therefore **underspecified**, and there is no statement to refute. The remarks
# below only explain why we had to add a box.
#
# Suppose that the five half-spaces are all there is. A random $5\times5$ matrix $A$ is invertible,
# and then $x=A^{-1}(c-y)$ is feasible for every $y\ge0$. Its reward is a constant less
# $(A^{-\top}\tilde\mu)^\top y$, which is bounded only if all five entries of
# $A^{-\top}\tilde\mu$ are non-negative. If the rows' signs are symmetric, that happens one time
# in $2^5$.

# %%
claim = Claim("polyhedron")
A = sp.MatrixSymbol("A", d, d)
c, y = nb.vectors("c y")
claim.remark(
    "The slack can be any vector",
    nb.matrix_identity(c - A * (A.I * (c - y)), y),
)

t = sp.Symbol("t", positive=True)
rows, limits = sp.eye(5) + sp.ones(5), sp.ones(5, 1)
ray = rows.inv() * (limits - t * sp.ones(5, 1))
claim.remark(
    "A whole ray is feasible",
    *(inequality(entry, 1) for entry in rows * ray),
)
claim.remark(
    "Along it, the reward for the draw (−1, …, −1) has no limit",
    exact(sp.Limit(-sum(ray), t, oo), ">=", oo, show=False),
)

solved = [
    linprog(
        rng.normal(size=5),
        rng.uniform(-1, 1, (5, 5)),
        np.ones(5),
        bounds=(None, None),
    ).success
    for _ in range(640)
]
claim.remark("A best arm exists one time in 32", nb.matches(solved, 1 / 32))

# %% [markdown]
# The authors' program may well have had further limits; linear-programming routines often
# assume $x\ge0$ unless told otherwise. The algorithm of Section V-B is sound on any bounded
# polytope.

# %%
lead = said["meta_ts"]
total = nb.estimate(many["regret"].sel(agent="MetaTSLB").sum("task"))
page.quote(verdict=lead.verdict, gap=lead.found, total=total)
page.summary(f"""
When the arms fill a polytope, the ranking that the paper's text reports, with Meta-TSLB ahead of
Meta-TS, **{lead.verdict}**: Meta-TS's regret less Meta-TSLB's is {lead.found}. The paper does not say what bounds its sets, so we add a box.
""")
