"""The models as one dense joint Gaussian: no recursion and no square roots."""

import numpy as np
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal


def random_cov(rng, dim, scale=1.0):
    factor = rng.normal(size=(dim, dim))
    return scale * (factor @ factor.T + 0.3 * np.eye(dim))


def conditioned(mean, cov, design, noise_cov, observed):
    gain = np.linalg.solve(design @ cov @ design.T + noise_cov, design @ cov).T
    return mean + gain @ (observed - design @ mean), cov - gain @ design @ cov


def task_posterior(mean, cov, noise_sd, contexts, rewards):
    return conditioned(mean, cov, contexts, noise_sd**2 * np.eye(len(rewards)), rewards)


def _noise_of_tasks(task_cov, noise_sd, tasks):
    return block_diag(*[X @ task_cov @ X.T + noise_sd**2 * np.eye(len(X)) for X, _ in tasks])


def meta_posterior(mean, cov, task_cov, noise_sd, tasks):
    design, rewards = (np.concatenate(part) for part in zip(*tasks, strict=True))
    return conditioned(mean, cov, design, _noise_of_tasks(task_cov, noise_sd, tasks), rewards)


def mixture_weights(weights, means, covs, noise_sd, tasks):
    design, rewards = (np.concatenate(part) for part in zip(*tasks, strict=True))
    logs = np.log(weights) + [
        multivariate_normal.logpdf(
            rewards, design @ mean, _noise_of_tasks(cov, noise_sd, tasks)
        )
        for mean, cov in zip(means, covs, strict=True)
    ]
    return np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()


def taught(agent, tasks):
    for contexts, rewards in tasks:
        task = agent.start_task()
        task.update(contexts, rewards)
        agent.finish_task(task)
    return agent


def random_tasks(rng, dim, sizes):
    return [(rng.normal(size=(n, dim)), rng.normal(size=n)) for n in sizes]
