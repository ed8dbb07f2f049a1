# %% [markdown]
# # Theorems 1 and 2, repaired
#
# Under Assumption 1 with a constant $\vartheta$, Meta-TSLB's regret is $O(m\sqrt n)$, with a learning term of
# order $\log m$ when $4\vartheta(n-1)>\Lambda$. Meta-TS has the same bound with twice the learning term.
# The last part of this chapter shows that the printed Theorem 1 is true after all in a wide
# region. That includes our rescaled draws of Figure 2a, where [it is vacuous](61-regret-against-bounds.py#The-trivial-bound).

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import erf, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, number
from metats.notebook.families import AVERAGES, ISOTROPIC, PATHS, SUMS
from metats.notebook.notation import (
    LEARNERS,
    RIGHT_MEAN,
    TRUE_COVARIANCE,
    UNIT_CONTEXTS,
    GivenTruth,
    Mean,
    Tasks,
    W_m,
    alpha,
    beta,
    chi_square,
    d,
    delta,
    deviations,
    error,
    lambda_max,
    lambda_min,
    lambda_Q,
    loss,
    m,
    n,
    relative_variance,
    score_range,
    shift,
    tau,
    variance,
    weight,
)

page = nb.Page(profile)
one = Claim(
    "theorem-1-repaired",
    "With a constant ϑ, Meta-TSLB's regret is O(m√n). If 4ϑ(n − 1) > Λ, its learning term is O(log m).",
    title="Theorem 1, repaired",
    repairs=["theorem-1", "sublinear-in-m"],
)
two = Claim(
    "theorem-2-repaired",
    "For Meta-TS, twice the learning term.",
    title="Theorem 2, repaired",
    repairs=["theorem-2"],
)
region = Claim(
    "theorem-1-region",
    "It is true when the task prior is wide enough, though it may then say nothing.",
    title="Theorem 1, restricted",
    repairs=["theorem-1"],
)
corrected = Claim(
    "theorem-1-corrected",
    "It needs no limit on Λ, unless k and d are small.",
    title="Theorem 1, with Λ for √Λ",
    repairs=["theorem-1"],
)

# %% [markdown]
# ## The statements

# %%
theorem_1 = mt.get_bound("theorem-1-repaired")
theorem_1

# %% [markdown]
# For Meta-TS, only the learning term changes.

# %%
theorem_2 = mt.get_bound("theorem-2-repaired")
theorem_2

# %% [markdown]
# **The conditional forms.** The paper's $R(m,n;P_*)$ is the expected regret *given* $\mu_*$. Put
# $\tau=d+2\sqrt{d\log(1/\delta)}+2\log(1/\delta)$. Under the same hypotheses, with probability at least
# $1-\delta$ over $\mu_*$,
#
# $$
# R(m,n;P_*)\le mvT_n+\alpha\sqrt{2/\pi}\,vK\tau W_m,
# $$
#
# where $\alpha=1$ for Meta-TSLB and $\alpha=2$ for Meta-TS.
#
# ## In one dimension
#
# A task whose prior mean is off by $D$ deviations adds a multiple of $D^2$ to the bound. After
# $s-1$ tasks, each worth a share $\rho$ of an exact sight, $D^2$ is about $1/(\rho(s-1))$, and the sum of
# $1/s$ over $m$ tasks is about $\log m$. If $\rho=0$, nothing need be learned, and the sum is linear
# in $m$.
#
# ## The proof
#
# **One task at a time.** Let $L_s$ be the regret in task $s$, and let $\mathbb E$ average over
# everything. Condition first on $\mu_*$, the earlier tasks and Meta-TS's draw. The prior's error
# $\Delta_s$ is then fixed, and the new $\mu_s\sim P_*$ is independent of it. That is the setting of the
# [wrong-mean bound](42-wrong-mean.py).

# %%
average = Chain(one, theorem_1)
average.condition("Fix each task's prior first", loss)
average.use("Apply the wrong-mean bound to each task", nb.result("task"))

# %% [markdown]
# **The size of the error.** Recall from [the last chapter](43-contraction.py#The-radius) that $X_s$ is
# the error's squared length in the meta-posterior's metric, and that
# $\Sigma_{Q,s}\preceq a_s\Sigma_*$. Inverting that order gives $D_s^2\le a_sX_s$. The contraction bounds
# $a_s$ by $\bar a_s=1/\big(1/(\Lambda\lambda_Q)+(s-1)\rho\big)$, which is not random. And $X_s/\alpha$ is
# $\chi^2_d$, whose mean is $d$.

