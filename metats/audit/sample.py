"""An instance that measures each quantity when a formula first asks for it."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, TypeVar

import sympy as sp
from numpy.typing import ArrayLike

from metats.bounds.measured import is_own
from metats.notation.quantity import Measurement, Quantity, Varies

Found = TypeVar("Found")


class Sample:
    """`given` holds values by name, which take the place of any measurement."""

    PROVIDES: ClassVar[frozenset[str]] = frozenset()  # the symbols that are its attributes

    def __init__(self, given: Mapping[str, float]) -> None:
        self.given = given
        self._computed: dict[Callable[..., object], Any] = {}

    def __getitem__(self, key: sp.Symbol | str) -> Any:
        name = str(key)
        if name in self.given and not is_own(key):  # a namesake is no substitute for it
            return self.given[name]
        measurement = getattr(key, "measurement", None)
        if measurement is not None and isinstance(self, measurement.sample_type):
            return self.once(measurement.function)
        if name in self.PROVIDES:
            return getattr(self, name)
        raise KeyError(name)

    def once(self, function: Callable[[Self], Found]) -> Found:
        """The function's value on this sample, which several measurements may share."""
        if function not in self._computed:
            self._computed[function] = function(self)
        return self._computed[function]

    @classmethod
    def quantity(
        cls,
        latex: str,
        meaning: str,
        varies: Varies,
        *,
        is_quadrature: bool = False,
        **assumptions: bool,
    ) -> Callable[[Callable[[Self], ArrayLike]], Quantity]:
        """Declare a quantity by the function that measures it, whose name it takes."""

        def declared(function: Callable[[Self], ArrayLike]) -> Quantity:
            return Quantity(
                function.__name__,
                latex,
                meaning,
                varies=varies,
                definition=None,
                measurement=Measurement(function, cls, is_quadrature),
                **assumptions,
            )

        return declared


# A value for each symbol: a number, or an array that broadcasts to (run, task, round).
Values = Sample | Mapping[str, Any]


def look_up(values: Values, symbol: sp.Symbol) -> ArrayLike:
    return values[symbol] if isinstance(values, Sample) else values[symbol.name]
