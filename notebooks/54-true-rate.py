# %% [markdown]
# # The true rate
#
# Over $m$ tasks of $n$ rounds, the paper bounds Meta-TSLB's regret by $O(m\sqrt{n\log n})$, and the repaired Theorem 1 by $O(m\sqrt n)$. How fast does it really grow? That depends on what is held fixed.
#
# | As $n$ grows | Meta-TSLB's regret |
# |---|---|
# | The model stays fixed, and so does the $\vartheta$ of [Assumption 1](32-assumption-1.py) | [$O(m\log n)$](#At-most-logarithmic) |
# | $\vartheta$ stays fixed, and both priors narrow like $1/n$ | [$O(m\sqrt n)$](#The-worst-model-for-each-horizon) |
# | The task prior narrows, and the meta-prior does not | [It can be $\Theta(mn)$](#Without-exploration) |
#
# No algorithm beats the first two rates, if the meta-prior is centred and every round offers two arms a fixed distance apart.
#
# We use [the second-order bound's notation](52-second-order.py#The-ingredients), with the paper's symbols for the model. There are $k$ arms in $d$ dimensions, and the noise has deviation $v$. The eigenvalues of
# $\Sigma_*^{-1}$ lie between $\lambda$ and $\Lambda$, and the largest of $\Sigma_Q$ is $\lambda_Q$.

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
    COUNTLESS_ARMS,
    FIRST_PULL,
    FIRST_ROUNDS,
    HIGH_MEANS,
    LATE_ROUNDS,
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
    T_I,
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
#
# A round costs a variance, and under Assumption 1 the variance falls like $1/t$. So a task should cost as much as some $n_{\mathrm{eff}}$ rounds at the prior's full width, where $n_{\mathrm{eff}}$ grows like $\log n$.

# %%
bound = mt.get_bound("logarithmic")
bound

# %% [markdown]
# Since $W_m\le m\Lambda\lambda_Q$, this is $O(m\log n)$. It is meant to show the rate. For a number, use [the second-order bound](52-second-order.py#The-statement), which keeps the matrices. We follow that proof, which
# splits a round's regret into a first term $T_{\mathrm I}$ and an excess, but with a ceiling that is a multiple of $\Sigma$.

# %%
page.define(
    r"""
**The shift.** Let $\beta_t$ be the least eigenvalue of the precision $v^2S_t^{-1}$. By the prior and Assumption 1, it is at least $\underline\beta_t=\dots$. So $S_t\preceq\gamma_t\Sigma$, where
$\gamma_t=\dots$ is the share of the prior's variance that can be left.

Recall from [the contraction](43-contraction.py#The-error-of-the-prior-mean) how large the prior mean's error is. It is $D_s$ prior deviations, and its squared length $X_s$ in the meta-posterior's metric is $\alpha$ times a $\chi^2_d$ variable.
The meta-posterior's covariance is at most $a_s\Sigma$, and $a_s$ is at most that chapter's weight $\bar a_s$. So $D_s^2\le\bar a_sX_s$, and the data leave at most the share $\gamma_t$ of that in the posterior's squared shift $D_t^2$.
""",
    beta_floor,
    share,
)

# %%
left_over = Min(1, lambda_max / beta_floor)
size = Chain(upper, shift)
size.use("the data", nb.result("shift-falls"))
size.use("Assumption 1", nb.result("assumption-1"), show=False)
size.since("call it γ", left_over, share, show=False)
size.use("the error's length", nb.result("error-deviations"), show=False)
size.use("the contraction", nb.result("weight-falls"))

# %% [markdown]
# **The excess** is $\mathrm{diam}_tD_t^2/\sqrt{8\pi}$. Let $v\bar s_t$ be the largest posterior deviation of an arm's mean reward. A difference of two arms has at most twice that deviation, and a short arm has $\bar s_t\le1/\sqrt{\beta_t}\le1/\sqrt\lambda$.

# %%
two_widths = Fact(
    "diameter",
    diameter,
    "<=",
    2 * v * widest,
    source="the triangle inequality",
    families=[CEILINGS],
)
page.state(two_widths)

