# %% [markdown]
# # Lemma 3: two prior means
#
# Meta-TSLB plays each task with an estimated prior mean, so the paper needs to know what a wrong mean costs. Lemma 3 says that two agents
# with nearby prior means earn nearly the same. Its bound is false when the prior is narrow.
#
# **[One line is to blame](#The-fatal-line).** Near the end of Appendix D, the proof takes $\lVert\Sigma_*^{-1}\rVert\le\sqrt\Lambda$, where $\Lambda$ is the largest eigenvalue
# of the prior's precision $\Sigma_*^{-1}$. That norm is $\Lambda$ itself, and [one round with two arms](#A-counterexample) exceeds the bound.
# The proof also has [a gap](#What-a-different-choice-costs), on which its rate of $\sqrt n$ rests, and three slips that small changes mend.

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
    Fact,
    Fault,
    exact,
    identity,
    inequality,
    matrix_identity,
    plots,
)
from metats.notebook.notation import (
    UNIT_CONTEXTS,
    delta,
    epsilon,
    k,
    lambda_max,
    lambda_min,
    mu_star_norm,
    n,
    theta,
    v,
)

page = nb.Page(profile)
claim = Claim("lemma-3")

# %% [markdown]
# ## The statement
#
# A task has $n$ rounds, $k$ arms, noise of deviation $v$, and a parameter $\mu\sim\mathcal N(\mu_*,v^2\Sigma_*)$. Write $\lambda$ and $\Lambda$ for the least and
# largest eigenvalues of $\Sigma_*^{-1}$. Two agents play the task by Thompson sampling. Both use the true covariance, but their prior means $\hat\mu$ and $\tilde\mu$
# are up to $\varepsilon$ apart. [Assumption 1](32-assumption-1.py) says that by round $t$ the posterior's precision, in units of $1/v^2$, is at least $4\vartheta(t-1)$ in every direction. The number $\delta$ is free, and
# sets how extreme a task the proof sets aside. The paper allows any $\delta>0$; we add $\delta\le1$, so that the root is real.

# %%
lemma_3 = mt.get_bound("lemma-3")
lemma_3

# %% [markdown]
# Here is a reason for doubt. In one dimension the prior means are $\varepsilon\sqrt\Lambda/v$ deviations apart, and that is roughly how often the agents' first choices
# can differ. So a narrow prior, with a large $\Lambda$, should make $\varepsilon$ matter more. But at $n=1$ the first term has $\sqrt{\Lambda/\lambda}=1$ in place of that $\sqrt\Lambda$.
#
# ## Setting aside extreme tasks
#
# Fix a round. Arm $i$, with context $b_i$, has the mean reward $\theta_i=b_i^\top\mu$. This is normal, with centre $\theta_{i,*}=b_i^\top\mu_*$ and deviation
# $v\sigma_i$, where $\sigma_i^2=b_i^\top\Sigma_*b_i$. The Rayleigh quotient bounds the deviation, and the Cauchy–Schwarz inequality bounds the centre.


# %% tags=["hide-input"]
# how the two sides are measured
def directions(angles):
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


RAYS = directions(np.linspace(0, 2 * np.pi, 360, endpoint=False))


def prior_in_the_plane(
    rng, k, scatter, length, lambda_min, thinness, size, v, delta
):
    """E is a polygon about μ*, so each mean is an integral over rays."""
    # With little scatter, the arms, the widest axis and μ* are in line.
    angles = np.pi * np.arange(k) + scatter * rng.normal(size=k)
    arms = length * directions(angles)
    mu_star = size * directions(scatter * rng.normal())
    root = v * np.diag([1, thinness]) / np.sqrt(lambda_min)
    deviations = np.linalg.norm(arms @ root, axis=1)
    slopes = RAYS @ root @ arms.T
    steepest = abs(slopes / deviations).max(axis=1)
    edge = np.sqrt(2 * np.log(1 / delta)) / steepest
    outside = np.exp(-(edge**2) / 2)
    beyond = edge * outside
    beyond += np.sqrt(np.pi / 2) * special.erfc(edge / np.sqrt(2))
    at_the_edge = arms @ mu_star + edge[:, None] * slopes
    return {
        "deviation": deviations.max(),
        "centre": abs(arms @ mu_star).max(),
        "bad": outside.mean(),
        "off_E": (abs(slopes).max(axis=1) * beyond).mean(),
        "gap": np.ptp(at_the_edge, axis=1).max(),
        "b_max": length,
        "mu_star_norm": size,
        "k": k,
        "v": v,
        "delta": delta,
        "lambda_min": lambda_min,
    }


