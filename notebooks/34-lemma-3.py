# %% [markdown]
# # Lemma 3: two prior means

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import special, stats
from sympy import Rational, erf, erfc, exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Claim,
    exact,
    identity,
    inequality,
    number,
    plots,
)

page = nb.Page(profile)
delta, epsilon, k, n, theta, v = nb.symbols("delta epsilon k n theta v")
lambda_max, lambda_min = nb.symbols("lambda_max lambda_min")
b_max, mu_star_norm = nb.symbols("b_max mu_star_norm")
claim = Claim("lemma-3")

# %% [markdown]
# ## The statement
#
# Let $\mu\sim P_*$. Two copies of Thompson sampling use the true covariance, with prior means
# $\hat\mu$ and $\tilde\mu$ at most $\varepsilon$ apart. Each plays $n$ rounds.

# %%
lemma_3 = mt.get_bound("lemma-3")
lemma_3

# %% [markdown]
# ## In one dimension
#
# Two agents choose differently about as often as their priors differ in total variation, which
# is about $\varepsilon\sqrt\Lambda/v$. Each different choice costs up to $2|\mu|$. So one round
# can cost about $|\mu|\varepsilon\sqrt\Lambda/v$. The bound at $n=1$ has
# $|\mu|\varepsilon\sqrt{\Lambda/\lambda}/v$, which is too small when the prior is narrow.
#
# ## The proof
#
# **Large rewards.** Arm $i$ has mean reward
# $\theta_i\sim\mathcal N(\theta_{i,*},v^2\sigma_i^2)$, with
# $\sigma_i^2=b_i^\top\Sigma_*b_i\le1/\lambda$ and $|\theta_{i,*}|\le\lVert\mu_*\rVert$. Let
# $z=\sqrt{2\log(1/\delta)}$, and let $E$ be the event that every $\theta_i$ is within
# $v\sigma_iz$ of its mean. The proof first sets aside $\bar E$. (The event depends on the
# round; the paper moves it outside the sum over rounds, which is harmless.)
#
# We test the facts about $E$ on priors and arms in the plane. There $E$ is a polygon around
# $\mu_*$, so that its chance, and the means below, are integrals over one angle.


# %% tags=["hide-input"]
def directions(angles):
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


RAYS = directions(np.linspace(0, 2 * np.pi, 360, endpoint=False))


def prior_in_the_plane(
    rng, k, scatter, length, lambda_min, thinness, size, v, delta
):
    """With little scatter, the arms, the widest axis and μ* all lie along one line."""
    arms = length * directions(
        np.pi * np.arange(k) + scatter * rng.normal(size=k)
    )
    mu_star = size * directions(scatter * rng.normal())
    root = (
        v * np.diag([1, thinness]) / np.sqrt(lambda_min)
    )  # μ = μ* + root @ (standard normal)
    deviations, slopes = (
        np.linalg.norm(arms @ root, axis=1),
        RAYS @ root @ arms.T,
    )
    edge = np.sqrt(2 * np.log(1 / delta)) / abs(slopes / deviations).max(
        axis=1
    )  # of E, by ray
    beyond = edge * np.exp(-(edge**2) / 2) + np.sqrt(
        np.pi / 2
    ) * special.erfc(edge / np.sqrt(2))
    return {
        "deviation": deviations.max(),
        "centre": abs(arms @ mu_star).max(),
        "bad": np.exp(-(edge**2) / 2).mean(),
        "off_E": (abs(slopes).max(axis=1) * beyond).mean(),
        "gap": np.ptp(
            arms @ mu_star + edge[:, None] * slopes, axis=1
        ).max(),
        "b_max": length,
        "mu_star_norm": size,
    } | {"k": k, "v": v, "delta": delta, "lambda_min": lambda_min}


knobs = {
    "k": (1, 6),
    "scatter": (0.01, 3.0),
    "length": [0.5, 1.0, 1.0, 2.0],
    "v": (0.2, 5.0),
}
knobs |= {
    "lambda_min": (0.1, 10.0),
    "thinness": (0.1, 1.0),
    "size": (0.01, 10.0),
}
planes = nb.Family(
    "priors and arms in the plane, by quadrature over the angle",
    prior_in_the_plane,
    knobs | {"delta": (1e-4, 0.95)},
    tolerance=1e-3,
)
short = {"contexts have length at most 1": b_max <= 1}

