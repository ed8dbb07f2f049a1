"""Search small instances for a counterexample to a bound."""

from dataclasses import dataclass

import numpy as np

from metats.bandit import validate
from metats.bandit.validate import Array
from metats.simulation.experiment import Experiment
from metats.theory.bound import Bound, Keywords, Number
from metats.theory.measure import Report, check_bound, holds_for_each_mean
from metats.theory.settings import cone_arms, fixed_arms_experiment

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
_LEVEL = 1 - 1e-5


@dataclass(frozen=True)
class Search:
    """What `falsify` found.

    Attributes
    ----------
    violated : bool
        Whether a violation was confirmed on fresh seeds.
    witness : str or None
        The text of an experiment file that shows it.
    values : dict
        The `delta`, `epsilon`, `q` and constants that go with the witness.
    evidence : str
        The confirming run, or the closest that the search came.
    searched : str
        What was tried.
    """

    violated: bool
    witness: str | None
    values: Keywords
    evidence: str
    searched: str


def _rounded(x: float | Array) -> Array:
    """Three digits, so that a witness is easy to read."""
    return np.vectorize(lambda y: float(f"{y:.3g}"))(x)


def _arms(shape: float, dim: int, count: int, rng: np.random.Generator) -> Array:
    if shape < 0.55:
        return cone_arms(dim, count - count % 2)
    if shape < 0.7:
        return np.vstack([np.eye(dim), np.zeros(dim)])
    vectors = rng.normal(size=(1 if shape < 0.85 else 3, count, dim))
    return vectors / np.linalg.norm(vectors, axis=-1).max()


def _candidate(bound: Bound, point: Array) -> tuple[Experiment, Keywords]:
    """The problem at a point of the unit cube."""
    at = {
        name: float(_rounded(low * (high / low) ** u))
        for (name, (low, high)), u in zip(RANGES.items(), point, strict=False)
    }
    size, shape, full_length = point[len(RANGES) :]
    dim, n = 1 + int(size > 0.55) + int(size > 0.9), round(at["n"])
    arms = _arms(shape, dim, round(at["k"]), np.random.default_rng(int(shape * 1000)))
    task = at["Sigma_star"] * np.geomspace(1, 1 / at["condition number"], dim)
    meta = at["Sigma_star"] * at["Sigma_Q / Sigma_star"]
    given_mu_star = holds_for_each_mean(bound)
    spread = at["v"] * np.sqrt(at["Sigma_star"] + (0 if given_mu_star else meta))
    mean = -_rounded(at["mean / its spread"] * spread)  # against the arms and the offset
    experiment = fixed_arms_experiment(
        np.trunc(1e4 * arms * (1 if full_length > 0.4 else at["arm length"])) / 1e4,
        m=min(round(at["m"]), _ROUNDS_PER_RUN // n),
        n=n,
        v=at["v"],
        Sigma_star=task,
        Sigma_Q=meta * (np.eye(dim) + 1) / 2,
        mu_Q=mean,
        mu_star=mean if given_mu_star else None,
    )
    epsilon = float(_rounded(at["epsilon / task spread"] * at["v"] * np.sqrt(task[-1])))
    free = {"delta": at["delta"], "epsilon": epsilon, "q": min(n, 2 * dim)}
    wanted = bound.mentions | ({"epsilon"} if bound.quantity == "reward gap" else set())
    return experiment, {name: value for name, value in free.items() if name in wanted}


def _witness(bound: Bound, report: Report, values: Keywords) -> str:
    given = " ".join(f"{name}={value}" for name, value in values.items()) or "no further values"
    return f"# A counterexample to {bound.name!r}, with {given}.\n{report.experiment.to_toml()}"


def falsify(
    bound: Bound, *, seed: int = 0, instances: int = 120, **constants: Number
) -> Search:
    """Look for an problem that meets the hypotheses of `bound` and violates it.

    Half the instances are random, and the rest vary the most promising so far. A candidate
    counts only if fresh seeds confirm it at 99.999% confidence, allowing for the bound's
    own failure probability. Finding nothing is not a proof.

    Parameters
    ----------
    bound : Bound
        What to attack.
    seed : int
        Makes the search repeatable.
    instances : int
        How many problems to screen.
    **constants
        New values for constants of the bound.

    Returns
    -------
    Search
        It has `violated`, and a `witness` that is the text of an experiment file.

    Raises
    ------
    ValueError
        If no problem that was drawn meets the hypotheses.

    Examples
    --------
    >>> import metats as mt
    >>> mt.falsify(mt.get_bound("lemma-2-repaired"), leading="1/10").violated
    True
    """
    if not isinstance(bound, Bound):
        raise TypeError(f"bound must be a Bound, got {type(bound).__name__}")
    rng = np.random.default_rng(validate.whole(seed, "seed"))
    instances, changed = validate.whole(instances, "instances", 1), bound.spelled(constants)
    leaders: list[tuple[float, Array]] = []
    tried = drawn = confirmations = 0
    threshold = 1.2

    def searched() -> str:
        ranges = ", ".join(
            f"{name} {low:g} to {high:g}" for name, (low, high) in RANGES.items()
        )
        return (
            f"{tried} instances that meet the hypotheses, of {drawn} drawn with seed {seed}: "
            f"d 1 to 3, fixed or cycling arms, m*n at most {_ROUNDS_PER_RUN}, {ranges}"
        )

    while tried < instances and drawn < 6 * instances:
        point = rng.random(len(RANGES) + 3)
        if tried >= instances // 2 and leaders:
            parent = leaders[rng.integers(len(leaders))][1]
            nudged = (parent + rng.normal(0, 0.08, len(point))).clip(0, 1)
            point = np.where(rng.random(len(point)) < 0.15, point, nudged)
        experiment, free = _candidate(bound, point)
        values, drawn = free | changed, drawn + 1
        screen = experiment.replace(runs=_SCREEN_RUNS, seed=int(rng.integers(2**31)))
        report = check_bound(bound, screen, **values)
        if report.status == "does not apply":
            continue
        tried += 1
        leaders = sorted([*leaders, (report.ratio, point)], key=lambda x: -x[0])[:4]
        if report.ratio > threshold and confirmations < _CONFIRMATIONS:
            fresh = experiment.replace(
                runs=_CONFIRM_RUNS, seed=2**31 + int(rng.integers(2**31))
            )
            confirmed = check_bound(bound, fresh, level=_LEVEL, **values)
            if confirmed.status == "violated":
                witness = _witness(bound, confirmed, values)
                return Search(True, witness, values, confirmed.summary, searched())
            confirmations, threshold = confirmations + 1, threshold * 1.2
    if not tried:
        raise ValueError(f"none of {drawn} instances met the hypotheses; {report.summary}")
    evidence = (
        f"none found; in screening, {bound.quantity} reached {leaders[0][0]:.2g} of the bound, "
        f"and {confirmations} candidates failed to confirm"
    )
    return Search(False, None, changed, evidence, searched())
