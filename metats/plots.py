"""Draw results on axes. Nothing here simulates."""

import io
import itertools
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import seaborn as sns
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, ScalarFormatter
from numpy.typing import ArrayLike

from metats.simulation.summary import baseline, over_runs
from metats.support.errors import InputError
from metats.support.estimates import Estimate
from metats.support.prose import number, spelled_agent
from metats.support.spelling import visible

__all__ = [
    "BLACK",
    "BLUE",
    "GREEN",
    "GREY",
    "ORANGE",
    "PINK",
    "RED",
    "SKY",
    "against_bounds",
    "band",
    "by_agent",
    "figure",
    "heatmap",
    "label",
    "legend_below",
    "regret_figure",
    "regret_panels",
    "style",
    "waterfall",
]

# The Okabe-Ito palette. Markers and dashes repeat what colour says, for print.
BLACK, GREY, ORANGE, SKY = "#000000", "#777777", "#E69F00", "#56B4E9"
GREEN, BLUE, RED, PINK = "#009E73", "#0072B2", "#D55E00", "#CC79A7"

_AGENTS = {
    "OracleTS": (BLACK, ""),
    "TS": (ORANGE, "v"),
    "MetaTS": (BLUE, "s"),
    "MetaTSLB": (RED, "o"),
    "AdaTS": (GREEN, "^"),
}

# For other agents. The lengths share no factor, so 140 of them get a look of their own.
_SPARE_COLOURS = [PINK, SKY, GREY, "#882255", "#999933"]
_MARKERS = "DPXh*<>"
_DASHES = ["--", ":", "-.", (0, (5, 1, 1, 1, 1, 1))]

_BOUND_LOOKS = [
    (PINK, "--"),
    (SKY, "-."),
    (GREY, ":"),
    (ORANGE, (0, (5, 1, 1, 1, 1, 1))),
    (GREEN, (0, (8, 2))),
]

_MOST_ROWS = 8

_PALETTE = [BLUE, RED, GREEN, ORANGE, PINK, SKY, GREY, BLACK]

_RC = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "grid.color": "0.92",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "lines.solid_capstyle": "butt",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "savefig.facecolor": "white",
    "svg.hashsalt": "metats",
}
_DPI = 160


def use_style() -> None:
    """Replace the user's Matplotlib settings with the book's."""
    mpl.rcdefaults()
    # Matplotlib carries this font, so a figure does not depend on what is installed.
    sns.set_theme("paper", "ticks", _PALETTE, font="DejaVu Sans", color_codes=False, rc=_RC)


def _literal(text: str) -> str:
    """Matplotlib would read a pair of dollar signs as mathematics."""
    return visible(text).replace("$", r"\$")


def label(agent: str) -> str:
    """Spell an agent's name as the paper does.

    Parameters
    ----------
    agent : str
        Its name in an experiment.

    Returns
    -------
    str

    Examples
    --------
    >>> label("MetaTSLB")
    'Meta-TSLB'
    """
    spelled = _literal(spelled_agent(agent))
    return " " * agent.startswith("_") + spelled  # Matplotlib hides a label that starts with _


def style(agent: str) -> dict[str, str]:
    """Give an agent's look, which is the same in every figure.

    Parameters
    ----------
    agent : str
        Its name. "MetaTS, a variant" is drawn as a dashed Meta-TS.

    Returns
    -------
    dict
        Keywords for `Axes.plot` or `band`.

    Examples
    --------
    >>> style("MetaTS")
    {'color': '#0072B2', 'marker': 's', 'label': 'Meta-TS'}
    """
    family = agent.split(",")[0]
    key = zlib.crc32(agent.encode())
    colour, marker = _AGENTS.get(family, ((PINK, SKY, GREY)[key % 3], _MARKERS[key % 7]))
    look = {"color": colour, "marker": marker, "label": label(agent)}
    return look if agent in _AGENTS else look | {"linestyle": "--", "markerfacecolor": "white"}


