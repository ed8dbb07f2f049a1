"""Leave out of a variant the words that were typed about the published experiments' results."""

import re
from collections.abc import Collection

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from metats.book import weave

# Other pages link to headings and targets, so those stay.
_ANCHOR = re.compile(r"(?m)^(?:#+ .*|\([\w-]+\)=)$")
_PARAGRAPH = re.compile(r"(?m)(?:^[^:\n].*\n?)+")
_ALT = re.compile(r"(?m)^:alt: .*")
_PLAIN_ALT = "A figure, which its caption describes."
_LEFT_OUT = (
    "*From here on, this chapter uses an edited experiment. Its prose, arguments included, "
    "was written for the published one, and is left out.*"
)


def _loads_a_changed_experiment(cell: NotebookNode) -> bool:
    alone = NotebookNode(cells=[cell])
    return any(record["changed"] for record in weave.records(alone, "experiment"))


def is_changed(notebook: NotebookNode) -> bool:
    """Whether it ran an experiment that is not the published one."""
    return any(map(_loads_a_changed_experiment, notebook.cells))


def leave_out(notebook: NotebookNode) -> None:
    """Keep only headings, code, tables, figures and checks after a changed experiment.

    This is for a chapter that does not itself say which of its sentences hold in a variant.
    """
    kept, is_past = [], False
    for cell in notebook.cells:
        if not is_past and _loads_a_changed_experiment(cell):
            is_past = True
            kept.append(new_markdown_cell(_LEFT_OUT, id="left-out"))
        if is_past and cell.cell_type == "markdown":
            cell.source = "\n\n".join(_ANCHOR.findall(cell.source))
        elif is_past and cell.get("outputs"):
            computed = [x for x in cell.outputs if weave.kind_of(x) not in ("prose", "summary")]
            if not computed:  # its code would show the sentence
                continue
            cell.outputs = computed
        if cell.source:
            kept.append(cell)
    notebook.cells = kept


def plain_alts(notebook: NotebookNode) -> None:
    """A figure's alternative text tells how the published curves look."""
    for record in weave.records(notebook, "figure"):
        record["alt"] = _PLAIN_ALT


def frame_page(text: str, changed: Collection[str]) -> str:
    """A page of paper/ without the paragraphs that quote one of these chapters."""

    def kept(paragraph: re.Match[str]) -> str:
        quoted = {name.rpartition(".")[0] for name in weave.PLACEHOLDER.findall(paragraph[0])}
        return paragraph[0] if quoted.isdisjoint(changed) else ""

    return _ALT.sub(f":alt: {_PLAIN_ALT}", _PARAGRAPH.sub(kept, text)) if changed else text
