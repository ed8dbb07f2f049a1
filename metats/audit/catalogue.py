"""The claims that the book must rule on: a name and a sentence each, and no verdict."""

PAPER = {
    "lemma-1": ("Lemma 1", "The meta-posterior's update."),
    "theta-recipe": ("Choice of ϑ", "The recipe of Section IV-A meets Assumption 1."),
    "lemma-6": ("Lemma 6", "Posterior widths sum to O(√n), for n ≥ 2."),
    "lemma-2": ("Lemma 2", "Regret in one task with the true prior."),
    "lemma-3": ("Lemma 3", "Rewards change little with the prior mean."),
    "lemma-4": ("Lemma 4", "The meta-posterior contracts at rate 7/8 to a floor."),
    "theorem-1": ("Theorem 1", "The regret bound for Meta-TSLB."),
    "lemma-5": ("Lemma 5", "Lemma 4 for Meta-TS, with twice the radius."),
    "theorem-2": ("Theorem 2", "The regret bound for Meta-TS."),
    "growth-rate": ("Growth rate", "Theorem 1's formula is O((m + log m)√(n log n))."),
    "sublinear-in-m": ("Sublinear in m", "Theorem 1's last two terms are sublinear in m."),
    "smaller-bound": ("Smaller bound", "Theorem 1's formula is below Theorem 2's."),
    "oracle-optimal": ("Optimal oracle", "TS with the true prior is the optimal policy."),
    "beats-meta-ts": ("Beats Meta-TS", "Meta-TSLB has less regret in the experiments."),
    "mixture-weights": ("Section V-A", "The printed weights are the posterior."),
    "polyhedron": ("Section V-B", "Five half-spaces in ℝ⁵ leave a best arm."),
    "algorithm-3": ("Algorithm 3", "With one stage it is Algorithm 1."),
    "generalization": (
        "Generalization",
        "After a shift ε, the error is within ‖ε‖ + a radius.",
    ),
    "shift-threshold": ("Shift threshold", "After a small shift, Q′ gives the smaller bound."),
}

REPAIRS: dict[str, tuple[str, str]] = {}

CLAIMS = PAPER | REPAIRS
