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
claim = Claim("mixture-weights")
(v,) = nb.symbols("v")

# %% [markdown]
# ## The experiment
#
# In Section V-A the tasks come from one of $L$ known candidates $\mathcal N(\mu^{(j)},v^2\Sigma^{(j)})$, and the agent must find out which. Its meta-posterior is a weight for each candidate.
# Meta-TSLB starts a task from the heaviest, and Meta-TS draws one by weight. The paper's rule for updating the weights [differs from Bayes' rule](#Audit:-the-printed-weights), so we run both.

# %%
experiment = page.experiment("figure-2b")
runs = page.runs("figure-2b", 500, 100)
many = nb.trace(experiment.replace(runs=runs))
regret = many["regret"]

# %% tags=["hide-input"]
# the figure
drawing, panels = plots.figure(2, height=3.4)
plots.regret_panels(panels, regret.head(run=experiment.runs))
plots.legend_below(drawing, 3)
page.figure(
    drawing,
    "figure-2b",
    f"Our run of Figure 2b's experiment, with {statements.sizes(experiment)}. The curves are means of {min(experiment.runs, runs):,} runs, with 95% bands. Solid lines use Bayes' weights, and dashed lines the printed ones. The panel of excesses leaves out TS.",
    alt="Cumulative regret with finitely many candidate priors. The meta-learners' excess over OracleTS stops growing after a few tasks.",
)

# %%
page.comment(r"""
The paper draws $L=50$ means from $[-1,1]^d$, and does not give their first weights. We make those equal, and draw the covariances and contexts [as for Figure 2a](21-figure-2a.py#The-experiment).
All candidates then tie in the first task. Meta-TSLB takes the one that Meta-TS draws in the same run, so that the luck of this pick cancels in their difference.
""")

# %% [markdown]
# TS and our addition, AdaTS, take the whole mixture as their prior, TS with the first weights and AdaTS with the current ones. In each round they reweight the candidates, draw one, and draw from its posterior.
#
# ## What the paper reports
#
# We test the paper's text [as for Figure 2a](21-figure-2a.py#What-the-paper-reports). A statement is true if its difference is positive.

# %%
said = statements.about_figure_2(many)
as_printed = statements.Statement(
    "With the printed weights, Meta-TSLB beats Meta-TS",
    "Meta-TS − Meta-TSLB",
    statements.beats(
        regret, "MetaTSLB, printed weights", "MetaTS, printed weights"
    ).samples,
)
page.table(x.row() for x in [*said.values(), as_printed])

Claim("beats-meta-ts").simulation(
    "Meta-TSLB's regret less Meta-TS's is negative in Figure 2b",
    nb.mean_at_most(-said["meta_ts"].samples, 0),
    if_false="Meta-TSLB has more regret than Meta-TS here",
    show=False,
)

# %% [markdown]
# ## How to read it
#
# Here is each agent's regret over all the tasks, from the same runs, with 95% intervals.

# %%
page.table(statements.total_rows(regret))

excess = regret.sel(agent="MetaTSLB") - regret.sel(agent="OracleTS")
first_task = excess.isel(task=0).mean() / excess.sum("task").mean()
determinant = statements.beats(
    regret, "MetaTSLB", "MetaTSLB, printed weights"
)

# %%
lead = said["meta_ts"]
page.comment(f"""
The first task accounts for {first_task:.0%} of Meta-TSLB's excess. There the weights are equal, so the heaviest candidate is no better than a random one, and Meta-TSLB plays as Meta-TS does.
Little is left for them to differ on. AdaTS does not stake that task on one candidate, and pays less.
""")
page.comment(f"""
The lead itself is {lead.found} at 95% confidence. That suggests a small advantage, but a verdict asks for 99.9%, and these runs do not give it.
""")
page.say(
    f"As for the two rules, the printed weights change Meta-TSLB's regret by {determinant.found}."
)

# %% [markdown]
# ## Audit: the printed weights
#
# Suppose that a task pulls the contexts $b_t$ and earns the rewards $r=(r_1,\dots,r_n)$, and put $V=\sum_tb_tb_t^\top$ and $Y=\sum_tr_tb_t$. The paper then multiplies the weight of candidate $j$ by
#
# $$
# f(j)=\exp\Big(-\frac1{2v^2}\big[\mu^{(j)\top}(\Sigma^{(j)})^{-1}\mu^{(j)}-\xi^\top G\xi\big]\Big),
# $$
#
# where $G=V+(\Sigma^{(j)})^{-1}$ and $\xi=G^{-1}[Y+(\Sigma^{(j)})^{-1}\mu^{(j)}]$.
#
# Bayes' rule multiplies it by $p(r\mid j)$, the density of the rewards under that candidate. We may divide by their density $p_0(r)$ as pure noise, which is the same for every $j$. Integrate over the task's parameter $x$, and complete the square:
#
# $$
# \frac{p(r\mid j)}{p_0(r)}=\frac{f(j)}{\sqrt{\det(2\pi v^2\Sigma^{(j)})}}\int e^{-(x-\xi)^\top G(x-\xi)/(2v^2)}\,dx.
# $$
#
# The integral is $\sqrt{\det(2\pi v^2G^{-1})}$, and $\Sigma^{(j)}G=I+\Sigma^{(j)}V$.


