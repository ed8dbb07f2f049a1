"""One of the book's own bounds: a `Bound` that knows its title and its reading."""

from collections.abc import Iterable, Mapping

import sympy as sp

from metats.bounds.bound import Bound
from metats.bounds.statement import stated
from metats.notation.quantity import Quantity, definitions_in
from metats.support.spelling import plain

leading = Quantity("leading", r"c_{\mathrm{lead}}")


class Theorem(Bound):
    """`reading` says which form of the result this is, such as "statement" or "general"."""

    def __init__(self, bound: Bound, title: str, reading: str) -> None:
        super().__init__(
            bound.name,
            bound.terms,
            hypotheses=bound.hypotheses,
            constants=bound.constants,
            definitions=bound.definitions,
            quantity=bound.quantity,
            agent=bound.agent,
            failure_probability=bound.failure_probability,
        )
        self.title = title
        self.reading = reading
        self._is_default = True

    def place_in(
        self, book: Mapping[str, Mapping[str, "Theorem"]], others: Iterable[str]
    ) -> None:
        """Learn the other readings' constants, and the names that no revision may take."""
        readings = book[self.name]
        self._is_default = self.reading == next(iter(readings))
        every = (f"{name}, {reading}" for name in book for reading in book[name])
        self._reserved_names = {*book, *every, *others}
        self._hints = {
            plain(x.name): (
                f"{x} is a constant of {self.name} only in another reading: use --reading "
                f"{reading}, or get_bound({self.name!r}, {reading!r})"
            )
            for reading, other in reversed(list(readings.items()))
            for x in other.constants
            if x.name not in map(str, self.constants)
        }

    def _full_name(self) -> str:
        return self.name if self._is_default else f"{self.name}, {self.reading},"

    def _repr_markdown_(self) -> str:
        if self.reading == "derived":
            return stated(
                self, f"{self.title}, with its constants derived", names_constants=True
            )
        return stated(self, self.title, names_constants=False)


def theorem(
    name: str,
    title: str,
    reading: str,
    terms: Mapping[str, sp.Expr],
    *,
    hypotheses: Mapping[str, sp.Rel],
    agent: str,
    quantity: str = "regret",
    failure_probability: sp.Expr | None = None,
) -> Theorem:
    """A bound of ours, with the shorthands that it uses. `leading` scales its first term."""
    first = next(iter(terms))
    bound = Bound(
        name,
        {**terms, first: leading * terms[first]},
        hypotheses=hypotheses,
        constants={leading: 1},
        definitions=definitions_in(*terms.values(), *hypotheses.values()),
        quantity=quantity,
        agent=agent,
        failure_probability=failure_probability,
    )
    return Theorem(bound, title, reading)
