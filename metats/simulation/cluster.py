"""Play blocks on a Dask cluster, and turn its failures into one line."""

import pickle
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress

import numpy as np
from distributed import Client, KilledWorker, as_completed

from metats import __version__
from metats.simulation.cutting import Block
from metats.simulation.payload import Payload, WorkerResult
from metats.support.errors import RunError


def on_cluster(
    payload: Payload, blocks: Sequence[Block], client: Client
) -> Generator[WorkerResult, None, None]:
    ours = f"metats {__version__} and NumPy {np.__version__}"

    # Local functions travel by value, so they also run on a worker with another metats.
    # The rest goes as bytes, so the scheduler needs neither metats nor a user's modules.
    def mismatch() -> str | None:
        import distributed
        import numpy

        try:
            from metats import __version__ as version
        except ImportError:
            version = "missing"
        theirs = f"metats {version} and NumPy {numpy.__version__}"
        address = distributed.get_worker().address
        return (
            None
            if theirs == ours
            else f"the worker {address} has {theirs}, but this run has {ours}"
        )

    def checked(content: bytes, place: int, block: bytes) -> "WorkerResult | str":
        if fault := mismatch():  # a worker may join at any time
            return fault
        from metats.simulation.payload import play

        return play(content, place, pickle.loads(block))

    futures = []
    try:
        for worker in client.nthreads():
            asked = client.submit(
                mismatch, workers=[worker], allow_other_workers=True, pure=False
            )
            if fault := asked.result():
                raise RunError(fault)
        futures = [
            client.submit(checked, payload.content, place, pickle.dumps(block), pure=False)
            for place, block in enumerate(blocks)
        ]
        for future in as_completed(futures):
            if isinstance(found := future.result(), str):
                raise RunError(found)
            yield found
            future.release()
    except KilledWorker as error:
        raise RunError(
            f"a block killed every worker that tried it, the last being "
            f"{error.last_worker.address}; it may need more memory"
        ) from error
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise RunError("the connection to the Dask scheduler was lost") from error
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel(futures)
