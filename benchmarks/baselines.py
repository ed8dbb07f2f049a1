"""Figure 2a's work written two other ways, to time the simulator against."""

import numpy as np
from bayesianbandits import NormalRegressor
from numpy.typing import NDArray

D, K, ROUNDS, V, AGENTS = 5, 20, 200, 0.2, 5


def _world(rng: np.random.Generator, runs: int) -> tuple[NDArray, ...]:
    factors = rng.uniform(-1, 1, (2, runs, D, D))
    covs = factors @ factors.mT + 0.05 * np.eye(D)
    meta_cov, task_cov = covs * (V**2 * 2.9 / covs.max(axis=(2, 3), keepdims=True))
    mu_star = np.matvec(np.linalg.cholesky(meta_cov), rng.normal(size=(runs, D)))
    return meta_cov, task_cov, mu_star, rng.uniform(0, 50, (ROUNDS, runs, K, D))


def _play_batched(prior: tuple, arms: NDArray, means: NDArray, noise: NDArray) -> tuple:
    mean, root = prior[0].copy(), np.linalg.cholesky(prior[1])
    each = np.arange(len(mean))
    pulled, earned = np.empty((ROUNDS, len(mean), D)), np.empty((ROUNDS, len(mean)))
    for t in range(ROUNDS):
        sample = mean + np.matvec(root, noise[t, :, :D])
        arm = np.matvec(arms[t], sample).argmax(axis=1)
        b = pulled[t] = arms[t, each, arm]
        earned[t] = means[t, each, arm]
        phi = np.vecmat(b, root)
        variance = np.vecdot(phi, phi) + V**2
        gain = np.matvec(root, phi)
        error = earned[t] + V * noise[t, :, D] - np.vecdot(b, mean)
        mean += gain * (error / variance)[:, None]
        root -= (gain / (variance + V * np.sqrt(variance))[:, None])[:, :, None] * phi[:, None]
    return pulled, earned


def _play_with_library(prior: tuple, arms: NDArray, means: NDArray, noise: NDArray) -> tuple:
    (mean,), (root,) = prior[0], np.linalg.cholesky(prior[1])
    learner = NormalRegressor(alpha=1, beta=V**-2, random_state=0)
    pulled, earned = np.empty((ROUNDS, 1, D)), np.empty((ROUNDS, 1))
    for t in range(ROUNDS):
        white, known = arms[t, 0] @ root, arms[t, 0] @ mean  # its prior must be N(0, I)
        arm = (known + learner.sample(white)[0]).argmax()
        pulled[t], earned[t] = arms[t, 0, arm], means[t, 0, arm]
        learner.partial_fit(white[[arm]], earned[t] + V * noise[t, 0, D] - known[arm])
    return pulled, earned


def figure_2a(runs: int, tasks: int, with_library: bool = False) -> NDArray:
    """Total regret by agent and run. The library plays one run at a time."""
    rng, play = np.random.default_rng(0), _play_with_library if with_library else _play_batched
    meta_cov, task_cov, mu_star, arms = _world(rng, runs)
    precisions, shifts = np.stack([np.linalg.inv(meta_cov)] * 3), np.zeros((3, runs, D))
    regret = np.zeros((AGENTS, runs))
    for _ in range(tasks):
        mu = mu_star + np.matvec(np.linalg.cholesky(task_cov), rng.normal(size=(runs, D)))
        means, noise = np.matvec(arms, mu), rng.normal(size=(ROUNDS, runs, D + 1))
        covs = np.linalg.inv(precisions)
        centres, best = np.matvec(covs, shifts), means.max(axis=2).sum(axis=0)
        drawn = centres[0] + np.matvec(np.linalg.cholesky(covs[0]), rng.normal(size=(runs, D)))
        priors = [
            (mu_star, task_cov),
            (0 * mu_star, meta_cov + task_cov),
            (drawn, task_cov),
            (centres[1], task_cov),
            (centres[2], covs[2] + task_cov),
        ]
        for agent, prior in enumerate(priors):
            pulled, earned = play(prior, arms, means, noise)
            regret[agent] += best - earned.sum(axis=0)
            if agent >= 2:
                X, rewards = pulled.swapaxes(0, 1), (earned + V * noise[..., D]).T
                gram = X.mT @ X / V**2
                damping = np.linalg.inv(np.eye(D) + gram @ task_cov)
                precisions[agent - 2] += damping @ gram
                shifts[agent - 2] += np.matvec(damping, np.vecmat(rewards, X) / V**2)
    return regret
