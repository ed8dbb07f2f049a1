# %% [markdown]
# # Regret against the bounds

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, number, plots

page = nb.Page(profile)
n, b_max, loss, mu_norm = nb.symbols("n b_max loss mu_norm")


# %% [markdown]
# ## Two settings
#
# The first is the [standard setting](32-assumption-1.py#The-standard-setting). To vary $d$ or
# $k$ we use more or wider fans of arms, and let each covariance keep its extreme eigenvalues.
#
# The second is our version of Figure 2a's. Its contexts are too long for the theorems, so we divide them by
# $50\sqrt d$ and multiply $\mu$ by the same number, which changes no reward. A bound belongs to
# one pair of covariances and one sequence of contexts, so we keep those of the first run.

# %%
base, figure_2a = (
    page.experiment("assumption-1"),
    page.experiment("figure-2a"),
)


def standard(m=20, n=200, d=2, k=8):
    covariances = {
        f"model.{name}": np.geomspace(
            *np.linalg.eigvalsh(getattr(base.model, name)), d
        )
        for name in ("meta_cov", "task_cov")
        if d != 2
    }
    return base.replace(
        covariances | {"model.dim": d, "arms.vectors": nb.cone_arms(d, k)},
        tasks=m,
        rounds=n,
    )


def section_vi(m=20, n=200, d=5, k=20):
    scales = {
        f"model.{name}_scale": 50**2 * d
        for name in ("meta_cov", "task_cov")
    }
    sizes = {"model.dim": d, "arms.count": k, "arms.high": d**-0.5}
    return figure_2a.replace(
        scales | sizes, tasks=m, rounds=n, one_instance=True
    )


settings = {"Standard": standard, "Section VI": section_vi}

# %% [markdown]
# ## Bracketing the constant
#
# `mt.theta_range` gives a certified lower value of $\vartheta$, an upper value from an arm
# sequence that starves one direction, and the paper's recipe where its windows can be
# enumerated. It warns when $\vartheta$ falls like $1/n$.

# %%
one_fan = standard().replace({"arms.vectors": nb.cone_arms(2, 8)[0]})
cases = {
    "Standard": standard(),
    "One fan in every round": one_fan,
    "Section VI": section_vi(),
}
page.table(
    {
        "Arms": name,
        "Certified": x.lower,
        "At most": x.upper,
        "Recipe": x.recipe or "none found",
        "Falls like 1/n": "yes" if x.decays else "no",
    }
    for name, x in (
        (name, nb.theta_range_of(experiment))
        for name, experiment in cases.items()
    )
)

# %% [markdown]
# On Section VI's contexts even the upper value is tiny, because an adversary can keep the first
# few pulls nearly parallel. We give the printed bound that upper value, which is the kindest to
# it, and $\delta=0.001$. The repaired bounds get the certified value. There it is so small that the
# repaired theorems can promise no learning, and their learning term is linear in both $m$ and $n$.
#
# ## The trivial bound
#
# A bound says something only if it is below what the worst agent could lose.

# %%
trivial = mt.get_bound("trivial")
trivial

# %% [markdown]
# Two contexts differ by a vector of length at most 2. So by the Cauchy–Schwarz inequality no round costs more than
# $2\lVert\mu_s\rVert$, whatever is pulled. The mean of $\lVert\mu_s\rVert$ is at most the root of its mean square, which is
# at most $M/2$.


# %% tags=["hide-input"]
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

# %%
any_pulls = nb.Fact(
    "any-pulls",
    loss,
    "<=",
    2 * n * mu_norm,
    source="Cauchy–Schwarz in each round",
    families=[worst_agent],
    hypotheses={"contexts have length at most 1": b_max <= 1},
)
page.state(any_pulls)
chain = Chain(
    Claim(
        "trivial",
        "What an agent can lose at worst, whatever it pulls.",
        title="Trivial bound",
    ),
    trivial,
)
chain.use("Charge the worst pull in every round", any_pulls)
chain.exchange("Take the mean task by task")
chain.use("The size of the parameter", "mean-length")
chain.close("This is the bound", trivial)

