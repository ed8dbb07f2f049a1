# %% [markdown]
# # One round
#
# The paper's Theorems [1](36-theorem-1.py) and [2](37-theorem-2.py) are false as printed. This chapter and the next three prove one
# theorem that takes the place of both. We state it, give a map of its proof, and then take the first step, which is about a single round.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Min, erf, exp, log, oo, pi, sqrt

import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, identity
from metats.notebook.families import (
    COUNTLESS_ARMS,
    MANY_ARMS,
    PATHS,
    ROUNDS,
)
from metats.notebook.notation import (
    T_I,
    T_II,
    TRUE_COVARIANCE,
    UNIT_CONTEXTS,
    beta,
    d,
    deviations,
    k,
    kappa,
    lambda_max,
    mean_square_width,
    round_regret,
    score_range,
    shift,
    v,
    widest,
)

page = nb.Page(profile)
claim = Claim(
    "one-round",
    "A round's regret, with the prior mean right or wrong.",
    title="One round",
)

# %% [markdown]
# ## Where we are heading
#
# An agent meets $m$ tasks of $n$ rounds each. Task $s$ has a parameter $\mu_s\sim\mathcal N(\mu_*,v^2\Sigma_*)$ in $d$ dimensions, and the tasks' mean
# $\mu_*\sim\mathcal N(\mu_Q,v^2\Sigma_Q)$ is unknown too. Each round offers $k\ge2$ arms, whose *contexts* $b_i$ are fixed in advance. Arm $i$ pays
# $b_i^\top\mu_s$, plus normal noise of deviation $v$. The task's regret $L_s$ is the mean reward that its pulls lose against the best arms.
#
# Both [agents](12-meta-learning.py) play Thompson sampling with the true covariance. As its prior mean, Meta-TSLB takes the centre of its
# belief about $\mu_*$, and Meta-TS takes a draw from that belief. Before round $t$, either has the precision $B=\Sigma_*^{-1}+\sum bb^\top$, summed over
# the task's earlier pulls. Write $\beta_t$ for the least eigenvalue of $B$, and $\lambda$ and $\Lambda$ for the least and largest of $\Sigma_*^{-1}$.
# [Assumption 1](32-assumption-1.py) says that $\beta_t\ge4\vartheta(t-1)$, whichever arms are pulled.
#
# **Theorem.** Suppose that no context is longer than 1, and that Assumption 1 holds with a constant $\vartheta>0$. Put $\alpha=1$ for Meta-TSLB and
# $\alpha=2$ for Meta-TS. Then, on average over $\mu_*$,
#
# $$
# \mathbb E\sum_{s=1}^mL_s\le m\,v\,T_n+\alpha\sqrt{2/\pi}\;d\,v\,K\,W_m.
# $$
#
# Here $T_n=O(\sqrt n)$ is the cost of exploring one task, $K$ depends on neither $m$ nor $n$, and $W_m=O(\log m)$ once $4\vartheta(n-1)>\Lambda$.
# Each is defined in the step that produces it. Let $D_s$ be the error of task $s$'s prior mean, counted in prior deviations.
#
# 1. **One round** costs at most a multiple of $\beta_t^{-1/2}$ for exploring, and a multiple of $D_s^2\beta_t^{-3/2}$ for the wrong mean.
# 2. [**One task**](42-wrong-mean.py) then costs at most $vT_n+\sqrt{2/\pi}\,vKD_s^2$, because $\beta_t$ grows like $t$ and the second sum converges.
# 3. [**The contraction**](43-contraction.py) of the belief about $\mu_*$ gives $\mathbb ED_s^2\le\alpha d\,\bar a_s$, with weights $\bar a_s$ that fall like $1/s$.
# 4. [**All tasks**](44-repaired-theorems.py) together give the theorem, since the weights add up to at most $W_m$.
#
# From the paper we take only [Lemma 1](31-lemma-1.py), and Eq. 3 and [Lemma 6](32-assumption-1.py#Lemma-6), which the audit proves. Each fact on
# the way is proved in the text above it, and tested by computing both of its sides. Corollaries and variants come after the main proof in each chapter, and can be skipped.
#
# The tools are standard, and we claim no novelty.
# [Simchowitz et al. (2021)](../paper/references.bib#simchowitz2021) and [Peleg et al. (2021)](../paper/references.bib#peleg2021) also treat a wrong prior, and
# [Kveton et al. (2021)](../paper/references.bib#kveton2021) and [Basu et al. (2021)](../paper/references.bib#basu2021) a learned one.
#
# ## The setting
#
# Fix a task, with parameter $\mu$. The agent's prior mean is $\mu_*+\Delta$, where the error $\Delta$ is independent of $\mu$. It is zero for
# OracleTS, which knows $\mu_*$, unless we *offset* that agent's mean on purpose. Fix $\Delta$, a round $t$, and the history before it, and let $Y$ be the sum of the
# pulled contexts, each times its reward.
#
# Someone who knew $\mu_*$ would have the posterior $\mathcal N(\nu,v^2B^{-1})$, where $\nu=B^{-1}(\Sigma_*^{-1}\mu_*+Y)$. The agent has seen the same data,
# so it samples from $\mathcal N(\nu+h,v^2B^{-1})$. Only the mean is shifted, by $h=B^{-1}\Sigma_*^{-1}\Delta$.

