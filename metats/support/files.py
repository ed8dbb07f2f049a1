"""The one way in which metats writes. It replaces whole files, and deletes only its own."""

import errno
import hashlib
import itertools
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from metats.support.errors import InputError, RunError

_LOCK = ".metats-lock"


def expanded(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{path} starts with the home folder of an unknown user") from None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """A draft that replaces the file if the block succeeds. Its mode and symlinks are kept."""
    target = Path(os.path.realpath(expanded(path)))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"cannot write {path}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise IsADirectoryError(errno.EISDIR, f"cannot write {path}: it is not a regular file")
    draft = target.with_name(f".draft-{uuid.uuid4().hex}{target.suffix[:8]}")
    try:
        draft.touch(0o600 if target.exists() else 0o666)  # the file may be private
        yield draft
        if durable:
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_checked(path: Path, content: bytes, purpose: str) -> None:
    write(path, content + digest(purpose.encode() + content).encode())


def read_checked(path: Path, purpose: str) -> bytes | None:
    """What was written for this purpose; or None if it is missing, damaged or for another."""
    whole = path.read_bytes() if path.is_file() else b""
    content = whole[:-64]
    mark = whole[-64:]
    return content if digest(purpose.encode() + content).encode() == mark else None


@contextmanager
def locked(folder: Path, work: str, wait: float = 0) -> Iterator[None]:
    """Make the folder, and keep other writers out. The system frees a killed one's lock."""
    import filelock  # it brings in asyncio, which an online agent has no need of

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK, timeout=wait).acquire(poll_interval=0.002)
    except filelock.Timeout:
        raise InputError(f"another {work} is writing to {folder}; let it finish") from None
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in (errno.ENOLCK, errno.ENOTSUP):
            raise
        raise RunError(
            f"{folder} is on a drive that cannot lock files; write to a local one"
        ) from None
    with held:
        yield


class Owned:
    """The list, with checksums, of the files that we wrote in a folder."""

    def __init__(self, folder: Path, list_name: str) -> None:
        self._folder = folder
        self._list = folder / list_name
        try:
            listed = json.loads(self._list.read_bytes())["files"].items()
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            listed = []
        self.sums: dict[str, list[str]] = {
            name: sums
            for name, sums in listed
            if not PurePosixPath(name).is_absolute() and ".." not in PurePosixPath(name).parts
        }

    def is_intact(self, name: str) -> bool:
        path = self._folder / name
        return (
            name in self.sums
            and path.is_file()
            and digest(path.read_bytes()) in self.sums[name]
        )

    @property
    def is_finished(self) -> bool:
        """False if `publish` stopped midway, and so left old files among the new."""
        return all(len(sums) == 1 for sums in self.sums.values())

    def _save(self, sums: dict[str, list[str]]) -> None:
        write(self._list, json.dumps({"format": 1, "files": sums}, sort_keys=True).encode())
        self.sums = sums

    def _set_aside(self, path: Path) -> None:
        names = (
            path.with_name(f"{path.stem}.kept-{i}{path.suffix}") for i in itertools.count(1)
        )
        kept = next(x for x in names if not x.exists())
        shutil.copy2(path, kept)
        print(
            f"{path} was not as metats wrote it, so it is kept as {kept.name}", file=sys.stderr
        )

    def _put(self, name: str, content: bytes | Path) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and not self.is_intact(name):
            self._set_aside(path)
        with replacing(path, durable=isinstance(content, bytes)) as draft:
            if isinstance(content, bytes):
                draft.write_bytes(content)
            else:
                shutil.copy2(content, draft)

    def publish(
        self, contents: Mapping[str, bytes | Path], meanwhile: Mapping[str, bytes] | None = None
    ) -> None:
        """Make these our files. One that a reader has changed or made is never lost.

        The files named in `meanwhile` hold that text for as long as the others are a mix of
        old and new. The first of them is replaced first, and gets its real content last.
        """
        meanwhile = {name: x for name, x in (meanwhile or {}).items() if name in contents}
        new = {
            name: [digest(x if isinstance(x, bytes) else x.read_bytes())]
            for name, x in contents.items()
        }
        # Every version is listed first, so that a crash leaves no file of ours off the list.
        versions = {x: self.sums.get(x, []) + new.get(x, []) for x in self.sums | new}
        for name, text in meanwhile.items():
            versions[name].append(digest(text))
        self._save(versions)
        for name, text in meanwhile.items():
            self._put(name, text)
        for name, content in contents.items():
            if name not in meanwhile:
                self._put(name, content)
        for name in filter(self.is_intact, self.sums.keys() - new.keys()):
            (self._folder / name).unlink()
            with suppress(OSError):  # a folder that holds anything else stays
                (self._folder / name).parent.rmdir()
        for name in reversed(meanwhile):
            self._put(name, contents[name])
        self._save(new)
