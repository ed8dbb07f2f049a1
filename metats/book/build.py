"""Build the book: execute the chapters, derive the ledger, and render both editions."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from metats.audit.records import Ledger
from metats.book import downloads, facts, provenance, sources, verdicts, weave
from metats.book.execute import Settings, execute
from metats.book.graph import graph_svg
from metats.book.html import offer_pdfs, prepare, render_html
from metats.book.pdf import render_pdf
from metats.book.staging import EXECUTED, mirror, staged
from metats.book.worker import started
from metats.errors import InputError
from metats.shipped import PROFILES, ROOT
from metats.simulation.variant import Variant
from metats.spelling import resolve


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _notebooks(
    chapters: list[sources.Chapter],
    wanted: list[sources.Chapter],
    stage: Path,
    settings: Settings,
    jobs: int,
    after_each: Callable[[], object],
) -> dict[str, NotebookNode]:
    """Executed notebooks in reading order. Those not wanted are the last build's."""
    found = {}
    for chapter in (chapter for chapter in chapters if chapter not in wanted):
        if (earlier := stage / EXECUTED / f"{chapter.name}.ipynb").exists():
            found[chapter.name] = nbformat.v4.reads(earlier.read_text(encoding="utf-8"))
    if any(x.metadata.get("variant", "") != settings.variant for x in found.values()):
        raise InputError(
            "the other chapters of the last build are from other experiments; give the same "
            "--set and --seed as then, or leave out --only"
        )
    for count, (chapter, notebook, seconds) in enumerate(execute(wanted, settings, jobs), 1):
        _say(f"[{count}/{len(wanted)}] {chapter.name} ({seconds:.0f} s)")
        found[chapter.name] = notebook
        after_each()
    return {chapter.name: found[chapter.name] for chapter in chapters if chapter.name in found}


def _values(
    book: Ledger, chapters: list[sources.Chapter], notebooks: Mapping[str, NotebookNode]
) -> dict[str, str]:
    """All that the frame pages may quote."""
    values = verdicts.values(book) | facts.values(book) | provenance.values(chapters, notebooks)
    for name, notebook in notebooks.items():
        values |= {f"{name}.{key}": value for key, value in weave.quotes(notebook).items()}
    for part in {chapter.part for chapter in chapters}:
        names = [c.name for c in chapters if c.part == part and c.name in notebooks]
        values[f"part:{part}"] = "\n".join(names)
    return values


def _write_results(
    book: Ledger, notebooks: Mapping[str, NotebookNode], root: Path, stage: Path
) -> None:
    figures = {f"graph-{x}.svg": graph_svg(book, x).encode() for x in ("paper", "repair")}
    cited, files = downloads.citations(root / "paper" / "references.bib"), {}
    for name, notebook in notebooks.items():
        figures |= weave.figure_files(notebook)
        files[f"{name}.ipynb"] = downloads.standalone(notebook, cited).encode()
    mirror(stage / "figures", figures)
    mirror(stage / "notebooks", files)
    text = json.dumps(book, indent=1, ensure_ascii=False)
    (stage / "ledger.json").write_text(text + "\n", encoding="utf-8")


def build(
    out: Path,
    profile: str = "full",
    only: str | None = None,
    jobs: int = 2,
    root: Path = ROOT,
    changes: Sequence[str] = (),
    seed: int | None = None,
) -> None:
    """Rerun the notebooks under `root`, and write the book to `out`."""
    profile, chapters = resolve(profile, PROFILES, "profile"), sources.chapters(root)
    wanted = [sources.chapter_named(only, chapters)] if only else chapters
    variant = Variant(changes, seed, root).description
    settings = Settings(profile, changes, seed, variant)
    if variant:
        _say(f"This book is a variant. {variant}")
    with staged(out, from_last=bool(only)) as stage, started() as typesetter:
        # In a whole build it waits for the first chapter, or both would compile the agents.
        preparing = cache(lambda: typesetter.start("Sphinx", prepare, root, not only))
        if only:
            preparing()
        executed = _notebooks(chapters, wanted, stage, settings, jobs, after_each=preparing)
        raw = {f"{name}.ipynb": nbformat.v4.writes(x).encode() for name, x in executed.items()}
        mirror(stage / EXECUTED, raw)
        notebooks = weave.numbered_throughout(executed)
        book = verdicts.collect(notebooks)
        if variant:
            book["variant"] = variant
        _write_results(book, notebooks, root, stage)
        _say("Rendering HTML")
        pages = {
            name: weave.as_page(notebook, name, verdicts.header(book, name))
            for name, notebook in notebooks.items()
        }
        values, whole = _values(book, chapters, notebooks), len(notebooks) == len(chapters)
        wait_until_prepared = preparing()
        wait_until_prepared()
        typesetter.start("Sphinx", render_html, root, pages, values, stage, whole, variant)()
        if only:
            _say("The PDFs are left as they were; a build without --only renews them")
        else:
            _say("Rendering the PDFs")
            typesetter.start("Typst", render_pdf, root.resolve() / "paper", stage, variant)()
        offer_pdfs(stage)
    _say(f"Open {out / 'html' / 'index.html'}")
