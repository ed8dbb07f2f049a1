# %% [markdown]
# # Algorithm 2: learning the prior across tasks
#
# Meta-TSLB and its rivals all run [Algorithm 1](11-thompson-sampling.py) inside a task. They
# differ only in the prior that they hand it.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp

import metats as mt
import metats.notebook as nb
from metats.notebook import plots

page = nb.Page(profile)

# %% [markdown]
# ## Three levels
#
# Nature draws a mean $\mu_*$ once, a parameter $\mu_s$ for each task $s=1,\dots,m$, and a
# reward for each of a task's $n$ rounds:
#
# $$
# \mu_*\sim Q=\mathcal N(\mu_Q,v^2\Sigma_Q),\qquad
# \mu_s\sim P_*=\mathcal N(\mu_*,v^2\Sigma_*),\qquad
# r\sim\mathcal N(b^\top\mu_s,v^2).
# $$
#
# In a recommender, $\mu_s$ is one user's taste and $\mu_*$ the average taste. The paper calls
# $P_*$ the *instance prior*; a *task prior* is what an agent uses in its place. The agent knows
# everything except $\mu_*$ and the $\mu_s$. Before task $s$, its belief about $\mu_*$ is
# the *meta-posterior* $Q_s=\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$.
#
# | Agent | Task prior: mean | Covariance ÷ v² | Source |
# |---|---|---|---|
# | OracleTS | $\mu_*$ | $\Sigma_*$ | a yardstick: it is told $\mu_*$ |
# | TS | $\mu_Q$ | $\Sigma_Q+\Sigma_*$ | never learns across tasks |
# | Meta-TS | a draw from $Q_s$ | $\Sigma_*$ | [Kveton et al. (2021)](../paper/references.bib#kveton2021) |
# | Meta-TSLB | $\mu_{Q,s}$ | $\Sigma_*$ | the paper's Algorithm 2 |
# | AdaTS | $\mu_{Q,s}$ | $\Sigma_{Q,s}+\Sigma_*$ | [Basu et al. (2021)](../paper/references.bib#basu2021); **not in the paper** |
#
# ## Lemma 1's update
#
# A finished task matters only through $V=\sum_t b_tb_t^\top$ and $Y=\sum_t r_tb_t$. Lemma 1
# reads
#
# $$
# \begin{aligned}
# \Sigma_{Q,s+1}^{-1}&=\Sigma_{Q,s}^{-1}+\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1},\\
# \mu_{Q,s+1}&=\Sigma_{Q,s+1}\big[\Sigma_{Q,s}^{-1}\mu_{Q,s}+(V\Sigma_*+I)^{-1}Y\big].
# \end{aligned}
# $$
#
# At $d=1$ the precision grows by $1/(\Sigma_*+1/V)$: a task is one observation of $\mu_*$,
# blurred by the spread of tasks and by the noise of its own rewards. Here is Algorithm 2, with
# the printed update kept beside the library's.


# %%
def lemma_1(mean, Sigma, Sigma_star, V, Y, inverse=np.linalg.inv):
    identity = np.eye(len(V), dtype=int)
    gain = inverse(Sigma_star) - inverse(
        Sigma_star @ V @ Sigma_star + Sigma_star
    )
    after = inverse(inverse(Sigma) + gain)
    return after @ (
        inverse(Sigma) @ mean + inverse(V @ Sigma_star + identity) @ Y
    ), after


rng = np.random.default_rng(0)
v, mu_Q = 0.5, np.zeros(2)
Sigma_Q, Sigma_star = (
    np.array([[4.0, -1], [-1, 3]]),
    np.array([[0.5, 0.2], [0.2, 0.3]]),
)
mu_star = rng.multivariate_normal(mu_Q, v**2 * Sigma_Q)

agent = mt.MetaTSLB(
    mt.GaussianModel.from_paper(mu_Q, Sigma_Q, Sigma_star, v), seed=0
)
mean, Sigma = mu_Q, Sigma_Q
for _ in range(20):
    mu = rng.multivariate_normal(mu_star, v**2 * Sigma_star)
    task, V, Y = agent.start_task(), np.zeros((2, 2)), np.zeros(2)
    for _ in range(50):
        contexts = rng.uniform(-1, 1, (10, 2))
        b = contexts[task.select(contexts)]
        reward = rng.normal(b @ mu, v)
        task.update(b, reward)
        V, Y = V + np.outer(b, b), Y + reward * b
    agent.finish_task(task)
    mean, Sigma = lemma_1(mean, Sigma, Sigma_star, V, Y)

