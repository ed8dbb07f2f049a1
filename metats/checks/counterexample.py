"""A seeded search for a point at which an identity or an inequality is false."""

import functools
import random
from collections.abc import Iterator

import mpmath
import sympy as sp

from metats.checks.check import FAILS, UNDECIDED, Check, shown
from metats.checks.domain import Domain, from_slack, natural_range, symbols_of
from metats.checks.enclosure import Enclosure, NotReal, enclose, iv
from metats.notation.symbols import latex

Point = dict[sp.Symbol, sp.Expr]

# Plain values come first, so that a counterexample is easy to read when it can be.
_PLAIN = [sp.Rational(x) for x in ["1", "2", "1/2", "3", "1/7", "10", "1/100", "0", "100"]]
_PLAIN += [sp.Rational(x) for x in ["-2", "-1", "-1/2", "5", "7/5"]]
_EXTREME = [sp.Integer(10) ** power for power in (3, -3, 7, -7, 15, -15, 30, -30)]
_WORK = 2400  # operations in one search, unless that would leave too few points

# A score is a relative gap, from -1 to 1.
_LEAST_GAP = -1
_NOT_COMPUTED = -2


@functools.lru_cache(2**14)
def _allows(x: sp.Symbol, value: sp.Rational) -> bool:
    return all(getattr(value, f"is_{k}") == v for k, v in x.assumptions0.items())


class Sampler:
    """Points of a domain. An interval is swept by a slack, which is then the coordinate."""

    def __init__(self, sides: tuple[sp.Expr, ...], domain: Domain) -> None:
        self.domain = domain
        self.values = {x: domain.substituted(x) for x in domain.substitutions if x.is_Symbol}
        self.swept: Point = {}
        self.reach_the_top = set()
        slacks = []
        for x, span in domain.intervals.items():
            self.swept[x], slack = from_slack(span, bool(x.is_integer))
            slacks.append(slack)
            if span.start != -sp.oo and not span.right_open:
                self.reach_the_top.add(slack)
        kept = [x for x in symbols_of(*sides) if x not in self.values]
        free = symbols_of(*kept, *self.values.values(), *domain.intervals.values())
        self.coordinates = [x for x in free if x not in self.swept] + slacks

    def allowed(self, x: sp.Symbol, candidates: list[sp.Rational]) -> list[sp.Expr]:
        top = [sp.oo] if x in self.reach_the_top else []
        return [value for value in candidates if _allows(x, value)] + top

    def plain_points(self) -> Iterator[Point]:
        """All coordinates in step, and then mixed."""
        pools = {x: self.allowed(x, _PLAIN) for x in self.coordinates}
        if all(pools.values()):
            for index in range(10):
                yield {x: pool[index % len(pool)] for x, pool in pools.items()}
            rng = random.Random(0)
            for _ in range(10 * min(len(pools), 3)):
                yield {x: rng.choice(pool) for x, pool in pools.items()}

    def hard_points(self, landmarks: list[sp.Rational], count: int) -> Iterator[Point]:
        """Extreme values in step, then mixed with plain ones and with random magnitudes."""
        rng = random.Random(1)
        sizes = _EXTREME + landmarks
        pools = {x: self.allowed(x, sizes + [-s for s in sizes]) for x in self.coordinates}
        if not all(pools.values()):
            return
        for index in range(max(map(len, pools.values()), default=0)):
            yield {x: pool[index % len(pool)] for x, pool in pools.items()}
        between = [
            rng.choice([1, 1, -1]) * rng.randint(1, 999) * sp.Integer(10) ** rng.randint(-4, 1)
            for _ in range(40)
        ]
        kinds = {
            x: [pool, self.allowed(x, _PLAIN) or pool, self.allowed(x, between) or pool]
            for x, pool in pools.items()
        }
        for _ in range(count):
            yield {x: rng.choice(rng.choice(kind)) for x, kind in kinds.items()}

    def box(self, point: Point) -> dict[sp.Symbol, Enclosure]:
        """Every symbol's value. Raises `ArithmeticError` outside the domain."""
        box = {x: enclose(value, {}) for x, value in point.items()}
        for x, span in self.domain.intervals.items():
            box[x] = enclose(self.swept[x], box)
            if span.free_symbols:  # symbolic ends may cross, or leave the symbol's own range
                width = enclose(span.end, box) - enclose(span.start, box)
                has_room = width.a > 0 or (width == 0 and span.is_closed)
                own = natural_range(x)
                low, high = (enclose(end, {}) for end in (own.start, own.end))
                is_inside = low <= box[x].a and box[x].b <= high
                if not has_room or not is_inside or (x.is_nonzero and 0 in box[x]):
                    raise ArithmeticError
        return box | {x: enclose(value, box) for x, value in self.values.items()}

    def exact(self, point: Point) -> Point:
        """The values of the symbols that remain after the substitutions."""
        values = dict(point)
        for x, swept in self.swept.items():
            values[x] = swept.xreplace(values)
        return values


def _landmarks(sides: tuple[sp.Expr, ...]) -> list[sp.Rational]:
    """Values beyond the formula's own extreme numbers, where its behaviour may change."""
    numbers = {abs(r) for side in sides for r in side.atoms(sp.Rational) if r}
    size = max((max(r, 1 / r) for r in numbers), default=sp.S.One).ceiling()
    far = [size, 2 * size, 100 * size**2] if size > 100 else []
    return far + [1 / x for x in far]


