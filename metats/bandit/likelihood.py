"""Maximise the likelihood of a linear mixed model in which every slope is random.

Each task is first reduced to its triangle, so an iteration's cost is free of the number of
rows. General mixed-model libraries loop over tasks in Python, which takes minutes at 50,000.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from metats.bandit import kernel
from metats.bandit.gaussian import broadcast_kernel
from metats.bandit.validate import Array, Integers
from metats.errors import InputError

_NOISE_UNKNOWN = (
    "the noise cannot be told from differences between tasks; "
    "log more tasks or some longer ones, or use fewer features"
)
_EM_STEPS = 12
_FEW_TASKS = 500
_LEAST_NOISE = 1e-6  # as a share of the pooled fit's variance, where no row is spare


class Profile(NamedTuple):
    """The likelihood at Ψ = task_cov / noise_sd², with the mean and the noise maximised out."""

    deviance: float
    slope: Array
    mean: Array
    information: Array
    noise_variance: float


def profile(root: Array, summaries: Array, count: int) -> Profile:
    white, half_log_det = broadcast_kernel(
        kernel.marginalise, (root, 2), (summaries[:, :-1], 2)
    )
    flat = white.reshape(-1, white.shape[-1])
    moments = flat.T @ flat
    information = moments[:-1, :-1]
    mean = np.linalg.solve(information, moments[:-1, -1]).astype(float)
    errors = (flat @ np.append(-mean, 1)).reshape(white.shape[:2])
    squares = (errors**2).sum() + (summaries[:, -1, -1] ** 2).sum()
    scores = np.einsum("tij,ti->tj", white[..., :-1], errors)
    slope = information - count / squares * scores.T @ scores
    deviance = count * np.log(squares / count) + 2 * half_log_det.sum()
    return Profile(deviance, slope, mean, information, squares / count)


def _grams(summaries: Array) -> Array:
    return summaries[:, :-1, :-1].mT @ summaries[:, :-1, :-1]


def _overlaps(grams: Array) -> Array:
    """The quadratic form Ψ ↦ Σ ‖X Ψ Xᵀ‖² over the tasks, on flattened matrices."""
    flat, dim = grams.reshape(len(grams), -1), grams.shape[-1]
    return (flat.T @ flat).reshape([dim] * 4).swapaxes(1, 2).reshape(dim * dim, -1)


def unseen_directions(summaries: Array) -> Array:
    """A basis of the changes to the task covariance that change no task's law of rewards."""
    dim, some = summaries.shape[-1] - 1, np.linalg.eigvalsh(_grams(summaries[:1000]))
    if (some[:, 0] > 1e-6 * some[:, -1]).any():  # one task of full rank sees them all
        return np.empty((0, dim, dim))
    grams, (rows, columns) = _grams(summaries), np.tril_indices(dim)
    grams /= np.trace(grams, axis1=1, axis2=2).clip(1e-300)[:, None, None]
    basis = np.zeros((len(rows), dim, dim))
    basis[np.arange(len(rows)), rows, columns] = basis[np.arange(len(rows)), columns, rows] = 1
    flat = basis.reshape(len(rows), -1)
    values, vectors = np.linalg.eigh(flat @ _overlaps(grams) @ flat.T)
    return np.tensordot(vectors[:, values < 1e-11 * values[-1]].T, basis, 1)


def _refuse_unknowable_noise(summaries: Array, starts: Integers) -> None:
    """For logs in which no task has a spare row: could a task covariance mimic the noise?"""
    dim, count = summaries.shape[-1] - 1, starts[-1]
    if np.diff(starts).max() > dim:
        raise InputError("within each task the reward is exactly linear, so the noise is zero")
    grams = _grams(summaries)
    total = grams.sum(axis=0).ravel()
    if count - total @ np.linalg.lstsq(_overlaps(grams), total)[0] < 1e-7 * count:
        raise InputError(_NOISE_UNKNOWN)


