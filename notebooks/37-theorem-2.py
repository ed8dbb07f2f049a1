# %% [markdown]
# # Lemma 5 and Theorem 2: Meta-TS
#
# Meta-TSLB starts each task from its best estimate of the tasks' mean. Meta-TS, the earlier algorithm, starts from a random draw, which is further from the truth on average.
# Lemma 5 and Theorem 2 carry the analysis over to it. Everything that is new in their proofs is sound. Both results are false because of what they inherit, from
# [Lemma 4](35-lemma-4.py) and [Lemma 3](34-lemma-3.py). As with [Theorem 1](36-theorem-1.py), our counterexamples to the theorem are extreme.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Rational, erf, erfc, exp, log, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, Fact, Fault, exact, identity, plots
from metats.notebook.notation import (
    b_max,
    d,
    delta,
    k,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    mu_Q_norm,
    n,
    s,
    theta,
    theta_max,
    v,
)

page = nb.Page(profile)
lemma, theorem = Claim("lemma-5"), Claim("theorem-2")
lemma_4, theorem_1 = mt.get_bound("lemma-4"), mt.get_bound("theorem-1")

# %% [markdown]
# ## Lemma 5
#
# The symbols are [Theorem 1's](36-theorem-1.py#The-statement). Before task $s$, the agent's belief about the tasks' mean $\mu_*$ is $\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$.
# Meta-TS draws its prior mean $\hat\mu_s$ from that belief.

# %%
lemma_5 = mt.get_bound("lemma-5")
lemma_5

# %% [markdown]
# Its proof, and Theorem 2, are about $\lVert\hat\mu_s-\mu_*\rVert$ instead. The difference may be our transcription's, so we test both versions.
#
# ### The proof
#
# Let $\varepsilon_s$ be Lemma 4's radius with $\delta/2$ for $\delta$. The proof starts from the claim that $\lVert\mu_*-\mu_{Q,s}\rVert$ exceeds $\varepsilon_s$ with probability at most $\delta/2$.
# That has Lemma 4's faults.

# %% tags=["hide-input"]
# the words of the boxes, and the variance after 49 tasks of one pull
low_envelope = Fault(
    title="From Lemma 4: the variance need not shrink as claimed",
    harm="fatal",
    where="Appendix G, the first display",
    printed=r"The tail bound takes $\bar x_s$ as a ceiling on the eigenvalues of $\Sigma_{Q,s}$.",
    why=r"Let $\Sigma_*=\Sigma_Q=1$, with one pull of $\pm1/10$ in each of 50 tasks. A task adds only $1/101$ to the precision.",
    right=r"Assume that [every task is informative](35-lemma-4.py#What-one-task-teaches), and raise the floor to $2/25$.",
)
lost_half = Fault(
    title="From Lemma 4: the tail bound fails in one dimension",
    harm="slip",
    where="Appendix G, Eq. 11",
    printed=r"$\varepsilon_s$ is exceeded with probability at most $\delta/2$.",
    right="Put a 2 under the radius's root.",
)
unit = {lambda_Q: 1, lambda_min: 1, v: 1, d: 1, m: 50, s: 50}
envelope = nb.definition(lemma_4, "envelope").subs(lemma_4.constants | unit)


def last_variance(b):
    """By Lemma 1, a pull of ±b adds b²/(1 + b²) to the precision."""
    return 1 / (1 + 49 * Rational(b**2, 1 + b**2))


# %%
weak = Rational(1, 10)
lemma.step(
    "The envelope bounds the variance",
    exact(last_variance(weak), "<=", envelope, what="the last variance"),
    fault=low_envelope,
)
chance = erfc(sqrt(log(400) / 2))
what = r"at $d=s=1$ and $\delta=1/100$, the chance that it is exceeded"
lemma.step(
    "Eq. 11 holds at d = 1, s = 1 and δ = 1/100",
    exact(chance, "<=", Rational(1, 200), what=what),
    uses=["lemma-4"],
    equation=11,
    fault=lost_half,
)

# %% [markdown]
# The rest is sound. By [Lemma 1](31-lemma-1.py) the agent's belief is the true posterior. So, given the earlier tasks, $\hat\mu_s$ and $\mu_*$ have the same law, and one radius serves for both.


