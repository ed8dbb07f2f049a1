"""Section V-A's model: finitely many candidate priors."""

import operator
from collections.abc import Hashable, Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.bandit.features import checked_names
from metats.bandit.gaussian import Categorical, Gaussian, GaussianMixture, brief
from metats.bandit.labels import (
    Labelled,
    Names,
    along,
    as_labelled,
    is_pandas,
    matched_by_row,
    ordered_by_label,
)
from metats.bandit.model import Model
from metats.bandit.state import State, read_names
from metats.support.arrays import Array
from metats.support.errors import InputError


def _by_label(
    names: Sequence[Hashable] | None, weights: Labelled, means: Labelled, covs: Labelled
) -> tuple[Sequence[Hashable] | None, ArrayLike, ArrayLike, ArrayLike]:
    """The arguments with features in one order, and candidates in that of `means`."""
    weights = as_labelled(weights, "weights")
    means = as_labelled(means, "means")
    if is_pandas(means) and names and set(means.index) == set(names) != set(means.axes[-1]):
        means = means.T
    weights = matched_by_row(means, weights, "weights")
    if is_pandas(means) and means.ndim == 2:
        means, names = along(means, -1, names, "means")
    covs = matched_by_row(means, covs, "covs")  # a list may hold matrices, so it stays one
    if isinstance(covs, list | tuple):
        names, covs = ordered_by_label(names, **{f"covs[{j}]": x for j, x in enumerate(covs)})
    elif is_pandas(covs) and covs.ndim == 2:
        covs, names = along(covs, -1, names, "covs")
    return names, weights, means, covs


