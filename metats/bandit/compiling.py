"""Compile with Numba, keeping the machine code on disk wherever that is possible."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from numba import njit

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cached(
    function: Callable[Arguments, Result], **options: object
) -> Callable[Arguments, Result]:
    try:
        return njit(cache=True, error_model="numpy", **options)(function)
    except RuntimeError:  # neither the package nor the home folder can be written
        return njit(error_model="numpy", **options)(function)
