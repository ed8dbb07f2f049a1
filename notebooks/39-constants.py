# %% [markdown]
# # The constants, from the top down
#
# Two numbers chosen in the proof of Lemma 4, the slope and the intercept of a line, decide
# the floor and the sum over tasks. Those decide Lemmas 4 and 5 and both theorems. This chapter
# follows each constant down to Theorem 1, and computes the table on the front page. To move them yourself, use
# [the calculator](../paper/calculator.md).

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Rational, exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, exact, number

page = nb.Page(profile)
delta, k, m, n, mu_star_norm = nb.symbols("delta k m n mu_star_norm")

# %% [markdown]
# ## The derived reading
#
# In a bound as printed, each constant stands alone: changing the slope leaves the floor where
# it was. Lemmas 4 and 5 and both theorems therefore have a further reading, `derived`, in which
# each constant follows from those before it, and takes the value that the proof supports.
#
# **This is the paper's argument with its arithmetic corrected, and not a proved bound.** It
# still assumes that every task is informative, and the theorems still rest on the coupling of
# [Lemma 3](34-lemma-3.py). For bounds that are proved, see [the repaired
# theorems](44-repaired-theorems.py).

# %%
theorem_1, derived = (
    mt.get_bound("theorem-1"),
    mt.get_bound("theorem-1", "derived"),
)
derived

# %% [markdown]
# We measure every effect in the [standard setting](32-assumption-1.py#The-standard-setting),
# with $\delta=0.001$. An effect is the factor by which a bound changes when one constant takes
# its derived value and the others stay as they were. Four constants flow only in the derived
# reading: the information per task, the slope, the intercept and the cost of the draw. Their
# effects are on that reading, and the others' are on the printed bounds.

# %% tags=["hide-input"]
experiment = page.experiment("assumption-1")
values = nb.symbol_values(experiment) | {
    "delta": 0.001,
    "s": experiment.tasks,
    "epsilon": 1,
}
FLOWING = ["lemma-4", "lemma-5", "theorem-1", "theorem-2"]


def effects(reading=None, **changed):
    """The factor by which each result changes, among those that have these constants."""
    names = FLOWING if reading else ["lemma-2", "lemma-3", *FLOWING]
    bounds = {name: mt.get_bound(name, reading) for name in names}
    return {
        name: bound(**values, **changed) / bound(**values)
        for name, bound in bounds.items()
        if set(changed) <= set(bound.describe()["constants"])
    }


def times(factor):
    return f"× {factor:.{3 if abs(factor - 1) >= 0.005 else 5}f}"


def record(
    claim, name, printed, supported, factors=None, reading=None, **changed
):
    """Add a row to the front page's table, and say what is in it."""
    factors = factors or effects(reading, **changed)
    titles = {
        result: result.replace("-", " ").capitalize() for result in factors
    }
    effect = (
        times(factors["theorem-1"]) if "theorem-1" in factors else "none"
    )
    Claim(claim).constant(
        name,
        printed,
        supported,
        ", ".join(titles.values()),
        effect,
        {
            x: str(e) if isinstance(e, Rational) else f"{float(e):.6g}"
            for x, e in changed.items()
        },
    )
    each = "; ".join(
        f"{titles[result]} {times(x)}" for result, x in factors.items()
    )
    page.say(f"Printed: {printed}. Derived: {supported}. Effect: {each}.")


# %% [markdown]
# ## Information per task
#
# The proof of [Lemma 4](35-lemma-4.py) assumes that each task adds at least a share
# $c_{\mathrm{gain}}$ of $\lambda$ to the meta-posterior's precision, in every direction. Its
# hypotheses guarantee no positive share. Under Assumption 1, [the contraction
# lemma](43-contraction.py) guarantees the share $\rho$, which depends on the problem. The floor
# is inversely proportional to the share.

# %%
rho = nb.definition(mt.get_bound("lemma-4-repaired"), "rho")
share = float(rho.subs({x: values[x.name] for x in rho.free_symbols}))
record(
    "lemma-4",
    "Information per task (`gain` †)",
    f"${nb.definition(derived, 'gain')}$",
    f"an assumption; {number(share)} is guaranteed here",
    reading="derived",
    gain=share,
)

# %% [markdown]
# ## Slope
#
# The proof puts a line above $\sqrt{1+2y}$, and the line's slope becomes the rate of
# contraction. Any slope between 0 and 1 will do, if the intercept is at least that of the
# tangent line. A smaller slope contracts faster, but to a higher floor. We try every hundredth,
# each with its tangent's intercept, and keep the one that makes Theorem 1 smallest.