# %%
S, B = nb.symmetric("S B")  # S is Σ*
star, Delta, Y = nb.vectors("star Delta Y")

true_mean = B.I * (S.I * star + Y)
agents_mean = B.I * (S.I * (star + Delta) + Y)
claim.step(
    "The two posterior means differ by h",
    nb.matrix_identity(agents_mean - true_mean, B.I * S.I * Delta),
    show=False,
)

# %% [markdown]
# Let $W\sim\mathcal N(0,v^2B^{-1})$. The agent's draw has the law of $\nu+h+W$; call the arm that is best for it $A$. The true parameter has the law of
# $\nu+W$; call its best arm $A^*$. From here on, every mean in this chapter is over $W$.
#
# | Symbol | Definition | Meaning |
# |---|---|---|
# | $r_t$ | $\mathbb E[b_{A^*}^\top(\nu+W)]-\mathbb E[b_A^\top\nu]$ | the round's expected regret |
# | $T_{\mathrm I}$ | $\mathbb E[b_A^\top W]$ | the price of exploring |
# | $T_{\mathrm{II}}$ | $(\mathbb Eb_A-\mathbb Eb_{A^*})^\top h$ | the price of the wrong mean |
# | $s_i$, $\bar s_t$ | $\sqrt{b_i^\top B^{-1}b_i}$, $\max_is_i$ | an arm's width, and the largest |
# | $w_t$ | $\mathbb Es_A^2$ | the pulled arm's squared width |
# | $D_s$ | $\sqrt{\Delta^\top\Sigma_*^{-1}\Delta}/v$ | the error, in prior deviations |
# | $D_t$ | $\sqrt{h^\top Bh}/v$ | the shift, in posterior deviations |
# | $\omega_t$ | $\max_ib_i^\top h-\min_ib_i^\top h$ | the shift's range over the arms |
#
# The index tells the two $D$s apart: $D_s$ belongs to the task, and $D_t$ to the round.
#
# ## The split
#
# Given the history, the agent's draw is independent of $\mu$, so the arm that it pulls earns $\mathbb E[b_A^\top\nu]$ on average. This explains the formula for
# $r_t$. Now $A$ is at least as good as $A^*$ at the point $\nu+h+W$, so the *margin* $(b_A-b_{A^*})^\top(\nu+h+W)$ is never negative. Adding its mean to $r_t$
# gives exactly $T_{\mathrm I}+T_{\mathrm{II}}$.

# %% tags=["hide-input"]
# the regret and the margin add up
nu, W, h, best, pulled = nb.vectors("nu W h best pulled")
regret = best.T * (nu + W) - pulled.T * nu
margin = (pulled - best).T * (nu + h + W)
two_terms = pulled.T * W + (pulled - best).T * h
claim.step(
    "The regret and the margin add up to the two terms",
    nb.matrix_identity(regret + margin, two_terms),
    show=False,
)

