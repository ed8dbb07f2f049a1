# %% [markdown]
# # Is the finding robust?

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
from itertools import takewhile

import numpy as np
import pandas as pd

import metats as mt
import metats.notebook as nb
from metats.notebook import number, plots, statements

page = nb.Page(profile)

# %% [markdown]
# ## Greedy and UCB
#
# An agent is a prior together with a *policy*, its way of choosing an arm from the posterior. All the paper's agents use Thompson sampling. We try two other policies. *Greedy* pulls the best arm for the posterior's mean, and so never
# explores on purpose. *UCB*, for “upper confidence bound”, first adds two posterior deviations to each arm's mean reward. Ties are broken at random; greedy meets one at once, since $\mu_Q=0$ makes all arms look alike.
#
# We play them on [Figure 2a's problem](21-figure-2a.py#The-experiment), and on the same model with $d$ *fixed arms*, where arm $i$ earns coordinate $i$ of $\mu$.

# %%
figure_2a = page.experiment("figure-2a")
others = {
    f"{rule}, {name}": {"rule": rule, "policy": name.lower()}
    for name in ("greedy", "UCB")
    for rule in ("MetaTSLB", "AdaTS")
}
contest = figure_2a.replace(
    agents=["OracleTS", "MetaTS", "MetaTSLB", "AdaTS", *others],
    agent=others,
    runs=page.size(1000, 200),
)
totals = mt.simulate(contest)["regret"].sum("task")

basis = contest.replace(arms={"kind": "basis"})
on_fixed = mt.simulate(basis)["regret"].sum("task")

# %% tags=["hide-input"]
# the regret of each round
looks = {
    "MetaTSLB": ("Thompson sampling", plots.RED, "-"),
    "MetaTSLB, greedy": ("greedy", plots.BLUE, "--"),
    "MetaTSLB, UCB": ("UCB", plots.GREY, ":"),
}
few = contest.replace(agents=list(looks), runs=page.size(200, 50))
few_fixed = few.replace(arms={"kind": "basis"}, runs=page.size(400, 50))
by_round, fixed_by_round = (
    mt.simulate(x, record=["round"])["round_regret"].mean("task")
    for x in (few, few_fixed)
)

drawing, (left, right) = plots.figure(2, height=3.0)
panels = {left: by_round.head(round=10), right: fixed_by_round}
for axes, values in panels.items():
    for agent, (name, colour, dashes) in looks.items():
        found = nb.estimate(values.sel(agent=agent))
        look = {"label": name, "color": colour, "linestyle": dashes}
        plots.band(axes, values["round"], found, **look)
    axes.set_xlabel("round")
left.set(
    title="New arms in each round",
    ylabel="regret in the round",
    xticks=range(1, 11),
)
right.set(title="Fixed arms", xscale="log", yscale="log")
plots.legend_below(drawing)
page.figure(
    drawing,
    "regret-by-round",
    f"Three policies, each with Meta-TSLB's prior. The curves are means over the tasks, with 95% bands from {few.runs} runs on Figure 2a's arms and {few_fixed.runs} on fixed arms.",
    alt="On Figure 2a all regret vanishes after the fifth round, and greedy is lowest before that. With fixed arms, greedy's regret levels off while the others' keeps falling.",
)
early = nb.ratio_of_means(
    by_round[0, :, :5].sum("round"), by_round[0].sum("round")
)

# %%
page.say(f"""
The table has each agent's total regret over {contest.runs:,} runs, and its difference from Meta-TSLB's within a run, with 95% intervals.
""")


# %% tags=["hide-input"]
# the table
def row(agent):
    entries = {"Agent": plots.label(agent)}
    for name, x in {"Figure 2a": totals, "Fixed arms": on_fixed}.items():
        own = x.sel(agent=agent)
        entries[name] = nb.estimate(own)
        difference = own - x.sel(agent="MetaTSLB")
        entries[f"{name}, difference"] = nb.estimate(difference)
    return entries


ranked = totals["agent"].sortby(totals.mean("run"))
page.table(map(row, ranked.values.tolist()))

# %% [markdown]
# The paper does not claim to beat these policies, and its comparison of the two meta-learners stands on both problems. But the choice of policy can matter far more than the choice of meta-learner.
#
# ### Why greedy wins on Figure 2a

