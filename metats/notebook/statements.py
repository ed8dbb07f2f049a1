"""Test what the paper says about a figure against paired differences."""

from dataclasses import dataclass, field, replace

import xarray as xr
from numpy.typing import ArrayLike

from metats.checks.statistical import LEVEL
from metats.notebook.page import is_variant_in_use
from metats.plots import label
from metats.simulation.experiment import Experiment
from metats.support.estimates import Estimate, estimate
from metats.support.prose import number

__all__ = [
    "Statement",
    "about_figure_2",
    "approaches_oracle",
    "beats",
    "lead",
    "sizes",
    "total_rows",
]


@dataclass(frozen=True)
class Statement:
    """A sentence that is true when the mean of its samples is positive.

    Parameters
    ----------
    says : str
        The sentence.
    measured : str
        What the samples are, in words.
    samples : array_like
        One value for each run.
    ours : bool, optional
        Whether the sentence is ours and not the paper's, which changes the verdict's words.
    variant : bool, optional
        Whether the samples come from a variant of the paper's experiments. By default, whether
        the `Page` that was last made, or asked for an experiment, is one.

    Examples
    --------
    >>> Statement("A beats B", "B − A", [0.9, 1.0, 1.1] * 10).verdict
    'reproduces'
    """

    says: str
    measured: str
    samples: ArrayLike
    ours: bool = False
    # A variant is not the paper's experiment, and cannot reproduce it.
    variant: bool = field(default_factory=is_variant_in_use, kw_only=True)

    @property
    def found(self) -> Estimate:
        """The mean of the samples, with its 95% interval."""
        return estimate(self.samples)

    @property
    def verdict(self) -> str:
        """On which side of zero the mean lies, in words. Like a check, it asks for 99.9%."""
        found = estimate(self.samples, LEVEL)
        is_true = found.low > 0
        is_false = found.high < 0
        if not (is_true or is_false):
            return "is not settled"
        if self.ours:
            return "is true" if is_true else "is false"
        if self.variant:
            return "holds in this variant" if is_true else "does not hold in this variant"
        return "reproduces" if is_true else "does not reproduce"

    def row(self) -> dict[str, str | Estimate]:
        """Lay the statement out for `Page.table`.

        Returns
        -------
        dict

        Examples
        --------
        >>> list(Statement("A beats B", "B − A", [1, 2]).row())
        ['Statement', 'Difference', 'Mean, 99.9%', 'Verdict']
        """
        return {
            "Statement": self.says,
            "Difference": self.measured,
            f"Mean, {LEVEL:.1%}": estimate(self.samples, LEVEL),
            "Verdict": self.verdict,
        }


def beats(regret: xr.DataArray, winner: str, loser: str, note: str = "") -> Statement:
    """State that one agent has less total regret than another.

    Parameters
    ----------
    regret : xarray.DataArray
        Regret with dimensions (agent, run, task).
    winner, loser : str
        The two agents.
    note : str, optional
        Words to add to the sentence.

    Returns
    -------
    Statement

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import Page
    >>> regret = mt.simulate(Page().experiment("figure-2a").replace(runs=20))["regret"]
    >>> beats(regret, "MetaTSLB", "TS").says
    'Meta-TSLB beats TS'
    """
    difference = (regret.sel(agent=loser) - regret.sel(agent=winner)).sum("task")
    says = f"{label(winner)} beats {label(loser)}{note}"
    return Statement(says, f"{label(loser)} − {label(winner)}", difference)


def approaches_oracle(regret: xr.DataArray, agent: str, note: str = "") -> Statement:
    """State that an agent's excess over OracleTS falls from the first five tasks to the last.

    Parameters
    ----------
    regret : xarray.DataArray
        Regret with dimensions (agent, run, task), OracleTS included.
    agent : str
        The agent.
    note : str, optional
        Words to add to the sentence.

    Returns
    -------
    Statement

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import Page
    >>> regret = mt.simulate(Page().experiment("figure-2a").replace(runs=20))["regret"]
    >>> approaches_oracle(regret, "MetaTS").says
    'Meta-TS approaches OracleTS'
    """
    excess = regret.sel(agent=agent) - regret.sel(agent="OracleTS")
    fall = excess.head(task=5).sum("task") - excess.tail(task=5).sum("task")
    measured = "excess in the first five tasks − in the last five"
    return Statement(f"{label(agent)} approaches OracleTS{note}", measured, fall)


