# %% [markdown]
# # What the paper says about its bounds
#
# The paper says that Theorem 1's formula has the advertised order, that this improves on an
# earlier bound for Gaussian bandits, that its learning term is sublinear in $m$, and that it is
# smaller than Theorem 2's. It also calls the oracle optimal. We take these in turn.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import stats
from sympy import erf, exp, log, oo, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Claim,
    exact,
    identity,
    inequality,
    number,
    plots,
)

page = nb.Page(profile)
d, delta, k, m, n, theta, v = nb.symbols("d delta k m n theta v")
lambda_max, lambda_min, lambda_Q = nb.symbols(
    "lambda_max lambda_min lambda_Q"
)
growth, sublinear = Claim("growth-rate"), Claim("sublinear-in-m")
improves = Claim("gaussian-bandits")
smaller, optimal, beats = (
    Claim("smaller-bound"),
    Claim("oracle-optimal"),
    Claim("beats-meta-ts"),
)

# %% [markdown]
# The first four claims concern the printed formulas, and can be judged whether or not those
# bound the regret.
#
# ## The order of growth
#
# The abstract gives $O((m+\log m)\sqrt{n\log n})$, which is $O(m\sqrt{n\log n})$. Put $X=\sqrt{n-1}$ and
# $Y=\sqrt{\log n}$, and fix every symbol but $m$ and $n$. The formula is linear in $m$ and $\log m$, and of degree one
# in each of $X$ and $Y$, so it has that order.

# %%
theorem_1 = mt.get_bound("theorem-1")
a, L, log_m, X, Y = sp.symbols("a L log_m X Y", positive=True)
floor = nb.definition(theorem_1, "floor")
domain = {lambda_Q: floor / lambda_min + a, delta: 2 * d * exp(-L)}
first = theorem_1.formula().subs(domain)
linear = first.subs({log(m): log_m, log(n): Y**2}).subs(n, 1 + X**2)
growth.mend(
    "Its largest term is a multiple of m√(n log n)",
    identity(linear, m * linear.diff(m) + log_m * linear.diff(log_m)),
    *(identity(linear.diff(x, 2), 0) for x in (m, log_m, X, Y)),
    inequality(0, linear.diff(m, X, Y), strict=True),
)

# %% [markdown]
# The fixed symbols include $\vartheta$ and $\delta$. To keep the probability $1-(m+1)\delta$
# away from zero, $\delta$ must fall like $1/m$, which costs a further $\log m$.
#
# ## Fixed arms
#
# The paper calls its rate an improvement on the $O(m\sqrt{n\log n}+\sqrt m\,n^2\sqrt{\log n})$
# of [Kveton et al. (2021)](../paper/references.bib#kveton2021) for Gaussian bandits. As expressions, it is. But a Gaussian bandit has
# the same $k=d\ge2$ arms in every round, and then $\vartheta$ cannot be held fixed.
#
# Let one arm $b$ be pulled in every round. Assumption 1 covers that sequence, and in a Gaussian
# bandit Thompson sampling plays it with positive probability. Since $d\ge2$, some unit vector $x$
# is at right angles to $b$, and so
#
# $$
# 4\vartheta(n-1)\le\lambda_{\min}(B(n))\le x^\top B(n)x=x^\top B(1)x\le\Lambda.
# $$


# %% tags=["hide-input"]
def one_arm_for_ever(rng, d, n, condition):
    rotation = np.linalg.qr(rng.normal(size=(d, d)))[0]
    B_1 = rotation * np.geomspace(1, condition, d) @ rotation.T
    b = rng.normal(size=d)
    B_n = B_1 + (n - 1) * np.outer(b, b) / (b @ b)
    return {
        "least": np.linalg.eigvalsh(B_n)[0],
        "lambda_max": np.linalg.eigvalsh(B_1)[-1],
        "d": d,
    }


one_arm = nb.Family(
    "one arm pulled up to 10,000 times, with d ≤ 5",
    one_arm_for_ever,
    {"d": (1, 5), "n": (2, 10_000), "condition": (1.0, 100.0)},
)

# %%
unlearned = nb.Fact(
    "one-arm-for-ever",
    nb.quantity("least", r"\lambda_{\min}(B(1)+(n-1)bb^\top)"),
    "<=",
    lambda_max,
    source="the Rayleigh quotient at right angles to the arm",
    families=[one_arm],
    hypotheses={"d is at least 2": d >= 2},
)
page.state(unlearned)
improves.remark("Fixed arms leave a direction unlearned", unlearned)

# %% [markdown]
# The formula is at least its first term, which falls as $\vartheta$ rises. So for every valid
# $\vartheta$ it is at least $4mv(n-1)\sqrt{2\log n/\Lambda}$. That is of a larger order than the earlier
# bound whenever $m$ grows faster than $n^2$. For an exact instance, take the two-armed Gaussian
# bandit with $\Sigma_*=\Sigma_Q=I$ and $v=1$, and let $m=n^4$.

