# %% [markdown]
# # Figure 2d: sequential bandits

# %% tags=["parameters", "slow"]
profile = "full"
changes = ""  # such as "model.dim=10; rounds=50"
seed = None

# %% tags=["hide-input"]
import itertools

import numpy as np
from numpy.linalg import inv
from numpy.testing import assert_allclose

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, number, plots, statements

page = nb.Page(profile, changes, seed)
claim = Claim("algorithm-3")

# %% [markdown]
# ## The experiment
#
# In Section V-C an arm is put together in $p$ stages, as a meal is from its courses. In each round the agent picks one arm from each stage. A map $\Gamma$ combines their contexts into one vector $b$, which earns the reward $\mathcal N(b^\top\mu,v^2)$.
# Every agent picks by [Algorithm 3](#Algorithm-3), which settles one stage at a time.

# %%
experiment = page.experiment("figure-2d")
runs = page.runs("figure-2d", 1000, 30)
many = nb.trace(experiment.replace(runs=runs))
regret = many["regret"]

# %% tags=["hide-input"]
# the figure
drawing = plots.regret_figure(regret.head(run=experiment.runs))
drawing.set_size_inches(6.4, 3.0)
page.figure(
    drawing,
    "figure-2d",
    f"Our run of Figure 2d's experiment, with {statements.sizes(experiment)}. The curves are means of {min(experiment.runs, runs):,} runs, with 95% bands. The panel of excesses leaves out TS. AdaTS is our addition.",
    alt="Cumulative regret on sequential bandits. All five curves are nearly the same straight line; the excess panel separates them.",
)

# %% [markdown]
# The paper takes three stages, of 20, 15 and 5 arms, and its $\Gamma$ multiplies the contexts entry by entry. It does not say what regret is measured against. We take the best of all combinations of arms.
#
# ## What the paper reports
#
# We test the paper's text [as for Figure 2a](21-figure-2a.py#What-the-paper-reports). A statement is true if its difference is positive.

# %%
said = statements.about_figure_2(many)
page.table(statement.row() for statement in said.values())

Claim("beats-meta-ts").simulation(
    "Meta-TSLB has less regret than Meta-TS in Figure 2d",
    nb.mean_at_most(-said["meta_ts"].samples, 0),
    if_false="Meta-TSLB has more regret than Meta-TS here",
    show=False,
)

# %% [markdown]
# Here is each agent's regret over all the tasks, from the same runs, with 95% intervals.

# %%
page.table(statements.total_rows(regret))

# %% [markdown]
# ## Algorithm 3
#
# The worth of an arm in one stage depends on the later stages, which are not yet chosen. The paper supposes that they will be chosen as in the last round.
#
# > **Algorithm 3 (Thompson sampling in stages).** Input: a prior mean $\hat\mu$, its precision $B$, the noise $v$, and the map $\Gamma$.
# >
# > 1. Hold the first arm of every stage.
# > 2. In each round $t=1,\dots,n$:
# >    1. Draw $\tilde\mu\sim\mathcal N(\hat\mu,v^2B^{-1})$.
# >    2. For each stage $i=1,\dots,p$ in turn, keep the other stages' arms, and hold the arm of stage $i$ that makes $b^\top\tilde\mu$ largest. Here $b$ is $\Gamma$ of the held arms' contexts.
# >    3. Pull the held arms, and see the reward.
# >    4. Update $\hat\mu$ and $B$ with $b$ and that reward, as [Algorithm 1](11-thompson-sampling.py#The-loop) does.


# %%
def sweep(stages, held, draw):
    held = list(held)
    for i, arms in enumerate(stages):
        parts = [x[arm] for x, arm in zip(stages, held, strict=True)]
        others = np.prod(parts[:i] + parts[i + 1 :], axis=0)
        held[i] = np.argmax((arms * others) @ draw)
    return tuple(held), arms[held[-1]] * others


def thompson_in_stages(mean, B, v, offers, pull):
    y, held = B @ mean, [0] * len(offers[0])
    for t, stages in enumerate(offers, 1):
        z = np.random.default_rng(t).normal(size=len(mean))
        draw = mean + v * np.linalg.cholesky(inv(B)) @ z
        held, b = sweep(stages, held, draw)
        r = pull(b)
        B, y = B + np.outer(b, b), y + r * b
        mean = inv(B) @ y
        yield held, r, mean, B


