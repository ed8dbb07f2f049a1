"""The names of agents, as people type them."""

import re

from metats.support.errors import InputError
from metats.support.spelling import plain

BUILT_IN = ("OracleTS", "TS", "MetaTS", "MetaTSLB", "AdaTS")
_SPELLINGS = {plain(name): name for name in BUILT_IN} | {
    "marginalts": "TS",
    "oracle": "OracleTS",
}


def agent_name(typed: str) -> str:
    """A built-in agent's proper name. A sign, as in "TS+", makes a new name."""
    is_spelling = re.fullmatch(r"[\w\s.\u2010-\u2015-]*", typed)
    return _SPELLINGS.get(plain(typed) if is_spelling else "", typed.strip())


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
