"""Read contexts, matching labelled columns by name."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from metats.bandit import validate
from metats.bandit.validate import Array

Names = tuple[Hashable, ...]


def checked_names(names: Sequence[Hashable] | None, dim: int) -> Names | None:
    if names is None:
        return None
    if isinstance(names, str) or len(names) != dim or len(set(names)) != dim:
        raise ValueError(f"feature_names must be {dim} distinct names, got {names!r}")
    return tuple(names)


def numeric_column(column: Any, label: str) -> Array:
    """A pandas column as floats. Text and categories are refused even if they would parse."""
    column = column.infer_objects()
    if column.dtype.kind not in "biuf":
        raise TypeError(f"{label} must be numeric, but has type {column.dtype}")
    return validate.numbers(column.to_numpy(dtype=float, na_value=np.nan), label)


def _labels(value: Any) -> list[Hashable] | None:
    if not isinstance(value, Mapping) and not hasattr(value, "iloc"):
        return None
    labels = list(value.keys())
    # pandas' default labels are positions, not names.
    return None if labels == list(range(len(labels))) and hasattr(value, "iloc") else labels


class Features:
    """The width and names of a context, shared by an agent and its tasks.

    With no names given, the first labelled contexts that are accepted supply them, so that
    a later frame in another order is still matched.
    """

    def __init__(self, dim: int, names: Names | None) -> None:
        self.dim, self.names = dim, names

    def read(self, value: Any, name: str) -> tuple[Array, Names | None]:
        """The contexts as floats, and the names to keep once the call has succeeded."""
        names = self.names
        if (labels := _labels(value)) is not None:
            names = names or tuple(labels)
            value = self._by_name(value, labels, names, name)
        elif hasattr(value, "columns") and hasattr(value, "iloc"):
            value = self._by_name(value, list(value), tuple(value), name)
        array = validate.numbers(value, name)
        if array.size and array.shape[-1:] != (self.dim,):
            width = array.shape[-1] if array.ndim else "a bare number"
            raise ValueError(f"{name} must have width {self.dim}, got {width}")
        return array, names

    @staticmethod
    def _by_name(value: Any, labels: list[Hashable], names: Names, name: str) -> Array:
        if missing := [label for label in names if label not in labels]:
            raise ValueError(f"{name} lacks the columns {missing}; it has {labels}")
        if repeated := [label for label in names if labels.count(label) > 1]:
            raise ValueError(f"{name} has more than one column named {repeated[0]!r}")
        read = numeric_column if hasattr(value, "columns") else validate.numbers
        return np.stack([read(value[n], f"{name} column {n!r}") for n in names], axis=-1)