# %%
deviation = nb.Fact(
    "reward-deviation",
    nb.quantity("deviation", r"\max_i v\sigma_i"),
    "<=",
    v / sqrt(lambda_min),
    source="the Rayleigh quotient",
    families=[planes],
    hypotheses=short,
)
page.state(deviation)
centre = nb.Fact(
    "reward-centre",
    nb.quantity("centre", r"\max_i|\theta_{i,*}|"),
    "<=",
    mu_star_norm,
    source="the Cauchy–Schwarz inequality",
    families=[planes],
    hypotheses=short,
)
page.state(centre)
claim.step("The law and size of each mean reward", deviation, centre)

# %% [markdown]
# Each arm leaves its interval with chance at most $\delta$, so a union bound gives
# $\mathbb P(\bar E)\le k\delta$. The proof needs only $2k\delta$. It also needs the mean of a
# standard normal over its tail beyond $z$.

# %%
bad_event = nb.Fact(
    "bad-event",
    nb.quantity("bad", r"\mathbb P(\bar E)"),
    "<=",
    k * delta,
    source="the Gaussian tail bound and the union bound",
    families=[planes],
)
page.state(bad_event)
claim.step("The bad event has chance at most 2kδ", bad_event)

x, z, a = sp.symbols("x z a", positive=True)
phi = exp(-(x**2) / 2) / sqrt(2 * pi)
tail = sp.Integral(x * phi, (x, z, oo))
claim.step(
    "The normal tail integrates to δ/√(2π)",
    identity(tail, delta / sqrt(2 * pi), {delta: exp(-(z**2) / 2)}),
)

# %% [markdown]
# It bounds $\mathbb E[|\theta_a-\theta_{a,*}|\mathbf 1\{\bar E\}]$ by the sum of each arm's own
# two tails. As in [Eq. 6](33-lemma-2.py), a different arm can be the one that breaks $E$. Take
# two independent arms with deviations $1$ and $1/100$, let $a$ be the first, and $\delta=1/10$.
#
# The next line of the proof is true all the same. Let $Z_i$ be arm $i$'s deviation in units of
# $v\sigma_i$. Any arm's deviation is at most $v\lambda^{-1/2}\max_i|Z_i|$. On $\bar E$ the
# largest $|Z_i|$ exceeds $z$, so it is at most $\sum_i|Z_i|\,\mathbf 1\{|Z_i|>z\}$, and each
# term of that sum has twice the tail integral as its mean.

# %%
at_a_tenth = {z: sqrt(2 * log(10))}
inside = sp.Integral(2 * x * phi, (x, 0, z))
left_side = 2 * tail + inside * erfc(z / sqrt(2))
claim.step(
    "Each arm is charged for its own tail only",
    exact(
        left_side.subs(at_a_tenth),
        "<=",
        (2 * tail * (1 + Rational(1, 100))).subs(at_a_tenth),
        what="the first arm's mean deviation off the event",
    ),
)
off_the_event = nb.Fact(
    "deviation-off-event",
    nb.quantity(
        "off_E",
        r"\mathbb E[\max_i|\theta_i-\theta_{i,*}|\,\mathbf 1\{\bar E\}]",
    ),
    "<=",
    2 * k * delta * v / sqrt(2 * pi * lambda_min),
    source="bounding the largest standardised deviation by the sum of the tails",
    families=[planes],
    hypotheses=short,
)
page.state(off_the_event)
claim.mend(
    "The largest standardised deviation gives the same line", off_the_event
)
set_aside = off_the_event.right + 2 * bad_event.right * centre.right

# %% [markdown]
# **On $E$,** every mean reward is within $c_0=vz/\sqrt\lambda$ of a centre that is at most
# $\lVert\mu_*\rVert$ in size. So two arms' mean rewards differ by at most
# $2(\lVert\mu_*\rVert+c_0)$.

# %%
reach = mu_star_norm + v * sqrt(2 * log(1 / delta) / lambda_min)
gap_on_event = nb.Fact(
    "gap-on-event",
    nb.quantity("gap", r"\max_{\mu\in E}\max_{i,j}(\theta_i-\theta_j)"),
    "<=",
    2 * reach,
    source="the triangle inequality",
    families=[planes],
    hypotheses=short,
)
page.state(gap_on_event)
claim.step("The gap between two arms on the good event", gap_on_event)

