"""Draw what rests on what, with Graphviz."""

import textwrap

import pygraphviz

from metats.audit.records import Ledger

_FILLS = {"proved": "#BFE6DA", "refuted": "#F6CDB0", "consistent": "#CFE8F8", "open": "#E6E6E6"}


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
    return graph.draw(format="svg", prog="dot").decode()
