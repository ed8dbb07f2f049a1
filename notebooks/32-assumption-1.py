# %% [markdown]
# # Assumption 1, the choice of ϑ, and Lemma 6
#
# The paper gives a recipe for the constant $\vartheta$ of Assumption 1, and Lemma 6 uses that
# constant to sum the posterior's widths. The difficulty lies in the assumption itself: for many
# arm sets it holds only with a $\vartheta$ that falls like $1/n$.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from sympy import Rational, oo, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Chain,
    Claim,
    Fact,
    Result,
    exact,
    identity,
    inequality,
    number,
    plots,
)
from metats.notebook.families import PATHS, SUMS
from metats.notebook.notation import (
    ASSUMPTION_1,
    TRUE_COVARIANCE,
    UNIT_CONTEXTS,
    Rounds,
    S_n,
    beta,
    beta_floor,
    lambda_max,
    lambda_min,
    n,
    theta,
    widest,
)

page = nb.Page(profile)
recipe = Claim("theta-recipe")
lemma = Claim("lemma-6")

# %% [markdown]
# ## The statements
#
# Assumption 1 asks that $\lambda_{\min}(B(t))\ge4\vartheta(t-1)$ in each round
# $t\le n$, *whichever arms were pulled*. As in the paper's proofs, $B(1)=\Sigma_*^{-1}$, and we
# write $\lambda$ and $\Lambda$ for its least and largest eigenvalues.

# %%
lemma_6 = mt.get_bound("lemma-6")
lemma_6

# %% [markdown]
# ## In one dimension
#
# With arms $\pm1$, every pull adds 1 to $B$, so $\vartheta$ is about $1/4$, the posterior's
# width falls like $t^{-1/2}$, and the widths sum to about $2\sqrt n$. The assumption says that
# every direction behaves like this, even if the agent tries to avoid it.
#
# ## The recipe
#
# **Eq. 1** says that $\lambda_{\min}(A+B)\ge\lambda_{\min}(A)+\lambda_{\min}(B)$, which is
# Weyl's inequality. Its proof minimises over $\lVert x\rVert\le1$, where $x=0$ would win;
# $\lVert x\rVert=1$ is meant.

# %%
x = sp.Symbol("x", real=True)
recipe.remark(
    "The minimum over the ball is the least eigenvalue, for the matrix 2",
    exact(
        sp.minimum(2 * x**2, x, sp.Interval(-1, 1)),
        "==",
        2,
        what="the minimum",
    ),
    equation=1,
)


# %% tags=["hide-input"]
def two_matrices(rng, d, apart, ratio):
    """Positive definite A and B, which come closer to commuting as `apart` falls."""
    first = rng.normal(size=(d, d + 1))
    second = first + apart * rng.normal(size=first.shape)
    A, B = first @ first.T, ratio * second @ second.T
    least = np.linalg.eigvalsh([A + B, A, B])[:, 0]
    return dict(zip(["of_sum", "of_A", "of_B"], least, strict=True))


of_sum, of_A, of_B = (
    nb.quantity(f"of_{name}", r"\lambda_{\min}" + f"({inside})")
    for name, inside in [("sum", "A+B"), ("A", "A"), ("B", "B")]
)
knobs = {"d": (2, 5), "apart": (0.01, 10.0), "ratio": (0.01, 100.0)}
matrices = nb.Family(
    "pairs of positive definite matrices with d ≤ 5", two_matrices, knobs
)

# %%
weyl = nb.Fact(
    "equation-1",
    of_sum,
    ">=",
    of_A + of_B,
    source="Weyl's inequality",
    families=[matrices],
)
page.state(weyl)
recipe.step("Eq. 1, over the unit sphere", weyl)

# %% [markdown]
# Suppose that any $\Delta$ successive pulls after the first add at least $\rho$ to the least
# eigenvalue. The recipe is $\vartheta=\min(\rho,\lambda)/(4\Delta)$. (Our transcription has
# $4\Lambda$ there, which we take to be a misreading of $4\Delta$.) Put $u=(t-1)/\Delta$, so
# that the goal is $\lambda_{\min}(B(t))\ge u\min(\rho,\lambda)$.
#
# If $u\le1$, the prior alone is enough. Otherwise rounds $2,\dots,t-1$ contain $w$ whole
# windows and a remainder of at most $\Delta-1$ rounds, so $w\ge u-1$, and
# $\lambda_{\min}(B(t))\ge\lambda+(u-1)\rho$.

