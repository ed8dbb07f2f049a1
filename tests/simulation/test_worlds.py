"""Student's noise, a mean that keeps moving, and a pool of arms."""

import itertools
import pickle
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import metats as mt
import metats.notebook as nb
from metats.bandit import lanes
from metats.simulation import limits
from metats.simulation.changes import read_changes
from metats.simulation.trace import trace
from metats.simulation.variant import Variant
from metats.simulation.world import World
from metats.study import run as study
from metats.theorems.index import ON_EXPERIMENTS, READINGS

FROZEN = Path(__file__).parents[1] / "frozen"
VECTORS = np.random.default_rng(0).normal(size=(9, 3))
POOL = {"arms": {"kind": "pool", "vectors": VECTORS, "count": 4}}
STUDENT = {"model.noise_df": 3}
DRIFT = {"shift": {"every": 1, "norm": 0.5}}
EVERYTHING = POOL | STUDENT | DRIFT


def tasks_of(experiment):
    return list(World(experiment, range(experiment.runs)).tasks())


def errors_of(experiment):
    return np.array([task.noise.errors for task in tasks_of(experiment)])


@pytest.mark.parametrize("df", [2.1, 3, 7.5])
def test_the_noise_is_students_with_the_given_deviation(small, df):
    errors = errors_of(small.replace({"model.noise_df": df}, rounds=5000))
    law = stats.t(df, scale=0.7 / stats.t(df).std())
    assert stats.kstest(errors.ravel(), law.cdf).pvalue > 0.001
    far = int((abs(errors) > law.isf(0.001)).sum())
    assert stats.binomtest(far, errors.size, 0.002).pvalue > 0.001
    # No two rounds or tasks share a scale.
    for first, second in [(errors[0], errors[1]), (errors[..., 1:], errors[..., :-1])]:
        assert stats.spearmanr(abs(first).ravel(), abs(second).ravel()).pvalue > 0.001


def test_the_noise_tends_to_that_of_the_normal_world(small):
    assert_allclose(errors_of(small.replace({"model.noise_df": 1e30})), errors_of(small))


@pytest.mark.parametrize(
    ("changes", "changed"),
    [(STUDENT, {"errors"}), (DRIFT, {"truth"}), (POOL, {"arms"})],
    ids=["student", "drift", "pool"],
)
def test_a_world_changes_only_its_own_draws(small, changes, changed):
    def draws(experiment):
        last = tasks_of(experiment)[-1]
        own = {"truth": last.truth, "spread": last.mu - last.truth, "arms": last.arms.vectors}
        return {x: e.round(9).tolist() for x, e in (own | last.noise._asdict()).items()}

    plain = draws(small)
    assert {x for x, e in draws(small.replace(changes)).items() if e != plain[x]} == changed


def test_the_mean_moves_after_every_second_task_and_the_oracle_follows(small):
    drifting = small.replace(
        {"agent.MetaTSLB.restart_at_shift": True}, tasks=7, shift={"every": 2, "norm": 3}
    )
    seen = trace(drifting)
    steps = seen["mu_star"].diff("task").values
    assert_allclose(np.linalg.norm(steps, axis=-1), [[0, 3] * 3] * 4)
    assert not np.allclose(steps[:, 1], steps[:, 3])
    assert_array_equal(seen["prior_mean"].sel(agent="OracleTS"), seen["mu_star"])
    is_fresh = (seen["meta_mean"].sel(agent="MetaTSLB") == 0).all(["run", "i"])
    assert is_fresh.values.tolist() == [True, False] * 3 + [True]
    once = trace(drifting.replace(shift={"after": 2, "norm": 3}))
    assert once.head(task=4).equals(seen.head(task=4))


def test_runs_that_share_a_prior_share_its_drift(small):
    truth = trace(small.replace(DRIFT, runs_per_prior=2))["mu_star"].values
    assert_array_equal(truth[0], truth[1])
    assert not np.allclose(np.diff(truth[0], axis=0), np.diff(truth[2], axis=0))


