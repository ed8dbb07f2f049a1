"""Inputs of the kinds that break bandit libraries."""

import pickle

import mpmath
import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

import metats as mt


@pytest.fixture
def task(model):
    return mt.MetaTSLB(model, seed=0).start_task()


def precisely(mean, cov, task_cov, noise_sd, X, r):
    """The task posterior and Lemma 1 to 50 digits. X and r must hold whole numbers."""
    exact = np.column_stack([X, r]).astype(np.int64).astype(object)
    moments = exact.T @ exact
    with mpmath.workdps(50):
        V, Y = (
            mpmath.matrix(x.tolist()) / noise_sd**2
            for x in (moments[:-1, :-1], moments[:-1, -1])
        )
        m, C, S = (mpmath.matrix(np.asarray(x).tolist()) for x in (mean, cov, task_cov))
        damping, within = (mpmath.eye(len(m)) + V * S) ** -1, (S**-1 + V) ** -1
        across = (C**-1 + damping * V) ** -1
        parts = within * (S**-1 * m + Y), within, across * (C**-1 * m + damping * Y), across
        return [np.array(part.tolist(), dtype=float).squeeze() for part in parts]


@pytest.mark.parametrize("updates", [0, 1000])
def test_draws_have_the_closed_form_covariance(rng, updates):
    task = mt.ThompsonSampling(mt.Gaussian([0, 0], np.diag([100, 0.01])), 0.2, seed=0)
    X = rng.normal(size=(updates, 2)) @ [[1, 0.9], [0, 0.1]]
    task.update(X, np.zeros(updates))
    white = np.array([task._weights() for _ in range(10_000)]) @ np.linalg.cholesky(
        np.diag([0.01, 100]) + X.T @ X / 0.04
    )
    assert_allclose(white.T @ white / 10_000, np.eye(2), atol=4 * np.sqrt(2 / 10_000))


@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_duplicated_huge_feature_matches_50_digits(model, rng, one_by_one):
    X = 10**6 + rng.integers(-1000, 1000, (100_000, 3))
    X[:, 1] = X[:, 0]
    r = X @ [1, 2, -1] + rng.integers(-1, 2, len(X))
    agent = mt.MetaTSLB(model)
    task = agent.start_task()
    for rows, rewards in zip(X, r, strict=True) if one_by_one else [(X, r)]:
        task.update(rows, rewards)
    agent.finish_task(task)
    mean, cov, *meta = precisely(model.meta_mean, model.meta_cov, model.task_cov, 0.7, X, r)
    for found, expected in [(task.posterior, (mean, cov)), (agent.meta_posterior, meta)]:
        assert_allclose(found.mean, expected[0], atol=1e-6)
        assert_allclose(found.cov, expected[1], atol=1e-7)
        assert np.linalg.eigvalsh(found.cov).min() > 0
        mt.Gaussian(found.mean, found.cov)
    assert_allclose(task._belief[1][0], mean, atol=1e-3)
    spread = np.linalg.norm(X[0] @ task._belief[2][0])
    assert spread == pytest.approx(np.linalg.norm(X[0] @ task.posterior.root), rel=1e-3)


@pytest.mark.parametrize(("meta", "within"), [(1, 1e-12), (1e8, 1), (1e8, 1e-12)])
@pytest.mark.parametrize("n", [2, 30])
def test_lemma_1_is_accurate_at_extreme_scales(model, rng, meta, within, n):
    X, r = rng.integers(-9, 10, (n, 3)), rng.integers(-9, 10, n)
    inputs = model.meta_mean, meta * model.meta_cov, within * model.task_cov, 0.7
    found = oracle.taught(mt.MetaTSLB(mt.GaussianModel(*inputs)), [(X, r)]).meta_posterior
    *_, mean, cov = precisely(*inputs, X, r)
    assert_allclose(found.mean, mean, rtol=1e-9)
    assert_allclose(found.cov, cov, rtol=1e-9)


