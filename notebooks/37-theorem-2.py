# %% [markdown]
# # Lemma 5 and Theorem 2: Meta-TS
#
# Lemma 5 and Theorem 2 carry the analysis over to Meta-TS. Each has two readings, and we test
# both. They inherit the faults of [Lemma 4](35-lemma-4.py) and [Theorem 1](36-theorem-1.py);
# the reasoning that is new in them is sound.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Rational, erf, erfc, exp, log, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, exact, identity, number, plots

page = nb.Page(profile)
d, delta, k, m, n, s, theta, v = nb.symbols("d delta k m n s theta v")
lambda_max, lambda_min, lambda_Q = nb.symbols(
    "lambda_max lambda_min lambda_Q"
)
mu_Q_norm, b_max, theta_max = nb.symbols("mu_Q_norm b_max theta_max")
lemma, theorem = Claim("lemma-5"), Claim("theorem-2")

# %% [markdown]
# ## Lemma 5
#
# Meta-TS plays with a draw $\hat\mu_s\sim Q_s$ as its prior mean.

# %%
lemma_5 = mt.get_bound("lemma-5")
lemma_5

# %% [markdown]
# As transcribed, it bounds $\lVert\mu_{Q,s}-\mu_*\rVert$. Its proof, and Theorem 2, are about
# $\lVert\hat\mu_s-\mu_*\rVert$, so the difference may be the transcription's. We audit both.
#
# ### In one dimension
#
# Given the history, $\hat\mu_s$ and $\mu_*$ are independent draws from $Q_s$. Their difference
# has twice its variance, so the radius should grow by $\sqrt2$. The proof uses the triangle
# inequality, and pays 2.
#
# ### The proof
#
# It takes Lemma 4's radius at $\delta/2$ (Eq. 11), applies it to both $\mu_*$ and $\hat\mu_s$,
# and adds. Eq. 11 has Lemma 4's wrong tail, but the other two steps are sound.
#
# The first is that, given the history, the draw and $\mu_*$ have the same law, so one radius
# serves for both. We test this in the simulator, by their mean distances from $\mu_{Q,s}$. The
# second is that two points can be more than $2\varepsilon$ apart only if one of them is more
# than $\varepsilon$ from $\mu_{Q,s}$. That does not use normality, so we test it on laws with
# outliers, where it is tight.


# %% tags=["hide-input"]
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


def two_independent_points(rng, d, epsilon, evenness):
    points, chances = (
        rng.standard_cauchy((12, d)),
        rng.dirichlet(np.full(12, evenness)),
    )
    far = np.linalg.norm(points[:, None] - points, axis=-1) > 2 * epsilon
    outside = np.linalg.norm(points, axis=-1) > epsilon
    return {"apart": chances @ far @ chances, "outside": chances @ outside}


third_tasks = nb.Family(
    "Meta-TS before its third task, 1,500 runs each",
    draws_and_truths,
    {"v": (0.2, 5.0), "Sigma_star": (0.1, 2.0)},
    draws=2,
    climbs=0,
    tolerance=0.08,  # about four standard errors
)
laws = nb.Family(
    "laws on twelve points, with outliers",
    two_independent_points,
    {"d": (1, 3), "epsilon": (0.1, 30.0), "evenness": (0.3, 10.0)},
)

# %%
a = sp.Symbol("a", nonnegative=True)
half = mt.get_bound("lemma-4").formula().subs(delta, delta / 2)
lemma.step(
    "Eq. 11 holds at d = 1, s = 1 and δ = 1/100",
    exact(
        erfc(sqrt(log(400) / 2)),
        "<=",
        Rational(1, 200),
        what="the chance that the radius is exceeded",
    ),
    uses=["lemma-4"],
    equation=11,
)
same_law = nb.Fact(
    "meta-draw-has-the-law",
    nb.quantity("prior_mean", r"\mathbb E\lVert\hat\mu_s-\mu_{Q,s}\rVert"),
    "==",
    nb.quantity("mu_star", r"\mathbb E\lVert\mu_*-\mu_{Q,s}\rVert"),
    source="Lemma 1 and the definition of posterior sampling",
    families=[third_tasks],
)
page.state(same_law)
lemma.step("The draw has the law of μ*", same_law, uses=["lemma-1"])

two_radii = nb.Fact(
    "two-radii",
    nb.quantity(
        "apart", r"\mathbb P(\lVert\hat\mu_s-\mu_*\rVert>2\varepsilon)"
    ),
    "<=",
    2
    * nb.quantity(
        "outside", r"\mathbb P(\lVert\mu_*-\mu_{Q,s}\rVert>\varepsilon)"
    ),
    source="the triangle inequality and the union bound",
    families=[laws],
)
page.state(two_radii)
lemma.step(
    "The two radii add to the printed one",
    two_radii,
    identity(2 * half, lemma_5.formula()),
)

# %% [markdown]
# ### A counterexample
#
# We reuse Lemma 4's weak tasks: $\Sigma_*=\Sigma_Q=v=1$, one pull of $\pm1/10$ a task, $m=50$
# and $\delta=1/1000$. Each task adds $1/101$ to the precision, so $\Sigma_{Q,50}=101/150$.

