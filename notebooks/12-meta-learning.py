# %% [markdown]
# # Algorithm 2: learning the prior
#
# [Thompson sampling](11-thompson-sampling.py) loses less when its prior is right. An agent that meets one task after another can learn that prior from the tasks that it has finished.
# This is *meta-learning*, and the paper's algorithm, Meta-TSLB, does it in the plainest way: it starts each task from its best estimate of the average task.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from numpy.linalg import inv
from numpy.testing import assert_allclose

import metats as mt
import metats.notebook as nb
from metats.notebook import number, plots

page = nb.Page(profile)

# %% [markdown]
# ## Three levels
#
# Nature draws a mean $\mu_*\in\mathbb R^d$ once. It then draws a parameter $\mu_s$ for each task $s=1,\dots,m$, independently. In each of the task's $n$ rounds, the arm with context $b$ pays a reward $r$:
#
# $$
# \begin{aligned}
# \mu_*&\sim Q=\mathcal N(\mu_Q,v^2\Sigma_Q),\\
# \mu_s&\sim P_*=\mathcal N(\mu_*,v^2\Sigma_*),\\
# r&\sim\mathcal N(b^\top\mu_s,v^2).
# \end{aligned}
# $$
#
# In a recommender, $\mu_s$ is one user's taste and $\mu_*$ is the average taste. The law $P_*$ is the *task prior*, or in the paper the *instance prior*, which is the right prior for every task. The law $Q$ is a prior on that prior, the *meta-prior*.
# The agent knows $v$, $\mu_Q$, $\Sigma_Q$ and $\Sigma_*$, but it never sees $\mu_*$ or any $\mu_s$.

# %%
rng = np.random.default_rng(0)
m, n, k, d, v = 20, 50, 10, 2, 0.5

mu_Q = np.zeros(d)
Sigma_Q = np.array([[4.0, -1.0], [-1.0, 3.0]])
Sigma_star = np.array([[0.5, 0.2], [0.2, 0.3]])

mu_star = np.array([1.0, -0.8])  # one value that Q might give
tasks = rng.multivariate_normal(mu_star, v**2 * Sigma_star, m)
offers = rng.uniform(-1, 1, (n, k, d))

# %% [markdown]
# Round $t$ offers the contexts $b_1(t),\dots,b_k(t)$, which the paper takes to be the same in every task. Let $A_{s,t}$ be the arm pulled in round $t$ of task $s$. The agent is judged by its *Bayes regret*,
#
# $$
# R(m,n;P_*)=\mathbb E\Big[\sum_{s=1}^m\sum_{t=1}^n\Big(\max_ib_i(t)^\top\mu_s-b_{A_{s,t}}(t)^\top\mu_s\Big)\Bigm|\mu_*\Big].
# $$
#
# The mean is over the tasks, the noise and the agent's own draws. The paper's theorems set out to bound it for most values of $\mu_*$, and assume that no context is longer than 1. Its experiments average it over $\mu_*$ too.
#
# ## Lemma 1's update
#
# Before task $s$, the agent's belief about $\mu_*$ is the *meta-posterior* $Q_s=\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$, and $Q_1=Q$. Suppose that the task pulls the contexts $b_t$ and earns the rewards $r_t$.
# It then matters only through $V=\sum_tb_tb_t^\top$ and $Y=\sum_tr_tb_t$. By the paper's [Lemma 1](31-lemma-1.py),
#
# $$
# \begin{aligned}
# \Sigma_{Q,s+1}^{-1}&=\Sigma_{Q,s}^{-1}+\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1},\\
# \mu_{Q,s+1}&=\Sigma_{Q,s+1}\big[\Sigma_{Q,s}^{-1}\mu_{Q,s}+(V\Sigma_*+I)^{-1}Y\big].
# \end{aligned}
# $$
#
# At $d=1$ the precision grows by $1/(\Sigma_*+1/V)$. So a task is one observation of $\mu_*$, blurred twice: by the spread of the tasks, and by the noise of its own rewards. However long it lasts, it adds at most $1/\Sigma_*$.


# %%
def lemma_1(mean, Sigma, Sigma_star, V, Y, inv=inv):
    one = np.eye(len(V), dtype=int)
    lost = inv(Sigma_star @ V @ Sigma_star + Sigma_star)
    after = inv(inv(Sigma) + inv(Sigma_star) - lost)
    news = inv(V @ Sigma_star + one) @ Y
    return after @ (inv(Sigma) @ mean + news), after