# %%
error_deviations = Fact(
    "error-deviations",
    deviations,
    "<=",
    sqrt(relative_variance * chi_square),
    source="the Rayleigh quotient",
    families=[PATHS],
)
page.state(error_deviations)
chi_mean = Fact(
    "chi-mean",
    Mean(chi_square),
    "==",
    alpha * d,
    source="Lemma 1 and the mean of χ²",
    families=[AVERAGES],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    claim="lemma-1",
)
page.state(chi_mean)
average.use("Standardise the error", error_deviations)
average.use("The contraction", nb.result("weight-falls"))
average.exchange("Take the mean task by task")
average.use("The mean of the standardised error", chi_mean)

# %% [markdown]
# **The sum over tasks.** The weights $\bar a_s$ decrease, so their sum is at most the first one plus the
# integral from 1 to $m$. That is $W_m$. When $\rho=0$ they are all equal to $\Lambda\lambda_Q$.

# %%
falling_weights = Fact(
    "falling-weights",
    Tasks(weight),
    "<=",
    W_m,
    source="the integral test",
    families=[SUMS],
)
page.state(falling_weights)
average.use("Add the weights", falling_weights)

# %% [markdown]
# **Given $\mu_*$.** Write $\mathbb E_*$ for the mean given $\mu_*$. The first four links are unchanged.

# %%
conditional = Chain(one, mt.get_bound("theorem-1-repaired", "conditional"))
conditional.condition("Fix each task's prior, given the tasks' mean", loss)
conditional.use("Apply the wrong-mean bound again", nb.result("task"))
conditional.use("Standardise the error again", error_deviations)
conditional.use("The contraction again", nb.result("weight-falls"))

# %% [markdown]
# Let $\bar X$ be the average of the $X_s/\alpha$ with weights $\bar a_s$, and let $\xi=\mathbb E_*\bar X$,
# which is a function of $\mu_*$. The $X_s$ are dependent, but that does not matter. For any $c>0$,
# Jensen's inequality gives $\mathbb Ee^{c\xi}\le\mathbb Ee^{c\bar X}$, and a second use of it bounds that by
# the weighted average of the $\mathbb Ee^{cX_s/\alpha}$. So the moment generating function of $\xi$ is at
# most that of $\chi^2_d$, and [the same tail bound](43-contraction.py#The-radius) gives $\xi\le\tau$ with
# probability at least $1-\delta$.

# %%
weighted_tail = Fact(
    "weighted-tail",
    GivenTruth(Tasks(weight * chi_square)),
    "<=",
    alpha * tau * Tasks(weight),
    source="Jensen's inequality and Chernoff's bound",
    families=[ISOTROPIC, AVERAGES],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    chance=delta,
    claim="lemma-1",
)
page.state(weighted_tail)
conditional.use("The weighted error is rarely large", weighted_tail)
conditional.use("Add the weights again", falling_weights)

# %% [markdown]
# **The two agents.** Each of the four statements is one of these two chains, with the agent's $\alpha$.

# %%
finished = {}
for claim, agent in [(one, "MetaTSLB"), (two, "MetaTS")]:
    for reading, general in [
        ("average", average),
        ("conditional", conditional),
    ]:
        bound = mt.get_bound(claim.id, reading)
        chain = finished[agent, reading] = Chain(claim, bound)
        chain.use(f"Start from the {reading} chain", general)
        chain.for_agent(f"Put in α for the {reading} form", agent)
        chain.close(f"This is the {reading} form", bound)

# %% [markdown]
# **The rate.** With the other symbols fixed, $T_n\le\sqrt d\,S_n=O(\sqrt n)$, and $K$ does not depend on
# $n$. As $n$ grows, $\rho$ tends to 1, and $W_m=O(\log m)$.

# %% [markdown]
# ## By hand
#
# Take $d=1$, $k=2$, $m=n=2$, $v=\lambda=\Lambda=\lambda_Q=1$ and $\vartheta=1/2$. Then
# $\rho=1/2$, $K=5/2$, $W_m=1+2\log\frac32$, and $T_n$ is its entry with $\Gamma_n$,
# $\sqrt{2\log3/\log2}$.

# %%
at = dict.fromkeys(
    ["d", "v", "lambda_min", "lambda_max", "lambda_Q"], 1
) | {"k": 2, "m": 2, "n": 2, "theta": 0.5}
by_hand = 2 * np.sqrt(2 * np.log(3) / np.log(2)) + np.sqrt(
    2 / np.pi
) * 2.5 * (1 + 2 * np.log(1.5))
one.remark(
    "The library agrees",
    nb.agree(mt.get_bound("theorem-1-repaired")(**at), by_hand),
)

# %% [markdown]
# ## In simulation
#
# We test both theorems in the standard setting, and on the witness that refutes the printed
# ones, where the repaired bounds hold only by exceeding the trivial bound. [A later
# chapter](61-regret-against-bounds.py) plots them.

