# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Bounds without Assumption 1
#
# Meta-TSLB [may practically never explore](rates.ipynb#the-smaller-bound), so a useful bound
# for arbitrary arms must change the agent or look at its runs. We give one for forced
# exploration, one for AdaTS, and one along paths.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Rational, exp, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, cited, identity, inequality, number, plots

page = nb.Page(profile)
d, g, m, n, q, v = nb.symbols("d g m n q v")
lambda_max, lambda_min, lambda_Q = nb.symbols("lambda_max lambda_min lambda_Q")
(mu_Q_norm,) = nb.symbols("mu_Q_norm")

forced, ada, path = Claim("forced-exploration"), Claim("ada-ts"), Claim("path-bound")

# %% [markdown]
# All three are averaged over $\mu_*\sim Q$, and use the notation of the [one-round
# lemma](one-round.ipynb).
#
# ## Forced exploration
#
# Let Meta-TSLB spend the first $q$ rounds of each task on pulls whose $\sum bb^\top$ is at
# least $gI$. In the library, `mt.MetaTSLB(model, forced_rounds=q)` pulls the least certain arm
# in those rounds; the $g$ that this achieves depends on the arms, and `mt.check_bound` measures
# it. The regret is at most:

# %%
mt.get_bound("forced-exploration")

# %% [markdown]
# **The expensive rounds.** No round costs more than $2\lVert\mu_s\rVert$, whose mean is at most
# $M$. We charge that for every forced round, and for all of the first $\lceil(d+2)/\rho\rceil$
# tasks. (Charging it for every round of every task is the *trivial bound*, $mnM$.)
#
# **The later tasks.** There $s-1\ge(d+2)/\rho$. By the [contraction](contraction.ipynb),
# $D_s^2\le wX$, with $X\sim\chi^2_d$ and $w=1/(\rho(s-1))\le1/(d+2)$. Since $e^x-1\le xe^x$, we
# have $D\sqrt{e^{D^2}-1}\le D^2e^{D^2/2}$, and
#
# $$
# \mathbb E\big[wXe^{wX/2}\big]=\frac{wd}{(1-w)^{d/2+1}}\le2wd,
# $$
#
# because $(1-w)^{(d+2)/2}\ge1-w(d+2)/2\ge1/2$.

# %%
x, w, t, a = sp.symbols("x w t a", positive=True)
M = 2 * sqrt(mu_Q_norm**2 + v**2 * d * lambda_Q + v**2 * d / lambda_min)
forced.step(
    "A round costs at most M",
    identity(M**2, nb.definition(mt.get_bound("trivial"), "M") ** 2),
    cited("Cauchy–Schwarz and Jensen's inequality"),
)
forced.step("The exponential factor is simplified", inequality(exp(x) - 1, x * exp(x), along=x))
generating = (1 - 2 * t) ** (-d / 2)
forced.step(
    "Its mean under χ²",
    identity(
        w * generating.diff(t).subs(t, w / 2) * (1 - w) ** (d / 2 + 1), w * d, {w: 1 / (1 + a)}
    ),
    cited("the moment generating function of χ²"),
    uses=["contraction"],
)
forced.step(
    "The denominator is at least a half",
    inequality(Rational(1, 2), 1 - w * (d + 2) / 2, {w: 1 / (d + 2 + a)}),
    cited("Bernoulli's inequality"),
)

# %% [markdown]
# **Adding up.** The general [wrong-mean bound](wrong-mean.ipynb) applies to the unforced
# rounds, since forced pulls only add to $B$. The $w$ sum to at most $(1+\log m)/\rho$.

# %%
kappa, Gamma = (nb.definition(mt.get_bound("wrong-mean"), x) for x in ("kappa", "Gamma"))
rho, M = g / (g + lambda_max), nb.definition(mt.get_bound("trivial"), "M")
derived = m * v * sqrt(kappa * n * Gamma) + v * sqrt(n * Gamma) * 2 * d * (1 + log(m)) / rho
derived += n * sp.ceiling((d + 2) / rho) * M + m * q * M
forced.step(
    "The tasks add to the bound",
    identity(derived, mt.get_bound("forced-exploration").formula()),
    cited("the harmonic sum is at most 1 + log m"),
    uses=["wrong-mean"],
)

# %% [markdown]
# ## AdaTS
#
# AdaTS needs no help. Its prior $\mathcal N(\mu_{Q,s},v^2(\Sigma_*+\Sigma_{Q,s}))$ is the exact
# law of $\mu_s$ given the earlier tasks, so $T_{\mathrm{II}}=0$, and its regret is at most:

# %%
mt.get_bound("ada-ts")

