# %% [markdown]
# # Theorem 1, restricted
#
# We prove [two statements](44-repaired-theorems.py#Where-the-printed-theorem-is-true) that rescue the [printed Theorem 1](36-theorem-1.py#The-statement). Under its own hypotheses, it is true as it stands if
# $\Lambda\le\Lambda_0$, and true with $\Lambda$ for $\sqrt\Lambda$ if $\Lambda_0\ge1$.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import erf, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact
from metats.notebook.families import AVERAGES, ISOTROPIC, PATHS
from metats.notebook.notation import (
    LEARNERS,
    RIGHT_MEAN,
    T_I,
    T_II,
    TRUE_COVARIANCE,
    UNIT_CONTEXTS,
    GivenPrior,
    GivenTruth,
    Lambda_0,
    Rounds,
    Tasks,
    alpha,
    beta,
    chi_square,
    delta,
    error,
    lambda_max,
    lambda_min,
    lambda_Q,
    loss,
    m,
    n,
    score_range,
    shift,
    tau,
    variance,
)

page = nb.Page(profile)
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

# %%
page.define(
    r"""
The threshold $\Lambda_0$ depends only on the sizes and the confidence level:

$$
\Lambda_0=\dots,\qquad\tau=\dots.
$$
""",
    Lambda_0,
    tau,
)

# %% [markdown]
# The proof uses neither Lemma 3 nor Lemma 4. It bounds the [two prices of a round](41-one-round.py#The-setting) crudely, so that the result has the shape of the printed formula, and
# then shows that it lies below that formula. As before, $\mathbb E_\Delta$ is the mean over a task for a fixed prior, and $\mathbb E_*$ is the mean given $\mu_*$.
#
# ## Exploring
#
# Our [proof of Lemma 2](33-lemma-2.py) bounds $T_{\mathrm I}$ by confidence intervals, whatever the prior mean. We take the paper's level $z=\sqrt{2\log n}$. Here $\tilde s_t$ is the pulled
# arm's mean width, and $s^\Sigma_t$ is the sum of all $k$ widths. As in that proof, the first is at most $\beta_t^{-1/2}$, which Lemma 6 adds up to $S_n$, and the second is at most $k/\sqrt\lambda$.

# %%
first = Chain(region, GivenPrior(Rounds(T_I)))
level = sqrt(2 * log(n))
first.use("the intervals", nb.result("positive-parts"), level=level)

widths = Chain(region, first.line, quiet=True)
widths.use("the pulled arm", nb.result("mean-width"))
widths.use("Eq. 3", nb.result("widest-arm"))
widths.use("Lemma 6", nb.result("width-sum"))
widths.use("all the arms", nb.result("all-widths"))
widths.use("Eq. 3 again", nb.result("widest-arm"))
widths.use("the prior", nb.result("prior-floor"))
first.use("the widths", widths)

# %% [markdown]
# Over $m$ tasks, this is half of the printed theorem's first two terms.
#
# ## The wrong mean
#
# The range $\omega_t$ is at most $2\lVert h\rVert$, and $h=B^{-1}\Sigma_*^{-1}\Delta_s$, where $\Delta_s$ is the error of the prior mean. The two matrices stretch by at most $1/\beta_t$ and $\Lambda$.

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
page.state(range_in_lengths, "The error's length bounds the range.")

# %% [markdown]
# Lemma 6 adds up $\beta_t^{-1/2}$, and not $1/\beta_t$. But $\beta_t\ge\lambda$.