planes = nb.Family(
    "priors and arms in the plane, by quadrature over the angle",
    prior_in_the_plane,
    {
        "k": (1, 6),
        "scatter": (0.01, 3.0),
        "length": [0.5, 1.0, 1.0, 2.0],
        "v": (0.2, 5.0),
        "lambda_min": (0.1, 10.0),
        "thinness": (0.1, 1.0),
        "size": (0.01, 10.0),
        "delta": (1e-4, 0.95),
    },
    tolerance=1e-3,
)
largest_deviation = nb.quantity("deviation", r"\max_i v\sigma_i")
largest_centre = nb.quantity("centre", r"\max_i|\theta_{i,*}|")
chance_off_E = nb.quantity("bad", r"\mathbb P(\bar E)")
mean_off_E = nb.quantity(
    "off_E",
    r"\mathbb E[\max_i|\theta_i-\theta_{i,*}|\,\mathbf 1\{\bar E\}]",
)
largest_gap = nb.quantity(
    "gap", r"\max_{\mu\in E}\max_{i,j}(\theta_i-\theta_j)"
)

# %%
deviation = Fact(
    "reward-deviation",
    largest_deviation,
    "<=",
    v / sqrt(lambda_min),
    source="the Rayleigh quotient",
    families=[planes],
    hypotheses=UNIT_CONTEXTS,
)
centre = Fact(
    "reward-centre",
    largest_centre,
    "<=",
    mu_star_norm,
    source="the Cauchy–Schwarz inequality",
    families=[planes],
    hypotheses=UNIT_CONTEXTS,
)
page.state(deviation)
page.state(centre)
claim.step("The size of a mean reward", deviation, centre, show=False)

# %% [markdown]
# Put $z=\sqrt{2\log(1/\delta)}$, and let $E$ be the event that every $\theta_i$ is within $z$ deviations of its centre, and $\bar E$ its complement. (The event depends on the round. The paper writes it outside
# the sum over rounds, which does no harm.) Each arm strays further with chance at most $\delta$.

# %%
bad_event = Fact(
    "bad-event",
    chance_off_E,
    "<=",
    k * delta,
    source="the Gaussian tail bound and the union bound",
    families=[planes],
)
page.state(bad_event, r"By a union bound, $E$ seldom fails.")
claim.step("The bad event has chance at most 2kδ", bad_event, show=False)

# %% [markdown]
# The proof bounds what an arm $a$ earns on $\bar E$ by the arms' normal tails. It integrates each tail correctly, but their sum leaves a case out.

# %% tags=["hide-input"]
# the words of the box
u, z, a, D = sp.symbols("u z a D", positive=True)
own_tails = Fault(
    title="An arm's reward also counts when another arm strays",
    harm="slip",
    where="Appendix D, the first inequalities",
    printed=r"$\mathbb E[|\theta_a-\theta_{a,*}|\,\mathbf 1\{\bar E\}]$ is at most the sum of each arm's own two tails, $\sum_i2v\sigma_i\delta/\sqrt{2\pi}$.",
    why=r"A narrow arm can break $E$ while arm $a$ is wide. Take two independent arms with centre 0 and deviations $1$ and $1/100$, let $a$ be the first, and put $\delta=1/10$.",
    right=r"Give every tail the largest deviation, $v/\sqrt\lambda$. The same display's last line does so anyway, and that line is true.",
)

# %%
phi = exp(-(u**2) / 2) / sqrt(2 * pi)
tail = sp.Integral(u * phi, (u, z, oo))
level = {delta: exp(-(z**2) / 2)}
claim.step(
    "by the choice of z", identity(tail, delta / sqrt(2 * pi), level)
)

