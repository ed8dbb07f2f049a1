# %% [markdown]
# # Is the finding robust?

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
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