# %%
half_precision = Fact(
    "half-precision",
    1 / beta,
    "<=",
    1 / sqrt(lambda_min * beta),
    source="Weyl's inequality",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(half_precision, "We may give up half of the power.")

# %% [markdown]
# We start from total variation, and use only that it is at most 1.

# %%
second = Chain(region, GivenPrior(Rounds(T_II)))
second.use("total variation", nb.result("total-variation"))
second.since("erf ≤ 1", erf(shift / sqrt(8)), sp.S.One)
second.use("the range", range_in_lengths)
second.use("half the power", half_precision)
second.use("Lemma 6", nb.result("width-sum"))

# %% [markdown]
# ## All the tasks
#
# [Recall](43-contraction.py#The-radius) that $\lVert\Delta_s\rVert\le v\sqrt{x_sX_s}$, where $x_s$ is the meta-posterior's largest variance and $X_s/\alpha$ is $\chi^2_d$. We do without the
# contraction, and use only that Lemma 1 adds to the precision.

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
page.state(never_grows, "The variance never grows.")

# %% [markdown]
# The argument for [the conditional form](44-repaired-theorems.py#Given-the-tasks'-mean), with equal weights, bounds the average of the $\mathbb E_*X_s$ by $\alpha\tau$. And the mean of a root is at most
# the root of the mean.

# %%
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
page.state(root_tail, "The average error is rarely large.")

# %% [markdown]
# We fix each task's prior, split each round into its two prices, and put in the two sums above. Meta-TSLB has $\alpha=1$.

# %%
crude = Chain(region, mt.get_bound("theorem-1-region"))
crude.condition("each task's prior", loss, show=False)
crude.use("the tower rule", nb.result("tower"), show=False)
crude.use("the split", nb.result("split"), show=False)
crude.use("exploring", first, show=False)
crude.use("the two sums", second)
crude.use("the length", nb.result("error-length"), show=False)
crude.use("the variance", never_grows)
crude.use("the tail", root_tail)
crude.for_agent("Meta-TSLB uses the centre", "MetaTSLB")

# %% [markdown]
# (The theorem can also be read as conditioning each task on those before it. The radius's own tail bound then gives the same last line with probability $1-m\delta$, which the theorem allows.
# That variant is not checked by machine.)
#
# ## The comparison
#
# From the printed learning term, drop $u_2$, $\lVert\mu_Q\rVert$ and the $\log n$, and take the smaller of the two values that the paper gives for $u_3$. What remains is
#
# $$
# 2\,m\,k\,d\,v\,S_n\log(2d/\delta)\sqrt{\frac{2\lambda_Q\Lambda}{175\,\pi\lambda}}.
# $$
#
# Our term with $\tau$ is this remainder times $\sqrt{\Lambda/\Lambda_0}$. If the remainder has $\Lambda$ for $\sqrt\Lambda$, the factor is $1/\sqrt{\Lambda_0}$. So each extra hypothesis says that its
# factor is at most 1, and the printed formula lies above ours, with either value of $u_3$.

# %% tags=["hide-input"]
# each hypothesis as a bound on τ, and both printed formulas
tau_in_full = nb.definition(mt.get_bound("lemma-4-repaired"), "tau")
conclusions = {
    region: "Theorem 1, restricted, holds",
    corrected: "Theorem 1, with Λ for √Λ, holds",
}
finished = {}
for claim, conclusion in conclusions.items():
    bound = mt.get_bound(claim.id)
    name, extra = list(bound.hypotheses.items())[-1]
    largest = tau_in_full * extra.gts / extra.lts
    chain = finished[claim] = Chain(claim, bound)
    chain.use("the crude bound", crude)
    chain.since(
        "the extra hypothesis",
        tau,
        largest,
        assuming={name: extra},
        show=False,
    )
    for place in ("statement", "proof"):
        chain.close(
            f"{conclusion} with the u₃ of the paper's {place}",
            mt.get_bound(claim.id, place),
        )

few = page.experiment("assumption-1").replace(runs=40)
crude.measure(few, "MetaTSLB", delta=0.01)
_ = finished[corrected].measure(few, "MetaTSLB", delta=0.01)

# %% [markdown]
# The printed formula is far above our bound, so this proof does not test its constants: lowering one of them by 1% would leave a true theorem.

# %%
page.verdicts(region, corrected)
