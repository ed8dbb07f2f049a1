"""A block's compiled draws are, bit for bit, those of each run's own NumPy generator."""

import numpy as np
import pytest

from metats.simulation.streams import Streams, stream

RUNS = [0, 0, *range(5, 40)]


def test_draws_match_numpy_in_any_order() -> None:
    block, alone = Streams(7, RUNS, "arms"), [stream(7, run, "arms") for run in RUNS]
    for shape in [(3,), (1000, 400), (1,)]:  # enough to meet the edge of every ziggurat layer
        size = (len(RUNS), *shape)
        normals = [rng.standard_normal(shape) for rng in alone]
        np.testing.assert_array_equal(block.standard_normal(size), normals)
        uniforms = [rng.random(shape) * (50 - 0.3) + 0.3 for rng in alone]
        np.testing.assert_array_equal(block.uniform(0.3, 50, size), uniforms)


def test_real_generators_carry_on_from_the_compiled_draws() -> None:
    block, alone = Streams(1, RUNS, "rule"), [stream(1, run, "rule") for run in RUNS]
    size = (len(RUNS), 2)
    for _ in range(2):
        normals = [rng.standard_normal(2) for rng in alone]
        np.testing.assert_array_equal(block.standard_normal(size), normals)
        np.testing.assert_array_equal(block.uniform(0, 1, size), [x.random(2) for x in alone])
        np.testing.assert_array_equal(block.gumbel(size), [x.gumbel(size=2) for x in alone])


def test_a_draw_needs_a_row_for_each_run() -> None:
    with pytest.raises(ValueError, match="a row for each of 3 runs"):
        Streams(0, range(3), "arms").standard_normal((6, 2))
