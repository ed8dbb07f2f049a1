# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the paper says about its bounds
#
# The paper says that Theorem 1's formula has the advertised order, that its learning term is
# sublinear in $m$, and that it is smaller than Theorem 2's. It also calls the oracle optimal.
# We take these in turn.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import stats
from sympy import erf, exp, log, oo, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, exact, identity, inequality, number, plots

page = nb.Page(profile)
d, delta, k, m, n, theta, v = nb.symbols("d delta k m n theta v")
lambda_max, lambda_min, lambda_Q = nb.symbols("lambda_max lambda_min lambda_Q")
growth, sublinear = Claim("growth-rate"), Claim("sublinear-in-m")
smaller, optimal, beats = (
    Claim("smaller-bound"),
    Claim("oracle-optimal"),
    Claim("beats-meta-ts"),
)

# %% [markdown]
# The first three claims concern the printed formulas, and can be judged whether or not those
# bound the regret.
#
# ## The order of growth
#
# The abstract gives $O((m+\log m)\sqrt{n\log n})$, which is $O(m\sqrt{n\log n})$. The formula
# is a sum of terms, each a function of $m$ times a function of $n$. It is linear in $m$ and
# $\log m$, so it is enough to find the limits in $n$ of the two coefficients, with every other
# symbol fixed.

# %%
theorem_1 = mt.get_bound("theorem-1")
a, L, log_m = sp.symbols("a L log_m", positive=True)
floor = nb.definition(theorem_1, "floor")
domain = {lambda_Q: floor / lambda_min + a, delta: 2 * d * exp(-L)}
first = theorem_1.formula().subs(domain)
linear = first.subs(log(m), log_m)
limits = [sp.limit(sp.expand(linear.diff(x) / sqrt(n * log(n))), n, oo) for x in (m, log_m)]
growth.mend(
    "Both coefficients grow like √(n log n)",
    identity(linear, m * linear.diff(m) + log_m * linear.diff(log_m)),
    *(
        exact(limit.subs(dict.fromkeys(limit.free_symbols, 1)), "<", oo, show=False)
        for limit in limits
    ),
    *(inequality(0, limit, strict=True) for limit in limits),
)

# %% [markdown]
# The fixed symbols include $\vartheta$ and $\delta$. To keep the probability $1-(m+1)\delta$
# away from zero, $\delta$ must fall like $1/m$, which costs a further $\log m$.
#
# The paper calls its rate an improvement on the $O(m\sqrt{n\log n}+\sqrt m\,n^2\sqrt{\log n})$
# of {cite:t}`kveton2021` for Gaussian bandits. As expressions, it is. But a Gaussian bandit has
# the same $k=d\ge2$ arms in every round, so [$\vartheta$ is at most
# $\Lambda/(4(n-1))$](assumption-1.ipynb). On those problems the formula grows like
# $mn\sqrt{\log n}$, and neither bound is always the smaller.

# %%
fixed_arms = first.subs(theta, lambda_max / (4 * (n - 1)))
fixed_arms = fixed_arms.subs(dict.fromkeys(fixed_arms.free_symbols - {n}, 2))
growth.remark(
    "The order is still √(n log n) on Gaussian bandits",
    exact(
        sp.limit(fixed_arms / sqrt(n * log(n)), n, oo),
        "<",
        oo,
        what="the limit of the formula over √(n log n)",
    ),
)

# %% [markdown]
# ## Sublinear in $m$
#
# The paper describes its last two terms as the cost of learning $P_*$, sublinear in $m$. They
# contain $m\,u_3$ and $4mkv(\cdots)$, so their ratio to $m$ has a positive limit, for all values
# of the other symbols. We evaluate it in the [standard
# setting](assumption-1.ipynb#the-standard-setting).

# %%
experiment = page.experiment("assumption-1")
values = nb.symbol_values(experiment) | {"delta": 0.001}
cost = theorem_1.formula("learning", "learning tail")
slope = cost.subs(log(m), 0) / m  # log(m)/m tends to zero
point = {x: sp.nsimplify(values[x.name], rational=True) for x in cost.free_symbols}
sublinear.remark(
    "The limit is positive for all values",
    inequality(0, slope, domain | {n: 1 + a}, strict=True),
)
sublinear.witness(
    "The cost per task tends to zero",
    nb.meets(theorem_1, point, experiment),
    exact(slope.subs(point), "==", 0, what="the limit of the last two terms over $m$"),
)

