"""An experiment stores plain lists, so its labelled values must agree on their order."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from metats.bandit.labels import Labelled, as_labelled, is_pandas, labels_of
from metats.support.errors import InputError

# What each axis of a key's value runs over. A shorter value, such as a diagonal, has the first.
_AXES = {
    "meta_mean": ["features"],
    "true_mean": ["features"],
    "prior_offset": ["features"],
    "meta_cov": ["features", "features"],
    "task_cov": ["features", "features"],
    "weights": ["candidates"],
    "means": ["candidates", "features"],
    "covs": ["candidates", "features", "features"],
}


def _axes(key: str, listed: Labelled) -> Sequence[str | None]:
    if key != "vectors" and key not in _AXES:
        return []
    depth = np.ndim(listed)
    if key == "vectors":  # the arms themselves may come in any order
        return ["features" if axis == depth - 1 else None for axis in range(depth)]
    return _AXES[key][:depth]


def _labels(value: Labelled, key: str, first: int = 0) -> Iterator[tuple[int, Labelled]]:
    """Each labelled axis of a value: its number and its labels."""
    if hasattr(value, "coords"):  # xarray
        for axis, name in enumerate(value.dims, first):
            if name in value.coords:
                yield axis, value[name].values.tolist()
    elif isinstance(value, list | tuple) and not hasattr(value, "_asdict"):
        for row in value:
            if not isinstance(row, int | float):
                yield from _labels(row, key, first + 1)
    elif is_pandas(frame := as_labelled(value, key)):
        yield from enumerate(frame.axes, first)


@dataclass
class Order:
    """The labels of the features, and of a mixture's candidates, where any were given."""

    # Labels change no number, so they do not make two experiments unequal.
    labels: dict[str, list[Hashable]] = field(default_factory=dict, compare=False)

    def require(self, key: str, value: Labelled, listed: object) -> None:
        """Refuse a value in another order. The first one with labels sets the order."""
        axes = dict(enumerate(_axes(key, listed)))
        for axis, given in _labels(value, key):
            kind = axes.get(axis)
            labels = labels_of(given)
            if kind is None or labels is None:
                continue
            positions = list(range(len(labels)))
            is_shuffled = set(labels) == set(positions)
            known = self.labels.setdefault(kind, list(positions) if is_shuffled else labels)
            if labels != known:
                raise InputError(
                    f"give the {kind} in one order: the experiment has {known}, "
                    f"but this has {labels}"
                )

    def binding(self, kept: Iterable[tuple[str, object]]) -> "Order":
        """The part that still holds when only these keys keep their values."""
        kinds = {kind for key, listed in kept for kind in _axes(key, listed)}
        return Order({kind: x for kind, x in self.labels.items() if kind in kinds})
