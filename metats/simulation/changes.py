"""Changes to an experiment as people type them: KEY=VALUE."""

import tomllib
from collections.abc import Iterable, Mapping

from metats.errors import InputError
from metats.simulation.experiment import Experiment, field_path

Changes = dict[str, object]


def _value(text: str) -> object:
    """As in a TOML file, except that a word needs no quotes."""
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text
    return value


def read_changes(typed: str | Iterable[str] | Mapping[str, object]) -> Changes:
    """New values by path, from "a=1; b=2", from a list of such, or from a dict."""
    if isinstance(typed, Mapping):
        pairs = list(typed.items())
    else:
        pairs = []
        for word in filter(str.strip, typed.split(";") if isinstance(typed, str) else typed):
            key, equals, text = (part.strip() for part in word.partition("="))
            if not (key and equals and text):
                raise InputError(
                    f"write a change as KEY=VALUE, as in model.dim=10; got {word!r}"
                )
            pairs.append((key, _value(text)))
    changes: Changes = {}
    for key, value in pairs:
        if (path := field_path(key)) in changes:
            raise InputError(f"{path} is set twice")
        changes[path] = value
    return changes


def changed(experiment: Experiment, changes: Changes) -> Experiment:
    """A swept field that is set leaves the sweep, which would otherwise override it."""
    if not changes:
        return experiment
    sweep = {path: x for path, x in experiment.sweep.items() if path not in changes}
    pinned = {} if len(sweep) == len(experiment.sweep) else {"sweep": sweep}
    return experiment.replace(pinned | changes)
