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

page = nb.Page(profile)
d, delta, epsilon, k, m, n, s, v = nb.symbols("d delta epsilon k m n s v")
lambda_max, lambda_min, mu_star_norm = nb.symbols(
    "lambda_max lambda_min mu_star_norm"
)
beta, error, loss, oracle_loss, shift = nb.symbols(
    "beta error loss oracle_loss shift"
)

# %% [markdown]
# Every line of a chain is a quantity that can be measured. Here we measure each line of the two proofs
# of Theorem 1 on the same runs of the [standard setting](32-assumption-1.py#The-standard-setting). The
# ratio of one line to the line before is what that step costs, and these factors multiply to the
# ratio of the bound to the regret. Lemma 2 has the same picture, [as
# printed](33-lemma-2.py#In-simulation) and [as repaired](45-any-arms.py#How-close-is-Lemma-2?).
#
# A step's factor depends on its place in the chain. If it loosens a term that is still small, it
# costs little, even if that term later grows to be the largest.
#
# ## The printed Theorem 1
#
# The paper splits the regret into the oracle's and the excess over it. We follow its proof, and take
# the excess first, because nearly all of the bound comes from there. Several of its steps are [false in general](34-lemma-3.py), so we only
# *suppose* them; the chain then proves nothing, but it can still be measured. As [in the last
# chapter](61-regret-against-bounds.py), the theorem gets $\delta=0.001$ and the $\vartheta$ that is kindest
# to it.

# %%
experiment = page.experiment("assumption-1").replace(
    runs=page.size(400, 100)
)
theorem = mt.get_bound("theorem-1")


def at_one_in_n(name, *terms):
    return mt.get_bound(name).formula(*terms).subs(delta, 1 / n)


reach = mu_star_norm + v * sqrt(2 * log(n) / lambda_min)
distance = 2 * erf(shift / sqrt(8))  # in L¹, between the two agents' draws
marginals = k * sqrt(2 * lambda_max / pi) * error / (v * sqrt(beta))
coupled = 2 * reach * nb.over_rounds(distance) + at_one_in_n(
    "lemma-3", "tail"
)

total_regret = nb.result("tower-all").left
printed = Chain(Claim("theorem-1"), total_regret, quiet=True)
printed.suppose(
    "Lemma 3: any difference costs the most", loss, oracle_loss + coupled
)
printed.suppose(
    "Lemma 3: a sum over k arms, and norms", distance / 2, marginals / 2
)
printed.use("Lemma 6", "width-sum")
u_1 = nb.definition(theorem, "u1").subs(theorem.constants)
printed.suppose("Eq. 10: the size of the mean", mu_star_norm, u_1)
printed.suppose(
    "Lemma 4: the radius", error, mt.get_bound("lemma-4").formula()
)
printed.suppose(
    "Lemma 2, for the oracle's regret", oracle_loss, at_one_in_n("lemma-2")
)
printed.suppose("The sum over tasks", printed.line, theorem.formula())

kindest = nb.theta_range_of(experiment).upper
printed_lines = printed.measure(
    experiment, "MetaTSLB", delta=0.001, theta=kindest
)

# %% tags=["hide-input"]
page.figure(
    plots.waterfall(printed_lines),
    "slack-theorem-1",
    f"The climb from Meta-TSLB's regret to the printed Theorem 1, over {experiment.runs} runs. "
    "Each bar is one step of the proof, labelled with the factor that it costs.",
    alt="A staircase of bars on a logarithmic axis, rising by more than three orders of magnitude from the regret to the bound.",
)

# %% [markdown]
# The table gives the same lines with their 95% intervals. Its last column is the share of the whole
# bound that each step adds, which depends less on the order of the steps.