# %% tags=["hide-input"]
# how the two sides are measured
def draws_and_truths(rng, v, Sigma_star):
    played = nb.fixed_arms_experiment(
        [[1, 0], [0.6, 0.8]],
        m=3,
        n=2,
        v=v,
        Sigma_star=Sigma_star,
        agents=["MetaTS"],
        runs=1500,
    )
    last = nb.trace(played.replace(seed=int(rng.integers(2**31)))).isel(
        agent=0, task=-1
    )
    return {
        name: np.linalg.norm(last[name] - last["meta_mean"], axis=-1).mean()
        for name in ("prior_mean", "mu_star")
    }


third_tasks = nb.Family(
    "Meta-TS before its third task, 1,500 runs each",
    draws_and_truths,
    {"v": (0.2, 5.0), "Sigma_star": (0.1, 2.0)},
    draws=2,
    climbs=0,
    tolerance=0.08,  # about four standard errors
)
to_draw = nb.quantity(
    "prior_mean", r"\mathbb E\lVert\hat\mu_s-\mu_{Q,s}\rVert"
)
to_truth = nb.quantity("mu_star", r"\mathbb E\lVert\mu_*-\mu_{Q,s}\rVert")

# %%
same_law = Fact(
    "meta-draw-has-the-law",
    to_draw,
    "==",
    to_truth,
    source="Lemma 1 and the definition of posterior sampling",
    families=[third_tasks],
)
page.state(same_law, "In particular, their mean distances agree.")
lemma.step("One law for both", same_law, uses=["lemma-1"], show=False)

# %% [markdown]
# By the triangle inequality, the two can be more than $2\varepsilon$ apart only if one of them is more than $\varepsilon$ from $\mu_{Q,s}$.


# %% tags=["hide-input"]
# how the two sides are measured, on laws with outliers, where the fact is tight
def two_independent_points(rng, d, epsilon, evenness):
    points = rng.standard_cauchy((12, d))
    chances = rng.dirichlet(np.full(12, evenness))
    far = np.linalg.norm(points[:, None] - points, axis=-1) > 2 * epsilon
    outside = np.linalg.norm(points, axis=-1) > epsilon
    return {"apart": chances @ far @ chances, "outside": chances @ outside}


laws = nb.Family(
    "laws on twelve points, with outliers",
    two_independent_points,
    {"d": (1, 3), "epsilon": (0.1, 30.0), "evenness": (0.3, 10.0)},
)
apart = nb.quantity(
    "apart", r"\mathbb P(\lVert\hat\mu_s-\mu_*\rVert>2\varepsilon)"
)
outside = nb.quantity(
    "outside", r"\mathbb P(\lVert\mu_*-\mu_{Q,s}\rVert>\varepsilon)"
)

# %%
two_radii = Fact(
    "two-radii",
    apart,
    "<=",
    2 * outside,
    source="the triangle inequality and the union bound",
    families=[laws],
)
page.state(two_radii, "Twice the radius fails at most twice as often.")

epsilon_s = lemma_4.formula().subs(delta, delta / 2)
lemma.step(
    r"A union bound over the tasks gives the radius $2\varepsilon_s$",
    two_radii,
    identity(2 * epsilon_s, lemma_5.formula()),
    show="words",
)

# %% [markdown]
# ### Counterexamples to the lemma
#
# Take the weak tasks of the first box, with one round each. Whichever arms are pulled, $\mu_{Q,50}-\mu_*$ is normal with variance $\Sigma_{Q,50}=101/150$. The draw adds an independent
# error of the same size, which doubles the variance. So for either version, the chance that the radius fails in the last task alone is a normal tail, which the lemma says is at most $m\delta$.


# %% tags=["hide-input"]
# the instance, and its simulation
def instance(b):
    arms = [[float(b)], [-float(b)]]
    return nb.fixed_arms_experiment(
        arms, m=50, n=1, v=1, Sigma_star=1, agents=["MetaTS"], runs=1000
    )


final = nb.trace(instance(weak)).isel(agent=0, task=-1, i=0, j=0)
lemma.remark(
    "By hand, the variance is the library's",
    nb.agree(final["meta_cov"][0], 101 / 150),
    nb.agree(float(last_variance(weak)), 101 / 150),
    show=False,
)