def _distinct_styles(agents: Sequence[str]) -> dict[str, dict[str, object]]:
    """`style`, except that no two agents of one figure look alike."""
    looks: dict[str, dict[str, object]] = {}
    seen: Counter[str] = Counter()
    for agent in agents:
        family = agent.split(",")[0] if agent.split(",")[0] in _AGENTS else ""
        looks[agent], index = dict(style(agent)), seen[family]
        if agent not in _AGENTS:
            seen[family] += 1
            looks[agent]["linestyle"] = _DASHES[index % len(_DASHES)]
            if index or not family:
                looks[agent]["marker"] = _MARKERS[index % len(_MARKERS)]
            if not family:
                looks[agent]["color"] = _SPARE_COLOURS[index % len(_SPARE_COLOURS)]
    return looks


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
    width = 5.6 if columns == 1 else 7.6
    drawing = Figure(figsize=(width, height * rows), dpi=_DPI, layout="constrained")
    return drawing, drawing.subplots(
        rows, columns, sharex=sharex, sharey=sharey, squeeze=squeeze
    )


def _typeset_powers(drawing: Figure) -> None:
    """Write 1e6 as a power of ten. Typesetting is slow, so axes that need none are spared."""
    for axis in (axis for axes in drawing.axes for axis in (axes.xaxis, axes.yaxis)):
        formatter = axis.get_major_formatter()
        if isinstance(formatter, ScalarFormatter):
            formatter.set_useMathText(not 1e-4 <= max(map(abs, axis.get_view_interval())) < 1e6)


def rendered(drawing: Figure) -> tuple[bytes, str]:
    """The figure as PNG and SVG, with no date or version inside."""
    _typeset_powers(drawing)
    if engine := drawing.get_layout_engine():
        # While a figure has an engine, each save lays it out and draws it twice.
        engine.execute(drawing)
        drawing.set_layout_engine(None)
    png, svg = io.BytesIO(), io.StringIO()
    drawing.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
    drawing.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return png.getvalue(), svg.getvalue()


def as_pdf(drawing: Figure) -> bytes:
    pdf, unsaid = io.BytesIO(), dict.fromkeys(["CreationDate", "Creator", "Producer"])
    drawing.savefig(pdf, format="pdf", metadata=unsaid)
    return pdf.getvalue()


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
    for agent, look in _distinct_styles(values["agent"].values.tolist()).items():
        band(axes, values[along].values, over_runs(values.sel(agent=agent)), **look)
    axes.set_xlabel(_literal(along))
    if along == "task":
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))


def excess(regret: xr.DataArray) -> xr.DataArray:
    """Paired differences from OracleTS, without TS if that would flatten the others."""
    base = baseline(regret)
    difference = regret - regret.sel(agent=base, drop=True)
    crowded = base != "TS" and regret.sizes["agent"] > 3
    return difference.drop_sel(agent="TS", errors="ignore") if crowded else difference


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
            "title": ", ".join(
                f"{_literal(name)} = {value:g}" for name, value in where.items()
            ),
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
    drawing = Figure(figsize=(7.0, 0.95 + 0.27 * len(lines)), dpi=_DPI, layout="constrained")
    axes, rows, factors = (
        drawing.add_subplot(),
        np.arange(len(lines) + 1),
        values[1:] / values[:-1],
    )
    left, span = values.min(), max(values.max() / values.min(), 2)
    left /= span**0.08
    axes.barh(rows[1:-1], np.diff(values), 0.62, values[:-1], color=BLUE, edgecolor=BLUE)
    axes.barh(rows[[0, -1]], values[[0, -1]] - left, 0.8, left, color=[RED, GREY])
    error = np.array(lines[0].get("error", 0))
    axes.errorbar(values[0], 0, xerr=error, color=BLACK, capsize=2)
    axes.vlines(values, rows[:-1], rows[1:], color=GREY, linewidth=0.6)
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
        annot=table.map(lambda value: f"{value:z,.{int(value < 10)}f}"),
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
