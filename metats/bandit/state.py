"""Helpers for the classes' `to_state` and `from_state`, which give and take plain JSON."""

from typing import Any

import numpy as np

from metats.bandit.features import checked_names
from metats.bandit.labels import Names
from metats.support.arrays import Array
from metats.support.errors import InputError

State = dict[str, Any]  # whatever a file holds; `from_state` checks it


def finite_logs(values: Array) -> list[float | None]:
    return [None if x == -np.inf else x for x in values.tolist()]  # JSON has no infinity


def read_array(state: State, key: str, shape: tuple[int, ...] | None = None) -> Array:
    """Compiled code trusts shapes, so each is checked here."""
    array = np.array(state[key], dtype=float)  # null reads as NaN
    if key == "log_weights":
        array[np.isnan(array)] = -np.inf
    finite = np.isfinite(array.max() if key == "log_weights" else array).all()
    if not finite or not array.size or shape not in (None, array.shape):
        raise InputError(f"{key} is not a finite array of the right shape")
    return array


def read_names(state: State, dim: int) -> Names | None:
    saved = state.get("names")  # early files have none on a Gaussian inside another object
    names = saved and [tuple(x) if isinstance(x, list) else x for x in saved]
    return checked_names(names, dim)
