from .bandit.agents import AdaTS, Agent, MarginalTS, MetaTS, MetaTSLB
from .bandit.fitting import fit
from .bandit.gaussian import Gaussian
from .bandit.gaussian_model import GaussianModel
from .bandit.mixture_model import MixtureModel
from .bandit.polytope import Polytope
from .bandit.storage import load, save
from .bandit.thompson import ThompsonSampling
from .bracket.on import bound_on
from .bracket.table import compare_bounds
from .simulation.experiment import Experiment
from .simulation.run import simulate
from .theory.bound import Bound
from .theory.catalogue import get_bound
from .theory.measure import check_bound
from .theory.search import falsify
from .theory.theta import theta_range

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