# %%
standard = page.experiment("assumption-1")
narrow = nb.fixed_arms_experiment(
    [[1], [-1]], m=2, n=1000, v=1, Sigma_star=1e-12, Sigma_Q=1e-6, runs=400
)
for claim, name in [
    (one, "theorem-1-repaired"),
    (two, "theorem-2-repaired"),
]:
    claim.simulation(
        "It holds in the standard setting",
        nb.survives(mt.get_bound(name), standard),
    )
    claim.simulation(
        "It holds on the printed theorems' witness",
        nb.survives(mt.get_bound(name), narrow),
    )
    claim.simulation(
        "The conditional form holds at δ = 0.2",
        nb.survives(mt.get_bound(name, "conditional"), standard, delta=0.2),
    )
    finished[mt.get_bound(name).agent, "average"].measure(
        standard, mt.get_bound(name).agent
    )

# %% [markdown]
# ## Where the printed theorem is true
#
# The [counterexamples to Theorem 1](36-theorem-1.py) take a very narrow task prior. We now show that
# the theorem is true just as printed, in either reading, when the prior is wide enough. Put
#
# $$
# \Lambda_0=\frac{2k^2d^2\log^2(2d/\delta)}{175\,\pi\,\tau}.
# $$
#
# **Theorem 1, restricted.** The printed theorem holds under its own hypotheses and $\Lambda\le\Lambda_0$.
#
# **Theorem 1, with $\Lambda$ for $\sqrt\Lambda$.** With that one exponent corrected, the printed theorem
# holds *however narrow* the task prior, under its own hypotheses and $\Lambda_0\ge1$.
#
# Both conditions are sufficient only. Our proof does not use the paper's Lemmas 3 and 4; it shows
# that a cruder bound of ours lies below the printed formula.
#
# **Exploration.** We use the [mended step of Lemma 2](33-lemma-2.py), which holds whatever the prior
# mean, at the paper's level $z=\sqrt{2\log n}$. It gives half of the theorem's first two terms.

# %%
printed = mt.get_bound("theorem-1-region")
crude = Chain(region, printed)
crude.condition("Fix each task's prior", loss)
crude.use("Sum over the rounds", nb.result("tower"))
crude.use("Split each round", nb.result("split"))
crude.use(
    "Confidence intervals",
    nb.result("positive-parts"),
    level=sqrt(2 * log(n)),
)

# %%
widths = Chain(region, crude.line, quiet=True)
for title, name in [
    ("The pulled arm", nb.result("mean-width")),
    ("Eq. 3", nb.result("widest-arm")),
    ("Lemma 6", nb.result("width-sum")),
    ("The tails", nb.result("all-widths")),
    ("Eq. 3 again", nb.result("widest-arm")),
    ("The prior", nb.result("prior-floor")),
]:
    widths.use(title, name)
crude.use("Bound the widths by the same six links as in Lemma 2", widths)

# %% [markdown]
# **The wrong mean.** A distance in total variation is at most 1, so $T_{\mathrm{II}}\le\omega_t$. The range
# $\omega_t$ is at most $2\lVert h\rVert$, and $h=B^{-1}\Sigma_*^{-1}\Delta_s$ has length at most
# $\Lambda\lVert\Delta_s\rVert/\beta_t$. Since $\beta_t\ge\lambda$, we may weaken $1/\beta_t$ to
# $1/\sqrt{\lambda\beta_t}$, which Lemma 6 adds up.

