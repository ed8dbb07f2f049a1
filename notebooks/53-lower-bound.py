# %% [markdown]
# # A lower bound
#
# An upper bound cannot tell us how much a better algorithm might gain. For that we need a floor under the regret of *every* algorithm. The idea is that a few noisy rewards leave part of the
# task's parameter $\mu$ unknown, however cleverly the arms are pulled, and that this part has a price.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, number
from metats.notebook.families import (
    CEILINGS,
    HIGH_MEANS,
    HIGH_PATHS,
    MEANS,
    RANDOM_MEANS,
    RANDOM_PATHS,
)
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
# We keep [the second-order bound's notation](52-second-order.py#The-ingredients). Tasks vary about $\mu_*$ with covariance $\Sigma$, and the meta-prior has covariance $Q$, so
# before any data $\mu\sim\mathcal N(\mu_Q,\Sigma_\mu)$ with $\Sigma_\mu=\Sigma+Q$. The best mean reward in round $t$ is $\mathrm{best}(\mu)=\max_ib_i^\top\mu$, and $L_s$ is the regret in task $s$.
#
# Let $V_t=\sum bb^\top$ over the task's earlier pulls. Suppose that the contexts give a *ceiling* $\bar V_t\succeq V_t$ that holds whichever arms are pulled. (The library takes an ellipsoid around
# each earlier round's arms, and adds these up.) Put
#
# $$
# \Sigma_s=\Sigma+\big(Q^{-1}+(s-1)\Sigma^{-1}\big)^{-1},\qquad S_-=\big(\Sigma_s^{-1}+\bar V_t/v^2\big)^{-1}.
# $$
#
# No algorithm can have removed the covariance $S_-$ by round $t$ of task $s$. Knowing that part of $\mu$ would be worth
#
# $$
# U_t=\mathbb E\,\mathrm{best}\big(\mathcal N(\mu_Q,\Sigma_\mu)\big)-\mathbb E\,\mathrm{best}\big(\mathcal N(\mu_Q,\Sigma_\mu-S_-)\big).
# $$

# %%
regret = Mean(Tasks(loss))
lower = Result("lower", regret, ">=", Tasks(Rounds(unseen)), claim=claim)
page.state(
    lower,
    r"Averaged over $\mu_*$, every algorithm that is not told $\mu_*$ "
    "loses at least this much.",
)

# %% [markdown]
# **In one dimension**, take arms $\pm1$ and $\mu_Q=0$. A centred normal with variance $x$ has mean size $\sqrt{2x/\pi}$, so $U_t$ is about $S_-/\sqrt{2\pi\Sigma_\mu}$. That is half of the upper
# bound's $P_t$, because Thompson sampling adds as much noise again as its posterior has.
#
# ## The proof
#
# **Help the algorithm.** Imagine an observer who sees all that the algorithm sees, its random draws included, and is also
# told the parameters of the earlier tasks. Once those are known, the earlier rewards say nothing more about $\mu$. So the
# observer starts task $s$ from a normal prior with covariance $\Sigma_s$, and in round $t$ has the posterior
# $\mathcal N(\nu_+,S_+)$, with $S_+^{-1}=\Sigma_s^{-1}+V_t/v^2$. Under that posterior, whose mean we write $\mathbb E_+$, the pulled arm $A$ has regret
# $r_t^+=\mathbb E_+\mathrm{best}(\mu)-b_A^\top\nu_+$.

# %%
informed_tower = Fact(
    "informed-tower",
    regret,
    "==",
    Mean(Tasks(Rounds(informed_loss))),
    source="Gaussian conjugacy and the tower rule",
    families=[MEANS, RANDOM_MEANS],
)
page.state(informed_tower, "By the tower rule, these have the right mean.")

# %% [markdown]
# No arm has $b^\top\nu_+$ above $\mathrm{best}(\nu_+)$. So the least that the round can cost is $r_t^-=\mathbb E_+\mathrm{best}(\mu)-\mathrm{best}(\nu_+)$.

# %%
no_better_arm = Fact(
    "no-better-arm",
    informed_loss,
    ">=",
    least_loss,
    source="the definition of a maximum",
    families=[CEILINGS, RANDOM_PATHS],
)
page.state(no_better_arm)

# %% [markdown]
# **Remove the history.** The algorithm still enters $r_t^-$, through the arms that it has pulled. But inversion reverses the order of matrices, so the ceiling on the pulls gives $S_+\succeq S_-$ on every path.

