# %% [markdown]
# # Lemma 1: the meta-posterior
#
# Lemma 1 says how a finished task changes the belief about $\mu_*$. We follow its printed
# proof, and check each identity for every dimension at once, with symbols that do not commute.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import special, stats

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, identity, plots

page = nb.Page(profile)
d, v = nb.symbols("d v")
claim = Claim("lemma-1")

# %% [markdown]
# ## The statement
#
# Let a task pull contexts $b_t$ and earn rewards $r_t$, and put $V=\sum_t b_tb_t^\top$ and
# $Y=\sum_t r_tb_t$. If $\mu_*\sim\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$ before the task, then
# after it $\mu_*\sim\mathcal N(\mu_{Q,s+1},v^2\Sigma_{Q,s+1})$, where
#
# $$
# \begin{aligned}
# \Sigma_{Q,s+1}&=\big[\Sigma_{Q,s}^{-1}+\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1}\big]^{-1},\\
# \mu_{Q,s+1}&=\Sigma_{Q,s+1}\big[\mu_{Q,s}^\top\Sigma_{Q,s}^{-1}+Y^\top(\Sigma_*V+I)^{-1}\big]^\top.
# \end{aligned}
# $$
#
# ## In one dimension
#
# The task's least-squares estimate $Y/V$ misses $\mu_s$ with variance $v^2/V$, and $\mu_s$
# misses $\mu_*$ with variance $v^2\Sigma_*$. So the task is one observation of $\mu_*$ with
# variance $v^2(\Sigma_*+1/V)$. However long it runs, it adds less than $1/\Sigma_*$ to the
# precision.

# %%
spread, gram = sp.symbols("Sigma V", positive=True)
claim.remark(
    "At d = 1 the precision grows by 1/(Σ + 1/V)",
    identity(
        1 / spread - 1 / (spread * gram * spread + spread),
        1 / (spread + 1 / gram),
    ),
)

# %% [markdown]
# ## The proof
#
# **The likelihood (Eq. 5).** Write $\bar\mu$ for a candidate value of $\mu_*$. The chance of
# the agent's pulls depends on what it has seen and not on $\mu_s$ or $\bar\mu$, so it is a
# common factor. What remains is
#
# $$
# f(\bar\mu)\propto\int\exp\Big\{-\frac{1}{2v^2}\Big[\sum_t(r_t-b_t^\top\mu)^2
# +(\mu-\bar\mu)^\top\Sigma_*^{-1}(\mu-\bar\mu)\Big]\Big\}\,d\mu .
# $$
#
# This is Bayes' rule with the chain rule of probability, and we test it as it is used. Give
# $\mu_*$ two equally likely candidates, and let an agent choose its second arm by its first
# reward. Let $w$ be the weight that $f$ gives to the first candidate, with no regard to how the
# arms were chosen. If $w$ is the posterior, then among the histories with $w>0.6$, the share in
# which that candidate is the true one must equal the mean of $w$.


# %% tags=["hide-input"]
def covariance(rng, size, low=0.4, high=2.0):
    """A random matrix with eigenvalues in this range. Two of them will not commute."""
    rotation = np.linalg.qr(rng.normal(size=(size, size)))[0]
    return rotation * rng.uniform(low, high, size) @ rotation.T


def adaptive_histories(rng, v, runs=40_000):
    Sigma, arms = covariance(rng, 2), rng.normal(size=(3, 2))
    candidate = (
        v * arms[0] / np.linalg.norm(arms[0])
    )  # the other is its negative
    signs = rng.choice([1, -1], runs)
    task = signs[:, None] * candidate + rng.multivariate_normal(
        [0, 0], v**2 * Sigma, runs
    )
    first = task @ arms[0] + rng.normal(0, v, runs)
    choice = np.where(first > 0, 1, 2)
    rewards = np.c_[
        first, (task * arms[choice]).sum(axis=1) + rng.normal(0, v, runs)
    ]
    weight = np.empty(runs)
    for arm in (
        1,
        2,
    ):  # f is the density of the rewards, had these arms been fixed in advance
        B, seen = arms[[0, arm]], rewards[choice == arm]
        law = stats.multivariate_normal(
            B @ candidate, v**2 * (np.eye(2) + B @ Sigma @ B.T)
        )
        weight[choice == arm] = special.expit(
            law.logpdf(seen) - law.logpdf(-seen)
        )
    return {
        "share": np.mean(signs[weight > 0.6] == 1),
        "weight": weight[weight > 0.6].mean(),
    }


