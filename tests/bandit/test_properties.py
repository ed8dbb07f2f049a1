import numpy as np
import oracle
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import metats as mt


@st.composite
def problems(draw):
    rng, dim = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(1, 6))
    model = rng.normal(size=dim), oracle.random_cov(rng, dim), oracle.random_cov(rng, dim), 0.3
    sizes = draw(st.lists(st.integers(1, 9), min_size=2, max_size=4))
    return rng, model, oracle.random_tasks(rng, dim, sizes)


def learned(model, tasks):
    return oracle.taught(mt.MetaTSLB(mt.GaussianModel(*model)), tasks).meta_posterior


def assert_same(found, mean, cov):
    assert_allclose(found.mean, mean, rtol=1e-8, atol=1e-9 * abs(mean).max())
    assert_allclose(found.cov, cov, rtol=1e-8, atol=1e-9 * abs(cov).max())


@given(problems())
def test_a_batch_equals_its_rows_in_any_order(problem):
    rng, (mean, cov, _, noise_sd), ((X, r), *_) = problem
    batch, late = (mt.ThompsonSampling(mt.Gaussian(mean, cov), noise_sd) for _ in range(2))
    batch.update(X, r)
    for i in rng.permutation(len(r)):
        late.select(X)
        late.update(X[i], r[i])
    assert_same(late.posterior, batch.posterior.mean, batch.posterior.cov)


@given(problems())
def test_tasks_may_be_open_together_and_finish_in_any_order(problem):
    rng, model, tasks = problem
    agent = mt.MetaTS(mt.GaussianModel(*model), seed=0)
    opened = [agent.start_task() for _ in tasks]
    for i in rng.permutation(len(tasks)):
        opened[i].update(*tasks[i])
        agent.finish_task(opened[i])
    assert_same(agent.meta_posterior, *oracle.meta_posterior(*model, tasks))


@given(problems(), st.integers(-8, 8), st.integers(-8, 8))
def test_rotating_and_rescaling_change_nothing(problem, feature_power, reward_power):
    rng, (mean, meta_cov, task_cov, noise_sd), tasks = problem
    rotation = np.linalg.qr(rng.normal(size=meta_cov.shape))[0]
    a, b = 10.0**feature_power, 10.0**reward_power
    T = rotation * b / a
    moved = learned(
        (T @ mean, T @ meta_cov @ T.T, T @ task_cov @ T.T, b * noise_sd),
        [(a * X @ rotation.T, b * r) for X, r in tasks],
    )
    plain = learned((mean, meta_cov, task_cov, noise_sd), tasks)
    assert_same(moved, T @ plain.mean, T @ plain.cov @ T.T)
