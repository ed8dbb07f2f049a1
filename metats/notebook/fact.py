"""A fact, which the book's own code measures if it is about the book's quantities."""

from collections.abc import Iterable, Mapping, Sequence

import sympy as sp

from metats.audit.fact import TestedRelation
from metats.audit.family import Family
from metats.audit.proof import Proof
from metats.audit.records import Citation
from metats.bounds.measured import Problem, is_own
from metats.notebook import index
from metats.quantities.families.book import BookFamily
from metats.quantities.families.default import default_families, is_measured
from metats.support.errors import InputError


class Fact(TestedRelation):
    r"""A relation between measurable quantities, in the form in which a proof uses it.

    Its test computes both sides on each family, and climbs towards the worst case. The
    *tightest* ratio is the largest of smaller side ÷ larger side, less any numerical error.
    Above 1 the fact fails; 0.8 means that a right side 20% too small would be caught. Each
    constant of the right side is then made 40% stronger, and each condition is dropped, to see
    whether the test notices. Pass a fact to `Claim.step` like a check, or to `Chain.use`.

    Parameters
    ----------
    name : str
        Its id in the ledger.
    left : sympy.Expr
        The side that a proof replaces.
    relation : {"<=", ">=", "=="}
        How the sides compare.
    right : sympy.Expr
        The side that holds its constants.
    source : str
        Why it is true: a phrase that can follow "By", such as "Weyl's inequality".
    families : sequence of Family, optional
        Where to test it. A fact about the book's own quantities needs none, and is measured
        by the book's code as well as on any that you give. If that code cannot measure it, its
        evidence is only numeric, and it proves nothing.
    hypotheses : dict, optional
        SymPy relations by name. Instances that break one are set aside.
    agents : iterable of str, optional
        The agents of whom it speaks, if a family's instances name an "agent".
    chance : sympy.Expr, optional
        The probability with which it may fail. The left side is then judged by its quantile.
    claim : str or Claim, optional
        The claim that proves it in prose, on which its users then rest.

    Raises
    ------
    ValueError
        If the relation is unknown, no family can test it, a family omits a symbol, or its
        values have no runs, tasks or rounds for a mean or a sum to go over.

    Examples
    --------
    >>> from metats.notebook import Family, quantity
    >>> total, a, b = quantity("total", "|a+b|"), quantity("a", "|a|"), quantity("b", "|b|")
    >>> def pair(rng):
    ...     x, y = rng.normal(size=2)
    ...     return {"total": abs(x + y), "a": abs(x), "b": abs(y)}
    >>> pairs = [Family("pairs of numbers", pair)]
    >>> triangle = Fact("triangle", total, "<=", a + b, source="cases", families=pairs)
    >>> triangle.outcome, round(triangle.tightest, 3), triangle.survivors
    ('holds', 1.0, [])
    >>> Fact("wrong", total, "<=", a + b / 2, source="a slip", families=pairs).outcome
    'fails'
    """

    def __init__(
        self,
        name: str,
        left: sp.Expr,
        relation: str,
        right: sp.Expr,
        *,
        source: str,
        families: Sequence[Family] = (),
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
            source=source,
            families=families,
            hypotheses=hypotheses,
            agents=agents,
            chance=chance,
            claim=claim,
        )
        self._refuse_families_without_problems()
        if any(isinstance(family, BookFamily) for family in self.families):
            return
        added = default_families(self)
        self.families = [*self.families, *added]
        if not self.families:
            raise InputError(
                f"the book has no family that can test {name}; give `families`, or take a "
                "symbol that your bound measures from the keys of bound.measures"
            )
        if not added and any(map(is_measured, self.symbols)):
            # Nothing ties the given values to the quantities that a chain would take them for.
            self.evidence = "numeric"

    def _refuse_families_without_problems(self) -> None:
        """A table of values would stand in for the function that measures a bound's symbol."""
        own = sorted(x.name for x in self.symbols if is_own(x))
        for family in self.families if own else ():
            if not isinstance(family.drawn[0].values, Problem):
                raise InputError(
                    f"{own[0]} is measured from a bandit problem, which {family} does not "
                    "have; leave out `families`, and the book will choose"
                )

    @property
    def citation(self) -> Citation:
        """:meta private: Its number in the book."""
        return index.citation("Fact", self.id)
