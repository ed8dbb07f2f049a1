"""What is to be shown of a finding. All of it is made from what was checked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import cast

import sympy as sp

from metats.audit.fault import Fault
from metats.audit.records import Citation, FaultWords, Finding, Row, Step
from metats.checks.check import FAILS, HOLDS, Check, Formula
from metats.notation.symbols import latex
from metats.support.prose import listed

SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "=", "<": "<"}

_METHODS = {
    "symbolic": "Proved symbolically, after a numerical search found no counterexample.",
    "exact": "Evaluated exactly.",
    "tested": "It rests on a fact that is proved in the text, and tested numerically.",
    "numeric": "Computed in floating point.",
    "simulated": "Simulated, and judged at 99.9% confidence.",
}


@dataclass(frozen=True, kw_only=True)
class View:
    """How its author wants a finding to appear."""

    show: bool | str = True  # True, False, or "words" for its title without its formula
    fault: Fault | None = None
    if_false: str = ""
    instance: str = ""
    numbers: str | None = None  # the check's own sentence, unless this is given
    rows: Sequence[Row] | None = None  # the check's own formulas, unless these are given
    citations: Sequence[Citation] = ()


def _row(formula: Formula) -> Row:
    return Row(
        left=latex(formula.left), relation=SIGNS[formula.relation], right=latex(formula.right)
    )


def _domain(formula: Formula) -> str:
    said = [
        f"${latex(x)}\\in {latex(e)}$"
        if isinstance(e, sp.Set)
        else f"${latex(x)}={latex(sp.S(e))}$"
        for x, e in (formula.where or {}).items()
    ]
    return f"We put {listed(said)}." if said else ""


def _evidence(
    finding: Finding, check: Check, shows_formulas: bool, lemmas: Sequence[str]
) -> str:
    said = [_METHODS[check.evidence]] if check.outcome == HOLDS else []
    for formula in check.formulas:
        if not shows_formulas:
            row = _row(formula)
            said.append(f"We compared ${row['left']} {row['relation']} {row['right']}$.")
        said.append(_domain(formula))
    said.append(finding["detail"])
    if lemmas:
        said.append(f"It uses {listed(lemmas)}.")
    return " ".join(dict.fromkeys(filter(None, said)))


def _fault(finding: Finding, view: View) -> FaultWords | None:
    """A remark gets a box only if it is about the paper."""
    if finding["outcome"] != FAILS:
        return None
    if view.fault is not None:
        return cast(FaultWords, asdict(view.fault))
    if finding["role"] in ("remark", "simulation"):
        return None
    harm = "counterexample" if finding["role"] == "witness" else "failure"
    title = view.if_false or f"“{finding['title']}”"
    return FaultWords(title=title, harm=harm, where="", printed="", why="", right="")


def as_step(finding: Finding, check: Check, view: View, lemmas: Sequence[str]) -> Step:
    rows = [_row(x) for x in check.formulas] if view.rows is None else list(view.rows)
    shows_formulas = view.show is True and check.outcome == HOLDS
    # A fact's sentence would only repeat the fact, to which the step links.
    is_repeat = bool(view.citations) or view.show == "words"
    numbers = "" if is_repeat and check.outcome == HOLDS else finding["detail"]
    step = Step(
        finding=finding,
        rows=rows if shows_formulas else [],
        numbers=numbers if view.numbers is None else view.numbers,
        evidence=_evidence(finding, check, shows_formulas, lemmas),
        citations=list(view.citations),
        facts=list(check.facts),
        if_false=view.if_false,
        instance=view.instance,
        # What does not hold is never kept off the page.
        is_shown=bool(view.show) or check.outcome != HOLDS,
    )
    if fault := _fault(finding, view):
        step["fault"] = fault
    return step
