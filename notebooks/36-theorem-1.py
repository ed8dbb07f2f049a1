# %% [markdown]
# # Theorem 1: the regret of Meta-TSLB
#
# Theorem 1 is the paper's main result. It splits the regret into the cost of exploring each task and the cost of learning the prior, and that plan is sound.
# But the theorem inherits a wrong exponent from [Lemma 3](34-lemma-3.py#The-fatal-line), which makes it false. Our counterexamples are extreme: their tasks are almost identical.
# When the tasks vary enough, [the theorem is true as printed](#What-survives).

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import stats
from sympy import Rational, erf, erfc, exp, log, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Claim,
    Fact,
    Fault,
    exact,
    identity,
    inequality,
    number,
    plots,
)
from metats.notebook.notation import (
    S_n,
    b_max,
    d,
    delta,
    epsilon,
    k,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    mu_Q_norm,
    mu_star_norm,
    n,
    s,
    theta,
    theta_max,
    v,
)

page = nb.Page(profile)
claim = Claim("theorem-1")
lemma_2, lemma_3, lemma_4, lemma_6 = (
    mt.get_bound(f"lemma-{i}") for i in (2, 3, 4, 6)
)
a, x = sp.symbols("a x", nonnegative=True)

# %% [markdown]
# ## The statement
#
# The agent plays $m$ tasks of $n$ rounds, with $k$ arms in $d$ dimensions and noise of deviation $v$. Each task's parameter is drawn from $\mathcal N(\mu_*,v^2\Sigma_*)$,
# and their mean $\mu_*$ from the meta-prior $\mathcal N(\mu_Q,v^2\Sigma_Q)$. We write $\lambda$ and $\Lambda$ for the least and largest eigenvalues of $\Sigma_*^{-1}$, and $\lambda_Q$ for the
# largest of $\Sigma_Q$. [Assumption 1](32-assumption-1.py) says that the posterior's precision in round $t$ of a task is at least $4\vartheta(t-1)/v^2$ in every direction.

# %%
theorem_1 = mt.get_bound("theorem-1")
theorem_1

# %% tags=["hide-input"]
# the formula by hand, at m = n = 1, where both logarithms vanish
ones = dict.fromkeys(
    ["m", "n", "d", "v", "theta", "lambda_min", "lambda_max", "lambda_Q"], 1
)
terms = theorem_1.evaluate(**ones, k=2, mu_Q_norm=0, delta=2 / np.e).terms
# Here u₁ = Sₙ = 1 and u₃ = √(2/175).
by_hand = [
    0,
    2 * np.sqrt(2 / np.pi),
    8 / np.sqrt(175 * np.pi),
    8 + 8 / np.sqrt(2 * np.pi),
]
claim.remark(
    "The library agrees with a calculation by hand, term by term",
    nb.agree(list(terms.values()), by_hand),
    show=False,
)

# %% [markdown]
# Here $u_3$ is the proof's; the statement's own is [slightly smaller](#The-sum-over-tasks). We now follow Appendix F. Two of its faults are inherited from lemmas, and their boxes say so.
# Three are its own, and our counterexamples use none of them.
#
# ## The size of the tasks' mean
#
# The proof first shows that $\lVert\mu_*\rVert\le u_1$ with probability $1-\delta$, by the tail bound of [Lemma 4](35-lemma-4.py#From-a-variance-to-a-radius).

# %% tags=["hide-input"]
# the words of the box
lost_half = Fault(
    title="From Lemma 4: the tail bound fails in one dimension",
    harm="slip",
    where="Appendix F, Eq. 10",
    printed=r"$\lVert\mu_*-\mu_Q\rVert\le v\sqrt{d\lambda_Q\log(2d/\delta)}$ with probability $1-\delta$.",
    right=r"Put a 2 under the root. For $d\ge2$ it is true as it stands.",
)