# %%
informed_floor = Fact(
    "informed-floor",
    informed_ratio,
    "<=",
    1,
    source="the order of inverse matrices",
    families=[CEILINGS, RANDOM_PATHS, HIGH_PATHS],
)
page.state(informed_floor)
claim.step("No posterior is narrower", informed_floor, show=False)

# %% [markdown]
# We can therefore split the posterior in two. Given the history, draw $Y\sim\mathcal N(\nu_+,S_+-S_-)$, and independently of everything draw $W\sim\mathcal N(0,S_-)$. Then
# $Y+W$ has the observer's posterior as its conditional law, so its marginal law is that of $\mu$. The characteristic functions of independent vectors multiply, and dividing by that of $W$
# shows that $Y\sim\mathcal N(\mu_Q,\Sigma_\mu-S_-)$, *whatever the algorithm did*. Finally $\mathrm{best}$ is convex and $\nu_+$ is the
# conditional mean of $Y$, so Jensen's inequality gives $\mathbb E\,\mathrm{best}(\nu_+)\le\mathbb E\,\mathrm{best}(Y)$.

# %%
unknown_part = Fact(
    "unseen",
    Mean(least_loss),
    ">=",
    unseen,
    source="Jensen's inequality",
    families=[MEANS, HIGH_MEANS, RANDOM_MEANS],
)
page.state(unknown_part, "So the unknown part must be paid for.")

chain = Chain(claim, lower)
chain.use("the observer", informed_tower)
chain.use("the best arm", no_better_arm)
chain.exchange("round by round")
chain.use("the unknown part", unknown_part)
chain.close("This is the bound", lower)

# %% [markdown]
# **Two extensions.** The last step needs only that $S_-$ is not random and lies below $S_+$. So an algorithm that is told $\mu_*$, such as OracleTS, obeys the bound with $\Sigma$ in place of $\Sigma_s$: we tell
# the observer too. For random contexts we take one ellipsoid around all that can occur, apply the bound given the contexts, and average $U_t$ over the round's arms.
#
# The facts above are tested on runs of the library's agents. That they hold for *every* algorithm rests on the prose alone.
#
# ## How close is it?
#
# With arms $\pm1$, $v=\Sigma=Q=1$, $\mu_Q=0$ and one task, we have $\Sigma_\mu=2$ and $S_-=2/(2t-1)$, so the bound can be found by hand.

# %%
t = np.arange(1, 6)
U = np.sqrt(2 / np.pi) * (np.sqrt(2) - np.sqrt(2 - 2 / (2 * t - 1)))
coin = nb.fixed_arms_experiment([[1], [-1]], m=1, n=5, v=1, Sigma_star=1)
claim.remark(
    "Over five rounds, the library gives the same value",
    nb.agree(mt.bound_on("lower", coin).value, U.sum(), 0.005),
)

# %% [markdown]
# On larger problems the library saves time by treating each group of rounds or tasks like its last member, which can only lower the bound. We try it in the [standard setting](32-assumption-1.py#The-standard-setting).

# %% tags=["hide-input"]
# the bound, term by term and in groups, and the regret
standard = page.experiment("assumption-1")
found = mt.bound_on("lower", standard)
in_groups = found.samples[0].sum()
by_terms = chain.measure(standard.replace(runs=20), "MetaTSLB")[-1]["value"]
played = mt.simulate(standard)["regret"].sum("task").sel(agent="MetaTSLB")

# %%
claim.simulation(
    "The groups lower the bound by less than 3%",
    nb.numeric(in_groups, by_terms),
    nb.agree(in_groups, by_terms, 0.03),
    show="words",
)
claim.simulation(
    "Meta-TSLB's regret is above it",
    nb.mean_at_most(found.value - played, 0),
    show="words",
)

# %%
page.say(f"""
There the bound is {number(found.value)}, and Meta-TSLB's regret is about {played.mean().item():.0f}. The bound supposes that every pull
teaches as much as any arm could, in all directions at once. That is nearly so when each round's arms lie close to one line, as they do here.
On Figure 2a it is far from so, since a real agent needs five pulls to learn five directions, and nearly all of the bound comes
from each task's first round. [Looking ahead](56-looking-ahead.py) does better there.
""")

# %%
page.verdicts(claim)
