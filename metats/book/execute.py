"""Convert notebooks with Jupytext and execute them with papermill."""

import json
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import nbformat
from filelock import FileLock
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from metats.book.sources import BuildError, Chapter, Settings
from metats.book.worker import COLLECT_AFTER, Worker, first_done, started

# What outlives a reset is the imports, which the garbage collector need not search again.
_RESET = "get_ipython().reset(); __import__('gc').freeze()"
_LAUNCH = f"import gc, ipykernel.kernelapp as k; gc.set_threshold({COLLECT_AFTER}); k.main()"
_PARTS_WITH_PROOFS = "3458"
_RESULTS = "results"  # within the scratch folder
_FOLDER_GIVEN = re.compile(r"(?s)\nbook_folder = .*")  # it is the last parameter

Executed = tuple[Chapter, NotebookNode, float]  # the last is its seconds


def _isolate(scratch: Path) -> None:
    """Keep a user's kernels, IPython profile and thread settings out of the results."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    os.chdir(scratch)
    os.environ.update(
        JUPYTER_PATH=str(scratch),
        IPYTHONDIR=str(scratch / f"ipython-{os.getpid()}"),
        MPLBACKEND="agg",
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
    )


def _write_kernel(scratch: Path) -> None:
    command = [sys.executable, "-P", "-c", _LAUNCH, "--log-level=CRITICAL"]
    spec = {"argv": [*command, "-f", "{connection_file}"], "display_name": "Python 3"}
    folder = scratch / "kernels" / "python3"
    folder.mkdir(parents=True)
    (folder / "kernel.json").write_text(json.dumps(spec | {"language": "python"}))


@cache
def _kernel() -> AsyncKernelManager:
    """This worker's kernel. Keeping it spares each notebook the imports."""
    import papermill

    if sys.platform != "win32":
        # Another program can take a free port before the kernel does, so it talks through
        # files. Their path is relative to the scratch folder, because its length is limited.
        name = f"kernel-{os.getpid()}"
        return AsyncKernelManager(kernel_name="python3", transport="ipc", ip=name)
    kernel = AsyncKernelManager(kernel_name="python3")
    with FileLock("ports.lock"):  # until one kernel holds its ports, no other looks for any
        papermill.execute_notebook(
            new_notebook(),
            None,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            km=kernel,
        )
    return kernel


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
        if "injected-parameters" in cell.metadata.tags:
            cell.source = _FOLDER_GIVEN.sub("\n", cell.source)
    return notebook


def _execute(chapter: Chapter, settings: Settings, scratch: Path) -> Executed:
    import jupytext  # only the workers need these two, which are slow to import
    import papermill

    _isolate(scratch)
    began, converted = time.monotonic(), f"{chapter.name}.ipynb"  # papermill formats a path
    source = _tidy(jupytext.read(chapter.path), settings)
    if not any("parameters" in cell.metadata.tags for cell in source.cells):
        raise BuildError(f"notebooks/{chapter.path.name} has no cell tagged 'parameters'")
    source.cells.append(new_code_cell(_RESET))
    nbformat.write(source, converted)
    parameters = settings.parameters(chapter)
    if chapter.reads_the_book:
        parameters["book_folder"] = str(scratch / _RESULTS)
    try:
        executed = papermill.execute_notebook(
            converted, None, parameters, progress_bar=False, km=_kernel()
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
    return chapter, _tidy(executed, settings), time.monotonic() - began


def _next_for(place: int, waiting: Sequence[Chapter]) -> Chapter:
    """The chapter that the worker in this place should take.

    One that needs no simulator goes first, so that only the other worker compiles that.
    The proofs share their test cases, which a kernel remembers, so they keep to every other
    worker. Short chapters go last, so that the workers finish together.
    """

    def rank(chapter: Chapter) -> tuple[bool, bool, bool]:
        is_anothers = (chapter.part in _PARTS_WITH_PROOFS) == bool(place % 2)
        return not chapter.is_tagged("first"), is_anothers, not chapter.is_tagged("slow")

    return min(waiting, key=rank)


def _shared_out(
    chapters: Sequence[Chapter], everyone: Sequence[Worker], settings: Settings, scratch: Path
) -> Iterator[Executed]:
    waiting = list(chapters)
    idle = list(everyone)
    busy: dict[Worker, Callable[[], Executed]] = {}
    while waiting or busy:
        while waiting and idle:
            worker = idle.pop(0)
            chapter = _next_for(everyone.index(worker), waiting)
            waiting.remove(chapter)
            name = f"notebooks/{chapter.path.name}"
            busy[worker] = worker.start(name, _execute, chapter, settings, scratch)
        idle.append(first_done(list(busy)))
        yield busy.pop(idle[-1])()


def execute(
    chapters: Sequence[Chapter],
    settings: Settings,
    jobs: int,
    then: Callable[[Path], Sequence[Chapter]] = lambda _: (),
) -> Iterator[Executed]:
    """Each executed notebook, as it finishes. The first failure stops all.

    After the last, `then` fills a folder with results and names the chapters that are to read
    it. They run in the same kernels, which have their imports already.
    """
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ExitStack() as workers,
    ):
        scratch = Path(folder)
        _write_kernel(scratch)
        count = min(jobs, len(chapters)) or 1
        everyone = [workers.enter_context(started()) for _ in range(count)]
        yield from _shared_out(chapters, everyone, settings, scratch)
        yield from _shared_out(then(scratch / _RESULTS), everyone, settings, scratch)
