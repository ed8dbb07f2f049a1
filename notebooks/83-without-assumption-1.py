# %% [markdown]
# # Bounds without Assumption 1
#
# Meta-TSLB [may practically never explore](38-rates.py#The-smaller-bound), so a useful bound for
# arbitrary arms must change the agent or look at its runs. We give one bound for forced exploration,
# one for AdaTS, and one along paths. All three are averaged over $\mu_*\sim Q$, and use the notation of
# the [one-round lemma](41-one-round.py#The-setting).

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import sympy as sp
from sympy import Rational, erf, exp, log, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import (
    Chain,
    Claim,
    Fact,
    Result,
    identity,
    inequality,
    number,
    plots,
)
from metats.notebook.families import (
    AVERAGES,
    GIVEN,
    LATE_TASKS,
    PARAMETERS,
    PATHS,
    SUMS,
)
from metats.notebook.notation import (
    RIGHT_MEAN,
    TRUE_COVARIANCE,
    UNFORCED,
    UNIT_CONTEXTS,
    GivenPrior,
    M,
    Mean,
    Rounds,
    Tasks,
    chi_square,
    concavity,
    d,
    deviations,
    early,
    first_tasks,
    g,
    information,
    kappa,
    lambda_max,
    lambda_min,
    lambda_Q,
    late,
    loss,
    m,
    mean_square_width,
    meta_information,
    mu_norm,
    n,
    pulled_width,
    q,
    rho_forced,
    round_regret,
    score_range,
    shift,
    unforced_loss,
    v,
    weight_forced,
)

page = nb.Page(profile)
forced = Claim(
    "forced-exploration",
    "A bound without Assumption 1.",
    title="Forced exploration",
    repairs=["gaussian-bandits"],
)
ada = Claim(
    "ada-ts",
    "A bound without Assumption 1 or forced rounds.",
    title="AdaTS",
    repairs=["gaussian-bandits"],
)
path = Claim(
    "path-bound",
    "A bound that a simulation can estimate.",
    title="Path bound",
)

# %% [markdown]
# ## Forced exploration
#
# Let Meta-TSLB spend the first $q$ rounds of each task on pulls whose $\sum bb^\top$ is at least $gI$.
# In the library, `mt.MetaTSLB(model, forced_rounds=q)` pulls the least certain arm in those rounds, and
# breaks ties at random. The $g$ that this achieves depends on the arms. `mt.check_bound` measures one that holds
# however the ties fall.

# %%
with_forcing = mt.get_bound("forced-exploration")
with_forcing

# %% [markdown]
# The idea is to give up on the first few tasks. After them the prior's error is small enough for the
# general [wrong-mean bound](42-wrong-mean.py) to be of use. In the chain, the bound's $\rho$ is written
# $\rho_g$, and the number of tasks given up is $s_0=\lceil(d+2)/\rho_g\rceil$.
#
# **The expensive rounds.** Mean rewards lie within $\pm\lVert\mu_s\rVert$, so no round costs more than
# $2\lVert\mu_s\rVert$. We charge that for every forced round, and for every round of the first $s_0$
# tasks. What remains is $L^{\mathrm{free}}_s$, the regret in the unforced rounds of the later tasks.

