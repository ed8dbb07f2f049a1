"""What a bound asserts, as a relation between the true quantities."""

import sympy as sp

from metats.audit.links import merge_hypotheses
from metats.audit.relation import Relation
from metats.bounds.bound import Bound
from metats.bounds.scope import OverMeans, Scope
from metats.notation.operators import GivenPrior, GivenTruth, Mean, Rounds, Tasks
from metats.notation.quantity import expanded
from metats.notation.symbols import RIGHT_MEAN, UNFORCED
from metats.quantities.of_a_round import beta
from metats.quantities.of_a_task import gap, loss
from metats.quantities.of_the_meta_posterior import error
from metats.support.errors import InputError


def _left_side(quantity: str, scope: Scope) -> sp.Expr:
    mean = Mean if scope.means is OverMeans.AVERAGED else GivenTruth
    sides = {
        "regret": mean(Tasks(loss)) if scope.is_total else GivenPrior(loss),
        "reward gap": GivenPrior(gap),
        "prior error": error,
        "width sum": Rounds(1 / sp.sqrt(beta)),
    }
    if quantity not in sides:
        raise InputError(f"a chain cannot yet bound the {quantity}")
    return sides[quantity]


def as_relation(bound: Bound, name: str) -> Relation:
    """The bound, read just as `check_bound` reads it. Its shorthands remain."""
    scope = Scope.of(bound)
    hypotheses = {
        label: expanded(hypothesis, bound.definitions).subs(bound.constants)
        for label, hypothesis in bound.hypotheses.items()
    }
    if not scope.is_offset:
        hypotheses = merge_hypotheses(hypotheses, RIGHT_MEAN)
    if not scope.is_forced:
        hypotheses = merge_hypotheses(hypotheses, UNFORCED)
    chance = bound.failure_probability
    if chance is not None:
        chance = expanded(chance, bound.definitions).xreplace(bound.constants)
    return Relation(
        name,
        _left_side(bound.quantity, scope),
        "<=",
        sp.Add(*bound.terms.values()).xreplace(bound.constants),
        hypotheses=hypotheses,
        agents=[bound.agent],
        chance=chance,
    )
