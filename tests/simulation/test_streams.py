"""A block's compiled draws are, bit for bit, those of each run's own NumPy generator."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from metats.simulation import streams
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


def test_threads_share_no_generator(monkeypatch) -> None:
    """Without the GIL, another thread may draw while a run's state is in the generator."""

    def normals(seed):
        return Streams(seed, [0, 1], "arms").standard_normal((2, 3))

    def interrupted(states, rng, own, widths, limits, out):
        monkeypatch.setattr(streams, "_fill_normal", compiled)
        for run, state in enumerate(states):
            own[:] = state
            with ThreadPoolExecutor() as pool:
                pool.submit(Streams(9, RUNS, "other").standard_normal, (len(RUNS), 99)).result()
            out[run] = rng.standard_normal(3)

    compiled, expected = streams._fill_normal, normals(1)
    monkeypatch.setattr(streams, "_fill_normal", interrupted)
    np.testing.assert_array_equal(normals(1), expected)


def test_the_compiled_draws_are_in_use() -> None:
    assert streams._matches_numpy()


def test_if_numpy_draws_otherwise_its_own_generators_are_used(monkeypatch) -> None:
    class Changed(np.random.Generator):
        def standard_normal(self, size=None, out=None):
            return np.negative(super().standard_normal(size, out=out), out=out)

    monkeypatch.setattr(streams, "stream", lambda *key: Changed(stream(*key).bit_generator))
    monkeypatch.setattr(streams, "_matches_numpy", streams._matches_numpy.__wrapped__)
    found = Streams(7, RUNS, "arms").standard_normal((len(RUNS), 3))
    np.testing.assert_array_equal(
        found, [-stream(7, x, "arms").standard_normal(3) for x in RUNS]
    )


def test_a_draw_needs_a_row_for_each_run() -> None:
    with pytest.raises(ValueError, match="a row for each of 3 runs"):
        Streams(0, range(3), "arms").standard_normal((6, 2))
