"""Read contexts, matching labelled columns by name."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Number

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.bandit.labels import (
    Labelled,
    Names,
    as_labelled,
    as_pandas,
    fields_of,
    is_pandas,
    labels_of,
)
from metats.bandit.validate import Array
from metats.errors import InputError, InputTypeError

Row = Mapping[str, ArrayLike] | Mapping[Hashable, ArrayLike]
Contexts = ArrayLike | Row | Sequence[Row | ArrayLike]


def checked_names(names: Sequence[Hashable] | None, dim: int) -> Names | None:
    if names is None:
        return None
    if isinstance(names, str) or len(names) != dim or len(set(names)) != dim:
        raise InputError(f"feature_names must be {dim} distinct names, got {names!r}")
    return tuple(names)


def numeric_column(column: Labelled, label: str) -> Array:
    """A pandas column as floats. Text and categories are refused even if they would parse."""
    column = column.infer_objects()
    if column.dtype.kind not in "biuf":
        raise InputTypeError(f"{label} must be numeric, but has type {column.dtype}")
    return validate.numbers(column.to_numpy(dtype=float, na_value=np.nan), label)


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
            raise InputError(f"{name} must have width {self.dim}, got {width}")
        return array, names

    def read_stages(self, stages: Iterable[Contexts], is_elementwise: bool) -> list[Array]:
        """Each stage's arms. Columns that are not the features are taken as they come."""
        sets = [as_labelled(x, f"stages[{i}]") for i, x in enumerate(stages)]
        frames = {i: x for i, x in enumerate(sets) if is_pandas(x) and x.ndim == 2}
        columns = [
            x for frame in frames.values() if (x := labels_of(frame.columns, self.names))
        ]
        if self.names is None and columns and len(columns[0]) == self.dim:
            are_alike = all(set(x) == set(columns[0]) for x in columns)
            self.names = tuple(columns[0]) if are_alike else None
        names = set(self.names or ())
        for i, frame in frames.items():
            axes = [set(labels_of(axis, self.names) or ()) for axis in frame.axes]
            # A user's own Γ may need the further columns, but a product cannot use them.
            if names and (names in axes or (is_elementwise and names & axes[1])):
                sets[i] = self.read(frame, f"stages[{i}]")[0]
        return [validate.numbers(x, f"stages[{i}]") for i, x in enumerate(sets)]

    def _ordered(
        self, value: Labelled, names: Names | None, name: str
    ) -> tuple[Labelled, Names | None]:
        value = as_pandas(value, name)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = fields_of(value)
        if isinstance(value, Mapping) and any(map(is_pandas, value.values())):
            value = as_labelled(value, name)  # its columns are matched by their rows' labels
        if isinstance(value, list | tuple):
            if not value or isinstance(value[0], Number):
                return value, names
            rows = []
            for row in value:
                ordered, names = self._ordered(row, names, name)
                rows.append(ordered)
            return rows, names
        if not (is_pandas(value) or isinstance(value, Mapping)):
            return value, names
        is_frame = is_pandas(value) and value.ndim == 2
        if (
            is_frame
            and names
            and not set(names) <= set(value.columns)
            and set(names) <= set(labels_of(value.index) or ())
        ):
            value = value.T  # its features are its rows
        labels = labels_of(value.keys(), names) if is_pandas(value) else list(value)
        if labels is not None:
            names = names or tuple(labels)
            return self._by_name(value, labels, names, name), names
        return (
            self._by_name(value, list(value), tuple(value), name) if is_frame else value
        ), names

    @staticmethod
    def _by_name(value: Labelled, labels: list[Hashable], names: Names, name: str) -> Array:
        if missing := [label for label in names if label not in labels]:
            raise InputError(f"{name} lacks the columns {missing}; it has {labels}")
        if repeated := [label for label in names if labels.count(label) > 1]:
            raise InputError(f"{name} has more than one column named {repeated[0]!r}")
        read = numeric_column if hasattr(value, "columns") else validate.numbers
        return np.stack([read(value[n], f"{name} column {n!r}") for n in names], axis=-1)
