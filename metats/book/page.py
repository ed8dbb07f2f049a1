"""What a notebook uses to speak to the book: figures, tables and quoted numbers.

Each is an ordinary cell output with a record attached, so a notebook runs the same way
alone, and the executed notebook is all that the book needs.
"""

import base64
from collections.abc import Iterable, Mapping
from typing import Any

from IPython.display import display
from matplotlib.figure import Figure
from tabulate import tabulate

from metats import plots
from metats.audit.claim import RECORD
from metats.book.sources import PROFILES, ROOT
from metats.simulation.experiment import Experiment


def number(value: Any) -> str:
    """Three significant digits, in a form that reads well in prose."""
    if isinstance(value, str | tuple):
        return str(value).replace(" ± ", "\u00a0±\u00a0")
    x = float(value)
    if x and not 1e-4 <= abs(x) < 1e6:
        mantissa, exponent = f"{x:.2e}".split("e")
        raised = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        text = f"{float(mantissa):g}\u00a0×\u00a010{raised}"
    else:
        text = f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}"
    return text.replace("-", "−")


def markdown_table(rows: Iterable[Mapping[str, Any]]) -> str:
    cells = [{key: number(value) for key, value in row.items()} for row in rows]
    return tabulate(cells, headers="keys", tablefmt="pipe", disable_numparse=True)


class Page:
    """One notebook's link to the book. `profile` is "full" or "quick"."""

    def __init__(self, profile: str) -> None:
        if profile not in PROFILES:
            raise ValueError(f"profile must be 'full' or 'quick', got {profile!r}")
        self.profile = profile
        plots.use_style()

    def size(self, full: int, quick: int) -> int:
        return full if self.profile == "full" else quick

    def experiment(self, name: str) -> Experiment:
        """One of the files in paper/experiments."""
        path = ROOT / "paper" / "experiments" / f"{name}.toml"
        experiment = Experiment.from_toml(path)
        _record({"kind": "experiment", "file": path.name, "seed": experiment.seed})
        return experiment

    def quote(self, **values: Any) -> None:
        """Make values available to the prose, which writes {{ name }}."""
        shown = {key: number(value) for key, value in values.items()}
        text = "\n".join(f"{key}: {value}" for key, value in shown.items())
        _record({"kind": "quote", "values": shown}, text)

    def table(self, rows: Iterable[Mapping[str, Any]]) -> None:
        display({"text/markdown": markdown_table(rows)}, raw=True)

    def figure(self, drawing: Figure, name: str, caption: str, alt: str) -> None:
        """Show a figure; the book saves it as figures/NAME.png and .svg."""
        png, svg = plots.rendered(drawing)
        record = {"kind": "figure", "name": name, "caption": caption, "alt": alt}
        bundle = {"image/png": base64.b64encode(png).decode(), RECORD: record | {"svg": svg}}
        display(bundle, raw=True)


def _record(record: dict[str, Any], text: str = "") -> None:
    display({RECORD: record, "text/plain": text}, raw=True)
