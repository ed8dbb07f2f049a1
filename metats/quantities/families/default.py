"""Which of the book's families can test a relation."""

import sympy as sp

from metats.audit.family import Family
from metats.audit.relation import Relation
from metats.notation.operators import Expectation, GivenPrior, GivenTruth, Mean
from metats.notation.quantity import expanded
from metats.notation.symbols import INPUTS, alpha, t, z
from metats.quantities.families.closed_form import INPUT_VALUES
from metats.quantities.families.played import ANY_ROUNDS, GIVEN, MEANS, PATHS
from metats.quantities.runs import Runs


def is_measured(symbol: sp.Symbol) -> bool:
    return getattr(symbol, "measurement", None) is not None


def _is_known_to_runs(symbol: sp.Symbol) -> bool:
    if is_measured(symbol):
        return issubclass(Runs, symbol.measurement.sample_type)
    return symbol in INPUTS or symbol in (t, z, alpha)


def default_families(relation: Relation) -> list[Family]:
    """None, if it has a symbol that the book cannot measure, or means that no runs can take.

    A mean is taken over a family's runs, so they must share just what the mean is given.
    """
    if not all(map(_is_known_to_runs, relation.symbols)):
        return []
    sides = expanded(sp.Tuple(relation.left, relation.right))
    means = {type(x) for x in sides.atoms(Expectation)}
    if relation.chance is not None:
        return [] if means else [MEANS]
    if means == {Mean}:
        return [MEANS]
    if means in ({GivenPrior}, {GivenTruth}):
        return [GIVEN]
    if means:
        return []
    measurements = [x.measurement for x in relation.symbols if is_measured(x)]
    if any(x.is_quadrature for x in measurements):
        return [ANY_ROUNDS]
    return [PATHS] if measurements or relation.agents else [INPUT_VALUES]
