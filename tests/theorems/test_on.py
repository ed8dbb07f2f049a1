"""Bounds on an experiment, as a user meets them."""

import json
import sys

import pytest

import metats as mt
import metats.notebook as nb
from metats import cli
from metats.support.shipped import ROOT
from metats.theorems.index import ON_EXPERIMENTS, READINGS

STANDARD = mt.Experiment.from_toml(ROOT / "paper/experiments/assumption-1.toml")
SMALL = STANDARD.replace(runs=40, tasks=3, rounds=20)


@pytest.fixture
def bound(monkeypatch, capsys, tmp_path):
    (tmp_path / "small.toml").write_text(SMALL.to_toml())
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["metats", "bound", *words])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


def test_the_standard_setting_is_bracketed():
    regret = mt.simulate(STANDARD.replace(agents=["MetaTSLB"]))["regret"].sum("task").mean()
    low, guess, high = (
        mt.bound_on(x, STANDARD).value / regret for x in ("lower", "prediction", "second-order")
    )
    assert 0.35 < low < 0.95 < guess < 1.05 < high < 2.5


def test_the_quadrature_takes_its_seed_from_the_file():
    first, other, again = (mt.bound_on("lower", SMALL.replace(seed=x)) for x in (0, 1, 0))
    assert first == again and first.value != other.value
    assert abs(first.value - other.value) < 2 * (first.error + other.error)


@pytest.mark.parametrize("name", ["lower", "ada-ts"])
def test_an_experiment_never_gets_the_value_kept_for_another(name):
    noisier = SMALL.replace({"model.noise_sd": 2 * SMALL.model.noise_sd})
    first, other, again = (mt.bound_on(name, x) for x in (SMALL, noisier, SMALL))
    assert first == again and first.value < other.value


def test_a_formula_takes_its_symbols_from_the_file(bound):
    status, printed = bound("Theorem 1", "delta=0.001", "--on", "small.toml", "--json")
    expected = mt.get_bound("theorem-1")(**nb.symbol_values(SMALL), delta=0.001)
    assert (status, json.loads(printed)["value"]) == (0, pytest.approx(expected))


def test_all_lists_every_bound_at_one_confidence(bound):
    rows = json.loads(bound("all", "q=4", "--on", "small.toml", "--json")[1])["bounds"]
    assert {row["bound"].split(",")[0] for row in rows} == {*READINGS, *ON_EXPERIMENTS}
    assert all((row["value"] is None) == bool(row["why_not"]) for row in rows)
    assert {round(x, 9) for row in rows if (x := row["failure_probability"])} == {0.004}
    for row in (row for row in rows if row["value"] and row["kind"] in ("upper", "lower")):
        assert (row["ratio"] > 1) == (row["kind"] == "upper"), row
    assert "MetaTSLB, forced" in {row["agent"] for row in rows if row["value"]}
    assert "OracleTS: simulated regret" in bound("all", "--on", "small.toml")[1]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"model.true_mean": 1}, "true_mean"),
        ({"shift": {"after": 1, "norm": 1}}, "no shift"),
        ({"sweep": {"rounds": [1, 2]}}, "no sweep"),
        ({"arms": {"kind": "polytope"}}, "finite list"),
        ({"arms": {"count": 301}}, "at most"),
        ({"arms": {"count": 3, "redraw": "task"}, "one_instance": True}, "all tasks share"),
        ({"agent.MetaTSLB.noise_sd": 2}, "alters"),
        ({"agent.MetaTSLB.rule": "MetaTS"}, "alters"),
    ],
)
def test_a_bound_that_does_not_apply_says_why(changes, reason):
    found = mt.bound_on("second-order", SMALL.replace(changes))
    assert found.value is None and reason in found.why_not


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["second-order"], "--on FILE"),
        (["all"], "--on FILE"),
        (["theorem-1", "--agent", "AdaTS"], "--on FILE"),
        (["theorem-1", "--on", "small.toml"], "delta"),
        (["theorem-1", "delta=0.01", "n=5", "--on", "small.toml"], "set by the experiment"),
        (["lower", "n=5", "--on", "small.toml"], "no values"),
        (["lower", "--agent", "Greedy", "--on", "small.toml"], "unknown agent"),
        (["all", "q=1.5", "--on", "small.toml"], "whole number"),
        (["lower", "--on", "missing.toml"], "missing.toml"),
    ],
)
def test_bad_input_names_its_cause(bound, words, cause):
    status, printed = bound(*words)
    assert status == 2 and cause in printed