# %%
y, slope = sp.symbols("y slope", positive=True)
(touch,) = sp.solve(sp.diff(sqrt(1 + 2 * y) - slope * y, y), y)
tangent = sp.simplify((sqrt(1 + 2 * y) - slope * y).subs(y, touch))

rate, intercept = (
    nb.definition(derived, name) for name in ("rate", "intercept")
)
slopes = [Rational(i, 100) for i in range(1, 100)]
lines = [{"rate": a, "intercept": tangent.subs(slope, a)} for a in slopes]
allowed = [
    line for line in lines if not derived.evaluate(**values, **line).failed
]
best = min(allowed, key=lambda line: derived(**values, **line))
validity = "not valid" if derived.evaluate(**values).failed else "valid"
record(
    "lemma-4",
    "Slope (`rate` †)",
    f"${rate}$",
    f"{validity}; {number(best['rate'])} is best here",
    reading="derived",
    **best,
)

# %% [markdown]
# A line that cuts the curve fails a hypothesis. Here we lower the slope and keep the intercept:

# %%
derived.evaluate(**values, rate="3/4").failed

# %% [markdown]
# ## Intercept
#
# With the printed slope, the least valid intercept is that of the tangent line.

# %%
least = tangent.subs(slope, rate)
record(
    "lemma-4",
    "Intercept (`intercept` †)",
    f"${intercept}$",
    f"{validity}; ${least}$ is best",
    reading="derived",
    intercept=least,
)

# %% [markdown]
# ## Fixed point
#
# The line gives the recursion $y'\le c_{\mathrm{rate}}\,y+c_{\mathrm{int}}-1$. The floor is its
# fixed point, which we solve for here and compare with the derived reading's.

# %%
(fixed_point,) = sp.solve(rate * y + intercept - 1 - y, y)
Claim("lemma-4").remark(
    "The derived floor is the recursion's fixed point",
    exact(
        nb.definition(derived, "floor").subs(derived.constants),
        "==",
        fixed_point,
    ),
)
floor = nb.definition(theorem_1, "floor")
record(
    "lemma-4",
    "Fixed point (`floor`)",
    f"${floor}$",
    f"${fixed_point}$",
    floor=fixed_point,
)

# %% [markdown]
# ## Tail exponent
#
# The proof bounds $\mathbb P(|Z|>x)$ by $2e^{-x^2/c_{\mathrm{tail}}}$. For that to hold at
# large $x$, the constant must be at least the limit of $-x^2/\log\mathbb P(|Z|>x)$. To
# leading order, the logarithm of the tail is that of the density. The constant
# multiplies the square of every radius.

# %%
x = sp.Symbol("x", positive=True)
density = exp(-(x**2) / 2) / sqrt(2 * pi)
tail = nb.definition(derived, "tail")
assert (
    nb.exact(sp.Limit(-(x**2) / log(density), x, oo), "==", tail).outcome
    == "holds"
)
record(
    "lemma-4",
    "Tail exponent (`tail`)",
    f"${nb.definition(theorem_1, 'tail')}$",
    f"${tail}$",
    tail=tail,
)

# %% [markdown]
# ## Sum over tasks
#
# Adding the radii of $m$ tasks leaves a geometric series whose ratio is the root of the slope.
# The paper bounds it by $c_{\mathrm{sum}}\log m$, which [holds for $m\ge2$](36-theorem-1.py).
# The derived reading keeps the sum itself, $G_m$, so that it follows the slope.

# %%
series = nb.definition(derived, "task_sum").subs(derived.constants)
log_sum = float((series / log(m)).subs(m, experiment.tasks))
record(
    "theorem-1",
    "Sum over tasks (`log_sum`)",
    rf"${nb.definition(theorem_1, 'log_sum')}\log m$",
    rf"${number(log_sum)}\log m$ at $m={experiment.tasks}$",
    log_sum=log_sum,
)

# %% [markdown]
# ## Floor in the statement
#
# The statement of Theorem 1 has a smaller floor in $u_3$ than its proof does, which may be the
# transcription's doing. Our default is the proof's, so this effect is on the statement.

# %%
statement = mt.get_bound("theorem-1", "statement")
stated = (
    floor
    * (nb.definition(statement, "u3") / nb.definition(theorem_1, "u3")) ** 2
)
record(
    "theorem-1",
    "Floor in the statement (in $u_3$)",
    f"${stated}$",
    f"${floor}$, as in the printed proof",
    {"theorem-1": theorem_1(**values) / statement(**values)},
)

