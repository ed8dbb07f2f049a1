# %% [markdown]
# # Figure 3: when the tasks move

# %% tags=["parameters", "slow"]
profile = "full"
changes = ""  # such as "model.dim=10; rounds=50"
seed = None

# %% tags=["hide-input"]
from collections import Counter

import numpy as np
import sympy as sp
from sympy import Rational, erfc, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Claim,
    exact,
    identity,
    number,
    plots,
    statements,
)
from metats.notebook.notation import d, delta, lambda_min, lambda_Q, m, s, v

page = nb.Page(profile, changes, seed)
claim = Claim("generalization")
threshold = Claim("shift-threshold")

# %% [markdown]
# ## The experiment
#
# Tastes change. The paper's last experiment begins as [its first](21-figure-2a.py#The-experiment) does, and the agent ends those tasks with a meta-posterior $Q'$. Then the tasks' mean shifts from $\mu_*$ to $\mu_*+\varepsilon$,
# and the agent plays on with $Q'$ as its meta-prior.
#
# The paper says that $\varepsilon$ is random, and gives only its length. We draw a uniform direction in each run, and tell OracleTS the new mean. We add two agents: AdaTS, and a Meta-TSLB that is told when the shift comes, discards $Q'$, and restarts from the first meta-prior, $Q$.

# %%
experiment = page.experiment("figure-3")
runs = page.runs("figure-3", 400, 100)
regret = mt.simulate(experiment.replace(runs=runs))["regret"]

before = experiment.shift.after
after = regret.sel(task=slice(before + 1, None))
after = after.rename({"shift.norm": "norm"})
after["task"] = after["task"] - before
norms = after["norm"].values.tolist()

# %% tags=["hide-input"]
# the figure
drawing, panels = plots.figure(2, len(norms), height=1.7, sharex=True)
for row, norm in zip(panels, norms, strict=True):
    plots.regret_panels(row, after.sel(norm=norm).head(run=experiment.runs))
    for axes, name in zip(row, ["regret so far", "excess"], strict=True):
        title = rf"$\|\varepsilon\| = {norm}$"
        axes.set(title=title, xlabel="", ylabel=name)
for axes in panels[-1]:
    axes.set_xlabel("task after the shift")
plots.legend_below(drawing, 3)
page.figure(
    drawing,
    "figure-3",
    f"Our run of Figure 3's experiment, with {statements.sizes(experiment)}. The shift comes after task {before}. The curves are means of {min(experiment.runs, runs):,} runs, with 95% bands. "
    "The excess is over OracleTS, and its panels leave out TS.",
    alt="Four rows of regret curves for shifts of norm 0, 1, 3 and 6. The larger the shift, the further the meta-learners fall behind OracleTS and the restarted agent.",
)

# %% [markdown]
# ## What the paper reports
#
# Its text says that both meta-learners rival OracleTS when nothing moves, that they are comparable with each other, and that after a larger shift they do well again once they have seen several tasks. These are words, so we must choose numbers for them.
#
# - Two agents are *close* if the larger regret is within 10% of the smaller. The difference is 1.1 times the smaller, less the larger.
# - An agent *recovers* if it beats TS over the last five tasks. That is a low bar, since TS keeps the prior that it had before the shift.
# - It *improves* if its excess over OracleTS is less in the last five tasks than in the first five after the shift.


# %%
def close(regret, *agents):
    totals = [regret.sel(agent=x).sum("task") for x in agents]
    smaller, larger = sorted(totals, key=lambda x: float(x.mean()))
    return statements.Statement(
        "They are close", "1.1 × smaller − larger", 1.1 * smaller - larger
    )


said = {}
for norm in norms:
    at = after.sel(norm=norm)
    said["The two are close", norm] = close(at, "MetaTSLB", "MetaTS")
    for agent in ("MetaTSLB", "MetaTS"):
        name = plots.label(agent)
        if norm:
            late = statements.beats(at.tail(task=5), agent, "TS")
            said[f"{name} recovers", norm] = late
        else:
            near = close(at, agent, "OracleTS")
            said[f"{name} is close to OracleTS", norm] = near
    if norm:
        fall = statements.approaches_oracle(at, "MetaTSLB")
        said["Meta-TSLB improves", norm] = fall

