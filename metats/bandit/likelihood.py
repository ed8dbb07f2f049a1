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
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError

_NOISE_UNKNOWN = (
    "the noise cannot be told from differences between tasks; "
    "log more tasks or some longer ones, or use fewer features"
)
_EM_STEPS = 12
_FEW_TASKS = 500
_LONGEST_STEP = 15.0  # in a logarithm, from where EM ends; a wilder trial step could overflow
_LEAST_NOISE = 1e-6  # as a share of the pooled fit's variance, where no row is spare


class Profile(NamedTuple):
    """The objective at Ψ = task_cov / noise_sd², with the mean and the noise maximised out."""

    deviance: float
    gradient: Array  # with respect to the root of Ψ
    mean: Array
    information: Array
    noise_variance: float


class Likelihood(NamedTuple):
    """A log's likelihood ℓ; or, if penalised, ℓ + ½ log det(task_cov) + d log(noise_sd).

    The penalty falls to −∞ where a variance is zero. A change of units adds a constant to it.
    In short tasks the d slopes compete with the noise, so it gets as much weight as they do.
    """

    summaries: Array
    rows: int
    is_penalised: bool

    def profile(self, root: Array) -> Profile:
        white, half_log_det = broadcast_kernel(
            kernel.marginalise, (root, 2), (self.summaries[:, :-1], 2)
        )
        flat = white.reshape(-1, white.shape[-1])
        moments = flat.T @ flat
        information = moments[:-1, :-1]
        mean = np.linalg.solve(information, moments[:-1, -1]).astype(float)
        errors = (flat @ np.append(-mean, 1)).reshape(white.shape[:2])
        squares = (errors**2).sum() + (self.summaries[:, -1, -1] ** 2).sum()
        # The penalty is ½ log det Ψ + d log(noise_sd²), which cancels the terms of 2d rows.
        freedom = self.rows - 2 * len(root) if self.is_penalised else self.rows
        noise_variance = squares / freedom
        scores = np.einsum("tij,ti->tj", white[..., :-1], errors)
        deviance = freedom * np.log(noise_variance) + 2 * half_log_det.sum()
        gradient = 2 * (information - scores.T @ scores / noise_variance) @ root
        if self.is_penalised:
            deviance -= 2 * np.linalg.slogdet(root).logabsdet
            gradient -= 2 * np.linalg.inv(root).T
        return Profile(deviance, gradient, mean, information, noise_variance)


def _grams(summaries: Array) -> Array:
    """XᵀX for each task's contexts X."""
    return summaries[:, :-1, :-1].mT @ summaries[:, :-1, :-1]


def _overlaps(grams: Array) -> Array:
    """The quadratic form Ψ ↦ Σ ‖X Ψ Xᵀ‖² over the tasks, on flattened matrices."""
    flat = grams.reshape(len(grams), -1)
    dim = grams.shape[-1]
    return (flat.T @ flat).reshape([dim] * 4).swapaxes(1, 2).reshape(dim * dim, -1)


def unseen_directions(summaries: Array) -> Array:
    """A basis of the changes to the task covariance that change no task's law of rewards."""
    dim = summaries.shape[-1] - 1
    some = np.linalg.eigvalsh(_grams(summaries[:1000]))
    if (some[:, 0] > 1e-6 * some[:, -1]).any():  # one task of full rank sees them all
        return np.empty((0, dim, dim))
    grams = _grams(summaries)
    rows, columns = np.tril_indices(dim)
    grams /= np.trace(grams, axis1=1, axis2=2).clip(1e-300)[:, None, None]
    basis = np.zeros((len(rows), dim, dim))
    basis[np.arange(len(rows)), rows, columns] = basis[np.arange(len(rows)), columns, rows] = 1
    flat = basis.reshape(len(rows), -1)
    values, vectors = np.linalg.eigh(flat @ _overlaps(grams) @ flat.T)
    return np.tensordot(vectors[:, values < 1e-11 * values[-1]].T, basis, 1)


def lone_directions(summaries: Array, rows: int) -> Array:
    """The directions, one a row, in which a single task has all the (orthonormal) features."""
    triangles = summaries[:, :-1, :-1]
    nearly_all = (1 - 1e-9) * rows
    is_large = np.einsum("tij,tij->t", triangles, triangles) > nearly_all
    _, lengths, directions = np.linalg.svd(triangles[is_large])
    return directions[lengths**2 > nearly_all]


def _refuse_unknowable_noise(summaries: Array, starts: Integers) -> None:
    """For logs in which no task has a spare row: could a task covariance mimic the noise?"""
    dim = summaries.shape[-1] - 1
    count = starts[-1]
    if np.diff(starts).max() > dim:
        raise InputError("within each task the reward is exactly linear, so the noise is zero")
    grams = _grams(summaries)
    total = grams.sum(axis=0).ravel()
    if count - total @ np.linalg.lstsq(_overlaps(grams), total)[0] < 1e-7 * count:
        raise InputError(_NOISE_UNKNOWN)


