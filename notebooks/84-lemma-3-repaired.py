# %% [markdown]
# # Lemma 3, repaired
#
# The repaired theorems need only [a bound on the regret](42-wrong-mean.py) from a wrong prior mean. [Lemma 3](34-lemma-3.py) asked for something else: the gap $G_s$ in a task's reward between
# *any* two prior means that are at most $\varepsilon$ apart. That can be bounded too, and without Assumption 1, but at a higher power of $n$ than the paper has.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Rational, erf, exp, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, identity
from metats.notebook.families import (
    GIVEN,
    HIGH_GIVEN,
    PAIRS,
    PATHS,
    SUMS,
    TWO_MEANS,
)
from metats.notebook.notation import (
    TRUE_COVARIANCE,
    UNFORCED,
    GivenPrior,
    Rounds,
    d,
    deviations,
    divergence,
    gap,
    lambda_min,
    mu_norm,
    mu_star_norm,
    n,
    t,
    v,
)

page = nb.Page(profile)
claim = Claim(
    "lemma-3-repaired",
    "Rewards differ by O(n√n ε).",
    title="Lemma 3, repaired",
    repairs=["lemma-3"],
)

# %% [markdown]
# ## The statement
#
# Both agents play Thompson sampling with the true covariance. The notation is that of [one round](41-one-round.py#The-setting), except that $\Delta$ is now the difference between their prior means.
# Write $\mathbb E_\Delta$ for the mean over the task, with both priors fixed.

# %%
lemma_3 = mt.get_bound("lemma-3-repaired")
lemma_3

# %% [markdown]
# This improves on the trivial bound $2n\,\mathbb E_\Delta\lVert\mu_s\rVert$ only when $D\sqrt n$ is below about 3.
#
# ## The proof
#
# **The divergence between the histories.** Fix $\mu_s$, and compare the laws of the two agents' histories up to their draws in round $t$. After the same history they sample from normals $D_t$
# deviations apart, whose Kullback–Leibler divergence is $D_t^2/2$. A reward adds nothing, since it has the same law for both once the arm is chosen. By the chain rule, the divergence between the
# histories is the mean of $\mathrm{KL}_t=\sum_{t'\le t}D_{t'}^2/2$. Each $D_{t'}$ is at most $D_s$.

# %% tags=["hide-input"]
# the divergence between two normals
x = sp.Symbol("x", positive=True)
y = sp.Symbol("y", real=True)
log_ratio = ((y - x) ** 2 - y**2) / 2
density = exp(-(y**2) / 2) / sqrt(2 * pi)
claim.step(
    "One round's divergence is half the squared shift",
    identity(sp.Integral(log_ratio * density, (y, -oo, oo)), x**2 / 2),
    show=False,
)

# %%
growing = Fact(
    "divergence",
    divergence,
    "<=",
    t * deviations**2 / 2,
    source="the chain rule for divergence",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(growing, "The divergence grows at most linearly.")

# %% [markdown]
# **From divergence to reward.** By Pinsker's inequality, the laws of the two pulls in round $t$ differ in total variation by at most the root of half that divergence. Mean rewards lie within
# $\pm\lVert\mu_s\rVert$, so they range over at most $2\lVert\mu_s\rVert$. We multiply these, and average over $\mu_s$ by the Cauchy–Schwarz inequality. This charges every round for all the earlier
# chances to diverge, which the printed proof omits.

# %%
size = GivenPrior(mu_norm**2)
pinsker = Fact(
    "pinsker",
    GivenPrior(gap),
    "<=",
    sqrt(2 * size) * Rounds(sqrt(GivenPrior(divergence))),
    source="Pinsker's inequality and Cauchy–Schwarz",
    families=[TWO_MEANS, PAIRS],
    hypotheses=UNFORCED,
)
page.state(pinsker, "Close histories earn close rewards.")

# %% [markdown]
# **Adding up.** The root is concave, so the trapezoid under it on $[t-1,t]$ has area at most its integral there. Hence $\sum_t\sqrt t\le\frac23n^{3/2}+\frac12\sqrt n$. The right side is the tangent to
# the convex function $\frac23x^{3/2}$ at $x=n$, taken at $x=n+\frac12$, and so lies below that function.

# %%
rising_roots = Fact(
    "rising-roots",
    Rounds(sqrt(t)),
    "<=",
    Rational(2, 3) * (n + Rational(1, 2)) ** Rational(3, 2),
    source="the trapezoid rule for a concave function",
    families=[SUMS],
)
page.state(rising_roots, "The roots add up like their integral.")

# %% [markdown]
# Finally $\mathbb E_\Delta\lVert\mu_s\rVert^2=\lVert\mu_*\rVert^2+v^2\operatorname{tr}\Sigma_*$, and each eigenvalue of $\Sigma_*$ is at most $1/\lambda$.

# %%
mean_square = Fact(
    "mean-square",
    size,
    "<=",
    mu_star_norm**2 + v**2 * d / lambda_min,
    source="bounding a trace by d eigenvalues",
    families=[GIVEN, HIGH_GIVEN],
)
page.state(mean_square, "This bounds the size of the parameter.")

# %% [markdown]
# We put these together, and end by [passing from deviations to length](42-wrong-mean.py#An-error-of-a-given-length), which gives $D_s\le D$.

# %%
chain = Chain(claim, lemma_3)
chain.use("Pinsker", pinsker)
chain.use("the divergence", growing)
chain.use("the roots", rising_roots)
chain.since("rounding up", n + Rational(1, 2), n + 1, show=False)
chain.use("the size, rounding n up", mean_square)
chain.use("from deviations to length", nb.result("deviations"), show=False)
chain.use("the means are ε apart", nb.result("offset"))
chain.close("This is the lemma", lemma_3)

# %% [markdown]
# ## Two tests
#
# On the [counterexample to the printed lemma](34-lemma-3.py#A-counterexample), $n=1$, $D=2$ and $\mathbb E_\Delta\lVert\mu_s\rVert^2=2\cdot0.01^2$. The true gap is $0.02\operatorname{erf}(1/\sqrt2)$, and the repaired bound is
# $\frac23\cdot2\cdot2^{3/2}\cdot0.01\sqrt2$.

# %%
narrow = {"lambda_min": 1e4, "lambda_max": 1e4}
value = lemma_3(**narrow, n=1, d=1, v=1, epsilon=0.02, mu_star_norm=0.01)
claim.remark(
    "The bound covers the counterexample",
    nb.agree(value, 2 / 3 * 2 * 2**1.5 * 0.01 * 2**0.5),
    nb.numeric(0.02 * erf(1 / sqrt(2)), value),
)

# %% [markdown]
# A simulation tests the lemma only where the gap is large enough to rule out a bound of zero. So we take one round, arms $\pm1$, a task mean of $-1/2$ with deviation 1, and a second prior mean of $1/2$.

# %%
close_call = nb.fixed_arms_experiment(
    [[1], [-1]], m=1, n=1, v=2, Sigma_star=1 / 4, mu_star=-0.5, runs=4000
)
claim.simulation(
    "The bound holds there too",
    nb.survives(lemma_3, close_call, epsilon=1),
    show="words",
)

# %% tags=["hide-input"]
# each line, measured
two_rounds = page.experiment("assumption-1").replace(
    {"model.true_mean": [0.2, -0.1]},
    tasks=1,
    rounds=2,
    runs=page.size(1000, 300),
)
_ = chain.measure(two_rounds, "OracleTS", epsilon=0.5)

# %%
page.verdicts(claim)
