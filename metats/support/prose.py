"""Write numbers, tables and other people's text as Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import SupportsFloat

Printable = SupportsFloat | str | tuple[object, ...]
Row = Mapping[str, Printable]

# A dollar sign before a digit closes nothing, so "$5 or $6" is no formula.
_FORMULA = re.compile(r"((?<!\\)\$[^$]+(?<!\\)\$(?!\d))")
_MARKUP = re.compile(r"[\\`*_\[\]{}<>&~$|#]")
_OPENS_A_BLOCK = re.compile(r"^(\d*)(^[-+:%]|^\((?=.*\)=$)|(?<=\d)[.)](?!\S))")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def as_text(text: str) -> str:
    r"""One line of Markdown that shows the text literally, but `$…$` as mathematics.

    >>> print(as_text("2*a*b <b> and $a*b<c$"))
    2\*a\*b \<b\> and $a*b<c$
    """
    line = re.sub(r"\s*[\t\n\r]\s*", " ", text).strip()
    pieces = []
    for piece in _FORMULA.split(line):
        if _FORMULA.fullmatch(piece):
            # In a table's cell, Markdown would take the backslash from this norm.
            pieces.append(_visible(piece).replace(r"\|", r"\Vert "))
        else:
            pieces.append(_MARKUP.sub(r"\\\g<0>", _visible(piece)))
    return _OPENS_A_BLOCK.sub(r"\1\\\2", "".join(pieces))


def _visible(text: str) -> str:
    """A control character becomes its escape, such as `\\x07`."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def unbroken(text: str) -> str:
    """The text with each interval kept on one line."""
    return text.replace(" ± ", "\u00a0±\u00a0")


def number(value: Printable) -> str:
    """Write a number to three significant digits, in a form that reads well in prose.

    Parameters
    ----------
    value : float, SymPy number, Estimate or str
        An estimate is rounded by its margin instead, and a string is left as it is.

    Returns
    -------
    str

    Examples
    --------
    >>> number(-2 / 3), number(12345.6)
    ('−0.667', '12,346')
    """
    if isinstance(value, str | tuple):
        return unbroken(str(value))
    x = float(value)
    if x and not 1e-4 <= abs(x) < 1e6:
        mantissa, exponent = f"{x:.2e}".split("e")
        raised = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        text = f"{float(mantissa):g}\u00a0×\u00a010{raised}"
    else:
        text = f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}"
    return text.replace("-", "−")


def markdown_table(rows: Iterable[Row]) -> str:
    """A table with a column for each key, or nothing if there are no rows."""
    listed = list(rows)
    heads = list(dict.fromkeys(key for row in listed for key in row))
    body = [[number(row.get(head, "")) for head in heads] for row in listed]
    lines = [heads, [":--"] * len(heads), *body] if listed else []
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    """A bare bar would end the cell, even within a formula."""
    return re.sub(r"(?<!\\)\|", r"\\|", text)


def listed(items: Sequence[str]) -> str:
    if len(items) <= 1:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def spelled_agent(name: str) -> str:
    return name.replace("MetaTS", "Meta-TS")


def supposing(hypotheses: Sequence[str], conclusion: str) -> str:
    if not hypotheses:
        return capitalised(conclusion)
    *first, last = hypotheses
    clauses = f"{', that '.join(first)}, and that {last}" if first else last
    return f"Suppose that {clauses}. Then {conclusion}".rstrip()
