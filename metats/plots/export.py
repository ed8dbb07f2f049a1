"""Turn a finished figure into files."""

import io
from copy import deepcopy

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

DPI = 160
_PHONE_WIDTH = 4.2  # inches, at which labels keep their size on a phone
_PHONE_PANEL = 3.0
_NO_DATE = {"Date": None, "Creator": None}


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
    png = io.BytesIO()
    svg = io.StringIO()
    drawing.savefig(png, format="png", dpi=DPI, metadata={"Software": None})
    drawing.savefig(svg, format="svg", metadata=_NO_DATE)
    return png.getvalue(), svg.getvalue()


def stacked(drawing: Figure) -> str | None:
    """An SVG with the panels in one column, for a phone, or None if they already are."""
    grids = [axes.get_subplotspec() for axes in drawing.axes]
    shapes = {spec.get_gridspec().get_geometry() if spec else None for spec in grids}
    shape = shapes.pop() if len(shapes) == 1 else None
    if shape is None or shape[1] == 1 or len(grids) != shape[0] * shape[1]:
        return None
    narrow = deepcopy(drawing)
    narrow.set_size_inches(_PHONE_WIDTH, _PHONE_PANEL * len(grids))
    column = narrow.add_gridspec(len(grids), 1)
    for place, axes in enumerate(narrow.axes):
        first_in_row = narrow.axes[place - place % shape[1]]
        axes.set_subplotspec(column[place])
        axes.set_ylabel(axes.get_ylabel() or first_in_row.get_ylabel())
        axes.tick_params(labelleft=True, labelbottom=True)
    for legend in list(narrow.legends):
        labels = [text.get_text() for text in legend.get_texts()]
        handles = [handle for handle in legend.legend_handles if handle is not None]
        narrow.legend(handles, labels, loc="outside lower center", ncols=2)
        narrow.legends.remove(legend)  # its own `remove` still points at the original
    narrow.set_layout_engine("constrained")
    _typeset_powers(narrow)
    svg = io.StringIO()
    narrow.savefig(svg, format="svg", metadata=_NO_DATE)
    return svg.getvalue()


def as_pdf(drawing: Figure) -> bytes:
    """The figure as PDF, with no date or version inside."""
    pdf = io.BytesIO()
    unsaid = dict.fromkeys(["CreationDate", "Creator", "Producer"])
    drawing.savefig(pdf, format="pdf", metadata=unsaid)
    return pdf.getvalue()
