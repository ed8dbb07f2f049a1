"""The arms that a user gives, which may be a large pool: read once, and then shared."""

import math
from typing import Self

import numpy as np
from numpy.typing import DTypeLike
from pydantic import TypeAdapter, ValidationInfo

from metats.bandit.labels import Labelled, as_pandas
from metats.simulation.tables import listed_in_order
from metats.support.arrays import Array
from metats.support.errors import InputError

MOST_IN_POOL = 2_000_000  # numbers; every result holds them as text

_ROW = TypeAdapter(tuple[float, ...])


class Rows(tuple[tuple[float, ...], ...]):
    """A pool's checked arms. They compare and are written as tuples, and keep their array."""

    _array: Array

    def __new__(cls, array: Array) -> Self:
        rows = super().__new__(cls, map(tuple, array.tolist()))
        rows._array = array
        rows._array.flags.writeable = False
        return rows

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self._array, dtype=dtype, copy=copy)

    def to_toml(self) -> str:
        """An arm a line. JSON's numbers are exact, valid in TOML, and quicker to write."""
        lines = [_ROW.dump_json(row).decode() for row in self]
        return "[\n    " + ",\n    ".join(lines) + ",\n]"

    def __reduce__(self) -> tuple[type[Self], tuple[Array]]:
        return type(self), (self._array,)


def _shape(value: Labelled) -> tuple[int, ...]:
    """It is empty if the rows differ in length."""
    try:
        return np.shape(value)
    except ValueError:
        return ()


def _refuse_bad_entry(table: Labelled) -> None:
    """Name the first entry that is no finite number, which in a large table is hard to find."""
    import pandas as pd

    frame = pd.DataFrame(table)
    numbers = frame.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    for row, column in np.argwhere(~np.isfinite(numbers))[:1]:
        raise InputError(
            f"row {frame.index[row]}, column {frame.columns[column]} must be a finite number, "
            f"got {frame.iat[row, column]!s:.40}"
        )


def read_vectors(value: Labelled, info: ValidationInfo) -> object:
    """`arms.vectors`, from lists, an array or a frame."""
    if isinstance(value, str):
        raise InputError(f"must be a list of arms, got {value!r:.60}; read a file in Python")
    is_pool = info.data.get("kind") == "pool"
    if is_pool and isinstance(value, Rows):
        return value
    shape = _shape(value)
    if is_pool and math.prod(shape) > MOST_IN_POOL:
        raise InputError(
            f"the pool has {math.prod(shape):,} numbers; the limit is {MOST_IN_POOL:,}: keep "
            "fewer arms, or fewer dimensions"
        )
    try:
        listed = listed_in_order(value, info)
    except InputError:
        if len(shape) == 2:
            _refuse_bad_entry(as_pandas(value, "it"))
        raise
    return Rows(np.array(listed)) if is_pool and len(shape) == 2 else listed
