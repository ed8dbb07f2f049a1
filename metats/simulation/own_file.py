"""Run a user's Python file of rules and agents, as `metats run --rules` does."""

import inspect
import os
import sys
import tokenize
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from modulefinder import Module, ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from metats.bandit.built_in import BUILT_IN
from metats.simulation.names import agent_name
from metats.simulation.user_code import UserCode
from metats.support.errors import InputError
from metats.support.files import digest

MODULE = "metats_rules"


class _Finder(ModuleFinder):
    """Python's own finder fails on a package that has no __init__.py."""

    def import_module(self, partname: str, fqname: str, parent: Any) -> Module | None:
        try:
            return super().import_module(partname, fqname, parent)
        except AttributeError:
            package: Any = self.add_module(fqname)
            folders = parent.__path__ if parent else self.path
            package.__path__ = [str(Path(folder, partname)) for folder in folders]
            return package


def _neighbours(path: Path) -> dict[str, str | None]:
    """The file of each module beside this one that it may import, even inside a function."""
    finder = _Finder([str(path.parent)])
    with suppress(SyntaxError):  # in a neighbour that was never imported
        finder.run_script(str(path))
    names = sorted(finder.modules.keys() - {"__main__"})
    return {name: getattr(finder.modules[name], "__file__", None) for name in names}


def _is_factory(code: Callable[..., object]) -> bool:
    """Whether it is called as factory(model, seed), and not as rule(model, meta, rng)."""
    if inspect.isclass(code.func if isinstance(code, partial) else code):
        return True
    try:
        signature = inspect.signature(code)
        signature.bind("model", "seed")
    except (TypeError, ValueError):
        return False
    try:
        signature.bind("model", "meta", "rng")
    except TypeError:
        return True
    # It takes either. A rule's third argument is a generator, so it is never a setting.
    parameters = list(signature.parameters.values())
    has_seed = any("seed" in x.name for x in parameters[1:2])
    has_setting = any(isinstance(x.default, int | float | str) for x in parameters[2:3])
    return has_seed or has_setting


def _run(path: Path) -> ModuleType:
    """The file as a real module, so that its own classes can be pickled."""
    module = ModuleType(MODULE)
    module.__file__ = str(path)
    sys.modules[MODULE] = module
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} could not be run: {type(error).__name__}: {error}") from None
    return module


def _is_a_rival(code: object) -> bool:
    """Whether it could be meant to replace a built-in agent, as an imported mt.TS is not."""
    is_ours = str(getattr(code, "__module__", "")).startswith("metats.")
    return not is_ours and (inspect.isfunction(code) or hasattr(code, "start_task"))


def _public(module: ModuleType, path: Path) -> UserCode:
    rules = {}
    agents = {}
    for name, code in vars(module).items():
        if name.startswith("_") or not callable(code):
            continue
        if agent_name(name) in BUILT_IN and not _is_a_rival(code):
            continue
        if _is_factory(code):
            agents[name] = code
        else:
            rules[name] = code
    return UserCode(rules, agents, path)


def read(path: Path) -> UserCode:
    """Its rules and agents, in a worker that has inherited the search path."""
    return _public(_run(path), path)


@contextmanager
def loaded(path: Path | None) -> Iterator[tuple[UserCode, str]]:
    """Its public rules and agents, and a text that changes with their code."""
    if path is None:
        yield UserCode({}, {}), ""
        return
    path = path.absolute()  # its code may change the working folder
    real = Path(os.path.realpath(path))
    before = set(sys.modules)
    sys.path.insert(0, str(real.parent))  # as for a script, and workers inherit it
    neighbours: dict[str, str | None] = {}
    try:
        module = _run(path)
        cloudpickle.register_pickle_by_value(module)  # Dask's workers lack the file
        neighbours = _neighbours(real)
        with tokenize.open(path) as text:
            source = text.read()
        for name, file in neighbours.items():
            if file:
                source += f"\n# {name}: {digest(Path(file).read_bytes())}"
        yield _public(module, path), source
    finally:
        sys.path.remove(str(real.parent))
        for name in {MODULE, *neighbours} - before:
            sys.modules.pop(name, None)
