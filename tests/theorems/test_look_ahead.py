"""The lower bound that looks ahead, against plans that are known in closed form."""

import numpy as np
import pytest
from scipy import stats

import metats as mt
import metats.notebook as nb
from metats.bounds.quadrature.problem import Problem
from metats.support.estimates import estimate
from metats.theorems.numerical import lower
from metats.theorems.numerical.look_ahead import depth_of, planned_regret


def trees(experiment, depth, count):
    problem = Problem(experiment, 0)
    priors = problem.informed_cov(np.zeros(count, int))
    return estimate(planned_regret(problem, priors, depth, 1, np.random.default_rng(0)), 0.999)


@pytest.mark.parametrize("scale", [1e-10, 1, 1e10])
def test_with_opposite_arms_no_plan_changes_what_is_learnt(scale):
    """Greedy is then best, and earns the mean size of the posterior mean of b·μ."""
    arms, v = np.random.default_rng(1).normal(size=(4, 3)), 0.6
    task = scale * np.array([[2, 1, 0], [1, 2, -1], [0, -1, 3]])
    meta = scale * np.diag([0.5, 3, 1])
    experiment = nb.fixed_arms_experiment(
        np.stack([arms, -arms], axis=1), m=1, n=4, v=v, Sigma_star=task, Sigma_Q=meta
    )
    cov = v**2 * arms @ (task + meta) @ arms.T
    known = [
        c[:t] @ np.linalg.solve(cov[:t, :t] + v**2 * np.eye(t), c[:t])
        for t, c in enumerate(cov)
    ]
    exact = np.sqrt(2 / np.pi) * (np.sqrt(cov.diagonal()) - np.sqrt(known)).sum()
    found = trees(experiment, 4, 1500)
    assert found.low < exact < 1.05 * found.high


@pytest.mark.parametrize("redraw", ["round", "always", "task"])
def test_the_trees_keep_the_arms_for_as_long_as_the_experiment_does(redraw):
    """Without noise a pull reveals μ along its arm, and the best plan knows the next arms."""
    model = {"dim": 8, "noise_sd": 1e-6, "task_cov": 2, "meta_cov": 2}
    arms = {"kind": "sphere", "count": 2, "redraw": redraw}
    experiment = mt.Experiment.from_dict(
        {"runs": 1, "tasks": 1, "rounds": 2, "model": model, "arms": arms}
    )
    first, second = np.random.default_rng(0).normal(size=(2, 2, 20_000, 8))
    first, second = (x / np.linalg.norm(x, axis=-1, keepdims=True) for x in (first, second))
    apart = first[0] - first[1] if redraw == "task" else second[0] - second[1]
    # A round is worth E|δ·μ|/2, and the second earns the part of that along the first pull.
    lost = 2 * np.linalg.norm(apart, axis=-1) - abs(np.vecdot(first, apart)).max(axis=0)
    found = trees(experiment, 2, 10_000)
    assert found.mean == pytest.approx(np.sqrt(2 / np.pi) * lost.mean(), rel=0.02)


def test_the_depth_comes_from_the_size_of_the_problem():
    figure = nb.Page().experiment("figure-2a")
    changes = [{}, {"rounds": 2}, {"arms.count": 300}, {"arms.count": 2}]
    assert [depth_of(Problem(figure.replace(x), 0)) for x in changes] == [3, 2, 1, 6]


def test_looking_ahead_is_used_only_where_it_raises_the_bound(monkeypatch):
    model = {"dim": 3, "noise_sd": 0.1, "task_cov": 1, "meta_cov": 2}
    sizes = {"runs": 1, "tasks": 2, "rounds": 5}
    basis = mt.Experiment.from_dict(sizes | {"model": model, "arms": {"kind": "basis"}})
    coin = nb.fixed_arms_experiment([[1], [-1]], m=2, n=5, v=2, Sigma_star=1)
    problems = [[Problem(x, 0, i) for i in range(8)] for x in (basis, coin)]
    deep = [lower.least_regret(x, "MetaTSLB").sum() for x in problems]
    monkeypatch.setattr(lower, "depth_of", lambda _: 1)
    plain = [lower.least_regret(x, "MetaTSLB").sum() for x in problems]
    assert deep[0] > 1.2 * plain[0]
    assert deep[1] == pytest.approx(plain[1], rel=1e-12)


