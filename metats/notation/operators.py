"""Quantities that vary by task, by round or by chance, and their sums and means."""

from collections.abc import Mapping
from typing import ClassVar

import sympy as sp
from sympy.printing.latex import LatexPrinter

from metats.notation.symbols import LATEX, SYMBOLS, m, mu_star_norm, n, s
from metats.theorems import repaired

# What a quantity can depend on: two indices, and three stages of chance.
TASK, ROUND = "the task", "the round"
TRUTH, PAST, PLAY = "the tasks' mean", "earlier tasks", "this task's play"
CHANCE = frozenset({TRUTH, PAST, PLAY})

DEPENDS: dict[sp.Symbol, frozenset[str]] = {
    **dict.fromkeys(SYMBOLS.values(), frozenset()),
    s: frozenset({TASK}),
    mu_star_norm: frozenset({TRUTH}),
}
Definitions = Mapping[sp.Symbol, sp.Expr]
DEFINITIONS: dict[sp.Symbol, sp.Expr] = dict(repaired.SHORTHANDS)


def quantity(name: str, latex: str, *, signed: bool = False) -> sp.Symbol:
    r"""Make a symbol for something that a fact is about, and that its family measures.

    Parameters
    ----------
    name : str
        The key under which a family returns its value.
    latex : str
        How it is shown.
    signed : bool
        Whether it may be negative. Otherwise a fact refuses a negative value for it.

    Returns
    -------
    sympy.Symbol

    Examples
    --------
    >>> quantity("least_of_sum", r"\lambda_{\min}(A+B)").is_nonnegative
    True
    """
    # A dummy, so that naming one does not change how any other symbol of that name is shown.
    symbol = sp.Dummy(name, **{"real" if signed else "nonnegative": True})
    LATEX[symbol] = latex
    return symbol


def depends_on(expression: sp.Basic) -> frozenset[str]:
    if expression in DEFINITIONS:
        return depends_on(DEFINITIONS[expression])
    if expression.is_Symbol:  # one that we do not know might depend on anything
        return DEPENDS.get(expression, CHANCE | {TASK, ROUND})
    found = frozenset[str]().union(*map(depends_on, expression.args))
    return found - expression.over if isinstance(expression, Linear) else found


def expanded(expression: sp.Basic, definitions: Definitions = DEFINITIONS) -> sp.Basic:
    while expression.free_symbols & definitions.keys():
        expression = expression.xreplace(definitions)
    return expression


class Linear(sp.Function):
    """A sum or a mean. It splits over terms, and lets out the factors that it cannot change."""

    over: ClassVar[frozenset[str]]
    of_one: ClassVar[sp.Expr] = sp.S.One
    is_extended_real = is_written_last = True

    @classmethod
    def eval(cls, inside: sp.Expr) -> sp.Expr | None:
        if not depends_on(inside) & cls.over:
            return cls.of_one * inside
        if inside.is_Add:
            return sp.Add(*map(cls, inside.args))
        fixed = [x for x in sp.Mul.make_args(inside) if not depends_on(x) & cls.over]
        if fixed:
            return sp.Mul(*fixed) * cls(sp.Mul(*(x for x in inside.args if x not in fixed)))
        if inside.is_Mul and any(x.is_Add for x in inside.args):
            terms = next(x for x in inside.args if x.is_Add)
            rest = sp.Mul(*(x for x in inside.args if x != terms))
            return sp.Add(*(cls(rest * term) for term in terms.args))
        return None

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return self.args[0].is_extended_nonnegative or None

    def _eval_is_finite(self) -> bool:
        return True

    def _written(self, inside: str) -> str:
        raise NotImplementedError

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        return self._written(printer.doprint(self.args[0])) + (f"^{{{exp}}}" if exp else "")


class Total(Linear):
    index: ClassVar[str]
    axis: ClassVar[int]

    runs_on = True  # so the printer brackets it when another factor follows

    def _written(self, inside: str) -> str:
        return rf"{{\textstyle\sum_{self.index}}}\,{inside}"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        written = super()._latex(printer)
        return rf"\Big({written}\Big)^{{{exp}}}" if exp else written


class Rounds(Total):
    over, of_one, index, axis = frozenset({ROUND}), n, "t", -1


class Tasks(Total):
    over, of_one, index, axis = frozenset({TASK}), m, "s", -2


class Expectation(Linear):
    sign: ClassVar[str]

    def _written(self, inside: str) -> str:
        return rf"{self.sign}\left[{inside}\right]"


class Mean(Expectation):
    """Over everything, including the draw of μ* from the meta-prior."""

    over, sign = CHANCE, r"\mathbb E"


class GivenTruth(Expectation):
    """Given μ*."""

    over, sign = frozenset({PAST, PLAY}), r"\mathbb E_*"


class GivenPrior(Expectation):
    """Given μ* and all that fixes the task's prior."""

    over, sign = frozenset({PLAY}), r"\mathbb E_\Delta"
