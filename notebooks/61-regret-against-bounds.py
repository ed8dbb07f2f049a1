# %% [markdown]
# # Regret against the bounds

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, number, plots
from metats.notebook.notation import b_max, loss, mu_norm, n

page = nb.Page(profile)

# %% [markdown]
# ## Two problems
#
# A problem has $m$ tasks of $n$ rounds, and each round offers $k$ arms whose contexts lie in $d$ dimensions. Our first is the
# [standard setting](32-assumption-1.py#The-standard-setting), which meets every hypothesis of the paper. To vary $d$ or $k$ we use more or
# fuller fans of arms, and each covariance keeps its extreme eigenvalues.
#
# The second, *Section VI*, is our version of the problem of [Figure 2a](21-figure-2a.py). Its contexts are too long for the theorems, so we divide them by
# $50\sqrt d$ and multiply the tasks' parameters by the same number, which changes no reward. A bound belongs to one pair of covariances and one
# sequence of contexts, so we keep those of the first run.

# %% tags=["hide-input"]
# the two problems, at any size
base = page.experiment("assumption-1")
figure_2a = page.experiment("figure-2a")


def standard(m=20, n=200, d=2, k=8):
    changes = {"model.dim": d, "arms.vectors": nb.cone_arms(d, k)}
    for name in ("meta_cov", "task_cov") if d != 2 else ():
        extremes = np.linalg.eigvalsh(getattr(base.model, name))
        changes[f"model.{name}"] = np.geomspace(*extremes, d)
    return base.replace(changes, tasks=m, rounds=n)


def section_vi(m=20, n=200, d=5, k=20):
    changes = {
        "model.meta_cov_scale": 50**2 * d,
        "model.task_cov_scale": 50**2 * d,
        "model.dim": d,
        "arms.count": k,
        "arms.high": d**-0.5,
    }
    return figure_2a.replace(changes, tasks=m, rounds=n, one_instance=True)


settings = {"Standard": standard, "Section VI": section_vi}

# %% [markdown]
# ## Bracketing the constant
#
# Most of the bounds need the constant $\vartheta$ of [Assumption 1](32-assumption-1.py), which says how fast a task's pulls must teach every direction.
# The larger $\vartheta$ is, the smaller the bound. The largest valid value is hard to compute, so we bracket it. We certify a value that holds for all
# pulls, and get an upper limit from one sequence of pulls that starves a direction. The paper's recipe can be evaluated only where its windows of
# rounds are few enough to list. For contrast, the second row offers the same fan of arms in every round.

# %%
one_fan = {"arms.vectors": nb.cone_arms(2, 8)[0]}
brackets = {
    "Standard": nb.theta_range_of(standard()),
    "Standard, with one fan": nb.theta_range_of(
        standard().replace(one_fan)
    ),
    "Section VI": nb.theta_range_of(section_vi()),
}

# %% tags=["hide-input"]
# the table
page.table(
    {
        "Problem": name,
        "Certified": found.lower,
        "At most": found.upper,
        "The recipe": found.recipe or "none found",
        "Falls like 1/n": "yes" if found.decays else "no",
    }
    for name, found in brackets.items()
)

# %% [markdown]
# In Section VI even the upper limit is tiny, because the first few pulls may be nearly parallel. We give the printed theorems the upper limit, which is
# the kindest to them, and our own bounds the certified value. In Section VI that is so small that the repaired theorems promise no learning: their
# learning term is linear in both $m$ and $n$.
#
# ## The trivial bound
#
# A bound says something only if it is below what the worst agent could lose. Recall that task $s$ has a parameter $\mu_s\sim\mathcal N(\mu_*,v^2\Sigma_*)$,
# and that $\mu_*\sim\mathcal N(\mu_Q,v^2\Sigma_Q)$. The largest eigenvalues of $\Sigma_*$ and $\Sigma_Q$ are $1/\lambda$ and $\lambda_Q$.

# %%
trivial = mt.get_bound("trivial")
trivial

