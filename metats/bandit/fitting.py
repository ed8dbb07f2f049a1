"""Fit the Gaussian model to logs, and say what they cannot tell."""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from metats.bandit import kernel, validate
from metats.bandit.gaussian import Gaussian
from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.labels import Labelled
from metats.bandit.likelihood import checked_root, profile, unseen_directions
from metats.bandit.logs import read_logs
from metats.bandit.validate import Array
from metats.errors import InputError

_LEAST_VARIANCE = 1e-7  # in units of the noise's, for features of unit size


def _named(names: Sequence[Hashable], weights: Array) -> list[Hashable]:
    return [
        x for x, weight in zip(names, weights, strict=True) if weight > 0.05 * weights.max()
    ]


def _warn_of_unseen(summaries: Array, to_units: Array, names: Sequence[Hashable]) -> None:
    """`to_units` takes whitened slopes to those of features that have unit size."""
    free = abs(to_units @ unseen_directions(summaries) @ to_units.T)
    if len(free):
        free = (free / free.max(axis=(1, 2), keepdims=True)).max(axis=0)
        has_variance = np.diag(free).max() > 1e-6
        what = "variance of" if has_variance else "covariances among"
        listed = _named(names, np.diag(free) if has_variance else free.max(axis=0))
        warnings.warn(
            f"this log cannot identify the task {what} {listed}, so the fitted values are "
            "arbitrary; a feature must vary within some tasks, or take more values across them",
            stacklevel=3,
        )


def fit(
    frame: Labelled,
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
    frame : DataFrame
        One row for each observed reward, in any order, from pandas, Polars or the like.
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
        If the log cannot identify some feature's variance, or determines the noise poorly; or
        if tasks do not appear to vary in some direction, whose variance is then set to a tiny
        positive value. It names the features.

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
        raise InputError(
            f"column {reward!r} is exactly linear in the features: the noise is zero"
        )
    # Work with orthonormal features and the pooled fit's residuals, whatever the units.
    whitening = np.linalg.inv(triangle) * np.sqrt(count)
    summaries = kernel.grouped_triangles(rows @ whitening, starts)
    with threadpool_limits(1):  # on a busy machine, threads make small steps 30 times slower
        axes, spreads, _ = np.linalg.svd(checked_root(summaries, starts, max_iterations))
    to_units = np.linalg.norm(triangle[:, :dim], axis=0)[:, None] * whitening[:dim, :dim]
    _warn_of_unseen(summaries, to_units, names)
    if (is_flat := spreads**2 < _LEAST_VARIANCE).any():
        involved = np.linalg.norm(np.linalg.solve(to_units.T, axes[:, is_flat]), axis=1)
        warnings.warn(
            f"the tasks do not appear to vary in some direction of {_named(names, involved)}, "
            "so the fitted task_cov is singular; a tiny variance keeps it positive definite",
            stacklevel=2,
        )
    root = axes * np.maximum(spreads, np.sqrt(_LEAST_VARIANCE))
    found = profile(root, summaries, count)

    to_features, unit = whitening[:dim, :dim], whitening[dim, dim]
    noise_sd = float(np.sqrt(found.noise_variance) / abs(unit))
    mean = (to_features @ found.mean - whitening[:dim, dim]) / unit
    mean_error_root = np.linalg.inv(np.linalg.cholesky(found.information)).T
    meta_prior = Gaussian.from_root(mean, noise_sd * to_features @ mean_error_root)
    task_root = noise_sd * to_features @ root
    return GaussianModel.from_parts(meta_prior, task_root, noise_sd, tuple(names))
