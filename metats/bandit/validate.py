"""Turn users' arguments into float arrays, or refuse them by name."""

from numbers import Integral

import numpy as np

from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError

Seed = int | np.integer | np.random.SeedSequence | np.random.Generator | None

# Products of four such numbers still fit in a float, and the updates form no larger ones.
LARGEST = 1e60


def numbers(value: object, name: str) -> Array:
    """A float64 copy of `value`, which must hold finite real numbers."""
    try:
        if isinstance(value, np.ma.MaskedArray):
            value = np.ma.filled(value.astype(float), np.nan)
        raw = np.asarray(value)
        if raw.dtype == object and any(isinstance(x, str | bytes) for x in raw.flat):
            raise InputTypeError("got text")
        if raw.dtype.kind not in "biufO":
            raise InputTypeError(f"got {raw.dtype} values")
        array = raw.astype(np.float64, order="C")
    except TypeError as error:
        raise InputTypeError(f"{name} must hold real numbers: {error}") from None
    except (ValueError, OverflowError):
        raise InputError(f"{name} must be a rectangular array of real numbers") from None
    if not np.vdot(array, array) <= LARGEST**2:  # false for NaN too
        raise InputError(f"{name} must be finite (no NaN) and at most {LARGEST:g} in size")
    return array


def positive(value: object, name: str) -> float:
    number = numbers(value, name)
    if number.ndim or number < 1 / LARGEST:
        raise InputError(f"{name} must be one positive number, got {value!r}")
    return float(number)


def whole(value: object, name: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputTypeError(f"{name} must be a whole number, got {value!r}")
    if int(value) < least:
        raise InputError(f"{name} must be at least {least}, got {value}")
    return int(value)


def vector(value: object, name: str) -> Array:
    array = np.atleast_1d(numbers(value, name))
    if array.ndim != 1 or not array.size:
        raise InputError(f"{name} must be a non-empty vector, got shape {array.shape}")
    return array


def covariance_root(value: object, dim: int, name: str) -> Array:
    """The Cholesky factor of a number (times I), a vector (a diagonal) or a matrix."""
    cov = numbers(value, name)
    if cov.shape in ((), (dim,)):
        cov = np.eye(dim) * cov
    if cov.shape != (dim, dim):
        raise InputError(
            f"{name} must be a number, {dim} variances or a {dim} by {dim} matrix, "
            f"got shape {cov.shape}"
        )
    if np.diag(cov).min() <= 0:
        raise InputError(f"{name} must be positive definite, but a variance is not positive")
    # Judged on correlations, so that features in very different units are no obstacle.
    sds = np.sqrt(np.diag(cov))
    correlation = cov / np.outer(sds, sds)
    if np.abs(correlation - correlation.T).max() > 1e-6:
        raise InputError(f"{name} must be symmetric")
    if np.linalg.eigvalsh((correlation + correlation.T) / 2)[0] <= rounding_level(dim):
        raise InputError(f"{name} must be positive definite, but is singular or indefinite")
    return np.linalg.cholesky((cov + cov.T) / 2).astype(float)


def rounding_level(dim: int) -> float:
    """A correlation matrix's eigenvalue below this cannot be told from zero."""
    return 2 * dim * float(np.finfo(float).eps)


def generator(seed: Seed) -> np.random.Generator:
    """A private generator; one that is passed in only seeds it."""
    if isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed.integers(2**63, size=2))
    if seed is not None and not isinstance(seed, np.random.SeedSequence):
        seed = whole(seed, "seed")
    return np.random.default_rng(seed)
