"""The one table of symbols. A covariance here is the paper's Σ: the real one over v²."""

import sympy as sp

from metats.notation.printer import Printer

MEANINGS: dict[str, str] = {}
LATEX: dict[sp.Symbol, str] = {}
SYMBOLS: dict[str, sp.Symbol] = {}


def shorthand(name: str, latex: str, **assumptions: bool) -> sp.Symbol:
    """A symbol that a bound defines for itself, or one of its constants."""
    symbol = sp.Symbol(name, **(assumptions or {"nonnegative": True}))
    LATEX[symbol] = latex
    return symbol


def _input(name: str, latex: str, meaning: str, **assumptions: bool) -> sp.Symbol:
    MEANINGS[name] = meaning
    SYMBOLS[name] = shorthand(name, latex, **(assumptions or {"positive": True}))
    return SYMBOLS[name]


m = _input("m", "m", "number of tasks", positive=True, integer=True)
n = _input("n", "n", "rounds in a task", positive=True, integer=True)
k = _input("k", "k", "number of arms", positive=True, integer=True)
d = _input("d", "d", "dimension", positive=True, integer=True)
s = _input("s", "s", "index of a task, from 1", positive=True, integer=True)
q = _input("q", "q", "forced rounds in a task", nonnegative=True, integer=True)
g = _input("g", "g", "least eigenvalue of the sum of b b' over forced rounds", nonnegative=True)
v = _input("v", "v", "standard deviation of the reward noise")
delta = _input("delta", r"\delta", "confidence parameter")
epsilon = _input("epsilon", r"\varepsilon", "distance between prior means", nonnegative=True)
theta = _input("theta", r"\vartheta", "the constant of Assumption 1")
theta_max = _input("theta_max", r"\vartheta_{\max}", "largest theta that the contexts allow")
b_max = _input("b_max", r"b_{\max}", "length of the longest context", nonnegative=True)
lambda_min = _input("lambda_min", r"\lambda", "least eigenvalue of the inverse of Sigma_star")
lambda_max = _input("lambda_max", r"\Lambda", "largest eigenvalue of the inverse of Sigma_star")
lambda_Q = _input("lambda_Q", r"\lambda_Q", "largest eigenvalue of Sigma_Q")
mu_Q_norm = _input("mu_Q_norm", r"\lVert\mu_Q\rVert", "length of mu_Q", nonnegative=True)
mu_star_norm = _input(
    "mu_star_norm", r"\lVert\mu_*\rVert", "length of mu_star", nonnegative=True
)

UNIT_CONTEXTS = {"contexts have length at most 1": b_max <= 1}
ASSUMPTION_1 = {"Assumption 1": theta <= theta_max}
CONFIDENCE = {"delta is at most 1": delta <= 1}
SPECTRUM = {"lambda_min is at most lambda_max": lambda_min <= lambda_max}


def latex(expression: sp.Basic) -> str:
    return Printer(LATEX).doprint(expression)
