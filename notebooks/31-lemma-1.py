# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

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
from scipy import stats

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, cited, identity, plots

page = nb.Page(profile)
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
    identity(1 / spread - 1 / (spread * gram * spread + spread), 1 / (spread + 1 / gram)),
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
# Each square expands, so the sum is $\mu^\top V\mu-2Y^\top\mu$ plus a constant.

# %%
S, K, V, G, W = nb.symmetric("S K V G W")  # S is Σ*, and K the precision of Q_s
P = S.I
mu, bar, mean, Y, b = nb.vectors("mu bar mean Y b")
r = sp.Symbol("r", real=True)

claim.step("Eq. 5: the policy cancels", cited("Bayes' rule and the chain rule of probability"))
error = r * sp.Identity(1) - b.T * mu
claim.step(
    "One round's square expands",
    nb.matrix_identity(
        error.T * error, r**2 * sp.Identity(1) - 2 * r * b.T * mu + mu.T * b * b.T * mu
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
    nb.matrix_identity(bracket, (mu - xi).T * G * (mu - xi) + likelihood, where={V: G - P}),
)
claim.step("The integral does not depend on the candidate", cited("the Gaussian integral"))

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
        xi.T * G * xi, Y.T * G.I * Y + 2 * Y.T * G.I * P * bar + bar.T * P * G.I * P * bar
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
# $\Sigma_*-G^{-1}\succeq0$. It is so, because that matrix is $G^{-1}(V+V\Sigma_*V)G^{-1}$.

# %%
claim.step(
    "W is the old precision plus a semidefinite matrix",
    nb.matrix_identity(P + K - P * G.I * P, K + P * (S - G.I) * P),
    nb.matrix_identity(S - G.I, G.I * (V + V * S * V) * G.I, where={V: G - P}),
    cited("XᵀMX is semidefinite when M is"),
)

# %% [markdown]
# **The printed form.** Two identities remove $G$, and turn $W^{-1}$ and $\eta$ into the
# statement.

# %%
claim.step(
    "G is eliminated",
    nb.matrix_identity(G.I * P, (S * V + nb.identity_matrix).I, where={V: G - P}),
    nb.matrix_identity(P * G.I * P, (S * V * S + S).I, where={V: G - P}),
)
printed_mean = W.I * (mean.T * K + Y.T * (S * V + nb.identity_matrix).I).T
claim.step("The mean is as printed", nb.matrix_identity(eta, printed_mean, where={V: G - P}))

# %% [markdown]
# The order of the factors matters, and the check can tell. Here is a wrong twin of ours:

# %%
claim.remark(
    "The identity holds with VΣ in place of ΣV (our twin, not the paper's)",
    nb.matrix_identity(G.I * P, (V * S + nb.identity_matrix).I, where={V: G - P}),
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
claim.remark("The library agrees", nb.agree([after.mean[0], after.cov[0, 0]], [3 / 2, 0.5**2]))

# %% [markdown]
# ## In simulation
#
# If the lemma is right, the squared error of $\mu_{Q,s}$, measured in the metric of $Q_s$, is
# $\chi^2_d$ in every task, whatever the agent did. We use the book's [standard
# setting](assumption-1.ipynb#the-standard-setting), where $d=2$.

# %%
experiment = page.experiment("assumption-1").replace(
    runs=page.size(2000, 500), tasks=5, agents=["MetaTSLB"]
)
last = nb.trace(experiment).isel(agent=0, task=-1)
errors = (last["meta_mean"] - last["mu_star"]).values
squares = np.einsum("ri,rij,rj->r", errors, np.linalg.inv(last["meta_cov"].values), errors)
claim.simulation("The squared error has mean d", nb.matches(squares, 2))

# %% tags=["hide-input"]
drawing, axes = plots.figure()
grid = np.linspace(0, 12, 60)
beyond = nb.estimate(squares[:, None] > grid)
plots.against_bounds(
    axes, grid, beyond, "MetaTSLB", {r"$\chi^2_2$, from Lemma 1": stats.chi2.sf(grid, 2)}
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
# the precision, so $\Sigma_{Q,s}$ shrinks like $1/s$ at best. [Lemma 4](lemma-4.ipynb)'s
# envelope falls below that limit over a range of $s$.
