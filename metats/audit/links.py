"""The ways in which a chain makes its next line from its last."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from metats.audit.fact import TestedRelation
from metats.audit.proof import Proof
from metats.audit.records import Citation
from metats.audit.relation import Relation
from metats.checks.check import FAILS, SOUND, UNDECIDED, Check, Testable
from metats.checks.monotone import FALLS, RISES, is_nonnegative, slope
from metats.notation.operators import (
    Expectation,
    GivenPrior,
    GivenTruth,
    Mean,
    Tasks,
    Total,
    depends_on,
)
from metats.notation.quantity import ROUND, TASK, Quantity
from metats.notation.symbols import latex, m, n

_FLIPPED = {"<=": ">=", ">=": "<=", "==": "=="}


@dataclass(frozen=True)
class Link:
    """A new line, how it compares with the last, and all that this rests on."""

    title: str
    relation: str
    line: sp.Expr
    grounds: tuple[Check | Testable, ...] = (SOUND,)
    hypotheses: dict[str, sp.Rel] = field(default_factory=dict)
    agents: frozenset[str] | None = None
    chance: sp.Expr | None = None
    uses: tuple[str | Proof, ...] = ()
    is_shown: bool = True
    citations: tuple[Citation, ...] = ()


def merge_hypotheses(*groups: Mapping[str, sp.Rel]) -> dict[str, sp.Rel]:
    """Every distinct hypothesis. Two that share a name must not hide one another."""
    found: dict[str, sp.Rel] = {}
    for name, relation in (pair for group in groups for pair in group.items()):
        if relation not in found.values():
            found[f"{name} ({relation})" if name in found else name] = relation
    return found


def _stand_in(used: Relation) -> Quantity:
    """A symbol that may be either side of the relation, or anything between."""
    sides = (used.left, used.right)
    varies = depends_on(used.left) | depends_on(used.right)
    if not all(map(is_nonnegative, sides)):
        return Quantity(" part", "x", varies=varies, real=True)
    if all(side.is_positive for side in sides):
        return Quantity(" part", "x", varies=varies, positive=True)
    return Quantity(" part", "x", varies=varies)


def substitute(title: str, line: sp.Expr, used: Relation, *grounds: Check | Testable) -> Link:
    """The line with one side of a relation replaced by the other, if that is sound."""

    def stuck(outcome: str, why: str) -> Link:
        return Link(title, "==", line, (Check(outcome, "symbolic", why),))

    part = _stand_in(used)
    rest = line.xreplace({used.left: part})
    rest = rest if rest.has(part) else line.subs(used.left, part)
    if not rest.has(part) or sp.expand(rest.xreplace({part: used.left}) - line) != 0:
        return stuck(FAILS, f"The last line does not contain ${latex(used.left)}$.")
    direction = RISES if used.relation == "==" else slope(rest, part)
    if direction is None:
        return stuck(UNDECIDED, f"The last line may not be monotone in ${latex(used.left)}$.")
    chance = used.chance
    if chance is not None:
        if any(mean.has(part) for mean in rest.atoms(Expectation)):
            return stuck(FAILS, "What holds only with high probability does not bound a mean.")
        if isinstance(
            used, TestedRelation
        ):  # by the union bound, a chain speaks of all of them at once
            chance *= (m if TASK in part.varies else 1) * (n if ROUND in part.varies else 1)
    relation = _FLIPPED[used.relation] if direction == FALLS else used.relation
    after = rest.xreplace({part: used.right})
    return Link(title, relation, after, grounds, used.hypotheses, used.agents, chance)


def condition(line: sp.Expr, quantity: sp.Symbol) -> sp.Expr:
    """The tower rule: in a mean over tasks, first take each task's mean given its prior."""
    outer = (e for e in line.atoms(Mean, GivenTruth) if isinstance(e.args[0], Tasks))
    return line.xreplace(
        {e: e.func(Tasks(GivenPrior(e.args[0].args[0]))) for e in outer if e.has(quantity)}
    )


def exchange(line: sp.Expr) -> sp.Expr:
    """Each mean of a sum, as a sum of means."""
    while swaps := {
        e: e.args[0].func(e.func(e.args[0].args[0]))
        for e in line.atoms(Expectation)
        if isinstance(e.args[0], Total) and not (isinstance(e, GivenPrior) and e.has(Tasks))
    }:
        line = line.xreplace(swaps)
    return line
