# %% [markdown]
# # Theorem 1: the regret of Meta-TSLB
#
# Theorem 1 is the paper's main result. Our examples against it use a very narrow task prior,
# and either an enormous $\vartheta$ or an enormous $n$. They rest on one exponent. [A later
# chapter](44-repaired-theorems.py#Where-the-printed-theorem-is-true) proves that the theorem is
# true as printed for a wider prior, and that at the paper's sizes, correcting that exponent makes
# it true for every prior.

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
    exact,
    identity,
    inequality,
    number,
    plots,
)

page = nb.Page(profile)
d, delta, epsilon, k, m, n, theta, v = nb.symbols(
    "d delta epsilon k m n theta v"
)
lambda_max, lambda_min, lambda_Q = nb.symbols(
    "lambda_max lambda_min lambda_Q"
)
mu_Q_norm, mu_star_norm = nb.symbols("mu_Q_norm mu_star_norm")
b_max, theta_max = nb.symbols("b_max theta_max")
claim = Claim("theorem-1")

# %% [markdown]
# ## The statement
#
# The paper writes $R(m,n;P_*)$ for the expected regret over $m$ tasks, given $\mu_*$.

# %%
theorem_1 = mt.get_bound("theorem-1")
theorem_1

# %% [markdown]
# The statement has $1/175$ in $u_3$ where the proof has $2/175$; this may be the
# transcription's. The larger value is the kinder to the paper, so it is our default.
#
# ## In one dimension
#
# Let the arms be $\pm1$, and let tasks be nearly identical. Meta-TSLB starts its first task
# almost certain that $\mu=\mu_Q=0$, and rewards hardly move so narrow a prior. It guesses, and
# loses $|\mu_*|$ a round, which is about $v\sqrt{\Sigma_Q}$. The bound's learning term is
# proportional to $\Sigma_Q$ itself, and for small $\Sigma_Q$ that is much less.
#
# ## The proof
#
# **The size of $\mu_*$ (Eq. 10).** The proof takes $\lVert\mu_*\rVert\le u_1$, with probability
# $1-\delta$, from Lemma 4's tail bound. At $d=1$ that is false, but for $d\ge2$ it is true. To
# see why, put $L=\log(2d/\delta)$. The chance of failure is at most the chance that a
# chi-squared variable with $d$ degrees of freedom exceeds $dL$. At $d=2$ that is exactly
# $e^{-L}$, which is below $\delta$. For $d\ge3$, Chernoff's bound gives
# $(Le^{1-L})^{d/2}\le3^{3/2}e^{-L}<\delta$.

# %%
a, u = sp.symbols("a u", nonnegative=True)
claim.step(
    "Eq. 10 holds at d = 1 and δ = 1/100",
    exact(
        erfc(sqrt(log(200) / 2)),
        "<=",
        Rational(1, 100),
        what="the chance that it fails",
    ),
    equation=10,
)
claim.remark(
    "Eq. 10 for d from 2 to 50 and δ down to 10⁻¹²",
    nb.numeric(
        max(
            stats.chi2.sf(D * np.log(2 * D / x), D) / x
            for D in range(2, 51)
            for x in np.geomspace(1e-12, 1)
        ),
        1,
    ),
)

# %% [markdown]
# **The decomposition.** In each task, regret is that of Thompson sampling with the true prior,
# $R_{s,1}$, plus the reward that the learned prior loses against it, $R_{s,2}$. Lemmas 2 and 3
# bound these, with $\delta=1/n$.

# %%
S_n = mt.get_bound("lemma-6").formula()
exploration = 2 * v * S_n * sqrt(2 * log(n)) + k * v * sqrt(
    2 / (pi * lambda_min)
)
claim.step(
    "At δ = 1/n, Lemma 2 gives the first two terms",
    identity(
        mt.get_bound("lemma-2").formula().subs(delta, 1 / n), exploration
    ),
    uses=["lemma-2"],
)