# %%
point = {
    lambda_Q: 1,
    lambda_min: 1,
    v: 1,
    d: 1,
    m: 50,
    s: 50,
    delta: Rational(1, 1000),
}
witness = nb.fixed_arms_experiment(
    [[0.1], [-0.1]],
    m=50,
    n=1,
    v=1,
    Sigma_star=1,
    agents=["MetaTS"],
    runs=1000,
)
final = nb.trace(witness).isel(agent=0, task=-1, i=0, j=0)
lemma.remark(
    "By hand, the variance is the library's",
    nb.agree(final["meta_cov"][0], 101 / 150),
)

for reading, centre, draws in [
    ("statement", "meta_mean", 1),
    ("proof", "prior_mean", 2),
]:
    bound = mt.get_bound("lemma-5", reading)
    radius = bound.formula().subs(point)
    chance = erfc(radius / sqrt(2 * draws * Rational(101, 150)))
    lemma.witness(
        f"The failures are as rare as claimed, as read in the {reading}",
        nb.meets(bound, point, witness),
        exact(
            chance,
            "<=",
            50 * point[delta],
            what="with one round a task, the chance that the radius is exceeded in the last",
        ),
    )
    lemma.remark(
        f"As in the {reading}: the simulator agrees",
        nb.matches(
            abs(final[centre] - final["mu_star"]) > float(radius), chance
        ),
    )

# %% [markdown]
# Informative tasks do not save it; the factor 2 only moves the failure to smaller $\delta$.
# With one pull of $\pm1$ a task, $J=\lambda/2$ exactly, and $\Sigma_{Q,50}=2/51$. We test the
# easier reading, at $\delta=10^{-10}$.

# %%
point[delta] = Rational(1, 10**10)
informative = nb.fixed_arms_experiment(
    [[1], [-1]], m=50, n=1, v=1, Sigma_star=1, agents=["MetaTS"]
)
chance = erfc(lemma_5.formula().subs(point) / sqrt(2 * Rational(2, 51)))
lemma.witness(
    "The failures are as rare as claimed, on informative tasks",
    nb.meets(lemma_5, point, informative),
    exact(
        chance,
        "<=",
        50 * point[delta],
        what="with one round a task, the chance that the radius is exceeded in the last",
    ),
)

# %% [markdown]
# ## Theorem 2
#
# Theorem 2 is Theorem 1 for Meta-TS, with Lemma 5's radius.

# %%
theorem_2 = mt.get_bound("theorem-2")
theorem_2

# %% [markdown]
# The transcription has a "+" before $S_n$ in the learning term, where Theorem 1 has a product.
# The product is what the argument gives, so it is our default; we audit the sum too.
#
# ### The proof
#
# The paper says that it follows Theorem 1's. Putting Lemma 5's radius in the place of Lemma 4's
# doubles the learning term and turns $2d/\delta$ into $4d/\delta$ in $u_2$ and $u_3$.

# %%
theorem_1 = mt.get_bound("theorem-1")
first = theorem_1.formula()
derived = first + theorem_1.formula("learning") * (
    2 * sqrt(log(4 * d / delta) / log(2 * d / delta)) - 1
)
positive = sp.symbols("L", positive=True)
floor = nb.definition(theorem_1, "floor")
domain = {lambda_Q: floor / lambda_min + a, delta: 2 * d * exp(-positive)}
theorem.step(
    "Theorem 1's argument with Lemma 5 gives the printed bound",
    identity(derived, theorem_2.formula(), domain),
    uses=["lemma-2", "lemma-3", "lemma-5"],
)
theorem.step(
    "Eq. 10 holds at d = 1 and δ = 1/100",
    exact(
        erfc(sqrt(log(200) / 2)),
        "<=",
        Rational(1, 100),
        what="the chance that it fails",
    ),
)

# %% [markdown]
# ### Counterexamples
#
# Take arms $\pm1$, $\mu_Q=0$, $v=1$, $m=2$ and $\delta=1/100$. In the first task the prior mean
# is a draw $p\sim\mathcal N(0,\Sigma_Q)$. As in Theorem 1, round $j+1$ goes wrong with
# probability $\Phi(-(j|\mu|\pm\lambda p)/\sqrt{\lambda+2j})$. Averaging over $p$ adds
# $\lambda^2\Sigma_Q$ under the root, so
#
# $$
# R(m,n;P_*)\ge n|\mu_*|-\frac{n(n-1)}{\sqrt{2\pi(\lambda+\lambda^2\Sigma_Q)}}\Big(\mu_*^2+\frac1\lambda\Big).
# $$
#
# The theorem says that its probability is also over $\mu_s$ and $\hat\mu_s$, which suggests
# conditioning the regret on them. Then, whenever $p$ has the wrong sign and
# $\lambda|p|\ge n|\mu_1|$, each round goes wrong at least half the time, and the regret is at
# least $n|\mu_1|$. We take the smaller of the two chances of failure.
#
# The first example takes the largest $\vartheta$ that Assumption 1 allows, which is enormous. The
# other two take the paper's recipe, $\vartheta=1/4$. For the product we then need a task far too long to simulate.


