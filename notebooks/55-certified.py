# %% [markdown]
# # The regret, certified
#
# A simulated mean comes with Student's interval, which rests on a normal approximation. That fails if the regret lies in runs too rare to have been seen. This chapter gives an interval that holds
# at every number of runs, and for every agent. [Waudby-Smith and Ramdas (2024)](../paper/references.bib#waudbysmith2024) build such intervals for a bounded variable, from nonnegative martingales. The regret is not bounded, so we first bound its moments.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import math

from sympy import Max, Symbol

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, identity, number
from metats.notebook.families import ONE_LARGE, TWO_VALUES, WORST_AGENT
from metats.notebook.notation import Mean

page = nb.Page(profile)
claim = Claim(
    "certified",
    "Any number of runs gives an interval for any agent's regret.",
    title="Certified interval",
)
R = nb.quantity("run_regret", "R")
K = nb.quantity("regret_norm", "K_p")
w = nb.quantity("range_norm", "w_p")
arm_range = nb.quantity("arm_range", r"\mathrm{range}(x)")
chance = nb.quantity("chance", r"\delta")
product_misses = nb.quantity(
    "product_misses", r"\mathbb P\big(L(Y)>\nu\big)"
)
end_misses = nb.quantity(
    "end_misses", r"\mathbb P(\text{a given end misses})"
)
C = nb.quantity("cap", "C")
p = Symbol("p", integer=True, positive=True)

# %% [markdown]
# ## The statement
#
# Let $R\ge0$ be a run's regret over its $m$ tasks of $n$ rounds. Write $\lVert X\rVert_p=(\mathbb E|X|^p)^{1/p}$, and let $K_p\ge\lVert R\rVert_p$ for an even $p$; the next section finds such a number.
# Write $x_+=\max(0,x)$. For a chance $\delta$, and $N$ independent samples $Y_i$ of a variable $Y\ge0$, put $L(Y)=(\delta\prod_iY_i)^{1/N}$.
#
# **Theorem.** Fix $a\ge0$, $C>0$ and $p$ before seeing $N$ independent runs. Then each of these two inequalities fails with chance at most $\delta$:
#
# $$
# L(R+a)-a\;\le\;\mathbb ER\;\le\;C-L\big((C-R)_+\big)+c_p\,K_p^p,\qquad c_p=\frac{(p-1)^{p-1}}{p^p\,C^{p-1}}.
# $$
#
# ## The moments of any agent's regret
#
# In a task with parameter $\mu$, a round with arms $b_i$ costs at most $\mathrm{range}(\mu)$, where $\mathrm{range}(x)=\max_{i,j}(b_i-b_j)^\top x$. We want a number $w_p$ that bounds $\lVert\mathrm{range}(x)\rVert_p$, over the draw of the arms, at every unit vector $x$. The diameter of a set that holds the arms will do, and that covers a pool, a polyhedron and the products of several stages' arms.
# For $k$ independent arms with one law, which is normal, or uniform in a box or on a sphere, so will $\binom k2^{1/p}\sigma\lVert Z\rVert_p$, where $Z$ is standard normal and $\sigma^2$ bounds the variance of $(b_1-b_2)^\top x$ at every such $x$. Indeed, the range's $p$-th power is at most the sum of those of the $\binom k2$ differences. Each difference is a sum of independent symmetric terms,
# and no term has an even moment above that of a normal variable with its variance. Expanding the $p$-th power carries this over to the sum.

# %%
of_arms = Fact(
    "range-moments",
    Mean(arm_range**p),
    "<=",
    w**p,
    source="a sum over the pairs of arms",
    families=[WORST_AGENT],
)
page.state(of_arms, "Let $w_p$ be the smaller of these two numbers.")
claim.step("The arms", of_arms, show=False)

# %% [markdown]
# Averaged over $\mu_*$, a task has $\mu\sim\mathcal N(\mu_Q,\Sigma_\mu)$, where $\Sigma_\mu=v^2(\Sigma_*+\Sigma_Q)$. The covariances may be random, if a number $\tau$ surely bounds $\operatorname{tr}\Sigma_\mu$. Given them, $|\mu-\mu_Q|^2$ is a sum of
# squares of standard normals, whose weights add up to the trace. So Minkowski's inequality bounds the $p$-norm of the length $|\mu|$ by $|\mu_Q|+\sqrt\tau\,\lVert Z\rVert_p$. The arms are independent of $\mu$, so a round's norm is at most $w_p$ times that.
# Minkowski's inequality also adds up the rounds, however they depend on one another. If their arms differ in law, we average $w_p$ over them. Nothing was assumed of the agent or of the noise.

# %%
moments = Fact(
    "regret-moments",
    Mean(R**p),
    "<=",
    K**p,
    source="Minkowski's inequality",
    families=[WORST_AGENT],
)
page.state(
    moments, r"Put $K_p=mn\,w_p\,(|\mu_Q|+\sqrt\tau\,\lVert Z\rVert_p)$."
)

# %% [markdown]
# Other worlds change only the last factor. A fixed $\mu_*$ replaces $\mu_Q$, and $\Sigma_Q$ drops out. For a mixture we condition on the component, and take sure bounds on the longest mean and the largest trace.
#
# A shift of $\mu_*$ adds the $p$-norm of its length to $|\mu_Q|$. After at most $j$ moves of unit length, in independent uniform directions, that norm is at most $\min(j,\sqrt j\,\lVert Z\rVert_p)$. Indeed, each of the $d$ coordinates is again a sum
# of independent symmetric terms, with no even moment above that of $\sqrt{j/d}\,Z$, and Minkowski's inequality adds up their squares.
#
# ## The two ends
#
# Let the $Y_i\ge0$ be independent, with means at most $\nu>0$. Then $\prod_i(Y_i/\nu)$ has mean at most 1, so by Markov's inequality it exceeds $1/\delta$ with chance at most $\delta$.

