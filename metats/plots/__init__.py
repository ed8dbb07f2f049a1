"""Draw results. Nothing here simulates."""

from metats.plots.drawings import (
    against_bounds,
    band,
    by_agent,
    figure,
    heatmap,
    legend_below,
    regret_figure,
    regret_panels,
    waterfall,
)
from metats.plots.drawings import sweep_figure as sweep_figure
from metats.plots.export import as_pdf as as_pdf
from metats.plots.export import rendered as rendered
from metats.plots.looks import label, style
from metats.plots.looks import use_style as use_style
from metats.support.colours import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY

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
