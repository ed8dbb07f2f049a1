"""Run pandoc and Typst."""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pypandoc
import typst
from bs4 import Tag

from metats.book.pdf.documents import DOCUMENTS
from metats.book.pdf.markup import mark_up
from metats.book.pdf.pages import join_up
from metats.book.sources import BuildError

_BATCH = 7


def _as_typst(pieces: list[Tag], styles: Path) -> str:
    """pandoc uses one core, so it is given the pieces in a few batches at once."""
    options = [f"--lua-filter={styles / name}" for name in ("formulas.lua", "blocks.lua")]
    options += ["--wrap=none", "--fail-if-warnings"]
    options.append(f"--data-dir={styles}")  # in place of the user's own, which may hold scripts

    def converted(start: int) -> str:
        text = "".join(map(str, pieces[start : start + _BATCH]))
        # The quotes are already curly, and Typst would make a prime of the one in "Lemma 1's".
        return pypandoc.convert_text(
            text, "typst-smart", "html-auto_identifiers", extra_args=options
        )

    with ThreadPoolExecutor() as threads:
        return "\n".join(threads.map(converted, range(0, len(pieces), _BATCH)))


def _print(name: str, frame: Path, stage: Path, variant: str) -> None:
    document, html = DOCUMENTS[name], stage / "html"
    pieces = document.pieces(frame.parent, html)
    join_up(pieces)
    for piece in pieces:
        mark_up(piece)
    inputs = {"variant": variant.replace("`", ""), "pages": str(document.most_pages)}
    imports = f'#import "blocks.typ": *\n#import "{Path(name).stem}.typ": *\n'
    # Typst reads only below one folder, so its sources join the pictures for a while.
    styles = shutil.copytree(frame / "print", html / "print")
    try:
        (styles / "main.typ").write_text(imports + _as_typst(pieces, styles), encoding="utf-8")
        typst.compile(
            str(styles / "main.typ"),
            str(stage / name),
            root=str(html),
            ignore_system_fonts=True,
            sys_inputs=inputs,
            timestamp=0,
        )
    except RuntimeError as error:
        raise BuildError(f"{name} could not be made: {error}") from None
    finally:
        shutil.rmtree(styles)


def render_pdf(names: Sequence[str], frame: Path, stage: Path, variant: str) -> None:
    """Write these documents from stage/html."""
    # Left to itself, pypandoc takes the newest pandoc on the machine and not the locked one.
    os.environ["PYPANDOC_PANDOC"] = str(Path(pypandoc.__file__).parent / "files" / "pandoc")
    for name in names:
        _print(name, frame, stage, variant)
        # The front page links to it, and the HTML should work as a folder by itself.
        shutil.copyfile(stage / name, stage / "html" / name)