# %% tags=["hide-input"]
def table(lines):
    values = [0, *(line["value"] for line in lines)]
    page.table(
        {
            "Step": line["title"],
            "Line": nb.Estimate(line["value"], line["error"])
            if line["error"]
            else line["value"],
            "Share added": f"{(after - before) / values[-1]:z.1%}".replace(
                "-", "−"
            ),
        }
        for line, (before, after) in zip(
            lines, pairwise(values), strict=True
        )
    )


table(printed_lines)

# %% [markdown]
# ## The repaired Theorem 1
#
# Here we write out the links of the [repaired proof](44-repaired-theorems.py) and of the results that
# it uses, as one chain. It goes through the entry of $T_n$ that is the smaller in this setting. The
# first row is the simulated regret, and the second is the sum of the rounds' expected regrets, so
# their ratio differs from 1 by chance alone. So does that of any other link that is an equation.

# %%
repaired_bound = mt.get_bound("theorem-1-repaired")
repaired = Chain(Claim("theorem-1-repaired"), total_regret, quiet=True)
for title, name in [
    ("Sum over the rounds", "tower-all"),
    ("Split each round", "split"),
    ("Charge each round its whole width", "exploration-a"),
    ("Cauchy–Schwarz over the rounds", "root-of-all-widths"),
    ("The logarithm's chord", "concavity"),
    ("The determinant", "determinant"),
    ("The trace", "trace"),
    ("Wrong mean: total variation", "total-variation"),
    ("Wrong mean: the widest arm", "range-in-widths"),
]:
    repaired.use(title, name)
repaired.since(
    "Wrong mean: the tangent", erf(shift / sqrt(8)), shift / sqrt(2 * pi)
)
for title, name in [
    ("Wrong mean: the least precision", "widest-arm"),
    ("Wrong mean: washing out", "shift-falls"),
    ("Assumption 1", "assumption-1"),
    ("The integral test over rounds", "washing-out"),
    ("The error's worst direction", "error-deviations"),
    ("The contraction", "weight-falls"),
]:
    repaired.use(title, name)
repaired.exchange("Take the mean task by task")
repaired.use("The mean of χ²", "chi-mean")
repaired.use("The integral test over tasks", "falling-weights")

repaired_lines = repaired.measure(experiment, "MetaTSLB")
repaired.claim.remark(
    "The detailed chain ends at the repaired theorem",
    nb.agree(
        repaired_lines[-1]["value"],
        repaired_bound(**nb.symbol_values(experiment)),
        1e-5,
    ),
)

# %% tags=["hide-input"]
page.figure(
    plots.waterfall(repaired_lines),
    "slack-theorem-1-repaired",
    f"The climb from Meta-TSLB's regret to the repaired Theorem 1, over {experiment.runs} runs.",
    alt="A staircase of bars on a logarithmic axis. One step, charging each round its whole width, costs more than all the others together.",
)
table(repaired_lines)

# %% [markdown]
# ## How to read it


# %%
def costliest(lines, count):
    factors = [
        (b["value"] / a["value"], b["title"]) for a, b in pairwise(lines)
    ]
    return " and ".join(
        f"“{title}” (× {number(x)})"
        for x, title in sorted(factors)[::-1][:count]
    )


def climb(lines):
    return number(lines[-1]["value"] / lines[0]["value"])


page.say(f"""
In the printed proof, the costliest steps are {costliest(printed_lines, 3).replace(" and “", ", “", 1)}.
Lemma 3 charges the largest possible difference in reward whenever the two agents might choose
differently, although they do so mostly when the two arms are nearly equal. The repaired proof uses
that observation to make the cost of a wrong mean quadratic.

In the repaired proof, the costliest step is {costliest(repaired_lines, 1)}. That step ignores the
chance that the best arm is already clear, and [the second-order bound](52-second-order.py) avoids it.
""")
page.summary(f"""
In the standard setting the printed Theorem 1 is {climb(printed_lines)} times the regret, and the
repaired one is {climb(repaired_lines)} times. This chapter divides those factors among the steps of
the two proofs.
""")
