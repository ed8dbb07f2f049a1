"""Families of small bandit problems, played by the simulator. They ignore every hypothesis."""

from functools import partial

import numpy as np

from metats.audit.family import Range
from metats.bounds.settings import cone_arms, fixed_arms_experiment
from metats.quantities.families.book import BookFamily, log_uniform
from metats.quantities.runs import Runs
from metats.support.arrays import Array

_SHAPES: list[object] = ["± axes", "axes and zero", "one axis a round", "± pairs", "scattered"]
_AGENTS: list[object] = ["OracleTS", "OracleTS", "MetaTSLB", "MetaTS", "AdaTS"]

# Differences of matrices leave noise where the true value is zero.
_family = partial(BookFamily, rounding=1e-10)


def _arms(rng: np.random.Generator, shape: str, d: int) -> Array:
    axes, sets = np.eye(d), rng.normal(size=(3, rng.integers(2, 5), d))
    sets /= np.linalg.norm(sets, axis=-1).max()
    return {
        "± axes": np.vstack([axes, -axes]),
        "axes and zero": np.vstack([axes, np.zeros(d)]),
        "one axis a round": np.stack([axes, -axes], axis=1),
        "± pairs": np.stack([sets[:, 0], -sets[:, 0]], axis=1),
        "scattered": sets,
        "fans": cone_arms(d, 4),
    }[shape]


def covariance(rng: np.random.Generator, d: int, condition: float) -> Array:
    rotation = np.linalg.qr(rng.normal(size=(d, d)))[0]
    return rotation * np.geomspace(1, 1 / condition, d) @ rotation.T


def _played(
    rng: np.random.Generator,
    *,
    d: int,
    n: int,
    arms: str,
    agent: str,
    v: float,
    Sigma: float,
    meta_ratio: float,
    condition: float,
    mean: float,
    offset: float,
    runs: int,
    m: int = 1,
    length: float = 1,
    forced: int = 0,
    is_offset: bool = True,
    truth: str = "drawn",
    nodes: int = 1,
    **values: float,
) -> Runs:
    """`mean` and `offset` are in prior deviations. A "paired" truth adds a second oracle."""
    direction = rng.normal(size=(2, d))
    centre, moved = v * np.sqrt(Sigma) * direction / np.linalg.norm(direction, axis=1)[:, None]
    options: dict[str, object] = {"rule": agent, "forced_rounds": forced}
    if is_offset:
        options["prior_offset"] = offset * moved
    tables = {"played": options} | (
        {"other": {"rule": "OracleTS"}} if truth == "paired" else {}
    )
    experiment = fixed_arms_experiment(
        length * _arms(rng, arms, d),
        m=m,
        n=n,
        v=v,
        Sigma_star=Sigma * covariance(rng, d, condition),
        Sigma_Q=Sigma * meta_ratio * covariance(rng, d, condition),
        mu_Q=mean * centre * (truth == "drawn"),
        mu_star=None if truth == "drawn" else mean * centre,
        runs=runs,
        seed=int(rng.integers(2**31)),
        agents=list(tables),
        agent=tables,
    )
    # A fact may hold these two, though they change no run.
    free = {"delta": log_uniform(rng, 0.05, 0.5), "z": log_uniform(rng, 0.01, 3)}
    return Runs(experiment, free | values, nodes)


_MILD: dict[str, Range] = {
    "d": (1, 3),
    "n": (1, 4),
    "arms": _SHAPES,
    "agent": _AGENTS,
    "v": (0.2, 5.0),
    "Sigma": (0.3, 3.0),
    "meta_ratio": (0.3, 3.0),
    "condition": (1.0, 3.0),
    "mean": (0.1, 1.5),
    "offset": (0.5, 3.0),
    "is_offset": [True, False, False],
}