# %%
page.say(rf"""
The contexts are long and the noise is small, so each pull reveals one direction of $\mu$ almost exactly. The arms are new in every round, so five pulls reveal all five directions, whichever arms are chosen.
Those first five rounds carry {early.mean:.0%} of Meta-TSLB's regret.
""")

# %% [markdown]
# Exploring is therefore free. The random draw of Thompson sampling buys almost nothing, and adds to the error of those first choices. [Bastani et al. (2021)](../paper/references.bib#bastani2021) study this effect of varied contexts.
#
# ### Where greedy loses
#
# With the same arms in every round, greedy can settle on a poor arm and never find out, so its regret in a round stops falling. These arms are the Gaussian bandit of [Kveton et al. (2021)](../paper/references.bib#kveton2021), with whose
# rate the paper compares its own. They do not meet its Assumption 1 with a constant $\vartheta$, so [that rate does not apply](38-rates.py#Fixed-arms) to them.
#
# ## Does the lead over Meta-TS survive?
#
# Each row changes one thing in Figure 2a: the dimension $d$, the noise $v$, the number $k$ of arms, the seed or the contexts. The paper's covariances are $v^2\Sigma$, so a change of $v$ alone would only change the units.
# The rows for $v$ therefore keep $v^2\Sigma$ as it was.


# %%
def with_noise(v):
    return {
        "model.noise_sd": v,
        "model.meta_cov_scale": (0.2 / v) ** 2,
        "model.task_cov_scale": (0.2 / v) ** 2,
    }


trials = {
    "None": {},
    "$d=2$": {"model.dim": 2},
    "$d=10$": {"model.dim": 10},
    "$v=2$": with_noise(2),
    "$v=20$": with_noise(20),
    "$k=2$": {"arms.count": 2},
    "$k=100$": {"arms.count": 100},
    "Seed 1": {"seed": 1},
    "Seed 2": {"seed": 2},
    "Contexts centred on zero": {"arms.low": -25, "arms.high": 25},
    "Contexts not shared by tasks": {"arms.redraw": "always"},
    "Contexts fixed within a task": {"arms.redraw": "task"},
}
pair = figure_2a.replace(
    agents=["MetaTS", "MetaTSLB"], runs=page.size(400, 50)
)
played = {
    name: mt.simulate(pair.replace(change))["regret"]
    for name, change in trials.items()
}

# %% tags=["hide-input"]
# the table
leads = {
    name: statements.beats(x, "MetaTSLB", "MetaTS").found
    for name, x in played.items()
}
page.table(
    {
        "Change": name,
        "Meta-TSLB's regret": nb.estimate(
            played[name].sel(agent="MetaTSLB").sum("task")
        ),
        "Meta-TS − Meta-TSLB": lead,
    }
    for name, lead in leads.items()
)
changed = [lead for name, lead in leads.items() if name != "None"]
ahead = sum(lead.low > 0 for lead in changed)
behind = sum(lead.high < 0 for lead in changed)

# %%
page.say(f"""
Each row has {pair.runs} runs. The difference's interval lies above zero after {ahead} of the {len(changed)} changes, and below it after {behind or "none"}.
These are 95% intervals, with no allowance for making several comparisons.
""")

# %% [markdown]
# ## A less tidy world
#
# The paper's noise is normal, its arms are spread evenly over a box, and its tasks keep one mean $\mu_*$. We give up each of these in turn, and tell the agents nothing.
#
# - *Heavy tails.* The noise is Student's $t$ with 3 degrees of freedom, scaled to the same deviation $v$. Figure 2a's noise is tiny beside its rewards, so we also try $v=20$.
# - *A pool.* Each round offers $k$ of the same 200 arms, which lie in four clusters, as the items of a catalogue might.
# - *Drift.* After every task, $\mu_*$ takes a step of a fixed length in a new random direction. We also try this on the fixed arms, where an agent must explore,
#   and on those arms with *close tasks*, which scatter a tenth as far about $\mu_*$.
#
# Can meta-learning be worse than none? We add two agents that learn nothing from earlier tasks. TS keeps the prior that was right before the first task.
# *Vague TS* does not trust even that, and takes the meta-prior to be a hundred times as wide.

