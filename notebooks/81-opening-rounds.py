# %% [markdown]
# # The opening rounds
#
# This completes [the second-order bound](52-second-order.py).

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Min, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, identity, plots
from metats.notebook.families import (
    CEILINGS,
    FIRST_ROUNDS,
    MANY_ARMS,
    MEANS,
)
from metats.notebook.notation import (
    EXCESS,
    LATER_ROUND,
    RIGHT_MEAN,
    RIGHT_PRIOR,
    T_I,
    UNFORCED,
    Mean,
    Rounds,
    Tasks,
    all_widths,
    alpha,
    curvature,
    d,
    fall,
    later,
    level,
    loss,
    mean_width,
    opening,
    opening_rounds,
    overshoot,
    potential,
    pulled_width,
    root_trace,
    round_regret,
    top_variance,
    v,
    widths_ceiling,
)

page = nb.Page(profile)
claim = Claim("second-order")
opening_claim = Claim(
    "potential",
    "The first rounds' widths, for contexts of any length.",
    title="Opening rounds",
)

# %% [markdown]
# ## The opening rounds
#
# With a wide prior, the first pull along a direction removes nearly all of its variance, but no floor can say
# *which* direction that will be. A potential argument does not need to know. The usual one pays a factor
# $x/\log(1+x)$ in the prior's variance $x$, as the [repaired Lemma 2](41-one-round.py#Lemma-2,-repaired) does. The
# following one pays the prior's deviations once instead.
#
# Choose $\Omega$ with $b^\top\Omega^{-1}b\le1$ for every context. Put $\Sigma_\Omega=\Omega^{1/2}\Sigma\Omega^{1/2}$, with largest
# eigenvalue $\lambda_\Omega$; for AdaTS, use $\Sigma+\bar Q_s$ again. For a level $z_0\ge0$ and a standard normal $Z$, put
# $e_0=\mathbb E(Z-z_0)_+$ and
#
# $$
# C_0=\min(1,t_0)\operatorname{tr}\Sigma_\Omega^{1/2}+v\sqrt{t_0\,d\log\Big(1+\frac{t_0\lambda_\Omega}{dv^2}\Big)}.
# $$
#
# Whatever the prior mean, the first terms of the first $t_0$ rounds then obey this bound.

# %%
opening_bound = Result(
    "opening",
    Rounds(opening * Mean(T_I)),
    "<=",
    level * potential + overshoot * Rounds(opening * widths_ceiling),
    claim=opening_claim,
)
page.state(opening_bound)
opening_bound

# %% [markdown]
# **One round.** Write $b_i^\top W=vs_iZ_i$, where $Z_i$ is standard normal. The pulled arm has
# $b_A^\top W\le z_0vs_A+\sum_ivs_i(Z_i-z_0)_+$, and we take means.

# %%
overshoot_fact = Fact(
    "overshoot",
    T_I,
    "<=",
    v * level * mean_width + v * overshoot * all_widths,
    source="bounding a maximum by a sum of positive parts",
    families=[MANY_ARMS, FIRST_ROUNDS],
)
page.state(overshoot_fact)
widths_ceiling_fact = Fact(
    "widths-ceiling",
    all_widths,
    "<=",
    widths_ceiling / v,
    source="the ceiling on the posterior",
    families=[CEILINGS],
)
page.state(widths_ceiling_fact)
opening_tower = Fact(
    "opening-tower",
    Rounds(opening * Mean(mean_width)),
    "<=",
    Mean(Rounds(opening * pulled_width)),
    source="the tower rule",
    families=[MEANS],
)
page.state(opening_tower)
widths = Chain(opening_claim, opening_bound)
widths.use("Charge the pulled arm up to a level", overshoot_fact)
widths.use("The widths are under their ceiling", widths_ceiling_fact)
widths.use("Pass to the arms that were really pulled", opening_tower)

