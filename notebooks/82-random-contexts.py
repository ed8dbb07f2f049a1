# %% [markdown]
# # Random contexts
#
# The paper's experiments draw fresh contexts in every round. Such contexts meet [Assumption 1](32-assumption-1.py) only with a
# tiny $\vartheta$, because the first few rounds may happen to be nearly parallel. But over more rounds they teach
# every direction, whichever arms are pulled. This appendix proves that, and so carries the
# [second-order bound](52-second-order.py) over to Figure 2a as it stands.
#
# That random contexts explore for free is well known; see [Bastani et al. (2021)](../paper/references.bib#bastani2021). The usual argument needs
# each round's contexts to be independent of the agent's state. That fails here from the second task on: the
# tasks share their contexts, so Meta-TSLB's prior mean depends on contexts that are still to come. We
# therefore prove a statement about *every* sequence of arms.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
from sympy import Max, pi

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result
from metats.notebook.families import (
    AVERAGED,
    DRAWS,
    PLANES,
    REDRAWN,
    SEQUENCES,
    SLABS,
)
from metats.notebook.notation import (
    STARVED,
    Mean,
    d,
    density,
    earlier,
    epsilon,
    given_contexts,
    given_floor,
    in_slab,
    inverse_power,
    least,
    normal_moment,
    order,
    product_integral,
    radial_moment,
    reach,
    round_loss,
    staircase,
    starved,
    worst_determinant,
    worst_integral,
)

page = nb.Page(profile)
diversity = Claim(
    "diversity",
    "Random contexts teach every direction, whatever is pulled.",
    title="Diversity",
)
claim = Claim(
    "random-contexts",
    "The second-order bound without Assumption 1.",
    title="Random contexts",
)

# %% [markdown]
# ## The statement
#
# Let each round have $k$ contexts in $d$ dimensions, all independent and with one law. Suppose that none is longer than $L$, and that $f$ bounds their density near zero along any line: $\mathbb P(|b^\top x|\le\varepsilon)\le2f\varepsilon$ for every unit vector $x$.
#
# For a cube of side $w$ we may take $f=\sqrt2/w$, because no central section of a unit cube has a volume
# above $\sqrt2$ [(Ball, 1986)](../paper/references.bib#ball1986), and by Brunn's theorem a parallel section is no larger. On a line, $f=1/w$. On the unit sphere with $d\ge3$, a
# coordinate's density is largest at zero, where it is $f=\Gamma(\frac d2)/\big(\sqrt\pi\,\Gamma(\frac{d-1}2)\big)$. With $d<3$ we may take $f=1/2$, as in three dimensions.

# %%
slab = Fact(
    "slab",
    Mean(in_slab),
    "<=",
    2 * density * epsilon,
    source="the volume of a section",
    families=[SLABS],
)
page.state(slab, "With these values of $f$, for cubes and spheres,")
diversity.step("A thin slab holds few contexts", slab, show=False)

# %% [markdown]
# Let $\underline\lambda_N$ be the least eigenvalue of $\sum bb^\top$ after $N$ rounds, for the sequence of arms that makes it least. Let $c_p=\mathbb E|Z|^p$ for a standard normal $Z$, and define
#
# $$
# \ell(r)=\int_0^\infty y\,e^{-y^2/2}\Big(1-\big(1-2fy/r\big)_+^k\Big)\,dy,
# $$
#
# $$
# \mathcal I_{N,p}=\int_{\mathbb R^d}\lVert x\rVert^p\,\ell(\lVert x\rVert)^N\,dx.
# $$
#
# Far from zero $\ell(r)$ falls like $1/r$, so the last integral is finite when $p<N-d$.

# %%
seldom_starved = Result(
    "starved", Mean(starved), "<=", STARVED, claim=diversity
)
page.state(
    seldom_starved,
    "It is unlikely that any sequence of arms starves a direction. "
    r"For every level $a>0$ and every power $p\ge0$,",
)

# %% [markdown]
# **In one dimension**, $\underline\lambda_N$ adds up the square of each round's shortest arm. It can be below $a$ only if
# *every* round offers an arm shorter than $\sqrt a$, which has a chance of at most $(2fk\sqrt a)^N$. In $d$
# dimensions any direction may be the starved one, and we must pay for them all. A Gaussian integral does
# that without a covering argument.
#
# ## The proof
#
# **From a chance to a mean.** As in Markov's inequality, we bound the indicator by a power of $a/\underline\lambda_N$.

