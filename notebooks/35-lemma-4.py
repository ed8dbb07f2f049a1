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
from scipy import special
from sympy import Rational, erfc, exp, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, exact, identity, inequality, number, plots

page = nb.Page(profile)
d, delta, epsilon, m, s, v = nb.symbols("d delta epsilon m s v")
lambda_min, lambda_Q = nb.symbols("lambda_min lambda_Q")
claim = Claim("lemma-4")

# %% [markdown]
# ## The statement
#
# The lemma gives a radius around the meta-posterior's mean that holds $\mu_*$.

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
# of its $d$ coordinates exceeds $\varepsilon/\sqrt d$ (Eq. 7). Each coordinate is normal with
# variance at most $v^2x_s$, so the chance is at most $d$ times one Gaussian tail.


# %% tags=["hide-input"]
def gaussian_error(rng, d, thinness, scale, v, reach):
    """The squared error is a chi-squared variable times a function of a uniform direction."""
    angles = np.linspace(0, np.pi, 200, endpoint=False)
    rays = np.c_[np.cos(angles), np.sin(angles)] if d == 2 else np.ones((1, 1))
    root = scale * np.linalg.qr(rng.normal(size=(d, d)))[0] * [1, thinness][:d]
    epsilon = reach * v * scale
    chance = special.chdtrc(d, epsilon**2 / ((v * rays @ root.T) ** 2).sum(axis=1)).mean()
    largest = np.linalg.eigvalsh(root @ root.T)[-1]
    return {"chance": chance, "x_s": largest, "epsilon": epsilon, "d": d, "v": v}


gaussian_errors = nb.Family(
    "normal errors in one and two dimensions, by quadrature",
    gaussian_error,
    {
        "d": [1, 2],
        "thinness": (0.1, 1.0),
        "scale": (0.1, 10.0),
        "v": (0.2, 5.0),
        "reach": (0.1, 5.0),
    },
)

# %%
x_s = nb.quantity("x_s", "x_s")
by_coordinates = nb.Fact(
    "error-by-coordinates",
    nb.quantity("chance", r"\mathbb P(\lVert\mu_*-\mu_{Q,s}\rVert>\varepsilon)"),
    "<=",
    d * erfc(epsilon / (v * sqrt(2 * d * x_s))),
    source="the spectral theorem and a union bound over coordinates",
    families=[gaussian_errors],
)
claim.step("Eq. 7", by_coordinates, uses=["lemma-1"], equation=7)

# %% [markdown]
# **The tail.** The proof bounds $\mathbb P(|Z|>x)$ by $2e^{-x^2}$. The Gaussian tail bound is
# $2e^{-x^2/2}$. Eqs. 8 to 11 all rest on the printed one, though the lost 2 harms the final
# radius only at $d=1$: beyond that, the factor $d$ has room to spare.

# %%
x, y, a = sp.symbols("x y a", nonnegative=True)
claim.step("The printed tail bound holds", inequality(erfc(x / sqrt(2)), 2 * exp(-(x**2))))
claim.remark(
    "Eq. 8 holds at d = s = 1, two deviations out",
    exact(erfc(sqrt(2)), "<=", 2 * exp(-4), what="the chance of so large an error"),
    equation=8,
)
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


# %% tags=["hide-input"]
def one_update(rng, d, pulls, length, width):
    roots, contexts = rng.normal(size=(2, d, d + 2)), length * rng.normal(size=(pulls, d))
    before, Sigma = width * roots[0] @ roots[0].T, roots[1] @ roots[1].T
    J = np.linalg.inv(Sigma) - np.linalg.inv(Sigma @ contexts.T @ contexts @ Sigma + Sigma)
    after = np.linalg.inv(np.linalg.inv(before) + J)
    return {
        "x_next": np.linalg.eigvalsh(after)[-1],
        "x_s": np.linalg.eigvalsh(before)[-1],
        "least": np.linalg.eigvalsh(J)[0],
    }


updates = nb.Family(
    "Lemma 1's update after random tasks",
    one_update,
    {"d": (1, 4), "pulls": (1, 10), "length": (0.1, 10.0), "width": (0.01, 100.0)},
)


# %%
def information(Sigma, V):
    return Sigma.inv() - (Sigma * V * Sigma + Sigma).inv()


