"""Whether what a chain has shown implies what is claimed, and whether weaker proofs would."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np
import sympy as sp

from metats.audit.evaluation import is_met, value
from metats.audit.mutation import mutants_of
from metats.audit.relation import Relation
from metats.checks.algebra import identity, inequality
from metats.checks.check import FAILS, HOLDS, SOUND, Check, every
from metats.checks.monotone import RISES, is_nonnegative, slope
from metats.notation.operators import Linear
from metats.notation.quantity import Definitions, expanded
from metats.notation.symbols import latex
from metats.support.arrays import Array
from metats.support.prose import as_text

MUTATION = 0.99
_POINTS = 20_000


def _domain(hypotheses: Sequence[sp.Rel], symbols: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """Substitutions that sweep out each hypothesis of the form symbol ≤ … or symbol ≥ …."""
    where: dict[sp.Symbol, sp.Expr] = {}
    for h in hypotheses:
        slack = sp.Dummy("slack", nonnegative=True)
        if h.lhs in symbols - where.keys() and h.lhs.is_positive:
            swept = h.rhs + slack if h.rel_op == ">=" else h.rhs * sp.exp(-slack)
            own = {h.lhs: swept.xreplace(where)}
            where = {x: e.xreplace(own) for x, e in where.items()} | own
    return where


def _opaque(*sides: sp.Expr) -> list[sp.Expr]:
    """The sides with each sum or mean as a plain symbol, which claims no less."""
    found = sorted(
        set().union(*(side.atoms(Linear) for side in sides)), key=sp.default_sort_key
    )
    plain = {
        x: sp.Dummy("sum", real=True, nonnegative=is_nonnegative(x) or None) for x in found
    }
    return [side.xreplace(plain) for side in sides]


def _same(a: sp.Expr, b: sp.Expr) -> bool:
    return a == b or sp.expand(a - b, deep=False) == 0 or sp.expand(a - b) == 0


def compared(small: sp.Expr, big: sp.Expr, hypotheses: Iterable[sp.Rel] = ()) -> Check:
    """small ≤ big, for expressions without shorthands, wherever the hypotheses hold."""
    if _same(small, big):
        return SOUND
    hypotheses = [h for h in map(expanded, hypotheses) if isinstance(h, sp.Le | sp.Ge)]
    for h in hypotheses:  # it may be a hypothesis, multiplied through
        if h.lts.is_positive and is_nonnegative(big) and small * h.gts == big * h.lts:
            return SOUND
    small, big = _opaque(small, big)
    if (equal := identity(small, big)).outcome == HOLDS:
        return equal
    where = _domain(hypotheses, small.free_symbols | big.free_symbols)

    def swept(e: sp.Expr) -> sp.Expr:
        return sp.expand_log(e.xreplace(where))

    if not (small.is_Add and big.is_Add):
        return inequality(swept(small), swept(big))
    # Two long sums are compared term by term, with each non-negative logarithm as a symbol.
    logs = sorted((small + big).atoms(sp.log), key=sp.default_sort_key)
    plain = {x: sp.Dummy("log", nonnegative=True) for x in logs if is_nonnegative(swept(x))}
    small, big = (swept(side.xreplace(plain)) for side in (small, big))
    like_terms: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(sp.expand(big - small)):
        number, rest = term.as_independent(*term.free_symbols, as_Add=False)
        like_terms[rest] += number
    return inequality(0, sp.Add(*(sp.factor(c) * rest for rest, c in like_terms.items())))


def _branches(lasts: Sequence[sp.Expr], target: sp.Expr) -> bool:
    """Whether the target is one of the lines, or a minimum whose entries each are."""
    if any(_same(last, target) for last in lasts):
        return True
    entry = sp.Dummy("entry", nonnegative=True)
    least = next((e for e in sp.preorder_traversal(target) if isinstance(e, sp.Min)), None)
    if (
        len(lasts) == 1
        or least is None
        or slope(target.xreplace({least: entry}), entry) != RISES
    ):
        return False
    return all(_branches(lasts, target.xreplace({least: x})) for x in least.args)


@cache
def _implied(needed: sp.Rel, stated: frozenset[sp.Rel]) -> bool:
    if needed is sp.true or needed in stated:
        return True
    related = sorted((h for h in stated if h.free_symbols & needed.free_symbols), key=str)
    if not isinstance(needed, sp.Le | sp.Ge) or not related:
        return False
    return compared(needed.lts, needed.gts, related).outcome == HOLDS


def _conditions(shown: Sequence[Relation], claimed: Relation, dropped: str = "") -> Check:
    stated = frozenset(h for name, h in claimed.hypotheses.items() if name != dropped)
    checks = [SOUND]
    for each in shown:
        faults = [
            f"“{as_text(x)}”"
            for x, h in each.hypotheses.items()
            if not _implied(expanded(h), stated)
        ]
        if each.agents is not None and not (claimed.agents and claimed.agents <= each.agents):
            faults.append(f"the agent to be {' or '.join(sorted(each.agents)) or 'none'}")
        if each.chance is not None and claimed.chance is None:
            faults.append(f"a chance ${latex(each.chance)}$ of failing")
        elif each.chance is not None:
            checks.append(compared(each.chance, claimed.chance))
        if faults:
            detail = f"The chain needs {' and '.join(faults)}, which is not stated."
            checks.append(Check(FAILS, "symbolic", detail))
    return every(*checks)


class Closing:
    """The last lines of one or more chains, against the relation that they are to prove."""

    def __init__(
        self, shown: Sequence[Relation], claimed: Relation, definitions: Definitions
    ) -> None:
        self._shown = shown
        self._claimed = claimed
        self._definitions = definitions
        self._is_upper_bound = claimed.relation != ">="
        self._lasts = [expanded(each.right) for each in shown]
        self._target = expanded(claimed.right, definitions)
        # Only an upper bound can be the least of several chains' lines.
        cases = self._lasts if self._is_upper_bound else self._lasts[:1]
        self.is_tight = _branches(cases, self._target)

    def check(self) -> Check:
        claimed = self._claimed
        for each in self._shown:
            if each.left != claimed.left or each.relation not in ("==", claimed.relation):
                about = f"It is about ${latex(claimed.left)}$, but the chain shows"
                return Check(FAILS, "symbolic", f"{about} ${each.formula}$.")
        if self.is_tight:
            return _conditions(self._shown, claimed)
        last = self._lasts[0]
        small, big = (last, self._target) if self._is_upper_bound else (self._target, last)
        # Hypotheses that the chain has spent seldom help again, and make the algebra harder.
        stated = claimed.hypotheses.values()
        spent = self._shown[0].hypotheses.values()
        reached = compared(small, big, [h for h in stated if h not in spent] or stated)
        return every(reached, _conditions(self._shown, claimed))

    def _points(self) -> Mapping[str, Array]:
        """Random values of the symbols, as runs, at which the hypotheses hold."""
        symbols = self._target.free_symbols
        rng = np.random.default_rng(0)
        limits = [h for h in self._claimed.hypotheses.values() if h.free_symbols <= symbols]
        points = {}
        for x in sorted(symbols.union(*(e.free_symbols for e in self._lasts)), key=str):
            sizes = np.exp(rng.normal(0, 2, (_POINTS, 1, 1)))
            points[x.name] = np.ceil(sizes) if x.is_integer else sizes
        inside = np.ones(_POINTS, bool)
        for h in limits:
            inside &= is_met(h, points).ravel()
        return {name: values[inside] for name, values in points.items()}

    def mutants(self) -> dict[str, bool]:
        """For each stronger version of a bound, whether these chains would fail to close it."""
        claimed = self._claimed
        caught = {}
        needed = {expanded(h) for each in self._shown for h in each.hypotheses.values()}
        for name in (name for name, h in claimed.hypotheses.items() if h in needed):
            caught[f"without “{name}”"] = (
                _conditions(self._shown, claimed, name).outcome != HOLDS
            )
        if not self.is_tight:
            return caught
        points = self._points()
        reached = np.min([value(each.right, points) for each in self._shown], axis=0)
        for mutant in mutants_of(claimed.right, self._definitions):
            caught[mutant.written(MUTATION, r"\le ")] = any(
                (value(mutant.formula, points, mutant.scaled(x)) < reached * (1 - 1e-9)).any()
                for x in (MUTATION, 1 / MUTATION)
            )
        for each in (each for each in self._shown if each.chance is not None):
            lowered = sp.Rational(str(MUTATION)) * claimed.chance
            caught[f"with chance ${latex(lowered)}$"] = (
                compared(each.chance, lowered).outcome != HOLDS
            )
        return caught