def refute(version, b, level, words):
    bound = mt.get_bound("lemma-5", version)
    point = unit | {delta: level}
    radius = bound.formula().subs(point)
    chance = chance_of_failure(version, b, radius)
    whose = {"statement": "estimate", "proof": "draw"}[version]
    what = f"with one round a task, the chance that the last {whose} is outside the radius"
    lemma.witness(
        f"The failures are as rare as claimed, as in the {version}, with arms ±{b}",
        nb.meets(bound, point, instance(b)),
        exact(chance, "<=", 50 * level, what=what),
        if_false=f"The lemma fails {words}",
    )
    if b == weak:
        centre = {"statement": "meta_mean", "proof": "prior_mean"}[version]
        is_outside = abs(final[centre] - final["mu_star"]) > float(radius)
        lemma.remark(
            f"As in the {version}, the simulator agrees",
            nb.matches(is_outside, chance),
            show=False,
        )


# %%
def chance_of_failure(version, b, radius):
    errors = {"statement": 1, "proof": 2}[version]
    return erfc(radius / sqrt(2 * errors * last_variance(b)))


refute("statement", weak, Rational(1, 1000), "as it is stated")
refute("proof", weak, Rational(1, 1000), "for the draw, as in its proof")

# %% [markdown]
# Informative tasks do not save it; its factor 2 only moves the failure to a smaller $\delta$. One pull of $\pm1$ adds $\lambda/2$ to the precision, just as Lemma 4's proof assumes, and then $\Sigma_{Q,50}=2/51$.
# We test the stated version, which is the harder to refute.

# %%
refute("statement", 1, Rational(1, 10**10), "on informative tasks too")

# %% [markdown]
# ## Theorem 2

# %%
theorem_2 = mt.get_bound("theorem-2")
theorem_2

# %% [markdown]
# Our transcription has a plus sign before the learning term's factor $S_n\sqrt{2\Lambda/\pi}$, where Theorem 1 has a product. The argument gives the product, so we have stated that. We test the sum too.
#
# The paper gives no separate proof, but refers to [Theorem 1's](36-theorem-1.py#One-task). There we put Lemma 5's radius in the place of Lemma 4's. That doubles the learning term,
# and turns the $2d/\delta$ of $u_2$ and $u_3$ into the $4d/\delta$ of $u_4$ and $u_5$.

# %% tags=["hide-input"]
# the range of the symbols
a = sp.Symbol("a", nonnegative=True)
L = sp.Symbol("L", positive=True)
floor = nb.definition(theorem_1, "floor") / lambda_min
domain = {lambda_Q: floor + a, delta: 2 * d * exp(-L)}

# %%
wider = 2 * sqrt(log(4 * d / delta) / log(2 * d / delta))
total = theorem_1.formula() + (wider - 1) * theorem_1.formula("learning")
theorem.step(
    "The result is the theorem's formula",
    identity(total, theorem_2.formula(), domain),
    uses=["lemma-2", "lemma-3", "lemma-5"],
    show="words",
)

# %% [markdown]
# So the theorem has Theorem 1's faults. As there, we take $m\ge2$, and condition each task on its draw and on the tasks before it. Besides Lemma 5 and the gaps of Lemma 3, two false steps remain.

# %% tags=["hide-input"]
# the words of the boxes
lost_root = Fault(
    title="From Lemma 3: the factor √Λ should be Λ",
    harm="fatal",
    where="Theorem 2, by Appendix F",
    printed=r"The learning term has $\sqrt\Lambda$ for the norm of $\Sigma_*^{-1}$.",
    why=r"Take $\Sigma_*=1/4$, so that $\sqrt\Lambda=2$.",
    right=r"The norm is $\Lambda$.",
)
size_of_mean = Fault(
    title="From Lemma 4: the tail bound fails in one dimension",
    harm="slip",
    where="Theorem 2, by Eq. 10",
    printed=r"$\lVert\mu_*-\mu_Q\rVert\le v\sqrt{d\lambda_Q\log(2d/\delta)}$ with probability $1-\delta$.",
    right="Put a 2 under the root in $u_1$.",
)

# %%
precision = sp.Matrix([[Rational(1, 4)]]).inv()
stands_for_it = 4 ** nb.definition(theorem_2, "power")
theorem.step(
    "The learning term's factor bounds the precision's norm",
    exact(precision.norm(2), "<=", stands_for_it, what="the norm"),
    fault=lost_root,
)
chance = erfc(sqrt(log(200) / 2))
what = r"at $d=1$ and $\delta=1/100$, the chance that it fails"
theorem.step(
    "Eq. 10 holds at d = 1 and δ = 1/100",
    exact(chance, "<=", Rational(1, 100), what=what),
    fault=size_of_mean,
)