# %% [markdown]
# ## Power of the precision
#
# The proof of [Lemma 3](34-lemma-3.py) replaces the norm of $\Sigma_*^{-1}$ by a power of its
# largest eigenvalue $\Lambda$. We read the right power from the singular values of a symmetric
# matrix whose eigenvalues are $\Lambda$ and $\Lambda/2$.

# %%
precision = x * sp.Matrix([[3, 1], [1, 3]]) / 4  # x stands for Λ
power = sp.simplify(log(precision.norm(2)) / log(x))
assert power == nb.definition(derived, "power")
record(
    "lemma-3",
    r"Power of the precision ($\Lambda$, `power`)",
    f"${nb.definition(theorem_1, 'power')}$",
    f"${power}$",
    power=power,
)

# %% [markdown]
# ## Factor on the mean
#
# The statement of Lemma 3 has a factor on $\lVert\mu_*\rVert$, in its second term, that its
# proof does not produce. Both theorems inherit it in their last term.

# %%
lemma_3 = {
    reading: mt.get_bound("lemma-3", reading)
    for reading in ("statement", "proof")
}
on_mean = [
    b.formula("tail").diff(mu_star_norm) / (4 * n * k * delta)
    for b in lemma_3.values()
]
factors = {
    "lemma-3": lemma_3["proof"](**values) / lemma_3["statement"](**values)
}
for name in ("theorem-1", "theorem-2"):
    before = mt.get_bound(name).evaluate(**values)
    after = mt.get_bound(name, "derived").evaluate(
        **values, tail=nb.definition(theorem_1, "tail")
    )
    growth = after.terms["learning tail"] - before.terms["learning tail"]
    factors[name] = 1 + growth / before.value
record(
    "lemma-3",
    "Factor on the mean",
    f"${on_mean[0]}$",
    f"${on_mean[1]}$",
    factors,
)

# %% [markdown]
# ## Leading factor
#
# The proof of [Lemma 2](33-lemma-2.py) charges each round for the distance from the pulled
# arm's mean reward up to its upper confidence value. It takes the worst case, which is twice
# the interval's half-width $C$, and that is valid. But given the history, the pulled arm is
# independent of $\mu$, so its deviation is a centred normal and the mean distance is enough.

# %%
C, deviation = (
    sp.Symbol("C", positive=True),
    sp.Symbol("deviation", real=True),
)
leading = sp.S.One
mean_distance = sp.Integral(
    (C - deviation) * density.subs(x, deviation), (deviation, -oo, oo)
)
assert nb.identity(mean_distance, leading * C).outcome == "holds"
record(
    "lemma-2",
    "Leading factor (`leading`)",
    f"${nb.definition(theorem_1, 'leading')}$",
    f"${leading}$ is enough",
    leading=leading,
)

# %% [markdown]
# ## Cost of the draw
#
# Meta-TS plays with a draw from the meta-posterior, and [Lemma 5](37-theorem-2.py#Lemma-5)
# widens the radius by the triangle inequality. That is valid. But the draw and $\mu_*$ are
# independent given the history, so it is their variances that add.

# %%
draw = sp.Matrix(
    [1, -1]
).norm()  # the deviation of a difference of two standard normals
record(
    "lemma-5",
    "Cost of the draw",
    f"${nb.definition(mt.get_bound('lemma-5', 'derived'), 'draw')}$",
    f"${sp.latex(draw)}$ is exact",
    reading="derived",
    draw=draw,
)

# %% [markdown]
# ## All corrections together
#
# The derived reading corrects the floor, the tail, the power and the factor on the mean, and
# keeps the sum over tasks exact. It leaves alone the constants that are valid but not the best.

# %%
together = {
    x: mt.get_bound(x, "derived")(**values) / mt.get_bound(x)(**values)
    for x in FLOWING
}
record(
    "theorem-1",
    "All corrections together",
    "the default",
    "the derived reading",
    together,
)

# %% [markdown]
# ## How to read it

# %%
page.say(f"""
In this setting the corrections multiply Theorem 1 by {number(together["theorem-1"])}. That is
small beside [its distance from the regret](61-regret-against-bounds.py), so here the slips
hardly change how useful the theorem is. The power of $\\Lambda$ matters most. Its effect is about
$\\sqrt\\Lambda$, which grows without limit as the task prior narrows, and that is how
[the counterexample](36-theorem-1.py#A-counterexample) works.
""")
