# %% [markdown]
# # One round, and Lemma 2 repaired
#
# Every repaired regret bound comes from one lemma about a single round. Summed with the true
# prior, it gives a Lemma 2 that is free of $\delta$, with or without Assumption 1.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Min, erf, exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, identity, plots
from metats.notebook.families import GIVEN, MANY_ARMS, PATHS, ROUNDS
from metats.notebook.notation import (
    ASSUMPTION_1,
    T_I,
    T_II,
    TASK_INFORMATION,
    TRUE_COVARIANCE,
    UNIT_CONTEXTS,
    Gamma,
    GivenPrior,
    Rounds,
    T_n,
    beta,
    concavity,
    d,
    deviations,
    information,
    k,
    kappa,
    lambda_max,
    lambda_min,
    mean_square_width,
    n,
    pulled_width,
    round_regret,
    score_range,
    shift,
    v,
    widest,
)

page = nb.Page(profile)
lemma = Claim(
    "one-round",
    "A round's regret, with the prior mean right or wrong.",
    title="One round",
)
claim = Claim(
    "lemma-2-repaired",
    "Regret with the true prior, without δ.",
    title="Lemma 2, repaired",
    repairs=["lemma-2"],
)

# %% [markdown]
# Each proof in this part is a [chain](../paper/reading.md#chains). It starts from a true quantity, and every
# box shows the next line, with the fact that produced it. The prose proves each fact, and the
# program tests it by computing both sides. A "tightest ratio" of 0.8 means that the test found an
# instance on which the smaller side was 80% of the larger.
#
# We claim no novelty here; the tools are standard. Bounds for a misspecified prior are also the
# subject of [Simchowitz et al. (2021)](../paper/references.bib#simchowitz2021) and [Peleg et al. (2021)](../paper/references.bib#peleg2021), and bounds for a learned one of
# [Kveton et al. (2021)](../paper/references.bib#kveton2021) and [Basu et al. (2021)](../paper/references.bib#basu2021). Throughout, there are $k\ge2$ arms, and their
# contexts are fixed in advance.
#
# ## The setting
#
# A task has parameter $\mu\sim\mathcal N(\mu_*,v^2\Sigma_*)$. Thompson sampling uses the true
# covariance, but its prior mean is $\mu_*+\Delta$, where the error $\Delta$ is independent of $\mu$.
# Fix $\Delta$, a round $t$ and the history before it. Someone who knew $\mu_*$ would have the
# posterior $\mathcal N(\nu,v^2B^{-1})$, with $B=B(t)$. The agent has seen the same data, so it
# samples from $\mathcal N(\nu+h,v^2B^{-1})$, where only the mean is shifted.

# %%
S, B = nb.symmetric("S B")  # S is Σ*
star, Delta, Y, nu, W, h, best, pulled = nb.vectors(
    "star Delta Y nu W h best pulled"
)
lemma.step(
    "The two posterior means differ by h = B⁻¹Σ*⁻¹Δ",
    nb.matrix_identity(
        B.I * (S.I * (star + Delta) + Y) - B.I * (S.I * star + Y),
        B.I * S.I * Delta,
    ),
)

# %% [markdown]
# Let $W\sim\mathcal N(0,v^2B^{-1})$. The agent's draw has the law of $\nu+h+W$; call the arm that is
# best for it $A$. The true parameter has the law of $\nu+W$; call its best arm $A^*$. The lemma is
# about the following quantities, in which every mean is over $W$.
#
# | Symbol | Definition | Meaning |
# |---|---|---|
# | $r_t$ | $\mathbb E[b_{A^*}^\top(\nu+W)]-\mathbb E[b_A^\top\nu]$ | the round's expected regret |
# | $T_{\mathrm I}$ | $\mathbb E[b_A^\top W]$ | the price of not knowing $\mu$ |
# | $T_{\mathrm{II}}$ | $(\mathbb Eb_A-\mathbb Eb_{A^*})^\top h$ | a further charge for the wrong mean |
# | $s_i$, $\bar s_t$ | $\sqrt{b_i^\top B^{-1}b_i}$, and $\max_is_i$ | an arm's width, and the largest |
# | $w_t$ | $\mathbb Es_A^2$ | the pulled arm's mean squared width |
# | $\beta_t$ | $\lambda_{\min}(B)$ | the precision in the least known direction |
# | $D_s$ | $\sqrt{\Delta^\top\Sigma_*^{-1}\Delta}/v$ | the prior's error, in prior deviations |
# | $D_t$ | $\sqrt{h^\top Bh}/v$ | what is left of it, in posterior deviations |
# | $\omega_t$ | $\max_ib_i^\top h-\min_ib_i^\top h$ | how far the shift moves one arm against another |
#
# The index tells the two $D$s apart: $D_s$ belongs to the task, and $D_t$ to the round.
#
# ## The statement
#
# Put $\kappa=\min\{d,\;2+2\log(k/2)\}$. For any contexts, the round's regret obeys these two bounds.

