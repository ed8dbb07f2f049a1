"""Look a bound up by name."""

from metats.bounds.bound import Bound
from metats.support.errors import InputError
from metats.support.spelling import resolve
from metats.theorems import derived, printed, repaired

READINGS = printed.READINGS | derived.READINGS | repaired.READINGS
# These take a whole experiment, and not a value for each symbol.
ON_EXPERIMENTS = ("second-order", "lower", "prediction")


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
