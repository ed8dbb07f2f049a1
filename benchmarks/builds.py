"""Time cold reruns of the paper in fresh clones, in turn: builds.py [COMMIT ...]

By default the commits are the first release and HEAD. Installing is not timed.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "06bad8c"
LIGHT_CHAPTER = "assumption-1"


@contextmanager
def checkout(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], folder], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=folder, check=True)
        yield Path(folder)


def seconds_of_nox(clone: Path, *words: str) -> float:
    started = time.perf_counter()
    subprocess.run(["nox", *words], cwd=clone, check=True, stdout=sys.stderr)
    return time.perf_counter() - started


if __name__ == "__main__":
    yardstick = None
    for commit in sys.argv[1:] or [RELEASE, "HEAD"]:
        with checkout(commit) as clone:
            seconds_of_nox(clone, "--install-only")
            cold = seconds_of_nox(clone)
            only = seconds_of_nox(clone, "--", "--only", LIGHT_CHAPTER)
        yardstick = yardstick or cold
        for name, seconds in {"nox": cold, f"nox -- --only {LIGHT_CHAPTER}": only}.items():
            print(
                f"{commit:<10}{name:<32}{seconds:>5.0f} s {seconds / yardstick:>6.2f}",
                flush=True,
            )
