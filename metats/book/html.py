"""Lay out the book's frame and pages, and render them with Sphinx."""

import gc
import html
import io
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stderr
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from metats.book import commentary, links, origin, weave
from metats.book.downloads import as_script
from metats.book.sources import BuildError, files_in
from metats.book.staging import PDFS, SPHINX, mirror

_NO_ERRATUM = """\
# No erratum

The erratum reports on the published experiments, so a variant has none.
"""


class Edition(NamedTuple):
    """What the pages around the chapters need to know of this build."""

    values: Mapping[str, str]  # all that they may quote
    notices: Sequence[str]  # for the top of every page
    is_whole: bool
    pdfs: Sequence[str]
    variant: str
    changed: Sequence[str]  # the chapters whose experiments are not the published ones


def _manual(docs: Path) -> dict[str, bytes]:
    """The manual's own files, renamed so that they can stand beside the chapters."""

    def relinked(text: str) -> str:
        return re.sub(r"\]\(([\w-]+\.md)", r"](manual-\1", text).replace("](../paper/", "](")

    pages = files_in(docs, "*.md")
    return {f"manual-{name}": relinked(x.decode()).encode() for name, x in pages.items()}


@cache
def _calculator(root: Path) -> dict[str, str]:
    if not (root / "paper" / "calculator.md").exists():
        return {}
    from metats.book import calculator  # it brings in SymPy

    return {"static/bounds.js": calculator.script(root)}


@cache
def _notation(root: Path) -> dict[str, str]:
    if not (root / "paper" / "notation.md").exists():
        return {}
    from metats.book import notation  # it brings in SymPy and the simulator

    return notation.tables()


def prepare(root: Path, with_reference: bool) -> None:
    """Do what needs no chapter's results. Sphinx's forks will inherit the imports."""
    _calculator(root)
    _notation(root)
    is_documented = with_reference and (root / "paper" / "api.md").exists()
    for name in [
        "myst_parser.sphinx_ext.main",
        "sphinx_book_theme",
        *["metats.notebook"] * is_documented,
    ]:
        import_module(name)
    gc.freeze()


def _scripts(root: Path, stage: Path) -> dict[str, bytes]:
    """What pages load as data. From file://, that must come in a script."""
    scripts = _calculator(root) | {
        f"static/notebooks/{path.name}.js": as_script(path.name, path.read_text("utf-8"))
        for path in (stage / "notebooks").glob("*.ipynb")
    }
    return {name: text.encode() for name, text in scripts.items()}


def _without_links(pdfs: Iterable[str]) -> bytes:
    """A style that takes PDFs out of the sidebar, so that no page need be rendered again."""
    return "".join(f'.pdfs a[href="{pdf}"] {{ display: none; }}\n' for pdf in pdfs).encode()


def _run_sphinx(arguments: list[str]) -> None:
    from sphinx.cmd.build import build_main  # only the worker needs it

    jobs = "4" if sys.platform == "linux" else "1"  # Sphinx forks, which is unsafe on macOS
    with redirect_stderr(io.StringIO()) as said:
        if build_main(["-q", "-j", jobs, "--no-color", *arguments]):
            raise BuildError(f"Sphinx could not render the book:\n{said.getvalue().strip()}")


def _start_afresh_unless(common: object, stage: Path) -> None:
    """Sphinx rewrites only the pages that changed, so a change to all needs a fresh start."""
    listed, path = repr(common), stage / SPHINX / "common.txt"
    if not path.exists() or path.read_text(encoding="utf-8") != listed:
        for name in (SPHINX, "html"):
            shutil.rmtree(stage / name, ignore_errors=True)
        path.parent.mkdir()
        path.write_text(listed, encoding="utf-8")


def _frame_page(name: str, text: str, edition: Edition) -> str:
    if name == "erratum.md" and edition.variant:
        return _NO_ERRATUM
    text = commentary.frame_page(text, edition.changed)
    text = weave.fill(text, edition.values, f"paper/{name}", edition.is_whole)
    for pdf in set(PDFS) - set(edition.pdfs):
        link = rf'<a href="{re.escape(pdf)}">(.*?)</a>'
        text = re.sub(link, r"\1 (not in this build)", text, flags=re.DOTALL)
    return text


def render_html(root: Path, pages: Mapping[str, str], edition: Edition, stage: Path) -> None:
    """Write stage/html, or bring it up to date. Any warning fails a whole book."""
    frame = files_in(root / "paper")
    edition = edition._replace(values={**edition.values, **_notation(root)})
    files = _manual(root / "docs") | _scripts(root, stage) | frame
    files |= {f"figures/{name}": x for name, x in files_in(stage / "figures").items()}
    files["static/pdfs.css"] = _without_links(x for x in PDFS if x not in edition.pdfs)
    titles = {}
    for name in [name for name in files if name.endswith(".md")]:
        text = files[name].decode()
        if name in frame:
            text = _frame_page(name, text, edition)
        titles[name], _, rest = links.for_the_book(text).partition("\n")
        files[name] = "\n\n".join([titles[name], weave.boxed(edition.notices), rest]).encode()
    for name, page in pages.items():
        titles[name] = page.partition("\n")[0]
        files[f"{name}.md"] = links.for_the_book(page).encode()
    # Every page lists every title, and the reference quotes the library's docstrings.
    _start_afresh_unless([sorted(titles.items()), edition.variant, origin.shared(root)], stage)
    source, doctrees = stage / SPHINX / "source", stage / SPHINX / "doctrees"
    mirror(source, files)
    options = ["-d", str(doctrees)]
    if edition.is_whole:
        options.append("-W")
    if edition.variant:  # the bar reaches every page, even that of the search
        bar = "A variant of the paper's experiments. " + edition.variant.replace("`", "")
        options += ["-D", f"html_theme_options.announcement={html.escape(bar)}"]
    _run_sphinx([*options, str(source), str(stage / "html")])
