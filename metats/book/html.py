"""Lay out the book's frame and pages, and render them with Sphinx."""

import gc
import html
import io
import re
import shutil
from collections.abc import Mapping
from contextlib import redirect_stderr
from functools import cache
from importlib import import_module
from pathlib import Path

from nbformat import NotebookNode, v4

from metats.book import weave
from metats.book.downloads import as_script
from metats.book.sources import BuildError
from metats.book.staging import PDFS, SPHINX, mirror


def _files(folder: Path) -> dict[str, bytes]:
    paths = [p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _manual(docs: Path) -> dict[str, bytes]:
    """The manual's own files, renamed so that they can stand beside the chapters."""

    def relinked(text: str) -> str:
        return re.sub(r"\]\(([\w-]+\.md)", r"](manual-\1", text).replace("](../paper/", "](")

    return {
        f"manual-{x.name}": relinked(x.read_text("utf-8")).encode() for x in docs.glob("*.md")
    }


@cache
def _calculator(root: Path) -> dict[str, str]:
    if not (root / "paper" / "calculator.md").exists():
        return {}
    from metats.book import calculator  # it brings in SymPy

    return {"static/bounds.js": calculator.script(root)}


def prepare(root: Path, with_reference: bool) -> None:
    """Do what needs no chapter's results. Sphinx's forks will inherit the imports."""
    _calculator(root)
    is_documented = with_reference and (root / "paper" / "api.md").exists()
    for name in [
        "myst_nb.sphinx_ext",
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


def _run_sphinx(arguments: list[str]) -> None:
    from sphinx.cmd.build import build_main  # only the worker needs it

    with redirect_stderr(io.StringIO()) as said:
        if build_main(["-q", "-j4", "--no-color", *arguments]):
            raise BuildError(f"Sphinx could not render the book:\n{said.getvalue().strip()}")


def _start_afresh_unless(titles: Mapping[str, str], stage: Path) -> None:
    """Every page lists every title, but Sphinx would rewrite only the pages that changed."""
    listed, path = repr(sorted(titles.items())), stage / SPHINX / "titles.txt"
    if not path.exists() or path.read_text(encoding="utf-8") != listed:
        for name in (SPHINX, "html"):
            shutil.rmtree(stage / name, ignore_errors=True)
        path.parent.mkdir()
        path.write_text(listed, encoding="utf-8")


def render_html(
    root: Path,
    pages: Mapping[str, NotebookNode],
    values: Mapping[str, str],
    stage: Path,
    strict: bool,
    variant: str = "",
) -> None:
    """Write stage/html, or bring it up to date. Any warning fails a strict build."""
    frame = root / "paper"
    files = _manual(root / "docs") | _scripts(root, stage)
    files |= _files(frame) | {f"figures/{k}": v for k, v in _files(stage / "figures").items()}
    quick = any(page.metadata.profile == "quick" for page in pages.values())
    titles = {}
    for path in [Path(name) for name in files if name.endswith(".md")]:
        text = files[path.name].decode()
        if (frame / path.name).exists():
            text = weave.fill(text, values, f"paper/{path.name}", strict)
        titles[path.stem], _, rest = text.partition("\n")
        notice = weave.QUICK_NOTICE if quick else ""
        files[path.name] = "\n\n".join(
            [titles[path.stem], notice, weave.variant_notice(variant), rest]
        ).encode()
    for name, page in pages.items():
        titles[name] = page.cells[0].source.partition("\n")[0]
        files[f"{name}.ipynb"] = v4.writes(page).encode()
    _start_afresh_unless(titles | {"": variant}, stage)
    source, doctrees = stage / SPHINX / "source", stage / SPHINX / "doctrees"
    mirror(source, files)
    options = ["-d", str(doctrees), *["-W"] * strict]
    if variant:  # the bar reaches every page, even that of the search
        bar = "A variant of the paper's experiments. " + variant.replace("`", "")
        options += ["-D", f"html_theme_options.announcement={html.escape(bar)}"]
    _run_sphinx([*options, str(source), str(stage / "html")])


def offer_pdfs(stage: Path) -> None:
    """The front page links to them, and the HTML should work as a folder by itself."""
    for name in PDFS:
        if (stage / name).exists():
            shutil.copyfile(stage / name, stage / "html" / name)
