"""The book's chapters and other sources, and the settings of a build."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from metats.support.errors import RunError
from metats.support.shipped import ROOT
from metats.support.spelling import resolve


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

    @property
    def reads_the_book(self) -> bool:
        """Whether it has the parameter `book_folder`, and so needs the others' results."""
        return bool(re.search(r"(?m)^book_folder = ", self.path.read_text(encoding="utf-8")))


class Settings(NamedTuple):
    """What the reader asked of a build. `variant` describes it, unless it is the paper's."""

    profile: str
    changes: Sequence[str] = ()
    seed: int | None = None
    variant: str = ""

    def parameters(self, chapter: Chapter) -> dict[str, object]:
        given = {"changes": list(self.changes) or None, "seed": self.seed}
        own = {x: e for x, e in given.items() if e is not None and chapter.takes_changes}
        return {"profile": self.profile, **own}

    def deciding(self, chapter: Chapter) -> dict[str, object]:
        """What must be as before for a chapter to be kept. Profiles may mix, and then show."""
        return self.parameters(chapter) | {"profile": None, "variant": self.variant}


class BuildError(RunError):
    """The book could not be built. The message says where it stopped."""


def chapters(root: Path = ROOT) -> list[Chapter]:
    return [
        Chapter(path) for path in sorted((root.resolve() / "notebooks").glob("[0-9]*-*.py"))
    ]


def files_in(folder: Path, pattern: str = "**/*") -> dict[str, bytes]:
    """The files by their relative paths, without the hidden ones that editors leave."""
    found = {}
    for path in sorted(folder.glob(pattern)):
        name = path.relative_to(folder)
        is_hidden = any(part.startswith((".", "__pycache__")) for part in name.parts)
        if path.is_file() and not is_hidden:
            found[name.as_posix()] = path.read_bytes()
    return found


def chapter_named(name: str, known: list[Chapter]) -> Chapter:
    by_name = {chapter.name: chapter for chapter in known}
    return by_name[resolve(Path(name).stem.lstrip("0123456789-"), by_name, "chapter")]
