# %% [markdown]
# # What the paper says about its bounds
#
# The paper draws four conclusions from the formulas of [Theorem 1](36-theorem-1.py#The-statement) and [Theorem 2](37-theorem-2.py#Theorem-2), whose symbols we keep. They can be judged whether or not the formulas bound the regret.
# Two are right: the advertised order, and that Meta-TSLB's formula is the smaller. Two are not: that this order improves on earlier work for Gaussian bandits, and that the cost of learning is sublinear
# in the number of tasks. We end with an aside about the oracle.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import stats
from sympy import Rational, erf, exp, log, oo, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Claim,
    Fact,
    exact,
    identity,
    inequality,
    number,
    plots,
)
from metats.notebook.notation import (
    d,
    delta,
    k,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    n,
    theta,
    v,
)

page = nb.Page(profile)
growth = Claim("growth-rate")
improves = Claim("gaussian-bandits")
sublinear = Claim("sublinear-in-m")
smaller = Claim("smaller-bound")
beats = Claim("beats-meta-ts")
optimal = Claim("oracle-optimal")

theorem_1, theorem_2 = mt.get_bound("theorem-1"), mt.get_bound("theorem-2")
a, L, log_m, X, Y = sp.symbols("a L log_m X Y", positive=True)
floor = nb.definition(theorem_1, "floor") / lambda_min
domain = {lambda_Q: floor + a, delta: 2 * d * exp(-L)}

# %% [markdown]
# ## The order of growth
#
# The abstract gives the order $O\big((m+\log m)\sqrt{n\log n}\big)$ for $m$ tasks of $n$ rounds, which is $O(m\sqrt{n\log n})$. Put $X=\sqrt{n-1}$ and $Y=\sqrt{\log n}$, and fix every symbol but $m$ and $n$.
# Theorem 1's formula is then linear in $m$ and $\log m$, and of degree one in each of $X$ and $Y$.

# %%
first = theorem_1.formula().subs(domain)
linear = first.subs({log(m): log_m, log(n): Y**2}).subs(n, 1 + X**2)
growth.mend(
    "Its largest term is a positive multiple of $mXY$, as advertised",
    identity(linear, m * linear.diff(m) + log_m * linear.diff(log_m)),
    *(identity(linear.diff(x, 2), 0) for x in (m, log_m, X, Y)),
    inequality(0, linear.diff(m, X, Y), strict=True),
    show="words",
)

# %% [markdown]
# The fixed symbols include $\delta$ and $\vartheta$. To keep the theorem's probability $1-(m+1)\delta$ away from zero, $\delta$ must fall like $1/m$, which costs a further factor $\log m$.
# A fixed $\vartheta$ is harder to come by.
#
# ## Fixed arms
#
# After Theorem 1, the paper calls its order an improvement on the bound of [Kveton et al. (2021)](../paper/references.bib#kveton2021) for Gaussian bandits, which is of order
#
# $$
# K=m\sqrt{n\log n}+\sqrt m\,n^2\sqrt{\log n}.
# $$
#
# As an expression, the paper's order is indeed the smaller. But a Gaussian bandit has the same $k=d\ge2$ arms in every round, and then $\vartheta$ cannot stay fixed. Let $B(t)$ be the posterior's precision in round $t$, in units of $1/v^2$, so that $B(1)=\Sigma_*^{-1}$.
# [Assumption 1](32-assumption-1.py) asks for $\lambda_{\min}(B(n))\ge4\vartheta(n-1)$, whichever arms are pulled. Let one arm $b$ be pulled in every round, as Thompson sampling does with positive probability.
# Some unit vector $x$ is at right angles to $b$, and so $x^\top B(n)x=x^\top B(1)x\le\Lambda$.


# %% tags=["hide-input"]
# how the two sides are measured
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
least_precision = nb.quantity("least", r"\lambda_{\min}(B(1)+(n-1)bb^\top)")

# %%
unlearned = Fact(
    "one-arm-for-ever",
    least_precision,
    "<=",
    lambda_max,
    source="the Rayleigh quotient at right angles to the arm",
    families=[one_arm],
    hypotheses={"d is at least 2": d >= 2},
)
page.state(unlearned, "One arm leaves a direction unlearned.")
improves.remark("A direction is never learned", unlearned, show=False)

