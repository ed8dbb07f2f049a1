# %% [markdown]
# # The constants, one by one
#
# Where do $7/8$, $2/175$ and $4\log m$ come from, and how much do they matter? This chapter takes each constant of the paper's proofs, derives the value that the proof supports, and measures the
# difference. To move them yourself, use [the calculator](../paper/calculator.md).
#
# The symbols are [Theorem 1's](36-theorem-1.py#The-statement). Each table gives the factor by which a bound changes when that one constant takes its derived value, in our
# [standard setting](32-assumption-1.py#The-standard-setting) with $\delta=0.001$. Lemmas 4 and 5 are taken in the last task, and Lemma 3 with prior means a distance 1 apart.
#
# In a printed formula each constant stands alone, so changing the slope would leave the floor where it was. For the four constants marked † we therefore use [the derived bounds](#All-corrections-together),
# in which each constant follows from those before it. The other effects are on the printed bounds.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Rational, erfc, exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, exact, identity, inequality, number
from metats.notebook.notation import (
    delta,
    k,
    lambda_max,
    lambda_min,
    m,
    mu_star_norm,
    n,
)

page = nb.Page(profile)
lemma_2, lemma_3, lemma_4, lemma_5 = (
    Claim(f"lemma-{i}") for i in (2, 3, 4, 5)
)
theorem = Claim("theorem-1")
printed = mt.get_bound("theorem-1")
derived = mt.get_bound("theorem-1", "derived")
x, y = sp.symbols("x y", positive=True)
c_gain, c_rate = (
    sp.Symbol(rf"c_{{\mathrm{{{name}}}}}", positive=True)
    for name in ("gain", "rate")
)

# %% tags=["hide-input"]
# how the effects are measured
standard = page.experiment("assumption-1")
values = nb.symbol_values(standard) | {
    "delta": 0.001,
    "s": standard.tasks,
    "epsilon": 1,
}
DERIVED = ["lemma-4", "lemma-5", "theorem-1", "theorem-2"]


def effects(reading=None, **changed):
    """The factor by which each result changes, among those that have these constants."""
    names = DERIVED if reading else ["lemma-2", "lemma-3", *DERIVED]
    bounds = {name: mt.get_bound(name, reading) for name in names}
    return {
        name: bound(**values, **changed) / bound(**values)
        for name, bound in bounds.items()
        if set(changed) <= set(bound.describe()["constants"])
    }


def times(factor):
    return f"× {factor:.{3 if abs(factor - 1) >= 0.005 else 5}f}"


def record(claim, name, was, supported, factors=None, **changed):
    """Show a constant's table, and add its row to the book's table of constants."""
    follows = {"gain", "rate", "intercept", "draw"} & set(changed)
    factors = factors or effects("derived" if follows else None, **changed)
    each = {
        result.replace("-", " ").capitalize(): times(factor)
        for result, factor in factors.items()
    }
    settings = {
        key: str(value)
        if isinstance(value, Rational)
        else f"{float(value):.6g}"
        for key, value in changed.items()
    }
    effect = each.get("Theorem 1", "none")
    claim.constant(name, was, supported, ", ".join(each), effect, settings)
    row = {
        "Printed": was,
        "Derived" + " †" * bool(follows): supported,
    } | each
    unbroken = "\N{NO-BREAK SPACE}"
    page.table([{head.replace(" ", unbroken): row[head] for head in row}])


# %% [markdown]
# ## Information per task
#
# Let $x$ be the largest eigenvalue of the meta-posterior's covariance, in units of $v^2$. The proof of [Lemma 4](35-lemma-4.py#What-one-task-teaches), in Appendix E, assumes that each task adds at least $c_{\mathrm{gain}}\lambda$ to $1/x$.
# Write $y=2c_{\mathrm{gain}}\lambda x$, and $y'$ for its value after a task. Then $y'$ is at most

# %%
scale = 2 * c_gain * lambda_min
after = scale / (1 / x + c_gain * lambda_min)
lemma_4.remark(
    "in terms of y", identity(after, y / (1 + y / 2), {y: scale * x})
)

