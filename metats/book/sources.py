"""Find the book's sources, in a checkout or in an installed wheel."""

from dataclasses import dataclass
from pathlib import Path

from metats.spelling import resolve

# A checkout has no such folder: the wheel is given it when it is built.
_PACKAGED = Path(__file__).parent / "shipped"
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2]
PROFILES = ("full", "quick")


@dataclass(frozen=True)
class Chapter:
    """The notebook 34-lemma-4.py is the chapter "lemma-4" of part 3."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem.partition("-")[2]

    @property
    def part(self) -> str:
        return self.path.stem[0]


def chapters(root: Path = ROOT) -> list[Chapter]:
    return [
        Chapter(path) for path in sorted((root.resolve() / "notebooks").glob("[0-9]*-*.py"))
    ]


def chapter_named(name: str, known: list[Chapter]) -> Chapter:
    by_name = {chapter.name: chapter for chapter in known}
    return by_name[resolve(Path(name).stem.lstrip("0123456789-"), by_name, "chapter")]