# %%
chance = erfc(sqrt(log(200) / 2))
what = r"at $d=1$ and $\delta=1/100$, the chance that it fails"
claim.step(
    "Eq. 10 holds at d = 1 and δ = 1/100",
    exact(chance, "<=", Rational(1, 100), what=what),
    equation=10,
    fault=lost_half,
)

# %% [markdown]
# To see that $d\ge2$ is safe, put $L=\log(2d/\delta)$. Eq. 10 can fail only if a chi-squared variable with $d$ degrees of freedom exceeds $dL$. At $d=2$ the chance of that is
# $e^{-L}<\delta$. For $d\ge3$, Chernoff's bound gives $(Le^{1-L})^{d/2}\le3^{3/2}e^{-L}<\delta$.

# %% tags=["hide-input"]
# the same, for d up to 50 and δ down to 10⁻¹²
largest_share = max(
    stats.chi2.sf(dim * np.log(2 * dim / level), dim) / level
    for dim in range(2, 51)
    for level in np.geomspace(1e-12, 1)
)
claim.remark(
    "Eq. 10 for d from 2 to 50 and δ down to 10⁻¹²",
    nb.numeric(largest_share, 1),
    show=False,
)

# %% [markdown]
# ## One task
#
# Meta-TSLB starts task $s$ from an estimate $\mu_{Q,s}$ of $\mu_*$. Its regret there is $R_{s,1}+R_{s,2}$. The first part is the regret of Thompson sampling with the true prior,
# and the second is the reward that the estimate loses against it. With $1/n$ for their $\delta$, [Lemma 2](33-lemma-2.py) and [Lemma 3](34-lemma-3.py) give
#
# $$
# R_{s,1}\le K_1,\qquad R_{s,2}\le K_2\,\lVert\mu_{Q,s}-\mu_*\rVert+K_3,
# $$
#
# where

# %% tags=["hide-input"]
# the three factors, read off the two lemmas
K_1, K_2, K_3 = sp.symbols("K_1:4", nonnegative=True)
first_part = lemma_2.formula().subs(delta, 1 / n)
second_part = lemma_3.formula().subs(delta, 1 / n)
widths = {S_n: lemma_6.formula()}
lemmas = widths | {
    K_1: first_part,
    K_2: second_part.diff(epsilon),
    K_3: second_part.subs(epsilon, 0),
}


def factor_is(title, factor, formula, lemma):
    where = {factor: lemmas[factor]} | (widths if formula.has(S_n) else {})
    claim.step(title, identity(factor, formula, where), uses=[lemma])


# %%
exploration = v * (
    2 * S_n * sqrt(2 * log(n)) + k * sqrt(2 / (pi * lambda_min))
)
reach = mu_star_norm + v * sqrt(2 * log(n) / lambda_min)
slope = 2 * k / v * reach * S_n * sqrt(2 * lambda_max / pi)
offset = 4 * k * v * (sqrt(1 / (2 * pi * lambda_min)) + mu_star_norm)

factor_is("Lemma 2", K_1, exploration, "lemma-2")
factor_is("Lemma 3", K_2, slope, "lemma-3")
factor_is("its tail", K_3, offset, "lemma-3")

# %% tags=["hide-input"]
# Lemma 3 is linear in the error; and the words of the box
learning = (slope * epsilon + offset).subs(widths)
claim.step(
    "At δ = 1/n, Lemma 3 is linear in ε",
    identity(second_part, learning),
    uses=["lemma-3"],
    show=False,
)
lost_root = Fault(
    title="From Lemma 3: the factor √Λ should be Λ",
    harm="fatal",
    where="Appendix F, the second part of a task's regret",
    printed=r"$K_2$ has $\sqrt\Lambda$, which stands for the norm of $\Sigma_*^{-1}$.",
    why=r"Take $\Sigma_*=1/4$, so that $\sqrt\Lambda=2$.",
    right=r"The norm is $\Lambda$. With the root, $K_2$ is far too small when tasks are nearly identical, and [the theorem is false](#A-counterexample). Lemma 3's other gaps pass to this line too.",
)

