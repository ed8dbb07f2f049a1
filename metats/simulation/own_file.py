"""Run a user's Python file of rules and agents, as `metats run --rules` does."""

import inspect
import os
import runpy
import sys
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from modulefinder import ModuleFinder
from pathlib import Path

from metats.errors import InputError
from metats.files import digest
from metats.simulation.roster import Own

_MODULE = "metats_rules"


def _neighbours(path: Path) -> dict[str, Path]:
    """The modules beside the file that it may import, even from inside a function."""
    finder = ModuleFinder([str(path.parent)])
    with suppress(SyntaxError):  # in a neighbour that was never imported
        finder.run_script(str(path))
    files = {name: getattr(x, "__file__", None) for name, x in sorted(finder.modules.items())}
    return {name: Path(file) for name, file in files.items() if file and name != "__main__"}


def _is_factory(code: object) -> bool:
    """An agent's class, or a function of a model and a seed. A rule takes three arguments."""
    if not inspect.isfunction(code):
        return callable(code) and hasattr(code, "start_task")
    try:
        inspect.signature(code).bind("model", "meta", "rng")
    except TypeError:
        return len(inspect.signature(code).parameters) == 2
    return False


@contextmanager
def loaded(path: Path | None) -> Iterator[tuple[Own, str]]:
    """Its public rules and agents, and a text that changes with their code."""
    if path is None:
        yield Own({}, {}), ""
        return
    real, before = Path(os.path.realpath(path)), set(sys.modules)
    sys.path.insert(0, str(real.parent))  # as for a script, and workers inherit it
    neighbours: dict[str, Path] = {}
    try:
        try:
            found = runpy.run_path(str(path), run_name=_MODULE)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{path} could not be run: {type(error).__name__}: {error}"
            ) from None
        neighbours = _neighbours(real)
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
        agents = {name: x for name, x in own.items() if _is_factory(x)}
        rules = {
            name: x for name, x in own.items() if inspect.isfunction(x) and name not in agents
        }
        yield Own(rules, agents), source
    finally:
        sys.path.remove(str(real.parent))
        for name in neighbours.keys() - before:
            sys.modules.pop(name, None)
