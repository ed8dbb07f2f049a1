# %% [markdown]
# # Figure 2b: finitely many priors

# %% tags=["parameters", "slow"]
profile = "full"
changes = ""  # such as "model.dim=10; rounds=50"
seed = None

# %% tags=["hide-input"]
import numpy as np
import sympy as sp
from scipy import stats
from sympy import exp, log, oo, pi, sqrt

import metats as mt
import metats.notebook as nb
from metats.notebook import Claim, exact, identity, plots, statements

page = nb.Page(profile, changes, seed)
(v,) = nb.symbols("v")

# %% [markdown]
# ## The model
#
# The instance prior is one of $L$ known Gaussians $\mathcal N(\mu^{(j)},v^2\Sigma^{(j)})$, and
# the meta-posterior is a weight for each. Meta-TSLB plays the heaviest, and Meta-TS draws one.
# TS and AdaTS take the whole mixture as their task prior, with the first weights and the
# current ones respectively; in every round they reweight its components, draw one, and draw
# from that component's posterior.
#
# After a task the paper multiplies weight $j$ by
#
# $$
# f(j)=\exp\Big\{-\frac{1}{2v^2}\big[\mu^{(j)\top}(\Sigma^{(j)})^{-1}\mu^{(j)}-\xi^\top G\xi\big]\Big\},
# $$
#
# where $G=V+(\Sigma^{(j)})^{-1}$ and $\xi=G^{-1}[Y+(\Sigma^{(j)})^{-1}\mu^{(j)}]$. Bayes' rule
# has the further factor $\det(I+\Sigma^{(j)}V)^{-1/2}$. The library offers both, and keeps
# weights as logarithms, because the exponent overflows at the paper's scale.


# %%
def weights_after_one_reward(weight_update):
    model = mt.MixtureModel(
        [1, 1], [[0], [0]], [1, 7], noise_sd=1, weight_update=weight_update
    )
    agent = mt.MetaTSLB(model, seed=0)
    task = agent.start_task()
    task.update([1], 0)
    agent.finish_task(task)
    return agent.meta_posterior.weights


densities = 1 / np.sqrt(
    2 * np.pi * np.array([1 + 1, 7 + 1])
)  # of the reward 0
np.testing.assert_allclose(
    weights_after_one_reward("bayes"), densities / densities.sum()
)
weights_after_one_reward("bayes"), weights_after_one_reward("printed")

# %% [markdown]
# A reward of exactly 0 is evidence for the narrow prior. The printed weights do not move.
#
# ## The experiment

# %%
experiment = page.experiment("figure-2b")
many = nb.trace(experiment.replace(runs=page.runs("figure-2b", 500, 100)))

# %% tags=["hide-input"]
page.figure(
    plots.regret_figure(many["regret"].head(run=experiment.runs)),
    "figure-2b",
    f"The experiment of the paper's Figure 2b, rerun: means of {min(experiment.runs, many.sizes['run'])} runs with 95% bands. Solid lines use "
    "Bayes' weights, dashed lines the printed ones. AdaTS is not in the paper.",
    alt="Cumulative regret with finitely many candidate priors. The meta-learners' excess over OracleTS stops growing after a few tasks.",
)

# %% [markdown]
# ## The paper's statements, tested

# %%
page.say(
    f"The tables use {many.sizes['run']:,} runs of {statements.sizes(experiment)}."
)

# %%
said = statements.about_figure_2(many)
as_printed = statements.beats(
    many["regret"], "MetaTSLB, printed weights", "MetaTS, printed weights"
)
page.table(statement.row() for statement in [*said.values(), as_printed])

# %%
page.table(statements.total_rows(many["regret"]))
is_ahead = nb.mean_at_most(-said["meta_ts"].samples, 0)
Claim("beats-meta-ts").simulation(
    "Meta-TSLB − Meta-TS is negative in Figure 2b", is_ahead
)

# %% [markdown]
# ## How to read it

# %%
ada = statements.beats(many["regret"], "AdaTS", "MetaTSLB")
determinant = statements.beats(
    many["regret"], "MetaTSLB", "MetaTSLB, printed weights"
)
page.say(f"""
Meta-TSLB's regret less that of AdaTS, which hedges over all {experiment.model.components} priors, is
{ada.found}. Its regret with the printed weights less that with Bayes' is {determinant.found}.
""")
page.comment("""
A task or two identifies the prior, so nearly all the excess comes from the first task. There
the weights are equal, and the heaviest prior is no better than a random one: Meta-TSLB has no
advantage to use. The missing determinant matters little here, because the candidates' means lie
far apart.
""")

# %% [markdown]
# ## Audit: the printed weights
#
# The paper claims that $f(j)$ gives the posterior. It takes this from the [proof of Lemma
# 1](31-lemma-1.py), which drops two factors as constants: the prior's normaliser,
# $\det(\Sigma^{(j)})^{-1/2}$, and the Gaussian integral's $\det G^{-1/2}$. They were constant
# there, where only the mean varied. Here they depend on $j$, and their product is
# $\det(I+\Sigma^{(j)}V)^{-1/2}$.
#
# So the exponent of $f(j)$ is right, and only that factor is missing. We test this against the
# density of the rewards $r$ under prior $j$, which is a normal density in $n$ dimensions. Below,
# $p_0$ is the density of $r$ as pure noise, which is the same for every $j$.