# %%
round_in_general = Result(
    "round-in-general",
    round_regret,
    "<=",
    v * sqrt(kappa * mean_square_width)
    + v
    * deviations
    * sqrt(exp(deviations**2) - 1)
    * sqrt(mean_square_width),
    claim=lemma,
    agents=TRUE_COVARIANCE,
)
page.state(round_in_general)
round_in_general

# %%
round_along_paths = Result(
    "round-along-paths",
    round_regret,
    "<=",
    v * sqrt(kappa * mean_square_width)
    + score_range * erf(shift / sqrt(8)),
    claim=lemma,
)
page.state(round_along_paths)
round_along_paths

# %% [markdown]
# Moreover $r_t\le T_{\mathrm I}+T_{\mathrm{II}}$, and for short contexts each of those terms has a
# bound that falls as $\beta_t$ grows.

# %%
round_exploration = Result(
    "round-exploration",
    T_I,
    "<=",
    v * sqrt(Min(d, 2 * log(k)) / beta),
    claim=lemma,
    hypotheses=UNIT_CONTEXTS,
)
page.state(round_exploration)
round_exploration

# %%
round_wrong_mean = Result(
    "round-wrong-mean",
    T_II,
    "<=",
    sqrt(2 / pi)
    * v
    * deviations**2
    * Min(1, lambda_max / beta)
    / sqrt(beta),
    claim=lemma,
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(round_wrong_mean)
round_wrong_mean

# %% [markdown]
# ## In one dimension
#
# Take arms $\pm1$. The agent can pull the wrong arm only when $\nu$ is within a few widths of zero,
# and it then loses about one width: that is $T_{\mathrm I}$. The shift changes its choice with
# probability about $D_t$, and each such change is charged about $D_t$ widths. So $T_{\mathrm{II}}$
# is of *second* order in the error. The regret itself can change at first order, but the bounds on
# $T_{\mathrm I}$ hold for every $h$, and leave room for that.
#
# ## The proof for any contexts
#
# **The split.** Given the history, the agent's draw is independent of $\mu$, so the arm that it pulls
# earns $\mathbb E[b_A^\top\nu]$ on average. This explains the formula for $r_t$. Now $A$ is at least
# as good as $A^*$ at the point $\nu+h+W$, so the *margin* $(b_A-b_{A^*})^\top(\nu+h+W)$ is never
# negative. Adding its mean to $r_t$ gives exactly $T_{\mathrm I}+T_{\mathrm{II}}$.

# %%
split = Fact(
    "split",
    round_regret,
    "<=",
    T_I + T_II,
    source="coupling the two draws",
    families=[ROUNDS],
    claim=lemma,
)
page.state(split)
margin = (pulled - best).T * (nu + h + W)
lemma.step(
    "The regret and the margin add up to the two terms",
    nb.matrix_identity(
        best.T * (nu + W) - pulled.T * nu + margin,
        pulled.T * W + (pulled - best).T * h,
    ),
)
general = Chain(lemma, round_in_general)
general.use("Split the regret", split)

# %% [markdown]
# **The first term.** Write $b_i^\top W=vs_iZ_i$, where each $Z_i$ is standard normal (or 0, if
# $b_i=0$). Then $b_A^\top W\le vs_A\max_i(Z_i)_+$, and the Cauchy–Schwarz inequality gives
#
# $$
# T_{\mathrm I}\le v\sqrt{w_t\;\mathbb E\max_i(Z_i)_+^2}.
# $$
#
# We bound the mean of that maximum in two ways. Each $Z_i^2$ is at most $W^\top BW/v^2$, which is
# $\chi^2_d$ and has mean $d$. Also, $\mathbb P(Z_i>x)\le e^{-x^2/2}/2$ for $x\ge0$, so by the union
# bound the maximum exceeds $u$ with probability at most $\min(1,\frac k2e^{-u/2})$. Integrating
# this over $u$ gives $2+2\log(k/2)$. The smaller of the two bounds is $\kappa$.

# %%
exploration_a = Fact(
    "exploration-a",
    T_I,
    "<=",
    v * sqrt(kappa * mean_square_width),
    source="Cauchy–Schwarz and two bounds on a maximum",
    families=[ROUNDS, MANY_ARMS],
    claim=lemma,
)
page.state(exploration_a)
u, x = sp.symbols("u x", positive=True)
union = k / 2 * exp(-u / 2)
(turn,) = sp.solve(union - 1, u)
beyond = sp.Integral(union.subs(u, turn + x), (x, 0, oo))
lemma.step(
    "Past the point where it is 1, the union bound integrates to 2",
    identity(beyond, 2),
)
general.use("Bound the first term", exploration_a)

# %% [markdown]
# **The second term.** The arms $A$ and $A^*$ are one function of two different samples. Let $\ell$ be
# the density of the true posterior divided by that of the agent's. Then
# $T_{\mathrm{II}}=\mathbb E[(1-\ell)\,b_A^\top h]$, with the mean taken under the agent's posterior.
# Cauchy–Schwarz in the metric of $B$ gives $|b_i^\top h|\le vs_iD_t$. After whitening, the two
# posteriors are standard normals a distance $D_t$ apart, so a calculation in one dimension gives
# $\mathbb E(1-\ell)^2=e^{D_t^2}-1$. Cauchy–Schwarz over the sample joins these two.

# %%
likelihood_ratio = Fact(
    "likelihood-ratio",
    T_II,
    "<=",
    v * shift * sqrt((exp(shift**2) - 1) * mean_square_width),
    source="Cauchy–Schwarz on the likelihood ratio",
    families=[ROUNDS],
    claim=lemma,
)
page.state(likelihood_ratio)
y = sp.Symbol("y", real=True)


def phi(point):
    return exp(-(point**2) / 2) / sqrt(2 * pi)


lemma.step(
    "The squared ratio is exp(D²) times a density",
    identity(phi(y) ** 2 / phi(y - x), exp(x**2) * phi(y + x)),
)
general.use("Bound the second term", likelihood_ratio)

# %% [markdown]
# **Data only shrink the shift.** We have $v^2D_t^2=(\Sigma_*^{-1}\Delta)^\top B^{-1}(\Sigma_*^{-1}\Delta)$.
# Since $B\succeq\Sigma_*^{-1}$, and inversion reverses the order of matrices, $B^{-1}\preceq\Sigma_*$.
# Hence $D_t\le D_s$.

# %%
shift_shrinks = Fact(
    "shift-shrinks",
    shift,
    "<=",
    deviations,
    source="the order of inverse matrices",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(shift_shrinks)
general.use("Data only shrink the shift", shift_shrinks)
general.close("This is the first bound", round_in_general)

# %% [markdown]
# **Another bound on the second term.** Applying a function to two samples cannot increase their
# distance in total variation. So the laws of $A$ and $A^*$ are no further apart than the two
# posteriors, whose distance is $\operatorname{erf}(D_t/\sqrt8)$. Two means of $b_i^\top h$ differ by
# at most that distance times the range $\omega_t$ of its values.

# %%
total_variation_fact = Fact(
    "total-variation",
    T_II,
    "<=",
    score_range * erf(shift / sqrt(8)),
    source="the data-processing inequality",
    families=[ROUNDS],
    claim=lemma,
)
page.state(total_variation_fact)
total_variation = sp.Integral(phi(y) - phi(y - x), (y, -oo, x / 2))
lemma.step(
    "Normals D apart differ by erf(D/√8) in total variation",
    identity(total_variation, erf(x / sqrt(8))),
)
paths = Chain(lemma, round_along_paths)
paths.use("Split the regret again", split)
paths.use("Bound the first term as before", exploration_a)
paths.use("Bound the second term by total variation", total_variation_fact)
paths.close("This is the second bound", round_along_paths)

# %% [markdown]
# ## The proof for short contexts
#
# **The first term, by the dimension.** The pulled arm is no wider than the widest, and Eq. 3 of the
# paper says that no arm of length at most 1 is wider than $\beta_t^{-1/2}$.

# %%
mean_square_width_fact = Fact(
    "mean-square-width",
    mean_square_width,
    "<=",
    widest**2,
    source="bounding a mean by a maximum",
    families=[ROUNDS],
)
page.state(mean_square_width_fact)
by_dimension = Chain(lemma, T_I)
by_dimension.use("Start from the bound above", exploration_a)
by_dimension.since("Keep only the dimension", kappa, d)
by_dimension.use(
    "The pulled arm is no wider than the widest", mean_square_width_fact
)
by_dimension.use("The widest arm", nb.result("widest-arm"))

# %% [markdown]
# **The first term, by the number of arms.** $T_{\mathrm I}$ is at most the mean of
# $M=\max_ib_i^\top W/(v\bar s_t)$, times $v\bar s_t$. Each of those $k$ normals has variance
# at most 1. For any $c>0$, Jensen's inequality gives $e^{c\,\mathbb EM}\le\mathbb Ee^{cM}\le ke^{c^2/2}$, so
# $\mathbb EM\le\log(k)/c+c/2$. The best choice, $c=\sqrt{2\log k}$, gives $\mathbb EM\le\sqrt{2\log k}$.

# %%
exploration_b = Fact(
    "exploration-b",
    T_I,
    "<=",
    v * widest * sqrt(2 * log(k)),
    source="Jensen's inequality for the exponential",
    families=[ROUNDS, MANY_ARMS],
    claim=lemma,
)
page.state(exploration_b)
by_arms = Chain(lemma, T_I)
by_arms.use("The mean of a maximum", exploration_b)
by_arms.use("The widest arm, again", nb.result("widest-arm"))
by_arms.close(
    "The smaller of the two is the third bound",
    round_exploration,
    by_dimension,
)

# %% [markdown]
# **The second term.** The function $\operatorname{erf}$ lies below its tangent at zero, and
# $|b_i^\top h|\le v\bar s_tD_t$ bounds the range. That makes the term quadratic in $D_t$. Finally,
# $B^{-1}\preceq I/\beta_t$ and $\lVert\Sigma_*^{-1}\Delta\rVert^2\le\Lambda v^2D_s^2$, so
# $D_t^2\le D_s^2\Lambda/\beta_t$: once every direction is well known, the data wash the error out.

# %%
range_in_widths = Fact(
    "range-in-widths",
    score_range,
    "<=",
    2 * v * widest * shift,
    source="Cauchy–Schwarz in the metric of B",
    families=[PATHS],
)
page.state(range_in_widths)
shift_falls = Fact(
    "shift-falls",
    shift,
    "<=",
    deviations * sqrt(Min(1, lambda_max / beta)),
    source="the order of inverse matrices",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(shift_falls)
second = Chain(lemma, round_wrong_mean)
second.use("Start from total variation", total_variation_fact)
second.since(
    "The tangent at zero", erf(shift / sqrt(8)), shift / sqrt(2 * pi)
)
second.use("The range of the shift", range_in_widths)
second.use("The widest arm, once more", nb.result("widest-arm"))
second.use("The data wash the error out", shift_falls)
second.close("This is the fourth bound", round_wrong_mean)

# %% [markdown]
# ## Lemma 2, repaired
#
# Let Thompson sampling start from the true prior. This agent is OracleTS.

# %%
bound = mt.get_bound("lemma-2-repaired")
bound

# %% [markdown]
# The entry of $T_n$ that holds $\Gamma_n$ is a bound without Assumption 1 too. We prove a little more,
# because later chapters need it: the terms $T_{\mathrm I}$ add up to at most $vT_n$ on average,
# *whatever the prior mean*. Write $\mathbb E_\Delta$ for the mean over one task, given $\mu_*$ and
# the prior's error.
#
# **The widths of the pulled arms.** Cauchy–Schwarz, over rounds and histories together, passes from
# the $\sqrt{w_t}$ to the $w_t$. The mean of $w_t$ is that of $s_{A_t}^2$, the squared width of the arm
# that is really pulled. (If a round is forced, we count $w_t$ as zero, so it is no larger.) Each $s_{A_t}^2$ lies between 0 and $1/\lambda$, and on that interval the
# concave function $\log(1+x)$ lies above its chord.

# %%
pulled_widths = Result(
    "pulled-widths",
    GivenPrior(Rounds(sqrt(mean_square_width))),
    "<=",
    sqrt(n * Gamma),
    claim=claim,
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(pulled_widths)
root_of_widths = Fact(
    "root-of-widths",
    GivenPrior(Rounds(sqrt(mean_square_width))),
    "<=",
    sqrt(n * GivenPrior(Rounds(pulled_width**2))),
    source="Cauchy–Schwarz over rounds and histories",
    families=[GIVEN],
)
page.state(root_of_widths)
concavity_fact = Fact(
    "concavity",
    pulled_width**2,
    "<=",
    concavity(1 / lambda_min) * log(1 + pulled_width**2),
    source="the concavity of the logarithm",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
    agents=TRUE_COVARIANCE,
)
page.state(concavity_fact)
widths = Chain(claim, pulled_widths)
widths.use("Pass to squared widths", root_of_widths)
widths.use("The logarithm lies above its chord", concavity_fact)

# %% [markdown]
# By the matrix determinant lemma, each pull multiplies $\det B$ by $1+s_{A_t}^2$. So the logarithms
# add up to $I_s=\log\det(I+\Sigma_*V)$, where $V=\sum_tb_{A_t}b_{A_t}^\top$. The eigenvalues of
# $\Sigma_*V$ add up to at most $n/\lambda$, and a product of $d$ factors with a given sum is largest
# when they are equal.

# %%
determinant = Fact(
    "determinant",
    Rounds(log(1 + pulled_width**2)),
    "==",
    information,
    source="the matrix determinant lemma",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(determinant)
trace = Fact(
    "trace",
    information,
    "<=",
    TASK_INFORMATION,
    source="the inequality of arithmetic and geometric means",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(trace)
widths.use("The logarithms add up to a determinant", determinant)
widths.use("The determinant is bounded by the trace", trace)
widths.close("The last line is √(nΓ)", pulled_widths)

# %% [markdown]
# **The two entries of $T_n$.** The first comes from the widths that we have just added up. The second
# comes from the bound for short contexts, which [Lemma 6](32-assumption-1.py#Lemma-6) adds up.

# %%
exploration = Result(
    "exploration",
    GivenPrior(Rounds(T_I)),
    "<=",
    v * T_n,
    claim=claim,
    hypotheses=UNIT_CONTEXTS | ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
page.state(exploration)
anywhere = Chain(claim, exploration)
anywhere.use("Bound each round by its width", exploration_a)
anywhere.use("Add the widths", pulled_widths)

# %%
assumed = Chain(claim, exploration)
assumed.use("Bound each round by its precision", round_exploration)
assumed.use("Lemma 6", nb.result("width-sum"))
assumed.close("The smaller of the two is vT", exploration, anywhere)

# %% [markdown]
# **The regret.** Let $L_s$ be the regret in the task. By the tower rule its mean is that of
# $\sum_tr_t$. With the true prior $h=0$, so $A=A^*$, the margin vanishes, and $r_t=T_{\mathrm I}$.

# %%
regret_chain = Chain(claim, bound)
regret_chain.use("Sum over the rounds", nb.result("tower"))
regret_chain.use(
    "With the true prior, only the first term remains",
    nb.result("true-prior"),
)
regret_chain.use("Add the first terms", exploration)
regret_chain.close("This is the lemma, with Assumption 1", bound)

# %%
without = Chain(claim, bound)
without.use("Sum over the rounds, as before", nb.result("tower"))
without.use("Only the first term remains", nb.result("true-prior"))
without.use("Use the first entry alone", anywhere)
without.close(
    "This is the lemma without it",
    mt.get_bound("lemma-2-repaired", "general"),
)

# %% [markdown]
# ## By hand
#
# With $d=n=1$ and arms $\pm1$ about a zero mean, the agent guesses, and its regret is
# $\mathbb E|\mu|=\sqrt{2/\pi}\,v/\sqrt\lambda$. The bound is $v/\sqrt\lambda$, so its constant
# cannot be lowered by more than about a fifth.

# %%
claim.remark(
    "The library agrees",
    nb.agree(
        mt.get_bound("lemma-2-repaired")(
            d=1, n=1, k=2, v=3, lambda_min=4, theta=1
        ),
        3 / 2,
    ),
)

# %% [markdown]
# ## In simulation

# %%
experiment = page.experiment("assumption-1").replace(
    tasks=1, runs=page.size(1000, 200), agents=["OracleTS"]
)
claim.simulation(
    "It holds in the standard setting",
    nb.survives(mt.get_bound("lemma-2-repaired"), experiment),
)
horizons = [2, 5, 10, 20, 50, 100, 200, 500, 1000]
regret = mt.simulate(experiment.replace(sweep={"rounds": horizons}))[
    "regret"
].squeeze()

# %% tags=["hide-input"]
points = [
    nb.symbol_values(experiment.replace(rounds=t)) | {"delta": 1 / t}
    for t in horizons
]
curves = {
    label: [mt.get_bound(name)(**at) for at in points]
    for label, name in [
        ("printed", "lemma-2"),
        ("repaired", "lemma-2-repaired"),
    ]
}
drawing, axes = plots.figure()
plots.against_bounds(
    axes, horizons, nb.estimate(regret.T), "OracleTS", curves
)
axes.set(xlabel="rounds", ylabel="regret in one task", xscale="log")
axes.legend()
page.figure(
    drawing,
    "lemma-2-repaired",
    f"Regret with the true prior over {experiment.runs:,} runs of the standard setting, and the two forms of Lemma 2.",
    alt="The repaired bound lies between the printed bound and the simulated regret.",
)

# %% [markdown]
# To see where the slack lies, we write the steps above as one chain, through the entry of $T_n$ that
# is the smaller here, and measure each line on the same runs.

# %% tags=["hide-input"]
detailed = Chain(claim, bound, quiet=True)
for title, name in [
    ("Sum over the rounds", nb.result("tower")),
    ("The true prior", nb.result("true-prior")),
    ("Charge each round its whole width", exploration_a),
    ("Cauchy–Schwarz over the rounds", root_of_widths),
    ("The logarithm's chord", concavity_fact),
    ("The determinant", determinant),
    ("The trace", trace),
]:
    detailed.use(title, name)
lines = detailed.measure(experiment, "OracleTS")
claim.remark(
    "That chain ends at the bound",
    nb.agree(
        lines[-1]["value"], bound(**nb.symbol_values(experiment)), 1e-5
    ),
)
general.measure(experiment, "OracleTS", epsilon=0.2)
page.figure(
    plots.waterfall(lines),
    "slack-lemma-2-repaired",
    f"The climb from the regret to the repaired Lemma 2, over {experiment.runs:,} runs. "
    "Each bar is one link of the chain, labelled with the factor that it costs. "
    "A link between equal means can show a factor just under 1, by sampling error.",
    alt="A staircase of bars on a logarithmic axis. Charging each round its whole width costs far more than any other step.",
)

# %% [markdown]
# ## How to read it
#
# The bound is closest for short tasks. For long ones it keeps growing like $\sqrt n$, while the
# regret here grows more slowly: the bound charges every round for the posterior's full width,
# even after the best arm is clear.
