"""`metats run`: from an experiment file to a folder of results, resuming if need be."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from metats.simulation import own_file
from metats.simulation.changes import read_changes
from metats.simulation.cutting import Block, blocks_of
from metats.simulation.driver import play_blocks
from metats.simulation.experiment import Experiment
from metats.simulation.run import REGRET, assemble, require_equal_runs
from metats.simulation.user_code import UserCode
from metats.study import report
from metats.study.folder import RESULT, Folder
from metats.support import files
from metats.support.arrays import Array
from metats.support.errors import BadInputError, InputError, RunError

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def _connected(address: str | None) -> Iterator["Client | None"]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError(
            '--scheduler needs Dask: in a clone, pip install ".[cluster]"'
        ) from None
    for name in ("distributed", "distributed.client"):  # we report its failures in one line
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler {address}: {error}") from None
    with client:
        if not client.scheduler_info()["workers"]:
            print(f"Waiting for workers to join {address}", file=sys.stderr)
        yield client


def _play_missing(
    folder: Folder, blocks: list[Block], own: UserCode, jobs: int, scheduler: str | None
) -> None:
    missing = [block for block in blocks if folder.kept(block) is None]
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


def _kept(folder: Folder, block: Block) -> Array:
    if (regret := folder.kept(block)) is None:
        raise RunError(f"a finished block in {folder.path} was damaged during the run")
    return regret


@contextmanager
def _blaming_rules() -> Iterator[None]:
    """An error in a user's rule carries a note with its name, and is no bug of ours."""
    try:
        yield
    except Exception as error:
        blame = [x for x in getattr(error, "__notes__", ()) if x.startswith("(in the rule")]
        if blame and not isinstance(error, BadInputError):
            raise RunError(f"{type(error).__name__}: {error} {blame[0]}") from error
        raise


def run(
    file: Path,
    out: Path,
    jobs: int = 1,
    scheduler: str | None = None,
    rules: Path | None = None,
    changes: Sequence[str] = (),
) -> str:
    """Write the result, its summary and its figure to `out`; return the summary as text."""
    experiment = Experiment.from_toml(file).replace(read_changes(changes))
    out = files.expanded(out)
    if not (out / RESULT).exists():  # a saved result opens, whatever it swept
        require_equal_runs(experiment)
    blocks = blocks_of(experiment)
    with own_file.loaded(rules and files.expanded(rules)) as (offered, source):
        own = offered.playing(experiment)
        with files.locked(out, "run"), _blaming_rules():
            folder = Folder(out, experiment, source)
            folder.require_current(blocks, own)
            if (result := folder.finished) is None:
                _play_missing(folder, blocks, own, jobs, scheduler)
                result = assemble(
                    experiment, blocks, ((x, {"regret": _kept(folder, x)}) for x in blocks)
                )
            else:
                print(f"{out} already holds this experiment's results", file=sys.stderr)
            folder.finish(result)
            text, contents = report.of(result, experiment)
            folder.publish(contents)
    return text
