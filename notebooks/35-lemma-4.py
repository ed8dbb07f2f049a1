# %% [markdown]
# # Lemma 4: how fast the prior is learned
#
# Meta-TSLB starts each task from its current estimate of $\mu_*$, the mean of the tasks, so its regret depends on how good that estimate is.
# Lemma 4 says that the error shrinks geometrically, down to a floor. The proof needs every task to be informative, which the lemma does
# not assume. As printed, it also has two slips in its constants.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import special
from sympy import Rational, erfc, exp, log, sqrt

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
    d,
    delta,
    epsilon,
    lambda_min,
    lambda_Q,
    m,
    s,
    v,
)

page = nb.Page(profile)
claim = Claim("lemma-4")

# %% [markdown]
# ## The statement
#
# There are $m$ tasks of $n$ rounds. Before task $s$, the agent's belief about $\mu_*$ is $\mathcal N(\mu_{Q,s},v^2\Sigma_{Q,s})$, where $v$ is the noise's deviation. Its first belief is the *meta-prior*, with
# $\Sigma_{Q,1}=\Sigma_Q$. Write $x_s$ for the largest eigenvalue of $\Sigma_{Q,s}$, and $\lambda_Q$ for $x_1$. The tasks vary about $\mu_*$ with covariance $v^2\Sigma_*$ in $d$ dimensions, and
# $\lambda$ is the least eigenvalue of $\Sigma_*^{-1}$.

# %%
# The paper's constants. Change them, and every later cell follows.
rate = Rational(7, 8)
intercept = Rational(101, 100)
floor = Rational(2, 175)

lemma_4 = mt.get_bound("lemma-4")
if lemma_4.formula(rate=rate, floor=floor) != lemma_4.formula():
    lemma_4 = lemma_4.replace(rate=rate, floor=floor)
lemma_4

# %% [markdown]
# The *envelope* $\bar x_s$ is meant to bound $x_s$, and here is a reason for doubt. Even if each task revealed its parameter exactly, we would be
# averaging $s-1$ draws, and the variance would fall like $1/s$. A geometric curve soon drops below that, unless its floor is high enough.
#
# ## From a variance to a radius
#
# By [Lemma 1](31-lemma-1.py), the error $\mu_*-\mu_{Q,s}$ is $\mathcal N(0,v^2\Sigma_{Q,s})$ given the earlier tasks. Rotate to the eigenvectors of
# $\Sigma_{Q,s}$. An error longer than $\varepsilon$ has a coordinate above $\varepsilon/\sqrt d$, and each coordinate has variance at most $v^2x_s$.


# %% tags=["hide-input"]
# how the two sides are measured
def gaussian_error(rng, d, thinness, scale, v, reach):
    """The squared error is χ² times a function of a uniform direction."""
    angles = np.linspace(0, np.pi, 200, endpoint=False)
    rays = (
        np.c_[np.cos(angles), np.sin(angles)] if d == 2 else np.ones((1, 1))
    )
    root = (
        scale * np.linalg.qr(rng.normal(size=(d, d)))[0] * [1, thinness][:d]
    )
    epsilon = reach * v * scale
    squares = ((v * rays @ root.T) ** 2).sum(axis=1)
    chance = special.chdtrc(d, epsilon**2 / squares).mean()
    largest = np.linalg.eigvalsh(root @ root.T)[-1]
    return {
        "chance": chance,
        "x_s": largest,
        "epsilon": epsilon,
        "d": d,
        "v": v,
    }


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
x_s = nb.quantity("x_s", "x_s")
long_error = nb.quantity(
    "chance", r"\mathbb P(\lVert\mu_*-\mu_{Q,s}\rVert>\varepsilon)"
)

# %%
tails = d * erfc(epsilon / (v * sqrt(2 * d * x_s)))
by_coordinates = Fact(
    "error-by-coordinates",
    long_error,
    "<=",
    tails,
    source="a union bound over coordinates",
    families=[gaussian_errors],
)
page.state(by_coordinates, "A long error costs at most $d$ normal tails.")
claim.step(
    "This is the paper's Eq. 7",
    by_coordinates,
    uses=["lemma-1"],
    equation=7,
)