# %%
j, spare = sp.symbols("j spare", nonnegative=True)
largest = lambda_max / (4 * (n - 1))
first_term = theorem_1.formula("exploration")
at_least = 4 * m * v * (n - 1) * sqrt(2 * log(n) / lambda_max)
earlier = m * sqrt(n * log(n)) + sqrt(m) * n**2 * sqrt(log(n))
ratio = (at_least / earlier).subs({m: n**4, v: 1, lambda_max: 1})
gaussian = nb.fixed_arms_experiment(np.eye(2), m=2, n=9, v=1, Sigma_star=1)
B_n = sp.eye(2) + (n - 1) * sp.diag(1, 0)
improves.witness(
    "The formula is at most a constant times the earlier bound",
    nb.every(
        nb.meets(theorem_1, {delta: sp.Rational(1, 100)}, gaussian),
        identity(
            (B_n - sp.eye(2)).det(), 0
        ),  # so its least eigenvalue is at most 1
        inequality(
            at_least,
            first_term.subs(theta, largest / (1 + spare)),
            {n: 2 + j},
        ),
    ),
    identity(sp.Limit(ratio / sqrt(n), n, oo), 0),
    instance="With $m=n^4$, the ratio of that lower value to the earlier bound, divided by "
    r"$\sqrt n$, would have to tend to zero.",
)
improves.remark(
    "At n = 9 the library finds that largest ϑ",
    nb.agree(
        nb.theta_range_of(gaussian).upper,
        largest.subs({lambda_max: 1, n: 9}),
    ),
)

# %% [markdown]
# For a fixed number of tasks the formula, of order $n\sqrt{\log n}$ here, is still below the earlier
# bound. But so is the [trivial bound](61-regret-against-bounds.py#The-trivial-bound), of order $n$.

# %% [markdown]
# ## Sublinear in $m$
#
# The paper describes its last two terms as the cost of learning $P_*$, sublinear in $m$. They
# contain $m\,u_3$ and $4mkv(\cdots)$, so their ratio to $m$ has a positive limit, for all values
# of the other symbols. We evaluate it in the [standard
# setting](32-assumption-1.py#The-standard-setting).

# %%
experiment = page.experiment("assumption-1")
values = nb.symbol_values(experiment) | {"delta": 0.001}
cost = theorem_1.formula("learning", "learning tail")
slope = cost.subs(log(m), 0) / m  # log(m)/m tends to zero
point = {
    x: sp.nsimplify(values[x.name], rational=True)
    for x in cost.free_symbols
}
sublinear.remark(
    "The limit is positive for all values",
    inequality(0, slope, domain | {n: 1 + a}, strict=True),
)
sublinear.witness(
    "The cost per task tends to zero",
    nb.meets(theorem_1, point, experiment),
    exact(
        slope.subs(point),
        "==",
        0,
        what="the limit of the last two terms over $m$",
    ),
)

exploring = theorem_1.formula("exploration", "exploration tail") / m

# %%
page.say(rf"""
That limit is {number((slope / exploring).subs(point))} times the first two terms' cost per
task, so the formula does not show that Meta-TSLB is near-optimal for large $m$. The claim is
about the formula; when $4\vartheta(n-1)>\Lambda$, [the repaired
theorem](44-repaired-theorems.py) does have a learning term of order $\log m$.
""")

# %% [markdown]
# ## The smaller bound
#
# Theorems 1 and 2 differ only in their learning terms, and there by the factor
# $2\sqrt{\log(4d/\delta)/\log(2d/\delta)}$, which exceeds 1. This uses the product reading of
# Theorem 2.

# %%
second = mt.get_bound("theorem-2").formula().subs(domain)
learning, factor = (
    theorem_1.formula("learning").subs(domain),
    2 * sqrt((L + log(2)) / L),
)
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
    [[1], [0]],
    m=20,
    n=200,
    v=1,
    Sigma_star=0.01,
    mu_Q=-1,
    runs=page.size(1000, 400),
)
totals = mt.simulate(stuck)["regret"].sum("task")
beats.remark(
    "Our stronger reading: it wins on this problem too",
    nb.mean_at_most(
        totals.sel(agent="MetaTSLB") - totals.sel(agent="MetaTS"), 0
    ),
)

# An agent that never tries arm 1 loses the positive part of each task's μ.
spread = np.sqrt(1.01)
never = (
    20
    * 200
    * (spread * stats.norm.pdf(1 / spread) - stats.norm.sf(1 / spread))
)
beats.remark(
    "Meta-TSLB's regret is that of never trying",
    nb.matches(totals.sel(agent="MetaTSLB"), never),
)
page.table(
    {
        "Agent": plots.label(name),
        "Total regret": nb.estimate(totals.sel(agent=name)),
    }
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
    [[1], [-1]],
    m=1,
    n=1,
    v=1,
    Sigma_star=1,
    mu_star=1,
    agents=["OracleTS"],
    runs=2000,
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
optimal.remark(
    "The simulator agrees",
    nb.matches(abs(played["mu"]) - played["regret"], earns),
)