# %% [markdown]
# **The coupling.** The proof charges that gap once for each round in which the two agents,
# given the same history, choose differently:
#
# $$
# \mathbb E\sum_t\mathbf 1\{E\}(\theta_{\hat A_t}-\theta_{\tilde A_t})\le2(\lVert\mu_*\rVert+c_0)\sum_t\max_h\sum_i
# \big|\mathbb P(\hat A_t=i\mid h)-\mathbb P(\tilde A_t=i\mid h)\big| .
# $$
#
# But after one different choice the histories differ, and every later round may differ too.
# Take arms $1$ and $0$, almost no noise, $\mu\sim\mathcal N(10,1)$, and prior means $-2$ and
# $-3$. An agent earns nothing until it first tries arm 1, and 10 a round from then on. Before
# that pull the two chances are $\Phi(-2)$ and $\Phi(-3)$; after it they agree to within $v$.
# (Assumption 1 holds, with $\vartheta=\lambda/(4(n-1))$.)

# %%
offsets = {"hopeful": -12, "gloomy": -13}
coupling = nb.fixed_arms_experiment(
    [[1], [0]],
    m=1,
    n=50,
    v=1e-6,
    Sigma_star=1e12,
    mu_star=10,
    runs=page.size(2000, 500),
    agents=list(offsets),
    agent={
        name: {"rule": "OracleTS", "prior_offset": o}
        for name, o in offsets.items()
    },
)
traced, c_0 = nb.trace(coupling).squeeze(), np.sqrt(2 * np.log(100))
gap_on_E = traced["regret"].diff("agent").squeeze() * (
    abs(traced["mu"] - 10) <= c_0
)
charged = (
    2 * (10 + c_0) * 50 * 2 * (stats.norm.cdf(-2) - stats.norm.cdf(-3))
)
claim.step(
    "A divergence is charged for one round only",
    nb.mean_at_most(gap_on_E, charged),
)

# %% [markdown]
# **From arms to scores.** The pulled arm is a function of the $k$ sampled scores, so the arms'
# laws differ by no more than the scores' joint laws. That is right. The proof then bounds the
# joint distance by the sum of the $k$ marginal distances, noting that this holds when the prior
# factors over arms. In a linear bandit it does not: the scores share one draw.
#
# Take arms $(\sqrt{1-\eta^2},\pm\eta)$ with $\eta=1/100$, $\Sigma_*=I$, $v=1$, and prior means
# $0$ and $(0,1)$. Each score moves by only $\eta$, but the choice follows the sign of the
# second coordinate.


# %% tags=["hide-input"]
GRID = np.stack(
    np.meshgrid(*[np.linspace(-6, 6, 80)] * 2), axis=-1
).reshape(-1, 2)


def two_posteriors(rng, k, distance, offset):
    """Two draws in the plane, in coordinates in which their common covariance is I."""
    arms, shift = (
        rng.normal(size=(k, 2)),
        distance * directions(rng.uniform(0, 2 * np.pi)),
    )
    middle = offset * directions(rng.uniform(0, 2 * np.pi))
    choice = (GRID @ arms.T).argmax(axis=1)
    masses = [
        np.exp(-((GRID - middle - side * shift / 2) ** 2).sum(axis=1) / 2)
        for side in (1, -1)
    ]
    chances = [np.bincount(choice, mass / mass.sum(), k) for mass in masses]
    apart = (
        arms @ shift
    )  # the scores' means differ by this, and their covariance is arms armsᵀ
    whitened = np.sqrt(apart @ np.linalg.pinv(arms @ arms.T, 1e-10) @ apart)
    return {
        "arms": abs(chances[0] - chances[1]).sum(),
        "scores": 2 * special.erf(whitened / np.sqrt(8)),
    }


posteriors = nb.Family(
    "two normal draws and a few arms in the plane, by quadrature",
    two_posteriors,
    {"k": (2, 6), "distance": (0.1, 3.0), "offset": (0.01, 1.0)},
    draws=60,
    climbs=40,
    tolerance=5e-3,
)


# %%
def l1_distance(shift):
    """Between N(0, 1) and N(shift, 1)."""
    return 2 * erf(shift / (2 * sqrt(2)))