slope = (
    2
    * k
    / v
    * (mu_star_norm + v * sqrt(2 * log(n) / lambda_min))
    * S_n
    * sqrt(2 * lambda_max / pi)
)
offset = 4 * k * v * (sqrt(1 / (2 * pi * lambda_min)) + mu_star_norm)
claim.step(
    "At δ = 1/n, Lemma 3 is linear in ε, as printed",
    identity(
        mt.get_bound("lemma-3").formula().subs(delta, 1 / n),
        slope * epsilon + offset,
    ),
    uses=["lemma-3"],
)

learning = slope * epsilon + offset
claim.step(
    "The norm of μ* may be replaced by u₁",
    inequality(
        learning, learning.subs(mu_star_norm, mu_star_norm + a), {n: 1 + u}
    ),
)

# %% [markdown]
# **The errors of the prior means.** Lemma 3's $\varepsilon$ is $\lVert\mu_{Q,s}-\mu_*\rVert$,
# and the proof puts Lemma 4's radius in its place. As defined, $R(m,n;P_*)$ averages over the
# earlier tasks, and a bound that holds with high probability does not bound an average. The
# step is sound if each task's regret is instead conditioned on the tasks before it. We adopt
# that reading, and our counterexample holds under both.
#
# Lemma 4 may fail with probability $m\delta$, and Eq. 10 with probability $\delta$. However the
# two events depend on each other, the chance that either fails is at most the sum.


# %% tags=["hide-input"]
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

# %%
together = nb.Fact(
    "union-of-two",
    nb.quantity("either", r"\mathbb P(\text{either fails})"),
    "<=",
    nb.quantity("A", r"\mathbb P(\text{Lemma 4 fails})")
    + nb.quantity("B", r"\mathbb P(\text{Eq. 10 fails})"),
    source="the union bound",
    families=[events],
)
page.state(together)
rare = Rational(
    1, 100
)  # an error of 1000 with this chance, and otherwise 0
claim.remark(
    "A 99% bound of 1 on an error also bounds its mean",
    exact(
        1000 * rare,
        "<=",
        1,
        what="for an error that is 1,000 once in a hundred times and otherwise 0, the mean",
    ),
)
claim.step("Lemma 4 and Eq. 10 hold together", together, uses=["lemma-4"])

# %% [markdown]
# **Summing the radii.** The root of a sum is at most the sum of the roots. What is left is a
# geometric series, which the proof bounds by $4\log m$. That holds for $m\ge2$: we check up to
# $m=47$, beyond which $4\log m$ exceeds the whole series. At $m=1$ it fails, so we read the
# theorem for $m\ge2$.

# %%
ratio = sqrt(nb.definition(mt.get_bound("lemma-4"), "rate"))


def series(tasks):
    return (1 - ratio**tasks) / (1 - ratio)


claim.step(
    "The root of a sum is at most the sum of the roots",
    inequality(sqrt(a + u), sqrt(a) + sqrt(u)),
)
claim.step(
    "The series is at most 4 log m, for m ≥ 2",
    identity(series(m + 1) - series(m), ratio**m),
    *(
        exact(series(tasks), "<=", 4 * log(tasks), show=False)
        for tasks in range(2, 48)
    ),
    exact(1 / (1 - ratio), "<=", 4 * log(48), show=False),
)
claim.remark(
    "The same holds at m = 1",
    exact(series(1), "<=", 4 * log(1), what="the series"),
)

# %% [markdown]
# **Adding up** over the tasks gives the printed bound.

# %%
floor = nb.definition(mt.get_bound("lemma-4"), "floor") / lambda_min
spread = d * log(2 * d / delta)
u_1 = mu_Q_norm + v * sqrt(spread * lambda_Q)
u_2, u_3 = sqrt(spread * (lambda_Q - floor)), sqrt(spread * floor)
derived = (
    m * (exploration + offset) + slope * v * (4 * log(m) * u_2 + m * u_3)
).subs(mu_star_norm, u_1)
domain = {lambda_Q: floor + a, delta: 2 * d * exp(-u)}
claim.step(
    "The tasks add to the printed bound",
    identity(derived, theorem_1.formula(), domain),
)
claim.remark(
    "The statement's u₃ is the proof's",
    identity(
        derived, mt.get_bound("theorem-1", "statement").formula(), domain
    ),
)

