"""Plant each wrong theorem of mutants.toml in a copy of the sources, and see that it is caught.

A mutant is caught if the first *link* of its claim to fail is the one that it names. Steps do
not count, since whoever mistyped a constant might have mistyped it there too; but a mutant may
name a step that tests a fact. findings.txt shows that what it names holds in the unchanged
book. Name mutants to run only those.
"""

import multiprocessing
import os
import re
import runpy
import shutil
import sys
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SLOW_IMPORTS = ["numba", "seaborn", "sympy", "xarray", "scipy.stats", "pydantic.main"]


class Caught(BaseException):
    """Carries the title of a link that does not hold."""


def first_broken_link(chapter: Path, claim: str, named: str) -> str:
    """Run a chapter until a link of the claim does not hold."""
    from metats.audit import display

    def show_step(step: dict) -> None:
        finding = step["finding"]
        counts = finding["role"] == "link" or (finding["title"] == named and step["facts"])
        if finding["claim"] == claim and counts and finding["outcome"] != "holds":
            raise Caught(finding["title"])

    display.show_step = show_step
    try:
        with redirect_stdout(StringIO()):
            runpy.run_path(str(chapter))
    except Caught as caught:
        return str(caught)
    return ""


def planted(mutant: dict, copy: Path) -> None:
    for folder in ("metats", "notebooks", "paper"):
        shutil.copytree(ROOT / folder, copy / folder)
    for file, old, new in mutant["edits"]:
        (path,) = copy.glob(file)
        pattern = r"\s*".join(map(re.escape, old.split()))
        text, count = re.subn(pattern, lambda _, new=new: new, path.read_text("utf-8"))
        if not count:
            sys.exit(f"{file} no longer holds {old!r}; update .ci/mutants.toml")
        path.write_text(text, "utf-8")


def is_as_expected(name: str, mutant: dict) -> bool:
    """It needs a process that has not yet imported metats."""
    with tempfile.TemporaryDirectory() as folder:
        planted(mutant, Path(folder))
        sys.path.insert(0, folder)
        (chapter,) = Path(folder, "notebooks").glob(f"[0-9][0-9]-{mutant['chapter']}.py")
        link = first_broken_link(chapter, mutant["claim"], mutant["link"])
    print(f"{name}: {f'“{link}” does not hold' if link else 'every link holds'}", flush=True)
    return link == mutant["link"]


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    mutants = tomllib.loads((ROOT / ".ci" / "mutants.toml").read_text("utf-8"))
    names = sys.argv[1:] or list(mutants)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(SLOW_IMPORTS)
    with ProcessPoolExecutor(2, context, max_tasks_per_child=1) as pool:
        outcomes = list(pool.map(is_as_expected, names, [mutants[x] for x in names]))
    print(f"{sum(outcomes)} of {len(outcomes)} came out as they should")
    sys.exit(not all(outcomes))
