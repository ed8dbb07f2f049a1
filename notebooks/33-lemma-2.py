# %% [markdown]
# # Lemma 2: one task with the true prior
#
# Lemma 2 bounds the regret of Thompson sampling that starts from the true prior. Its printed
# proof turns on one inequality, Eq. 6, which needs a small change.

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
    identity,
    inequality,
    number,
    plots,
)
from metats.notebook.families import GIVEN, MANY_ARMS, PATHS, ROUNDS
from metats.notebook.notation import (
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
# Let $\mu\sim P_*$, and let Thompson sampling start from $P_*$. This agent is OracleTS. We add
# $\delta\le1$, since beyond that the root is not real.

# %%
lemma_2 = mt.get_bound("lemma-2")
lemma_2

# %% [markdown]
# ## In one dimension
#
# Given the history, the agent's draw and the true $\mu$ have the same law. So the agent pulls
# each arm just as often as that arm is best, and it can lose only about as much as it is
# unsure. Uncertainty in round $t$ is about $v/\sqrt t$, and [Lemma 6](32-assumption-1.py) adds
# these up.
#
# ## The proof
#
# Fix a round and its history. Arm $i$ has mean reward $\theta_i=b_i^\top\mu$, with posterior
# $\mathcal N(\hat\theta_i,v^2s_i^2)$. Put $z=\sqrt{2\log(1/\delta)}$ and $C_i=vs_iz$, and let
# $E$ be the event that $|\theta_i-\hat\theta_i|\le C_i$ for every arm.
#
# **The decomposition.** The best arm $A^*$ and the pulled arm $A$ have the same law, so the
# upper confidence values $U_i=\hat\theta_i+C_i$ have the same mean at both. The regret is
# therefore $\mathbb E[\theta_{A^*}-U_{A^*}]+\mathbb E[U_A-\theta_A]$.
#
# We test this in two parts. Let $L_s$ be the regret in the task, $r_t$ the expected regret of
# round $t$ given its history, and $\mathbb E_\Delta$ the mean over the task for a fixed prior.
# The simulator's $L_s$ must have the same mean as the sum of the $r_t$ that the Gaussian
# posterior predicts. And $r_t$ must equal
# $T_{\mathrm I}=\mathbb E[\tilde\theta_A-\hat\theta_A]$, the mean amount by which the agent's
# draw $\tilde\theta$ flatters the arm that it pulls.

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
page.state(tower)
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
page.state(true_prior)
claim.step("The draw has the law of μ", tower, true_prior)

# %% [markdown]
# **On the good event** the first part is at most 0 and the second at most $2C_A$. Off it, the
# paper keeps only the deviation, since $C_i\ge0$.

# %%
C, a, z_level, x = sp.symbols("C a z x", positive=True)
deviation = sp.Symbol("deviation", real=True)
claim.step(
    "Both parts are bounded on the good event",
    inequality(deviation - C, 0, {deviation: C - a}),
    inequality(C - deviation, 2 * C, {deviation: a - C}),
)

# %% [markdown]
# **The tail integral** in Eq. 6 is right. One arm's upper tail contributes
# $vs_i\delta/\sqrt{2\pi}$, and $s_i\le\lambda^{-1/2}$ by Eq. 3.

# %%
width = sp.Symbol("width", positive=True)
density = exp(-(x**2) / (2 * (v * width) ** 2)) / (sqrt(2 * pi) * v * width)
one_tail = sp.Integral(x * density, (x, v * width * z_level, oo))
per_arm = delta * v / sqrt(2 * pi * lambda_min)
claim.step(
    "One arm's tail integrates as printed",
    identity(
        one_tail,
        v * width * delta / sqrt(2 * pi),
        {delta: exp(-(z_level**2) / 2)},
    ),
)
claim.step(
    "Each width is at most the prior's",
    inequality(
        v * width * delta / sqrt(2 * pi),
        per_arm,
        {width: 1 / sqrt(lambda_min + a)},
    ),
    uses=["lemma-6"],
)

# %% [markdown]
# **The first inequality of Eq. 6** bounds
# $\mathbb E[(\theta_{A^*}-\hat\theta_{A^*})\mathbf 1\{\bar E\}]$ by the sum of those tails. But
# $E$ can fail through one arm's *lower* tail while another arm is best, and that case is not
# counted. Take the first round with $\mu\sim\mathcal N(0,I_3)$, the three axes as arms, and
# $\delta=0.1$. The left side is the mean of the maximum, less its part on $E$.

# %%
cut, normal = np.sqrt(2 * np.log(10)), stats.norm
on_good_event, error = integrate.quad(
    lambda y: (
        3 * y * normal.pdf(y) * (normal.cdf(y) - normal.cdf(-cut)) ** 2
    ),
    -cut,
    cut,
)
left_side = 3 / (2 * np.sqrt(np.pi)) - on_good_event
claim.step(
    "The first inequality of Eq. 6 holds",
    nb.numeric(
        left_side,
        3 * 0.1 / np.sqrt(2 * np.pi),
        error,
        what="with a standard normal prior in three dimensions, the axes as arms and $\\delta=0.1$, the left side",
    ),
    equation=6,
)

# %% [markdown]
# **The mend** is to keep $C_i$ instead of the event. For any arm $A$, however chosen,
#
# $$
# \pm(\theta_A-\hat\theta_A)-C_A\le\sum_i\big(\pm(\theta_i-\hat\theta_i)-C_i\big)_+ ,
# $$
#
# and each positive part has a mean below that arm's tail integral. With the sign $+$ this
# bounds the first part of the regret, and with $-$ it bounds the second part less $2C_A$.

# %%
positive_parts = Fact(
    "positive-parts",
    T_I,
    "<=",
    v * z * mean_width + v * all_widths * exp(-(z**2) / 2) / sqrt(2 * pi),
    source="bounding a maximum by a sum of positive parts",
    families=[ROUNDS, MANY_ARMS],
)
page.state(positive_parts)
positive_part = sp.Integral(
    (x - v * width * z_level) * density, (x, v * width * z_level, oo)
)
claim.mend(
    "Positive parts give the same bound",
    identity(
        one_tail - positive_part,
        v * width * z_level * erfc(z_level / sqrt(2)) / 2,
    ),
    positive_parts,
)

# %% [markdown]
# In that box, $\tilde s_t$ is the mean width of the pulled arm, and $s^\Sigma_t$ is the sum of all
# the widths.
#
# **Adding up.** A round costs at most $2\,\mathbb E[C_A]$ and two sums of $k$ tails. Lemma 6
# bounds the sum of the widths by $S_n$.

# %%
S_n = mt.get_bound("lemma-6").formula()
derived = 2 * v * S_n * sqrt(2 * log(1 / delta)) + n * 2 * k * per_arm
claim.step(
    "The rounds add to the printed bound",
    identity(derived, lemma_2.formula(), {delta: exp(-a)}),
    uses=["lemma-6"],
)


# %% [markdown]
# ## The mended proof, as a chain
#
# Here is the whole argument again as a [chain](../paper/reading.md#chains), which starts from the true
# regret and makes each line from the last. It first passes from the task to its rounds, and then
# applies the mend at the paper's level $z=\sqrt{2\log(1/\delta)}$.

# %%
confidence = {"delta is at most 1": delta <= 1}
chain = Chain(claim, lemma_2)
chain.use("Sum over the rounds", tower)
chain.use("With the true prior, only exploration costs", true_prior)
level = sqrt(2 * log(1 / delta))
chain.use(
    "Confidence intervals", positive_parts, level=level, assuming=confidence
)

# %% [markdown]
# Every width is at most the largest, $\bar s_t$, and Eq. 3 bounds that by $\beta_t^{-1/2}$, where
# $\beta_t=\lambda_{\min}(B(t))$. The paper treats the two terms differently. For the pulled arm it
# uses Lemma 6, and for the tails it uses only $\beta_t\ge\lambda$.

# %%
mean_width_fact = Fact(
    "mean-width",
    mean_width,
    "<=",
    widest,
    source="bounding a mean by a maximum",
    families=[ROUNDS],
)
page.state(mean_width_fact)
all_widths_fact = Fact(
    "all-widths",
    all_widths,
    "<=",
    k * widest,
    source="bounding each term by the largest",
    families=[PATHS],
)
page.state(all_widths_fact)
chain.use("The pulled arm is no wider than the widest", mean_width_fact)
chain.use("Eq. 3, for the pulled arm", nb.result("widest-arm"))
chain.use("Lemma 6", nb.result("width-sum"))
chain.use("No arm is wider than the widest", all_widths_fact)
chain.use("Eq. 3, for the tails", nb.result("widest-arm"))
chain.use("The prior's precision", nb.result("prior-floor"))

# %% [markdown]
# This is half of the printed bound. The paper pays for each term twice, because it also allows for
# the pulled arm's true mean falling short of its posterior mean. That is valid but not needed:
# given the history, the pulled arm is independent of $\mu$.

# %%
chain.since(
    "Each term is paid twice",
    chain.line,
    2 * chain.line,
    assuming=confidence,
)
chain.close("This is Lemma 2", lemma_2)

# %% [markdown]
# ## By hand
#
# With $n=1$, $k=2$, $v=3$, $\lambda=4$ and $\delta=e^{-2}$, we have $S_n=1/2$ and $z=2$. The
# bound is $6+3e^{-2}\sqrt{2/\pi}$.

# %%
library = lemma_2(n=1, k=2, v=3, lambda_min=4, theta=1, delta=np.exp(-2))
claim.remark(
    "The library agrees",
    nb.agree(library, 6 + 3 * np.exp(-2) * np.sqrt(2 / np.pi)),
)

# %% [markdown]
# ## In simulation
#
# We use the [standard setting](32-assumption-1.py#The-standard-setting), with $\delta=1/n$ as
# in Theorem 1.

# %%
experiment = page.experiment("assumption-1").replace(
    runs=page.size(1000, 200), tasks=1, agents=["OracleTS"]
)
values = nb.symbol_values(experiment) | {"delta": 1 / experiment.rounds}
lines = chain.measure(experiment, "OracleTS", delta=values["delta"])
horizons = [2, 5, 10, 20, 50, 100, 200, 500, 1000]
regret = mt.simulate(experiment.replace(sweep={"rounds": horizons}))[
    "regret"
].squeeze()
bound = [
    lemma_2(**nb.symbol_values(experiment.replace(rounds=t)), delta=1 / t)
    for t in horizons
]
claim.simulation(
    "Regret is below the bound at n = 200",
    nb.mean_at_most(regret.sel(rounds=200), lemma_2(**values)),
)

# %% tags=["hide-input"]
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

# %% [markdown]
# Every line of the chain can be measured on the same runs, which shows where the bound's slack
# comes from.

# %% tags=["hide-input"]
drawing = plots.waterfall(lines)
page.figure(
    drawing,
    "slack-lemma-2",
    f"The climb from the regret to the printed Lemma 2, over {experiment.runs:,} runs with δ = 1/n. "
    "Each bar is one link of the chain, labelled with the factor that it costs. "
    "A link between equal means can show a factor just under 1, by sampling error.",
    alt="A staircase of bars on a logarithmic axis, from the simulated regret to the printed bound. The confidence intervals cost the most.",
)

# %% [markdown]
# ## How to read it

# %%
ratio = lemma_2(**values) / regret.sel(rounds=200).mean()
page.say(rf"""
Lemma 2 can be cited, with the mended step. The chain shows that both of its terms can even be
halved, and [the repaired lemma](41-one-round.py#Lemma-2,-repaired) does without $\delta$. At $n=200$ the printed bound is {number(ratio)} times the regret.
""")
