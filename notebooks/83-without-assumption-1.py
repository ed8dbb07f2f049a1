# %% [markdown]
# # Without Assumption 1
#
# On some arms Meta-TSLB [may never explore](54-true-rate.py#Without-exploration), and its regret is then linear. So a useful bound for
# arbitrary arms must change the agent, or look at its runs. We can force it to explore, or use AdaTS, whose prior allows for its doubt about $\mu_*$. Or we can leave it alone, and bound its regret by the widths along its paths.
#
# All three bounds are averaged over $\mu_*$, and use the notation of [one round](41-one-round.py#The-setting). The eigenvalues of $\Sigma_*^{-1}$ lie between $\lambda$ and $\Lambda$, and the largest of $\Sigma_Q$ is $\lambda_Q$. Task $s$ has parameter $\mu_s$ and regret $L_s$, and round $t$ has mean regret $r_t$. The arm that is pulled has
# width $s_{A_t}$, and $w_t$ is the mean of $s_{A_t}^2$ given the history.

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
    plots,
)
from metats.notebook.families import (
    AVERAGES,
    GIVEN,
    HIGH_PATHS,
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
# breaks ties at random. The $g$ that this achieves depends on the arms, and `mt.check_bound` measures one that holds
# however the ties fall.

# %%
with_forcing = mt.get_bound("forced-exploration")
with_forcing

# %%
page.define(
    r"""
Without Assumption 1, our bound for [a wrong prior mean](45-any-arms.py#A-wrong-mean) is exponential in its error. So the idea is to give up on the first $s_0=\dots$ tasks, after which the error is small.
""",
    first_tasks,
)

# %% [markdown]
# **The rounds that we give up.** Mean rewards lie within $\pm\lVert\mu_s\rVert$, so no round costs more than
# $2\lVert\mu_s\rVert$. We charge that for every forced round, and for every round of the first $s_0$
# tasks. What remains is $L^{\mathrm{free}}_s$, the regret in the unforced rounds of a later task.

# %%
given_up = 2 * n * early * mu_norm + 2 * q * mu_norm
worst_rounds = Fact(
    "worst-rounds",
    loss,
    "<=",
    given_up + late * unforced_loss,
    source="Cauchy–Schwarz in each round",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(worst_rounds)

# %% [markdown]
# **The other rounds.** Let $\mathbb E_\Delta$ be the mean over one task, given $\mu_*$ and the error $\Delta$ of its prior mean, and count $r_t$ as zero in a forced round. By the tower rule, the $r_t$ add up to the regret that remains.

# %%
tower = Fact(
    "tower-unforced",
    GivenPrior(unforced_loss),
    "==",
    GivenPrior(Rounds(round_regret)),
    source="Gaussian conjugacy and the tower rule",
    families=[GIVEN],
    agents=TRUE_COVARIANCE,
)
page.state(tower)

# %% [markdown]
# A forced pull only adds to the precision, so the bound for a wrong mean still covers that sum. It depends on the error's size $D_s$, in prior deviations. By [the contraction](43-contraction.py#With-forced-rounds), $D_s^2\le aX_s$, where for Meta-TSLB $X_s$ is $\chi^2_d$, and the weight
# $a=\bar a^{\,g}_s$ is below $1/(\rho_g(s-1))$. After $s_0$ tasks, then, $a<1/(d+2)$. We differentiate the generating
# function of $\chi^2_d$, and use Bernoulli's inequality:
#
# $$
# \mathbb E\big[X_se^{aX_s/2}\big]=\frac{d}{(1-a)^{(d+2)/2}}\le\frac d{1-a(d+2)/2}\le2d.
# $$
#
# In an early task that mean may be infinite, so we keep the indicator of a late one in the exponent.

# %%
tilt = exp(late * weight_forced * chi_square / 2)
tilted_mean = Fact(
    "tilted-mean",
    Mean(chi_square * tilt),
    "<=",
    2 * d,
    source="the generating function of χ² and Bernoulli's inequality",
    families=[LATE_TASKS],
    hypotheses=RIGHT_MEAN,
    agents=["MetaTSLB"],
    claim="lemma-1",
)
page.state(tilted_mean)

# %% tags=["hide-input"]
# the derivative, and the denominator
c, a, spare = sp.symbols("c a spare", positive=True)
slope = ((1 - 2 * c) ** (-d / 2)).diff(c).subs(c, a / 2)
forced.step(
    "The tilted mean has this form, and its denominator is bounded",
    identity(slope * (1 - a) ** (d / 2 + 1), d, {a: 1 / (1 + spare)}),
    inequality(
        Rational(1, 2), 1 - a * (d + 2) / 2, {a: 1 / (d + 2 + spare)}
    ),
    show=False,
)

# %% [markdown]
# The late tasks have $s\ge3$, so comparing $1/(s-1)$ with an integral adds up their weights.

# %%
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

# %% [markdown]
# At most $m$ tasks are late, and at most $s_0$ are early.

# %%
counted = {"source": "counting", "families": [SUMS]}
late_tasks = Fact("late-tasks", Tasks(late), "<=", m, **counted)
early_tasks = Fact(
    "early-tasks", Tasks(early), "<=", first_tasks, **counted
)
page.state(late_tasks)
page.state(early_tasks)

# %% [markdown]
# We can now bound what remains, using $e^x-1\le xe^x$ on the way.

# %%
square, bare = deviations**2, exp(weight_forced * chi_square / 2)
free = Chain(forced, Mean(Tasks(late * unforced_loss)))
free.condition("fix the prior", unforced_loss, show=False)
free.use("the tower rule", tower, show=False)
free.use("a wrong mean", nb.result("task-in-general"))
free.since("exponent", exp(square) - 1, square * exp(square), show=False)
free.use("the error's length", nb.result("error-deviations"), show=False)
free.use("the contraction", nb.result("weight-falls-forced"))
free.since("only late tasks", late * bare, late * tilt, show=False)
free.exchange("task by task")
free.use("the tilted mean", tilted_mean)
free.use("the late tasks", late_tasks, show=False)
free.use("the two sums", harmonic)

# %% [markdown]
# **Adding up.** The mean of $\lVert\mu_s\rVert$ is at most the root of its mean square. So a round that we give up costs at most $M$ on average. (Giving up every round is the [trivial bound](61-regret-against-bounds.py#The-trivial-bound), $mnM$.)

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

chain = Chain(forced, with_forcing)
chain.use("the rounds given up", worst_rounds)
chain.use("what remains", free, show=False)
chain.exchange("task by task")
chain.use("the parameter's size", mean_length, show=False)
chain.use("each part's bound", early_tasks)
chain.since("round up", log(m), 1 + log(m), show=False)
chain.close("Rounding the logarithm up gives the bound", with_forcing)

# %% [markdown]
# ## AdaTS
#
# AdaTS needs no forced rounds. Learning the prior adds only a logarithm of $m$ under its root.

# %%
ada_ts = mt.get_bound("ada-ts")
ada_ts

# %% [markdown]
# **Its prior is right.** By [Lemma 1](31-lemma-1.py), the law of $\mu_s$ given the earlier tasks is
# $\mathcal N(\mu_{Q,s},v^2(\Sigma_*+\Sigma_{Q,s}))$, and that is AdaTS's prior. So if we do not condition on
# $\mu_*$, its posterior is the true one in every round, and a round costs only [the price of exploring](41-one-round.py#The-price-of-exploring), which is at most $v\sqrt{\kappa w_t}$. We use the Cauchy–Schwarz inequality over all $mn$ rounds at once.

# %%
roots = Mean(Tasks(Rounds(sqrt(mean_square_width))))
squares = Mean(Tasks(Rounds(pulled_width**2)))
all_rounds = Fact(
    "root-of-all-widths",
    roots,
    "<=",
    sqrt(m * n * squares),
    source="Cauchy–Schwarz over tasks, rounds and histories",
    families=[AVERAGES],
)
page.state(all_rounds)

# %% [markdown]
# **The widths.** Each squared width lies between 0 and $1/\lambda+\lambda_Q$. On that interval the concave function $\log(1+x)$ lies above its chord.

# %%
logarithm = log(1 + pulled_width**2)
chord = Fact(
    "concavity-wide",
    pulled_width**2,
    "<=",
    concavity(1 / lambda_min + lambda_Q) * logarithm,
    source="the concavity of the logarithm",
    families=[PATHS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(chord)

# %% [markdown]
# Each pull multiplies the precision's determinant by $1+s_{A_t}^2$. So within a task the logarithms add up to
# $\log\det(I+(\Sigma_*+\Sigma_{Q,s})V)$, where $V=\sum bb^\top$ over its pulls. That matrix factors as $(I+\Sigma_{Q,s}J)(I+\Sigma_*V)$, where $J$ is
# what the task adds to the meta-precision. The first factor is $\Sigma_{Q,s}\Sigma_{Q,s+1}^{-1}$.

# %%
# S is the task prior's covariance, and C the meta-posterior's.
S, C, V, G = nb.symmetric("S C V G")
J, one = S.I - (S * V * S + S).I, nb.identity_matrix
factors = (one + C * J) * (one + S * V)
ada.step(
    "Both matrix identities hold",
    nb.matrix_identity(one + (S + C) * V, factors, where={V: G - S.I}),
    nb.matrix_identity(one + C * J, C * (C.I + J)),
    show="words",
)

# %% [markdown]
# That factor's determinants therefore telescope over the tasks. We are left with what each task teaches about itself,
# $I_s=\log\det(I+\Sigma_*V)$, and what all of them teach about their mean, $I_Q=\log\det(\Sigma_Q\Sigma_{Q,m+1}^{-1})$.

# %%
telescoping = Fact(
    "telescoping",
    Tasks(Rounds(logarithm)),
    "==",
    Tasks(information) + meta_information,
    source="Lemma 1 and the matrix determinant lemma",
    families=[PATHS],
    agents=["AdaTS"],
    claim="lemma-1",
)
page.state(telescoping)

# %% [markdown]
# The eigenvalues of $\Sigma_*V$ add up to at most $n/\lambda$, so $I_s\le d\log(1+n/(d\lambda))$. By the
# [contraction](43-contraction.py#Never-faster), $m$ tasks add at most $m\Sigma_*^{-1}$ to the meta-precision. So
# no eigenvalue of $\Sigma_Q\Sigma_{Q,m+1}^{-1}$ exceeds $1+m\Lambda\lambda_Q$.

# %%
meta_trace = Fact(
    "meta-trace",
    meta_information,
    "<=",
    d * log(1 + m * lambda_max * lambda_Q),
    source="the limit on what a task can add",
    families=[PATHS, HIGH_PATHS],
    claim="contraction",
)
page.state(meta_trace)

pooled = Chain(ada, ada_ts)
pooled.use("the tower rule", nb.result("tower-all"), show=False)
pooled.use("the right prior", nb.result("true-prior"), show=False)
pooled.use("exploring", nb.result("exploration-a"))
pooled.use("Cauchy–Schwarz", all_rounds)
pooled.use("the chord", chord, show=False)
pooled.use("the chord and the determinants", telescoping)
pooled.use("each task", nb.result("trace"), show=False)
pooled.use("all the tasks", meta_trace, show=False)
pooled.close("The bounds on $I_s$ and $I_Q$ finish the proof", ada_ts)

# %% [markdown]
# ## The path bound
#
# The bound on one round has [a form](45-any-arms.py#A-wrong-mean) that needs neither Assumption 1 nor short contexts. In it a wrong prior mean shifts the posterior by $D_t$ of its deviations, and so moves one arm's score against another's by at most $\omega_t$. We average that form over the histories.

# %%
exploring = v * sqrt(kappa * Mean(pulled_width**2))
shifted = Mean(score_range * erf(shift / sqrt(8)))
by_paths = Result(
    "path",
    Mean(Tasks(loss)),
    "<=",
    Tasks(Rounds(exploring + shifted)),
    claim=path,
    hypotheses=UNFORCED,
    agents=TRUE_COVARIANCE,
)
page.state(by_paths)

# %% [markdown]
# The root is concave, so by Jensen's inequality the mean of $\sqrt{w_t}$ is at most the root of the mean of $w_t$.

# %%
jensen = Fact(
    "root-of-one-width",
    Mean(sqrt(mean_square_width)),
    "<=",
    sqrt(Mean(pulled_width**2)),
    source="Jensen's inequality and the tower rule",
    families=[AVERAGES],
)
page.state(jensen)

along = Chain(path, by_paths)
along.use("the tower rule", nb.result("tower-all"), show=False)
along.use("one round", nb.result("round-along-paths"))
along.exchange("round by round")
along.use("Jensen", jensen, show=False)
along.close("With the mean inside the root, this is the bound", by_paths)

# %% [markdown]
# The bound is proved, but it is not a closed form. `nb.path_bound` estimates its means from simulated
# runs, so the value comes with an interval, and with a downward bias from the root. Both are unreliable if a
# very uncertain arm is pulled in only a few runs of each round. That function shares no
# formula with the derivation, so we compare the two in the [standard setting](32-assumption-1.py#The-standard-setting).

# %%
standard = page.experiment("assumption-1").replace(runs=40)
derived = along.measure(standard, "MetaTSLB")[-1]["value"]
path.simulation(
    "On the same runs, they agree",
    nb.agree(sum(nb.path_bound(standard)).mean(), derived, 1e-5),
    show="words",
)

# %% tags=["hide-input"]
# each line of the other two derivations, measured
chain.measure(standard, "MetaTSLB", q=4)
_ = pooled.measure(standard, "AdaTS")

# %% [markdown]
# ## The three, compared
#
# We return to the kind of problem on which Meta-TSLB never explores: arms $1$ and $0$, with $\mu_Q=-1$,
# $v=\Sigma_Q=1$ and $\Sigma_*=0.01$. There are 20 tasks of 200 rounds, and the forced agent has $q=20$. Plain Meta-TSLB has only the path bound.

# %% tags=["hide-input"]
# the problem, the runs and the table
stuck = nb.fixed_arms_experiment(
    [[1], [0]],
    m=20,
    n=200,
    v=1,
    Sigma_star=0.01,
    mu_Q=-1,
    runs=page.size(1000, 400),
)
compared = stuck.replace(
    agents=["OracleTS", "MetaTSLB", "MetaTSLB, forced", "AdaTS"],
    agent={"MetaTSLB, forced": {"rule": "MetaTSLB", "forced_rounds": 20}},
)
regret = mt.simulate(compared)["regret"].sum("task")
along_paths = sum(nb.path_bound(stuck))

values = nb.symbol_values(compared.replace(agents=["MetaTSLB, forced"]))
values |= {"q": 20}
bounds = {
    "MetaTSLB": nb.estimate(along_paths),
    "MetaTSLB, forced": with_forcing(**values),
    "AdaTS": ada_ts(**values),
}
page.table(
    {
        "Agent": plots.label(agent),
        "Regret": nb.estimate(regret.sel(agent=agent)),
        "Its bound": value,
    }
    for agent, value in bounds.items()
)

# %%
path.simulation(
    "The path bound holds there",
    nb.mean_at_most(regret.sel(agent="MetaTSLB") - along_paths, 0),
    show="words",
)
holds = nb.survives(with_forcing, stuck, q=20)
forced.simulation("So does the bound with forcing", holds, show="words")
ada.simulation("So does AdaTS's", nb.survives(ada_ts, stuck), show="words")

# %%
shares = regret.mean("run") / regret.sel(agent="MetaTSLB").mean()
trivial = mt.get_bound("trivial")(**values)
page.say(f"""
Forcing guarantees that the agent learns, but forced pulls are costly. Here they multiply the regret by about
{shares.sel(agent="MetaTSLB, forced").item():.1f}, and their bound is {bounds["MetaTSLB, forced"] / trivial:.1f} times the trivial one; it is of use
only when $m$ and $n$ are large. AdaTS has about {shares.sel(agent="AdaTS").item():.0%} of Meta-TSLB's regret, with nothing to tune.
""")

# %%
page.verdicts(forced, ada, path)
