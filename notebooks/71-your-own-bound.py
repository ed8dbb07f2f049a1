# %% [markdown]
# # Audit your own bound
#
# Write a bound as a SymPy expression, and one call will test it on your experiment or search
# for a counterexample. Here we try a plausible guess, watch it fall, and mend it. Then we prove
# two small results with the tools that the book uses on itself.

# %% tags=["parameters"]
profile = "full"

# %% tags=["hide-input"]
import tomllib

import metats.notebook as nb

page = nb.Page(profile)

# %% [markdown]
# ## Write it
#
# Perhaps Meta-TSLB's regret is at most $c\,mv\sqrt{dn}$. Symbols are matched by name with those
# in the [notation](../paper/notation.md), and are in the paper's units.

# %%
import sympy as sp

import metats as mt

m, n, d, v, c, b_max = sp.symbols("m n d v c b_max")
guess = mt.Bound(
    "guess",
    c * m * v * sp.sqrt(d * n),
    constants={c: 2},
    hypotheses=[b_max <= 1],
)
guess

# %% [markdown]
# By default a bound is on Meta-TSLB's total regret, averaged over $\mu_*$. `agent`, `quantity`
# and `failure_probability` say otherwise.
#
# ## Test it on an experiment
#
# `mt.check_bound` measures each symbol from the experiment, checks the hypotheses, and
# simulates.

# %%
mt.check_bound(guess, page.experiment("assumption-1"))

# %% [markdown]
# On Figure 2a's long contexts it declines to judge, and says why.

# %%
mt.check_bound(guess, page.experiment("figure-2a")).summary

# %% [markdown]
# ## Search for a counterexample
#
# One passing experiment means little. `mt.falsify` tries small problems over many orders of
# magnitude, and confirms a candidate on fresh seeds before it reports a violation.

# %%
found = mt.falsify(guess)
assert found.violated
found.evidence

# %% [markdown]
# The witness is the text of an experiment file. Save it for `metats run`, or test it again with
# another seed:

# %%
witness = mt.Experiment.from_dict(tomllib.loads(found.witness))
print(
    witness.model.task_cov,
    witness.model.meta_cov,
    witness.model.noise_sd,
    sep="\n",
)
mt.check_bound(guess, witness.replace(seed=1)).status

# %% [markdown]
# You can also search a family of your own. Here it is the standard setting, with a wider and wider
# meta-prior.

# %%
standard = page.experiment("assumption-1").replace(tasks=2, rounds=5)
wider = [
    standard.replace({"model.meta_cov": 10**power}) for power in range(5)
]
mt.falsify(guess, family=wider).evidence

# %% [markdown]
# ## Mend it
#
# The guess ignores the priors: if $\mu$ is huge, so is the regret of the very first pull. No
# round can cost more than $2\lVert\mu\rVert$, which gives a bound that is crude but true.

# %%
mu_Q_norm, lambda_Q, lambda_min = sp.symbols(
    "mu_Q_norm lambda_Q lambda_min"
)
size = sp.sqrt(mu_Q_norm**2 + v**2 * d * (lambda_Q + 1 / lambda_min))
crude = mt.Bound("crude", 2 * m * n * size, hypotheses=[b_max <= 1])

found = mt.falsify(crude, instances=page.size(40, 20))
assert not found.violated
print(found.evidence, found.searched, sep="\n\n")

# %% [markdown]
# "None found" is not a proof, so it comes with a list of what was searched. The same search
# runs on the book's bounds from the command line:
#
# ```sh
# metats falsify theorem-1                          # violated
# metats falsify theorem-1 floor=2/25               # still violated
# metats falsify theorem-1-repaired                 # none found
# metats falsify theorem-1-repaired leading=1/10    # violated
# ```

# %% [markdown]
# ## Prove a lemma
#
# A `Claim` of your own collects checks, and derives its verdicts by [the same rules](../paper/reading.md) as the
# book's. It works in any notebook. Here is the chord inequality from the repaired Lemma 2, on the
# interval from 0 to 1.

# %%
from metats.notebook import Chain, Claim, inequality

x = sp.Symbol("x", real=True)
chord = Claim(
    "my-lemma", "On [0, 1], x is at most 2 log(1 + x).", example=True
)
chord.step(
    "On the interval",
    inequality(x, 2 * sp.log(1 + x), where={x: sp.Interval(0, 1)}),
)
chord.statement, chord.proof

# %% [markdown]
# On a longer interval it is false, and the check says where. A failed step breaks a proof, but it does
# not refute the statement; that takes a `witness`.

# %%
longer = Claim("my-hope", "The same holds on [0, 3].", example=True)
longer.step(
    "On the interval",
    inequality(x, 2 * sp.log(1 + x), where={x: sp.Interval(0, 3)}),
)
longer.statement, longer.proof

# %% [markdown]
# ## Prove a bound
#
# A [chain](../paper/reading.md#chains) can use any of the book's [tested facts](../paper/facts.md) by name, or a `nb.Fact`
# of your own. Let us bound OracleTS's regret in one task by the sum of all the arms' widths. We leave
# out a hypothesis on purpose.

# %%
k = sp.Symbol("k")
formula = n * k * v / sp.sqrt(2 * sp.pi * lambda_min)
careless = mt.Bound("by-arms", formula, agent="OracleTS")

claim = Claim(
    "my-bound",
    "Regret is at most linear in the number of arms.",
    example=True,
)
chain = Chain(claim, careless)
chain.use("Sum over the rounds", "tower")
chain.use("The prior is the true one", "true-prior")
chain.use("Add the positive parts", "positive-parts", level=sp.S.Zero)
chain.use("No arm is wider than the widest", "all-widths")
chain.use("The widest arm", "widest-arm")
chain.use("The prior's precision", "prior-floor")
chain.close("This is the bound", careless)

# %% [markdown]
# The chain knows that one of its links needed short contexts. Once the bound says so, it closes.

# %%
careful = mt.Bound(
    "by-arms", formula, agent="OracleTS", hypotheses=[b_max <= 1]
)
chain.close("This is the bound", careful)
claim.statement, claim.proof
