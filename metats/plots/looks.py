"""The book's style, and each agent's look. Markers and dashes repeat what colour says."""

import zlib
from collections import Counter
from collections.abc import Sequence

import matplotlib as mpl
import seaborn as sns

from metats.bandit.built_in import BUILT_IN
from metats.support.colours import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY
from metats.support.prose import spelled_agent
from metats.support.spelling import visible

# For other agents. The lengths share no factor, so 140 of them get a look of their own.
_SPARE_COLOURS = [PINK, SKY, GREY, "#882255", "#999933"]
_MARKERS = "DPXh*<>"
_DASHES = ["--", ":", "-.", (0, (5, 1, 1, 1, 1, 1))]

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


def use_style() -> None:
    """Replace the user's Matplotlib settings with the book's."""
    mpl.rcdefaults()
    # Matplotlib carries this font, so a figure does not depend on what is installed.
    sns.set_theme("paper", "ticks", _PALETTE, font="DejaVu Sans", color_codes=False, rc=_RC)


def escape(text: str) -> str:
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
    family, comma, variant = agent.partition(",")
    if family in BUILT_IN:
        return escape(BUILT_IN[family].label + comma + spelled_agent(variant))
    spelled = escape(spelled_agent(agent))
    if agent.startswith("_"):  # Matplotlib would hide it
        return f" {spelled}"
    return spelled


def _family(agent: str) -> str:
    """The built-in agent named before any comma, or "" if there is none."""
    name = agent.partition(",")[0]
    return name if name in BUILT_IN else ""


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
    if row := BUILT_IN.get(_family(agent)):
        colour = row.colour
        marker = row.marker
    else:
        key = zlib.crc32(agent.encode())  # unlike hash(), the same in every process
        colour = _SPARE_COLOURS[key % 3]
        marker = _MARKERS[key % len(_MARKERS)]
    look = {"color": colour, "marker": marker, "label": label(agent)}
    if agent not in BUILT_IN:
        look |= {"linestyle": "--", "markerfacecolor": "white"}
    return look


def distinct_styles(agents: Sequence[str]) -> dict[str, dict[str, object]]:
    """`style`, except that no two agents of one figure look alike."""
    looks: dict[str, dict[str, object]] = {}
    seen: Counter[str] = Counter()
    for agent in agents:
        look: dict[str, object] = dict(style(agent))
        looks[agent] = look
        if agent in BUILT_IN:
            continue
        family = _family(agent)
        index = seen[family]
        seen[family] += 1
        look["linestyle"] = _DASHES[index % len(_DASHES)]
        # A built-in agent's variants keep its colour, and the first keeps its marker too.
        if index or not family:
            look["marker"] = _MARKERS[index % len(_MARKERS)]
        if not family:
            look["color"] = _SPARE_COLOURS[index % len(_SPARE_COLOURS)]
    return looks