# %%
product = Fact(
    "product-limit",
    product_misses,
    "<=",
    chance,
    source="Markov's inequality",
    families=[TWO_VALUES],
)
page.state(product, "The product rarely overstates the mean.")
claim.step("The product", product, show=False)

# %% [markdown]
# With $Y=R+a$, that is the lower end. For the upper end, write $R=C-(C-R)_+ +(R-C)_+$. The last term is what rare runs can hide. For $x>0$, the ratio $(x-C)/x^p$ rises until $x=Cp/(p-1)$, and then falls. Its value there is $c_p$.

# %%
x = Symbol("x", positive=True)
slope = (C * p - (p - 1) * x) / x ** (p + 1)
claim.step(
    "The ratio's slope",
    identity(((x - C) / x**p).diff(x), slope),
    show=False,
)
excess = Mean(Max(0, R - C))
peak = (p - 1) ** (p - 1) / (p**p * C ** (p - 1))
by_peak = Fact(
    "excess-peak",
    excess,
    "<=",
    peak * Mean(R**p),
    source="the ratio's value at its peak",
    families=[ONE_LARGE],
)
page.state(by_peak, r"In every run $(R-C)_+\le c_pR^p$, and we average.")

# %%
hidden = Result("hidden-regret", excess, "<=", peak * K**p, claim=claim)
page.state(hidden, "So rare runs hide little.")
chain = Chain(claim, hidden, show=False)
chain.use("the peak", by_peak)
chain.use("the moments", moments)
chain.close("This is the theorem's last term", hidden)

# %% [markdown]
# Hence $Y=(C-R)_+$ has mean at most $\nu=C-\mathbb ER+c_pK_p^p$, and $L(Y)\le\nu$ is the upper end. Runs that share a drawn $\mu_*$ count as one sample, their average, which has the same mean and no larger a norm. The samples need not have one law, so the groups may differ in size.

# %%
covers = Fact(
    "interval-covers",
    end_misses,
    "<=",
    chance,
    source="the product, once for each end",
    families=[TWO_VALUES],
)
page.state(covers, "Together these give the theorem.")
claim.step("The two ends", covers, show=False)

# %% [markdown]
# ## How close it is
#
# The choice of $a$, $C$ and $p$ affects only the width. Put $\eta=1-\delta^{1/N}$, which is about $\log(1/\delta)/N$, and let $\hat\sigma$ be the deviation of a few pilot runs that are no part of the sample. We take the even $p\le60$ that minimises
# $K_p\,\eta^{1-1/p}$, with $a=\hat\sigma\sqrt{N/(2\log(1/\delta))}$ and $C=(1-1/p)K_p\,\eta^{-1/p}+a$. The upper end is then about $K_p\,\eta^{1-1/p}+\hat\sigma\sqrt{2\eta}$ above the sample's mean. Since $\mathbb ER\le K_2$, we keep $K_2$ if that is less.
#
# A term of order $1/N$ cannot be avoided. Let a rival copy our agent, but play a whole run badly with chance $1-(2\delta)^{1/N}$. With chance $2\delta$ it does so in none of the $N$ runs. An upper end that holds for every agent
# may fall below the rival's regret on at most half of those occasions. So on our agent's runs too, it is at least the rival's regret at least half of the time.

# %% tags=["hide-input"]
# Meta-TSLB on two problems
standard = page.experiment("assumption-1")
figure_2a = page.experiment("figure-2a")
problems = [
    ("Standard", standard.replace(runs=page.size(4000, 400))),
    ("Figure 2a", figure_2a),
    ("Figure 2a", figure_2a.replace(runs=page.size(20_000, 500))),
]
rows = []
for name, experiment in problems:
    found = mt.certify(experiment, "MetaTSLB", delta=0.001)
    # Rounding outward keeps the interval true.
    lower = math.floor(100 * found.lower / found.mean) / 100
    upper = math.ceil(100 * found.upper / found.mean) / 100
    rows.append(
        {
            "Problem": name,
            "Runs": f"{found.samples:,}",
            "Meta-TSLB's mean regret": number(found.mean),
            "Lower end ÷ mean": f"{lower:.2f}",
            "Upper end ÷ mean": f"{upper:.2f}",
        }
    )
page.table(rows)

# %%
_, runs, _, lower, upper = rows[0].values()
_, runs_2a, _, lower_2a, upper_2a = rows[2].values()
page.say(r"""
Each end has $\delta=0.0005$, so each interval holds at 99.9%. The [standard setting](32-assumption-1.py#The-standard-setting) meets every hypothesis of the paper. On Figure 2a a badly played run costs far more than
Meta-TSLB loses, so the upper end needs many runs.
""")
page.quote(
    runs=runs,
    lower=lower,
    upper=upper,
    runs_2a=runs_2a,
    lower_2a=lower_2a,
    upper_2a=upper_2a,
)
page.summary(f"""
Simulated runs give an interval for any agent's regret, with a proved limit on its chance of missing. At 99.9%, {runs} runs put Meta-TSLB's between {lower} and {upper} times
its simulated mean, in a setting that meets the paper's hypotheses. On Figure 2a, {runs_2a} runs give {lower_2a} to {upper_2a} times.
""")

# %%
page.verdicts(claim)