# %% [markdown]
# Hence $\vartheta\le\Lambda/(4(n-1))$. The formula is at least its first term, which falls as $\vartheta$ rises. So for every valid $\vartheta$ it is at least
#
# $$
# F=4mv\,(n-1)\sqrt{\frac{2\log n}\Lambda}.
# $$
#
# That is at least linear in $n$, and of a larger order than $K$ whenever $m$ grows faster than $n^2$.

# %% tags=["hide-input"]
# the two-armed Gaussian bandit, and its largest ϑ
j, spare = sp.symbols("j spare", nonnegative=True)
largest = lambda_max / (4 * (n - 1))
gaussian = nb.fixed_arms_experiment(np.eye(2), m=2, n=9, v=1, Sigma_star=1)
B_n = sp.eye(2) + (n - 1) * sp.diag(1, 0)
hypotheses = nb.every(
    nb.meets(theorem_1, {delta: Rational(1, 100)}, gaussian),
    identity((B_n - sp.eye(2)).det(), 0),  # 1 is an eigenvalue
)
improves.remark(
    "At n = 9 the library finds that largest ϑ",
    nb.agree(
        nb.theta_range_of(gaussian).upper,
        largest.subs({lambda_max: 1, n: 9}),
    ),
    show=False,
)
numbers = (
    r"Let the arms be the plane's two basis vectors, with $\Sigma_*=\Sigma_Q=I$, $v=1$ and $m=n^4$. "
    r"Theorem 1's formula is at least $F$, and $K$ is the earlier bound's order."
)

# %%
F = 4 * m * v * (n - 1) * sqrt(2 * log(n) / lambda_max)
K = m * sqrt(n * log(n)) + sqrt(m) * n**2 * sqrt(log(n))
exploration = theorem_1.formula("exploration")
any_valid = exploration.subs(theta, largest / (1 + spare))
ratio = (F / (K * sqrt(n))).subs({m: n**4, v: 1, lambda_max: 1})
what = r"as $n$ grows, the limit of $F/(K\sqrt n)$"
improves.witness(
    "The formula is at most a constant times the earlier bound",
    nb.every(hypotheses, inequality(F, any_valid, {n: 2 + j})),
    exact(sp.Limit(ratio, n, oo), "==", 0, what=what),
    instance=numbers,
    if_false="The formula can outgrow the earlier bound",
)

# %% [markdown]
# For a fixed number of tasks the formula, of order $n\sqrt{\log n}$ here, is still below $K$. But so is [the trivial bound](61-regret-against-bounds.py#The-trivial-bound), of order $n$.
# For fixed arms we prove [a bound without Assumption 1](83-without-assumption-1.py), by forcing a few rounds of each task.
#
# ## Sublinear in $m$
#
# The paper goes on to call the theorem's last two terms the cost of learning the prior. It says that they are sublinear in $m$, and concludes that Meta-TSLB is near-optimal when tasks are many.
# But only the part with $\log m$ is sublinear. As $m$ grows, the cost per task tends to
#
# $$
# 2k\,u_3S_n\Big(u_1+v\sqrt{\frac{2\log n}\lambda}\Big)\sqrt{\frac{2\Lambda}\pi}+4kv\Big(u_1+\frac1{\sqrt{2\pi\lambda}}\Big).
# $$

# %% tags=["hide-input"]
# the standard setting
standard = page.experiment("assumption-1")
values = nb.symbol_values(standard) | {"delta": 0.001}
point = {
    x: sp.nsimplify(values[x.name], rational=True)
    for x in theorem_1.formula().free_symbols - {m}
}
exploring = theorem_1.formula("exploration", "exploration tail").diff(m)

# %%
cost = theorem_1.formula("learning", "learning tail")
limit = cost.subs(log(m), 0).diff(m)  # log(m)/m tends to zero
sublinear.remark(
    "This is positive, whatever the other symbols are",
    inequality(0, limit, domain | {n: 1 + a}, strict=True),
    show="words",
)
sublinear.witness(
    "The cost per task tends to zero",
    nb.meets(theorem_1, point, standard),
    exact(
        limit.subs(point), "==", 0, what="the limit of the cost per task"
    ),
    if_false="The last two terms are linear in the number of tasks",
)