# %%
markov = Fact(
    "markov",
    starved,
    "<=",
    least ** ((order + 1) / 2) * inverse_power,
    source="Markov's inequality",
    families=[SEQUENCES],
)
page.state(markov)

# %% [markdown]
# **From an eigenvalue to a determinant.** Fix a sequence of arms, and let $A=\sum bb^\top$ have least
# eigenvalue $\lambda_1$. The others add up to at most $NL^2$, so their product is at most $(NL^2/(d-1))^{d-1}$. Let
# $Y_1$ be the largest value of $\lambda_1^{-p/2}/\sqrt{\det A}$ over all sequences.

# %%
others = (earlier * reach**2 / Max(1, d - 1)) ** ((d - 1) / 2)
other_eigenvalues = Fact(
    "other-eigenvalues",
    inverse_power,
    "<=",
    others * worst_determinant,
    source="the inequality of arithmetic and geometric means",
    families=[SEQUENCES],
)
page.state(other_eigenvalues)

# %% [markdown]
# **From a determinant to an integral.** For $x\sim\mathcal N(0,A^{-1})$, the coordinate along the weakest direction has
# variance $1/\lambda_1$. So $\mathbb E\lVert x\rVert^p\ge c_p\lambda_1^{-p/2}$, and with the normal density written out,
#
# $$
# \int\lVert x\rVert^pe^{-x^\top Ax/2}\,dx\ge\frac{(2\pi)^{d/2}\,c_p\,\lambda_1^{-p/2}}{\sqrt{\det A}}.
# $$
#
# Let $Y_2$ be the largest value of this integral over all sequences.

# %%
weakest_direction = Fact(
    "weakest-direction",
    worst_determinant,
    "<=",
    worst_integral / ((2 * pi) ** (d / 2) * normal_moment),
    source="a Gaussian integral",
    families=[SEQUENCES],
)
page.state(weakest_direction)

# %% [markdown]
# **All sequences at once.** Whatever is pulled, $x^\top Ax$ is at least the sum over the rounds of
# $\min_i(b_i^\top x)^2$. Let $Y_3$ be the integral with that sum in its place. No sequence appears in it.

# %%
every_sequence = Fact(
    "every-sequence",
    worst_integral,
    "<=",
    product_integral,
    source="taking the least in each round",
    families=[PLANES],
)
page.state(every_sequence)

# %% [markdown]
# **The mean.** For each $x$, the exponential in $Y_3$ is a product of $N$ independent factors $e^{-X^2/2}$, where
# $X=\min_i|b_i^\top x|$. Integrating by parts gives $\mathbb E\,e^{-X^2/2}=\int_0^\infty ye^{-y^2/2}\,\mathbb P(X\le y)\,dy$. All $k$ arms
# have $|b_i^\top x|>y$ with a chance of at least $(1-2fy/\lVert x\rVert)_+^k$, so each factor's mean is at most $\ell(\lVert x\rVert)$.

# %%
independent_rounds = Fact(
    "independent-rounds",
    Mean(product_integral),
    "<=",
    radial_moment,
    source="independence and the bound on a slab",
    families=[DRAWS],
)
page.state(independent_rounds)

chain = Chain(diversity, seldom_starved)
chain.use("Markov", markov, show=False)
chain.use("the other eigenvalues", other_eigenvalues, show=False)
chain.use("a Gaussian integral", weakest_direction, show=False)
chain.use("every sequence", every_sequence, show=False)
chain.use("independent rounds", independent_rounds, show=False)
chain.close("These five facts, in turn, give the bound", seldom_starved)

# %% [markdown]
# ## Averaging the second-order bound
#
# We now use [the second-order bound's notation](52-second-order.py#The-ingredients). Given the contexts, $\underline\lambda_{t-1}I$ is a floor for round $t$, so we may apply the bound and then average it. There is one obstacle. The ceiling $\bar Q_s$ on the meta-posterior needs
# $\underline\lambda_n$, which depends on every round.
#
# So we fix a level that $\underline\lambda_n$ exceeds except with a chance of at most $10^{-6}$, and build $\bar Q_s$ from that level. The exception depends only on the contexts. When
# it occurs, we charge each round $2L\sqrt{\mathbb E\lVert\mu\rVert^2}$, which no round's mean regret can exceed. (If each task has its own contexts, each earlier task has its own chance of an exception.)
# What remains is $r_t^{\mathrm{good}}$, which is the round's regret where there is no exception, and zero otherwise.
#
# **Given the contexts.** Let $\Psi_t(\underline\lambda_{t-1},b(t))$ be the second-order bound for this floor and the round's own arms $b(t)$, at the best $u$. It bounds the round where there is no exception. It is never negative, so it
# bounds $r_t^{\mathrm{good}}$ everywhere, and we need not condition on the later rounds.

