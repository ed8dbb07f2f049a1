# %% [markdown]
# # Audit your own bound
#
# Before you spend a week on a proof, spend a minute looking for a counterexample. Write a bound as a SymPy expression, and one call will test it on your
# experiment or search for a problem that breaks it. Here we try a plausible guess, watch it fall, and repair it. Then we prove two small results with the tools
# that the book uses on itself.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import tomllib

import metats.notebook as nb

page = nb.Page(profile)

# %% [markdown]
# ## Write it
#
# Perhaps Meta-TSLB's regret over $m$ tasks of $n$ rounds is at most $c\,mv\sqrt{dn}$, where $d$ is the dimension and $v$ is the noise's deviation. Like the paper,
# we suppose that the longest context has length $b_{\max}\le1$. Symbols are matched by name with those of the [notation](../paper/notation.md).

# %%
import sympy as sp

import metats as mt

m, n, d, v, c, b_max = sp.symbols("m n d v c b_max")
formula = c * m * v * sp.sqrt(d * n)
short = [b_max <= 1]
guess = mt.Bound("My guess", formula, constants={c: 2}, hypotheses=short)
guess

# %% [markdown]
# Here $\mu_*$ is the tasks' mean. For [another kind of bound](../docs/bounds.md), pass `agent`, `quantity` or `failure_probability`.
#
# ## Test it on an experiment
#
# `mt.check_bound` measures each symbol from an experiment, checks the hypotheses, and simulates. The guess survives the
# [standard setting](32-assumption-1.py#The-standard-setting).

# %%
standard = page.experiment("assumption-1")
report = mt.check_bound(guess, standard)
assert report.status == "respected"
print(report.summary)

# %% [markdown]
# The contexts of [Figure 2a](21-figure-2a.py) are too long, so there it declines to judge, and says why.

# %%
print(mt.check_bound(guess, page.experiment("figure-2a")).summary)

# %% [markdown]
# ## Search for a counterexample
#
# One passing experiment means little. `mt.falsify` tries small problems over many orders of magnitude, and confirms a candidate on fresh seeds before it reports
# a violation. It finds one.

# %%
found = mt.falsify(guess)
assert found.violated
print(found.evidence)

# %% [markdown]
# The counterexample comes as the text of an experiment file, which you can save for `metats run`. Here we read it back, and test it with another seed. Its
# meta-prior is enormous beside its noise, which suggests what the guess has left out.

# %%
example = mt.Experiment.from_dict(tomllib.loads(found.witness))
print("meta-prior's variance:", example.model.meta_cov[0][0])
print("noise's variance:", example.model.noise_sd**2)
print(mt.check_bound(guess, example.replace(seed=1)).status)

# %% [markdown]
# To test that suspicion, search a list of problems of your own. Ours is a short version of the standard setting, in which only the meta-prior grows. That is
# enough to break the guess.

# %%
small = standard.replace(tasks=2, rounds=5)
wider = [small.replace({"model.meta_cov": 10**i}) for i in range(5)]
found = mt.falsify(guess, family=wider)
assert found.violated
print(found.evidence)

# %% [markdown]
# ## Repair it
#
# The guess ignores the priors. If a task's parameter $\mu$ is huge, so is the regret of its very first pull. But no round can cost more than $2\lVert\mu\rVert$,
# and the mean square of $\lVert\mu\rVert$ is easy to bound. That gives [the trivial bound](61-regret-against-bounds.py#The-trivial-bound), which is crude but true,
# and the search finds nothing against it.

# %%
mu_Q_norm, lambda_Q = sp.symbols("mu_Q_norm lambda_Q")
lambda_min = sp.Symbol("lambda_min")
square = mu_Q_norm**2 + v**2 * d * (lambda_Q + 1 / lambda_min)
crude = mt.Bound("Crude", 2 * m * n * sp.sqrt(square), hypotheses=short)

found = mt.falsify(crude, instances=page.size(40, 20))
assert not found.violated
print(found.evidence)

# %% [markdown]
# "None found" is not a proof, so `found.searched` lists what was tried. The same search runs on the book's bounds from the command line:
#
# ```sh
# metats falsify theorem-1                        # violated
# metats falsify theorem-1 floor=2/25             # still violated
# metats falsify theorem-1-repaired               # none found
# metats falsify theorem-1-repaired leading=1/10  # violated
# ```

# %% [markdown]
# ## Prove a lemma
#
# A `Claim` of your own collects checks, and gets its verdicts by [the same rules](../paper/reading.md) as the book's. It works in any notebook. Here is an
# inequality like the one that adds up the widths in [the bound for any arms](45-any-arms.py).

# %%
from metats.notebook import Chain, Claim, inequality

x = sp.Symbol("x", real=True)


def below_log(end):
    where = {x: sp.Interval(0, end)}
    return inequality(x, 2 * sp.log(1 + x), where=where)


lemma = Claim("my-lemma", "On [0, 1], x ≤ 2 log(1 + x).", example=True)
lemma.step("for 0 ≤ x ≤ 1", below_log(1))
lemma.statement, lemma.proof

# %% [markdown]
# On a longer interval it is false, and the check says where. A failed step breaks a proof, but it leaves the statement open. To refute a statement, record a
# counterexample with the claim's method `witness`.

# %%
hope = Claim("my-hope", "The same holds on [0, 3].", example=True)
hope.step("The same holds up to 3", below_log(3))
hope.statement, hope.proof

# %% [markdown]
# ## Prove a bound
#
# A `Chain` is a derivation. It starts from the quantity that a bound is about, and each step replaces part of the last line by means of a [tested fact](../paper/facts.md):
# one of the book's, by name, or an `nb.Fact` of your own.
#
# Let us bound the regret $L_s$ of OracleTS in one task, in terms of its $k$ arms. It is the sum of the rounds' regrets $r_t$, and with the true prior each of those
# is the term $T_{\mathrm I}$ of [Lemma 2](33-lemma-2.py). An arm's *width* is its posterior deviation, in units of $v$. The widths add up to $s_t^\Sigma$, and the largest is
# $\bar s_t$. The posterior's least precision $\beta_t$ starts from $\lambda$. The mean $\mathbb E_\Delta$ is over one task, given its prior. We leave out a hypothesis on
# purpose.

# %%
k = sp.Symbol("k")
by_arms = n * k * v / sp.sqrt(2 * sp.pi * lambda_min)


def prove(claim, hypotheses, show=True):
    bound = mt.Bound(
        "by-arms", by_arms, agent="OracleTS", hypotheses=hypotheses
    )
    chain = Chain(claim, bound, show=show)
    chain.use("the tower rule", "tower")
    chain.use("the true prior", "true-prior")
    chain.use("positive parts", "positive-parts", level=sp.S.Zero)
    chain.use("k arms", "all-widths")
    chain.use("the widest arm", "widest-arm")
    chain.use("the prior's precision", "prior-floor")
    chain.close("This is the bound", bound)
    return claim.statement, claim.proof


draft = Claim("my-draft", "Regret is at most linear in k.", example=True)
prove(draft, hypotheses=[])

# %% [markdown]
# The last line is our formula, but the derivation remembers that one of its facts needed short contexts. Once the bound says so, it is proved.

# %%
claim = Claim("my-bound", "The same, for short contexts.", example=True)
prove(claim, hypotheses=short, show=False)
