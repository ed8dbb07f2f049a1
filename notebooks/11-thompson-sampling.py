# %% [markdown]
# # Algorithm 1: Thompson sampling in one task
#
# Every agent in this book plays a task in the same way: it draws a parameter from its
# posterior, and pulls the arm that would be best if the draw were true. This chapter runs that
# loop by hand, and then with the library.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import plots

page = nb.Page(profile)

# %% [markdown]
# ## The task
#
# A task hides a vector $\mu\in\mathbb R^d$. In round $t$ the agent sees $k$ contexts
# $b_1(t),\dots,b_k(t)$, pulls arm $A_t$, and is paid
# $r_t\sim\mathcal N(b_{A_t}(t)^\top\mu, v^2)$. Its *regret* in that round is
# $\max_i b_i(t)^\top\mu-b_{A_t}(t)^\top\mu$.
#
# The paper writes every covariance as $v^2$ times a matrix. From the prior
# $\mathcal N(\hat\mu(1), v^2B(1)^{-1})$, the posterior before round $t$ is
# $\mathcal N(\hat\mu(t), v^2B(t)^{-1})$, where, with $b_\tau$ the context pulled in round
# $\tau$,
#
# $$
# B(t)=B(1)+\sum_{\tau<t}b_\tau b_\tau^\top,\qquad
# \hat\mu(t)=B(t)^{-1}\Big[B(1)\hat\mu(1)+\sum_{\tau<t}r_\tau b_\tau\Big].
# $$
#
# At $d=1$ with $b=1$, this is an average of the rewards in which the prior counts for $B(1)$ of
# them.
#
# ## The loop
#
# The library takes real covariances, so we multiply by $v^2$ ourselves. Beside it we keep the
# two sums, as printed. (In the code, `mt` is the library, `nb` its tools for notebooks, and
# `np` is NumPy. `page` passes sentences, tables and figures to the book, and `page.size(a, b)`
# is `a` in the full build.)

# %%
rng = np.random.default_rng(0)
v, prior_mean = 0.5, np.array([0.2, -0.1])
Sigma = np.array([[4.0, 1.5], [1.5, 2.0]])
mu = rng.multivariate_normal(prior_mean, v**2 * Sigma)

task = mt.ThompsonSampling(
    mt.Gaussian(prior_mean, v**2 * Sigma), noise_sd=v, seed=0
)
B = np.linalg.inv(Sigma)
weighted = B @ prior_mean
beliefs, regrets = [task.posterior], []
for _ in range(200):
    contexts = rng.uniform(-1, 1, (10, 2))
    b = contexts[task.select(contexts)]
    reward = rng.normal(b @ mu, v)
    task.update(b, reward)

    B, weighted = B + np.outer(b, b), weighted + reward * b
    beliefs.append(task.posterior)
    regrets.append((contexts @ mu).max() - b @ mu)

np.testing.assert_allclose(
    task.posterior.mean, np.linalg.solve(B, weighted)
)
np.testing.assert_allclose(task.posterior.cov, v**2 * np.linalg.inv(B))

# %% [markdown]
# The two agree. The library never forms $B(t)$ or its inverse: it updates a square root of the
# covariance, which costs $O(d^2)$ a round and cannot produce a negative variance.

# %% tags=["hide-input"]
drawing, (left, right) = plots.figure(2)
angles = np.linspace(0, 2 * np.pi, 200)
radius = np.sqrt(-2 * np.log(0.05))
for seen, dashes in [(0, ":"), (3, "-."), (20, "--"), (200, "-")]:
    circle = radius * np.stack([np.cos(angles), np.sin(angles)])
    ellipse = (
        beliefs[seen].mean[:, None]
        + np.linalg.cholesky(beliefs[seen].cov) @ circle
    )
    left.plot(*ellipse, dashes, label=f"after {seen} rounds")
left.plot(*mu, "k*", markersize=8, label=r"true $\mu$")
left.set(xlabel=r"$\mu_1$", ylabel=r"$\mu_2$")
right.plot(np.arange(1, 201), np.cumsum(regrets), color=plots.BLACK)
right.set(xlabel="round", ylabel="cumulative regret")
plots.legend_below(drawing)
page.figure(
    drawing,
    "one-task",
    "One task. Left: regions that hold 95% of the posterior. Right: the regret of this one run.",
    alt="Nested ellipses shrink onto the true parameter while cumulative regret levels off.",
)

# %% [markdown]
# ## Why the prior is worth learning
#
# Most regret comes early, while the prior still decides the draws. Below, the same tasks are
# played from the true prior, and from one with the right shape but the wrong mean.

# %%
experiment = mt.Experiment.from_dict(
    {
        "runs": page.size(2000, 400),
        "tasks": 1,
        "rounds": 200,
        "agents": ["OracleTS", "wrong mean"],
        "model": {
            "dim": 2,
            "noise_sd": v,
            "meta_cov": 1,
            "true_mean": prior_mean,
            "task_cov": v**2 * Sigma,
        },
        "arms": {"kind": "uniform", "count": 10, "low": -1, "high": 1},
        "agent": {
            "wrong mean": {"rule": "OracleTS", "prior_offset": [2, -2]}
        },
    }
)
right_prior, wrong_prior = mt.simulate(experiment)["regret"].sum("task")

# %%
page.say(f"""
Over {experiment.runs:,} tasks the regret is {nb.estimate(right_prior)} from the true prior and
{nb.estimate(wrong_prior)} from the wrong one. In this book, "±" gives a 95% confidence interval
unless another level is stated. An agent that meets many related tasks can close this gap, as
the [next chapter](12-meta-learning.py) shows.
""")