# %% [markdown]
# ## Meta-TSLB
#
# > **Algorithm 2 (Meta-TSLB).** Input: the meta-prior's $\mu_Q$ and $\Sigma_Q$, the tasks' $\Sigma_*$, and the noise $v$.
# >
# > 1. Set $\mu_{Q,1}\leftarrow\mu_Q$ and $\Sigma_{Q,1}\leftarrow\Sigma_Q$.
# > 2. In each task $s=1,\dots,m$:
# >    1. Play $n$ rounds of [Algorithm 1](11-thompson-sampling.py#The-loop), from the prior $\mathcal N(\mu_{Q,s},v^2\Sigma_*)$.
# >    2. Form $V$ and $Y$ from its pulls and rewards.
# >    3. Find $\mu_{Q,s+1}$ and $\Sigma_{Q,s+1}$ by Lemma 1.


# %% tags=["hide-input"]
# Algorithm 1 again, which returns its pulls and rewards
def thompson(mean, B, mu):
    y = B @ mean
    pulled, rewards = [], []
    for contexts in offers:
        draw = rng.multivariate_normal(inv(B) @ y, v**2 * inv(B))
        b = contexts[np.argmax(contexts @ draw)]
        r = rng.normal(b @ mu, v)
        B = B + np.outer(b, b)
        y = y + r * b
        pulled.append(b)
        rewards.append(r)
    return np.array(pulled), np.array(rewards)


# %%
def meta_tslb(mean, Sigma, Sigma_star, tasks):
    for mu in tasks:
        b, r = thompson(mean, inv(Sigma_star), mu)
        V, Y = b.T @ b, b.T @ r
        mean, Sigma = lemma_1(mean, Sigma, Sigma_star, V, Y)
        yield b, r, mean, Sigma


played = list(meta_tslb(mu_Q, Sigma_Q, Sigma_star, tasks))

# %% tags=["hide-input"]
# the figure
angles = np.linspace(0, 2 * np.pi, 200)
circle = np.sqrt(-2 * np.log(0.05)) * np.c_[np.cos(angles), np.sin(angles)]
beliefs = {
    "meta-prior $Q$": (mu_Q, Sigma_Q, ":", plots.BLUE),
    "after 1 task": (*played[0][2:], "--", plots.GREEN),
    f"after {m} tasks": (*played[-1][2:], "-", plots.RED),
}
drawing, axes = plots.figure(height=3.3)
for name, (mean, Sigma, dashes, colour) in beliefs.items():
    outline = mean + v * circle @ np.linalg.cholesky(Sigma).T
    axes.plot(*outline.T, dashes, color=colour, label=name)
axes.plot(*mu_Q, "+", color=plots.BLUE, ms=8, label=r"$\mu_Q$")
axes.plot(*tasks.T, "o", color=plots.GREY, ms=3, label=r"tasks $\mu_s$")
axes.plot(*mu_star, "k*", ms=7, label=r"true mean $\mu_*$")
axes.set(xlabel="first coordinate", ylabel="second coordinate")
drawing.legend(loc="outside right center")
page.figure(
    drawing,
    "meta-posterior",
    rf"One run, with {n} rounds in each task. Each ellipse holds 95% of the belief about $\mu_*$. It closes in on $\mu_*$, though the tasks stay as scattered as ever.",
    alt="A wide ellipse around the origin shrinks to a small one at the centre of a cloud of twenty tasks.",
)

# %% [markdown]
# Given the same pulls and rewards, our library starts every task of this run from the same prior, and ends it with the same meta-posterior. Since $v\ne1$ here, and $V$ does not commute with $\Sigma_*$,
# a lost factor or a product in the wrong order would show.

# %%
model = mt.GaussianModel.from_paper(mu_Q, Sigma_Q, Sigma_star, v)
agent, start = mt.MetaTSLB(model), mu_Q
for b, r, mean, Sigma in played:
    assert not np.allclose(b.T @ b @ Sigma_star, Sigma_star @ b.T @ b)
    task = agent.start_task()
    assert_allclose(task.prior.mean, start)
    assert_allclose(task.prior.cov, v**2 * Sigma_star)
    task.update(b, r)
    agent.finish_task(task)
    assert_allclose(agent.meta_posterior.mean, mean)
    assert_allclose(agent.meta_posterior.cov, v**2 * Sigma)
    start = mean

# %% [markdown]
# ## The five agents
#
# Meta-TSLB's rivals also play each task by Algorithm 1. They differ only in the prior that they give it.
#
# | Agent | Prior mean | Covariance ÷ $v^2$ | What it is |
# |---|---|---|---|
# | OracleTS | $\mu_*$ | $\Sigma_*$ | is told $\mu_*$ |
# | TS | $\mu_Q$ | $\Sigma_Q+\Sigma_*$ | forgets each task |
# | Meta-TS | a draw from $Q_s$ | $\Sigma_*$ | [Kveton et al. (2021)](../paper/references.bib#kveton2021) |
# | Meta-TSLB | $\mu_{Q,s}$ | $\Sigma_*$ | Algorithm 2 |
# | AdaTS | $\mu_{Q,s}$ | $\Sigma_{Q,s}+\Sigma_*$ | [Basu et al. (2021)](../paper/references.bib#basu2021) |
#
# The paper compares the first four. We add AdaTS, whose prior is the exact law of $\mu_s$ given the earlier tasks. A *run* draws $\mu_*$, the tasks, the contexts and the noise, and all five agents then meet the same ones.

