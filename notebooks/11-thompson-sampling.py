# %% [markdown]
# # Algorithm 1: Thompson sampling
#
# A new user comes to a site, which must recommend one item after another. Each choice earns a reward, and also tells the site something about the user's taste.
# Should it show what looks best so far, or what would teach it most? Thompson sampling does both at once: it draws a taste at random from those that are
# still plausible, and acts as if the draw were true.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
from numpy.linalg import inv
from numpy.testing import assert_allclose

import metats as mt
import metats.notebook as nb
from metats.notebook import number, plots

page = nb.Page(profile)  # it passes sentences and figures to the book

# %% [markdown]
# ## The task
#
# One user is a *task*, or a *linear bandit*. The taste is an unknown vector $\mu\in\mathbb R^d$, and the task lasts $n$ rounds. In round $t$ the agent is offered $k$ items, called *arms*.
# It sees their features $b_1(t),\dots,b_k(t)\in\mathbb R^d$, called *contexts*, and pulls one arm, $A_t$. Write $b_t=b_{A_t}(t)$ for that arm's context. The reward is
#
# $$
# r_t\sim\mathcal N(b_t^\top\mu,\;v^2),
# $$
#
# with fresh noise of a known standard deviation $v$. The agent never sees what the other arms would have paid.
#
# Someone who knew $\mu$ would always pull the arm with the largest mean reward. The agent's *regret* is what it loses by comparison,
#
# $$
# \sum_{t=1}^n\Big(\max_ib_i(t)^\top\mu-b_t^\top\mu\Big).
# $$
#
# An agent that never learns loses about the same amount in every round, so its regret grows like $n$. We want it to grow much more slowly.

# %%
rng = np.random.default_rng(0)
n, k, d, v = 200, 10, 2, 0.5

prior_mean = np.array([0.2, -0.1])
Sigma = np.array([[4.0, 1.5], [1.5, 2.0]])
mu = rng.multivariate_normal(prior_mean, v**2 * Sigma)
offers = rng.uniform(-1, 1, (n, k, d))


def pull(b):
    return rng.normal(b @ mu, v)


def regret_by_round(pulled):
    return (offers @ mu).max(axis=1) - pulled @ mu


# %% [markdown]
# ## The posterior
#
# The agent starts from a belief about $\mu$, its *prior* $\mathcal N(\hat\mu(1),v^2B(1)^{-1})$. Like the paper, we write every covariance as $v^2$ times a matrix, and we call that matrix's inverse
# the *precision*. By Bayes' rule, the belief before round $t$ has a density proportional to
#
# $$
# \exp\Big(-\frac1{2v^2}\Big[\big(\mu-\hat\mu(1)\big)^\top B(1)\big(\mu-\hat\mu(1)\big)+\sum_{\tau<t}(r_\tau-b_\tau^\top\mu)^2\Big]\Big).
# $$
#
# The way in which the arms were chosen does not enter, because it depended only on what the agent had seen and on its own random draws. The exponent is quadratic in $\mu$, so this *posterior* is again normal.
# Collecting terms shows that it is $\mathcal N(\hat\mu(t),v^2B(t)^{-1})$, with
#
# $$
# \begin{aligned}
# B(t)&=B(1)+\sum_{\tau<t}b_\tau b_\tau^\top,\\
# \hat\mu(t)&=B(t)^{-1}\Big[B(1)\hat\mu(1)+\sum_{\tau<t}r_\tau b_\tau\Big].
# \end{aligned}
# $$
#
# A pull adds precision only along its own context. If $d=1$ and every context is 1, then $\hat\mu(t)$ is an average of the rewards, in which the prior mean counts $B(1)$ times.
#
# ## The loop
#
# > **Algorithm 1 (Thompson sampling).** Input: a prior mean $\hat\mu$, its precision $B$, and the noise $v$.
# >
# > 1. Set $y\leftarrow B\hat\mu$.
# > 2. In each round $t=1,\dots,n$:
# >    1. Draw $\tilde\mu\sim\mathcal N(\hat\mu,v^2B^{-1})$.
# >    2. Pull the arm whose context $b$ has the largest $b^\top\tilde\mu$, and see its reward $r$.
# >    3. Set $B\leftarrow B+bb^\top$ and $y\leftarrow y+rb$, and then $\hat\mu\leftarrow B^{-1}y$.


