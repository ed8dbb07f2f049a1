"""The quantities of the bound that looks ahead, on problems small enough to solve exactly.

The best plan is found on a grid, from the dense formulas. That shares no code with the trees.
"""

from functools import partial

import numpy as np
import sympy as sp
from numpy.linalg import cholesky, inv

from metats.bounds.settings import fixed_arms_experiment
from metats.notation.quantity import BY_TASK, FIXED, TASK, shorthand
from metats.notation.symbols import t
from metats.quantities.best_arm import normal_nodes
from metats.quantities.families.book import BookFamily
from metats.quantities.of_the_observer import observers_precision
from metats.quantities.runs import Runs
from metats.support.arrays import Array
from metats.theorems.numerical.ingredients import problem_of
from metats.theorems.numerical.look_ahead import planned_regret
from metats.theorems.numerical.lower import observers_priors

_GRID = np.linspace(-4.2, 4.2, 28)
_WEIGHTS = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()


@Runs.quantity("T", "the number of rounds that a plan looks ahead", FIXED)
def plan_depth(runs: Runs) -> int:
    return min(runs.n, int(runs.given.get("depth", 2)))


past_plan = shorthand(
    "past_plan",
    r"\mathbf 1_{t>T}",
    "whether a round comes after the plan",
    sp.Piecewise((1, t > plan_depth), (0, True)),
)


@Runs.quantity(r"L_s^{\le T}", "the regret in a task's first $T$ rounds", BY_TASK)
def first_loss(runs: Runs) -> Array:
    mu = runs.seen["mu"]
    lost = np.matvec(runs.contexts, mu).max(axis=-1) - np.vecdot(runs.pulled, mu)
    return lost[..., : runs[plan_depth]].sum(axis=-1, keepdims=True).clip(0)


def _best_plan(sets: Array, means: Array, cov: Array, v: float) -> Array:
    """Its mean reward from each of the posterior means, as (…, d), by backward induction."""
    values = []
    for arm in sets[0]:
        value = means @ arm
        if len(sets) > 1:
            u = cov @ arm / np.sqrt(v**2 + arm @ cov @ arm)
            moved = means[..., None, :] + np.outer(_GRID, u)
            value += _best_plan(sets[1:], moved, cov - np.outer(u, u), v) @ _WEIGHTS
        values.append(value)
    return np.maximum.reduce(values)


@Runs.quantity(r"U_s^{\le T}", "what the best plan loses in those rounds", frozenset({TASK}))
def planned_loss(runs: Runs) -> Array:
    sets = runs.contexts[: runs[plan_depth]]
    mean = runs.model.meta_mean
    marginal = runs.model.task_cov + runs.model.meta_cov
    nodes = normal_nodes(runs.d)
    best = (sets @ (mean + nodes @ cholesky(marginal).T).T).max(axis=1).mean(axis=1).sum()
    losses = []
    for cov in inv(runs.once(observers_precision)[0, :, 0]):
        told = cholesky(marginal - cov + 1e-12 * marginal)
        earned = _best_plan(sets, mean + nodes @ told.T, cov, runs.v)
        losses.append(best - earned.mean())
    return np.reshape(losses, (1, -1, 1))


@Runs.quantity(r"\hat U_s^{\le T}", "its estimate from one sampled tree", BY_TASK, real=True)
def tree_loss(runs: Runs) -> Array:
    problem = runs.once(problem_of)
    count = runs.experiment.runs
    priors = np.tile(observers_priors(problem, runs.agent, np.arange(runs.m)), (count, 1, 1))
    found = planned_regret(problem, priors, runs[plan_depth], 1, problem.rng("trees"))
    return found.reshape(count, -1, 1)


def _played(
    rng: np.random.Generator,
    *,
    arms: str,
    agent: str,
    policy: str,
    depth: int,
    m: int,
    v: float,
    Sigma: float,
    mean: float,
) -> Runs:
    sets = rng.normal(size=(3, 3, 2))
    roots = rng.normal(size=(2, 2, 2))
    task, meta = Sigma * (roots @ roots.mT / 2 + 0.2 * np.eye(2))
    experiment = fixed_arms_experiment(
        {"three": sets, "two": sets[:, :2], "opposite": sets[:, :1] * [[1], [-1]]}[arms],
        m=m,
        n=4,
        v=v,
        Sigma_star=task,
        Sigma_Q=meta,
        mu_Q=mean * v * np.sqrt(Sigma) * rng.normal(size=2),
        runs=3000,
        seed=int(rng.integers(2**31)),
        agents=["played"],
        agent={"played": {"rule": agent, "policy": policy}},
    )
    return Runs(experiment, {"depth": depth})


PLANS = BookFamily(
    "means over 3,000 runs with d = 2 and up to three arms, against the best plan on a grid",
    partial(_played, m=2),
    {
        "arms": ["three", "two", "opposite"],
        "agent": ["AdaTS", "AdaTS", "MetaTSLB", "OracleTS"],
        "policy": ["greedy", "greedy", "ucb"],
        "depth": [2, 3],
        "v": (0.2, 5.0),
        "Sigma": (0.3, 30.0),
        "mean": [0, 0.5],
    },
    draws=8,
    tolerance=0.02,
    simulated=True,
)
