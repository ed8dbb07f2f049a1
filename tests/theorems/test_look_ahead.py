"""The lower bound that looks ahead, against plans that are known in closed form."""

import numpy as np
import pytest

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
