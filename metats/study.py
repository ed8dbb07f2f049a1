"""`metats run`: from an experiment file to a folder of results, resuming if need be."""

import inspect
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from metats import plots
from metats.files import replacing
from metats.simulation import folder as names
from metats.simulation.block import Rules, rule_names
from metats.simulation.driver import Block, blocks_of
from metats.simulation.experiment import Experiment
from metats.simulation.folder import Folder
from metats.simulation.run import assemble, regret_of
from metats.simulation.summary import Estimate, baseline, by_prior, totals

if TYPE_CHECKING:
    from distributed import Client


def _load_rules(path: Path) -> Rules:
    """The public functions that a Python file defines."""
    try:
        found = runpy.run_path(str(path), run_name="metats_rules")
    except Exception as error:
        raise ValueError(f"{path} could not be run: {type(error).__name__}: {error}") from None
    return {
        name: value
        for name, value in found.items()
        if inspect.isfunction(value) and value.__module__ == "metats_rules" and name[0] != "_"
    }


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
    folder: Folder, blocks: list[Block], rules: Rules, jobs: int, scheduler: str | None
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
        for block, regret in regret_of(missing, rules, jobs, client):
            folder.keep(block, regret)
            bar.advance(runs, len(block.runs))


def _readable(summary: pd.DataFrame, swept: list[str], base: str) -> str:
    def column(name: str) -> list[str]:
        pairs = zip(summary[name], summary[f"{name}_high"], strict=True)
        return [str(Estimate(mean, high - mean)) for mean, high in pairs]

    columns = {"total regret": column("regret"), f"minus {base}": column(f"minus_{base}")}
    return summary[[*swept, "agent"]].assign(**columns).to_string(index=False, max_rows=60)


def run(
    file: Path,
    out: Path,
    jobs: int = 1,
    scheduler: str | None = None,
    rules: Path | None = None,
) -> str:
    """Write the result, its summary and its figure to `out`; return the summary as text."""
    experiment = Experiment.from_toml(file)
    own_rules = _load_rules(rules) if rules else {}
    rule_names(experiment, own_rules)
    folder = Folder(out, experiment, rules.read_text(encoding="utf-8") if rules else "")
    if (result := folder.finished) is None:
        out.mkdir(parents=True, exist_ok=True)
        blocks = blocks_of(experiment)
        _play_missing(folder, blocks, own_rules, jobs, scheduler)
        result = assemble(experiment, blocks, ((block, folder.kept(block)) for block in blocks))
    else:
        print(f"{out} already holds this experiment's results", file=sys.stderr)
    folder.finish(result)

    regret = by_prior(result["regret"], experiment.runs_per_prior)
    summary = totals(regret)
    plots.use_style()
    draw = plots.sweep_figure if experiment.sweep else plots.regret_figure
    png, svg = plots.rendered(draw(regret))
    contents = {
        names.SUMMARY: summary.to_csv(index=False).encode(),
        names.FIGURE: png,
        names.VECTOR_FIGURE: svg.encode(),
    }
    for name, content in contents.items():
        with replacing(out / name) as draft:
            draft.write_bytes(content)
    return _readable(summary, list(experiment.sweep), baseline(regret))
