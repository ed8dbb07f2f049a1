"""Turn a finished figure into files."""

import io

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

DPI = 160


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
    drawing.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return png.getvalue(), svg.getvalue()


def as_pdf(drawing: Figure) -> bytes:
    """The figure as PDF, with no date or version inside."""
    pdf = io.BytesIO()
    unsaid = dict.fromkeys(["CreationDate", "Creator", "Producer"])
    drawing.savefig(pdf, format="pdf", metadata=unsaid)
    return pdf.getvalue()
