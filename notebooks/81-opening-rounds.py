# %% [markdown]
# # The opening rounds
#
# [The second-order bound](52-second-order.py) is only as good as its floor under what the pulls have taught, and a task's first rounds have none. If the prior is much wider than the noise, that is costly. The first pull
# along a direction removes nearly all of its variance, but no floor can say *which* direction that will be.
#
# A potential argument does not need to know. The usual one pays a factor $x/\log(1+x)$ in the prior's variance $x$, as the [repaired Lemma 2](45-any-arms.py#Adding-the-widths) does. The one in this
# appendix pays the prior's deviations once instead. We use it for the first $t_0$ rounds of each task, and then add up the whole bound.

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
    COUNTLESS_ARMS,
    FIRST_ROUNDS,
    HIGH_PATHS,
    MANY_ARMS,
    MEANS,
    RANDOM_PATHS,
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
# ## The statement
#
# We keep [the second-order bound's notation](52-second-order.py#The-ingredients). The task prior has covariance $\Sigma$, and the posterior in round $t$ has covariance $S_t\preceq\bar S_t$. The first term of the round's regret is
# $T_{\mathrm I}=\mathbb E[b_A^\top W]$, where $W\sim\mathcal N(0,S_t)$ is the noise in the agent's draw and $A$ is the arm that it pulls.
#
# Choose a matrix $\Omega$ with $b^\top\Omega^{-1}b\le1$ for every context, a number $t_0$ of opening rounds, and a level $z_0\ge0$. For AdaTS, read $\Sigma+\bar Q_s$ for $\Sigma$.
#
# | Symbol | Definition | Meaning |
# |---|---|---|
# | $\Sigma_\Omega$ | $\Omega^{1/2}\Sigma\Omega^{1/2}$ | the prior, once the contexts are short |
# | $\lambda_\Omega$ | $\lambda_{\max}(\Sigma_\Omega)$ | its largest variance |
# | $s_i$ | $\sqrt{b_i^\top S_tb_i}/v$ | an arm's width |
# | $\bar\sigma_t$ | $\sum_i\sqrt{b_i^\top\bar S_tb_i}$ | a ceiling on $v\sum_is_i$ |
# | $e_0$ | $\mathbb E(Z-z_0)_+$ | how far a standard normal $Z$ overshoots |

# %%
page.define(
    r"""
The pulled arms' deviations will add up to at most

$$
C_0=\dots.
$$
""",
    potential,
)

# %%
first_terms = level * potential + overshoot * Rounds(
    opening * widths_ceiling
)
opening_bound = Result(
    "opening",
    Rounds(opening * Mean(T_I)),
    "<=",
    first_terms,
    claim=opening_claim,
)
page.state(opening_bound, "For any contexts, and any prior mean,")

# %% [markdown]
# ## The proof
#
# **One round.** Write $b_i^\top W=vs_iZ_i$, where $Z_i$ is standard normal. We charge the pulled arm up to the level $z_0$, and every arm for its overshoot:
# $b_A^\top W\le z_0vs_A+\sum_ivs_i(Z_i-z_0)_+$. Take the mean over $W$, and write $\tilde s_t=\mathbb Es_A$ and $s_t^\Sigma=\sum_is_i$.

# %%
up_to_a_level = Fact(
    "overshoot",
    T_I,
    "<=",
    v * level * mean_width + v * overshoot * all_widths,
    source="bounding a maximum by a sum of positive parts",
    families=[MANY_ARMS, FIRST_ROUNDS, COUNTLESS_ARMS],
)
page.state(up_to_a_level)

# %% [markdown]
# The overshoot is rare, so a crude bound on its widths will do. We use $S_t\preceq\bar S_t$.

# %%
under_the_ceiling = Fact(
    "widths-ceiling",
    all_widths,
    "<=",
    widths_ceiling / v,
    source="the ceiling on the posterior",
    families=[CEILINGS],
)
page.state(under_the_ceiling)

# %% [markdown]
# By the tower rule, $\tilde s_t$ has the same mean as the width $s_{A_t}$ of the arm that is really pulled. (In a forced round we count $\tilde s_t$ as zero.)

# %%
really_pulled = Fact(
    "opening-tower",
    Rounds(opening * Mean(mean_width)),
    "<=",
    Mean(Rounds(opening * pulled_width)),
    source="the tower rule",
    families=[MEANS],
)
page.state(really_pulled)

# %% [markdown]
# **The potential.** Change coordinates so that $\Omega=I$, and no context is longer than 1. The potential is
# $\operatorname{tr}S_t^{1/2}$, the sum of the posterior's deviations, and $F_t$ is its fall in round $t$. We show that a wide pull makes it fall by nearly the pull's own deviation.
#
# Let $C=S_t^{1/2}$, and let the pulled arm $b$ have deviation $\sigma=vs_{A_t}=\lVert Cb\rVert$. If $\sigma=0$ there is nothing to prove. Otherwise let $y$ be the unit vector $Cb/\sigma$, and put
# $\chi=1-v/\sqrt{v^2+\sigma^2}$. The next covariance is $C\big(I-\frac{\sigma^2}{v^2+\sigma^2}yy^\top\big)C$, and this is $NN^\top$ with $N=C(I-\chi yy^\top)$.