# %%
a, e, w = sp.symbols("a e w", nonnegative=True)
rho, u, Delta = sp.symbols("rho u Delta", positive=True)
least = sp.Symbol("least", positive=True)  # min(rho, lambda)
either = {lambda_min: least + a, rho: least + e}

recipe.step(
    "Up to round Δ + 1 the prior is enough",
    inequality(u * least, lambda_min, either | {u: 1 / (1 + w)}),
)
rounds_before = 1 + w * Delta + (Delta - 1 - a)
recipe.step(
    "There are at least u − 1 whole windows",
    inequality(rounds_before / Delta - 1, w),
)
recipe.step(
    "After that, the windows are enough",
    inequality(u * least, lambda_min + (u - 1) * rho, either | {u: 1 + w}),
)

# %% [markdown]
# ## Lemma 6
#
# The first round gives $\lambda^{-1/2}$. For $j=t-1\ge1$ the assumption bounds the term by
# $1/(2\sqrt{\vartheta j})$, which is less than $(\sqrt j-\sqrt{j-1})/\sqrt\vartheta$. These
# telescope. (The transcription has $a$ for $\vartheta$ in this line.)

# %%
j, eigenvalue = sp.symbols("j eigenvalue", positive=True)
lemma.step(
    "The assumption bounds each term",
    inequality(
        1 / sqrt(eigenvalue),
        1 / (2 * sqrt(theta * j)),
        {eigenvalue: 4 * theta * j + a},
    ),
)
lemma.step(
    "Each term is below a difference of roots",
    inequality(sqrt(j) + sqrt(j - 1), 2 * sqrt(j), {j: 1 + a}, strict=True),
    identity(
        (sqrt(j) + sqrt(j - 1)) * (sqrt(j) - sqrt(j - 1)), 1, {j: 1 + a}
    ),
)
lemma.step(
    "The differences telescope to the printed sum, by induction on n",
    identity(S_n.definition.subs(n, 1), 1 / sqrt(lambda_min)),
    identity(
        S_n.definition.subs(n, n + 1) - S_n.definition,
        (sqrt(n) - sqrt(n - 1)) / sqrt(theta),
    ),
)
lemma.remark(
    "The inequality is strict at n = 1",
    exact(
        1 / sqrt(2),
        "<",
        S_n.definition.subs({n: 1, lambda_min: 2}),
        what="with λ = 2, the sum",
    ),
)

# %% [markdown]
# Those checks take the paper's steps one at a time. To see that they join up, we now write the
# same argument as a [chain](../paper/reading.md#chains), in which each line is made from the one before.
# Write $\beta_t=\lambda_{\min}(B(t))$. Pulls only add to $B$, so $\beta_t\ge\lambda$; together with
# the assumption, $\beta_t$ is at least $\underline\beta_t=\max\{\lambda,4\vartheta(t-1)\}$. The sum
# that remains is the one that telescoped above. The last check compares the final line, and the
# hypotheses gathered on the way, with the printed lemma.