exploring = theorem_1.formula("exploration", "exploration tail") / m

# %%
page.say(rf"""
That limit is {number((slope / exploring).subs(point))} times the first two terms' cost per
task, so the formula does not show that Meta-TSLB is near-optimal for large $m$. The claim is
about the formula; when $4\vartheta(n-1)>\Lambda$, [the repaired
theorem](repaired-theorems.ipynb) does have a learning term of order $\log m$.
""")

# %% [markdown]
# ## The smaller bound
#
# Theorems 1 and 2 differ only in their learning terms, and there by the factor
# $2\sqrt{\log(4d/\delta)/\log(2d/\delta)}$, which exceeds 1. This uses the product reading of
# Theorem 2.

# %%
second = mt.get_bound("theorem-2").formula().subs(domain)
learning, factor = (theorem_1.formula("learning").subs(domain), 2 * sqrt((L + log(2)) / L))
smaller.mend(
    "The learning term is positive, and is multiplied by more than 1",
    identity(second - first, learning * (factor - 1)),
    inequality(0, learning, {m: exp(log_m), n: 1 + a}, strict=True),
    inequality(1, factor, strict=True),
)

# %% [markdown]
# A smaller upper bound does not imply a smaller regret, and the paper claims the latter only of
# its experiments. The stronger reading, that Meta-TSLB *always* beats Meta-TS, is **ours**, and
# it is false. Take arms $1$ and $0$, $\mu_Q=-1$, $\Sigma_Q=1$, $\Sigma_*=0.01$ and $v=1$.
# Meta-TSLB starts ten prior deviations below zero, never tries arm 1, and so never learns that
# $\mu_*$ may be positive.

# %%
stuck = nb.fixed_arms_experiment(
    [[1], [0]], m=20, n=200, v=1, Sigma_star=0.01, mu_Q=-1, runs=page.size(1000, 400)
)
totals = mt.simulate(stuck)["regret"].sum("task")
beats.remark(
    "Our stronger reading: it wins on this problem too",
    nb.mean_at_most(totals.sel(agent="MetaTSLB") - totals.sel(agent="MetaTS"), 0),
)

# An agent that never tries arm 1 loses the positive part of each task's μ.
spread = np.sqrt(1.01)
never = 20 * 200 * (spread * stats.norm.pdf(1 / spread) - stats.norm.sf(1 / spread))
beats.remark(
    "Meta-TSLB's regret is that of never trying",
    nb.matches(totals.sel(agent="MetaTSLB"), never),
)
page.table(
    {"Agent": plots.label(name), "Total regret": nb.estimate(totals.sel(agent=name))}
    for name in stuck.agents
)

# %% [markdown]
# ## Is the oracle optimal?
#
# Theorem 1's proof calls Thompson sampling with the true prior the optimal policy, and Section
# VI says that its regret is the lowest possible. Both are asides: it is the right benchmark,
# and no result depends on its being more. But it is not optimal. With one round, arms $\pm1$ and
# $\mu\sim\mathcal N(1,1)$, pulling $+1$ earns 1, while Thompson sampling pulls $-1$ with
# probability $\Phi(-1)$.

# %%
one_round = nb.fixed_arms_experiment(
    [[1], [-1]], m=1, n=1, v=1, Sigma_star=1, mu_star=1, agents=["OracleTS"], runs=2000
)
point = {n: 1, k: 2, v: 1, lambda_min: 1, theta: 1, delta: 1}
earns = erf(1 / sqrt(2))
optimal.witness(
    "It earns as much as the greedy pull",
    nb.meets(mt.get_bound("lemma-2"), point, one_round),
    exact(earns, ">=", 1, what="what Thompson sampling earns"),
    instance="The prior mean is 1, so always pulling the first arm earns 1.",
)
played = nb.trace(one_round).squeeze()
optimal.remark("The simulator agrees", nb.matches(abs(played["mu"]) - played["regret"], earns))
