"""Present the ledger: its tables, and the graph of what rests on what."""

from collections.abc import Mapping
from statistics import mean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from nbformat import NotebookNode

from metats import plots
from metats.audit import ledger
from metats.audit.ledger import Record
from metats.book import weave
from metats.book.page import markdown_table

_FILLS = {"proved": "#BFE6DA", "refuted": "#F6CDB0", "consistent": "#CFE8F8", "open": "#E6E6E6"}


def collect(notebooks: Mapping[str, NotebookNode]) -> Record:
    def gathered(kind: str) -> list[Record]:
        return [
            {key: value for key, value in record.items() if key != "kind"} | {"page": page}
            for page, notebook in notebooks.items()
            for record in weave.records(notebook, kind)
        ]

    return ledger.derive(gathered("finding"), gathered("constant"))


def _linked(word: str, steps: list[Record]) -> str:
    if not steps:
        return word
    return f"[{word}](#{weave.anchor(steps[0]['page'], steps[0])})"


def _proof_word(claim: Record) -> str:
    given = any(step["role"] == "step" for step in claim["steps"])
    return claim["proof"] if given else "none given"


def _row(claim: Record) -> dict[str, Any]:
    """Each verdict links to the check that decides it."""

    def having(*roles: str, outcome: str | None = None) -> list[Record]:
        found = [step for step in claim["steps"] if step["role"] in roles]
        return [step for step in found if outcome in (None, step["outcome"])]

    deciding = {
        "refuted": having("witness", outcome="fails"),
        "proved": having("mend") or having("step"),
        "consistent": having("simulation"),
        "open": claim["steps"],
    }[claim["statement"]]
    failing = having("step", outcome="fails") or [s for s in having("step") if s["uses"]]
    proof = failing if claim["proof"] == "broken" else having("step")
    name = (
        f"[{claim['name']}]({claim['steps'][0]['page']}.ipynb)"
        if claim["steps"]
        else claim["name"]
    )
    return {
        "Claim": name,
        "What it says": claim["says"],
        "Statement": f"[{_linked(claim['statement'], deciding)}]{{.{claim['statement']}}}",
        "Proof": _linked(_proof_word(claim), proof),
    }


def values(book: Record) -> dict[str, str]:
    """What prose may quote from the ledger."""
    claims = book["claims"]
    found = {f"{c['id']}:{part}": c[part] for c in claims for part in ("statement", "proof")}
    for source in ("paper", "repair"):
        found[f"ledger:{source}"] = markdown_table(
            _row(c) for c in claims if c["source"] == source
        )
    numbered = [c for c in claims if c["id"].startswith(("lemma", "theorem"))]
    refuted = sorted(c["name"] for c in numbered if c["statement"] == "refuted")
    found["ledger:refuted"] = ", ".join(refuted) or "none"
    found["ledger:checks"] = str(sum(len(claim["steps"]) for claim in claims))
    found["ledger:constants"] = markdown_table(
        {
            "Constant": f"[{row['name']}]({row['page']}.ipynb)",
            "Printed": row["printed"],
            "Derived": row["derived"],
            "Enters": row["enters"],
            "Effect": row["effect"],
        }
        for row in book["constants"]
    )
    return found


def readme_table(book: Record) -> str:
    rows = [
        f"| {c['name']} | {c['statement']} | {_proof_word(c)} | {ledger.tally(c)} |"
        for c in book["claims"]
    ]
    return "\n".join(["| Claim | Statement | Proof | Checks |", "|---|---|---|---|", *rows])


def graph(book: Record, source: str) -> Figure:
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