# %% [markdown]
# The proof now bounds each tail. For a standard normal $Z$, that tail is $\mathbb P(|Z|>z)=\operatorname{erfc}(z/\sqrt2)$.


# %% tags=["hide-input"]
# the words of the box
z, y, a = sp.symbols("z y a", nonnegative=True)
crossing = sp.nsolve(erfc(z / sqrt(2)) - 2 * exp(-(z**2)), z, 1.8)
lost_half = Fault(
    title="The tail's exponent lacks a factor of one half",
    harm="slip",
    where="Appendix E, Eqs. 8 and 9",
    printed=r"$\mathbb P(|Z|>z)\le2e^{-z^2}$.",
    why=f"The true tail is the larger once $z>{number(crossing)}$.",
    right=r"$\mathbb P(|Z|>z)\le2e^{-z^2/2}$, which puts a 2 under the radius's root. The slip harms the radius only at $d=1$. Beyond that the union bound has room to spare, as a $\chi^2$ tail shows.",
)

# %%
claim.step(
    "The printed tail bound",
    inequality(erfc(z / sqrt(2)), 2 * exp(-(z**2))),
    fault=lost_half,
)
claim.remark(
    "Eq. 8 holds at d = s = 1, two deviations out",
    exact(erfc(sqrt(2)), "<=", 2 * exp(-4), what="the chance"),
    if_false="So the paper's Eq. 8, which is this bound, fails at d = s = 1",
    equation=8,
)

# %% [markdown]
# ## What one task teaches
#
# Let $V=\sum bb^\top$ over the contexts $b$ that a task pulled. By Lemma 1 the task adds $J=\Sigma_*^{-1}-(\Sigma_*V\Sigma_*+\Sigma_*)^{-1}$ to the
# precision $\Sigma_{Q,s}^{-1}$. By Weyl's inequality, the least eigenvalue of a sum is at least the sum of the least eigenvalues.


# %% tags=["hide-input"]
# how the two sides are measured
def one_update(rng, d, pulls, length, width):
    roots = rng.normal(size=(2, d, d + 2))
    contexts = length * rng.normal(size=(pulls, d))
    before = width * roots[0] @ roots[0].T
    Sigma = roots[1] @ roots[1].T
    J = np.linalg.inv(Sigma) - np.linalg.inv(
        Sigma @ contexts.T @ contexts @ Sigma + Sigma
    )
    after = np.linalg.inv(np.linalg.inv(before) + J)
    return {
        "x_next": np.linalg.eigvalsh(after)[-1],
        "x_s": np.linalg.eigvalsh(before)[-1],
        "least_gain": np.linalg.eigvalsh(J)[0],
    }


updates = nb.Family(
    "Lemma 1's update after random tasks",
    one_update,
    {
        "d": (1, 4),
        "pulls": (1, 10),
        "length": (0.1, 10.0),
        "width": (0.01, 100.0),
    },
)
x_next = nb.quantity("x_next", "x_{s+1}")
least_gain = nb.quantity("least_gain", r"\lambda_{\min}(J)")

# %%
precisions_add = Fact(
    "least-precisions-add",
    1 / x_next,
    ">=",
    1 / x_s + least_gain,
    source="Weyl's inequality",
    families=[updates],
)
page.state(precisions_add, "The least precision grows by at least $J$'s.")
claim.step("Precisions add", precisions_add, uses=["lemma-1"], show=False)

# %% [markdown]
# The proof then needs a floor under $\lambda_{\min}(J)$, and takes one in two steps.

# %% tags=["hide-input"]
# the words of the boxes
singular = Fault(
    title="A task need not teach every direction",
    harm="slip",
    where="Appendix E, after Eq. 7",
    printed="$J$ is positive definite.",
    why="$J$ is singular whenever $V$ is.",
    right="$J$ is positive semidefinite, so the variance never grows.",
)
uninformative = Fault(
    title="A task may teach almost nothing",
    harm="fatal",
    where="Appendix E, the next display",
    printed=r"$\lambda_{\min}(J)\ge\lambda/2$.",
    why="Nothing in the lemma keeps $V$ from being small.",
    right=r"It must be assumed. It holds, for example, if $V\succeq\Lambda I$ in every task, where $\Lambda$ is the largest eigenvalue of $\Sigma_*^{-1}$. Without it [the lemma is false](#Two-counterexamples): as $V$ shrinks the variance stays at $\lambda_Q$, which can exceed any floor.",
)


