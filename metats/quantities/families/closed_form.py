"""Families that are too large to simulate, but simple enough to compute directly."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, chndtrix, log_ndtr, ndtr, ndtri

from metats.quantities.families.book import BookFamily
from metats.support.arrays import Array

Table = dict[str, ArrayLike]

_GRID = np.linspace(-9, 9, 1801)
_WEIGHTS = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()  # of a standard normal


def _orthogonal_arms(
    rng: np.random.Generator, k: int, v: float, width: float, z: float
) -> Table:
    """With a zero mean, T_I is the mean of the largest of k independent normals."""
    # Its quantile at Φ(x) is Φ⁻¹(Φ(x)^(1/k)), written so as to keep its digits for any k.
    largest = -ndtri(-np.expm1(log_ndtr(_GRID) / float(k))) @ _WEIGHTS
    widths = {"widest": width, "mean_width": width, "mean_square_width": width**2}
    sizes = {"k": k, "d": k, "v": v, "z": z, "level": z, "lambda_min": width**-2, "b_max": 1}
    means = dict.fromkeys(["T_I", "prior_noise"], v * width * largest)
    return {"all_widths": k * width, **means, **widths, **sizes}


MANY_ARMS = BookFamily(
    "up to a million orthogonal arms with a zero mean, by quadrature",
    _orthogonal_arms,
    {"k": (2, 10**6), "v": (0.2, 5.0), "width": (0.1, 10.0), "z": (0.3, 6.0)},
)
COUNTLESS_ARMS = BookFamily(
    "from a million to 10¹⁰⁰ orthogonal arms with a zero mean, by quadrature",
    _orthogonal_arms,
    {"k": (10**6, 10**100), "v": (0.2, 5.0), "width": (0.1, 10.0), "z": (5.0, 25.0)},
    draws=20,
    climbs=5,
)


def _late_round(
    rng: np.random.Generator, t: int, v: float, Sigma: float, meta_ratio: float, length: float
) -> Table:
    """Arms ±`length` in a first task, where every pull teaches the same.

    The best reward is length · |μ|, and the observer's is length · |ν₊|. Both μ and ν₊ are
    centred normals, and their variances differ by the posterior's.
    """
    prior = v**2 * Sigma * (1 + meta_ratio)
    posterior = 1 / (1 / prior + (t - 1) * length**2 / v**2)
    known = (t - 1) * length**2 / v**2 * prior * posterior
    size = length * np.sqrt(2 / np.pi)
    lost = size * posterior / (np.sqrt(prior) + np.sqrt(known))  # √prior − √known, stably
    model = {"lambda_min": 1 / Sigma, "lambda_max": 1 / Sigma, "lambda_Q": Sigma * meta_ratio}
    arms = {"b_max": length, "separation": 2 * length}
    means = {"least_loss": lost, "marginal_noise": size * np.sqrt(prior)}
    return {"t": t, "v": v, "mu_Q_norm": 0, **model, **arms, **means}


LATE_ROUNDS = BookFamily(
    "any round up to the 10¹²th with two opposite arms, in closed form",
    _late_round,
    {"t": (1, 10**12), "v": (0.2, 5.0), "Sigma": (1e-3, 1e3), "meta_ratio": (1e-6, 1e2)}
    | {"length": [1, 1, 0.2, 3]},
    draws=40,
    climbs=10,
)


def _indices(
    rng: np.random.Generator, m: float, n: float, d: float, spread: float, **scales: float
) -> Table:
    indices = {"t": np.arange(1, n + 1), "s": np.arange(1, m + 1)[:, None]}
    sizes = {"m": m, "n": n, "d": d, "lambda_max": spread * scales["lambda_min"]}
    return {**scales, **indices, **sizes}


SUMS = BookFamily(
    "sums of up to 5,000 terms, added directly",
    _indices,
    {"m": (1, 5000), "n": (1, 5000), "d": (1, 5), "spread": (1.0, 30.0), "g": [0, 0.1, 10, 1e4]}
    | {"lambda_min": (0.01, 100.0), "lambda_Q": (1e-4, 1e3), "theta": (1e-3, 1e2)},
)


def _inputs(rng: np.random.Generator, **values: float) -> Table:
    """Any values that the inputs can have together."""
    found = _indices(rng, **{name: x for name, x in values.items() if name != "slack"})
    return {**found, "theta_max": values["theta"] * values["slack"]}


INPUT_VALUES = BookFamily(
    "values of all the inputs over many decades",
    _inputs,
    {"m": (1, 300), "n": (1, 3000), "k": (1, 10**4), "d": (1, 1000), "q": [0, 0, 1, 100]}
    | dict.fromkeys(["v", "lambda_min", "lambda_Q", "theta"], (1e-4, 1e4))
    | {
        name: [0, 1e-3, 1, 1e3]
        for name in ("g", "epsilon", "b_max", "mu_Q_norm", "mu_star_norm", "z")
    }
    | {"spread": (1.0, 1e4), "delta": (1e-12, 2.0), "slack": [0.1, 1, 10], "alpha": [0, 1, 2]},
    draws=200,
)


def _isotropic(
    rng: np.random.Generator, d: int, m: int, delta: float, worth: float, a: float, agent: str
) -> Table:
    """E[X_s | μ*] when μ* is at its quantile, Σ* = I, Σ_Q = aI and each task adds `worth` I.

    In units of Σ_Q the meta-posterior has variance p. Given μ*, its mean errs by p(μ_Q − μ*)
    with variance p − p², and Meta-TS's draw adds p.
    """
    s, draws = np.arange(1, m + 1)[:, None], int(agent == "MetaTS")
    p = 1 / (1 + (s - 1) * worth * a)
    rounds = {"n": 2, "theta": 1 / (4 * (1 - worth)), "lambda_max": 1, "lambda_Q": a}
    sizes = {"d": d, "m": m, "s": s, "delta": delta, "agent": agent, "alpha": 1 + draws}
    chi_square = p * chdtri(d, delta) + d * (1 - p + draws)
    return {"chi_square": chi_square[None], "epsilon": 0, **rounds, **sizes}


ISOTROPIC = BookFamily(
    "isotropic models with d ≤ 2,000 and δ ≥ 10⁻¹⁰⁰, at the exact quantile of μ\\*",
    _isotropic,
    {"d": (1, 2000), "m": (1, 50), "delta": (1e-100, 0.9), "worth": (1e-3, 0.99)}
    | {"a": (0.01, 100.0), "agent": ["MetaTSLB", "MetaTS"]},
)


def _quantile(rng: np.random.Generator, d: int, delta: float, agent: str) -> Table:
    terms = 1 + (agent == "MetaTS")  # independent normal vectors in the error
    sizes = {"d": d, "delta": delta, "agent": agent, "alpha": terms}
    return {"chi_square": terms * chdtri(d, delta), "epsilon": 0, **sizes}


TAILS = BookFamily(
    "exact χ² quantiles, for d ≤ 2,000 and δ ≥ 10⁻¹⁰⁰",
    _quantile,
    {"d": (1, 2000), "delta": (1e-100, 0.9), "agent": ["MetaTSLB", "MetaTS"]},
)


def _late_task(
    rng: np.random.Generator, d: int, agent: str, offset: float, **scales: float
) -> Table:
    """`offset` moves the prior mean by that many of its own deviations."""
    slices = chndtrix((np.arange(1000) + 0.5) / 1000, d, offset**2) * (1 + (agent == "MetaTS"))
    tasks_a_sight = 1 + scales["lambda_max"] / scales["g"]
    tasks = np.arange(np.floor(d * tasks_a_sight), (d + 3) * tasks_a_sight + 2)
    sizes: Table = {"d": d, "agent": agent, "s": tasks[:, None], "epsilon": offset}
    return {"chi_square": slices[:, None, None], **sizes, **scales}


LATE_TASKS = BookFamily(
    "every task around the first s₀, with d ≤ 30, by quadrature over χ²",
    _late_task,
    {"d": (1, 30), "agent": ["MetaTSLB", "MetaTSLB", "MetaTS"], "offset": [0, 0, 0, 4]}
    | {"g": (0.3, 100.0), "lambda_max": (0.3, 3.0), "lambda_Q": (0.1, 1000.0)},
    draws=30,
    climbs=10,
)


def _parameters(rng: np.random.Generator, d: int, v: float, **scales: float) -> Table:
    def normal(variance: float) -> Array:
        return v * np.sqrt(variance) * rng.normal(size=(2000, 1, 1, d))

    mu = (
        scales["mu_Q_norm"] / np.sqrt(d)
        + normal(scales["lambda_Q"])
        + normal(1 / scales["lambda_min"])
    )
    return {"mu_norm": np.linalg.norm(mu, axis=-1), "d": d, "v": v, **scales}


PARAMETERS = BookFamily(
    "2,000 draws of μ from isotropic models with d ≤ 20",
    _parameters,
    {"d": (1, 20), "v": (0.2, 5.0), "mu_Q_norm": (0.01, 100.0)}
    | {"lambda_Q": (0.01, 100.0), "lambda_min": (0.01, 100.0)},
    draws=30,
    simulated=True,
)


def _two_means(
    rng: np.random.Generator, n: int, arms: str, mean: float, apart: float, **scales: float
) -> Table:
    """One dimension, with prior deviation 1 and two prior means that lie `apart`."""
    mu, before = (mean + _GRID)[:, None], np.arange(n)
    if arms == "±1":  # the means straddle zero, and the precision grows whatever is pulled
        seen = before / scales["precision"]
        hopeful, doubtful = (
            ndtr((x + seen * mu) / np.sqrt(1 + 2 * seen)) for x in (apart / 2, -apart / 2)
        )
        gaps, squares = 2 * mu * (hopeful - doubtful), apart**2 / (1 + seen)
    else:  # arms 1 and 0 without noise: one pull of arm 1 reveals μ, and ends the difference
        first = ndtr(-scales["pessimism"] - np.array([0, apart]))
        waiting = (1 - first[:, None]) ** before
        earned = waiting[..., None] * first[:, None, None] * mu.T + (
            1 - waiting[..., None]
        ) * mu.T.clip(0)
        gaps, squares = (earned[0] - earned[1]).T, apart**2 * waiting[1]
    means = {"gap": _WEIGHTS @ gaps.sum(axis=1), "mu_norm": np.sqrt(_WEIGHTS @ mu[:, 0] ** 2)}
    divergence = squares.cumsum().reshape(1, 1, n) / 2
    return {"divergence": divergence, "n": n, "agent": "OracleTS", "q": 0, **means}


TWO_MEANS = BookFamily(
    "arms ±1, and arms 1 and 0 without noise, for up to 100 rounds, by quadrature",
    _two_means,
    {"n": (1, 100), "arms": ["±1", "1 and 0"], "mean": (0.3, 30.0), "apart": (0.03, 3.0)}
    | {"precision": (0.1, 1e4), "pessimism": (0.1, 3.0)},
    draws=40,
    climbs=20,
)


def _two_signs(
    rng: np.random.Generator, z: float, shift: float, width: float, aim: float
) -> Table:
    """Arms ±1 and one posterior. `aim` = 1 puts its mean 1 + z shifts short of the tie."""
    centre = -aim * (1 + z) * shift

    def first_term(mean: float) -> float:
        fine = np.linspace(-mean, 12 - min(mean, 0), 4001)  # where the draw is positive
        return (
            2 * width * np.trapezoid(fine * np.exp(-(fine**2) / 2), fine) / np.sqrt(2 * np.pi)
        )

    means = {
        "T_0": first_term(centre),
        "T_I": first_term(centre + shift),
        "noise": first_term(0),
    }
    return {"z": z, "shift": shift, **means}


TWO_SIGNS = BookFamily(
    "one round with arms ±1, by quadrature",
    _two_signs,
    {"z": (0.05, 2.0), "shift": (0.1, 1.5), "width": (0.01, 100.0), "aim": [1, 1, 0.5, 0]},
    draws=40,
    climbs=10,
    tolerance=1e-3,
)


@cache
def _chi_square_slices(d: int) -> Array:
    return chdtri(d, (np.arange(20_000) + 0.5) / 20_000)[:, None, None]


def _one_error(rng: np.random.Generator, d: int, agent: str, tilt: float, z: float) -> Table:
    """The first round of an isotropic model, where D² is a multiple of χ²."""
    draws = 1 + (agent == "MetaTS")
    slices = draws * _chi_square_slices(d)
    ratio = tilt / (z * (1 + z) * draws * d)
    sizes: Table = {"d": d, "agent": agent, "alpha": draws, "epsilon": 0, "drift": ratio * d}
    return {"shift": np.sqrt(ratio * slices), "chi_square": slices, "z": z, **sizes}


ONE_ERROR = BookFamily(
    "the first round of isotropic models, by quadrature over χ²",
    _one_error,
    {"d": (1, 4), "agent": ["MetaTSLB", "MetaTS"], "tilt": (0.1, 0.9), "z": (0.03, 3.0)},
    draws=30,
    climbs=5,
    tolerance=1e-3,
)


def _scalars(rng: np.random.Generator, **scales: float) -> Table:
    return {**scales, "lambda_max": scales["lambda_min"], "n": 2, "s": 1}


SCALARS = BookFamily(
    "values of the symbols over many decades",
    _scalars,
    {"t": (1, 10**6), "d": (1, 30), "lambda_min": (0.01, 100.0), "lambda_Q": (1e-6, 1e6)}
    | {"theta": (1e-3, 1e2), "prior_noise": (0.01, 100.0)},
    draws=300,
)


def _first_pull(rng: np.random.Generator, pessimism: float, **sizes: float) -> Table:
    """The chance that a draw from a prior `pessimism` deviations below zero is positive."""
    mean = -pessimism * sizes["v"] / np.sqrt(sizes["lambda_max"])
    return {"first_try": ndtr(-pessimism), "mu_Q": mean, **sizes}


FIRST_PULL = BookFamily(
    "exact normal tails",
    _first_pull,
    {
        "pessimism": (0.01, 6.0),
        "m": (1, 20),
        "n": (1, 20),
        "v": (0.2, 5.0),
        "lambda_max": (0.1, 100.0),
    },
)