# %% [markdown]
# So the share $c_{\mathrm{gain}}$ only sets the unit of $y$, and the floor below is inversely proportional to it. The lemma's hypotheses guarantee no positive share.
# Under Assumption 1, [we prove](43-contraction.py) the share $1-\Lambda/(4\vartheta(n-1))$, if that is positive.

# %% tags=["hide-input"]
# the table
rho = nb.definition(mt.get_bound("lemma-4-repaired"), "rho")
share = float(rho.subs({z: values[z.name] for z in rho.free_symbols}))
record(
    lemma_4,
    "Information per task (`gain` †)",
    f"${nb.definition(derived, 'gain')}$",
    f"an assumption; {number(share)} is guaranteed here",
    gain=share,
)

# %% [markdown]
# ## Slope
#
# From there [the proof reaches](35-lemma-4.py#The-tangent-line,-and-its-fixed-point) $y'+1\le\sqrt{1+2y}$, and puts a line $c_{\mathrm{rate}}\,y+c_{\mathrm{int}}$ above the root. The slope becomes the rate of contraction.
# Any slope between 0 and 1 will do, because the root lies below its tangent with that slope.

# %%
tangent = (c_rate + 1 / c_rate) / 2
lemma_4.remark(
    "a root is concave", inequality(sqrt(1 + 2 * y), c_rate * y + tangent)
)

# %% [markdown]
# A smaller slope contracts faster, but to a higher floor, so it can shrink the sum of the radii while it widens the last one. We try every hundredth, each with its tangent, and keep the one that makes Theorem 1 smallest.

# %% tags=["hide-input"]
# the search, and the table
rate = nb.definition(derived, "rate")
intercept = nb.definition(derived, "intercept")
slopes = [Rational(i, 100) for i in range(1, 100)]
lines = [{"rate": a, "intercept": tangent.subs(c_rate, a)} for a in slopes]
allowed = [
    line for line in lines if not derived.evaluate(**values, **line).failed
]
best = min(allowed, key=lambda line: derived(**values, **line))
validity = "not valid" if derived.evaluate(**values).failed else "valid"
record(
    lemma_4,
    "Slope (`rate` †)",
    f"${rate}$",
    f"{validity}; {number(best['rate'])} is best here",
    **best,
)

# %% [markdown]
# ## Intercept
#
# The line must not cut the root, so its intercept is at least the tangent's, $(c_{\mathrm{rate}}+1/c_{\mathrm{rate}})/2$.

# %%
least = tangent.subs(c_rate, rate)
(touch,) = sp.solve(sp.diff(sqrt(1 + 2 * y), y) - rate, y)
lemma_4.remark(
    f"With the printed slope, the tangent touches the root at $y={touch}$",
    exact(sqrt(1 + 2 * touch), "==", rate * touch + least, show=False),
)

# %% tags=["hide-input"]
# the table
record(
    lemma_4,
    "Intercept (`intercept` †)",
    f"${intercept}$",
    f"{validity}; ${least}$ is best",
    intercept=least,
)

# %% [markdown]
# ## Fixed point
#
# The line gives the recursion $y'\le c_{\mathrm{rate}}\,y+c_{\mathrm{int}}-1$. The variance's floor is its fixed point, which for $\lambda x$ is
#
# $$
# c_{\mathrm{floor}}=\frac{c_{\mathrm{int}}-1}{2c_{\mathrm{gain}}(1-c_{\mathrm{rate}})}.
# $$
#
# The value printed before Eq. 8 is what dividing by $c_{\mathrm{rate}}$ would give, in place of $1-c_{\mathrm{rate}}$.

# %%
(fixed_point,) = sp.solve(rate * y + intercept - 1 - y, y)
formula = nb.definition(derived, "floor").subs(derived.constants)
lemma_4.remark(
    "The formula agrees with the solution of the recursion",
    exact(formula, "==", fixed_point),
)

# %% tags=["hide-input"]
# the table
floor = nb.definition(printed, "floor")
record(
    lemma_4,
    "Fixed point (`floor`)",
    f"${floor}$",
    f"${fixed_point}$",
    floor=fixed_point,
)