np.testing.assert_allclose(agent.meta_posterior.mean, mean)
np.testing.assert_allclose(agent.meta_posterior.cov, v**2 * Sigma)
agent

# %% [markdown]
# ## A stable form
#
# The printed update subtracts two matrices that are nearly equal when $\Sigma_*V$ is small. The
# library avoids this. It keeps a triangle $R$ and a vector $z$ with $R^\top R=V$ and
# $R^\top z=Y$. Given $\mu_*$,
#
# $$
# z\sim\mathcal N\big(R\mu_*,\;v^2(I+R\Sigma_*R^\top)\big),
# $$
#
# so the task is an ordinary linear observation of $\mu_*$. Nothing is subtracted, and $V$ may
# be singular, as it is when $n<d$. We compare both forms with exact rational arithmetic, for
# tasks that are more and more alike.


# %%
def exactly(array):
    return np.vectorize(sp.Rational, otypes=[object])(array)


pulled, rewards = (
    np.array([[1.0, 0.5], [0.25, -1.0]]),
    np.array([1.0, -0.5]),
)
rows = []
for scale in [1, 1e-6, 1e-12]:
    inputs = (
        mu_Q,
        Sigma_Q,
        scale * Sigma_star,
        pulled.T @ pulled,
        pulled.T @ rewards,
    )
    exact = lemma_1(
        *map(exactly, inputs),
        inverse=lambda M: np.array(sp.Matrix(M).inv()),
    )
    agent = mt.MetaTSLB(mt.GaussianModel.from_paper(*inputs[:3], v))
    task = agent.start_task()
    task.update(pulled, rewards)
    agent.finish_task(task)
    forms = {
        "Printed form": lemma_1(*inputs)[1],
        "Library": agent.meta_posterior.cov / v**2,
    }
    errors = {
        name: abs(cov / exact[1].astype(float) - 1).max()
        for name, cov in forms.items()
    }
    assert errors["Library"] < 1e-12
    rows.append({r"Scale of $\Sigma_*$": scale} | errors)
page.table(rows)

# %% [markdown]
# The entries are the largest relative error in $\Sigma_{Q,2}$.
#
# ## The five agents
#
# `mt.simulate` plays the same loop in compiled code, for many runs at once. Within a run all
# agents meet the same tasks, contexts and noise.

# %%
experiment = mt.Experiment.from_dict(
    {
        "runs": page.size(1000, 200),
        "tasks": 20,
        "rounds": 50,
        "model": {
            "dim": 2,
            "noise_sd": v,
            "meta_cov": v**2 * Sigma_Q,
            "task_cov": v**2 * Sigma_star,
        },
        "arms": {"kind": "uniform", "count": 10, "low": -1, "high": 1},
    }
)
traced = nb.trace(
    experiment
)  # like mt.simulate, but it also keeps the beliefs
distance = ((traced["prior_mean"] - traced["mu_star"]) ** 2).sum("i") ** 0.5

# %% tags=["hide-input"]
drawing, (left, right) = plots.figure(2)
plots.by_agent(left, distance.drop_sel(agent="OracleTS"))
plots.by_agent(right, traced["regret"])
left.set(ylabel=r"distance of the prior mean from $\mu_*$", ylim=0)
right.set(ylabel="regret within the task", ylim=0)
plots.legend_below(drawing)
page.figure(
    drawing,
    "five-agents",
    f"The five agents over {experiment.runs:,} runs, with 95% bands.",
    alt="The meta-learners' prior means approach the truth and their regret falls to OracleTS's, while TS stays level.",
)

# %% [markdown]
# Meta-TS's draw adds an error as large as the one already in $\mu_{Q,s}$, so its prior mean is
# about $\sqrt2$ times as far from $\mu_*$. That is the paper's case for Meta-TSLB. Both,
# however, start as if $\mu_*$ were known, and pay for it in the first task. AdaTS allows for
# its doubt, and here pays less.
