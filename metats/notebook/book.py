"""Read the results of a built book, so that a notebook can report them without rerunning."""

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from metats.audit import ledger
from metats.audit.display import show
from metats.audit.records import RECORD, Constant, Ruling
from metats.support.errors import InputError
from metats.support.spelling import resolve

_AS_PYTHON = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")


def _nearest_build() -> Path:
    """JupyterLab runs a notebook in its own folder, which is below the clone's."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "build" / "ledger.json").exists():
            return folder / "build"
    raise InputError("there is no built book to read: run `nox` in the clone first")


def _outputs(path: Path) -> Iterator[dict[str, Any]]:
    """The outputs of an executed notebook that carry a record."""
    for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
        for output in cell.get("outputs", []):
            if RECORD in output.get("data", {}):
                yield output["data"]


class Book:
    """The verdicts, numbers and figures of a built book.

    A chapter whose `parameters` cell sets `book_folder` runs after all the others, and the
    builder sets that parameter to a folder with their results.

    Parameters
    ----------
    folder : str or path, optional
        Where the book was built. By default, the nearest `build` folder, here or above.

    Attributes
    ----------
    is_variant : bool
        Whether its experiments differ from the published ones.
    constants : list of dict
        The rows of the table of constants, with keys "name", "printed", "derived", "enters"
        and "effect".

    Raises
    ------
    ValueError
        If there is no book there, or if some of its chapters were not run. Each method
        raises it for a name that the book does not have.

    Examples
    --------
    >>> book = Book("build")  # doctest: +SKIP
    >>> book.is_variant  # doctest: +SKIP
    False
    """

    def __init__(self, folder: str | PathLike[str] | None = None) -> None:
        built = _nearest_build() if folder is None else Path(folder)
        results = ledger.read(built)
        if "not_run" in results:
            raise InputError(f"the book in {built} is partial: run `nox` to build all of it")
        self.is_variant = "variant" in results
        self.constants: list[Constant] = results["constants"]
        self._claims = {claim["id"]: claim for claim in results["claims"]}
        self._quotes: dict[str, str] = {}
        self._figures: dict[str, dict[str, Any]] = {}
        for path in sorted((built / "notebooks").glob("*.ipynb")):
            for output in _outputs(path):
                record = output[RECORD]
                if record["kind"] == "quote":
                    self._quotes |= {f"{path.stem}.{x}": y for x, y in record["values"].items()}
                elif record["kind"] == "figure":
                    self._figures[record["name"]] = output

    def _claim(self, claim: str) -> Ruling:
        return self._claims[resolve(claim, self._claims, "claim")]

    def verdict(self, claim: str) -> str:
        """Give the verdict on a claim's statement.

        Parameters
        ----------
        claim : str
            Its id.

        Returns
        -------
        {"proved", "refuted", "consistent", "open"}

        Examples
        --------
        >>> Book().verdict("lemma-2")  # doctest: +SKIP
        'proved'
        """
        return self._claim(claim)["statement"]

    def proof(self, claim: str) -> str:
        """Give the verdict on a claim's own proof.

        Parameters
        ----------
        claim : str
            Its id.

        Returns
        -------
        {"holds", "broken", "incomplete", "none given"}

        Examples
        --------
        >>> Book().proof("lemma-2")  # doctest: +SKIP
        'broken'
        """
        ruling = self._claim(claim)
        return ruling["proof"] if ledger.own_proof(ruling) else "none given"

    def counterexample(self, claim: str, number: int = 1) -> str:
        """Describe an instance that refutes a claim.

        Parameters
        ----------
        claim : str
            Its id.
        number : int, optional
            Which of its counterexamples, in the book's order, counting from 1.

        Returns
        -------
        str
            A few sentences of Markdown.

        Examples
        --------
        >>> Book().counterexample("lemma-3")  # doctest: +SKIP
        'Take the two arms $1$ and $-1$, with ...'
        """
        found = [
            step["detail"]
            for step in self._claim(claim)["steps"]
            if (step["role"], step["outcome"]) == ("witness", "fails")
        ]
        if not 1 <= number <= len(found):
            raise InputError(f"{claim} has no counterexample {number}; it has {len(found)}")
        return found[number - 1]

    def quote(self, name: str) -> str:
        """Give a value as a chapter's `Page.quote` wrote it.

        Parameters
        ----------
        name : str
            The chapter and the value's name, joined by a full stop.

        Returns
        -------
        str

        Examples
        --------
        >>> Book().quote("figure-2a.verdict")  # doctest: +SKIP
        'reproduces'
        """
        return self._quotes[resolve(name, self._quotes, "quoted value")]

    def value(self, name: str) -> float:
        """Give a quoted number, with the digits that were written and without its margin.

        Parameters
        ----------
        name : str
            As for `quote`.

        Returns
        -------
        float

        Examples
        --------
        >>> Book().value("figure-2a.runs")  # doctest: +SKIP
        1000.0
        """
        written = self.quote(name)
        mean = "".join(written.partition("±")[0].split())
        try:
            return float(mean.replace("×10", "e").translate(_AS_PYTHON))
        except ValueError:
            raise InputError(f"{name} is {written!r}, which is not a number") from None

    def figure(self, original: str, name: str, caption: str) -> None:
        """Output a chapter's figure again, as `Page.figure` would.

        Parameters
        ----------
        original : str
            The name that its chapter gave it.
        name : str
            The stem of the copy's files in `figures/`.
        caption : str
            Markdown to go beneath it.

        Examples
        --------
        >>> Book().figure("bracket", "bracket-again", "The regret.")  # doctest: +SKIP
        """
        output = self._figures[resolve(original, self._figures, "figure")]
        record = output[RECORD] | {"name": name, "caption": caption}
        show("figure", record, png="".join(output["image/png"]).strip())
