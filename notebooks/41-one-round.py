# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One round, and Lemma 2 repaired
#
# Every repaired regret bound comes from one lemma about a single round. Summed with the true
# prior, it gives a Lemma 2 that is free of $\delta$, with or without Assumption 1.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import erf, erfc, exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, cited, identity, inequality, plots

page = nb.Page(profile)
d, delta, k, lambda_min, n, v = nb.symbols("d delta k lambda_min n v")

lemma, claim = Claim("one-round"), Claim("lemma-2-repaired")

# %% [markdown]
# We claim no novelty for this part of the book. Its tools are standard. Bounds for a
# misspecified prior are also the subject of {cite:t}`simchowitz2021` and {cite:t}`peleg2021`,
# and bounds for a learned one of {cite:t}`kveton2021` and {cite:t}`basu2021`. Throughout,
# $k\ge2$, and the contexts are fixed in advance.
#
# ## The statement
#
# Let $\mu\sim\mathcal N(\mu_*,v^2\Sigma_*)$. Thompson sampling uses the true covariance, and a
# prior mean $\mu_*+\Delta$ that is independent of $\mu$. Fix $\Delta$, a round and its history.
# The true posterior is $\mathcal N(\nu,v^2B^{-1})$, and the agent samples from
# $\mathcal N(\nu+h,v^2B^{-1})$. Write
#
# $$
# \begin{gathered}
# h=B^{-1}\Sigma_*^{-1}\Delta,\qquad D^2=\frac{\Delta^\top\Sigma_*^{-1}\Delta}{v^2},\qquad D_t^2=\frac{h^\top Bh}{v^2},\qquad\beta=\lambda_{\min}(B),\\
# s_i^2=b_i^\top B^{-1}b_i,\qquad\bar s=\max_is_i,\qquad\kappa=\min\{d,\;2+2\log(k/2)\}.
# \end{gathered}
# $$
#
# Then $D_t^2\le D^2\min(1,\Lambda/\beta)$, and the round's expected regret is at most
# $T_{\mathrm I}+T_{\mathrm{II}}$, where, with $A$ the pulled arm and $\phi$ the normal density,
#
# | | Bound | Used for |
# |---|---|---|
# | (a) | $T_{\mathrm I}\le v\sqrt{\kappa\,\mathbb E s_A^2}$ | bounds without Assumption 1 |
# | (b) | $T_{\mathrm I}\le v\bar s\sqrt{2\log k}$ | bounds with it |
# | (c) | $T_{\mathrm I}\le v\bar s\,(z+k\phi(z))$ for any $z\ge0$ | comparison with the paper |
# | (d) | $T_{\mathrm{II}}\le vD_t\sqrt{e^{D_t^2}-1}\sqrt{\mathbb E s_A^2}$ | bounds without Assumption 1 |
# | (e) | $T_{\mathrm{II}}\le(\max_ib_i^\top h-\min_ib_i^\top h)\operatorname{erf}(D_t/\sqrt8)\le\sqrt{2/\pi}\,v\bar sD_t^2$ | bounds with it |
#
# ## In one dimension
#
# $T_{\mathrm I}$ is the price of not knowing $\mu$. $T_{\mathrm{II}}$ is a further charge for
# the wrong mean. The agent errs on that account with probability about $D_t$, and only when the
# arms are within about $D_t$ widths of each other. So $T_{\mathrm{II}}$ is of *second* order.
# The regret itself can change at first order, but the bounds on $T_{\mathrm I}$ hold for every
# $h$, and absorb that.
#
# ## The proof
#
# **The shift.** The pulls depend only on what was seen, so both posteriors are the usual ones,
# and their means differ by $h$. For $D_t$, note that $B\succeq\Sigma_*^{-1}$ gives $D_t\le D$,
# and $B\succeq\beta I$ gives
# $v^2D_t^2\le\lVert\Sigma_*^{-1}\Delta\rVert^2/\beta\le v^2D^2\Lambda/\beta$.

# %%
S, B = nb.symmetric("S B")
star, Delta, Y, nu, W, h, best, pulled = nb.vectors("star Delta Y nu W h best pulled")
shift = B.I * S.I * Delta
lemma.step(
    "The agent's posterior is the true one, shifted",
    nb.matrix_identity(B.I * (S.I * (star + Delta) + Y) - B.I * (S.I * star + Y), shift),
    cited("Gaussian conjugacy"),
)
lemma.step(
    "The shift shrinks as B grows",
    nb.matrix_identity(shift.T * B * shift, (S.I * Delta).T * B.I * (S.I * Delta)),
    nb.matrix_identity((S.I * Delta).T * S * (S.I * Delta), Delta.T * S.I * Delta),
    cited("inversion reverses the semidefinite order"),
)

