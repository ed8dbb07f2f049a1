# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lemma 4: the 7/8 contraction
#
# Lemma 4 says that the meta-posterior contracts geometrically to a floor. The inequality with
# $7/8$ in it is correct, but its fixed point is $2/25$ and not $2/175$, and three earlier steps
# need attention as well.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Rational, erfc, exp, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, cited, exact, identity, inequality, number, plots

page = nb.Page(profile)
d, delta, m, s, v = nb.symbols("d delta m s v")
lambda_min, lambda_Q = nb.symbols("lambda_min lambda_Q")
claim = Claim("lemma-4")

# %% [markdown]
# ## The statement
#
# With probability at least $1-m\delta$, in every task $s\le m$ at once, the meta-posterior mean
# is within this radius of $\mu_*$:

# %%
lemma_4 = mt.get_bound("lemma-4")
lemma_4

# %% [markdown]
# The envelope $\bar x_s$ is meant to bound $x_s=\lambda_{\max}(\Sigma_{Q,s})$.
#
# ## In one dimension
#
# Even if every task revealed its $\mu_s$ exactly, we would be averaging $s-1$ draws around
# $\mu_*$, and the variance would fall like $1/s$. A geometric curve soon drops below that. The
# envelope can stay above the truth only if its floor is high enough.
#
# ## The proof: from a variance to a radius
#
# By Lemma 1 the error $\mu_*-\mu_{Q,s}$ is $\mathcal N(0,v^2\Sigma_{Q,s})$ given the first
# $s-1$ tasks. (The paper writes $H_{1:s}$ for this history in places, here and in Lemma 5.)
# Rotate to the eigenvectors of $\Sigma_{Q,s}$. If the error is longer than $\varepsilon$, one
# of its $d$ coordinates exceeds $\varepsilon/\sqrt d$ (Eq. 7).

# %%
claim.step("The error is Gaussian", cited("the spectral theorem"), uses=["lemma-1"])
claim.step("Eq. 7", cited("‖y‖ ≤ √d max |yᵢ|, and the union bound"))

# %% [markdown]
# **The tail.** The proof bounds $\mathbb P(|Z|>x)$ by $2e^{-x^2}$. The Gaussian tail bound is
# $2e^{-x^2/2}$. Eqs. 8 to 11 all rest on the printed one, though the lost 2 harms the final
# radius only at $d=1$: beyond that, the factor $d$ has room to spare.

# %%
x, y, a = sp.symbols("x y a", nonnegative=True)
claim.step("The printed tail bound holds", inequality(erfc(x / sqrt(2)), 2 * exp(-(x**2))))
crossing = sp.nsolve(erfc(x / sqrt(2)) - 2 * exp(-(x**2)), x, 1.8)

# %%
page.say(f"The printed bound is below the true tail for $x>{number(crossing)}$.")

# %% [markdown]
# ## The proof: the contraction
#
# **One task's information.** Lemma 1 adds $J=\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1}$
# to the precision, so $1/x_{s+1}\ge1/x_s+\lambda_{\min}(J)$. The proof says that $J$ is
# positive definite, and then that $\lambda_{\min}(J)\ge\lambda/2$. Both need the task to have
# explored every direction, which the lemma does not assume. One pull in two dimensions leaves
# $J$ singular, and one pull of $b=1/2$ with $\Sigma_*=1$ gives $J=1/5$.


# %%
def information(Sigma, V):
    return Sigma.inv() - (Sigma * V * Sigma + Sigma).inv()


claim.step("Precisions add", cited("Weyl's inequality"), uses=["lemma-1"])
claim.step("J is positive definite", exact(information(sp.eye(2), sp.diag(1, 0)).det(), ">", 0))
claim.step(
    "J is at least λ/2", exact(information(sp.eye(1), sp.eye(1) / 4)[0], ">=", Rational(1, 2))
)

# %% [markdown]
# Let us grant it; it is true when $V\succeq\Lambda I$, for example. In the units
# $y=\lambda x_s$ and $y'=\lambda x_{s+1}$, it says that $y'\le y/(1+y/2)$.
#
# **The quadratic.** Since $y'\le y$, the proof may put $y'$ in the denominator. Then
# $y'+y'^2/2\le y$, which is $(1+y')^2\le1+2y$.

