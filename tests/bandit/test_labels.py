"""Labelled input means the same in any order and from any library, or is refused."""

import itertools
import warnings
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from oracle import random_cov

import metats as mt

NAMES = ["gain", "cost", "age"]
LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list")),
    "xarray": lambda frame: xr.DataArray(frame, dims=["row", "feature"]),
}


@pytest.fixture(params=itertools.product(LIBRARIES, [[1, 0, 2], [2, 0, 1]]), ids=str)
def shuffled(request):
    """Turns rows in the order of NAMES into a frame whose columns are in another."""
    library, order = request.param
    return lambda rows: LIBRARIES[library](pd.DataFrame(rows, columns=NAMES).iloc[:, order])


@pytest.fixture
def named(model):
    return mt.GaussianModel(
        model.meta_mean, model.meta_cov, model.task_cov, 0.7, feature_names=NAMES
    )


def twins(model):
    return (mt.AdaTS(model, seed=0).start_task() for _ in range(2))


def test_selecting_updating_and_learning(named, shuffled, rng):
    plain, labelled = twins(named)
    for arms in rng.normal(size=(5, 6, 3)):
        assert plain.select(arms) == labelled.select(shuffled(arms))
        plain.update(arms, arms @ [1, 2, 3])
        labelled.update(shuffled(arms), arms @ [1, 2, 3])
    assert_allclose(plain.posterior.mean, labelled.posterior.mean)
    assert_allclose(plain.probabilities(arms), labelled.probabilities(shuffled(arms)))
    agents = mt.MetaTS(named), mt.MetaTS(named)
    agents[0].learn(arms, range(6))
    agents[1].learn(shuffled(arms), range(6))
    assert_allclose(*(agent.meta_posterior.mean for agent in agents))


def test_stages_and_polytopes(named, shuffled, rng):
    plain, labelled = twins(named)
    for stages in rng.normal(size=(4, 2, 5, 3)):
        ours, theirs = (
            plain.select_stages(stages),
            labelled.select_stages(map(shuffled, stages)),
        )
        assert ours[0] == theirs[0]
        assert_allclose(ours[1], theirs[1])
    A, c = np.vstack([np.eye(3), -np.eye(3)]) @ random_cov(rng, 3), rng.uniform(1, 2, 6)
    point = labelled.select_point(mt.Polytope(shuffled(A), c))
    assert_allclose(point, plain.select_point(mt.Polytope(A, c)))


def test_a_mixtures_means(shuffled, rng):
    means, covs = rng.normal(size=(2, 3)), [random_cov(rng, 3) for _ in range(2)]
    plain = mt.MixtureModel([1, 2], means, covs, 0.7, feature_names=NAMES)
    labelled = mt.MixtureModel([1, 2], shuffled(means), covs, 0.7, feature_names=NAMES)
    assert_allclose(*(mt.AdaTS(x).start_task().posterior.mean for x in (plain, labelled)))


def test_a_fit(rng):
    users, X = np.repeat(np.arange(30), 8), rng.normal(size=(240, 2))
    y = (X * rng.normal(size=(30, 2))[users]).sum(axis=1) + rng.normal(size=240)
    rows = np.column_stack([X, y])
    frame = pd.DataFrame(rows, columns=NAMES).assign(user=users)
    fits = (
        mt.fit(x, "user", "age", NAMES[:2])
        for x in (frame, pl.DataFrame(frame.to_dict("list")))
    )
    assert_allclose(*(x.task_cov for x in fits))


@pytest.mark.parametrize("order", list(itertools.permutations(NAMES))[1:])
def test_both_axes_of_a_covariance_and_the_rows_of_rewards(named, order, rng):
    order, cov = list(order), pd.DataFrame(named.task_cov, NAMES, NAMES)
    mean = pd.Series(named.meta_mean, NAMES)
    for other in (cov.loc[order], cov[order], cov.loc[order, order[::-1]]):
        assert_allclose(mt.GaussianModel(mean, 1, other, 1).task_cov, cov)
        assert_allclose(mt.Gaussian(mean, xr.DataArray(other)).cov, cov)
        blend = mt.MixtureModel([1], [mean], [other], 1)
        assert_allclose(mt.AdaTS(blend).start_task().posterior.cov, cov)
    assert_allclose(named.given(mean[order]).mean, mean)

    plain, labelled = twins(named)
    arms = pd.DataFrame(rng.normal(size=(4, 3)), list("abcd"), NAMES)
    assert plain.select(arms) == labelled.select(arms[order].T)
    rewards = pd.Series(range(4), arms.index)
    plain.update(arms, rewards)
    labelled.update(arms, rewards[::-1])
    assert_allclose(plain.posterior.mean, labelled.posterior.mean)


