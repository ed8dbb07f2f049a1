"""Sums over tasks and rounds, and means, which know what each symbol varies with."""

from typing import ClassVar

import sympy as sp
from sympy.printing.latex import LatexPrinter

from metats.notation.quantity import (
    BY_ROUND,
    CHANCE,
    PAST,
    PLAY,
    ROUND,
    TASK,
    Quantity,
    Varies,
    is_shorthand,
)
from metats.notation.symbols import INPUTS, m, n


def depends_on(expression: sp.Basic) -> Varies:
    if is_shorthand(expression):
        return depends_on(expression.definition)
    if isinstance(expression, Quantity):
        return expression.varies
    if expression in INPUTS:
        return INPUTS[expression].varies
    if expression.is_Symbol:  # one that we do not know might depend on anything
        return BY_ROUND
    found = frozenset[str]().union(*map(depends_on, expression.args))
    return found - expression.over if isinstance(expression, Linear) else found


class Linear(sp.Function):
    """A sum or a mean. It splits over terms, and lets out the factors that it cannot change."""

    over: ClassVar[frozenset[str]]
    of_one: ClassVar[sp.Expr] = sp.S.One
    is_extended_real = is_written_last = True

    @classmethod
    def eval(cls, inside: sp.Expr) -> sp.Expr | None:
        """:meta private: SymPy calls this as the expression is made."""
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
    """The sum over a task's rounds.

    Parameters
    ----------
    inside : sympy.Expr
        What is summed or averaged.

    Examples
    --------
    >>> from metats.notebook.notation import pulled_width, v
    >>> Rounds(pulled_width + v)
    n*v + Rounds(pulled_width)
    """

    over = frozenset({ROUND})
    of_one = n
    index = "t"
    axis = -1


class Tasks(Total):
    """The sum over the tasks.

    Parameters
    ----------
    inside : sympy.Expr
        What is summed or averaged.

    Examples
    --------
    >>> from metats.notebook.notation import loss, v
    >>> Tasks(loss + v)
    m*v + Tasks(loss)
    """

    over = frozenset({TASK})
    of_one = m
    index = "s"
    axis = -2


class Expectation(Linear):
    sign: ClassVar[str]

    def _written(self, inside: str) -> str:
        return rf"{self.sign}\left[{inside}\right]"


class Mean(Expectation):
    """The mean over everything, including the draw of μ* from the meta-prior.

    Parameters
    ----------
    inside : sympy.Expr
        What is summed or averaged.

    Examples
    --------
    >>> from metats.notebook.notation import loss, mu_star_norm
    >>> Mean(loss + mu_star_norm)
    Mean(loss) + Mean(mu_star_norm)
    """

    over = CHANCE
    sign = r"\mathbb E"


class GivenTruth(Expectation):
    """The mean given μ*.

    Parameters
    ----------
    inside : sympy.Expr
        What is summed or averaged.

    Examples
    --------
    >>> from metats.notebook.notation import loss, mu_star_norm
    >>> GivenTruth(mu_star_norm * loss)
    mu_star_norm*GivenTruth(loss)
    """

    over = frozenset({PAST, PLAY})
    sign = r"\mathbb E_*"


class GivenPrior(Expectation):
    """The mean given μ* and all that fixes the task's prior.

    Parameters
    ----------
    inside : sympy.Expr
        What is summed or averaged.

    Examples
    --------
    >>> from metats.notebook.notation import loss, v
    >>> GivenPrior(v * loss)
    v*GivenPrior(loss)
    """

    over = frozenset({PLAY})
    sign = r"\mathbb E_\Delta"