# %% tags=["hide-input"]
# the same model, as an experiment of many runs
experiment = mt.Experiment.from_dict(
    {
        "runs": page.size(1000, 200),
        "tasks": m,
        "rounds": n,
        "model": {
            "dim": d,
            "noise_sd": v,
            "meta_cov": v**2 * Sigma_Q,
            "task_cov": v**2 * Sigma_star,
        },
        "arms": {"kind": "uniform", "count": k, "low": -1, "high": 1},
    }
)

# %%
# Like mt.simulate, but it also keeps the beliefs.
traced = nb.trace(experiment)
error = traced["prior_mean"] - traced["mu_star"]
distance = (error**2).sum("i") ** 0.5

# %% tags=["hide-input"]
# the figure
drawing, (left, right) = plots.figure(2, height=2.9)
plots.by_agent(left, distance.drop_sel(agent="OracleTS"))
plots.by_agent(right, traced["regret"])
left.set(ylabel="error of the prior mean", ylim=0)
right.set(ylabel="regret in the task", ylim=0)
plots.legend_below(drawing)
page.figure(
    drawing,
    "five-agents",
    f"Means of {experiment.runs:,} runs, with 95% bands. The three agents that learn the prior soon do almost as well as OracleTS. The errors of Meta-TSLB and AdaTS almost coincide.",
    alt="The meta-learners' prior means approach the truth and their regret falls to OracleTS's, while TS stays level.",
)

# %%
errors = distance.mean(["run", "task"])
farther = errors.sel(agent="MetaTS") / errors.sel(agent="MetaTSLB")
first = traced["regret"].isel(task=0).mean("run")
page.say(rf"""
Meta-TS's draw adds an independent error with the same law as the one already in its estimate. Its prior mean should therefore be $\sqrt2$ times as far from $\mu_*$ as Meta-TSLB's, and we measure {number(farther)}.
That is the paper's case for Meta-TSLB.

Both agents, however, trust their prior mean as if it were $\mu_*$, and pay for that at the start. In the first task Meta-TS loses {first.sel(agent="MetaTS"):.1f} and Meta-TSLB {first.sel(agent="MetaTSLB"):.1f}.
AdaTS allows for its doubt, and loses {first.sel(agent="AdaTS"):.1f}. Its caution has a price too, which shows in [the paper's own experiment](21-figure-2a.py).
""")

# %% [markdown]
# ## A stable form
#
# Lemma 1 subtracts two matrices that are nearly equal when $\Sigma_*V$ is small, and a computer then loses digits. The library keeps a triangular matrix $U$ and a vector $z$ instead, with $U^\top U=V$ and $U^\top z=Y$.
# Bayes' rule may then treat the task as a single linear observation of $\mu_*$,
#
# $$
# z\sim\mathcal N\big(U\mu_*,\;v^2(I+U\Sigma_*U^\top)\big).
# $$
#
# No matrices are subtracted, and $V$ may be singular, as it is when $n<d$. The table gives each form's largest relative error in $\Sigma_{Q,2}$, against exact arithmetic, as the tasks become more alike.

# %% tags=["hide-input"]
# both forms against rational arithmetic, after two pulls
exactly = np.vectorize(sp.Rational, otypes=[object])
b = np.array([[1.0, 0.5], [0.25, -1.0]])
r = np.array([1.0, -0.5])
rows = []
for power in [0, -6, -12]:
    inputs = (mu_Q, Sigma_Q, 10.0**power * Sigma_star, b.T @ b, b.T @ r)
    _, exact = lemma_1(
        *map(exactly, inputs), inv=lambda M: np.array(sp.Matrix(M).inv())
    )
    agent = mt.MetaTSLB(mt.GaussianModel.from_paper(*inputs[:3], v))
    task = agent.start_task()
    task.update(b, r)
    agent.finish_task(task)
    forms = {
        "As printed": lemma_1(*inputs)[1],
        "Stable form": agent.meta_posterior.cov / v**2,
    }
    relative = {
        name: abs(cov / exact.astype(float) - 1).max()
        for name, cov in forms.items()
    }
    assert relative["Stable form"] < 1e-12
    scale = f"$10^{{{power}}}$" if power else "$1$"
    rows.append({r"Scale of $\Sigma_*$": scale} | relative)
page.table(rows)