# %% tags=["hide-input"]
# the table
rows = {}
for (words, norm), statement in said.items():
    row = rows.setdefault(words, {"Statement": words})
    row[f"‖ε‖ = {norm}"] = statement.row()["Mean, 99.9%"]
page.table(rows.values())

# %%
counts = Counter(statement.verdict for statement in said.values())
if len(counts) == 1:
    tally = f"Each of the {len(said)} statements **{next(iter(counts))}**."
else:
    tally = " ".join(
        f"For {count} of the {len(said)}, the statement **{verdict}**."
        for verdict, count in counts.items()
    )
page.say(
    f"Each entry is a difference that is positive if its statement is true, with a 99.9% interval from {runs:,} runs. {tally}"
)

# %% [markdown]
# ## Is the old meta-posterior worth keeping?
#
# This comparison is ours. The table has the regret after the shift, with 95% intervals. The last column is positive if keeping $Q'$ costs more than restarting.

# %%
totals = after.sum("task")
keeping = totals.sel(agent="MetaTSLB")
cost = keeping - totals.sel(agent="MetaTSLB, restarted")

# %% tags=["hide-input"]
# the table
columns = {
    "OracleTS": totals.sel(agent="OracleTS"),
    "Meta-TSLB, keeping Q′": keeping,
    "Keeping − restarting": cost,
}
page.table(
    {"‖ε‖": norm}
    | {name: nb.estimate(x.sel(norm=norm)) for name, x in columns.items()}
    for norm in norms
)
smallest = min((norm for norm in norms if norm), default=0)

# %%
page.comment(rf"""
Keeping $Q'$ helps if nothing moves, but already at $\lVert\varepsilon\rVert={smallest}$ it is better to restart. The agents do improve, as the paper says, but slowly, because Lemma 1 never forgets. After as many new tasks as old ones,
half of its evidence is still from before the shift, and so its estimate has covered only about half of the distance. OracleTS itself gains from a shift, since a long mean makes the best arm plain.
""")

# %% [markdown]
# The paper says that the meta-posterior approaches $\mathcal N(\mu_*+\varepsilon,v^2\Sigma_*)$. Strictly, it is the prior given to each task that does so; the meta-posterior shrinks to a point.
#
# ## Audit: the generalization inequality
#
# Section VI ends with two claims, which rest on [Lemma 4](35-lemma-4.py) and [Theorem 1](36-theorem-1.py) and are best read after them. From here on, $m$ counts the tasks before the shift, and as many come after it.
#
# **The first claim** is that in every new task, the error of the estimate is at most $\lVert\varepsilon\rVert$ plus Lemma 4's radius for task $m$. In the first new task the estimate is $\mu_{Q'}$, the mean of $Q'$, and the claim follows from that lemma.


# %% tags=["hide-input"]
# how the two sides are measured
def error_and_shift(rng, d, scale):
    error, shift = rng.normal(size=d), scale * rng.normal(size=d)
    return {
        "moved": np.linalg.norm(error - shift),
        "unmoved": np.linalg.norm(error),
        "shift_length": np.linalg.norm(shift),
    }


pairs = nb.Family(
    "random errors and shifts",
    error_and_shift,
    {"d": (1, 5), "scale": (0.01, 100.0)},
)
moved = nb.quantity("moved", r"\lVert\mu_{Q'}-(\mu_*+\varepsilon)\rVert")
unmoved = nb.quantity("unmoved", r"\lVert\mu_{Q'}-\mu_*\rVert")
length = nb.quantity("shift_length", r"\lVert\varepsilon\rVert")

# %%
triangle = nb.Fact(
    "error-after-shift",
    moved,
    "<=",
    unmoved + length,
    source="the triangle inequality",
    families=[pairs],
)
page.state(
    triangle, "By the triangle inequality, a shift adds at most its length."
)
claim.step("The first new task", triangle, uses=["lemma-4"], show=False)

