"""What an agent assumes about its tasks, and how a finished task changes its beliefs."""

from abc import ABC, abstractmethod
from typing import Generic, Self, TypeVar

from numpy.typing import ArrayLike

from metats.bandit.gaussian import Categorical, Gaussian, Prior
from metats.bandit.labels import Names
from metats.bandit.state import State
from metats.support.arrays import Array

Meta = TypeVar("Meta", bound=Gaussian | Categorical)


class Model(ABC, Generic[Meta]):
    """A meta-prior over instance priors. `Meta` is the type of a belief about them."""

    _meta_prior: Meta
    _noise_sd: float
    _feature_names: Names | None

    @property
    def meta_prior(self) -> Meta:
        """The belief about the instance prior before any task, which the paper calls Q."""
        return self._meta_prior

    @property
    def noise_sd(self) -> float:
        """The standard deviation of a reward about its mean, which the paper calls v."""
        return self._noise_sd

    @property
    def feature_names(self) -> Names | None:
        """The names by which labelled contexts are matched, if any."""
        return self._feature_names

    @property
    @abstractmethod
    def dim(self) -> int: ...

    @abstractmethod
    def given(self, truth: ArrayLike, /) -> Gaussian: ...

    @abstractmethod
    def predictive(self, meta: Meta) -> Prior: ...

    @abstractmethod
    def learned(self, meta: Meta, summary: Array) -> Meta: ...

    @abstractmethod
    def at(self, run: int) -> Self: ...

    @abstractmethod
    def to_state(self) -> State: ...

    @abstractmethod
    def meta_from_state(self, state: State) -> Meta: ...

    def _shared_state(self) -> State:
        meta_prior = self._meta_prior.to_state()
        return {
            "meta_prior": meta_prior,
            "noise_sd": self._noise_sd,
            "names": self._feature_names,
        }
