"""Forgive harmless differences in names, and suggest the nearest one otherwise."""

import difflib
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case or punctuation: "meta-tslb" and "MetaTSLB" are the same."""
    return "".join(c for c in name.lower() if c.isalnum())


def resolve(name: str, known: Iterable[str], what: str) -> str:
    """The known name that `name` spells, or a ValueError that suggests the nearest."""
    options = {plain(option): option for option in known}
    if plain(name) in options:
        return options[plain(name)]
    near = difflib.get_close_matches(plain(name), options, n=1, cutoff=0.6)
    hint = (
        f"did you mean {options[near[0]]!r}?" if near else f"use {', '.join(options.values())}"
    )
    raise ValueError(f"unknown {what} {name!r}: {hint}")