# %%
worst_rounds = Fact(
    "worst-rounds",
    loss,
    "<=",
    2 * n * early * mu_norm + 2 * q * mu_norm + late * unforced_loss,
    source="Cauchy–Schwarz in each round",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(worst_rounds)
chain = Chain(forced, with_forcing)
chain.use("Give up the first tasks and the forced rounds", worst_rounds)

# %% [markdown]
# **The other rounds.** A forced pull only adds to $B$, so the general wrong-mean bound covers the
# unforced rounds of a task. (We count $r_t$ as zero in a forced round.) Since $e^x-1\le xe^x$, its
# factor $D_s\sqrt{e^{D_s^2}-1}$ is at most $D_s^2e^{D_s^2/2}$.

# %%
tower_unforced = Fact(
    "tower-unforced",
    GivenPrior(unforced_loss),
    "==",
    GivenPrior(Rounds(round_regret)),
    source="Gaussian conjugacy and the tower rule",
    families=[GIVEN],
    agents=TRUE_COVARIANCE,
)
page.state(tower_unforced)
chain.condition("Fix each later task's prior", unforced_loss)
chain.use("Sum over its unforced rounds", tower_unforced)
chain.use(
    "Apply the general wrong-mean bound", nb.result("task-in-general")
)
chain.since(
    "Simplify the exponential",
    exp(deviations**2) - 1,
    deviations**2 * exp(deviations**2),
)

# %% [markdown]
# **The error in a later task.** As in the [repaired theorems](44-repaired-theorems.py), $D_s^2$ is at
# most a weight $a=\bar a^{\,g}_s$ times $X_s$, which for Meta-TSLB is $\chi^2_d$. The weight is below
# $1/(\rho_g(s-1))$, and so after $s_0$ tasks it is below $1/(d+2)$. Differentiating the moment generating
# function of $\chi^2_d$ gives
#
# $$
# \mathbb E\big[X_se^{aX_s/2}\big]=\frac{d}{(1-a)^{d/2+1}}\le2d,
# $$
#
# because Bernoulli's inequality gives $(1-a)^{(d+2)/2}\ge1-a(d+2)/2\ge1/2$.

# %%
tilted_mean = Fact(
    "tilted-mean",
    late * Mean(chi_square * exp(weight_forced * chi_square / 2)),
    "<=",
    2 * d * late,
    source="the generating function of χ² and Bernoulli's inequality",
    families=[LATE_TASKS],
    hypotheses=RIGHT_MEAN,
    agents=["MetaTSLB"],
    claim="lemma-1",
)
page.state(tilted_mean)
c, a, spare = sp.symbols("c a spare", positive=True)
generating = (1 - 2 * c) ** (-d / 2)
forced.step(
    "The tilted mean has this form, and its denominator is bounded",
    identity(
        generating.diff(c).subs(c, a / 2) * (1 - a) ** (d / 2 + 1),
        d,
        {a: 1 / (1 + spare)},
    ),
    inequality(
        Rational(1, 2), 1 - a * (d + 2) / 2, {a: 1 / (d + 2 + spare)}
    ),
)
chain.use("Standardise the error", nb.result("error-deviations"))
chain.use(
    "The contraction, from the forced rounds",
    nb.result("weight-falls-forced"),
)
chain.exchange("Take the mean task by task")
chain.use("The tilted mean is at most 2d", tilted_mean)

# %% [markdown]
# **Adding up.** The mean of $\lVert\mu_s\rVert$ is at most the root of its mean square, which is at most
# $M/2$. At most $s_0$ tasks are early, and at most $m$ are late. The late tasks' weights are below
# $1/(\rho_g(s-1))$ with $s\ge3$, and so add up to at most $\log(m)/\rho_g$. (Charging $M$ for every round
# of every task is the [trivial bound](61-regret-against-bounds.py#The-trivial-bound), $mnM$.)

# %%
mean_length = Fact(
    "mean-length",
    Mean(mu_norm),
    "<=",
    M / 2,
    source="Jensen's inequality",
    families=[PARAMETERS, AVERAGES],
)
page.state(mean_length)
early_tasks = Fact(
    "early-tasks",
    Tasks(early),
    "<=",
    first_tasks,
    source="counting",
    families=[SUMS],
)
page.state(early_tasks)
late_tasks = Fact(
    "late-tasks", Tasks(late), "<=", m, source="counting", families=[SUMS]
)
page.state(late_tasks)
harmonic = Fact(
    "harmonic",
    Tasks(late * weight_forced),
    "<=",
    log(m) / rho_forced,
    source="the integral test",
    families=[SUMS],
    hypotheses={"forced rounds span the space": g > 0},
)
page.state(harmonic)
chain.use("The size of the parameter", mean_length)
chain.use("Count the early tasks", early_tasks)
chain.use("Count the late tasks", late_tasks)
chain.use("Add the weights", harmonic)
chain.since("Round up", log(m), 1 + log(m))
chain.close("This is the bound", with_forcing)

# %% [markdown]
# ## AdaTS
#
# AdaTS needs no help.

# %%
ada_ts = mt.get_bound("ada-ts")
ada_ts

# %% [markdown]
# **Its prior is right.** By Lemma 1, the law of $\mu_s$ given the earlier tasks is
# $\mathcal N(\mu_{Q,s},v^2(\Sigma_*+\Sigma_{Q,s}))$, and that is AdaTS's prior. So if we do not condition on
# $\mu_*$, its posterior is the true one in every round. The one-round lemma applies with that prior
# and with $h=0$. We then use Cauchy–Schwarz over all $mn$ rounds at once.

# %%
root_of_all_widths = Fact(
    "root-of-all-widths",
    Mean(Tasks(Rounds(sqrt(mean_square_width)))),
    "<=",
    sqrt(m * n * Mean(Tasks(Rounds(pulled_width**2)))),
    source="Cauchy–Schwarz over tasks, rounds and histories",
    families=[AVERAGES],
)
page.state(root_of_all_widths)
pooled = Chain(ada, ada_ts)
pooled.use("Sum over all the rounds", nb.result("tower-all"))
pooled.use(
    "With the right prior, only the first term remains",
    nb.result("true-prior"),
)
pooled.use("Bound each round by its width", nb.result("exploration-a"))
pooled.use("Pass to squared widths", root_of_all_widths)

# %% [markdown]
# **The widths.** Each squared width is now at most $1/\lambda+\lambda_Q$, and we take the logarithm's chord
# on that longer interval. Within a task the logarithms add up to
# $\log\det(I+(\Sigma_*+\Sigma_{Q,s})V)$. That matrix factors as $(I+\Sigma_{Q,s}J)(I+\Sigma_*V)$, where $J$ is
# what the task adds to the meta-precision. The first factor is $\Sigma_{Q,s}\Sigma_{Q,s+1}^{-1}$, so its
# determinants telescope over the tasks. We are left with each task's own
# $I_s=\log\det(I+\Sigma_*V)$, and with $I_Q=\log\det(\Sigma_Q\Sigma_{Q,m+1}^{-1})$.

# %%
concavity_wide = Fact(
    "concavity-wide",
    pulled_width**2,
    "<=",
    concavity(1 / lambda_min + lambda_Q) * log(1 + pulled_width**2),
    source="the concavity of the logarithm",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(concavity_wide)
telescoping = Fact(
    "telescoping",
    Tasks(Rounds(log(1 + pulled_width**2))),
    "==",
    Tasks(information) + meta_information,
    source="Lemma 1 and the matrix determinant lemma",
    families=[PATHS],
    agents=["AdaTS"],
    claim="lemma-1",
)
page.state(telescoping)
S, C, V, G = nb.symmetric("S C V G")  # C is the meta-posterior's covariance
J, one = S.I - (S * V * S + S).I, nb.identity_matrix
ada.step(
    "The determinant factors, and one factor telescopes",
    nb.matrix_identity(
        one + (S + C) * V, (one + C * J) * (one + S * V), where={V: G - S.I}
    ),
    nb.matrix_identity(one + C * J, C * (C.I + J)),
)
pooled.use("The logarithm lies above its chord", concavity_wide)
pooled.use("The logarithms add up", telescoping)

# %% [markdown]
# We bounded $I_s$ in the [repaired Lemma 2](41-one-round.py#Lemma-2,-repaired). For $I_Q$, the
# [contraction](43-contraction.py) says that $m$ tasks add at most $m\Sigma_*^{-1}$ to the precision. So
# no eigenvalue of $\Sigma_Q\Sigma_{Q,m+1}^{-1}$ exceeds $1+m\Lambda\lambda_Q$.

# %%
meta_trace = Fact(
    "meta-trace",
    meta_information,
    "<=",
    d * log(1 + m * lambda_max * lambda_Q),
    source="the limit on what a task can add",
    families=[PATHS],
    claim="contraction",
)
page.state(meta_trace)
pooled.use("What each task can teach about itself", nb.result("trace"))
pooled.use("What all can teach about their mean", meta_trace)
pooled.close("This is the bound", ada_ts)

# %% [markdown]
# ## The path bound
#
# The one-round lemma's second bound needs neither Assumption 1 nor short contexts. Averaging it over
# histories gives a bound for any agent that uses the true task covariance.

# %%
path_result = Result(
    "path",
    Mean(Tasks(loss)),
    "<=",
    Tasks(
        Rounds(
            v * sqrt(kappa * Mean(pulled_width**2))
            + Mean(score_range * erf(shift / sqrt(8)))
        )
    ),
    claim=path,
    hypotheses=UNFORCED,
    agents=TRUE_COVARIANCE,
)
page.state(path_result)
path_result

# %% [markdown]
# For the proof, we add that bound over every round of every task. The root is concave, so by Jensen's
# inequality the mean of $\sqrt{w_t}$ is at most the root of the mean of $w_t$, which is the mean of
# $s_{A_t}^2$.

# %%
root_of_one_width = Fact(
    "root-of-one-width",
    Mean(sqrt(mean_square_width)),
    "<=",
    sqrt(Mean(pulled_width**2)),
    source="Jensen's inequality and the tower rule",
    families=[AVERAGES],
)
page.state(root_of_one_width)
along = Chain(path, path_result)
along.use("Sum over all the rounds", nb.result("tower-all"))
along.use("Bound each round", nb.result("round-along-paths"))
along.exchange("Take the mean round by round")
along.use("Move the mean inside the root", root_of_one_width)
along.close("This is the bound", path_result)

# %% [markdown]
# This is a valid bound but not a closed form. `nb.path_bound` estimates its expectations from simulated
# runs, so it comes with an interval, and with a downward bias from the root. Both are unreliable if a
# very uncertain arm is pulled in only a few runs of each round. That function and the chain share no
# formula, so we check one against the other in the standard setting.

# %%
standard = page.experiment("assumption-1").replace(runs=40)
last = along.measure(standard, "MetaTSLB")[-1]["value"]
path.simulation(
    "The library's estimate is the chain's last line",
    nb.agree(sum(nb.path_bound(standard)).mean(), last, 1e-5),
)

# %% tags=["hide-input"]
chain.measure(standard, "MetaTSLB", q=4)
_ = pooled.measure(standard, "AdaTS")

# %% [markdown]
# ## In simulation
#
# We return to the problem on which Meta-TSLB never explores: arms $1$ and $0$, $\mu_Q=-1$,
# $\Sigma_Q=1$ and $\Sigma_*=0.01$. There we force 20 rounds a task.

# %%
stuck = nb.fixed_arms_experiment(
    [[1], [0]],
    m=20,
    n=200,
    v=1,
    Sigma_star=0.01,
    mu_Q=-1,
    runs=page.size(1000, 400),
)
forced.simulation(
    "It holds there",
    nb.survives(mt.get_bound("forced-exploration"), stuck, q=20),
)
ada.simulation("It holds there", nb.survives(mt.get_bound("ada-ts"), stuck))

compared = stuck.replace(
    agents=["OracleTS", "MetaTSLB", "MetaTSLB, forced", "AdaTS"],
    agent={"MetaTSLB, forced": {"rule": "MetaTSLB", "forced_rounds": 20}},
)
regret = mt.simulate(compared)["regret"]
along_paths = sum(nb.path_bound(stuck))
path.simulation(
    "Regret less the bound is negative there",
    nb.mean_at_most(
        regret.sel(agent="MetaTSLB").sum("task") - along_paths, 0
    ),
)

# %% tags=["hide-input"]
values = nb.symbol_values(compared.replace(agents=["MetaTSLB, forced"])) | {
    "q": 20
}
bounds = {
    "MetaTSLB": ("path", nb.estimate(along_paths)),
    "MetaTSLB, forced": (
        "forced exploration",
        mt.get_bound("forced-exploration")(**values),
    ),
    "AdaTS": ("AdaTS", mt.get_bound("ada-ts")(**values)),
}
page.table(
    {
        "Agent": plots.label(agent),
        "Regret": nb.estimate(regret.sel(agent=agent).sum("task")),
        "Bound": name,
        "Its value": value,
    }
    for agent, (name, value) in bounds.items()
)

# %% [markdown]
# ## How to read it

# %%
trivial = mt.get_bound("trivial")(**values)
page.say(f"""
Forcing guarantees that the agent learns, but forced pulls are costly: here they cost more than
they save, and the bound does not beat the trivial one, which is {number(trivial)}. It is of use
only when $m$ and $n$ are large. AdaTS does far better here, and has the simplest guarantee in
this book.
""")
