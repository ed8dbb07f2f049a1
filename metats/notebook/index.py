"""The book's claims, facts and results by name, wherever a chapter declares them."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from metats.audit.records import Citation, Declared
from metats.audit.relation import Relation
from metats.support.declarations import Declaration, declarations
from metats.support.errors import InputError
from metats.support.prose import as_text
from metats.support.shipped import ROOT
from metats.support.spelling import resolve
from metats.theorems.claims import PAPER


@cache
def _by_name(*kinds: str) -> Mapping[str, Declaration]:
    found: dict[str, Declaration] = {}
    for each in declarations(ROOT / "notebooks"):
        if each.kind in kinds and found.setdefault(each.name, each) is not each:
            first = found[each.name].chapter.name
            raise InputError(f"{first} and {each.chapter.name} both declare {each.name!r}")
    return found


@cache
def _made(declaration: Declaration) -> Any:
    return declaration.make()


def claim_ids() -> list[str]:
    return [*PAPER, *_by_name("Claim")]


def declared(name: str) -> Declared:
    """What the book says of one of its claims."""
    name = resolve(name, claim_ids(), "claim")
    return PAPER[name] if name in PAPER else _made(_by_name("Claim")[name]).as_written


def citation(kind: str, name: str) -> Citation:
    """The book's facts are numbered in reading order, and so are its results."""
    known = _by_name(kind)
    word = {"Fact": "Fact", "Result": "Proposition"}[kind]
    anchor = f"{kind.lower()}-{re.sub(r'[^a-z0-9]+', '-', name.lower())}"
    if name not in known:
        return Citation(label=f"{word} “{as_text(name)}”", anchor=anchor, chapter="")
    number = list(known).index(name) + 1
    return Citation(
        label=f"{word}\u00a0{number}", anchor=anchor, chapter=known[name].chapter.name
    )


def results_of(claim: str) -> list[str]:
    """The results that the chapters state as parts of a claim."""
    return [name for name in _by_name("Result") if result(name).claim == claim]


def result(name: str) -> Relation:
    r"""Look up a fact that one of the book's chapters states, or a result that it proves.

    In a notebook it shows as mathematics, with its conditions. Only the cells that state it
    are run, and they are read once, so restart the kernel after editing another chapter.

    Parameters
    ----------
    name : str
        Its id, as on the book's page of facts or in the chapter that proves it.

    Returns
    -------
    Fact or Result
        It has `left`, `right`, `hypotheses` and `agents`. A fact also has `families`.

    Raises
    ------
    ValueError
        If there is none of that name.

    Examples
    --------
    >>> result("one-sight").right
    s - 1
    """
    known = _by_name("Fact", "Result")
    found = _made(known[resolve(name, known, "fact or result")])
    found.leave_to_the_ledger()
    return found
