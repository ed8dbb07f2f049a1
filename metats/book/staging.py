"""Work in a staging folder, and publish the book only when it is whole."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from metats.errors import InputError
from metats.files import Owned, locked

SPHINX = ".sphinx"  # its sources and doctrees, which a partial build reuses
EXECUTED = ".executed"  # the notebooks with their links, for the same purpose
PDFS = ("paper.pdf", "erratum.pdf")
_PRODUCTS = ("notebooks", "figures", "ledger.json", "paper.pdf", "html", SPHINX, EXECUTED)
_LIST = ".metats-book"


def _is_from_first_release(out: Path) -> bool:
    """That left an empty mark, and no list."""
    mark, signs = out / _LIST, ("ledger.json", "html/searchindex.js")
    return (
        mark.is_file() and not mark.stat().st_size and all((out / x).is_file() for x in signs)
    )


def _refuse_strangers(out: Path, owned: Owned) -> None:
    ours = {name.partition("/")[0] for name in owned.sums}
    for name in _PRODUCTS if "ledger.json" not in ours else ():
        if (out / name).exists() and name not in ours:
            raise InputError(f"{out / name} is not part of a built book; choose another --out")


@contextmanager
def staged(out: Path, *, from_last: bool) -> Iterator[Path]:
    """A folder, empty or a copy of the last book, that is published if the block succeeds."""
    with locked(out, "build"):
        owned, is_old = Owned(out, _LIST), _is_from_first_release(out)
        if not is_old:
            _refuse_strangers(out, owned)
        # Always the same path, since Sphinx discards its doctrees when the sources move.
        stage = out.resolve() / ".metats-staging"
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            for name in filter(owned.is_intact, owned.sums if from_last else ()):
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(out / name, stage / name)
            yield stage
            made = {x.relative_to(stage).as_posix(): x for x in stage.rglob("*") if x.is_file()}
            # A reader may have edited an old book's notebooks, and we cannot tell.
            owned.adopt(x for x in made if is_old and not x.startswith("notebooks/"))
            owned.publish(made)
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