excess = Chain(upper, Mean(diameter * shift**2))
excess.use("two arms", two_widths)
excess.use("the widest arm", nb.result("widest-arm"), show=False)
excess.use("a short arm", nb.result("prior-floor"))
excess.use("the shift", size)
excess.use("the mean of χ²", nb.result("chi-mean"))

# %% [markdown]
# **The first term.** Hölder's inequality will bound it by three things: its value $T_0$ without the shift, the width $\mathcal G_t$, and the shift's generating function. Let $\mathcal G_t^\Sigma=\mathcal G(\Sigma)$ be the task prior's width.
# With the ceiling $\gamma_t\Sigma$, the mean of $T_0$ is at most $\gamma_t\operatorname{tr}(\Sigma\Xi)$. That trace is the mean over $\mu_*$ of [$\psi(\mu_*)$](52-second-order.py#A-round-with-the-right-prior) at the covariance $\Sigma$, and no value of $\psi$ exceeds $\mathcal G_t^\Sigma$.

# %%
unshifted = Fact(
    "curvature-assumed",
    Mean(T_0),
    "<=",
    share * prior_noise,
    source="Stein's identity and Assumption 1",
    families=[MEANS],
    hypotheses=ASSUMPTION_1,
    agents=TRUE_COVARIANCE,
)
page.state(unshifted)

# %% [markdown]
# The width grows with the covariance, and scales like its root. So it is at most $\sqrt{\gamma_t}\,\mathcal G_t^\Sigma$.

# %%
scaled_width = Fact(
    "noise-assumed",
    noise,
    "<=",
    sqrt(Min(1, lambda_max / beta)) * prior_noise,
    source="Jensen's inequality",
    families=[FIRST_ROUNDS],
    agents=TRUE_COVARIANCE,
)
page.state(scaled_width)

# %% [markdown]
# For $z\ge0$ the mean of $e^{zX_s/2}$ is $(1-z\alpha)^{-d/2}$, where that is finite, and Bernoulli's inequality gives $(1-z\alpha)^d\ge1-z\alpha d$.

# %%
generating = Fact(
    "chi-generating",
    Mean(exp(z * chi_square / 2)),
    "<=",
    1 / sqrt(Max(0, 1 - z * alpha * d)),
    source="Lemma 1 and the generating function of χ²",
    families=[ONE_ERROR, MEANS, AVERAGES, HIGH_MEANS],
    hypotheses=RIGHT_MEAN,
    agents=LEARNERS,
    claim="lemma-1",
)
page.state(generating)

# %%
page.define(
    r"""
It remains to choose Hölder's level. Meta-TSLB has $\alpha=1$. Put $c=d\bar a_s$, and take $u_*=\dots$, so that
$u_*(1+u_*)\gamma_tc\le1/2$. Write $y=1/(1+u_*)$. If $y=1$, then $2\gamma_tc\ge1$, and Hölder's product is
$\sqrt{\gamma_t}\,\mathcal G_t^\Sigma\le\gamma_t\mathcal G_t^\Sigma\sqrt{2c}$. Otherwise $y=\sqrt{2\gamma_tc}$, and the product is at most
$\gamma_t\mathcal G_t^\Sigma$ times

$$
(2/\gamma_t)^{y/2}=(2\sqrt c/y)^y\cdot1^{1-y}\le2\sqrt c+1-y,
$$

by the weighted inequality of arithmetic and geometric means.
""",
    tuned,
)

# %%
c = d * weight
product = first_term(
    share * prior_noise, sqrt(share) * prior_noise, share * c, tuned
)
tuning = Fact(
    "tuning",
    product,
    "<=",
    share * prior_noise * (1 + 2 * sqrt(c)),
    source="the inequality of arithmetic and geometric means",
    families=[SCALARS],
)
page.state(tuning, "At this level, the product is still of second order.")

# %% [markdown]
# Last, $\mathcal G_t^\Sigma$ is the mean of the largest of $k$ centred normals $b_i^\top W$, each with variance at most $v^2/\lambda$. That is at most $v\sqrt{2\log(k)/\lambda}$, and also at most $\mathbb E\lVert W\rVert\le v\sqrt{d/\lambda}$.

