"""Forgive harmless differences in names, and suggest the nearest one otherwise."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from metats.support.errors import InputError

# The book prints these symbols more briefly than it names them.
_AS_PRINTED = {
    "lambda": "lambda_min",
    "Lambda": "lambda_max",
    "eps": "epsilon",
    "|mu_Q|": "mu_Q_norm",
    "|muQ|": "mu_Q_norm",
    "|mu_*|": "mu_star_norm",
    "|mu*|": "mu_star_norm",
    "|mu_star|": "mu_star_norm",
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case or punctuation: "meta-tslb" and "MetaTSLB" are the same."""
    return "".join(c for c in name.lower() if c.isalnum())


def _in_latin(letter: str) -> str:
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if not greek:
        return letter
    word = greek[2].lower().replace("lamda", "lambda")
    return word.capitalize() if greek[1] == "CAPITAL" else word


def _typed_out(name: str) -> str:
    """A symbol in Greek letters or in LaTeX, as its name: ϑ and \\vartheta are theta."""
    latin = "".join(map(_in_latin, unicodedata.normalize("NFKC", name)))
    latin = re.sub(r"[\\${} ]|var(?=theta|epsilon)", "", latin)
    latin = re.sub(r"([|‖∥]|[lr]Vert)+", "|", latin)
    return _AS_PRINTED.get(latin, latin)


def visible(text: str) -> str:
    """Text with each control character as an escape, so that no output can obey it."""

    def is_harmless(x: str) -> bool:
        is_joiner = x in "\u200c\u200d"  # Persian and other scripts need these
        return x.isprintable() or is_joiner or unicodedata.category(x) == "Zs"

    return "".join(x if is_harmless(x) else ascii(x)[1:-1] for x in text)


def resolve(name: str, known: Iterable[str], what: str) -> str:
    """The one known name that `name` spells. An exact match wins."""
    known = list(dict.fromkeys(known))
    alike = [name] if name in known else [x for x in known if plain(x) == plain(name)]
    alike = alike or [x for x in known if plain(x) == plain(_typed_out(name))]
    if len(alike) > 1:
        raise InputError(f"the {what} {name!r} could be {' or '.join(map(repr, alike))}")
    if alike:
        return alike[0]
    options = {plain(option): option for option in known}
    near = difflib.get_close_matches(plain(_typed_out(name)), options, n=1, cutoff=0.6)
    hint = (
        f"did you mean {options[near[0]]!r}?" if near else f"use {', '.join(options.values())}"
    )
    raise InputError(f"unknown {what} {name!r}: {hint}")
