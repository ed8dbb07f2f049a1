# %% [markdown]
# # The true rate
#
# The paper's rate is $O(m\sqrt{n\log n})$, and the repaired Theorem 1 has $O(m\sqrt n)$. Which is the truth depends on what is held
# fixed as $n$ grows.
#
# | As $n$ grows | Meta-TSLB's regret |
# |---|---|
# | The model and the $\vartheta$ of Assumption 1 stay fixed | $O(m\log n)$ |
# | $\vartheta$ stays fixed, and both priors narrow like $1/n$ | $O(m\sqrt n)$ |
# | The task prior narrows, and the meta-prior does not | It can be $\Theta(mn)$ |
#
# If $\mu_Q=0$ and every round offers two arms a fixed distance apart, no algorithm does better than the first two rows. The
# rates are then $\Theta(m\log n)$ and $\Theta(m\sqrt n)$.

# %% tags=["parameters", "slow"]
profile = "full"

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import special
from sympy import Max, Min, exp, log, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Chain, Claim, Fact, Result, inequality, plots
from metats.notebook.families import (
    AVERAGES,
    CEILINGS,
    FIRST_PULL,
    FIRST_ROUNDS,
    MANY_ARMS,
    MEANS,
    NEGLECTED,
    ON_A_LINE,
    ONE_ERROR,
    SCALARS,
    SUMS,
)
from metats.notebook.notation import (
    ASSUMPTION_1,
    G_0,
    LEARNERS,
    RIGHT_MEAN,
    T_0,
    TRUE_COVARIANCE,
    UNIT_CONTEXTS,
    H_n,
    Mean,
    Rounds,
    Tasks,
    alpha,
    beta,
    beta_floor,
    chi_square,
    d,
    diameter,
    first_term,
    first_try,
    is_one_and_zero,
    lambda_max,
    lambda_min,
    lambda_Q,
    least_loss,
    loss,
    m,
    marginal_noise,
    mu_Q,
    mu_Q_norm,
    n,
    noise,
    positive_part,
    prior_noise,
    round_regret,
    separation,
    share,
    shift,
    t,
    theta,
    tuned,
    untried,
    upside,
    v,
    weight,
    widest,
    z,
)

page = nb.Page(profile)
upper = Claim(
    "logarithmic",
    "With a constant ϑ, Meta-TSLB's regret is O(m log n).",
    title="Logarithmic",
)
lower = Claim(
    "logarithmic-lower",
    "With a centred meta-prior and two arms a fixed distance apart, all regret is Ω(m log n).",
    title="Logarithmic, from below",
)
root = Claim(
    "root-worst-case",
    "With a centred meta-prior, two arms a fixed distance apart and both priors narrowing like 1/n, all regret is Ω(m√n).",
    title="Worst model",
)
linear = Claim(
    "linear-worst-case",
    "Meta-TSLB's regret can be linear in mn.",
    title="Never exploring",
)
horizons = np.array([10, 30, 100, 300, 1000, 3000, 10_000])


def totals(experiments, agent="MetaTSLB"):
    """Total regret as (experiment, run)."""
    played = (
        mt.simulate(each.replace(agents=[agent])) for each in experiments
    )
    return np.array(
        [each["regret"].sum("task").squeeze() for each in played]
    )


def at(stated, experiments, **values):
    """The right side of a result, on each experiment."""
    right = stated.right
    points = (nb.symbol_values(each) | values for each in experiments)
    return np.array(
        [
            float(right.subs({x: p[x.name] for x in right.free_symbols}))
            for p in points
        ]
    )


# %% [markdown]
# ## At most logarithmic

# %%
bound = mt.get_bound("logarithmic")
bound

# %% [markdown]
# With the model and $\vartheta$ fixed, $H_n=O(\log n)$ and $W_m\le m\Lambda\lambda_Q$, so this is $O(m\log n)$. Its purpose is
# to show the rate in the paper's own symbols. For a number, use [the second-order bound](52-second-order.py) itself, which keeps
# the matrices.
#
# **One round.** We follow that chapter's proof, with a ceiling that is a multiple of $\Sigma$. Put
# $\gamma_t=\min(1,\Lambda/\underline\beta_t)$, so that Assumption 1 gives $S_t\preceq\gamma_t\Sigma$. Let
# $\mathcal G_t^\Sigma=\mathcal G(\Sigma)$. The trace $\operatorname{tr}(\Sigma H)$ is the mean over $\mu_*$ of $\psi(\mu_*)$ in the first round, which is at
# most $\mathcal G_t^\Sigma$, and so $\mathbb E\,T_0\le\gamma_t\mathcal G_t^\Sigma$. Scaling the noise gives
# $\mathcal G_t\le\sqrt{\gamma_t}\,\mathcal G_t^\Sigma$. The diameter is at most twice the widest arm's deviation.

