"""Lay out the book's frame and pages, and render them with Sphinx."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from metats.book import weave
from metats.book.execute import BuildError


def render_html(
    frame: Path,
    notebooks: Mapping[str, NotebookNode],
    values: Mapping[str, str],
    stage: Path,
    strict: bool,
) -> None:
    """Write stage/html. Any warning fails a strict build."""
    source = stage / "source"
    shutil.copytree(frame, source, copy_function=shutil.copyfile)
    shutil.copytree(stage / "figures", source / "figures")
    quick = any(notebook.metadata.profile == "quick" for notebook in notebooks.values())
    for path in source.glob("*.md"):
        text = weave.fill(
            path.read_text(encoding="utf-8"), values, f"paper/{path.name}", strict
        )
        title, _, rest = text.partition("\n")
        notice = weave.QUICK_NOTICE if quick else ""
        path.write_text("\n\n".join([title, notice, rest]), encoding="utf-8")
    for name, notebook in notebooks.items():
        nbformat.write(weave.as_page(notebook, name), source / f"{name}.ipynb")
    command = [sys.executable, "-m", "sphinx", "-q", "-j2", "-d", str(stage / "doctrees")]
    done = subprocess.run(
        [*command, *(["-W"] if strict else []), str(source), str(stage / "html")],
        env=os.environ | {"SOURCE_DATE_EPOCH": "0", "PYTHONHASHSEED": "0"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise BuildError(f"Sphinx could not render the book:\n{done.stderr.strip()}")
