"""Test what the paper says about a figure against paired differences."""

from dataclasses import dataclass, replace

import xarray as xr
from numpy.typing import ArrayLike

from metats.plots import label
from metats.simulation.summary import Estimate, estimate

__all__ = ["Statement", "about_figure_2", "approaches_oracle", "beats", "total_rows"]


@dataclass(frozen=True)
class Statement:
    """A sentence that is true when the mean of `samples`, one a run, is positive."""

    says: str
    measured: str
    samples: ArrayLike
    ours: bool = False

    @property
    def found(self) -> Estimate:
        return estimate(self.samples)

    @property
    def verdict(self) -> str:
        yes, no = ("is true", "is false") if self.ours else ("reproduces", "does not reproduce")
        return yes if self.found.low > 0 else no if self.found.high < 0 else "is not settled"

    def row(self) -> dict[str, str | Estimate]:
        return {
            "Statement": self.says,
            "Positive if true": self.measured,
            "Mean, 95%": self.found,
            "Verdict": self.verdict,
        }


def beats(regret: xr.DataArray, winner: str, loser: str, note: str = "") -> Statement:
    difference = (regret.sel(agent=loser) - regret.sel(agent=winner)).sum("task")
    says = f"{label(winner)} beats {label(loser)}{note}"
    return Statement(says, f"{label(loser)} − {label(winner)}", difference)


def approaches_oracle(regret: xr.DataArray, agent: str, note: str = "") -> Statement:
    excess = regret.sel(agent=agent) - regret.sel(agent="OracleTS")
    fall = excess.head(task=5).sum("task") - excess.tail(task=5).sum("task")
    measured = "its excess in the first five tasks − the last five"
    return Statement(f"{label(agent)} approaches OracleTS{note}", measured, fall)


def about_figure_2(traced: xr.Dataset) -> dict[str, Statement]:
    """What Sections VI and VII say of all four panels, and one comparison of ours."""
    regret = traced["regret"]
    rivals = regret.sel(agent=["TS", "MetaTS", "MetaTSLB"]).sum("task").mean("run")
    nearest = beats(regret, "OracleTS", str(rivals.idxmin("agent").item()))
    distance = ((traced["prior_mean"] - traced["mu_star"]) ** 2).sum("i") ** 0.5
    closer = (distance.sel(agent="MetaTS") - distance.sel(agent="MetaTSLB")).mean("task")
    return {
        "oracle": Statement("OracleTS has the least regret", nearest.measured, nearest.samples),
        "meta_ts": beats(regret, "MetaTSLB", "MetaTS"),
        "ts": beats(regret, "MetaTSLB", "TS"),
        "approach": approaches_oracle(regret, "MetaTSLB"),
        "closer": Statement(
            "Meta-TSLB's prior is the closer to the truth",
            "distance of the prior mean from μ\\*, Meta-TS − Meta-TSLB",
            closer,
        ),
        "ada_ts": replace(beats(regret, "MetaTSLB", "AdaTS", " (our comparison)"), ours=True),
    }


def total_rows(regret: xr.DataArray) -> list[dict[str, str | Estimate]]:
    total = regret.sum("task")
    return [
        {
            "Agent": label(agent),
            "Total regret": estimate(total.sel(agent=agent)),
            "Excess over OracleTS": estimate(
                total.sel(agent=agent) - total.sel(agent="OracleTS")
            ),
        }
        for agent in map(str, total["agent"].values)
    ]
