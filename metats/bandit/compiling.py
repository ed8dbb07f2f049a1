"""Compile with Numba, keeping the machine code on disk wherever that is possible."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import ParamSpec, TypeVar

from numba import config, njit
from numba.core.caching import FunctionCache

from metats.support.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Numba notices edits to a function's own file only. These shape the code of other files.
_SHARED_SOURCES = hashlib.sha256(
    b"".join((files("metats.bandit") / x).read_bytes() for x in ("compiling.py", "lanes.py"))
).hexdigest()


class _Cache(FunctionCache):
    """Numba's cache, but code that is out of date or unreadable is compiled again."""

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        return *super()._index_key(signature, codegen), _SHARED_SOURCES

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            self.disable()
            with suppress(OSError):
                self.flush()
                self.enable()
            return None

    def save_overload(self, signature: object, code: object) -> None:
        with suppress(OSError):  # on a full disk, the code still runs from memory
            super().save_overload(signature, code)


def cached(
    function: Callable[Arguments, Result], **options: object
) -> Callable[Arguments, Result]:
    if config.DISABLE_JIT:
        raise InputError("NUMBA_DISABLE_JIT is set, but metats runs only compiled: unset it")
    dispatcher = njit(error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # neither the package nor the home folder can be written
        dispatcher._cache = _Cache(function)  # noqa: SLF001, since Numba has no public way
    return dispatcher
