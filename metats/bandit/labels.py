"""The one way in which labelled input is read. Any library's frame first becomes pandas'."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import zip_longest
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.support.errors import InputError, InputTypeError

Names = tuple[Hashable, ...]
Labelled = Any  # pandas objects are known by their attributes, so that it need not be imported


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def as_pandas(value: Labelled, name: str, wanted: Sequence[Hashable] = ()) -> Labelled:
    """A frame or a labelled array as pandas would hold it. Anything else is left alone.

    A frame that has all the `wanted` columns may lose its others, which need no converting.
    """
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
    has_wanted = bool(wanted) and set(wanted) <= set(frame.columns)
    kept = [x for x in frame.columns if not has_wanted or x in wanted]
    arrays = {x: frame.get_column(x).to_numpy() for x in kept}
    # A column of arrays or records has a second axis, which pandas would refuse.
    found = pd.DataFrame({x: a if a.ndim == 1 else list(a) for x, a in arrays.items()})
    is_default = not has_wanted and kept == [f"column_{i}" for i in range(len(frame.columns))]
    return found.set_axis(range(found.shape[1]), axis=1) if is_default else found


def fields_of(row: Labelled) -> dict[Hashable, ArrayLike]:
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
        entries = _with_rows_matched(entries, name)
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


def first_names(labels: Sequence[Hashable]) -> Names:
    """The names that labels give to unnamed features. Shuffled positions stay positions."""
    positions = tuple(range(len(labels)))
    return positions if set(labels) == set(positions) else tuple(labels)


def places(
    labels: Sequence[Hashable],
    names: Sequence[Hashable],
    name: str,
    *,
    has_others: bool = False,
) -> list[int]:
    """Where each name is among the labels. `has_others` allows labels that are no names."""
    labels = list(labels)
    if not has_others and (set(labels) != set(names) or len(labels) != len(names)):
        raise InputError(f"{name} must be labelled {list(names)}, got {labels}")
    if missing := [x for x in names if x not in labels]:
        raise InputError(f"{name} lacks the columns {missing}; it has {labels}")
    if repeated := [x for x in names if labels.count(x) > 1]:
        raise InputError(f"{name} has more than one column named {repeated[0]!r}")
    return [labels.index(x) for x in names]


def along(
    value: Labelled, axis: int, names: Sequence[Hashable] | None, name: str
) -> tuple[Labelled, Sequence[Hashable] | None]:
    """The value with one axis in the names' order. With no names, it supplies its labels."""
    value = as_labelled(value, name)
    if not is_pandas(value) or (labels := labels_of(value.axes[axis], names)) is None:
        return value, names
    if names is None or list(names) == labels:
        return value, labels if names is None else names
    return value.take(places(labels, names, name), axis=axis % value.ndim), names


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


def row_labels(value: Labelled) -> Labelled:
    """The pandas index of its rows, or None. Those of a Polars frame have only positions."""
    if isinstance(value, np.ndarray | float):
        return None
    if is_pandas(value):
        return value.index
    if hasattr(value, "_asdict"):
        value = fields_of(value)
    if isinstance(value, Mapping):
        return next((x for x in map(row_labels, value.values()) if x is not None), None)
    if hasattr(value, "indexes") and value.ndim:  # xarray
        return value.indexes.get(value.dims[0])
    return None


def in_row_order(rows: Labelled, column: Labelled, name: str) -> Labelled:
    """The column's entries in the order of these row labels.

    Equal sets of labels are aligned, even pandas' default ones, since sorting moves those too.
    Other entries are taken in order, unless that would part a label from its namesake.
    """
    own = row_labels(column)
    column = as_pandas(column, name)
    if rows is None or own is None or not is_pandas(column) or own.equals(rows):
        return column
    place_of = {label: place for place, label in enumerate(own)}
    if len(rows) == len(own) == len(place_of) and set(rows) == place_of.keys():
        return column.take([place_of[label] for label in rows])
    shared = place_of.keys() & set(rows)
    for ours, theirs in zip_longest(rows, own, fillvalue=object()):
        if (ours in shared or theirs in shared) and ours != theirs:
            label = ours if ours in shared else theirs
            raise InputError(
                f"{name} cannot be matched to the rows: the label {label!r} is in another "
                "place, and the labels differ or repeat; give both the same index, or pass "
                "plain values to pair them in order"
            )
    return column


def _with_rows_matched(
    columns: dict[Hashable, Labelled], name: str
) -> dict[Hashable, Labelled]:
    """A dict's columns in the row order of its first labelled one. pandas would sort them."""
    rows = row_labels(columns)
    matched = dict(columns)
    for key, column in columns.items():
        if row_labels(column) is not None and np.ndim(column):
            matched[key] = in_row_order(rows, column, f"{name} column {key!r}")
            if not matched[key].index.equals(rows):
                raise InputError(f"{name} column {key!r} has other row labels than the first")
    return matched


def matched_by_row(table: Labelled, column: Labelled, name: str) -> Labelled:
    """An entry for each row of a table, as `in_row_order` gives them."""
    is_one_row = getattr(table, "ndim", 2) != 2
    return in_row_order(None if is_one_row else row_labels(table), column, name)