# %%
sigma, noise_sd = sp.symbols("sigma v", positive=True)
chi = 1 - noise_sd / sqrt(noise_sd**2 + sigma**2)
opening_claim.step(
    r"Indeed $(1-\chi)^2=1-\sigma^2/(v^2+\sigma^2)$",
    identity((1 - chi) ** 2, 1 - sigma**2 / (noise_sd**2 + sigma**2)),
    show="words",
)

# %% [markdown]
# So the next potential is the nuclear norm $\lVert N\rVert_1$, the sum of the singular values. A norm is convex, which gives
# $\lVert N\rVert_1\le(1-\chi)\lVert C\rVert_1+\chi\lVert C(I-yy^\top)\rVert_1$.
#
# Now write $C$ in two orthonormal bases: for its rows one that starts with $b/\lVert b\rVert$, and for its columns one that starts
# with $y$. That changes no singular value. Since $b^\top C=\sigma y^\top$, the result is
#
# $$
# \begin{pmatrix}\sigma/\lVert b\rVert&0\\ *&C'\end{pmatrix},
# $$
#
# where $C'$ has the nuclear norm of $C(I-yy^\top)$. Deleting the starred block cannot raise the norm, since it gives the
# average of this matrix and a copy with its first row and first column negated. As $\lVert b\rVert\le1$, we get
# $\lVert C(I-yy^\top)\rVert_1\le\lVert C\rVert_1-\sigma$, and so $F_t\ge\chi\sigma$. What is left of $\sigma$ is
# $(1-\chi)\sigma=v\sqrt{\sigma^2/(v^2+\sigma^2)}$, and $x/(1+x)\le\log(1+x)$.

# %%
small_part = sqrt(log(1 + pulled_width**2))
root_falls = Fact(
    "root-falls",
    pulled_width,
    "<=",
    fall / v + small_part,
    source="convexity and pinching of the nuclear norm",
    families=[CEILINGS, HIGH_PATHS, RANDOM_PATHS],
)
page.state(root_falls, "The potential pays for all but a logarithm.")

# %% [markdown]
# **The two sums.** The potential is never negative, so its falls add up to at most its first value.

# %%
telescope = Fact(
    "falls-telescope",
    Rounds(opening * fall),
    "<=",
    Min(1, opening_rounds) * root_trace,
    source="a telescoping sum",
    families=[CEILINGS, HIGH_PATHS, RANDOM_PATHS],
)
page.state(telescope)

# %% [markdown]
# Each pull multiplies the precision's determinant by $1+s_{A_t}^2$. So the logarithms add up to at most $\log\det(I+\Sigma_\Omega V/v^2)$, where $V=\sum bb^\top$ over the opening pulls, and $\operatorname{tr}(\Sigma_\Omega V)\le t_0\lambda_\Omega$. A determinant with a given trace is largest when its eigenvalues are equal, and
# the Cauchy–Schwarz inequality passes to the roots.

# %%
taught = d * log(1 + opening_rounds * top_variance / (d * v**2))
logarithms = Fact(
    "opening-logarithms",
    Rounds(opening * small_part),
    "<=",
    sqrt(opening_rounds * taught),
    source="Cauchy–Schwarz and the determinant of the precision",
    families=[CEILINGS, HIGH_PATHS, RANDOM_PATHS],
)
page.state(logarithms)

pulls = Chain(opening_claim, Rounds(opening * pulled_width))
pulls.use("the potential", root_falls)
pulls.use("the falls", telescope, show=False)
pulls.use("the two sums", logarithms)

# %% [markdown]
# The last line is $C_0/v$. It holds on every path, so we may put it into the mean that the first three facts leave.

# %%
widths = Chain(opening_claim, opening_bound)
widths.use("up to a level", up_to_a_level, show=False)
widths.use("the ceiling", under_the_ceiling, show=False)
widths.use("the tower rule", really_pulled, show=False)
widths.use("the pulled widths", pulls, show=False)
widths.close("This gives the bound on the opening rounds", opening_bound)

# %% [markdown]
# ## The whole bound
#
# Let $L_s$ be the regret in task $s$, and $r_t$ that of a round. A later round has [its second-order bound](52-second-order.py#The-statement). With the right prior that is $P_t$, and an opening round costs just $T_{\mathrm I}$.

# %% tags=["hide-input"]
# a bound on one kind of round
regret = Mean(Tasks(loss))
each = Mean(round_regret)


def only(rounds, name):
    """The named bound on a round, times the indicator of its kind."""
    # A chain of `claim` would want the bound closed in this notebook.
    one_round = Chain(opening_claim, rounds * each, quiet=True)
    one_round.use("one round", nb.result(name))
    return one_round