# %%
range_in_lengths = Fact(
    "range-in-lengths",
    score_range,
    "<=",
    2 * lambda_max * error / beta,
    source="the norms of the factors of h",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(range_in_lengths)
half_precision = Fact(
    "half-precision",
    1 / beta,
    "<=",
    1 / sqrt(lambda_min * beta),
    source="Weyl's inequality",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(half_precision)
crude.use(
    "Bound the second term by total variation", nb.result("total-variation")
)
crude.since("A distance is at most 1", erf(shift / sqrt(8)), sp.S.One)
crude.use("The length of the shift", range_in_lengths)
crude.use("Spend half of the precision", half_precision)
crude.use("Lemma 6", nb.result("width-sum"))

# %% [markdown]
# **The errors of the prior means.** The meta-posterior's variance never grows, so
# $\lVert\Delta_s\rVert\le v\sqrt{\lambda_QX_s}$. The mean of a root is at most the root of the mean. So the
# argument that gave the conditional form, now with equal weights, bounds the average of the
# $\sqrt{X_s}$ by $\sqrt{\alpha\tau}$, with probability $1-\delta$. (The audit also reads the theorem as
# conditioning each task on those before it. Then the radius's own tail bound gives the same line
# with probability $1-m\delta$, which the theorem allows. The chain does not cover that reading.)

# %%
never_grows = Fact(
    "never-grows",
    variance,
    "<=",
    lambda_Q,
    source="Lemma 1, which only adds to the precision",
    families=[PATHS],
    claim="lemma-1",
)
page.state(never_grows)
root_tail = Fact(
    "root-tail",
    GivenTruth(Tasks(sqrt(chi_square))),
    "<=",
    m * sqrt(alpha * tau),
    source="Jensen's inequality and Chernoff's bound",
    families=[ISOTROPIC, AVERAGES],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    chance=delta,
    claim="lemma-1",
)
page.state(root_tail)
crude.use("Standardise the error", nb.result("error-length"))
crude.use("The variance never grows", never_grows)
crude.use("The average error is rarely large", root_tail)
crude.for_agent("Meta-TSLB uses the centre", "MetaTSLB")

# %% [markdown]
# **The comparison.** The printed learning term is at least what is left on dropping $u_2$,
# $\lVert\mu_Q\rVert$ and the $\log n$ from it, with the smaller of the two values of $u_3$. Our last
# term is that remainder times $\sqrt{\Lambda/\Lambda_0}$; or times $1/\sqrt{\Lambda_0}$, if the remainder has
# $\Lambda$ for $\sqrt\Lambda$. Each extra hypothesis is therefore an upper bound on $\tau$. We put that
# bound in, and SymPy compares the result with both readings of the printed formula.

# %%
for claim in (region, corrected):
    bound = mt.get_bound(claim.id)
    name, extra = list(bound.hypotheses.items())[-1]
    largest = (
        nb.definition(mt.get_bound("lemma-4-repaired"), "tau")
        * extra.gts
        / extra.lts
    )
    chain = finished[claim] = Chain(claim, bound)
    chain.use("Start from our cruder bound", crude)
    chain.since(
        "Use the extra hypothesis", tau, largest, assuming={name: extra}
    )
    for reading in ("statement", "proof"):
        chain.close(
            f"It is below the formula as in the {reading}",
            mt.get_bound(claim.id, reading),
        )

# %% tags=["hide-input"]
few = standard.replace(runs=40)
crude.measure(few, "MetaTSLB", delta=0.01)
_ = finished[corrected].measure(few, "MetaTSLB", delta=0.01)

# %% [markdown]
# The printed formula is far above these chains, so lowering one of its constants by 1% would leave
# a true theorem. They are the paper's constants, and we do not mutate them.
#
# ### Our draws of Figure 2a
#
# Section VI's contexts are longer than the theorem allows. We divide them by $50\sqrt5$ and multiply
# $\mu$ by the same number, which changes no reward, and then check every hypothesis on each of Figure
# 2a's random problems. Assumption 1 always holds for some $\vartheta$, and we use the one that we can
# certify.

# %%
scales = {
    f"model.{name}_scale": 50**2 * 5 for name in ("meta_cov", "task_cov")
}
rescaled = page.experiment("figure-2a").replace(
    scales | {"arms.high": 5**-0.5}
)
draws = [
    nb.symbol_values(rescaled, run) | {"delta": 0.01}
    for run in range(rescaled.runs)
]
met = sum(
    set(printed.evaluate(**at).hypotheses.values()) == {"holds"}
    for at in draws
)
region.remark(
    "Every one of Figure 2a's problems meets the hypotheses",
    nb.exact(met, "==", len(draws)),
)

# %%
limit = list(printed.hypotheses.values())[-1].rhs
room = {
    name: limit.subs({x: at[x.name] for x in limit.free_symbols})
    for name, at in [
        ("paper", draws[0]),
        ("standard", nb.symbol_values(standard) | {"delta": 0.01}),
    ]
}
page.quote(met=met, draws=len(draws), room=room["paper"])
page.say(rf"""
At $\delta=0.01$, {met} of the {len(draws)} problems meet every hypothesis. There $\Lambda_0$ is
{number(room["paper"])}, and the largest $\Lambda$ is {number(max(at["lambda_max"] for at in draws))}. In the
standard setting $\Lambda_0$ is {number(room["standard"])} and $\Lambda$ is
{number(nb.symbol_values(standard)["lambda_max"])}. Wherever $\Lambda_0\ge1$, one corrected exponent makes the
theorem true however narrow the task prior.
""")

# %% [markdown]
# ## How to read it
#
# The repaired theorems replace the printed ones, though no human has refereed them. When
# $4\vartheta(n-1)>\Lambda$, their learning term is logarithmic in $m$, which supports the paper's view
# that it is sublinear. That term is part of a bound on the whole regret, and not a bound on the
# excess over OracleTS. Meta-TS's bound has twice the term, which does not by itself order the two
# regrets.
#
# An arm set that is the same in every round has $4\vartheta(n-1)\le\Lambda$ when $d\ge2$. The theorems
# are still true there, but $\rho=0$ and $K$ grows like $n$, so they say little. The [second-order
# bound](52-second-order.py) and those in [the appendix](83-without-assumption-1.py) do without Assumption 1.
