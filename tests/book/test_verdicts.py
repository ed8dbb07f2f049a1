"""The tables of verdicts: grouped by cause, and computed from the findings."""

import pytest

from metats.audit import ledger
from metats.book import verdicts
from metats.notebook import Claim
from metats.theorems.claims import CAUSES, PAPER

CLAIMS = [*PAPER.values(), Claim("ada-ts").declared]


def finding(claim, role, outcome="holds", number=1):
    blank = {"uses": [], "page": "page", "replaces": None, "title": "A title", "detail": ""}
    known = {"claim": claim, "role": role, "outcome": outcome, "number": number}
    return blank | known | {"evidence": "exact"}


def test_each_of_the_papers_claims_has_one_cause():
    assert sorted(name for cause in CAUSES for name in cause.claims) == sorted(PAPER)


def test_the_front_page_gives_each_of_the_papers_claims_its_own_verdict_in_order():
    book = ledger.derive(CLAIMS, [finding("lemma-3", "witness", "fails")])
    rows = verdicts.values(book)["ledger:in-order"].splitlines()[2:]
    assert len(rows) == len(PAPER)
    assert [i for i, row in enumerate(rows) if "refuted" in row] == [3]
    assert rows[3].startswith("| [Lemma 3](page.md)")


def test_broken_leads_to_the_step_that_matters():
    harms = ["slip", "fatal", "gap"]
    steps = [finding("lemma-3", "step", "fails", i) | {"harm": x} for i, x in enumerate(harms)]
    header = verdicts.header(ledger.derive(CLAIMS, steps), "page")
    assert "[broken](#check-page-lemma-3-1)" in header


def test_what_fails_is_listed_by_cause():
    names = ["lemma-3", "lemma-5", "theorem-1", "theorem-2", "oracle-optimal"]
    book = ledger.derive(CLAIMS, [finding(name, "witness", "fails") for name in names])
    assert verdicts.values(book)["ledger:refuted"] == (
        "Lemma 3, Theorem 1 and Theorem 2 (from one exponent in Lemma 3); "
        "Lemma 5 (from too small a radius in Lemma 4)"
    )


@pytest.mark.parametrize(("name", "given"), [("ada-ts", True), ("lemma-6", False)])
def test_a_chain_is_a_repairs_own_proof_but_only_a_mend_of_the_papers(name, given):
    table = verdicts.header(ledger.derive(CLAIMS, [finding(name, "link")]), "page")
    assert ("none given" not in table) == given


def test_a_constant_links_to_its_section():
    row = dict.fromkeys(["claim", "effect", "printed", "derived", "enters"], "")
    row |= {"name": "Lemma 2's factor (`leading`)", "page": "constants"}
    table = verdicts.values(ledger.derive(CLAIMS, [], [row]))["ledger:constants"]
    assert "[Lemma 2's factor](constants.md#lemma-2s-factor) (`leading`)" in table
