"""Fit the Gaussian model to logs, and say what they cannot tell."""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from metats.bandit import kernel, validate
from metats.bandit.gaussian import Gaussian
from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.labels import Labelled
from metats.bandit.likelihood import (
    Likelihood,
    checked_root,
    lone_directions,
    unseen_directions,
)
from metats.bandit.logs import read_logs
from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError
from metats.support.spelling import resolve

METHODS = ("penalised", "ml")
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
            f"this log cannot identify the task {what} {listed}, so other values fit it as "
            "well; a feature must vary within some tasks, or take more values across them",
            stacklevel=3,
        )


def _refuse_lone_features(
    likelihood: Likelihood, to_units: Array, names: Sequence[Hashable]
) -> None:
    """One task says nothing of a variance, which the penalty would then make infinite."""
    lone = lone_directions(likelihood.summaries, likelihood.rows)
    if len(lone):
        involved = _named(names, np.linalg.norm(to_units @ lone.T, axis=1))
        raise InputError(
            f"only one task shows the effect of {involved}, so its variance between tasks "
            "cannot be estimated; drop or merge such a feature, or log more tasks"
        )


def _floored(root: Array, to_units: Array, names: Sequence[Hashable]) -> Array:
    """Plain maximum likelihood may give a variance of zero, which no model can hold."""
    axes, spreads, _ = np.linalg.svd(root)
    if (is_flat := spreads**2 < _LEAST_VARIANCE).any():
        involved = np.linalg.norm(np.linalg.solve(to_units.T, axes[:, is_flat]), axis=1)
        warnings.warn(
            f"the tasks do not appear to vary in some direction of {_named(names, involved)}, "
            "so the fitted task_cov is singular, and an agent would not explore there; "
            "a tiny variance keeps it positive definite",
            stacklevel=3,
        )
    return axes * np.maximum(spreads, np.sqrt(_LEAST_VARIANCE))


def fit(
    frame: Labelled,
    task: Hashable,
    reward: Hashable,
    features: Sequence[Hashable],
    *,
    method: str = "penalised",
    max_iterations: int = 1000,
) -> GaussianModel:
    r"""Fit a `GaussianModel` to logged rewards, by penalised maximum likelihood.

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
    method : {"penalised", "ml"}
        By default :math:`\tfrac12 \log\det S + d \log v` is added to the log-likelihood, which
        keeps every variance above zero. "ml" is plain maximum likelihood, for comparison with
        other software. On a small log it often finds no variance in some direction, and an
        agent then never explores there.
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
        tasks than features, or only one task shows some feature's effect; or if the noise
        cannot be told from differences between tasks.
    TypeError
        If a feature or the reward is not numeric.

    Warns
    -----
    UserWarning
        If the log cannot identify some feature's variance, or determines the noise poorly; or
        if "ml" finds no variance in some direction, and so sets it to a tiny positive value.
        It names the features.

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
    if not isinstance(method, str):
        raise InputTypeError(f"method must be one of {', '.join(METHODS)}; got {method!r}")
    is_penalised = resolve(method, METHODS, "method") == "penalised"
    max_iterations = validate.whole(max_iterations, "max_iterations", 1)
    rows, starts, triangle = read_logs(frame, task, reward, names)
    count = len(rows)
    dim = len(names)
    if abs(triangle[dim, dim]) <= 1e-12 * np.linalg.norm(triangle[:, dim]):
        raise InputError(
            f"column {reward!r} is exactly linear in the features: the noise is zero"
        )
    # Work with orthonormal features and the pooled fit's residuals, whatever the units.
    whitening = np.linalg.inv(triangle) * np.sqrt(count)
    summaries = kernel.grouped_triangles(rows @ whitening, starts)
    likelihood = Likelihood(summaries, count, is_penalised)
    to_units = np.linalg.norm(triangle[:, :dim], axis=0)[:, None] * whitening[:dim, :dim]
    if is_penalised:
        _refuse_lone_features(likelihood, to_units, names)
    with threadpool_limits(1):  # on a busy machine, threads make small steps 30 times slower
        root = checked_root(likelihood, starts, max_iterations)
    _warn_of_unseen(summaries, to_units, names)
    if not is_penalised:
        root = _floored(root, to_units, names)
    found = likelihood.profile(root)

    to_features = whitening[:dim, :dim]
    unit = whitening[dim, dim]
    noise_sd = float(np.sqrt(found.noise_variance) / abs(unit))
    mean = (to_features @ found.mean - whitening[:dim, dim]) / unit
    mean_error_root = np.linalg.inv(np.linalg.cholesky(found.information)).T
    meta_prior = Gaussian.from_root(mean, noise_sd * to_features @ mean_error_root)
    task_root = noise_sd * to_features @ root
    return GaussianModel.from_parts(meta_prior, task_root, noise_sd, tuple(names))