# %%
for_right_prior = Result(
    "second-order, right prior",
    regret,
    "<=",
    Tasks(first_terms + Rounds(later * curvature)),
    claim=claim,
    hypotheses=RIGHT_MEAN | UNFORCED,
    agents=RIGHT_PRIOR,
)
page.state(for_right_prior)

total = Chain(claim, regret)
total.use("the tower rule", nb.result("tower-all"), show=False)
total.exchange("round by round")
total.since("two kinds of round", each, opening * each + later * each)

right = Chain(claim, regret)
right.use("the sum, with the right prior", total)
right.use("first terms", only(opening, "true-prior"), show=False)
right.use("each round's bound", only(later, "round-right-prior"))
right.use("the potential", opening_bound)
right.close("This is the bound with the right prior", for_right_prior)

# %%
page.define(
    r"""
With a wrong mean, each kind of round costs more. Let $\bar r_t^{(\alpha)}$ be the second-order bound on a later round, where $\alpha$ is 1 for Meta-TSLB and 2 for Meta-TS. An opening round costs $T_{\mathrm I}$ and
[a capped excess](52-second-order.py#A-round-with-a-wrong-mean), $\bar e_t^{(\alpha)}=\dots$.
""",
    nb.shorthand("excess", r"\bar e_t^{(\alpha)}", "the excess", EXCESS),
)

# %% tags=["hide-input"]
# the two shorthands


def with_wrong_mean(factor):
    """The whole bound, for an agent whose α is this factor."""
    excess = nb.shorthand(
        f"excess_{factor}",
        rf"\bar e_t^{{({factor})}}",
        "an opening round's excess",
        EXCESS.xreplace({alpha: factor}),
    )
    later_round = nb.shorthand(
        f"later_round_{factor}",
        rf"\bar r_t^{{({factor})}}",
        "a later round's bound",
        LATER_ROUND.xreplace({alpha: factor}),
    )
    return Tasks(
        first_terms + Rounds(opening * excess + later * later_round)
    )


# %%
usual = {"claim": claim, "hypotheses": RIGHT_MEAN | UNFORCED}
for_meta_tslb = Result(
    "second-order, MetaTSLB",
    regret,
    "<=",
    with_wrong_mean(1),
    agents=["MetaTSLB"],
    **usual,
)
page.state(for_meta_tslb)
for_meta_ts = Result(
    "second-order, MetaTS",
    regret,
    "<=",
    with_wrong_mean(2),
    agents=["MetaTS"],
    **usual,
)
page.state(for_meta_ts)

# %% tags=["hide-input"]
# the same derivation, with each agent's α
wrong = Chain(claim, regret, show=False)
wrong.use("the sum, with a wrong mean", total)
wrong.use("the opening rounds", only(opening, "round-excess"))
wrong.use("the later rounds", only(later, "round-second-order"))
wrong.use("the potential again", opening_bound)

chains = dict.fromkeys(sorted(RIGHT_PRIOR), right)
for theorem in (for_meta_tslb, for_meta_ts):
    (agent,) = theorem.agents
    name = plots.label(agent)
    chain = chains[agent] = Chain(claim, theorem)
    chain.use(f"the sum, for {name}", wrong)
    chain.for_agent(f"the α of {name}", agent)
    chain.close(f"The same steps give the bound for {name}", theorem)

# %% [markdown]
# These totals are what `metats bound second-order --on FILE` evaluates, with the best $t_0$, $z_0$ and $u$ on a grid. It takes rounds in groups and adds its terms in its own way, so we compare it with the derivations on two problems. One is the
# [standard setting](32-assumption-1.py#The-standard-setting). The other has a wide prior and three fixed arms with no floor, so it needs the opening rounds.

# %% tags=["hide-input"]
# the two problems, and the two ways to add
standard = page.experiment("assumption-1").replace(runs=20, tasks=4)
wide = nb.fixed_arms_experiment(
    [[3, 0], [0, 2], [-1, -1]],
    m=3,
    n=60,
    v=0.5,
    Sigma_star=[9, 4],
    mu_Q=[1, 0],
    runs=40,
)
widths.measure(wide, "MetaTSLB")


def both_totals(problem, agent):
    found = mt.bound_on("second-order", problem, agent=agent)
    lines = chains[agent].measure(problem, agent, record=False)
    return found.samples[0].sum(), lines[-1]["value"]


# %%
pairs = [both_totals(x, y) for x in (standard, wide) for y in chains]
claim.simulation(
    "They agree for all four agents, on both problems",
    *(nb.agree(found, derived, 1e-5) for found, derived in pairs),
    show="words",
)

# %% [markdown]
# **With no floor at all**, let every round be an opening one, and take $z_0=\sqrt{2\log n}$. Then $e_0\le1/n$, so the overshoots cost only a constant, and $z_0C_0=O(\sqrt n\log n)$. That is the rate in a task for OracleTS and AdaTS, on any bounded
# contexts. (This consequence is argued only here, in prose.) For the other two agents the excess need not fall, and the bound is then linear in $n$.

# %%
page.verdicts(opening_claim)
