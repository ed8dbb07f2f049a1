"""Read what is printed of a rendered page: its left column, with anchors that are its own."""

import re
from collections.abc import Iterable
from pathlib import Path

from bs4 import BeautifulSoup, Tag

from metats.book.sources import BuildError

_SCREEN_ONLY = {
    "cells",
    "evidence",
    "headerlink",
    "download-line",
    "screen-only",
    "toctree-wrapper",
    "calculate",
}
_WEB = re.compile("https?://")
_SPAN = re.compile(r"</?span[^>]*>")


def classes_of(node: Tag) -> list[str]:
    return node.get_attribute_list("class")


def _article(html: Path, page: str) -> Tag:
    """Parsing the rest of the page would take much longer."""
    text = (html / f"{page}.html").read_text(encoding="utf-8")
    found = re.search(r'(?s)<article class="bd-article.*?</article>', text)
    if found is None:
        raise BuildError(f"{page}.html has no article")
    # Most of a page's tags only colour its code.
    plain = re.sub(r"(?s)<pre>.*?</pre>", lambda pre: _SPAN.sub("", pre[0]), found[0])
    return BeautifulSoup(plain, "html.parser").find_all("article", limit=1)[0]


def left_column(html: Path, page: str) -> Tag:
    """The page without its code. Its anchors and links are named as in one long document."""
    article = _article(html, page)
    for node in article.find_all(True):
        if node.name == "details" or _SCREEN_ONLY.intersection(classes_of(node)):
            node.extract()
    for node in article.find_all(id=True):
        node["id"] = f"{page}--{node['id']}"
    for link in article.find_all("a", class_="internal"):
        target, _, name = str(link["href"]).partition("#")
        target = target.removesuffix(".html") or page
        link["href"] = f"#{target}--{name}" if name else f"#{target}"
    for section in article.find_all("section"):
        heading = section.find_all(re.compile(r"h\d"), limit=1)[0]
        anchor = section.attrs.pop("id")
        heading["id"] = page if heading.name == "h1" else anchor
    return article


def targets_in(pieces: Iterable[Tag]) -> set[str]:
    """The anchors to which the pieces link."""
    links = (link for piece in pieces for link in piece.find_all("a", class_="internal"))
    return {str(link["href"]).removeprefix("#") for link in links}


def join_up(pieces: list[Tag]) -> None:
    """Make plain text of each link that leaves the document, and drop the unused anchors."""
    targets, found = targets_in(pieces), set()
    for node in (node for piece in pieces for node in piece.find_all(id=True)):
        if node["id"] in targets:
            found.add(f"#{node['id']}")
        else:
            del node["id"]
    for link in (link for piece in pieces for link in piece.find_all("a", href=True)):
        if link["href"] not in found and not _WEB.match(str(link["href"])):
            link.unwrap()