# %%
page.say(rf"""
Those are the values of our [standard setting](32-assumption-1.py#The-standard-setting). There the limit is {number((limit / exploring).subs(point))} times the first two terms' cost per task,
so the formula does not show that Meta-TSLB is near-optimal. The paper's intuition is right, though. When $4\vartheta(n-1)>\Lambda$,
[the repaired theorem](44-repaired-theorems.py) has a learning term of order $\log m$.
""")

# %% [markdown]
# ## The smaller bound
#
# After Theorem 2, the paper says that Meta-TSLB's bound is smaller than Meta-TS's. It is, if Theorem 2's learning term is the product that its argument gives. Put $L=\log(2d/\delta)$.
# The two formulas differ only in their learning terms, which are positive, and the ratio of Theorem 2's to Theorem 1's exceeds 1:

# %%
factor = 2 * sqrt(1 + log(2) / L)
learning = theorem_1.formula("learning").subs(domain)
second = theorem_2.formula().subs(domain)
smaller.mend(
    "The learning term is positive, and is multiplied by this factor",
    identity(second - first, learning * (factor - 1)),
    inequality(0, learning, {m: exp(log_m), n: 1 + a}, strict=True),
    show=False,
)
smaller.mend("since L > 0", inequality(1, factor, strict=True))

# %% [markdown]
# A smaller bound does not imply a smaller regret, and the paper claims that only of [its experiments](21-figure-2a.py). The question whether Meta-TSLB *always* beats Meta-TS is ours, and the answer is no.
# Take arms $1$ and $0$, with $\mu_Q=-1$, $\Sigma_Q=1$, $\Sigma_*=0.01$ and $v=1$, and 20 tasks of 200 rounds. Meta-TSLB starts ten prior deviations below zero, so it practically never tries arm 1,
# and never learns that $\mu_*$ may be positive. Meta-TS's draws do try it.

# %% tags=["hide-input"]
# the simulation, and the regret of never trying arm 1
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
page.table(
    {
        "Agent": plots.label(name),
        "Total regret, 95%": nb.estimate(totals.sel(agent=name)),
    }
    for name in stuck.agents
)

# An agent that never tries arm 1 loses the positive part of each task's μ.
spread = np.sqrt(1.01)
a_round = spread * stats.norm.pdf(1 / spread) - stats.norm.sf(1 / spread)
never = stuck.tasks * stuck.rounds * a_round

# %%
excess = totals.sel(agent="MetaTSLB") - totals.sel(agent="MetaTS")
beats.remark(
    "Our own question: Meta-TSLB wins on this problem too",
    nb.mean_at_most(excess, 0),
    if_false="Meta-TSLB does not win, as its excess over Meta-TS shows",
)
beats.remark(
    "Meta-TSLB's regret matches that of never trying arm 1",
    nb.matches(totals.sel(agent="MetaTSLB"), never),
    show="words",
)

# %% [markdown]
# ## Is the oracle optimal?
#
# The *oracle* is Thompson sampling with the true prior. Appendix F calls it the optimal policy, and Section VI says that its regret is the lowest possible. Both are asides: the oracle is the right benchmark, and no
# result needs more. But it is not optimal, because it explores even in the last round. With one round, arms $\pm1$ and $\mu\sim\mathcal N(1,1)$, it pulls $-1$ with probability $\Phi(-1)$, where $\Phi$ is the normal
# distribution function. So it earns $1-2\Phi(-1)$.

# %% tags=["hide-input"]
# the instance, and its simulation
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
played = nb.trace(one_round).squeeze()
earned = abs(played["mu"]) - played["regret"]

# %%
earns = erf(1 / sqrt(2))
optimal.witness(
    "It earns as much as the greedy pull",
    nb.meets(mt.get_bound("lemma-2"), point, one_round),
    exact(earns, ">=", 1, what="what Thompson sampling earns"),
    instance="The prior mean is 1, so always pulling the first arm earns 1.",
    if_false="In a single round, the greedy pull beats the oracle",
)
optimal.remark(
    "The simulator agrees", nb.matches(earned, earns), show=False
)

# %%
page.verdicts(growth, improves, sublinear, smaller, optimal)
