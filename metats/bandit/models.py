"""What an agent assumes about its tasks, and how a finished task changes its beliefs."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import kernel, validate
from metats.bandit.features import aligned, checked_names
from metats.bandit.gaussian import (
    Categorical,
    Gaussian,
    GaussianMixture,
    brief,
    dense,
    root_of_sum,
    stacked,
)
from metats.bandit.validate import Array


class _Model:
    _noise_sd: float
    _feature_names: tuple[Hashable, ...] | None = None

    @property
    def noise_sd(self) -> float:
        """The standard deviation of a reward about its mean: the paper's v."""
        return self._noise_sd

    @property
    def feature_names(self) -> tuple[Hashable, ...] | None:
        """The names by which labelled contexts are matched, if any."""
        return self._feature_names


class GaussianModel(_Model):
    """μ* ~ N(meta_mean, meta_cov); a task has μ ~ N(μ*, task_cov); r ~ N(bᵀμ, noise_sd²).

    Covariances are real ones, each a matrix, a vector of variances or one variance. For the
    paper's units, where a covariance is v²Σ, use `from_paper`. Labels on pandas arguments
    serve as `feature_names`.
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
        feature_names, (meta_mean, meta_cov, task_cov) = aligned(
            feature_names, meta_mean=meta_mean, meta_cov=meta_cov, task_cov=task_cov
        )
        mean = validate.vector(meta_mean, "meta_mean")
        meta_root = validate.covariance_root(meta_cov, len(mean), "meta_cov")
        self._meta_prior = Gaussian._of(mean, meta_root)
        self._task_root = validate.covariance_root(task_cov, len(mean), "task_cov")
        self._noise_sd = validate.positive(noise_sd, "noise_sd")
        self._feature_names = checked_names(feature_names, len(mean))

    @classmethod
    def from_paper(
        cls, mu_Q: ArrayLike, Sigma_Q: ArrayLike, Sigma_star: ArrayLike, v: float
    ) -> Self:
        """The model with Q = N(mu_Q, v² Sigma_Q) and P* = N(μ*, v² Sigma_star)."""
        names, (mu_Q, Sigma_Q, Sigma_star) = aligned(
            None, mu_Q=mu_Q, Sigma_Q=Sigma_Q, Sigma_star=Sigma_star
        )
        mean, v = validate.vector(mu_Q, "mu_Q"), validate.positive(v, "v")
        meta_root = v * validate.covariance_root(Sigma_Q, len(mean), "Sigma_Q")
        task_root = v * validate.covariance_root(Sigma_star, len(mean), "Sigma_star")
        model = cls._of(Gaussian._of(mean, meta_root), task_root, v)
        model._feature_names = checked_names(names, len(mean))
        return model

    @classmethod
    def _of(cls, meta_prior: Gaussian, task_root: Array, noise_sd: float) -> Self:
        self = cls.__new__(cls)
        self._meta_prior, self._task_root, self._noise_sd = meta_prior, task_root, noise_sd
        return self

    @property
    def dim(self) -> int:
        """The number of features, d."""
        return self._task_root.shape[-1]

    @property
    def meta_prior(self) -> Gaussian:
        """The belief about μ* before any task: the paper's Q."""
        return self._meta_prior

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

    def given(self, mu_star: Array) -> Gaussian:
        """The task prior if μ* were known: N(mu_star, task_cov)."""
        mean = validate.numbers(mu_star, "mu_star")
        if mean.shape != self._task_root.shape[:-1]:
            raise ValueError(f"mu_star must have {self.dim} entries, got shape {mean.shape}")
        return Gaussian._of(mean, self._task_root)

    def predictive(self, meta: Gaussian) -> Gaussian:
        """The law of the next task's μ if μ* ~ meta: N(meta.mean, meta.cov + task_cov)."""
        return Gaussian._of(meta._mean, root_of_sum(meta._root, self._task_root))

    def _learned(self, meta: Gaussian, summary: Array) -> Gaussian:
        """Lemma 1, without its subtraction: the task is a noisy linear view of μ*."""
        rows = summary[..., :-1, :] / self._noise_sd
        white, _ = stacked(kernel.marginalise, (self._task_root, 2), (rows, 2))
        return meta._conditioned(white)

    def _at(self, run: int) -> "GaussianModel":
        return self._of(self._meta_prior._at(run), self._task_root[run], self._noise_sd)

    def __repr__(self) -> str:
        names = f", features={list(self.feature_names)}" if self.feature_names else ""
        return (
            f"GaussianModel(meta_prior={self._meta_prior}, "
            f"task_sd={brief(np.linalg.norm(self._task_root, axis=-1))}, "
            f"noise_sd={self._noise_sd:.3g}{names})"
        )