# %%
variance, after = sp.symbols("variance after", positive=True)
claim.step(
    "The recursion in units of 1/λ",
    identity(
        lambda_min / (1 / variance + lambda_min / 2),
        y / (1 + y / 2),
        {y: lambda_min * variance},
    ),
)
claim.step(
    "The denominator is weakened",
    inequality(y / (1 + y / 2), y / (1 + after / 2), {y: after + a}),
)
claim.step(
    "The quadratic is solved",
    identity((1 + after) ** 2 - (1 + 2 * y), 2 * (after * (1 + after / 2) - y)),
)

# %% [markdown]
# **The tangent line.** A root is concave, so it lies below a line:
# $\sqrt{1+2y}\le\frac78y+\frac{101}{100}$. On squaring, the difference is a quadratic with no
# root. The line of slope $7/8$ touches the curve at $y=15/98$, and its intercept is $113/112$.
# So $101/100$ is valid and nearly the best.


# %%
def line(intercept):
    return Rational(7, 8) * y + intercept


claim.step("The 7/8 inequality", inequality(sqrt(1 + 2 * y), line(Rational(101, 100))))
(touch,) = sp.solve(sp.diff(sqrt(1 + 2 * y) - line(0), y), y)
best = (sqrt(1 + 2 * y) - line(0)).subs(y, touch)
claim.remark(
    "The best intercept is 113/112",
    exact(touch, "==", Rational(15, 98), show=False),
    exact(best, "==", Rational(113, 112), show=False),
    inequality(sqrt(1 + 2 * y), line(best)),
)
discriminant = sp.discriminant(line(Rational(101, 100)) ** 2 - 1 - 2 * y, y)

# %%
page.say(f"The quadratic has no root because its discriminant is ${discriminant}$.")

# %% [markdown]
# **The recursion.** We now have $x_{s+1}\le\frac78x_s+\frac1{100\lambda}$. Its solution
# approaches the fixed point, which is $\frac1{100}\big/(1-\frac78)=\frac2{25}$ in units of
# $1/\lambda$. The printed $\frac2{175}$ is $\frac1{100}\big/\frac78$, so it seems that $7/8$
# was used in place of $1-7/8$.


# %%
def next_variance(now):
    return Rational(7, 8) * now + 1 / (100 * lambda_min)


def envelope(floor):
    return (lambda_Q - floor / lambda_min) * Rational(7, 8) ** (s - 1) + floor / lambda_min


claim.step(
    "Back in the paper's units",
    identity((line(Rational(101, 100)) - 1) / lambda_min, next_variance(y / lambda_min)),
)
as_printed = envelope(Rational(2, 175))
claim.step(
    "The printed envelope solves the recursion",
    inequality(next_variance(as_printed), as_printed.subs(s, s + 1)),
)
(fixed_point,) = sp.solve(line(Rational(101, 100)) - 1 - y, y)
mended = envelope(fixed_point)
claim.mend(
    "The envelope with floor 2/25 solves it",
    exact(fixed_point, "==", Rational(2, 25), show=False),
    identity(mended.subs(s, 1), lambda_Q),
    identity(next_variance(mended), mended.subs(s, s + 1)),
)

# %% [markdown]
# **The end.** Granting the tail bound and the envelope, the printed radius makes Eq. 8's bound
# equal to $\delta$, which is Eq. 9, and a union bound covers the $m$ tasks.

# %%
radius = lemma_4.formula()
claim.step(
    "The radius is chosen to give δ",
    identity(2 * d * exp(-(radius**2) / (d * v**2 * as_printed)), delta),
)
claim.step("All tasks at once", cited("the union bound and the tower rule"))
true_chance = erfc(sqrt(log(2 / delta) / 2))  # at d = s = 1, where the envelope is exact
claim.remark(
    "Eq. 9 holds at d = 1, s = 1 and δ = 1/100",
    exact(true_chance.subs(delta, Rational(1, 100)), "<=", Rational(1, 100)),
)