# %%
rng = np.random.default_rng(0)
centres = rng.uniform(0, 50, (4, figure_2a.model.dim))
items = rng.normal(centres.repeat(50, axis=0), 5)
pool = {"kind": "pool", "vectors": items, "count": figure_2a.arms.count}

heavy = {"model.noise_df": 3}
worlds = {
    "Figure 2a": {},
    "Heavy tails": heavy,
    "$v=20$": with_noise(20),
    "$v=20$, heavy tails": with_noise(20) | heavy,
    "A pool": {"arms": pool},
}
steps = [0.1, 0.3, 1, 3]
fixed = {"arms": {"kind": "basis"}}
problems = {
    "Figure 2a": {},
    "Fixed arms": fixed,
    "Close tasks": fixed | {"model.task_cov_scale": 0.1**2},
}
for problem, change in problems.items():
    for step in steps:
        drift = {"shift": {"every": 1, "norm": step}}
        worlds[f"{problem}, steps of {step}"] = change | drift

rivals = ["MetaTS", "TS", "Vague TS"]
untidy = pair.replace(
    agents=["MetaTSLB", *rivals],
    agent={"Vague TS": {"rule": "TS", "meta_cov_scale": 100**2}},
    runs=page.size(300, 50),
)
in_world = {
    name: mt.simulate(untidy.replace(change))["regret"].sum("task")
    for name, change in worlds.items()
}

# %%
page.say(f"""
The table has Meta-TSLB's total regret over {untidy.runs} runs, and by how much each rival's exceeds it within a run, with 95% intervals.
""")

# %% tags=["hide-input"]
# the table
excess = {
    (name, rival): nb.estimate(x.sel(agent=rival) - x.sel(agent="MetaTSLB"))
    for name, x in in_world.items()
    for rival in rivals
}
page.table(
    {"World": name, "Meta-TSLB": nb.estimate(x.sel(agent="MetaTSLB"))}
    | {f"{plots.label(r)}, excess": excess[name, r] for r in rivals}
    for name, x in in_world.items()
)

# %%
drifting = [name for name in worlds if "steps" in name]
still = [name for name in worlds if name not in [*drifting, "Figure 2a"]]
leads_still = sum(excess[name, "MetaTS"].low > 0 for name in still)
leads_drifting = sum(excess[name, "MetaTS"].low > 0 for name in drifting)
reversals = sum(excess[name, "MetaTS"].high < 0 for name in drifting)


def against(problem, rival):
    """In words, how large a step Meta-TSLB's lead can bear."""
    found = {x: excess[f"{problem}, steps of {x}", rival] for x in steps}
    ahead = list(takewhile(lambda x: found[x].low > 0, steps))
    behind = [x for x in steps if found[x].high < 0]
    name = plots.label(rival)
    if ahead == steps:
        return f"leads {name} at all these steps"
    if behind:
        return f"first trails {name} at steps of {behind[0]}"
    return f"never trails {name}, but does not always lead it"


def against_both(problem):
    return f"{against(problem, 'TS')}, and {against(problem, 'Vague TS')}"


drawn = nb.trace(pair.replace(agents=["TS"], rounds=1))
squares = ((drawn["mu"] - drawn["mu_star"]) ** 2).sum("i")
scatter = float(squares.mean()) ** 0.5
page.say(rf"""
We say that Meta-TSLB *leads* a rival where the interval lies above zero, and *trails* it where it lies below. It leads Meta-TS in {leads_still} of the {len(still)} changed worlds
without drift. Of the {len(drifting)} with drift, it leads in {leads_drifting} and trails in {reversals or "none"}; the other intervals are too wide to tell.

How fast must the drift be before meta-learning is worse than none? That depends on the problem. For scale, a task's parameter in Figure 2a lies about {scatter:.1f} from $\mu_*$.

- On Figure 2a's arms, Meta-TSLB {against_both("Figure 2a")}.
- On fixed arms, it {against_both("Fixed arms")}.
- With close tasks, it {against_both("Close tasks")}.
""")

# %% [markdown]
# Drift alone need not favour TS, whose prior goes stale too. After $j$ steps, $\mu_*$ is about $\sqrt j$ steps from where it began, but only about $\sqrt{j/3}$ steps from the average
# of its past positions, which is roughly what Meta-TSLB has learned. The danger is that Meta-TSLB is *sure* of a wrong mean, and the closer the tasks, the surer it is. On Figure 2a's
# arms that costs little, since every pull reveals a new direction. On fixed arms, it may never try an arm that has become the best, whereas an agent with a wider prior does.

