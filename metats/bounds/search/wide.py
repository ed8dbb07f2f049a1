"""Search problems of every scale, with a few runs each.

A seed's witness depends on every draw made here, so new kinds of problem go in `families.py`.
"""

import numpy as np

from metats.bounds.bound import Bound, Keywords
from metats.bounds.measure import Report, holds_for_each_mean, hypotheses_of, set_up
from metats.bounds.search.screen import LEVEL, Counterexample, Tally, fresh_seed
from metats.bounds.settings import cone_arms, fixed_arms_experiment, rounded
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array

# Each is searched on a logarithmic scale. Covariances are in the paper's units.
RANGES = {
    "Sigma_star": (1e-14, 1e6),
    "Sigma_Q / Sigma_star": (1e-4, 1e10),
    "condition number": (1, 100),
    "v": (1e-3, 1e3),
    "n": (1, 2000),
    "m": (1, 100),
    "k": (2, 8),
    "arm length": (0.03, 1),
    "mean / its spread": (1e-3, 10),
    "delta": (1e-5, 0.3),
    "epsilon / task spread": (0.03, 30),
}
_ROUNDS_PER_RUN = 6000
_SCREEN_RUNS, _CONFIRM_RUNS, _CONFIRMATIONS = 32, 640, 5
_SCREEN_LEVEL = 0.999

SPANS = ", ".join(
    [
        f"d 1 to 3, fixed or cycling arms, m*n at most {_ROUNDS_PER_RUN}",
        *(f"{name} {low:g} to {high:g}" for name, (low, high) in RANGES.items()),
    ]
)


def _arms(shape: float, dim: int, count: int, rng: np.random.Generator) -> Array:
    if shape < 0.55:
        return cone_arms(dim, count - count % 2)
    if shape < 0.7:
        return np.vstack([np.eye(dim), np.zeros(dim)])
    vectors = rng.normal(size=(1 if shape < 0.85 else 3, count, dim))
    return vectors / np.linalg.norm(vectors, axis=-1).max()


def _scales(point: Array) -> dict[str, float]:
    return {
        name: rounded(low * (high / low) ** u)
        for (name, (low, high)), u in zip(RANGES.items(), point, strict=False)
    }


def _sizes(point: Array) -> Keywords:
    """The symbols that are known without making the experiment."""
    at, size = _scales(point), point[len(RANGES)]
    dim, n = 1 + int(size > 0.55) + int(size > 0.9), round(at["n"])
    m = min(round(at["m"]), _ROUNDS_PER_RUN // n)
    return {"d": dim, "n": n, "m": m, "v": at["v"], "delta": at["delta"], "q": min(n, 2 * dim)}


def _candidate(bound: Bound, point: Array) -> tuple[Experiment, Keywords]:
    """The problem at a point of the unit cube."""
    at, sizes, (shape, full_length) = _scales(point), _sizes(point), point[-2:]
    dim = sizes["d"]
    arms = _arms(shape, dim, round(at["k"]), np.random.default_rng(int(shape * 1000)))
    task = at["Sigma_star"] * np.geomspace(1, 1 / at["condition number"], dim)
    meta = at["Sigma_star"] * at["Sigma_Q / Sigma_star"]
    given_mu_star = holds_for_each_mean(bound)
    spread = at["v"] * np.sqrt(at["Sigma_star"] + (0 if given_mu_star else meta))
    mean = -rounded(at["mean / its spread"] * spread)  # against the arms and the offset
    experiment = fixed_arms_experiment(
        np.trunc(1e4 * arms * (1 if full_length > 0.4 else at["arm length"])) / 1e4,
        m=sizes["m"],
        n=sizes["n"],
        v=at["v"],
        Sigma_star=task,
        Sigma_Q=meta * (np.eye(dim) + 1) / 2,
        mu_Q=mean,
        mu_star=mean if given_mu_star else None,
    )
    epsilon = rounded(at["epsilon / task spread"] * at["v"] * np.sqrt(task[-1]))
    free = {"delta": at["delta"], "epsilon": epsilon, "q": sizes["q"]}
    wanted = bound.mentions | ({"epsilon"} if bound.quantity == "reward gap" else set())
    return experiment, {name: value for name, value in free.items() if name in wanted}


def _simulated(
    bound: Bound, experiment: Experiment, values: Keywords, runs: int, seed: int, level: float
) -> Report:
    trial = set_up(bound, experiment, values, {"runs": runs, "seed": seed})
    return trial if isinstance(trial, Report) else trial.simulated(level)


def search(bound: Bound, given: Keywords, instances: int, rng: np.random.Generator) -> Tally:
    """Half the instances are random, and the rest vary the most promising so far."""
    leaders: list[tuple[float, Array]] = []
    tally, threshold, hypotheses = Tally(), 1.2, hypotheses_of(bound)
    while tally.tried < instances and tally.drawn < 6 * instances:
        point = rng.random(len(RANGES) + 3)
        if tally.tried >= instances // 2 and leaders:
            parent = leaders[rng.integers(len(leaders))][1]
            nudged = (parent + rng.normal(0, 0.08, len(point))).clip(0, 1)
            point = np.where(rng.random(len(point)) < 0.15, point, nudged)
        seed = int(rng.integers(2**31))
        tally.drawn += 1
        # Only a shortcut, so it waits until a full check has seen the given values.
        if tally.refusal and hypotheses.evaluate(**_sizes(point) | given).failed:
            continue
        experiment, free = _candidate(bound, point)
        values = free | given
        report = _simulated(bound, experiment, values, _SCREEN_RUNS, seed, _SCREEN_LEVEL)
        if report.status == "does not apply":
            tally.refusal = report.summary
            continue
        tally.tried += 1
        leaders = sorted([*leaders, (report.ratio, point)], key=lambda x: -x[0])[:4]
        tally.closest = leaders[0][0]
        if report.ratio > threshold and tally.unconfirmed < _CONFIRMATIONS:
            report = _simulated(
                bound, experiment, values, _CONFIRM_RUNS, fresh_seed(rng), LEVEL
            )
            if report.status == "violated":
                tally.found = Counterexample(report, values)
                break
            tally.unconfirmed, threshold = tally.unconfirmed + 1, threshold * 1.2
    return tally
