"""The distributions that serve as priors and posteriors.

Inside the simulator each may carry a leading axis of runs, and every method broadcasts.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import kernel, validate
from metats.bandit.features import Names, aligned, checked_names
from metats.bandit.validate import Array


def stacked(function: Callable[..., tuple[Array, Array]], *parts: tuple[Array, int]) -> Any:
    """Call a kernel on copies of (array, number of core axes), broadcasting the rest."""
    shapes = [(a.shape[: a.ndim - core], a.shape[a.ndim - core :]) for a, core in parts]
    lead = np.broadcast_shapes(*(outer for outer, _ in shapes))
    copies = []
    for (array, _), (_, core) in zip(parts, shapes, strict=True):
        copy = np.empty(lead + core)
        copy[...] = array
        copies.append(copy.reshape(-1, *core))
    return [out.reshape(lead + out.shape[1:]) for out in function(*copies)]


def root_of_sum(*roots: Array) -> Array:
    """A root of the sum of the covariances that have these roots."""
    columns = np.ascontiguousarray(np.concatenate(roots, axis=-1))
    upper = kernel.triangles(columns.reshape(-1, *columns.shape[-2:]))
    return upper.mT.reshape(roots[0].shape)


def dense(root: Array) -> Array:
    """The covariance L Lᵀ as a matrix.

    Past a condition number of 10¹⁵ the nearest floats need not be positive definite, so the
    diagonal is then rounded upward by a few units in the last place. This is for display
    and export: every update works on the root.
    """
    cov = root @ root.mT
    cov = (cov + cov.mT) / 2
    sds = np.sqrt(np.diagonal(cov, axis1=-2, axis2=-1))
    level = 2 * validate.rounding_level(root.shape[-1])
    lost = np.linalg.eigvalsh(cov / (sds[..., None] * sds[..., None, :]))[..., 0] < level
    return cov * (1 + np.multiply.outer(lost, 2 * level * np.eye(root.shape[-1])))


def brief(array: Array) -> str:
    text = np.array2string(array, precision=3, separator=", ", threshold=8, edgeitems=2)
    return " ".join(text.split())


class Gaussian:
    """The normal distribution N(mean, cov).

    `cov` is a positive definite matrix, a vector of variances, or one variance for every
    coordinate. The attributes `mean` and `cov` are copies, so changing them changes nothing.
    """

    _names: Names | None = None

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        names, (mean, cov) = aligned(None, mean=mean, cov=cov)
        self._mean = validate.vector(mean, "mean")
        self._root = validate.covariance_root(cov, len(self._mean), "cov")
        self._names = checked_names(names, len(self._mean))

    @classmethod
    def _of(cls, mean: Array, root: Array) -> Self:
        self = cls.__new__(cls)
        self._mean, self._root = mean, root
        return self

    @property
    def mean(self) -> Array:
        """The mean vector."""
        return self._mean.copy()

    @property
    def cov(self) -> Array:
        """The covariance matrix."""
        return dense(self._root)

    @property
    def mode(self) -> Array:
        """The most probable value, which is the mean."""
        return self.mean

    def sample(self, rng: np.random.Generator) -> Array:
        """One draw."""
        normals = rng.standard_normal(self._mean.shape)
        return self._mean + (self._root * normals[..., None, :]).sum(axis=-1)

    def _conditioned(self, rows: Array) -> "Gaussian":
        """The posterior given rows [R z], which say z = R x + N(0, I)."""
        return self._of(*stacked(kernel.condition, (self._mean, 1), (self._root, 2), (rows, 2)))

    def _components(self) -> tuple[Array, Array, Array]:
        log_weights = np.zeros((*self._mean.shape[:-1], 1))
        return log_weights, self._mean[..., None, :], self._root[..., None, :, :]

    def _at(self, index: Any) -> "Gaussian":
        return self._of(self._mean[index], self._root[index])

    def __repr__(self) -> str:
        sds = np.linalg.norm(self._root, axis=-1)
        return f"Gaussian(mean={brief(self._mean)}, sd={brief(sds)})"


class Categorical:
    """Beliefs about which of finitely many priors is true, kept as logarithms."""

    def __init__(self, log_weights: Array) -> None:
        self._log_weights = log_weights

    @property
    def log_weights(self) -> Array:
        shifted = self._log_weights - self._log_weights.max(axis=-1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))

    @property
    def weights(self) -> Array:
        return np.exp(self.log_weights)

    @property
    def mode(self) -> Array:
        """The index of the heaviest prior; the first, if several tie."""
        return self._log_weights.argmax(axis=-1)

    def sample(self, rng: np.random.Generator) -> Array:
        return (self._log_weights + rng.gumbel(size=self._log_weights.shape)).argmax(axis=-1)

    def _at(self, index: Any) -> "Categorical":
        return Categorical(self._log_weights[index])

    def __repr__(self) -> str:
        return f"Categorical(weights={brief(self.weights)})"


class GaussianMixture:
    """A weighted sum of Gaussians, which `parts` stacks along its last leading axis."""

    def __init__(self, mixing: Categorical, parts: Gaussian) -> None:
        self._mixing, self._parts = mixing, parts

    @property
    def weights(self) -> Array:
        return self._mixing.weights

    @property
    def mean(self) -> Array:
        return self.weights @ self._parts._mean

    @property
    def cov(self) -> Array:
        offsets = self._parts._mean - self.mean
        moments = self._parts.cov + offsets[:, :, None] * offsets[:, None, :]
        return np.tensordot(self.weights, moments, axes=1)

    def _reweighted(self, rows: Array, determinant: bool = True) -> Categorical:
        """Bayes' weights given rows [R z]; Section V-A prints them without the determinant."""
        white, half_log_det = stacked(
            kernel.marginalise, (self._parts._root, 2), (rows[..., None, :, :], 2)
        )
        errors = white[..., -1] - (white[..., :-1] * self._parts._mean[..., None, :]).sum(-1)
        log_likelihood = -0.5 * (errors**2).sum(axis=-1) - determinant * half_log_det
        return Categorical(self._mixing.log_weights + log_likelihood)

    def _conditioned(self, rows: Array) -> "GaussianMixture":
        parts = self._parts._conditioned(rows[..., None, :, :])
        return GaussianMixture(self._reweighted(rows), parts)

    def _components(self) -> tuple[Array, Array, Array]:
        return self._mixing.log_weights, self._parts._mean, self._parts._root

    def __repr__(self) -> str:
        return f"GaussianMixture(weights={brief(self.weights)}, mean={brief(self.mean)})"


Prior = Gaussian | GaussianMixture