histories = nb.Family(
    "two candidates and an agent that adapts, 40,000 histories each",
    adaptive_histories,
    {"v": (0.2, 5.0)},
    draws=8,
    climbs=0,
    tolerance=0.02,  # about six standard errors
)

# %%
policy_cancels = nb.Fact(
    "policy-cancels",
    nb.quantity("share", r"\mathbb P(\mu_*=\bar\mu\mid w>0.6)"),
    "==",
    nb.quantity("weight", r"\mathbb E[w\mid w>0.6]"),
    source="Bayes' rule and the chain rule of probability",
    families=[histories],
)
page.state(policy_cancels)
claim.step("Eq. 5: the policy cancels", policy_cancels, equation=5)

# %% [markdown]
# Each square in the exponent expands, so their sum is $\mu^\top V\mu-2Y^\top\mu$ plus a term
# that is free of both $\mu$ and $\bar\mu$.

# %%
S, K, V, G, W = nb.symmetric(
    "S K V G W"
)  # S is Σ*, and K the precision of Q_s
P = S.I
mu, bar, mean, Y, b = nb.vectors("mu bar mean Y b")
r = sp.Symbol("r", real=True)

error = r * sp.Identity(1) - b.T * mu
claim.step(
    "One round's square expands",
    nb.matrix_identity(
        error.T * error,
        r**2 * sp.Identity(1) - 2 * r * b.T * mu + mu.T * b * b.T * mu,
    ),
)

# %% [markdown]
# **Integrating out the task.** With $G=V+\Sigma_*^{-1}$ and
# $\xi=G^{-1}(Y+\Sigma_*^{-1}\bar\mu)$, the bracket is
# $(\mu-\xi)^\top G(\mu-\xi)+\bar\mu^\top\Sigma_*^{-1}\bar\mu-\xi^\top G\xi$. The first part
# integrates to $(2\pi v^2)^{d/2}\det G^{-1/2}$, which is free of $\bar\mu$ and may be dropped.

# %%
xi = G.I * (Y + P * bar)
bracket = mu.T * V * mu - 2 * Y.T * mu + (mu - bar).T * P * (mu - bar)
likelihood = bar.T * P * bar - xi.T * G * xi
claim.step(
    "The square in μ is completed",
    nb.matrix_identity(
        bracket, (mu - xi).T * G * (mu - xi) + likelihood, where={V: G - P}
    ),
)

# %% [markdown]
# We test that value against a sum over a fixed grid, for many centres $\xi$.


# %% tags=["hide-input"]
def lattice(size, reach, count):
    """The points of a cubic grid, and the volume that each stands for."""
    line, step = np.linspace(-reach, reach, count, retstep=True)
    return np.stack(np.meshgrid(*[line] * size), axis=-1).reshape(
        -1, size
    ), step**size


def form(rows, matrix):
    return ((rows @ matrix) * rows).sum(axis=-1)


def summed_on_a_grid(rng, d, v):
    precision, centre = (
        covariance(rng, d, 0.6, 3),
        v * rng.uniform(-2, 2, d),
    )
    points, volume = lattice(d, 10 * v, 37)
    total = (
        np.exp(-form(points - centre, precision) / (2 * v**2)).sum()
        * volume
    )
    return {
        "integral": total,
        "det_G": np.linalg.det(precision),
        "d": d,
        "v": v,
    }


grids = nb.Family(
    "random precisions and centres in up to three dimensions, by quadrature",
    summed_on_a_grid,
    {"d": [1, 2, 3], "v": (0.2, 5.0)},
    draws=30,
    climbs=10,
    tolerance=1e-6,
)

# %%
gaussian_integral = nb.Fact(
    "gaussian-integral",
    nb.quantity(
        "integral", r"\int e^{-(\mu-\xi)^\top G(\mu-\xi)/(2v^2)}\,d\mu"
    ),
    "==",
    (2 * sp.pi * v**2) ** (d / 2)
    / sp.sqrt(nb.quantity("det_G", r"\det G")),
    source="the Gaussian integral",
    families=[grids],
)
page.state(gaussian_integral)
claim.step(
    "The integral does not depend on the candidate", gaussian_integral
)

