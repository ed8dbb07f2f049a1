"""Wrong versions of a formula, each with one constant changed."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from metats.notation.operators import Linear
from metats.notation.quantity import Definitions
from metats.notation.symbols import latex

_FACTOR = sp.Symbol("mutation", positive=True)
_NOTATION = (-1, sp.S.Half, -sp.S.Half)  # as exponents, these only write fractions and roots


def _rebuilt(e: sp.Basic, index: int, part: sp.Basic) -> sp.Basic:
    parts = *e.args[:index], part, *e.args[index + 1 :]
    return e.func(*parts, evaluate=False) if isinstance(e, sp.Min | sp.Max) else e.func(*parts)


def _marked(e: sp.Basic, is_term: bool = True) -> Iterator[sp.Basic]:
    """The formula with a factor on one term's coefficient, written or not, or one exponent."""
    if isinstance(e, sp.Piecewise):
        for i, (piece, condition) in enumerate(e.args):
            yield from (_rebuilt(e, i, (changed, condition)) for changed in _marked(piece))
        return
    if is_term and not e.is_Add and not e.is_zero:
        yield _FACTOR * e
    if e.is_number:
        return
    for i, part in enumerate(e.args):
        is_exponent = e.is_Pow and i == 1 and part not in _NOTATION
        own = is_exponent or not isinstance(e, sp.Mul | sp.Pow | Linear)
        yield from (_rebuilt(e, i, changed) for changed in _marked(part, own))


class Mutant(NamedTuple):
    """A formula and its shorthands, with a factor on one constant in one of them."""

    formula: sp.Expr
    definitions: Definitions
    shorthand: sp.Symbol | None = None

    def scaled(self, factor: float) -> Definitions:
        """The definitions with which to evaluate `formula`."""
        return {**self.definitions, _FACTOR: sp.Float(factor)}

    def written(self, factor: float, before: str) -> str:
        """What was changed, as Markdown. `before` is the LaTeX that precedes the formula."""
        changed = self.formula if self.shorthand is None else self.definitions[self.shorthand]
        head = before if self.shorthand is None else f"{latex(self.shorthand)}="
        return f"${head}{latex(changed.xreplace({_FACTOR: sp.Float(factor, 3)}))}$"


def _shorthands(formula: sp.Basic, definitions: Definitions) -> list[sp.Symbol]:
    if isinstance(formula, sp.Piecewise):  # where the cases part is no constant of any case
        formula = sp.Tuple(*(piece for piece, _ in formula.args))
    direct = sorted(formula.free_symbols & definitions.keys(), key=str)
    deeper = [x for name in direct for x in _shorthands(definitions[name], definitions)]
    return list(dict.fromkeys([*direct, *deeper]))


def mutants_of(
    formula: sp.Expr, definitions: Definitions, other_side: sp.Basic = sp.S.Zero
) -> list[Mutant]:
    """Each constant is changed where it is typed. Shorthands on `other_side` are left alone."""
    found = [Mutant(changed, definitions) for changed in _marked(formula)]
    for name in _shorthands(formula, definitions):
        if name not in _shorthands(other_side, definitions):
            for changed in _marked(definitions[name]):
                found.append(Mutant(formula, {**definitions, name: changed}, name))
    return found
