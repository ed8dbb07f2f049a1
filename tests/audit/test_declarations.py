"""What a chapter declares is known by name everywhere, and is measured by the book's code."""

import pickle

import numpy as np
import pytest
import sympy as sp

import metats as mt
import metats.notebook as nb
from metats.notebook.notation import (
    T_I,
    UNIT_CONTEXTS,
    GivenPrior,
    Mean,
    beta,
    d,
    loss,
    m,
    n,
    v,
    widest,
)
from metats.support.declarations import read_declarations
from metats.support.shipped import ROOT
from metats.theorems.index import ON_EXPERIMENTS, READINGS

CHAPTER = """\
import metats.notebook as nb
from metats.notebook.notation import n

raise_if_run = 1 / 0
size = 2
size = size + 1
def tripled(x):
    raise_if_run = size * x
    return raise_if_run
claim = nb.Claim("mine", "A count.")
count = nb.Result("count", n, "<=", tripled(n), claim=claim)
size = 100
nb.Claim("an-example", "It stays out.", example=True)
nb.Claim("lemma-2")
"""


def test_a_declaration_runs_only_what_it_needs(tmp_path):
    (tmp_path / "11-mine.py").write_text(CHAPTER)
    claim, count = read_declarations(tmp_path)
    assert (claim.name, count.name) == ("mine", "count")
    assert count.make().right == 3 * n
    assert "1 / 0" not in count.code()


def test_every_declaration_of_the_book_can_be_looked_up():
    for each in read_declarations(ROOT / "notebooks"):
        found = nb.Claim(each.name) if each.kind == "Claim" else nb.result(each.name)
        assert found.id == each.name


@pytest.mark.parametrize("name", [*READINGS, *ON_EXPERIMENTS])
def test_every_bound_has_a_claim_that_only_a_chain_can_prove(name):
    claim = nb.Claim(name)
    claim.step("Beside the point", nb.exact(1, "<", 2))
    assert claim.statement == "open" or name == "prediction"


def test_a_result_must_be_closed_before_it_is_used_or_its_claim_proved():
    lemma = nb.Claim("my-lemma", "A count.")
    count = nb.Result("count", m * (n - 1), "<=", m * n, claim=lemma)
    lemma.step("Beside the point", nb.exact(1, "<", 2))
    early = nb.Chain(nb.Claim("my-theorem", "A use."), count)
    early.use("Too soon", count)
    assert (lemma.statement, early.claim.proof) == ("open", "broken")
    chain = nb.Chain(lemma, count)
    chain.since("One more round", n - 1, n)
    chain.close("The count", count)
    assert lemma.statement == "proved"


@pytest.mark.parametrize(("hypotheses", "outcome"), [(UNIT_CONTEXTS, "holds"), ({}, "fails")])
def test_the_book_measures_a_new_fact(hypotheses, outcome):
    right = v * sp.sqrt(d / beta)
    assert nb.Fact("f", T_I, "<=", right, source="?", hypotheses=hypotheses).outcome == outcome


def test_a_wrong_family_cannot_prove_a_false_lemma():
    wrong = nb.Family("a slip", lambda rng: {"widest": 1, "beta": 0.1, "b_max": 1, "n": 3})
    halved = 1 / (2 * sp.sqrt(beta))
    for left, right in [(widest, halved), (n, 10)]:
        assert nb.Fact("f", left, "<=", right, source="?", families=[wrong]).outcome == "fails"


def test_a_fact_that_the_book_cannot_measure_proves_nothing():
    mine = nb.quantity("mine", "x")
    guessed = nb.Family("guesses", lambda rng: {"widest": 1, "mine": 1})
    claim = nb.Claim("mine", "A test.")
    claim.step("A fact", nb.Fact("f", widest, "<=", mine, source="?", families=[guessed]))
    assert claim.statement == "open"
    with pytest.raises(ValueError, match="no family that can test"):
        nb.Fact("f", Mean(GivenPrior(loss) ** 2), "<=", Mean(loss**2), source="Jensen")


def test_a_quantity_of_ones_own_is_measured_on_the_books_runs():
    length = nb.quantity("length", "l", measure=lambda x: np.linalg.norm(x.pulled, axis=-1))
    (b_max,) = nb.symbols("b_max")
    outcomes = [nb.Fact("f", length, "<=", x, source="?").outcome for x in (b_max, b_max / 2)]
    assert outcomes == ["holds", "fails"]


def test_a_facts_families_serve_another():
    families = nb.result("all-widths").families
    assert families == [nb.families.PATHS]


def test_a_bound_survives_pickling():
    theorem = mt.get_bound("theorem-1-repaired")
    assert pickle.loads(pickle.dumps(theorem.definitions)) == theorem.definitions
