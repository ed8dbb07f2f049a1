import json
from pathlib import Path

import pytest

from metats.audit import ledger, report
from metats.notebook import Claim

CLAIMS = [Claim(name).declared for name in ("lemma-1", "theta-recipe", "ada-ts")]


def finding(role, outcome="holds", evidence="symbolic", claim="lemma-1", number=1, **more):
    blank = {"uses": [], "page": "page", "replaces": None, "title": "A title", "detail": ""}
    known = {"role": role, "outcome": outcome, "evidence": evidence, "number": number}
    return blank | known | {"claim": claim} | more


def on(lemma):
    return [
        finding("step", uses=["theta-recipe"]),
        *(f | {"claim": "theta-recipe"} for f in lemma),
    ]


MENDED = [finding("step", "fails"), finding("mend", number=2, replaces=1)]


@pytest.mark.parametrize(
    ("findings", "statement", "proof"),
    [
        ([], "open", "incomplete"),
        ([finding("step"), finding("step", evidence="tested")], "proved", "holds"),
        ([finding("step"), finding("step", evidence="cited")], "open", "holds"),
        ([finding("step", evidence="numeric")], "open", "holds"),
        ([finding("step", "undecided")], "open", "incomplete"),
        ([finding("step", "fails")], "open", "broken"),
        ([finding("step"), finding("remark", "fails")], "proved", "holds"),
        (MENDED, "proved", "broken"),
        ([*MENDED, finding("step", "fails", number=3)], "open", "broken"),
        ([finding("simulation")], "consistent", "incomplete"),
        ([finding("simulation"), finding("simulation", "fails")], "open", "incomplete"),
        ([finding("simulation"), finding("witness", "fails")], "refuted", "incomplete"),
        ([finding("witness", "undecided")], "open", "incomplete"),
        (on([finding("step")]), "proved", "holds"),
        (on(MENDED), "proved", "holds"),
        (on([finding("step", "fails")]), "open", "broken"),
        (on([finding("witness", "fails")]), "open", "broken"),
        (on([finding("simulation")]), "open", "incomplete"),
    ],
)
def test_verdicts_are_derived(findings, statement, proof):
    (claim,) = [c for c in ledger.derive(CLAIMS, findings)["claims"] if c["id"] == "lemma-1"]
    assert (claim["statement"], claim["proof"]) == (statement, proof)


def test_a_repair_needs_a_chain_that_closes_all_its_duties():
    def statement(*findings):
        claims = ledger.derive(CLAIMS, [f | {"claim": "ada-ts"} for f in findings])["claims"]
        return next(c["statement"] for c in claims if c["id"] == "ada-ts")

    first, second = (finding("link", closes=x, duties=["a", "b"]) for x in "ab")
    assert statement(finding("step")) == statement(first) == "open"
    assert statement(first, second) == "proved"
    assert statement(first, second, finding("link", "undecided")) == "open"


def test_contradictions_and_circles_stop_the_build():
    with pytest.raises(RuntimeError, match="both proved and contradicted"):
        ledger.derive(CLAIMS, [finding("step"), finding("witness", "fails")])
    with pytest.raises(RuntimeError, match="circular"):
        ledger.derive(CLAIMS, on([finding("step", uses=["lemma-1"])]))


def test_the_frozen_format_1_ledger_opens():
    frozen = ledger.read(Path(__file__).parents[1] / "frozen" / "ledger-1.json")
    assert "refuted" in report.overview(frozen)
    assert report.notices(frozen) == []
    assert "The bound holds for one round" in report.step_by_step(frozen["claims"][0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1, "cla', "not a whole"),
        (json.dumps({"format": 2, "claims": []}), "upgrade"),
    ],
)
def test_a_damaged_or_newer_ledger_is_refused(tmp_path, text, cause):
    (tmp_path / "ledger.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        ledger.read(tmp_path)