inside = sp.Integral(2 * u * phi, (u, 0, z))
at_a_tenth = {z: sqrt(2 * log(10))}
left = (2 * tail + inside * erfc(z / sqrt(2))).subs(at_a_tenth)
right = (2 * tail * (1 + Rational(1, 100))).subs(at_a_tenth)
claim.step(
    "Each arm is charged for its own tail only",
    exact(left, "<=", right, what="the left side"),
    fault=own_tails,
)

# %% [markdown]
# To see why, let $Z_i=(\theta_i-\theta_{i,*})/(v\sigma_i)$. No arm is further from its centre than $v\lambda^{-1/2}\max_i|Z_i|$. On $\bar E$ this maximum exceeds $z$, so it
# is at most $\sum_i|Z_i|\,\mathbf 1\{|Z_i|>z\}$. The mean of each term is twice the integral above.

# %%
off_the_event = Fact(
    "deviation-off-event",
    mean_off_E,
    "<=",
    2 * k * delta * v / sqrt(2 * pi * lambda_min),
    source="bounding a maximum by a sum of tails",
    families=[planes],
    hypotheses=UNIT_CONTEXTS,
)
page.state(off_the_event)
claim.mend("The line is true all the same", off_the_event, show=False)

# %% [markdown]
# The centres add at most $\lVert\mu_*\rVert\,\mathbb P(\bar E)$, for which the proof allows $2k\delta\lVert\mu_*\rVert$. So setting $\bar E$ aside, for two agents and $n$ rounds, costs at most
# $4nk\delta\big(v/\sqrt{2\pi\lambda}+\lVert\mu_*\rVert\big)$.
#
# ## What a different choice costs
#
# On $E$, every mean reward is within $c_0=vz/\sqrt\lambda$ of its centre, and so is at most $\lVert\mu_*\rVert+c_0$ in size.

# %%
c_0 = v * sqrt(2 * log(1 / delta) / lambda_min)
gap_on_event = Fact(
    "gap-on-event",
    largest_gap,
    "<=",
    2 * (mu_star_norm + c_0),
    source="the triangle inequality",
    families=[planes],
    hypotheses=UNIT_CONTEXTS,
)
page.state(gap_on_event, "Two arms differ by at most twice that.")
claim.step("The gap between two arms on E", gap_on_event, show=False)

# %% [markdown]
# Let $\hat A_t$ and $\tilde A_t$ be the agents' arms in round $t$. The proof measures how differently they choose after one and the same history $H$, by
#
# $$
# \tau_t=\max_H\sum_i\big|\mathbb P(\hat A_t=i\mid H)-\mathbb P(\tilde A_t=i\mid H)\big|,
# $$
#
# and charges each different choice for one round. To test that, take two arms with the contexts $1$ and $0$, almost no noise, $\mu\sim\mathcal N(10,1)$, and prior means $-2$ and $-3$. An agent earns
# nothing until it first tries the context 1, and about 10 a round from then on. Before that pull, the agents try it with chances $\Phi(-2)$ and $\Phi(-3)$, where $\Phi$ is the normal distribution
# function. After it, both know $\mu$ almost exactly, and choose alike. Assumption 1 holds, though with a tiny $\vartheta=\lambda/(4(n-1))$, so the example tests this step and not the lemma.

# %% tags=["hide-input"]
# the example, and the words of the box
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
        name: {"rule": "OracleTS", "prior_offset": offset}
        for name, offset in offsets.items()
    },
)
one_round_only = Fault(
    title="One different choice can cost every later round",
    harm="gap",
    where="Appendix D, the display that sums over rounds 1 to n with a maximum over histories",
    printed=r"$\mathbb E\sum_t\mathbf 1\{E\}\,(\theta_{\hat A_t}-\theta_{\tilde A_t})\le2(\lVert\mu_*\rVert+c_0)\sum_t\tau_t$.",
    why=r"After one different choice, the agents no longer share a history. We simulate the left side in this example, with $n=50$ and $\delta=1/100$.",
    right=r"Charge a first difference in round $t$ for all $n-t+1$ rounds that remain. The argument then gives $n^{3/2}$, and not $\sqrt n$.",
)

# %%
traced = nb.trace(coupling).squeeze()
reach = np.sqrt(2 * np.log(100))  # c₀, at δ = 1/100
is_in_E = abs(traced["mu"] - 10) <= reach
difference = traced["regret"].diff("agent").squeeze()

