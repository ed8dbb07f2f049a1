"""State a bound as a theorem, with its hypotheses in words."""

from collections.abc import Iterable, Mapping
from typing import Protocol

import sympy as sp

from metats.bounds.scope import HasScope, OverMeans, Scope
from metats.notation.symbols import ASSUMPTION_1, SPECTRUM, TWO_ARMS, UNIT_CONTEXTS, latex
from metats.support.prose import listed, spelled_agent, supposing

_QUANTITIES = {
    "regret": "{agent}'s expected regret {span}",
    "reward gap": r"the difference in expected reward between prior means $\varepsilon$ apart",
    "prior error": r"in all tasks $s\le m$ at once, the error of {agent}'s prior mean",
    "meta error": r"in all tasks $s\le m$ at once, $\lVert\mu_{{Q,s}}-\mu_*\rVert$",
    "width sum": r"the sum of $\lambda_{{\min}}(B(t))^{{-1/2}}$ over the $n$ rounds",
}
# A hypothesis that is not listed here is given as its formula.
_WORDS = {
    "contexts have length at most 1": "no context is longer than 1",
    "Assumption 1": r"Assumption 1 holds with the constant $\vartheta$",
    "at least two arms": "there are at least two arms",
    "lambda_Q is at least floor / lambda_min": "the meta-prior is not too narrow ({})",
    "forced rounds span the space": "the forced pulls span the space ({})",
    "the task prior is wide enough": "the task prior is wide enough ({})",
    "k, d and 1/delta are large enough": r"$k$, $d$ and $1/\delta$ are large enough ({})",
    "the tangent line lies above the root": "the proof's line lies above its root ({})",
}
_BY_DEFINITION = "lambda_min is at most lambda_max"
# Their formulas are left out, unless a bound has put another under the same label.
_USUAL = UNIT_CONTEXTS | ASSUMPTION_1 | TWO_ARMS | SPECTRUM


class HasStatement(HasScope, Protocol):
    """The parts of a bound that its statement shows."""

    terms: dict[str, sp.Expr]
    hypotheses: dict[str, sp.Rel]
    constants: dict[sp.Symbol, sp.Expr]
    definitions: dict[sp.Symbol, sp.Expr]

    @property
    def measures(self) -> Mapping[sp.Symbol, object]: ...


def subject(bound: HasScope) -> str:
    """What is bounded, as a noun phrase."""
    scope = Scope.of(bound)
    if bound.quantity == "regret" and scope.is_offset and not scope.is_total:
        return r"a task's expected regret, from a prior mean within $\varepsilon$ of $\mu_*$,"
    span = "in one task"
    if scope.is_total:
        means = "averaged over" if scope.means is OverMeans.AVERAGED else "given"
        span = rf"over $m$ tasks, {means} $\mu_*$,"
    return _QUANTITIES[bound.quantity].format(agent=spelled_agent(bound.agent), span=span)


def _aligned(lines: Iterable[str]) -> str:
    return "$$\n\\begin{aligned}\n" + "\\\\\n".join(lines) + "\n\\end{aligned}\n$$"


def stated(bound: HasStatement, heading: str, *, names_constants: bool) -> str:
    """As Markdown. A constant appears by its name, or else by its value."""
    values = {x: c for x, c in bound.constants.items() if c == 1 or not names_constants}

    def written(formula: sp.Basic) -> str:
        return latex(formula.xreplace(values))

    hypotheses = []
    for label, relation in bound.hypotheses.items():
        formula = f"${written(relation)}$"
        if relation != _USUAL.get(label, relation):
            hypotheses.append(formula)
        elif label != _BY_DEFINITION:
            hypotheses.append(_WORDS.get(label, "{}").replace("{}", formula))
    chance = bound.failure_probability
    likely = "" if chance is None else f"with probability at least $1-{_bracketed(chance)}$, "
    rows: list[str] = []
    for name, term in bound.terms.items():
        plus = "+" if rows else ""
        label = rf"&&\text{{({name})}}" if len(bound.terms) > 1 else ""
        rows.append(f"&{plus}{written(term)}{label}")
    opening = supposing(hypotheses, f"{likely}{subject(bound)} is at most")
    parts = [f"**{heading}.** {opening}", _aligned(rows)]
    if bound.definitions:
        parts += [
            "where",
            _aligned(f"{latex(x)}&={written(e)}" for x, e in bound.definitions.items()),
        ]
    if rest := [f"${latex(x)}={c}$" for x, c in bound.constants.items() if x not in values]:
        parts.append(f"By default, {listed(rest)}.")
    if measured := [f"${latex(x)}$" for x in bound.measures]:
        parts.append(f"Each problem gives the value of {listed(measured)}.")
    return "\n\n".join(parts)


def _bracketed(formula: sp.Expr) -> str:
    return rf"\left({latex(formula)}\right)" if formula.is_Add else latex(formula)
