"""Labelled input means the same in any order and from any library, or is refused."""

import itertools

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