# %%
split = Fact(
    "split",
    round_regret,
    "<=",
    T_I + T_II,
    source="coupling the two draws",
    families=[ROUNDS],
    claim=claim,
)
page.state(split, "A round costs at most its two prices.")

# %% [markdown]
# To see what to expect, take arms $\pm1$ in one dimension. The agent can pull the wrong arm only when $\nu$ is within a few widths of zero, and it then loses about one
# width: that is $T_{\mathrm I}$. The shift changes its choice with probability about $D_t$, and each change is charged about $D_t$ widths. So $T_{\mathrm{II}}$ is of
# *second* order in the error. The regret itself can change at first order, but our bound on $T_{\mathrm I}$ holds for every $h$, and leaves room for that.
#
# ## The price of exploring
#
# The first price falls as the posterior narrows, however wrong its centre may be.

# %%
exploring = Result(
    "round-exploration",
    T_I,
    "<=",
    v * sqrt(Min(d, 2 * log(k)) / beta),
    claim=claim,
    hypotheses=UNIT_CONTEXTS,
)
page.state(exploring, "Exploring costs about one width.")

# %% [markdown]
# **By the dimension.** Write $b_i^\top W=vs_iZ_i$, where each $Z_i$ is standard normal (or 0, if $b_i=0$). Then $b_A^\top W\le vs_A\max_i(Z_i)_+$, and the
# Cauchy–Schwarz inequality gives $T_{\mathrm I}\le v\sqrt{w_t\,\mathbb E\max_i(Z_i)_+^2}$. Each $Z_i^2$ is at most $W^\top BW/v^2$, which is $\chi^2_d$, so the mean
# of that maximum is at most $d$.

# %%
page.define(
    r"""
A second bound on it will serve later. Since $\mathbb P(Z_i>x)\le e^{-x^2/2}/2$ for $x\ge0$, the maximum exceeds $u$ with probability at most
$\min(1,\frac k2e^{-u/2})$, whose integral over $u$ is $2+2\log(k/2)$. We put $\kappa=\dots$.
""",
    kappa,
)

# %% tags=["hide-input"]
# the integral of the union bound
u, x = sp.symbols("u x", positive=True)
union = k / 2 * exp(-u / 2)
(turn,) = sp.solve(union - 1, u)
beyond = sp.Integral(union.subs(u, turn + x), (x, 0, oo))
claim.step(
    "Past the point where it is 1, the union bound integrates to 2",
    identity(beyond, 2),
    show=False,
)

# %%
by_width = Fact(
    "exploration-a",
    T_I,
    "<=",
    v * sqrt(kappa * mean_square_width),
    source="Cauchy–Schwarz and two bounds on a maximum",
    families=[ROUNDS, MANY_ARMS, COUNTLESS_ARMS],
    claim=claim,
)
page.state(by_width, "The pulled arm's width sets the price.")

no_wider = Fact(
    "mean-square-width",
    mean_square_width,
    "<=",
    widest**2,
    source="bounding a mean by a maximum",
    families=[ROUNDS],
)
page.state(no_wider, "The pulled arm is no wider than the widest.")

# %% [markdown]
# Eq. 3 of the paper says that no arm of length at most 1 is wider than $\beta_t^{-1/2}$. So

# %%
by_dimension = Chain(claim, exploring)
by_dimension.use("the width", by_width)
by_dimension.since("since κ ≤ d", kappa, d)
by_dimension.use("the widest", no_wider)
by_dimension.use("Eq. 3", nb.result("widest-arm"))

# %% [markdown]
# **By the number of arms.** We also have $T_{\mathrm I}\le v\bar s_t\,\mathbb EZ$, where $Z=\max_ib_i^\top W/(v\bar s_t)$ is the largest of $k$ centred normals with variances at most 1.
# For any $c>0$, Jensen's inequality gives $e^{c\,\mathbb EZ}\le\mathbb Ee^{cZ}\le ke^{c^2/2}$. So $\mathbb EZ\le\log(k)/c+c/2$, and we take $c=\sqrt{2\log k}$.

