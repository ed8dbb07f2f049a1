# %% [markdown]
# # A lower bound for every algorithm
#
# An upper bound alone cannot tell us how much is left to gain. This chapter bounds the regret from below, for every
# algorithm that is not told $\mu_*$. It uses [the second-order bound's notation](52-second-order.py#The-ingredients).

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result
from metats.notebook.families import CEILINGS, MEANS
from metats.notebook.notation import (
    Mean,
    Rounds,
    Tasks,
    informed_loss,
    informed_ratio,
    least_loss,
    loss,
    unseen,
)

page = nb.Page(profile)
claim = Claim(
    "lower", "What every algorithm must lose.", title="Lower bound"
)

# %% [markdown]
# ## The statement
#
# Suppose that $V_t\preceq\bar V_t$ whichever arms are pulled, where $\bar V_t$ depends only on the contexts. The
# library takes an ellipsoid around each earlier round's arms, and adds these up. Put
#
# $$
# \Sigma_s=\Sigma+\big(Q^{-1}+(s-1)\Sigma^{-1}\big)^{-1},\qquad S_-=\big(\Sigma_s^{-1}+\bar V_t/v^2\big)^{-1},
# $$
#
# $$
# U_t=\mathbb E\,h\big(\mathcal N(\mu_Q,M)\big)-\mathbb E\,h\big(\mathcal N(\mu_Q,M-S_-)\big).
# $$
#
# The matrix $S_-$ is a covariance that no algorithm can have removed by round $t$ of task $s$, and $U_t$ is what knowing that part of
# $\mu$ would be worth. Every algorithm's regret, averaged over $\mu_*$, then obeys this bound.

# %%
lower = Result(
    "lower", Mean(Tasks(loss)), ">=", Tasks(Rounds(unseen)), claim=claim
)
page.state(lower)
lower

# %% [markdown]
# An algorithm that is told $\mu_*$, such as OracleTS, obeys it with $\Sigma$ in place of $\Sigma_s$. For random contexts we
# take one ellipsoid around all that can occur, and average $U_t$ over the round's arms.
#
# ## In one dimension
#
# With arms $\pm1$ and $\mu_Q=0$, someone who knew $\mu$ would earn $\sqrt{2M/\pi}$. Someone whose posterior has variance $S_-$
# earns $\mathbb E|\nu|$, and $\nu$ has variance $M-S_-$. The difference is about $S_-/\sqrt{2\pi M}$. That is half of the upper
# bound's $P_t$, because Thompson sampling adds as much noise again as its posterior has.
#
# ## The proof
#
# **Help the algorithm.** Imagine an observer who sees all that the algorithm sees, its own random draws included, and is also
# told the parameters of the earlier tasks. Once those are known, the earlier rewards say nothing more about $\mu$. So the
# observer starts task $s$ from a normal prior with covariance $\Sigma_s$. In round $t$ the posterior is
# $\mathcal N(\nu_+,S_+)$, with $S_+^{-1}=\Sigma_s^{-1}+V_t/v^2$. By the tower rule, the round's mean regret is that of
# $r_t^+=\mathbb E_+h(\mu)-b_A^\top\nu_+$, where $\mathbb E_+$ is the observer's mean.

# %%
informed_tower = Fact(
    "informed-tower",
    Mean(Tasks(loss)),
    "==",
    Mean(Tasks(Rounds(informed_loss))),
    source="Gaussian conjugacy and the tower rule",
    families=[MEANS],
)
page.state(informed_tower)
chain = Chain(claim, lower)
chain.use("Take the observer's mean first", informed_tower)

# %% [markdown]
# No arm has $b^\top\nu_+$ above $h(\nu_+)$. So $r_t^+$ is at least $r_t^-=\mathbb E_+h(\mu)-h(\nu_+)$.

# %%
no_better_arm = Fact(
    "no-better-arm",
    informed_loss,
    ">=",
    least_loss,
    source="the definition of a maximum",
    families=[CEILINGS],
)
page.state(no_better_arm)
chain.use("No arm is better than the observer's best", no_better_arm)
chain.exchange("Take the mean round by round")

# %% [markdown]
# **Remove the history.** The ceiling on the pulls gives $S_+\succeq S_-$.

# %%
informed_floor = Fact(
    "informed-floor",
    informed_ratio,
    "<=",
    1,
    source="the order of inverse matrices",
    families=[CEILINGS],
)
page.state(informed_floor)
claim.step("No posterior is narrower", informed_floor)

# %% [markdown]
# Given the history, draw $Y\sim\mathcal N(\nu_+,S_+-S_-)$. Independently of everything, draw $W\sim\mathcal N(0,S_-)$. Then
# $Y+W$ has the observer's posterior as its conditional law, so its marginal law is that of $\mu$, namely
# $\mathcal N(\mu_Q,M)$. The characteristic function of a sum of independent vectors is the product of theirs, and dividing by that of $W$
# shows that $Y\sim\mathcal N(\mu_Q,M-S_-)$, whatever the algorithm did. Finally $h$ is convex and $\nu_+$ is the
# conditional mean of $Y$, so Jensen's inequality gives $\mathbb E\,h(\nu_+)\le\mathbb E\,h(Y)$.

# %%
unseen_fact = Fact(
    "unseen",
    Mean(least_loss),
    ">=",
    unseen,
    source="Jensen's inequality",
    families=[MEANS],
)
page.state(unseen_fact)
chain.use("What cannot be known is worth this much", unseen_fact)
chain.close("This is the bound", lower)

# %% [markdown]
# ## By hand
#
# Take arms $\pm1$, $v=\Sigma=Q=1$, $\mu_Q=0$ and one task. Then $M=2$ and $S_-=2/(2t-1)$.

# %%
coin = nb.fixed_arms_experiment([[1], [-1]], m=1, n=5, v=1, Sigma_star=1)
by_hand = np.sqrt(2 / np.pi) * sum(
    np.sqrt(2) - np.sqrt(2 - 2 / (2 * t - 1)) for t in range(1, 6)
)
claim.remark(
    "The library agrees",
    nb.agree(mt.bound_on("lower", coin).value, by_hand, 0.005),
)

# %% [markdown]
# ## In simulation
#
# The library treats each group of rounds or tasks like its last member. So its value is a little below the chain's last
# line, which takes them one by one.

# %%
standard = page.experiment("assumption-1")
found = mt.bound_on("lower", standard)
last = chain.measure(standard.replace(runs=20), "MetaTSLB")[-1]["value"]
claim.simulation(
    "The library's value is under the chain's last line, and within 3% of it",
    nb.numeric(found.samples[0].sum(), last),
    nb.agree(found.samples[0].sum(), last, 0.03),
)
regret = mt.simulate(standard)["regret"].sum("task")
claim.simulation(
    "The bound less Meta-TSLB's regret is negative in the standard setting",
    nb.mean_at_most(found.value - regret.sel(agent="MetaTSLB"), 0),
)

# %% [markdown]
# ## How to read it
#
# The bound supposes that every pull teaches as much as any arm could, in all directions at once. That is nearly so
# when each round's arms lie along one line. On Figure 2a it is far from so, since a real agent needs five pulls to learn five
# directions, and nearly all of the bound comes from each task's first round.
