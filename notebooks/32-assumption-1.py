# %% [markdown]
# # Assumption 1 and Lemma 6
#
# Thompson sampling loses about as much as it is unsure, so a bound on its regret must add up its uncertainty over the rounds. Assumption 1 says that the agent learns at a steady rate
# $\vartheta$ in every direction. The paper gives a recipe for $\vartheta$, and Lemma 6 does the sum. Both are right, apart from three slips of the pen. The difficulty is the assumption itself:
# [for many sets of arms](#How-large-is-the-constant?), $\vartheta$ must fall like $1/n$ as a task's length $n$ grows.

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
    Fault,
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
# ## The assumption
#
# In round $t$ of a task with $n$ rounds, the agent's posterior has covariance $v^2B(t)^{-1}$, where $v$ is the noise's deviation. Each pull of a context $b$ adds $bb^\top$ to the precision $B$.
# OracleTS, Meta-TS and Meta-TSLB all start from the tasks' true precision, $B(1)=\Sigma_*^{-1}$, whose least and largest eigenvalues we call $\lambda$ and $\Lambda$. Write
# $\beta_t=\lambda_{\min}(B(t))$ for the precision in the direction that is least known.
#
# **Assumption 1.** There is a constant $\vartheta>0$ such that, in every round and *whichever arms were pulled*,
#
# $$
# \beta_t\ge4\vartheta(t-1).
# $$
#
# In one dimension with arms $\pm1$, every pull adds 1 to $B$, so $\vartheta$ is about $1/4$. For example, with $\lambda=2$ and $n=9$ we have $\beta_t=t+1$, and the last round allows $\vartheta=10/32$.
# The assumption asks every direction to behave like this, even if the agent tries to avoid it.

# %%
found = mt.theta_range([[[1], [-1]]] * 9, Sigma_star=1 / 2)
lemma.remark(
    "The library finds the same ϑ",
    nb.agree([found.lower, found.upper], [10 / 32] * 2),
    show=False,
)

# %% [markdown]
# ## The recipe
#
# The paper's tool is Eq. 1, which is Weyl's inequality. The least eigenvalue of a symmetric matrix $A$ is the minimum of $x^\top Ax$ over unit vectors, and the minimum of a sum is at least
# the sum of the minima.


# %% tags=["hide-input"]
# how the two sides are measured, and the words of the box
def two_matrices(rng, d, apart, ratio):
    """A and B come closer to commuting as `apart` falls."""
    first = rng.normal(size=(d, d + 1))
    second = first + apart * rng.normal(size=first.shape)
    A = first @ first.T
    B = ratio * second @ second.T
    least = np.linalg.eigvalsh([A + B, A, B])[:, 0]
    return dict(zip(["of_sum", "of_A", "of_B"], least, strict=True))


matrices = nb.Family(
    "pairs of positive definite matrices with d ≤ 5",
    two_matrices,
    {"d": (2, 5), "apart": (0.01, 10.0), "ratio": (0.01, 100.0)},
)
of_sum = nb.quantity("of_sum", r"\lambda_{\min}(A+B)")
of_A = nb.quantity("of_A", r"\lambda_{\min}(A)")
of_B = nb.quantity("of_B", r"\lambda_{\min}(B)")

x = sp.Symbol("x", real=True)
ball = Fault(
    title="The minimum is over the sphere, not the ball",
    harm="slip",
    where="Section IV-A, Eq. 1",
    printed=r"$\lambda_{\min}(A)=\min_{\lVert x\rVert\le1}x^\top Ax$.",
    why="The ball contains $x=0$.",
    right=r"$\lVert x\rVert=1$. The inequality itself stands.",
)

# %%
weyl = Fact(
    "equation-1",
    of_sum,
    ">=",
    of_A + of_B,
    source="Weyl's inequality",
    families=[matrices],
)
page.state(weyl, "For symmetric matrices,")
recipe.step("Eq. 1, over the unit sphere", weyl, show=False)
over_the_ball = sp.minimum(2 * x**2, x, sp.Interval(-1, 1))
recipe.remark(
    "The minimum over the ball is the least eigenvalue",
    exact(over_the_ball, "==", 2, what="for $A=2$, the minimum"),
    equation=1,
    fault=ball,
)

# %% [markdown]
# Call $\Delta$ successive rounds after the first a *window*. Suppose that in every window, whichever arms are pulled, the least eigenvalue of $\sum bb^\top$ is at least $\rho>0$.
#
# **The recipe.** Assumption 1 then holds with $\vartheta=\gamma/(4\Delta)$, where $\gamma=\min(\rho,\lambda)$. (Our transcription of the paper has $4\Lambda$, which we take to be a misreading of $4\Delta$.)
#
# To prove it, put $u=(t-1)/\Delta$, so that the goal is $\gamma u\le\beta_t$. If $u\le1$, the prior alone is enough. Otherwise rounds $2,\dots,t-1$ hold some whole windows and at most $\Delta-1$ further rounds.
# So there are at least $u-1$ windows, and Eq. 1 gives $\beta_t\ge\lambda+\rho(u-1)$. In the two cases,