tau_t = 2 * (stats.norm.cdf(-2) - stats.norm.cdf(-3))
charged = 2 * (10 + reach) * coupling.rounds * tau_t
claim.step(
    "A different choice is charged for one round only",
    nb.mean_at_most(difference * is_in_E, charged),
    fault=one_round_only,
)

# %% [markdown]
# ## How often the choices differ
#
# It remains to bound $\tau_t$. After the same history, each agent draws a parameter from a normal law with covariance $v^2B^{-1}$, where $B=\Sigma_*^{-1}+\sum bb^\top$ over the pulls so far.
# With $Y=\sum rb$ over their rewards $r$, the two laws' means differ by

# %%
Sigma, B = nb.symmetric(r"\Sigma_* B")
hat, tilde, Y, b = nb.vectors(r"\hat\mu \tilde\mu Y b")
apart = B.I * (Sigma.I * hat + Y) - B.I * (Sigma.I * tilde + Y)
shift = B.I * Sigma.I * (hat - tilde)
claim.step("the data cancel", matrix_identity(apart, shift))

# %% [markdown]
# We write this as $B^{-1}x$, with $x=\Sigma_*^{-1}(\hat\mu-\tilde\mu)$. The proof compares laws by the $L^1$ distance between their densities. For two normal laws with the same covariance,
# whose means are $D$ deviations apart, that distance is


# %%
def l1_distance(D):
    return 2 * erf(D / (2 * sqrt(2)))


claim.step(
    "twice the peak, times the shift",
    inequality(l1_distance(D), 2 * D / sqrt(2 * pi), along=D),
)

# %% [markdown]
# An agent gives each arm a *score*, the mean reward under its draw, and pulls the arm with the highest. Let $p$ and $q$ be the two agents' joint densities of the $k$ scores.

# %% tags=["hide-input"]
# how the two sides are measured
LINE = np.linspace(-6, 6, 80)
GRID = np.stack(np.meshgrid(LINE, LINE), axis=-1).reshape(-1, 2)


def distance_of_scores(means_apart, covariance):
    inverse = np.linalg.pinv(covariance, 1e-10)
    deviations = np.sqrt(means_apart @ inverse @ means_apart)
    return 2 * special.erf(deviations / np.sqrt(8))


def two_posteriors(rng, k, distance, offset):
    """Two draws in the plane, in units in which their covariance is I."""
    arms = rng.normal(size=(k, 2))
    shift = distance * directions(rng.uniform(0, 2 * np.pi))
    middle = offset * directions(rng.uniform(0, 2 * np.pi))
    choice = (GRID @ arms.T).argmax(axis=1)
    masses = [
        np.exp(-((GRID - middle - side * shift / 2) ** 2).sum(axis=1) / 2)
        for side in (1, -1)
    ]
    chances = [np.bincount(choice, mass / mass.sum(), k) for mass in masses]
    return {
        "arms": abs(chances[0] - chances[1]).sum(),
        "scores": distance_of_scores(arms @ shift, arms @ arms.T),
    }


posteriors = nb.Family(
    "two normal draws and a few arms in the plane, by quadrature",
    two_posteriors,
    {"k": (2, 6), "distance": (0.1, 3.0), "offset": (0.01, 1.0)},
    draws=60,
    climbs=40,
    tolerance=5e-3,
)
between_arms = nb.quantity(
    "arms",
    r"\textstyle\sum_i|\mathbb P(\hat A_t=i\mid H)-\mathbb P(\tilde A_t=i\mid H)|",
)
between_scores = nb.quantity("scores", r"\int|p-q|")

# %%
arm_from_scores = Fact(
    "arm-from-scores",
    between_arms,
    "<=",
    between_scores,
    source="the data-processing inequality",
    families=[posteriors],
)
page.state(arm_from_scores, "Since the scores decide the arm,")
claim.step("The scores decide the arm", arm_from_scores, show=False)

# %% [markdown]
# The proof now takes the scores one at a time, with densities $p_i$ and $q_i$.

