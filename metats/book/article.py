"""Serve a chapter that reports on the others: give it their results, and set it as prose."""

import json
from collections.abc import Mapping

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from metats.audit.records import Ledger
from metats.book import weave

_SET_UP = """\
<details class="folded"><summary>The set-up of this page</summary>

````python
{source}
````

</details>"""


def results(book: Ledger, notebooks: Mapping[str, NotebookNode]) -> dict[str, bytes]:
    """The files that `metats.notebook.Book` reads, under their names in a built book."""
    files = {"ledger.json": book, **{f"notebooks/{x}.ipynb": y for x, y in notebooks.items()}}
    return {name: json.dumps(x, sort_keys=True).encode() for name, x in files.items()}


def in_one_column(notebook: NotebookNode) -> NotebookNode:
    """A copy whose page shows no cell beside the text, and folds the set-up at its end."""
    notebook = weave.with_one_parameters_cell(notebook)
    set_up = []
    for cell in (x for x in notebook.cells if x.cell_type == "code"):
        if {"parameters", "hide-input"} & set(cell.metadata.tags):
            set_up.append(cell.source)
        cell.metadata.tags.append("remove-input")
    folded = new_markdown_cell(_SET_UP.format(source="\n\n\n".join(set_up)))
    folded.metadata.tags = []
    notebook.cells.append(folded)
    return notebook