# %%
precision = sp.Matrix([[Rational(1, 4)]]).inv()
stands_for_it = 4 ** nb.definition(theorem_1, "power")
claim.step(
    "The factor in K₂ bounds the precision's norm",
    exact(precision.norm(2), "<=", stands_for_it, what="the norm"),
    fault=lost_root,
)

# %% [markdown]
# From here on, $K_2$ and $K_3$ have $u_1$ in place of $\lVert\mu_*\rVert$.

# %%
larger = learning.subs(mu_star_norm, mu_star_norm + a)
claim.step(
    "That can only enlarge them, wherever Eq. 10 holds",
    inequality(learning, larger, {n: 1 + x}),
    show="words",
)

# %% [markdown]
# ## The sum over tasks
#
# Lemma 4 says that, with probability $1-m\delta$, every error $\lVert\mu_{Q,s}-\mu_*\rVert$ is within a radius $\varepsilon_s$. That lemma is false, but let us grant it.
# The proof then puts the radii in place of the errors.


# %% tags=["hide-input"]
# how the two sides are measured, and the words of the box
def two_events(rng, first, second):
    chances = rng.dirichlet(np.ones(50))
    A, B = rng.random(50) < first, rng.random(50) < second
    return {
        "either": chances[A | B].sum(),
        "A": chances[A].sum(),
        "B": chances[B].sum(),
    }


events = nb.Family(
    "random events among fifty outcomes",
    two_events,
    {"first": (0.02, 0.9), "second": (0.02, 0.9)},
)
either_fails = nb.quantity("either", r"\mathbb P(\text{either fails})")
lemma_fails = nb.quantity("A", r"\mathbb P(\text{Lemma 4 fails})")
eq_10_fails = nb.quantity("B", r"\mathbb P(\text{Eq. 10 fails})")

average = Fault(
    title="A bound that usually holds does not bound an average",
    harm="gap",
    where="Appendix F, the sum of the errors",
    printed="The radii replace the errors, although the regret is defined as an average over the earlier tasks.",
    why="Let an error be 1,000 once in a hundred times, and otherwise 0. It is below 1 with probability 0.99.",
    right="Condition each task's regret on the tasks before it, as the paper may intend. We do so. Our counterexamples count only the first task, so they hold either way.",
)

# %%
together = Fact(
    "union-of-two",
    either_fails,
    "<=",
    lemma_fails + eq_10_fails,
    source="the union bound",
    families=[events],
)
page.state(
    together, r"The union bound gives the theorem's $(m+1)\delta$, since"
)
claim.step("Both events hold", together, uses=["lemma-4"], show=False)

claim.remark(
    "A 99% bound of 1 on an error also bounds its mean",
    exact(1000 * Rational(1, 100), "<=", 1, what="its mean"),
    fault=average,
)

# %% [markdown]
# Each radius has a part that decays and a part that does not.

# %% tags=["hide-input"]
# the radius and its two parts, written out
epsilon_s = nb.quantity("epsilon_s", r"\varepsilon_s")
u_2, u_3 = sp.symbols("u_2 u_3", nonnegative=True)
rate = nb.definition(lemma_4, "rate")
floor = nb.definition(lemma_4, "floor") / lambda_min
spread = d * log(2 * d / delta)
parts = {u_2: sqrt(spread * (lambda_Q - floor)), u_3: sqrt(spread * floor)}
domain = {lambda_Q: floor + a, delta: 2 * d * exp(-x)}
radii = {epsilon_s: lemma_4.formula()} | parts | domain

# %%
radius = v * sqrt(u_2**2 * rate ** (s - 1) + u_3**2)
apart = v * (u_2 * rate ** ((s - 1) / 2) + u_3)
claim.step("Lemma 4", identity(epsilon_s, radius, radii))
claim.step("the root of a sum", inequality(radius, apart))