# %%
def gain(Sigma, V):
    return Sigma.inv() - (Sigma * V * Sigma + Sigma).inv()


J = gain(sp.eye(2), V=sp.diag(1, 0))
what = r"after one pull in two dimensions, $\det J$"
claim.step(
    "J is positive definite",
    exact(J.det(), ">", 0, what=what),
    fault=singular,
)

J = gain(sp.eye(1), V=sp.eye(1) / 4)
what = r"after one pull of $b=1/2$, with $\lambda=1$, $J$"
claim.step(
    "J is at least λ/2",
    exact(J[0], ">=", Rational(1, 2), what=what),
    fault=uninformative,
)

# %% [markdown]
# ## The tangent line, and its fixed point
#
# Let us grant that $\lambda_{\min}(J)\ge\lambda/2$. Write $y=\lambda x_s$ and $y'=\lambda x_{s+1}$ for the variance before and after a task, in units of
# $1/\lambda$. Then $y'$ is at most the left side below. Since $y'\le y$, the proof may put $y'$ in the denominator.

# %%
y_next = sp.Symbol("y'", positive=True)
before = sp.Symbol("x_s", positive=True)

after_a_task = lambda_min / (1 / before + lambda_min / 2)
claim.step(
    "in units of 1/λ",
    identity(after_a_task, y / (1 + y / 2), {y: lambda_min * before}),
)
claim.step(
    "since y′ ≤ y",
    inequality(y / (1 + y / 2), y / (1 + y_next / 2), {y: y_next + a}),
)

# %% [markdown]
# Multiplying out and completing the square gives $y'\le\sqrt{1+2y}-1$. A root is concave, so the proof puts a line above it. The paper's line is valid, and nearly the best with its slope.

# %%
quadratic = y_next * (1 + y_next / 2) - y
claim.step(
    "Completing the square",
    identity((1 + y_next) ** 2 - (1 + 2 * y), 2 * quadratic),
    show=False,
)
line = rate * y + intercept
claim.step("the line", inequality(sqrt(1 + 2 * y), line))

tangent = (rate + 1 / rate) / 2
claim.remark(
    "the best intercept", inequality(sqrt(1 + 2 * y), rate * y + tangent)
)

# %% [markdown]
# So each task takes $y$ to at most that line less 1. Repeating the step brings the variance down towards the step's fixed point.

# %% tags=["hide-input"]
# the words of the box
(fixed_point,) = sp.solve(line - 1 - y, y)
spare = sp.latex(intercept - 1)
low_floor = Fault(
    title=f"The floor is {number(fixed_point / floor)} times too low",
    harm="slip",
    where="Appendix E, before Eq. 8",
    printed=f"The fixed point is ${floor}$.",
    right=rf"${spare}\big/\left(1-{sp.latex(rate)}\right)={sp.latex(fixed_point)}$. "
    + (
        rf"The printed value is ${spare}\big/{sp.latex(rate)}$. "
        if floor == (intercept - 1) / rate
        else ""
    )
    + "[See its effect on Theorem 1](39-constants.py#Fixed-point).",
)


def envelope(floor):
    """λ times the lemma's envelope, with this floor."""
    stated = nb.definition(lemma_4, "envelope")
    values = {"rate": rate, "floor": floor}
    return lambda_min * stated.subs(
        {c: values.get(c.name, c) for c in lemma_4.constants}
    )


# %%
def step(variance):
    return line.subs(y, variance) - 1


what = f"one step from $y={floor}$"
claim.step(
    "The floor is a fixed point",
    exact(step(floor), "<=", floor, what=what),
    fault=low_floor,
)
mended = envelope(fixed_point)
claim.mend(
    f"With the floor {fixed_point}, the envelope solves the recursion",
    identity(mended.subs(s, 1), lambda_min * lambda_Q),
    identity(step(mended), mended.subs(s, s + 1)),
    show="words",
)

# %% [markdown]
# Granting the tail bound and the envelope, the lemma's radius makes the chance of a long error at most $\delta$, which is the paper's Eq. 9. That holds
# for every history, and so on average too. A union bound covers the $m$ tasks.

