"""Runs that each draw their own contexts, which the bounds know only by their law."""

from functools import partial

import numpy as np

from metats.audit.family import Range
from metats.bandit.gaussian_model import GaussianModel
from metats.bounds.settings import gaussian_model
from metats.quantities.families.book import BookFamily
from metats.quantities.families.played import covariance
from metats.quantities.runs import Runs
from metats.simulation import probes
from metats.simulation.arms import ArmsTable
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.simulation.world import World
from metats.support.arrays import Array

SHAPES: list[object] = ["cube", "centred cube", "sphere"]
REDRAWS: list[object] = list(ArmsTable.words["redraw"])


def arms_table(shape: str, size: float, k: int, redraw: str) -> dict[str, object]:
    keys: dict[str, dict[str, object]] = {
        "cube": {"kind": "uniform", "low": 0, "high": size},
        "centred cube": {"kind": "uniform", "low": -size, "high": size},
        "sphere": {"kind": "sphere", "radius": size},
    }
    return keys[shape] | {"count": k, "redraw": redraw}


class _RandomRuns(Runs):
    """Its contexts are (run, task, round, arm, d)."""

    def _model_and_contexts(self) -> tuple[GaussianModel, Array]:
        model = gaussian_model(World(self.experiment, range(1))).at(0)
        return model, observe(self.experiment, {"contexts": probes.contexts})["contexts"]


def _played(
    rng: np.random.Generator,
    *,
    runs: int,
    arms: str,
    size: float,
    k: int,
    redraw: str,
    d: int,
    n: int,
    agent: str,
    v: float,
    signal: float,
    meta_ratio: float,
) -> Runs:
    """`signal` is about the prior variance of an arm's mean reward, over the noise's."""
    variance = signal * (v / size) ** 2
    model = {
        "dim": d,
        "noise_sd": v,
        "task_cov": variance * covariance(rng, d, 3),
        "meta_cov": variance * meta_ratio * covariance(rng, d, 3),
    }
    experiment = Experiment.from_dict(
        {"seed": int(rng.integers(2**31)), "runs": runs, "tasks": 2, "rounds": n}
        | {"agents": [agent], "arms": arms_table(arms, size, k, redraw), "model": model}
    )
    return _RandomRuns(experiment, {"opening share": 1})


_KNOBS: dict[str, Range] = {
    "arms": SHAPES,
    "k": (2, 4),
    "redraw": REDRAWS,
    "agent": ["OracleTS", "MetaTSLB", "MetaTS", "AdaTS"],
    "v": (0.2, 5.0),
    "meta_ratio": (0.1, 10.0),
}

RANDOM_PATHS = BookFamily(
    "every round on cubes and spheres of sizes 0.01 to 100, with d ≤ 12 and every redraw",
    partial(_played, runs=4),
    _KNOBS | {"size": (0.01, 100.0), "d": [1, 2, 2, 3, 12], "n": (4, 16), "signal": (0.1, 1e4)},
    draws=30,
    climbs=0,
    tolerance=1e-6,
    rounding=1e-10,
)
RANDOM_MEANS = BookFamily(
    "means over 2,000 runs on cubes and spheres of size 0.03 or 30, with every redraw",
    partial(_played, runs=2000, n=3),
    _KNOBS | {"size": [0.03, 30], "d": (1, 3), "signal": (0.3, 30.0)},
    draws=9,
    tolerance=0.03,
    simulated=True,
)
