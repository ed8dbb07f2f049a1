# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Theorems 1 and 2, repaired
#
# Under Assumption 1 with a constant $\vartheta$, Meta-TSLB's regret is $O(m\sqrt n+\log m)$,
# which is stronger than the paper's claim. Meta-TS has the same bound with twice the learning
# term.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Rational, exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, cited, identity, inequality, number

page = nb.Page(profile)
d, delta, k, m, n, v = nb.symbols("d delta k m n v")
lambda_max, lambda_min, lambda_Q = nb.symbols("lambda_max lambda_min lambda_Q")

one, two, region = (
    Claim("theorem-1-repaired"),
    Claim("theorem-2-repaired"),
    Claim("theorem-1-region"),
)

# %% [markdown]
# ## The statement
#
# Averaged over $\mu_*\sim Q$, the regret of Meta-TSLB over $m$ tasks is at most:

# %%
mt.get_bound("theorem-1-repaired")

# %% [markdown]
# For Meta-TS, double the learning term. For the paper's $R(m,n;P_*)$, which is conditional on
# $\mu_*$, replace the factor $d$ in that term by
# $\tau=d+2\sqrt{d\log(1/\delta)}+2\log(1/\delta)$; the bound then holds with probability at
# least $1-\delta$ over $\mu_*$.
#
# ## In one dimension
#
# A task whose prior mean is off by $D$ deviations adds a multiple of $D^2$ to the bound. After
# $s-1$ tasks, $D^2$ is about $1/(\rho(s-1))$. The sum of $1/s$ is $\log m$.
#
# ## The proof
#
# **One task.** Condition on $\mu_*$, the earlier tasks, and Meta-TS's draw. The prior's error
# $\Delta_s$ is then fixed, and $\mu_s\sim P_*$ is independent of it. So the [wrong-mean
# bound](wrong-mean.ipynb) applies: the task's regret is at most $vT_n+\sqrt{2/\pi}\,vKD_s^2$.
#
# **The size of the error.** Given only the earlier tasks,
# $\Delta_s\sim\mathcal N(0,\alpha v^2\Sigma_{Q,s})$, with $\alpha=1$ for Meta-TSLB and
# $\alpha=2$ for Meta-TS. Put $a=\Lambda\lambda_Q$, so that $\Sigma_Q\preceq a\Sigma_*$. By the
# [contraction](contraction.ipynb), $\Sigma_{Q,s}\preceq w_s\Sigma_*$ with
# $w_s=1/(1/a+(s-1)\rho)$. Hence $D_s^2\le\alpha w_sX_s$, where $X_s$, the squared length of the
# standardised error, is $\chi^2_d$.

# %%
S, R = nb.symmetric("S R")  # R is the root of the error's covariance over v²
(Z,) = nb.vectors("Z")
a, rho, u = sp.symbols("a rho u", positive=True)
w = 1 / (1 / a + u * rho)  # u is s − 1
one.step("Each task obeys the wrong-mean bound", cited("the tower rule"), uses=["wrong-mean"])
one.step(
    "The squared error is at most a multiple of χ²",
    identity((1 / a + u * rho) * w, 1),
    nb.matrix_identity((v * R * Z).T * S.I * (v * R * Z) / v**2, Z.T * (R * S.I * R) * Z),
    cited("R S⁻¹ R ⪯ w I exactly when R² ⪯ w S"),
    uses=["contraction", "lemma-1"],
)

# %% [markdown]
# **The sum over tasks.** The $w_s$ decrease, so their sum is at most the first plus an
# integral, which is $W_m$. Each $X_s$ has mean $d$, and that gives the averaged bound.

# %%
j = sp.Symbol("j", nonnegative=True)  # m − 1
W = a + log(1 + j * rho * a) / rho
one.step(
    "The weights sum to at most W",
    identity(W.subs(j, 0), w.subs(u, 0)),
    identity(W.diff(j), w.subs(u, j)),
    cited("the integral test for a decreasing function"),
)

task, K = (
    mt.get_bound("lemma-2-repaired").formula(),
    nb.definition(mt.get_bound("wrong-mean"), "K"),
)
W_m = W.subs(
    {
        j: m - 1,
        a: lambda_max * lambda_Q,
        rho: nb.definition(mt.get_bound("lemma-4-repaired"), "rho"),
    }
)