# %% tags=["hide-input"]
# how the two sides are measured
NODES, WEIGHTS = np.polynomial.legendre.leggauss(48)


def successive_errors(rng, m, gained, delta):
    """At d = 1 the standardised errors form a Markov chain."""
    z = -special.ndtri(delta / 2)  # each exceeds z with chance δ
    points = z * NODES
    weights = z * WEIGHTS / np.sqrt(2 * np.pi)
    inside = np.exp(-(points**2) / 2) * weights
    for task in range(1, m):
        # The new variance, over the old.
        kept = (1 + (task - 1) * gained) / (1 + task * gained)
        steps = (points - np.sqrt(kept) * points[:, None]) ** 2 / (1 - kept)
        inside = inside @ np.exp(-steps / 2) * weights / np.sqrt(1 - kept)
    return {"any_task": 1 - inside.sum(), "m": m, "delta": delta}


sequences = nb.Family(
    "the meta-posterior's errors over several tasks, by quadrature",
    successive_errors,
    {"m": (1, 6), "gained": (0.5, 100.0), "delta": (1e-3, 0.3)},
    tolerance=1e-6,
)
any_task = nb.quantity(
    "any_task", r"\mathbb P(\text{some radius is exceeded})"
)

# %%
radius = lemma_4.formula()
exponent = lambda_min * radius**2 / (d * v**2 * envelope(floor))
claim.step(
    "The radius is chosen to give δ",
    identity(2 * d * exp(-exponent), delta),
    show=False,
)
all_tasks = Fact(
    "union-over-tasks",
    any_task,
    "<=",
    m * delta,
    source="the union bound",
    families=[sequences],
)
page.state(all_tasks, r"If each radius is exceeded with chance $\delta$,")
claim.step("All tasks at once", all_tasks, show=False)

chance = erfc(sqrt(log(200) / 2))  # at d = s = 1 and δ = 1/100
claim.remark(
    "Eq. 9 holds at d = s = 1 and δ = 1/100",
    exact(chance, "<=", Rational(1, 100), what="the chance"),
    if_false="Eq. 9 inherits the tail's slip, at d = s = 1 and δ = 1/100",
    equation=9,
)

# %% [markdown]
# ## Two counterexamples
#
# Take $d=1$, $\Sigma_*=\Sigma_Q=v=1$ and $m=50$, with arms $\pm b$. Each pull adds $b^2$ to $V$, whichever arm is chosen, so the variance $x_{50}$
# is known in advance. The chance that the radius fails in the last task alone is then a normal tail, which the lemma says is at most $m\delta$.
# Both examples meet [Assumption 1](32-assumption-1.py), that precision grows steadily within a task, with $\vartheta=b^2/4$. The first has one weak pull in each task.


# %% tags=["hide-input"]
# the instance, and its simulation
unit = {lambda_Q: 1, lambda_min: 1, v: 1, d: 1, m: 50, s: 50}


def instance(b, n):
    return nb.fixed_arms_experiment(
        [[b], [-b]], m=50, n=n, v=1, Sigma_star=1, agents=["MetaTSLB"]
    )


def refute(tasks, b, n, delta_value, runs):
    point = unit | {delta: delta_value}
    chance = chance_of_failure(b, n, delta_value)
    claim.witness(
        f"The failures are as rare as claimed, on {tasks} tasks",
        nb.meets(lemma_4, point, instance(b, n)),
        exact(
            chance,
            "<=",
            50 * delta_value,
            what="the chance that the last radius is exceeded",
        ),
        instance=f"Each task has $n={n}$.",
        if_false=f"The lemma fails on {tasks} tasks",
    )
    last = nb.trace(instance(b, n).replace(runs=runs)).isel(
        agent=0, task=-1, i=0
    )
    is_outside = abs(last["meta_mean"] - last["mu_star"]) > float(
        radius.subs(point)
    )
    claim.remark(
        f"The simulator agrees on {tasks} tasks",
        nb.matches(is_outside, chance),
        show=False,
    )


# %%
def chance_of_failure(b, n, delta_value, **changed):
    J = gain(sp.eye(1), V=sp.eye(1) * n * b**2)[0]
    x_50 = 1 / (1 + 49 * J)
    reach = lemma_4.formula(**changed)
    return erfc(reach / sqrt(2 * x_50)).subs(unit | {delta: delta_value})


