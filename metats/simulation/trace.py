"""Look inside a small experiment: the beliefs and pulls behind each regret."""

import math

import numpy as np
import xarray as xr

from metats.simulation import limits, probes
from metats.simulation.block import Probe
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.simulation.user_code import Rules

_Variables = dict[Probe, tuple[str, ...]]  # the axes that follow run and task

_ALWAYS: _Variables = {
    probes.regret: ("agent",),
    probes.mu_star: ("i",),
    probes.mu: ("i",),
    probes.prior_mean: ("agent", "i"),
}
_IF_GAUSSIAN: _Variables = {
    probes.meta_mean: ("agent", "i"),
    probes.meta_cov: ("agent", "i", "j"),
}
_PULLS: _Variables = {probes.pulled: ("agent", "round", "i")}


def trace(
    experiment: Experiment, pulls: bool = False, *, rules: Rules | None = None, jobs: int = 1
) -> xr.Dataset:
    """Simulate an experiment, and keep what the agents believed as each task began.

    Everything is held in memory, so a trace of over 4 GiB is refused.

    Parameters
    ----------
    experiment : Experiment
        What to run. It must not have a sweep.
    pulls : bool
        Whether to keep every pulled context too.
    rules : dict, optional
        Your own task-prior rules by name, as for `metats.simulate`.
    jobs : int
        How many processes to use.

    Returns
    -------
    xarray.Dataset
        It has `regret`, `mu_star`, `mu` and `prior_mean`; in a Gaussian model, `meta_mean` and
        `meta_cov`; and `pulled` if asked. Coordinates of a vector are named i and j.

    Raises
    ------
    ValueError
        If the experiment has a sweep, lists an unknown agent, or is too large.

    Examples
    --------
    >>> import metats.notebook as nb
    >>> small = nb.fixed_arms_experiment([[1], [-1]], m=3, n=5, v=1, Sigma_star=1)
    >>> nb.trace(small)["prior_mean"].dims
    ('agent', 'run', 'task', 'i')
    """
    is_gaussian = experiment.model.kind == "gaussian"
    wanted = _ALWAYS | (_IF_GAUSSIAN if is_gaussian else {}) | (_PULLS if pulls else {})
    dim = experiment.model.dim
    sizes = {"agent": len(experiment.agents), "round": experiment.rounds, "i": dim, "j": dim}
    per_task = sum(math.prod(sizes[axis] for axis in axes) for axes in wanted.values())
    limits.check_records(experiment.runs * experiment.tasks * per_task)
    seen = observe(experiment, {probe.__name__: probe for probe in wanted}, rules, jobs)
    variables = {
        p.__name__: (("run", "task", *dims), seen[p.__name__]) for p, dims in wanted.items()
    }
    coords = {
        "agent": list(experiment.agents),
        "run": np.arange(experiment.runs),
        "task": np.arange(1, experiment.tasks + 1),
    }
    return xr.Dataset(variables, coords).transpose("agent", "run", "task", ...)