@pytest.mark.parametrize("count", [1, 3, 4])
def test_every_ordered_choice_from_a_pool_is_equally_likely(small, count):
    pool = {"kind": "pool", "vectors": [[0], [1], [2], [3]], "count": count}
    first = tasks_of(small.replace({"model.dim": 1}, arms=pool, rounds=1000))[0]
    tally = Counter(map(tuple, first.arms.vectors.reshape(-1, count).tolist()))
    assert set(tally) == set(itertools.permutations(range(4), count))
    assert stats.chisquare(list(tally.values())).pvalue > 0.001


@pytest.mark.parametrize(
    ("redraw", "sets", "is_shared"),
    [("round", 12, True), ("task", 1, False), ("always", 12, False)],
)
def test_a_pool_is_redrawn_as_other_arms_are(small, redraw, sets, is_shared):
    first, second, _ = tasks_of(small.replace(POOL | {"arms.redraw": redraw}))
    assert first.arms.vectors.shape == (4, sets, 4, 3)
    assert np.array_equal(first.arms.vectors, second.arms.vectors) == is_shared


def test_blocks_lanes_and_later_runs_change_no_number(small, monkeypatch):
    experiment = small.replace(EVERYTHING | {"arms.redraw": "always"}, runs=10)
    whole = mt.simulate(experiment)["regret"]
    fewer = mt.simulate(experiment.replace(runs=2, tasks=2))["regret"]
    assert fewer.equals(whole.head(run=2, task=2))
    monkeypatch.setattr(limits, "block_size", lambda experiment: 3)
    monkeypatch.setattr(limits, "lanes_for", lambda experiment: lanes.ONE)
    assert mt.simulate(experiment)["regret"].equals(whole)


def test_an_own_agent_meets_the_same_world(small):
    def greedy(model, seed):
        return mt.MetaTSLB(model, seed, policy="greedy")

    table = {"rule": "MetaTSLB", "policy": "greedy"}
    changes = EVERYTHING | {"model.meta_mean": [1, 0, 2]}  # so that no arms tie
    experiment = small.replace(changes, agents=["built in"], agent={"built in": table})
    assert_allclose(*mt.simulate(experiment, agents={"own": greedy})["regret"], atol=1e-10)


def test_the_new_keys_can_be_typed_and_swept(small):
    typed = (
        "arms={kind=Pool,count=2,vectors=[[1,0,0],[0,1/2,0],[0,0,.5]]}; model.noise-df=5/2; "
        "shift.every=1; shift.norm=1; "
        "sweep.model.noise_df=[3,2.5]; sweep.shift.every=[2,1]; sweep.arms.count=[3,2]"
    )
    swept = small.replace(read_changes(typed))
    last = mt.simulate(swept)["regret"].values[-1, -1, -1]
    assert_array_equal(last, mt.simulate(swept.replace(sweep={}))["regret"])
    assert all(point.arms.vectors is swept.arms.vectors for point in swept.points())


@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, pd.DataFrame, pl.DataFrame])
def test_a_pool_survives_a_file_and_a_worker(small, kind):
    vectors = VECTORS * [1e-300, 1, 1e25]
    experiment = small.replace(EVERYTHING | {"arms.vectors": kind(vectors)})
    for copy in (
        mt.Experiment.from_text(experiment.to_toml()),
        pickle.loads(pickle.dumps(experiment)),
    ):
        assert copy == experiment
        assert_array_equal(copy.arms.vectors, vectors)


def test_a_pool_does_not_follow_later_edits_to_its_array(small):
    mine = VECTORS.copy()
    experiment = small.replace(POOL | {"arms.vectors": mine})
    mine[:] = 0
    assert_array_equal(experiment.arms.vectors, VECTORS)


def test_a_pools_columns_must_be_in_the_order_of_a_labelled_model(small):
    frame = pd.DataFrame(VECTORS, columns=list("abc"), index=list("rstuvwxyz"))
    mean = pd.Series([1, 2, 3], list("abc"))
    labelled = small.replace(POOL | {"arms.vectors": frame}).replace(runs=2)
    with pytest.raises(ValueError, match="give the features in one order"):
        labelled.replace({"model.meta_mean": mean[::-1]})
    with pytest.raises(ValueError, match=r"arms\.vectors: give the features in one order"):
        labelled.replace({"model.meta_mean": mean}).replace(
            {"arms.vectors": frame[list("cab")]}
        )