# %% tags=["hide-input"]
def one_task(rng, d, n, v):
    root, contexts = rng.normal(size=(d, d)), rng.uniform(-1, 1, (n, d))
    Sigma = root @ root.T + np.eye(d) / 4
    mean, rewards = v * rng.normal(size=d), v * rng.normal(size=n)
    law = stats.multivariate_normal(
        contexts @ mean, v**2 * (np.eye(n) + contexts @ Sigma @ contexts.T)
    )
    V, P = contexts.T @ contexts, np.linalg.inv(Sigma)
    xi = np.linalg.solve(V + P, rewards @ contexts + P @ mean)
    f = np.exp(-(mean @ P @ mean - xi @ (V + P) @ xi) / (2 * v**2))
    return {
        "evidence": law.pdf(rewards) / stats.norm.pdf(rewards, 0, v).prod(),
        "f": f,
        "determinant": np.linalg.det(np.eye(d) + Sigma @ V),
    }


tasks = nb.Family(
    "random priors, contexts and rewards",
    one_task,
    {"d": (1, 4), "n": (1, 6), "v": (0.2, 5.0)},
)

# %%
claim = Claim("mixture-weights")
evidence = nb.Fact(
    "mixture-evidence",
    nb.quantity("evidence", r"p(r\mid j)/p_0(r)"),
    "==",
    nb.quantity("f", "f(j)")
    / sqrt(nb.quantity("determinant", r"\det(I+\Sigma^{(j)}V)")),
    source="the Gaussian integral",
    families=[tasks],
)
page.state(evidence)
claim.step(
    "The exponent is that of Lemma 1's proof", evidence, uses=["lemma-1"]
)

S, V = nb.symmetric("S V")
claim.remark(
    "The two determinants combine",
    nb.matrix_identity(S * (V + S.I), nb.identity_matrix + S * V),
)

Sigma, b = sp.symbols("Sigma b", positive=True)
mean, r = sp.symbols("mu r", real=True)
G, spread = b**2 + 1 / Sigma, v**2 * (1 + Sigma * b**2)
f = exp(-(mean**2 / Sigma - (r * b + mean / Sigma) ** 2 / G) / (2 * v**2))
likelihood = exp(-((r - b * mean) ** 2) / (2 * spread)) / sqrt(
    2 * pi * spread
)
common = exp(-(r**2) / (2 * v**2)) / (sqrt(2 * pi) * v)
claim.step(
    "What is dropped does not depend on j (d = n = 1)",
    identity(log(likelihood / f).diff(Sigma), 0),
)
claim.remark(
    "With the determinant it is right",
    identity(likelihood, common * f / sqrt(1 + Sigma * b**2)),
)


def weight_of_narrow(factor):
    narrow, wide = (
        factor.subs({mean: 0, r: 0, b: 1, v: 1, Sigma: x}) for x in (1, 7)
    )
    return narrow / (narrow + wide)


# The witness's likelihoods are confirmed by integrating over the task.
task_mean = sp.Symbol("x", real=True)
joint = exp(-(task_mean**2) * (1 + 1 / Sigma) / 2) / (2 * pi * sqrt(Sigma))
valid = identity(
    sp.Integral(joint, (task_mean, -oo, oo)),
    likelihood.subs({mean: 0, r: 0, b: 1, v: 1}),
)
claim.witness(
    "The printed weight is the posterior for the two priors above",
    valid,
    exact(
        weight_of_narrow(f),
        "==",
        weight_of_narrow(likelihood),
        what="the printed weight of the narrower prior",
    ),
    instance="Take $d=v=1$, two equally likely priors with mean 0 and variances 1 and 7, and one pull of $b=1$ that earns 0.",
)

# %% [markdown]
# The printed weights are right when all the candidates share one covariance.

# %%
lead = said["meta_ts"]
outcome = (
    "is undecided" if is_ahead.outcome == "undecided" else is_ahead.outcome
)
total = nb.estimate(many["regret"].sel(agent="MetaTSLB").sum("task"))
page.quote(verdict=lead.verdict, determinant=determinant.found)
page.quote(gap=lead.found, total=total)
page.summary(f"""
With {experiment.model.components} candidate priors, the ranking that the paper's text reports, with Meta-TSLB ahead of
Meta-TS, **{lead.verdict}**: Meta-TS's regret less Meta-TSLB's is {lead.found}. The weights printed in
Section V-A are not Bayes' weights, so we run both.

The verdict on “Beats Meta-TS” covers all four panels of Figure 2 together, and it is *consistent*
only if the check of each one holds. This panel's check, which uses a 99.9% interval, {outcome}.
""")
