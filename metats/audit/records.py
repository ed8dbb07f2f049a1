"""What a cell's output carries for the book, and what the ledger makes of it."""

from typing import NotRequired, TypedDict

from metats.checks.check import TestedFact

RECORD = "application/vnd.metats+json"


class LinkDetails(TypedDict):
    """What a link of a chain, or a check of a numbered equation, adds to its finding."""

    line: NotRequired[str]  # a link's new line, in LaTeX
    equation: NotRequired[int]
    harm: NotRequired[str]  # of a printed step that fails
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


class Row(TypedDict):
    """One line of mathematics, in LaTeX."""

    left: str
    relation: str
    right: str
    is_first: NotRequired[bool]  # of a chain, which then starts afresh
    overall: NotRequired[str]  # in a chain, how its first line compares with this one


class Citation(TypedDict):
    label: str  # such as "Fact 12"
    anchor: str
    chapter: str  # the file that states it, if it is the book's


class FaultWords(TypedDict):
    title: str
    harm: str
    where: str
    printed: str
    why: str
    right: str


class Step(TypedDict):
    """A finding, with what a page shows of it."""

    finding: Finding
    rows: list[Row]
    numbers: str  # a sentence, for a step that has no formula
    evidence: str
    citations: list[Citation]
    facts: list[TestedFact]
    if_false: str
    instance: str
    is_shown: bool
    fault: NotRequired[FaultWords]