# %% [markdown]
# **Multiplying by the prior.** Expand $\xi^\top G\xi$, add the exponent of $Q_s$, and complete
# the square in $\bar\mu$. The result is Gaussian, with precision and mean
#
# $$
# W=\Sigma_*^{-1}+\Sigma_{Q,s}^{-1}-\Sigma_*^{-1}G^{-1}\Sigma_*^{-1},\qquad
# \eta=W^{-1}\big(\Sigma_{Q,s}^{-1}\mu_{Q,s}+\Sigma_*^{-1}G^{-1}Y\big).
# $$

# %%
claim.step(
    "The quadratic form in ξ expands",
    nb.matrix_identity(
        xi.T * G * xi,
        Y.T * G.I * Y + 2 * Y.T * G.I * P * bar + bar.T * P * G.I * P * bar,
    ),
)
eta = W.I * (K * mean + P * G.I * Y)
free_of_bar = mean.T * K * mean - Y.T * G.I * Y - eta.T * W * eta
claim.step(
    "The square in the candidate is completed",
    nb.matrix_identity(
        likelihood + (bar - mean).T * K * (bar - mean),
        (bar - eta).T * W * (bar - eta) + free_of_bar,
        where={K: W - P + P * G.I * P},
    ),
)

# %% [markdown]
# **$W$ is positive definite.** The paper writes
# $W=\Sigma_{Q,s}^{-1}+\Sigma_*^{-1}(\Sigma_*-G^{-1})\Sigma_*^{-1}$ and says that
# $\Sigma_*-G^{-1}\succeq0$. It is so, because that matrix is $G^{-1}(V+V\Sigma_*V)G^{-1}$, and
# $X^\top MX$ is semidefinite whenever $M$ is. So the least eigenvalue of $W$ is at least that of
# the old precision, which is positive.


# %% tags=["hide-input"]
def one_update(rng, d, pulls, length):
    contexts = length * rng.normal(size=(pulls, d))
    before, prior = (
        covariance(rng, d),
        covariance(rng, d),
    )  # Q_s's precision, and Σ*'s inverse
    after = (
        prior
        + before
        - prior @ np.linalg.solve(contexts.T @ contexts + prior, prior)
    )
    return {
        "after": np.linalg.eigvalsh(after)[0],
        "before": np.linalg.eigvalsh(before)[0],
    }


updates = nb.Family(
    "random tasks of a few pulls",
    one_update,
    {"d": (1, 5), "pulls": (1, 8), "length": (0.01, 10.0)},
)

# %%
precision_grows = nb.Fact(
    "precision-grows",
    nb.quantity("after", r"\lambda_{\min}(W)"),
    ">=",
    nb.quantity("before", r"\lambda_{\min}(\Sigma_{Q,s}^{-1})"),
    source="the semidefiniteness of what is added",
    families=[updates],
)
page.state(precision_grows)
claim.step(
    "W is the old precision plus a semidefinite matrix",
    nb.matrix_identity(P + K - P * G.I * P, K + P * (S - G.I) * P),
    nb.matrix_identity(
        S - G.I, G.I * (V + V * S * V) * G.I, where={V: G - P}
    ),
    precision_grows,
)

# %% [markdown]
# **The printed form.** Two identities remove $G$, and turn $W^{-1}$ and $\eta$ into the
# statement.

# %%
claim.step(
    "G is eliminated",
    nb.matrix_identity(
        G.I * P, (S * V + nb.identity_matrix).I, where={V: G - P}
    ),
    nb.matrix_identity(P * G.I * P, (S * V * S + S).I, where={V: G - P}),
)
printed_mean = W.I * (mean.T * K + Y.T * (S * V + nb.identity_matrix).I).T
claim.step(
    "The mean is as printed",
    nb.matrix_identity(eta, printed_mean, where={V: G - P}),
)

# %% [markdown]
# The order of the factors matters, and the check can tell. Here is a wrong twin of ours:

# %%
claim.remark(
    "The identity holds with VΣ in place of ΣV (our twin, not the paper's)",
    nb.matrix_identity(
        G.I * P, (V * S + nb.identity_matrix).I, where={V: G - P}
    ),
)

# %% [markdown]
# ## By hand
#
# Take $d=1$, $\mu_Q=0$, $\Sigma_Q=2$, $\Sigma_*=1$, and one pull of $b=1$ with reward 3. The
# task is an observation 3 with variance $2v^2$, as uncertain as the prior. So the new mean is
# $3/2$, and the new variance is $v^2$.