# %%
diameter_fact = Fact(
    "diameter",
    diameter,
    "<=",
    2 * v * widest,
    source="the triangle inequality",
    families=[CEILINGS],
)
page.state(diameter_fact)
curvature_assumed = Fact(
    "curvature-assumed",
    Mean(T_0),
    "<=",
    share * prior_noise,
    source="Stein's identity and Assumption 1",
    families=[MEANS],
    hypotheses=ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
page.state(curvature_assumed)
noise_assumed = Fact(
    "noise-assumed",
    noise,
    "<=",
    sqrt(Min(1, lambda_max / beta)) * prior_noise,
    source="Jensen's inequality",
    families=[FIRST_ROUNDS],
    agents=TRUE_COVARIANCE,
)
page.state(noise_assumed)
one = Chain(upper, nb.mean(round_regret))
one.use("Split off the excess", nb.result("second-order-split"))
one.use("The diameter", diameter_fact)
one.use("The widest arm", nb.result("widest-arm"))
one.use("The prior alone", nb.result("prior-floor"))
one.use("Hölder's inequality", nb.result("holder"), level=tuned)
one.use("The term without the shift", curvature_assumed)
one.use("The mean of the maximum", noise_assumed)

# %% [markdown]
# As in [the repaired theorems](44-repaired-theorems.py#The-proof), $D_t^2\le\gamma_t\bar a_sX_s$, where $X_s/\alpha$ is
# $\chi^2_d$. Its generating function is $(1-c\alpha)^{-d/2}$ at $c/2$, and Bernoulli's inequality gives $(1-c\alpha)^d\ge1-c\alpha d$.

# %%
chi_generating = Fact(
    "chi-generating",
    Mean(exp(z * chi_square / 2)),
    "<=",
    1 / sqrt(Max(0, 1 - z * alpha * d)),
    source="Lemma 1 and the generating function of χ²",
    families=[ONE_ERROR, MEANS, AVERAGES],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    claim="lemma-1",
)
page.state(chi_generating)
size = Chain(upper, shift, quiet=True)
for name in ["shift-falls", "error-deviations", "weight-falls"]:
    size.use(name, nb.result(name))
one.use("The size of the shift", size)
one.use("Assumption 1", nb.result("assumption-1"))
one.since("Call it γ", sp.Min(1, lambda_max / beta_floor), share)
one.use("The mean of χ²", nb.result("chi-mean"))
one.use(
    "Its generating function",
    chi_generating,
    level=tuned * (1 + tuned) * share * weight,
)
one.for_agent("Meta-TSLB uses the centre", "MetaTSLB")

# %% [markdown]
# **The exponent.** Put $w=d\bar a_s$. We have used $u_*=\max\big(0,1/\sqrt{2\gamma_tw}-1\big)$, for which
# $u_*(1+u_*)\gamma_tw\le1/2$. Write $y=1/(1+u_*)$. If $y=1$, then $2\gamma_tw\ge1$, and the first term is
# $\sqrt{\gamma_t}\,\mathcal G_t^\Sigma\le\gamma_t\mathcal G_t^\Sigma\sqrt{2w}$. Otherwise $y=\sqrt{2\gamma_tw}$, and the first term is at most
# $\gamma_t\mathcal G_t^\Sigma$ times
#
# $$
# (2/\gamma_t)^{y/2}=(2\sqrt w/y)^y\cdot1^{1-y}\le2\sqrt w+1-y,
# $$
#
# by the weighted inequality of arithmetic and geometric means.

# %%
tuning = Fact(
    "tuning",
    first_term(
        share * prior_noise,
        sqrt(share) * prior_noise,
        share * d * weight,
        tuned,
    ),
    "<=",
    share * prior_noise * (1 + 2 * sqrt(d * weight)),
    source="the inequality of arithmetic and geometric means",
    families=[SCALARS],
)
page.state(tuning)
one.use("The exponent costs only a constant", tuning)
one.since("Drop the root", 1 + 2 * sp.sqrt(d * weight), 2 + d * weight)

# %% [markdown]
# The two bounds on the mean of a maximum in [the one-round lemma](41-one-round.py#The-proof-for-short-contexts) give
# $\mathcal G_t^\Sigma\le\mathcal G_0$.

# %%
prior_noise_fact = Fact(
    "prior-noise",
    prior_noise,
    "<=",
    G_0,
    source="two bounds on the mean of a maximum",
    families=[MANY_ARMS, MEANS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(prior_noise_fact)
one.use("The maximum under the prior", prior_noise_fact)

# %% [markdown]
# **Adding up.** We have $\gamma_1=1$, and afterwards $\gamma_t\le\Lambda/(4\vartheta(t-1))$. Since $1/x$ is convex, $1/j$ is at most its integral
# from $j-\frac12$ to $j+\frac12$, and so the sum of $1/j$ up to $n-1$ is at most $\log(2n-1)$.

# %%
shares = Fact(
    "shares",
    Rounds(share),
    "<=",
    H_n,
    source="the midpoint rule",
    families=[SUMS],
)
page.state(shares)
chain = Chain(upper, bound)
chain.use("Sum over all the rounds", nb.result("tower-all"))
chain.exchange("Take the mean round by round")
chain.use("Bound each round", one)
chain.use("Add over the rounds", shares)
chain.use("Add over the tasks", nb.result("falling-weights"))
chain.close("This is the bound", bound)

# %% [markdown]
# ## At least logarithmic
#
# Let $\mu_Q=0$, and let every round have two arms at least $b_{\mathrm{gap}}$ apart. Then every algorithm, even one that is
# told $\mu_*$, obeys this bound.

# %%
at_least_logarithmic = Result(
    "at-least-logarithmic",
    Mean(Tasks(loss)),
    ">=",
    m
    * v
    * separation
    * log(1 + n / lambda_max)
    / (2 * sqrt(2 * pi * lambda_max) * (1 / lambda_min + lambda_Q)),
    claim=lower,
    hypotheses=UNIT_CONTEXTS
    | {"the meta-prior's mean is zero": sp.Eq(mu_Q_norm, 0)},
)
page.state(at_least_logarithmic)
at_least_logarithmic

# %% [markdown]
# We start as in [the lower bound](53-lower-bound.py). Short contexts give $V_t\preceq(t-1)I$, so we may take
# $S_-=\epsilon M$ with $1/\epsilon=(\Lambda+t-1)(1/\lambda+\lambda_Q)$. With a zero mean, scaling the covariance
# only scales the maximum. So the round costs at least $(1-\sqrt{1-\epsilon})\,\mathcal G(M)\ge\epsilon\,\mathcal G(M)/2$, and we write
# $\mathcal G_t^M$ for $\mathcal G(M)$.

# %%
unseen_share = Fact(
    "unseen-share",
    Mean(least_loss),
    ">=",
    marginal_noise / (lambda_max + t - 1) / (1 / lambda_min + lambda_Q) / 2,
    source="the lower bound and the scaling of a maximum",
    families=[ON_A_LINE, MEANS],
    hypotheses=UNIT_CONTEXTS
    | {"the meta-prior's mean is zero": sp.Eq(mu_Q_norm, 0)},
    claim="lower",
)
page.state(unseen_share)
below = Chain(lower, at_least_logarithmic)
below.use("Take the observer's mean first", nb.result("informed-tower"))
below.use(
    "No arm is better than the observer's best", nb.result("no-better-arm")
)
below.exchange("Take the mean round by round")
below.use("A share of the prior cannot be known", unseen_share)

# %% [markdown]
# The maximum over all the arms is at least that over the two. Its mean is the deviation of their difference divided by
# $\sqrt{2\pi}$, and $M\succeq v^2I/\Lambda$. The remaining sum is at least the integral of $1/x$ from $\Lambda$ to $\Lambda+n$.

# %%
two_arms = Fact(
    "two-arms",
    marginal_noise,
    ">=",
    v * separation / sqrt(2 * pi * lambda_max),
    source="keeping only two arms",
    families=[MEANS],
)
page.state(two_arms)
harmonic_below = Fact(
    "harmonic-below",
    Rounds(1 / (lambda_max + t - 1)),
    ">=",
    log(1 + n / lambda_max),
    source="the integral test",
    families=[SUMS],
)
page.state(harmonic_below)
below.use("Keep two arms", two_arms)
below.use("Add over the rounds", harmonic_below)
below.close("This is the bound", at_least_logarithmic)

# %%
standard = page.experiment("assumption-1").replace(
    tasks=10, runs=page.size(200, 40)
)
fixed = [standard.replace(rounds=x) for x in horizons]
regret = totals(fixed)
above = np.array([mt.bound_on(bound, each).value for each in fixed])
under = at(at_least_logarithmic, fixed, separation=1.99)
upper.simulation(
    "Regret ÷ bound is below 1 at n = 10,000",
    nb.mean_at_most(regret[-1] / above[-1], 1),
)
lower.simulation(
    "The bound less the regret is negative at n = 10,000",
    nb.mean_at_most(under[-1] - regret[-1], 0),
)

# %% tags=["hide-input"]
chain.measure(standard.replace(runs=20, tasks=20), "MetaTSLB")
below.measure(standard.replace(runs=20, tasks=20), "MetaTSLB")
sharp = {
    x: [mt.bound_on(x, each).value for each in fixed]
    for x in ("second-order", "lower")
}
repaired = [mt.bound_on("theorem-1-repaired", each).value for each in fixed]
drawing, (left, right) = plots.figure(2, height=3.6)
curves = {
    "second-order bound": sharp["second-order"],
    "lower bound": sharp["lower"],
}
plots.against_bounds(
    left, horizons, nb.estimate(regret, axis=1), "MetaTSLB", curves
)
left.set(
    xscale="log",
    yscale="linear",
    xlabel="rounds in a task",
    ylabel="total regret",
)
curves |= {
    "repaired Theorem 1": repaired,
    "logarithmic, above": above,
    "logarithmic, below": under,
}
plots.against_bounds(
    right, horizons, nb.estimate(regret, axis=1), "MetaTSLB", curves
)
right.set(xscale="log", xlabel="rounds in a task")
plots.legend_below(drawing, 3)
page.figure(
    drawing,
    "logarithmic-rate",
    f"Regret over {standard.tasks} tasks of the standard setting, with {standard.runs} runs a point. On the left, a "
    "straight line is a logarithm. The right panel adds the closed forms, on a logarithmic scale.",
    alt="The regret and its two sharp bounds become straight lines against log n. The repaired Theorem 1 keeps rising like a root.",
)

# %% [markdown]
# ## The worst model for each horizon
#
# The constant in front of the logarithm depends on the model. If the model may change with $n$, let the priors be so narrow that
# $n$ rounds barely resolve them: $\Sigma_*=I/n$ and $\Sigma_Q\preceq I/n$. The last result then gives a root.

# %%
at_least_root = Result(
    "at-least-root",
    Mean(Tasks(loss)),
    ">=",
    m * v * separation * sqrt(n) * log(2) / (4 * sqrt(2 * pi)),
    claim=root,
    hypotheses=UNIT_CONTEXTS
    | {"the meta-prior's mean is zero": sp.Eq(mu_Q_norm, 0)}
    | {
        "Λ is at most n": lambda_max <= n,
        "λ is at least n": lambda_min >= n,
        "the meta-prior has variance at most 1/n": lambda_Q <= 1 / n,
    },
)
page.state(at_least_root)
at_least_root

# %%
narrow = Chain(root, at_least_root)
needs = at_least_root.hypotheses
narrow.use("Start from the logarithmic bound", at_least_logarithmic)
narrow.since("The meta-prior is narrow", lambda_Q, 1 / n, assuming=needs)
narrow.since(
    "The task prior is narrow", 1 / lambda_min, 1 / n, assuming=needs
)
narrow.since("It is not narrower still", lambda_max, n, assuming=needs)
narrow.close("This is the bound", at_least_root)

# %% [markdown]
# Such a model meets Assumption 1 with $\vartheta=1/4$, because $B(t)\succeq nI$. The repaired Theorem 1 is then at most a
# constant times $mv\sqrt n$ for each $d$, so its rate cannot be improved without knowing more about the model. The same is true for
# any fixed $\vartheta$, if $1/n\le\lambda\le\Lambda\le n$ and $\Lambda\lambda_Q$ stays bounded.

# %%
theorem = mt.get_bound("theorem-1-repaired")
S_n, K, W_m = (nb.definition(theorem, name) for name in ("S_n", "K", "W_m"))
a, e = sp.symbols("a e", nonnegative=True)
there = {lambda_min: (1 + a) / n, lambda_max: n / (1 + e)}
root.step(
    "There S and K are O(√n), and W is O(m)",
    inequality(S_n.subs(there), (1 + 1 / sp.sqrt(theta)) * sp.sqrt(n)),
    inequality(K.subs(there), (1 + 1 / theta) * sp.sqrt(n)),
    *(inequality(case, m * lambda_max * lambda_Q) for case, _ in W_m.args),
    uses=["theorem-1-repaired"],
)

# %%
shrinking = [
    nb.fixed_arms_experiment(
        [[1], [-1]],
        m=5,
        n=x,
        v=1,
        Sigma_star=1 / x,
        Sigma_Q=1 / x,
        runs=page.size(200, 40),
    )
    for x in horizons
]
rooted, floor = (
    totals(shrinking),
    at(at_least_root, shrinking, separation=2),
)
root.simulation(
    "The bound less the regret is negative at n = 10,000",
    nb.mean_at_most(floor[-1] - rooted[-1], 0),
)

# %% [markdown]
# ## Without exploration
#
# Meta-TSLB takes its estimate of $\mu_*$ as certain, so it may never try an arm that the estimate rules out. Take arms
# $1$ and $0$ in one dimension, and a negative $\mu_Q$. Let $\bar\mu^+=\mathbb E\max(\mu,0)$ under the marginal law.

# %%
at_least_linear = Result(
    "at-least-linear",
    Mean(Tasks(loss)),
    ">=",
    m * n * upside / 2,
    claim=linear,
    hypotheses={"the arms are 1 and 0": sp.Eq(is_one_and_zero, 1)}
    | {
        "the meta-prior's mean is at least √(2 log mn) prior deviations below zero": mu_Q
        <= -v * sqrt(2 * log(m * n) / lambda_max)
    },
    agents=["MetaTSLB"],
)
page.state(at_least_linear)
at_least_linear

# %% [markdown]
# With $\mu_Q=-1$ and $Q=1$, the factor $\bar\mu^+$ is at least $0.083$, and $\Sigma=1/(2\log mn)$ is narrow enough.
#
# If arm 1 is never pulled, each round of task $s$ loses $\mu_s^+=\max(\mu_s,0)$. Pulling arm 0 teaches nothing. So until it first
# pulls arm 1, the agent draws from $\mathcal N(\mu_Q,\Sigma)$ in every round, and pulls that arm with one chance $p_1$, independently
# of all the $\mu_s$. The union bound over $mn$ rounds, and the tail bound $\mathbb P(Z>x)\le e^{-x^2/2}/2$, finish the proof.

# %%
never_trying = Fact(
    "never-trying",
    loss,
    ">=",
    n * untried * positive_part,
    source="the definition of regret",
    families=[NEGLECTED],
    hypotheses={"the arms are 1 and 0": sp.Eq(is_one_and_zero, 1)},
)
page.state(never_trying)
untried_fact = Fact(
    "untried",
    Mean(untried * Tasks(positive_part)),
    ">=",
    m * upside * (1 - m * n * first_try),
    source="independence and the union bound",
    families=[NEGLECTED],
    hypotheses={"the arms are 1 and 0": sp.Eq(is_one_and_zero, 1)},
    agents=["MetaTSLB"],
)
page.state(untried_fact)
rare_try = Fact(
    "rare-try",
    first_try,
    "<=",
    1 / (2 * m * n),
    source="the normal tail",
    families=[FIRST_PULL],
    hypotheses={
        "the meta-prior's mean is at least √(2 log mn) prior deviations below zero": mu_Q
        <= -v * sqrt(2 * log(m * n) / lambda_max)
    },
)
page.state(rare_try)
never = Chain(linear, at_least_linear)
never.use("Count only the runs that never try", never_trying)
never.use("Those runs are independent of the tasks", untried_fact)
never.use("A try is rare", rare_try)
never.close("This is the bound", at_least_linear)

# %%
gloomy = [
    nb.fixed_arms_experiment(
        [[1], [0]],
        m=5,
        n=x,
        v=1,
        Sigma_star=0.499 / np.log(5 * x),
        mu_Q=-1,
        runs=page.size(400, 100),
    )
    for x in horizons
]
least_upside = np.exp(-1 / 2) / np.sqrt(2 * np.pi) - special.ndtr(
    -1
)  # at its least, when Σ = 0
stuck, half = (
    totals(gloomy),
    at(at_least_linear, gloomy, upside=least_upside),
)
(short,) = totals(
    [gloomy[2].replace(runs=4000)]
)  # most runs lose nothing, so it takes many
linear.simulation(
    "The bound less the regret is negative at n = 100",
    nb.mean_at_most(half[2] - short, 0),
)

# %% tags=["hide-input"]
drawing, (left, right) = plots.figure(2, height=3.6)
top = [mt.bound_on(theorem, each).value for each in shrinking]
curves = {"repaired Theorem 1": top, "lower bound": floor}
plots.against_bounds(
    left, horizons, nb.estimate(rooted, axis=1), "MetaTSLB", curves
)
left.set(title="Priors that narrow like 1/n", ylabel="total regret")
plots.against_bounds(
    right, horizons, nb.estimate(stuck, axis=1), "MetaTSLB", {}
)
right.plot(
    horizons, half, color=plots.SKY, linestyle="-.", label="lower bound"
)
adaptive = totals(gloomy, "AdaTS")
plots.band(
    right, horizons, nb.estimate(adaptive, axis=1), **plots.style("AdaTS")
)
right.set(title="An arm that looks hopeless")
for axes in (left, right):
    axes.set(xscale="log", xlabel="rounds in a task")
plots.legend_below(drawing, 4)
page.figure(
    drawing,
    "worst-rates",
    f"Regret over 5 tasks when the model changes with the horizon, with {shrinking[0].runs} runs a point on the left and "
    f"{gloomy[0].runs} on the right. Both axes are logarithmic, so a slope is a power of $n$.",
    alt="On the left the regret rises like a root, between its bounds. On the right Meta-TSLB's rises linearly, and AdaTS's far more slowly.",
)

# %% [markdown]
# ## How to read it

# %%
slopes = [
    nb.growth_exponent(horizons[-3:], x[-3:])
    for x in (regret, rooted, stuck, adaptive)
]
page.say(f"""
From $n=10^3$ to $n=10^4$, Meta-TSLB's regret grows like $n$ to the power {slopes[0]} in the standard
setting, {slopes[1]} under the narrowing priors, and {slopes[2]} with the neglected arm. AdaTS's prior allows for its
doubt about $\\mu_*$, and on the last problem its power is {slopes[3]}.
""")

# %% [markdown]
# We have shown that, for a fixed $\vartheta$, the root is the worst case when $\Lambda\lambda_Q$ is bounded and
# $1/n\le\lambda\le\Lambda\le n$. Some such conditions are needed. For $n\ge2\log mn$ the last problem stays linear if we narrow its
# task prior further, to $\Sigma_*=1/n$, and it then meets Assumption 1 with $\vartheta=1/4$.
#
# The priors must not be too wide either. Arms $\pm1$ with $\Sigma_*=\Sigma_Q=n^2$ and $v=1$ meet every condition but $\lambda\ge1/n$. The
# very first pull is a guess, which costs $\mathbb E|\mu|=2n/\sqrt\pi$ and leaves almost nothing to learn. So over *all*
# models, Assumption 1 alone does not make Meta-TSLB's regret sublinear.

# %%
mu = sp.Symbol("mu", positive=True)
density = sp.exp(-(mu**2) / (4 * n**2)) / sp.sqrt(4 * sp.pi * n**2)
guess = 2 * n / sp.sqrt(sp.pi)
wide = nb.fixed_arms_experiment(
    [[1], [-1]],
    m=1,
    n=100,
    v=1,
    Sigma_star=100**2,
    Sigma_Q=100**2,
    runs=4000,
)
root.remark(
    "With priors that wide, regret is linear in n",
    nb.identity(sp.Integral(2 * mu * density, (mu, 0, sp.oo)), guess),
    nb.matches(totals([wide])[0], guess.subs(n, wide.rounds)),
)
