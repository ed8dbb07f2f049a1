"""Draw the action sets of a block of runs."""

from typing import NamedTuple

import numpy as np

from metats.bandit.validate import Array
from metats.simulation.streams import Streams
from metats.simulation.tables import ArmsTable


class ActionSets(NamedTuple):
    """Vectors (run, set, arm, d), of which the first counts[run, set] are real arms.

    In memory the arms are the last axis, so that the kernel can score several at once.
    Each round takes the next set, or the next one for each stage, and wraps round.
    """

    vectors: Array
    counts: Array


def random_polytope(
    table: ArmsTable, dim: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A and c: random half-spaces that contain the box's centre, and the box itself."""
    centre, reach = (table.low + table.high) / 2, (table.high - table.low) / 2
    normals = rng.uniform(-1, 1, (table.halfspaces, dim))
    distances = reach * (1 - rng.random(table.halfspaces))
    A = np.vstack([normals, np.eye(dim), -np.eye(dim)])
    slack = np.append(distances * np.linalg.norm(normals, axis=1), np.full(2 * dim, reach))
    return A, A.sum(axis=1) * centre + slack


def _vertices(table: ArmsTable, dim: int, sets: int, streams: Streams) -> ActionSets:
    """A linear reward is largest at a vertex, so the vertices stand for the polytope."""
    from scipy.spatial import HalfspaceIntersection  # slow to import, and needed only here

    centre = np.full(dim, (table.low + table.high) / 2)
    found = []
    for rng in streams.each:
        for _ in range(sets):
            A, c = random_polytope(table, dim, rng)
            found.append(HalfspaceIntersection(np.column_stack([A, -c]), centre).intersections)
    counts = np.array([len(vertices) for vertices in found])
    vectors = np.zeros((len(found), counts.max(), dim))
    vectors[np.arange(counts.max()) < counts[:, None]] = np.concatenate(found)
    return ActionSets(vectors.reshape(-1, sets, counts.max(), dim), counts.reshape(-1, sets))


def _drawn(table: ArmsTable, dim: int, rounds: int, runs: int, streams: Streams) -> ActionSets:
    sets = rounds if table.redraw == "round" else 1
    if table.kind == "polytope":
        return _vertices(table, dim, sets, streams)
    if table.kind == "fixed":
        vectors = np.tile(np.array(table.vectors, ndmin=3), (runs, 1, 1, 1))
        return ActionSets(vectors, np.full(vectors.shape[:2], vectors.shape[2]))
    counts = np.tile(np.array(table.counts or [table.count]), (runs, sets))
    shape = (*counts.shape, counts.max(), dim)
    if table.kind == "sphere":
        vectors = streams.standard_normal(shape)
        vectors *= table.radius / np.linalg.norm(vectors, axis=-1, keepdims=True)
        return ActionSets(vectors, counts)
    return ActionSets(streams.uniform(table.low, table.high, shape), counts)


def draw_arms(
    table: ArmsTable, dim: int, rounds: int, runs: int, streams: Streams
) -> ActionSets:
    vectors, counts = _drawn(table, dim, rounds, runs, streams)
    return ActionSets(np.ascontiguousarray(vectors.mT).mT, counts)
