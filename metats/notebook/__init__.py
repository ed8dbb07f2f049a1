"""What a chapter needs beside `metats` itself: claims, checks, estimates and figures."""

from metats import plots
from metats.audit.algebra import identity, inequality
from metats.audit.checks import (
    Check,
    agree,
    chance_at_most,
    every,
    matches,
    mean_at_most,
    meets,
    numeric,
    survives,
)
from metats.audit.claim import Claim
from metats.audit.exact import exact
from metats.audit.fact import Fact
from metats.audit.family import Family
from metats.audit.matrices import identity_matrix, matrix_identity, symmetric, vectors
from metats.audit.operators import quantity
from metats.notebook import statements
from metats.notebook.notation import definition, mean, over_rounds, symbols
from metats.notebook.page import Page
from metats.proofs.chain import Chain
from metats.proofs.results import result
from metats.prose import number
from metats.simulation.summary import Estimate, estimate, growth_exponent, ratio_of_means
from metats.simulation.trace import trace
from metats.theory.path import path_bound
from metats.theory.settings import (
    cone_arms,
    fixed_arms_experiment,
    symbol_values,
    theta_range_of,
)

__all__ = [
    "Chain",
    "Check",
    "Claim",
    "Estimate",
    "Fact",
    "Family",
    "Page",
    "agree",
    "chance_at_most",
    "cone_arms",
    "definition",
    "estimate",
    "every",
    "exact",
    "fixed_arms_experiment",
    "growth_exponent",
    "identity",
    "identity_matrix",
    "inequality",
    "matches",
    "matrix_identity",
    "mean",
    "mean_at_most",
    "meets",
    "number",
    "numeric",
    "over_rounds",
    "path_bound",
    "plots",
    "quantity",
    "ratio_of_means",
    "result",
    "statements",
    "survives",
    "symbol_values",
    "symbols",
    "symmetric",
    "theta_range_of",
    "trace",
    "vectors",
]