# %% [markdown]
# An arm is held by its number, and brings this round's context. That follows the paper's pseudocode; its prose speaks of last round's contexts instead.
# On a task of 100 rounds, with $v=0.5$ and a correlated prior, our library has the same posterior as these steps, and picks the same arms from the same draws.

# %% tags=["hide-input"]
# the comparison with the library
world = np.random.default_rng(0)
counts = [20, 15, 5]
v, Sigma = 0.5, np.array([[4.0, 1.5], [1.5, 2.0]])
truth = world.multivariate_normal([0, 0], v**2 * Sigma)
offers = [
    [world.uniform(-1, 1, (count, 2)) for count in counts]
    for _ in range(100)
]
played = thompson_in_stages(
    np.zeros(2), inv(Sigma), v, offers, lambda b: world.normal(b @ truth, v)
)

task = mt.ThompsonSampling(mt.Gaussian([0, 0], v**2 * Sigma), v)
chosen = None
for t, (held, r, mean, B) in enumerate(played, 1):
    # A fresh agent draws with the Cholesky root, as the plain loop does.
    belief = mt.Gaussian(task.posterior.mean, task.posterior.cov)
    fresh = mt.ThompsonSampling(belief, v, seed=t)
    chosen, context = fresh.select_stages(offers[t - 1], chosen)
    assert chosen == held
    task.update(context, r)
    assert_allclose(task.posterior.mean, mean)
    assert_allclose(task.posterior.cov, v**2 * inv(B))

# %% [markdown]
# ## What the search costs
#
# One pass through the stages, or *sweep*, need not find the best combination, even for an agent that knows $\mu$.

# %%
rng = np.random.default_rng(0)
stages = [rng.uniform(0, 50, (count, 5)) for count in counts]
mu = rng.normal(size=5)

knowing = mt.ThompsonSampling(mt.Gaussian(mu, 1e-20), 0.2, seed=0)
chosen, context = knowing.select_stages(stages, previous=(0, 0, 0))
held, b = sweep(stages, (0, 0, 0), mu)
assert chosen == held
claim.remark(
    "The library plays Γ of the chosen arms, as in the paper's Eq. 2",
    nb.agree(context, b),
    equation=2,
    show="words",
)

best = max((x * y * z) @ mu for x, y, z in itertools.product(*stages))

# %% tags=["hide-input"]
# the figure
drawing, axes = plots.figure(height=3.4)
arrow = {"arrowstyle": "->", "color": plots.RED, "shrinkA": 6, "shrinkB": 6}
path = []
for stage, (count, arm) in enumerate(zip(counts, chosen, strict=True)):
    heights = (count - 1) / 2 - np.arange(count)
    axes.plot(
        np.full(count, stage),
        heights,
        "o",
        color=plots.GREY,
        mfc="white",
        ms=6,
    )
    axes.plot(stage, heights[arm], "o", color=plots.RED, ms=8)
    axes.text(
        stage,
        max(counts) / 2 + 0.6,
        f"Stage {stage + 1}\n{count} arms",
        ha="center",
    )
    axes.text(stage, -max(counts) / 2 - 1.6, f"arm {arm + 1}", ha="center")
    path.append((stage, heights[arm]))
for start, end in zip(
    path, [*path[1:], (len(counts) - 0.3, 0)], strict=True
):
    axes.annotate("", end, start, arrowprops=arrow)
contexts = ", ".join(f"b_{i + 1}" for i in range(len(counts)))
text = (
    rf"$b=\Gamma({contexts})$"
    + "\n"
    + r"$r\sim\mathcal{N}(b^\top\mu,\,v^2)$"
)
box = {
    "boxstyle": "round,pad=0.5",
    "facecolor": "white",
    "edgecolor": plots.RED,
}
axes.text(len(counts) - 0.27, 0, text, va="center", bbox=box)
axes.set(
    xlim=(-0.4, len(counts) + 1),
    ylim=(-max(counts) / 2 - 2.5, max(counts) / 2 + 3),
)
axes.set_axis_off()
page.figure(
    drawing,
    "figure-1",
    rf"Our drawing in place of the paper's Figure 1: one sweep by an agent that knows $\mu$. The box is the paper's Eq. 2. This path earns {context @ mu / best:.0%} of the best combination's mean reward.",
    alt="Three columns of 20, 15 and 5 arms. Arrows join one arm from each and lead to the combined context and its reward.",
)

