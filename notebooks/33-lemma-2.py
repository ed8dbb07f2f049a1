# %% [markdown]
# # Lemma 2: the true prior
#
# Even an agent that knows the true prior must explore each task. Lemma 2 bounds what that costs, and it supplies the first two terms of both theorems. The lemma is true. One line of its proof,
# [the first inequality of Eq. 6](#The-tails), is false, and a small change mends it. The corrected proof even halves the bound.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import integrate, stats
from sympy import erfc, exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Chain,
    Claim,
    Fact,
    Fault,
    identity,
    inequality,
    number,
    plots,
)
from metats.notebook.families import GIVEN, MANY_ARMS, PATHS, ROUNDS
from metats.notebook.notation import (
    CONFIDENCE,
    RIGHT_MEAN,
    T_I,
    TRUE_COVARIANCE,
    UNFORCED,
    GivenPrior,
    Rounds,
    all_widths,
    delta,
    k,
    lambda_min,
    loss,
    mean_width,
    n,
    round_regret,
    v,
    widest,
    z,
)

page = nb.Page(profile)
claim = Claim("lemma-2")

# %% [markdown]
# ## The statement
#
# A task has $n$ rounds, $k$ arms, noise of deviation $v$, and a parameter $\mu\sim\mathcal N(\mu_*,v^2\Sigma_*)$. *OracleTS* is Thompson sampling with this true prior. Write $\lambda$ for the least eigenvalue of
# $\Sigma_*^{-1}$, and $\vartheta$ for the constant of [Assumption 1](32-assumption-1.py). The paper allows any $\delta>0$; we add $\delta\le1$, since beyond that the root is not real.

# %%
lemma_2 = mt.get_bound("lemma-2")
lemma_2

# %% tags=["hide-input"]
# one value, by hand: the widths sum to 1/2, and z is 2
library = lemma_2(n=1, k=2, v=3, lambda_min=4, theta=1, delta=np.exp(-2))
claim.remark(
    "By hand, the bound is the library's",
    nb.agree(library, 6 + 3 * np.exp(-2) * np.sqrt(2 / np.pi)),
    show=False,
)

# %% [markdown]
# The idea is that, given the history, the agent's draw has the same law as $\mu$. So it pulls each arm just as often as that arm is best, and it can lose only about as much as it is unsure.
# That is about $v/\sqrt{\vartheta t}$ in round $t$, and [Lemma 6](32-assumption-1.py#Lemma-6) adds these up to $vS_n$.
#
# ## One round at a time
#
# Let $L_s$ be the regret in the task, and $r_t$ the expected regret of round $t$ given its history. Write $\mathbb E_\Delta$ for the mean over the task, once $\mu_*$ and the agent's prior are fixed.
# We state the facts of this chapter widely enough for the repairs, where a prior mean may be *offset* from the truth, and a round may be [*forced*](83-without-assumption-1.py) to pull a set arm. Neither happens here.

# %%
tower = Fact(
    "tower",
    GivenPrior(loss),
    "==",
    GivenPrior(Rounds(round_regret)),
    source="Gaussian conjugacy and the tower rule",
    families=[GIVEN],
    hypotheses=UNFORCED,
    agents=TRUE_COVARIANCE,
)
page.state(tower, "The tower rule splits the regret into rounds.")

# %% [markdown]
# Fix a round and its history. Arm $i$ has the mean reward $\theta_i=b_i^\top\mu$, whose posterior is $\mathcal N(\hat\theta_i,v^2s_i^2)$; we call $s_i$ its width. The agent draws $\tilde\theta$ from the posterior, and pulls the arm $A$
# that is best for the draw. Let $A^*$ be the arm that is really best. Then $\theta_{A^*}$ has the law of $\tilde\theta_A$, while $\theta_A$ has the mean of $\hat\theta_A$, because $A$ is independent of $\mu$. So the round costs
# $T_{\mathrm I}=\mathbb E[\tilde\theta_A-\hat\theta_A]$. The same is true of [AdaTS](12-meta-learning.py), whose prior is the law of $\mu$ given the earlier tasks.

# %%
true_prior = Fact(
    "true-prior",
    round_regret,
    "==",
    T_I,
    source="probability matching",
    families=[ROUNDS],
    hypotheses=RIGHT_MEAN,
    agents=["OracleTS", "AdaTS"],
)
page.state(
    true_prior, "A round costs as much as the draw flatters its arm."
)
claim.step("The draw has the law of μ", tower, true_prior, show=False)

# %% [markdown]
# The paper uses the same symmetry with confidence intervals. Put $z=\sqrt{2\log(1/\delta)}$ and $C_i=vs_iz$, and write $X_i=\theta_i-\hat\theta_i$ for an arm's error. Since $A^*$ and $A$ have the same law,
# $\hat\theta_i+C_i$ has the same mean at both, and so
#
# $$
# r_t=\mathbb E[X_{A^*}-C_{A^*}]+\mathbb E[C_A-X_A].
# $$
#
# Let $E$ be the event that $|X_i|\le C_i$ for every arm. On $E$ the first part is at most 0, and the second is at most $2C_A$.

