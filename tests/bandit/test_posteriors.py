import numpy as np
import oracle
import pytest
from bayesianbandits import NormalRegressor
from numpy.testing import assert_allclose

import metats as mt


@pytest.mark.parametrize("n", [1, 2, 3, 40])
def test_task_posterior_matches_dense_conditioning(model, rng, n):
    ((X, r),) = oracle.random_tasks(rng, 3, [n])
    task = mt.ThompsonSampling(model.meta_prior, 0.7)
    task.update(X, r)
    mean, cov = oracle.task_posterior(model.meta_mean, model.meta_cov, 0.7, X, r)
    assert_allclose(task.posterior.mean, mean)
    assert_allclose(task.posterior.cov, cov)
    _, means, roots = task._belief  # what select samples from
    assert_allclose(means[0], mean)
    assert_allclose(roots[0] @ roots[0].T, cov)


def test_task_posterior_matches_bayesianbandits(model, rng):
    ((X, r),) = oracle.random_tasks(rng, 3, [25])
    task = mt.ThompsonSampling(model.meta_prior, 0.7)
    task.update(X, r)
    root = np.linalg.cholesky(model.meta_cov)
    theirs = NormalRegressor(alpha=1, beta=0.7**-2).fit(X @ root, r - X @ model.meta_mean)
    assert_allclose(task.posterior.mean, model.meta_mean + root @ theirs.coef_)
    precision = np.triu(theirs.cov_inv_) + np.triu(theirs.cov_inv_, 1).T
    assert_allclose(task.posterior.cov, root @ np.linalg.inv(precision) @ root.T)


@pytest.mark.parametrize("agent", [mt.MetaTSLB, mt.MetaTS, mt.AdaTS])
@pytest.mark.parametrize("sizes", [[1], [2, 1], [30, 1, 7]])
def test_lemma_1_matches_dense_conditioning(model, rng, agent, sizes):
    tasks = oracle.random_tasks(rng, 3, sizes)
    found = oracle.taught(agent(model, seed=0), tasks).meta_posterior
    mean, cov = oracle.meta_posterior(
        model.meta_mean, model.meta_cov, model.task_cov, 0.7, tasks
    )
    assert_allclose(found.mean, mean)
    assert_allclose(found.cov, cov)


def test_each_agent_hands_over_its_own_prior(model, rng):
    tasks, S = oracle.random_tasks(rng, 3, [5, 4]), model.task_cov
    m, C = oracle.meta_posterior(model.meta_mean, model.meta_cov, S, 0.7, tasks)
    expected = {
        mt.MetaTSLB: (m, S),
        mt.AdaTS: (m, C + S),
        mt.MarginalTS: (model.meta_mean, model.meta_cov + S),
    }
    for agent, (mean, cov) in expected.items():
        prior = oracle.taught(agent(model), tasks).start_task().posterior
        assert_allclose(prior.mean, mean)
        assert_allclose(prior.cov, cov)
    sampler = oracle.taught(mt.MetaTS(model, seed=0), tasks)
    draws = np.array([sampler.start_task().prior.mean for _ in range(3000)])
    white = np.linalg.solve(np.linalg.cholesky(C), (draws - m).T)
    assert_allclose(white @ white.T / 3000, np.eye(3), atol=4 * np.sqrt(2 / 3000))
    assert_allclose(sampler.start_task().prior.cov, S)


def test_from_paper_multiplies_by_the_noise_variance(model):
    paper = mt.GaussianModel.from_paper(model.meta_mean, model.meta_cov, model.task_cov, 0.2)
    assert_allclose(paper.meta_cov, 0.04 * model.meta_cov)
    assert_allclose(paper.task_cov, 0.04 * model.task_cov)


def test_mixture_weights_are_bayes(mixture, rng):
    tasks = oracle.random_tasks(rng, 3, [2, 6])
    expected = oracle.mixture_weights(mixture.weights, mixture.means, mixture.covs, 0.7, tasks)
    agent = oracle.taught(mt.MetaTSLB(mixture), tasks)
    assert_allclose(agent.meta_posterior.weights, expected)
    assert_allclose(agent.start_task().prior.mean, mixture.means[expected.argmax()])


def test_printed_weights_are_the_papers_formula(mixture, rng):
    ((X, r),) = oracle.random_tasks(rng, 3, [5])
    f = []
    for mean, cov in zip(mixture.means, mixture.covs, strict=True):
        precision = np.linalg.inv(cov / 0.7**2)
        G = X.T @ X + precision
        xi = np.linalg.solve(G, X.T @ r + precision @ mean)
        f.append(np.exp(-(mean @ precision @ mean - xi @ G @ xi) / (2 * 0.7**2)))
    printed = mt.MixtureModel(
        mixture.weights, mixture.means, mixture.covs, 0.7, weight_update="printed"
    )
    found = oracle.taught(mt.MetaTS(printed), [(X, r)]).meta_posterior.weights
    assert_allclose(found, mixture.weights * f / (mixture.weights @ f))


def test_weights_survive_the_papers_scale(mixture, rng):
    X = rng.uniform(0, 50, (200, 3))
    agent = oracle.taught(mt.MetaTSLB(mixture), [(X, X @ [90.0, -80, 70])] * 5)
    assert agent.meta_posterior.weights.sum() == pytest.approx(1)
    assert np.isfinite(agent.meta_posterior.log_weights).all()


def test_marginal_ts_samples_the_mixtures_posterior(mixture, rng):
    ((X, r),) = oracle.random_tasks(rng, 3, [2])
    task = mt.MarginalTS(mixture, seed=0).start_task()
    task.update(X, r)
    weights = oracle.mixture_weights(
        mixture.weights, mixture.means, mixture.covs, 0.7, [(X, r)]
    )
    parts = zip(mixture.means, mixture.covs, strict=True)
    means, covs = map(
        np.array, zip(*(oracle.task_posterior(*p, 0.7, X, r) for p in parts), strict=True)
    )
    mean = weights @ means
    cov = np.tensordot(weights, covs + means[:, :, None] * means[:, None], 1) - np.outer(
        mean, mean
    )
    assert_allclose(task.posterior.weights, weights)
    assert_allclose(task.posterior.cov, cov)
    draws = np.array([task._weights() for _ in range(20_000)])
    white = np.linalg.solve(np.linalg.cholesky(cov), (draws - mean).T)
    assert_allclose(white @ white.T / 20_000, np.eye(3), atol=0.06)
