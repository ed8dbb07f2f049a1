import pytest
import sympy as sp

from metats.bounds.bound import Bound
from metats.theorems.printed import LEMMA_2, LEMMA_4

AT = {"d": 1, "s": 9, "v": 0.5, "delta": 0.01, "lambda_min": 1, "lambda_Q": 1}


def test_hypotheses_hold_fail_or_are_unchecked():
    statuses = LEMMA_4.evaluate(**AT | {"lambda_Q": "1/1000"}).hypotheses
    assert list(statuses.values()) == ["unchecked", "holds", "fails"]
    assert not LEMMA_4.evaluate(**AT | {"lambda_Q": "2/175"}).failed


def test_outside_its_hypotheses_a_bound_is_never_nan():
    values = {"n": 5, "k": 2, "v": 1, "theta": 1, "lambda_min": 1, "delta": 2}
    found = LEMMA_2.evaluate(**values)
    assert (found.value, found.failed) == (None, ["delta is at most 1"])
    assert found.terms["tail"] > 0
    with pytest.raises(ValueError, match="delta is at most 1"):
        LEMMA_2(**values)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"v": "__import__('os').getpid()"}, "v must be a finite number"),
        ({"v": "2**3"}, "v must be a finite number"),
        ({"v": "1/0"}, "v must be a finite number"),
        ({"v": "1e999999999"}, "v must be a finite number"),
        ({"v": float("nan")}, "v must be a finite number"),
        ({"v": -1}, "v must be a positive"),
        ({"d": 1.5}, "d must be a positive whole"),
        ({"flor": 1}, "did you mean 'floor'"),
    ],
)
def test_bad_values_are_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        LEMMA_4.evaluate(**AT | change)


def test_missing_values_are_listed():
    with pytest.raises(ValueError, match="needs a value for d, s"):
        LEMMA_4.evaluate(v=1)


def test_a_users_own_symbols_are_matched_by_name():
    m, n, c = sp.symbols("m n c")
    mine = Bound("mine", c * m * sp.sqrt(n), constants={c: 0.5}, hypotheses=[n >= 4])
    assert (mine(m=3, n=16), mine(m=3, n=16, c="1/4")) == (6, 3)
    assert mine.evaluate(m=3, n=1).failed == ["n >= 4"]
    with pytest.raises(ValueError, match="did you mean 'theta'"):
        Bound("mine", sp.Symbol("thetta"))
    with pytest.raises(TypeError, match="SymPy expressions"):
        Bound("mine", "m * n")


def test_a_bound_may_hold_a_sum_an_irrational_constant_and_one_hypothesis():
    m, i, c = sp.symbols("m i c")
    mine = Bound(
        "mine", c * sp.Sum(1 / i, (i, 1, m)), constants={c: sp.sqrt(2)}, hypotheses=m > 1
    )
    assert mine(m=3) == pytest.approx(2**0.5 * 11 / 6)
    with pytest.raises(ValueError, match="use m"):
        Bound("mine", sp.Symbol("s"))