# %% [markdown]
# ## A counterexample
#
# Take $d=1$, arms $\pm1$, $\mu_Q=0$, $v=1$, $m=2$, $n=1000$, $\Sigma_*=10^{-12}$,
# $\Sigma_Q=10^{-6}$ and $\delta=1/100$. We count the first task only, and take the largest
# $\vartheta$ that Assumption 1 allows, which is $(\lambda+n-1)/(4(n-1))$.
#
# After $j$ rounds, whichever arms were pulled, the posterior has precision $\lambda+j$. Given
# $\mu$, the posterior mean is normal, and the agent's draw adds independent normal noise to it.
# So the draw is normal with mean $j\mu/(\lambda+j)$ and variance $(\lambda+2j)/(\lambda+j)^2$.
# It has the wrong sign with probability $\Phi(-j|\mu|/\sqrt{\lambda+2j})$, and the wrong arm
# costs $2|\mu|$. Since $\Phi(-x)\ge\frac12-x/\sqrt{2\pi}$, round $j+1$ costs at least
# $|\mu|-2j\mu^2/\sqrt{2\pi\lambda}$. We sum this over the rounds, and average over
# $\mu\sim\mathcal N(\mu_*,1/\lambda)$, which gives
#
# $$
# R(m,n;P_*)\ge n|\mu_*|-\frac{n(n-1)}{\sqrt{2\pi\lambda}}\Big(\mu_*^2+\frac1\lambda\Big).
# $$
#
# The right side is concave in $|\mu_*|$. If it exceeds the bound at both ends of an interval,
# it does so throughout, and the chance of that interval is a lower bound on the chance of
# failure.

# %%
precision = 10**12
point = {
    m: 2,
    n: 1000,
    k: 2,
    d: 1,
    v: 1,
    mu_Q_norm: 0,
    delta: Rational(1, 100),
    lambda_Q: Rational(1, 10**6),
}
point |= {
    lambda_min: precision,
    lambda_max: precision,
    theta: Rational(precision + 999, 4 * 999),
}
witness = nb.fixed_arms_experiment(
    [[1], [-1]],
    m=2,
    n=1000,
    v=1,
    Sigma_star=1e-12,
    Sigma_Q=1e-6,
    agents=["MetaTSLB"],
)


def first_task_regret(size):
    return 1000 * size - 1000 * 999 * (
        size**2 + Rational(1, precision)
    ) / sqrt(2 * pi * precision)


def violation(bound):
    low, high = bound / 990, Rational(1, 100)
    ends = [
        exact(first_task_regret(size), ">", bound, show=False)
        for size in (low, high)
    ]
    return nb.every(*ends), erf(1000 * high / sqrt(2)) - erf(
        1000 * low / sqrt(2)
    )


bound = theorem_1.formula().subs(point)
exceeded, chance = violation(bound)
lower_tail = inequality(
    Rational(1, 2) - u / sqrt(2 * pi), erfc(u / sqrt(2)) / 2, along=u
)
hypotheses = nb.every(
    nb.meets(theorem_1, point, witness), lower_tail, exceeded
)
claim.witness(
    "The failures are as rare as claimed, with narrow priors",
    hypotheses,
    exact(
        chance,
        "<=",
        3 * point[delta],
        what="a lower bound on the chance that the regret exceeds the theorem's value",
    ),
)

simulated = mt.simulate(
    witness.replace({"model.true_mean": 1e-3}, runs=400)
)["regret"].isel(agent=0, task=0)
claim.remark(
    "At μ* = 0.001 the simulator finds that regret",
    nb.matches(simulated, first_task_regret(Rational(1, 1000))),
)

# %%
page.say(f"""
The bound is {number(bound)}, and it fails with probability at least {number(chance)},
where 0.03 is allowed. Correcting Lemma 4's two constants does not save it.
""")

