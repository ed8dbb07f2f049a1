"""What `metats run` makes of a result: a summary and a figure, each in several formats."""

import re

import pandas as pd
import xarray as xr

from metats import plots
from metats.simulation.experiment import Experiment
from metats.simulation.summary import baseline, by_prior, totals
from metats.support.estimates import Estimate
from metats.support.spelling import visible

_TEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\ it would start an optional argument
    "*": "{*}",
    "`": r"\textasciigrave{}",
} | {sign: f"\\{sign}" for sign in "&%$#_{}"}


def _intervals(summary: pd.DataFrame, swept: list[str], base: str) -> pd.DataFrame:
    def column(name: str) -> list[str]:
        pairs = zip(summary[name], summary[f"{name}_high"], strict=True)
        return [str(Estimate(mean, high - mean)) for mean, high in pairs]

    columns = {"total regret": column("regret"), f"minus {base}": column(f"minus_{base}")}
    return summary[[*swept, "agent"]].assign(**columns)


def _inert(names: pd.Series) -> pd.Series:
    """A spreadsheet would evaluate a cell that starts with one of these signs."""
    return names.str.replace(r"^(?=[=+@-])", "'", regex=True)


def _tex(table: pd.DataFrame, experiment: Experiment) -> str:
    """A tabular for the booktabs package. The last two columns are intervals."""

    def text(value: object) -> str:
        written = f"{value:g}" if isinstance(value, float) else str(value)
        escaped = re.sub(r"\s+", " ", written).translate(str.maketrans(_TEX))
        return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # TeX would join -- into a dash

    def interval(written: str) -> str:
        return "$" + written.replace("±", r"\pm").replace("−", "-").replace(",", "{,}") + "$"

    rows = [
        [*map(text, row[:-2]), *map(interval, row[-2:])]
        for row in table.itertuples(index=False)
    ]
    head, *body = (" & ".join(row) + r" \\" for row in [map(text, table.columns), *rows])
    lines = [
        rf"% 95% intervals; seed {experiment.seed}. It needs \usepackage{{booktabs}}.",
        rf"\begin{{tabular}}{{{'r' * len(experiment.sweep)}lrr}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def of(result: xr.Dataset, experiment: Experiment) -> tuple[str, dict[str, bytes]]:
    """The summary as text, and the contents of each file by name."""
    regret = by_prior(result["regret"], experiment.runs_per_prior)
    summary = totals(regret)
    summary = summary.assign(agent=summary["agent"].map(visible)).rename(columns=visible)
    table = _intervals(summary, list(map(str, regret.dims[:-3])), visible(baseline(regret)))
    plots.use_style()
    drawing = (plots.sweep_figure if experiment.sweep else plots.regret_figure)(regret)
    png, svg = plots.rendered(drawing)
    return table.to_string(index=False, max_rows=60), {
        "summary.csv": summary.assign(agent=_inert(summary["agent"]))
        .to_csv(index=False)
        .encode(),
        "summary.tex": _tex(table, experiment).encode(),
        "regret.png": png,
        "regret.svg": svg.encode(),
        "regret.pdf": plots.as_pdf(drawing),
    }
