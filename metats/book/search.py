"""A Sphinx extension that makes numbers and symbols searchable, as words already are."""

import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.search import js_index
from sphinx.util.index_entries import split_index_msg

_NUMBERED = re.compile(r"\b(Lemma|Theorem|Eq\.|Figure|Algorithm|Assumption)\s(\d+[a-d]?)\b")
_FRACTION = re.compile(r"(?<![\d.])(\d+)/(\d+)\b|\\frac\{?(\d+?)\}?\{?(\d+)\}?")
_LETTERS = "alpha beta gamma delta zeta kappa lambda mu rho sigma tau omega"
_GREEK = dict(zip(_LETTERS.split(), "αβγδζκλμρστω", strict=True)) | {
    "varepsilon": "ε",
    "vartheta": "ϑ",
}


def _keys(text: str) -> Iterator[str]:
    for kind, number in _NUMBERED.findall(text):
        for word in ("eq.", "eq", "equation") if kind == "Eq." else (kind.lower(),):
            yield f"{word} {number}"
    yield from ("/".join(filter(None, parts)) for parts in _FRACTION.findall(text))
    for name in re.findall(r"\\([a-zA-Z]+)", text):
        if name.lower() in _GREEK:
            yield from (_GREEK[name.lower()], name.lower().removeprefix("var"))


def _index(node: nodes.Element, target: str, keys: dict[str, bool]) -> None:
    """A main entry is listed before the results that merely mention its key."""
    entries = [("single", key, target, "main" * is_main, None) for key, is_main in keys.items()]
    node.append(addnodes.index(entries=entries))


def _add_entries(app: Sphinx, doctree: nodes.document) -> None:
    page = app.env.docname
    for section in list(doctree.findall(nodes.section)):
        own = " ".join(x.astext() for x in section.children if not isinstance(x, nodes.section))
        keys = dict.fromkeys(_keys(own), False)
        is_top = section.parent is doctree
        defined = set(_keys(section[0].astext())) if is_top else set()
        for key in keys:
            is_home = page == key.replace(" ", "-") or (
                key in defined and "repaired" not in section[0].astext()
            )
            is_symbol = page == "notation" and " " not in key and "/" not in key
            keys[key] = (
                (is_top and is_home) or is_symbol or (page == "constants" and "/" in key)
            )
        _index(section, section["ids"][0], keys)
    for node in list(doctree.findall(nodes.target)):
        if (name := node.get("refid") or next(iter(node["ids"]), "")).startswith("eq-"):
            _index(node.parent, name, dict.fromkeys(_keys(f"Eq. {name[3:]}"), True))
    for signature in list(doctree.findall(addnodes.desc_signature)):
        for name in signature["ids"][:1]:
            typed = name.replace("metats.notebook.", "nb.").replace("metats.", "mt.")
            _index(signature.parent, name, {typed: True})
    # Sphinx has already listed the page's entries, without these.
    listing = app.env.domains.index_domain
    listing.clear_doc(page)
    listing.process_doc(app.env, page, doctree)


def _list_all_entries(app: Sphinx, failure: Exception | None) -> None:
    """Sphinx gives the search only the entries of the pages that it has just rewritten."""
    if failure:
        return
    path = Path(app.outdir, "searchindex.js")
    index = js_index.loads(path.read_text(encoding="utf-8"))
    places: dict[str, set[tuple[int, str, bool]]] = {}
    for number, page in enumerate(index["docnames"]):
        for kind, text, target, main, _ in app.env.domains.index_domain.entries.get(page, []):
            for key in split_index_msg(kind, text):
                places.setdefault(key.lower(), set()).add((number, target, main == "main"))
    index["indexentries"] = {key: sorted(found) for key, found in places.items()}
    path.write_text(js_index.dumps(index), encoding="utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", _add_entries, priority=100)
    app.connect("build-finished", _list_all_entries)
    return {"parallel_read_safe": True}