# %% [markdown]
# ## Tail exponent
#
# For a standard normal $Z$, Eq. 8 bounds $\mathbb P(|Z|>x)=\operatorname{erfc}(x/\sqrt2)$ by $2e^{-x^2/c_{\mathrm{tail}}}$. The constant multiplies the square of every radius, and so enters $u_1$, $u_2$ and $u_3$.
# Chernoff's bound allows 2. Nothing smaller will do, because for large $x$ the logarithm of the tail is that of the density, to leading order.

# %%
tail = nb.definition(derived, "tail")
density = exp(-(x**2) / 2) / sqrt(2 * pi)
lemma_4.remark(
    "for all x > 0", inequality(erfc(x / sqrt(2)), 2 * exp(-(x**2) / tail))
)
lemma_4.remark(
    "No smaller constant holds for large x",
    exact(sp.Limit(-(x**2) / log(density), x, oo), "==", tail),
    show=False,
)

# %% tags=["hide-input"]
# the table
record(
    lemma_4,
    "Tail exponent (`tail`)",
    f"${nb.definition(printed, 'tail')}$",
    f"${tail}$",
    tail=tail,
)

# %% [markdown]
# ## Sum over tasks
#
# In Appendix F, adding the radii of $m$ tasks leaves a geometric series,
#
# $$
# G_m=\sum_{s=1}^mc_{\mathrm{rate}}^{(s-1)/2}=\frac{1-c_{\mathrm{rate}}^{m/2}}{1-\sqrt{c_{\mathrm{rate}}}}.
# $$
#
# The paper bounds it by $4\log m$, which [holds for $m\ge2$](36-theorem-1.py#The-sum-over-tasks). The series is in fact bounded, so no logarithm is needed. We keep $G_m$ itself, which follows the slope.

# %%
G_m = nb.definition(derived, "task_sum").subs(derived.constants)
log_sum = float((G_m / log(m)).subs(m, standard.tasks))

# %% tags=["hide-input"]
# the table
record(
    theorem,
    "Sum over tasks (`log_sum`)",
    rf"${nb.definition(printed, 'log_sum')}\log m$",
    rf"${number(log_sum)}\log m$ at $m={standard.tasks}$",
    log_sum=log_sum,
)

# %% [markdown]
# ## Floor in the statement
#
# The statement of Theorem 1 has a smaller floor in $u_3$ than Appendix F does, which may be our transcription's doing. Everywhere else we take the proof's value; this one effect is on the statement's formula.

# %% tags=["hide-input"]
# the table
statement = mt.get_bound("theorem-1", "statement")
shrunk = nb.definition(statement, "u3") / nb.definition(printed, "u3")
record(
    theorem,
    "Floor in the statement (in $u_3$)",
    f"${floor * shrunk**2}$",
    f"${floor}$, as in the printed proof",
    {"theorem-1": printed(**values) / statement(**values)},
)

# %% [markdown]
# ## Power of the precision
#
# Near the end of Appendix D, the proof of [Lemma 3](34-lemma-3.py#The-fatal-line) replaces the norm of $\Sigma_*^{-1}$ by a power of $\Lambda$. The norm of a positive definite matrix is its largest eigenvalue, so the power is 1.
# This correction matters most. Its effect is about $\sqrt\Lambda$, which grows without limit as the tasks become alike, and that is how [the counterexample to Theorem 1](36-theorem-1.py#A-counterexample) works.

# %%
# Its eigenvalues are Λ and Λ/2.
precision = lambda_max * sp.Matrix([[3, 1], [1, 3]]) / 4
power = nb.definition(derived, "power")
lemma_3.remark(
    "The precision's norm is the derived power of Λ",
    identity(precision.norm(2), lambda_max**power),
    show=False,
)

# %% tags=["hide-input"]
# the table
record(
    lemma_3,
    r"Power of the precision ($\Lambda$, `power`)",
    f"${nb.definition(printed, 'power')}$",
    f"${power}$",
    power=power,
)