def test_the_units_of_the_coordinates_do_not_change_the_trees():
    arms = np.random.default_rng(1).normal(size=(4, 3))
    task = np.array([[2, 1, 0], [1, 2, -1], [0, -1, 3]])
    meta = np.array([[60, 20, 20], [20, 40, 10], [20, 10, 20]])
    found = []
    for units in (np.ones(3), np.array([1, 1e-5, 1e5])):
        squares = np.outer(units, units)
        experiment = nb.fixed_arms_experiment(
            arms / units, m=4, n=2, v=0.4, Sigma_star=task * squares, Sigma_Q=meta * squares
        )
        problem = Problem(experiment, 0)
        priors = problem.informed_cov(np.arange(4))
        found.append(planned_regret(problem, priors, 2, 200, np.random.default_rng(0)))
    np.testing.assert_allclose(*found, rtol=1e-5)


def coin_regret(tasks, rounds, v, task_cov, meta_cov, mean=0.0):
    """By task, what the observer loses with arms ±1. Both teach alike, so greedy is best."""

    def beyond_favourite(variance):
        deviation = np.sqrt(variance.clip(1e-30))
        z = mean / deviation
        return 2 * deviation * (stats.norm.pdf(z) - z * stats.norm.sf(z))

    priors = task_cov + 1 / (1 / meta_cov + np.arange(tasks)[:, None] / task_cov)
    left = 1 / (1 / priors + np.arange(rounds) / v**2)
    marginal = np.full_like(left, task_cov + meta_cov)
    return (beyond_favourite(marginal) - beyond_favourite(marginal - left)).sum(axis=1)


def coin_problems(tasks, rounds, v, task_cov, meta_cov, mean=0.0, seed=0):
    model = {"dim": 1, "noise_sd": v, "task_cov": task_cov, "meta_cov": meta_cov}
    arms = {"kind": "fixed", "vectors": [[1], [-1]]}
    sizes = {"runs": 1, "tasks": tasks, "rounds": rounds, "seed": seed}
    tables = {"model": model | {"meta_mean": mean}, "arms": arms}
    experiment = mt.Experiment.from_dict(sizes | tables)
    return [Problem(experiment, 0, i) for i in range(8)]


def test_the_trees_and_the_later_rounds_count_each_round_of_each_task_once(monkeypatch):
    monkeypatch.setattr(lower, "_LEAST_GAIN", -np.inf)
    monkeypatch.setattr(lower, "_TREES", 50_000)
    setting = 3, 4, 2.0, 1.0, 3.0
    found = lower.least_regret(coin_problems(*setting), "MetaTSLB").mean(axis=0)
    np.testing.assert_allclose(found, coin_regret(*setting), rtol=0.03)


def test_a_group_of_tasks_is_bounded_like_its_last():
    setting = 6, 3, 2.0, 1.0, 3.0
    found = lower.least_regret(coin_problems(*setting), "MetaTSLB").mean(axis=0)
    np.testing.assert_allclose(found, coin_regret(*setting)[[0, 1, 2, 3, 5, 5]], rtol=0.005)


def test_the_tree_of_a_group_of_tasks_starts_from_the_prior_of_its_last(monkeypatch):
    """A wider prior loses more. These trees report their prior, which noise would hide."""
    monkeypatch.setattr(lower, "planned_regret", lambda _, priors, *rest: priors[:, 0, 0])
    found = lower.least_regret(coin_problems(9, 2, 0.5, 2.0, 3.0), "MetaTSLB").mean(axis=0)
    told = np.array([0, 1, 2, 3, 5, 5, 8, 8, 8])
    np.testing.assert_allclose(found, 2 + 1 / (1 / 3 + told / 2))


def test_the_reported_trees_are_kept_however_low_they_come_out(monkeypatch):
    values = iter([9.0] * 8 + [0.0] * 8)  # the pilots, and then the trees
    monkeypatch.setattr(lower, "planned_regret", lambda *_: np.array([next(values)]))
    assert not lower.least_regret(coin_problems(1, 2, 2.0, 1.0, 3.0), "MetaTSLB").any()


def test_ties_too_rare_for_the_plans_to_meet_do_not_pass_for_a_gain():
    """The best arm is averaged over many more draws than a plan, so it meets them first."""
    setting = 1, 2, 0.05, 0.5, 0.5, 3.0
    for seed in range(25):
        found = lower.least_regret(coin_problems(*setting, seed), "MetaTSLB").mean()
        assert found == pytest.approx(coin_regret(*setting)[0], rel=0.02)
