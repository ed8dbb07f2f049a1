"""The paper's main model: Gaussian tasks about a Gaussian mean."""

from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import kernel, validate
from metats.bandit.features import checked_names
from metats.bandit.gaussian import Gaussian, brief, broadcast_kernel, dense, root_of_sum
from metats.bandit.labels import Names, ordered_by_label
from metats.bandit.model import Model
from metats.bandit.state import State, read_array, read_names
from metats.support.arrays import Array
from metats.support.errors import InputError


class GaussianModel(Model[Gaussian]):
    r"""Tasks that scatter about an unknown mean.

    .. math::

        \mu_* \sim \mathcal N(m_0, C_0), \qquad \mu \sim \mathcal N(\mu_*, S), \qquad
        r \sim \mathcal N(b^\top \mu, v^2).

    Covariances are real ones, each a matrix, a vector of variances or one variance. For the
    paper's units, in which a covariance is v²Σ, use `from_paper`.

    Parameters
    ----------
    meta_mean : array_like of shape (d,)
        The mean :math:`m_0` of the meta-prior.
    meta_cov : float or array_like
        Its covariance :math:`C_0`.
    task_cov : float or array_like
        The covariance :math:`S` of tasks about their common mean.
    noise_sd : float
        The standard deviation :math:`v` of a reward.
    feature_names : sequence, optional
        The names by which labelled contexts are matched. By default they are the labels of
        any labelled argument.

    Raises
    ------
    ValueError
        If a shape or a label is wrong, or a covariance is not positive definite.

    Examples
    --------
    >>> import metats as mt
    >>> model = mt.GaussianModel([0, 0], meta_cov=1, task_cov=[0.04, 0.25], noise_sd=0.5)
    >>> model.dim, model.meta_prior
    (2, Gaussian(mean=[0., 0.], sd=[1., 1.]))
    """

    def __init__(
        self,
        meta_mean: ArrayLike,
        meta_cov: ArrayLike,
        task_cov: ArrayLike,
        noise_sd: float,
        *,
        feature_names: Sequence[Hashable] | None = None,
    ) -> None:
        feature_names, (meta_mean, meta_cov, task_cov) = ordered_by_label(
            feature_names, meta_mean=meta_mean, meta_cov=meta_cov, task_cov=task_cov
        )
        mean = validate.vector(meta_mean, "meta_mean")
        meta_root = validate.covariance_root(meta_cov, len(mean), "meta_cov")
        self._meta_prior = Gaussian.from_root(mean, meta_root)
        self._task_root = validate.covariance_root(task_cov, len(mean), "task_cov")
        self._noise_sd = validate.positive(noise_sd, "noise_sd")
        self._feature_names = checked_names(feature_names, len(mean))
        self._meta_prior = self._meta_prior.named(self._feature_names)

    @classmethod
    def from_paper(
        cls, mu_Q: ArrayLike, Sigma_Q: ArrayLike, Sigma_star: ArrayLike, v: float
    ) -> Self:
        r"""Make a model from the paper's symbols.

        .. math::

            Q = \mathcal N(\mu_Q, v^2 \Sigma_Q), \qquad P_* = \mathcal N(\mu_*, v^2 \Sigma_*).

        Parameters
        ----------
        mu_Q : array_like of shape (d,)
            The mean of the meta-prior.
        Sigma_Q, Sigma_star : float or array_like
            The covariances of the meta-prior and of the instance prior, divided by v².
        v : float
            The standard deviation of a reward.

        Returns
        -------
        GaussianModel

        Raises
        ------
        ValueError
            If a shape or a label is wrong, or a covariance is not positive definite.

        Examples
        --------
        >>> import metats as mt
        >>> mt.GaussianModel.from_paper([0], Sigma_Q=4, Sigma_star=1, v=0.5).task_cov
        array([[0.25]])
        """
        names, (mu_Q, Sigma_Q, Sigma_star) = ordered_by_label(
            None, mu_Q=mu_Q, Sigma_Q=Sigma_Q, Sigma_star=Sigma_star
        )
        mean = validate.vector(mu_Q, "mu_Q")
        v = validate.positive(v, "v")
        meta_root = v * validate.covariance_root(Sigma_Q, len(mean), "Sigma_Q")
        task_root = v * validate.covariance_root(Sigma_star, len(mean), "Sigma_star")
        meta_prior = Gaussian.from_root(mean, meta_root)
        return cls.from_parts(meta_prior, task_root, v, checked_names(names, len(mean)))

    @property
    def dim(self) -> int:
        """The number of features, d."""
        return self._task_root.shape[-1]

    @property
    def meta_mean(self) -> Array:
        """The paper's μ_Q."""
        return self._meta_prior.mean

    @property
    def meta_cov(self) -> Array:
        """The paper's v² Σ_Q."""
        return self._meta_prior.cov

    @property
    def task_cov(self) -> Array:
        """The paper's v² Σ*."""
        return dense(self._task_root)

    def given(self, mu_star: ArrayLike) -> Gaussian:
        r"""The task prior if the tasks' mean were known, :math:`\mathcal N(\mu_*, S)`.

        Parameters
        ----------
        mu_star : array_like of shape (d,)
            The mean of the tasks.

        Returns
        -------
        Gaussian

        Raises
        ------
        ValueError
            If `mu_star` is not d finite numbers.

        Examples
        --------
        >>> import metats as mt
        >>> mt.GaussianModel([0], 9, 16, noise_sd=1).given([2])
        Gaussian(mean=[2.], sd=[4.])
        """
        _, (mu_star,) = ordered_by_label(self._feature_names, mu_star=mu_star)
        mean = validate.numbers(mu_star, "mu_star")
        if mean.shape != self._task_root.shape[:-1]:
            raise InputError(f"mu_star must have {self.dim} entries, got shape {mean.shape}")
        return Gaussian.from_root(mean, self._task_root, self._feature_names)

    def predictive(self, meta: Gaussian) -> Gaussian:
        r"""The law of the next task's parameter, :math:`\mathcal N(m, C + S)`.

        Parameters
        ----------
        meta : Gaussian
            The belief :math:`\mathcal N(m, C)` about the tasks' mean.

        Returns
        -------
        Gaussian

        Examples
        --------
        >>> import metats as mt
        >>> model = mt.GaussianModel([0], 9, 16, noise_sd=1)
        >>> model.predictive(model.meta_prior)
        Gaussian(mean=[0.], sd=[5.])
        """
        root = root_of_sum(meta.root, self._task_root)
        return Gaussian.from_root(meta.mean, root, self._feature_names)

    @classmethod
    def from_parts(
        cls, meta_prior: Gaussian, task_root: Array, noise_sd: float, names: Names | None = None
    ) -> Self:
        """:meta private: Unchecked, and perhaps with a leading axis of runs."""
        self = cls.__new__(cls)
        self._meta_prior = meta_prior
        self._task_root = task_root
        self._noise_sd = noise_sd
        self._feature_names = names
        self._meta_prior = meta_prior.named(names)
        return self

    @property
    def task_root(self) -> Array:
        """:meta private: A root of `task_cov`."""
        return self._task_root

    def learned(self, meta: Gaussian, summary: Array) -> Gaussian:
        """:meta private: Lemma 1, with no subtraction: a task is a noisy linear view of μ*."""
        rows = summary[..., :-1, :] / self._noise_sd
        white, _ = broadcast_kernel(kernel.marginalise, (self._task_root, 2), (rows, 2))
        return meta.conditioned(white)

    def at(self, run: int) -> Self:
        """:meta private: One run's model."""
        return self.from_parts(self._meta_prior.at(run), self._task_root[run], self._noise_sd)

    def to_state(self) -> State:
        """:meta private:"""
        own = {"type": "GaussianModel", "task_root": self._task_root.tolist()}
        return own | self._shared_state()

    @classmethod
    def from_state(cls, state: State) -> Self:
        """:meta private:"""
        prior = Gaussian.from_state(state["meta_prior"])
        root = read_array(state, "task_root", prior.root.shape)
        noise_sd = validate.positive(state["noise_sd"], "noise_sd")
        return cls.from_parts(prior, root, noise_sd, read_names(state, len(root)))

    def meta_from_state(self, state: State) -> Gaussian:
        """:meta private: A saved meta-posterior, checked against this model."""
        return Gaussian.from_state(state, (self.dim,))

    def __repr__(self) -> str:
        names = f", features={list(self.feature_names)}" if self.feature_names else ""
        return (
            f"GaussianModel(meta_prior={self._meta_prior}, "
            f"task_sd={brief(np.linalg.norm(self._task_root, axis=-1))}, "
            f"noise_sd={self._noise_sd:.3g}{names})"
        )
