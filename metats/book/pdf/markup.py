"""Wrap the book's own blocks in calls of the Typst functions in paper/print."""

import json
import re
from collections.abc import Iterable

from bs4 import BeautifulSoup, PageElement, Tag

from metats.book.pdf.pages import classes_of

_SOUP = BeautifulSoup("", "html.parser")
_NUMBER = re.compile(r"\\tag\{([^{}]*)\}")
_NUMBERED = re.compile(r"\s*(Figure|Table)\s\d+\.")
_LED_INTO = ("#displayed", "#definitions", "#derivation", "#checked")
_VERDICTS = ("proved", "refuted", "consistent", "open")


def between(
    opening: str, content: Iterable[PageElement | str], closing: str, name: str = "div"
) -> Tag:
    """The content between two pieces of Typst, which blocks.lua passes on as they are."""
    node = _SOUP.new_tag(name, attrs={"data-opening": opening, "data-closing": closing})
    node.extend(list(content))
    return node


def _enclose(node: Tag, opening: str, closing: str = "]") -> None:
    name = "span" if node.name == "span" else "div"
    node.replace_with(between(opening, node.contents, closing, name))


def _anchor(node: Tag) -> Tag:
    return between(f"#metadata(none)<{node.attrs.pop('id')}>", [], "", "span")


def _anchors(node: Tag) -> Tag:
    """The argument that holds the anchors of a block, and those inside it."""
    named = [x for x in (node, *node.find_all(id=True)) if x.has_attr("id")]
    return between("anchors: [", map(_anchor, named), "], ", "span")


def _arguments(line: Tag) -> list[Tag]:
    """Each of the line's spans, as the argument that its class names."""
    spans = line.find_all("span", class_=True, recursive=False)
    return [between(f"{classes_of(x)[0]}: [", x.contents, "], ", "span") for x in spans]


def _tex(tex: str, mode: str) -> Tag:
    """A formula, for formulas.lua."""
    return _SOUP.new_tag("span", attrs={"data-tex": tex, "data-mode": mode})


def _formula(node: Tag) -> None:
    tex = node.get_text().strip()[2:-2]
    if node.name == "span":
        node.replace_with(_tex(tex, "InlineMath"))
        return
    numbers = ", ".join(_NUMBER.findall(tex))
    number = f"number: {json.dumps(numbers)}" if numbers else ""
    formula = _tex(_NUMBER.sub("", tex), "DisplayMath")
    before = node.find_previous_sibling()
    is_list = not numbers and before is not None and before.get_text() == "where"
    call = "#definitions[" if is_list else f"#displayed({number})["
    node.replace_with(between(call, [formula], "]"))


def _derivation(node: Tag) -> None:
    lines = node.find_all("p", class_="step")
    steps = [between("step(", [_anchors(x), *_arguments(x)], "), ", "span") for x in lines]
    node.replace_with(between("#derivation(", steps, ")"))


def _checked(node: Tag) -> None:
    node.replace_with(between("#checked(", [_anchors(node), *_arguments(node)], ")"))


def _statement(node: Tag) -> None:
    formula = node.find("p", class_="stated")
    if formula is None:
        _enclose(node, "#statement[")
        return
    arguments = [_anchors(node), *_arguments(formula)]
    for words in formula.find_previous_siblings("p"):
        arguments.append(between("left: [", words.contents, "], ", "span"))
    node.replace_with(between("#stated(", arguments, ")"))


def _fault(node: Tag) -> None:
    head, *rows = node.find_all("p", recursive=False)
    arguments = [_anchors(node), *_arguments(head)]
    arguments += [between("fault-row(", _arguments(row), "), ", "span") for row in rows]
    node.replace_with(between(f'#fault("{classes_of(node)[1]}", ', arguments, ")"))


def _quotation(node: Tag) -> None:
    """Pseudocode if it holds a numbered list, and otherwise a theorem."""
    steps = node.find("ol")
    if steps is None:
        _enclose(node, "#statement[")
        return
    head = between("#algorithm(head: [", reversed(steps.find_previous_siblings()), "])[")
    node.replace_with(between("", [head, *node.contents], "]"))


def _figure(node: Tag) -> None:
    path = json.dumps(f"/{node.find_all('img')[0]['src']}")
    caption = node.find_all("figcaption")
    floats = json.dumps(any(_NUMBERED.match(x.get_text()) for x in caption))
    content = [part for x in caption for part in x.contents]
    node.replace_with(between(f"#picture({path}, floats: {floats})[", content, "]"))


def _paragraph(node: Tag) -> None:
    """Keep a caption with its table, and words with the formula or check after them."""
    after = node.find_next_sibling()
    if after is None:
        return
    if _NUMBERED.match(node.get_text()) and after.find("table"):
        words = between("#numbered-table[", node.contents, "][")
        node.replace_with(between("", [words, after], "]"))
    elif str(after.get("data-opening")).startswith(_LED_INTO):
        _enclose(node, "#lead-in[")


def _code(node: Tag) -> None:
    node.replace_with(_SOUP.new_tag("pre", string=node.get_text().rstrip()))


def mark_up(piece: Tag) -> None:
    for node in piece.find_all(class_="math"):
        if node.has_attr("id"):
            node.insert_before(_anchor(node))
        _formula(node)
    for node in piece.find_all("span", class_=_VERDICTS):
        _enclose(node, f'#verdict("{classes_of(node)[0]}")[', "];")
    for name, rewrite in {
        "derivation": _derivation,
        "checked": _checked,
        "statement": _statement,
        "fault": _fault,
        "highlight": _code,
        "abstract": lambda node: _enclose(node, "#abstract["),
    }.items():
        for node in piece.find_all(["div", "p"], class_=name):
            rewrite(node)
    for node in piece.find_all(id=True):
        if not re.fullmatch(r"h\d", node.name):
            node.insert_before(_anchor(node))
    for node in piece.find_all(class_="off-page"):
        node.replace_with(*node.find_all("span", recursive=False))
    for name, rewrite in {"blockquote": _quotation, "figure": _figure, "p": _paragraph}.items():
        for node in piece.find_all(name):
            rewrite(node)
    for node in piece.find_all("section"):
        node.unwrap()
