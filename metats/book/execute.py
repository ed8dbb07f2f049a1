"""Convert notebooks with Jupytext and execute them with papermill."""

import json
import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple, cast

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from metats.book.sources import BuildError, Chapter

# What outlives a reset is the imports, which the garbage collector need not search again.
_RESET = "get_ipython().reset(); __import__('gc').freeze()"


class Settings(NamedTuple):
    """What the reader asked of a build. `variant` describes it, unless it is the paper's."""

    profile: str
    changes: Sequence[str] = ()
    seed: int | None = None
    variant: str = ""

    def parameters(self, chapter: Chapter) -> dict[str, object]:
        given = {"changes": list(self.changes) or None, "seed": self.seed}
        own = {x: e for x, e in given.items() if e is not None and chapter.takes_changes}
        return {"profile": self.profile, **own}


def _isolate(scratch: Path) -> None:
    """Keep a user's kernels, IPython profile and thread settings out of the results."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    logging.getLogger("papermill").setLevel(logging.ERROR)
    os.chdir(scratch)
    os.environ.update(
        JUPYTER_PATH=str(scratch),
        IPYTHONDIR=str(scratch / f"ipython-{os.getpid()}"),
        MPLBACKEND="agg",
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        PYTHONHASHSEED="0",
    )


def _write_kernel(scratch: Path) -> None:
    command = [sys.executable, "-m", "ipykernel_launcher", "--log-level=CRITICAL"]
    spec = {"argv": [*command, "-f", "{connection_file}"], "display_name": "Python 3"}
    folder = scratch / "kernels" / "python3"
    folder.mkdir(parents=True)
    (folder / "kernel.json").write_text(json.dumps(spec | {"language": "python"}))


@cache
def _kernel() -> AsyncKernelManager:
    """This worker's kernel. Keeping it spares each notebook the imports."""
    return AsyncKernelManager(kernel_name="python3")


def _tidy(notebook: NotebookNode, settings: Settings) -> NotebookNode:
    """Drop times, paths and random ids, so that equal results are equal files."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    language = {"name": "python", "pygments_lexer": "python", "file_extension": ".py"}
    metadata = {"kernelspec": kernel, "language_info": language, "profile": settings.profile}
    variant = {"variant": settings.variant} if settings.variant else {}
    notebook.metadata = nbformat.from_dict(metadata | variant)
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
        for numbered in (cell, *cell.outputs):
            if numbered.get("execution_count"):
                numbered.execution_count = count
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        cell.metadata = nbformat.from_dict({"tags": cell.metadata.get("tags", [])})
    return notebook


def _execute(chapter: Chapter, settings: Settings) -> tuple[Chapter, NotebookNode, float]:
    import jupytext  # only the workers need these two, which are slow to import
    import papermill

    started, converted = time.monotonic(), f"{chapter.name}.ipynb"  # papermill formats a path
    source = _tidy(jupytext.read(chapter.path), settings)
    if not any("parameters" in cell.metadata.tags for cell in source.cells):
        raise BuildError(f"notebooks/{chapter.path.name} has no cell tagged 'parameters'")
    source.cells.append(new_code_cell(_RESET))
    nbformat.write(source, converted)
    try:
        executed = papermill.execute_notebook(
            converted, None, settings.parameters(chapter), progress_bar=False, km=_kernel()
        )
    except papermill.PapermillExecutionError as error:
        # papermill counts the parameter cell that it added, which the source does not have.
        cell = sum(cell.cell_type == "code" for cell in source.cells[: error.cell_index])
        raise BuildError(
            f"notebooks/{chapter.path.name} failed in code cell {cell}: "
            f"{error.ename}: {error.evalue}\n\n{error.source}"
        ) from None
    except RuntimeError as error:
        raise BuildError(f"notebooks/{chapter.path.name} stopped: {error}") from None
    # papermill takes SystemExit for a good ending, and skips the remaining cells.
    if not executed.cells.pop().execution_count:
        raise BuildError(f"notebooks/{chapter.path.name} exited before its last cell")
    return chapter, _tidy(executed, settings), time.monotonic() - started


def _schedule(chapters: Sequence[Chapter]) -> list[Chapter]:
    """Short chapters go last, so that the workers finish together.

    The last slow chapter goes first. It needs no simulator, so only one worker compiles that.
    """
    slow = [chapter for chapter in chapters if chapter.slow]
    return [*slow[-1:], *slow[:-1], *(chapter for chapter in chapters if not chapter.slow)]


def _work(pipe: Connection, settings: Settings, scratch: Path) -> None:
    _isolate(scratch)
    with suppress(EOFError, BrokenPipeError):  # the build is over, or was killed
        while True:
            chapter = pipe.recv()
            try:
                pipe.send(_execute(chapter, settings))
            except BuildError as error:
                pipe.send(error)


def _in_turn(
    pipes: Sequence[Connection], chapters: Sequence[Chapter]
) -> Iterator[tuple[Chapter, NotebookNode, float]]:
    waiting, idle = list(chapters), list(pipes)
    busy: dict[Connection, Chapter] = {}
    while waiting or busy:
        try:
            while waiting and idle:
                pipe = idle.pop(0)
                busy[pipe] = waiting.pop(0)
                pipe.send(busy[pipe])
            pipe = cast(Connection, wait(list(busy))[0])
            found = pipe.recv()
        except (EOFError, ConnectionError):
            raise BuildError(
                f"the worker that ran notebooks/{busy[pipe].path.name} died"
            ) from None
        if isinstance(found, BuildError):
            raise found
        del busy[pipe]
        idle.append(pipe)
        yield found


def execute(
    chapters: Sequence[Chapter], settings: Settings, jobs: int
) -> Iterator[tuple[Chapter, NotebookNode, float]]:
    """Each executed notebook and its seconds, as it finishes. The first failure stops all.

    A pool would wait for ever on a worker that was killed, so each has a pipe of its own.
    """
    context, pipes = multiprocessing.get_context("spawn"), []
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ExitStack() as workers,
    ):
        _write_kernel(Path(folder))
        for _ in range(min(jobs, len(chapters))):
            ours, theirs = context.Pipe()
            worker = context.Process(target=_work, args=(theirs, settings, Path(folder)))
            worker.start()
            theirs.close()
            workers.callback(worker.join)
            workers.callback(worker.terminate)
            pipes.append(ours)
        yield from _in_turn(pipes, _schedule(chapters))