# %% [markdown]
# **The split.** Take one $W\sim\mathcal N(0,v^2B^{-1})$. Let $A^*$ maximise $b^\top(\nu+W)$ and
# $A$ maximise $b^\top(\nu+h+W)$; these have the laws of the best arm and of the pulled arm. The
# agent's draw is independent of $\mu$, so the regret is
# $\mathbb E[b_{A^*}^\top(\nu+W)]-\mathbb E[b_A^\top\nu]$. Since $A$ is the better arm at
# $\nu+h+W$, this is at most
#
# $$
# \underbrace{\mathbb E[b_A^\top W]}_{T_{\mathrm I}}+\underbrace{(\mathbb Eb_A-\mathbb Eb_{A^*})^\top h}_{T_{\mathrm{II}}}.
# $$

# %%
margin = (pulled - best).T * (nu + h + W)  # not negative, by the choice of A
lemma.step(
    "Regret is the two terms, less a non-negative margin",
    nb.matrix_identity(
        best.T * (nu + W) - pulled.T * nu, pulled.T * W + (pulled - best).T * h - margin
    ),
)

# %% [markdown]
# **Bound (a).** Write $b_i^\top W=vs_iZ_i$, where each $Z_i$ is standard normal (or 0, if
# $b_i=0$). By Cauchy–Schwarz,
# $T_{\mathrm I}\le v\sqrt{\mathbb Es_A^2\;\mathbb E\max_i(Z_i)_+^2}$. That maximum is at most
# $W^\top BW/v^2$, whose mean is $d$. It also exceeds $u$ with probability at most
# $\min(1,\frac k2e^{-u/2})$, and this integrates to $2+2\log(k/2)$.

# %%
u, z, t, x = sp.symbols("u z t x", positive=True)
turn = 2 * log(k / 2)
lemma.step(
    "The maximum's mean is at most d", cited("Cauchy–Schwarz, and the mean of a χ² variable")
)
lemma.step(
    "It is also at most 2 + 2 log(k/2)",
    identity(k / 2 * exp(-turn / 2), 1),
    identity(turn + sp.integrate(k / 2 * exp(-u / 2), (u, turn, oo)), 2 + 2 * log(k / 2)),
    cited("P(Z > x) ≤ exp(−x²/2)/2 for x ≥ 0, and the union bound"),
)

# %% [markdown]
# **Bounds (b) and (c).** $T_{\mathrm I}$ is at most the mean of $\max_ib_i^\top W$. For any
# $t>0$, Jensen's inequality bounds that by $v\bar s\,(\log k/t+t/2)$; take $t=\sqrt{2\log k}$.
# Alternatively, $\max_i(Z_i)_+\le z+\sum_i(Z_i-z)_+$, and each positive part has a mean below
# $\phi(z)$.


# %%
def phi(y):
    return exp(-(y**2) / 2) / sqrt(2 * pi)


real = sp.Symbol("y", real=True)
lemma.step(
    "The mean of a maximum of Gaussians",
    identity(sp.integrate(exp(t * real) * phi(real), (real, -oo, oo)), exp(t**2 / 2)),
    identity((u / t + t / 2).subs(t, sqrt(2 * u)), sqrt(2 * u)),
    cited("Jensen's inequality"),
)
lemma.step(
    "The mean of a positive part",
    identity(sp.integrate((x - z) * phi(x), (x, z, oo)), phi(z) - z * erfc(z / sqrt(2)) / 2),
)

# %% [markdown]
# **Bound (d).** Let $L$ be the density of the true posterior with respect to the agent's. Both
# arms are the same function of a sample, so $T_{\mathrm{II}}=\mathbb E[(1-L)\,b_A^\top h]$
# under the agent's law. Now $|b_i^\top h|\le vs_iD_t$, and $\mathbb E(1-L)^2=e^{D_t^2}-1$.
# After whitening, the two laws differ by $D_t$ along one axis, so one dimension is enough to
# compute this.

# %%
lemma.step(
    "The likelihood ratio has second moment exp(D²)",
    identity(phi(real) ** 2 / phi(real - x), exp(x**2) * phi(real + x)),
    cited("Cauchy–Schwarz, in the metric of B and then over the sample"),
)

# %% [markdown]
# **Bound (e).** The laws of $A$ and $A^*$ are no further apart than the two posteriors, whose
# total variation is $\operatorname{erf}(D_t/\sqrt8)\le D_t/\sqrt{2\pi}$. Two means of
# $b_i^\top h$ differ by at most that times its range, and the range is at most $2v\bar sD_t$.

# %%
total_variation = sp.integrate(phi(real) - phi(real - x), (real, -oo, x / 2))
lemma.step(
    "The total variation between shifted normals",
    identity(total_variation, erf(x / sqrt(8))),
    inequality(erf(x / sqrt(8)), x / sqrt(2 * pi), along=x),
    identity(2 * x * x / sqrt(2 * pi), sqrt(2 / pi) * x**2),
    cited("the data-processing inequality"),
)

# %% [markdown]
# ## Lemma 2, repaired
#
# With the true prior, $T_{\mathrm{II}}=0$. For contexts of length at most 1, the regret in a
# task is then at most:

# %%
mt.get_bound("lemma-2-repaired")