# %% tags=["hide-input"]
# the words of the box
dependent = Fault(
    title="The scores are not independent",
    harm="slip",
    where="Appendix D, the sentence that begins “Moreover”",
    printed=r"$\int|p-q|\le\sum_i\int|p_i-q_i|$, if the prior factors over the arms.",
    why=r"That is true, but the lemma does not assume the condition, and a linear bandit seldom meets it, as all scores come from one draw. Take arms $(\sqrt{1-\eta^2},\pm\eta)$ with $\eta=1/100$, $\Sigma_*=I$, $v=1$, and prior means $0$ and $(0,1)$. Each score moves by only $\eta$, but the draw's second coordinate, which decides the choice, moves by 1.",
    right="Compare the two draws themselves. That gives what the proof wants, even without its factor $k$.",
)

# %%
choices = 2 * sp.Integral(phi, (u, 0, 1))
marginals = 2 * l1_distance(Rational(1, 100))
what = "the distance between the two choices"
claim.step(
    "The joint distance is below the sum of the marginal ones",
    exact(choices, "<=", marginals, what=what),
    fault=dependent,
)

# %% [markdown]
# Indeed, the scores are a function of the draw. The draws' means are $D=\sqrt{x^\top B^{-1}x}/v$ deviations apart, and the Rayleigh quotient bounds $x^\top B^{-1}x$ by
# $\lVert x\rVert^2/\lambda_{\min}(B)$.


# %% tags=["hide-input"]
# how the two sides are measured
def all_scores(rng, d, k, size, v):
    root = rng.normal(size=(d, d + 1))
    arms = rng.normal(size=(k, d))
    x = size * rng.normal(size=d)
    B = root @ root.T
    weights = arms @ np.linalg.inv(B)
    return {
        "scores": distance_of_scores(weights @ x, v**2 * weights @ arms.T),
        "length": np.linalg.norm(x),
        "least": np.linalg.eigvalsh(B)[0],
        "v": v,
    }


def one_score(rng, d, scale):
    root = scale * rng.normal(size=(d, d + 1))
    b = rng.normal(size=d)
    x = rng.normal(size=d)
    B = root @ root.T
    width = np.sqrt(b @ np.linalg.solve(B, b))
    return {
        "moved": abs(b @ np.linalg.solve(B, x)) / width,
        "length": np.linalg.norm(x),
        "least": np.linalg.eigvalsh(B)[0],
    }


joint_scores = nb.Family(
    "random precisions and shifts, with up to six arms",
    all_scores,
    {"d": (1, 5), "k": (1, 6), "size": (0.01, 10.0), "v": (0.2, 5.0)},
)
scores = nb.Family(
    "random precisions, arms and shifts",
    one_score,
    {"d": (1, 5), "scale": (0.1, 10.0)},
)
x_norm = nb.quantity("length", r"\lVert x\rVert")
least = nb.quantity("least", r"\lambda_{\min}(B)")
moved = nb.quantity("moved", r"|b^\top B^{-1}x|/s")

# %%
whole_draw = Fact(
    "whole-draw",
    between_scores,
    "<=",
    sqrt(2 / pi) * x_norm / (v * sqrt(least)),
    source="the data-processing inequality and the Rayleigh quotient",
    families=[joint_scores],
)
page.state(whole_draw, "However the scores depend on one another,")
claim.mend("The draws give the same line", whole_draw, show=False)

# %% [markdown]
# The paper reaches the same right side for each single score, and correctly. The score of an arm $b$ has deviation $vs$, where $s^2=b^\top B^{-1}b$. With $y=B^{-1}b$ this is
# $s^2=y^\top By$, so $\lVert y\rVert/s\le\lambda_{\min}(B)^{-1/2}$. The score's mean moves by $y^\top x$.

# %%
score_shift = Fact(
    "score-shift",
    moved,
    "<=",
    x_norm / sqrt(least),
    source="the Cauchy–Schwarz inequality and the Rayleigh quotient",
    families=[scores],
)
page.state(score_shift, "By the Cauchy–Schwarz inequality,")
y = B.I * b
width = matrix_identity(b.T * B.I * b, y.T * B * y)
claim.step("One score's shift", width, score_shift, show=False)

