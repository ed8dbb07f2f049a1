"""A bound, written once: its LaTeX and its numbers both come from one SymPy expression."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypedDict

import sympy as sp
from sympy.core.function import AppliedUndef

from metats.bounds.arithmetic import (
    Keywords,
    Number,
    Values,
    as_constant,
    as_number,
    in_domain,
    names_in,
    real_value,
    status_of,
)
from metats.bounds.measured import Measure, own_symbol
from metats.bounds.statement import stated
from metats.notation.symbols import MEANINGS, SYMBOLS
from metats.support.errors import InputError, InputTypeError
from metats.support.prose import as_text, listed
from metats.support.spelling import plain, resolve

QUANTITIES = ("regret", "reward gap", "prior error", "meta error", "width sum")

Hypotheses = Mapping[str, sp.Rel] | Iterable[sp.Rel]
Measures = Mapping[sp.Symbol | str, Measure]


@dataclass(frozen=True)
class Evaluation:
    """A bound at given values. A term that is not a real number there is None, never NaN.

    Attributes
    ----------
    value : float or None
        The sum of the terms.
    terms : dict
        Each term by name.
    hypotheses : dict
        For each one, "holds", "fails", or "unchecked" if a value that it needs was not given.
    failure_probability : float or None
        The chance with which the bound may fail, if it has one.
    """

    value: float | None
    terms: dict[str, float | None]
    hypotheses: dict[str, str]
    failure_probability: float | None

    @property
    def failed(self) -> list[str]:
        """The hypotheses that these values break."""
        return [name for name, status in self.hypotheses.items() if status == "fails"]


class Description(TypedDict):
    name: str
    bounds: str
    terms: dict[str, str]
    where: dict[str, str]
    constants: dict[str, str]
    hypotheses: dict[str, str]
    failure_probability: str | None
    symbols: dict[str, str]


def _refuse_taken_names(own: Mapping[str, Collection[sp.Symbol]]) -> None:
    """Symbols are matched by name, so each argument's must be new."""
    taken = {name: f"the {meaning}" for name, meaning in MEANINGS.items()}
    for argument, symbols in own.items():
        for name in map(str, symbols):
            if name in taken:
                raise InputError(f"{argument}: {name} is {taken[name]}; choose another name")
            taken[name] = f"already among the {argument}"


def _refuse_varying_constants(constants: Iterable[sp.Symbol]) -> None:
    for symbol in constants:
        if getattr(symbol, "measurement", None) is not None:
            raise InputError(
                f"constants: {symbol} is measured, so it is no constant; give a new symbol in "
                "measures={symbol: f}"
            )


