"""A fact's test finds what is false, and says truly how much room a true one has."""

import numpy as np
import pytest
import sympy as sp

from metats.notation.operators import Mean
from metats.notebook import Claim, Fact, Family, exact, quantity

a, b = quantity("a", "a"), quantity("b", "b")
LINE = Family("a line", lambda rng, a: {"a": a, "b": np.sin(a)}, {"a": (1e-3, 3.0)})


def fact(left, relation, right, family=LINE, **conditions):
    return Fact("f", left, relation, right, source="a test", families=[family], **conditions)


@pytest.mark.parametrize(
    ("stated", "outcome", "tightest"),
    [
        ((b, "<=", a), "holds", 1),
        ((b, "<=", 2 * a), "holds", 0.5),
        ((a, ">=", b), "holds", 1),
        ((b, "<=", 1), "holds", 1),
        ((b, "<=", sp.Rational(999, 1000)), "fails", 1.001),
        ((b, "<=", sp.sqrt(a - 1)), "fails", np.inf),
        ((-b, "<=", a), "undecided", 0),
    ],
)
def test_outcomes_and_ratios(stated, outcome, tightest):
    found = fact(*stated)
    assert (found.outcome, found.tightest) == (outcome, pytest.approx(tightest, abs=2e-3))


def test_an_equation_fails_in_either_direction():
    assert [fact(b, "==", c * a).outcome for c in (sp.S.Half, 2)] == ["fails"] * 2


def test_a_constant_with_room_to_spare_survives():
    assert fact(b, "<=", a).survivors == []
    assert fact(b, "<=", 2 * a).survivors == [r"$b \le 1.2\,a$"]


def test_hypotheses_set_instances_aside_and_are_dropped_in_turn():
    found = fact(a, "<=", sp.pi * b / 2, hypotheses={"acute": a <= sp.pi / 2, "idle": a <= 9})
    assert (found.outcome, found.survivors) == ("holds", ["without “idle”"])
    assert fact(b, "<=", a, hypotheses={"never": a >= 9}).outcome == "undecided"


def test_a_simulated_mean_has_its_error_allowed_for():
    X = quantity("X", "X")
    draws = Family("χ²", lambda rng: {X.name: rng.chisquare(3, (4000, 1, 1))}, simulated=True)
    assert [fact(Mean(X), "==", c, draws).outcome for c in (2, 3, 4)] == [
        "fails",
        "holds",
        "fails",
    ]
    assert [fact(X, "<=", c, draws, chance=sp.S.Half).outcome for c in (2, 3)] == [
        "fails",
        "holds",
    ]


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="no value for c"):
        _ = fact(quantity("c", "c"), "<=", a).outcome
    with pytest.raises(TypeError, match="not text"):
        fact("a", "<=", a)
    with pytest.raises(ValueError, match="relation must be"):
        fact(a, "<", a)
    with pytest.raises(ValueError, match="scale needs choices"):
        Family("none", dict, {"scale": (0, 1)})


def test_a_claim_of_ones_own_rests_on_its_facts_and_lemmas():
    lemma, theorem = Claim("my-lemma", "A lemma."), Claim("my-theorem", "A theorem.")
    theorem.step("A step", exact(1, "<", 2), uses=[lemma])
    assert theorem.statement == "open"
    lemma.step("A fact", fact(b, "<=", a))
    assert (theorem.statement, theorem.proof) == ("proved", "holds")
    lemma.step("Another", fact(b, "<=", a / 2))
    assert (theorem.statement, theorem.proof) == ("open", "broken")


def test_the_books_verdicts_come_only_from_a_built_book():
    def proof(**book):
        claim = Claim("mine", "It leans on Lemma 3.", **book)
        claim.step("A step", exact(1, "<", 2), uses=["lemma-3"])
        return claim.statement, claim.proof

    assert proof() == ("open", "incomplete")
    assert proof(book="tests/frozen/ledger-1.json") == ("open", "broken")
    with pytest.raises(ValueError, match="add what it says"):
        Claim("mine")


def test_a_likely_lower_bound_is_judged_in_the_lower_tail():
    draws = Family(
        "uniform", lambda rng: {"a": rng.random((2000, 1, 1))}, simulated=True, draws=3
    )
    levels = sp.Rational(1, 20), sp.Rational(9, 10)
    found = [fact(a, ">=", x, draws, chance=sp.Rational(1, 10)).outcome for x in levels]
    assert found == ["holds", "fails"]


def test_a_quantity_must_have_its_declared_sign():
    signed = Family("a line", lambda rng: {"a": rng.uniform(-5, 1)})
    with pytest.raises(ValueError, match="signed=True"):
        _ = fact(a, "<=", 1, signed).outcome
