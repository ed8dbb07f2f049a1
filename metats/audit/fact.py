"""A fact: a relation that is tested by computing both sides, and then mutated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from metats.audit.evaluation import GROUPS, is_met, measured, standard_error, value
from metats.audit.family import Family, Instance
from metats.audit.mutation import Mutant, mutants_of
from metats.audit.proof import Proof
from metats.audit.relation import Relation
from metats.audit.sample import Values
from metats.audit.shapes import refuse_wrong_shapes
from metats.audit.view import SIGNS
from metats.bounds.measured import MeasureError
from metats.checks.check import FAILS, HOLDS, UNDECIDED, Check, TestedFact
from metats.notation.operators import Expectation
from metats.notation.quantity import Definitions, definitions_in
from metats.notation.symbols import INPUTS, latex
from metats.support.arrays import Array
from metats.support.errors import InputError
from metats.support.prose import as_text

MUTATION = 0.6
_STANDARD_ERRORS = 6  # a simulated fact makes hundreds of comparisons, and none may misfire
_ROUNDING = 1e-12  # as a share of an instance's largest value
_AGENTS = "the restriction on the agent"


class _Version(NamedTuple):
    """A fact as stated, or with a constant changed, or with one condition dropped."""

    right: sp.Expr
    definitions: Definitions | None = None
    dropped: str | None = None


def _excess_ratio(small: Array, big: Array, margin: Array) -> Array:
    """small ÷ big, less what error could explain. It is above 1 just where small > big."""
    with np.errstate(all="ignore"):
        surely = small - margin
        ratio = np.where(big > 0, surely / big, np.where(surely > big, np.inf, 0))
    ratio = np.where(big == np.inf, 0, ratio)  # an infinite bound is true, and has no error
    return np.where(np.isnan(small) | np.isnan(big) | np.isnan(ratio), np.inf, ratio.clip(0))


class TestedRelation(Relation):
    """A relation that is tested on its families, climbing towards the worst case."""

    evidence = "tested"

    def __init__(
        self,
        name: str,
        left: sp.Expr,
        relation: str,
        right: sp.Expr,
        *,
        source: str,
        families: Sequence[Family],
        hypotheses: Mapping[str, sp.Rel] | None = None,
        agents: Iterable[str] | None = None,
        chance: sp.Expr | None = None,
        claim: str | Proof | None = None,
    ) -> None:
        super().__init__(
            name,
            left,
            relation,
            right,
            hypotheses=hypotheses,
            agents=agents,
            chance=chance,
            claim=claim,
        )
        if not all(isinstance(family, Family) for family in families):
            raise InputError("families must be a list of Family objects")
        if chance is not None and relation == "==":
            raise InputError("only an inequality may have a chance of failing")
        self.source = source
        self.families = list(families)
        sides = sp.Tuple(self.left, self.right)
        self._is_averaged = chance is not None or sides.has(Expectation)
        # The book's own symbols have their signs by definition.
        self._unsigned = [
            symbol
            for symbol in sides.free_symbols
            if symbol.is_nonnegative
            and symbol not in INPUTS
            and not getattr(symbol, "meaning", "")
        ]

    def _applies(self, values: Values, dropped: str | None) -> bool:
        if (
            self.agents is not None
            and dropped != _AGENTS
            and values["agent"] not in self.agents
        ):
            return False
        return all(
            is_met(hypothesis, values).all()
            for name, hypothesis in self.hypotheses.items()
            if name != dropped
        )

    def _sides(self, version: _Version, values: Values, groups: int) -> tuple[Array, Array]:
        left = value(self.left, values, groups=groups)
        right = value(version.right, values, version.definitions, groups)
        if self.chance is None:
            return left, right
        chance = value(self.chance, values).item()
        level = 1 - chance if self.relation == "<=" else chance
        typical = right.mean(axis=1, keepdims=True)
        return typical + np.quantile(left - right, level, axis=1, keepdims=True), typical

    def _refuse_wrong_signs(self, family: Family, values: Values) -> None:
        """A chain trusts a symbol's sign."""
        found = {symbol: measured(values, symbol) for symbol in self._unsigned}
        largest = max((x.max() for x in found.values()), default=0)
        for symbol, each in found.items():
            if each.min() < -family.rounding - _ROUNDING * largest:
                raise InputError(f"{symbol.name} was negative; make it with signed=True")

    def _ratios(self, version: _Version, family: Family, values: Values) -> Array:
        left, right = self._sides(version, values, 1)
        margin = family.tolerance * np.minimum(abs(left), abs(right)) + family.rounding
        if family.simulated and self._is_averaged:
            with np.errstate(invalid="ignore", over="ignore"):
                error = standard_error(np.subtract(*self._sides(version, values, GROUPS)))
            margin = margin + _STANDARD_ERRORS * error
        small, big = (right, left) if self.relation == ">=" else (left, right)
        ratios = _excess_ratio(small, big, margin)
        if self.relation == "==":
            return np.maximum(ratios, _excess_ratio(big, small, margin))
        return ratios

    def _search(self, version: _Version, effort: int = 1) -> tuple[float, int]:
        """The tightest ratio, and how many instances met the conditions."""
        tried = 0
        leaders = []

        def ratio(family: Family, instance: Instance) -> float:
            nonlocal tried
            if not self._applies(instance.values, version.dropped):
                return -1.0
            tried += 1
            self._refuse_wrong_signs(family, instance.values)
            return float(self._ratios(version, family, instance.values).max())

        for family in self.families:
            found = _worst(family.drawn, lambda x, family=family: ratio(family, x))
            leaders.append(found)
            if found[0][0] > 1:
                return found[0][0], tried
        rng = np.random.default_rng(1)
        for family, best in zip(self.families, leaders, strict=True):
            for _ in range(effort * family.climbs):
                child = family.near(best[rng.integers(len(best))][1], rng)
                best.insert(0, (ratio(family, child), child))  # first, so a tie moves on
                best[:] = sorted(best, key=lambda pair: -pair[0])[:3]
                if best[0][0] > 1:
                    return best[0][0], tried
        return max(best[0][0] for best in leaders), tried

    @cached_property
    def _as_stated(self) -> tuple[float, int]:
        drawn = (x.values for family in self.families for x in family.drawn)
        instances = [values for values in drawn if self._applies(values, None)]
        refuse_wrong_shapes(self, instances)
        return self._search(_Version(self.right))

    @property
    def tightest(self) -> float:
        """The largest ratio of the smaller side to the larger, less its error."""
        return max(self._as_stated[0], 0.0)

    @property
    def outcome(self) -> str:
        """Whether it "holds" or "fails". It is "undecided" if no instance tested it."""
        return FAILS if self.tightest > 1 else HOLDS if self.tightest > 0 else UNDECIDED

    def _strengthening(self, mutant: Mutant) -> float:
        """The factor that makes the fact stronger: a constant that divides must be raised."""
        versions = {
            x: _Version(mutant.formula, mutant.scaled(x)) for x in (MUTATION, 1 / MUTATION)
        }
        gains = dict.fromkeys(versions, 0.0)
        for family in self.families:
            for values in (x.values for x in family.drawn if self._applies(x.values, None)):
                before = self._ratios(_Version(self.right), family, values)
                for factor, version in versions.items():
                    after = self._ratios(version, family, values)
                    if after.max() > 1:
                        return factor
                    gains[factor] = max(gains[factor], (after - before).max())
        return max(gains, key=gains.__getitem__)

    @cached_property
    def _mutants(self) -> dict[str, bool]:
        """Whether each mutant is caught, by its description."""
        before = f"{latex(self.left)} {SIGNS[self.relation]} "
        versions = {}
        for mutant in mutants_of(self.right, definitions_in(self.left, self.right), self.left):
            factor = self._strengthening(mutant)
            version = _Version(mutant.formula, mutant.scaled(factor))
            versions[mutant.written(factor, before)] = version
        for name in [*self.hypotheses, *([] if self.agents is None else [_AGENTS])]:
            versions[f"without “{name}”"] = _Version(self.right, dropped=name)
        return {text: self._is_caught(version) for text, version in versions.items()}

    def _is_caught(self, version: _Version) -> bool:
        try:
            return self._search(version, effort=2)[0] > 1
        except MeasureError:
            if version.dropped is None:
                raise
            return True  # without that hypothesis, a symbol has no value

    @property
    def survivors(self) -> list[str]:
        """The mutants that the test does not catch, as Markdown. They may well be true."""
        return [text for text, caught in self._mutants.items() if not caught]

    def check(self) -> Check:
        """:meta private: The test's outcome, with the fact's record for the ledger."""
        holds = self.outcome == HOLDS
        record = TestedFact(
            id=self.id,
            label=self.citation["label"],
            anchor=self.citation["anchor"] if self.citation["chapter"] else "",
            statement=f"${self.formula}$",
            conditions=self.conditions,
            source=self.source,
            tightest=round(min(self.tightest, 1e9), 4),
            families=[family.description for family in self.families],
            instances=self._as_stated[1],
            mutants=len(self._mutants) if holds else 0,
            survivors=self.survivors if holds else [],
        )
        detail = (
            f"By {as_text(self.source)}, ${self.formula}$ "
            f"(tested; tightest ratio {min(self.tightest, 1e9):.2f})."
        )
        return Check(self.outcome, self.evidence, detail, (record,))


def _worst(
    instances: Iterable[Instance], ratio: Callable[..., float]
) -> list[tuple[float, Instance]]:
    """The three with the largest ratios, or the first that is above 1."""
    scored = []
    for instance in instances:
        scored.append((ratio(instance), instance))
        if scored[-1][0] > 1:
            break
    return sorted(scored, key=lambda pair: -pair[0])[:3]
