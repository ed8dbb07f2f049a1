"""Turn an executed notebook into a page: fill in its prose and lift out its figures."""

import base64
import copy
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from metats.audit.claim import RECORD
from metats.book.execute import BuildError

_PLACEHOLDER = re.compile(r"\{\{ ([\w:.-]+) \}\}")

_DOWNLOAD = """\
{.download-line}
{download}`Download the executed notebook <../notebooks/NAME.ipynb>`"""

QUICK_NOTICE = """\
:::{warning}
This page was built with the **quick** profile, which uses fewer runs. Its intervals are
wider than the full book's, and close comparisons may be unsettled.
:::"""


def records(notebook: NotebookNode, kind: str) -> Iterator[dict[str, Any]]:
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            record = output.get("data", {}).get(RECORD)
            if record and record["kind"] == kind:
                yield record


def quotes(notebook: NotebookNode) -> dict[str, str]:
    return {k: v for record in records(notebook, "quote") for k, v in record["values"].items()}


def fill(text: str, values: Mapping[str, str], source: str, strict: bool = True) -> str:
    """Replace each {{ name }}. In a partial build, another chapter's value may be missing."""

    def value(match: re.Match[str]) -> str:
        if strict and match[1] not in values:
            raise BuildError(f"{source} quotes {match[0]}, which no cell computes")
        return values.get(match[1], "(not run)")

    return _PLACEHOLDER.sub(value, text)


def fill_prose(
    notebook: NotebookNode, shared: Mapping[str, str], name: str, strict: bool
) -> None:
    """Fill the prose in place, keeping each template for a later partial build."""
    values = {**shared, **quotes(notebook)}
    for cell in notebook.cells:
        template = cell.metadata.get("template", cell.source)
        if cell.cell_type == "markdown" and _PLACEHOLDER.search(template):
            cell.metadata["template"] = template
            cell.source = fill(template, values, f"the chapter {name}", strict)


def save_figures(notebook: NotebookNode, folder: Path) -> None:
    for cell in notebook.cells:
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if (record := data.get(RECORD, {})).get("kind") == "figure":
                stem = folder / record["name"]
                stem.with_suffix(".png").write_bytes(base64.b64decode(data["image/png"]))
                stem.with_suffix(".svg").write_text(record["svg"], encoding="utf-8")


def anchor(page: str, finding: Mapping[str, Any]) -> str:
    return f"check-{page}-{finding['claim']}-{finding['number']}"


def _as_myst(data: Mapping[str, Any], page: str) -> str | None:
    """MyST for an output that belongs in the text, or None for one that stays in its cell."""
    record = data.get(RECORD, {})
    if record.get("kind") == "figure":
        return (
            f":::{{figure}} figures/{record['name']}.svg\n:name: exhibit-{record['name']}\n"
            f":alt: {record['alt']}\n:figclass: exhibit\n\n{record['caption']}\n:::"
        )
    if record.get("kind") == "finding":
        return (
            f"({anchor(page, record)})=\n:::{{container}} finding {record['outcome']}\n"
            f"{data['text/markdown']}\n:::"
        )
    return data.get("text/markdown", "" if record else None)


def as_page(notebook: NotebookNode, name: str) -> NotebookNode:
    """The notebook that Sphinx renders."""
    page, cells = copy.deepcopy(notebook), []
    for cell in page.cells:
        if {"parameters", "injected-parameters"} & set(cell.metadata.tags):
            continue
        cells.append(cell)
        if cell.cell_type == "code":
            lifted = [
                (output, _as_myst(output.get("data", {}), name)) for output in cell.outputs
            ]
            cell.outputs = [output for output, text in lifted if text is None]
            cells += [new_markdown_cell(text) for _, text in lifted if text]
    title, _, rest = cells[0].source.partition("\n")
    notice = QUICK_NOTICE if notebook.metadata.profile == "quick" else ""
    link = _DOWNLOAD.replace("NAME", name)
    cells[0].source = "\n\n".join([title, link, notice, rest])
    page.cells = cells
    return page