precisions_add = nb.Fact(
    "least-precisions-add",
    1 / nb.quantity("x_next", "x_{s+1}"),
    ">=",
    1 / x_s + nb.quantity("least", r"\lambda_{\min}(J)"),
    source="Weyl's inequality",
    families=[updates],
)
claim.step("Precisions add", precisions_add, uses=["lemma-1"])
claim.step(
    "J is positive definite",
    exact(
        information(sp.eye(2), sp.diag(1, 0)).det(),
        ">",
        0,
        what="after one pull in two dimensions, the determinant of $J$",
    ),
)
claim.step(
    "J is at least λ/2",
    exact(
        information(sp.eye(1), sp.eye(1) / 4)[0],
        ">=",
        Rational(1, 2),
        what="after one pull of 1/2 with λ = 1, $J$",
    ),
)

# %% [markdown]
# Let us grant that $\lambda_{\min}(J)\ge\lambda/2$; it is true when $V\succeq\Lambda I$, for
# example. Then $1/x_{s+1}\ge1/x_s+\lambda/2$. Measure the variances in units of $1/\lambda$, by
# putting $y=\lambda x_s$ and $y'=\lambda x_{s+1}$. The inequality becomes $y'\le y/(1+y/2)$.
#
# **The quadratic.** The variance cannot grow, so $y'\le y$, and the right side only increases
# if the proof puts $y'$ in the denominator in place of $y$. Multiplying out gives
# $y'+y'^2/2\le y$. Doubling this and adding 1 gives $(1+y')^2\le1+2y$, so that
# $y'\le\sqrt{1+2y}-1$.

