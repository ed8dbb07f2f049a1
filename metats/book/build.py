"""Build the book: execute the chapters, derive the ledger, and render both editions."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from metats.audit import report
from metats.audit.records import Ledger
from metats.book import (
    article,
    commentary,
    downloads,
    facts,
    origin,
    provenance,
    reference,
    sources,
    verdicts,
    weave,
)
from metats.book.execute import execute
from metats.book.graph import graph_svg
from metats.book.html import Edition, prepare, render_html
from metats.book.origin import Origin
from metats.book.page import as_page
from metats.book.pdf import pdfs_of, render_pdf
from metats.book.sources import Settings
from metats.book.staging import EXECUTED, mirror, staged
from metats.book.worker import started
from metats.simulation.variant import Variant
from metats.support.prose import listed
from metats.support.shipped import PROFILES, ROOT
from metats.support.spelling import resolve


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _current(
    origins: Mapping[str, Origin], stage: Path
) -> tuple[dict[str, NotebookNode], list[str]]:
    """The last build's notebooks that still stand, and the names of those that do not."""
    current, outdated, causes = {}, [], []
    for name, now in origins.items():
        if (path := stage / EXECUTED / f"{name}.ipynb").exists():
            notebook = nbformat.v4.reads(path.read_text(encoding="utf-8"))
            if differences := origin.changed(notebook.metadata.get("origin", {}), now):
                outdated.append(name)
                causes += differences
            else:
                current[name] = notebook
    if outdated:
        _say(
            f"Also rerunning {len(outdated)} of the other chapters, after a change in "
            f"{listed(list(dict.fromkeys(causes)))}"
        )
    return current, outdated


def _notebooks(
    chapters: list[sources.Chapter],
    wanted: list[sources.Chapter],
    root: Path,
    stage: Path,
    settings: Settings,
    jobs: int,
    preparing: Callable[[], object],
) -> dict[str, NotebookNode]:
    """Executed notebooks in reading order. One that is not wanted is kept if it is current."""
    shared = origin.shared(root)
    origins = {x.name: shared | origin.own(x, settings) for x in chapters}
    readers = [x for x in chapters if x.reads_the_book]
    ordinary = [x for x in chapters if x not in readers]

    def unwanted(among: list[sources.Chapter]) -> dict[str, Origin]:
        return {x.name: origins[x.name] for x in among if x not in wanted}

    def readers_to_run(folder: Path) -> list[sources.Chapter]:
        if not readers or any(x.name not in found for x in ordinary):
            return []
        notebooks = weave.numbered_throughout({x.name: found[x.name] for x in ordinary})
        results = article.results(_ledger(ordinary, notebooks, settings.variant), notebooks)
        mirror(folder, results)
        for reader in readers:
            origins[reader.name] |= origin.read(results)
        found.update(_current(unwanted(readers), stage)[0])
        return [x for x in readers if x.name not in found]

    found, outdated = _current(unwanted(ordinary), stage)
    if any(x in wanted for x in readers):  # it needs every other chapter
        running = [x for x in ordinary if x.name not in found]
    else:
        running = [x for x in ordinary if x in wanted or x.name in outdated]
    if found:  # otherwise Sphinx waits for the first chapter, or both would compile the agents
        preparing()
    finished = execute(running, settings, jobs, then=readers_to_run)
    for count, (chapter, notebook, seconds) in enumerate(finished, 1):
        place = "last" if chapter in readers else f"{count}/{len(running)}"
        _say(f"[{place}] {chapter.name} ({seconds:.0f} s)")
        now = origin.shared(root) | origin.own(chapter, settings)
        if edited := origin.changed(origins[chapter.name], now):
            raise sources.BuildError(
                f"{listed(edited)} changed while {chapter.name} waited or ran; build again"
            )
        notebook.metadata.origin = origins[chapter.name]
        if commentary.is_changed(notebook):
            commentary.plain_alts(notebook)
            if not chapter.takes_changes:
                commentary.leave_out(notebook)
        # Saving sorts the keys, so that a kept notebook and a fresh one give the same ledger.
        found[chapter.name] = nbformat.v4.reads(nbformat.v4.writes(notebook))
        preparing()
    return {chapter.name: found[chapter.name] for chapter in chapters if chapter.name in found}


def _ledger(
    chapters: list[sources.Chapter], notebooks: Mapping[str, NotebookNode], variant: str
) -> Ledger:
    book = verdicts.collect(notebooks)
    is_quick = any(notebook.metadata.profile == "quick" for notebook in notebooks.values())
    book["profile"] = "quick" if is_quick else "full"
    if not_run := [chapter.name for chapter in chapters if chapter.name not in notebooks]:
        book["not_run"] = not_run
    if variant:
        book["variant"] = variant
    return book


def _values(
    book: Ledger, chapters: list[sources.Chapter], notebooks: Mapping[str, NotebookNode]
) -> dict[str, str]:
    """All that the frame pages may quote."""
    values = verdicts.values(book) | facts.values(book) | provenance.values(chapters, notebooks)
    values |= reference.values()
    for name, notebook in notebooks.items():
        values |= {f"{name}.{key}": value for key, value in weave.quotes(notebook).items()}
    for part in {chapter.part for chapter in chapters}:
        names = [c.name for c in chapters if c.part == part and c.name in notebooks]
        values[f"part:{part}"] = "\n".join(names)
    return values


def _write_results(book: Ledger, notebooks: Mapping[str, NotebookNode], stage: Path) -> None:
    figures = {f"graph-{x}.svg": graph_svg(book, x).encode() for x in ("paper", "repair")}
    files = {}
    for name, notebook in notebooks.items():
        figures |= weave.figure_files(notebook)
        files[f"{name}.ipynb"] = downloads.standalone(notebook).encode()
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
        preparing = cache(lambda: typesetter.start("Sphinx", prepare, root, not only))
        executed = _notebooks(chapters, wanted, root, stage, settings, jobs, preparing)
        raw = {f"{name}.ipynb": nbformat.v4.writes(x).encode() for name, x in executed.items()}
        mirror(stage / EXECUTED, raw)
        notebooks = weave.numbered_throughout(executed)
        book = _ledger(chapters, notebooks, variant)
        _write_results(book, notebooks, stage)
        _say("Rendering HTML")
        edition = Edition(
            values=_values(book, chapters, notebooks),
            notices=report.notices(book),
            is_whole="not_run" not in book,
            pdfs=[] if only else pdfs_of(root, variant),
            variant=variant,
            changed=[name for name, x in notebooks.items() if commentary.is_changed(x)],
        )
        pages = {}
        readers = [x.name for x in chapters if x.reads_the_book]
        for name, notebook in notebooks.items():
            shown = article.in_one_column(notebook) if name in readers else notebook
            header = f"{weave.boxed(edition.notices)}\n\n{verdicts.header(book, name)}"
            pages[name] = as_page(shown, name, header)
        wait_until_prepared = preparing()
        wait_until_prepared()
        typesetter.start("Sphinx", render_html, root, pages, edition, stage)()
        if edition.pdfs:
            _say("Rendering the PDFs")
            frame = root.resolve() / "paper"
            typesetter.start("Typst", render_pdf, edition.pdfs, frame, stage, variant)()
        else:
            _say("This book has no PDFs; a build without --only makes them")
    _say(f"Open {out / 'html' / 'index.html'}")