def about_figure_2(traced: xr.Dataset) -> dict[str, Statement]:
    """State what Sections VI and VII say of all four panels, and one comparison of ours.

    Parameters
    ----------
    traced : xarray.Dataset
        What `trace` returns for the five default agents.

    Returns
    -------
    dict of Statement

    Examples
    --------
    >>> from metats.notebook import Page, trace
    >>> list(about_figure_2(trace(Page().experiment("figure-2a").replace(runs=4))))
    ['oracle', 'meta_ts', 'ts', 'approach', 'closer', 'ada_ts']
    """
    regret = traced["regret"]
    rivals = regret.sel(agent=["TS", "MetaTS", "MetaTSLB"]).sum("task").mean("run")
    nearest = beats(regret, "OracleTS", str(rivals.idxmin("agent").item()))
    distance = ((traced["prior_mean"] - traced["mu_star"]) ** 2).sum("i") ** 0.5
    closer = (distance.sel(agent="MetaTS") - distance.sel(agent="MetaTSLB")).mean("task")
    return {
        "oracle": Statement("OracleTS is best", nearest.measured, nearest.samples),
        "meta_ts": beats(regret, "MetaTSLB", "MetaTS"),
        "ts": beats(regret, "MetaTSLB", "TS"),
        "approach": approaches_oracle(regret, "MetaTSLB"),
        "closer": Statement(
            "Meta-TSLB's prior is nearer the truth",
            "error of the prior mean, Meta-TS − Meta-TSLB",
            closer,
        ),
        "ada_ts": replace(beats(regret, "MetaTSLB", "AdaTS", " (ours)"), ours=True),
    }


def lead(regret: xr.DataArray) -> str:
    """Say how Meta-TSLB's regret compares with Meta-TS's, whichever is the larger.

    Parameters
    ----------
    regret : xarray.DataArray
        Regret with dimensions (agent, run, task), both agents included.

    Returns
    -------
    str
        Two sentences of Markdown.

    Examples
    --------
    >>> from metats.notebook import Page
    >>> page = Page()
    >>> agents = {"agent": ["MetaTS", "MetaTSLB"]}
    >>> regret = xr.DataArray([[[9], [11]], [[8], [11]]], agents, ["agent", "run", "task"])
    >>> print(lead(regret))  # doctest: +NORMALIZE_WHITESPACE
    Over 2 runs, Meta-TSLB's mean regret is 5% below Meta-TS's.
    The lead that the paper's text reports **is not settled**.
    """
    statement = beats(regret, "MetaTSLB", "MetaTS")
    gap = statement.found.mean
    rival = float(regret.sel(agent="MetaTS").sum("task").mean("run"))
    compared = "the same as"
    if gap and rival:
        percent = float(f"{100 * abs(gap) / rival:.2g}")
        compared = f"{number(percent)}% {'below' if gap > 0 else 'above'}"
    elif gap:
        compared = "above"
    return (
        f"Over {regret.sizes['run']:,} runs, Meta-TSLB's mean regret is {compared} Meta-TS's. "
        f"The lead that the paper's text reports **{statement.verdict}**."
    )


def sizes(experiment: Experiment) -> str:
    """Say what sizes an experiment has, so that prose gives those that were really run.

    Parameters
    ----------
    experiment : Experiment
        Any experiment.

    Returns
    -------
    str
        A phrase in Markdown.

    Examples
    --------
    >>> from metats.notebook import Page
    >>> sizes(Page().experiment("figure-2c"))
    '$m=20$ tasks of $n=200$ rounds, $d=5$ dimensions and noise $v=0.2$'
    """
    arms = f", $k={count}$ arms" if (count := experiment.arm_source().count) else ""
    return (
        f"$m={experiment.tasks}$ tasks of $n={experiment.rounds}$ rounds{arms}, "
        f"$d={experiment.model.dim}$ dimensions and noise $v={experiment.model.noise_sd:g}$"
    )


def total_rows(regret: xr.DataArray) -> list[dict[str, str | Estimate]]:
    """Lay out each agent's total regret, and its excess over OracleTS, for `Page.table`.

    Parameters
    ----------
    regret : xarray.DataArray
        Regret with dimensions (agent, run, task), OracleTS included.

    Returns
    -------
    list of dict

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import Page
    >>> regret = mt.simulate(Page().experiment("figure-2a").replace(runs=20))["regret"]
    >>> list(total_rows(regret)[0])
    ['Agent', 'Total regret', 'Excess over OracleTS']
    """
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
