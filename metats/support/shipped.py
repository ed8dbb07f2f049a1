"""Where the book's sources are, in a checkout or in an installed wheel."""

from pathlib import Path

# A checkout has no such folder: the wheel is given it when it is built.
_PACKAGED = Path(__file__).parents[1] / "book" / "shipped"
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2]
PROFILES = ("full", "quick")
