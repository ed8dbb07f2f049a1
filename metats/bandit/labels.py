"""The one way in which labelled input is read. Any library's frame first becomes pandas'."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.errors import InputError, InputTypeError

Names = tuple[Hashable, ...]
Labelled = Any  # pandas objects are known by their attributes, so that it need not be imported


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def as_pandas(value: Labelled, name: str) -> Labelled:
    """A frame or a labelled array as pandas would hold it. Anything else is left alone."""
    if (
        value is None
        or isinstance(value, np.ndarray | list | tuple | Mapping | Number | str)
        or is_pandas(value)
    ):
        return value
    if hasattr(value, "coords") and hasattr(value, "dims"):  # xarray
        if value.ndim > 2 and value.dims[-1] in value.coords:
            return [as_pandas(each, name) for each in value]
        return value.to_pandas() if value.ndim in (1, 2) else value
    import narwhals  # only now, so that plain arrays never pay for either
    import pandas as pd

    frame = narwhals.from_native(value, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        raise InputTypeError(f"{name} is a lazy frame; collect it first")
    if not isinstance(frame, narwhals.DataFrame):
        return value
    found = pd.DataFrame({x: frame.get_column(x).to_numpy() for x in frame.columns})
    is_default = frame.columns == [f"column_{i}" for i in range(len(frame.columns))]
    return found.set_axis(range(found.shape[1]), axis=1) if is_default else found


def fields_of(row: Labelled) -> dict[str, ArrayLike]:
    """Those of a named tuple, without the index that DataFrame.itertuples adds."""
    return {name: value for name, value in row._asdict().items() if name != "Index"}


def _is_row(value: object) -> bool:
    is_vector = getattr(value, "ndim", 0) == 1 and (
        is_pandas(value) or hasattr(value, "coords")
    )
    return is_vector or isinstance(value, Mapping) or hasattr(value, "_asdict")


def as_labelled(value: Labelled, name: str) -> Labelled:
    """As `as_pandas`, and also for a dict, a named tuple, or a list of labelled rows."""
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):
        import pandas as pd

        entries = dict(value) if isinstance(value, Mapping) else fields_of(value)
        try:
            return (pd.DataFrame if any(map(np.ndim, entries.values())) else pd.Series)(entries)
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None
    if isinstance(value, list | tuple) and any(map(_is_row, value)):
        import pandas as pd

        names, rows = ordered_by_label(None, **{f"{name}[{i}]": x for i, x in enumerate(value)})
        return pd.DataFrame(validate.numbers(rows, name), columns=names)
    return as_pandas(value, name)


def labels_of(
    axis: Sequence[Hashable], names: Sequence[Hashable] | None = None
) -> list[Hashable] | None:
    """pandas' default labels are only positions, unless there are just such names."""
    labels = list(axis)
    is_default = labels == list(range(len(labels)))
    return None if is_default and not (names and set(names) <= set(labels)) else labels


def along(
    value: Labelled, axis: int, names: Sequence[Hashable] | None, name: str
) -> tuple[Labelled, Sequence[Hashable] | None]:
    """The value with one axis in the names' order. With no names, it supplies its labels."""
    value = as_labelled(value, name)
    if not is_pandas(value) or (labels := labels_of(value.axes[axis], names)) is None:
        return value, names
    if names is None or list(names) == labels:
        return value, labels if names is None else names
    if (
        set(labels) != set(names)
        or len(set(labels)) != len(labels)
        or len(labels) != len(names)
    ):
        raise InputError(f"{name} must be labelled {list(names)}, got {labels}")
    return value.take([labels.index(x) for x in names], axis=axis % value.ndim), names


def ordered_by_label(
    names: Sequence[Hashable] | None, **arguments: Labelled
) -> tuple[Sequence[Hashable] | None, list[ArrayLike]]:
    """The names, by default the first found, and each vector or covariance in that order."""
    values = []
    for argument, value in arguments.items():
        value = as_labelled(value, argument)
        if is_pandas(value) and value.ndim == 2 and value.shape[0] == value.shape[1]:
            rows, columns = (labels_of(axis, names) for axis in value.axes)
            if (rows is None) != (columns is None):  # a covariance's axes are in one order
                value = value.set_axis(rows or columns, axis=0).set_axis(
                    rows or columns, axis=1
                )
        for axis in reversed(range(value.ndim if is_pandas(value) else 0)):
            value, names = along(value, axis, names, argument)
        values.append(value)
    return names, values


def matched_by_row(table: Labelled, column: Labelled, name: str) -> Labelled:
    """An entry for each row of a frame: by label if both have the same, else in order."""
    if not is_pandas(column := as_pandas(column, name)):
        return column
    if not is_pandas(table := as_pandas(table, name)) or table.ndim != 2:
        return column
    ours, theirs = labels_of(table.index), labels_of(column.index)
    if not ours or not theirs or ours == theirs or set(ours) != set(theirs):
        return column
    return along(column, 0, ours, name)[0]
