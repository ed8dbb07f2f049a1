import itertools

import numpy as np
import pytest

import metats as mt


def certain(mean):
    return mt.ThompsonSampling(mt.Gaussian(mean, 1e-30), 0.5, seed=0)


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_the_best_point_is_the_best_vertex(scale):
    triangle = mt.Polytope([[-1, 0], [0, -1], [1, 2]], [0, 0, 4])
    for direction, vertex in [([1, 1], [4, 0]), ([1, 3], [0, 2]), ([-1, -1], [0, 0])]:
        assert certain(scale * np.array(direction)).select_point(triangle) == pytest.approx(
            vertex
        )


@pytest.mark.parametrize(
    ("A", "c", "cause"),
    [
        ([[1], [-1]], [0, -1], "empty"),
        (np.eye(5), np.ones(5), "unbounded"),
        ([[1, 0], [-1, 0]], [1, 1], "unbounded"),
        ([[1, 0]], [1, 1], "A must have shape"),
    ],
)
def test_a_bad_polytope_names_its_fault(A, c, cause):
    with pytest.raises(ValueError, match=cause):
        mt.Polytope(A, c)


def test_the_sweep_holds_later_stages_at_the_previous_arms():
    stages = [np.eye(2), np.eye(2)]
    assert certain([1, 2]).select_stages(stages)[0] == (0, 0)
    assert certain([1, 2]).select_stages(stages, previous=[0, 1])[0] == (1, 1)


def test_the_sweep_goes_on_from_the_last_choice():
    stages, task = [np.eye(2), np.eye(2)], certain([1, 2])
    task.select_stages(stages, previous=[0, 1])
    assert task.select_stages(stages)[0] == (1, 1)
    assert task.select_stages([np.eye(2), [[1, 0]]])[0] == (0, 0)
    assert task.select_stages([np.eye(2)])[0] == (1,)


def test_stages_combine_by_any_map():
    stages = [[[1], [5]], [[1, 0], [0, 1], [2, -1]]]
    chosen, context = certain([1, 1, 3]).select_stages(stages, combine=np.append)
    assert (chosen, list(context)) == ((1, 1), [5, 0, 1])


def test_a_failed_sweep_uses_no_randomness(model):
    task, twin = (mt.MetaTSLB(model, seed=1).start_task() for _ in range(2))
    with pytest.raises(ValueError, match="combine must have width 3, got 2"):
        task.select_stages([np.eye(2)])
    assert (task._weights() == twin._weights()).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_polytopes_best_point_does_not_depend_on_units(seed):
    rng = np.random.default_rng(seed)
    A = np.vstack([np.eye(3), -np.ones(3), rng.normal(size=(4, 3))])
    c, direction = rng.uniform(1, 2, 8), rng.normal(size=3)
    corners = [
        np.linalg.solve(A[list(x)], c[list(x)]) for x in itertools.combinations(range(8), 3)
    ]
    best = max((x for x in corners if (A @ x <= c + 1e-9).all()), key=direction.dot)
    units, rows = 10 ** rng.uniform(-10, 10, 3), 10 ** rng.uniform(-10, 10, 8)
    found = mt.Polytope(rows[:, None] * A / units, rows * c).best(direction / units)
    np.testing.assert_allclose(found / units, best, atol=1e-6)


def test_a_tiny_coefficient_still_binds():
    A, c = [[1, 1e-10], [-1, 0], [0, -1], [0, 1]], [1, 0, 0, 1e12]
    np.testing.assert_allclose(mt.Polytope(A, c).best([0, 1]), [0, 1e10], atol=1e-6)