# %%
C, a, z_level, x = sp.symbols("C a z x", positive=True)
X = sp.Symbol("X", real=True)
claim.step(
    "Both parts are bounded on E",
    inequality(X - C, 0, {X: C - a}),
    inequality(C - X, 2 * C, {X: a - C}),
    show=False,
)

# %% [markdown]
# ## The tails
#
# On the complement $\bar E$ the paper keeps only the errors, and Eq. 6 bounds their mean by the arms' upper tails. It evaluates each tail, $\mathbb E[X_i\mathbf 1\{X_i>C_i\}]$, correctly.

# %%
s_i = sp.Symbol("s_i", positive=True)
density = exp(-(x**2) / (2 * (v * s_i) ** 2)) / (sqrt(2 * pi) * v * s_i)
one_tail = sp.Integral(x * density, (x, v * s_i * z_level, oo))
value = v * s_i * delta / sqrt(2 * pi)
at_level = {delta: exp(-(z_level**2) / 2)}
claim.step("by the choice of z", identity(one_tail, value, at_level))

per_arm = delta * v / sqrt(2 * pi * lambda_min)
narrower = inequality(value, per_arm, {s_i: 1 / sqrt(lambda_min + a)})
claim.step("by Eq. 3", narrower, uses=["lemma-6"])

# %% [markdown]
# But those tails do not cover all of $\bar E$.

# %% tags=["hide-input"]
# the words of the box
missed_case = Fault(
    title="The best arm's error also counts when another arm strays",
    harm="slip",
    where="Appendix C, the first inequality of Eq. 6",
    printed=r"$\mathbb E[X_{A^*}\mathbf 1\{\bar E\}]\le\sum_i\mathbb E[X_i\mathbf 1\{X_i>C_i\}]$.",
    why=r"$E$ can fail through one arm's *lower* tail, while the best arm's error is positive and inside its interval. Take the first round, with $\mu\sim\mathcal N(0,I_3)$, the three axes as arms, and $\delta=0.1$.",
    right=r"Keep $-C_{A^*}$, and do without the event. The same tails then bound $\mathbb E[X_{A^*}-C_{A^*}]$, which is all that the proof needs.",
)

# %%
normal = stats.norm
cut = np.sqrt(2 * np.log(10))


def largest_on_E(y):  # the density that the largest error is y, within E
    return 3 * normal.pdf(y) * (normal.cdf(y) - normal.cdf(-cut)) ** 2


on_E, error = integrate.quad(lambda y: y * largest_on_E(y), -cut, cut)
off_E = 3 / (2 * np.sqrt(np.pi)) - on_E  # the whole mean, less that
tails = 3 * 0.1 / np.sqrt(2 * np.pi)
claim.step(
    "The first inequality of Eq. 6 holds",
    nb.numeric(off_E, tails, error, what="the left side"),
    equation=6,
    fault=missed_case,
)

# %% [markdown]
# Indeed, one term is at most the sum of all the positive parts. So for either sign, and for any arm $a$, however it is chosen,
#
# $$
# \pm X_a-C_a\le\sum_i(\pm X_i-C_i)_+ .
# $$
#
# Each positive part has a mean below that arm's tail. With the sign $+$ this bounds the first part of $r_t$ by $k$ tails, and with $-$ it bounds the second by $2\,\mathbb EC_A$ and $k$ tails. That is just what the paper claims.
#
# The same line applies to $\tilde\theta_i-\hat\theta_i$, the draw's distance from the agent's own posterior mean, whatever its prior mean was. Write $\tilde s_t=\mathbb Es_A$ for the pulled arm's mean width, and $s^\Sigma_t$ for the sum of all the widths.

# %%
all_tails = v * all_widths * exp(-(z**2) / 2) / sqrt(2 * pi)
positive_parts = Fact(
    "positive-parts",
    T_I,
    "<=",
    v * z * mean_width + all_tails,
    source="bounding a maximum by a sum of positive parts",
    families=[ROUNDS, MANY_ARMS],
)
page.state(positive_parts, r"At any level $z\ge0$,")

C_i = v * s_i * z_level
positive_part = sp.Integral((x - C_i) * density, (x, C_i, oo))
spare = identity(
    one_tail - positive_part, C_i * erfc(z_level / sqrt(2)) / 2
)
claim.mend("Positive parts suffice", spare, positive_parts, show=False)

# %% [markdown]
# ## Adding up
#
# In the paper's count, a round costs $2\,\mathbb EC_A=2vz\tilde s_t$ and $2k$ tails. Lemma 6 bounds the sum of the widths by $S_n$.