def test_other_labels_are_refused(named, small):
    task, other = mt.AdaTS(named).start_task(), ["gain", "cost", "weight"]
    frame = pd.DataFrame(np.vstack([np.eye(3), -np.eye(3)]), columns=other)
    cov = pd.DataFrame(np.diag([1.0, 2, 3]), NAMES, NAMES)
    attempts = [
        lambda: task.select(pl.DataFrame(frame.to_dict("list"))),
        lambda: task.select_stages([frame, frame]),
        lambda: task.select_point(mt.Polytope(frame, np.ones(6))),
        lambda: mt.MixtureModel(np.ones(6), frame, np.ones(6), 1, feature_names=NAMES),
        lambda: named.given(frame.iloc[0]),
        lambda: small.replace(
            model={"dim": 3, "noise_sd": 1, "meta_cov": cov, "task_cov": cov.iloc[::-1, ::-1]}
        ),
    ]
    for attempt in attempts:
        with pytest.raises(ValueError, match="age"):
            attempt()
    with pytest.raises(TypeError, match="collect it first"):
        task.select(pl.LazyFrame({"gain": [1]}))


Row = namedtuple("Row", NAMES[::-1])
ROWS = {
    "named tuple": lambda x: Row(*x[::-1]),
    "dict": lambda x: dict(zip(NAMES[::-1], x[::-1], strict=True)),
    "series": lambda x: pd.Series(x, NAMES)[::-1],
    "xarray": lambda x: xr.DataArray(pd.Series(x, NAMES)[::-1]),
}


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_a_labelled_vector_and_a_list_of_them(named, row, rng):
    x, rows = rng.uniform(1, 2, 3), rng.normal(size=(4, 3))
    model = mt.GaussianModel(row(x), 1, row(x), 1, feature_names=NAMES)
    assert_allclose(
        [model.meta_mean, np.diag(model.task_cov), model.given(row(x)).mean], [x] * 3
    )
    blend = mt.MixtureModel(np.ones(4), [*map(row, rows)], [row(x)] * 4, 1, feature_names=NAMES)
    assert_allclose([blend.means[2], np.diag(blend.covs[0])], [rows[2], x])
    plain, labelled = twins(named)
    A = np.vstack([np.eye(3), -np.eye(3)]) * x
    point = labelled.select_point(mt.Polytope([*map(row, A)], np.ones(6)))
    assert_allclose(point, plain.select_point(mt.Polytope(A, np.ones(6))))
    ours = labelled.select_stages([[*map(row, rows)]] * 2, combine=np.add)
    assert_allclose(ours[1], plain.select_stages([rows] * 2, combine=np.add)[1])


def test_every_belief_keeps_the_names(shuffled):
    model = mt.GaussianModel([1, -1, 0], 1e-9, 1e-9, 1, feature_names=NAMES)
    blend = mt.MixtureModel([1], [[1, -1, 0]], [1e-9], 1, feature_names=NAMES)
    agent, unnamed = mt.AdaTS(model), mt.GaussianModel(np.zeros(3), 1, 1, 1)
    task, mixed = agent.start_task(), mt.AdaTS(blend).start_task()
    beliefs = [
        task.prior,
        task.posterior,
        agent.meta_posterior,
        model.meta_prior,
        mixed.posterior,
    ]
    beliefs += [model.given([1, -1, 0]), model.predictive(model.meta_prior), blend.given(0)]
    tasks = [mt.ThompsonSampling(belief, 1) for belief in beliefs]
    tasks.append(mt.Agent(unnamed, lambda *_: task.prior).start_task())
    assert [each.select(shuffled(np.eye(3))) for each in tasks] == [0] * len(tasks)


