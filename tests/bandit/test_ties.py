"""Online, each tie is broken by the task's own generator, and nothing else draws from it."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

import metats as mt

SQUARE = mt.Polytope(np.vstack([np.eye(2), -np.eye(2)]), np.ones(4))
ROUND = [[np.cos(x), np.sin(x)] for x in np.arange(3) * 2 * np.pi / 3 + 0.1]


def task_at(mean, seed=0, **options):
    return mt.ThompsonSampling(mt.Gaussian(mean, 1), 0.7, seed, **options)


def mirrored(seed):
    model = mt.MixtureModel([1, 1], np.zeros((2, 2)), [[9, 1], [1, 9]], 0.7)
    return mt.AdaTS(model, seed, forced_rounds=999).start_task()


TIES = {
    "greedy": (lambda seed: task_at([0, 0], seed, policy="greedy"), ROUND),
    "ucb": (lambda seed: task_at([0, 0], seed, policy="ucb"), ROUND),
    "rounding": (lambda seed: task_at([1, 1], seed, policy="greedy"), [[0.1, 0.2], [0.3, 0]]),
    "forced": (lambda seed: task_at([1, 2], seed, forced_rounds=999), ROUND),
    "forced, equal weights": (mirrored, np.eye(2)),
    "certain": (
        lambda seed: mt.ThompsonSampling(mt.Gaussian([1, 1], 1e-40), 1, seed),
        np.eye(2),
    ),
}


@pytest.mark.parametrize(("make", "arms"), TIES.values(), ids=TIES)
def test_tied_arms_are_equally_likely_and_repeatable(make, arms):
    first, again, other = ([x.select(arms) for _ in range(600)] for x in map(make, [0, 0, 1]))
    assert first == again != other
    assert_allclose(np.bincount(first) / 600, [1 / len(arms)] * len(arms), atol=0.08)
    assert_allclose(make(0).probabilities(arms), 1 / len(arms))


def test_each_stage_breaks_its_ties():
    task = task_at([0], policy="greedy")
    found = Counter(task.select_stages([[[1], [2]], [[3], [4]]])[0] for _ in range(400))
    assert_allclose(list(found.values()), [100] * 4, atol=35)


@pytest.mark.parametrize(
    ("mean", "corners"),
    [([0, 0], {(1, 1), (1, -1), (-1, 1), (-1, -1)}), ([2, 0], {(1, 1), (1, -1)})],
)
def test_every_corner_of_the_best_face_is_played(mean, corners):
    task = task_at(mean, policy="greedy")
    assert {tuple(task.select_point(SQUARE)) for _ in range(30)} == corners


def test_a_choice_without_a_tie_draws_nothing():
    task = task_at([1, 2], policy="greedy", forced_rounds=1)
    before = task.to_state()["random_state"]
    assert task.select([[1, 0], [3, 0]]) == task.select(np.eye(2)) == 1
    assert task.select_stages([[[1, 1], [2, 2]]] * 2)[0] == (1, 1)
    assert list(task.select_point(SQUARE)) == [1, 1]
    assert task.to_state()["random_state"] == before
