"""Whether the paper's experiments are being run as published, and if not, how they differ."""

import itertools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from metats.simulation.changes import Changes, read_changes
from metats.simulation.experiment import Experiment
from metats.support.errors import InputError
from metats.support.shipped import ROOT

# The files in paper/experiments as they are published. A test holds the two together.
PUBLISHED = Path(__file__).with_name("published.json")

_FIGURES = ("figure-2a", "figure-2b", "figure-2c", "figure-2d", "figure-3")
_FIXED = ("agents", "format", "runs_per_prior", "sweep")  # the chapters' tables rely on these
_MOST_CHANGES = 10

Typed = str | Iterable[str] | Mapping[str, object]


def _fields(data: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in data.items():
        path = prefix + key
        found |= _fields(value, f"{path}.") if isinstance(value, dict) else {path: value}
    return found


def _written(changes: Mapping[str, object]) -> str:
    def short(value: object) -> str:
        text = json.dumps(value, ensure_ascii=False, default=str).replace("`", "'")
        return text if len(text) <= 40 else f"{text[:39]}…"

    return ", ".join(f"`{path.replace('`', '')} = {short(x)}`" for path, x in changes.items())


def _require_fit(name: str, experiment: Experiment) -> None:
    if name == "figure-3" and (experiment.shift is None or experiment.shift.after is None):
        raise InputError("the chapter on Figure 3 needs one move of the mean, at shift.after")


def _with_most_of(
    name: str, experiment: Experiment, changes: Changes
) -> tuple[Experiment, dict[str, str]]:
    """The experiment with as many changes as it can take, and why it cannot take the others."""
    _require_fit(name, experiment)
    refused = {path: "the chapter sweeps it" for path in changes if path in experiment.sweep}
    paths = [path for path in changes if path not in refused]
    why = {}
    for size in range(len(paths), 0, -1):
        for kept in itertools.combinations(paths, size):
            try:
                found = experiment.replace({path: changes[path] for path in kept})
                _require_fit(name, found)
            except ValueError as error:
                why[frozenset(kept)] = str(error)
            else:
                rest = [path for path in paths if path not in kept]
                return found, refused | {x: why[frozenset([*kept, x])] for x in rest}
    return experiment, refused | {x: why[frozenset([x])] for x in paths}


class Variant:
    """The book's experiments after a reader's changes, whether typed or made in the files."""

    def __init__(self, changes: Typed = "", seed: int | None = None, root: Path = ROOT) -> None:
        self.changes = read_changes(changes or "")
        if seed is not None:
            if "seed" in self.changes:
                raise InputError("the seed is set twice")
            self.changes["seed"] = seed
        if fixed := [path for path in self.changes if path.partition(".")[0] in _FIXED]:
            raise InputError(f"the chapters rely on {fixed[0]}; change it with `metats run`")
        if len(self.changes) > _MOST_CHANGES:
            raise InputError(f"set at most {_MOST_CHANGES} fields; for more, edit the files")
        published = json.loads(PUBLISHED.read_text(encoding="utf-8"))
        self.published = {name: Experiment.from_dict(x) for name, x in published.items()}
        paths = sorted(root.glob("paper/experiments/*.toml"))
        self.files = {path.stem: path for path in paths}
        self._read = {x.stem: Experiment.from_toml(x) for x in paths if x.stem in published}
        self._changed = {
            name: _with_most_of(name, self._read[name], self.changes)
            for name in _FIGURES
            if name in self._read
        }
        for path in self.changes:
            reasons = [refused.get(path) for _, refused in self._changed.values()]
            if all(reasons):
                raise InputError(
                    f"no experiment can take this {path}: {next(iter(reasons), '')}"
                )

    def experiment(self, name: str) -> Experiment:
        if name in self._changed:
            return self._changed[name][0]
        return self._read.get(name) or Experiment.from_toml(self.files[name])

    def is_changed(self, name: str) -> bool:
        """Whether the book has published this experiment, and it now differs."""
        return name in self._read and self.experiment(name) != self.published[name]

    def _edits(self, name: str) -> dict[str, object]:
        now, then = (
            _fields(x[name].model_dump(mode="json")) for x in (self._read, self.published)
        )
        return {x: now.get(x) for x in now | then if now.get(x) != then.get(x)}

    @property
    def description(self) -> str:
        """What differs, as Markdown. It is empty for the published experiments."""
        said = []
        if any(self._changed[name][0] != self._read[name] for name in self._changed):
            said.append(
                f"The chapters on Figures 2 and 3 were run with {_written(self.changes)}."
            )
            said += [
                f"`{name}.toml` keeps its own `{path}` ({why.replace('`', '')})."
                for name, (_, refused) in self._changed.items()
                for path, why in refused.items()
            ]
        edited = {name: edits for name in self._read if (edits := self._edits(name))}
        said += [f"`{name}.toml` was edited: {_written(x)}." for name, x in edited.items()]
        return " ".join(said)
