"""`metats run`: from an experiment file to a folder of results, resuming if need be."""

import inspect
import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from metats import report
from metats.files import replacing
from metats.simulation.changes import changed, read_changes
from metats.simulation.driver import Block, blocks_of, play_blocks
from metats.simulation.experiment import Experiment
from metats.simulation.folder import Folder
from metats.simulation.roster import Own, kinds_of
from metats.simulation.run import REGRET, assemble

if TYPE_CHECKING:
    from distributed import Client


def _load_own(path: Path) -> Own:
    """A Python file's own public functions, and its classes that can start a task."""
    try:
        found = runpy.run_path(str(path), run_name="metats_rules")
    except Exception as error:
        raise ValueError(f"{path} could not be run: {type(error).__name__}: {error}") from None
    own = {
        name: value
        for name, value in found.items()
        if getattr(value, "__module__", None) == "metats_rules" and name[0] != "_"
    }
    return Own(
        {name: x for name, x in own.items() if inspect.isfunction(x)},
        {name: x for name, x in own.items() if callable(x) and hasattr(x, "start_task")},
    )


@contextmanager
def _connected(address: str | None) -> Iterator["Client | None"]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise ValueError(
            '--scheduler needs Dask: in a clone, pip install ".[cluster]"'
        ) from None
    with Client(address, timeout=10) as client:
        if not client.scheduler_info()["workers"]:
            print(f"Waiting for workers to join {address}", file=sys.stderr)
        yield client


def _play_missing(
    folder: Folder, blocks: list[Block], own: Own, jobs: int, scheduler: str | None
) -> None:
    missing = [block for block in blocks if not folder.has(block)]
    total, left = (sum(len(block.runs) for block in each) for each in (blocks, missing))
    if left < total:
        print(f"Resuming: {total - left:,} of {total:,} runs are done", file=sys.stderr)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with (
        _connected(scheduler) as client,
        Progress(*columns, console=Console(stderr=True)) as bar,
    ):
        runs = bar.add_task("Runs", total=total, completed=total - left)
        for block, seen in play_blocks(missing, REGRET, own, jobs, client):
            folder.keep(block, seen["regret"])
            bar.advance(runs, len(block.runs))


def run(
    file: Path,
    out: Path,
    jobs: int = 1,
    scheduler: str | None = None,
    rules: Path | None = None,
    changes: Sequence[str] = (),
) -> str:
    """Write the result, its summary and its figure to `out`; return the summary as text."""
    experiment = changed(Experiment.from_toml(file), read_changes(changes))
    own = _load_own(rules) if rules else Own({}, {})
    kinds_of(experiment, own)
    folder = Folder(out, experiment, rules.read_text(encoding="utf-8") if rules else "")
    if (result := folder.finished) is None:
        out.mkdir(parents=True, exist_ok=True)
        blocks = blocks_of(experiment)
        _play_missing(folder, blocks, own, jobs, scheduler)
        result = assemble(experiment, blocks, ((x, {"regret": folder.kept(x)}) for x in blocks))
    else:
        print(f"{out} already holds this experiment's results", file=sys.stderr)
    folder.finish(result)

    text, files = report.of(result, experiment)
    for name, content in files.items():
        with replacing(out / name) as draft:
            draft.write_bytes(content)
    return text