class MixtureModel(Model[Categorical]):
    r"""Section V-A's model, in which all tasks come from one of L known Gaussians.

    .. math::

        \mathbb P(j) = w_j, \qquad \mu \sim \mathcal N(m_j, S_j), \qquad
        r \sim \mathcal N(b^\top \mu, v^2).

    Parameters
    ----------
    weights : array_like of shape (L,)
        The candidates' prior weights. They are normalised for you.
    means : array_like of shape (L, d)
        The candidates' means.
    covs : array_like
        One real covariance for each candidate, as a matrix, a vector or a number.
    noise_sd : float
        The standard deviation :math:`v` of a reward.
    weight_update : {"bayes", "printed"}
        The paper's printed update lacks a determinant, and so is not Bayes' rule when the
        covariances differ.
    feature_names : sequence, optional
        The names by which labelled contexts are matched. By default they are the labels of
        `means` or `covs`.

    Raises
    ------
    ValueError
        If a shape is wrong, a weight is negative, or a covariance is not positive definite.

    Examples
    --------
    >>> import metats as mt
    >>> mt.MixtureModel([1, 3], [[1, 0], [0, 1]], covs=[0.1, 0.2], noise_sd=0.5).weights
    array([0.25, 0.75])
    """

    def __init__(
        self,
        weights: ArrayLike,
        means: ArrayLike,
        covs: ArrayLike,
        noise_sd: float,
        *,
        weight_update: Literal["bayes", "printed"] = "bayes",
        feature_names: Sequence[Hashable] | None = None,
    ) -> None:
        feature_names, weights, means, covs = _by_label(feature_names, weights, means, covs)
        mass = validate.vector(weights, "weights")
        if mass.min() < 0 or mass.sum() == 0:
            raise InputError("weights must be non-negative and not all zero")
        centres = validate.numbers(means, "means")
        spreads = validate.numbers(covs, "covs")
        if centres.ndim != 2 or len(centres) != len(mass) or not centres.size:
            raise InputError(f"means must have shape ({len(mass)}, d), got {centres.shape}")
        if spreads.shape[:1] != mass.shape:
            raise InputError(f"covs must hold {len(mass)} covariances, got {spreads.shape}")
        if weight_update not in ("bayes", "printed"):
            raise InputError(f"weight_update must be 'bayes' or 'printed': {weight_update!r}")
        dim = centres.shape[1]
        roots = [validate.covariance_root(c, dim, f"covs[{j}]") for j, c in enumerate(spreads)]
        with np.errstate(divide="ignore"):
            self._meta_prior = Categorical(np.log(mass))
        self._parts = Gaussian.from_root(centres, np.stack(roots))
        self._noise_sd = validate.positive(noise_sd, "noise_sd")
        self._weight_update: str = weight_update
        self._feature_names = checked_names(feature_names, dim)

    @property
    def dim(self) -> int:
        """The number of features, d."""
        return self._parts.root.shape[-1]

    @property
    def weights(self) -> Array:
        """The prior probability of each candidate."""
        return self._meta_prior.weights

    @property
    def means(self) -> Array:
        """The candidates' means, one a row."""
        return self._parts.mean

    @property
    def covs(self) -> Array:
        """The candidates' covariances."""
        return self._parts.cov

    def given(self, index: ArrayLike) -> Gaussian:
        r"""The task prior if the candidate were known, :math:`\mathcal N(m_j, S_j)`.

        Parameters
        ----------
        index : int
            The candidate j, counted from 0.

        Returns
        -------
        Gaussian

        Raises
        ------
        IndexError
            If there is no such candidate.
        TypeError
            If `index` is not one whole number.

        Examples
        --------
        >>> import metats as mt
        >>> mt.MixtureModel([1, 1], [[-1], [1]], [4, 9], noise_sd=1).given(1)
        Gaussian(mean=[1.], sd=[3.])
        """
        which = np.asarray(index)
        if self._parts.root.ndim > 3:  # in the simulator, one candidate for each run
            return self._parts.at((np.arange(len(which)), which))
        return self._parts.at(operator.index(which)).named(self._feature_names)

    def predictive(self, meta: Categorical) -> GaussianMixture:
        r"""The law of the next task's parameter, :math:`\sum_j w_j \mathcal N(m_j, S_j)`.

        Parameters
        ----------
        meta : Categorical
            The belief about j, such as `meta_prior` or an agent's `meta_posterior`.

        Returns
        -------
        GaussianMixture
            It has `weights`, `mean` and `cov`, and can serve as a task's prior.

        Examples
        --------
        >>> import metats as mt
        >>> model = mt.MixtureModel([1, 3], [[-1], [1]], [4, 9], noise_sd=1)
        >>> model.predictive(model.meta_prior)
        GaussianMixture(weights=[0.25, 0.75], mean=[0.5])
        """
        return GaussianMixture(meta, self._parts.named(self._feature_names))

    @classmethod
    def from_parts(
        cls, mixture: GaussianMixture, noise_sd: float, update: str, names: Names | None = None
    ) -> Self:
        """:meta private: Unchecked, and perhaps with a leading axis of runs."""
        self = cls.__new__(cls)
        self._meta_prior = mixture.mixing
        self._parts = mixture.parts
        self._noise_sd = noise_sd
        self._weight_update = update
        self._feature_names = names
        return self

    def learned(self, meta: Categorical, summary: Array) -> Categorical:
        """:meta private: The weights after a task."""
        rows = summary[..., :-1, :] / self._noise_sd
        return self.predictive(meta).reweighted(rows, self._weight_update == "bayes")

    def at(self, run: int) -> Self:
        """:meta private: One run's model."""
        mixture = GaussianMixture(self._meta_prior.at(run), self._parts.at(run))
        return self.from_parts(mixture, self._noise_sd, self._weight_update)

    def to_state(self) -> State:
        """:meta private:"""
        own = {"parts": self._parts.to_state(), "weight_update": self._weight_update}
        return {"type": "MixtureModel"} | own | self._shared_state()

    @classmethod
    def from_state(cls, state: State) -> Self:
        """:meta private:"""
        mixture = GaussianMixture.from_state(state | {"mixing": state["meta_prior"]})
        noise_sd = validate.positive(state["noise_sd"], "noise_sd")
        names = read_names(state, mixture.parts.root.shape[-1])
        return cls.from_parts(mixture, noise_sd, state["weight_update"], names)

    def meta_from_state(self, state: State) -> Categorical:
        """:meta private: A saved meta-posterior, checked against this model."""
        return Categorical.from_state(state, self.weights.shape)

    def __repr__(self) -> str:
        return (
            f"MixtureModel(weights={brief(self.weights)}, dim={self.dim}, "
            f"noise_sd={self._noise_sd:.3g}, weight_update={self._weight_update!r})"
        )
