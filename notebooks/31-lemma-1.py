# %% [markdown]
# # Lemma 1: the meta-posterior
#
# An agent that learns its prior must turn each finished task into knowledge of $\mu_*$, the mean of all the tasks. Lemma 1 does this in closed form, and both theorems
# rest on it. The lemma and its proof are right. The proof completes a square twice: once to integrate out the task, and once to read off the new belief.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from numpy.linalg import inv
from scipy import special, stats
from sympy import pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, Fact, identity, plots
from metats.notebook.notation import d, v

page = nb.Page(profile)
claim = Claim("lemma-1")

# %% [markdown]
# ## The statement
#
# Task $s$ has a parameter $\mu\sim\mathcal N(\mu_*,v^2\Sigma_*)$ in $d$ dimensions, which the agent never sees. In round $t$ it pulls a context $b_t$, and earns a reward
# $r_t\sim\mathcal N(b_t^\top\mu,v^2)$. Put $V=\sum_tb_tb_t^\top$ and $Y=\sum_tr_tb_t$. The agent's belief about $\mu_*$ is called the *meta-posterior*.
#
# **Lemma 1.** If the meta-posterior before task $s$ is $\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$, then after it the meta-posterior is $\mathcal N(\mu_{Q,s+1},v^2\Sigma_{Q,s+1})$, where
#
# $$
# \begin{aligned}
# \Sigma_{Q,s+1}&=\big[\Sigma_{Q,s}^{-1}+\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1}\big]^{-1},\\
# \mu_{Q,s+1}&=\Sigma_{Q,s+1}\big[\mu_{Q,s}^\top\Sigma_{Q,s}^{-1}+Y^\top(\Sigma_*V+I)^{-1}\big]^\top.
# \end{aligned}
# $$


# %%
def lemma_1(mu_Q, Sigma_Q, Sigma_star, contexts, rewards):
    V = contexts.T @ contexts
    Y = rewards @ contexts
    gain = inv(Sigma_star) - inv(Sigma_star @ V @ Sigma_star + Sigma_star)
    Sigma_next = inv(inv(Sigma_Q) + gain)
    evidence = Y @ inv(Sigma_star @ V + np.eye(len(V)))
    return Sigma_next @ (mu_Q @ inv(Sigma_Q) + evidence), Sigma_next


# %% [markdown]
# One dimension shows what this means. The least-squares estimate $Y/V$ misses $\mu$ with variance $v^2/V$, and $\mu$ misses $\mu_*$ with variance $v^2\Sigma_*$. So a whole task
# is worth one observation of $\mu_*$, with variance $v^2(\Sigma_*+1/V)$. The lemma adds just that observation's precision.

# %%
spread, gram = sp.symbols("Sigma_* V", positive=True)
gain = 1 / spread - 1 / (spread * gram * spread + spread)
claim.remark("in one dimension", identity(gain, 1 / (spread + 1 / gram)))

# %% [markdown]
# ## The likelihood of a task
#
# Write $\bar\mu$ for a candidate value of $\mu_*$, and $f(\bar\mu)$ for the likelihood of the task's history. The agent chose each arm by what it had seen, and not by $\mu$ or
# $\bar\mu$. So the chances of its choices are a common factor, and Eq. 5 becomes
#
# $$
# f(\bar\mu)\propto\int\exp\Big\{-\frac{1}{2v^2}\Big[\sum_t(r_t-b_t^\top\mu)^2
# +(\mu-\bar\mu)^\top\Sigma_*^{-1}(\mu-\bar\mu)\Big]\Big\}\,d\mu .
# $$
#
# This can be put to a test. Let $\mu_*$ be one of two equally likely candidates, and let an agent choose its second arm by its first reward. Let $w$ be the weight that $f$ gives to the
# first candidate $\bar\mu$, with no regard to how the arms were chosen. If $w$ is the true probability of that candidate, then among the histories with $w>0.6$, say, the candidate is right as often as $w$ says.


# %% tags=["hide-input"]
# how the two sides are measured
def covariance(rng, size, low=0.4, high=2.0):
    """Its eigenvalues are in this range. Two of them will not commute."""
    rotation = np.linalg.qr(rng.normal(size=(size, size)))[0]
    return rotation * rng.uniform(low, high, size) @ rotation.T


