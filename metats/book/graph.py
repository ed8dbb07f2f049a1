"""Draw what rests on what."""

from statistics import mean

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from metats import plots
from metats.audit.records import Ledger

_FILLS = {"proved": "#BFE6DA", "refuted": "#F6CDB0", "consistent": "#CFE8F8", "open": "#E6E6E6"}


def _drawn(book: Ledger, source: str) -> Figure:
    """The claims of one source that use another or are used, left to right."""
    every = {claim["id"]: claim for claim in book["claims"]}
    edges = [(x, c["id"]) for c in every.values() if c["source"] == source for x in c["uses"]]
    claims = {name: c for name, c in every.items() if any(name in edge for edge in edges)}

    def ancestors(name: str) -> set[str]:
        return {x for start, end in edges if end == name for x in {start} | ancestors(start)}

    edges = [(a, b) for a, b in edges if not any(a in ancestors(x) for x in every[b]["uses"])]

    def depth(name: str) -> int:
        return max((1 + depth(start) for start, end in edges if end == name), default=0)

    drawing = Figure(figsize=(7.6, 3.4), layout="constrained")
    axes = drawing.add_subplot()
    places: dict[str, tuple[int, float]] = {}
    boxes = {}
    for column in sorted(set(map(depth, claims))):
        names = [name for name in claims if depth(name) == column]
        # Near its parents, so that few arrows cross.
        names.sort(key=lambda x: -mean([places[a][1] for a, b in edges if b == x] or [0]))
        for row, name in enumerate(names):
            places[name] = column, 1 - (row + 0.5 + 0.25 * (column % 2 - 0.5)) / len(names)
    for name, claim in claims.items():
        box = {
            "boxstyle": "round,pad=0.4",
            "facecolor": _FILLS[claim["statement"]],
            "linestyle": "--" if claim["proof"] == "broken" else "-",
        }
        text = claim["name"].replace(", ", ",\n") + f"\n({claim['statement']})"
        boxes[name] = axes.text(*places[name], text, ha="center", va="center", bbox=box, size=8)
    for start, end in edges:
        arrow = {"arrowstyle": "-|>", "color": plots.GREY, "connectionstyle": "arc3,rad=0.08"}
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        axes.annotate("", places[end], places[start], arrowprops=arrow | ends, zorder=1)
    axes.set(xlim=(-0.5, max(map(depth, claims), default=0) + 0.5), ylim=(0, 1))
    axes.set_axis_off()
    if any(claim["proof"] == "broken" for claim in claims.values()):
        key = Patch(
            facecolor="white", edgecolor="black", linestyle="--", label="printed proof broken"
        )
        drawing.legend(handles=[key], loc="outside lower center")
    return drawing


def graph_svg(book: Ledger, source: str) -> str:
    with mpl.rc_context():
        plots.use_style()
        return plots.rendered(_drawn(book, source))[1]