# %% [markdown]
# ## The envelope against the truth
#
# With $\Sigma_*=\Sigma_Q=1$, perfect data give $x_s=1/s$, and no data can do better.

# %%
unit = {lambda_Q: 1, lambda_min: 1}
above = [t for t in range(1, 201) if Rational(1, t) > as_printed.subs(unit | {s: t})]

# %%
page.say(f"That lies above the printed envelope for $s$ from {above[0]} to {above[-1]}.")

# %%
informative = nb.fixed_arms_experiment(
    [[1], [-1]], m=150, n=200, v=1, Sigma_star=1, agents=["MetaTSLB"]
)
true_variance = nb.trace(informative)["meta_cov"].squeeze()
tasks = true_variance["task"].values
claim.remark(
    "By hand, each task adds 200/201 to the precision",
    nb.agree(true_variance, 1 / (1 + (tasks - 1) * 200 / 201)),
)

# %% tags=["hide-input"]
drawing, (left, right) = plots.figure(2)
grid = np.linspace(0, 0.5, 200)
for intercept, dashes in [(Rational(101, 100), "-"), (best, "--"), (1, ":")]:
    left.plot(
        grid,
        7 * grid / 8 + float(intercept) - np.sqrt(1 + 2 * grid),
        dashes,
        label=f"intercept {intercept}",
    )
left.axhline(0, color=plots.BLACK, linewidth=0.8)
left.set(xlabel="$y$", ylabel=r"line of slope 7/8, less $\sqrt{1+2y}$")
right.plot(
    tasks,
    true_variance,
    color=plots.RED,
    linewidth=2.5,
    label=r"true $\lambda_{\max}(\Sigma_{Q,s})$",
)
right.plot(tasks, 1 / tasks, ":", color=plots.BLACK, label="$1/s$")
right.plot(
    tasks,
    sp.lambdify(s, as_printed.subs(unit))(tasks),
    "--",
    color=plots.PINK,
    label="printed: floor 2/175",
)
right.plot(
    tasks, sp.lambdify(s, mended.subs(unit))(tasks), "-.", color=plots.SKY, label="floor 2/25"
)
right.axvspan(above[0], above[-1], color=plots.GREY, alpha=0.12)
right.set(xlabel="task $s$", ylabel="variance", yscale="log")
left.legend()
right.legend()
page.figure(
    drawing,
    "contraction",
    "Left: the tangent-line inequality holds where a curve is above zero. Right: the true variance for arms ±1 "
    "and 200 rounds a task. In the shaded range the printed envelope is below what perfect data allow.",
    alt="The printed envelope dips below the true variance over a range of tasks; the envelope with floor 2/25 stays above it.",
)

# %% [markdown]
# ## Two counterexamples
#
# Both have $\Sigma_*=\Sigma_Q=1$, $v=1$ and $m=50$. With arms $\pm b$ the variance does not
# depend on what is pulled, so the chance of failing in the last task alone is a Gaussian tail.
# The first has one weak pull a task. The second is the kindest reading that we can find: its
# tasks are so informative that $\lambda_{\min}(J)\ge\lambda/2$ and Assumption 1 hold too. It
# depends on the wrong tail bound, as the first depends on the missing hypothesis.


# %%
def chance_of_failure(b, rounds, confidence, **constants):
    point = unit | {v: 1, d: 1, m: 50, s: 50, delta: confidence}
    experiment = nb.fixed_arms_experiment(
        [[b], [-b]], m=50, n=rounds, v=1, Sigma_star=1, agents=["MetaTSLB"]
    )
    x_50 = 1 / (1 + 49 * information(sp.eye(1), sp.eye(1) * rounds * b**2)[0])
    reach = lemma_4.formula(**constants).subs(point)
    return (
        erfc(reach / sqrt(2 * x_50)),
        reach,
        nb.meets(lemma_4, point, experiment),
        experiment,
    )


