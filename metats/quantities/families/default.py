"""Which of the book's families can test a relation."""

import sympy as sp

from metats.audit.family import Family
from metats.audit.relation import Relation
from metats.bandit.built_in import BUILT_IN
from metats.notation.operators import Expectation, GivenPrior, GivenTruth, Mean
from metats.notation.quantity import expanded
from metats.notation.symbols import INPUTS, alpha, t, z
from metats.quantities.families.book import BookFamily
from metats.quantities.families.closed_form import INPUT_VALUES
from metats.quantities.families.played import ANY_ROUNDS, GIVEN, MEANS, PATHS
from metats.quantities.runs import Runs


def is_measured(symbol: sp.Symbol) -> bool:
    return getattr(symbol, "measurement", None) is not None


def _is_known_to_runs(symbol: sp.Symbol) -> bool:
    if is_measured(symbol):
        return issubclass(Runs, symbol.measurement.sample_type)
    return symbol in INPUTS or symbol in (t, z, alpha)


def _for_every_agent(family: BookFamily, relation: Relation) -> list[Family]:
    """The family, and the like for each agent of whom the relation speaks and whom it lacks."""
    lacking = [
        row.name
        for row in BUILT_IN.values()
        if row.name not in family.agents
        and (relation.agents is None or row.name in relation.agents)
        # An agent that draws its prior has another in each run, so the runs cannot share it.
        and not (family is GIVEN and row.alpha > 1)
    ]
    return [family, family.played_by(*lacking)] if lacking else [family]


def default_families(relation: Relation) -> list[Family]:
    """None, if it has a symbol that the book cannot measure, or means that no runs can take.

    A mean is taken over a family's runs, so they must share just what the mean is given.
    """
    if not all(map(_is_known_to_runs, relation.symbols)):
        return []
    sides = expanded(sp.Tuple(relation.left, relation.right))
    means = {type(x) for x in sides.atoms(Expectation)}
    if relation.chance is not None:
        return [] if means else _for_every_agent(MEANS, relation)
    if means == {Mean}:
        return _for_every_agent(MEANS, relation)
    if means in ({GivenPrior}, {GivenTruth}):
        return _for_every_agent(GIVEN, relation)
    if means:
        return []
    measurements = [x.measurement for x in relation.symbols if is_measured(x)]
    if any(x.is_quadrature for x in measurements):
        return _for_every_agent(ANY_ROUNDS, relation)
    if measurements or relation.agents:
        return _for_every_agent(PATHS, relation)
    return [INPUT_VALUES]