def adaptive_histories(rng, v, runs=40_000):
    """The two candidates are each other's negatives."""
    Sigma = covariance(rng, 2)
    arms = rng.normal(size=(3, 2))
    candidate = v * arms[0] / np.linalg.norm(arms[0])
    signs = rng.choice([1, -1], runs)
    scatter = rng.multivariate_normal([0, 0], v**2 * Sigma, runs)
    task = signs[:, None] * candidate + scatter
    first = task @ arms[0] + rng.normal(0, v, runs)
    choice = np.where(first > 0, 1, 2)
    second = (task * arms[choice]).sum(axis=1) + rng.normal(0, v, runs)
    rewards = np.c_[first, second]
    weight = np.empty(runs)
    for arm in (1, 2):
        # f is the rewards' density, had the arms been fixed in advance.
        B = arms[[0, arm]]
        seen = rewards[choice == arm]
        law = stats.multivariate_normal(
            B @ candidate, v**2 * (np.eye(2) + B @ Sigma @ B.T)
        )
        log_odds = law.logpdf(seen) - law.logpdf(-seen)
        weight[choice == arm] = special.expit(log_odds)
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
share = nb.quantity("share", r"\mathbb P(\mu_*=\bar\mu\mid w>0.6)")
mean_weight = nb.quantity("weight", r"\mathbb E[w\mid w>0.6]")

# %%
policy_cancels = Fact(
    "policy-cancels",
    share,
    "==",
    mean_weight,
    source="Bayes' rule and the chain rule of probability",
    families=[histories],
)
page.state(policy_cancels, "The weight is a true probability.")
claim.step("So the paper's Eq. 5 is right", policy_cancels, equation=5)

# %% [markdown]
# ## Integrating out the task
#
# Expand the squares in the bracket, and drop $\sum_tr_t^2$, which is free of both $\mu$ and $\bar\mu$. With $G=V+\Sigma_*^{-1}$ and $\xi=G^{-1}(Y+\Sigma_*^{-1}\bar\mu)$, what remains is

# %% tags=["hide-input"]
# symbols that do not commute, so each identity holds in every dimension
S, K, V, G, W = nb.symmetric(r"\Sigma_* \Sigma_{Q,s}^{-1} V G W")
mu, bar, mean, xi, eta = nb.vectors(r"\mu \bar\mu \mu_{Q,s} \xi \eta")
Y, b = nb.vectors("Y b")
c = sp.MatrixSymbol("c", 1, 1)
r = sp.Symbol("r", real=True)
one = sp.Identity(1)
unit = nb.identity_matrix


def equal(left, right, definitions):
    """Each definition may use those before it."""
    where = {}
    for name, value in definitions.items():
        value = value.xreplace(where)
        where |= {name: value, name.T: value.T}
    used = {x: e for x, e in where.items() if left.has(x) or right.has(x)}
    return nb.matrix_identity(left, right, used)


error = r * one - b.T * mu
expanded = r**2 * one - 2 * r * b.T * mu + mu.T * b * b.T * mu
claim.step(
    "One round's square expands",
    nb.matrix_identity(error.T * error, expanded),
    show=False,
)

# %%
P = S.I
names = {V: G - P, xi: G.I * (Y + P * bar)}
bracket = mu.T * V * mu - 2 * Y.T * mu + (mu - bar).T * P * (mu - bar)
likelihood = bar.T * P * bar - xi.T * G * xi
square = (mu - xi).T * G * (mu - xi)
claim.step("a square in μ", equal(bracket, square + likelihood, names))

# %% [markdown]
# Only the square depends on $\mu$, and it integrates to the normalising constant of a normal density.


# %% tags=["hide-input"]
# how the two sides are measured
def lattice(size, reach, count):
    """The points of a cubic grid, and the volume that each stands for."""
    line, step = np.linspace(-reach, reach, count, retstep=True)
    points = np.stack(np.meshgrid(*[line] * size), axis=-1)
    return points.reshape(-1, size), step**size


