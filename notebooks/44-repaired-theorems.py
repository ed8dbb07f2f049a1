# %% [markdown]
# # Theorems 1 and 2, repaired
#
# This is the last step of [the proof](41-one-round.py#Where-we-are-heading). We know what a task costs for a given error of its prior mean, and how fast that error
# falls, so it remains to add up the tasks. One derivation serves both agents: $\alpha=1$ for Meta-TSLB, and $\alpha=2$ for Meta-TS.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, number
from metats.notebook.families import AVERAGES, ISOTROPIC, SUMS
from metats.notebook.notation import (
    LEARNERS,
    RIGHT_MEAN,
    GivenTruth,
    Lambda_0,
    Tasks,
    W_m,
    alpha,
    chi_square,
    delta,
    loss,
    tau,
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

# %% [markdown]
# ## The proof

# %%
page.define(
    r"""
The [weights](43-contraction.py#The-error-of-the-prior-mean) $\bar a_s$ decrease, so their sum is at most the first one plus
their integral from 1 to $m$. That is

$$
W_m=\dots
$$

When $\rho=0$ nothing need be learned, and the weights are all equal.
""",
    W_m,
)

# %%
falling_weights = Fact(
    "falling-weights",
    Tasks(weight),
    "<=",
    W_m,
    source="the integral test",
    families=[SUMS],
)
page.state(falling_weights, "The weights add up to a logarithm.")

# %% [markdown]
# Condition first on $\mu_*$, the earlier tasks and Meta-TS's draw. The prior's error is then fixed, and the new task's parameter is independent of it. That is the setting of the
# [wrong-mean bound](42-wrong-mean.py#The-cost-of-the-wrong-mean). After the contraction only the standardised error $X_s$ is random, so we can take its mean task by task.

# %%
theorem_1 = mt.get_bound("theorem-1-repaired")

average = Chain(one, theorem_1)
average.condition("the tower rule", loss)
average.use("one task", nb.result("task"))
average.use("the error", nb.result("error-deviations"))
average.use("the contraction", nb.result("weight-falls"))
average.exchange("task by task")
average.use("the mean of χ²", nb.result("chi-mean"))
average.use("the weights", falling_weights)


# %% tags=["hide-input"]
# each agent's α, and its theorem
def for_agent(claim, form, chain, conclusion):
    bound = mt.get_bound(claim.id, form)
    own = Chain(claim, bound)
    own.use(f"the {form} form in α", chain)
    own.for_agent("the agent's α", bound.agent)
    own.close(conclusion, bound)
    return own


conclusions = {
    one: "With α = 1 this is Theorem 1, repaired",
    two: "With α = 2 it is Theorem 2, repaired",
}
finished = {
    claim: for_agent(claim, "average", average, conclusion)
    for claim, conclusion in conclusions.items()
}

# %% [markdown]
# ## The two theorems
#
# That ends the proof. Here is its result for Meta-TSLB, with every constant written out.

# %%
theorem_1

# %% [markdown]
# **Theorem 2, repaired.** The same holds for Meta-TS, with twice the learning term.
#
# **The rate.** With the other symbols fixed, $T_n\le\sqrt d\,S_n=O(\sqrt n)$, and $K$ does not depend on $n$. When $4\vartheta(n-1)>\Lambda$ we have $\rho>0$, and the learning term is
# $O(\log m)$. This supports the paper's view that it is sublinear in $m$.
#
# **The limits.** The learning term is part of a bound on the whole regret, and not a bound on the excess over OracleTS. That Meta-TS has twice the term does not order the two
# regrets. An arm set that is the same in every round has $4\vartheta(n-1)\le\Lambda$ when $d\ge2$. The theorems are still true there, but $\rho=0$ and $K$ grows like $n$, so they say
# little; the [second-order bound](52-second-order.py) and [the appendix](83-without-assumption-1.py) do without Assumption 1. No human has refereed these proofs.

# %% [markdown]
# **A value by hand.** Take $d=1$, $k=m=n=2$, $v=\lambda=\Lambda=\lambda_Q=1$ and $\vartheta=1/2$. Then $\rho=1/2$, $K=5/2$, $W_m=1+2\log\frac32$ and $T_n=\sqrt{2\log3/\log2}$.

# %%
ones = dict.fromkeys(["d", "v", "lambda_min", "lambda_max", "lambda_Q"], 1)
exploring = 2 * np.sqrt(2 * np.log(3) / np.log(2))
learning = np.sqrt(2 / np.pi) * 2.5 * (1 + 2 * np.log(1.5))
found = theorem_1(**ones, k=2, m=2, n=2, theta=0.5)
one.remark(
    "The library gives the same bound",
    nb.agree(found, exploring + learning),
    show="words",
)

# %% [markdown]
# **In simulation.** We test both theorems in the [standard setting](32-assumption-1.py#The-standard-setting), and on the [counterexample](36-theorem-1.py) to the printed ones.
# On the second they hold only by exceeding the trivial bound. [A later chapter](61-regret-against-bounds.py) plots them.

# %% tags=["hide-input"]
# the simulations
standard = page.experiment("assumption-1")
narrow = nb.fixed_arms_experiment(
    [[1], [-1]], m=2, n=1000, v=1, Sigma_star=1e-12, Sigma_Q=1e-6, runs=400
)
for claim, name in [(one, "Meta-TSLB"), (two, "Meta-TS")]:
    bound = mt.get_bound(claim.id)
    claim.simulation(
        f"Our bound for {name} holds in the standard setting",
        nb.survives(bound, standard),
    )
    claim.simulation(
        "It holds on the counterexample too",
        nb.survives(bound, narrow),
        show="words",
    )
    finished[claim].measure(standard, bound.agent)

# %% [markdown]
# ## Given the tasks' mean

# %%
page.define(
    r"""
The theorems average over $\mu_*$, whereas the paper's $R(m,n;P_*)$ is the expected regret *given* $\mu_*$. Write $\mathbb E_*$ for that conditional mean. We can bound it
for most $\mu_*$, at the price of replacing $d$ by $\tau=\dots$.
""",
    tau,
)

# %% [markdown]
# **The conditional form.** Under the same hypotheses, with probability at least $1-\delta$ over $\mu_*$,
#
# $$
# R(m,n;P_*)\le m\,v\,T_n+\alpha\sqrt{2/\pi}\;\tau\,v\,K\,W_m.
# $$
#
# Let $\bar X$ be the average of the $X_s/\alpha$ with weights $\bar a_s$, and let $\xi=\mathbb E_*\bar X$, which is a function of $\mu_*$. The $X_s$ are dependent, but that does not matter.
# For any $c>0$, Jensen's inequality gives $\mathbb Ee^{c\xi}\le\mathbb Ee^{c\bar X}$, and a second use of it bounds that by the weighted average of the $\mathbb Ee^{cX_s/\alpha}$. So the moment
# generating function of $\xi$ is at most that of $\chi^2_d$, and [the tail bound](43-contraction.py#The-radius) gives $\xi\le\tau$ with probability at least $1-\delta$.

# %%
weighted = GivenTruth(Tasks(weight * chi_square))
weighted_tail = Fact(
    "weighted-tail",
    weighted,
    "<=",
    alpha * tau * Tasks(weight),
    source="Jensen's inequality and Chernoff's bound",
    families=[ISOTROPIC, AVERAGES],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    chance=delta,
    claim="lemma-1",
)
page.state(weighted_tail, "The weighted error is rarely large.")

# %% [markdown]
# The first four lines of the proof hold with $\mathbb E_*$ for $\mathbb E$, and we go on from there.

# %%
given = Chain(one, mt.get_bound(one.id, "conditional"))
given.condition("the tower rule", loss, show=False)
given.use("one task", nb.result("task"), show=False)
given.use("the error", nb.result("error-deviations"), show=False)
given.use("as before", nb.result("weight-falls"))
given.use("the tail", weighted_tail)
given.use("the weights", falling_weights)

# %% tags=["hide-input"]
# each agent's form, closed and simulated
for claim, name in [(one, "Meta-TSLB"), (two, "Meta-TS")]:
    for_agent(claim, "conditional", given, f"This is the form for {name}")
    bound = mt.get_bound(claim.id, "conditional")
    claim.simulation(
        "The conditional form holds at δ = 0.2",
        nb.survives(bound, standard, delta=0.2),
        show=False,
    )

# %% [markdown]
# ## Where the printed theorem is true

# %%
page.define(
    r"""
The [counterexamples to Theorem 1](36-theorem-1.py) take a very narrow task prior, which means a large $\Lambda$. When the prior is wide enough, the theorem is true just as printed. Put

$$
\Lambda_0=\dots.
$$
""",
    Lambda_0,
)

# %% [markdown]
# **Theorem 1, restricted.** The printed theorem holds under its own hypotheses and $\Lambda\le\Lambda_0$.
#
# **Theorem 1, with $\Lambda$ for $\sqrt\Lambda$.** With that one exponent corrected, the printed theorem holds *however narrow* the task prior, under its own hypotheses and $\Lambda_0\ge1$.
#
# Both conditions are only sufficient. [A chapter of its own](46-restricted-theorem.py) has the proof.

# %% [markdown]
# Do the paper's experiments lie in this region? Their contexts are longer than the theorem allows, so we divide them by $50\sqrt5$ and multiply $\mu$ by the same number, which changes no
# reward. We then check every hypothesis on each of our draws of Figure 2a's problem. Assumption 1 always holds for some $\vartheta$, and we use the one that we can certify.

# %% tags=["hide-input"]
# every hypothesis, on each draw
restricted = mt.get_bound("theorem-1-region")
scale = 50**2 * 5
rescaled = page.experiment("figure-2a").replace(
    {
        "model.meta_cov_scale": scale,
        "model.task_cov_scale": scale,
        "arms.high": 5**-0.5,
    }
)
draws = [
    nb.symbol_values(rescaled, run) | {"delta": 0.01}
    for run in range(rescaled.runs)
]
met = sum(
    set(restricted.evaluate(**at).hypotheses.values()) == {"holds"}
    for at in draws
)
Claim("theorem-1-region").remark(
    "Every one of Figure 2a's problems meets the hypotheses",
    nb.exact(met, "==", len(draws)),
    if_false="Some of Figure 2a's problems break a hypothesis",
    show=False,
)


# %%
def limit(values):
    """Λ₀, from the restricted theorem's last hypothesis."""
    formula = list(restricted.hypotheses.values())[-1].rhs
    return formula.subs({x: values[x.name] for x in formula.free_symbols})


usual = nb.symbol_values(standard) | {"delta": 0.01}
narrowest = max(at["lambda_max"] for at in draws)
page.quote(met=met, draws=len(draws), room=limit(draws[0]))
page.say(rf"""
At $\delta=0.01$, {met} of the {len(draws)} problems meet every hypothesis. There $\Lambda_0$ is
{number(limit(draws[0]))}, and the largest $\Lambda$ is {number(narrowest)}; but the theorem, though true,
[says nothing there](61-regret-against-bounds.py#The-trivial-bound). In the standard setting $\Lambda_0$ is
{number(limit(usual))} and $\Lambda$ is {number(usual["lambda_max"])}.
""")

# %%
page.verdicts(one, two)