# %% [markdown]
# ## The fatal line
#
# By either route, all now depends on the length of $x=\Sigma_*^{-1}(\hat\mu-\tilde\mu)$, which is at most $\lVert\Sigma_*^{-1}\rVert\,\varepsilon$.

# %% tags=["hide-input"]
# the words of the box
wrong_power = Fault(
    title="The norm of the precision is Λ, not √Λ",
    harm="fatal",
    where="Appendix D, the last line of the four-line bound on one score",
    printed=r"$\lVert\Sigma_*^{-1}\rVert\,\lVert\hat\mu-\tilde\mu\rVert\le\sqrt\Lambda\,\varepsilon$. The paper writes $\lambda_{\max}$ for $\Lambda$.",
    why=r"The norm of a positive definite matrix is its largest eigenvalue. So the line needs $\Lambda\le\sqrt\Lambda$, which is false for every $\Lambda>1$.",
    right=r"$\lVert\Sigma_*^{-1}\rVert\,\lVert\hat\mu-\tilde\mu\rVert\le\Lambda\,\varepsilon$. The lemma's first term lacks a factor $\sqrt\Lambda$, and so does the term that it gives to [Theorem 1](36-theorem-1.py) and [Theorem 2](37-theorem-2.py).",
)

# %%
claim.step(
    "The norm of the prior's precision is at most √Λ",
    inequality(lambda_max, sqrt(lambda_max)),
    fault=wrong_power,
)

# %% [markdown]
# ## Adding up
#
# Granting that line, the $k$ scores give $\tau_t\le k\varepsilon\sqrt{2\Lambda/\pi}\big/\big(v\sqrt{\lambda_{\min}(B)}\big)$, and [Lemma 6](32-assumption-1.py#Lemma-6) bounds the sum of
# $\lambda_{\min}(B)^{-1/2}$ over the rounds by $S_n$. Multiply by the cost of a different choice, and add what was set aside.

# %% tags=["hide-input"]
# the words of the box
S_n = mt.get_bound("lemma-6").formula()
proved = mt.get_bound("lemma-3", "proof").formula()
stated_tail = mt.get_bound("lemma-3", "statement").formula("tail")
stray_factor = Fault(
    title="The statement has a factor v that the proof does not give",
    harm="slip",
    where="Lemma 3, the second term",
    printed=r"$4nk\delta\big(v/\sqrt{2\pi\lambda}+v\lVert\mu_*\rVert\big)$, which both theorems inherit.",
    why=r"Compare the factors on $\lVert\mu_*\rVert$ inside the bracket, in the proof and in the statement. For $v<1$ the statement claims more than the proof gives.",
    right=r"$4nk\delta\big(v/\sqrt{2\pi\lambda}+\lVert\mu_*\rVert\big)$, as in Appendix D.",
)


def factor_on_mean(term):
    return sp.simplify(term.diff(mu_star_norm) / (4 * n * k * delta))


# %%
differing = k * epsilon * S_n * sqrt(2 * lambda_max / pi) / v
per_round = off_the_event.right + 2 * bad_event.right * centre.right
aside = 2 * n * per_round
total = gap_on_event.right * differing + aside
claim.step(
    "The pieces add up to the lemma's bound, but for one factor",
    identity(total, proved, {delta: exp(-a)}),
    uses=["lemma-6"],
    show="words",
)
claim.remark(
    "The statement covers the proof's second term",
    exact(
        factor_on_mean(aside),
        "<=",
        factor_on_mean(stated_tail).subs(v, Rational(1, 2)),
        what="at $v=1/2$, the proof's factor",
    ),
    fault=stray_factor,
)

# %% [markdown]
# ## A counterexample
#
# One round in one dimension is enough. Take arms $\pm1$ and a narrow prior, $\mu\sim\mathcal N(0.01,0.01^2)$. As in the paper's use of the lemma, one agent has the true prior; the other's mean is $-0.01$.
# Each mean is one deviation from zero, so the agents pull $+1$ with chances $\Phi(1)$ and $\Phi(-1)$, and their rewards differ by $0.02\,(\Phi(1)-\Phi(-1))$.
#
# The other faults play no part. There is no later round to charge, either score determines the draw, so that the joint distance is one score's, and we take $v=1$.

