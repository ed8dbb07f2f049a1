from .bandit.agents import AdaTS, Agent, MarginalTS, MetaTS, MetaTSLB
from .bandit.fitting import fit
from .bandit.gaussian import Gaussian
from .bandit.gaussian_model import GaussianModel
from .bandit.mixture_model import MixtureModel
from .bandit.polytope import Polytope
from .bandit.storage import load, save
from .bandit.thompson import ThompsonSampling
from .bounds.bound import Bound
from .bounds.certificate import certify
from .bounds.judge import check_bound
from .bounds.search.falsify import falsify
from .bounds.theta import theta_range
from .simulation.experiment import Experiment
from .simulation.run import simulate
from .study.compare import compare_bounds
from .theorems.index import get_bound
from .theorems.on_experiment import bound_on

__version__: str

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
    "bound_on",
    "certify",
    "check_bound",
    "compare_bounds",
    "falsify",
    "fit",
    "get_bound",
    "load",
    "save",
    "simulate",
    "theta_range",
]