# %%
prior_width = Fact(
    "prior-noise",
    prior_noise,
    "<=",
    G_0,
    source="two bounds on the mean of a maximum",
    families=[MANY_ARMS, MEANS, COUNTLESS_ARMS],
    hypotheses=UNIT_CONTEXTS,
)
page.state(prior_width)

# %% [markdown]
# We start from Hölder's inequality, and put in the ceilings on $T_0$, $\mathcal G_t$ and $D_t$. We then use the generating function at $z=u_*(1+u_*)\gamma_t\bar a_s$.

# %%
first = Chain(upper, Mean(T_I))
first.use("Hölder", nb.result("holder"), level=tuned)
first.use("no shift", unshifted, show=False)
first.use("the width", scaled_width, show=False)
first.use("Assumption 1", nb.result("assumption-1"), show=False)
first.since("call it γ", left_over, share, show=False)
first.use("the three ceilings", size)
tilt = tuned * (1 + tuned) * share * weight
first.use("the generating function", generating, level=tilt, show=False)
first.for_agent("Meta-TSLB uses the centre", "MetaTSLB")
first.use("the tilt and the level", tuning)
first.since("drop the root", 1 + 2 * sqrt(c), 2 + c, show=False)
first.use(r"$2\sqrt c\le1+c$", prior_width)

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

# %% [markdown]
# The weights $\bar a_s$ add up to at most $W_m$, as in [the repaired theorems](44-repaired-theorems.py#The-proof). So we can bound a round's regret $r_t$, and then the total of the tasks' regrets $L_s$.

# %%
one = Chain(upper, Mean(round_regret))
one.use("the split", nb.result("second-order-split"))
one.use("the excess", excess, show=False)
one.for_agent("α is 1", "MetaTSLB")
one.use("the two bounds above", first)

chain = Chain(upper, bound)
chain.use("the tower rule", nb.result("tower-all"))
chain.exchange("round by round")
chain.use("each round", one, show=False)
chain.use("the shares", shares, show=False)
chain.use("the two sums", nb.result("falling-weights"))
chain.close("This is the bound", bound)

# %% [markdown]
# ## At least logarithmic
#
# Let every round have two arms at least $b_{\mathrm{gap}}$ apart. Then no algorithm can avoid the logarithm, even if it is told $\mu_*$.

# %%
regret = Mean(Tasks(loss))
centred = {"the meta-prior's mean is zero": sp.Eq(mu_Q_norm, 0)}
spread = 1 / lambda_min + lambda_Q
apart = v * separation / sqrt(2 * pi * lambda_max)
at_least_logarithmic = Result(
    "at-least-logarithmic",
    regret,
    ">=",
    m * apart * log(1 + n / lambda_max) / (2 * spread),
    claim=lower,
    hypotheses=UNIT_CONTEXTS | centred,
)
page.state(at_least_logarithmic)

# %% [markdown]
# We use [the lower bound's proof](53-lower-bound.py#The-proof), in which $r_t^-$ is the least that a round can cost an informed observer. Short contexts give $V_t\preceq(t-1)I$, so the observer's covariance is at least $v^2I/(\Lambda+t-1)$. Also
# $\Sigma_\mu\preceq v^2(1/\lambda+\lambda_Q)I$. We may therefore take $S_-=\eta\Sigma_\mu$, with $1/\eta=(\Lambda+t-1)(1/\lambda+\lambda_Q)$. About a zero mean, scaling the covariance
# only scales the best reward. So with $\mathcal G_t^\mu=\mathcal G(\Sigma_\mu)$, the round costs at least $(1-\sqrt{1-\eta})\,\mathcal G_t^\mu\ge\eta\,\mathcal G_t^\mu/2$.

# %%
unknown_share = Fact(
    "unseen-share",
    Mean(least_loss),
    ">=",
    marginal_noise / (lambda_max + t - 1) / spread / 2,
    source="the lower bound and the scaling of a maximum",
    families=[ON_A_LINE, MEANS, LATE_ROUNDS],
    hypotheses=UNIT_CONTEXTS | centred,
    claim="lower",
)
page.state(unknown_share)