def total(alpha, size):
    return m * task + sqrt(2 / pi) * v * K * alpha * size * W_m


one.step(
    "The tasks add to the averaged bound",
    identity(total(1, d), mt.get_bound("theorem-1-repaired").formula()),
)

# %% [markdown]
# **Given $\mu_*$.** Let $\bar X$ be the average of the $X_s$ with weights $w_s$, and
# $\xi=\mathbb E[\bar X\mid\mu_*]$. The learning term given $\mu_*$ is at most
# $\sqrt{2/\pi}\,vK\alpha W_m\xi$. The $X_s$ are dependent, but Jensen's inequality, used once
# for the average and once for the conditional mean, shows that the moment generating function
# of $\xi$ is at most that of $\chi^2_d$. So [the same tail bound](contraction.ipynb#the-radius)
# gives $\xi\le\tau$ with probability at least $1-\delta$.

# %%
tau = nb.definition(mt.get_bound("lemma-4-repaired"), "tau")
one.step(
    "The conditional bound has τ for d",
    identity(total(1, tau), mt.get_bound("theorem-1-repaired", "conditional").formula()),
    cited("Jensen's inequality"),
    uses=["lemma-4-repaired"],
)
two.step(
    "For Meta-TS, α is 2 in both forms",
    identity(total(2, d), mt.get_bound("theorem-2-repaired").formula()),
    identity(total(2, tau), mt.get_bound("theorem-2-repaired", "conditional").formula()),
    uses=["theorem-1-repaired", "lemma-5-repaired"],
)

# %% [markdown]
# **The rate.** With the other symbols fixed, $T_n\le\sqrt d\,S_n=O(\sqrt n)$, $K$ does not
# depend on $n$, $\rho$ tends to 1, and $W_m=O(\log m)$.

# %%
one.remark("The learning term grows like log m", identity(sp.limit(W / log(j), j, oo), 1 / rho))

# %% [markdown]
# ## By hand
#
# Take $d=1$, $k=2$, $m=n=2$, $v=\lambda=\Lambda=\lambda_Q=1$ and $\vartheta=1/2$. Then
# $\rho=1/2$, $K=5/2$, $W_m=1+2\log\frac32$, and $T_n$ is its entry with $\Gamma_n$,
# $\sqrt{2\log3/\log2}$.

# %%
at = dict.fromkeys(["d", "v", "lambda_min", "lambda_max", "lambda_Q"], 1) | {
    "k": 2,
    "m": 2,
    "n": 2,
    "theta": 0.5,
}
by_hand = 2 * np.sqrt(2 * np.log(3) / np.log(2)) + np.sqrt(2 / np.pi) * 2.5 * (
    1 + 2 * np.log(1.5)
)
one.remark("The library agrees", nb.agree(mt.get_bound("theorem-1-repaired")(**at), by_hand))

# %% [markdown]
# ## In simulation
#
# We test both theorems in the standard setting, and on the witness that refutes the printed
# ones, where the repaired bounds hold only by exceeding the trivial bound. [A later
# chapter](regret-against-bounds.ipynb) plots them.

# %%
standard = page.experiment("assumption-1")
narrow = nb.fixed_arms_experiment(
    [[1], [-1]], m=2, n=1000, v=1, Sigma_star=1e-12, Sigma_Q=1e-6, runs=400
)
for claim, name in [(one, "theorem-1-repaired"), (two, "theorem-2-repaired")]:
    claim.simulation(
        "It holds in the standard setting", nb.survives(mt.get_bound(name), standard)
    )
    claim.simulation(
        "It holds on the printed theorems' witness", nb.survives(mt.get_bound(name), narrow)
    )
    claim.simulation(
        "The conditional form holds at δ = 0.2",
        nb.survives(mt.get_bound(name, "conditional"), standard, delta=0.2),
    )

# %% [markdown]
# ## Where the printed theorem is true
#
# We derive Theorem 1 as printed, in either reading, from one more hypothesis:
#
# $$
# \Lambda\le\frac{2k^2d^2\log^2(2d/\delta)}{175\,\pi\,\tau}.
# $$