class MixtureModel(_Model):
    """Section V-A: every task comes from N(means[j], covs[j]), for one unknown j ~ weights.

    `weights` are normalised for you. `weight_update="printed"` uses the paper's formula,
    which lacks a determinant and so is not Bayes' rule when the covariances differ.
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
        mass = validate.vector(weights, "weights")
        if mass.min() < 0 or mass.sum() == 0:
            raise ValueError("weights must be non-negative and not all zero")
        centres, spreads = validate.numbers(means, "means"), validate.numbers(covs, "covs")
        if centres.ndim != 2 or len(centres) != len(mass) or not centres.size:
            raise ValueError(f"means must have shape ({len(mass)}, d), got {centres.shape}")
        if spreads.shape[:1] != mass.shape:
            raise ValueError(f"covs must hold {len(mass)} covariances, got {spreads.shape}")
        if weight_update not in ("bayes", "printed"):
            raise ValueError(f"weight_update must be 'bayes' or 'printed': {weight_update!r}")
        dim = centres.shape[1]
        roots = [validate.covariance_root(c, dim, f"covs[{j}]") for j, c in enumerate(spreads)]
        with np.errstate(divide="ignore"):
            self._meta_prior = Categorical(np.log(mass))
        self._parts = Gaussian._of(centres, np.stack(roots))
        self._noise_sd = validate.positive(noise_sd, "noise_sd")
        self._weight_update: str = weight_update
        self._feature_names = checked_names(feature_names, dim)

    @classmethod
    def _of(
        cls, meta_prior: Categorical, parts: Gaussian, noise_sd: float, update: str
    ) -> Self:
        self = cls.__new__(cls)
        self._meta_prior, self._parts = meta_prior, parts
        self._noise_sd, self._weight_update = noise_sd, update
        return self

    @property
    def dim(self) -> int:
        """The number of features, d."""
        return self._parts._mean.shape[-1]

    @property
    def meta_prior(self) -> Categorical:
        """The belief about j before any task."""
        return self._meta_prior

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

    def given(self, index: Any) -> Gaussian:
        """The task prior if j were known."""
        return self._parts._at((np.arange(len(index)), index) if np.ndim(index) else index)

    def predictive(self, meta: Categorical) -> GaussianMixture:
        """The law of the next task's μ if j ~ meta: a mixture."""
        return GaussianMixture(meta, self._parts)

    def _learned(self, meta: Categorical, summary: Array) -> Categorical:
        rows = summary[..., :-1, :] / self._noise_sd
        return self.predictive(meta)._reweighted(rows, self._weight_update == "bayes")

    def _at(self, run: int) -> "MixtureModel":
        prior, parts = self._meta_prior._at(run), self._parts._at(run)
        return self._of(prior, parts, self._noise_sd, self._weight_update)

    def __repr__(self) -> str:
        return (
            f"MixtureModel(weights={brief(self.weights)}, dim={self.dim}, "
            f"noise_sd={self._noise_sd:.3g}, weight_update={self._weight_update!r})"
        )


Model = GaussianModel | MixtureModel
