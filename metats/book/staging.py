"""Work in a staging folder, and publish the book only when it is whole."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from metats.support.errors import InputError
from metats.support.files import Owned, locked

SPHINX = ".sphinx"  # its sources and doctrees, which a partial build reuses
EXECUTED = ".executed"  # the notebooks with their links, for the same purpose
PDFS = ("paper.pdf", "proofs.pdf", "erratum.pdf")
_PRODUCTS = ("notebooks", "figures", "ledger.json", *PDFS, "html", SPHINX, EXECUTED)
_LIST = ".metats-book"
_UNFINISHED = (
    b"This book is incomplete, because a build stopped while it replaced the files. "
    b"Build it again.\n"
)
# A reader and `metats audit` come in by these, so neither meets half of each book.
_ENTRANCES = {"ledger.json": _UNFINISHED, "html/index.html": _UNFINISHED}


def _refuse_strangers(out: Path, owned: Owned) -> None:
    ours = {name.partition("/")[0] for name in owned.sums}
    for name in _PRODUCTS if "ledger.json" not in ours else ():
        if (out / name).exists() and name not in ours:
            raise InputError(f"{out / name} is not part of a built book; choose another --out")


def _reusable(owned: Owned) -> list[str]:
    """What a partial build starts from. It is never a PDF, which would be out of date."""
    intact = set(filter(owned.is_intact, owned.sums))
    rendered = [x for x in owned.sums if x.startswith((f"{SPHINX}/", "html/"))]
    # Each notebook says what it was made from, but Sphinx's files are sound only together.
    if not owned.is_finished or not intact.issuperset(rendered):
        return [x for x in intact if x.startswith(f"{EXECUTED}/")]
    return [x for x in intact if x.removeprefix("html/") not in PDFS]


@contextmanager
def staged(out: Path, *, from_last: bool) -> Iterator[Path]:
    """A folder, empty or with the last book's work, that is published if the block succeeds."""
    with locked(out, "build"):
        owned = Owned(out, _LIST)
        _refuse_strangers(out, owned)
        # Always the same path, since Sphinx discards its doctrees when the sources move.
        stage = out.resolve() / ".metats-staging"
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            for name in _reusable(owned) if from_last else ():
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(out / name, stage / name)
            yield stage
            made = {x.relative_to(stage).as_posix(): x for x in stage.rglob("*") if x.is_file()}
            owned.publish(made, meanwhile=_ENTRANCES)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def mirror(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make a staged folder hold just these files. Sphinx needs unchanged ones' dates kept."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in list(folder.rglob("*")):
        if path.is_file() and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