# %% [markdown]
# The paper gives no argument for the later tasks. We tried to follow the shift through Lemma 1, which leaves $\Sigma_{Q,s}\Sigma_{Q'}^{-1}\varepsilon$ of it in the error of new task $s$. But that vector can be longer than $\varepsilon$
# when the two matrices do not commute. Let $\Sigma_{Q'}^{-1}=\operatorname{diag}(100,1)$, let the new tasks add $5ww^\top$ to it with $w=(1,3)$, and take $\varepsilon=(1,0)$.

# %%
old, direction = sp.diag(100, 1), sp.Matrix([1, 3])
new = old + 5 * direction * direction.T
left = new.inv() * old * sp.Matrix([1, 0])
claim.remark(
    "Our argument: what is left of the shift is no longer than it",
    exact(left.norm() ** 2, "<=", 1, what="its squared length"),
    if_false="What is left of the shift has grown",
)

# %% [markdown]
# In any case, Lemma 4's own counterexample applies, with $\varepsilon=0$. This is no new fault, and it says nothing against Figure 3. The paper gives no probability, so we allow a chance $\delta$ of failure in each of the $2m$ tasks.
# Each old task has one weak pull, which adds $1/101$ to the precision.

# %% tags=["hide-input"]
# the instance
lemma_4 = mt.get_bound("lemma-4")
point = {lambda_Q: 1, lambda_min: 1, v: 1, d: 1, m: 50, s: 50}
point[delta] = Rational(1, 1000)
weak = nb.fixed_arms_experiment(
    [[0.1], [-0.1]], m=50, n=1, v=1, Sigma_star=1
)

# %%
variance = 1 / (1 + 50 * Rational(1, 101))
chance = erfc(lemma_4.formula().subs(point) / sqrt(2 * variance))
what = "the chance that the error exceeds the radius"
claim.witness(
    "The failures are that rare after fifty weak tasks",
    nb.meets(lemma_4, point, weak),
    exact(chance, "<=", 100 * point[delta], what=what),
    if_false="The first claim fails after fifty weak tasks",
)

# %% [markdown]
# **The second claim** is that after a small shift, the regret's *bound* is smaller from $Q'$ than from $Q$. Theorem 1's bound grows with the sum of the tasks' errors. Its proof bounds Lemma 4's radius in task $s$ by $v\,(c^{(s-1)/2}u_2+u_3)$,
# where $c=7/8$ and $u_2$ and $u_3$ are [its constants](36-theorem-1.py#The-statement), and it takes $4\log m$ for the sum of the powers of $c$. From $Q'$ we use the first claim, with the radius of task $m+1$, since $Q'=Q_{m+1}$. The two sums are then
#
# $$
# \begin{aligned}
# \text{from }Q:\quad&v\,(4u_2\log m+mu_3),\\
# \text{from }Q':\quad&m\lVert\varepsilon\rVert+mv\,(c^{m/2}u_2+u_3).
# \end{aligned}
# $$

# %%
u_2, u_3, a = sp.symbols("u_2 u_3 a", positive=True)
rate = nb.definition(lemma_4, "rate")
decayed = rate ** (m / 2)

from_Q = v * (4 * log(m) * u_2 + m * u_3)
from_Q_prime = m * length + m * v * (decayed * u_2 + u_3)
printed = v * (4 * log(m) - m * decayed) * u_2 - m * length
threshold.step(
    "Their difference is the one that the paper prints",
    identity(from_Q - from_Q_prime, printed),
    uses=["generalization", "theorem-1"],
    show="words",
)

# %% [markdown]
# The paper's threshold for a small shift is $v\,\big(4\log(m)/m-c^{m/2}\big)u_2$. At the threshold itself the two sums are equal, so its inequality must be strict.

# %%
limit = v * (4 * log(m) / m - decayed) * u_2
threshold.step(
    "Below the threshold, the sum from $Q'$ is the smaller",
    identity(from_Q - from_Q_prime, m * a, {length: limit - a}),
    show="words",
)

# %% [markdown]
# The threshold is positive if $mc^{m/2}<4\log m$. We check that directly for $m=2$, 3 and 4. Beyond that, it is enough that $4\log5$ exceeds the left side's peak, which we find by setting its derivative to zero.