# %% [markdown]
# The best of all the arms is no worse than the better of the two, whose mean is the deviation of their difference over $\sqrt{2\pi}$. And $\Sigma_\mu\succeq v^2I/\Lambda$.

# %%
two_arms = Fact(
    "two-arms",
    marginal_noise,
    ">=",
    apart,
    source="keeping only two arms",
    families=[MEANS, LATE_ROUNDS],
)
page.state(two_arms)

# %% [markdown]
# The sum over the rounds is at least the integral of $1/x$ from $\Lambda$ to $\Lambda+n$.

# %%
harmonic = Fact(
    "harmonic-below",
    Rounds(1 / (lambda_max + t - 1)),
    ">=",
    log(1 + n / lambda_max),
    source="the integral test",
    families=[SUMS],
)
page.state(harmonic)

below = Chain(lower, at_least_logarithmic)
below.use("the observer", nb.result("informed-tower"), show=False)
below.use("the lower bound", nb.result("no-better-arm"))
below.exchange("round by round")
below.use("the unknown share", unknown_share)
below.use("two arms", two_arms, show=False)
below.use("two arms, and the sum", harmonic)
below.close("This is the bound", at_least_logarithmic)

# %% [markdown]
# We follow both bounds in the [standard setting](32-assumption-1.py#The-standard-setting), as its tasks grow longer.

# %% tags=["hide-input"]
# the regret and the two bounds, at each horizon
standard = page.experiment("assumption-1").replace(
    tasks=10, runs=page.size(200, 40)
)
fixed = [standard.replace(rounds=x) for x in horizons]
played = totals(fixed)
above = np.array([mt.bound_on(bound, each).value for each in fixed])
under = at(at_least_logarithmic, fixed, separation=1.99)
for each in (chain, below):
    each.measure(standard.replace(runs=20, tasks=20), "MetaTSLB")

# %%
upper.simulation(
    "At n = 10,000, the regret is below the upper bound",
    nb.mean_at_most(played[-1] / above[-1], 1),
    show="words",
)
lower.simulation(
    "It is above the lower one",
    nb.mean_at_most(under[-1] - played[-1], 0),
    show="words",
)

# %% tags=["hide-input"]
# the figure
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
    left, horizons, nb.estimate(played, axis=1), "MetaTSLB", curves
)
left.set(
    xscale="log",
    yscale="linear",
    xlabel="rounds in a task",
    ylabel="total regret",
)
curves |= {
    "repaired Theorem 1": repaired,
    "upper bound in log n": above,
    "lower bound in log n": under,
}
plots.against_bounds(
    right, horizons, nb.estimate(played, axis=1), "MetaTSLB", curves
)
right.set(xscale="log", xlabel="rounds in a task")
plots.legend_below(drawing, 3)
page.quote(tasks=standard.tasks)
page.figure(
    drawing,
    "logarithmic-rate",
    f"Regret over {standard.tasks} tasks, with {standard.runs} runs a point. In the first panel, a "
    "straight line is a logarithm. The second adds the closed forms, on a logarithmic scale.",
    alt="The regret and its two sharp bounds become straight lines against log n. The repaired Theorem 1 keeps rising like a root.",
)

# %% [markdown]
# ## The worst model for each horizon
#
# The constant in front of the logarithm depends on the model. If the model may change with $n$, let the priors be so narrow that
# $n$ rounds barely resolve them: $\Sigma_*=I/n$ and $\Sigma_Q\preceq I/n$. We put these into the logarithmic lower bound.

# %%
narrowed = {
    r"$\Lambda\le n$": lambda_max <= n,
    r"$\lambda\ge n$": lambda_min >= n,
    r"$\lambda_Q\le1/n$": lambda_Q <= 1 / n,
}
needs = UNIT_CONTEXTS | centred | narrowed
least = m * v * separation * sqrt(n) * log(2) / (4 * sqrt(2 * pi))
at_least_root = Result(
    "at-least-root", regret, ">=", least, claim=root, hypotheses=needs
)
page.state(at_least_root, "No algorithm then escapes the root.")

