"""A process that does a build's jobs in turn, while the build does something else.

A pool would wait for ever on a worker that was killed, so each has a pipe of its own.
"""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import ParamSpec, TypeVar, cast
from unittest.mock import patch

from metats.book.sources import BuildError
from metats.support.errors import BadInputError, RunError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# A build makes millions of objects and keeps most, so frequent collections find nothing.
COLLECT_AFTER = 100_000
_REPEATABLE = {"PYTHONHASHSEED": "0", "SOURCE_DATE_EPOCH": "0"}
# By default glibc returns each large array's memory to the system, and then has to ask again.
_KEEP_MEMORY = dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(2**28))


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the build reports an interruption
    gc.set_threshold(COLLECT_AFTER)
    with suppress(EOFError, ConnectionError):  # the build is over, or was killed
        while True:
            job = pipe.recv()
            try:
                found = job()
            except (BadInputError, RunError, OSError, MemoryError) as error:
                found = error
            pipe.send(found)


class Worker:
    """It does one job at a time."""

    def __init__(self, pipe: Connection) -> None:
        self.pipe = pipe

    def start(
        self,
        what: str,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Callable[[], Result]:
        """Begin a job. Returns a function that waits for its result, or raises its error."""

        def result() -> Result:
            try:
                found = self.pipe.recv()
            except (EOFError, ConnectionError):
                raise BuildError(f"the worker that ran {what} died") from None
            if isinstance(found, Exception):
                raise found
            return cast(Result, found)

        with suppress(ConnectionError):  # `result` will report it
            self.pipe.send(partial(function, *args, **kwargs))
        return result


@contextmanager
def started() -> Iterator[Worker]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,))
    with patch.dict(os.environ, _REPEATABLE | _KEEP_MEMORY):  # they are read only at the start
        process.start()
    theirs.close()
    try:
        yield Worker(ours)
    finally:
        process.terminate()
        process.join()


def first_done(workers: Sequence[Worker]) -> Worker:
    by_pipe = {worker.pipe: worker for worker in workers}
    return by_pipe[cast(Connection, wait(list(by_pipe))[0])]