def _peak(start: Array, likelihood: Likelihood, max_iterations: int) -> Array | None:
    """A root of the Ψ at a peak, or None if the optimiser stalls short of one."""
    tasks = len(likelihood.summaries)
    dim = len(start)
    # EM finds the scale from any start; quasi-Newton then converges, even to a singular Ψ.
    for _ in range(_EM_STEPS):
        slope = start.T @ likelihood.profile(start).gradient / 2
        start = start @ np.linalg.cholesky(np.eye(dim) - slope / tasks)
    lower = np.tril_indices(dim)
    # The penalty is infinite at a zero on the diagonal, so no step may land there.
    is_log = (lower[0] == lower[1]) & likelihood.is_penalised

    def factor_of(entries: Array) -> Array:
        values = entries.copy()
        values[is_log] = np.exp(entries[is_log])
        factor = np.zeros((dim, dim))
        factor[lower] = values
        return factor

    def objective(entries: Array) -> tuple[float, Array]:
        factor = factor_of(entries)
        found = likelihood.profile(start @ factor)
        gradient = (start.T @ found.gradient)[lower] * np.where(is_log, factor[lower], 1)
        return found.deviance / tasks, gradient / tasks

    identity = np.where(is_log, 0, np.eye(dim)[lower])
    options = {"maxiter": max_iterations, "ftol": 1e-14, "gtol": 1e-7, "maxcor": 30}
    bounds = [(-_LONGEST_STEP, _LONGEST_STEP) if x else (None, None) for x in is_log]
    best = minimize(
        objective, identity, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    if abs(best.jac).max() < 1e-4:
        return start @ factor_of(best.x)
    if best.nit >= max_iterations:
        raise InputError(
            f"the fit did not converge in {best.nit} iterations; raise max_iterations"
        )
    return None


def _other_starts(root: Array, likelihood: Likelihood) -> Iterator[Array]:
    """Tasks of unlike sizes can favour unlike variances, and give the likelihood a second peak.

    With few tasks we try far scales, and each axis shrunk. With many, a fresh start is costly,
    so we try only those scales at which the likelihood is seen to rise again.
    """
    axes, spreads, _ = np.linalg.svd(root)
    if len(likelihood.summaries) <= _FEW_TASKS:
        yield from (scale * np.eye(len(root)) for scale in (1e-4, 0.03, 30))
        for axis in range(len(root) if 1 < len(root) <= 5 else 0):
            yield axes * np.where(np.arange(len(root)) == axis, 1e-4, spreads.clip(1e-4))
        return
    for scales in ([1, 0.1, 0.01, 1e-4], [1, 10, 100]):
        deviances = [likelihood.profile(x * root).deviance for x in scales]
        for scale, step in zip(scales[1:], np.diff(deviances), strict=True):
            if step < -0.01:
                yield axes * (scale * spreads).clip(1e-6)


def _best_root(likelihood: Likelihood, max_iterations: int) -> Array | None:
    """The highest peak that is found, or None if the first climb stalls."""
    dim = likelihood.summaries.shape[-1] - 1
    try:
        best = _peak(np.eye(dim), likelihood, max_iterations)
        if best is None:
            return None
        least = likelihood.profile(best).deviance
        starts = list(_other_starts(best, likelihood))
    except np.linalg.LinAlgError:
        return None
    for start in starts:
        with suppress(ValueError):  # a climb that fails has found no better peak
            root = _peak(start, likelihood, max_iterations)
            if root is not None and (found := likelihood.profile(root).deviance) < least - 0.01:
                best = root
                least = found
    return best


def checked_root(likelihood: Likelihood, starts: Integers, max_iterations: int) -> Array:
    dim = likelihood.summaries.shape[-1] - 1
    if likelihood.is_penalised and likelihood.rows <= 2 * dim:
        raise InputError(_NOISE_UNKNOWN)
    if (likelihood.summaries[:, -1, -1] ** 2).sum() > 1e-18 * likelihood.rows:
        if (root := _best_root(likelihood, max_iterations)) is None:
            raise InputError("the fit did not converge: it stalled; try fewer features")
        return root
    # With no spare rows the likelihood may peak at zero noise, a useless model.
    _refuse_unknowable_noise(likelihood.summaries, starts)
    if (root := _best_root(likelihood, max_iterations)) is None:
        raise InputError(_NOISE_UNKNOWN)
    try:
        best, quiet = (likelihood.profile(scale * root) for scale in (1, 100))
        unpenalised = likelihood._replace(is_penalised=False)
        evidence = unpenalised.profile(100 * root).deviance - unpenalised.profile(root).deviance
    except np.linalg.LinAlgError:
        raise InputError(_NOISE_UNKNOWN) from None
    if not (quiet.deviance - best.deviance >= 0.05 and best.noise_variance > _LEAST_NOISE):
        raise InputError(_NOISE_UNKNOWN)
    if evidence < 3.84:  # a likelihood-ratio test at 5%
        warnings.warn("noise_sd is poorly determined by such short tasks", stacklevel=3)
    return root