# %% [markdown]
# ### Counterexamples to the theorem
#
# We adapt [the counterexample to Theorem 1](36-theorem-1.py#A-counterexample), with arms $\pm1$, $\mu_Q=0$, $v=1$, $m=2$ and $\delta=1/100$. The first task has parameter $\mu$, and its prior mean is now a draw
# $\hat\mu_1\sim\mathcal N(0,\lambda_Q)$. Round $j+1$ goes wrong with probability $\Phi\big(-(j|\mu|\pm\lambda\hat\mu_1)/\sqrt{\lambda+2j}\big)$, where the sign is that of $\mu$. Averaging over $\hat\mu_1$ adds $\lambda^2\lambda_Q$
# under the root, so the first task costs at least
#
# $$
# n|\mu_*|-\frac{n(n-1)}{\sqrt{2\pi(\lambda+\lambda^2\lambda_Q)}}\Big(\mu_*^2+\frac1\lambda\Big).
# $$
#
# This is again concave in $|\mu_*|$. We compare it with the theorem's value at the ends of an interval, from $1.1/n$ times that value up to $5\sqrt{\lambda_Q}$.
#
# The paper says that the theorem's probability is also over the tasks and the draws, which suggests conditioning the regret on them. Then, whenever $\hat\mu_1$ has the wrong sign and
# $\lambda|\hat\mu_1|\ge n|\mu|$, each round goes wrong at least half the time, and the task costs at least $n|\mu|$. We take the smaller of the two chances of failure.
#
# The first example takes the largest $\vartheta$ that Assumption 1 allows. The other two take $\vartheta=1/4$, from the paper's recipe.


# %% tags=["hide-input"]
# the instances, the theorem's hypotheses there, and their simulation
x = sp.Symbol("x", nonnegative=True)
largest = (lambda_min + n - 1) / (4 * (n - 1))
recipe = Rational(1, 4)
shared = {m: 2, k: 2, d: 1, v: 1, b_max: 1, mu_Q_norm: 0}
shared[delta] = Rational(1, 100)


def between(low, high, variance):
    return erf(high / sqrt(2 * variance)) - erf(low / sqrt(2 * variance))


def in_latex(value):
    """A large or small power of ten is written as one."""
    mantissa, _, exponent = f"{float(value):.3g}".partition("e")
    if not exponent:
        return mantissa
    lead = "" if mantissa == "1" else rf"{mantissa}\times"
    return f"{lead}10^{{{int(exponent)}}}"


def simulate_typical(point, value, name):
    typical = nb.fixed_arms_experiment(
        [[1], [-1]],
        m=1,
        n=point[n],
        v=1,
        Sigma_star=1 / point[lambda_min],
        Sigma_Q=point[lambda_Q],
        mu_star=float(sqrt(point[lambda_Q])),
        agents=["MetaTS"],
        runs=200,
    )
    theorem.remark(
        f"As a {name}, it bounds the simulated regret at a typical μ*",
        nb.mean_at_most(mt.simulate(typical)["regret"].squeeze(), value),
        if_false=r"The simulated regret at $\mu_*=\sqrt{\lambda_Q}$ exceeds it too",
    )


def refute_theorem(name, constant, rounds, precision, Sigma_Q):
    version = {"product": "proof", "sum": "statement"}[name]
    bound = mt.get_bound("theorem-2", version)
    point = shared | {n: rounds, lambda_Q: Sigma_Q}
    point |= {lambda_min: precision, lambda_max: precision}
    point |= {theta: constant.subs(point), theta_max: largest.subs(point)}
    at = point | bound.constants
    hypotheses = [
        exact(h.lhs.subs(at), h.rel_op, h.rhs.subs(at), show=False)
        for h in bound.hypotheses.values()
    ]
    value = bound.formula().subs(point)
    ends, chance = violation(value, point)
    is_exceeded = [
        exact(first_task.subs(point | {x: end}), ">", value, show=False)
        for end in ends
    ]
    which = "the paper's" if constant == recipe else "the largest"
    theorem.witness(
        f"The failures are as rare as claimed, as a {name}, with {which} ϑ",
        nb.every(*hypotheses, *is_exceeded),
        exact(
            chance,
            "<=",
            bound.failure_probability.subs(point),
            what="a lower bound on the chance that the regret exceeds the bound",
        ),
        instance=rf"Take the arms $\pm1$, with $m={point[m]}$, $v={point[v]}$, $\delta={point[delta]}$, "
        rf"$\mu_Q={point[mu_Q_norm]}$, $\vartheta={in_latex(point[theta])}$, $n={in_latex(rounds)}$, "
        rf"$\lambda=\Lambda={in_latex(precision)}$ and $\lambda_Q={in_latex(Sigma_Q)}$.",
        if_false=f"Theorem 2 fails as a {name}, with {which} ϑ",
    )
    if name == "product":
        worst = (2 * m * n).subs(point) * ends[1]
        theorem.remark(
            f"With Λ for √Λ, the example with {which} ϑ disappears",
            exact(worst, "<", bound.formula(power=1).subs(point)),
            show=False,
        )
    if rounds <= 10**4:  # the other task is far too long
        simulate_typical(point, value, name)