def test_theta_is_certified_for_the_labelled_problem(shuffled, rng):
    contexts, variances = rng.normal(size=(6, 2, 3)), [0.01, 1, 100]
    rounds = [
        shuffled(x) if t % 2 else pd.DataFrame(x, columns=NAMES) for t, x in enumerate(contexts)
    ]
    with warnings.catch_warnings(action="ignore"):
        labelled = mt.theta_range(rounds, pd.Series(variances, NAMES)[::-1])
        assert labelled.upper == pytest.approx(mt.theta_range(contexts, variances).upper)


@pytest.mark.parametrize(
    ("rows", "rewards", "expected"),
    [
        (["a", "b"], ["b", "a"], [20, 10]),
        ([0, 1], [1, 0], [20, 10]),
        ([1, 0], [0, 1], [20, 10]),
        ([0, 7], [0, 1], [10, 20]),
        (["x", "x"], ["x", "x"], [10, 20]),
        (["x", "x"], [3, 4], [10, 20]),
    ],
)
@pytest.mark.parametrize("kind", [lambda x: x, xr.DataArray])
def test_rewards_follow_row_labels_only_if_both_have_the_same(rows, rewards, expected, kind):
    task = mt.ThompsonSampling(mt.Gaussian([0, 0], 1), 1e-6)
    task.update(kind(pd.DataFrame(np.eye(2), rows)), kind(pd.Series([10, 20], rewards)))
    assert_allclose(task.posterior.mean, expected)