# %% tags=["hide-input"]
# how the two sides are measured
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
bayes_factor = nb.quantity("evidence", r"p(r\mid j)/p_0(r)")
f_j = nb.quantity("f", "f(j)")
det = nb.quantity("determinant", r"\det(I+\Sigma^{(j)}V)")

# %%
evidence = nb.Fact(
    "mixture-evidence",
    bayes_factor,
    "==",
    f_j / sqrt(det),
    source="the Gaussian integral",
    families=[tasks],
)
page.state(
    evidence,
    "Bayes' factor is the printed one, over the root of a determinant.",
)
claim.step("The exponent", evidence, uses=["lemma-1"], show=False)

S, V = nb.symmetric("S V")
combined = nb.matrix_identity(S * (V + S.I), nb.identity_matrix + S * V)
claim.remark("The two determinants combine", combined, show=False)

# %% [markdown]
# The paper takes $f(j)$ from [the proof of Lemma 1](31-lemma-1.py), which drops the determinant as a constant. It is constant there, where only the mean varies. Here each candidate has its own covariance.

# %% tags=["hide-input"]
# the words of the box
dropped = nb.Fault(
    title="The weights lack a determinant",
    harm="fatal",
    where="Section V-A",
    printed=r"The new weight is proportional to $f(j)$ times the old.",
    why=r"Then $p(r\mid j)/f(j)$ could not depend on the candidate. For one pull in one dimension, compare its logarithm's slope in $\Sigma$ with 0.",
    right=r"Multiply by $f(j)/\sqrt{\det(I+\Sigma^{(j)}V)}$. The printed weights are right if all the candidates share one covariance.",
)
Sigma, b = sp.symbols("Sigma b", positive=True)
mean, r = sp.symbols("mu r", real=True)


# %%
def normal(x, variance):
    return exp(-(x**2) / (2 * variance)) / sqrt(2 * pi * variance)


G = b**2 + 1 / Sigma
xi = (r * b + mean / Sigma) / G
f = exp(-(mean**2 / Sigma - G * xi**2) / (2 * v**2))
likelihood = normal(r - b * mean, v**2 * (1 + Sigma * b**2))

constant = identity(log(likelihood / f).diff(Sigma), 0)
claim.step("What is dropped is a constant", constant, fault=dropped)
mended = normal(r, v**2) * f / sqrt(1 + Sigma * b**2)
claim.remark(
    "With the determinant it is right",
    identity(likelihood, mended),
    show=False,
)

# %% [markdown]
# The smallest example has two candidates that differ only in width. A reward at their common mean is evidence for the narrow one, but the printed weights do not move.


# %% tags=["hide-input"]
# the example, by integration and by the library
one_pull = {mean: 0, r: 0, b: 1, v: 1}


def weight_of_narrow(factor):
    narrow, wide = (factor.subs(one_pull | {Sigma: x}) for x in (1, 7))
    return narrow / (narrow + wide)


x = sp.Symbol("x", real=True)
joint = exp(-(x**2) * (1 + 1 / Sigma) / 2) / (2 * pi * sqrt(Sigma))
integrated = identity(
    sp.Integral(joint, (x, -oo, oo)), likelihood.subs(one_pull)
)

for rule, factor in {"bayes": likelihood, "printed": f}.items():
    model = mt.MixtureModel(
        [1, 1], [[0], [0]], [1, 7], noise_sd=1, weight_update=rule
    )
    agent = mt.MetaTSLB(model, seed=0)
    task = agent.start_task()
    task.update([1], 0)
    agent.finish_task(task)
    np.testing.assert_allclose(
        agent.meta_posterior.weights[0], float(weight_of_narrow(factor))
    )

# %%
printed, bayes = weight_of_narrow(f), weight_of_narrow(likelihood)
claim.witness(
    "The printed weight is the posterior for two priors",
    integrated,
    exact(printed, "==", bayes, what="the narrow one's printed weight"),
    instance="Take $d=v=1$, and two equally likely candidates with mean 0 "
    "and variances 1 and 7. One pull of $b=1$ earns 0.",
    if_false="The printed weights are not the posterior",
)

# %%
total = nb.estimate(regret.sel(agent="MetaTSLB").sum("task"))
page.quote(verdict=lead.verdict, gap=lead.found, total=total)
page.quote(determinant=determinant.found)
page.summary(f"""
Does Meta-TSLB still beat Meta-TS when the true prior is one of {experiment.model.components} known candidates? {statements.lead(regret)}
The verdict on “Beats Meta-TS” needs that lead in all four panels of Figure 2.
""")
page.verdicts(claim)