# %%
def thompson(mean, B, v, offers, pull):
    y = B @ mean
    for t, contexts in enumerate(offers, 1):
        # A seed for each round lets the library repeat its draw.
        z = np.random.default_rng(t).normal(size=len(mean))
        draw = mean + v * np.linalg.cholesky(inv(B)) @ z
        b = contexts[np.argmax(contexts @ draw)]
        r = pull(b)
        B = B + np.outer(b, b)
        y = y + r * b
        mean = inv(B) @ y
        yield b, r, mean, B


# %% [markdown]
# Each arm is thus pulled with the posterior's probability that it is the best. While the posterior is wide, the draws vary and the agent explores. As it narrows, the agent settles on the best arms.

# %%
played = list(thompson(prior_mean, inv(Sigma), v, offers, pull))

# %% tags=["hide-input"]
# the figure
pulled, _, means, precisions = map(np.array, zip(*played, strict=True))
means = [prior_mean, *means]
covariances = v**2 * np.array([Sigma, *inv(precisions)])
angles = np.linspace(0, 2 * np.pi, 200)
circle = np.sqrt(-2 * np.log(0.05)) * np.c_[np.cos(angles), np.sin(angles)]

drawing, (left, right) = plots.figure(2, height=2.9)
for seen, dashes in [(0, ":"), (3, "-."), (20, "--"), (n, "-")]:
    outline = means[seen] + circle @ np.linalg.cholesky(covariances[seen]).T
    name = f"{seen} rounds" if seen else "prior"
    left.plot(*outline.T, dashes, label=name)
left.plot(*mu, "k*", markersize=5, label=r"true $\mu$")
left.set(xlabel="first coordinate", ylabel="second coordinate")
lost = regret_by_round(pulled).cumsum()
right.plot(np.arange(1, n + 1), lost, color=plots.BLACK)
right.set(xlabel="round", ylabel="regret so far")
plots.legend_below(drawing)
page.figure(
    drawing,
    "one-task",
    f"One task, with $d={d}$, $k={k}$ and $v={v}$. Each ellipse holds 95% of the posterior. As they close in on $\\mu$, the regret levels off.",
    alt="Nested ellipses shrink onto the true parameter while cumulative regret levels off.",
)

# %% [markdown]
# Our library, `metats`, runs the same algorithm, but it never forms $B$ or its inverse. It updates a square root of the covariance, which takes $O(d^2)$ operations a round and cannot
# produce a negative variance. In every round of this task the two have the same posterior, and from the same Cholesky root and random numbers they choose the same arm.

# %%
# mt is the library. It takes covariances with their factor v**2.
task = mt.ThompsonSampling(mt.Gaussian(prior_mean, v**2 * Sigma), v)
for t, (b, r, mean, B) in enumerate(played, 1):
    contexts = offers[t - 1]
    belief = mt.Gaussian(task.posterior.mean, task.posterior.cov)
    arm = mt.ThompsonSampling(belief, v, seed=t).select(contexts)
    assert_allclose(contexts[arm], b)

    task.update(b, r)
    assert_allclose(task.posterior.mean, mean)
    assert_allclose(task.posterior.cov, v**2 * inv(B))

# %% [markdown]
# ## Why the prior is worth learning
#
# Regret comes fastest at the start, while the prior still decides the draws. To see what a poor prior costs, we draw many tasks from the prior above, and play each one twice.
# One agent is given that prior. The other has the right covariance, but its mean is off by $(2,-2)$.

# %% tags=["hide-input"]
# the two agents, and their tasks
experiment = mt.Experiment.from_dict(
    {
        "runs": page.size(2000, 400),
        "tasks": 1,
        "rounds": n,
        "agents": ["OracleTS", "wrong mean"],
        "model": {
            "dim": d,
            "noise_sd": v,
            "meta_cov": 1,
            "true_mean": prior_mean,
            "task_cov": v**2 * Sigma,
        },
        "arms": {"kind": "uniform", "count": k, "low": -1, "high": 1},
        "agent": {
            "wrong mean": {"rule": "OracleTS", "prior_offset": [2, -2]}
        },
    }
)

# %%
right_prior, wrong_prior = mt.simulate(experiment)["regret"].sum("task")
page.table(
    [
        {"Prior": "True", "Mean regret": nb.estimate(right_prior)},
        {"Prior": "Wrong mean", "Mean regret": nb.estimate(wrong_prior)},
    ]
)

# %%
ratio = nb.ratio_of_means(wrong_prior, right_prior).mean
page.say(f"""
Over {experiment.runs:,} tasks, the wrong mean multiplies the regret by {number(round(ratio, 1))}. (Here and throughout, “±” gives a 95% confidence interval
unless another level is stated.) A site that has already served many users should not have to guess its prior: [it can learn it](12-meta-learning.py).
""")
