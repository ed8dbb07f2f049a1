"""The inputs of every bound. A covariance here is the paper's Σ: the real one over v².

These are plain SymPy symbols, so that a user's own symbol with the same assumptions is equal.
"""

from collections.abc import Collection
from types import MappingProxyType
from typing import NamedTuple

import sympy as sp

from metats.notation.printer import Printer
from metats.notation.quantity import FIXED, ROUND, TASK, TRUTH, Quantity, Varies


class Input(NamedTuple):
    latex: str
    meaning: str  # plain text, since the command line shows it
    varies: Varies = FIXED


m, n, k, d, s = sp.symbols("m n k d s", positive=True, integer=True)
q = sp.Symbol("q", nonnegative=True, integer=True)
v, delta, theta, theta_max = sp.symbols("v delta theta theta_max", positive=True)
lambda_min, lambda_max, lambda_Q = sp.symbols("lambda_min lambda_max lambda_Q", positive=True)
g, epsilon, b_max = sp.symbols("g epsilon b_max", nonnegative=True)
mu_Q_norm, mu_star_norm = sp.symbols("mu_Q_norm mu_star_norm", nonnegative=True)

INPUTS = MappingProxyType(
    {
        m: Input("m", "number of tasks"),
        n: Input("n", "rounds in a task"),
        k: Input("k", "number of arms"),
        d: Input("d", "dimension"),
        s: Input("s", "index of a task, from 1", frozenset({TASK})),
        q: Input("q", "forced rounds in a task"),
        g: Input("g", "least eigenvalue of the sum of b b' over forced rounds"),
        v: Input("v", "standard deviation of the reward noise"),
        delta: Input(r"\delta", "confidence parameter"),
        epsilon: Input(r"\varepsilon", "distance between prior means"),
        theta: Input(r"\vartheta", "the constant of Assumption 1"),
        theta_max: Input(r"\vartheta_{\max}", "largest theta that the contexts allow"),
        b_max: Input(r"b_{\max}", "length of the longest context"),
        lambda_min: Input(r"\lambda", "least eigenvalue of the inverse of Sigma_star"),
        lambda_max: Input(r"\Lambda", "largest eigenvalue of the inverse of Sigma_star"),
        lambda_Q: Input(r"\lambda_Q", "largest eigenvalue of Sigma_Q"),
        mu_Q_norm: Input(r"\lVert\mu_Q\rVert", "length of mu_Q"),
        mu_star_norm: Input(r"\lVert\mu_*\rVert", "length of mu_star", frozenset({TRUTH})),
    }
)
SYMBOLS = MappingProxyType({x.name: x for x in INPUTS})
MEANINGS = MappingProxyType({x.name: row.meaning for x, row in INPUTS.items()})

# Proofs use these too, though no bound does.
t = Quantity(
    "t", "t", "index of a round, from 1", varies=frozenset({ROUND}), positive=True, integer=True
)
z = Quantity("z", "z", "a level that a proof may choose")
alpha = Quantity(
    "alpha",
    r"\alpha",
    r"the variance of the prior mean about $\mu_*$, over the meta-posterior's",
)

UNIT_CONTEXTS = {"contexts have length at most 1": b_max <= 1}
TWO_ARMS = {"at least two arms": k >= 2}
ASSUMPTION_1 = {"Assumption 1": theta <= theta_max}
CONFIDENCE = {"delta is at most 1": delta <= 1}
SPECTRUM = {"lambda_min is at most lambda_max": lambda_min <= lambda_max}
RIGHT_MEAN = {"the prior mean is not offset": sp.Eq(epsilon, 0)}
UNFORCED = {"no round is forced": sp.Eq(q, 0)}

_LATEX = {x: row.latex for x, row in INPUTS.items()}


def latex(expression: sp.Basic, marked: Collection[sp.Symbol] = ()) -> str:
    return Printer(_LATEX, marked).doprint(expression)
