"""A notebook as a reader takes it away: it has no role and no link that needs the book."""

import json

import nbformat
from nbformat import NotebookNode

from metats.book import links, weave


def standalone(notebook: NotebookNode) -> str:
    notebook = weave.with_one_parameters_cell(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = links.removed(cell.source)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/markdown" in data:
                data["text/markdown"] = links.removed(data["text/markdown"])
    return nbformat.v4.writes(notebook) + "\n"


def as_script(name: str, text: str) -> str:
    """From file://, a browser shows a linked notebook as text, but lets a script save one."""
    return f"saveNotebook({json.dumps(name)}, {json.dumps(text)});\n"