# %% [markdown]
# To see what this costs in the experiment, we run it again with tasks that do not vary, so that OracleTS knows each $\mu$ exactly. We double $\Sigma_Q$, to make up for the spread that the tasks have lost.

# %%
scales = {
    "model.task_cov_scale": 1e-20,
    "model.meta_cov_scale": 2 * experiment.model.meta_cov_scale,
}
certain = experiment.replace(scales, agents=["OracleTS"])
search_only = nb.estimate(
    mt.simulate(certain)["regret"].sum("task").squeeze()
)

# %%
total = nb.estimate(regret.sel(agent="MetaTSLB").sum("task"))
page.say(f"""
Over {certain.runs:,} runs, the search alone costs between {number(search_only.low)} and {number(search_only.high)}, with 95% confidence. Meta-TSLB's whole regret was {number(total.mean)}.
""")
page.comment(rf"""
So most of the regret comes from the search, which every agent pays for in every round. That is why the curves are straight, and so close together.
Uncertainty is soon gone: an entry of $b$ can reach {number(experiment.arms.high ** len(experiment.arms.counts or [1]))}, far above the noise, so a few rewards reveal $\mu$.
""")

# %% [markdown]
# ## Audit: what Algorithm 3 guarantees
#
# The paper claims no bound for Algorithm 3, and says itself that a stage's best arm cannot be determined. It claims only that one stage, with $\Gamma$ the identity, is an ordinary linear bandit. The algorithm should then be Algorithm 1.

# %% tags=["hide-input"]
# both algorithms, on the same arms and draws
prior = mt.Gaussian(np.zeros(5), 1)
plain, staged = (mt.ThompsonSampling(prior, 0.2, seed=0) for _ in range(2))
by_algorithm_1, by_algorithm_3 = [], []
for _ in range(200):
    arms = rng.normal(size=(20, 5))
    arm = plain.select(arms)
    by_algorithm_1.append(arm)
    by_algorithm_3.extend(staged.select_stages([arms])[0])
    for learner in (plain, staged):
        learner.update(arms[arm], arms[arm] @ mu)

# %%
claim.simulation(
    "With one stage, the two choose alike in each of 200 rounds",
    nb.agree(by_algorithm_1, by_algorithm_3),
)

# %% [markdown]
# One might hope that, when the arms stay the same, the sweeps reach the best combination in the end. The paper does not claim this, and it is false. Let two stages each offer the unit vectors $e_1$ and $e_2$, and let $\mu$ be near $(1,2)$.
# The agent starts at $(e_1,e_1)$, which earns about 1. Changing one stage alone makes $b=0$, so it does not reach $(e_2,e_2)$, which earns about 2.


# %%
def regret_in_round_200(seed):
    mu = rng.normal([1, 2], 0.1)
    task = mt.ThompsonSampling(mt.Gaussian([1, 2], 0.01), 0.1, seed)
    for _ in range(200):
        _, b = task.select_stages([np.eye(2), np.eye(2)])
        task.update(b, rng.normal(b @ mu, 0.1))
    return mu.max() - b @ mu


claim.remark(
    "Our stronger claim: the regret in round 200 is below 0.1",
    nb.mean_at_most([regret_in_round_200(i) for i in range(20)], 0.1),
    if_false="The regret of round 200 has not fallen",
)

# %%
lead = said["meta_ts"]
page.quote(verdict=lead.verdict, gap=lead.found, total=total)
page.quote(search=search_only)
page.summary(f"""
Does Meta-TSLB still beat Meta-TS when an arm is put together in stages? {statements.lead(regret)}
The verdict on “Beats Meta-TS” needs that lead in all four panels of Figure 2.
""")
page.verdicts(claim)