ROUNDS = _family(
    "the first rounds of problems with d ≤ 3 and up to six arms, by quadrature",
    partial(_played, runs=4, nodes=512),
    _MILD
    | {"n": (1, 3), "Sigma": (0.01, 100.0), "mean": (0.01, 6.0), "offset": (0.03, 8.0)}
    | {"z": (0.003, 3.0)},
    climbs=40,
    tolerance=0.01,
)
PATHS = _family(
    "every round of runs with d ≤ 3, m ≤ 8 and n ≤ 24, whose covariances span six decades",
    partial(_played, runs=8),
    _MILD
    | {"m": (1, 8), "n": (1, 24), "Sigma": (1e-3, 1e3), "meta_ratio": (1e-2, 1e2)}
    | {"condition": (1.0, 10.0), "mean": (0.01, 6.0), "length": [1, 1, 1, 0.2, 3]}
    | {"forced": [0, 0, 1, 3], "theta / theta_max": [1, 1, 1, 4]},
    draws=160,
    climbs=20,
    tolerance=1e-6,
)
AVERAGES = _family(
    "means over 1,000 runs of small problems, with μ\\* drawn from the meta-prior",
    partial(_played, runs=1000, nodes=2),
    _MILD
    | {"m": (2, 3), "forced": [0, 0, 1], "delta": (0.05, 0.3), "mean": (0.1, 3.0)}
    | {"agent": ["OracleTS", "TS", "MetaTSLB", "MetaTS", "AdaTS"], "z": (0.01, 0.3)},
    draws=20,
    simulated=True,
)
GIVEN = _family(
    "means over 1,000 runs of one task, with μ\\* and the prior fixed",
    partial(_played, runs=1000, nodes=2, truth="fixed"),
    _MILD
    | {"agent": ["OracleTS", "MetaTSLB", "AdaTS"], "forced": [0, 0, 1], "mean": (0.3, 3.0)},
    draws=12,
    simulated=True,
)
PAIRS = _family(
    "means over 1,000 runs of one task, played from two priors",
    partial(_played, runs=1000, truth="paired"),
    _MILD
    | {
        "agent": ["OracleTS", "AdaTS"],
        "is_offset": [True],
        "mean": (1.0, 3.0),
        "forced": [0, 0, 2],
        "offset": (0.05, 3.0),
    },
    draws=9,
    simulated=True,
)

_EXPLORING: dict[str, Range] = _MILD | {
    "arms": [*_SHAPES, "fans", "one axis a round"],
    "agent": ["OracleTS", "MetaTSLB", "MetaTSLB", "MetaTS", "AdaTS"],
}

CEILINGS = _family(
    "every round of runs with d ≤ 3, m ≤ 4 and n ≤ 40, on arms that include narrow fans",
    partial(_played, runs=8),
    _EXPLORING
    | {"m": (1, 4), "n": (1, 40), "Sigma": (1e-3, 1e3), "meta_ratio": (1e-2, 1e2)}
    | {"condition": (1.0, 10.0), "length": [1, 0.2, 3], "opening share": (0.1, 1.0)},
    draws=60,
    climbs=15,
    tolerance=1e-6,
)
MEANS = _family(
    "means over 2,000 runs of small problems, with contexts of several lengths",
    partial(_played, runs=2000, nodes=4),
    _EXPLORING
    | {
        "d": [1, 1, 2, 3],
        "m": (1, 3),
        "n": (1, 3),
        "meta_ratio": (0.03, 3.0),
        "mean": [0, 0, 0.5, 2],
        "length": [1, 1, 1, 6],
        "forced": [0, 0, 0, 1],
        "opening share": (0.3, 1.0),
        "z": (0.01, 0.5),
        "theta / theta_max": [1, 1, 1, 8],
    },
    draws=24,
    tolerance=0.01,
    simulated=True,
)
FIRST_ROUNDS = _family(
    "the first rounds of problems with d ≤ 3 and up to six arms, by two quadratures",
    partial(_played, runs=4, nodes=512),
    _EXPLORING | {"n": (1, 3), "Sigma": (0.01, 100.0), "level": (0.003, 3.0)},
    draws=30,
    climbs=10,
    tolerance=0.03,
)
ANY_ROUNDS = _family(
    "the first rounds of up to three tasks, with contexts of several lengths, by quadrature",
    partial(_played, runs=4, nodes=512),
    _EXPLORING
    | {"m": (1, 3), "Sigma": (0.01, 100.0), "mean": (0.01, 6.0), "offset": (0.03, 8.0)}
    | {"length": [1, 1, 0.2, 3], "forced": [0, 0, 0, 1], "theta / theta_max": [1, 1, 4]},
    draws=150,
    tolerance=0.03,
)
ON_A_LINE = _family(
    "means over 500 runs of up to eight tasks with two opposite arms",
    partial(
        _played, runs=500, d=1, arms="± axes", condition=1, mean=0, offset=0, is_offset=False
    ),
    {"agent": ["OracleTS", "MetaTSLB"], "m": (4, 8), "n": (1, 6), "v": (0.2, 5.0)}
    | {"Sigma": (0.1, 3.0), "meta_ratio": [0.01, 30, 30], "length": [1, 1, 6]},
    draws=10,
    tolerance=0.01,
    simulated=True,
)
STUBBORN = _family(
    "means over 200 runs of one round, from a prior that may be sure of the wrong arm",
    partial(
        _played, runs=200, d=1, n=1, arms="± axes", agent="OracleTS", condition=1, offset=20
    ),
    {"v": (0.2, 5.0), "Sigma": (0.1, 3.0), "meta_ratio": (0.01, 1.0), "mean": (1.0, 4.0)},
    draws=6,
    tolerance=0.01,
    simulated=True,
)