class Bound:
    """An upper bound on something that the simulator can measure.

    Call it with a value for each symbol to get a number. In a notebook it shows as mathematics.

    Parameters
    ----------
    name : str
        What to call it.
    terms : sympy.Expr or dict
        The formula, or named terms to be added. Symbols are matched by name with those of the
        book's notation, and are in the paper's units.
    hypotheses : list or dict of SymPy relations
        What the bound assumes.
    constants : dict, optional
        Default values of further symbols, which a user may change.
    definitions : dict, optional
        Shorthands that the terms use, such as the paper's u₁.
    measures : dict, optional
        For each symbol that the book lacks, a function `f(model, contexts)` that computes it
        from a problem. It is given the true `GaussianModel`, in real units, and an array of
        shape (n, k, d). The keys of the attribute `measures` are these symbols with their
        functions attached, for use in a fact or a chain.
    quantity : str
        "regret" (over m tasks), "reward gap" (between two prior means epsilon apart), "prior
        error" or "meta error" (in every task s at once), or "width sum".
    agent : str
        Whose quantity it is.
    failure_probability : sympy.Expr or float, optional
        The chance that the bound may fail. For regret that chance is over μ*. With none, the
        bound is on the average over μ*, unless it is about OracleTS or mentions `mu_star_norm`:
        it must then hold for every μ*.

    Raises
    ------
    ValueError
        If a symbol or the quantity is unknown, a constant has a symbol's name, a formula is a
        relation or is undefined, or a hypothesis is not a relation.
    TypeError
        If a formula is text. Text is never evaluated.

    Examples
    --------
    >>> import sympy as sp, metats as mt
    >>> m, n, c = sp.symbols("m n c")
    >>> guess = mt.Bound("guess", c * m * sp.sqrt(n), constants={c: 2}, hypotheses=[n >= 4])
    >>> guess(m=3, n=16), guess(m=3, n=16, c="1/4")
    (24.0, 3.0)
    >>> trace = sp.Symbol("trace", positive=True)
    >>> def trace_of(model, contexts):
    ...     return model.meta_cov.trace() / model.noise_sd**2
    >>> mine = mt.Bound("mine", m * n * sp.sqrt(trace), measures={trace: trace_of})
    >>> standard = mt.Experiment.from_toml("paper/experiments/assumption-1.toml")
    >>> round(mt.bound_on(mine, standard).value)
    3347
    """

    # A bound of the book knows these of the others, and its revisions inherit them.
    _reserved_names: Collection[str] = ()
    _hints: Mapping[str, str] = {}  # for the constants that only another reading has

    def __init__(
        self,
        name: str,
        terms: sp.Expr | Mapping[str, sp.Expr],
        *,
        hypotheses: Hypotheses = (),
        constants: Mapping[sp.Symbol | str, Number] | None = None,
        definitions: Mapping[sp.Symbol, sp.Expr] | None = None,
        measures: Measures | None = None,
        quantity: str = "regret",
        agent: str = "MetaTSLB",
        failure_probability: sp.Expr | float | None = None,
    ) -> None:
        self.name = name
        self.agent = agent
        self.quantity = resolve(quantity, QUANTITIES, "quantity")
        own = [sp.Symbol(c) if isinstance(c, str) else c for c in constants or {}]
        if not isinstance(measures or {}, Mapping):
            raise InputTypeError("measures must be a dict, such as {symbol: f}")
        self.measures = {own_symbol(x, f): f for x, f in (measures or {}).items()}
        _refuse_varying_constants(own)
        _refuse_taken_names(
            {"constants": own, "definitions": definitions or {}, "measures": self.measures}
        )
        if not isinstance(agent, str):
            raise InputTypeError(f"agent must be a name, got {agent!r}")
        self._symbols = SYMBOLS | {
            str(x): x for x in [*own, *(definitions or {}), *self.measures]
        }
        self.constants = {
            symbol: as_constant(value, str(symbol))
            for symbol, value in zip(own, (constants or {}).values(), strict=True)
        }
        self.definitions = {
            x: self._formula(e, "definitions") for x, e in (definitions or {}).items()
        }
        named = terms if isinstance(terms, Mapping) else {"bound": terms}
        self.terms = {label: self._formula(term, "terms") for label, term in named.items()}
        if isinstance(hypotheses, sp.Basic | bool):
            hypotheses = [hypotheses]
        if not isinstance(hypotheses, Mapping):
            hypotheses = {str(relation): relation for relation in hypotheses}
        if any(isinstance(relation, bool) for relation in hypotheses.values()):
            raise InputError(
                "hypotheses: Python turned one into True or False; for == and !=, write "
                "sympy.Eq(d, 2) and sympy.Ne(d, 2)"
            )
        relations = {
            label: self._match_symbols(relation) for label, relation in hypotheses.items()
        }
        self.hypotheses = {k: r for k, r in relations.items() if r is not sp.true}
        if not all(isinstance(r, sp.Rel) for r in self.hypotheses.values()):
            raise InputError("hypotheses must be relations that can hold, such as k >= 2")
        given = failure_probability
        self.failure_probability = (
            None if given is None else self._formula(given, "failure_probability")
        )
        if self.failure_probability is not None and self.failure_probability.is_negative:
            raise InputError(f"failure_probability cannot be negative, got {given}")
        self._expanded: dict[sp.Basic, sp.Basic] = {}
        if any(self._expand(x).has(*self.definitions) for x in self.definitions):
            raise InputError("definitions: a shorthand is defined in terms of itself")
        if "s" in self.needs and not self.quantity.endswith("error"):
            raise InputError(f"s is one task's index, but {self.quantity} is a total: use m")

    def _formula(self, expression: object, argument: str) -> sp.Expr:
        formula = self._match_symbols(expression)
        undefined = sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I
        limits = formula.atoms(sp.Sum, sp.Product, sp.Integral)  # these may run to infinity
        outside = formula.xreplace(dict.fromkeys(limits, sp.S.One))
        if not isinstance(formula, sp.Expr) or formula.is_Matrix:
            raise InputError(
                f"{argument} must be a formula, such as the right side of {formula}"
            )
        if outside.has(*undefined) or formula.atoms(AppliedUndef):
            raise InputError(f"{argument} must be a finite real formula, got {formula}")
        return formula

    def _match_symbols(self, expression: object) -> sp.Basic:
        """Replace each symbol by the book's or the bound's own of that name."""
        if not isinstance(expression, sp.Basic | int | float | Fraction):
            raise InputTypeError(f"a bound is made of SymPy expressions, got {expression!r}")
        formula = sp.sympify(expression, strict=True)
        for name in set(map(str, formula.free_symbols)) - set(self._symbols):
            # Case matters in mathematics (K is not k), so even a near miss is refused.
            try:
                near = resolve(name, self._symbols, "symbol")
                hint = f"unknown symbol {name!r}: did you mean {near!r}?"
            except InputError as error:
                hint = str(error)
            raise InputError(
                f"{hint} (a new symbol goes in measures= if it depends on the problem, and in "
                "constants= if not)"
            )
        return formula.xreplace({x: self._symbols[str(x)] for x in formula.free_symbols})

    def _expand(self, expression: sp.Basic) -> sp.Basic:
        if expression not in self._expanded:
            whole = expression
            for _ in self.definitions:
                whole = whole.xreplace(self.definitions)
            self._expanded[expression] = whole
        return self._expanded[expression]

    def replace(
        self,
        *,
        name: str | None = None,
        terms: sp.Expr | Mapping[str, sp.Expr] | None = None,
        hypotheses: Hypotheses | None = None,
        measures: Measures | None = None,
        **constants: Number,
    ) -> "Bound":
        """Make a new bound from this one. Nothing that was proved of this one holds for it.

        A new constant reaches every term, shorthand and hypothesis that mentions it.

        Parameters
        ----------
        name : str, optional
            It cannot be this bound's, nor one of the book's. The default says what changed.
        terms, hypotheses : optional
            As for `Bound`. They take the place of all the old ones, so to change or add one,
            pass `bound.terms | {label: term}`.
        measures : dict, optional
            As for `Bound`. The old ones stay, unless these have their names.
        **constants
            New values for constants.

        Returns
        -------
        Bound

        Raises
        ------
        ValueError
            If the name is taken, or a constant is unknown, is outside its domain, or makes a
            hypothesis false of every problem.

        Examples
        --------
        >>> import metats as mt
        >>> revised = mt.get_bound("lemma-4").replace(floor="2/25", tail=2)
        >>> revised.name, revised.describe()["constants"]["floor"]
        ('lemma-4 with floor=2/25 and tail=2', '2/25')
        """
        changed = self._new_constants(constants)
        if name is None:
            parts = {"terms": terms, "hypotheses": hypotheses, "measures": measures}
            changes = [f"{x}={value}" for x, value in changed.items()]
            changes += [f"new {part}" for part, given in parts.items() if given is not None]
            name = f"{self._full_name()} with {listed(changes or ['no change'])}"
        reserved = {self.name, *self._reserved_names}
        if not isinstance(name, str):
            raise InputTypeError(f"name must be text, got {name!r}")
        if plain(name) in map(plain, reserved):
            raise InputError(f"another bound is named {name!r}; give this one its own name")
        renewed = set(map(str, measures or {}))
        kept = {x: f for x, f in self.measures.items() if x.name not in renewed}
        revised = Bound(
            name,
            self.terms if terms is None else terms,
            hypotheses=self.hypotheses if hypotheses is None else hypotheses,
            constants=self.constants | changed,
            definitions=self.definitions,
            measures={**kept, **(measures or {})},
            quantity=self.quantity,
            agent=self.agent,
            failure_probability=self.failure_probability,
        )
        revised._reserved_names = reserved
        revised._hints = self._hints
        revised._forget_unused()
        revised._refuse_false_hypotheses()
        return revised

    def _full_name(self) -> str:
        return self.name

    def _new_constants(self, values: Values) -> dict[sp.Symbol, sp.Expr]:
        found = {}
        for name, value in self.spelled(values).items():
            symbol = self._symbols[name]
            if symbol not in self.constants:
                raise InputError(
                    f"{name} is a symbol, and not a constant: give its value when you use the "
                    "bound, or restrict it by a hypothesis"
                )
            in_domain(symbol, value)
            found[symbol] = as_constant(value, name)
        return found

    def _forget_unused(self) -> None:
        """Otherwise a statement would show them, and a new value would change nothing."""
        parts = [*self.terms.values(), *self.hypotheses.values(), self.failure_probability or 0]
        used = sp.Tuple(*parts).free_symbols
        for _ in self.definitions:
            used = used.union(
                *(e.free_symbols for x, e in self.definitions.items() if x in used)
            )
        self.constants = {x: c for x, c in self.constants.items() if x in used}
        self.definitions = {x: e for x, e in self.definitions.items() if x in used}
        self.measures = {x: f for x, f in self.measures.items() if x in used}

    def _refuse_false_hypotheses(self) -> None:
        numbers = {x.name: as_number(value, x.name) for x, value in self.constants.items()}
        for label, relation in self.hypotheses.items():
            if status_of(self._expand(relation), numbers) == "fails":
                raise InputError(f"{self.name} could never apply; it needs: {label}")

    def formula(self, *terms: str, **constants: sp.Expr | int | Fraction) -> sp.Expr:
        """Write the bound out, with no shorthands or named constants.

        Parameters
        ----------
        *terms : str
            The terms to add. By default, all of them.
        **constants
            New values for constants.

        Returns
        -------
        sympy.Expr

        Raises
        ------
        KeyError
            If there is no such term or constant.

        Examples
        --------
        >>> import metats as mt
        >>> mt.get_bound("lemma-6").formula()
        sqrt(n - 1)/sqrt(theta) + 1/sqrt(lambda_min)
        """
        total = self._expand(sp.Add(*(self.terms[name] for name in terms or self.terms)))
        changed = {self._symbols[name]: value for name, value in constants.items()}
        return total.subs(self.constants | changed)

    @cached_property
    def needs(self) -> list[str]:
        """The symbols that a value requires."""
        used = set().union(*(self._expand(term).free_symbols for term in self.terms.values()))
        return [x.name for x in [*SYMBOLS.values(), *self.measures] if x in used]

    @property
    def mentions(self) -> set[str]:
        """The symbols in the formula, the hypotheses or the failure probability."""
        parts = [*self.hypotheses.values(), self.failure_probability or sp.S.Zero]
        return {*self.needs, *(x for part in parts for x in names_in(self._expand(part)))}

    def spelled(self, values: Values) -> Keywords:
        """Put values under the proper names of their symbols.

        Parameters
        ----------
        values : dict
            Values by name, in any case or punctuation.

        Returns
        -------
        dict

        Raises
        ------
        ValueError
            If a name is neither a symbol nor a constant of this bound.

        Examples
        --------
        >>> import metats as mt
        >>> mt.get_bound("lemma-6").spelled({"lambda-min": 2})
        {'lambda_min': 2}
        """
        known = [*SYMBOLS, *(x.name for x in [*self.constants, *self.measures])]
        for name in values:
            if name not in known and (hint := self._hints.get(plain(name))):
                raise InputError(hint)
        names = [x if x in known else resolve(x, known, "symbol") for x in values]
        if len(set(names)) < len(names):
            raise InputError(f"{max(names, key=names.count)} is given twice")
        return dict(zip(names, values.values(), strict=True))

    def evaluate(self, **values: Number) -> Evaluation:
        """Evaluate the bound term by term, and see which hypotheses hold.

        Parameters
        ----------
        **values
            A number, or a fraction as text, for each symbol in `needs`. Others are used to
            check hypotheses, or to change constants.

        Returns
        -------
        Evaluation

        Raises
        ------
        ValueError
            If a value is missing, unknown, or outside its symbol's domain.

        Examples
        --------
        >>> import metats as mt
        >>> found = mt.get_bound("lemma-6").evaluate(n=5, theta="1/4", lambda_min=1)
        >>> found.value, found.hypotheses
        (5.0, {'Assumption 1': 'unchecked'})
        """
        numbers = {x.name: as_number(default, x.name) for x, default in self.constants.items()}
        for name, value in self.spelled(values).items():
            numbers[name] = in_domain(self._symbols[name], value)
        if missing := [name for name in self.needs if name not in numbers]:
            raise InputError(f"{self.name} needs a value for {', '.join(missing)}")

        def at(expression: sp.Basic | None) -> float | None:
            whole = None if expression is None else self._expand(expression)
            if whole is None or not names_in(whole) <= numbers.keys():
                return None
            return None if (found := real_value(whole, numbers)) is None else float(found)

        terms = {name: at(term) for name, term in self.terms.items()}
        reals = [term for term in terms.values() if term is not None]
        statuses = {k: status_of(self._expand(r), numbers) for k, r in self.hypotheses.items()}
        if len(reals) < len(terms) and "fails" not in statuses.values():
            statuses["every term is a finite real number"] = "fails"
        total = sum(reals) if len(reals) == len(terms) else None
        return Evaluation(total, terms, statuses, at(self.failure_probability))

    def __call__(self, **values: Number) -> float:
        """The bound's value. Outside its hypotheses this is an error, never NaN."""
        found = self.evaluate(**values)
        if found.failed or found.value is None:
            raise InputError(f"{self.name} does not apply; it needs: {'; '.join(found.failed)}")
        return found.value

    def describe(self) -> Description:
        """Give the formula and its symbols as plain text.

        Returns
        -------
        dict
            What `metats bound NAME --json` prints.

        Examples
        --------
        >>> import metats as mt
        >>> mt.get_bound("lemma-4").describe()["constants"]["floor"]
        '2/175'
        """
        chance = self.failure_probability
        return {
            "name": self.name,
            "bounds": f"{self.quantity} of {self.agent}",
            "terms": {name: str(term) for name, term in self.terms.items()},
            "where": {str(x): str(e) for x, e in self.definitions.items()},
            "constants": {str(x): str(value) for x, value in self.constants.items()},
            "hypotheses": {name: str(relation) for name, relation in self.hypotheses.items()},
            "failure_probability": None if chance is None else str(chance),
            "symbols": {x: MEANINGS.get(x, "measured from each problem") for x in self.needs},
        }

    def _repr_markdown_(self) -> str:
        return stated(self, as_text(self.name), names_constants=True)

    def __repr__(self) -> str:
        return f"Bound({self.name!r}, {sp.Add(*self.terms.values())})"
