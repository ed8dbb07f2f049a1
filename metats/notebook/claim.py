"""A claim, as a chapter declares it or looks it up."""

import os
from collections.abc import Sequence
from pathlib import Path

from metats.audit import ledger
from metats.audit.proof import Proof
from metats.audit.records import Declared
from metats.notebook import index
from metats.support.errors import InputError
from metats.theorems.claims import PAPER
from metats.theorems.index import READINGS


class Claim(Proof):
    """A notebook's findings about one claim, and the verdicts that follow from them.

    Each finding is a cell output. Outside IPython it is printed. Every finding counts, whatever
    its title, until the cell that recorded it is run again. A claim that is declared in one of
    the book's chapters enters the ledger.

    Parameters
    ----------
    name : str
        A name of your own, or the id of one of the book's claims, as `metats audit` lists it.
    says : str, optional
        What your own claim says. Leave it out to look up one of the book's.
    title : str, optional
        What tables call it. The default is `name`.
    repairs : sequence of str, optional
        The paper's claims whose place it takes.
    example : bool, optional
        Whether it only illustrates the tools, and so stays out of the ledger.
    book : str or path, optional
        The folder of a built book, from whose ledger the verdicts on the book's claims are
        read. Without it, a proof that uses one of them stays open in this notebook.

    Raises
    ------
    ValueError
        If `says` is left out and the book has no such claim, or is given for the paper's.

    Examples
    --------
    >>> import sympy as sp
    >>> from metats.notebook import inequality
    >>> x = sp.Symbol("x", real=True)
    >>> claim = Claim("my-lemma", "Twice a number is at most its square plus 1.")
    >>> claim.step("A square", inequality(0, (x - 1) ** 2))  # doctest: +ELLIPSIS
    ✓ A square...
    >>> claim.statement, claim.proof
    ('proved', 'holds')
    """

    def __init__(
        self,
        name: str,
        says: str | None = None,
        *,
        title: str | None = None,
        repairs: Sequence[str] = (),
        example: bool = False,
        book: str | os.PathLike[str] | None = None,
    ) -> None:
        if says is None:
            declared = _looked_up(name)
        elif name in PAPER:
            raise InputError(f"the book has a claim named {name!r}; choose another name")
        else:
            declared = Declared(
                id=name,
                name=title or name,
                says=says,
                source="example" if example else "repair",
                repairs=[_looked_up(x)["id"] for x in repairs],
                states_a_bound=False,
            )
        rulings = [] if book is None else ledger.read(Path(book))["claims"]
        super().__init__(declared, rulings)

    def look_up(self, name: str) -> Declared:
        """:meta private: Another of the book's claims."""
        return index.declared(name)

    def obligations(self) -> list[str]:
        """:meta private: With the book's results and readings that are part of it."""
        readings = [f"{self.id}, {reading}" for reading in READINGS.get(self.id, {})]
        everything = [*index.results_of(self.id), *super().obligations(), *readings]
        return list(dict.fromkeys(everything))


def _looked_up(name: str) -> Declared:
    try:
        return index.declared(name)
    except InputError as error:
        raise InputError(f"{error} (for a claim of your own, add what it says)") from None
