import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from metats.support.shipped import ROOT

FROZEN = Path(__file__).parent / "frozen"
EXPERIMENT = FROZEN / "experiment-1.toml"
LEMMA_4 = ["lemma-4", "d=1", "s=50", "v=1", "delta=1/1000", "lambda_min=1", "lambda_Q=1"]


def test_bound_prints_json_and_takes_a_changed_constant(metats):
    printed = json.loads(metats("bound", *LEMMA_4, "--json")[1])
    assert {"value", "terms", "hypotheses"} <= set(printed)
    assert printed["value"] == pytest.approx(0.3126, abs=1e-4)
    assert json.loads(metats("bound", *LEMMA_4, "floor=2/25", "--json")[1])["value"] > 0.7


@pytest.mark.parametrize(
    "words",
    [
        "λ=1 Λ=2 ϑ=1/4 δ=1/100 λ_Q=3 ‖μ_Q‖=1",
        "lambda=1 Lambda=2 θ=1/4 δ=1/100 λQ=3 |mu_Q|=1",
        r"\lambda_{min}=1 λ_max=2 \vartheta=1/4 \delta=1/100 \lambda_Q=3 µ_Q_norm=1",
    ],
)
def test_bound_takes_symbols_as_the_book_prints_them(metats, words):
    rest = ["bound", "theorem-1", "m=5", "n=9", "k=3", "d=2", "v=2", "mu_star_norm=1"]
    named = "lambda_min=1 lambda_max=2 theta=1/4 delta=1/100 lambda_Q=3 mu_Q_norm=1"
    expected = metats(*rest, *named.split())
    assert expected[0] == 0
    assert metats(*rest, *words.split()) == expected


def test_a_bound_with_no_value_gives_its_reason_and_no_error(metats):
    shifted = ROOT / "paper" / "experiments" / "figure-3.toml"
    printed = metats("bound", "second-order", "--on", str(shifted))[1]
    assert "why not: it needs one mu_star" in printed
    assert "error:" not in printed


def test_bound_without_values_shows_its_symbols(metats):
    status, out, _ = metats("bound", "Theorem 1")
    assert status == 0
    assert "floor: 2/175" in out
    assert "largest eigenvalue of Sigma_Q" in out


def test_audit_shows_one_claim(metats):
    _, out, _ = metats("audit", "lemma-3", "--from", FROZEN / "ledger-1.json", "--json")
    assert json.loads(out)["statement"] == "refuted"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["bound", "theorm-1"], "did you mean 'theorem-1'"),
        (["bound", "lemma-4", "d"], "symbol=number"),
        (["bound", "lemma-4", "d=1", "d=2"], "twice"),
        (["bound", "lemma-4", "λ=1", "lambda_min=2"], "twice"),
        (["paper", "--set", "sweep.rounds=[1,2]"], "rely on"),
        (["audit", "--from", FROZEN / "nowhere"], "metats paper"),
        (["paper", "--profile", "fast"], "unknown profile"),
        (["bound", "lemma-6", "self=1"], "not a symbol"),
        (["bound", "all", "agent=1", "--on", EXPERIMENT], "not a symbol"),
        (["audit", "--from", "~no-such-user/x"], "unknown user"),
        (["run", "~no-such-user/x", "--out", "x"], "unknown user"),
        (["run", "x" * 300, "--out", "x"], "too long"),
        (
            ["run", EXPERIMENT, "--out", "x", "--set", "arms=3", "--set", "arms.count=2"],
            "table",
        ),
    ],
)
def test_bad_input_is_one_line_and_status_2(metats, words, cause):
    status, out, err = metats(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_falsify_saves_a_witness_that_it_can_test_again(metats, tmp_path):
    file = tmp_path / "witness.toml"
    status, out, _ = metats("falsify", "theorem-2", "--json", "--out", file)
    found = json.loads(out)
    assert (status, found["violated"], found["witness"]) == (0, True, file.read_text())
    again = metats(
        "falsify", "theorem-2", f"delta={found['values']['delta']}", "--on", file, "--json"
    )
    assert json.loads(again[1])["violated"]
    assert metats("falsify", "theorem-2", "--out", file)[0] == 2


def test_falsify_on_a_file_takes_the_seed(metats, small, tmp_path):
    unit = small.replace(arms={"kind": "sphere", "count": 3})
    for seed in (0, 5):
        (tmp_path / f"{seed}.toml").write_text(unit.replace(seed=seed).to_toml())
    on = ["falsify", "trivial", "--on"]
    seeded = metats(*on, tmp_path / "0.toml", "--seed", 5)
    assert seeded == metats(*on, tmp_path / "5.toml")
    assert seeded != metats(*on, tmp_path / "0.toml")


def test_paper_says_what_to_install(metats, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    status, _, err = metats("paper")
    assert status == 2
    assert 'pip install ".[paper]"' in err


@pytest.mark.parametrize("bug", [ValueError, TypeError, KeyError, RuntimeError])
def test_a_bug_keeps_its_traceback(metats, monkeypatch, bug):
    def broken(*_):
        raise bug("ours")

    monkeypatch.setattr("metats.audit.report.overview", broken)
    with pytest.raises(bug, match="ours"):
        metats("audit", "--from", FROZEN / "ledger-1.json")


def test_every_deliberate_refusal_has_a_class_that_the_command_line_knows():
    bare = re.compile(r"raise (Value|Type|Runtime)Error\(")
    found = [
        x.name for x in (ROOT / "metats").rglob("*.py") if bare.search(x.read_text("utf-8"))
    ]
    assert sorted(found) == ["lanes.py", "streams.py"]  # these guard against bugs of ours


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_greek_prints_in_a_narrow_encoding(encoding):
    command = [
        sys.executable,
        "-m",
        "metats",
        "audit",
        "lemma-3",
        "--from",
        FROZEN / "ledger-1.json",
    ]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert b"refuted" in printed
    assert b"\\u0" in printed


@pytest.mark.parametrize("command", [[], ["paper"], ["audit"], ["bound"], ["falsify"], ["run"]])
def test_help_prints(metats, command):
    status, out, _ = metats(*command, "--help")
    assert (status, "Usage" in out) == (0, True)


@pytest.mark.parametrize("claims", [[{}], [1], 3, [{"id": "a", "steps": [{}]}]], ids=str)
def test_a_ledger_that_is_not_whole_is_refused(metats, tmp_path, claims):
    (tmp_path / "ledger.json").write_text(json.dumps({"format": 1, "claims": claims}))
    status, _, err = metats("audit", "--from", tmp_path)
    assert (status, "not a whole ledger" in err) == (2, True)


@pytest.mark.parametrize("arguments", ["model, meta, rng", "model, seed"])
def test_a_rule_or_a_factory_that_exits_fails_by_name(metats, tmp_path, arguments):
    (tmp_path / "own.py").write_text(f"def mine({arguments}):\n    raise SystemExit\n")
    own = ["--rules", tmp_path / "own.py", "--set", "agents=TS,mine"]
    status, _, err = metats("run", EXPERIMENT, "--out", tmp_path / "out", *own)
    assert status == 1
    assert re.search(r"metats: the (rule mine tried|agent 'mine' failed)", err)
