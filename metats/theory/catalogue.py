"""Look a bound up by name."""

from metats.spelling import resolve
from metats.theory import derived, printed, repaired
from metats.theory.bound import Bound

READINGS = printed.READINGS | derived.READINGS | repaired.READINGS


def get_bound(name: str, reading: str | None = None) -> Bound:
    """Look up one of the paper's bounds, or one of the book's repairs.

    Parameters
    ----------
    name : str
        Such as "theorem-1" or "lemma-4-repaired". Case and punctuation are ignored.
    reading : str, optional
        Which form, where there are several. `docs/bounds.md` lists them.

    Returns
    -------
    Bound

    Raises
    ------
    ValueError
        If the name or the reading is unknown. The message suggests the nearest.

    Examples
    --------
    >>> import metats as mt
    >>> mt.get_bound("Lemma 6").needs
    ['n', 'theta', 'lambda_min']
    """
    readings = READINGS[resolve(name, READINGS, "bound")]
    return readings[resolve(reading, readings, "reading") if reading else next(iter(readings))]
