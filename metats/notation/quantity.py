"""A symbol that carries its own LaTeX, meaning, dependence, and definition or measurement."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import sympy as sp
from numpy.typing import ArrayLike

# What a quantity can vary with: two indices, and three stages of chance.
TASK = "the task"
ROUND = "the round"
TRUTH = "the tasks' mean"
PAST = "earlier tasks"
PLAY = "this task's play"

Varies = frozenset[str]
FIXED: Varies = frozenset()
CHANCE: Varies = frozenset({TRUTH, PAST, PLAY})
BEFORE_A_TASK: Varies = frozenset({TRUTH, PAST, TASK})
BY_TASK: Varies = CHANCE | {TASK}
BY_ROUND: Varies = CHANCE | {TASK, ROUND}

Definitions = Mapping[sp.Symbol, sp.Expr]
_serials = itertools.count(1)


@dataclass(frozen=True)
class Measurement:
    """How a quantity is computed from a sample of one kind, such as simulated runs."""

    function: Callable[[Any], ArrayLike]
    sample_type: type
    is_quadrature: bool = False  # it is accurate only if the sample has many nodes
    serial: int = field(default_factory=lambda: next(_serials))


class Quantity(sp.Symbol):
    """A symbol that is non-negative, unless other assumptions are given.

    One with a `definition` is a *shorthand* for that formula, and varies as the formula does.
    """

    __slots__ = ("definition", "latex", "meaning", "measurement", "varies")

    def __new__(
        cls,
        name: str,
        latex: str,
        meaning: str = "",
        *,
        varies: Varies = FIXED,
        definition: sp.Expr | None = None,
        measurement: Measurement | None = None,
        **assumptions: bool,
    ) -> Self:
        # Symbol's own constructor would hand back a cached namesake.
        symbol = sp.Symbol.__xnew__(cls, name, **(assumptions or {"nonnegative": True}))
        symbol.latex = latex
        symbol.meaning = meaning
        symbol.varies = varies
        symbol.definition = definition
        symbol.measurement = measurement
        return symbol

    def _hashable_content(self) -> tuple[object, ...]:
        """SymPy's cache may swap a symbol for an equal one, so all that matters is here."""
        definition = () if self.definition is None else (self.definition,)
        serial = self.measurement.serial if self.measurement else 0
        varies = ", ".join(sorted(self.varies))
        return *super()._hashable_content(), self.latex, varies, serial, *definition

    def __getnewargs_ex__(self) -> tuple[tuple[str, ...], dict[str, object]]:
        keywords = {x: getattr(self, x) for x in ("varies", "definition", "measurement")}
        return (self.name, self.latex, self.meaning), keywords | self._assumptions_orig

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        """It sorts among plain symbols, by name."""
        return sp.Symbol.class_key()

    def _latex(self, printer: object) -> str:
        return self.latex


def shorthand(
    name: str, latex: str, meaning: str, definition: sp.Expr, **assumptions: bool
) -> Quantity:
    r"""Give a formula a short name, which a statement defines after its "where".

    Parameters
    ----------
    name : str
        The symbol's name in code.
    latex : str
        How it is shown.
    meaning : str
        A few words that say what it is.
    definition : sympy.Expr
        The formula that it stands for.
    **assumptions : bool
        What SymPy may assume of it, such as ``positive=True``.

    Returns
    -------
    sympy.Symbol

    Examples
    --------
    >>> from metats.notation.symbols import m, n
    >>> shorthand("pulls", "N", "the number of pulls", m * n).definition
    m*n
    """
    return Quantity(
        name,
        latex,
        meaning,
        varies=FIXED,
        definition=definition,
        measurement=None,
        **assumptions,
    )


def is_shorthand(symbol: sp.Basic) -> bool:
    return isinstance(symbol, Quantity) and symbol.definition is not None


def definitions_in(*formulas: sp.Basic) -> dict[sp.Symbol, sp.Expr]:
    """Every shorthand that the formulas lead to, each before those that it uses."""
    found: dict[sp.Symbol, sp.Expr] = {}
    waiting = [x for formula in formulas for x in sorted(formula.free_symbols, key=str)]
    while waiting:
        symbol = waiting.pop(0)
        if is_shorthand(symbol):
            found.pop(symbol, None)
            found[symbol] = symbol.definition
            waiting += sorted(symbol.definition.free_symbols, key=str)
    return found


def expanded(formula: sp.Basic, definitions: Definitions | None = None) -> sp.Basic:
    """The formula without shorthands: those that are given, or else its own."""
    if definitions is None:
        definitions = definitions_in(formula)
    while formula.free_symbols & definitions.keys():
        formula = formula.xreplace(definitions)
    return formula
