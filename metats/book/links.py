"""Turn links that work among the sources into links that work in the book.

A chapter links to files, such as `41-one-round.py#The-setting`, so that JupyterLab can follow.
"""

import re
from urllib.parse import unquote

_CITATION = re.compile(r"\[(\(?)[^\[\]]+\]\(\.\./paper/references\.bib#(\w+)\)")
_CHAPTER = re.compile(r"\]\((?:\.\./notebooks/)?(?:\d+-)?([\w-]+)\.py(#[^)\s]*)?\)")
_PAGES_HEADING = re.compile(r"(\]\(\.\./(?:docs|paper)/[\w-]+\.md)(#[^)\s]*)")
_OWN_HEADING = re.compile(r"\]\((#[A-Z][^)\s]*)\)")
_WITHIN_THE_BOOK = re.compile(
    r"\[((?:[^\[\]]|\[[^\[\]]*\])+)\]\((?!https?:)[^()\s]*[.#][^()\s]*\)"
)


def _slug(anchor: str | None) -> str:
    """JupyterLab keeps a heading's case and punctuation, and MyST does not."""
    return "#" + re.sub(r"[^\w-]", "", unquote(anchor).lower()) if anchor else ""


def for_the_book(text: str) -> str:
    text = _CITATION.sub(lambda x: f"{{cite:{'p' if x[1] else 't'}}}`{x[2]}`", text)
    text = _CHAPTER.sub(lambda x: f"]({x[1]}.md{_slug(x[2])})", text)
    text = _OWN_HEADING.sub(lambda x: f"]({_slug(x[1])})", text)
    text = _PAGES_HEADING.sub(lambda x: x[1] + _slug(x[2]), text)
    return text.replace("](../paper/", "](").replace("](../docs/", "](manual-")


def removed(text: str) -> str:
    """The text with only its links to the web, for a notebook that stands alone."""
    return _WITHIN_THE_BOOK.sub(r"\1", text)
