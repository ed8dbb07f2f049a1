"""What a check returns, and the checks that need no algebra."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, NotRequired, Protocol, TypedDict, runtime_checkable

import sympy as sp

from metats.support.errors import InputTypeError
from metats.support.prose import as_text, capitalised

HOLDS, FAILS, UNDECIDED = "holds", "fails", "undecided"
_WORST_FIRST = (FAILS, UNDECIDED, HOLDS)
EVIDENCE = ("exact", "symbolic", "tested", "numeric", "simulated")  # strongest first
_RELATIONS = {
    "<": "below ",
    "<=": "at most ",
    "==": "",
    ">=": "at least ",
    ">": "above ",
    "!=": "other than ",
}


class TestedFact(TypedDict):
    """A fact and its test. The builder adds the `page` that first uses it."""

    id: str
    statement: str
    conditions: str
    source: str
    tightest: float
    families: list[str]
    instances: int
    mutants: int
    survivors: list[str]
    label: str  # such as "Fact 12"
    anchor: str  # of its statement, if a chapter has one
    page: NotRequired[str]


class Formula(NamedTuple):
    """The relation that a symbolic check was given."""

    left: sp.Expr
    relation: str
    right: sp.Expr
    where: Mapping[sp.Basic, sp.Basic] | None


@dataclass(frozen=True)
class Check:
    """An outcome, the kind of evidence for it, and what a reader needs to see of it.

    A check has three outcomes, so using one as a truth value raises `TypeError`.

    Parameters
    ----------
    outcome : {"holds", "fails", "undecided"}
        How it came out.
    evidence : {"exact", "symbolic", "tested", "numeric", "simulated"}
        What that rests on. Only the first three can prove a claim.
    detail : str, optional
        A sentence of Markdown.
    facts : tuple, optional
        The records of the tested facts on which it rests.
    formulas : tuple, optional
        The relations that were compared, which a page then typesets.

    Examples
    --------
    >>> Check("holds", "numeric").outcome
    'holds'
    """

    outcome: str
    evidence: str
    detail: str = ""
    facts: tuple[TestedFact, ...] = ()
    formulas: tuple[Formula, ...] = ()

    def __bool__(self) -> bool:
        raise InputTypeError("a check has three outcomes: compare its .outcome")


SOUND = Check(HOLDS, "symbolic")  # with nothing to show a reader


@runtime_checkable
class Testable(Protocol):
    """A fact, whose check is its test."""

    def check(self) -> Check: ...


def every(*checks: Check | Testable) -> Check:
    """Join checks into one, which fails if any fails and holds only if all hold.

    Parameters
    ----------
    *checks : Check or Fact
        One or more checks.

    Returns
    -------
    Check
        It has the weakest evidence among the checks that decide it.

    Raises
    ------
    TypeError
        If there is no check, or an argument is not one.

    Examples
    --------
    >>> from metats.notebook import exact, numeric
    >>> every(exact(1, "<", 2), numeric(1.0, 2.0)).evidence
    'numeric'
    """
    if not checks or not all(isinstance(check, Check | Testable) for check in checks):
        raise InputTypeError("a step needs one or more checks")
    found = [check if isinstance(check, Check) else check.check() for check in checks]
    outcome = min((check.outcome for check in found), key=_WORST_FIRST.index)
    deciding = [check for check in found if check.outcome == outcome]
    evidence = max((check.evidence for check in deciding), key=EVIDENCE.index)
    details = dict.fromkeys(check.detail for check in deciding if check.detail)
    facts = tuple(fact for check in found for fact in check.facts)
    formulas = tuple(formula for check in deciding for formula in check.formulas)
    return Check(outcome, evidence, " ".join(details), facts, formulas)


def outcome_below(low: float, high: float, bound: float) -> str:
    """Whether a value between low and high is at most the bound. NaN is undecided."""
    if high <= bound:
        return HOLDS
    if low > bound:
        return FAILS
    return UNDECIDED


def shown(value: sp.Expr | float, digits: int = 3) -> str:
    """A short fraction as it is, and anything else rounded, in LaTeX."""
    value = sp.sympify(value, strict=True)
    if value.is_Rational and max(abs(value.p), value.q) <= 1000:
        return str(value)
    if not value.is_finite:
        return sp.latex(value)
    rounded = float(value.evalf(40))
    if 10**digits <= abs(rounded) < 1e6:
        return f"{rounded:,.0f}".replace(",", "{,}")
    mantissa, _, exponent = f"{rounded:.{digits}g}".partition("e")
    if not exponent:
        return mantissa
    return (f"{mantissa}\\times" if mantissa != "1" else "") + f"10^{{{int(exponent)}}}"


def shown_apart(left: sp.Expr | float, right: sp.Expr | float) -> tuple[str, str]:
    """Both to three digits, or to as many as tell them apart, up to eight."""
    pairs = [(shown(left, digits), shown(right, digits)) for digits in range(3, 9)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def in_words(
    left: sp.Expr | float, relation: str, right: sp.Expr | float, what: str, holds: bool
) -> str:
    found, limit = shown_apart(left, right)
    wanted = f"{_RELATIONS[relation]}${limit}$"
    if relation == "<" and right is sp.oo:
        wanted = "finite"
    elif relation in ("<", ">") and left == right:
        wanted = {"<": "smaller", ">": "larger"}[relation]
    ending = f"which is {wanted}" if holds else f"but it should be {wanted}"
    return f"{as_text(capitalised(what))} is ${found}$, {ending}."
