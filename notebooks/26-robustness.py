# %% [markdown]
# # Is the finding robust?

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import metats as mt
import metats.notebook as nb
from metats.notebook import plots, statements

page = nb.Page(profile)

# %% [markdown]
# All of this chapter is ours. The paper compares agents that share one way of choosing an arm, on one problem. We
# add other ways of choosing, other problems, and an agent that knows less. Every difference is taken within a run, where the
# agents meet the same tasks, arms and noise.
#
# ## Greedy and UCB
#
# An agent is a prior and a *policy*. Thompson sampling pulls the best arm for a draw from the posterior. *Greedy* pulls the best arm
# for the posterior's mean, and so never explores on purpose. *UCB* adds two posterior standard deviations to each arm's mean.
# Ties are broken at random. Greedy meets one in its very first round, since $\mu_Q=0$ makes all arms look alike.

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


def against_meta_tslb(totals):
    return [
        {
            "Agent": plots.label(agent),
            "Total regret": nb.estimate(totals.sel(agent=agent)),
        }
        | {
            "Less Meta-TSLB's": nb.estimate(
                totals.sel(agent=agent) - totals.sel(agent="MetaTSLB")
            )
        }
        for agent in totals.mean("run")
        .sortby(totals.mean("run"))["agent"]
        .values.tolist()
    ]


page.table(against_meta_tslb(totals))

# %% [markdown]
# The paper does not claim to beat these policies, and its comparison of the two meta-learners stands. But on this
# problem the choice of policy matters far more than the choice of meta-learner.
#
# ### Why greedy wins here
#
# Look at when the regret is paid.

# %%
shown = ["MetaTSLB", "MetaTSLB, greedy", "MetaTSLB, UCB"]
few = contest.replace(agents=shown, runs=page.size(200, 50))
by_round = mt.simulate(few, record=["round"])["round_regret"].mean("task")
early = nb.ratio_of_means(
    by_round[0, :, :5].sum("round"), by_round[0].sum("round")
)

# %% tags=["hide-input"]
fixed_arms = few.replace(arms={"kind": "basis"}, runs=page.size(400, 50))
on_basis = mt.simulate(fixed_arms, record=["round"])["round_regret"].mean(
    "task"
)
drawing, (left, right) = plots.figure(2, height=3.3)
plots.by_agent(left, by_round.head(round=10), along="round")
left.set(
    title="Figure 2a", ylabel="regret in the round", xticks=range(1, 11)
)
plots.by_agent(right, on_basis, along="round")
right.set(
    title="The same model, with five fixed arms", xscale="log", yscale="log"
)
plots.legend_below(drawing)
page.figure(
    drawing,
    "regret-by-round",
    f"Regret in each round, averaged over the tasks, with 95% bands: {few.runs} runs on the left and {fixed_arms.runs} on the right.",
    alt="On Figure 2a all regret vanishes after the fifth round, and greedy is lowest before that. With fixed arms, greedy's regret levels off while the others' keeps falling.",
)

# %%
page.say(f"""
On Figure 2a, the first five rounds carry {nb.Estimate(100 * early.mean, 100 * early.margin)} per cent of Meta-TSLB's regret.
""")

# %% [markdown]
# The contexts are long and the noise is small, so each pull reveals one direction of $\mu$ almost exactly. The arms are
# new in every round, so five pulls reveal all five directions, whichever arms they are. Exploring is therefore free. The random draw
# of Thompson sampling buys nothing, and only adds to the error of those first choices. [Bastani et al. (2021)](../paper/references.bib#bastani2021) study this
# effect of varied contexts.
#
# ### Where greedy loses
#
# With the same arms in every round, an arm that is never pulled is never learned. The right panel shows the
# $d$-armed Gaussian bandit, in which arm $i$ earns coordinate $i$ of $\mu$. This is the problem of [Kveton et al. (2021)](../paper/references.bib#kveton2021), with whose
# rate the paper compares its own. We keep Figure 2a's model and sizes.

# %%
basis = contest.replace(arms={"kind": "basis"})
on_fixed = mt.simulate(basis)["regret"].sum("task")
page.table(against_meta_tslb(on_fixed))

# %%
lead = statements.beats(on_fixed.expand_dims("task"), "MetaTSLB", "MetaTS")
page.say(f"""
Here Meta-TS's regret less Meta-TSLB's is {lead.found}. These arms do not meet Assumption 1 with a constant
$\\vartheta$, so [the paper's rate does not apply](38-rates.py#The-order-of-growth) to them.
""")

# %% [markdown]
# ## Does the lead over Meta-TS survive?
#
# Each row changes one thing in Figure 2a. A change of $v$ alone would change nothing but the units, because the paper's
# covariances are $v^2\Sigma$. So the rows for $v$ keep the real covariances as they were.


