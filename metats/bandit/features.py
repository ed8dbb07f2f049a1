"""Read contexts, matching labelled columns by name."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Number

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.bandit.labels import (
    Labelled,
    Names,
    along,
    as_labelled,
    as_pandas,
    fields_of,
    first_names,
    is_pandas,
    labels_of,
    matched_by_row,
    places,
    row_labels,
)
from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError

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
        self.dim = dim
        self.names = names

    def read(self, value: Labelled, name: str) -> tuple[Array, Names | None]:
        """The contexts as floats, and the names to keep once the call has succeeded."""
        names = self.names
        if not isinstance(value, np.ndarray):
            value, names = _ordered(value, names, name)
        array = validate.numbers(value, name)
        if array.size and array.shape[-1:] != (self.dim,):
            width = array.shape[-1] if array.ndim else "a bare number"
            raise InputError(f"{name} must have width {self.dim}, got {width}")
        return array, names

    def read_pulls(self, context: Labelled, reward: Labelled) -> tuple[Array, Names | None]:
        """Rows [b r], each context with its own reward; and the names, as `read` gives them."""
        contexts, names = self.read(context, "context")
        if not isinstance(reward, float | np.ndarray):
            reward = matched_by_row(_upright(context, self.names), reward, "reward")
        rewards = validate.numbers(reward, "reward")
        if contexts.ndim > 2 or rewards.ndim > 1 or contexts.size != rewards.size * self.dim:
            raise InputError(
                f"each context needs one reward, got context of shape {contexts.shape} "
                f"and reward of shape {rewards.shape}"
            )
        rows = np.empty((rewards.size, self.dim + 1))
        rows[:, :-1] = contexts.reshape(-1, self.dim)
        rows[:, -1] = rewards
        return rows, names

    def read_stages(self, stages: Iterable[Contexts], is_elementwise: bool) -> list[Array]:
        """Each stage's arms. Columns that are not the features are taken as they come."""
        sets = [as_labelled(x, f"stages[{i}]") for i, x in enumerate(stages)]
        frames = {i: x for i, x in enumerate(sets) if is_pandas(x) and x.ndim == 2}
        columns = [
            x for frame in frames.values() if (x := labels_of(frame.columns, self.names))
        ]
        if self.names is None and columns and len(columns[0]) == self.dim:
            are_alike = all(set(x) == set(columns[0]) for x in columns)
            self.names = first_names(columns[0]) if are_alike else None
        names = set(self.names or ())
        for i, frame in frames.items():
            axes = [set(labels_of(axis, self.names) or ()) for axis in frame.axes]
            # A user's own Γ may need the further columns, but a product cannot use them.
            is_misplaced = self.names is not None and _is_misplaced(frame.columns, self.names)
            if names and (
                names in axes or is_misplaced or (is_elementwise and names & axes[1])
            ):
                sets[i] = self.read(frame, f"stages[{i}]")[0]
            elif is_elementwise and columns and axes[1] == set(columns[0]):
                sets[i] = along(frame, -1, columns[0], f"stages[{i}]")[0]
        return [validate.numbers(x, f"stages[{i}]") for i, x in enumerate(sets)]


def _is_misplaced(columns: Sequence[Hashable], names: Names) -> bool:
    """Whether there are d columns, of which one is a feature in another feature's place."""
    if len(columns) != len(names) or labels_of(columns, names) is None:
        return False
    return any(x in names and x != name for x, name in zip(columns, names, strict=True))


def _upright(value: Labelled, names: Names | None) -> Labelled:
    """A table whose features are its rows is turned."""
    if names and getattr(value, "ndim", 0) == 2 and row_labels(value) is not None:
        frame = as_pandas(value, "")
        is_in_rows = set(names) <= set(labels_of(frame.index) or ())
        if is_in_rows and not set(names) <= set(frame.columns):
            return value.T
    return value


def _ordered(value: Labelled, names: Names | None, name: str) -> tuple[Labelled, Names | None]:
    """One context or many, with the features in the names' order and any others left out."""
    value = as_pandas(_upright(value, names), name, names or ())
    if hasattr(value, "_asdict"):
        value = fields_of(value)
    if isinstance(value, Mapping):
        # A plain dict is read as it is, which is far quicker than through pandas.
        if row_labels(value) is None:
            names = names or first_names(list(value))
            return _by_name(value, names, name), names
        value = as_labelled(value, name)
    if isinstance(value, list | tuple) and value and not isinstance(value[0], Number):
        rows = []
        for row in value:
            ordered, names = _ordered(row, names, name)
            rows.append(ordered)
        return rows, names
    if not is_pandas(value):
        return value, names
    if (labels := labels_of(value.keys(), names)) is not None:
        names = names or first_names(labels)
        return _by_name(value, names, name), names
    return (_by_name(value, tuple(value), name) if value.ndim == 2 else value), names


def _by_name(value: Labelled, names: Names, name: str) -> Array:
    places(list(value.keys()), names, name, has_others=True)  # each name is there once
    read = numeric_column if hasattr(value, "columns") else validate.numbers
    return np.stack([read(value[x], f"{name} column {x!r}") for x in names], axis=-1)
