"""Fit the Gaussian model to logs: a linear mixed model in which every slope is random.

Each task is first reduced to its triangle, so an iteration's cost is free of the number of
rows. General mixed-model libraries loop over tasks in Python, which takes minutes at 50,000.
"""

import warnings
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from metats.bandit import kernel, validate
from metats.bandit.gaussian import Gaussian, broadcast_kernel
from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.logs import read_logs
from metats.bandit.validate import Array, Integers

_NOISE_UNKNOWN = (
    "the noise cannot be told from differences between tasks; "
    "log more tasks or some longer ones, or use fewer features"
)
_EM_STEPS = 12
_LEAST_VARIANCE = 1e-7  # in units of the noise's, for features of unit size


class _Profile(NamedTuple):
    """The likelihood at Ψ = task_cov / noise_sd², with the mean and the noise maximised out."""

    deviance: float
    slope: Array
    mean: Array
    information: Array
    noise_variance: float


def _profile(root: Array, summaries: Array, count: int) -> _Profile:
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
    return _Profile(deviance, slope, mean, information, squares / count)


def _refuse_unknowable_noise(summaries: Array, starts: Integers) -> None:
    """For logs in which no task has a spare row: could a task covariance mimic the noise?"""
    dim, count = summaries.shape[-1] - 1, starts[-1]
    if np.diff(starts).max() > dim:
        raise ValueError("within each task the reward is exactly linear, so the noise is zero")
    grams = (summaries[:, :-1, :-1].mT @ summaries[:, :-1, :-1]).reshape(-1, dim * dim)
    overlaps = (grams.T @ grams).reshape([dim] * 4).swapaxes(1, 2).reshape(dim * dim, -1)
    mimic = np.linalg.lstsq(overlaps, grams.sum(axis=0))[0]
    if count - grams.sum(axis=0) @ mimic < 1e-7 * count:
        raise ValueError(_NOISE_UNKNOWN)


def _best_root(summaries: Array, count: int, max_iterations: int) -> Array | None:
    """A root of the best Ψ, or None if the optimiser stalls short of a maximum."""
    tasks, dim = len(summaries), summaries.shape[-1] - 1
    # EM finds the scale from any start; quasi-Newton then converges, even to a singular Ψ.
    start = np.eye(dim)
    for _ in range(_EM_STEPS):
        slope = start.T @ _profile(start, summaries, count).slope @ start
        start = start @ np.linalg.cholesky(np.eye(dim) - slope / tasks)
    lower = np.tril_indices(dim)

    def root_of(entries: Array) -> Array:
        factor = np.zeros((dim, dim))
        factor[lower] = entries
        return start @ factor

    def objective(entries: Array) -> tuple[float, Array]:
        root = root_of(entries)
        found = _profile(root, summaries, count)
        return found.deviance / tasks, (2 * start.T @ found.slope @ root)[lower] / tasks

    options = {"maxiter": max_iterations, "ftol": 1e-14, "gtol": 1e-7, "maxcor": 30}
    try:
        best = minimize(
            objective, np.eye(dim)[lower], jac=True, method="L-BFGS-B", options=options
        )
    except np.linalg.LinAlgError:
        return None
    if abs(best.jac).max() < 1e-4:
        return root_of(best.x)
    if best.nit >= max_iterations:
        raise ValueError(
            f"the fit did not converge in {best.nit} iterations; raise max_iterations"
        )
    return None


def _checked_root(summaries: Array, starts: Integers, max_iterations: int) -> Array:
    count = starts[-1]
    if (summaries[:, -1, -1] ** 2).sum() > 1e-18 * count:
        if (root := _best_root(summaries, count, max_iterations)) is None:
            raise ValueError("the fit did not converge: it stalled; try fewer features")
        return root
    # With no spare rows the likelihood may peak at zero noise, a useless model.
    _refuse_unknowable_noise(summaries, starts)
    if (root := _best_root(summaries, count, max_iterations)) is None:
        raise ValueError(_NOISE_UNKNOWN)
    best, quiet = (_profile(scale * root, summaries, count).deviance for scale in (1, 100))
    if quiet - best < 0.05:
        raise ValueError(_NOISE_UNKNOWN)
    if quiet - best < 3.84:  # a likelihood-ratio test at 5%
        warnings.warn("noise_sd is poorly determined by such short tasks", stacklevel=3)
    return root