# %% tags=["hide-input"]
# the instance
point = {
    n: 1,
    k: 2,
    v: 1,
    lambda_min: 10**4,
    lambda_max: 10**4,
    mu_star_norm: Rational(1, 100),
    theta: 1,
    epsilon: Rational(2, 100),
    delta: Rational(1, 100),
}
means = {"up": 0.01, "down": -0.01}
one_round = nb.fixed_arms_experiment(
    [[1], [-1]],
    m=1,
    n=1,
    v=1,
    Sigma_star=1e-4,
    mu_star=0.01,
    runs=page.size(4000, 1000),
    agents=list(means),
    agent={
        name: {"rule": "OracleTS", "prior_offset": mean - 0.01}
        for name, mean in means.items()
    },
)

# %%
gap = Rational(2, 100) * erf(1 / sqrt(2))
printed = lemma_3.formula().subs(point)
corrected = lemma_3.formula(power=1).subs(point)
what = "the difference in reward"
claim.witness(
    "The bound holds for one round with a narrow prior",
    nb.meets(lemma_3, point, one_round),
    exact(gap, "<=", printed, what=what),
    instance=r"The two prior means are $\pm0.01$.",
    if_false="One round with a narrow prior exceeds the bound",
)
claim.remark(
    "With Λ in place of √Λ, the bound holds in this example",
    exact(gap, "<=", corrected, what=what),
)

# %% tags=["hide-input"]
# both numbers, by other routes
simulated = mt.simulate(one_round)["regret"].diff("agent").squeeze()
claim.remark(
    "The simulator finds the same difference",
    nb.matches(simulated, gap),
    show=False,
)
by_hand = 4 * (0.01 + reach / 100) * 0.02 * np.sqrt(2 / np.pi)
by_hand += 0.08 * (0.01 + 0.01 / np.sqrt(2 * np.pi))
library = lemma_3(**{str(x): value for x, value in point.items()})
claim.remark(
    "By hand, the bound is the library's",
    nb.agree(by_hand, library),
    show=False,
)

# %% [markdown]
# ## What survives
#
# The paper's main point is right: the difference in reward is at most linear in $\varepsilon$. [The repaired lemma](84-lemma-3-repaired.py) proves that by another route, at a higher power of $n$.
# Correcting the power of $\Lambda$ would not complete the printed proof, because the gap remains. So the rate $\sqrt n$ is unproved, though we have no counterexample to it under a
# constant $\vartheta$. The theorems can do without it, since they need only [the regret of an agent with a wrong mean](42-wrong-mean.py).
#
# In our [standard setting](32-assumption-1.py#The-standard-setting) the prior is not so narrow, and the printed bound holds with room to spare.

# %% tags=["hide-input"]
# the simulation and its figure
shifts = np.linspace(0.5, 4, 8)
experiment = page.experiment("assumption-1").replace(
    {"model.true_mean": [0.2, -0.1], "agent.moved.rule": "OracleTS"},
    tasks=1,
    runs=page.size(1000, 300),
    agents=["OracleTS", "moved"],
    sweep={"agent.moved.prior_offset": shifts / np.sqrt(2)},
)
gaps = mt.simulate(experiment)["regret"].diff("agent").squeeze()
values = nb.symbol_values(experiment.replace(sweep={}))
values["delta"] = 1 / experiment.rounds
curve = [lemma_3(**values, epsilon=shift) for shift in shifts]
claim.simulation(
    "The difference is below the bound at the largest shift",
    nb.mean_at_most(gaps[-1], curve[-1]),
    show=False,
)

drawing, axes = plots.figure()
plots.against_bounds(
    axes, shifts, nb.estimate(gaps.T), "OracleTS", {"Lemma 3": curve}
)
axes.set(
    xlabel=r"distance $\varepsilon$ between the prior means",
    ylabel="difference in reward",
)
axes.legend(axes.lines, ["simulated", "Lemma 3"], loc="center left")
page.figure(
    drawing,
    "lemma-3",
    f"The reward lost by moving the prior mean from the truth in the direction (1, 1), over {experiment.runs:,} runs with a 95% band, and Lemma 3's bound at δ = 1/n.",
    alt="The bound lies some three orders of magnitude above the simulated difference.",
)

# %%
page.verdicts(claim)
