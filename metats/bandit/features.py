"""Read contexts, matching labelled columns by name."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.bandit.validate import Array

Names = tuple[Hashable, ...]
Row = Mapping[str, ArrayLike] | Mapping[Hashable, ArrayLike]
Contexts = ArrayLike | Row | Sequence[Row | ArrayLike]
Labelled = Any  # pandas objects are known by their attributes, so that it need not be imported


def checked_names(names: Sequence[Hashable] | None, dim: int) -> Names | None:
    if names is None:
        return None
    if isinstance(names, str) or len(names) != dim or len(set(names)) != dim:
        raise ValueError(f"feature_names must be {dim} distinct names, got {names!r}")
    return tuple(names)


def numeric_column(column: Labelled, label: str) -> Array:
    """A pandas column as floats. Text and categories are refused even if they would parse."""
    column = column.infer_objects()
    if column.dtype.kind not in "biuf":
        raise TypeError(f"{label} must be numeric, but has type {column.dtype}")
    return validate.numbers(column.to_numpy(dtype=float, na_value=np.nan), label)


def _labels(value: Labelled, names: Names | None = None) -> list[Hashable] | None:
    if isinstance(value, Mapping):
        return list(value)
    if not hasattr(value, "iloc"):
        return None
    labels = list(value.keys())
    # pandas' default labels are positions, unless the model has just such names.
    is_default = labels == list(range(len(labels)))
    return None if is_default and not (names and set(names) <= set(labels)) else labels


def ordered_by_label(
    names: Sequence[Hashable] | None, **arguments: Labelled
) -> tuple[Sequence[Hashable] | None, list[ArrayLike]]:
    """The names, by default the first labels found, and the arguments in that order."""
    values = []
    for argument, value in arguments.items():
        if hasattr(value, "iloc") and (labels := _labels(value, tuple(names or ()))):
            names = labels if names is None else names
            if any(set(axis) != set(names) for axis in value.axes):
                raise ValueError(f"{argument} must be labelled {list(names)}, got {labels}")
            value = value.loc[(list(names),) * value.ndim]
        values.append(value)
    return names, values


class Features:
    """The width and names of a context, shared by an agent and its tasks.

    With no names given, the first labelled contexts that are accepted supply them, so that
    a later frame in another order is still matched.
    """

    def __init__(self, dim: int, names: Names | None) -> None:
        self.dim, self.names = dim, names

    def read(self, value: Labelled, name: str) -> tuple[Array, Names | None]:
        """The contexts as floats, and the names to keep once the call has succeeded."""
        names = self.names
        if not isinstance(value, np.ndarray):
            value, names = self._ordered(value, names, name)
        array = validate.numbers(value, name)
        if array.size and array.shape[-1:] != (self.dim,):
            width = array.shape[-1] if array.ndim else "a bare number"
            raise ValueError(f"{name} must have width {self.dim}, got {width}")
        return array, names

    def _ordered(
        self, value: Labelled, names: Names | None, name: str
    ) -> tuple[Labelled, Names | None]:
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = value._asdict()
            value.pop("Index", None)  # DataFrame.itertuples adds it
        if isinstance(value, list | tuple):
            if not value or isinstance(value[0], Number):
                return value, names
            rows = []
            for row in value:
                ordered, names = self._ordered(row, names, name)
                rows.append(ordered)
            return rows, names
        if (labels := _labels(value, names)) is not None:
            names = names or tuple(labels)
            return self._by_name(value, labels, names, name), names
        if hasattr(value, "columns") and hasattr(value, "iloc"):
            return self._by_name(value, list(value), tuple(value), name), names
        return value, names

    @staticmethod
    def _by_name(value: Labelled, labels: list[Hashable], names: Names, name: str) -> Array:
        if missing := [label for label in names if label not in labels]:
            raise ValueError(f"{name} lacks the columns {missing}; it has {labels}")
        if repeated := [label for label in names if labels.count(label) > 1]:
            raise ValueError(f"{name} has more than one column named {repeated[0]!r}")
        read = numeric_column if hasattr(value, "columns") else validate.numbers
        return np.stack([read(value[n], f"{name} column {n!r}") for n in names], axis=-1)