# %%
ceiling = mt.get_bound("theorem-1-region").hypotheses["the task prior is wide enough"].rhs
example = ceiling.subs({k: 20, d: 5, delta: Rational(1, 100)})

# %%
page.say(rf"""
At $k=20$, $d=5$ and $\delta=0.01$ the right side is {number(example)}. The condition is
sufficient only: with fewer arms and dimensions it is much stricter, and the standard setting
does not meet it.
""")

# %% [markdown]
# Bound (c) of the [one-round lemma](one-round.ipynb), at $z=\sqrt{2\log n}$, sums to half of
# the theorem's first two terms.

# %%
S_n, z = mt.get_bound("lemma-6").formula(), sqrt(2 * log(n))
first_terms = m * v * (S_n * z + n * k * exp(-(z**2) / 2) / sqrt(2 * pi * lambda_min))
region.step(
    "The first terms cover exploration",
    identity(
        2 * first_terms, mt.get_bound("theorem-1").formula("exploration", "exploration tail")
    ),
    uses=["one-round", "lemma-6"],
)

# %% [markdown]
# For the rest, $T_{\mathrm{II}}\le2\lVert h\rVert\le2\Lambda\lVert\Delta_s\rVert/\beta$, and
# $1/\beta\le(\lambda\beta)^{-1/2}$, so a task's sum is at most
# $2\Lambda\lVert\Delta_s\rVert S_n/\sqrt\lambda$. Since $\Sigma_{Q,s}\preceq\Sigma_Q$, we have
# $\lVert\Delta_s\rVert^2\le v^2\lambda_QX_s$. By the argument above with equal weights, the
# mean of $\lVert\Delta_s\rVert$ over tasks, given $\mu_*$, is at most $v\sqrt{\lambda_Q\tau}$
# with probability $1-\delta$. (If regret is conditioned on earlier tasks too, a union bound
# gives the same with probability $1-m\delta$.)
#
# The printed learning term is at least what is left on dropping $u_2$, $\lVert\mu_Q\rVert$ and
# the $\log n$, with the smaller $u_3$. Our sum is below that exactly under the hypothesis.

# %%
L, t, extra = sp.symbols("L t extra", positive=True)  # log(2d/δ), τ, and a slack
ours = m * 2 * lambda_max * v * sqrt(lambda_Q * t) * S_n / sqrt(lambda_min)
kept = (
    2
    * k
    * m
    * sqrt(d * L / (175 * lambda_min))
    * v
    * sqrt(d * lambda_Q * L)
    * S_n
    * sqrt(2 * lambda_max / pi)
)
region.step(
    "The wrong mean costs at most our sum",
    inequality(1 / (lambda_min + j), 1 / sqrt(lambda_min * (lambda_min + j))),
    cited("Jensen's inequality"),
    uses=["one-round", "lemma-4-repaired"],
)

domain = {
    delta: 2 * d * exp(-L),
    lambda_Q: Rational(2, 175) / lambda_min + extra,
    n: 1 + u,
    m: 1 + a,
}
region.step(
    "Both readings of the learning term are at least what is kept",
    *(
        inequality(kept, mt.get_bound("theorem-1", reading).formula("learning"), domain)
        for reading in ("statement", "proof")
    ),
)
largest = 2 * (k * d * L) ** 2 / (175 * pi * t)
region.step(
    "Our sum over what is kept is √(Λ / its limit)",
    identity((ours / kept) ** 2, lambda_max / largest),
    identity(largest.subs({L: log(2 * d / delta), t: tau}), ceiling),
)

# %% [markdown]
# ## How to read it
#
# The repaired theorems replace the printed ones, though no human has refereed them. Their
# learning term is logarithmic in $m$, which supports the paper's view that it is sublinear.
# That term is part of a bound on the whole regret, and not a bound on the excess over OracleTS.
# Meta-TS's bound has twice the term, which does not by itself order the two regrets. Both
# theorems need $4\vartheta(n-1)>\Lambda$, which an arm set that is the same in every round
# never gives when $d\ge2$. The [next chapter](without-assumption-1.ipynb) does without it.