# %%
flowing = mt.get_bound("theorem-1", "derived")
fixed_point = nb.definition(flowing, "floor").subs(flowing.constants)
corrected = theorem_1.formula(
    floor=fixed_point, tail=nb.definition(flowing, "tail")
)
exceeded, corrected_chance = violation(corrected.subs(point))
claim.remark(
    f"With floor {fixed_point} and the right tail, the regret still exceeds it at both ends",
    exceeded,
)
claim.remark(
    "The chance of failure is then allowed",
    exact(
        corrected_chance,
        "<=",
        3 * point[delta],
        what="a lower bound on that chance",
    ),
)

# %% [markdown]
# The error that this witness exploits is Lemma 3's $\sqrt\Lambda$. With $\Lambda$ in its place
# the bound clears it easily, and that is no accident. [We prove by another
# route](44-repaired-theorems.py#Where-the-printed-theorem-is-true) that the theorem so corrected
# is true for every $\Lambda$, whenever
#
# $$
# 2k^2d^2\log^2(2d/\delta)\ge175\pi\tau,\qquad\tau=d+2\sqrt{d\log(1/\delta)}+2\log(1/\delta).
# $$
#
# The paper's $k=20$ and $d=5$ meet that condition with much to spare. This witness, with two
# arms in one dimension, does not, so here we check the corrected bound directly. The printed
# proof would remain broken in either case, because Lemma 3 has other gaps.

# %%
with_power_1 = theorem_1.formula(power=1).subs(point)
claim.remark(
    "With Λ for √Λ, the bound exceeds all possible regret at |μ| = 0.01",
    exact(2 * 2 * 1000 * Rational(1, 100), "<", with_power_1),
)

# %% [markdown]
# ### With the paper's own ϑ
#
# The theorem allows any $\vartheta$ that meets Assumption 1, but the paper's recipe gives $1/4$ for
# these arms, and with that value the example above is no counterexample.

# %%
recipe = Rational(1, 4)
with_recipe = theorem_1.formula().subs(point | {theta: recipe})
claim.remark(
    "With the recipe's ϑ, the bound exceeds all possible regret at |μ| = 0.01",
    nb.agree(nb.theta_range_of(witness).recipe, recipe),
    exact(2 * 2 * 1000 * Rational(1, 100), "<", with_recipe),
)

# %% [markdown]
# A far longer task is one. Now let $\mu_Q>0$, and suppose that $-h\le\mu\le-l<0$. The draw in round
# $j+1$ has mean $(\lambda\mu_Q+j\mu)/(\lambda+j)$, and the same variance as before. If $\lambda\mu_Q>nh$,
# every round therefore goes wrong with probability at least
# $w=\Phi\big((\lambda\mu_Q-nh)/\sqrt{\lambda+2n}\big)$, and the task costs at least $2nlw$. If $\mu_*$ is
# inside that interval by a margin $e$, then $\mu$ is inside it with probability at least
# $2\Phi(e\sqrt\lambda)-1$. The regret may be conditioned on $\mu_*$ or on $\mu$, so we take the smaller of
# their chances of lying that far inside.

# %%
rounds, narrow, centre = 10**8, 10**9, Rational(1, 1000)
far = point | {
    n: rounds,
    lambda_min: narrow,
    lambda_max: narrow,
    theta: recipe,
}
far |= {lambda_Q: Rational(1, 10**5), mu_Q_norm: centre, b_max: 1}
far[theta_max] = Rational(narrow + rounds - 1, 4 * (rounds - 1))
low, high, margin = (
    Rational(42, 10**4),
    Rational(9, 1000),
    Rational(1, 10**4),
)


def Phi(x):
    return (1 + erf(x / sqrt(2))) / 2


def chance_inside(variance):
    near_end = Phi((-low - margin - centre) / sqrt(variance))
    far_end = Phi((-high + margin - centre) / sqrt(variance))
    return near_end - far_end


