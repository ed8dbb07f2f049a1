"""Cut an experiment into blocks, and play them here, in other processes, or on a cluster."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import cache, partial
from itertools import starmap
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from metats.bandit import validate
from metats.errors import InputError, InputTypeError, RunError
from metats.simulation import limits
from metats.simulation.block import Probes, Readings, play_block
from metats.simulation.experiment import Experiment
from metats.simulation.roster import Own, Rules, kinds_of

if TYPE_CHECKING:
    from distributed import Client

_thread_pools = cache(ThreadpoolController)


class Block(NamedTuple):
    """Some runs of one point of a sweep."""

    point: int
    experiment: Experiment
    runs: range


_Play = Callable[[int, Block], tuple[int, Readings]]


def blocks_of(experiment: Experiment) -> list[Block]:
    blocks, points = [], experiment.points()
    limits.check_blocks(points)
    for index, point in enumerate(points):
        runs, size = range(point.runs), limits.block_size(point)
        blocks += [Block(index, point, runs[start : start + size]) for start in runs[::size]]
    return blocks


def _play(probes: Probes, own: Own, index: int, block: Block) -> tuple[int, Readings]:
    # Threaded BLAS may round differently, and the numbers must not depend on the worker.
    with _thread_pools().limit(limits=1):
        return index, play_block(block.experiment, block.runs, probes, own)


def _die_with(parent: int, _search_path: list[str]) -> None:
    """A worker must not outlive a run that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_processes(
    play: _Play, blocks: Sequence[Block], jobs: int
) -> Iterator[tuple[int, Readings]]:
    if min(jobs, len(blocks)) <= 1:
        yield from starmap(play, enumerate(blocks))
        return
    pool = Parallel(
        min(jobs, len(blocks)),
        backend="loky",  # a caller's own choice of backend may not take these options
        return_as="generator_unordered",
        initializer=_die_with,
        initargs=(os.getpid(), list(sys.path)),  # workers with another path are not reused
    )
    try:
        yield from pool(delayed(play)(*call) for call in enumerate(blocks))
    except BrokenExecutor as error:
        cause = " ".join(str(error).split())
        raise RunError(f"a worker process failed: {cause}") from error


def play_blocks(
    blocks: Sequence[Block], probes: Probes, own: Own, jobs: int, client: "Client | None"
) -> Iterator[tuple[Block, Readings]]:
    """Each block with its readings, in the order in which they finish."""
    if client is not None and not hasattr(client, "submit"):
        raise InputTypeError(f"client must be a Dask Client, got {type(client).__name__}")
    jobs, play = validate.whole(jobs, "jobs", least=1), partial(_play, probes, own)
    if blocks:
        kinds_of(blocks[0].experiment, own)
    if client is not None:
        from metats.simulation.cluster import on_cluster

        finished = on_cluster(play, blocks, client)
    else:
        finished = _on_processes(play, blocks, jobs)
    for index, readings in finished:
        yield blocks[index], readings


def observe(
    experiment: Experiment, probes: Probes, rules: Rules | None = None, jobs: int = 1
) -> Readings:
    """What each probe reads in every task of every run, as (run, task, ...)."""
    if experiment.sweep:
        raise InputError("this takes one point of a sweep; use replace to choose it")
    whole: Readings = {}
    for block, readings in play_blocks(
        blocks_of(experiment), probes, Own(rules or {}, {}), jobs, None
    ):
        for name, values in readings.items():
            if name not in whole:
                whole[name] = np.empty((experiment.runs, *values.shape[1:]))
            whole[name][block.runs.start : block.runs.stop] = values
    return whole
