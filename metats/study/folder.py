"""A results folder: it belongs to one experiment, and keeps finished blocks until the end."""

import io
import json
import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import xarray as xr

from metats import __version__
from metats.simulation import replay
from metats.simulation.cutting import Block
from metats.simulation.experiment import Experiment
from metats.simulation.run import RESULT_FORMAT
from metats.simulation.user_code import UserCode
from metats.support import files
from metats.support.arrays import Array
from metats.support.errors import InputError, RunError

RESULT = "regret.nc"
_SIGNS_OF_A_RESULT = ("summary.csv", "regret.png", "regret.svg")
_WORKING_FILE = re.compile(r"about\.json|\d+-\d+-\d+\.npy|\.draft-.*")


def _checksum(result: xr.Dataset) -> str:
    return files.digest(np.ascontiguousarray(result["regret"], dtype="<f8").tobytes())


def _write_netcdf(result: xr.Dataset, path: Path) -> None:
    # NetCDF composes the accents in a name, and would not find the one that we gave.
    composed = {x: unicodedata.normalize("NFC", str(x)) for x in result.dims}
    renamed = result.rename({x: y for x, y in composed.items() if x != y})
    try:
        with files.replacing(path) as draft:
            try:
                renamed.to_netcdf(draft, engine="netcdf4")
            except (OSError, RuntimeError):
                # NetCDF calls a full disk "HDF error". A plain write gets the system's reason.
                with draft.open("ab") as file:
                    file.write(bytes(2**20))
                raise
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RunError(f"cannot write {path}: {cause}") from error


class Folder:
    """Refuses, on creation, a folder that holds any other experiment's work. Lock it first."""

    def __init__(self, path: Path, experiment: Experiment, rules_source: str) -> None:
        self.path = path
        self._partial = path / ".partial"
        self._about = {
            "format": RESULT_FORMAT,
            "metats_version": __version__,
            "numpy_version": np.__version__,
            "experiment": experiment.to_toml(),
            "rules": rules_source,
        }
        self._manifest = self._partial / "about.json"
        self._is_claimed = False
        self._digests: dict[int, str] = {}
        self._owned = files.Owned(path, ".metats-files")
        self.finished = self._read_result() if (path / RESULT).exists() else None
        if self.finished is not None:
            self._require_same(self.finished.attrs, experiment)
        elif about := self._read_manifest():
            self._require_same(about, experiment)
        elif strangers := [x for x in _SIGNS_OF_A_RESULT if (path / x).exists()]:
            self._refuse(f"a {strangers[0]} that this experiment did not write")

    def _refuse(self, contents: str) -> None:
        raise InputError(f"{self.path} holds {contents}; choose another --out")

    def _read_manifest(self) -> Mapping[Hashable, object] | None:
        """A damaged one loses nothing, since each block's checksum says whose it is."""
        try:
            about = json.loads(self._manifest.read_bytes())
            Experiment.from_text(about["experiment"])
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None
        return about

    def _read_result(self) -> xr.Dataset:
        damaged = f"{self.path / RESULT} is damaged; move it away, or choose another --out"
        try:
            result = xr.load_dataset(self.path / RESULT, engine="netcdf4")
        except (OSError, RuntimeError, ValueError):
            raise InputError(damaged) from None
        if "sha256" in result.attrs and result.attrs["sha256"] != _checksum(result):
            raise InputError(damaged)
        return result

    def _require_same(self, about: Mapping[Hashable, object], experiment: Experiment) -> None:
        if about.get("format") != RESULT_FORMAT or "experiment" not in about:
            self._refuse("results in a format that this version of metats does not know")
        theirs = Experiment.from_text(str(about["experiment"])).model_dump()
        changed = [
            key for key, value in experiment.model_dump().items() if value != theirs[key]
        ]
        if list(theirs["sweep"]) != list(experiment.sweep):
            changed.append("sweep order")
        if about.get("rules", "") != self._about["rules"]:
            changed.append("rules")
        if changed:
            self._refuse(f"a different experiment (it differs in {changed[0]})")

    def _saved(self, block: Block) -> Array | None:
        """Its regret as (run, task, agent), from the result if there is one."""
        if self.finished is None:
            return self.kept(block)
        regret = self.finished["regret"].values
        by_point = regret.reshape(-1, *regret.shape[-3:])
        runs = slice(block.runs.start, block.runs.stop)
        return np.moveaxis(by_point[block.point, :, runs, : block.experiment.tasks], 0, -1)

    def require_current(self, blocks: Sequence[Block], own: UserCode) -> None:
        """Refuse saved numbers that the code, as it now is, would not give."""
        version = (
            __version__ if self.finished is None else self.finished.attrs.get("metats_version")
        )
        if version == __version__ and not own.is_any:
            return
        firsts: dict[int, Block] = {}
        saved: dict[int, Array] = {}
        for block in blocks:
            if block.point not in saved and (regret := self._saved(block)) is not None:
                firsts[block.point] = block
                saved[block.point] = regret
        sample = replay.sample_of(list(firsts.values()))
        now = replay.regrets(sample, own)
        if replay.agree(now, [saved[x.point][: len(x.runs)] for x in sample]):
            return
        if not replay.agree(now, replay.regrets(sample, own)):
            self._refuse(f"numbers that cannot be checked: {replay.UNREPEATABLE}")
        if version != __version__:
            self._refuse(f"numbers from metats {version} that this version does not repeat")
        self._refuse(
            "numbers that your code no longer gives (has a file that it reads changed?)"
        )

    def _file(self, block: Block) -> tuple[Path, str]:
        """Its path, and all that its numbers depend on."""
        name = f"{block.point}-{block.runs.start}-{block.runs.stop}.npy"
        if block.point not in self._digests:  # once, since a pool of arms may be large
            whole = self._about | {"experiment": block.experiment.model_dump(mode="json")}
            self._digests[block.point] = files.digest(
                json.dumps(whole, sort_keys=True).encode()
            )
        return self._partial / name, f"{self._digests[block.point]} {name}"

    def keep(self, block: Block, regret: Array) -> None:
        if not self._is_claimed:  # only now, so that a run that never began claims nothing
            self._partial.mkdir(exist_ok=True)
            files.write(self._manifest, json.dumps(self._about).encode())
            self._is_claimed = True
        np.save(content := io.BytesIO(), regret)
        path, purpose = self._file(block)
        files.write_checked(path, content.getvalue(), purpose)

    def kept(self, block: Block) -> Array | None:
        """None if it is missing or damaged, or was made by another version."""
        content = files.read_checked(*self._file(block))
        return None if content is None else np.load(io.BytesIO(content))

    def finish(self, result: xr.Dataset) -> None:
        if self.finished is None:
            self.finished = result.assign_attrs(
                rules=self._about["rules"], sha256=_checksum(result)
            )
            _write_netcdf(self.finished, self.path / RESULT)
        for path in self._partial.glob("*"):
            if _WORKING_FILE.fullmatch(path.name):
                path.unlink()
        with suppress(OSError):  # it stays if it holds anything else
            self._partial.rmdir()

    def publish(self, reports: Mapping[str, bytes]) -> None:
        self._owned.publish(reports)
