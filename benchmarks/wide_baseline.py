"""Figure 2a's five agents in plain NumPy, written for many dimensions and many arms.

Runs and agents share each call, and one BLAS product a round scores every arm for all of them.
"""

import numpy as np
from numpy.typing import NDArray

ROUNDS, V, AGENTS, LEARNERS = 200, 0.2, 5, 3


def _play(mean: NDArray, root: NDArray, mu: NDArray, arms: NDArray, noise: NDArray) -> tuple:
    """One task, from priors as (run, agent, ...), which it overwrites."""
    runs, _, d = mean.shape
    each = np.arange(runs)[:, None]
    pulled, earned = np.empty((ROUNDS, runs, AGENTS, d)), np.empty((ROUNDS, runs, AGENTS))
    best = np.zeros(runs)
    weights = np.repeat(mu[:, None], AGENTS + 1, axis=1)  # the last row stays μ
    # With a second, empty column the outer product goes to BLAS, and beats broadcasting.
    left, right = np.zeros((runs, AGENTS, d, 2)), np.zeros((runs, AGENTS, 2, d))
    outer = np.empty_like(root)
    for t in range(ROUNDS):
        weights[:, :-1] = mean + np.matvec(root, noise[t, :, None, :d])
        scores = weights @ arms[t]
        arm = scores.argmax(axis=2)
        means = scores[each, -1, arm]
        best += means[:, -1]
        earned[t] = means[:, :-1]
        b = pulled[t] = arms[t, each, :, arm[:, :-1]]
        phi = right[:, :, 0] = np.vecmat(b, root)
        variance = np.vecdot(phi, phi) + V**2
        gain = np.matvec(root, phi)
        error = earned[t] + V * noise[t, :, d:] - np.vecdot(b, mean)
        mean += gain * (error / variance)[..., None]
        left[..., 0] = gain / (variance + V * np.sqrt(variance))[..., None]
        root -= np.matmul(left, right, out=outer)
    return pulled, earned, best


def total_regret(d: int, k: int, runs: int, tasks: int, seed: int = 0) -> NDArray:
    """As (run, agent), for OracleTS, TS, Meta-TS, Meta-TSLB and AdaTS."""
    rng = np.random.Generator(np.random.SFC64(seed))
    factors = rng.uniform(-1, 1, (2, runs, d, d))
    covs = factors @ factors.mT + 0.05 * np.eye(d)
    meta_cov, task_cov = covs * (V**2 * 2.9 / covs.max(axis=(2, 3), keepdims=True))
    task_root, marginal_root = np.linalg.cholesky([task_cov, meta_cov + task_cov])
    mu_star = np.matvec(np.linalg.cholesky(meta_cov), rng.normal(size=(runs, d)))
    arms = rng.random((ROUNDS, runs, d, k))  # BLAS is quickest with the arms as columns
    arms *= 50
    precisions = np.stack([np.linalg.inv(meta_cov)] * LEARNERS, axis=1)
    shifts, regret = np.zeros((runs, LEARNERS, d)), np.zeros((runs, AGENTS))
    for task in range(tasks):
        mu = mu_star + np.matvec(task_root, rng.normal(size=(runs, d)))
        noise = rng.normal(size=(ROUNDS, runs, d + 1))
        covs = np.linalg.inv(precisions)
        centres = np.matvec(covs, shifts)
        centres[:, 0] += np.matvec(np.linalg.cholesky(covs[:, 0]), rng.normal(size=(runs, d)))
        mean = np.concatenate([mu_star[:, None], 0 * mu_star[:, None], centres], axis=1)
        widened = np.linalg.cholesky(covs[:, 2] + task_cov)
        root = np.stack([task_root, marginal_root, task_root, task_root, widened], axis=1)
        pulled, earned, best = _play(mean, root, mu, arms, noise)
        regret += best[:, None] - earned.sum(axis=0)
        if task + 1 < tasks:
            X = pulled[:, :, -LEARNERS:].transpose(1, 2, 0, 3)
            rewards = (earned[..., -LEARNERS:] + V * noise[..., d:]).transpose(1, 2, 0)
            gram = X.mT @ X / V**2
            data = np.concatenate([gram, np.vecmat(rewards, X)[..., None] / V**2], axis=-1)
            damped = np.linalg.solve(np.eye(d) + gram @ task_cov[:, None], data)
            precisions += damped[..., :d]
            shifts += damped[..., d]
    return regret
