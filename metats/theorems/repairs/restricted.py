"""Where the printed Theorem 1 is true: as it stands, and with Λ for √Λ."""

from sympy import Expr, log, pi

from metats.bounds.bound import Bound
from metats.notation.quantity import expanded, shorthand
from metats.notation.symbols import d, delta, k, lambda_max
from metats.theorems import printed
from metats.theorems.shorthands import tau
from metats.theorems.theorem import Theorem

Lambda_0 = shorthand(
    "Lambda_0",
    r"\Lambda_0",
    r"a value of $\Lambda$ up to which the printed Theorem 1 is true",
    2 * (k * d * log(2 * d / delta)) ** 2 / (175 * pi * tau),
)
_LARGEST_PRECISION = expanded(Lambda_0)


def _readings(name: str, title: str, hypothesis: dict[str, Expr], power: Expr) -> list[Theorem]:
    """The printed theorem, with one more hypothesis and this power of Λ."""
    found = []
    for reading, original in printed.READINGS["theorem-1"].items():
        bound = Bound(
            name,
            original.terms,
            hypotheses=original.hypotheses | hypothesis,
            constants=original.constants | {printed.power: power},
            definitions=original.definitions,
            failure_probability=original.failure_probability,
        )
        found.append(Theorem(bound, title, reading))
    return found


THEOREMS = [
    *_readings(
        "theorem-1-region",
        "Theorem 1, restricted",
        {"the task prior is wide enough": lambda_max <= _LARGEST_PRECISION},
        printed.PRINTED[printed.power],
    ),
    *_readings(
        "theorem-1-corrected",
        "Theorem 1, with Λ for √Λ",
        {"k, d and 1/delta are large enough": _LARGEST_PRECISION >= 1},
        1,
    ),
]
