"""Play an experiment's blocks here, in other processes, or on a cluster."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np
from joblib import Parallel, delayed

from metats.bandit import validate
from metats.simulation.block import Probes, Readings
from metats.simulation.cutting import Block, blocks_of
from metats.simulation.experiment import Experiment
from metats.simulation.payload import Payload, WorkerResult, play
from metats.simulation.user_code import Rules, UserCode
from metats.support.errors import InputError, InputTypeError, RunError

if TYPE_CHECKING:
    from distributed import Client


def _die_with(parent: int, _reuse_key: object) -> None:
    """A worker must not outlive a run that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_processes(
    payload: Payload, blocks: Sequence[Block], jobs: int
) -> Generator[WorkerResult, None, None]:
    pool = Parallel(
        jobs,
        backend="loky",  # a caller's own choice of backend may not take these options
        return_as="generator_unordered",
        initializer=_die_with,
        # Workers are reused only if these match. Old ones may hold a user's old modules.
        initargs=(os.getpid(), (list(sys.path), payload.token)),
    )
    results = pool(delayed(play)(payload.content, *call) for call in enumerate(blocks))
    try:
        for result in results:  # noqa: UP028, since it must be closed below
            yield result
    except BrokenExecutor as error:
        cause = " ".join(str(error).split())
        raise RunError(f"a worker process failed: {cause}") from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # about the blocks left after an error
            results.close()


def play_blocks(
    blocks: Sequence[Block], probes: Probes, own: UserCode, jobs: int, client: "Client | None"
) -> Iterator[tuple[Block, Readings]]:
    """Each block with its readings, in the order in which they finish."""
    if client is not None and not hasattr(client, "submit"):
        raise InputTypeError(f"client must be a Dask Client, got {type(client).__name__}")
    jobs = min(validate.whole(jobs, "jobs", least=1), len(blocks))
    if not blocks:
        return
    own = own.playing(blocks[0].experiment)
    if client is None and jobs == 1:
        for block in blocks:
            yield block, block.play(probes, own)
        return
    payload = Payload(blocks, probes, own, is_local=client is None)
    if client is None:
        results = _on_processes(payload, blocks, jobs)
    else:
        from metats.simulation.cluster import on_cluster

        results = on_cluster(payload, blocks, client)
    with closing(results):
        for result in results:
            payload.check(result)
            yield blocks[result.place], result.readings


def observe(
    experiment: Experiment, probes: Probes, rules: Rules | None = None, jobs: int = 1
) -> Readings:
    """What each probe reads in every task of every run, as (run, task, ...)."""
    if experiment.sweep:
        raise InputError("this takes one point of a sweep; use replace to choose it")
    whole: Readings = {}
    for block, readings in play_blocks(
        blocks_of(experiment), probes, UserCode(rules or {}, {}), jobs, None
    ):
        for name, values in readings.items():
            if name not in whole:
                whole[name] = np.empty((experiment.runs, *values.shape[1:]))
            whole[name][block.runs.start : block.runs.stop] = values
    return whole