_HIGH: dict[str, Range] = {
    name: _MILD[name] for name in ("v", "Sigma", "meta_ratio", "condition", "mean", "offset")
} | {"arms": ["one axis a round", "± axes"]}

HIGH_PATHS = _family(
    "every round of runs with d from 8 to 40, m ≤ 3 and n from 8 to 60",
    partial(_played, runs=1, is_offset=False),
    _HIGH
    | {"d": (8, 40), "m": (1, 3), "n": (8, 60), "Sigma": (1e-2, 1e4), "meta_ratio": (1e-2, 1e2)}
    | {"agent": ["OracleTS", "MetaTSLB", "MetaTS"], "opening share": (0.5, 1.0)},
    draws=16,
    climbs=0,
    tolerance=1e-6,
)
# With dozens of arms, one quadrature of U_t errs by more than this tolerance.
HIGH_MEANS = _family(
    "means over 400 runs of two tasks of two rounds, with two arms and d from 8 to 20",
    partial(_played, runs=400, m=2, n=2, is_offset=False),
    _HIGH
    | {"d": (8, 20), "arms": ["± pairs"], "agent": ["MetaTSLB", "MetaTS"], "z": (0.01, 0.03)},
    draws=4,
    tolerance=0.01,
    simulated=True,
)
HIGH_GIVEN = _family(
    "means over 400 runs of one round, with d from 8 to 40 and μ\\* fixed",
    partial(_played, runs=400, n=1, agent="OracleTS", truth="fixed"),
    _HIGH | {"d": (8, 40)},
    draws=3,
    simulated=True,
)


def _neglected(
    rng: np.random.Generator,
    arms: tuple[float, float],
    agent: str,
    m: int,
    n: int,
    pessimism: float,
    **rest: float,
) -> Runs:
    """`pessimism` is how many prior deviations μ_Q lies below zero."""
    experiment = fixed_arms_experiment(
        np.transpose([arms]),
        m=m,
        n=n,
        v=rest["v"],
        Sigma_star=rest["Sigma"],
        Sigma_Q=rest["Sigma"] * rest["meta_ratio"],
        mu_Q=-pessimism * rest["v"] * np.sqrt(rest["Sigma"]),
        runs=1000,
        seed=int(rng.integers(2**31)),
        agents=[agent],
    )
    return Runs(experiment, {})


NEGLECTED = _family(
    "means over 1,000 runs in one dimension, with a pessimistic meta-prior",
    _neglected,
    {
        "arms": [(1, 0), (1, 0), (0.3, 0), (-1, 1)],
        "agent": ["MetaTSLB", "MetaTSLB", "MetaTS"],
        "m": (1, 2),
        "n": [1, 1, 3],
        "pessimism": [0.05, 2.5],
        "v": (0.2, 5.0),
        "Sigma": (0.01, 1.0),
        "meta_ratio": (30.0, 1000.0),
    },
    draws=16,
    simulated=True,
)