wrong = Phi((narrow * centre - rounds * high) / sqrt(narrow + 2 * rounds))
loses = 2 * rounds * low * wrong * (2 * Phi(margin * sqrt(narrow)) - 1)
far_chance = sp.Min(
    *(chance_inside(far[lambda_Q] + x) for x in (0, Rational(1, narrow)))
)
at_far = far | theorem_1.constants
claim.witness(
    "The failures are as rare as claimed, with the recipe's ϑ",
    nb.every(
        *(
            exact(
                h.lhs.subs(at_far), h.rel_op, h.rhs.subs(at_far), show=False
            )
            for h in theorem_1.hypotheses.values()
        ),
        exact(narrow * centre, ">", rounds * high, show=False),
        exact(loses, ">", theorem_1.formula().subs(far), show=False),
    ),
    exact(
        far_chance,
        "<=",
        3 * far[delta],
        what="a lower bound on the chance of failure",
    ),
    instance=rf"Keep the other values, but take $\vartheta={recipe}$, $n=10^{{{log(rounds, 10)}}}$, "
    rf"$\lambda=\Lambda=10^{{{log(narrow, 10)}}}$, $\mu_Q={float(centre)}$ and "
    rf"$\lambda_Q=10^{{{-log(1 / far[lambda_Q], 10)}}}$.",
)

# %%
page.quote(theta=point[theta], with_recipe=with_recipe, rounds=rounds)
page.say(rf"""
So the first example takes $\vartheta$ = {number(point[theta])}. The second takes {number(rounds)} rounds
in a task, and noise {number(sqrt(narrow))} times the deviation between tasks. We have not shown that no
milder example exists, but neither of these is a problem that one would meet in practice.
""")

# %% [markdown]
# ## By hand
#
# At $m=n=1$ both logarithms vanish. With $k=2$, $d=v=\lambda=\Lambda=\lambda_Q=1$, $\mu_Q=0$
# and $\delta=2/e$, we have $u_1=S_n=1$ and $u_3=\sqrt{2/175}$.

# %%
ones = dict.fromkeys(
    ["m", "n", "d", "v", "theta", "lambda_min", "lambda_max", "lambda_Q"], 1
)
terms = theorem_1.evaluate(**ones, k=2, mu_Q_norm=0, delta=2 / np.e).terms
by_hand = [
    0,
    2 * np.sqrt(2 / np.pi),
    8 / np.sqrt(175 * np.pi),
    8 + 8 / np.sqrt(2 * np.pi),
]
claim.remark(
    "The library agrees, term by term",
    nb.agree(list(terms.values()), by_hand),
)

# %% [markdown]
# ## In simulation
#
# In the [standard setting](32-assumption-1.py#The-standard-setting), with $\delta=0.001$:

# %%
experiment = page.experiment("assumption-1").replace(agents=["MetaTSLB"])
values = nb.symbol_values(experiment) | {"delta": 0.001}
regret = mt.simulate(experiment)["regret"].squeeze().cumsum("task")
curve = [
    theorem_1(**values | {"m": tasks}) for tasks in regret["task"].values
]
claim.simulation(
    "No run's regret reaches the bound", nb.numeric(regret.max(), curve[-1])
)

# %% tags=["hide-input"]
drawing, axes = plots.figure()
plots.against_bounds(
    axes,
    regret["task"].values[1:],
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
    f"Meta-TSLB's regret over {experiment.runs} runs, with a 95% band, and Theorem 1's bound.",
    alt="The bound lies about three orders of magnitude above the simulated regret.",
)

# %% [markdown]
# ## How to read it

# %%
ratio = curve[-1] / regret[:, -1].mean()
trivial = mt.get_bound("trivial")(**values)
page.say(rf"""
With the certified $\vartheta$ the bound is {number(curve[-1])}, which is {number(ratio)} times the regret
(the front page uses a kinder $\vartheta$). Even the trivial bound is only {number(trivial)}, so no simulation at
these sizes could reveal the error. On our draws of the paper's experiment, rescaled to meet its hypotheses, the
printed bound is true, but [it is vacuous there too](61-regret-against-bounds.py#The-trivial-bound). What survives in general is
the plan of the proof: the cost of exploring each task, plus the cost of a wrong
prior mean, which shrinks as tasks accumulate. [The repaired theorem](44-repaired-theorems.py)
follows that plan, and reaches a better rate than the paper claims.
""")