weak = (Rational(1, 10), 1, Rational(1, 1000))
refute("weak", *weak, runs=1000)

corrected = chance_of_failure(*weak, tail=2, floor=fixed_point)
claim.remark(
    "Correcting both constants saves it on weak tasks",
    exact(corrected, "<=", Rational(50, 1000), what="the chance"),
    if_false="Correcting both constants does not save it",
)

# %% [markdown]
# The second is the kindest reading that we can find. Its tasks are so informative that $\lambda_{\min}(J)\ge\lambda/2$, so only the two constants can be at fault.
# As printed, either alone would make the lemma false: the tail's does so in the first task, as Eq. 9 showed, and the floor's at a smaller $\delta$.

# %%
informative = (1, 200, Rational(1, 10_000))
refute("informative", *informative, runs=page.size(4000, 1000))

tiny = Rational(1, 10**8)
chance = chance_of_failure(1, 200, tiny, tail=2)
claim.remark(
    "Correcting the tail alone saves it at δ = 10⁻⁸",
    exact(chance, "<=", 50 * tiny, what="the chance"),
    if_false="At δ = 10⁻⁸ it fails even with the tail corrected",
)

# %% tags=["hide-input"]
# the figure
true_variance = nb.trace(instance(1, 200).replace(tasks=150))[
    "meta_cov"
].squeeze()
tasks = true_variance["task"].values
claim.remark(
    "By hand, each task adds 200/201 to the precision",
    nb.agree(true_variance, 1 / (1 + (tasks - 1) * 200 / 201)),
    show=False,
)
printed_curve, mended_curve = (
    sp.lambdify(s, envelope(each).subs({lambda_Q: 1, lambda_min: 1}))(tasks)
    for each in (floor, fixed_point)
)
drawing, axes = plots.figure()
axes.plot(
    tasks,
    true_variance,
    color=plots.RED,
    linewidth=2.5,
    label=r"true $x_s\approx1/s$",
)
axes.plot(
    tasks,
    printed_curve,
    "--",
    color=plots.PINK,
    label=f"envelope with floor {floor}",
)
if floor != fixed_point:
    axes.plot(
        tasks,
        mended_curve,
        "-.",
        color=plots.SKY,
        label=f"with floor {fixed_point}",
    )
dips = printed_curve < 1 / tasks
axes.fill_between(
    tasks,
    printed_curve,
    1 / tasks,
    where=dips,
    color=plots.GREY,
    alpha=0.25,
)
axes.set(xlabel="task $s$", ylabel="variance", yscale="log")
axes.legend()
shading = " Where it is shaded, the envelope is below what even perfect data allow."
course = (
    "dips below the true variance over a range of tasks"
    if dips.any()
    else "never falls below what perfect data allow"
)
page.figure(
    drawing,
    "contraction",
    "The variance on informative tasks." + (shading if dips.any() else ""),
    alt=f"The envelope with floor {floor} {course}.",
)

# %% [markdown]
# ## What survives
#
# The estimate does concentrate when tasks are informative. With $\lambda_{\min}(J)\ge\lambda/2$ as a hypothesis, the fixed point as the floor, and a 2 under the root,
# the printed proof goes through. Even then the radius stalls at a floor, while the true error goes to zero; [the repaired lemma](43-contraction.py) has the true rate.
# With the paper's rate and its $m=20$, the geometric term has not yet died away, and in our [standard setting](32-assumption-1.py#The-standard-setting) the printed radius holds.

# %%
standard = page.experiment("assumption-1").replace(
    runs=page.size(1000, 400), agents=["MetaTSLB"]
)
values = nb.symbol_values(standard) | {"delta": 0.005}
radii = [lemma_4(**values, s=1 + i) for i in range(standard.tasks)]

traced = nb.trace(standard).squeeze()
errors = np.linalg.norm(traced["meta_mean"] - traced["mu_star"], axis=-1)
claim.simulation(
    "At δ = 0.005 the radius is seldom exceeded there",
    nb.chance_at_most((errors > radii).any(axis=1), standard.tasks * 0.005),
)

# %%
page.verdicts(claim)
