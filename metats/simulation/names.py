"""The names of agents, as people type them."""

import re

from metats.bandit.built_in import BUILT_IN
from metats.support.errors import InputError
from metats.support.spelling import plain

_SPELLINGS = {
    plain(spelling): row.name
    for row in BUILT_IN.values()
    for spelling in (row.name, *row.aliases)
}


def agent_name(typed: str) -> str:
    """A built-in agent's proper name. A sign, as in "TS+", makes a new name."""
    is_spelling = re.fullmatch(r"[\w\s.\u2010-\u2015-]*", typed)
    if is_spelling and plain(typed) in _SPELLINGS:
        return _SPELLINGS[plain(typed)]
    return typed.strip()


def agent_names(typed: object) -> list[str]:
    """From a list of names, or from one text with commas between them."""
    names = typed.split(",") if isinstance(typed, str) else typed
    if not isinstance(names, list | tuple) or not all(isinstance(x, str) for x in names):
        raise InputError("must be a list of names")
    spelled = [agent_name(name) for name in names]
    for name in spelled:
        if re.search(r"[\0\ud800-\udfff]", name):
            raise InputError(f"{name!r} has a character that regret.nc cannot hold")
        if spelled.count(name) > 1:
            raise InputError(f"{name} is listed twice")
        for column in (f"{name}_low", f"{name}_high"):
            if column in spelled:
                raise InputError(f"rename {column}: summary.csv would use that for an interval")
    return spelled