def test_frozen_results_in_these_worlds_open_and_repeat(tmp_path):
    file = FROZEN / "experiment-of-worlds-1.toml"
    shutil.copy(FROZEN / "regret-of-worlds-1.nc", tmp_path / "regret.nc")
    again = mt.simulate(mt.Experiment.from_toml(file))
    xr.testing.assert_allclose(xr.load_dataset(tmp_path / "regret.nc"), again)
    with pytest.raises(ValueError, match="it differs in arms"):
        study.run(file, tmp_path, changes=["arms.vectors=[[1,0],[0,1],[1,1]]"])


def holed(value):
    frame = pd.DataFrame(VECTORS, columns=list("abc"), index=list("rstuvwxyz")).astype(object)
    frame.loc["t", "b"] = value
    return frame


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.noise_df": 2}, "model.noise_df: must be above 2"),
        ({"model.noise_df": np.nan}, "model.noise_df: .* finite"),
        ({"sweep": {"model.noise_df": [3, 1]}}, "model.noise_df: must be above 2"),
        ({"shift.after": 1}, "shift: give after or every, not both"),
        ({"shift": {"norm": 1}}, "shift: give after, for one move, or every"),
        ({"shift.every": 0}, "shift.every: .* 1"),
        ({"shift.every": 3}, r"shift.every must be below tasks \(3\)"),
        ({"arms.count": 10}, "arms.count is 10, but the pool has 9 arms"),
        ({"arms.count": None}, "kind 'pool' needs count"),
        ({"arms.vectors": VECTORS.T}, "arms.vectors have width 9, but model.dim is 3"),
        ({"arms.vectors": VECTORS[0]}, "a pool must be a list of arms"),
        ({"arms.vectors": VECTORS[:0]}, "a pool must be a list of arms"),
        ({"arms.vectors": [[1, 2, 3], [1, 2]]}, "arms.vectors: .* rectangular"),
        ({"arms.vectors": "pool.csv"}, "arms.vectors: .* read a file in Python"),
        ({"arms.vectors": [[1, 2, np.inf]]}, "arms.vectors: row 0, column 2 must be a finite"),
        ({"arms.vectors": holed(np.nan)}, "arms.vectors: row t, column b .* got nan"),
        ({"arms.vectors": holed(pd.NA)}, "arms.vectors: row t, column b .* got <NA>"),
        ({"arms.vectors": holed("n/a")}, "arms.vectors: row t, column b .* got n/a"),
        ({"arms.vectors": np.broadcast_to(0.0, (10**9, 3))}, "the limit is 2,000,000"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_bad_value_is_refused_by_name(small, changes, message):
    with pytest.raises(ValueError, match=message):
        small.replace(EVERYTHING).replace(changes)


@pytest.mark.parametrize(
    ("changes", "reason"), [(STUDENT, "normal noise"), (DRIFT, "no shift")], ids=str
)
def test_no_bound_applies_outside_its_model(small, changes, reason):
    experiment = small.replace(changes, one_instance=True, runs=20)
    for name in [*READINGS, *ON_EXPERIMENTS]:
        assert reason in mt.bound_on(name, experiment).why_not
    chain = nb.Chain(nb.Claim("mine", "Lemma 6.", example=True), "width-sum", quiet=True)
    for use in (
        mt.compare_bounds,
        nb.symbol_values,
        nb.path_bound,
        lambda x: mt.check_bound(mt.get_bound("ada-ts"), x),
        lambda x: chain.measure(x, "OracleTS"),
    ):
        with pytest.raises(ValueError, match=f"no bound applies .*{reason}"):
            use(experiment)


def test_on_a_pool_a_bound_is_that_of_the_arms_that_were_offered(small):
    pool = small.replace(POOL, rounds=3)
    assert "independent, with a density" in mt.bound_on("second-order", pool).why_not
    one = pool.replace(one_instance=True)
    offered = one.replace(arms={"kind": "fixed", "vectors": tasks_of(one)[0].arms.vectors[0]})
    for name in ("trivial", "second-order"):
        assert mt.bound_on(name, one).total == mt.bound_on(name, offered).total


def test_figure_3_keeps_its_one_move_in_a_variant():
    variant = Variant("shift={every=2,norm=1}")
    assert variant.experiment("figure-2a").shift.every == 2
    assert not variant.is_changed("figure-3")
    assert "Figure 3 needs one move" in variant.description
