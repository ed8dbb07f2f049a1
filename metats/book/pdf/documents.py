"""What each of the three PDFs holds."""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from bs4 import Tag

from metats.book.pdf.markup import between
from metats.book.pdf.pages import left_column, targets_in
from metats.book.sources import Chapter, chapters

_APPENDIX = "8"
_PARTS_WITH_PROOFS = ("3", "4", "5", _APPENDIX)


def _with_proofs(root: Path) -> list[Chapter]:
    return [chapter for chapter in chapters(root) if chapter.part in _PARTS_WITH_PROOFS]


def _opening(pages: list[Tag], *arguments: Tag) -> Tag:
    """The call that lays the document out. The notices that top every page are given once."""
    notices = []
    for page in pages:
        boxes = [box.extract() for box in page.select("div.admonition.warning")]
        notices = [between("#notice[", box.find_all("p")[1:], "]") for box in boxes]
    return between(
        "#show: layout-of.with(", [between("notices: [", notices, "], "), *arguments], ")"
    )


def _without_title(page: Tag) -> Tag:
    """Take the title out, and promote the page's sections."""
    title = page.find_all("h1")[0].extract()
    for heading in page.find_all(re.compile(r"h\d")):
        heading.name = f"h{int(heading.name[1]) - 1}"
    return title


def _references(html: Path, pieces: list[Tag]) -> list[Tag]:
    """The entries of the book's bibliography that the pieces cite."""
    cited = targets_in(pieces)
    if not any(name.startswith("bibliography--") for name in cited):
        return []
    entries = []
    for entry in left_column(html, "bibliography").select("div.citation"):
        if entry["id"] in cited:
            entries.append(entry.find_all("p")[0])
            entries[-1]["id"] = entry["id"]
    return [between("#references[", entries, "]")]


def _article(root: Path, html: Path) -> list[Tag]:
    page = left_column(html, "article")
    arguments = [between("title: [", _without_title(page).contents, "], ", "span")]
    for heading in page.find_all("h1", limit=1):
        if heading.get_text() == "Abstract":
            section = heading.find_parents("section")[0].extract()
            heading.extract()
            arguments.append(between("summary: [", section.contents, "], "))
    pieces = [_opening([page], *arguments), page]
    return pieces + _references(html, pieces)


def _part_title(root: Path, part: str) -> list[Tag]:
    """The caption under which the front page lists the part."""
    index = (root / "paper" / "index.md").read_text(encoding="utf-8")
    captions = re.findall(rf":caption: (.+)[^`]*\{{\{{ part:{part} \}}\}}", index)
    return [between("#part[", [caption], "]") for caption in captions]


def _proofs(root: Path, html: Path) -> list[Tag]:
    pieces, pages = [], []
    for part, members in groupby(_with_proofs(root), lambda chapter: chapter.part):
        in_part = [left_column(html, chapter.name) for chapter in members]
        if part == _APPENDIX:
            pieces.append(between("#show: appendix", [], ""))
        pieces += [*_part_title(root, part), *in_part]
        pages += in_part
    return [_opening(pages), *pieces, *_references(html, pages)]


def _erratum(root: Path, html: Path) -> list[Tag]:
    page = left_column(html, "erratum")
    _without_title(page)
    return [_opening([page]), page, *_references(html, [page])]


class Document(NamedTuple):
    pieces: Callable[[Path, Path], list[Tag]]  # from the sources' folder, and the HTML's
    most_pages: int


DOCUMENTS = {
    "paper.pdf": Document(_article, 24),
    "proofs.pdf": Document(_proofs, 80),
    "erratum.pdf": Document(_erratum, 4),
}


def pdfs_of(root: Path, variant: str) -> list[str]:
    """The documents whose pages exist. The erratum is about the published experiments alone."""
    exists = {
        "paper.pdf": any(chapter.name == "article" for chapter in chapters(root)),
        "proofs.pdf": bool(_with_proofs(root)),
        "erratum.pdf": not variant and (root / "paper" / "erratum.md").exists(),
    }
    return [name for name in DOCUMENTS if exists[name]]
