"""What a chapter needs beside `metats` itself: claims, checks, estimates and figures."""

from metats import plots
from metats.audit.family import Family
from metats.audit.fault import Fault
from metats.bounds.as_checks import meets, survives
from metats.bounds.settings import (
    cone_arms,
    fixed_arms_experiment,
    symbol_values,
    theta_range_of,
)
from metats.checks.algebra import identity, inequality
from metats.checks.check import Check, every
from metats.checks.exact import exact
from metats.checks.matrices import identity_matrix, matrix_identity, symmetric, vectors
from metats.checks.numeric import agree, numeric
from metats.checks.statistical import chance_at_most, matches, mean_at_most
from metats.notation.quantity import shorthand
from metats.notebook import families, notation, statements
from metats.notebook.book import Book
from metats.notebook.chain import Chain
from metats.notebook.claim import Claim
from metats.notebook.fact import Fact
from metats.notebook.formulas import typeset
from metats.notebook.index import result
from metats.notebook.lookup import definition, mean, over_rounds, quantity, symbols
from metats.notebook.page import Page
from metats.notebook.proposition import Result
from metats.simulation.trace import trace
from metats.support.estimates import Estimate, estimate, growth_exponent, ratio_of_means
from metats.support.prose import number
from metats.theorems.numerical.path import path_bound

__all__ = [
    "Book",
    "Chain",
    "Check",
    "Claim",
    "Estimate",
    "Fact",
    "Family",
    "Fault",
    "Page",
    "Result",
    "agree",
    "chance_at_most",
    "cone_arms",
    "definition",
    "estimate",
    "every",
    "exact",
    "families",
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
    "notation",
    "number",
    "numeric",
    "over_rounds",
    "path_bound",
    "plots",
    "quantity",
    "ratio_of_means",
    "result",
    "shorthand",
    "statements",
    "survives",
    "symbol_values",
    "symbols",
    "symmetric",
    "theta_range_of",
    "trace",
    "typeset",
    "vectors",
]
