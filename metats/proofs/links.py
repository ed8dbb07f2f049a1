"""The ways in which a chain makes its next line from its last."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from metats.audit.checks import FAILS, SOUND, UNDECIDED, Check, Testable
from metats.audit.claim import Claim
from metats.audit.fact import Fact
from metats.audit.operators import (
    DEPENDS,
    ROUND,
    TASK,
    Expectation,
    GivenPrior,
    GivenTruth,
    Mean,
    Tasks,
    Total,
    depends_on,
)
from metats.audit.relation import SIGNS, Relation
from metats.proofs.monotone import FALLS, RISES, is_nonnegative, slope
from metats.theory.symbols import latex, m, n

_FLIPPED = {"<=": ">=", ">=": "<=", "==": "=="}
_LONG = 75  # about how many of its characters fit on a line, without LaTeX's own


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
    uses: tuple[str | Claim, ...] = ()


def gathered(*groups: Mapping[str, sp.Rel]) -> dict[str, sp.Rel]:
    """Every distinct hypothesis. Two that share a name must not hide one another."""
    found: dict[str, sp.Rel] = {}
    for name, relation in (pair for group in groups for pair in group.items()):
        if relation not in found.values():
            found[f"{name} ({relation})" if name in found else name] = relation
    return found


def substituted(title: str, line: sp.Expr, used: Relation, *grounds: Check | Testable) -> Link:
    """The line with one side of a relation replaced by the other, if that is sound."""

    def stuck(outcome: str, why: str) -> Link:
        return Link(title, "==", line, (Check(outcome, "symbolic", why),))

    sides = used.left, used.right
    sign = "positive" if all(e.is_positive for e in sides) else "nonnegative"
    part = sp.Dummy("part", **{sign if all(map(is_nonnegative, sides)) else "real": True})
    DEPENDS[part] = depends_on(used.left) | depends_on(used.right)
    frame = line.xreplace({used.left: part})
    frame = frame if frame.has(part) else line.subs(used.left, part)
    if not frame.has(part) or sp.expand(frame.xreplace({part: used.left}) - line) != 0:
        return stuck(FAILS, f"The last line does not contain ${latex(used.left)}$.")
    direction = RISES if used.relation == "==" else slope(frame, part)
    if direction is None:
        return stuck(UNDECIDED, f"The last line may not be monotone in ${latex(used.left)}$.")
    chance = used.chance
    if chance is not None:
        if any(mean.has(part) for mean in frame.atoms(Expectation)):
            return stuck(FAILS, "What holds only with high probability does not bound a mean.")
        if isinstance(used, Fact):  # by the union bound, a chain speaks of all of them at once
            chance *= (m if TASK in DEPENDS[part] else 1) * (n if ROUND in DEPENDS[part] else 1)
    relation = _FLIPPED[used.relation] if direction == FALLS else used.relation
    after = frame.xreplace({part: used.right})
    return Link(title, relation, after, grounds, used.hypotheses, used.agents, chance)


def conditioned(line: sp.Expr, quantity: sp.Symbol) -> sp.Expr:
    """The tower rule: in a mean over tasks, first take each task's mean given its prior."""
    outer = (e for e in line.atoms(Mean, GivenTruth) if isinstance(e.args[0], Tasks))
    return line.xreplace(
        {e: e.func(Tasks(GivenPrior(e.args[0].args[0]))) for e in outer if e.has(quantity)}
    )


def exchanged(line: sp.Expr) -> sp.Expr:
    """Each mean of a sum, as a sum of means."""
    while swaps := {
        e: e.args[0].func(e.func(e.args[0].args[0]))
        for e in line.atoms(Expectation)
        if isinstance(e.args[0], Total) and not (isinstance(e, GivenPrior) and e.has(Tasks))
    }:
        line = line.xreplace(swaps)
    return line


def displayed(link: Link, before: sp.Expr | None) -> str:
    """The new line in LaTeX, with a row for each term if it is long."""
    head = "" if before is None else latex(before)
    rows = [latex(link.line)]
    if len(re.sub(r"\\\w+|[{}^_ ]", "", head + rows[0])) > _LONG:
        rows = [latex(term) for term in link.line.as_ordered_terms()]
    later = "".join(rf"\\&\quad {'' if x.startswith('-') else '+'}{x}" for x in rows[1:])
    return rf"\begin{{aligned}}{head}&{SIGNS[link.relation]} {rows[0]}{later}\end{{aligned}}"