# %% [markdown]
# ## Factor on the mean
#
# Appendix D arrives at $4nk\delta\,\big(v/\sqrt{2\pi\lambda}+\lVert\mu_*\rVert\big)$ for the second term of Lemma 3. The statement takes $v$ outside the bracket, and so multiplies $\lVert\mu_*\rVert$ by it too.
# That makes the term too small when $v<1$. Both theorems inherit the factor in their last term.

# %%
stated = mt.get_bound("lemma-3", "statement")
proved = mt.get_bound("lemma-3", "proof")
on_mean = [
    bound.formula("tail").diff(mu_star_norm) / (4 * n * k * delta)
    for bound in (stated, proved)
]

# %% tags=["hide-input"]
# the table
factors = {"lemma-3": proved(**values) / stated(**values)}
for name in ("theorem-1", "theorem-2"):
    before = mt.get_bound(name).evaluate(**values)
    after = mt.get_bound(name, "derived").evaluate(
        **values, tail=nb.definition(printed, "tail")
    )
    growth = after.terms["learning tail"] - before.terms["learning tail"]
    factors[name] = 1 + growth / before.value
record(
    lemma_3,
    "Factor on the mean",
    f"${on_mean[0]}$",
    f"${on_mean[1]}$",
    factors,
)

# %% [markdown]
# ## Leading factor
#
# In Appendix C, the proof of [Lemma 2](33-lemma-2.py) gives the pulled arm's true mean reward a confidence interval of half-width $C$. It charges each round for the distance from that reward up to the interval's top,
# and takes the worst case, $c_{\mathrm{lead}}C$ with $c_{\mathrm{lead}}=2$. That is valid. But given the history, the choice of arm is independent of the task's parameter. So the reward is normal about the
# interval's centre, and the regret needs only the average distance.

# %%
C, z = sp.Symbol("C", positive=True), sp.Symbol("z", real=True)
leading = sp.S.One
distance = sp.Integral((C - z) * density.subs(x, z), (z, -oo, oo))
lemma_2.remark(
    "That average is $C$", identity(distance, leading * C), show="words"
)

# %% tags=["hide-input"]
# the table
record(
    lemma_2,
    "Leading factor (`leading`)",
    f"${nb.definition(printed, 'leading')}$",
    f"${leading}$ is enough",
    leading=leading,
)

# %% [markdown]
# ## Cost of the draw
#
# Meta-TS starts a task from a draw of the meta-posterior. In Appendix G, the proof of [Lemma 5](37-theorem-2.py#Lemma-5) doubles the radius for it, by the triangle inequality. That is valid.
# But given the earlier tasks, the draw and $\mu_*$ are independent and have one normal law. It is their variances that add, and not their deviations.

# %%
# The deviation of the difference of two standard normals.
draw = sp.Matrix([1, -1]).norm()

# %% tags=["hide-input"]
# the table
record(
    lemma_5,
    "Cost of the draw",
    f"${nb.definition(mt.get_bound('lemma-5', 'derived'), 'draw')}$",
    f"${sp.latex(draw)}$ is exact",
    draw=draw,
)

# %% [markdown]
# ## All corrections together
#
# The *derived* bounds correct the floor, the tail, the power and the factor on the mean, and keep the sum over tasks exact. They leave alone the constants that are valid but not the best.
#
# **This is the paper's argument with its arithmetic corrected, and not a proved bound.** It still assumes that every task is informative, and it still has the other gaps of [Lemma 3](34-lemma-3.py).
# For bounds that are proved, see [the repaired theorems](44-repaired-theorems.py).

# %%
derived

# %% tags=["hide-input"]
# the table
together = {
    name: mt.get_bound(name, "derived")(**values)
    / mt.get_bound(name)(**values)
    for name in DERIVED
}
record(
    theorem,
    "All corrections together",
    "as printed",
    "as derived",
    together,
)

# %%
page.say(f"""
In this setting the corrections multiply Theorem 1 by {number(together["theorem-1"])}. That is small beside [its distance from the regret](61-regret-against-bounds.py), so here the slips
hardly change how useful the theorem is.
""")
