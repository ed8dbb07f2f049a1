"""Find the book's chapters."""

import re
from dataclasses import dataclass
from pathlib import Path

from metats.errors import RunError
from metats.shipped import ROOT
from metats.spelling import resolve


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

    def is_tagged(self, tag: str) -> bool:
        """Whether one of its cells is."""
        return bool(re.search(rf'(?m)^# %% .*"{tag}"', self.path.read_text(encoding="utf-8")))

    @property
    def takes_changes(self) -> bool:
        """Whether it has the parameters `changes` and `seed`."""
        return bool(re.search(r"(?m)^changes = ", self.path.read_text(encoding="utf-8")))


class BuildError(RunError):
    """The book could not be built. The message says where it stopped."""


def chapters(root: Path = ROOT) -> list[Chapter]:
    return [
        Chapter(path) for path in sorted((root.resolve() / "notebooks").glob("[0-9]*-*.py"))
    ]


def chapter_named(name: str, known: list[Chapter]) -> Chapter:
    by_name = {chapter.name: chapter for chapter in known}
    return by_name[resolve(Path(name).stem.lstrip("0123456789-"), by_name, "chapter")]
