"""Play blocks of runs here, in other processes, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from metats.bandit.validate import Array
from metats.simulation import limits
from metats.simulation.block import Rules, play_block
from metats.simulation.experiment import Experiment

_thread_pools = cache(ThreadpoolController)


class Block(NamedTuple):
    """Some runs of one point of a sweep."""

    point: int
    experiment: Experiment
    runs: range


def blocks_of(experiment: Experiment) -> list[Block]:
    blocks = []
    for index, point in enumerate(experiment._points()):
        runs, size = range(point.runs), limits.block_size(point)
        blocks += [Block(index, point, runs[start : start + size]) for start in runs[::size]]
    return blocks


def _play(index: int, experiment: Experiment, runs: range, rules: Rules) -> tuple[int, Array]:
    # Threaded BLAS may round differently, and the numbers must not depend on the worker.
    with _thread_pools().limit(limits=1):
        return index, play_block(experiment, runs, rules)


def _die_with(parent: int) -> None:
    """A worker must not outlive a run that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(calls: list[tuple[Any, ...]], client: Any) -> Iterator[tuple[int, Array]]:
    from distributed import as_completed

    futures = [client.submit(_play, *call, pure=False) for call in calls]
    try:
        for future in as_completed(futures):
            yield future.result()
            future.release()
    finally:
        client.cancel(futures)


def play_blocks(
    blocks: Sequence[Block], rules: Rules, jobs: int, client: Any
) -> Iterator[tuple[Block, Array]]:
    """Each block with its regret, in the order in which they finish."""
    calls = [(i, block.experiment, block.runs, rules) for i, block in enumerate(blocks)]
    if client is not None:
        finished = _on_cluster(calls, client)
    else:
        pool = Parallel(
            max(1, min(jobs, len(calls))),
            return_as="generator_unordered",
            initializer=_die_with,
            initargs=(os.getpid(),),
        )
        finished = pool(delayed(_play)(*call) for call in calls)
    for index, regret in finished:
        yield blocks[index], regret
