"""The paper's claims, on which the book must rule. Ours are declared in their chapters."""

from types import MappingProxyType
from typing import NamedTuple

from metats.audit.records import Declared
from metats.theorems import printed

# In the order in which the paper makes them.
_SENTENCES = {
    "lemma-1": ("Lemma 1", "The meta-posterior's update."),
    "theta-recipe": ("Choice of ϑ", "The recipe of Section IV-A meets Assumption 1."),
    "lemma-2": ("Lemma 2", "Regret in one task with the true prior."),
    "lemma-3": ("Lemma 3", "Rewards change little with the prior mean."),
    "lemma-4": ("Lemma 4", "The meta-posterior contracts at rate 7/8 to a floor."),
    "theorem-1": ("Theorem 1", "The regret bound for Meta-TSLB."),
    "sublinear-in-m": ("Sublinear in m", "Theorem 1's last two terms are sublinear in m."),
    "growth-rate": ("Growth rate", "With a constant ϑ, Theorem 1 has the advertised order."),
    "gaussian-bandits": (
        "Better on Gaussian bandits",
        "There its order improves on that of Kveton et al.",
    ),
    "lemma-5": ("Lemma 5", "Lemma 4 for Meta-TS, with twice the radius."),
    "theorem-2": ("Theorem 2", "The regret bound for Meta-TS."),
    "smaller-bound": ("Smaller bound", "Theorem 1's formula is below Theorem 2's."),
    "mixture-weights": ("Section V-A", "The printed weights are the posterior."),
    "algorithm-3": ("Algorithm 3", "With one stage it is Algorithm 1."),
    "beats-meta-ts": ("Beats Meta-TS", "Meta-TSLB has less regret in the experiments."),
    "polyhedron": ("Figure 2c's arms", "A premise, never stated: there is a best arm."),
    "generalization": ("Error after a shift", "It is within ‖ε‖ plus Lemma 4's radius."),
    "shift-threshold": ("Shift threshold", "After a small shift, Q′ gives the smaller bound."),
    "lemma-6": ("Lemma 6", "Posterior widths sum to O(√n), for n ≥ 2."),
    "oracle-optimal": ("Optimal oracle", "TS with the true prior is the optimal policy."),
}

PAPER = MappingProxyType(
    {
        name: Declared(
            id=name,
            name=title,
            says=says,
            source="paper",
            repairs=[],
            states_a_bound=name in printed.READINGS,
        )
        for name, (title, says) in _SENTENCES.items()
    }
)


class Cause(NamedTuple):
    """Claims of the paper that stand or fall for one reason. It decides no verdict."""

    title: str
    explanation: str
    claims: tuple[str, ...]


CAUSES = (
    Cause(
        "No fault found",
        "The last is about the printed formulas, whether or not those bound the regret.",
        ("lemma-1", "theta-recipe", "lemma-6", "smaller-bound"),
    ),
    Cause(
        "Findings from experiments",
        "A simulation can support these, but cannot prove them. One comparison that the runs "
        "do not settle leaves a claim open.",
        ("beats-meta-ts", "algorithm-3"),
    ),
    Cause(
        "A step that can be mended",
        "Eq. 6 misses one case, and a small change gives the same bound.",
        ("lemma-2",),
    ),
    Cause(
        "One exponent in Lemma 3",
        "Its proof has √Λ for a norm that is Λ, which matters when the task prior is narrow. "
        "Both theorems inherit it. Their proofs have other gaps too, and Theorem 2 has a "
        "second counterexample if a “+” in our transcription is the paper's.",
        ("lemma-3", "theorem-1", "theorem-2"),
    ),
    Cause(
        "Too small a radius in Lemma 4",
        "Its proof assumes that every task is informative, and slips in the floor and in the "
        "Gaussian tail. The other three claims reuse that radius.",
        ("lemma-4", "lemma-5", "generalization", "shift-threshold"),
    ),
    Cause(
        "No constant ϑ for fixed arms",
        "The advertised order needs a constant ϑ. If the arms never change and d ≥ 2, as in a "
        "Gaussian bandit, ϑ falls like 1/n and the formula is at least linear in n.",
        ("growth-rate", "gaussian-bandits"),
    ),
    Cause(
        "A dropped determinant",
        "A factor that is constant in Lemma 1 varies from one candidate prior to another.",
        ("mixture-weights",),
    ),
    Cause(
        "Asides that need a qualification",
        "No lemma or theorem rests on either.",
        ("sublinear-in-m", "oracle-optimal"),
    ),
    Cause(
        "An underspecified experiment",
        "The paper does not say what bounds its polyhedra, so there is nothing to refute.",
        ("polyhedron",),
    ),
)

EQUATIONS = {
    1: "Least eigenvalues add. It needs the unit sphere, and is transcribed with the ball.",
    2: "It defines a sequential bandit's context; we check that the library follows it.",
    3: "No arm is wider than the least precision allows.",
    4: "It restates Lemma 6, but is transcribed without the root of its first term.",
    5: "The likelihood of a task's history.",
    6: "The regret off the good event. It misses one case, which can be mended.",
    7: "A long error has a large coordinate.",
    8: "One coordinate's tail. Its exponent lacks a factor of one half.",
    9: "The chance that Lemma 4's radius is exceeded in one task.",
    10: "The size of the tasks' mean. It fails only in one dimension.",
    11: "Eq. 9 at half the probability.",
}