# %%
spread = lambda_min + lambda_min**2 * lambda_Q
curvature = n * (n - 1) / sqrt(2 * pi * spread)
first_task = n * x - curvature * (x**2 + 1 / lambda_min)  # x is |μ*|


def violation(value, point):
    low = Rational(11, 10) * value / point[n]
    high = 5 * sqrt(point[lambda_Q])
    given_mean = between(low, high, lambda_Q)
    misleads = erfc(n * high / lambda_min / sqrt(2 * lambda_Q)) / 2
    given_draws = between(low, high, lambda_Q + 1 / lambda_min) * misleads
    chance = sp.Min(given_mean.subs(point), given_draws.subs(point))
    return (low, high), chance


refute_theorem("product", largest, 1000, 10**12, Rational(1, 10**6))
refute_theorem("product", recipe, 10**10, 10**11, Rational(1, 10**6))
refute_theorem("sum", recipe, 10**4, 10**5, 400)

# %% [markdown]
# ## What survives
#
# The last three examples all need nearly identical tasks. The two against the product disappear with $\Lambda$ for $\sqrt\Lambda$, and say nothing against the rate.
#
# The paper's idea is right: on average a draw is further from $\mu_*$ than the estimate is, and any bound that grows with that distance is larger for Meta-TS. Since the variances add,
# [the repaired lemma](43-contraction.py#The-radius) needs only a factor $\sqrt2$, where Lemma 5 has 2. From there we prove [a different bound on the regret](44-repaired-theorems.py).
# Our proof that the printed Theorem 1 is true for a wide prior covers Meta-TSLB only.
#
# In our [standard setting](32-assumption-1.py#The-standard-setting), with $\delta=0.005$, both printed bounds hold with much room.

# %% tags=["hide-input"]
# the simulation
standard = page.experiment("assumption-1").replace(agents=["MetaTS"])
values = nb.symbol_values(standard) | {"delta": 0.005}
traced = nb.trace(standard).squeeze()
tasks = traced["task"].values
regret = traced["regret"].cumsum("task")
errors = np.linalg.norm(traced["prior_mean"] - traced["mu_star"], axis=-1)

# %%
radii = [lemma_5(**values, s=each) for each in tasks]
curve = [theorem_2(**values | {"m": each}) for each in tasks]
is_outside = (errors > radii).any(axis=1)
lemma.simulation(
    "A draw seldom falls outside Lemma 5's radius",
    nb.chance_at_most(is_outside, standard.tasks * 0.005),
)
theorem.simulation(
    "No run reaches Theorem 2's bound",
    nb.numeric(regret.max(), curve[-1], what="the largest regret"),
)

# %% tags=["hide-input"]
# the figure
drawing, (left, right) = plots.figure(2)
plots.against_bounds(
    left, tasks, nb.estimate(errors), "MetaTS", {"printed bound": radii}
)
plots.against_bounds(
    right,
    tasks[1:],
    nb.estimate(regret[:, 1:]),
    "MetaTS",
    {"printed bound": curve[1:]},
)
left.set(
    xlabel="task $s$",
    ylabel=r"$\|\hat\mu_s-\mu_*\|$",
    title="Lemma 5",
    yscale="linear",
    ylim=0,
    xticks=[1, 5, 10, 15, 20],
)
right.set(
    xlabel="tasks $m$",
    ylabel="total regret",
    title="Theorem 2",
    xticks=[2, 5, 10, 15, 20],
)
right.legend(loc="center right")
page.figure(
    drawing,
    "theorem-2",
    f"Meta-TS in the standard setting, over {standard.runs} runs with 95% bands, and the two printed bounds.",
    alt="Both printed bounds lie far above the simulated prior error and regret.",
)

# %%
page.verdicts(lemma, theorem)