# %%
by_maximum = Fact(
    "exploration-b",
    T_I,
    "<=",
    v * widest * sqrt(2 * log(k)),
    source="Jensen's inequality for the exponential",
    families=[ROUNDS, MANY_ARMS, COUNTLESS_ARMS],
    claim=claim,
)
page.state(by_maximum, "Many arms cost only a logarithm.")

# %% [markdown]
# Eq. 3 bounds the widest arm as before.

# %%
by_arms = Chain(claim, exploring)
by_arms.use("the maximum", by_maximum, show=False)
by_arms.use("Eq. 3 again", nb.result("widest-arm"))
by_arms.close("We take the smaller of the two", exploring, by_dimension)

# %% [markdown]
# ## The price of the wrong mean
#
# The second price falls faster, because the data wash the error out as well as narrowing the posterior.

# %%
washed_out = Min(1, lambda_max / beta)
wrong_mean = Result(
    "round-wrong-mean",
    T_II,
    "<=",
    sqrt(2 / pi) * v * deviations**2 * washed_out / sqrt(beta),
    claim=claim,
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(wrong_mean, "A wrong mean costs the square of its error.")

# %% [markdown]
# **How often the arm changes.** The arms $A$ and $A^*$ are one function of two different samples, and applying a function cannot increase a distance in total variation.
# After whitening, the two posteriors are standard normals $D_t$ apart, so in total variation their distance is $\operatorname{erf}(D_t/\sqrt8)$. Two means of $b_i^\top h$ differ by at most
# the distance times the range of its values.

# %% tags=["hide-input"]
# the distance between two normals
y = sp.Symbol("y", real=True)
density = exp(-(y**2) / 2) / sqrt(2 * pi)
distance = sp.Integral(density - density.subs(y, y - x), (y, -oo, x / 2))
claim.step(
    "Normals D apart differ by erf(D/√8) in total variation",
    identity(distance, erf(x / sqrt(8))),
    show=False,
)

# %%
changes = erf(shift / sqrt(8))
total_variation = Fact(
    "total-variation",
    T_II,
    "<=",
    score_range * changes,
    source="the data-processing inequality",
    families=[ROUNDS],
    claim=claim,
)
page.state(total_variation, "Only a change of arm is charged.")

# %% [markdown]
# **What a change costs.** The Cauchy–Schwarz inequality in the metric of $B$ gives $|b_i^\top h|\le vs_iD_t$ for every arm.

# %%
range_in_widths = Fact(
    "range-in-widths",
    score_range,
    "<=",
    2 * v * widest * shift,
    source="Cauchy–Schwarz in the metric of B",
    families=[PATHS],
)
page.state(range_in_widths, "The range is of the order of the shift.")

# %% [markdown]
# **How the shift shrinks.** We have $v^2D_t^2=(\Sigma_*^{-1}\Delta)^\top B^{-1}(\Sigma_*^{-1}\Delta)$. Inversion reverses the order of matrices, so $B^{-1}\preceq\Sigma_*$, and
# $D_t\le D_s$. Also $B^{-1}\preceq I/\beta_t$ and $\lVert\Sigma_*^{-1}\Delta\rVert^2\le\Lambda v^2D_s^2$, so $D_t^2\le D_s^2\Lambda/\beta_t$.

# %%
shift_falls = Fact(
    "shift-falls",
    shift,
    "<=",
    deviations * sqrt(washed_out),
    source="the order of inverse matrices",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(shift_falls, "The data wash the error out.")

# %% [markdown]
# The function $\operatorname{erf}$ lies below its tangent at zero, which makes the price quadratic in the shift.

# %%
chain = Chain(claim, wrong_mean)
chain.use("total variation", total_variation)
chain.since("the tangent", changes, shift / sqrt(2 * pi))
chain.use("the range", range_in_widths)
chain.use("Eq. 3", nb.result("widest-arm"))
chain.use("washing out", shift_falls)
chain.close("This is the second price", wrong_mean)

# %% [markdown]
# [The next chapter](42-wrong-mean.py) adds both prices over a task.

# %%
page.verdicts(claim)