arm_from_scores = nb.Fact(
    "arm-from-scores",
    nb.quantity(
        "arms",
        r"\textstyle\sum_i|\mathbb P(\hat A=i)-\mathbb P(\tilde A=i)|",
    ),
    "<=",
    nb.quantity("scores", r"\int|p(\theta)-q(\theta)|\,d\theta"),
    source="the data-processing inequality",
    families=[posteriors],
)
page.state(arm_from_scores)
claim.step("The arm is a function of the scores", arm_from_scores)
arms_differ = 2 * sp.Integral(phi, (x, 0, 1))
claim.step(
    "The joint distance is below the sum of the marginal ones",
    exact(
        arms_differ,
        "<=",
        2 * l1_distance(Rational(1, 100)),
        what="the distance between the laws of the two choices",
    ),
)

# %% [markdown]
# **One score.** Two normal densities a distance $x$ apart differ in $L^1$ by at most twice
# their peak times $x$. After the same history, the two posterior means differ by
# $B^{-1}\Sigma_*^{-1}(\hat\mu-\tilde\mu)$. With $y=B^{-1}b$ we have $s^2=y^\top By$, so
# $\lVert y\rVert/s\le\lambda_{\min}(B)^{-1/2}$. A vector $x=\Sigma_*^{-1}(\hat\mu-\tilde\mu)$
# therefore moves a score by at most $\lVert x\rVert\lambda_{\min}(B)^{-1/2}$ of its widths $s$.


# %% tags=["hide-input"]
def one_score(rng, d, scale):
    root, b, x = (
        scale * rng.normal(size=(d, d + 1)),
        rng.normal(size=d),
        rng.normal(size=d),
    )
    B = root @ root.T
    return {
        "moved": abs(b @ np.linalg.solve(B, x))
        / np.sqrt(b @ np.linalg.solve(B, b)),
        "length": np.linalg.norm(x),
        "least": np.linalg.eigvalsh(B)[0],
    }


scores = nb.Family(
    "random precisions, arms and shifts",
    one_score,
    {"d": (1, 5), "scale": (0.1, 10.0)},
)

# %%
score_shift = nb.Fact(
    "score-shift",
    nb.quantity("moved", r"|b^\top B^{-1}x|/s"),
    "<=",
    nb.quantity("length", r"\lVert x\rVert")
    / sqrt(nb.quantity("least", r"\lambda_{\min}(B)")),
    source="the Cauchy–Schwarz inequality and the Rayleigh quotient",
    families=[scores],
)
page.state(score_shift)
S, B = nb.symmetric("S B")
hat, tilde, Y, b = nb.vectors("hat tilde Y b")
claim.step(
    "Shifted normals differ by at most twice their peak times the shift",
    inequality(l1_distance(x), 2 * x / sqrt(2 * pi), along=x),
)
claim.step(
    "The posterior means differ by a shrunken shift",
    nb.matrix_identity(
        B.I * (S.I * hat + Y) - B.I * (S.I * tilde + Y),
        B.I * S.I * (hat - tilde),
    ),
)
claim.step(
    "The ratio of the norm to the width",
    nb.matrix_identity(b.T * B.I * b, (B.I * b).T * B * (B.I * b)),
    score_shift,
)

# %% [markdown]
# **The norm of $\Sigma_*^{-1}$.** The proof replaces $\lVert\Sigma_*^{-1}\rVert$ by
# $\sqrt\Lambda$. That norm is $\Lambda$, so the step needs $\Lambda\le1$.

# %%
claim.step(
    "The norm of the prior precision is at most √Λ",
    inequality(lambda_max, sqrt(lambda_max)),
)

# %% [markdown]
# **Adding up.** Granting all this, Lemma 6 sums the rounds. The result differs from the
# statement in one place: the statement multiplies $\lVert\mu_*\rVert$ by $v$ in its second
# term. Theorem 1 inherits that factor. We audit both readings.

# %%
derived = (
    gap_on_event.right
    * k
    * epsilon
    * mt.get_bound("lemma-6").formula()
    * sqrt(2 * lambda_max / (pi * v**2))
    + 2 * n * set_aside
)
readings = {
    name: mt.get_bound("lemma-3", name) for name in ("statement", "proof")
}
claim.step(
    "The pieces add to the proof's bound",
    identity(derived, readings["proof"].formula(), {delta: exp(-a)}),
    uses=["lemma-6"],
)
claim.remark(
    "The statement has the proof's second term",
    identity(2 * n * set_aside, readings["statement"].formula("tail")),
)

