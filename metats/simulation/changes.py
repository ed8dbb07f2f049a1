"""Changes to an experiment as people type them: KEY=VALUE."""

import re
from collections.abc import Iterable, Mapping

import tomli_w

from metats.simulation.experiment import Experiment
from metats.simulation.tables import read_toml
from metats.support.errors import InputError

Changes = dict[str, object]

_DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_FRACTION = re.compile(rf"({_DECIMAL})\s*/\s*({_DECIMAL})")
_BARE_POINT = re.compile(r"[+-]?(\.\d+|\d+\.)")  # .5 and 5. are not TOML
# Within a list or a table: a quoted text, or whatever lies between its signs.
_ITEM = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\[\]{},=])+(?P<is_key>=)?""")


def _toml(text: str) -> object:
    (value,) = read_toml(f"value = {text}").values()
    return value


def _as_toml(item: str) -> str:
    """A fraction becomes a decimal, and a word gets its quotes."""
    number = item.replace("−", "-")
    if (fraction := _FRACTION.fullmatch(number)) and float(fraction[2]):
        return repr(float(fraction[1]) / float(fraction[2]))
    if _BARE_POINT.fullmatch(number):
        return repr(float(number))
    for text in (item, number):
        try:
            _toml(text)
        except ValueError:
            continue
        if "#" not in text or text[0] in "\"'":  # TOML would drop the rest as a comment
            return text
    return tomli_w.dumps({"value": item}).removeprefix("value = ").strip()


def _item_as_toml(found: re.Match[str]) -> str:
    item = found[0].strip()
    return _as_toml(item) if item and not found["is_key"] else item


def _value(path: str, text: str) -> object:
    """As in a TOML file, except that a word needs no quotes and a number may be a fraction."""
    try:
        if text[0] in "[{":
            return _toml(_ITEM.sub(_item_as_toml, text))
        value = _toml(_as_toml(text))
        if path == "agents" and value == text and text[0] in "\"'":  # "TS", "AdaTS"
            return _value(path, f"[{text}]")
    except (ValueError, RecursionError):
        raise InputError(
            f"{path}: write a list as [1, 2] and a table as {{a=1, b=2}}; got {text!r:.60}"
        ) from None
    return value


def read_changes(typed: str | Iterable[str] | Mapping[str, object]) -> Changes:
    """New values by path, from "a=1; b=2", from a list of such, or from a dict."""
    if isinstance(typed, Mapping):
        pairs = [(Experiment.path(key), value) for key, value in typed.items()]
    else:
        pairs = []
        for word in filter(str.strip, typed.split(";") if isinstance(typed, str) else typed):
            key, equals, text = (part.strip() for part in word.partition("="))
            if not (key and equals and text):
                raise InputError(
                    f"write a change as KEY=VALUE, as in model.dim=10; got {word!r}"
                )
            path = Experiment.path(key)
            pairs.append((path, _value(path, text)))
    changes: Changes = {}
    for path, value in pairs:
        if path in changes:
            raise InputError(f"{path} is set twice")
        changes[path] = value
    return changes