# %% [markdown]
# The proof uses nothing about the agent, so the bound holds for every one. Two contexts differ by a vector of length at most 2. By the Cauchy–Schwarz
# inequality, no round then costs more than $2\lVert\mu_s\rVert$. Write $L_s$ for the regret of task $s$.


# %% tags=["hide-input"]
# how the two sides are measured
def worst_pulls(rng, d, n, b_max):
    arms = rng.normal(size=(n, 8, d))
    arms *= b_max / np.linalg.norm(arms, axis=-1, keepdims=True)
    mu = rng.normal(size=d)
    gaps = np.ptp(arms @ mu, axis=1)
    return {
        "loss": gaps.sum(),
        "mu_norm": np.linalg.norm(mu),
        "n": n,
        "b_max": b_max,
    }


worst_agent = nb.Family(
    "the worst of eight random arms in every round, with d ≤ 5",
    worst_pulls,
    {"d": (1, 5), "n": (1, 30), "b_max": [0.2, 1, 1, 3]},
)
claim = Claim(
    "trivial",
    "What an agent can lose at worst, whatever it pulls.",
    title="Trivial bound",
)

# %%
any_pulls = Fact(
    "any-pulls",
    loss,
    "<=",
    2 * n * mu_norm,
    source="Cauchy–Schwarz in each round",
    families=[worst_agent],
    hypotheses={"contexts have length at most 1": b_max <= 1},
)
page.state(any_pulls, "A task costs no more than its worst pulls.")

# %% [markdown]
# The mean square of $\lVert\mu_s\rVert$ is $\lVert\mu_Q\rVert^2+v^2\operatorname{tr}(\Sigma_Q+\Sigma_*)\le M^2/4$, so its mean is at most $M/2$.

# %%
chain = Chain(claim, trivial)
chain.use("the worst pulls", any_pulls)
chain.exchange("task by task")
chain.use("the mean length", nb.result("mean-length"))
chain.close("This is the trivial bound", trivial)

# %% [markdown]
# The printed Theorem 1 is false in general, but [it is true](44-repaired-theorems.py#Where-the-printed-theorem-is-true) on our rescaled draws of Figure 2a.
# There it is also vacuous, since it is far above the trivial bound. We take its confidence parameter to be $\delta=0.001$. For the draws we give means, and use
# $\vartheta=\Lambda/(4(d-1))$, where $\Lambda$ is the largest eigenvalue of $\Sigma_*^{-1}$. No valid $\vartheta$ is kinder, because $d-1$ pulls leave
# [a direction unlearned](38-rates.py#Fixed-arms).

# %% tags=["hide-input"]
# both bounds and the regret, on each problem
theorem_1 = mt.get_bound("theorem-1")


def beside_trivial(experiment, points):
    printed = np.array(
        [
            theorem_1(**x | {"theta_max": x["theta"]}, delta=0.001)
            for x in points
        ]
    )
    worst = np.array([trivial(**x) for x in points])
    runs = mt.simulate(experiment.replace(agents=["MetaTSLB"]))
    return {
        "Meta-TSLB's regret": nb.estimate(
            runs["regret"].sum("task").squeeze()
        ),
        "Trivial bound": worst.mean(),
        "Printed Theorem 1": printed.mean(),
        "Least ratio of the two": (printed / worst).min(),
    }


upper = nb.theta_range_of(base).upper
here = beside_trivial(base, [nb.symbol_values(base) | {"theta": upper}])

rescaled = section_vi().replace(one_instance=False)
draws = [nb.symbol_values(rescaled, run) for run in range(rescaled.runs)]
for draw in draws:
    draw["theta"] = draw["lambda_max"] / (4 * (draw["d"] - 1))
there = beside_trivial(rescaled, draws)

page.table(
    [
        {"Problem": "Standard"} | here,
        {"Problem": f"{len(draws)} draws of Figure 2a"} | there,
    ]
)
least_here, least_there = (
    x["Least ratio of the two"] for x in (here, there)
)