# %%
a, e, w = sp.symbols("a e w", nonnegative=True)
gamma, rho, u, Delta = sp.symbols("gamma rho u Delta", positive=True)
either = {lambda_min: gamma + a, rho: gamma + e}  # γ is the smaller

early = either | {u: 1 / (1 + w)}
recipe.step("if u ≤ 1", inequality(gamma * u, lambda_min, early))

rounds_before = 1 + w * Delta + (Delta - 1 - a)  # with w whole windows
enough = inequality(rounds_before / Delta - 1, w)
recipe.step("There are at least u − 1 windows", enough, show=False)

late = either | {u: 1 + w}
gained = lambda_min + rho * (u - 1)
recipe.step("if u ≥ 1", inequality(gamma * u, gained, late))

# %% [markdown]
# ## Lemma 6
#
# No direction of the posterior has a deviation above $v/\sqrt{\beta_t}$. The lemma adds these up, in units of $v$. We call its bound $S_n$.

# %%
lemma_6 = mt.get_bound("lemma-6")
lemma_6

# %% [markdown]
# By Eq. 1, a pull never lowers the least eigenvalue. So the prior gives one floor under $\beta_t$, and the assumption gives another. Call the higher one $\underline\beta_t=\max\{\lambda,4\vartheta(t-1)\}$.

# %%
prior_floor = Fact(
    "prior-floor",
    beta,
    ">=",
    lambda_min,
    source="Weyl's inequality",
    families=[PATHS],
    agents=TRUE_COVARIANCE,
)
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
page.state(prior_floor)
page.state(assumption_1)

# %% [markdown]
# The first round contributes $1/\sqrt\lambda$. For a later round put $j=t-1$, and use $\big(\sqrt j+\sqrt{j-1}\big)\big(\sqrt j-\sqrt{j-1}\big)=1$. (Our transcription has $a$ for $\vartheta$ in these lines.)

# %%
j = sp.Symbol("j", positive=True)
floor = sp.Symbol(r"\underline{\beta}_t", positive=True)
term = 1 / (2 * sqrt(theta * j))
assumed = {floor: 4 * theta * j + a}
lemma.step("the assumption", inequality(1 / sqrt(floor), term, assumed))

plus = sqrt(j) + sqrt(j - 1)
minus = sqrt(j) - sqrt(j - 1)
smaller = inequality(term, minus / sqrt(theta), {j: 1 + a}, strict=True)
lemma.step("since j − 1 < j", smaller)

# %% tags=["hide-input"]
# that step in two parts, and the sum by induction on n
lemma.step(
    "Each term is below a difference of roots",
    inequality(plus, 2 * sqrt(j), {j: 1 + a}, strict=True),
    identity(plus * minus, 1, {j: 1 + a}),
    show=False,
)
lemma.step(
    "The differences telescope to the printed sum, by induction on n",
    identity(S_n.definition.subs(n, 1), 1 / sqrt(lambda_min)),
    identity(
        S_n.definition.subs(n, n + 1) - S_n.definition,
        (sqrt(n) - sqrt(n - 1)) / sqrt(theta),
    ),
    show=False,
)

# %% [markdown]
# Over $j=1,\dots,n-1$ these differences telescope to $\sqrt{(n-1)/\vartheta}$.

# %%
root_sum = Fact(
    "root-sum",
    Rounds(1 / sqrt(beta_floor)),
    "<=",
    S_n,
    source="a telescoping sum",
    families=[SUMS],
)
page.state(root_sum, "With the first round,")

# %% [markdown]
# The last two facts together prove the lemma. They make no use of the prior mean, so we record the result for every agent that has the true covariance.

# %% tags=["hide-input"]
# the words of the box
not_strict = Fault(
    title="With one round, the two sides are equal",
    harm="slip",
    where="Appendix A, Lemma 6",
    printed="The sum is strictly less than $S_n$.",
    why=r"At $n=1$ both sides are $1/\sqrt\lambda$.",
    right=r"It is strictly less for $n\ge2$. With $\le$, as stated above, the lemma holds for every $n$, and no later proof needs more.",
)
S_1 = S_n.definition.subs({n: 1, lambda_min: 2})

# %%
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
chain = Chain(lemma, lemma_6, show=False)
chain.use("the two floors", assumption_1)
chain.use("the terms telescope", root_sum)
chain.close("This holds whatever the prior mean", width_sum)
chain.close("This is Lemma 6", lemma_6)
strict = exact(1 / sqrt(2), "<", S_1, what=r"with $\lambda=2$, the sum")
lemma.remark("The inequality is strict at n = 1", strict, fault=not_strict)

# %% [markdown]
# ## The width of one arm
#
# Later proofs need the uncertainty about one arm. The mean reward of an arm $b_i$ has posterior deviation $vs_i(t)$, where $s_i(t)=\sqrt{b_i^\top B(t)^{-1}b_i}$ is the arm's *width*. Write $\bar s_t$ for
# the largest width in round $t$. The Rayleigh quotient bounds it, which is Eq. 3, and then Lemma 6 bounds the sum of the widths, which is Eq. 4.

