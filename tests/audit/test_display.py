"""What a reader is shown must be as true as what was checked."""

import sympy as sp

from metats.notation.printer import Printer
from metats.notebook import Chain, Claim, exact, symbols

m, n = symbols("m n")


def test_a_line_after_a_hidden_inequality_is_not_shown_as_an_equality(capsys):
    chain = Chain(Claim("mine", "A count."), m * (n - 1))
    chain.since("one more", n - 1, n, show=False)
    chain.since("rewritten", m * n, sp.Add(m * (n - 1), m))
    last = capsys.readouterr().out.splitlines()[-1]
    assert last.startswith("✓ rewritten")
    assert r"\le" in last
    assert " = " not in last


def test_two_close_numbers_get_the_digits_that_tell_them_apart():
    said = exact(sp.Rational(100_002, 10**5), "<=", sp.Rational(100_001, 10**5), what="it")
    assert "1.00002" in said.detail
    assert "1.00001" in said.detail
    assert "$0.333$" in exact(sp.Rational(10_000, 30_001), "<=", 1, what="it").detail


def test_the_error_function_is_printed_with_and_without_a_root():
    printer = Printer({})
    assert r"\frac{m}{\sqrt{8}}" in printer.doprint(sp.erf(m / sp.sqrt(8)))
    assert r"\frac{m}{2}" in printer.doprint(sp.erf(m / 2))
    assert "{erf}^{2}" in printer.doprint(sp.erf(m) ** 2)