# %% [markdown]
# **The potential.** Change coordinates so that $\Omega=I$, and every context has length at most 1. The potential is
# $\operatorname{tr}S_t^{1/2}$, and $F_t$ is its fall in round $t$. Let $C=S_t^{1/2}$, and let $\sigma=vs_{A_t}=\lVert Cb\rVert$ be the
# pulled arm's deviation. If $\sigma=0$ there is nothing to prove. Otherwise put $e=Cb/\sigma$, which is a unit vector, and
# $\chi=1-v/\sqrt{v^2+\sigma^2}$. The next covariance is $EE^\top$ with $E=C(I-\chi ee^\top)$.

# %%
sigma, noise_sd = sp.symbols("sigma v", positive=True)
chi = 1 - noise_sd / sqrt(noise_sd**2 + sigma**2)
opening_claim.step(
    "Along e, the root's update squares to the covariance's",
    identity((1 - chi) ** 2, 1 - sigma**2 / (noise_sd**2 + sigma**2)),
)

# %% [markdown]
# So the next potential is the nuclear norm $\lVert E\rVert_1$, the sum of its singular values. A norm is convex, which gives
# $\lVert E\rVert_1\le(1-\chi)\lVert C\rVert_1+\chi\lVert C(I-ee^\top)\rVert_1$.
#
# Now write $C$ in two orthonormal bases: for its rows one that starts with $b/\lVert b\rVert$, and for its columns one that starts
# with $e$. That changes no singular value. Since $b^\top C=\sigma e^\top$, the result is
#
# $$
# \begin{pmatrix}\sigma/\lVert b\rVert&0\\ *&C'\end{pmatrix},
# $$
#
# where $C'$ has the nuclear norm of $C(I-ee^\top)$. Deleting the starred block cannot raise the nuclear norm, since that is the
# average of this matrix and a copy with its first row and first column negated. As $\lVert b\rVert\le1$, we get
# $\lVert C(I-ee^\top)\rVert_1\le\lVert C\rVert_1-\sigma$, and the potential falls by at least $\chi\sigma$. What is left of $\sigma$ is
# $(1-\chi)\sigma=v\sqrt{\sigma^2/(v^2+\sigma^2)}$, and $x/(1+x)\le\log(1+x)$.

# %%
root_falls = Fact(
    "root-falls",
    pulled_width,
    "<=",
    fall / v + sqrt(log(1 + pulled_width**2)),
    source="convexity and pinching of the nuclear norm",
    families=[CEILINGS],
)
page.state(root_falls)
widths.use("Each width is paid from the potential, or is small", root_falls)

# %% [markdown]
# The falls add up to at most the first potential. For the rest we use the Cauchy–Schwarz inequality. As
# [before](41-one-round.py#Lemma-2,-repaired), the logarithms add up to $\log\det(I+\Sigma_\Omega V/v^2)$, and $\operatorname{tr}V\le t_0$.

# %%
falls_telescope = Fact(
    "falls-telescope",
    Rounds(opening * fall),
    "<=",
    Min(1, opening_rounds) * root_trace,
    source="a telescoping sum",
    families=[CEILINGS],
)
page.state(falls_telescope)
opening_logarithms = Fact(
    "opening-logarithms",
    Rounds(opening * sqrt(log(1 + pulled_width**2))),
    "<=",
    sqrt(
        opening_rounds
        * d
        * log(1 + opening_rounds * top_variance / (d * v**2))
    ),
    source="Cauchy–Schwarz and the determinant of the precision",
    families=[CEILINGS],
)
page.state(opening_logarithms)
widths.use("The falls telescope", falls_telescope)
widths.use("The logarithms add up to a determinant", opening_logarithms)
widths.close("This is the bound on the opening rounds", opening_bound)

# %% [markdown]
# ## Adding up
#
# We write the regret as a sum over rounds, and treat the opening rounds apart from the later ones.

