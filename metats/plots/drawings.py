"""Draw results on axes."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import seaborn as sns
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from metats.bandit.built_in import BUILT_IN
from metats.plots.export import DPI
from metats.plots.looks import distinct_styles, escape, label, style
from metats.simulation.summary import baseline, over_runs
from metats.support.colours import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY
from metats.support.errors import InputError
from metats.support.estimates import Estimate
from metats.support.prose import number

_BOUND_LOOKS = [
    (PINK, "--"),
    (SKY, "-."),
    (GREY, ":"),
    (ORANGE, (0, (5, 1, 1, 1, 1, 1))),
    (GREEN, (0, (8, 2))),
]

_MOST_ROWS = 8


def figure(
    columns: int = 1,
    rows: int = 1,
    height: float = 3.1,
    *,
    sharex: bool | Literal["row", "col"] = False,
    sharey: bool | Literal["row", "col"] = False,
    squeeze: bool = True,
) -> tuple[Figure, Any]:
    """Make a figure as wide as a page's text.

    Parameters
    ----------
    columns, rows : int, optional
        The grid of panels.
    height : float, optional
        The height of each row, in inches.
    sharex, sharey, squeeze : optional
        As for `Figure.subplots`.

    Returns
    -------
    drawing : matplotlib.figure.Figure
        The figure.
    axes : matplotlib.axes.Axes or numpy.ndarray
        Its one panel, or an array of them.

    Examples
    --------
    >>> drawing, (left, right) = figure(2)
    >>> len(drawing.axes)
    2
    """
    width = {1: 5.6, 2: 6.4}.get(columns, 7.6)
    drawing = Figure(figsize=(width, height * rows), dpi=DPI, layout="constrained")
    return drawing, drawing.subplots(
        rows, columns, sharex=sharex, sharey=sharey, squeeze=squeeze
    )


def band(axes: Axes, x: ArrayLike, found: Estimate, **look: Any) -> None:
    """Draw a curve with its confidence band.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
        Where to draw.
    x : array_like
        The horizontal positions.
    found : Estimate
        The mean and margin at each.
    **look
        Keywords for `Axes.plot`.

    Examples
    --------
    >>> drawing, axes = figure()
    >>> band(axes, [1, 2], Estimate(np.array([1, 2]), 0.1), color=RED)
    >>> len(axes.lines)
    1
    """
    step = max(1, np.size(x) // 5)  # markers are staggered, so that none hides another
    (line,) = axes.plot(x, found.mean, markevery=(len(axes.lines) % step, step), **look)
    axes.fill_between(x, found.low, found.high, color=line.get_color(), alpha=0.16, linewidth=0)


def against_bounds(
    axes: Axes, x: ArrayLike, found: Estimate, agent: str, bounds: Mapping[str, ArrayLike]
) -> None:
    """Draw a simulated quantity beneath the curves that bound it, on a logarithmic scale.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
        Where to draw.
    x : array_like
        The horizontal positions.
    found : Estimate
        The mean and margin at each.
    agent : str
        Whose quantity it is.
    bounds : dict
        The curves, by label. After five, their looks repeat.

    Examples
    --------
    >>> drawing, axes = figure()
    >>> found = Estimate(np.array([1, 2]), 0.1)
    >>> against_bounds(axes, [1, 2], found, "TS", {"a bound": [5, 9]})
    >>> [line.get_label() for line in axes.lines]
    ['TS, simulated', 'a bound']
    """
    band(axes, x, found, **style(agent) | {"label": f"{label(agent)}, simulated"})
    for (name, values), (colour, dashes) in zip(bounds.items(), itertools.cycle(_BOUND_LOOKS)):
        axes.plot(x, values, color=colour, linestyle=dashes, label=name)
    axes.set_yscale("log")


def by_agent(axes: Axes, values: xr.DataArray, along: str = "task") -> None:
    """Draw each agent's mean over runs, with a 95% band.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
        Where to draw.
    values : xarray.DataArray
        With the dimensions agent, run and one other.
    along : str, optional
        That other dimension.

    Examples
    --------
    >>> coords = {"agent": ["OracleTS", "TS"], "run": range(3), "task": range(1, 5)}
    >>> regret = xr.DataArray(np.ones((2, 3, 4)), coords)
    >>> drawing, axes = figure()
    >>> by_agent(axes, regret)
    >>> len(axes.lines)
    2
    """
    for agent, look in distinct_styles(values["agent"].values.tolist()).items():
        band(axes, values[along].values, over_runs(values.sel(agent=agent)), **look)
    axes.set_xlabel(escape(along))
    if along == "task":
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))


def excess(regret: xr.DataArray) -> xr.DataArray:
    """Paired differences from the baseline, without agents that would flatten the others."""
    base = baseline(regret)
    difference = regret - regret.sel(agent=base, drop=True)
    far_behind = [row.name for row in BUILT_IN.values() if not (row.learns or row.knows_truth)]
    if base in far_behind or regret.sizes["agent"] <= 3:
        return difference
    return difference.drop_sel(agent=far_behind, errors="ignore")


def legend_below(drawing: Figure, columns: int = 5) -> None:
    """Put one legend for every panel beneath a figure.

    Parameters
    ----------
    drawing : matplotlib.figure.Figure
        A figure from `figure`.
    columns : int, optional
        How many entries fit in a row.

    Examples
    --------
    >>> drawing, axes = figure()
    >>> _ = axes.plot([0, 1], label="a line")
    >>> legend_below(drawing)
    >>> len(drawing.legends)
    1
    """
    entries: dict[str, Artist] = {}
    for axes in drawing.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    drawing.legend(entries.values(), list(entries), loc="outside lower center", ncols=columns)


def regret_panels(panels: Sequence[Axes], regret: xr.DataArray) -> None:
    """Draw cumulative regret on one panel, and its excess over OracleTS on another.

    Parameters
    ----------
    panels : sequence of matplotlib.axes.Axes
        The two panels.
    regret : xarray.DataArray
        Regret with dimensions (agent, run, task). Without OracleTS, the first agent is used.

    Examples
    --------
    >>> coords = {"agent": ["OracleTS", "TS"], "run": range(3), "task": range(1, 5)}
    >>> regret = xr.DataArray(np.ones((2, 3, 4)), coords)
    >>> drawing, panels = figure(2)
    >>> regret_panels(panels, regret)
    >>> panels[1].get_ylabel()
    'excess over OracleTS'
    """
    cumulative = regret.cumsum("task", skipna=False)
    by_agent(panels[0], cumulative)
    by_agent(panels[1], excess(cumulative))
    panels[0].set_ylabel("cumulative regret")
    panels[1].set_ylabel(f"excess over {label(baseline(regret))}")


def regret_figure(regret: xr.DataArray) -> Figure:
    """Make a whole figure from `regret_panels` and a legend.

    Parameters
    ----------
    regret : xarray.DataArray
        Regret with dimensions (agent, run, task).

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> coords = {"agent": ["OracleTS", "TS"], "run": range(3), "task": range(1, 5)}
    >>> regret = xr.DataArray(np.ones((2, 3, 4)), coords)
    >>> len(regret_figure(regret).axes)
    2
    """
    drawing, panels = figure(2, height=3.4)
    regret_panels(panels, regret)
    legend_below(drawing, 5 if regret.sizes["agent"] <= 5 else 4)
    return drawing


def sweep_figure(regret: xr.DataArray) -> Figure:
    """Total regret against the first swept field; a row for each value of the others."""
    along, *others = map(str, regret.dims[:-3])
    total = regret.sum("task", min_count=1).sortby(along)
    points = list(itertools.product(*(total[name].values for name in others)))
    shown = points[:_MOST_ROWS]
    drawing, rows = figure(2, len(shown), height=3.4 if len(shown) == 1 else 2.6, squeeze=False)
    x = total[along].values
    for (left, right), point in zip(rows, shown, strict=True):
        where = dict(zip(others, point, strict=True))
        by_agent(left, total.sel(where), along)
        by_agent(right, excess(total.sel(where)), along)
        look = {
            "title": ", ".join(f"{escape(name)} = {value:g}" for name, value in where.items()),
            "xscale": "log" if x[0] > 0 and x[-1] >= 20 * x[0] else "linear",
        }
        left.set(ylabel="total regret", **look)
        right.set(ylabel=f"excess over {label(baseline(regret))}", **look)
    if len(points) > len(shown):
        drawing.suptitle(f"The first {len(shown)} of {len(points)} settings; see summary.csv")
    legend_below(drawing, 5 if regret.sizes["agent"] <= 5 else 4)
    return drawing


def waterfall(lines: Sequence[Mapping[str, object]]) -> Figure:
    """Draw the climb from a true quantity to its bound, with one bar for each link of a chain.

    The scale is logarithmic, so a bar's length shows the factor that its link costs.

    Parameters
    ----------
    lines : sequence of dict
        What `Chain.measure` returns. Every value must be positive.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    ValueError
        If a value is not positive.

    Examples
    --------
    >>> lines = [{"title": "Regret", "value": 2, "error": 0.1}, {"title": "A link", "value": 6}]
    >>> [text.get_text() for text in waterfall(lines).axes[0].texts]
    ['2', '× 3.00', '6, or 3 times']
    """
    values = np.array([line["value"] for line in lines], dtype=float)
    if not (values > 0).all():
        raise InputError("a waterfall has a logarithmic scale, so every line must be positive")
    drawing = Figure(figsize=(7.0, 0.95 + 0.27 * len(lines)), dpi=DPI, layout="constrained")
    axes = drawing.add_subplot()
    rows = np.arange(len(lines) + 1)
    factors = values[1:] / values[:-1]
    span = max(values.max() / values.min(), 2)
    left = values.min() / span**0.08

    # Each link's bar runs from one value to the next. The first and last start at the edge.
    axes.barh(rows[1:-1], np.diff(values), 0.62, values[:-1], color=BLUE, edgecolor=BLUE)
    axes.barh(rows[[0, -1]], values[[0, -1]] - left, 0.8, left, color=[RED, GREY])
    error = np.array(lines[0].get("error", 0))
    axes.errorbar(values[0], 0, xerr=error, color=BLACK, capsize=2)
    axes.vlines(values, rows[:-1], rows[1:], color=GREY, linewidth=0.6)

    # Beside each bar goes its factor, and inside the last the whole climb.
    labels = [
        number(values[0]),
        *(f"× {x:.2f}" if x < 10 else f"× {number(x)}" for x in factors),
    ]
    ends = np.maximum(np.append(values[0] + error, values[:-1]), values)
    for row, (end, text) in enumerate(zip(ends, labels, strict=True)):
        axes.annotate(text, (end, row), (9, 0), textcoords="offset points", va="center")
    whole = f"{number(values[-1])}, or {number(values[-1] / values[0])} times"
    inside = {"ha": "right", "va": "center_baseline", "color": "white", "weight": "bold"}
    axes.text(values[-1] / span**0.02, rows[-1], whole, inside)

    axes.set_yticks(rows, [*(str(line["title"]) for line in lines), "The bound"])
    axes.set(
        xscale="log", xlim=(left, values.max() * span**0.25), ylim=(len(lines) + 0.6, -0.6)
    )
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 100 else (1,)))
    axes.xaxis.set(major_formatter=lambda x, _: number(x), minor_formatter=NullFormatter())
    axes.set_xlabel("value of the line")
    axes.grid(False, axis="y")
    return drawing


def heatmap(axes: Axes, values: xr.DataArray, top: float) -> None:
    """Draw a small table of numbers, shaded logarithmically.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
        Where to draw.
    values : xarray.DataArray
        Two dimensions with numeric coordinates. The first runs upward.
    top : float
        The value with the darkest shade. The lightest is for 1 or less.

    Examples
    --------
    >>> drawing, axes = figure()
    >>> heatmap(axes, xr.DataArray([[0.5, 20]], {"y": [1], "x": [1, 2]}), top=20)
    >>> [text.get_text() for text in axes.texts]
    ['0.5', '20']
    """
    table = values.to_pandas().rename(index="{:g}".format, columns="{:g}".format)
    sns.heatmap(
        table.clip(1),
        annot=table.map(lambda value: f"{value:z,.1f}" if value < 10 else f"{value:z,.0f}"),
        fmt="",
        cmap="Oranges",
        norm=LogNorm(1, top),
        cbar=False,
        xticklabels=True,
        yticklabels=True,
        ax=axes,
    )
    axes.tick_params(labelrotation=0)
    axes.set(xlabel="", ylabel="", ylim=(0, len(table)))
    axes.grid(False)