# %% [markdown]
# The printed Theorem 1 [is true](44-repaired-theorems.py#Where-the-printed-theorem-is-true) on our rescaled draws of Figure 2a,
# and the table shows why. For those draws it gives means over all of them, and uses $\vartheta=\Lambda/(4(d-1))$. No valid $\vartheta$
# is kinder, because $d-1$ pulls leave [a direction unlearned](38-rates.py#Fixed-arms).

# %%
rescaled = section_vi().replace(one_instance=False)
draws = [nb.symbol_values(rescaled, run) for run in range(rescaled.runs)]
kindest_draws = [
    x | {"theta": x["lambda_max"] / (4 * (x["d"] - 1))} for x in draws
]
kindest_standard = nb.symbol_values(base) | {
    "theta": nb.theta_range_of(base).upper
}


def beside_trivial(experiment, points):
    """The printed bound, the trivial one, their least ratio, and Meta-TSLB's regret."""
    theorem = mt.get_bound("theorem-1")
    printed = np.array(
        [
            theorem(**x | {"theta_max": x["theta"]}, delta=0.001)
            for x in points
        ]
    )
    worst = np.array([trivial(**x) for x in points])
    regret = mt.simulate(experiment.replace(agents=["MetaTSLB"]))[
        "regret"
    ].sum("task")
    return {
        "Printed Theorem 1": printed.mean(),
        "Trivial bound": worst.mean(),
        "Least ratio": (printed / worst).min(),
        "Regret": nb.estimate(regret.squeeze()),
    }


here, there = (
    beside_trivial(base, [kindest_standard]),
    beside_trivial(rescaled, kindest_draws),
)
page.table(
    [
        {"Problem": "Standard"} | here,
        {"Problem": f"{len(draws)} draws of Figure 2a"} | there,
    ]
)
Claim("theorem-1").remark(
    "It is above the trivial bound in the standard setting, and on every draw",
    nb.numeric(1, min(here["Least ratio"], there["Least ratio"])),
)

# %% [markdown]
# ## Bound ÷ regret
#
# Each bound is compared with the mean regret of the agent that it is about. The printed
# theorems and the conditional form hold with the same high probability; the others bound an
# average over $\mu_*$. Forced exploration uses $q=2d$ rounds.

# %%
AGENTS = {
    "theorem-1": "MetaTSLB",
    "theorem-1-repaired": "MetaTSLB",
    "theorem-1-repaired, conditional": "MetaTSLB",
    "theorem-2": "MetaTS",
    "theorem-2-repaired": "MetaTS",
    "forced-exploration": "MetaTSLB, forced",
    "ada-ts": "AdaTS",
    "trivial": "MetaTSLB",
    "path": "MetaTSLB",
}


def measure(experiment, runs, path_runs):
    """Each agent's total regret by run, each bound's terms, and the path bound by run."""
    forced = {
        "MetaTSLB, forced": {
            "rule": "MetaTSLB",
            "forced_rounds": 2 * experiment.model.dim,
        }
    }
    experiment = experiment.replace(
        runs=runs,
        agents=[*forced, "MetaTSLB", "MetaTS", "AdaTS"],
        agent=forced,
    )
    values = nb.symbol_values(experiment) | {
        "delta": 0.001,
        "q": 2 * experiment.model.dim,
    }
    kindest = values | dict.fromkeys(
        ["theta", "theta_max"], nb.theta_range_of(experiment).upper
    )
    values["delta"] *= (
        experiment.tasks + 1
    )  # the printed theorems' chance of failure
    found = {
        name: mt.get_bound(*name.split(", ")).evaluate(
            **kindest if name in ("theorem-1", "theorem-2") else values
        )
        for name in AGENTS
        if name != "path"
    }
    terms = {
        name: each.terms for name, each in found.items() if not each.failed
    }
    parts = nb.path_bound(experiment.replace(runs=path_runs))
    terms["path"] = {
        "exploration": parts[0].mean(),
        "wrong mean": parts[1].mean(),
    }
    return mt.simulate(experiment)["regret"].sum("task"), terms, sum(parts)