# %% tags=["hide-input"]
# how the two sides are measured
def decay(rng, m, rate):
    return {"decayed": m * rate ** (m / 2), "m": m, "rate": rate}


decays = nb.Family(
    "rates and numbers of tasks",
    decay,
    {"m": (1, 200), "rate": (0.3, 0.99)},
)
c = nb.quantity("rate", "c")

# %%
peak = nb.Fact(
    "peak-of-decay",
    nb.quantity("decayed", r"m\,c^{m/2}"),
    "<=",
    2 / (sp.E * log(1 / c)),
    source="setting the derivative to zero",
    families=[decays],
)
page.state(peak, "For $0<c<1$ and every $m$,")

sides = [((m * decayed).subs(m, x), 4 * log(x)) for x in (2, 3, 4)]
sides.append((peak.right.subs(c, rate), 4 * log(5)))
below = [exact(x, "<", y, show=False) for x, y in sides]
threshold.step(r"The threshold is positive for $m\ge2$", *below, peak)

# %% [markdown]
# So the algebra is right, but it inherits the faults of the first claim and of Theorem 1. Nor can we test the claim itself, since the paper never writes out the bound from $Q'$. As we reconstruct that bound, the sum is multiplied by
# a factor that contains $u_1$, the limit on $\lVert\mu_*\rVert$. Comparing the sums alone leaves this factor out.

# %%
theorem_1 = mt.get_bound("theorem-1")
u_1 = nb.definition(theorem_1, "u1").subs(lemma_4.constants)
mu_Q_norm, epsilon = nb.symbols("mu_Q_norm epsilon")
threshold.remark(
    "Our reconstruction: the shift leaves $u_1$ unchanged",
    identity(u_1.subs(mu_Q_norm, mu_Q_norm + epsilon), u_1),
    if_false="The shift makes $u_1$ larger",
)

# %% [markdown]
# A smaller bound need not mean a smaller regret, and the paper does not say that it does. Take arms $\pm1$, $v=\Sigma_Q=1$, $\Sigma_*=0.01$, $m=20$, $n=200$ and $\delta=0.001$.

# %% tags=["hide-input"]
# the threshold, and the two agents
paper_u_2 = sqrt((1 - nb.definition(lemma_4, "floor") / 100) * log(2000))
largest_shift = limit.subs({v: 1, m: 20, u_2: paper_u_2})
assert largest_shift > 0.9
shifted = nb.fixed_arms_experiment(
    [[1], [-1]],
    m=40,
    n=200,
    v=1,
    Sigma_star=0.01,
    runs=200,
    shift={"after": 20, "norm": 0.9},
    agents=["restarted", "MetaTSLB"],
    agent={"restarted": {"rule": "MetaTSLB", "restart_at_shift": True}},
)

# %%
page.say(
    f"The threshold is then {number(largest_shift)}. We shift by 0.9, and measure the regret of keeping $Q'$ less that of restarting."
)

# %%
late = mt.simulate(shifted)["regret"].tail(task=20).sum("task")
extra = late.sel(agent="MetaTSLB") - late.sel(agent="restarted")
threshold.remark(
    "Our stronger claim: keeping Q′ costs no more than restarting",
    nb.mean_at_most(extra, 0),
    if_false="Keeping $Q'$ costs more, even below the threshold",
)

# %%
rivals = said["Meta-TSLB is close to OracleTS", 0].verdict
recovers = said["Meta-TSLB recovers", max(norms)].verdict
extra_cost = nb.estimate(cost.sel(norm=smallest))
page.quote(rivals=rivals, recovers=recovers, keeping=extra_cost)
page.summary(rf"""
What if the average task changes after the agent has learned it? The paper's text reports that Meta-TSLB rivals OracleTS when nothing moves, which **{rivals}**.
It also reports that the agent does well again after a large shift. In the modest sense of beating TS, that **{recovers}**. We also ask whether it would do better to [start again](#Is-the-old-meta-posterior-worth-keeping?).
""")

# %%
page.verdicts(claim, threshold)