def _peak(start: Array, summaries: Array, count: int, max_iterations: int) -> Array | None:
    """A root of the Ψ at a peak, or None if the optimiser stalls short of one."""
    tasks, dim = len(summaries), summaries.shape[-1] - 1
    # EM finds the scale from any start; quasi-Newton then converges, even to a singular Ψ.
    for _ in range(_EM_STEPS):
        slope = start.T @ profile(start, summaries, count).slope @ start
        start = start @ np.linalg.cholesky(np.eye(dim) - slope / tasks)
    lower = np.tril_indices(dim)

    def root_of(entries: Array) -> Array:
        factor = np.zeros((dim, dim))
        factor[lower] = entries
        return start @ factor

    def objective(entries: Array) -> tuple[float, Array]:
        root = root_of(entries)
        found = profile(root, summaries, count)
        return found.deviance / tasks, (2 * start.T @ found.slope @ root)[lower] / tasks

    options = {"maxiter": max_iterations, "ftol": 1e-14, "gtol": 1e-7, "maxcor": 30}
    best = minimize(objective, np.eye(dim)[lower], jac=True, method="L-BFGS-B", options=options)
    if abs(best.jac).max() < 1e-4:
        return root_of(best.x)
    if best.nit >= max_iterations:
        raise InputError(
            f"the fit did not converge in {best.nit} iterations; raise max_iterations"
        )
    return None


def _other_starts(root: Array, summaries: Array, count: int) -> Iterator[Array]:
    """Tasks of unlike sizes can favour unlike variances, and give the likelihood a second peak.

    With few tasks we try far scales, and each axis shrunk. With many, a fresh start is costly,
    so we try only those scales at which the likelihood is seen to rise again.
    """
    axes, spreads, _ = np.linalg.svd(root)
    if len(summaries) <= _FEW_TASKS:
        yield from (scale * np.eye(len(root)) for scale in (1e-4, 0.03, 30))
        for axis in range(len(root) if 1 < len(root) <= 5 else 0):
            yield axes * np.where(np.arange(len(root)) == axis, 1e-4, spreads.clip(1e-4))
        return
    for scales in ([1, 0.1, 0.01, 1e-4], [1, 10, 100]):
        deviances = [profile(x * root, summaries, count).deviance for x in scales]
        for scale, step in zip(scales[1:], np.diff(deviances), strict=True):
            if step < -0.01:
                yield axes * (scale * spreads).clip(1e-6)


def _best_root(summaries: Array, count: int, max_iterations: int) -> Array | None:
    """The highest peak that is found, or None if the first climb stalls."""
    try:
        best = _peak(np.eye(summaries.shape[-1] - 1), summaries, count, max_iterations)
        if best is None:
            return None
        least, starts = (
            profile(best, summaries, count).deviance,
            list(_other_starts(best, summaries, count)),
        )
    except np.linalg.LinAlgError:
        return None
    for start in starts:
        with suppress(ValueError):  # a climb that fails has found no better peak
            root = _peak(start, summaries, count, max_iterations)
            if (
                root is not None
                and (found := profile(root, summaries, count).deviance) < least - 0.01
            ):
                best, least = root, found
    return best


def checked_root(summaries: Array, starts: Integers, max_iterations: int) -> Array:
    count = starts[-1]
    if (summaries[:, -1, -1] ** 2).sum() > 1e-18 * count:
        if (root := _best_root(summaries, count, max_iterations)) is None:
            raise InputError("the fit did not converge: it stalled; try fewer features")
        return root
    # With no spare rows the likelihood may peak at zero noise, a useless model.
    _refuse_unknowable_noise(summaries, starts)
    if (root := _best_root(summaries, count, max_iterations)) is None:
        raise InputError(_NOISE_UNKNOWN)
    try:
        best, quiet = (profile(scale * root, summaries, count) for scale in (1, 100))
    except np.linalg.LinAlgError:
        raise InputError(_NOISE_UNKNOWN) from None
    evidence = quiet.deviance - best.deviance
    if not (evidence >= 0.05 and best.noise_variance > _LEAST_NOISE):
        raise InputError(_NOISE_UNKNOWN)
    if evidence < 3.84:  # a likelihood-ratio test at 5%
        warnings.warn("noise_sd is poorly determined by such short tasks", stacklevel=3)
    return root