# %%
variance, after = sp.symbols("variance after", positive=True)
claim.step(
    "In units of 1/λ, the recursion is y/(1 + y/2)",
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
# root. We read the slope and the intercept from the bound's
# [derived reading](constants.ipynb), which holds the printed values of both.

# %%
derived = mt.get_bound("lemma-4", "derived")
rate, intercept = (nb.definition(derived, name) for name in ("rate", "intercept"))
line = rate * y + intercept
claim.step(f"The line of slope {rate} lies above the root", inequality(sqrt(1 + 2 * y), line))

(touch,) = sp.solve(sp.diff(sqrt(1 + 2 * y) - rate * y, y), y)
best = (sqrt(1 + 2 * y) - rate * y).subs(y, touch)
claim.remark(
    f"The tangent's intercept, {best}, is enough", inequality(sqrt(1 + 2 * y), rate * y + best)
)
discriminant = sp.discriminant(line**2 - 1 - 2 * y, y)

# %%
page.say(f"""
The quadratic has no root because its discriminant is ${discriminant}$. The tangent of slope
${rate}$ touches the curve at $y={touch}$, and its intercept is ${best}$. So the printed
intercept is valid, and nearly the best.
""")

# %% [markdown]
# **The recursion.** We now have $x_{s+1}\le\frac78x_s+\frac1{100\lambda}$. Its solution
# approaches the fixed point, which is $\frac1{100}\big/(1-\frac78)=\frac2{25}$ in units of
# $1/\lambda$. The printed $\frac2{175}$ is $\frac1{100}\big/\frac78$, so it seems that $7/8$
# was used in place of $1-7/8$.


# %%
def next_variance(now):
    return (line.subs(y, lambda_min * now) - 1) / lambda_min


def envelope(bound):
    stated = nb.definition(bound, "envelope")
    return stated.subs(bound.definitions).subs(bound.constants)


as_printed, mended = envelope(lemma_4), envelope(derived)
claim.step(
    "The printed envelope solves the recursion",
    inequality(next_variance(as_printed), as_printed.subs(s, s + 1)),
)
(fixed_point,) = sp.solve(line - 1 - y, y)
claim.mend(
    f"The envelope with floor {fixed_point} solves it",
    identity(mended.subs(s, 1), lambda_Q),
    identity(next_variance(mended), mended.subs(s, s + 1)),
)

# %% [markdown]
# **The end.** Granting the tail bound and the envelope, the printed radius makes Eq. 8's bound
# equal to $\delta$, which is Eq. 9, and a union bound covers the $m$ tasks. Eq. 9 is
# conditional on the history, but it holds for every history, and so it holds on average too.


# %% tags=["hide-input"]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(48)


def successive_errors(rng, m, gained, delta):
    """At d = 1 the standardised errors form a Markov chain. Each has chance δ of exceeding z."""
    z = -special.ndtri(delta / 2)
    points, weights = z * NODES, z * WEIGHTS / np.sqrt(2 * np.pi)
    inside = np.exp(-(points**2) / 2) * weights
    for task in range(1, m):
        kept = (1 + (task - 1) * gained) / (1 + task * gained)  # the new variance over the old
        steps = (points - np.sqrt(kept) * points[:, None]) ** 2 / (1 - kept)
        inside = inside @ np.exp(-steps / 2) * weights / np.sqrt(1 - kept)
    return {"any_task": 1 - inside.sum(), "m": m, "delta": delta}


sequences = nb.Family(
    "the meta-posterior's errors over several tasks, by quadrature",
    successive_errors,
    {"m": (1, 6), "gained": (0.5, 100.0), "delta": (1e-3, 0.3)},
    tolerance=1e-6,
)

# %%
all_tasks = nb.Fact(
    "union-over-tasks",
    nb.quantity("any_task", r"\mathbb P(\text{some radius is exceeded})"),
    "<=",
    m * delta,
    source="the union bound, when each radius is exceeded with chance δ",
    families=[sequences],
)
radius = lemma_4.formula()
claim.step(
    "The radius is chosen to give δ",
    identity(2 * d * exp(-(radius**2) / (d * v**2 * as_printed)), delta),
)
claim.step("All tasks at once", all_tasks)
true_chance = erfc(sqrt(log(2 / delta) / 2))  # at d = s = 1, where the envelope is exact
claim.remark(
    "Eq. 9 holds at d = 1, s = 1 and δ = 1/100",
    exact(
        true_chance.subs(delta, Rational(1, 100)),
        "<=",
        Rational(1, 100),
        what="the chance that the radius is exceeded",
    ),
    equation=9,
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
for height, dashes in [(intercept, "-"), (best, "--"), (1, ":")]:
    above_root = float(rate) * grid + float(height) - np.sqrt(1 + 2 * grid)
    left.plot(grid, above_root, dashes, label=f"intercept {height}")
left.axhline(0, color=plots.BLACK, linewidth=0.8)
left.set(xlabel="$y$", ylabel=f"line of slope {rate}, " + r"less $\sqrt{1+2y}$")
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
    label=f"printed: floor {nb.definition(lemma_4, 'floor')}",
)
right.plot(
    tasks,
    sp.lambdify(s, mended.subs(unit))(tasks),
    "-.",
    color=plots.SKY,
    label=f"floor {fixed_point}",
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
# Both have $d=1$, $\Sigma_*=\Sigma_Q=1$, $v=1$ and $m=50$. With arms $\pm b$, each pull adds
# $b^2$ to $V$ whichever arm is chosen, so the variance $x_{50}$ is known in advance. The chance
# that the radius fails in the last task alone is then a Gaussian tail, and it is a lower bound
# on the chance that it fails in some task.
#
# The first example has one weak pull a task. The second is the kindest reading that we can find:
# its tasks are so informative that $\lambda_{\min}(J)\ge\lambda/2$ and Assumption 1 hold too.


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
        exact(
            chance,
            "<=",
            50 * confidence,
            what="the chance that the radius is exceeded in the last task",
        ),
        instance=f"Each task has {rounds} round{'s' * (rounds > 1)}.",
    )
    final = nb.trace(experiment.replace(runs=runs)).isel(agent=0, task=-1, i=0)
    claim.remark(
        f"{title}: the simulator agrees",
        nb.matches(abs(final["meta_mean"] - final["mu_star"]) > float(reach), chance),
    )

# %% [markdown]
# The two fail for different reasons. The first rests on the missing hypothesis, and no
# correction of the constants saves it. The second needs both slips at once, so correcting
# either the tail or the floor is enough to rescue it.

# %%
corrections = {"tail": nb.definition(derived, "tail"), "floor": fixed_point}
chance, *_ = chance_of_failure(Rational(1, 10), 1, Rational(1, 10**3), **corrections)
claim.remark(
    "Correcting the floor and the tail saves it on weak tasks",
    exact(chance, "<=", Rational(50, 10**3), what="the chance of failure"),
)
for name, value in corrections.items():
    chance, *_ = chance_of_failure(1, 200, Rational(1, 10**4), **{name: value})
    claim.remark(
        f"Correcting the {name} alone rescues the informative example",
        exact(chance, "<=", Rational(50, 10**4), what="the chance of failure"),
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

# %% tags=["hide-input"]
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
# factor 2 under the root, the printed proof goes through; [a later
# chapter](constants.ipynb) follows these constants down to the theorems. Even then it stalls at a floor, while
# the true error goes to zero. [The repaired lemma](contraction.ipynb) has the true rate.
