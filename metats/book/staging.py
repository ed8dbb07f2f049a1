"""Work in a staging folder, and publish the book only when it is whole."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

SPHINX = ".sphinx"  # its sources and doctrees, which a partial build reuses
EXECUTED = ".executed"  # the notebooks with their links, for the same purpose
PDFS = ("paper.pdf", "erratum.pdf")
_PRODUCTS = ("notebooks", "figures", "ledger.json", *PDFS, "html", SPHINX, EXECUTED)
_MARK = ".metats-book"


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    """Publishing replaces whole folders, so they must be the book's, and this build's alone."""
    if not (out / _MARK).exists():
        for name in _PRODUCTS:
            if (out / name).exists():
                raise ValueError(
                    f"{out / name} is not part of a built book; choose another --out"
                )
    out.mkdir(parents=True, exist_ok=True)
    with (out / _MARK).open("a") as mark:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ValueError(f"another build is writing to {out}; let it finish") from None
        yield


def _publish(stage: Path, out: Path) -> None:
    for name in _PRODUCTS:
        if (stage / name).exists():
            if (out / name).is_dir():
                (out / name).rename(stage / f"old-{name}")
            (stage / name).replace(out / name)


@contextmanager
def staged(out: Path, *, from_last: bool) -> Iterator[Path]:
    """A folder, empty or a copy of the last book, that is published if the block succeeds."""
    with _claimed(out):
        # Always the same path, since Sphinx discards its doctrees when the sources move.
        stage = out.resolve() / ".staging"
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            for name in _PRODUCTS if from_last else ():
                if (out / name).is_dir():
                    shutil.copytree(out / name, stage / name)
                elif name in PDFS and (out / name).exists():
                    shutil.copy2(out / name, stage / name)
            yield stage
            _publish(stage, out)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def mirror(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make the folder hold just these files. Unchanged ones keep their dates, for Sphinx."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in list(folder.rglob("*")):
        if path.is_file() and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