def fit(
    frame: pd.DataFrame,
    task: Hashable,
    reward: Hashable,
    features: Sequence[Hashable],
    *,
    max_iterations: int = 1000,
) -> GaussianModel:
    r"""Fit a `GaussianModel` to logged rewards, by maximum likelihood.

    With contexts :math:`X_s` and rewards :math:`r_s` in task :math:`s`, the model is

    .. math:: r_s \sim \mathcal N(X_s \mu_*,\; X_s S X_s^\top + v^2 I).

    No intercept is added, so include a column of ones if you want one.

    Parameters
    ----------
    frame : pandas.DataFrame
        One row for each observed reward, in any order.
    task : hashable
        The column that says which task a row belongs to.
    reward : hashable
        The column of rewards.
    features : sequence of hashable
        The columns of the context, at most 50. The model keeps their names.
    max_iterations : int
        The optimiser's limit.

    Returns
    -------
    GaussianModel
        Its meta-prior is the estimated mean, with the covariance of that estimate.

    Raises
    ------
    ValueError
        If a column is missing, incomplete or collinear with others; if there are no more
        tasks than features; or if the noise cannot be told from differences between tasks.
    TypeError
        If a feature or the reward is not numeric.

    Warns
    -----
    UserWarning
        If tasks do not appear to vary in some direction. The variance there is then set to a
        tiny positive value.

    Examples
    --------
    >>> import numpy as np, pandas as pd, metats as mt
    >>> rng = np.random.default_rng(0)
    >>> user = np.repeat(np.arange(500), 10)
    >>> rating = rng.normal(3, 1, 500)[user] + rng.normal(0, 0.5, 5000)
    >>> logs = pd.DataFrame({"user": user, "one": 1, "rating": rating})
    >>> round(mt.fit(logs, task="user", reward="rating", features=["one"]).noise_sd, 1)
    0.5
    """
    names = [features] if isinstance(features, str) else list(features)
    max_iterations = validate.whole(max_iterations, "max_iterations", 1)
    rows, starts, triangle = read_logs(frame, task, reward, names)
    count, dim = len(rows), len(names)
    if abs(triangle[dim, dim]) <= 1e-12 * np.linalg.norm(triangle[:, dim]):
        raise ValueError(
            f"column {reward!r} is exactly linear in the features: the noise is zero"
        )
    # Work with orthonormal features and the pooled fit's residuals, whatever the units.
    whitening = np.linalg.inv(triangle) * np.sqrt(count)
    summaries = kernel.grouped_triangles(rows @ whitening, starts)
    axes, spreads, _ = np.linalg.svd(_checked_root(summaries, starts, max_iterations))
    if spreads[-1] ** 2 < _LEAST_VARIANCE:
        warnings.warn(
            "the tasks do not appear to vary in some direction, so the fitted task_cov is "
            "singular; a tiny variance was put there to keep it positive definite",
            stacklevel=2,
        )
    root = axes * np.maximum(spreads, np.sqrt(_LEAST_VARIANCE))
    found = _profile(root, summaries, count)

    to_features, unit = whitening[:dim, :dim], whitening[dim, dim]
    noise_sd = float(np.sqrt(found.noise_variance) / abs(unit))
    mean = (to_features @ found.mean - whitening[:dim, dim]) / unit
    mean_error_root = np.linalg.inv(np.linalg.cholesky(found.information)).T
    meta_prior = Gaussian.from_root(mean, noise_sd * to_features @ mean_error_root)
    task_root = noise_sd * to_features @ root
    return GaussianModel.from_parts(meta_prior, task_root, noise_sd, tuple(names))
