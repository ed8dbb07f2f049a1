"""Write a formula in LaTeX as a person would."""

import math
from collections.abc import Collection, Mapping
from enum import IntEnum, auto

import sympy as sp
from sympy.printing.latex import LatexPrinter

_FIRST = ("alpha", "m", "n", "k", "d", "q", "v")  # counts and scales, in their usual order


class _Kind(IntEnum):
    """The kinds of factor, in the order in which a product writes them."""

    NUMBER = auto()
    LEADING_LETTER = auto()
    LETTER = auto()
    BRACKET = auto()
    ROOT = auto()
    FUNCTION = auto()
    LOGARITHM = auto()
    SUM_OR_MEAN = auto()


def _place(factor: sp.Expr) -> tuple[_Kind, int]:
    """A factor's kind, and its rank within that kind."""
    base = factor.base if factor.is_Pow and factor.exp.is_number else factor
    if getattr(base, "is_written_last", False):
        return _Kind.SUM_OR_MEAN, 0
    if factor.is_Pow and factor.exp == sp.S.Half:
        return (_Kind.NUMBER, 1) if base.is_number else (_Kind.ROOT, 0)
    if isinstance(base, sp.log):
        return _Kind.LOGARITHM, 0
    if factor.is_number:
        return _Kind.NUMBER, 0
    if base.is_Symbol and base.name in _FIRST:
        return _Kind.LEADING_LETTER, _FIRST.index(base.name)
    if base.is_Symbol:
        return _Kind.LETTER, base.name[0].isupper()
    return (_Kind.BRACKET if base.is_Add else _Kind.FUNCTION), 0


def _with_one_root(product: sp.Expr) -> tuple[sp.Rational, list[sp.Expr]]:
    """SymPy splits √(ab) into √a √b, and writes 1/√2 as √2/2. Put such roots back together."""
    number, rest = product.as_coeff_Mul(rational=True)
    factors = [x for x in rest.as_ordered_factors() if x != 1]
    roots = [x for x in factors if x.is_Pow and abs(x.exp) == sp.S.Half]
    if len(roots) < 2:
        return number, factors
    under = sp.Mul(*(x**2 for x in roots))
    shared = math.gcd(under.as_coeff_Mul(rational=True)[0].p, number.q)
    shared = number.q if shared > 1 else 1
    under /= shared**2
    is_inverse = sp.numer(under) == 1
    root = sp.Pow(
        1 / under if is_inverse else under,
        sp.Rational(-1 if is_inverse else 1, 2),
        evaluate=False,
    )
    return number * shared, [*(x for x in factors if x not in roots), root]


class Printer(LatexPrinter):
    """It colours the symbols that are `marked`."""

    def __init__(
        self, names: Mapping[sp.Symbol, str], marked: Collection[sp.Symbol] = ()
    ) -> None:
        super().__init__({"symbol_names": names})
        self._marked = marked

    def _print(self, part: object, **settings: object) -> str:
        written = super()._print(part, **settings)
        is_marked = isinstance(part, sp.Symbol) and part in self._marked
        return rf"{{\color{{teal}}{written}}}" if is_marked else written

    def terms_of(self, total: sp.Expr) -> list[sp.Expr]:
        return self._as_ordered_terms(total) if total.is_Add else [total]

    def _print_Transpose(self, transposed: sp.Transpose) -> str:
        return super()._print_Transpose(transposed).removesuffix("^{T}") + r"^\top"

    def _print_Identity(self, identity: sp.Identity) -> str:
        return "I"

    def _row(self, factors: list[sp.Expr], follows: bool = False) -> str:
        ordered = sorted(factors, key=_place)
        has_two_last = sum(_place(x)[0] is _Kind.SUM_OR_MEAN for x in factors) > 1
        written = [
            rf"\left({self._print(x)}\right)"
            if (x.is_Add and (follows or len(factors) > 1))
            or (has_two_last and hasattr(x, "runs_on"))
            else self._print(x)
            for x in ordered
        ]
        is_digit = [text[0].isdigit() for text in written]
        return "".join(
            (r" \cdot " if is_digit[i] else r"\,") * (i > 0) + text
            for i, text in enumerate(written)
        )

    def _too_tall(self, above: list[sp.Expr]) -> list[sp.Expr]:
        """What follows the fraction: a sum or a mean, or all from a tall bracket on."""
        has_tall_bracket = any(x.is_Add and r"\frac" in self._print(x) for x in above)
        first = _Kind.BRACKET if has_tall_bracket else _Kind.SUM_OR_MEAN
        return [x for x in above if _place(x)[0] >= first]

    def _print_Mul(self, product: sp.Mul) -> str:
        if not product.is_commutative or product.is_Matrix:
            return super()._print_Mul(product)
        number, factors = _with_one_root(product)
        above, below = [sp.Integer(abs(number.p))], [sp.Integer(number.q)]
        for x in factors:
            if x.is_Pow and x.exp.is_number and x.exp.is_negative:
                below.append(x.base if x.exp == -1 else sp.Pow(x.base, -x.exp, evaluate=False))
            else:
                above.append(x)
        above, below = ([x for x in row if x is not sp.S.One] for row in (above, below))
        sign = "- " * int(number.p < 0)
        if not below:
            is_bare_sum = sign and len(above) == 1 and above[0].is_Add
            return sign + (
                rf"\left({self._row(above)}\right)" if is_bare_sum else self._row(above)
            )
        last = self._too_tall(above)
        top = self._row([x for x in above if x not in last]) or "1"
        fraction = rf"{sign}\frac{{{top}}}{{{self._row(below)}}}"
        return fraction + (r"\," + self._row(last, follows=True) if last else "")

    def _as_ordered_terms(self, total: sp.Expr, order: object = None) -> list[sp.Expr]:
        """What is added comes before what is subtracted, and 1 + x is not x + 1."""
        terms = super()._as_ordered_terms(total, order)
        is_short = len(terms) == 2 and any(x.is_Symbol and x.is_integer for x in terms)
        return sorted(terms, key=lambda x: (x.could_extract_minus_sign(), is_short or x != 1))

    def _print_Pow(self, power: sp.Pow) -> str:
        if power.exp.is_Add:  # p/2 + 1/2 is (p + 1)/2
            power = sp.Pow(power.base, sp.together(power.exp), evaluate=False)
        return super()._print_Pow(power)

    def _print_ExpBase(self, power: sp.exp, exp: str | None = None) -> str:
        """A fraction in an exponent is too small to read."""
        inside = self._print(power.args[0])
        if exp or r"\frac" not in inside:
            return super()._print_ExpBase(power, exp)
        return rf"\exp\left({inside}\right)"

    def _print_erf(self, function: sp.erf, exp: str | None = None) -> str:
        """SymPy would write x/√8 as √2 x/4."""
        (inside,) = function.args
        number, rest = inside.as_independent(*inside.free_symbols, as_Add=False)
        square = number**-2
        if not number.is_Rational and number.is_positive and square.is_Integer:
            written = rf"\frac{{{self._print(rest)}}}{{\sqrt{{{square}}}}}"
        else:
            written = self._print(inside)
        head = r"\operatorname{erf}" + (f"^{{{exp}}}" if exp else "")
        return rf"{head}\left({written}\right)"

    def _print_log(self, logarithm: sp.log, exp: str | None = None) -> str:
        (inside,) = logarithm.args
        head = r"\log" + (f"^{{{exp}}}" if exp else "")
        if inside.is_Symbol or inside.is_Integer:
            return f"{head} {self._print(inside)}"
        return rf"{head}\left({self._print(inside)}\right)"
