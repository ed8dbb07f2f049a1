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
claim = Claim("polyhedron")
(d,) = nb.symbols("d")

# %% [markdown]
# ## The experiment
#
# In Section V-B the agent may play any point $x$ of a polyhedron $Ax\le c$, and that point is its context. [Thompson sampling](11-thompson-sampling.py#The-loop) is unchanged, except that
# the best arm for a draw $\tilde\mu$ now solves a linear programme: maximise $x^\top\tilde\mu$ over the polyhedron.

# %%
experiment = page.experiment("figure-2c")
runs = page.runs("figure-2c", 300, 30)
many = nb.trace(experiment.replace(runs=runs))
regret = many["regret"]

# %% tags=["hide-input"]
# the figure
drawing = plots.regret_figure(regret.head(run=experiment.runs))
drawing.set_size_inches(6.4, 3.0)
page.figure(
    drawing,
    "figure-2c",
    f"Our run of Figure 2c's experiment, with {statements.sizes(experiment)}. The curves are means of {min(experiment.runs, runs):,} runs, with 95% bands. The panel of excesses leaves out TS. AdaTS is our addition.",
    alt="Cumulative regret on polytopes. TS is far above the three meta-learners, which lie just above OracleTS.",
)

# %%
arms = experiment.arms
page.say(f"""
In each round the paper draws five half-spaces in five dimensions, and does not say how. They never bound the set, which may then have [no best arm](#Audit:-is-there-a-best-arm?). So we start from the box $[{arms.low:g},{arms.high:g}]^d$,
and cut it by {arms.halfspaces} random half-spaces that contain its centre. The size of the regret depends on this box, and only the ranking can be compared with what the paper reports.
""")
page.comment(
    "The covariances are drawn [as for Figure 2a](21-figure-2a.py#The-experiment), and the agents finish in the same order as there."
)

# %% [markdown]
# ## What the paper reports
#
# We test the paper's text [as for Figure 2a](21-figure-2a.py#What-the-paper-reports). A statement is true if its difference is positive.

# %%
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

Claim("beats-meta-ts").simulation(
    "Meta-TSLB has less regret than Meta-TS in Figure 2c",
    nb.mean_at_most(-said["meta_ts"].samples, 0),
    if_false="Meta-TSLB has more regret than Meta-TS here",
    show=False,
)

# %% [markdown]
# Here is each agent's regret over all the tasks, from the same runs, with 95% intervals.

# %%
page.table(statements.total_rows(regret))

# %% [markdown]
# ## Audit: is there a best arm?
#
# The experiment needs every polyhedron to have a best arm. The paper does not claim that it does, nor say whether anything else bounds the set. So the experiment is underspecified, and there is no statement to refute. We only explain why we added a box.
#
# Suppose that the five half-spaces are all there is. A random $5\times5$ matrix $A$ is invertible, so the feasible points are $x=A^{-1}(c-y)$ for all vectors $y\ge0$. This set is never bounded.

# %%
A = sp.MatrixSymbol("A", d, d)
c, y = nb.vectors("c y")
x = A.I * (c - y)
slack = nb.matrix_identity(c - A * x, y)
claim.remark("The slack can be any vector", slack, show=False)

# %% [markdown]
# For example, let $\mathbf 1$ be the vector of ones, and take $A=I+\mathbf 1\mathbf 1^\top$, $c=\mathbf 1$ and $y=t\mathbf 1$. Then $x=(1-t)\mathbf 1/6$.

# %%
t = sp.Symbol("t", positive=True)
A, ones = sp.eye(5) + sp.ones(5), sp.ones(5, 1)
x = A.inv() * (ones - t * ones)
feasible = [inequality(entry, 1) for entry in A * x]
endless = exact(sp.Limit(-sum(x), t, oo), ">=", oo, show=False)
claim.remark("It is feasible for all $t>0$", *feasible, show="words")
claim.remark(r"For $\tilde\mu=-\mathbf 1$ its reward has no limit", endless)

# %% [markdown]
# In general the reward $x^\top\tilde\mu$ is a constant less $(A^{-\top}\tilde\mu)^\top y$. It has a maximum only if no entry of $A^{-\top}\tilde\mu$ is negative. Changing the sign of a row of $A$ changes the sign of one entry.
# So if the rows are independent, and each is as likely as its negative, the chance of a best arm is $2^{-5}$.

# %%
rng = np.random.default_rng(0)
try:  # the library refuses such a set
    mt.Polytope(A=rng.uniform(-1, 1, (5, 5)), c=np.ones(5))
except ValueError as error:
    print(error)


def has_best_arm():
    draw, A = rng.normal(size=5), rng.uniform(-1, 1, (5, 5))
    return linprog(draw, A, np.ones(5), bounds=(None, None)).success


solved = [has_best_arm() for _ in range(640)]
claim.remark("A solver agrees", nb.matches(solved, 1 / 32))

# %% [markdown]
# The authors' program may well have had further limits, since solvers often assume $x\ge0$ unless they are told otherwise. The algorithm of Section V-B is sound on any bounded polyhedron, where some vertex is always best.

# %%
triangle = mt.Polytope(A=[[-1, 0], [0, -1], [1, 2]], c=[0, 0, 4])
task = mt.ThompsonSampling(mt.Gaussian([1, 1], 0.01), 0.2, seed=0)
task.select_point(triangle)

# %%
lead = said["meta_ts"]
total = nb.estimate(regret.sel(agent="MetaTSLB").sum("task"))
page.quote(verdict=lead.verdict, gap=lead.found, total=total)
page.summary(f"""
Does Meta-TSLB still beat Meta-TS when the arms fill a polyhedron? The paper does not say what bounds its polyhedra, so we add a box. {statements.lead(regret)}
The verdict on “Beats Meta-TS” needs that lead in all four panels of Figure 2.
""")
page.verdicts(claim)
