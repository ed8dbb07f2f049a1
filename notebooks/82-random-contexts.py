# %% [markdown]
# # Random contexts in place of Assumption 1
#
# The paper's experiments draw fresh contexts in every round. Such contexts meet Assumption 1 only with a
# tiny $\vartheta$, because the first few rounds may happen to be nearly parallel. But over more rounds they teach
# every direction, whichever arms are pulled. This chapter proves that, and so carries the
# [second-order bound](52-second-order.py) over to Figure 2a as it stands.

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
# That random contexts explore for free is well known; see [Bastani et al. (2021)](../paper/references.bib#bastani2021). The usual argument needs
# each round's contexts to be independent of the agent's state. That fails here from the second task on: the
# tasks share their contexts, so Meta-TSLB's prior mean depends on contexts that are still to come. We
# therefore prove a statement about *every* sequence of arms.
#
# ## The statement
#
# Let all the contexts be independent, with one law. Suppose that none is longer than $L$, and that
# $\mathbb P(|b^\top x|\le\varepsilon)\le2f\varepsilon$ for every unit vector $x$. Let $\rho_N$ be the least eigenvalue of
# $\sum bb^\top$ after $N$ rounds, for the sequence of arms that makes it least. Define
#
# $$
# \ell(r)=\int_0^\infty y\,e^{-y^2/2}\Big(1-\big(1-2fy/r\big)_+^k\Big)\,dy,\qquad
# \mathcal I_{N,p}=\int_{\mathbb R^d}\lVert x\rVert^p\,\ell(\lVert x\rVert)^N\,dx,
# $$
#
# and let $c_p=\mathbb E|Z|^p$ for a standard normal $Z$. For every level $a>0$ and every $p\ge0$, the chance
# that $\rho_N\le a$ obeys this bound.

# %%
starved_result = Result(
    "starved", Mean(starved), "<=", STARVED, claim=diversity
)
page.state(starved_result)
starved_result

# %% [markdown]
# Far from zero $\ell(r)$ falls like $1/r$, so the integral is finite when $p<N-d$.
#
# For a cube of side $w$ we may take $f=\sqrt2/w$, because no central section of a unit cube has a volume
# above $\sqrt2$ [(Ball, 1986)](../paper/references.bib#ball1986), and by Brunn's theorem a parallel section is no larger. On a line, $f=1/w$. For the unit sphere in $d\ge3$ dimensions, the density of a
# coordinate is largest at zero, where it is $\Gamma(d/2)/(\sqrt\pi\,\Gamma((d-1)/2))$. In fewer dimensions the
# chance is at most $\varepsilon$, as it is in three. We test the library's values of $f$.

# %%
slab = Fact(
    "slab",
    Mean(in_slab),
    "<=",
    2 * density * epsilon,
    source="the volume of a section",
    families=[SLABS],
)
page.state(slab)
diversity.step("A thin slab holds few contexts", slab)

# %% [markdown]
# ## In one dimension
#
# Here $\rho_N$ is the sum over the rounds of the shortest arm's square. It can be below $a$ only if
# *every* round offers an arm shorter than $\sqrt a$, which has a chance of at most $(2fk\sqrt a)^N$. In $d$
# dimensions the unexplored direction is free, and we must pay for all of them. A Gaussian integral over $x$ does
# that without a covering argument.
#
# ## The proof
#
# **From a chance to a mean.** This is Markov's inequality for a negative power of $\rho_N$.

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
chain = Chain(diversity, starved_result)
chain.use("Markov's inequality", markov)

# %% [markdown]
# **From an eigenvalue to a determinant.** Fix a sequence of arms, and let $A=\sum bb^\top$ have least
# eigenvalue $\lambda_1$. The others add up to at most $NL^2$, so their product is at most $(NL^2/(d-1))^{d-1}$. Let
# $Y_1$ be the largest value of $\lambda_1^{-p/2}/\sqrt{\det A}$ over all sequences.

# %%
other_eigenvalues = Fact(
    "other-eigenvalues",
    inverse_power,
    "<=",
    (earlier * reach**2 / Max(1, d - 1)) ** ((d - 1) / 2)
    * worst_determinant,
    source="the inequality of arithmetic and geometric means",
    families=[SEQUENCES],
)
page.state(other_eigenvalues)
chain.use("Bound the other eigenvalues", other_eigenvalues)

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
chain.use("Write it as a Gaussian integral", weakest_direction)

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
chain.use("Take the least in each round", every_sequence)

# %% [markdown]
# **The mean.** For each $x$, the integrand of $Y_3$ is a product of $N$ independent factors $e^{-X^2/2}$, where
# $X=\min_i|b_i^\top x|$. We have $\mathbb E\,e^{-X^2/2}=\int_0^\infty ye^{-y^2/2}\,\mathbb P(X\le y)\,dy$. All $k$ arms
# miss the slab with a chance of at least $(1-2fy/\lVert x\rVert)_+^k$, so each factor's mean is at most $\ell(\lVert x\rVert)$.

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
chain.use("The rounds are independent", independent_rounds)
chain.close("This is the bound", starved_result)