# %%
assumption_1 = Fact(
    "assumption-1",
    beta,
    ">=",
    beta_floor,
    source="Assumption 1, and since pulls only add to B",
    families=[PATHS],
    hypotheses=ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
page.state(assumption_1)
root_sum = Fact(
    "root-sum",
    Rounds(1 / sqrt(beta_floor)),
    "<=",
    S_n,
    source="a telescoping sum",
    families=[SUMS],
)
page.state(root_sum)
width_sum = Result(
    "width-sum",
    Rounds(1 / sqrt(beta)),
    "<=",
    S_n,
    claim=lemma,
    hypotheses=ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
page.state(width_sum)
chain = Chain(lemma, lemma_6)
chain.use("Each round has at least the assumed precision", assumption_1)
chain.use("The terms telescope", root_sum)
chain.close("The sum is at most S, whatever the prior mean", width_sum)
chain.close("This is Lemma 6", lemma_6)

# %% [markdown]
# We therefore read the lemma for $n\ge2$; with "$\le$" it holds for all $n$, and that is all
# that is used later.
#
# **Eqs. 3 and 4** pass to the width $s_i(t)=\sqrt{b_i^\top B(t)^{-1}b_i}$ of an arm. Eq. 3
# gives $s_i(t)^2\le1/\lambda_{\min}(B(t))\le1/\lambda$. Eq. 4 restates Lemma 6, but with
# $1/\lambda$ for $\lambda^{-1/2}$. Every later use has the root, so this is a slip, and perhaps
# the transcription's.

# %%
widest_arm = Fact(
    "widest-arm",
    widest,
    "<=",
    1 / sqrt(beta),
    source="the Rayleigh quotient (Eq. 3)",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(widest_arm)
prior_floor = Fact(
    "prior-floor",
    beta,
    ">=",
    lambda_min,
    source="Weyl's inequality",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
page.state(prior_floor)
lemma.step("Eq. 3", widest_arm, prior_floor, equation=3)
lemma.remark(
    "Eq. 4 holds without its root, at n = 1, b = 1 and B(1) = 4",
    exact(
        sqrt(Rational(1, 4)), "<=", Rational(1, 4), what="the arm's width"
    ),
    equation=4,
)

# %% [markdown]
# ## How large is ϑ?
#
# The assumption can always be met, with $\vartheta=\lambda/(4(n-1))$, since $B(t)\succeq B(1)$.
# Often nothing much better is true. If the arms are the same in every round and $d\ge2$, then
# [$\vartheta\le\Lambda/(4(n-1))$](38-rates.py#Fixed-arms). So $S_n$ is linear in $n$, and every
# regret bound in the paper is at least linear in $n$.

# %%
per_round = S_n.definition.subs(theta, lambda_max / (4 * (n - 1))) / n
lemma.remark(
    "With fixed arms the bound grows linearly",
    identity(sp.Limit(per_round, n, oo), 2 / sqrt(lambda_max)),
)

# %% [markdown]
# By hand, arms $\pm1$ with $\lambda=2$ and $n=9$ have $B(t)=t+1$, and the tightest round is the
# last: $\vartheta=10/32$.

# %%
by_hand = mt.theta_range([[[1], [-1]]] * 9, Sigma_star=1 / 2)
lemma.remark(
    "The library agrees",
    nb.agree([by_hand.lower, by_hand.upper], [10 / 32] * 2),
)

# %% [markdown]
# ## The standard setting
#
# To test each bound fairly we need a problem with a constant $\vartheta$. The file
# `paper/experiments/assumption-1.toml` has $d=2$ and $k=8$ unit arms, in a narrow fan about one
# axis in odd rounds and about the other in even rounds. Any two successive pulls span the
# plane. It has $m=20$, $n=200$ and $v=0.5$, and its two covariances do not commute. Every
# simulation in the audit uses it, unless it is a counterexample.

# %%
experiment = page.experiment("assumption-1").replace(
    tasks=1, agents=["OracleTS"]
)
values = nb.symbol_values(experiment)
chain.measure(experiment, "OracleTS")
pulled = nb.trace(experiment, pulls=True)["pulled"].squeeze().values

B_1 = values["v"] ** 2 * np.linalg.inv(experiment.model.task_cov)
outer = pulled[..., :, None] * pulled[..., None, :]
smallest = np.linalg.eigvalsh(B_1 + outer.cumsum(axis=1) - outer)[..., 0]
widths = (smallest**-0.5).cumsum(axis=1)
rounds = np.arange(1, experiment.rounds + 1)

paper_theta = mt.theta_range(
    experiment.arms.vectors * 100, np.linalg.inv(B_1)
).recipe
recipe.simulation(
    "Every run meets the recipe's ϑ",
    nb.numeric((4 * paper_theta * (rounds - 1) / smallest).max(), 1),
)
lemma.simulation(
    "The largest sum in any run",
    nb.numeric(widths[:, -1].max(), lemma_6(**values)),
)

# %% tags=["hide-input"]
drawing, axes = plots.figure()
bound = [lemma_6(**values | {"n": t}) for t in rounds]
plots.against_bounds(
    axes, rounds, nb.estimate(widths), "OracleTS", {"Lemma 6": bound}
)
axes.set(xlabel="rounds", ylabel="sum of widths", yscale="linear")
axes.legend()
page.figure(
    drawing,
    "lemma-6",
    f"The sum in Lemma 6 and its bound, over {experiment.runs} runs of the standard setting.",
    alt="Two curves that grow like a square root, the bound above the simulated sum.",
)

# %% [markdown]
# ## How to read it

# %%
ratio = lemma_6(**values) / widths[:, -1].mean()
page.say(rf"""
Here $\vartheta$ can be certified at {number(values["theta"])}, the recipe gives
{number(paper_theta)}, and Lemma 6 is {number(ratio)} times the truth. The lemma is sound.
Before relying on a $\sqrt n$ rate that comes from it, compute $\vartheta$ for your own arms:
`mt.theta_range` [brackets it](61-regret-against-bounds.py#Bracketing-the-constant).
""")