# %% [markdown]
# Adding over the tasks leaves the geometric series $G_m=\sum_{s=1}^m(7/8)^{(s-1)/2}$, which the proof bounds by $4\log m$.


# %% tags=["hide-input"]
# the words of the box
one_task = Fault(
    title="The bound on the series needs two tasks",
    harm="slip",
    where="Appendix F, the sum of the errors",
    printed=r"$G_m\le4\log m$.",
    why="Take $m=1$.",
    right=r"Assume that $m\ge2$, as we do from here on.",
)


# %%
def G(tasks):
    return (1 - sqrt(rate) ** tasks) / (1 - sqrt(rate))


claim.step(
    "That holds for each $m$ from 2 to 47, and from there on "
    r"$4\log m$ exceeds the whole infinite series",
    identity(G(m + 1) - G(m), sqrt(rate) ** m),
    *(exact(G(i), "<=", 4 * log(i), show=False) for i in range(2, 48)),
    exact(G(sp.oo), "<=", 4 * log(48), show=False),
    show="words",
)
claim.remark(
    "The series is at most 4 log m at m = 1",
    exact(G(1), "<=", 4 * log(1), what="the series"),
    fault=one_task,
)

# %% [markdown]
# So the regret over all the tasks is at most
#
# $$
# m\,(K_1+K_3)+K_2\,v\,(4u_2\log m+m\,u_3).
# $$

# %% tags=["hide-input"]
# the total, written out; and the words of the box
u_1 = mu_Q_norm + v * sqrt(spread * lambda_Q)


def written_out(formula):
    factors = {K_1: exploration, K_2: slope, K_3: offset}
    whole = formula.subs(factors).subs(widths).subs(parts)
    return whole.subs(mu_star_norm, u_1)


as_stated = mt.get_bound("theorem-1", "statement")
stated_u_3 = nb.definition(as_stated, "u3").subs(as_stated.constants)
halved_floor = Fault(
    title="The statement has half of the proof's floor",
    harm="slip",
    where="Theorem 1, against Appendix F",
    printed="$u_3$ has $1/175$ in our transcription of the statement.",
    why="The proof arrives at $2/175$.",
    right="We stated the theorem with $2/175$, which is the kinder to it. The misprint may be the transcription's.",
)

# %%
total = m * (K_1 + K_3) + K_2 * v * (4 * u_2 * log(m) + m * u_3)
claim.step(
    "Written out, this is the theorem's formula",
    identity(written_out(total), theorem_1.formula(), domain),
    show="words",
)
squared = (stated_u_3 / parts[u_3]) ** 2
claim.remark(
    "The statement's u₃ is the proof's",
    exact(squared, "==", 1, what="the ratio of the two values of $u_3^2$"),
    fault=halved_floor,
)

# %% [markdown]
# ## A counterexample
#
# Let $d=v=1$ and $\mu_Q=0$, with arms $\pm1$ and nearly identical tasks. Meta-TSLB starts its first task almost certain that the parameter $\mu$ is 0, and rewards hardly move so
# narrow a prior. It guesses, and loses about $|\mu_*|$ a round, which is of order $\sqrt{\lambda_Q}$. The theorem's learning term is of order $\lambda_Q$ a round, and that can be far smaller.
#
# To make this exact, note that after $j$ pulls of either arm the posterior has precision $\lambda+j$. Given $\mu$, the posterior mean is normal, and the agent's draw adds independent noise to it.
# So the draw is normal with mean $j\mu/(\lambda+j)$ and variance $(\lambda+2j)/(\lambda+j)^2$. It has the wrong sign with probability $\Phi(-j|\mu|/\sqrt{\lambda+2j})$, where $\Phi$ is the normal
# distribution function, and the wrong arm costs $2|\mu|$. Since $\Phi(-x)\ge\frac12-x/\sqrt{2\pi}$ for $x\ge0$, round $j+1$ costs at least $|\mu|-2j\mu^2/\sqrt{2\pi\lambda}$.
# Add over the rounds, and average over $\mu\sim\mathcal N(\mu_*,1/\lambda)$. The first task alone costs at least
#
# $$
# n|\mu_*|-\frac{n(n-1)}{\sqrt{2\pi\lambda}}\Big(\mu_*^2+\frac1\lambda\Big).
# $$
#
# This is concave in $|\mu_*|$, so if it exceeds the theorem's value at both ends of an interval, the theorem fails throughout. We take the largest $\vartheta$ that Assumption 1 allows,
# which is $(\lambda+n-1)/(4(n-1))$.

