"""Read logged rows from a DataFrame, and refuse those that cannot be fitted."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from metats.bandit.features import numeric_column
from metats.bandit.labels import Labelled, as_pandas
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError, InputTypeError

MOST_FEATURES = 50


def _column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    if (count := list(frame.columns).count(name)) != 1:
        fault = "is repeated" if count else f"is not among {list(frame.columns)}"
        raise InputError(f"column {name!r} {fault}")
    missing = frame[name].isna().to_numpy()
    if missing.any():
        raise InputError(
            f"column {name!r} has {missing.sum():,} missing values, the first in row "
            f"{frame.index[missing.argmax()]}; drop or fill them"
        )
    return frame[name]


def _refuse_collinear(triangle: Array, names: Sequence[Hashable]) -> None:
    lengths = np.linalg.norm(triangle, axis=0)
    for j, name in enumerate(names):
        if lengths[j] == 0:
            raise InputError(f"column {name!r} is all zeros, so it is collinear with any other")
        if abs(triangle[j, j]) <= 1e-9 * lengths[j]:
            shares = (
                np.linalg.solve(triangle[:j, :j], triangle[:j, j]) * lengths[:j] / lengths[j]
            )
            others = [names[i] for i in np.flatnonzero(abs(shares) > 1e-6).tolist()]
            raise InputError(f"column {name!r} is collinear with {others}; drop one of them")


def read_logs(
    frame: Labelled, task: Hashable, reward: Hashable, features: Sequence[Hashable]
) -> tuple[Array, Integers, Array]:
    """Rows [b r] sorted by task, where each task starts, and the R of their QR factors."""
    frame = as_pandas(frame, "frame", [task, reward, *features])
    if not isinstance(frame, pd.DataFrame):
        raise InputTypeError(f"frame must be a DataFrame, got {type(frame).__name__}")
    if not 0 < len(features) <= MOST_FEATURES:
        raise InputError(
            f"features must name 1 to {MOST_FEATURES} columns, got {len(features)}"
        )
    if len({reward, *features}) <= len(features):
        raise InputError(f"features and reward must be distinct columns: {[*features, reward]}")
    codes, labels = pd.factorize(_column(frame, task))
    columns = [numeric_column(_column(frame, x), f"column {x!r}") for x in [*features, reward]]
    if len(labels) <= len(features):
        raise InputError(
            f"too few tasks: column {task!r} has {len(labels)}, and a covariance of "
            f"{len(features)} features needs at least {len(features) + 1}"
        )
    rows = np.column_stack(columns)[np.argsort(codes, kind="stable")]
    triangle = np.asarray(np.linalg.qr(rows, mode="r"))
    _refuse_collinear(triangle, features)
    return rows, np.append(0, np.cumsum(np.bincount(codes))), triangle