# %%
Claim("theorem-1").remark(
    "On each problem the printed bound is above the trivial one",
    nb.numeric(1, min(least_here, least_there)),
    show="words",
)

# %% [markdown]
# ## How far above the regret?
#
# The next table divides each bound by the simulated regret of the agent that it is about, with a 95% interval. The printed theorems are claimed given $\mu_*$, except
# with probability $(m+1)\delta$, and we give the conditional form of [the repaired theorem](44-repaired-theorems.py) that same chance. The others bound an average
# over $\mu_*$. Three of ours [need no Assumption 1](83-without-assumption-1.py). One forces the first $2d$ pulls of each task, one is for AdaTS, and the
# *path bound* is a mean along simulated runs, not a formula.

# %% tags=["hide-input"]
# each bound, and each agent's regret
FORCED = "MetaTSLB, forced"
BOUNDS = {
    "theorem-1": ("Theorem 1, printed", "MetaTSLB"),
    "theorem-1-repaired, conditional": (
        "Theorem 1, repaired, conditional",
        "MetaTSLB",
    ),
    "theorem-1-repaired": ("Theorem 1, repaired", "MetaTSLB"),
    "theorem-2": ("Theorem 2, printed", "MetaTS"),
    "theorem-2-repaired": ("Theorem 2, repaired", "MetaTS"),
    "forced-exploration": ("Forced exploration", FORCED),
    "ada-ts": ("Bound for AdaTS", "AdaTS"),
    "path": ("Path bound", "MetaTSLB"),
    "trivial": ("Trivial bound", "MetaTSLB"),
}
TITLES = {name: title for name, (title, _) in BOUNDS.items()}


def measure(experiment, runs, path_runs):
    """Each agent's regret by run, each bound's terms, and the path bound."""
    q = 2 * experiment.model.dim
    experiment = experiment.replace(
        runs=runs,
        agents=[FORCED, "MetaTSLB", "MetaTS", "AdaTS"],
        agent={FORCED: {"rule": "MetaTSLB", "forced_rounds": q}},
    )
    values = nb.symbol_values(experiment) | {"delta": 0.001, "q": q}
    upper = nb.theta_range_of(experiment).upper
    kindest = values | {"theta": upper, "theta_max": upper}
    values["delta"] *= experiment.tasks + 1
    terms = {}
    for name in BOUNDS.keys() - {"path"}:
        point = kindest if name in ("theorem-1", "theorem-2") else values
        found = mt.get_bound(*name.split(", ")).evaluate(**point)
        if not found.failed:
            terms[name] = found.terms
    paths = sum(nb.path_bound(experiment.replace(runs=path_runs)))
    return mt.simulate(experiment)["regret"].sum("task"), terms, paths


main = {
    name: measure(make(), page.size(400, 100), page.size(200, 40))
    for name, make in settings.items()
}


def ratio(setting, name):
    regret, terms, paths = main[setting]
    totals = regret.sel(agent=BOUNDS[name][1]).values
    if name == "path":
        return nb.ratio_of_means(paths, totals[: len(paths)])
    bound = sum(terms[name].values())
    return nb.ratio_of_means(np.full(len(totals), bound), totals)


def entry(setting, name):
    if name != "path" and name not in main[setting][1]:
        return "does not apply"
    mean, margin = ratio(setting, name)
    return f"{number(mean)} ± {margin / mean:.0%}"


page.table(
    {"Bound ÷ regret": title, "Agent": plots.label(agent)}
    | {setting: entry(setting, name) for setting in settings}
    for name, (title, agent) in BOUNDS.items()
)


# %% tags=["hide-input"]
# the learning term's share, and the path bound on every draw
def learning_share(name):
    terms = main["Standard"][1][name]
    return terms["learning"] / sum(terms.values())


unscaled = figure_2a.replace(runs=page.size(100, 30), agents=["MetaTSLB"])
regret_2a = mt.simulate(unscaled)["regret"].sum("task").squeeze()
path_2a = nb.ratio_of_means(sum(nb.path_bound(unscaled)), regret_2a)