# %%
def with_noise(v):
    scales = {
        f"model.{name}_scale": (0.2 / v) ** 2
        for name in ("meta_cov", "task_cov")
    }
    return scales | {"model.noise_sd": v}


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
    "Contexts that tasks do not share": {"arms.redraw": "always"},
    "New arms for each task, fixed within it": {"arms.redraw": "task"},
}
pair = figure_2a.replace(
    agents=["MetaTS", "MetaTSLB"], runs=page.size(400, 50)
)
played = {
    name: mt.simulate(pair.replace(x))["regret"]
    for name, x in trials.items()
}
leads = {
    name: statements.beats(x, "MetaTSLB", "MetaTS").found
    for name, x in played.items()
}


# %% tags=["hide-input"]
def ahead(lead):
    return (
        "Meta-TSLB"
        if lead.low > 0
        else "Meta-TS"
        if lead.high < 0
        else "not settled"
    )


page.table(
    {
        "Change": name,
        "Meta-TSLB's regret": nb.estimate(
            played[name].sel(agent="MetaTSLB").sum("task")
        ),
        "Meta-TS − Meta-TSLB": lead,
        "Ahead": ahead(lead),
    }
    for name, lead in leads.items()
)
winners = [ahead(lead) for name, lead in leads.items() if name != "None"]

# %%
page.say(f"""
With {pair.runs} runs each, Meta-TSLB is ahead after {winners.count("Meta-TSLB")} of the {len(winners)} changes, Meta-TS is
ahead after {winners.count("Meta-TS")}, and {winners.count("not settled")} are not settled. Each interval is at 95%, with no allowance
for making several comparisons.
""")

# %% [markdown]
# ## An agent of your own
#
# Every agent in the paper is told $\Sigma_*$. This one is not. It starts from a rough guess, keeps a log, and refits the whole
# model with `mt.fit` whenever the number of finished tasks doubles. Any object with these four methods can play in the simulator.


# %%
class Refitting:
    def __init__(self, model, seed):
        self.rng, self.rows, self.finished = (
            np.random.default_rng(seed),
            [],
            0,
        )
        guess = mt.GaussianModel(np.zeros(model.dim), 1, 1, model.noise_sd)
        self.agent, self.features = (
            mt.AdaTS(guess, self.rng),
            list(range(model.dim)),
        )

    def start_task(self):
        self.task = self.agent.start_task()
        return (
            self  # it plays one task at a time, so it can be its own task
        )

    def select(self, contexts):
        return self.task.select(contexts)

    def update(self, context, reward):
        self.task.update(context, reward)
        self.rows.append([*context, reward, self.finished])

    def finish_task(self, task):
        self.agent.finish_task(self.task)
        self.finished += 1
        if self.finished in (8, 16, 32):
            log = pd.DataFrame(
                self.rows, columns=[*self.features, "reward", "task"]
            )
            self.agent = mt.AdaTS(
                mt.fit(log, "task", "reward", self.features), self.rng
            )


# %% [markdown]
# In the next problem the tasks are far more alike than its guess supposes. We compare it with AdaTS, which is told the truth, and with an
# AdaTS that keeps the guess for ever.

# %%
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

# %% tags=["hide-input"]
drawing = plots.regret_figure(regret)
page.figure(
    drawing,
    "own-agent",
    f"An agent that refits the task covariance after tasks 8, 16 and 32, over {alike.runs} runs with 95% bands.",
    alt="The refitting agent follows the agent with the wrong guess for eight tasks. After that its excess over AdaTS grows much more slowly.",
)

# %%
late = (regret - regret.sel(agent="AdaTS")).tail(task=16).sum("task")
page.say(f"""
Over the last 16 tasks, the wrong guess costs {nb.estimate(late.sel(agent="AdaTS, wrong guess"))} more than the truth, and
refitting costs {nb.estimate(late.sel(agent="Refitting"))} more.
""")

# %%
greedy, oracle, sampling = (
    totals.sel(agent=x)
    for x in ("MetaTSLB, greedy", "OracleTS", "MetaTSLB")
)
stuck = nb.ratio_of_means(
    *(on_fixed.sel(agent=x) for x in ("MetaTSLB, greedy", "MetaTSLB"))
)
page.quote(
    greedy=nb.estimate(greedy),
    sampling=nb.estimate(sampling),
    oracle=nb.estimate(oracle),
    stuck=stuck,
    early=early,
    ahead=winners.count("Meta-TSLB"),
    changes=len(winners),
)
page.summary(f"""
On Figure 2a, never exploring gives a regret of {nb.estimate(greedy)} with Meta-TSLB's prior, against
{nb.estimate(sampling)} for Meta-TSLB itself and {nb.estimate(oracle)} for OracleTS. On fixed arms it has {stuck} times
Meta-TSLB's regret. Meta-TSLB's lead over Meta-TS is confirmed after {winners.count("Meta-TSLB")} of {len(winners)} changes to the
problem, and reversed after {winners.count("Meta-TS")}.
""")
