"""Every bound of the book, by name and reading."""

import pkgutil
from collections.abc import Iterable, Mapping
from importlib import import_module
from types import MappingProxyType

from metats.bounds.bound import Bound
from metats.support.errors import InputError
from metats.support.spelling import resolve
from metats.theorems import derived, repairs
from metats.theorems.theorem import Theorem

# These take a whole experiment, and not a value for each symbol.
ON_EXPERIMENTS = ("second-order", "lower", "prediction")

REPAIR_MODULES = tuple(
    import_module(module.name)
    for module in pkgutil.iter_modules(repairs.__path__, f"{repairs.__name__}.")
)


def _printed() -> list[Theorem]:
    """The paper's bounds in each reading, the derived one included."""
    return [
        Theorem(bound, name.replace("-", " ").capitalize(), reading)
        for name, readings in derived.READINGS.items()
        for reading, bound in readings.items()
    ]


def _indexed(theorems: Iterable[Theorem]) -> Mapping[str, Mapping[str, Theorem]]:
    found: dict[str, dict[str, Theorem]] = {}
    for theorem in theorems:
        readings = found.setdefault(theorem.name, {})
        if theorem.reading in readings:
            raise InputError(f"two bounds are named {theorem.name}, {theorem.reading}")
        readings[theorem.reading] = theorem
    for readings in found.values():
        for theorem in readings.values():
            theorem.place_in(found, ON_EXPERIMENTS)
    return MappingProxyType({name: MappingProxyType(x) for name, x in found.items()})


READINGS = _indexed([*_printed(), *(x for module in REPAIR_MODULES for x in module.THEOREMS)])


def get_bound(name: str, reading: str | None = None) -> Bound:
    """Look up one of the paper's bounds, or one of the book's repairs.

    Parameters
    ----------
    name : str
        Such as "theorem-1" or "lemma-4-repaired". Case and punctuation are ignored.
    reading : str, optional
        Which form, where there are several. The manual's page "Bounds" lists them.

    Returns
    -------
    Bound

    Raises
    ------
    ValueError
        If the name or the reading is unknown, or the bound needs `bound_on`.

    Examples
    --------
    >>> import metats as mt
    >>> mt.get_bound("Lemma 6").needs
    ['n', 'theta', 'lambda_min']
    """
    name = resolve(name, [*READINGS, *ON_EXPERIMENTS], "bound")
    if name in ON_EXPERIMENTS:
        raise InputError(
            f"{name} is computed from an experiment: use `metats bound {name} --on FILE`, "
            "or mt.bound_on"
        )
    readings = READINGS[name]
    return readings[resolve(reading, readings, "reading") if reading else next(iter(readings))]
