"""Write the lines of a derivation so that the eye can follow them."""

from collections.abc import Sequence

import sympy as sp

from metats.notation.printer import Printer
from metats.notation.symbols import latex


def _likeness(a: sp.Expr, b: sp.Expr) -> float:
    """The share of their parts that two terms have in common."""
    parts_a = set(sp.preorder_traversal(a))
    parts_b = set(sp.preorder_traversal(b))
    return len(parts_a & parts_b) / len(parts_a | parts_b)


def terms_in_order(line: sp.Expr, before: Sequence[sp.Expr] = ()) -> list[sp.Expr]:
    """The line's terms, each in the place of the earlier term from which it came."""
    terms = Printer({}).terms_of(line)
    gone = [x for x in before if x not in terms]

    def place(term: sp.Expr) -> int:
        if term in before:
            return before.index(term)
        if not gone:
            return len(before)
        return before.index(max(gone, key=lambda old: _likeness(old, term)))

    return sorted(terms, key=place)


def written_line(terms: Sequence[sp.Expr], before: Sequence[sp.Expr] = ()) -> str:
    """The sum in LaTeX. The symbols that have just come in are marked."""
    gone = [x for x in before if x not in terms]
    old_symbols = sp.Tuple(*gone).free_symbols
    pieces: list[str] = []
    for term in terms:
        is_new = bool(before) and term not in before
        written = latex(term, marked=term.free_symbols - old_symbols if is_new else set())
        pieces.append(written if written.startswith("-") or not pieces else f"+ {written}")
    return " ".join(pieces)