main = {
    name: measure(make(), page.size(400, 100), page.size(200, 40))
    for name, make in settings.items()
}


def ratio(setting, name):
    regret, terms, paths = main[setting]
    if name not in terms:
        return "does not apply"
    totals = regret.sel(agent=AGENTS[name]).values
    bounds = (
        paths
        if name == "path"
        else np.full(len(totals), sum(terms[name].values()))
    )
    return nb.ratio_of_means(bounds, totals[: len(bounds)])


page.table(
    {"Bound": f"`{name}`", "Agent": plots.label(agent)}
    | {s: ratio(s, name) for s in settings}
    for name, agent in AGENTS.items()
)

# %% [markdown]
# The path bound can also be averaged over Figure 2a's random problems, just as they are.

# %%
every_instance = figure_2a.replace(
    runs=page.size(100, 30), agents=["MetaTSLB"]
)
regret_2a = mt.simulate(every_instance)["regret"].sum("task").squeeze()
path_2a = nb.ratio_of_means(sum(nb.path_bound(every_instance)), regret_2a)

# %%
page.say(f"It is then {path_2a} times the regret.")

# %% [markdown]
# ## Term by term

# %%
page.table(
    {"Bound": f"`{name}`", "Term": term}
    | {s: main[s][1].get(name, {}).get(term, "—") for s in settings}
    for name, terms in main["Standard"][1].items()
    for term in terms
)

# %%
regrets = {
    name: nb.estimate(main[name][0].sel(agent="MetaTSLB"))
    for name in settings
}
page.say(f"""
For comparison, Meta-TSLB's regret is {regrets["Standard"]} in the standard setting and
{regrets["Section VI"]} in the other.
""")

# %% [markdown]
# ## As the sizes vary

# %%
sizes = {
    "Standard": {
        "m": [5, 20, 80],
        "n": [50, 200, 800],
        "d": [2, 3, 5],
        "k": [4, 8, 32],
    },
    "Section VI": {
        "m": [5, 20, 80],
        "n": [50, 200, 800],
        "d": [2, 3, 5],
        "k": [5, 20, 80],
    },
}
sweeps = {
    (name, letter): [
        measure(make(**{letter: x}), page.size(24, 6), page.size(12, 3))
        for x in grid
    ]
    for name, make in settings.items()
    for letter, grid in sizes[name].items()
}

# %% tags=["hide-input"]
LOOKS = {
    "theorem-1": (plots.PINK, "--"),
    "trivial": (plots.GREY, ":"),
    "forced-exploration": (plots.ORANGE, "-."),
    "theorem-1-repaired": (plots.SKY, "-"),
    "ada-ts": (plots.GREEN, "--"),
}
drawing, panels = plots.figure(4, 2, height=2.9, sharey="row")
for axes, ((name, letter), points) in zip(
    panels.flat, sweeps.items(), strict=True
):
    grid = sizes[name][letter]
    for bound, (colour, dashes) in LOOKS.items():
        curve = [
            sum(terms[bound].values()) if bound in terms else np.nan
            for _, terms, _ in points
        ]
        axes.plot(grid, curve, dashes, color=colour, label=bound)
    plots.band(
        axes,
        grid,
        nb.estimate([p[2] for p in points], axis=1),
        color=plots.BLACK,
        linestyle="-.",
        label="path bound",
    )
    plots.band(
        axes,
        grid,
        nb.estimate([p[0].sel(agent="MetaTSLB") for p in points], axis=1),
        **plots.style("MetaTSLB") | {"label": "Meta-TSLB's regret"},
    )
    axes.set(xscale="log", yscale="log", xlabel=f"${letter}$")
    axes.set_xticks(grid, grid)
    axes.set_xticks([], minor=True)
for axes, name in zip(panels[:, 0], settings, strict=True):
    axes.set_ylabel(f"{name}: total regret")
