"""Print the rendered HTML through pandoc and Typst, so that both editions say the same."""

import re
from pathlib import Path

import pypandoc
import typst
from bs4 import BeautifulSoup, Tag

from metats.book.sources import BuildError

_SCREEN_ONLY = "details, .headerlink, .download-line, .toctree-wrapper, .caption-number, .label"
_NOT_PRINTED = {"api", "notebook-api"}
_SPAN = re.compile(r"</?span[^>]*>")


def _element(html: Path, page: str, tag: str, name: str) -> Tag:
    """A page's first such element. Parsing the rest of the page would take much longer."""
    text = (html / f"{page}.html").read_text(encoding="utf-8")
    found = re.search(rf'(?s)<{tag} class="[^"]*\b{name}\b.*?</{tag}>', text)
    if found is None:
        raise BuildError(f"{page}.html has no {tag}.{name}")
    # Most of a page's tags colour its code, which Typst colours for itself.
    plain = re.sub(r"(?s)<pre>.*?</pre>", lambda pre: _SPAN.sub("", pre[0]), found[0])
    return BeautifulSoup(plain, "html.parser").select(tag, limit=1)[0]


def _contents(html: Path) -> list[tuple[str, list[str]]]:
    """Each part's title and pages, from the navigation bar."""
    parts = []
    for caption in _element(html, "index", "nav", "bd-docs-nav").select("p.caption"):
        links = caption.find_next_siblings("ul")[0].select("li.toctree-l1 > a")
        pages = [str(link["href"]).removesuffix(".html") for link in links]
        parts.append((caption.get_text(), [page for page in pages if page not in _NOT_PRINTED]))
    return parts


def _tag(name: str, text: str, attrs: dict[str, str] | None = None) -> Tag:
    return BeautifulSoup("", "html.parser").new_tag(name, attrs=attrs, string=text)


def _printable(html: Path, page: str, depth: int) -> Tag:
    """The page's article, with headings moved down by `depth` and anchors made unique."""
    article = _element(html, page, "article", "bd-article")
    for node in article.find_all("div", class_="highlight"):
        language = "text" if node.find_parent(class_="cell_output") else "python"
        language = "sh" if node.find_parent(class_="highlight-sh") else language
        node.replace_with(_tag("pre", node.get_text().rstrip(), {"class": language}))
    for node in article.select(_SCREEN_ONLY):
        node.extract()
    for node in article.select(".math"):
        mode = "; mode=display" if node.name == "div" else ""
        formula = _tag("script", node.get_text().strip()[2:-2], {"type": f"math/tex{mode}"})
        node.replace_with(formula)
        if mode:
            formula.wrap(_tag("p", ""))
    for node in article.select("[id]"):
        name = node.attrs.pop("id")
        if node.name == "section":
            heading = node.select("h1, h2, h3", limit=1)[0]
            heading["id"] = page if heading.name == "h1" else f"{page}--{name}"
            heading.name = f"h{int(heading.name[1]) + depth}"
        elif "finding" in node.get_attribute_list("class"):
            node["id"] = f"{page}--{name}"
    for node in article.select("section, div:not(.finding, .abstract, .warning)"):
        node.unwrap()
    for link in article.select("a.internal"):
        target, _, name = str(link["href"]).partition("#")
        link["href"] = "--".join(
            filter(None, [f"#{target.removesuffix('.html') or page}", name])
        )
    return article


def _one_document(html: Path) -> str:
    pieces = [_printable(html, "index", 0)]
    pieces[0].select("h1")[0].string = "Summary"
    for title, pages in _contents(html):
        pieces.append(_tag("article", ""))
        pieces[-1].append(_tag("h1", title))
        pieces += [_printable(html, page, 1) for page in pages]
    anchors = {f"#{node['id']}" for piece in pieces for node in piece.select("[id]")}
    for link in (link for piece in pieces for link in piece.select("a.internal")):
        if link["href"] not in anchors:
            link.unwrap()
    return "".join(piece.decode_contents() for piece in pieces)


def render_pdf(frame: Path, stage: Path, variant: str = "") -> None:
    """Write stage/paper.pdf from stage/html."""
    html = stage / "html"
    options = [f"--lua-filter={frame / 'print.lua'}", "--wrap=none", "--fail-if-warnings"]
    try:
        body = pypandoc.convert_text(_one_document(html), "typst", "html", extra_args=options)
        source = html / "print.typ"
        source.write_text((frame / "print.typ").read_text(encoding="utf-8") + body, "utf-8")
        typst.compile(
            str(source),
            str(stage / "paper.pdf"),
            ignore_system_fonts=True,
            sys_inputs={"variant": variant.replace("`", "")},
            timestamp=0,
        )
    except RuntimeError as error:
        raise BuildError(f"the PDF could not be made: {error}") from None
    source.unlink()