TABLES = {
    "frame": lambda x: x,
    "turned": lambda x: x.T,
    "xarray": xr.DataArray,
    "dataset": xr.Dataset,
    "dict of series": lambda x: dict(x.items()),
    "series in two orders": lambda x: dict(x.items()) | {"age": x["age"].sort_values()},
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_sorting_either_side_keeps_each_reward_with_its_row(named, table, rng):
    log = pd.DataFrame(rng.normal(size=(6, 4)), columns=[*NAMES, "r"])
    rising = log.sort_values("r")
    for rows, rewards in [(rising, log), (log, rising)]:
        plain, labelled = mt.AdaTS(named), mt.AdaTS(named)
        plain.learn(log[NAMES].to_numpy(), log["r"].to_numpy())
        labelled.learn(table(rows[NAMES]), rewards["r"])
        assert_allclose(labelled.meta_posterior.mean, plain.meta_posterior.mean)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("labels", [[1, 2, 3], [2, 0, 0], [9, 8, 0]], ids=str)
def test_shared_row_labels_in_other_places_are_refused(named, table, labels):
    task = mt.AdaTS(named).start_task()
    with pytest.raises(ValueError, match="is in another place"):
        task.update(table(pd.DataFrame(np.eye(3), columns=NAMES)), pd.Series([1, 2, 3], labels))
    assert task.observations == 0


def test_rows_without_labels_take_their_rewards_in_order():
    rewards, columns = pd.Series([10, 20], [1, 0]), {"a": [1, 0], "b": [0, 1]}
    for contexts in (np.eye(2), columns, pl.DataFrame(columns), xr.DataArray(np.eye(2))):
        task = mt.ThompsonSampling(mt.Gaussian([0, 0], 1), 1e-6)
        task.update(contexts, rewards)
        assert_allclose(task.posterior.mean, [10, 20])


def test_a_dict_of_series_has_the_rows_of_its_first():
    task = mt.ThompsonSampling(mt.Gaussian([1, 0], 1e-9), 1)
    first = pd.Series([5, 0], ["z", "y"])
    assert task.select({"a": first, "b": first[::-1]}) == 0
    with pytest.raises(ValueError, match="other row labels"):
        task.select({"a": first, "b": first.set_axis(["p", "q"])})


def test_limits_and_weights_follow_their_rows_too():
    A, c = pd.DataFrame({"x": [1, -1]}), pd.Series([2, 5])
    assert mt.Polytope(A[::-1], c).best([1]) == 2
    blend = mt.MixtureModel(c, A[::-1], c, 1)
    assert_allclose([blend.weights * 7, blend.covs.ravel()], [[5, 2], [5, 2]])


def test_a_task_whose_features_are_in_another_order_is_learned(named, rng):
    contexts, rewards = pd.DataFrame(rng.normal(size=(5, 3)), columns=NAMES), rng.normal(size=5)
    task = mt.ThompsonSampling(mt.Gaussian(np.zeros(3), 1), 1)
    task.update(contexts[["age", "gain", "cost"]], rewards)
    plain, labelled = mt.AdaTS(named), mt.AdaTS(named)
    plain.learn(contexts, rewards)
    labelled.learn(task)
    assert_allclose(labelled.meta_posterior.mean, plain.meta_posterior.mean)
    assert_allclose(labelled.meta_posterior.cov, plain.meta_posterior.cov)


def test_a_polars_column_of_arrays_matters_only_if_it_is_used(rng):
    columns = {"user": np.arange(40) % 8, "x": rng.normal(size=40), "y": rng.normal(size=40)}
    frame = pl.DataFrame(columns | {"embedding": np.ones((40, 3)), "tags": [{"a": 1}] * 40})
    model = mt.fit(frame, "user", "y", ["x"])
    assert model.task_cov == mt.fit(pd.DataFrame(columns), "user", "y", ["x"]).task_cov
    task = mt.AdaTS(model, policy="greedy").start_task()
    assert task.select(frame) == task.select(columns["x"][:, None])
    with pytest.raises(TypeError, match="'embedding' must be numeric"):
        mt.fit(frame, "user", "y", ["embedding"])
    with pytest.raises(ValueError, match=r"'z' is not among.*embedding"):
        mt.fit(frame, "user", "y", ["z"])


def test_default_column_labels_keep_their_meaning_when_shuffled():
    arms = pd.DataFrame(np.eye(2))
    for shuffled in (arms[[1, 0]], arms[[1, 0]].to_dict("list")):
        task = mt.ThompsonSampling(mt.Gaussian([1, 2], 1e-9), 1)
        assert [task.select(x) for x in (arms, shuffled, arms)] == [1, 1, 1]


def test_stages_that_share_labels_are_aligned_or_refused(named, rng):
    stages = rng.normal(size=(2, 4, 3))
    first, second = (pd.DataFrame(x, columns=list("xyz")) for x in stages)
    plain, labelled = twins(named)
    found = labelled.select_stages([first, second[list("zxy")]])
    assert_allclose(found[1], plain.select_stages(stages)[1])
    misspelt = first.set_axis(["cost", "Gain", "age"], axis=1)
    with pytest.raises(ValueError, match=r"lacks the columns \['gain'\]"):
        labelled.select_stages([misspelt] * 2, combine=np.add)


def test_stages_may_have_columns_of_their_own(model, named, rng):
    stages = rng.normal(size=(2, 4, 3))
    frames = [
        pd.DataFrame(x).add_prefix(prefix) for x, prefix in zip(stages, "ui", strict=True)
    ]
    for plain, labelled in (twins(model), twins(named)):
        assert plain.select_stages(stages)[0] == labelled.select_stages(frames)[0]


def test_an_experiment_refuses_labels_in_two_orders(small):
    arms, mean = pd.DataFrame(np.eye(3), list("xyz"), NAMES), pd.Series([1, 2, 3], NAMES)
    for vectors in ([arms, arms[NAMES[::-1]]], [mean[::-1]], [Row(1, 2, 3)]):
        with pytest.raises(ValueError, match="features in one order"):
            small.replace({"model.meta_mean": mean}, arms={"kind": "fixed", "vectors": vectors})
    small.replace(
        {"model.meta_mean": mean}, arms={"kind": "fixed", "vectors": [arms, arms[::-1]]}
    )
    blend = {"kind": "mixture", "dim": 3, "noise_sd": 1, "components": 3, "means": arms}
    with pytest.raises(ValueError, match="candidates in one order"):
        small.replace(model=blend | {"weights": pd.Series([1, 2, 3], list("zyx"))})