# %% tags=["hide-input"]
# the instance, and its simulation
point = {
    m: 2,
    n: 1000,
    k: 2,
    d: 1,
    v: 1,
    mu_Q_norm: 0,
    delta: Rational(1, 100),
    lambda_Q: Rational(1, 10**6),
    lambda_min: 10**12,
    lambda_max: 10**12,
}
largest_theta = (lambda_min + n - 1) / (4 * (n - 1))
point[theta] = largest_theta.subs(point)
allowed = theorem_1.failure_probability.subs(point)
instance = nb.fixed_arms_experiment(
    [[1], [-1]],
    m=2,
    n=1000,
    v=1,
    Sigma_star=1e-12,
    Sigma_Q=1e-6,
    agents=["MetaTSLB"],
)
typical = instance.replace({"model.true_mean": 1e-3}, runs=400)
simulated = mt.simulate(typical)["regret"].isel(agent=0, task=0)


def Phi(z):
    return (1 + erf(z / sqrt(2))) / 2


# %%
curvature = n * (n - 1) / sqrt(2 * pi * lambda_min)
first_task = n * x - curvature * (x**2 + 1 / lambda_min)  # x is |μ*|
costs = sp.Lambda(x, first_task.subs(point))
tangent = inequality(
    Rational(1, 2) - x / sqrt(2 * pi), erfc(x / sqrt(2)) / 2, along=x
)


def ends(bound):
    return bound / 990, Rational(1, 100)


def is_exceeded(bound):
    return nb.every(
        *(exact(costs(end), ">", bound, show=False) for end in ends(bound))
    )


def chance_of_failure(bound):
    low, high = (end / sqrt(point[lambda_Q]) for end in ends(bound))
    chance = 2 * (Phi(high) - Phi(low))
    what = "a lower bound on the chance that the regret exceeds the bound"
    return exact(chance, "<=", allowed, what=what)


bound = theorem_1.formula().subs(point)
claim.witness(
    "The failures are as rare as claimed, with narrow priors",
    nb.every(
        nb.meets(theorem_1, point, instance), tangent, is_exceeded(bound)
    ),
    chance_of_failure(bound),
    if_false="Theorem 1 fails when the tasks are nearly identical",
)

# %%
page.say(rf"""
Here the theorem's value is {number(bound)}, and the first task costs more whenever $|\mu_*|$ is between {number(ends(bound)[0])} and {number(ends(bound)[1])}.
To find which fault is to blame, we correct Lemma 4's floor and tail, and then Lemma 3's exponent instead. No agent can lose more than $2|\mu|$ a round.
""")

# %% tags=["hide-input"]
# the simulator's check, and the bound with Lemma 4's constants corrected
claim.remark(
    "At μ* = 0.001 the simulator finds the first task's regret",
    nb.matches(simulated, costs(Rational(1, 1000))),
    show=False,
)
derived = mt.get_bound("theorem-1", "derived")
wider = theorem_1.formula(
    floor=nb.definition(derived, "floor").subs(derived.constants),
    tail=nb.definition(derived, "tail"),
).subs(point)
claim.remark(
    "With the right floor and tail, the regret still exceeds the bound at both ends",
    is_exceeded(wider),
    show=False,
)