# %%
given_the_contexts = Fact(
    "given-contexts",
    Mean(round_loss),
    "<=",
    Mean(given_contexts),
    source="the second-order bound, given the contexts",
    families=[AVERAGED, REDRAWN],
    claim="second-order",
)
page.state(given_the_contexts)

# %% [markdown]
# **Over the round's arms.** They are independent of $\underline\lambda_{t-1}$, which comes from earlier rounds. They enter the bound only
# through $P_t$, $\bar{\mathcal G}_t$, $\overline{\mathrm{diam}}_t$ and $R_t$. It is concave in those four, since a weighted
# geometric mean is concave, and so is an infimum of concave functions. By Jensen's inequality we may therefore replace
# each by its mean over the arms, and we call the result $\Psi_t(\underline\lambda_{t-1})$.

# %%
concave_in_arms = Fact(
    "concave-in-arms",
    Mean(given_contexts),
    "<=",
    Mean(given_floor),
    source="independence and Jensen's inequality",
    families=[AVERAGED, REDRAWN],
)
page.state(concave_in_arms)

# %% [markdown]
# **Over the floor.** A higher floor raises no ingredient, so $\Psi_t$ never increases. Take a ladder of levels
# $0=a_0<a_1<\dots<a_J$, and round $\underline\lambda_{t-1}$ down to it. Let $\pi_j$ be our bound on the chance that $\underline\lambda_{t-1}\le a_j$, capped at 1,
# with $\pi_0=0$ and $\pi_{J+1}=1$. Using those bounds as if they were the true chances only moves probability towards lower levels, and gives the average
#
# $$
# \bar\Psi_t=\sum_{j=0}^J(\pi_{j+1}-\pi_j)\,\Psi_t(a_j).
# $$

# %%
ladder = Fact(
    "staircase",
    Mean(given_floor),
    "<=",
    staircase,
    source="stochastic dominance",
    families=[AVERAGED, REDRAWN],
)
page.state(ladder)
claim.step("The weights come from the tail bound", chain, show=False)

averaged_bound = Result(
    "averaged", Mean(round_loss), "<=", staircase, claim=claim
)
page.state(averaged_bound, "Averaged over the contexts too,")

averaged = Chain(claim, averaged_bound)
averaged.use("given the contexts", given_the_contexts, show=False)
averaged.use("over the round's arms", concave_in_arms, show=False)
averaged.use("over the floor", ladder, show=False)
averaged.close("The last three facts, in turn, give this", averaged_bound)

# %% [markdown]
# The library adds the exception's charge to $\bar\Psi_t$, and takes $u$ from a grid at each level, which can only raise it.
#
# The [opening rounds](81-opening-rounds.py) are averaged in the same way. Their potential holds for all contexts inside an
# ellipsoid, which the library takes around the cube's corners or around the sphere. Their other terms are again
# concave in the arms, and never increase with the floor. If the arms are drawn only once in a task, there is no floor, and only Jensen's
# inequality is used.
#
# **What is argued only in prose.** Those three facts are tested on one later round of Meta-TSLB, with two arms and $d\le2$. The ceiling $\bar Q_s$ and the potential are tested on random contexts in their own chapters. The other agents' rounds, the exception's charge and the averaging of the opening rounds have no test of their own. Only the total is simulated, below.
#
# ## On the paper's experiment
#
# Each of Figure 2a's runs has its own covariances, so we compute the bound for each run and compare it with that run's regret.

# %%
experiment = page.experiment("figure-2a").replace(runs=page.size(100, 20))
played = mt.simulate(experiment)["regret"].sum("task")
regret = played.sel(agent="MetaTSLB").values
bounds = mt.bound_on("second-order", experiment).samples.sum(axis=1)
claim.simulation(
    "Meta-TSLB's regret is below the bound",
    nb.mean_at_most(regret - bounds, 0),
    show="words",
)

# %%
ratio = nb.ratio_of_means(bounds, regret)
page.quote(ratio=ratio)
page.say(f"""
The bound is about {ratio.mean:.0f} times the regret, which is a much wider gap than in the standard setting. Our floor must allow
for an adversary who sees all the contexts and starves one direction, while a real agent learns all five directions in about
five pulls. A closer bound would have to follow the arm that the agent really chooses, and to cope with the
shared contexts. We leave that open.
""")

# %%
page.verdicts(diversity, claim)
