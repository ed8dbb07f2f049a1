# /// script
# dependencies = ["psutil"]
# ///
"""Time reruns of the paper against the first release's: uv run builds.py [COMMIT]

A shared machine's speed drifts more in the minutes of one build than two builds differ. So
both are started together and take turns, a second at a time, with the whole machine.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP

import psutil

RELEASE = "06bad8c"
TURN_SECONDS = 1
ONE_CHAPTER = ("--", "--only", "assumption-1")
ONE_CHAPTER_REPEATS = 8  # together about as long as the build that they take turns with


@contextmanager
def checkout(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], folder], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=folder, check=True)
        yield Path(folder)


@contextmanager
def installed(commit: str) -> Iterator[Path]:
    """A fresh clone with its packages, in which Numba has compiled nothing."""
    with checkout(commit) as clone:
        subprocess.run(["nox", "--install-only"], cwd=clone, check=True)
        yield clone


def signal_tree(process: psutil.Process, signal: int) -> None:
    """Kernels leave their parent's process group, so each process is signalled in person."""
    with suppress(psutil.NoSuchProcess):
        process.send_signal(SIGSTOP)  # or it could start a child after they are listed
        for child in process.children():
            signal_tree(child, signal)
        process.send_signal(signal)


def turns(clone: Path, *words: str, repeats: int = 1) -> Iterator[float]:
    """Run nox for one turn at each step, and yield that turn's share of a run's seconds."""
    for _ in range(repeats):
        started = time.perf_counter()
        nox = psutil.Popen(["nox", *words], cwd=clone, stdout=sys.stderr)
        try:
            while nox.returncode is None:
                with suppress(psutil.TimeoutExpired):
                    nox.wait(TURN_SECONDS)
                signal_tree(nox, SIGSTOP)
                yield (time.perf_counter() - started) / repeats
                signal_tree(nox, SIGCONT)
                started = time.perf_counter()
        finally:
            signal_tree(nox, SIGKILL)
        if nox.returncode:
            raise subprocess.CalledProcessError(nox.returncode, nox.args)


def compare(name: str, ours: Iterator[float]) -> None:
    with installed(RELEASE) as clone, closing(turns(clone)) as theirs, closing(ours):
        release, today = map(sum, zip(*zip_longest(theirs, ours, fillvalue=0), strict=True))
    share = f"{today / release:.3f} of the release's nox ({release:.0f} s)"
    print(f"{name:<28}{today:>5.0f} s, {share}", flush=True)


if __name__ == "__main__":
    with installed(sys.argv[1] if sys.argv[1:] else "HEAD") as clone:
        compare("nox", turns(clone))
        compare(
            " ".join(["nox", *ONE_CHAPTER]),
            turns(clone, *ONE_CHAPTER, repeats=ONE_CHAPTER_REPEATS),
        )