# %% [markdown]
# Each squared width is at most $1/\lambda+\lambda_Q$. As in the repaired Lemma 2, they sum over
# a task to at most $c\log\det(I+(\Sigma_*+\Sigma_{Q,s})V)$, where $c$ is $x/\log(1+x)$ at that
# value. The matrix factors as $(I+\Sigma_{Q,s}J)(I+\Sigma_*V)$, and the first factor is
# $\Sigma_{Q,s}\Sigma_{Q,s+1}^{-1}$. So those determinants telescope over the tasks, to
# $\det(\Sigma_Q\Sigma_{Q,m+1}^{-1})\le\det(I+m\Sigma_Q\Sigma_*^{-1})\le(1+m\Lambda\lambda_Q)^d$.
# Then bound (a) is summed over all $mn$ rounds at once.

# %%
S, C, V, G = nb.symmetric("S C V G")
J, one = S.I - (S * V * S + S).I, nb.identity_matrix
ada.step(
    "The prior is the true predictive law",
    cited("a sum of independent normals is normal"),
    uses=["lemma-1", "one-round"],
)
ada.step(
    "The determinant factors, and one factor telescopes",
    nb.matrix_identity(one + (S + C) * V, (one + C * J) * (one + S * V), where={V: G - S.I}),
    nb.matrix_identity(one + C * J, C * (C.I + J)),
    cited("determinants multiply, and respect the semidefinite order"),
    uses=["contraction"],
)
widest = 1 / lambda_min + lambda_Q
information = m * d * log(1 + n / (d * lambda_min)) + d * log(1 + m * lambda_max * lambda_Q)
ada.step(
    "The rounds add to the bound",
    identity(
        v * sqrt(kappa * m * n * widest / log(1 + widest) * information),
        mt.get_bound("ada-ts").formula(),
    ),
    cited("Cauchy–Schwarz"),
    uses=["lemma-2-repaired"],
)

# %% [markdown]
# ## The path bound
#
# Bound (a) and the first form of bound (e) need neither Assumption 1 nor short contexts.
# Averaging them over histories, the regret of Meta-TSLB or Meta-TS is at most
#
# $$
# \sum_{s,t}\Big(v\sqrt{\kappa\,\mathbb Es_{A}^2}+\mathbb E\big[(\max_ib_i^\top h-\min_ib_i^\top h)\operatorname{erf}(D_t/\sqrt8)\big]\Big).
# $$
#
# This is a valid bound but not a closed form. We estimate its expectations from simulated runs,
# so it comes with an interval, and a downward bias from the root. Both are unreliable if a very
# uncertain arm is pulled in only a few runs of each round.

# %%
path.step(
    "The one-round lemma is averaged and summed",
    cited("the tower rule, and Jensen's inequality for the root"),
    uses=["one-round"],
)

one_round = nb.fixed_arms_experiment([[1], [-1]], m=1, n=1, v=3, Sigma_star=1 / 4, runs=2)
path.remark(
    "By hand, one round from the true prior gives v/√λ",
    nb.agree(sum(nb.path_bound(one_round, "OracleTS")), [3 / 2] * 2),
)

# %% [markdown]
# ## In simulation
#
# We return to the problem on which Meta-TSLB never explores: arms $1$ and $0$, $\mu_Q=-1$,
# $\Sigma_Q=1$ and $\Sigma_*=0.01$. There we force 20 rounds a task.

# %%
stuck = nb.fixed_arms_experiment(
    [[1], [0]], m=20, n=200, v=1, Sigma_star=0.01, mu_Q=-1, runs=page.size(1000, 400)
)
forced.simulation(
    "It holds there", nb.survives(mt.get_bound("forced-exploration"), stuck, q=20)
)
ada.simulation("It holds there", nb.survives(mt.get_bound("ada-ts"), stuck))

compared = stuck.replace(
    agents=["OracleTS", "MetaTSLB", "MetaTSLB, forced", "AdaTS"],
    agent={"MetaTSLB, forced": {"rule": "MetaTSLB", "forced_rounds": 20}},
)
regret = mt.simulate(compared)["regret"]
along_paths = sum(nb.path_bound(stuck))
path.simulation(
    "Regret less the bound is negative there",
    nb.mean_at_most(regret.sel(agent="MetaTSLB").sum("task") - along_paths, 0),
)

# %% tags=["hide-input"]
values = nb.symbol_values(compared.replace(agents=["MetaTSLB, forced"])) | {"q": 20}
bounds = {
    "MetaTSLB": ("path", nb.estimate(along_paths)),
    "MetaTSLB, forced": ("forced exploration", mt.get_bound("forced-exploration")(**values)),
    "AdaTS": ("AdaTS", mt.get_bound("ada-ts")(**values)),
}
page.table(
    {
        "Agent": plots.label(agent),
        "Regret": nb.estimate(regret.sel(agent=agent).sum("task")),
        "Bound": name,
        "Its value": value,
    }
    for agent, (name, value) in bounds.items()
)

# %% [markdown]
# ## How to read it

# %%
trivial = mt.get_bound("trivial")(**values)
page.say(f"""
Forcing guarantees that the agent learns, but forced pulls are costly: here they cost more than
they save, and the bound does not beat the trivial one, which is {number(trivial)}. It is of use
only when $m$ and $n$ are large. AdaTS does far better here, and has the simplest guarantee in
this book.
""")