@pytest.mark.parametrize("argument", ["meta_cov", "task_cov"])
@pytest.mark.parametrize(
    "bad",
    [
        np.ones((2, 2)),
        np.outer([0.1, 0.7], [0.1, 0.7]),
        [[1, 0.5], [0, 1]],
        np.eye(3),
        -1,
        [1, np.nan],
        "x",
    ],
    ids=str,
)
def test_a_bad_covariance_is_named(argument, bad):
    with pytest.raises((ValueError, TypeError), match=argument):
        mt.GaussianModel([0, 0], **{"meta_cov": 1, "task_cov": 1, argument: bad}, noise_sd=1)


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf, [1, 2], "1", None])
def test_a_bad_noise_is_named(bad):
    with pytest.raises((ValueError, TypeError), match="noise_sd"):
        mt.GaussianModel([0], 1, 1, bad)


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("update", ([1, 2, 3], np.nan), "reward must be finite"),
        ("update", (np.eye(3), [1, np.inf, 1]), "reward must be finite"),
        ("update", ([[1, 2, 3], [1, np.nan, 3]], [1, 1]), "context must be finite"),
        ("update", ([1, 2], 1), "width 3, got 2"),
        ("update", (np.eye(3), [1, 2]), "each context needs one reward"),
        ("update", (np.eye(3), 1), "each context needs one reward"),
        ("update", ([1, 2, 3], None), "reward"),
        ("update", ([1, 2, 3j], 1), "real numbers"),
        ("update", (np.array([1, 2, "3"], dtype=object), 1), "real numbers"),
        ("update", (np.ma.masked_equal([1, 2, 3], 2), 1), "context must be finite"),
        ("select", ([[1, 2, 3, 4]],), "width 3, got 4"),
        ("select", ([[1, 2, -np.inf]],), "contexts must be finite"),
        ("select", ([[1, 2, 3], [1]],), "rectangular"),
        ("select", (np.empty((0, 3)),), "at least one arm"),
        ("select", ([],), "at least one arm"),
        ("select", (pd.DataFrame({"a": [1], "b": [1], "c": ["1"]}),), "column 'c'"),
        (
            "select",
            (pd.DataFrame({"a": [1, 2], "b": pd.cut([1, 2], 2), "c": 1}),),
            "column 'b'",
        ),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(task, method, arguments, cause):
    before = pickle.dumps(task)
    with pytest.raises((ValueError, TypeError), match=cause):
        getattr(task, method)(*arguments)
    assert pickle.dumps(task) == before


@pytest.mark.parametrize(
    "cast", [np.int8, np.uint8, np.float32, np.ndarray.tolist, np.asfortranarray, pd.DataFrame]
)
def test_any_numeric_type_is_the_same_as_float64(model, cast):
    X, (ours, plain) = (
        np.array([[100.0, 0, 3], [0, 120, 100]]),
        [mt.AdaTS(model, 0).start_task() for _ in "ab"],
    )
    ours.update(cast(X), [1, 2])
    plain.update(X, [1, 2])
    assert_array_equal(ours.posterior.cov, plain.posterior.cov)
    assert ours.select(cast(X)) == plain.select(X)


@pytest.mark.parametrize("names", [None, list("abc")])
def test_columns_are_matched_by_name_and_never_mixed(rng, names):
    frame = pd.DataFrame(rng.normal(size=(4, 3)), columns=list("abc"))
    agent = mt.MetaTSLB(mt.GaussianModel([1, 2, 3], 1, 1, 0.5, feature_names=names))
    plain, shuffled, rows = (agent.start_task() for _ in range(3))
    plain.update(frame, np.arange(4))
    shuffled.update(frame[list("cab")].assign(note="text"), np.arange(4))
    for i in range(4):
        row = frame.iloc[i][::-1]
        rows.update(row if i % 2 else row.to_dict(), i)
    assert_allclose([shuffled.posterior.mean, rows.posterior.mean], [plain.posterior.mean] * 2)
    with pytest.raises(ValueError, match=r"lacks the columns \['a'\]"):
        plain.select(frame.rename(columns={"a": "A"}))


@pytest.mark.parametrize("arms", [np.zeros((5, 3)), np.tile([0.1, 0.7, -0.3], (5, 1))])
def test_ties_are_broken_uniformly(task, arms):
    shares = np.bincount([task.select(arms) for _ in range(3000)]) / 3000
    assert_allclose(shares, 0.2, atol=4 * np.sqrt(0.16 / 3000))
    assert_allclose(task.probabilities(arms), 0.2)


def test_arm_sets_may_change_and_rewards_may_be_negative(task, rng):
    task.update(np.tile(np.eye(3), (200, 1)), np.tile([-9, -2, -5], 200))
    assert task.select(rng.normal(size=(20, 3))) in range(20)
    assert (task.select(np.eye(3)), task.select([[1, 2, 3]])) == (1, 0)


def test_finishing_a_task(model):
    agent = mt.MetaTS(model, seed=0)
    task = agent.start_task()
    task.select(np.eye(3))
    agent.finish_task(task)
    assert_array_equal(agent.meta_posterior.cov, model.meta_cov)
    for refused in (task, mt.MetaTS(model, seed=0).start_task()):
        with pytest.raises(ValueError, match="already finished, or was not started"):
            agent.finish_task(refused)
    with pytest.raises(ValueError, match="finished"):
        task.update([1, 2, 3], 1)
    assert "1 tasks finished, 0 open" in repr(agent)


