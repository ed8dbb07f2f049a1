"""The distributions that serve as priors and posteriors.

Inside the simulator each may carry a leading axis of runs, and every method broadcasts.
"""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import kernel, validate
from metats.bandit.features import checked_names
from metats.bandit.kernel import Beliefs
from metats.bandit.labels import Names, ordered_by_label
from metats.bandit.state import State, finite_logs, read_array, read_names
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError

Index = int | Integers | tuple[Integers, Integers]


class Randomness(Protocol):
    """A NumPy generator, or the simulator's stand-in with one stream for each run."""

    def standard_normal(self, size: tuple[int, ...]) -> Array: ...

    def gumbel(self, *, size: tuple[int, ...]) -> Array: ...


def broadcast_kernel(
    function: Callable[..., tuple[Array, Array]], *parts: tuple[Array, int]
) -> list[Array]:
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
    r"""The normal distribution :math:`\mathcal N(\text{mean}, \text{cov})`.

    Its attributes are copies, so changing them changes nothing.

    Parameters
    ----------
    mean : array_like of shape (d,)
        The mean. If it is a pandas Series, its labels name the features.
    cov : float or array_like
        A positive definite matrix, a vector of variances, or one variance for every coordinate.

    Raises
    ------
    ValueError
        If a shape is wrong, a number is not finite, or `cov` is not positive definite.

    Examples
    --------
    >>> import metats as mt
    >>> mt.Gaussian([1, 2], cov=[4, 9])
    Gaussian(mean=[1., 2.], sd=[2., 3.])
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        names, (mean, cov) = ordered_by_label(None, mean=mean, cov=cov)
        self._mean = validate.vector(mean, "mean")
        self._root = validate.covariance_root(cov, len(self._mean), "cov")
        self._names = checked_names(names, len(self._mean))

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

    def sample(self, rng: Randomness) -> Array:
        """Draw once.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (d,)

        Examples
        --------
        >>> import numpy as np, metats as mt
        >>> mt.Gaussian([1, 2], 1e-8).sample(np.random.default_rng(0)).round(2)
        array([1., 2.])
        """
        normals = rng.standard_normal(self._mean.shape)
        return self._mean + (self._root * normals[..., None, :]).sum(axis=-1)

    @classmethod
    def from_root(cls, mean: Array, root: Array, names: Names | None = None) -> Self:
        """:meta private: N(mean, root rootᵀ), unchecked."""
        self = cls.__new__(cls)
        self._mean = mean
        self._root = root
        self._names = names
        return self

    @property
    def root(self) -> Array:
        """:meta private: A matrix L with covariance L Lᵀ."""
        return self._root

    @property
    def names(self) -> Names | None:
        """:meta private: The labels that the mean or the covariance came with."""
        return self._names

    def conditioned(self, rows: Array) -> "Gaussian":
        """:meta private: The posterior given rows [R z], which say z = R x + N(0, I)."""
        parts = (self._mean, 1), (self._root, 2), (rows, 2)
        mean, root = broadcast_kernel(kernel.condition, *parts)
        return self.from_root(mean, root, self._names)

    def named(self, names: Names | None) -> "Gaussian":
        """:meta private: The same law, with these names for its coordinates."""
        return self if names == self._names else self.from_root(self._mean, self._root, names)

    def components(self) -> Beliefs:
        """:meta private: As a mixture of one."""
        log_weights = np.zeros((*self._mean.shape[:-1], 1))
        return Beliefs(log_weights, self._mean[..., None, :], self._root[..., None, :, :])

    def at(self, index: Index) -> "Gaussian":
        """:meta private: One of a stack."""
        return self.from_root(self._mean[index], self._root[index], self._names)

    def to_state(self) -> State:
        """:meta private:"""
        arrays = {"mean": self._mean.tolist(), "root": self._root.tolist()}
        return {"type": "Gaussian", **arrays, "names": self._names}

    @classmethod
    def from_state(
        cls, state: State, shape: tuple[int, ...] | None = None, axes: int = 1
    ) -> Self:
        """:meta private: The mean must have this many axes, and this shape if one is given."""
        mean = read_array(state, "mean", shape)
        if mean.ndim != axes:
            raise InputError("a mean has the wrong number of axes")
        root = read_array(state, "root", (*mean.shape, mean.shape[-1]))
        return cls.from_root(mean, root, read_names(state, mean.shape[-1]))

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
    def mode(self) -> Integers:
        """The index of the heaviest prior. Of several, the first; in a rule, a random one."""
        return self._log_weights.argmax(axis=-1)

    def sample(self, rng: Randomness) -> Integers:
        return (self._log_weights + rng.gumbel(size=self._log_weights.shape)).argmax(axis=-1)

    def at(self, index: Index) -> "Categorical":
        return Categorical(self._log_weights[index])

    def to_state(self) -> State:
        return {"type": "Categorical", "log_weights": finite_logs(self._log_weights)}

    @classmethod
    def from_state(cls, state: State, shape: tuple[int, ...]) -> Self:
        return cls(read_array(state, "log_weights", shape))

    def __repr__(self) -> str:
        return f"Categorical(weights={brief(self.weights)})"


class GaussianMixture:
    """A weighted sum of Gaussians, which `parts` stacks along its last leading axis."""

    def __init__(self, mixing: Categorical, parts: Gaussian) -> None:
        self.mixing = mixing
        self.parts = parts

    @property
    def names(self) -> Names | None:
        return self.parts.names

    def named(self, names: Names | None) -> "GaussianMixture":
        return GaussianMixture(self.mixing, self.parts.named(names))

    @property
    def weights(self) -> Array:
        return self.mixing.weights

    @property
    def mean(self) -> Array:
        return self.weights @ self.parts.mean

    @property
    def cov(self) -> Array:
        offsets = self.parts.mean - self.mean
        moments = self.parts.cov + offsets[:, :, None] * offsets[:, None, :]
        return np.tensordot(self.weights, moments, axes=1)

    def reweighted(self, rows: Array, determinant: bool = True) -> Categorical:
        """Bayes' weights given rows [R z]; Section V-A prints them without the determinant."""
        white, half_log_det = broadcast_kernel(
            kernel.marginalise, (self.parts.root, 2), (rows[..., None, :, :], 2)
        )
        errors = white[..., -1] - (white[..., :-1] * self.parts.mean[..., None, :]).sum(-1)
        log_likelihood = -0.5 * (errors**2).sum(axis=-1) - determinant * half_log_det
        return Categorical(self.mixing.log_weights + log_likelihood)

    def conditioned(self, rows: Array) -> "GaussianMixture":
        parts = self.parts.conditioned(rows[..., None, :, :])
        return GaussianMixture(self.reweighted(rows), parts)

    def components(self) -> Beliefs:
        return Beliefs(self.mixing.log_weights, self.parts.mean, self.parts.root)

    def to_state(self) -> State:
        parts = {"mixing": self.mixing.to_state(), "parts": self.parts.to_state()}
        return {"type": "GaussianMixture", **parts}

    @classmethod
    def from_state(cls, state: State) -> Self:
        parts = Gaussian.from_state(state["parts"], axes=2)
        return cls(Categorical.from_state(state["mixing"], parts.root.shape[:1]), parts)

    def __repr__(self) -> str:
        return f"GaussianMixture(weights={brief(self.weights)}, mean={brief(self.mean)})"


Prior = Gaussian | GaussianMixture
