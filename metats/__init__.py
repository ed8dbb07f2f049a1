"""Meta-Thompson sampling for linear bandits, and an audit of the Meta-TSLB paper."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that the command line starts without NumPy or Numba.
_HOMES = {
    "AdaTS": "bandit.agents",
    "Agent": "bandit.agents",
    "Bound": "theory.bound",
    "Experiment": "simulation.experiment",
    "Gaussian": "bandit.gaussian",
    "GaussianModel": "bandit.models",
    "MarginalTS": "bandit.agents",
    "MetaTS": "bandit.agents",
    "MetaTSLB": "bandit.agents",
    "MixtureModel": "bandit.models",
    "Polytope": "bandit.actions",
    "ThompsonSampling": "bandit.thompson",
    "check_bound": "theory.measure",
    "falsify": "theory.search",
    "fit": "bandit.fitting",
    "get_bound": "theory.catalogue",
    "load": "bandit.storage",
    "save": "bandit.storage",
    "simulate": "simulation.run",
    "theta_range": "theory.theta",
}

__all__ = [
    "AdaTS",
    "Agent",
    "Bound",
    "Experiment",
    "Gaussian",
    "GaussianModel",
    "MarginalTS",
    "MetaTS",
    "MetaTSLB",
    "MixtureModel",
    "Polytope",
    "ThompsonSampling",
    "check_bound",
    "falsify",
    "fit",
    "get_bound",
    "load",
    "save",
    "simulate",
    "theta_range",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metats' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"metats.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