# %%
def chance_between(low, high, variance):
    return erf(high / sqrt(2 * variance)) - erf(low / sqrt(2 * variance))


for reading, which, rounds, precision, Sigma_Q in [
    ("proof", "the largest", 1000, 10**12, Rational(1, 10**6)),
    ("proof", "the recipe's", 10**10, 10**11, Rational(1, 10**6)),
    ("statement", "the recipe's", 10**4, 10**5, 400),
]:
    bound = mt.get_bound("theorem-2", reading)
    largest = Rational(precision + rounds - 1, 4 * (rounds - 1))
    point = {
        m: 2,
        n: rounds,
        k: 2,
        d: 1,
        v: 1,
        b_max: 1,
        mu_Q_norm: 0,
        lambda_Q: Sigma_Q,
    }
    point |= {
        lambda_min: precision,
        lambda_max: precision,
        delta: Rational(1, 100),
    }
    point |= {
        theta: largest if which == "the largest" else Rational(1, 4),
        theta_max: largest,
    }
    at = point | bound.constants
    allowed = [
        exact(h.lhs.subs(at), h.rel_op, h.rhs.subs(at), show=False)
        for h in bound.hypotheses.values()
    ]

    value, Sigma_star = bound.formula().subs(point), Rational(1, precision)
    low, high = value / rounds * Rational(11, 10), 5 * sqrt(Sigma_Q)
    curvature = (
        rounds
        * (rounds - 1)
        / sqrt(2 * pi * (precision + precision**2 * Sigma_Q))
    )
    ends = [
        exact(
            rounds * x - curvature * (x**2 + Sigma_star),
            ">",
            value,
            show=False,
        )
        for x in (low, high)
    ]
    given_prior = chance_between(low, high, Sigma_Q)
    given_draws = (
        chance_between(low, high, Sigma_Q + Sigma_star)
        * erfc(rounds * high / precision / sqrt(2 * Sigma_Q))
        / 2
    )
    name = "a product" if reading == "proof" else "a sum"
    theorem.witness(
        f"The failures are as rare as claimed, read as {name}, with {which} ϑ",
        nb.every(*allowed, *ends),
        exact(
            sp.Min(given_prior, given_draws),
            "<=",
            3 * point[delta],
            what="a lower bound on the chance that the regret exceeds the theorem's value",
        ),
        instance=f"Take ϑ = {number(point[theta])}, n = {number(rounds)}, "
        rf"λ = Λ = {number(precision)} and $\lambda_Q$ = {number(Sigma_Q)}.",
    )

    if rounds <= 10**4:
        typical = nb.fixed_arms_experiment(
            [[1], [-1]],
            m=1,
            n=rounds,
            v=1,
            Sigma_star=1 / precision,
            Sigma_Q=Sigma_Q,
            mu_star=float(sqrt(Sigma_Q)),
            agents=["MetaTS"],
            runs=200,
        )
        theorem.remark(
            f"Read as {name}: the simulated regret at a typical μ* is within the bound",
            nb.mean_at_most(
                mt.simulate(typical)["regret"].squeeze(), value
            ),
        )

# %% [markdown]
# ## In simulation
#
# In the [standard setting](32-assumption-1.py#The-standard-setting), both bounds hold.

# %%
experiment = page.experiment("assumption-1").replace(agents=["MetaTS"])
values = nb.symbol_values(experiment) | {"delta": 0.005}
traced = nb.trace(experiment).squeeze()
tasks, regret = traced["task"].values, traced["regret"].cumsum("task")
errors = np.linalg.norm(traced["prior_mean"] - traced["mu_star"], axis=-1)
radii = [lemma_5(**values, s=t) for t in tasks]
curve = [theorem_2(**values | {"m": t}) for t in tasks]
lemma.simulation(
    "The radius holds for the draws",
    nb.chance_at_most((errors > radii).any(axis=1), 20 * 0.005),
)
theorem.simulation(
    "No run's regret reaches the bound", nb.numeric(regret.max(), curve[-1])
)

# %% tags=["hide-input"]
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
plots.legend_below(drawing)
page.figure(
    drawing,
    "theorem-2",
    f"Meta-TS over {experiment.runs} runs, with 95% bands, and the two printed bounds at δ = 0.005.",
    alt="Both printed bounds lie far above the simulated prior error and regret.",
)

# %% [markdown]
# ## How to read it
#
# As with Theorem 1, the witnesses against the product reading exploit only Lemma 3's
# $\sqrt\Lambda$, and say nothing against the rate. For Theorem 1, [a later
# chapter](44-repaired-theorems.py#Where-the-printed-theorem-is-true) proves that the printed
# bound is true for a wide enough prior, and that at the paper's sizes, $\Lambda$ in place
# of $\sqrt\Lambda$ makes it true for every prior. That proof is written for Meta-TSLB only, and
# for Meta-TS we prove [a different bound](44-repaired-theorems.py).
#
# The paper's idea survives: Meta-TS's prior mean is
# further from $\mu_*$ than Meta-TSLB's, and any bound that grows with that distance is larger
# for Meta-TS.
