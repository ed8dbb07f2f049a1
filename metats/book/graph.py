"""Draw what rests on what, with Graphviz."""

import html
import os
import shutil
import sys
import textwrap
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import matplotlib
import pygraphviz

from metats.audit.records import Ledger

_FILLS = {"proved": "#BFE6DA", "refuted": "#F6CDB0", "consistent": "#CFE8F8", "open": "#E6E6E6"}


@cache
def _fonts() -> TemporaryDirectory[str]:
    """A root for Fontconfig, with the one font by which Graphviz is to measure its labels.

    The Fontconfig in Graphviz's wheel is old, and complains of a newer system's settings.
    """
    root = TemporaryDirectory()
    font = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSerif.ttf")
    # It finds the font under the root, but may then open the same path outside it.
    folder = Path(root.name, *font.parent.parts[1:])
    folder.mkdir(parents=True)
    shutil.copy(font, folder)
    settings = Path(root.name, "etc", "fonts", "fonts.conf")
    settings.parent.mkdir(parents=True)
    places = f"<dir>{html.escape(str(font.parent))}</dir><cachedir>/cache</cachedir>"
    settings.write_text(f"<fontconfig>{places}</fontconfig>", encoding="utf-8")
    return root


def _font_settings() -> dict[str, str]:
    if sys.platform != "linux":
        return {}
    root = _fonts().name
    return {
        "FONTCONFIG_SYSROOT": root,
        "FONTCONFIG_PATH": "/etc/fonts",
        "FONTCONFIG_FILE": "fonts.conf",
    }


def graph_svg(book: Ledger, source: str) -> str:
    """The claims of one source that use another, and those that they use."""
    claims = {claim["id"]: claim for claim in book["claims"]}
    whole = pygraphviz.AGraph(directed=True)
    whole.add_edges_from(
        (x, name)
        for name, claim in claims.items()
        if claim["source"] == source
        for x in claim["uses"]
    )
    graph = whole.tred(copy=True) if whole.edges() else whole  # drop arrows that others imply
    graph.graph_attr.update(rankdir="LR", nodesep=0.18, ranksep=0.4, pad=0.1)
    graph.edge_attr.update(color="#555555", arrowsize=0.7)
    for node in graph:
        claim = claims[node]
        node.attr.update(
            label="\\n".join([*textwrap.wrap(claim["name"], 13), f"({claim['statement']})"]),
            shape="box",
            style="rounded,filled" + ",dashed" * (claim["proof"] == "broken"),
            fillcolor=_FILLS[claim["statement"]],
            fontsize=13,
        )
    with patch.dict(os.environ, _font_settings()):
        return graph.draw(format="svg", prog="dot").decode()