# %% tags=["hide-input"]
# the substitution
narrow = Chain(root, at_least_root, show=False)
narrow.use("the logarithmic bound", at_least_logarithmic)
narrow.since("a narrow meta-prior", lambda_Q, 1 / n, assuming=needs)
narrow.since("a narrow task prior", 1 / lambda_min, 1 / n, assuming=needs)
narrow.since("but no narrower", lambda_max, n, assuming=needs)
narrow.close("This is the bound", at_least_root)

# %% [markdown]
# This matches the [repaired Theorem 1](44-repaired-theorems.py#The-two-theorems), whose rate therefore cannot be improved without knowing more about the model. Such a model meets Assumption 1 with $\vartheta=1/4$, because the prior alone has precision $nI$.
# More generally, fix $d$ and $\vartheta$, let $1/n\le\lambda\le\Lambda\le n$, and let $\Lambda\lambda_Q$ stay bounded. That theorem is at most a constant times $v(mS_n+KW_m)$, in its own shorthands, and this is $O(mv\sqrt n)$.

# %%
theorem = mt.get_bound("theorem-1-repaired")
S_n, K, W_m = (nb.definition(theorem, x) for x in ("S_n", "K", "W_m"))
a, e = sp.symbols("a e", nonnegative=True)
there = {lambda_min: (1 + a) / n, lambda_max: n / (1 + e)}
root.step(
    r"There $S_n\le(1+1/\sqrt\vartheta)\sqrt n$, "
    r"$K\le(1+1/\vartheta)\sqrt n$ and $W_m\le m\Lambda\lambda_Q$",
    inequality(S_n.subs(there), (1 + 1 / sqrt(theta)) * sqrt(n)),
    inequality(K.subs(there), (1 + 1 / theta) * sqrt(n)),
    *(inequality(x, m * lambda_max * lambda_Q) for x, _ in W_m.args),
    uses=["theorem-1-repaired"],
    show="words",
)

# %% [markdown]
# ## Without exploration
#
# Meta-TSLB takes its estimate of $\mu_*$ as certain, so it may never try an arm that the estimate rules out. Take arms
# $1$ and $0$ in one dimension, and a negative $\mu_Q$. In task $s$ the better arm earns $\mu_s^+=\max(\mu_s,0)$, whose mean we call $\bar\mu^+$.

# %%
one_and_zero = {"the arms are 1 and 0": sp.Eq(is_one_and_zero, 1)}
far_below = mu_Q <= -v * sqrt(2 * log(m * n) / lambda_max)
hopeless = {r"$\mu_Q\le-\sqrt{2\Sigma\log mn}$": far_below}
at_least_linear = Result(
    "at-least-linear",
    regret,
    ">=",
    m * n * upside / 2,
    claim=linear,
    hypotheses=one_and_zero | hopeless,
    agents=["MetaTSLB"],
)
page.state(at_least_linear, "Half of all the reward can be lost.")

# %% [markdown]
# Call a run *untried* if arm 1 is never pulled, in any task. Such a run earns nothing.

# %%
earns_nothing = Fact(
    "never-trying",
    loss,
    ">=",
    n * untried * positive_part,
    source="the definition of regret",
    families=[NEGLECTED],
    hypotheses=one_and_zero,
)
page.state(earns_nothing)

# %% [markdown]
# Pulling arm 0 teaches nothing. So until it first pulls arm 1, the agent draws from $\mathcal N(\mu_Q,\Sigma)$ in every round, and tries that arm with one chance $p_1$, independently
# of all the $\mu_s$. We take a union bound over the $mn$ rounds.

# %%
seldom_tried = Fact(
    "untried",
    Mean(untried * Tasks(positive_part)),
    ">=",
    m * upside * (1 - m * n * first_try),
    source="independence and the union bound",
    families=[NEGLECTED],
    hypotheses=one_and_zero,
    agents=["MetaTSLB"],
)
page.state(seldom_tried)

# %% [markdown]
# A try needs a draw above zero, and a standard normal exceeds $x\ge0$ with a chance of at most $e^{-x^2/2}/2$.

# %%
rare_try = Fact(
    "rare-try",
    first_try,
    "<=",
    1 / (2 * m * n),
    source="the normal tail",
    families=[FIRST_PULL],
    hypotheses=hopeless,
)
page.state(rare_try)

