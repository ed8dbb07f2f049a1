"""Turn an executed notebook into a page: lift prose, figures and checks out of its cells."""

import base64
import copy
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from metats.audit.records import RECORD, Finding
from metats.book.sources import BuildError

PLACEHOLDER = re.compile(r"\{\{ ([\w:.-]+) \}\}")

_DOWNLOAD = """\
{.download-line}
{download}`Download the executed notebook <../../notebooks/NAME.ipynb>`"""


def boxed(notices: Sequence[str]) -> str:
    return "\n\n".join(f":::{{warning}}\n{notice}\n:::" for notice in notices)


def _outputs(notebook: NotebookNode, kind: str) -> Iterator[NotebookNode]:
    for cell in notebook.cells:
        yield from (
            output.data for output in cell.get("outputs", []) if kind_of(output) == kind
        )


def kind_of(output: NotebookNode) -> str | None:
    return output.get("data", {}).get(RECORD, {}).get("kind")


def records(notebook: NotebookNode, kind: str) -> Iterator[NotebookNode]:
    return (data[RECORD] for data in _outputs(notebook, kind))


def quotes(notebook: NotebookNode) -> dict[str, str]:
    return {k: v for record in records(notebook, "quote") for k, v in record["values"].items()}


def numbered_throughout(notebooks: Mapping[str, NotebookNode]) -> dict[str, NotebookNode]:
    """Copies in which a claim's checks go on counting from one chapter to the next."""
    notebooks, last = copy.deepcopy(dict(notebooks)), Counter[str]()
    for notebook in notebooks.values():
        before = last.copy()
        for data in _outputs(notebook, "finding"):
            record, offset = data[RECORD], before[data[RECORD]["claim"]]
            old, record["number"] = record["number"], record["number"] + offset
            if record.get("replaces") is not None:
                record["replaces"] += offset
            new = f", check {record['number']} · "
            data["text/markdown"] = data["text/markdown"].replace(f", check {old} · ", new)
            last[record["claim"]] = max(last[record["claim"]], record["number"])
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
    for data in _outputs(notebook, "figure"):
        files[f"{data[RECORD]['name']}.png"] = base64.b64decode(data["image/png"])
        files[f"{data[RECORD]['name']}.svg"] = data[RECORD]["svg"].encode()
    return files


def anchor(page: str, finding: Finding) -> str:
    return f"check-{page}-{finding['claim']}-{finding['number']}"


def _as_myst(data: NotebookNode, page: str) -> str | None:
    """MyST for an output that belongs in the text, or None for one that stays in its cell."""
    record = data.get(RECORD, {})
    if record.get("kind") == "figure":
        return (
            f":::{{figure}} figures/{record['name']}.svg\n:name: exhibit-{record['name']}\n"
            f":alt: {record['alt']}\n:figclass: exhibit\n\n{record['caption']}\n:::"
        )
    if record.get("kind") == "finding":
        target = f"({anchor(page, record)})=\n"
        target += f"(eq-{record['equation']})=\n" if "equation" in record else ""
        box = f":::{{container}} finding {record['outcome']}\n{data['text/markdown']}\n:::"
        return target + box
    if record.get("kind") in ("summary", "variant"):  # the page says these at its top
        return ""
    if not record and "text/markdown" in data:  # a bound or a result, as a cell's value
        return f":::{{container}} statement\n{data['text/markdown']}\n:::"
    return data.get("text/markdown", "" if record else None)


def _only_speaks(cell: NotebookNode) -> bool:
    kinds = {kind_of(output) for output in cell.outputs}
    return bool(kinds) and kinds <= {"prose", "summary", "quote"}


def as_page(notebook: NotebookNode, name: str, header: str) -> NotebookNode:
    """The notebook that Sphinx renders, with the header and the summary under its title."""
    page, cells = copy.deepcopy(notebook), []
    parameters: dict[str, str] = {}
    for cell in page.cells:
        if {"parameters", "injected-parameters"} & set(cell.metadata.tags):
            assigned = (line.partition(" = ") for line in cell.source.splitlines())
            parameters |= {name: f"{name} = {x}\n" for name, equals, x in assigned if equals}
        elif cell.cell_type != "code":
            cells.append(cell)
        else:
            lifted = [(out, _as_myst(out.get("data", {}), name)) for out in cell.outputs]
            if not _only_speaks(cell):
                # The set-up cell takes in the parameters, so that it runs when it is copied.
                first = "".join(parameters.values()) + "\n" * bool(parameters)
                cell.source, parameters = first + cell.source, {}
                cell.outputs = [output for output, text in lifted if text is None]
                cells.append(cell)
            cells += [new_markdown_cell(text) for _, text in lifted if text]
    title, _, rest = cells[0].source.partition("\n")
    summary = [data["text/markdown"] for data in _outputs(notebook, "summary")]
    link = _DOWNLOAD.replace("NAME", name)
    cells[0].source = "\n\n".join([title, link, header, *summary, rest])
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"  # a random one would make every page look changed
    page.cells = cells
    return page
