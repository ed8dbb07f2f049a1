"""Run a user's Python file of rules and agents, as `metats run --rules` does."""

import inspect
import runpy
import sys
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from metats.errors import InputError
from metats.files import digest
from metats.simulation.roster import Own

_MODULE = "metats_rules"


def _neighbours(folder: Path, names: set[str]) -> dict[str, Path]:
    """Those of the named modules that were found by way of this folder."""
    found = {name: getattr(sys.modules[name], "__file__", None) for name in sorted(names)}
    return {
        name: Path(file)
        for name, file in found.items()
        if file
        and (
            Path(file) == folder / f"{name}.py"
            or Path(file).is_relative_to(folder / name.partition(".")[0])
        )
    }


@contextmanager
def loaded(path: Path | None) -> Iterator[tuple[Own, str]]:
    """Its public functions and agent classes, and a text that changes with their code."""
    if path is None:
        yield Own({}, {}), ""
        return
    folder, before = path.resolve().parent, set(sys.modules)
    sys.path.insert(0, str(folder))  # as for a script, and workers inherit it
    try:
        try:
            found = runpy.run_path(str(path), run_name=_MODULE)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{path} could not be run: {type(error).__name__}: {error}"
            ) from None
        neighbours = _neighbours(folder, set(sys.modules) - before)
        own = {
            name: value
            for name, value in found.items()
            if getattr(value, "__module__", None) in (_MODULE, *neighbours) and name[0] != "_"
        }
        with tokenize.open(path) as file:
            source = file.read()
        source += "".join(
            f"\n# {x}: {digest(file.read_bytes())}" for x, file in neighbours.items()
        )
        rules = {name: x for name, x in own.items() if inspect.isfunction(x)}
        yield (
            Own(
                rules,
                {
                    name: x
                    for name, x in own.items()
                    if callable(x) and hasattr(x, "start_task")
                },
            ),
            source,
        )
    finally:
        sys.path.remove(str(folder))
        for name in _neighbours(folder, set(sys.modules) - before):
            del sys.modules[name]