# %%
agent = mt.MetaTSLB(mt.GaussianModel.from_paper([0], 2, 1, v=0.5))
task = agent.start_task()
task.update([1], 3)
agent.finish_task(task)
after = agent.meta_posterior
claim.remark(
    "The library agrees",
    nb.agree([after.mean[0], after.cov[0, 0]], [3 / 2, 0.5**2]),
)

# %% [markdown]
# ## By numerical integration
#
# The next check uses none of the algebra above. In two dimensions, with $v=0.7$ and matrices
# that do not commute, we sum Eq. 5 over a grid of tasks $\mu$, multiply by $Q_s$, and take the
# mean and covariance over a grid of candidates. The printed formulas must give the same, and
# so must the library's update.

# %%
rng, noise = np.random.default_rng(0), 0.7
mu_Q, Sigma_Q, Sigma_star = (
    np.array([0.3, -0.2]),
    covariance(rng, 2),
    covariance(rng, 2),
)
contexts, rewards = rng.uniform(-1, 1, (3, 2)), rng.normal(size=3)

points, _ = lattice(2, 9 * noise, 35)
fit = stats.norm.pdf(rewards, points @ contexts.T, noise).prod(axis=1)
f = (
    stats.multivariate_normal(cov=noise**2 * Sigma_star).pdf(
        points[:, None] - points
    )
    @ fit
)
weights = f * stats.multivariate_normal(mu_Q, noise**2 * Sigma_Q).pdf(
    points
)
by_grid = np.c_[
    np.average(points, 0, weights),
    np.cov(points.T, aweights=weights, ddof=0),
]

inv, pulled = np.linalg.inv, contexts.T @ contexts
Sigma_next = inv(
    inv(Sigma_Q)
    + inv(Sigma_star)
    - inv(Sigma_star @ pulled @ Sigma_star + Sigma_star)
)
mu_next = Sigma_next @ (
    mu_Q @ inv(Sigma_Q)
    + rewards @ contexts @ inv(Sigma_star @ pulled + np.eye(2))
)

agent = mt.MetaTSLB(
    mt.GaussianModel.from_paper(mu_Q, Sigma_Q, Sigma_star, v=noise)
)
task = agent.start_task()
for context, reward in zip(contexts, rewards, strict=True):
    task.update(context, reward)
agent.finish_task(task)
claim.simulation(
    "Integrating Eq. 5 gives the same mean and covariance",
    nb.agree(np.c_[mu_next, noise**2 * Sigma_next], by_grid, 1e-5),
    nb.agree(
        np.c_[agent.meta_posterior.mean, agent.meta_posterior.cov],
        by_grid,
        1e-5,
    ),
)

# %% [markdown]
# ## In simulation
#
# If the lemma is right, the squared error of $\mu_{Q,s}$, measured in the metric of $Q_s$, is
# $\chi^2_d$ in every task, whatever the agent did. We use the book's [standard
# setting](32-assumption-1.py#The-standard-setting), where $d=2$.

# %%
experiment = page.experiment("assumption-1").replace(
    runs=page.size(2000, 500), tasks=5, agents=["MetaTSLB"]
)
last = nb.trace(experiment).isel(agent=0, task=-1)
errors = (last["meta_mean"] - last["mu_star"]).values
squares = np.einsum(
    "ri,rij,rj->r", errors, np.linalg.inv(last["meta_cov"].values), errors
)
claim.simulation("The squared error has mean d", nb.matches(squares, 2))

# %% tags=["hide-input"]
drawing, axes = plots.figure()
grid = np.linspace(0, 12, 60)
beyond = nb.estimate(squares[:, None] > grid)
plots.against_bounds(
    axes,
    grid,
    beyond,
    "MetaTSLB",
    {r"$\chi^2_2$, from Lemma 1": stats.chi2.sf(grid, 2)},
)
axes.set(
    xlabel="squared error of the meta-posterior mean, standardised",
    ylabel="chance of exceeding it",
    ylim=(1e-3, 1.2),
)
axes.legend()
page.figure(
    drawing,
    "lemma-1",
    f"The meta-posterior's error before the fifth task, in {experiment.runs:,} runs, with a 95% band.",
    alt="The simulated tail of the squared error follows the chi-squared tail.",
)

# %% [markdown]
# ## How to read it
#
# Lemma 1 can be cited as it stands. It also says that a task adds at most $\Sigma_*^{-1}$ to
# the precision, so $\Sigma_{Q,s}$ shrinks like $1/s$ at best. [Lemma 4](35-lemma-4.py)'s
# envelope falls below that limit over a range of $s$.