plots.legend_below(drawing, 4)
page.figure(
    drawing,
    "regret-against-bounds",
    f"Regret and its bounds as one size varies, with 95% bands: {len(points[0][0].run)} runs a point, and {len(points[0][2])} for the path bound.",
    alt="Eight panels on logarithmic axes. The printed bound is highest, above even the trivial bound; the repaired and path bounds are nearest the regret.",
)

# %% [markdown]
# The fitted exponents are slopes of those curves. In the second setting a change of $d$ also
# draws new covariances, so that column is the roughest.


# %% tags=["hide-input"]
def exponent(setting, letter, name):
    grid, points = sizes[setting][letter], sweeps[setting, letter]
    if name in ("regret", "path"):
        samples = [
            p[2] if name == "path" else p[0].sel(agent="MetaTSLB")
            for p in points
        ]
        slope, margin = nb.growth_exponent(grid, samples)
        return f"{slope:z.2f} ± {np.ceil(100 * margin) / 100:.2f}".replace(
            "-", "−"
        )
    if any(name not in terms for _, terms, _ in points):
        return "—"
    totals = [sum(terms[name].values()) for _, terms, _ in points]
    return f"{np.polyfit(np.log(grid), np.log(totals), 1)[0]:z.2f}".replace(
        "-", "−"
    )


page.table(
    {"Setting": setting, "Curve": name}
    | {f"${letter}$": exponent(setting, letter, name) for letter in "mndk"}
    for setting in settings
    for name in [
        "regret",
        "path",
        "theorem-1-repaired",
        "ada-ts",
        "theorem-1",
    ]
)

# %% [markdown]
# ## The factor of 2
#
# In the repaired theorems, Meta-TS's learning term is twice Meta-TSLB's. That is a statement
# about bounds, but where regret is nearly quadratic in the prior's error it should show in the
# costs themselves. We measure each as the excess over OracleTS.

# %%
totals = mt.simulate(
    base.replace(
        runs=page.size(3000, 600), agents=["OracleTS", "MetaTS", "MetaTSLB"]
    )
)["regret"].sum("task")
costs = totals[1:] - totals[0]

# %%
page.say(f"""
Over {totals.sizes["run"]:,} runs of the standard setting, Meta-TS pays {nb.estimate(costs[0])}
and Meta-TSLB pays {nb.estimate(costs[1])}: a ratio of {nb.ratio_of_means(*costs)}. Compare [the
ratio in Figure 2a](21-figure-2a.py#How-to-read-it). There a few pulls overwhelm the prior, the
cost comes from the first rounds, and it grows more slowly than the square of the error.
""")

# %% [markdown]
# ## How to read it
#
# In both settings the printed bound is above the trivial one, so it adds nothing at these
# sizes. The repaired bounds are linear in $m$ in the limit, and the regret is nearly so here.
# They overstate the growth in $n$, and the repaired theorem also that in $d$. All of these are
# formulas in a few scalars, or need a simulation. [The sharper bounds](51-bracket.py) use the whole
# matrices, and come much closer.

# %%
printed, printed_vi = (
    number(ratio(name, "theorem-1").mean) for name in settings
)
conditional = ratio("Standard", "theorem-1-repaired, conditional")
repaired = ratio("Standard", "theorem-1-repaired")
page.quote(printed=printed, conditional=conditional, repaired=repaired)
page.quote(repaired_2a=ratio("Section VI", "theorem-1-repaired"))
page.quote(
    value=here["Printed Theorem 1"],
    trivial=here["Trivial bound"],
    regret=here["Regret"],
    value_2a=there["Printed Theorem 1"],
    trivial_2a=there["Trivial bound"],
    regret_2a=there["Regret"],
)
page.summary(rf"""
Where Assumption 1 holds with a constant $\vartheta$, the printed Theorem 1 is {printed} times
Meta-TSLB's regret and the repaired one is {conditional} times at the same confidence, or
{repaired} times when averaged over $\mu_*$. On one draw of Section VI's problem the printed bound is
{printed_vi} times the regret, and the path bound is {ratio("Section VI", "path")} times. The printed
bound is {number(here["Least ratio"])} times the trivial one in the first setting, and at least
{number(there["Least ratio"])} times on every draw of the second.
""")
