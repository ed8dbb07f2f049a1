"""Print the rendered HTML through pandoc and Typst, so that both editions say the same."""

import os
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pypandoc
import typst
from bs4 import BeautifulSoup, Tag

from metats.book.sources import BuildError

_SCREEN_ONLY = (
    "details, .headerlink, .download-line, .screen-only, .toctree-wrapper, .caption-number, "
    ".label"
)
_NOT_PRINTED = re.compile("api|notebook-api|calculator|erratum|manual-.*")
_SPAN = re.compile(r"</?span[^>]*>")
_BATCH = 10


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
        if printed := [page for page in pages if not _NOT_PRINTED.fullmatch(page)]:
            parts.append((caption.get_text(), printed))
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
        tex = node.get_text().strip()[2:-2].replace("</", "< /")  # which would end the script
        formula = _tag("script", tex, {"type": f"math/tex{mode}"})
        node.replace_with(formula)
        if mode:
            formula.wrap(_tag("p", ""))
    for node in article.find_all(id=True):
        name = node.attrs.pop("id")
        if node.name == "section":
            heading = node.select("h1, h2, h3", limit=1)[0]
            heading["id"] = page if heading.name == "h1" else f"{page}--{name}"
            heading.name = f"h{int(heading.name[1]) + depth}"
        elif "finding" in node.get_attribute_list("class"):
            node["id"] = f"{page}--{name}"
    for node in article.select("section, div:not(.finding, .statement, .abstract, .warning)"):
        node.unwrap()
    for link in article.select("a.calculate"):
        link.extract()
    for link in article.select("a.internal"):
        target, _, name = str(link["href"]).partition("#")
        link["href"] = "--".join(
            filter(None, [f"#{target.removesuffix('.html') or page}", name])
        )
    return article


def _whole_book(html: Path) -> list[Tag]:
    pieces = [_printable(html, "index", 0)]
    pieces[0].select("h1")[0].string = "Summary"
    for title, pages in _contents(html):
        pieces.append(_tag("article", ""))
        pieces[-1].append(_tag("h1", title))
        pieces += [_printable(html, page, 1) for page in pages]
    return pieces


def _erratum(html: Path) -> list[Tag]:
    page = _printable(html, "erratum", 1)
    page.select("h2")[0].extract()
    return [page]


def _drop_loose_links(pieces: list[Tag]) -> None:
    anchors = {f"#{node['id']}" for piece in pieces for node in piece.find_all(id=True)}
    for link in (link for piece in pieces for link in piece.find_all("a", class_="internal")):
        if link["href"] not in anchors:
            link.unwrap()


def _as_typst(pieces: list[Tag], frame: Path) -> str:
    """pandoc uses one core, so it is given the pieces in a few batches at once."""
    options = [f"--lua-filter={frame / 'print.lua'}", "--wrap=none", "--fail-if-warnings"]
    options.append(f"--data-dir={frame}")  # in place of the user's own, which may hold scripts

    def converted(start: int) -> str:
        text = "".join(piece.decode_contents() for piece in pieces[start : start + _BATCH])
        opens = ["--metadata=opens"] * (start == 0)
        # The quotes are already curly, and Typst would make a prime of the one in "Lemma 1's".
        return pypandoc.convert_text(text, "typst-smart", "html", extra_args=options + opens)

    with ThreadPoolExecutor() as threads:
        return "\n".join(threads.map(converted, range(0, len(pieces), _BATCH)))


def _print(name: str, pieces: list[Tag], frame: Path, stage: Path, variant: str) -> None:
    source, output = stage / "html" / "print.typ", str(stage / f"{name}.pdf")
    inputs = {"name": name, "variant": variant.replace("`", "")}
    _drop_loose_links(pieces)
    try:
        body = _as_typst(pieces, frame)
        source.write_text((frame / "print.typ").read_text(encoding="utf-8") + body, "utf-8")
        typst.compile(
            str(source), output, ignore_system_fonts=True, sys_inputs=inputs, timestamp=0
        )
    except RuntimeError as error:
        raise BuildError(f"{name}.pdf could not be made: {error}") from None
    source.unlink()


def pdfs_of(root: Path, variant: str) -> list[str]:
    has_erratum = not variant and (root / "paper" / "erratum.md").exists()
    return ["paper.pdf", "erratum.pdf"] if has_erratum else ["paper.pdf"]


def render_pdf(names: Sequence[str], frame: Path, stage: Path, variant: str) -> None:
    """Write the book or its erratum, or both, from stage/html."""
    # Left to itself, pypandoc takes the newest pandoc on the machine and not the locked one.
    os.environ["PYPANDOC_PANDOC"] = str(Path(pypandoc.__file__).parent / "files" / "pandoc")
    html = stage / "html"
    for name in names:
        pieces = _erratum(html) if name == "erratum.pdf" else _whole_book(html)
        _print(name.removesuffix(".pdf"), pieces, frame, stage, variant)
        # The front page links to it, and the HTML should work as a folder by itself.
        shutil.copyfile(stage / name, html / name)