def _format(value: Enclosure, exact: sp.Expr | None = None) -> str:
    if exact is not None and exact.is_Rational and max(abs(exact.p), exact.q) < 1000:
        return shown(exact)
    if value == 0 or 1e-300 < abs(value.mid) < 1e300:
        return shown(float(value.mid), digits=4)
    return sp.latex(sp.Float(mpmath.mpf(value.mid), 4))


class _Search:
    def __init__(self, left: sp.Expr, relation: str, right: sp.Expr, domain: Domain) -> None:
        self.sides = (left, right)
        self.relation = relation
        self.sampler = Sampler(self.sides, domain)
        self.scores: dict[tuple[sp.Expr, ...], float] = {}
        self.found: Check | None = None

    def score(self, point: Point) -> float:
        """(left − right) / (|left| + |right|), which is positive at a counterexample."""
        key = tuple(point.values())
        if key not in self.scores:
            self.scores[key] = _NOT_COMPUTED if self.found is not None else self._measure(point)
        return self.scores[key]

    def _measure(self, point: Point) -> float:
        try:
            box = self.sampler.box(point)
        except ArithmeticError:
            return _NOT_COMPUTED
        try:
            a, b = (enclose(side, box) for side in self.sides)
        except NotReal:
            detail = "One side is not real on the whole domain."
            self.found = Check(UNDECIDED, "symbolic", detail)
            return _NOT_COMPUTED
        except ArithmeticError:
            return _NOT_COMPUTED
        gap = abs(a - b) if self.relation == "==" else a - b
        if gap.a > 0 or (self.relation == "<" and gap.a == 0):
            self.found = self._failure(point, box)
        size = (abs(a) + abs(b)).b
        return float((gap.a / size).a) if 0 < size < iv.inf else _LEAST_GAP

    def _failure(self, point: Point, box: dict[sp.Symbol, Enclosure]) -> Check:
        sampler = self.sampler
        at = sampler.exact(point)
        named = {x: value.xreplace(at) for x, value in sampler.values.items()}
        named |= {x: value for x, value in at.items() if not x.is_Dummy and x not in named}
        place = ", ".join(f"{latex(x)}={_format(box[x], e)}" for x, e in named.items())
        lead = f"At ${place}$ the" if 0 < len(named) <= 5 else "At a test point the"
        # Exact powers at an extreme point could take for ever.
        is_plain = all(value in _PLAIN for value in point.values())
        a, b = (
            _format(enclose(side, box), side.xreplace(at | named) if is_plain else None)
            for side in self.sides
        )
        return Check(FAILS, "exact", f"{lead} sides are ${a}$ and ${b}$.")

    def climb(self, point: Point, tries: int) -> None:
        """Scale one coordinate at a time, and shorten the step when neither way gains."""
        steps = dict.fromkeys(point, 1.0)
        for turn in range(tries):
            x = list(point)[turn % len(point)]
            for power in (steps[x], -steps[x]):
                moved = sp.Rational(float(point[x]) * 2**power if point[x].is_finite else 0)
                if x.is_integer:  # round away from where it was
                    moved = sp.floor(moved) + 1 if power > 0 else sp.floor(moved)
                if _allows(x, moved) and self.score(point | {x: moved}) > self.score(point):
                    point = point | {x: moved}
                    steps[x] = max(-8, min(8, 1.5 * power))
                    break
            else:
                steps[x] /= 3

    def run(self) -> Check | None:
        size = sum(1 for side in self.sides for _ in sp.preorder_traversal(side))
        count = max(24, min(_WORK // size, 40 * len(self.sampler.coordinates)))
        plain = list(self.sampler.plain_points())
        starts = [max(plain, key=self.score, default={})]
        if self.found is None:
            hard = self.sampler.hard_points(_landmarks(self.sides), count)
            starts.append(max(hard, key=self.score, default={}))
        # The best point is often where the sides touch, so a middling one is tried too.
        starts += plain[:1]
        if self.relation != "==":  # a false identity shows at almost any point
            for start in starts:
                if start and self.found is None and all(abs(v) < 1e200 for v in start.values()):
                    self.climb(start, max(len(start), min(count // 4, 20)))
        if (
            self.found is None
            and max(self.scores.values(), default=_NOT_COMPUTED) == _NOT_COMPUTED
        ):
            return Check(UNDECIDED, "symbolic", "The sides could not be computed at any point.")
        return self.found


def objection(left: sp.Expr, relation: str, right: sp.Expr, domain: Domain) -> Check | None:
    """Search a domain for a reason why a relation may not be said to hold.

    The points mix plain values with sizes from 10⁻³⁰ to 10³⁰, and the best of them climb
    towards the worst gap. Each is judged in interval arithmetic, so rounding refutes nothing.

    Parameters
    ----------
    left : sympy.Expr
        The left side, before the domain's substitutions.
    relation : {"==", "<=", "<"}
        How the sides should compare.
    right : sympy.Expr
        The right side.
    domain : Domain
        Where to look. Poles are passed over.

    Returns
    -------
    Check or None
        It fails at a counterexample, and is undecided if a side is not real or can nowhere
        be computed. None proves nothing.

    Examples
    --------
    >>> n = sp.Symbol("n", positive=True, integer=True)
    >>> objection(sp.log(n), "<=", sp.Integer(50), Domain({}, {})).outcome
    'fails'
    """
    return _Search(left, relation, right, domain).run()