for title, b, rounds, confidence, runs in [
    ("Weak tasks", Rational(1, 10), 1, Rational(1, 10**3), 1000),
    ("Informative tasks", 1, 200, Rational(1, 10**4), page.size(4000, 1000)),
]:
    chance, reach, hypotheses, experiment = chance_of_failure(b, rounds, confidence)
    claim.witness(
        f"The failures are as rare as claimed, on {title.lower()}",
        hypotheses,
        exact(chance, "<=", 50 * confidence),
    )
    final = nb.trace(experiment.replace(runs=runs)).isel(agent=0, task=-1, i=0)
    claim.remark(
        f"{title}: the simulator agrees",
        nb.matches(abs(final["meta_mean"] - final["mu_star"]) > float(reach), chance),
    )

chance, *_ = chance_of_failure(
    Rational(1, 10), 1, Rational(1, 10**3), floor=fixed_point, tail=2
)
claim.remark(
    "Correcting the floor and the tail saves it on weak tasks",
    exact(chance, "<=", Rational(50, 10**3)),
)

# %% [markdown]
# ## In simulation
#
# With the paper's $m=20$, in the [standard setting](assumption-1.ipynb#the-standard-setting),
# the geometric term has not yet died away and the radius holds.

# %%
experiment = page.experiment("assumption-1").replace(
    runs=page.size(1000, 400), agents=["MetaTSLB"]
)
values = nb.symbol_values(experiment) | {"delta": 0.005}
traced = nb.trace(experiment).squeeze()
errors = np.linalg.norm(traced["meta_mean"] - traced["mu_star"], axis=-1)
radii = [lemma_4(**values, s=t) for t in traced["task"].values]
claim.simulation(
    "The radius holds in the standard setting",
    nb.chance_at_most((errors > radii).any(axis=1), 20 * 0.005),
)

derived = v * sqrt(d * as_printed * log(2 * d / delta))
generic = {symbol: (values | {"s": 7})[symbol.name] for symbol in derived.free_symbols}
claim.remark(
    "No number in the bound can be changed unnoticed",
    nb.rejects_mutants(derived, radius, generic),
)


# %% tags=["hide-input"]
def effect(**constants):
    late = values | {"s": 100}
    return f"radius × {number(lemma_4(**late, **constants) / lemma_4(**late))}, at s = 100"


enters = "Lemmas 4 and 5, both theorems"
claim.constant(
    "Information per task",
    r"$\lambda/2$",
    r"between $0$ and $\lambda$",
    enters,
    "with none, no contraction",
)
claim.constant(
    "Slope (`rate`)",
    "$7/8$",
    "valid, given $\\lambda/2$",
    enters,
    "a free choice; the true decay is $1/s$",
)
claim.constant(
    "Intercept",
    "$101/100$",
    f"valid; ${best}$ is best",
    enters,
    f"the floor would be ${8 * (best - 1)}$",
)
claim.constant(
    "Fixed point (`floor`)", "$2/175$", f"${fixed_point}$", enters, effect(floor=fixed_point)
)
claim.constant("Tail exponent (`tail`)", "$1$", "$2$", enters, effect(tail=2))
drawing, axes = plots.figure()
quantile = {"99.5th percentile of the error": np.quantile(errors, 0.995, axis=0)}
plots.against_bounds(
    axes,
    traced["task"].values,
    nb.estimate(errors),
    "MetaTSLB",
    {"Lemma 4, δ = 0.005": radii} | quantile,
)
axes.set(
    xlabel="task $s$",
    ylabel=r"$\|\mu_{Q,s}-\mu_*\|$",
    yscale="linear",
    ylim=0,
    xticks=[1, 5, 10, 15, 20],
)
axes.legend()
page.figure(
    drawing,
    "lemma-4",
    f"The meta-posterior's error over {experiment.runs:,} runs: its mean, a high percentile, and Lemma 4's radius.",
    alt="The radius lies above the 99.5th percentile of the simulated error in all 20 tasks.",
)

# %% [markdown]
# ## How to read it
#
# The meta-posterior does concentrate when tasks are informative. With
# $\lambda_{\min}(J)\ge\lambda/2$ added as a hypothesis, the floor raised to $2/25$, and a
# factor 2 under the root, the printed proof goes through. Even then it stalls at a floor, while
# the true error goes to zero. [The repaired lemma](contraction.ipynb) has the true rate.