def summed_on_a_grid(rng, d, v):
    precision = covariance(rng, d, 0.6, 3)
    centre = v * rng.uniform(-2, 2, d)
    points, volume = lattice(d, 10 * v, 37)
    offsets = points - centre
    squares = ((offsets @ precision) * offsets).sum(axis=-1)
    return {
        "integral": np.exp(-squares / (2 * v**2)).sum() * volume,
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
integral = nb.quantity(
    "integral", r"\int e^{-(\mu-\xi)^\top G(\mu-\xi)/(2v^2)}\,d\mu"
)
det_G = nb.quantity("det_G", r"\det G")

# %%
gaussian_integral = Fact(
    "gaussian-integral",
    integral,
    "==",
    (2 * pi * v**2) ** (d / 2) / sqrt(det_G),
    source="the Gaussian integral",
    families=[grids],
)
page.state(
    gaussian_integral, r"The integral is the same for every $\bar\mu$."
)
claim.step("The integral drops out", gaussian_integral, show=False)

# %% [markdown]
# ## Multiplying by the old belief
#
# So $-2v^2\log f(\bar\mu)$ is $\bar\mu^\top\Sigma_*^{-1}\bar\mu-\xi^\top G\xi$, up to a constant. Here

# %%
cross = 2 * Y.T * G.I * P * bar
terms = Y.T * G.I * Y + cross + bar.T * P * G.I * P * bar
claim.step("expanded", equal(xi.T * G * xi, terms, names))

# %% [markdown]
# By Bayes' rule we add the old belief's exponent. Collect the terms that are quadratic in $\bar\mu$, and those that are linear, by putting
#
# $$
# \begin{aligned}
# W&=\Sigma_{Q,s}^{-1}+\Sigma_*^{-1}-\Sigma_*^{-1}G^{-1}\Sigma_*^{-1},\\
# \eta&=W^{-1}\big(\Sigma_{Q,s}^{-1}\mu_{Q,s}+\Sigma_*^{-1}G^{-1}Y\big).
# \end{aligned}
# $$
#
# With $c$ for the terms that are free of $\bar\mu$, the whole exponent is

# %%
names |= {
    K: W - P + P * G.I * P,  # the old precision, by W's definition
    eta: W.I * (K * mean + P * G.I * Y),
    c: mean.T * K * mean - Y.T * G.I * Y - eta.T * W * eta,
}
exponent = likelihood + (bar - mean).T * K * (bar - mean)
square = (bar - eta).T * W * (bar - eta)
claim.step("a second square", equal(exponent, square + c, names))

# %% [markdown]
# This is the exponent of $\mathcal N(\eta,v^2W^{-1})$, provided that $W$ is positive definite. The paper notes that $W$ adds $\Sigma_*^{-1}(\Sigma_*-G^{-1})\Sigma_*^{-1}$ to the old precision, and that the
# middle factor is positive semidefinite. Here is the reason.


# %% tags=["hide-input"]
# how the two sides are measured
def one_update(rng, d, pulls, length):
    contexts = length * rng.normal(size=(pulls, d))
    before = covariance(rng, d)  # the old precision
    prior = covariance(rng, d)  # the inverse of Σ*
    lost = prior @ np.linalg.solve(contexts.T @ contexts + prior, prior)
    return {
        "after": np.linalg.eigvalsh(prior + before - lost)[0],
        "before": np.linalg.eigvalsh(before)[0],
    }


updates = nb.Family(
    "random tasks of a few pulls",
    one_update,
    {"d": (1, 5), "pulls": (1, 8), "length": (0.01, 10.0)},
)
least_after = nb.quantity("after", r"\lambda_{\min}(W)")
least_before = nb.quantity("before", r"\lambda_{\min}(\Sigma_{Q,s}^{-1})")

# %%
middle = G.I * (V + V * S * V) * G.I
claim.step("semidefinite, as V is", equal(S - G.I, middle, names))
precision_grows = Fact(
    "precision-grows",
    least_after,
    ">=",
    least_before,
    source="the semidefiniteness of what is added",
    families=[updates],
)
page.state(precision_grows, "So a task never lowers the precision.")
added = nb.matrix_identity(P + K - P * G.I * P, K + P * (S - G.I) * P)
claim.step("W is positive definite", added, precision_grows, show=False)

# %% [markdown]
# It remains to remove $G$, and the paper has every factor in the right order. The second line below turns $W^{-1}$ into the lemma's $\Sigma_{Q,s+1}$, and the third is its $\mu_{Q,s+1}$, with the transpose carried out.

# %%
claim.step(
    "by G's definition",
    equal(G.I * P, (S * V + unit).I, names),
    equal(P * G.I * P, (S * V * S + S).I, names),
)
printed_mean = W.I * (mean.T * K + Y.T * (S * V + unit).I).T
claim.step("by the first line", equal(eta, printed_mean, names))
claim.remark(
    "The first line holds with its two matrices swapped",
    equal(G.I * P, (V * S + unit).I, names),
    if_false="Swapping the matrices makes the first line false",
)

# %% [markdown]
# ## Three checks without the algebra
#
# **By hand.** Take $d=1$, $\mu_{Q,1}=0$, $\Sigma_{Q,1}=2$, $\Sigma_*=1$, and one pull of $b=1$ with reward 3. The task is an observation with variance $2v^2$, just as uncertain as the old belief.
# So the new mean is halfway, at $3/2$, and the new variance is $v^2$.


# %% tags=["hide-input"]
# the library's update
def by_the_library(mu_Q, Sigma_Q, Sigma_star, contexts, rewards, v):
    model = mt.GaussianModel.from_paper(mu_Q, Sigma_Q, Sigma_star, v=v)
    agent = mt.MetaTSLB(model)
    task = agent.start_task()
    for context, reward in zip(contexts, rewards, strict=True):
        task.update(context, reward)
    agent.finish_task(task)
    return np.c_[agent.meta_posterior.mean, agent.meta_posterior.cov]


# %%
found = by_the_library([0], 2, 1, contexts=[[1]], rewards=[3], v=0.5)
claim.remark(
    "Our Meta-TSLB finds the same", nb.agree(found[0], [3 / 2, 0.5**2])
)

# %% [markdown]
# **By numerical integration.** In two dimensions, with matrices that do not commute, we sum Eq. 5 over a grid of tasks $\mu$. We multiply by the old belief, and take the mean and covariance over a
# grid of candidates.

# %% tags=["hide-input"]
# a random task, and Bayes' rule on a grid
rng = np.random.default_rng(0)
noise = 0.7
mu_Q = np.array([0.3, -0.2])
Sigma_Q = covariance(rng, 2)
Sigma_star = covariance(rng, 2)
contexts = rng.uniform(-1, 1, (3, 2))
rewards = rng.normal(size=3)

points, _ = lattice(2, 9 * noise, 35)
fit = stats.norm.pdf(rewards, points @ contexts.T, noise).prod(axis=1)
about_candidate = stats.multivariate_normal(cov=noise**2 * Sigma_star)
f = about_candidate.pdf(points[:, None] - points) @ fit
old_belief = stats.multivariate_normal(mu_Q, noise**2 * Sigma_Q)
weights = f * old_belief.pdf(points)
by_grid = np.c_[
    np.average(points, 0, weights),
    np.cov(points.T, aweights=weights, ddof=0),
]

# %%
given = (mu_Q, Sigma_Q, Sigma_star, contexts, rewards)
mu_next, Sigma_next = lemma_1(*given)
claim.simulation(
    "The printed formulas and our Meta-TSLB both agree with the grid",
    nb.agree(np.c_[mu_next, noise**2 * Sigma_next], by_grid, 1e-5),
    nb.agree(by_the_library(*given, v=noise), by_grid, 1e-5),
)

# %% [markdown]
# **By simulation.** If the lemma is right, the error $\mu_*-\mu_{Q,s}$ is $\mathcal N(0,v^2\Sigma_{Q,s})$, whatever the agent did. Its squared length, in units of that covariance, is then
# $\chi^2_d$. Our [standard setting](32-assumption-1.py#The-standard-setting) has $d=2$.

# %%
experiment = page.experiment("assumption-1").replace(
    runs=page.size(2000, 500), tasks=5, agents=["MetaTSLB"]
)
last = nb.trace(experiment).isel(agent=0, task=-1)
errors = (last["meta_mean"] - last["mu_star"]).values
precisions = inv(last["meta_cov"].values)
squares = np.einsum("ri,rij,rj->r", errors, precisions, errors)
claim.simulation(
    "The squared error has mean d", nb.matches(squares, 2), show="words"
)

# %% tags=["hide-input"]
# the figure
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
# ## What follows
#
# Lemma 1 can be cited as it stands. It also sets a limit on learning. However long a task runs, it adds less than $\Sigma_*^{-1}$ to the precision, so $\Sigma_{Q,s}$ shrinks like $1/s$ at best.
# The variance that [Lemma 4](35-lemma-4.py) claims falls below that limit over a range of $s$, and [its repair](43-contraction.py) has the rate $1/s$.

# %%
page.verdicts(claim)
