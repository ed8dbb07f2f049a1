"""The path of a field, such as "model.dim": how it is typed, set, and named in an error."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from metats.simulation.arms import ArmsTable
from metats.simulation.names import agent_name
from metats.simulation.tables import AgentTable, ModelTable, ShiftTable, Table
from metats.support.errors import InputError
from metats.support.spelling import plain, resolve

TABLES: dict[str, type[Table]] = {"model": ModelTable, "arms": ArmsTable, "shift": ShiftTable}
_IN_TABLES = [f"{name}.{key}" for name, table in TABLES.items() for key in table.model_fields]


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1] if is_quoted else text


def spelled(typed: str, top_keys: Iterable[str]) -> str:
    """The proper spelling of a path."""
    head, _, rest = _unquoted(typed).partition(".")
    if plain(head) == "sweep" and rest:
        return f"sweep.{spelled(rest, top_keys)}"
    if plain(head) == "agent" and rest:
        name, _, key = rest.rpartition(".")
        if not name:
            raise InputError(f"write an agent's field as agent.NAME.KEY; got {typed!r}")
        key = resolve(key, AgentTable.model_fields, "key")
        return f"agent.{agent_name(_unquoted(name))}.{key}"
    return resolve(typed, [*top_keys, *_IN_TABLES], "field")


def _keys(path: str) -> list[str]:
    """An agent's name, and a key of the sweep, may have dots of their own."""
    head, _, rest = path.partition(".")
    if not rest:
        return [head]
    if head == "agent":
        name, _, key = rest.rpartition(".")
        return [head, name, key]
    return [head, rest]


def assign(data: dict[str, Any], path: str, value: object) -> None:
    """Set a field by its proper path. A table that the caller gave is copied, not changed."""
    *tables, key = _keys(path)
    for table in tables:
        inner = data.get(table, {})
        if not isinstance(inner, dict):
            raise InputError(f"{table} must be a table, so {path} cannot be set")
        data[table] = dict(inner)
        data = data[table]
    data[key] = value


def is_within(path: str, outer: str) -> bool:
    return path == outer or path.startswith(f"{outer}.")


def flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each value with its path. TOML reads the bare key a.b as a table in a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def explain(error: ValidationError) -> str:
    """Pydantic's first complaint, as one line that starts with the field."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "missing":
        message = "this key is required"
    elif first["type"] != "value_error":
        message = f"{message[0].lower()}{message[1:]}, got {first['input']!r:.60}"
    place = ".".join(str(part) for part in first["loc"])
    return f"{place}: {message}" if place else message