def clears(bound, at, size):
    """Whether the bound is above any agent's regret, when |μ| is this size."""
    worst = 2 * m * n * size
    what = rf"the most that can be lost at $|\mu|={float(size)}$"
    return exact(worst.subs(at), "<", bound.subs(at), what=what)


# %%
claim.remark(
    "Correcting Lemma 4's constants saves the theorem",
    chance_of_failure(wider),
    if_false="Correcting Lemma 4's constants does not help",
)
claim.remark(
    "With Λ for √Λ, the example disappears",
    clears(theorem_1.formula(power=1), point, Rational(1, 100)),
)

# %% [markdown]
# ## With the paper's own ϑ
#
# The theorem allows any $\vartheta$ that meets Assumption 1, but the paper also gives [a recipe](32-assumption-1.py#The-recipe) for choosing one. For these arms it gives $\vartheta=1/4$.

# %%
recipe = Rational(1, 4)
claim.remark(
    "With that ϑ, the example above is no counterexample",
    nb.agree(nb.theta_range_of(instance).recipe, recipe),
    clears(theorem_1.formula(), point | {theta: recipe}, Rational(1, 100)),
)

# %% [markdown]
# A far longer task is one. Now let $\mu_Q>0$, and suppose that $\mu$ lies in an interval $[-x_2,-x_1]$ below zero. The draw in round $j+1$ has mean $(\lambda\mu_Q+j\mu)/(\lambda+j)$, and the same variance as before.
# If $\lambda\mu_Q>nx_2$, every round therefore goes wrong with probability at least
#
# $$
# w=\Phi\Big(\frac{\lambda\mu_Q-nx_2}{\sqrt{\lambda+2n}}\Big).
# $$
#
# If $\mu_*$ is inside the interval by a margin $\eta$, then $\mu$ is inside it with probability at least $2\Phi(\eta\sqrt\lambda)-1$, and the first task costs at least $2nx_1w$ times that probability.
# The theorem's probability may be over $\mu_*$ alone, or over $\mu$ too, so we take the smaller of their chances of lying that far inside.

# %% tags=["hide-input"]
# the instance, and the theorem's hypotheses there
far = point | {
    n: 10**8,
    lambda_min: 10**9,
    lambda_max: 10**9,
    theta: recipe,
    lambda_Q: Rational(1, 10**5),
    mu_Q_norm: Rational(1, 1000),
    b_max: 1,
}
far[theta_max] = largest_theta.subs(far)
x_1, x_2, eta = Rational(42, 10**4), Rational(9, 1000), Rational(1, 10**4)

at_far = far | theorem_1.constants
hypotheses = [
    exact(h.lhs.subs(at_far), h.rel_op, h.rhs.subs(at_far), show=False)
    for h in theorem_1.hypotheses.values()
]


def chance_inside(variance):
    deviation = sqrt(variance)
    near_end = Phi((-x_1 - eta - mu_Q_norm) / deviation)
    far_end = Phi((-x_2 + eta - mu_Q_norm) / deviation)
    return (near_end - far_end).subs(far)


chance = sp.Min(
    chance_inside(lambda_Q), chance_inside(lambda_Q + 1 / lambda_min)
)
is_rare = exact(
    chance, "<=", allowed, what="a lower bound on the chance of failure"
)
numbers = (
    rf"Keep the other values, but take $\vartheta={recipe}$, $n=10^{{{log(far[n], 10)}}}$, "
    rf"$\lambda=\Lambda=10^{{{log(far[lambda_min], 10)}}}$, $\mu_Q={float(far[mu_Q_norm])}$ and "
    rf"$\lambda_Q=10^{{{-log(1 / far[lambda_Q], 10)}}}$."
)
claim.remark(
    "With Λ for √Λ, the second example disappears too",
    clears(theorem_1.formula(power=1), far, x_2),
    show=False,
)