# %% [markdown]
# ## A counterexample
#
# Take $d=n=v=1$, arms $\pm1$, $\Sigma_*=10^{-4}$, $\mu_*=1$ and prior means $\pm0.01$. Each
# mean is one prior standard deviation from zero, so the agents pull $+1$ with probabilities
# $\Phi(1)$ and $\Phi(-1)$. With one round $\vartheta$ plays no part, and at $v=1$ the two
# readings coincide.

# %%
point = {
    n: 1,
    k: 2,
    v: 1,
    lambda_min: 10**4,
    lambda_max: 10**4,
    mu_star_norm: 1,
    theta: 1,
}
point |= {epsilon: Rational(2, 100), delta: Rational(1, 100)}
means = {"up": 0.01, "down": -0.01}
witness = nb.fixed_arms_experiment(
    [[1], [-1]],
    m=1,
    n=1,
    v=1,
    Sigma_star=1e-4,
    mu_star=1,
    runs=page.size(4000, 1000),
    agents=list(means),
    agent={
        name: {"rule": "OracleTS", "prior_offset": p - 1}
        for name, p in means.items()
    },
)
gap, bound = 2 * erf(1 / sqrt(2)), lemma_3.formula().subs(point)
claim.witness(
    "The bound holds for one round with a narrow prior",
    nb.meets(lemma_3, point, witness),
    exact(gap, "<=", bound, what="the difference in reward"),
    instance="The two prior means are $\\pm0.01$.",
)
claim.remark(
    "The simulator finds the same gap",
    nb.matches(mt.simulate(witness)["regret"].diff("agent").squeeze(), gap),
)

by_hand = 4 * (1 + np.sqrt(2 * np.log(100)) / 100) * 0.02 * np.sqrt(
    2 / np.pi
) + 0.08 * (1 + 0.01 / np.sqrt(2 * np.pi))
claim.remark(
    "By hand, the bound is the library's",
    nb.agree(
        by_hand, lemma_3(**{str(x): value for x, value in point.items()})
    ),
)

# %% [markdown]
# ## In simulation
#
# In the [standard setting](32-assumption-1.py#The-standard-setting) the prior is not narrow,
# and the bound holds with room to spare. One agent has the true mean, and the other's is moved
# along the diagonal.

# %%
shifts = np.linspace(0.5, 4, 8)
experiment = page.experiment("assumption-1").replace(
    {"model.true_mean": [0.2, -0.1], "agent.moved.rule": "OracleTS"},
    tasks=1,
    runs=page.size(1000, 300),
    agents=["OracleTS", "moved"],
    sweep={"agent.moved.prior_offset": shifts / np.sqrt(2)},
)
gaps = mt.simulate(experiment)["regret"].diff("agent").squeeze()
values = nb.symbol_values(experiment.replace(sweep={})) | {
    "delta": 1 / experiment.rounds
}
curve = [lemma_3(**values, epsilon=shift) for shift in shifts]
claim.simulation(
    "The gap is below the bound at the largest shift",
    nb.mean_at_most(gaps[-1], curve[-1]),
)

# %% tags=["hide-input"]
drawing, axes = plots.figure()
plots.against_bounds(
    axes, shifts, nb.estimate(gaps.T), "OracleTS", {"Lemma 3": curve}
)
axes.set(
    xlabel=r"distance $\varepsilon$ between the prior means",
    ylabel="difference in reward",
)
axes.legend(axes.lines, ["simulated", "Lemma 3"], loc="center right")
page.figure(
    drawing,
    "lemma-3",
    f"The reward lost to a wrong prior mean, over {experiment.runs:,} runs with a 95% band, and Lemma 3's bound.",
    alt="The bound lies some three orders of magnitude above the simulated difference.",
)

# %% [markdown]
# ## How to read it
#
# What survives is that the difference is at most linear in $\varepsilon$, as [the repaired
# lemma](42-wrong-mean.py) proves by another route. The counterexample uses only the wrong power
# of $\Lambda$, but correcting that would leave the coupling and the sum over marginals, and the
# claimed $\sqrt n$ rests on those. We have no counterexample to the rate itself under a
# constant $\vartheta$.

# %%
page.summary(f"""
Lemma 3 bounds the difference in reward between two prior means. In an example with one round
and two arms, the rewards differ by {number(gap)} and the bound is {number(bound)}.
""")
