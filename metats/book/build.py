"""Build the book in a staging folder, and publish it only when it is whole."""

import json
import sys
import tempfile
from pathlib import Path

import matplotlib as mpl
import nbformat
from nbformat import NotebookNode

from metats import plots
from metats.audit.ledger import Record
from metats.book import provenance, sources, verdicts, weave
from metats.book.execute import execute
from metats.book.html import render_html
from metats.book.pdf import render_pdf
from metats.spelling import resolve

_PRODUCTS = ("notebooks", "figures", "ledger.json", "paper.pdf", "html")
_MARK = ".metats-book"


def _claim_folder(out: Path) -> None:
    """Publishing replaces whole folders, so it must be sure that they are the book's."""
    if not (out / _MARK).exists():
        for name in _PRODUCTS:
            if (out / name).exists():
                raise ValueError(
                    f"{out / name} is not part of a built book; choose another --out"
                )
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARK).touch()


def _publish(stage: Path, out: Path) -> None:
    for name in _PRODUCTS:
        if (stage / name).exists():
            if (out / name).is_dir():
                (out / name).rename(stage / f"old-{name}")
            (stage / name).replace(out / name)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _notebooks(
    chapters: list[sources.Chapter],
    wanted: list[sources.Chapter],
    out: Path,
    profile: str,
    jobs: int,
) -> dict[str, NotebookNode]:
    """Executed notebooks in reading order. Those not wanted are the last build's."""
    found = {}
    for count, (chapter, notebook, seconds) in enumerate(execute(wanted, profile, jobs), 1):
        _say(f"[{count}/{len(wanted)}] {chapter.name} ({seconds:.0f} s)")
        found[chapter.name] = notebook
    for chapter in chapters:
        earlier = out / "notebooks" / f"{chapter.name}.ipynb"
        if chapter.name not in found and earlier.exists():
            found[chapter.name] = nbformat.read(earlier, as_version=4)
    return {chapter.name: found[chapter.name] for chapter in chapters if chapter.name in found}


def _write_ledger(ledger: Record, stage: Path) -> None:
    text = json.dumps(ledger, indent=1, ensure_ascii=False)
    (stage / "ledger.json").write_text(text + "\n", encoding="utf-8")
    with mpl.rc_context():
        plots.use_style()
        for source in ("paper", "repair"):
            _, svg = plots.rendered(verdicts.graph(ledger, source))
            (stage / "figures" / f"graph-{source}.svg").write_text(svg, encoding="utf-8")


def build(
    out: Path,
    profile: str = "full",
    only: str | None = None,
    jobs: int = 2,
    root: Path = sources.ROOT,
) -> None:
    """Rerun the notebooks under `root`, and write the book to `out`."""
    profile, chapters = resolve(profile, sources.PROFILES, "profile"), sources.chapters(root)
    wanted = [sources.chapter_named(only, chapters)] if only else chapters
    _claim_folder(out)
    notebooks = _notebooks(chapters, wanted, out, profile, jobs)
    whole = len(notebooks) == len(chapters)
    ledger = verdicts.collect(notebooks)
    values = verdicts.values(ledger) | provenance.values(chapters, notebooks)
    values |= {
        f"{name}.{key}": value
        for name, notebook in notebooks.items()
        for key, value in weave.quotes(notebook).items()
    }
    for part in {chapter.part for chapter in chapters}:
        names = [c.name for c in chapters if c.part == part and c.name in notebooks]
        values[f"part:{part}"] = "\n".join(names)
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=out) as folder:
        stage = Path(folder).resolve()
        (stage / "notebooks").mkdir()
        (stage / "figures").mkdir()
        for name, notebook in notebooks.items():
            weave.fill_prose(notebook, values, name, whole)
            weave.save_figures(notebook, stage / "figures")
            nbformat.write(notebook, stage / "notebooks" / f"{name}.ipynb")
        _write_ledger(ledger, stage)
        _say("Rendering HTML")
        render_html(root / "paper", notebooks, values, stage, whole)
        if only:
            _say("The PDF is left as it was; a build without --only renews it")
        else:
            _say("Rendering the PDF")
            render_pdf(root.resolve() / "paper", stage)
        _publish(stage, out)
    _say(f"Open {out / 'html' / 'index.html'}")