# %% tags=["hide-input"]
# the regrets that the calculator shows
for key, name in {
    "standard": "Standard",
    "section_vi": "Section VI",
}.items():
    regret = main[name][0]
    oracle = settings[name]().replace(
        runs=len(regret.run), agents=["OracleTS"]
    )
    one_task = mt.simulate(oracle)["regret"].mean("task").squeeze()
    samples = {"OracleTS": one_task, "forced": regret.sel(agent=FORCED)}
    samples |= {
        x: regret.sel(agent=x) for x in ("MetaTSLB", "MetaTS", "AdaTS")
    }
    page.quote(**{f"{key}_{x}": nb.estimate(y) for x, y in samples.items()})

# %%
regrets = [main[x][0].sel(agent="MetaTSLB").mean() for x in settings]
page.say(rf"""
Meta-TSLB's regret is {number(regrets[0])} in the first problem and {number(regrets[1])} in the second. In the first, the term that pays for learning
$\mu_*$ is {learning_share("theorem-1"):.0%} of the printed Theorem 1, and {learning_share("theorem-1-repaired"):.0%} of the repaired one;
[the calculator](../paper/calculator.md) gives every term. The path bound needs no rescaling, and over all of Figure 2a's random problems it is
{path_2a.mean:.2g} times the regret.
""")

# %% [markdown]
# Our own bounds must face the same test. A bound whose entry exceeds the trivial bound's is vacuous, and in Section VI that includes the repaired theorems. Like every formula
# here, they see a problem through a few scalars. [The sharper bounds](51-bracket.py) use its whole matrices, and come much closer.
#
# ## As the sizes vary
#
# A bound that is too large might still have the right shape. So we vary one size at a time, and keep the other three.

# %% tags=["hide-input"]
# the sweeps, and their figure
common = {"m": [5, 20, 80], "n": [50, 200, 800], "d": [2, 3, 5]}
sizes = {
    "Standard": common | {"k": [4, 8, 32]},
    "Section VI": common | {"k": [5, 20, 80]},
}
runs, path_runs = page.size(24, 6), page.size(12, 3)
sweeps = {
    (name, letter): [
        measure(make(**{letter: x}), runs, path_runs) for x in grid
    ]
    for name, make in settings.items()
    for letter, grid in sizes[name].items()
}


def formula_along(points, name):
    return [
        sum(terms[name].values()) if name in terms else np.nan
        for _, terms, _ in points
    ]


def samples_along(points, name):
    return [
        paths if name == "path" else regret.sel(agent="MetaTSLB")
        for regret, _, paths in points
    ]


TITLES["regret"] = "Meta-TSLB's regret"
FORMULAS = {
    "theorem-1": (plots.PINK, "--"),
    "trivial": (plots.GREY, ":"),
    "forced-exploration": (plots.ORANGE, "-."),
    "theorem-1-repaired": (plots.SKY, "-"),
    "ada-ts": (plots.GREEN, "--"),
}
SIMULATED = {
    "path": {"color": plots.BLACK, "linestyle": "-."},
    "regret": plots.style("MetaTSLB"),
}
drawing, panels = plots.figure(4, 2, height=2.9, sharey="row")
for axes, (setting, letter) in zip(panels.flat, sweeps, strict=True):
    grid, points = sizes[setting][letter], sweeps[setting, letter]
    for name, (colour, dashes) in FORMULAS.items():
        curve = formula_along(points, name)
        axes.plot(grid, curve, dashes, color=colour, label=TITLES[name])
    for name, look in SIMULATED.items():
        found = nb.estimate(samples_along(points, name), axis=1)
        plots.band(axes, grid, found, **look | {"label": TITLES[name]})
    axes.set(xscale="log", yscale="log", xlabel=f"${letter}$")
    axes.set_xticks(grid, grid)
    axes.set_xticks([], minor=True)
for axes, setting in zip(panels[:, 0], settings, strict=True):
    axes.set_ylabel(f"{setting}: total regret")