# %% [markdown]
# The entry of $T_n$ with $\Gamma_n$ does not need Assumption 1. In fact
# $\mathbb E\sum_tT_{\mathrm I}\le vT_n$ whatever the prior mean, which later chapters use.
#
# **Without the assumption.** Each $s_{A_t}^2$ is at most $1/\lambda$, and $x/\log(1+x)$
# increases, so $s_{A_t}^2\le c\log(1+s_{A_t}^2)$, where $c$ is that ratio at $x=1/\lambda$.
# Each pull multiplies $\det B$ by $1+s_{A_t}^2$. So the logarithms sum to
# $\log\det(I+\Sigma_*V)$, which is at most $d\log(1+n/(d\lambda))$, as the trace of $\Sigma_*V$
# is at most $n/\lambda$. Hence $\sum_ts_{A_t}^2\le\Gamma_n$ on every path. In (a) the mean is
# given the history; Cauchy–Schwarz over rounds and histories gives
# $\mathbb E\sum_tT_{\mathrm I}\le v\sqrt{\kappa n\,\mathbb E\sum_ts_{A_t}^2}\le v\sqrt{\kappa n\Gamma_n}$.

# %%
slope_sign = sp.diff(x / log(1 + x), x) * log(1 + x) ** 2
claim.step("x / log(1 + x) increases", inequality(0, sp.simplify(slope_sign), along=x))
Gamma = (1 / lambda_min) / log(1 + 1 / lambda_min) * d * log(1 + n / (lambda_min * d))
kappa = sp.Min(d, 2 + 2 * log(k / 2))
claim.step(
    "The squared widths sum to at most Γ",
    identity(Gamma, nb.definition(mt.get_bound("lemma-2-repaired"), "Gamma")),
    cited("the matrix determinant lemma, and the inequality of arithmetic and geometric means"),
)
claim.step(
    "Bound (a) sums to the entry with Γ",
    identity(
        v * sqrt(kappa * n * Gamma), mt.get_bound("lemma-2-repaired", "general").formula()
    ),
    cited("Cauchy–Schwarz over the rounds"),
    uses=["one-round"],
)

# %% [markdown]
# **With it.** By Eq. 3, $\bar s\le\beta^{-1/2}$. Bounds (a) and (b) give
# $T_{\mathrm I}\le v\sqrt{\min(d,2\log k)/\beta}$, and Lemma 6 sums this.

# %%
S_n = mt.get_bound("lemma-6").formula()
both = sp.Min(sqrt(kappa * n * Gamma), sqrt(sp.Min(d, 2 * log(k))) * S_n)
claim.step(
    "Lemma 6 gives the other entry",
    identity(v * both, mt.get_bound("lemma-2-repaired").formula()),
    uses=["one-round", "lemma-6"],
)

halved = v * S_n * z + n * k * v * phi(z) / sqrt(lambda_min)
claim.remark(
    "Bound (c) gives the printed Lemma 2 with both terms halved",
    identity(2 * halved, mt.get_bound("lemma-2").formula(), {delta: exp(-(z**2) / 2)}),
)

# %% [markdown]
# ## By hand
#
# With $d=n=1$ and arms $\pm1$ about a zero mean, the agent guesses, and its regret is
# $\mathbb E|\mu|=\sqrt{2/\pi}\,v/\sqrt\lambda$. The bound is $v/\sqrt\lambda$, so its constant
# cannot be lowered by more than about a fifth.

# %%
claim.remark(
    "The library agrees",
    nb.agree(
        mt.get_bound("lemma-2-repaired")(d=1, n=1, k=2, v=3, lambda_min=4, theta=1), 3 / 2
    ),
)

# %% [markdown]
# ## In simulation

# %%
experiment = page.experiment("assumption-1").replace(
    tasks=1, runs=page.size(1000, 200), agents=["OracleTS"]
)
claim.simulation(
    "It holds in the standard setting",
    nb.survives(mt.get_bound("lemma-2-repaired"), experiment),
)
horizons = [2, 5, 10, 20, 50, 100, 200, 500, 1000]
regret = mt.simulate(experiment.replace(sweep={"rounds": horizons}))["regret"].squeeze()

# %% tags=["hide-input"]
points = [nb.symbol_values(experiment.replace(rounds=t)) | {"delta": 1 / t} for t in horizons]
curves = {
    label: [mt.get_bound(name)(**at) for at in points]
    for label, name in [("printed", "lemma-2"), ("repaired", "lemma-2-repaired")]
}
drawing, axes = plots.figure()
plots.against_bounds(axes, horizons, nb.estimate(regret.T), "OracleTS", curves)
axes.set(xlabel="rounds", ylabel="regret in one task", xscale="log")
axes.legend()
page.figure(
    drawing,
    "lemma-2-repaired",
    f"Regret with the true prior over {experiment.runs:,} runs of the standard setting, and the two forms of Lemma 2.",
    alt="The repaired bound lies between the printed bound and the simulated regret.",
)

# %% [markdown]
# ## How to read it
#
# The bound is closest for short tasks. For long ones it keeps growing like $\sqrt n$, while the
# regret here grows more slowly: the bound charges every round for the posterior's full width,
# even after the best arm is clear.
