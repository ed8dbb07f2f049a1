"""Forgive harmless differences in names, and suggest the nearest one otherwise."""

import difflib
from collections.abc import Iterable
from functools import lru_cache

from metats.errors import InputError


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case or punctuation: "meta-tslb" and "MetaTSLB" are the same."""
    return "".join(c for c in name.lower() if c.isalnum())


def resolve(name: str, known: Iterable[str], what: str) -> str:
    """The one known name that `name` spells. An exact match wins."""
    known = list(dict.fromkeys(known))
    alike = [name] if name in known else [x for x in known if plain(x) == plain(name)]
    if len(alike) > 1:
        raise InputError(f"the {what} {name!r} could be {' or '.join(map(repr, alike))}")
    if alike:
        return alike[0]
    options = {plain(option): option for option in known}
    near = difflib.get_close_matches(plain(name), options, n=1, cutoff=0.6)
    hint = (
        f"did you mean {options[near[0]]!r}?" if near else f"use {', '.join(options.values())}"
    )
    raise InputError(f"unknown {what} {name!r}: {hint}")
