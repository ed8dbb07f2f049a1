"""Build the book: execute the chapters, derive the ledger, and render both editions."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from metats.audit import ledger
from metats.audit.records import Ledger
from metats.book import facts, provenance, sources, verdicts, weave
from metats.book.execute import Settings, execute
from metats.book.html import render_html
from metats.book.staging import mirror, staged
from metats.shipped import PROFILES, ROOT
from metats.simulation.variant import Variant
from metats.spelling import resolve


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _notebooks(
    chapters: list[sources.Chapter],
    wanted: list[sources.Chapter],
    out: Path,
    settings: Settings,
    jobs: int,
) -> dict[str, NotebookNode]:
    """Executed notebooks in reading order. Those not wanted are the last build's."""
    found = {}
    for chapter in (chapter for chapter in chapters if chapter not in wanted):
        if (earlier := out / "notebooks" / f"{chapter.name}.ipynb").exists():
            found[chapter.name] = nbformat.v4.reads(earlier.read_text(encoding="utf-8"))
    if any(x.metadata.get("variant", "") != settings.variant for x in found.values()):
        raise ValueError(
            f"the other chapters in {out} are from other experiments; give the same --set and "
            "--seed as then, or leave out --only"
        )
    for count, (chapter, notebook, seconds) in enumerate(execute(wanted, settings, jobs), 1):
        _say(f"[{count}/{len(wanted)}] {chapter.name} ({seconds:.0f} s)")
        found[chapter.name] = notebook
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


def _same_verdicts(book: Ledger, out: Path) -> bool:
    def outline(each: Ledger) -> list[dict[str, object]]:
        return [{**claim, "steps": None} for claim in each["claims"]]

    try:
        return outline(ledger.read(out)) == outline(book)
    except ValueError:
        return False


def _graphs(book: Ledger, stage: Path, out: Path) -> dict[str, bytes]:
    """The dependency graphs. A partial build keeps the last ones if no verdict has changed."""
    names = {f"graph-{source}.svg": source for source in ("paper", "repair")}
    kept = [stage / "figures" / name for name in names]
    if all(path.exists() for path in kept) and _same_verdicts(book, out):
        return {path.name: path.read_bytes() for path in kept}
    from metats.book.graph import graph_svg  # Matplotlib and seaborn take seconds to import

    return {name: graph_svg(book, source).encode() for name, source in names.items()}


def _write_results(
    book: Ledger, notebooks: Mapping[str, NotebookNode], stage: Path, out: Path
) -> None:
    figures, downloads = _graphs(book, stage, out), {}
    for name, notebook in notebooks.items():
        figures |= weave.figure_files(notebook)
        downloads[f"{name}.ipynb"] = f"{nbformat.v4.writes(notebook)}\n".encode()
    mirror(stage / "figures", figures)
    mirror(stage / "notebooks", downloads)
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
    with staged(out, from_last=bool(only)) as stage:
        notebooks = _notebooks(chapters, wanted, out, settings, jobs)
        book = verdicts.collect(notebooks)
        if variant:
            book["variant"] = variant
        _write_results(book, notebooks, stage, out)
        _say("Rendering HTML")
        pages = {
            name: weave.as_page(notebook, name, verdicts.header(book, name))
            for name, notebook in notebooks.items()
        }
        values, whole = _values(book, chapters, notebooks), len(notebooks) == len(chapters)
        render_html(root / "paper", pages, values, stage, whole, variant)
        if only:
            _say("The PDF is left as it was; a build without --only renews it")
        else:
            from metats.book.pdf import render_pdf  # a partial build is spared the import

            _say("Rendering the PDF")
            render_pdf(root.resolve() / "paper", stage, variant)
    _say(f"Open {out / 'html' / 'index.html'}")
