"""Policies, a user's own agents and records in the simulator."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metats as mt
from metats.simulation import limits
from metats.simulation.trace import trace

MIXTURE = {
    "kind": "mixture",
    "dim": 3,
    "noise_sd": 0.7,
    "components": 4,
    "weights": [4, 3, 2, 1],
}


class First:
    def __init__(self, model, seed):
        pass

    def start_task(self):
        return self

    def select(self, contexts):
        return 0

    def update(self, context, reward):
        pass

    def finish_task(self, task):
        pass


@pytest.mark.parametrize(
    ("rule", "options", "changes"),
    [
        ("AdaTS", {"policy": "greedy"}, {}),
        ("AdaTS", {"policy": "greedy"}, {"model": MIXTURE}),
        ("MetaTSLB", {"policy": "ucb"}, {"model": MIXTURE}),
        ("AdaTS", {"policy": "ucb", "width": 0.5}, {"arms": {"kind": "polytope"}}),
        ("MetaTSLB", {"policy": "ucb", "forced_rounds": 2}, {"arms": {"kind": "basis"}}),
        (
            "AdaTS",
            {"policy": "ucb"},
            {"arms": {"kind": "gaussian", "count": 5, "redraw": "always"}},
        ),
    ],
    ids=str,
)
def test_a_policy_without_chance_plays_alike_compiled_and_as_an_object(
    small, rule, options, changes
):
    experiment = small.replace({"model.meta_mean": [1, -0.5, 0.2]}).replace(
        changes, runs=11, agents=["ours", rule], agent={rule: options}
    )
    result = mt.simulate(
        experiment,
        agents={"ours": partial(getattr(mt, rule), **options)},
        record=["round", "meta"],
    )
    assert result["regret"].sum() > 0
    for values in result.values():
        assert_allclose(*values, atol=1e-9)


def test_an_object_changes_no_other_number_and_needs_no_particular_worker(small, monkeypatch):
    def Random(model, seed):  # it is local, so that it reaches the workers by value
        rng, task = np.random.default_rng(seed), SimpleNamespace(update=lambda *_: None)
        task.select = lambda contexts: rng.integers(len(contexts))
        return SimpleNamespace(start_task=lambda: task, finish_task=lambda _: None)

    experiment = small.replace(sweep={"rounds": [3, 5]})
    result = mt.simulate(experiment, agents={"random": Random}, record="meta")
    assert result["regret"].drop_sel(agent="random").equals(mt.simulate(experiment)["regret"])
    assert result["meta_mean"].sel(agent="random").isnull().all()
    monkeypatch.setattr(limits, "block_size", lambda experiment: 3)
    assert mt.simulate(experiment, 2, agents={"random": Random}, record="meta").identical(
        result
    )


@pytest.mark.parametrize("choice", [-1, 6, 1.0, None, True, np.True_, "0"], ids=repr)
def test_an_arm_that_does_not_exist_is_blamed_on_its_agent(small, choice):
    class Wrong(First):
        def select(self, contexts):
            return choice

    with pytest.raises(
        RuntimeError, match="'wrong' failed in run 0, task 1, round 1, in select"
    ):
        mt.simulate(small, agents={"wrong": Wrong})


@pytest.mark.parametrize("method", ["__init__", "start_task", "update", "finish_task"])
def test_an_error_is_blamed_on_its_agent_with_its_line(small, method):
    broken = type("Broken", (First,), {method: lambda *_: 1 / 0})
    place = "when it was made" if method == "__init__" else f"in {method}"
    with pytest.raises(
        RuntimeError, match=rf"'mine' .*{place}: ZeroDiv.*test_user_agent\.py, line"
    ):
        mt.simulate(small, agents={"mine": broken})


def test_an_object_cannot_spoil_the_arms(small):
    spoiler = type("Spoiler", (First,), {"select": lambda _, contexts: contexts.fill(0)})
    with pytest.raises(RuntimeError, match="read-only"):
        mt.simulate(small, agents={"mine": spoiler})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"agent.mine.policy": "greedy"}, "no meaning"),
        ({"arms": {"kind": "sequential", "counts": [2, 2]}}, "sequential"),
        ({"model": MIXTURE, "agent.AdaTS.policy": "ucb"}, "mixture"),
        ({"agent.AdaTS.width": 1}, "belongs to"),
    ],
)
def test_what_cannot_play_is_refused(small, changes, cause):
    with pytest.raises(ValueError, match=cause):
        experiment = small.replace(agents=["AdaTS", "mine"]).replace(changes)
        mt.simulate(experiment, agents={"mine": First})


def test_records_agree_with_the_pulls_and_pad_a_sweep(small):
    fixed = small.replace(arms={"kind": "basis"})
    result, seen = mt.simulate(fixed, record=["round", "meta"]), trace(fixed, pulls=True)
    lost = seen["mu"].max("i") - (seen["pulled"] * seen["mu"]).sum("i")
    assert result["round_regret"].dims == ("agent", "run", "task", "round")
    assert_allclose(result["round_regret"], lost.transpose("agent", ...), atol=1e-12)
    swept = mt.simulate(fixed.replace(sweep={"model.dim": [2, 3]}), record=["meta"])["meta_cov"]
    assert_array_equal(swept[1], seen["meta_cov"])
    assert swept[0].isnull().mean() == pytest.approx(5 / 9)


def test_a_record_that_is_too_large_or_unknown_is_refused_before_any_run(small):
    with pytest.raises(ValueError, match="record less"):
        mt.simulate(small.replace(runs=10**5, rounds=10**3), record=["round"])
    with pytest.raises(ValueError, match="did you mean 'round'"):
        mt.simulate(small, record=["rounds"])


@pytest.mark.parametrize(("redraw", "distinct"), [("round", 12), ("task", 3), ("always", 36)])
def test_how_often_the_arms_are_drawn(small, redraw, distinct):
    arms = {"kind": "gaussian", "count": 1, "sd": 3, "redraw": redraw}
    pulled = trace(small.replace(arms=arms, runs=100, agents=["TS"]), pulls=True)["pulled"][0]
    assert len(np.unique(pulled[0, ..., 0])) == distinct
    assert pulled.std() == pytest.approx(3, rel=0.1)