# %%
S_n = mt.get_bound("lemma-6").formula()
level = sqrt(2 * log(1 / delta))
total = 2 * v * level * S_n + n * 2 * k * per_arm
claim.step(
    "The rounds add up to the printed bound",
    identity(total, lemma_2.formula(), {delta: exp(-a)}),
    uses=["lemma-6"],
    show="words",
)

# %% [markdown]
# That count pays for everything twice. It allows for the pulled arm falling short of its posterior mean, which on average it does not. Starting from $T_{\mathrm I}$ avoids this. Write $\bar s_t$ for the largest width.

# %%
below_widest = Fact(
    "mean-width",
    mean_width,
    "<=",
    widest,
    source="bounding a mean by a maximum",
    families=[ROUNDS],
)
k_widest = Fact(
    "all-widths",
    all_widths,
    "<=",
    k * widest,
    source="bounding each term by the largest",
    families=[PATHS],
)
page.state(below_widest, "A mean is at most the largest term.")
page.state(k_widest, "A sum over the arms is at most $k$ times that.")

# %% [markdown]
# [Eq. 3](32-assumption-1.py#The-width-of-one-arm) gives $\bar s_t\le\lambda_{\min}(B(t))^{-1/2}$, where $B(t)$ is the posterior's precision. For the pulled arm we add these up by Lemma 6. For the tails we use only $\lambda_{\min}(B(t))\ge\lambda$, as
# the paper does. Here is the whole corrected proof.

# %%
eq_3 = nb.result("widest-arm")
chain = Chain(claim, lemma_2)
chain.use("round by round", tower)
chain.use("the true prior", true_prior)
chain.use(
    "confidence intervals", positive_parts, level=level, assuming=CONFIDENCE
)
chain.use("the widest arm, for the pull", below_widest, show=False)
chain.use("Eq. 3, for the pull", eq_3, show=False)
chain.use("Lemma 6", nb.result("width-sum"))
chain.use("the widest arm, for the tails", k_widest, show=False)
chain.use("Eq. 3, for the tails", eq_3, show=False)
chain.use("the prior's precision", nb.result("prior-floor"))
chain.since("doubling", chain.line, 2 * chain.line, assuming=CONFIDENCE)
chain.close("This is Lemma 2", lemma_2)

# %% [markdown]
# ## In simulation
#
# We run OracleTS in the [standard setting](32-assumption-1.py#The-standard-setting), and take $\delta=1/n$, as Theorem 1 does.

# %% tags=["hide-input"]
# the simulation and its figure
experiment = page.experiment("assumption-1").replace(
    runs=page.size(1000, 200), tasks=1, agents=["OracleTS"]
)
values = nb.symbol_values(experiment) | {"delta": 1 / experiment.rounds}
lines = chain.measure(experiment, "OracleTS", delta=values["delta"])
horizons = [2, 5, 10, 20, 50, 100, 200, 500, 1000]
swept = mt.simulate(experiment.replace(sweep={"rounds": horizons}))
regret = swept["regret"].squeeze()
bound = [
    lemma_2(**nb.symbol_values(experiment.replace(rounds=t)), delta=1 / t)
    for t in horizons
]
claim.simulation(
    "Regret is below the bound at n = 200",
    nb.mean_at_most(regret.sel(rounds=200), lemma_2(**values)),
    show=False,
)

drawing, axes = plots.figure()
plots.against_bounds(
    axes, horizons, nb.estimate(regret.T), "OracleTS", {"Lemma 2": bound}
)
axes.set(xlabel="rounds", ylabel="regret in one task", xscale="log")
axes.legend()
page.figure(
    drawing,
    "lemma-2",
    f"Regret with the true prior over {experiment.runs:,} runs, with a 95% band, and Lemma 2's bound.",
    alt="On logarithmic axes the bound lies well above the simulated regret at every horizon.",
)

# %%
ratio = lemma_2(**values) / regret.sel(rounds=200).mean()
page.say(f"""
At $n=200$ the printed bound is {number(ratio)} times the regret. We can measure every line of the proof on the same runs, and so see where that factor comes from.
""")

# %% tags=["hide-input"]
# the figure
page.figure(
    plots.waterfall(lines),
    "slack-lemma-2",
    f"From the regret to the printed Lemma 2, over {experiment.runs:,} runs. "
    "Each bar is one step of the proof, with the factor that it costs. "
    "The factor of an equality differs from 1 by sampling error.",
    alt="A staircase of bars on a logarithmic axis, from the simulated regret to the printed bound. The confidence intervals cost the most.",
)

# %% [markdown]
# ## What survives
#
# Lemma 2 can be cited as it stands, and both of its terms can be halved. [The repaired lemma](42-wrong-mean.py#Lemma-2,-repaired) goes further, and does without $\delta$.

# %%
page.verdicts(claim)
