"""Means over runs, with confidence intervals."""

import pandas as pd
import xarray as xr

from metats.bandit.built_in import BUILT_IN
from metats.support.estimates import Estimate, estimate


def over_runs(values: xr.DataArray) -> Estimate:
    return estimate(values.transpose("run", ...))


def by_prior(regret: xr.DataArray, runs_per_prior: int) -> xr.DataArray:
    """Average the runs that share an instance prior, so that what is left is independent."""
    if "runs_per_prior" in regret.dims:
        sizes = regret["runs_per_prior"]
        parts = [by_prior(regret.sel(runs_per_prior=x, drop=True), x) for x in sizes.values]
        return xr.concat(parts, sizes, join="outer").transpose(*regret.dims)
    if runs_per_prior == 1:
        return regret
    # In some versions of xarray, groupby would lose the other coordinates.
    means = regret.coarsen(run=int(runs_per_prior), boundary="pad").mean()
    return means.assign_coords(run=range(means.sizes["run"]))


def baseline(regret: xr.DataArray) -> str:
    """The agent from which excess regret is counted: the oracle, or else the first."""
    agents = [str(name) for name in regret["agent"].values]
    oracles = [name for name in agents if name in BUILT_IN and BUILT_IN[name].knows_truth]
    return oracles[0] if oracles else agents[0]


def totals(regret: xr.DataArray) -> pd.DataFrame:
    """Each agent's total regret, and its paired difference from every agent, at 95%."""
    total = regret.sum("task", min_count=1)
    quantities = {"regret": total} | {
        f"minus_{name}": total - total.sel(agent=name, drop=True) for name in total.agent.values
    }
    runs = total.count("run")
    columns = {"samples": runs.values.ravel()}
    for name, values in quantities.items():
        found = over_runs(values)
        ends = {name: found.mean, f"{name}_low": found.low, f"{name}_high": found.high}
        columns |= {key: value.ravel() for key, value in ends.items()}
    return pd.DataFrame(columns, index=runs.to_series().index).reset_index()
