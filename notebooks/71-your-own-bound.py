# %% [markdown]
# # Audit your own bound
#
# Suppose that you are refereeing a revision of the paper. The authors have put the corrections of the [erratum](../paper/erratum.md) into Theorem 1, and have added
# a lemma. We state the revised theorem, evaluate it and attack it, and then we give the lemma its verdict. A copy of this notebook runs in any folder, so you can
# put your own revision in place of ours.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
# Imports, and the page that sets the sizes
import tomllib

import sympy as sp

import metats as mt
import metats.notebook as nb

page = nb.Page(profile)

# %% [markdown]
# ## State the revised theorem
#
# [Theorem 1](36-theorem-1.py) bounds Meta-TSLB's regret over $m$ tasks of $n$ rounds, in the book's [notation](../paper/notation.md). The erratum changes three of
# its constants. The floor under the meta-posterior's variance becomes $2/25$, the Gaussian tail gains a factor 2, and $\sqrt\Lambda$ becomes $\Lambda$. Here $\Lambda$ and
# $\lambda$ are the largest and least eigenvalues of $\Sigma_*^{-1}$, the task prior's precision.
#
# It also assumes that each task adds at least $\lambda/2$ to the precision of the tasks' mean $\mu_*$. Under Assumption 1, with its constant $\vartheta$, a task
# [adds at least](43-contraction.py) $\lambda\,(1-\Lambda/(4\vartheta(n-1)))$, so it is enough that $2\vartheta(n-1)\ge\Lambda$. The result is a new bound, which inherits
# no verdict from the old one.

# %%
printed = mt.get_bound("theorem-1")
n, theta, lambda_max = nb.symbols("n theta lambda_max")
informative = {"tasks are informative": 2 * theta * (n - 1) >= lambda_max}
revised = printed.replace(
    name="Revised Theorem 1",
    floor="2/25",
    tail=2,
    power=1,
    hypotheses=printed.hypotheses | informative,
)
revised

# %% [markdown]
# ## Evaluate it
#
# What do the corrections cost? We measure every symbol from the [standard setting](32-assumption-1.py#The-standard-setting), which meets all the hypotheses, and
# take $\delta=0.001$. For a yardstick we add the [trivial bound](61-regret-against-bounds.py#The-trivial-bound), which even the worst agent obeys.

# %%
standard = page.experiment("assumption-1")
before = mt.bound_on(printed, standard, delta=0.001)
after = mt.bound_on(revised, standard, delta=0.001)
trivial = mt.bound_on("trivial", standard)

# %%
page.say(
    f"""
    The revised bound is {after.total.mean / before.total.mean:.1f} times the printed one, and about
    {round(after.total.mean / trivial.total.mean, -1):.0f} times the trivial one.
    """
)

# %% [markdown]
# ## Attack it
#
# Before you spend a week on a proof, spend a minute looking for a counterexample. The search tries small problems over many orders of magnitude, and confirms a
# candidate on fresh seeds before it reports a violation. Suppose first that the authors had changed only the floor and the tail. The search refutes that version.

# %%
found = mt.falsify(printed.replace(floor="2/25", tail=2))
assert found.violated
print(found.evidence)

# %% [markdown]
# The counterexample comes as the text of an experiment file, so we can try other bounds on it. Its tasks are nearly identical, which makes $\Lambda$ enormous. With the
# new exponent, the bound is no longer violated there. And the full revision does not speak of that problem at all, since the new hypothesis fails.

# %%
example = mt.Experiment.from_dict(tomllib.loads(found.witness))
corrected = printed.replace(floor="2/25", tail=2, power=1)
report = mt.check_bound(corrected, example, **found.values)
assert report.status in ("respected", "unsettled")

report = mt.check_bound(revised, example, **found.values)
assert report.status == "does not apply"
print(report.summary)

# %% [markdown]
# A search against the revision itself finds nothing. That is no proof, and the erratum names a gap in Lemma 3 that no constant can close. So as referees we can
# report that the revised theorem survives our tests, and that its proof is still incomplete.

# %%
found = mt.falsify(revised, instances=page.size(30, 10))
assert not found.violated
print(found.evidence)

# %% [markdown]
# ## Test a new lemma
#
# The new lemma is for contexts of length at most 1. It bounds the regret by the trace of the meta-prior's covariance $\Sigma_Q$, for which the book has no
# symbol. So we give the bound a function that measures the trace from a problem. The function is given real covariances, and the paper's are those divided by
# the noise's variance $v^2$.

# %%
m, d, v, b_max = nb.symbols("m d v b_max")
mu_Q_norm, lambda_min = nb.symbols("mu_Q_norm lambda_min")
trace = nb.quantity("trace", r"\operatorname{tr}\Sigma_Q")


def trace_of(model, contexts):
    return model.meta_cov.trace() / model.noise_sd**2


draft = mt.Bound(
    "Draft lemma",
    2 * m * n * sp.sqrt(mu_Q_norm**2 + v**2 * trace),
    hypotheses=[b_max <= 1],
    measures={trace: trace_of},
)
draft

# %% [markdown]
# The search measures the trace anew on each problem, and finds one that breaks the lemma. A claim gets its verdict by [the same rules](../paper/reading.md) as
# the book's, so an example that meets every hypothesis refutes it.

# %%
found = mt.falsify(draft)
example = mt.Experiment.from_dict(tomllib.loads(found.witness))

claim = nb.Claim("draft", "Regret is bounded by a trace.", example=True)
claim.witness(
    "The draft holds on this problem",
    nb.meets(draft, {}, example),
    nb.survives(draft, example),
    if_false="The regret exceeds the draft's bound",
)
assert claim.statement == "refuted"
claim.statement

# %% [markdown]
# ## Repair it, and prove it
#
# The draft forgets that a task's parameter $\mu_s$ scatters about $\mu_*$, with the covariance $v^2\Sigma_*$. In all, the mean of $\lVert\mu_s\rVert^2$ is
# $\lVert\mu_Q\rVert^2+v^2\operatorname{tr}(\Sigma_Q+\Sigma_*)$, and no eigenvalue of $\Sigma_*$ exceeds $1/\lambda$. Jensen's inequality then gives a fact, which is
# tested on simulated runs with the same function for the trace.

# %%
from metats.notebook.notation import Mean, mu_norm

(trace,) = draft.measures  # the symbol, with its function attached
size = sp.sqrt(mu_Q_norm**2 + v**2 * (trace + d / lambda_min))

name = "mean size"  # typed in the call, it would join the book's facts
mean_size = nb.Fact(name, Mean(mu_norm), "<=", size, source="Jensen")
page.state(mean_size, "Averaged over both priors,")

# %% [markdown]
# So we add the missing variance to the lemma.

# %%
lemma = draft.replace(name="New lemma", terms=2 * m * n * size)
lemma

# %% [markdown]
# No round can cost more than $2\lVert\mu_s\rVert$, which is one of the book's [facts](../paper/facts.md). The derivation starts from the total regret, in which
# $L_s$ is that of task $s$. It must end at the lemma's formula, and need no hypothesis that the lemma lacks.

# %%
claim = nb.Claim("repaired", "The new lemma is true.", example=True)
chain = nb.Chain(claim, lemma)
chain.use("the worst pull in every round", "any-pulls")
chain.exchange("task by task")
chain.use("the size of the parameter", mean_size)
chain.close("This is the new lemma", lemma)
assert claim.statement == "proved"
claim.statement

# %% [markdown]
# The manual says more about [bounds and the search](../docs/bounds.md#revise-a-theorem), and about [facts and derivations](../docs/proofs.md).