# %% [markdown]
# ## Averaging the second-order bound
#
# Given the contexts, $\rho_{t-1}I$ is a floor for round $t$. So the second-order theorem bounds the round's
# regret by a function $\Psi_t(\rho_{t-1},b(t))$ of that number and of the round's own arms, in which we take the best $u$.
#
# The ceiling $\bar Q_s$ needs $\rho_n$, which depends on every round. We fix a level that $\rho_n$ exceeds except with
# a chance of at most $10^{-6}$, and build $\bar Q_s$ from that level. The exception depends only on the contexts. When
# it occurs, we charge each round $2L\sqrt{\mathbb E\lVert\mu\rVert^2}$, which no round's mean regret can exceed. (If each task has its own contexts, we
# charge that once for each earlier task.) The chain below is about the remaining part, $r_t^{\mathrm{good}}$, which is the round's regret
# where there is no exception and zero otherwise. The library adds the charge to it.

# %%
averaged_result = Result(
    "averaged", Mean(round_loss), "<=", staircase, claim=claim
)
page.state(averaged_result)
given_contexts_fact = Fact(
    "given-contexts",
    Mean(round_loss),
    "<=",
    Mean(given_contexts),
    source="the second-order bound, given the contexts",
    families=[AVERAGED],
    claim="second-order",
)
page.state(given_contexts_fact)
averaged = Chain(claim, averaged_result)
averaged.use(
    "Apply the second-order bound, given the contexts", given_contexts_fact
)

# %% [markdown]
# The round's arms are independent of $\rho_{t-1}$, which comes from earlier rounds. They enter the bound only
# through $P_t$, $\bar{\mathcal G}_t$, $\overline{\mathrm{diam}}_t$ and $R_t$. It is concave in those four, since a weighted
# geometric mean is concave, and so is an infimum of concave functions. By Jensen's inequality we may therefore replace
# each by its mean over the arms, and we call the result $\Psi_t(\rho_{t-1})$.

# %%
concave_in_arms = Fact(
    "concave-in-arms",
    Mean(given_contexts),
    "<=",
    Mean(given_floor),
    source="independence and Jensen's inequality",
    families=[AVERAGED],
)
page.state(concave_in_arms)
averaged.use("Average over the round's own arms", concave_in_arms)

# %% [markdown]
# A higher floor lowers every ingredient, so $\Psi_t$ is a decreasing function. Take a ladder of levels
# $0=a_0<a_1<\dots<a_J$, and round $\rho_{t-1}$ down to it. Let $\pi_j$ be our bound on the chance that $\rho_{t-1}\le a_j$, capped at 1,
# with $\pi_0=0$ and $\pi_{J+1}=1$. Using those bounds as if they were the true chances only moves probability towards lower levels, so
#
# $$
# \mathbb E\,\Psi_t(\rho_{t-1})\le\bar\Psi_t=\sum_{j=0}^J(\pi_{j+1}-\pi_j)\,\Psi_t(a_j).
# $$
#
# The library takes $u$ from a grid at each level, which can only raise this.

# %%
staircase_fact = Fact(
    "staircase",
    Mean(given_floor),
    "<=",
    staircase,
    source="stochastic dominance",
    families=[AVERAGED],
)
page.state(staircase_fact)
claim.step("The ladder's weights come from the tail bound", chain)
averaged.use("Weight a ladder of levels by the tail bound", staircase_fact)
averaged.close("This is what the library adds up", averaged_result)

# %% [markdown]
# The opening rounds are averaged in the same way. Their potential holds for all contexts inside the
# ellipsoid, which the library takes around the cube's corners or around the sphere. Their other terms are again
# concave in the arms and decreasing in the floor. If the arms are drawn only once in a task, there is no floor, and only Jensen's
# inequality is used.
#
# ## On the paper's experiment
#
# Each of Figure 2a's runs has its own covariances, so we compute the bound for each run and compare it with that run's regret.

# %%
experiment = page.experiment("figure-2a").replace(runs=page.size(100, 20))
regret = (
    mt.simulate(experiment)["regret"]
    .sum("task")
    .sel(agent="MetaTSLB")
    .values
)
bounds = mt.bound_on("second-order", experiment).samples.sum(axis=1)
claim.simulation(
    "Regret less the bound is negative", nb.mean_at_most(regret - bounds, 0)
)

# %% tags=["hide-input"]
ratio = nb.ratio_of_means(bounds, regret)

# %%
page.quote(ratio=ratio)
page.say(f"""
The bound is {ratio} times Meta-TSLB's regret.
""")

# %% [markdown]
# ## How to read it
#
# The gap is much wider than in the standard setting, and this chapter's lemma is the reason. It must allow
# for an adversary who sees all the contexts and starves one direction, while a real agent learns all five directions in about
# five pulls. A closer bound would have to follow the arm that the agent really chooses, and to cope with the
# shared contexts. We leave that open.
