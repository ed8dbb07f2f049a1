"""Lay a chapter out in rows: mathematics on the left, and its cells on the right."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from nbformat import NotebookNode

from metats.audit.records import RECORD
from metats.book import weave
from metats.book.steps import statement_as_myst, steps_as_myst

_HEADING = re.compile(r"(?m)^(#{1,6} .*)$")
_CODE_FENCE = re.compile(r"(?ms)^```.*?^```$")
# The formatter gives each argument a line, but an equation reads best on one.
_PARTED_RELATION = re.compile(r',\n +("[<>=]="),\n +')
_PROSE = {"prose", "summary", "quote", "verdicts"}
_DOWNLOAD = """\
{.download-line}
{download}`Download the notebook <../../notebooks/NAME.ipynb>`
[How to read a page](reading.md)"""


@dataclass
class _Row:
    text: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)

    def as_myst(self) -> str:
        if not self.code:
            return "\n\n".join(self.text)
        text = "\n\n".join(self.text) or "\u200b"
        code = "\n\n".join(self.code)
        return (
            f"::::::{{container}} pair\n:::::{{container}} maths\n{text}\n:::::\n"
            f":::::{{container}} cells\n{code}\n:::::\n::::::"
        )


def _figure(record: Mapping[str, str]) -> str:
    """The stylesheet shows one of a figure's two layouts, by the width of the screen."""

    def layout(file: str, classes: str) -> str:
        options = f":alt: {record['alt']}\n:figclass: exhibit {classes}"
        return f":::{{figure}} figures/{file}.svg\n{options}\n\n{record['caption']}\n:::"

    name = record["name"]
    target = f"(exhibit-{name})=\n"
    if "stacked" not in record:
        return target + layout(name, "")
    both = [layout(name, "side-by-side"), layout(f"{name}-stacked", "stacked screen-only")]
    return target + "::::{container} layouts\n" + "\n\n".join(both) + "\n::::"


def _as_text(output: NotebookNode, page: str) -> str | None:
    """MyST for an output that belongs on the left, or None for one that stays with its cell."""
    data = output.get("data", {})
    record = data.get(RECORD, {})
    match record.get("kind"):
        case "figure":
            return _figure(record)
        case "steps":
            return steps_as_myst(record["steps"], page)
        case "statement":
            return statement_as_myst(record)
        case "summary" | "variant" | "verdicts":  # the page says these at its top
            return ""
        case None if "text/markdown" in data:  # a bound, as a cell's value
            return f":::{{container}} statement\n{data['text/markdown']}\n:::"
        case None if "image/png" in data:
            return f"![A figure](data:image/png;base64,{data['image/png'].strip()})"
        case None:
            return None
    return data.get("text/markdown", "")


def _printed(output: NotebookNode) -> str:
    return output.get("text") or output.get("data", {}).get("text/plain", "")


def _as_code(cell: NotebookNode, source: str, printed: str) -> str:
    """A folded cell is named by the comment on its first line."""
    label = "set-up and plotting"
    if "hide-input" in cell.metadata.tags and source.startswith("# "):
        comment, _, source = source.partition("\n")
        label = comment.removeprefix("# ")
    source = _PARTED_RELATION.sub(r", \1, ", source)
    block = f"````python\n{source}\n````"
    if "hide-input" in cell.metadata.tags:
        summary = label.replace("&", "&amp;").replace("<", "&lt;")
        block = f'<details class="folded"><summary>{summary}</summary>\n\n{block}\n\n</details>'
    return block + f"\n\n````{{code-block}} text\n:class: output\n\n{printed}\n````" * bool(
        printed
    )


def _sections(markdown: str) -> Iterator[str]:
    """The headings, and the text between them. A comment in a code block is no heading."""
    masked = _CODE_FENCE.sub(lambda found: " " * len(found[0]), markdown)
    start = 0
    for heading in _HEADING.finditer(masked):
        yield markdown[start : heading.start()].strip()
        yield heading[0]
        start = heading.end()
    yield markdown[start:].strip()


def _only_speaks(cell: NotebookNode) -> bool:
    kinds = {weave.kind_of(output) for output in cell.outputs}
    return bool(kinds) and kinds <= _PROSE


class _Layout:
    """A row is a paragraph, its cells, and any text after them that has no cell of its own."""

    def __init__(self) -> None:
        self.rows = [_Row()]
        self._waiting: list[str] = []  # the latest text, which the next cell may belong to

    def _settle(self) -> None:
        self.rows[-1].text += self._waiting
        self._waiting = []

    def add_text(self, text: str) -> None:
        self._settle()
        if _HEADING.fullmatch(text):
            self.rows += [_Row([text]), _Row()]
        else:
            self._waiting = [text]

    def add_cell(self, code: str, texts: list[str]) -> None:
        if self._waiting:
            self.rows.append(_Row())
            self._settle()
        self.rows[-1].code.append(code)
        self.rows[-1].text += texts

    def as_myst(self) -> str:
        self._settle()
        return "\n\n".join(filter(None, (row.as_myst() for row in self.rows))) + "\n"


def as_page(notebook: NotebookNode, name: str, header: str) -> str:
    """The chapter as MyST, with the header and its summary under the title."""
    first, *cells = weave.with_one_parameters_cell(notebook).cells
    title, _, opening = first.source.partition("\n")
    summary = [data["text/markdown"] for data in weave.outputs(notebook, "summary")]
    layout = _Layout()
    layout.add_text(title)
    layout.add_text(f"{_DOWNLOAD.replace('NAME', name)}\n\n{header}")
    for text in filter(None, _sections("\n\n".join([*summary, opening]))):
        layout.add_text(text)

    parameters = ""
    for cell in cells:
        if "parameters" in cell.metadata.tags:
            parameters = cell.source + "\n"
        elif cell.cell_type == "markdown":
            for text in filter(None, _sections(cell.source)):
                layout.add_text(text)
        elif cell.cell_type == "code":
            texts = [(output, _as_text(output, name)) for output in cell.outputs]
            on_the_left = [text for _, text in texts if text]
            if _only_speaks(cell) or "remove-input" in cell.metadata.tags:
                if on_the_left:
                    layout.add_text("\n\n".join(on_the_left))
                continue
            printed = "\n".join(_printed(output).rstrip() for output, x in texts if x is None)
            # The set-up cell takes in the parameters, so that it runs when it is copied.
            source = (
                f"# imports and set-up\n{parameters}\n{cell.source}"
                if parameters
                else cell.source
            )
            parameters = ""
            layout.add_cell(_as_code(cell, source, printed), on_the_left)
    return layout.as_myst()
