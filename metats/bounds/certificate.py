"""An interval for any agent's Bayes regret that holds at every number of runs."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from metats.bandit.built_in import BUILT_IN
from metats.bounds import interval, moments
from metats.simulation import limits, probes
from metats.simulation.block import Probe
from metats.simulation.cutting import Block
from metats.simulation.driver import play_blocks
from metats.simulation.experiment import Experiment
from metats.simulation.names import agent_name
from metats.simulation.user_code import Factories, Rules, UserCode
from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError, RunError
from metats.support.spelling import resolve

if TYPE_CHECKING:
    from distributed import Client

DELTA = 0.001
_MOST_PILOTS = 100


@dataclass(frozen=True)
class Certificate:
    """An interval for an agent's mean regret, summed over the tasks.

    Attributes
    ----------
    lower : float
        Its lower end.
    upper : float
        Its upper end.
    mean : float
        The simulated mean.
    agent : str
        Whose regret it is.
    delta : float
        The chance that the interval misses the true mean is at most this.
    samples : int
        How many independent samples it rests on. Runs that share a prior are one sample.
    """

    lower: float
    mean: float
    upper: float
    agent: str
    delta: float
    samples: int


class Regrets(NamedTuple):
    """Independent samples of the total regret, each as (sample, agent)."""

    samples: Array
    pilots: Array  # from other streams, so that they may tune the interval


def read_runs(
    experiment: Experiment,
    runs: range,
    probe: Probe,
    own: UserCode,
    jobs: int = 1,
    client: "Client | None" = None,
    *,
    by_task: bool = False,
) -> Array:
    """A probe's readings as (run, ...), summed over the tasks unless `by_task`.

    Runs beyond the experiment's own have streams of their own, and the same `one_instance`.
    """
    limits.check_blocks([experiment])
    size = limits.block_size(experiment)
    blocks = [Block(0, experiment, runs[at : at + size]) for at in range(0, len(runs), size)]
    found = np.empty(0)
    for block, readings in play_blocks(blocks, {"seen": probe}, own, jobs, client):
        seen = readings["seen"] if by_task else readings["seen"].sum(axis=1)
        if not found.size:
            found = np.empty((len(runs), *seen.shape[1:]))
        found[block.runs.start - runs.start : block.runs.stop - runs.start] = seen
    return found


def _by_prior(totals: Array, group: int) -> Array:
    """The mean of each `group` successive runs. The last group may be smaller."""
    if group == 1:
        return totals
    starts = np.arange(0, len(totals), group)
    return np.add.reduceat(totals, starts) / np.diff(starts, append=len(totals))[:, None]


def sample_regrets(
    experiment: Experiment, own: UserCode, jobs: int = 1, client: "Client | None" = None
) -> Regrets:
    """Play the experiment's own runs, and then a few more as pilots."""
    group = experiment.runs_per_prior
    count = math.ceil(experiment.runs / group)
    # Pilots add at most a quarter to the work. They start at a prior of their own.
    pilot_count = min(count // 4, _MOST_PILOTS)
    stop = (count + pilot_count) * group if pilot_count else experiment.runs
    totals = read_runs(experiment, range(stop), probes.regret, own, jobs, client)
    if not np.isfinite(totals).all():
        raise RunError("a run's regret is not finite, so nothing can be certified")
    samples = _by_prior(totals[: experiment.runs], group)
    return Regrets(samples, _by_prior(totals, group)[count:])


def certificate_of(
    regrets: Regrets, place: int, agent: str, norms: Array, delta: float
) -> Certificate:
    """The interval of the agent in this place. Each end takes half of `delta`."""
    samples = regrets.samples[:, place]
    pilots = regrets.pilots[:, place]
    deviation = float(pilots.std(ddof=1)) if len(pilots) > 1 else 0.0
    upper = interval.upper_end(samples, norms, delta / 2, deviation)
    lower = min(interval.lower_end(samples, delta / 2, deviation), upper)
    return Certificate(lower, float(samples.mean()), upper, agent, delta, len(samples))


def _chosen(experiment: Experiment, agent: str | None, own: UserCode) -> str:
    own.check()
    yours = [*own.rules, *own.agents]
    if agent is None:
        offered = yours or list(experiment.agents)
        if len(offered) > 1 and "MetaTSLB" not in offered:
            raise InputError(f"say which agent to certify: {', '.join(offered)}")
        return offered[0] if len(offered) == 1 else "MetaTSLB"
    if not isinstance(agent, str):
        raise InputTypeError("agent must be a name; give your own as agents={name: factory}")
    known = list(dict.fromkeys([*experiment.agents, *yours, *BUILT_IN]))
    name = agent_name(agent)
    found = name if name in known else resolve(name, known, "agent")
    if found in BUILT_IN and found != name:  # "TS+" is no spelling of TS
        raise InputError(f"unknown agent {agent!r}: did you mean {found!r}?")
    return found


def certify(
    experiment: Experiment,
    agent: str | None = None,
    delta: float = DELTA,
    *,
    jobs: int = 1,
    rules: Rules | None = None,
    agents: Factories | None = None,
    client: "Client | None" = None,
) -> Certificate:
    r"""Give an interval for an agent's Bayes regret that is proved, at any number of runs.

    The regret :math:`R` of a run is summed over its tasks, and its mean is over all that the
    experiment draws anew. With :math:`L(Y) = (\tfrac\delta2 \prod_i Y_i)^{1/N}`, we have

    .. math:: L(R + a) - a \le \mathbb E R \le C - L\big((C - R)_+\big)
        + \frac{C}{p - 1} \Big(\frac{(1 - 1/p) K_p}{C}\Big)^p,

    where :math:`K_p` bounds the :math:`p`-norm of every agent's regret. The upper end therefore
    allows for runs too rare to have been seen, and needs thousands of runs to be close. Up to
    100 further samples choose :math:`a` and :math:`C`. Each run takes 8 bytes to keep.

    Parameters
    ----------
    experiment : Experiment
        Its runs are played. It may have any model, arms and shift, but no sweep.
    agent : str, optional
        Whose regret: one of the experiment's agents, a built-in one, or your own. The default
        is your own if you give one, or else the experiment's only agent, or else Meta-TSLB.
    delta : float
        The largest chance that the interval misses. Each end has half of it.
    jobs : int
        How many processes to use.
    rules, agents : dict, optional
        Your own rules and agents by name, as for `simulate`. They must carry nothing over
        from one run to another, since the runs are to be independent.
    client : dask.distributed.Client, optional
        A cluster to run on. The numbers do not depend on `jobs` or `client`.

    Returns
    -------
    Certificate
        It has `lower`, `mean` and `upper`.

    Raises
    ------
    ValueError
        If the proof does not cover the experiment, the agent is unknown, or `delta` is not
        between 0 and 1.
    RuntimeError
        If your own code fails, as in `simulate`.

    Examples
    --------
    >>> import metats as mt
    >>> standard = mt.Experiment.from_toml("paper/experiments/assumption-1.toml")
    >>> found = mt.certify(standard.replace(tasks=1, runs=2000), agent="MetaTSLB")
    >>> 0.8 * found.mean < found.lower < found.mean < found.upper < 2 * found.mean
    True
    """
    if not isinstance(experiment, Experiment):
        raise InputTypeError(
            f"experiment must be an Experiment, got {type(experiment).__name__}"
        )
    if not isinstance(delta, Real):
        raise InputTypeError(f"delta must be a number, got {type(delta).__name__}")
    if not 1e-300 <= delta < 1:
        raise InputError(f"delta must be between 0 and 1, such as 0.001; got {delta}")
    norms = moments.regret_norms(experiment)
    own = UserCode({} if rules is None else rules, {} if agents is None else agents)
    name = _chosen(experiment, agent, own)
    regrets = sample_regrets(experiment.replace(agents=[name]), own, jobs, client)
    return certificate_of(regrets, 0, name, norms, float(delta))
