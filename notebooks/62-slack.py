# %% [markdown]
# # Where the slack is

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
from itertools import pairwise

from sympy import erf, log, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, number, plots
from metats.notebook.notation import (
    beta,
    delta,
    error,
    k,
    lambda_max,
    lambda_min,
    loss,
    mu_star_norm,
    n,
    oracle_loss,
    shift,
    v,
)

page = nb.Page(profile)

# %% [markdown]
# A proof of a bound climbs from the regret to a formula, one inequality at a time, and every line on the way is a quantity that can be measured. We measure them
# all on the same runs of the [standard setting](32-assumption-1.py#The-standard-setting). The ratio of a line to the one before is what that step costs, and these
# factors multiply to the ratio of the bound to the regret. Lemma 2 has such a picture too, [as printed](33-lemma-2.py#In-simulation) and
# [as repaired](45-any-arms.py#How-close-is-Lemma-2?).
#
# A step's factor depends on its place in the proof. If it loosens a term that is still small, it costs little, even if that term later grows to be the largest.
# So we also look at the share of the final bound that each step adds, which depends less on the order.

# %% tags=["hide-input"]
# the runs, and how their lines are reported
experiment = page.experiment("assumption-1")
experiment = experiment.replace(runs=page.size(400, 100))
total_regret = nb.result("tower-all").left


def table(lines):
    values = [0, *(line["value"] for line in lines)]
    shares = [(b - a) / values[-1] for a, b in pairwise(values)]
    page.table(
        {
            "Step": line["title"],
            "Value after it": nb.Estimate(line["value"], line["error"])
            if line["error"]
            else line["value"],
            "Share added": f"{share:z.1%}".replace("-", "−"),
        }
        for line, share in zip(lines, shares, strict=True)
    )


def factors(lines):
    """Each step's factor by its title, with the costliest first."""
    found = {
        b["title"]: b["value"] / a["value"] for a, b in pairwise(lines)
    }
    return dict(sorted(found.items(), key=lambda step: -step[1]))


# %% [markdown]
# ## The printed Theorem 1
#
# The paper splits Meta-TSLB's regret into that of OracleTS, which knows the tasks' mean $\mu_*$, and the excess over it. We take the excess first, because nearly
# all of the bound comes from there.
#
# [Lemma 3](34-lemma-3.py) charges the largest possible difference in reward whenever the two agents might choose differently. It then bounds the chance of
# that by a sum over the $k$ arms, in terms of the error in the prior's mean. [Lemma 6](32-assumption-1.py) adds up the rounds, the paper's Eq. 10 bounds the length
# of $\mu_*$, and [Lemma 4](35-lemma-4.py) bounds the error. Last come [Lemma 2](33-lemma-2.py), for the oracle's regret, and the sum over tasks.
#
# Several of these steps are false in general, so we only suppose them. The argument then proves nothing, but it can still be measured. As in
# [the last chapter](61-regret-against-bounds.py#Bracketing-the-constant), the theorem gets $\delta=0.001$ and the constant $\vartheta$ that is kindest to it.

# %% tags=["hide-input"]
# the paper's formula for each step
theorem = mt.get_bound("theorem-1")
tail = mt.get_bound("lemma-3").formula("tail").subs(delta, 1 / n)
lemma_2 = mt.get_bound("lemma-2").formula().subs(delta, 1 / n)
radius = mt.get_bound("lemma-4").formula()
u_1 = nb.definition(theorem, "u1").subs(theorem.constants)
kindest = {"delta": 0.001, "theta": nb.theta_range_of(experiment).upper}

# %%
reach = mu_star_norm + v * sqrt(2 * log(n) / lambda_min)
differ = erf(shift / sqrt(8))  # total variation between the two draws
by_arms = k * sqrt(lambda_max / (2 * pi * beta)) * error / v
coupled = oracle_loss + 2 * reach * nb.over_rounds(2 * differ) + tail

printed = Chain(Claim("theorem-1"), total_regret, quiet=True)
printed.suppose("Lemma 3: any difference costs the most", loss, coupled)
printed.suppose("Lemma 3: a sum over the arms", differ, by_arms)
printed.use("Lemma 6: the sum over rounds", nb.result("width-sum"))
printed.suppose("Eq. 10: the length of the mean", mu_star_norm, u_1)
printed.suppose("Lemma 4: the radius of the error", error, radius)
printed.suppose("Lemma 2: the oracle's regret", oracle_loss, lemma_2)
printed.suppose("The sum over tasks", printed.line, theorem.formula())
printed_lines = printed.measure(experiment, "MetaTSLB", **kindest)

