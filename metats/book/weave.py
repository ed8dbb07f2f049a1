"""Read the records in an executed notebook's outputs."""

import base64
import copy
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from nbformat import NotebookNode

from metats.audit.records import RECORD, Step
from metats.book.sources import BuildError

PLACEHOLDER = re.compile(r"\{\{ ([\w:.-]+) \}\}")


def boxed(notices: Sequence[str]) -> str:
    return "\n\n".join(f":::{{warning}}\n{notice}\n:::" for notice in notices)


def outputs(notebook: NotebookNode, kind: str) -> Iterator[NotebookNode]:
    for cell in notebook.cells:
        yield from (
            output.data for output in cell.get("outputs", []) if kind_of(output) == kind
        )


def kind_of(output: NotebookNode) -> str | None:
    return output.get("data", {}).get(RECORD, {}).get("kind")


def records(notebook: NotebookNode, kind: str) -> Iterator[NotebookNode]:
    return (data[RECORD] for data in outputs(notebook, kind))


def steps(notebook: NotebookNode) -> Iterator[Step]:
    return (step for record in records(notebook, "steps") for step in record["steps"])


def quotes(notebook: NotebookNode) -> dict[str, str]:
    return {k: v for record in records(notebook, "quote") for k, v in record["values"].items()}


def numbered_throughout(notebooks: Mapping[str, NotebookNode]) -> dict[str, NotebookNode]:
    """Copies in which a claim's checks go on counting from one chapter to the next."""
    notebooks, last = copy.deepcopy(dict(notebooks)), Counter[str]()
    for notebook in notebooks.values():
        before = last.copy()
        for finding in (step["finding"] for step in steps(notebook)):
            offset = before[finding["claim"]]
            finding["number"] += offset
            if (replaced := finding.get("replaces")) is not None:
                finding["replaces"] = replaced + offset
            last[finding["claim"]] = max(last[finding["claim"]], finding["number"])
    return notebooks


def fill(text: str, values: Mapping[str, str], source: str, strict: bool = True) -> str:
    """Replace each {{ name }} in a frame page. In a partial build, a value may be missing."""

    def value(match: re.Match[str]) -> str:
        if strict and match[1] not in values:
            raise BuildError(f"{source} quotes {match[0]}, which no cell computes")
        return values.get(match[1], "(not run)")

    return PLACEHOLDER.sub(value, text)


def figure_files(notebook: NotebookNode) -> dict[str, bytes]:
    files = {}
    for data in outputs(notebook, "figure"):
        files[f"{data[RECORD]['name']}.png"] = base64.b64decode(data["image/png"])
        files[f"{data[RECORD]['name']}.svg"] = data[RECORD]["svg"].encode()
        if "stacked" in data[RECORD]:
            files[f"{data[RECORD]['name']}-stacked.svg"] = data[RECORD]["stacked"].encode()
    return files


def with_one_parameters_cell(notebook: NotebookNode) -> NotebookNode:
    """A copy in which papermill's values are in the chapter's own cell, where readers edit."""
    notebook = copy.deepcopy(notebook)
    values: dict[str, str] = {}
    for cell in notebook.cells:
        if {"parameters", "injected-parameters"} & _tags(cell):
            assigned = (line.partition(" = ") for line in cell.source.splitlines())
            values |= {name: value for name, equals, value in assigned if equals}
    notebook.cells = [x for x in notebook.cells if "injected-parameters" not in _tags(x)]
    for cell in (x for x in notebook.cells if "parameters" in _tags(x)):
        cell.source = "\n".join(f"{name} = {value}" for name, value in values.items())
    return notebook


def _tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", []))
