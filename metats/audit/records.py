"""What a cell's output carries for the book, and what the ledger makes of it."""

import sys
from collections.abc import Mapping
from typing import NotRequired, TypedDict

from metats.checks.check import TestedFact

RECORD = "application/vnd.metats+json"


class LinkDetails(TypedDict):
    """What a link of a chain, or a check of a numbered equation, adds to its finding."""

    line: NotRequired[str]  # a link's new line, in LaTeX
    equation: NotRequired[int]
    closes: NotRequired[str]
    duties: NotRequired[list[str]]  # all that the claim's chains must close
    mutants: NotRequired[int]
    survivors: NotRequired[list[str]]


class Finding(LinkDetails):
    """One check of one claim. The builder adds `page`."""

    claim: str
    number: int
    role: str
    title: str
    outcome: str
    evidence: str
    detail: str
    uses: list[str]
    replaces: NotRequired[int | None]
    facts: NotRequired[list[str]]
    page: NotRequired[str]


class Line(TypedDict):
    """A line of a chain, measured on an experiment, with the half-width of a 95% interval."""

    title: str
    value: float
    error: float


class Measured(TypedDict):
    claim: str
    lines: list[Line]


class Constant(TypedDict):
    """A row of the table of constants. The builder adds `page`."""

    claim: str
    effect: str
    name: str
    printed: str
    derived: str
    enters: str
    changes: NotRequired[dict[str, str]]
    page: NotRequired[str]


class Declared(TypedDict):
    """A claim, before any finding."""

    id: str
    name: str
    says: str
    source: str  # "paper", "repair", or "example" for one that stays out of the ledger
    repairs: list[str]  # the paper's claims whose place it takes
    states_a_bound: bool


class Ruling(TypedDict):
    """A claim's two verdicts, and the findings from which they follow."""

    id: str
    name: str
    says: str
    source: str
    statement: str
    proof: str
    uses: list[str]
    steps: list[Finding]
    repairs: NotRequired[list[str]]
    lines: NotRequired[list[Line]]


class Ledger(TypedDict):
    """The contents of ledger.json."""

    format: int
    claims: list[Ruling]
    constants: list[Constant]
    facts: NotRequired[list[TestedFact]]
    profile: NotRequired[str]  # "quick" if any chapter was run so
    not_run: NotRequired[list[str]]  # the chapters that a partial build lacks
    variant: NotRequired[str]  # how its experiments differ from the paper's


def show(kind: str, record: Mapping[str, object], markdown: str = "", png: str = "") -> None:
    """Output a record, with what a reader sees of it. Outside IPython, print the Markdown."""
    ipython = sys.modules.get("IPython")
    if ipython is None or ipython.get_ipython() is None:
        print(markdown, end="\n" if markdown else "")
        return
    from IPython.display import display

    # With no type that it can draw, a front end would show the record itself.
    seen = (
        {"image/png": png} if png else {"text/markdown" if markdown else "text/plain": markdown}
    )
    display({RECORD: {"kind": kind, **record}, **seen}, raw=True)