# %% tags=["hide-input"]
# the words of the box
lost_root = Fault(
    title="The first term lacks its root",
    harm="slip",
    where="Appendix A, Eq. 4",
    printed=r"$\sum_ts_i(t)<1/\lambda+\sqrt{(n-1)/\vartheta}$.",
    why=r"Take $n=1$, $b_i=1$ and $\lambda=4$.",
    right=r"$1/\sqrt\lambda$, as in Lemma 6 and in every later use. The slip may be our transcription's.",
)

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
lemma.step("This is the paper's Eq. 3", widest_arm, prior_floor, equation=3)
quarter = Rational(1, 4)
lemma.remark(
    "Eq. 4 holds without its root",
    exact(sqrt(quarter), "<=", quarter, what="the arm's width"),
    equation=4,
    fault=lost_root,
)

# %% [markdown]
# ## How large is the constant?
#
# The assumption can always be met, with $\vartheta=\lambda/(4(n-1))$, since $\beta_t\ge\lambda$. Often nothing much better is true. If the arms are the same in every round, and there are two or more dimensions,
# then pulling one arm for ever teaches nothing at right angles to it. So [with fixed arms](38-rates.py#Fixed-arms), $\vartheta\le\Lambda/(4(n-1))$. Even at that value $S_n$ grows like $2n/\sqrt\Lambda$.

# %%
best = lambda_max / (4 * (n - 1))
per_round = sp.Limit(S_n.definition.subs(theta, best) / n, n, oo)
linear = identity(per_round, 2 / sqrt(lambda_max))
lemma.remark("With fixed arms the bound is linear in n", linear, show=False)

# %% [markdown]
# Every regret bound in the paper is then at least linear in $n$. Before you rely on a rate of $\sqrt n$, [compute the constant for your own arms](61-regret-against-bounds.py#Bracketing-the-constant). One of our
# repairs [does without the assumption](83-without-assumption-1.py).
#
# ## The standard setting
#
# To test the paper's bounds fairly, we need a problem that meets all its hypotheses with a constant $\vartheta$. Ours has $d=2$ dimensions and $k=8$ arms of unit length. They lie in a narrow fan about one
# axis in odd rounds, and about the other in even rounds, so any two successive pulls span the plane. There are $m=20$ tasks of $n=200$ rounds, with noise $v=0.5$. The meta-prior is centred, and its covariance does not
# commute with the tasks'. Every simulation in the audit uses this problem, unless it is a counterexample. Its file is `paper/experiments/assumption-1.toml`.

# %% tags=["hide-input"]
# the runs, and their least eigenvalues
experiment = page.experiment("assumption-1").replace(
    tasks=1, agents=["OracleTS"]
)
values = nb.symbol_values(experiment)
chain.measure(experiment, "OracleTS")
pulled = nb.trace(experiment, pulls=True)["pulled"].squeeze().values

B_1 = values["v"] ** 2 * np.linalg.inv(experiment.model.task_cov)
outer = pulled[..., :, None] * pulled[..., None, :]
beta_t = np.linalg.eigvalsh(B_1 + outer.cumsum(axis=1) - outer)[..., 0]
rounds = np.arange(1, experiment.rounds + 1)
arms = experiment.arms.vectors * 100  # the two fans, for 200 rounds
by_recipe = mt.theta_range(arms, np.linalg.inv(B_1)).recipe
sums = (beta_t**-0.5).cumsum(axis=1)

# %%
ratio = lemma_6(**values) / sums[:, -1].mean()
page.say(rf"""
It has $\lambda={number(values["lambda_min"])}$ and $\Lambda={number(values["lambda_max"])}$. We use $\vartheta={number(values["theta"])}$, the best value that we can certify, and the paper's recipe
gives ${number(by_recipe)}$. Lemma 6 is then {number(ratio)} times the true sum.
""")

# %%
recipe.simulation(
    "Every run meets Assumption 1 with the recipe's ϑ",
    nb.numeric((4 * by_recipe * (rounds - 1) / beta_t).max(), 1),
    show="words",
)
lemma.simulation(
    "In every run the sum is below Lemma 6's bound",
    nb.numeric(sums[:, -1].max(), lemma_6(**values)),
    show="words",
)

# %% tags=["hide-input"]
# the figure
drawing, axes = plots.figure()
bound = [lemma_6(**values | {"n": t}) for t in rounds]
plots.against_bounds(
    axes, rounds, nb.estimate(sums), "OracleTS", {"Lemma 6": bound}
)
axes.set(
    xlabel="rounds", ylabel=r"sum of $1/\sqrt{\beta_t}$", yscale="linear"
)
axes.legend()
page.figure(
    drawing,
    "lemma-6",
    f"The sum in Lemma 6 and its bound, over {experiment.runs} runs of the standard setting.",
    alt="Two curves that grow like a square root, the bound above the simulated sum.",
)

# %%
page.verdicts(recipe, lemma)