# %% [markdown]
# ## When the covariance is unknown
#
# Every agent in the paper is told $\Sigma_*$, which in practice nobody knows. Here is an agent that is not. It runs AdaTS from a rough guess, and keeps a log of its pulls. After 8, 16 and 32 tasks, it fits the whole model to that log, and goes on from the fit.
#
# We give it tasks that are far more alike than it supposes: in two dimensions, their variances are 0.2 and 0.02, where it guesses 1. We compare it with an AdaTS that is told the truth, and with one that keeps the guess for ever.


# %%
class Refitting:
    """The simulator can play any object with these four methods."""

    def __init__(self, model, seed):
        self.rng = np.random.default_rng(seed)
        self.features = list(range(model.dim))
        self.rows, self.finished = [], 0
        guess = mt.GaussianModel(np.zeros(model.dim), 1, 1, model.noise_sd)
        self.agent = mt.AdaTS(guess, self.rng)

    def start_task(self):
        self.task = self.agent.start_task()
        return self  # it plays one task at a time

    def select(self, contexts):
        return self.task.select(contexts)

    def update(self, context, reward):
        self.task.update(context, reward)
        self.rows.append([*context, reward, self.finished])

    def finish_task(self, task):
        self.agent.finish_task(self.task)
        self.finished += 1
        if self.finished in (8, 16, 32):
            columns = [*self.features, "reward", "task"]
            log = pd.DataFrame(self.rows, columns=columns)
            fitted = mt.fit(log, "task", "reward", self.features)
            self.agent = mt.AdaTS(fitted, self.rng)


# %% tags=["hide-input"]
# the experiment, and its figure
alike = mt.Experiment.from_dict(
    {
        "runs": page.size(20, 8),
        "tasks": 48,
        "rounds": 15,
        "agents": ["AdaTS", "AdaTS, wrong guess"],
        "model": {
            "dim": 2,
            "noise_sd": 0.5,
            "meta_cov": 1,
            "task_cov": [0.2, 0.02],
        },
        "arms": {"kind": "gaussian", "count": 10, "redraw": "always"},
        "agent": {"AdaTS, wrong guess": {"rule": "AdaTS", "task_cov": 1}},
    }
)
regret = mt.simulate(alike, agents={"Refitting": Refitting})["regret"]
drawing = plots.regret_figure(regret)
drawing.set_size_inches(6.4, 3.0)
page.figure(
    drawing,
    "own-agent",
    f"Learning the covariance, in tasks of {alike.rounds} rounds. The curves are means of {alike.runs} runs, with 95% bands.",
    alt="The refitting agent follows the agent with the wrong guess for eight tasks. After that its excess over AdaTS grows much more slowly.",
)

# %%
late = (regret - regret.sel(agent="AdaTS")).tail(task=16).sum("task")
page.say(f"""
Over the last 16 tasks, the excess over the agent that knows the truth is {nb.estimate(late.sel(agent="AdaTS, wrong guess"))} with the wrong guess, and
{nb.estimate(late.sel(agent="Refitting"))} with refitting.
""")

# %%
greedy, oracle, sampling = (
    nb.estimate(totals.sel(agent=x))
    for x in ("MetaTSLB, greedy", "OracleTS", "MetaTSLB")
)
stuck = nb.ratio_of_means(
    *(on_fixed.sel(agent=x) for x in ("MetaTSLB, greedy", "MetaTSLB"))
)
page.quote(greedy=greedy, sampling=sampling, oracle=oracle, stuck=stuck)
page.quote(early=early, ahead=ahead, changes=len(changed))
page.summary(f"""
These experiments are ours. Meta-TSLB's lead over Meta-TS survives {ahead} of the {len(changed)} changes that we make to Figure 2a's problem. But that problem hardly needs exploration: with Meta-TSLB's prior,
an agent that never explores has regret {number(greedy.mean)}, against {number(sampling.mean)} for Meta-TSLB and {number(oracle.mean)} for OracleTS. On fixed arms, the same agent has {stuck.mean:.1f} times Meta-TSLB's regret.
""")
