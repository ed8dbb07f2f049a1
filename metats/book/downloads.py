"""A notebook as a reader takes it away: it has no role and no link that needs the book."""

import copy
import json
import re
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from pybtex.database import parse_file

_CITATION = re.compile(r"\{cite:([tp])\}`(\w+)`")
_LINK_WITHIN_THE_BOOK = re.compile(
    r"\[([^\[\]]+)\]\((?!https?:)[\w.-]*(?:\.ipynb|\.md|#)[\w#-]*\)"
)


def citations(bibliography: Path) -> dict[str, tuple[str, str]]:
    """Each work's authors and year, by key."""
    found = {}
    for key, entry in parse_file(bibliography).entries.items():
        first, *others = entry.persons["author"]
        found[key] = " ".join(first.last_names) + " et al." * bool(others), entry.fields["year"]
    return found


def standalone(notebook: NotebookNode, cited: Mapping[str, tuple[str, str]]) -> str:
    def citation(match: re.Match[str]) -> str:
        authors, year = cited.get(match[2], (match[2], "no date"))
        return f"{authors} ({year})" if match[1] == "t" else f"({authors}, {year})"

    def plain(text: str) -> str:
        return _LINK_WITHIN_THE_BOOK.sub(r"\1", _CITATION.sub(citation, text))

    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = plain(cell.source)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/markdown" in data:
                data["text/markdown"] = plain(data["text/markdown"])
    return nbformat.v4.writes(notebook) + "\n"


def as_script(name: str, text: str) -> str:
    """From file://, a browser shows a linked notebook as text, but lets a script save one."""
    return f"saveNotebook({json.dumps(name)}, {json.dumps(text)});\n"
