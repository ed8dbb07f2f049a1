"""Cut an experiment into blocks of runs."""

from functools import cache
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from metats.simulation import limits
from metats.simulation.block import Probes, Readings, play_block
from metats.simulation.experiment import Experiment
from metats.simulation.user_code import UserCode

_thread_pools = cache(ThreadpoolController)


class Block(NamedTuple):
    """Some runs of one point of a sweep."""

    point: int
    experiment: Experiment
    runs: range

    def play(self, wanted: Probes, own: UserCode) -> Readings:
        # Threaded BLAS may round differently, and the numbers must not depend on the worker.
        with _thread_pools().limit(limits=1):
            return play_block(self.experiment, self.runs, wanted, own)


def blocks_of(experiment: Experiment) -> list[Block]:
    blocks = []
    points = experiment.points()
    limits.check_blocks(points)
    for index, point in enumerate(points):
        runs = range(point.runs)
        size = limits.block_size(point)
        for start in range(0, point.runs, size):
            blocks.append(Block(index, point, runs[start : start + size]))
    return blocks
