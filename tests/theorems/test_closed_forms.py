"""The sharper bounds are on their side of closed forms, in any dimension and at any scale."""

import numpy as np
import pytest
from scipy import integrate, stats

import metats as mt
import metats.notebook as nb
from metats.bounds.quadrature.problem import Problem
from metats.theorems.numerical.ties import curvature_of

pdf = stats.norm.pdf


def covariance(rng, d, decades):
    """Its eigenvalues lie anywhere from 1 to 10^decades, along axes of its own."""
    rotation = np.linalg.qr(rng.normal(size=(d, d)))[0]
    return rotation * 10 ** rng.uniform(0, decades, d) @ rotation.T


def one_round(arms, task, meta, mean=0, seed=0):
    model = {"dim": np.shape(arms)[-1], "noise_sd": 0.7, "meta_mean": mean}
    model |= {"task_cov": task, "meta_cov": meta}
    tables = {"model": model, "arms": {"kind": "fixed", "vectors": arms}}
    return mt.Experiment.from_dict({"runs": 1, "tasks": 1, "rounds": 1, "seed": seed} | tables)


def oracles(experiment):
    return [mt.bound_on(x, experiment, agent="OracleTS") for x in ("lower", "second-order")]


def on_a_line(gap, task, meta):
    """The least regret and Thompson sampling's, if two arms differ by N(gap, task + meta)."""

    def worth(variance):
        z = abs(gap) / np.sqrt(variance)
        return np.sqrt(variance) * (pdf(z) - z * stats.norm.sf(z))

    sampling = task * pdf(gap, scale=np.sqrt(task + meta))
    is_cancelled = task < 1e-5 * meta
    return sampling / 2 if is_cancelled else worth(task + meta) - worth(meta), sampling


@pytest.mark.parametrize("seed", range(12))
def test_arms_on_a_line_meet_both_closed_forms(seed):
    rng = np.random.default_rng(seed)
    d = [1, 2, 5, 30][seed % 4]
    task, meta = (covariance(rng, d, rng.choice([1, 10])) for _ in range(2))
    apart = rng.normal(size=d) * 10 ** rng.uniform(-5, 5)
    variances = [apart @ x @ apart for x in (task, meta)]
    gap = [0, 1, 4.5, 9][rng.integers(4)] * np.sqrt(sum(variances))
    # Arms between the ends, and repeats of the ends, change nothing.
    places = [[0, 1], [0, 0.5, 1], [1, 0, 0.3, 1, 0]][seed % 3]
    arms = np.outer(places, apart) + abs(apart).max() * rng.normal(size=d)
    low, high = oracles(one_round(arms, task, meta, gap * apart / (apart @ apart), seed))
    least, regret = on_a_line(gap, *variances)
    assert abs(low.value - least) < 2 * low.error + 1e-3 * least < 0.05 * least
    assert regret <= high.total.high * 1.001 < 1.02 * regret


@pytest.mark.parametrize("seed", range(6))
def test_the_corners_of_a_box_cost_what_its_edges_do(seed):
    """Each edge is a choice of its own, and they differ in scale and in how rarely they tie."""
    rng = np.random.default_rng(seed)
    d = [3, 30][seed % 2]
    edges = 10 ** rng.uniform(-3, 3, 3)
    task, meta = 10 ** rng.uniform(0, 10, (2, d))
    mean = np.sqrt(task + meta) * rng.choice([0, 1, 3.3, 6], d)
    arms = np.pad(np.array(list(np.ndindex(2, 2, 2))) * edges, [(0, 0), (0, d - 3)])
    turn = np.linalg.qr(rng.normal(size=(d, d)))[0]
    low, high = oracles(
        one_round(arms @ turn, turn.T * task @ turn, turn.T * meta @ turn, mean @ turn, seed)
    )
    least, regret = sum(
        np.array(on_a_line(x * mean[i], x**2 * task[i], x**2 * meta[i]))
        for i, x in enumerate(edges)
    )
    assert 0.9 * least < low.value < least + 2 * low.error + 1e-3 * least
    assert regret <= high.total.high * 1.001 < 1.1 * regret


@pytest.mark.parametrize(("d", "scale"), [(3, 1e-10), (30, 1e10)])
def test_independent_arms_cost_the_mean_of_their_maximum(d, scale):
    best = integrate.quad(lambda x: d * x * pdf(x) * stats.norm.cdf(x) ** (d - 1), -9, 9)[0]
    low, high = oracles(one_round(np.eye(d), 3 * scale, scale))
    assert abs(low.value - best * np.sqrt(scale)) < 2 * low.error < 0.15 * low.value
    assert 1.5 * best * np.sqrt(scale) < high.total.high < 1.7 * best * np.sqrt(scale)


@pytest.mark.parametrize("behind", [2, 4, 6])
def test_a_tie_of_two_arms_that_seldom_lead_is_not_missed(behind):
    """The arms (1, ±1) trail the arm 0, and nearly all the regret comes from their own tie."""
    arms, mean = [[0, 0], [1, 1], [1, -1]], [-behind * 1e5, 0]
    high = mt.bound_on("second-order", one_round(arms, 1, [1e10, 1], mean), agent="OracleTS")
    regret = stats.norm.sf(behind) * on_a_line(0, 4, 4)[1]
    if high.value is None:  # the nodes found the tie, but too seldom to say how often
        assert behind == 4 and "so rare" in high.why_not
    else:
        assert regret < high.total.high < 4 * regret


def test_a_thin_tie_is_allowed_for():
    """The arms (0, ±1) lead only while μ₁ is within about 1 of 0, which no node finds."""
    arms = [[0, 1], [0, -1], [1, 0], [-1, 0]]
    task, meta = [1e-6, 1], [1e12, 1e-6]
    curvature = curvature_of(Problem(one_round(arms, task, meta), 0))
    regret = 2 * np.sqrt(2 / np.pi) * pdf(0, scale=1e6) * 2 * pdf(0)
    assert regret < curvature.ceiling[0, 1, 1]


@pytest.mark.parametrize("wide", [1e2, 1e8])
def test_random_arms_that_seldom_tie(wide):
    """Two uniform arms differ by δ, whose coordinates have triangular laws."""
    x = (np.arange(200)[:, None] + 0.5) / 200
    y = np.geomspace(1e-12, 1, 2000)
    costs = (x**2 + y**2) * pdf(0, scale=np.sqrt(2 * x**2 + (1 + wide) * y**2))
    regret = np.trapezoid((4 * (1 - x) * (1 - y) * costs).mean(axis=0), y)
    model = {"dim": 2, "noise_sd": 1, "meta_cov": [1, wide], "task_cov": 1}
    low, high = oracles(
        mt.Experiment.from_dict(
            {"runs": 1, "tasks": 1, "rounds": 1, "model": model, "arms": {"count": 2}}
        )
    )
    assert 0.3 * regret < low.value < 0.7 * regret
    assert regret < high.total.high < 10 * regret


def test_a_value_that_a_few_draws_decide_is_refused():
    """With random covariances, a tie this far away comes almost wholly from the widest."""
    far = one_round([[1, 0], [-1, 0]], "random", "random", mean=30)
    for found in oracles(far):
        assert found.value is None and "so rare" in found.why_not


def test_a_covariance_that_rounding_blurs_is_refused():
    blurred = [[1, 1 - 2e-14], [1 - 2e-14, 1]]
    experiment = nb.fixed_arms_experiment([[1, -1], [0, 0]], m=1, n=1, v=1, Sigma_star=blurred)
    for found in oracles(experiment):
        assert found.value is None and "singular" in found.why_not
