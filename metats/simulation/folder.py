"""A results folder: it belongs to one experiment, and keeps finished blocks until the end."""

import json
import shutil
import tomllib
from collections.abc import Hashable, Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from metats import __version__
from metats.bandit.validate import Array
from metats.files import replacing
from metats.simulation.driver import Block
from metats.simulation.experiment import Experiment
from metats.simulation.run import RESULT_FORMAT

RESULT = "regret.nc"
REPORTS = ("summary.csv", "summary.tex", "regret.png", "regret.svg", "regret.pdf")


class Folder:
    """Refuses, on creation, a folder that holds any other experiment's work."""

    def __init__(self, path: Path, experiment: Experiment, rules_source: str) -> None:
        self.path, self._partial = path, path / ".partial"
        self._about = {
            "format": RESULT_FORMAT,
            "metats_version": __version__,
            "experiment": experiment.to_toml(),
            "rules": rules_source,
        }
        self._manifest = self._partial / "about.json"
        self.finished = self._read_result() if (path / RESULT).exists() else None
        if self.finished is not None:
            self._require_same(self.finished.attrs, experiment)
        elif self._manifest.exists():
            about = json.loads(self._manifest.read_text(encoding="utf-8"))
            self._require_same(about, experiment)
            if (version := about["metats_version"]) != __version__:
                self._refuse(f"an unfinished run of metats {version}")
        elif strangers := [x for x in REPORTS if (path / x).exists()]:
            self._refuse(f"a {strangers[0]} that this experiment did not write")

    def _refuse(self, contents: str) -> None:
        raise ValueError(f"{self.path} holds {contents}; choose another --out")

    def _read_result(self) -> xr.Dataset:
        try:
            return xr.load_dataset(self.path / RESULT, engine="netcdf4")
        except OSError:
            raise ValueError(
                f"{self.path / RESULT} is unreadable; choose another --out"
            ) from None

    def _require_same(self, about: Mapping[Hashable, object], experiment: Experiment) -> None:
        if about.get("format") != RESULT_FORMAT or "experiment" not in about:
            self._refuse("results in a format that this version of metats does not know")
        theirs = Experiment.from_dict(tomllib.loads(str(about["experiment"]))).model_dump()
        changed = [
            key for key, value in experiment.model_dump().items() if value != theirs[key]
        ]
        changed += ["sweep order"] * (list(theirs["sweep"]) != list(experiment.sweep))
        changed += ["rules"] * (about.get("rules", "") != self._about["rules"])
        if changed:
            self._refuse(f"a different experiment (it differs in {changed[0]})")

    def _file(self, block: Block) -> Path:
        return self._partial / f"{block.point}-{block.runs.start}-{block.runs.stop}.npy"

    def has(self, block: Block) -> bool:
        return self._manifest.exists() and self._file(block).exists()

    def keep(self, block: Block, regret: Array) -> None:
        # Written only now, so that a run that never began claims nothing.
        if not self._manifest.exists():
            self._partial.mkdir(exist_ok=True)
            with replacing(self._manifest) as draft:
                draft.write_text(json.dumps(self._about), encoding="utf-8")
        with replacing(self._file(block)) as draft:
            np.save(draft, regret.transpose(2, 0, 1))

    def kept(self, block: Block) -> Array:
        return np.load(self._file(block)).transpose(1, 2, 0)

    def finish(self, result: xr.Dataset) -> None:
        if self.finished is None:
            self.finished = result.assign_attrs(rules=self._about["rules"])
            with replacing(self.path / RESULT) as draft:
                self.finished.to_netcdf(draft, engine="netcdf4")
        shutil.rmtree(self._partial, ignore_errors=True)