# %% tags=["hide-input"]
# the figure and its table
page.figure(
    plots.waterfall(printed_lines),
    "slack-theorem-1",
    f"The climb from Meta-TSLB's regret to the printed Theorem 1, over {experiment.runs} runs. "
    "Each bar is one step of the proof, labelled with the factor that it costs. The table has the 95% intervals.",
    alt="A staircase of bars on a logarithmic axis, rising by more than three orders of magnitude from the regret to the bound.",
)
table(printed_lines)

# %%
first, second, *_ = factors(printed_lines).items()
page.say(f"""
The costliest steps are “{first[0]}”, with a factor of {first[1]:.2g}, and “{second[0]}”, with {second[1]:.2g}. Lemma 3 pays in full for every
disagreement, but two agents disagree mostly when the arms in question are nearly equal. [The repair](41-one-round.py) uses that observation to make the cost
of a wrong mean quadratic in its error.
""")

# %% [markdown]
# ## The repaired Theorem 1
#
# Our proof splits [each round's regret](41-one-round.py) into a cost of exploring, which even the right prior pays, and a cost of the prior's wrong mean. It adds both
# [over a task](42-wrong-mean.py), and [the contraction](43-contraction.py) of the prior's error then sums the second over tasks. Here all of that is written out as one
# argument. [The theorem](44-repaired-theorems.py) offers two bounds on the cost of exploring, and we follow the one [for any arms](45-any-arms.py), which is the smaller here.
#
# The first line is the simulated regret, and the second is the sum of the rounds' expected regrets. They have the same mean, so their ratio differs from 1 by
# chance alone, as does that of any other step that is an equation.

# %% tags=["hide-input"]
# the steps, in order
repaired = Chain(Claim("theorem-1-repaired"), total_regret, quiet=True)
for title, name in {
    "Sum over the rounds": "tower-all",
    "Split each round": "split",
    "Exploring: charge each round its width": "exploration-a",
    "Exploring: Cauchy–Schwarz over rounds": "root-of-all-widths",
    "Exploring: the logarithm's chord": "concavity",
    "Exploring: the determinant": "determinant",
    "Exploring: the trace": "trace",
    "Wrong mean: total variation": "total-variation",
    "Wrong mean: the widest arm": "range-in-widths",
}.items():
    repaired.use(title, nb.result(name))
repaired.since("Wrong mean: the tangent", differ, shift / sqrt(2 * pi))
for title, name in {
    "Wrong mean: the least precision": "widest-arm",
    "Wrong mean: washing out": "shift-falls",
    "Wrong mean: Assumption 1": "assumption-1",
    "Wrong mean: the sum over rounds": "washing-out",
    "Learning: the error's worst direction": "error-deviations",
    "Learning: the contraction": "weight-falls",
}.items():
    repaired.use(title, nb.result(name))
repaired.exchange("Learning: the mean, task by task")
repaired.use("Learning: the mean of χ²", nb.result("chi-mean"))
repaired.use("Learning: the sum over tasks", nb.result("falling-weights"))

# %%
repaired_lines = repaired.measure(experiment, "MetaTSLB")
stated = mt.get_bound("theorem-1-repaired")(**nb.symbol_values(experiment))
repaired.claim.remark(
    "The last line has the value of the repaired theorem",
    nb.agree(repaired_lines[-1]["value"], stated, 1e-5),
    show="words",
)

# %% tags=["hide-input"]
# the figure
page.figure(
    plots.waterfall(repaired_lines),
    "slack-theorem-1-repaired",
    f"The climb from Meta-TSLB's regret to the repaired Theorem 1, over {experiment.runs} runs.",
    alt="A staircase of bars on a logarithmic axis. One step, charging each round its whole width, costs more than all the others together.",
)

# %%
(title, factor), *others = factors(repaired_lines).items()
regret, bound = (repaired_lines[i]["value"] for i in (0, -1))
rise = {
    b["title"]: b["value"] - a["value"] for a, b in pairwise(repaired_lines)
}
page.say(f"""
One step stands out. “{title}” costs a factor of {factor:.2g} and adds {rise[title] / bound:.0%} of the bound, while the other {len(others)} steps together cost a factor of
{bound / regret / factor:.2g}. A round's width is the posterior's deviation along the pulled arm, and charging it in full ignores the chance that the best arm is
already clear. [The second-order bound](52-second-order.py) counts that chance.
""")
climb = printed_lines[-1]["value"] / printed_lines[0]["value"]
page.summary(f"""
On a problem that meets every hypothesis, the printed Theorem 1 is {number(round(climb, -2))} times the regret, and the repaired one is {bound / regret:.2g} times.
Whoever wants a sharper theorem needs to know which steps are to blame.
""")