# %%
first_terms = level * potential + overshoot * Rounds(
    opening * widths_ceiling
)
in_all_rounds = Tasks(
    first_terms + Rounds(opening * EXCESS + later * LATER_ROUND)
)
for_meta_tslb = Result(
    "second-order, MetaTSLB",
    Mean(Tasks(loss)),
    "<=",
    in_all_rounds.xreplace({alpha: 1}),
    claim=claim,
    hypotheses=RIGHT_MEAN | UNFORCED,
    agents=["MetaTSLB"],
)
page.state(for_meta_tslb)
for_meta_ts = Result(
    "second-order, MetaTS",
    Mean(Tasks(loss)),
    "<=",
    in_all_rounds.xreplace({alpha: 2}),
    claim=claim,
    hypotheses=RIGHT_MEAN | UNFORCED,
    agents=["MetaTS"],
)
page.state(for_meta_ts)

# %%
each = nb.mean(round_regret)
total = Chain(claim, for_meta_tslb)
total.use("Sum over all the rounds", nb.result("tower-all"))
total.exchange("Take the mean round by round")
total.since(
    "Part the opening rounds from the later ones",
    each,
    opening * each + later * each,
)


def with_bounds(name, in_opening, afterwards):
    chain = Chain(claim, for_meta_tslb)
    chain.use(f"Start from that sum ({name})", total)
    for rounds, weight, used in [
        ("opening", opening, in_opening),
        ("later", later, afterwards),
    ]:
        one_round = Chain(claim, weight * each, quiet=True)
        one_round.use("One round", used)
        chain.use(f"Bound the {rounds} rounds ({name})", one_round)
    chain.use(
        f"Add the opening rounds' first terms ({name})", opening_bound
    )
    return chain


# %% [markdown]
# First come OracleTS and AdaTS, which have no excess.

# %%
second_order_right_prior = Result(
    "second-order, right prior",
    Mean(Tasks(loss)),
    "<=",
    Tasks(opening_bound.right + Rounds(later * curvature)),
    claim=claim,
    hypotheses=RIGHT_MEAN | UNFORCED,
    agents=RIGHT_PRIOR,
)
page.state(second_order_right_prior)
with_right_prior = with_bounds(
    "right prior", nb.result("true-prior"), nb.result("round-right-prior")
)
with_right_prior.close(
    "This is the theorem for OracleTS and AdaTS", second_order_right_prior
)

# %% [markdown]
# Then come the two agents with a wrong mean.

# %%
general, chains = (
    with_bounds(
        "wrong mean",
        nb.result("round-excess"),
        nb.result("round-second-order"),
    ),
    {},
)
for agent, theorem in [
    ("MetaTSLB", for_meta_tslb),
    ("MetaTS", for_meta_ts),
]:
    chain = chains[agent] = Chain(claim, theorem)
    chain.use(
        f"Start from the last line, for {plots.label(agent)}", general
    )
    chain.for_agent(f"Put in α for {plots.label(agent)}", agent)
    chain.close(f"This is the theorem for {plots.label(agent)}", theorem)

# %% [markdown]
# ## In simulation
#
# The library adds its terms in its own way, with rounds in groups, so we check its value against each
# chain's last line. The second problem has a wide prior and arms with no floor, so it uses the opening rounds.

# %%
standard = page.experiment("assumption-1")
wide = nb.fixed_arms_experiment(
    [[3, 0], [0, 2], [-1, -1]],
    m=3,
    n=60,
    v=0.5,
    Sigma_star=[9, 4],
    mu_Q=[1, 0],
    runs=40,
)
chains |= dict.fromkeys(["OracleTS", "AdaTS"], with_right_prior)
claim.simulation(
    "The library's value is the chain's last line, for each agent on both problems",
    *(
        nb.agree(
            mt.bound_on("second-order", problem, agent=agent)
            .samples[0]
            .sum(),
            chain.measure(problem, agent, record=False)[-1]["value"],
            1e-5,
        )
        for problem in (standard.replace(runs=20, tasks=4), wide)
        for agent, chain in chains.items()
    ),
)

# %% tags=["hide-input"]
_ = widths.measure(wide, "MetaTSLB")