# %%
lead = lambda_min * mu_Q_norm - n * x_2
w = Phi(lead / sqrt(lambda_min + 2 * n))
loses = 2 * n * x_1 * w * (2 * Phi(eta * sqrt(lambda_min)) - 1)
far_bound = theorem_1.formula().subs(far)
claim.witness(
    "The failures are as rare as claimed, with the recipe's ϑ",
    nb.every(
        *hypotheses,
        exact(lead.subs(far), ">", 0, show=False),
        exact(loses.subs(far), ">", far_bound, show=False),
    ),
    is_rare,
    instance=numbers,
    if_false="Theorem 1 fails with the paper's ϑ, in a very long task",
)

# %%
page.quote(
    theta=point[theta],
    with_recipe=theorem_1.formula().subs(point | {theta: recipe}),
    rounds=far[n],
)
page.say(rf"""
With $x_1={float(x_1)}$, $x_2={float(x_2)}$ and $\eta={float(eta)}$, the task costs at least {number(loses.subs(far))}, and the theorem's value is {number(far_bound)}.

Both examples are extreme. The first needs an enormous $\vartheta$. The second needs an enormous $n$, and noise {number(sqrt(far[lambda_min]))} times the deviation between tasks.
We have not shown that no milder example exists, but nobody would meet either of these in practice.
""")

# %% [markdown]
# ## What survives
#
# The formula survives when the task prior is wide enough. [We prove by another route](46-restricted-theorem.py) that the theorem is true as printed when $\Lambda\le\Lambda_0$, where
#
# $$
# \Lambda_0=\frac{2k^2d^2\log^2(2d/\delta)}{175\,\pi\,\big(d+2\sqrt{d\log(1/\delta)}+2\log(1/\delta)\big)}.
# $$
#
# With $\Lambda$ for $\sqrt\Lambda$ it is true for every prior, provided that $\Lambda_0\ge1$. The paper's $k=20$ and $d=5$ meet that condition with much to spare; two arms in one dimension, as above, do not.
#
# The plan survives too. [The repaired theorem](44-repaired-theorems.py) adds the cost of exploring each task to the cost of a wrong prior mean, as the paper does, and reaches a better rate.

# %% tags=["hide-input"]
# the simulation
standard = page.experiment("assumption-1").replace(agents=["MetaTSLB"])
values = nb.symbol_values(standard) | {"delta": 0.001}
regret = mt.simulate(standard)["regret"].squeeze().cumsum("task")
tasks = regret["task"].values
curve = [theorem_1(**values | {"m": each}) for each in tasks]
claim.simulation(
    "No run's regret reaches the bound",
    nb.numeric(regret.max(), curve[-1]),
    show=False,
)

# %%
page.say(rf"""
At ordinary sizes no simulation could reveal the fault. In our [standard setting](32-assumption-1.py#The-standard-setting), with $\delta={values["delta"]}$ and the largest $\vartheta$ that we can certify,
the bound is {number(curve[-1])}. That is {number(curve[-1] / regret[:, -1].mean())} times the mean regret, and the worst run loses {number(regret.max())}.
Even [the trivial bound](61-regret-against-bounds.py#The-trivial-bound), which holds for any agent, is only {number(mt.get_bound("trivial")(**values))}.
On our draws of the paper's experiment, rescaled to meet its hypotheses, the theorem is true, but it is just as vacuous.
""")

# %% tags=["hide-input"]
# the figure
drawing, axes = plots.figure()
plots.against_bounds(
    axes,
    tasks[1:],
    nb.estimate(regret[:, 1:]),
    "MetaTSLB",
    {"Theorem 1": curve[1:]},
)
axes.set(
    xlabel="tasks $m$", ylabel="total regret", xticks=[2, 5, 10, 15, 20]
)
axes.legend(loc="center right")
page.figure(
    drawing,
    "theorem-1",
    f"Meta-TSLB's regret in the standard setting, over {standard.runs} runs with a 95% band, and Theorem 1's bound.",
    alt="The bound lies about three orders of magnitude above the simulated regret.",
)

# %%
page.verdicts(claim)