def test_seeds(model):
    def choices(seed):
        task = mt.MetaTS(model, seed).start_task()
        return [task.select(np.vstack([np.eye(3), -np.eye(3)])) for _ in range(40)]

    assert choices(0) == choices(0) != choices(1)
    with pytest.raises(ValueError, match="seed"):
        choices(-1)


def test_arrays_are_copied_in_and_out():
    mean, cov, context = np.zeros(2), np.eye(2), np.ones(2)
    model = mt.GaussianModel(mean, cov, cov, 0.5)
    task = mt.MetaTSLB(model, seed=0).start_task()
    task.update(context, 1)
    before = pickle.dumps((model, task))
    for array in (
        mean,
        cov,
        context,
        model.meta_mean,
        model.task_cov,
        task.posterior.mean,
        task.prior.mean,
    ):
        array += 5
    assert pickle.dumps((model, task)) == before


def test_probabilities_match_the_closed_form_and_disturb_nothing(task):
    task.update([1, 0, 2], 0.3)
    before, gap, posterior = pickle.dumps(task), np.array([1, -1, 0.5]), task.posterior
    first = norm.cdf(gap @ posterior.mean / np.sqrt(gap @ posterior.cov @ gap))
    assert_allclose(
        task.probabilities([gap, 0 * gap, gap]), [first / 2, 1 - first, first / 2], atol=0.014
    )
    assert pickle.dumps(task) == before
    for mean, expected in [(50, [1, 0]), (0, [0.5, 0.5])]:
        alone = mt.ThompsonSampling(mt.Gaussian([mean], 1), 0.5)
        assert_allclose(alone.probabilities([[1], [-1]]), expected, atol=0.014)


def test_probabilities_describe_a_mixture_and_forced_rounds(mixture):
    task = mt.MarginalTS(mixture, seed=0, forced_rounds=1).start_task()
    assert task.probabilities(np.eye(3))[task.select(np.eye(3))] == 1
    shares = np.bincount([task.select(np.eye(3)) for _ in range(5000)]) / 5000
    assert_allclose(task.probabilities(np.eye(3)), shares, atol=0.03)


def test_every_labelled_form_is_read_by_name():
    mean = pd.Series({"a": 0.0, "b": 9.0})
    cov = pd.DataFrame([[4, 1], [1, 2]], index=list("ba"), columns=list("ba"))
    frame = pd.DataFrame({"b": [5.0], "a": [1.0]})
    expected, _ = oracle.task_posterior(
        mean.values, np.array([[2, 1], [1, 4]]), 0.5, np.array([[1, 5]]), [1]
    )
    for form in (
        frame,
        [frame.iloc[0]],
        frame.to_dict("records"),
        next(frame.itertuples()),
        [1, 5],
    ):
        for task in (
            mt.MetaTSLB(mt.GaussianModel(mean, 1, cov, 0.5)).start_task(),
            mt.ThompsonSampling(mt.Gaussian(mean, cov), 0.5),
        ):
            task.update(form, 1)
            assert_allclose(task.posterior.mean, expected)
    with pytest.raises(ValueError, match="task_cov must be labelled"):
        mt.GaussianModel(mean, 1, cov.rename(columns={"a": "c"}), 0.5)


def test_whole_numbers_can_be_names():
    task = mt.MetaTSLB(
        mt.GaussianModel([9, 0], 1, 1e-9, 0.5, feature_names=[1, 0])
    ).start_task()
    assert task.select(pd.DataFrame(np.eye(2))) == 1


def test_no_arm_that_is_picked_has_a_probability_of_zero(rng):
    arms = rng.normal(size=(1000, 20))
    task = mt.ThompsonSampling(mt.Gaussian(np.full(20, 0.7), 1), 0.7, seed=1)
    chances = task.probabilities(arms, draws=2000)
    assert chances.min() > 0
    assert chances.sum() == pytest.approx(1)
    # The arms that won no draw are together picked about as often as they are said to be.
    is_rare = chances < 0.9 / 2000
    picked = np.mean([is_rare[task.select(arms)] for _ in range(3000)])
    assert picked == pytest.approx(chances[is_rare].sum(), abs=0.02)
    assert picked > 0.02


def test_one_draw_still_gives_probabilities():
    task = mt.ThompsonSampling(mt.Gaussian([0], 1), 0.7)
    assert_allclose(task.probabilities([[1], [-1]], draws=1), 0.5)