plots.legend_below(drawing, 4)
page.figure(
    drawing,
    "regret-against-bounds",
    f"Regret and its bounds as one size varies, with 95% bands: {runs} runs a point, and {path_runs} for the path bound.",
    alt="Eight panels on logarithmic axes. The printed bound is highest, above even the trivial bound; the repaired and path bounds are nearest the regret.",
)

# %% [markdown]
# The slope of a curve on these axes is its exponent of growth. In Section VI a change of $d$ also draws new covariances, so that column is the roughest.


# %% tags=["hide-input"]
# the fitted slopes
def exponent(setting, letter, name):
    grid, points = sizes[setting][letter], sweeps[setting, letter]
    if name in SIMULATED:
        slope, margin = nb.growth_exponent(
            grid, samples_along(points, name)
        )
        return f"{slope:z.2f} ± {np.ceil(100 * margin) / 100:.2f}"
    totals = formula_along(points, name)
    if np.isnan(totals).any():
        return "—"
    return f"{np.polyfit(np.log(grid), np.log(totals), 1)[0]:z.2f}"


CURVES = ["regret", "path", "ada-ts", "theorem-1-repaired", "theorem-1"]
page.table(
    {"Problem": setting * (name == "regret"), "Exponent of": TITLES[name]}
    | {
        f"${x}$": exponent(setting, x, name).replace("-", "−")
        for x in "mndk"
    }
    for setting in settings
    for name in CURVES
)

# %% [markdown]
# The regret is nearly linear in $m$, as the repaired bounds are in the limit. They overstate its growth in $n$, and the repaired theorem also overstates that
# in $d$. The printed theorem grows in proportion to $k$, on which the regret hardly depends.
#
# ## The factor of 2
#
# In the repaired theorems, Meta-TS's learning term is twice Meta-TSLB's. That compares two bounds, but where regret is nearly quadratic in the prior's error,
# the factor should show in the agents too. We measure each one's *learning cost*: its regret less that of OracleTS, which is told $\mu_*$.

# %%
agents = ["OracleTS", "MetaTS", "MetaTSLB"]
contest = base.replace(runs=page.size(3000, 600), agents=agents)
totals = mt.simulate(contest)["regret"].sum("task")
costs = totals[1:] - totals[0]
factor = nb.ratio_of_means(*costs)

# %%
page.say(f"""
Over {contest.runs:,} runs of the standard setting, Meta-TS pays {costs[0].mean():.1f} and Meta-TSLB pays {costs[1].mean():.1f}. The ratio is
{factor.mean:.1f}, to within {factor.margin:.1g}. It is smaller [in Figure 2a](21-figure-2a.py), where a few pulls overwhelm the prior. There the cost comes from
the first rounds, and grows more slowly than the square of the error.
""")

# %%
printed, printed_vi = (ratio(x, "theorem-1").mean for x in settings)
conditional = ratio("Standard", "theorem-1-repaired, conditional")
repaired = ratio("Standard", "theorem-1-repaired")
page.quote(
    printed=printed,
    conditional=conditional,
    repaired=repaired,
    repaired_2a=ratio("Section VI", "theorem-1-repaired"),
    value=here["Printed Theorem 1"],
    trivial=here["Trivial bound"],
    regret=here["Meta-TSLB's regret"],
    value_2a=there["Printed Theorem 1"],
    trivial_2a=there["Trivial bound"],
    regret_2a=there["Meta-TSLB's regret"],
)
page.summary(rf"""
A bound can be true and still say nothing, so we set each one beside the regret that it bounds. On a problem that meets every hypothesis of the paper,
the printed Theorem 1 is {number(round(printed, -2))} times Meta-TSLB's regret, and {least_here:.0f} times a trivial bound on what any agent could lose. The repaired theorem is
{number(conditional.mean)} times the regret at the same confidence, and {repaired.mean:.2g} times on average. On the problem of the paper's experiments both are vacuous, and the
printed one is {number(printed_vi)} times the regret.
""")
page.verdicts(claim)