never = Chain(linear, at_least_linear)
never.use("untried runs", earns_nothing)
never.use("independence", seldom_tried)
never.use("a try is rare", rare_try)
never.close("This is the bound", at_least_linear)

# %% [markdown]
# For example, take $\mu_Q=-1$ and $Q=1$. Then $\bar\mu^+\ge\mathbb E(Z-1)_+$ for a standard normal $Z$, whatever the task prior, and $\Sigma=1/(2\log mn)$ is narrow enough. So the regret is linear in $mn$.
#
# ## The three rates, simulated
#
# We run that example, and also arms $\pm1$ under priors that narrow like $1/n$.

# %% tags=["hide-input"]
# the two problems, at each horizon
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
rooted = totals(shrinking)
floor = at(at_least_root, shrinking, separation=2)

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
least_upside = np.exp(-1 / 2) / np.sqrt(2 * np.pi) - special.ndtr(-1)
stuck = totals(gloomy)
half = at(at_least_linear, gloomy, upside=least_upside)
# Most runs lose nothing, so the test takes many.
(short,) = totals([gloomy[2].replace(runs=4000)])

# %%
root.simulation(
    "Under narrow priors, the regret is above its bound at n = 10,000",
    nb.mean_at_most(floor[-1] - rooted[-1], 0),
    show="words",
)
linear.simulation(
    "With the neglected arm, it is above its bound at n = 100",
    nb.mean_at_most(half[2] - short, 0),
    show="words",
)

# %% tags=["hide-input"]
# the figure, and its slopes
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
    f"Regret over 5 tasks when the model changes with the horizon, with {shrinking[0].runs} runs a point in the first panel and "
    f"{gloomy[0].runs} in the second. Both axes are logarithmic, so a slope is a power of $n$.",
    alt="Under narrowing priors the regret rises like a root, between its bounds. With the neglected arm Meta-TSLB's rises linearly, and AdaTS's far more slowly.",
)
cases = [
    ("The standard setting", "Meta-TSLB", played),
    ("Narrowing priors", "Meta-TSLB", rooted),
    ("The neglected arm", "Meta-TSLB", stuck),
    ("The neglected arm", "AdaTS", adaptive),
]
page.table(
    {
        "Problem": problem,
        "Agent": agent,
        "Power of $n$, from $10^3$ to $10^4$": nb.growth_exponent(
            horizons[-3:], regrets[-3:]
        ),
    }
    for problem, agent, regrets in cases
)

# %% [markdown]
# AdaTS escapes the trap because its prior allows for its doubt about $\mu_*$.
#
# **Assumption 1 alone is not enough.** The root is the worst case only under conditions like those that we gave. If $\Lambda\lambda_Q$ may grow, narrow the neglected arm's task prior further, to $\Sigma_*=1/n$ with $v=1$. For $n\ge2\log mn$ the regret is still linear, and
# the problem now meets Assumption 1 with $\vartheta=1/4$.
#
# The priors must not be too wide either. Arms $\pm1$ with $\Sigma_*=\Sigma_Q=n^2$ and $v=1$ meet every condition but $\lambda\ge1/n$. The
# very first pull is a guess, which costs $\mathbb E|\mu|=2n/\sqrt\pi$ and leaves almost nothing to learn. (That these examples meet the conditions, and that the shorthands add up to $O(m\sqrt n)$, is argued only in prose.)

# %%
mu = sp.Symbol("mu", positive=True)
density = exp(-(mu**2) / (4 * n**2)) / sqrt(4 * pi * n**2)
guess = 2 * n / sqrt(pi)
priors = {"Sigma_star": 100**2, "Sigma_Q": 100**2}
wide = nb.fixed_arms_experiment(
    [[1], [-1]], m=1, n=100, v=1, runs=4000, **priors
)
root.remark(
    "At n = 100, that guess accounts for the simulated regret",
    nb.identity(sp.Integral(2 * mu * density, (mu, 0, sp.oo)), guess),
    nb.matches(totals([wide])[0], guess.subs(n, wide.rounds)),
    show="words",
)

# %%
page.verdicts(upper, lower, root, linear)
