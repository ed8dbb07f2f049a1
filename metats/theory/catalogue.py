"""Look a bound up by name."""

from metats.spelling import resolve
from metats.theory import printed, repaired
from metats.theory.bound import Bound

READINGS = printed.READINGS | repaired.READINGS


def get_bound(name: str, reading: str | None = None) -> Bound:
    """A printed or repaired bound, such as "theorem-1", in its first or the named reading."""
    readings = READINGS[resolve(name, READINGS, "bound")]
    return readings[resolve(reading, readings, "reading") if reading else next(iter(readings))]
