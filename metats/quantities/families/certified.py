"""Families that test the certified interval, and the library's code for it."""

import numpy as np
from scipy.special import comb

from metats.audit.family import Family
from metats.audit.sample import Values
from metats.bounds import interval, moments
from metats.bounds.interval import ORDERS
from metats.simulation.experiment import Experiment
from metats.simulation.world import World
from metats.support.arrays import Array

_RUNS = 1000


def _each(value: float) -> Array:
    """A value that all the runs share."""
    return np.full((1, 1, 1), value)


def _two_values(
    rng: np.random.Generator, count: int, chance: float, odds: float, rare: str, tuning: float
) -> Values:
    """A sample is 0 or 1, so the chance that a limit misses is a sum over the number of ones.

    The hard case is a value so rare that all the samples miss it with about this chance.
    """
    usual = min(odds * chance, 0.99) ** (1 / count)
    mean = usual if rare == "zero" else 1 - usual
    ones = np.arange(count + 1)
    weights = comb(count, ones) * mean**ones * (1 - mean) ** (count - ones)
    samples = [(np.arange(count) < k).astype(float) for k in ones]
    norms = mean ** (1 / ORDERS)
    products = np.array([interval.least_mean(x, chance) for x in samples])
    lowers = np.array([interval.lower_end(x, chance, tuning) for x in samples])
    uppers = np.array([interval.upper_end(x, norms, chance, tuning) for x in samples])
    return {
        "chance": chance,
        "product_misses": weights[products > mean].sum(),
        "end_misses": max(weights[lowers > mean].sum(), weights[uppers < mean].sum()),
    }


TWO_VALUES = Family(
    "samples that are 0 or 1, with exact chances",
    _two_values,
    {
        "count": (1, 40),
        "chance": (1e-4, 0.5),
        "odds": (0.3, 3.0),
        "rare": ["zero", "one"],
        "tuning": [0.0, 0.0, 0.1, 1.0],
    },
    draws=60,
    climbs=30,
)


def _one_large(rng: np.random.Generator, half_order: int, cap: float, size: float) -> Values:
    """One run in ten has a regret of `size` times the cap, and the others have none."""
    regrets = np.zeros((10, 1, 1))
    regrets[0] = size * cap
    return {"run_regret": regrets, "cap": _each(cap), "p": _each(2 * half_order)}


ONE_LARGE = Family(
    "regret that lies in one run of ten",
    _one_large,
    {"half_order": (1, 8), "cap": (0.01, 100.0), "size": (0.5, 4.0)},
    draws=40,
    climbs=20,
)


def _worst_agent(
    rng: np.random.Generator, kind: str, dim: int, count: int, scale: float, wide: str, p: int
) -> Values:
    """Every round pulls the worst arm. One of μ_Q, Q and Σ is far larger than the others."""
    axis = np.linalg.qr(rng.normal(size=(dim, 1))).Q[:, 0]
    kinds: dict[str, dict] = {
        "uniform": {"count": count, "low": scale, "high": 3 * scale},
        "sphere": {"count": count, "radius": scale},
        "gaussian": {"count": count, "sd": scale},
        "fixed": {"vectors": scale * np.outer(np.linspace(-1, 2, count), axis)},
    }
    sizes = {key: 9 if key == wide else 0.01 for key in ("mean", "meta", "task")}
    shape = np.outer(axis, axis) + 0.01 * np.eye(dim)
    model = {
        "dim": dim,
        "noise_sd": 0.7,
        "meta_mean": sizes["mean"] * axis,
        "meta_cov": sizes["meta"] * shape,
        "task_cov": sizes["task"] * shape,
    }
    tables = {"model": model, "arms": kinds[kind] | {"kind": kind}}
    top = {"runs": _RUNS, "tasks": 2, "rounds": 2, "seed": int(rng.integers(2**31))}
    experiment = Experiment.from_dict(top | tables)

    regrets = np.zeros(_RUNS)
    for task in World(experiment, range(_RUNS)).tasks():
        rewards = np.einsum("rtkd,rd->rtk", task.arms.vectors, task.mu)
        regrets += experiment.rounds * np.ptp(rewards, axis=2).mean(axis=1)
    ranges = np.ptp(task.arms.vectors[:, 0] @ axis, axis=1)
    place = ORDERS.tolist().index(p)
    all_rounds = experiment.tasks * experiment.rounds
    return {
        "p": _each(p),
        "run_regret": regrets.reshape(-1, 1, 1),
        "arm_range": ranges.reshape(-1, 1, 1),
        "regret_norm": _each(moments.regret_norms(experiment)[place]),
        "range_norm": _each(moments.range_norms(experiment)[place] / all_rounds),
    }


WORST_AGENT = Family(
    "an agent that always pulls the worst arm, in up to 30 dimensions",
    _worst_agent,
    {
        "kind": ["uniform", "sphere", "gaussian", "fixed"],
        "dim": (1, 30),
        "count": [2, 2, 3, 12],
        "scale": (0.01, 100.0),
        "wide": ["mean", "meta", "task"],
        "p": [2, 2, 4],
    },
    draws=36,
    tolerance=1e-6,
    simulated=True,
)
