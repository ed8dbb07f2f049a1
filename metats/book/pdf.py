"""Print the rendered HTML through pandoc and Typst, so that both editions say the same."""

from pathlib import Path
from typing import Any

import pypandoc
import typst
from bs4 import BeautifulSoup

from metats.book.execute import BuildError

_SCREEN_ONLY = "details, .headerlink, .download-line, .toctree-wrapper, .caption-number, .label"
_NOT_PRINTED = {"api"}


def _read(html: Path, page: str) -> Any:
    return BeautifulSoup((html / f"{page}.html").read_text(encoding="utf-8"), "html.parser")


def _contents(index: Any) -> list[tuple[str, list[str]]]:
    """Each part's title and pages, from the navigation bar."""
    parts = []
    for caption in index.select("nav.bd-docs-nav p.caption"):
        links = caption.find_next_sibling("ul").select("li.toctree-l1 > a")
        pages = [link["href"].removesuffix(".html") for link in links]
        parts.append((caption.get_text(), [page for page in pages if page not in _NOT_PRINTED]))
    return parts


def _printable(soup: Any, page: str, depth: int) -> Any:
    """The page's article, with headings moved down by `depth` and anchors made unique."""
    article = soup.select_one("article.bd-article")
    for node in article.find_all("div", class_="highlight"):
        language = "text" if node.find_parent(class_="cell_output") else "python"
        language = "sh" if node.find_parent(class_="highlight-sh") else language
        block = soup.new_tag("pre", attrs={"class": language})
        block.string = node.get_text().rstrip()
        node.replace_with(block)
    for node in article.select(_SCREEN_ONLY):
        node.extract()
    for node in article.select(".math"):
        mode = "; mode=display" if node.name == "div" else ""
        formula = soup.new_tag("script", type=f"math/tex{mode}")
        formula.string = node.get_text().strip()[2:-2]
        node.replace_with(formula)
        if mode:
            formula.wrap(soup.new_tag("p"))
    for node in article.select("[id]"):
        name = node.attrs.pop("id")
        if node.name == "section":
            heading = node.find(["h1", "h2", "h3"])
            heading["id"] = page if heading.name == "h1" else f"{page}--{name}"
            heading.name = f"h{int(heading.name[1]) + depth}"
        elif "finding" in node.get("class", []):
            node["id"] = f"{page}--{name}"
    for node in article.select("section, div:not(.finding, .abstract, .warning)"):
        node.unwrap()
    for link in article.select("a.internal"):
        target, _, name = link["href"].partition("#")
        link["href"] = "--".join(
            filter(None, [f"#{target.removesuffix('.html') or page}", name])
        )
    return article


def _one_document(html: Path) -> str:
    index = _read(html, "index")
    pieces = [_printable(index, "index", 0)]
    pieces[0].h1.string = "Summary"
    for title, pages in _contents(index):
        pieces.append(
            BeautifulSoup(f"<article><h1>{title}</h1></article>", "html.parser").article
        )
        pieces += [_printable(_read(html, page), page, 1) for page in pages]
    anchors = {f"#{node['id']}" for piece in pieces for node in piece.select("[id]")}
    for link in (link for piece in pieces for link in piece.select("a.internal")):
        if link["href"] not in anchors:
            link.unwrap()
    return "".join(piece.decode_contents() for piece in pieces)


def render_pdf(frame: Path, stage: Path) -> None:
    """Write stage/paper.pdf from stage/html."""
    html = stage / "html"
    options = [f"--lua-filter={frame / 'print.lua'}", "--wrap=none", "--fail-if-warnings"]
    try:
        body = pypandoc.convert_text(_one_document(html), "typst", "html", extra_args=options)
        source = html / "print.typ"
        source.write_text((frame / "print.typ").read_text(encoding="utf-8") + body, "utf-8")
        typst.compile(
            str(source), str(stage / "paper.pdf"), ignore_system_fonts=True, timestamp=0
        )
    except RuntimeError as error:
        raise BuildError(f"the PDF could not be made: {error}") from None
    source.unlink()
