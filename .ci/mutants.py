"""Plant each wrong theorem of mutants.toml in a copy of the sources, and see that it is caught.

A mutant is caught if the first *link* of its claim to fail is the one that it names. Steps do
not count, since whoever mistyped a constant might have mistyped it there too. findings.txt
shows that the link holds in the unchanged book. Name mutants to run only those.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CAUGHT = 3


def watch(chapter: Path, claim: str) -> None:
    """Run a chapter until a link of the claim does not hold."""
    from metats.audit import claim as module

    def show(kind: str, record: dict[str, str], markdown: str = "") -> None:
        is_link = kind == "finding" and (record["claim"], record["role"]) == (claim, "link")
        if is_link and record["outcome"] != "holds":
            print(record["title"], file=sys.__stdout__)
            raise SystemExit(CAUGHT)

    module.show = show
    with redirect_stdout(StringIO()):
        runpy.run_path(str(chapter))


def planted(mutant: dict, copy: Path) -> None:
    for folder in ("metats", "notebooks", "paper"):
        shutil.copytree(ROOT / folder, copy / folder)
    for file, old, new in mutant["edits"]:
        pattern = r"\s*".join(map(re.escape, old.split()))
        text, count = re.subn(pattern, lambda _, new=new: new, (copy / file).read_text("utf-8"))
        if not count:
            sys.exit(f"{file} no longer holds {old!r}; update .ci/mutants.toml")
        (copy / file).write_text(text, "utf-8")


def is_as_expected(name: str, mutant: dict) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        planted(mutant, Path(folder))
        (chapter,) = Path(folder, "notebooks").glob(f"[0-9][0-9]-{mutant['chapter']}.py")
        command = [sys.executable, __file__, "--watch", chapter, mutant["claim"]]
        settings = os.environ | {"PYTHONPATH": folder, "OMP_NUM_THREADS": "1"}
        done = subprocess.run(command, env=settings, capture_output=True, text=True)
    link = done.stdout.strip()
    said = {CAUGHT: f"“{link}” does not hold", 0: "every link holds"}
    print(f"{name}: {said.get(done.returncode, done.stderr)}", flush=True)
    return done.returncode in said and link == mutant["link"]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--watch"]:
        watch(Path(sys.argv[2]), sys.argv[3])
    else:
        mutants = tomllib.loads((ROOT / ".ci" / "mutants.toml").read_text("utf-8"))
        names = sys.argv[1:] or list(mutants)
        with ThreadPoolExecutor(2) as pool:
            outcomes = list(pool.map(is_as_expected, names, [mutants[x] for x in names]))
        print(f"{sum(outcomes)} of {len(outcomes)} came out as they should")
        sys.exit(not all(outcomes))
