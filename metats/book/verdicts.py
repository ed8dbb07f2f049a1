"""Gather the ledger from the notebooks, and present it in tables."""

from collections.abc import Mapping
from typing import cast

from nbformat import NotebookNode

from metats.audit import ledger
from metats.audit.records import Constant, Finding, Ledger, Measured, Ruling, TestedFact
from metats.book import weave
from metats.prose import markdown_table


def collect(notebooks: Mapping[str, NotebookNode]) -> Ledger:
    def gathered(kind: str) -> list[dict[str, object]]:
        return [
            # Sorted as in a saved notebook, so that a partial build writes the same file.
            {key: record[key] for key in sorted(record) if key != "kind"} | {"page": page}
            for page, notebook in notebooks.items()
            for record in weave.records(notebook, kind)
        ]

    findings, constants = gathered("finding"), gathered("constant")
    return ledger.derive(
        cast(list[Finding], findings),
        cast(list[Constant], constants),
        cast(list[TestedFact], gathered("fact")),
        cast(list[Measured], gathered("lines")),
    )


def _linked(word: str, steps: list[Finding]) -> str:
    if not steps:
        return word
    return f"[{word}](#{weave.anchor(steps[0]['page'], steps[0])})"


def _proof_word(claim: Ruling) -> str:
    given = any(step["role"] == "step" for step in claim["steps"])
    return claim["proof"] if given else "none given"


def _row(claim: Ruling) -> dict[str, str]:
    """Each verdict links to the check that decides it."""

    def having(*roles: str, outcome: str | None = None) -> list[Finding]:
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


def header(book: Ledger, page: str) -> str:
    """The verdicts on the claims for which a chapter has more than remarks."""
    rows = [
        _row(claim) | {"Claim": claim["name"]}
        for claim in book["claims"]
        if any(step["page"] == page and step["role"] != "remark" for step in claim["steps"])
    ]
    return f"{{.verdicts}}\n{markdown_table(rows)}" if rows else ""


def values(book: Ledger) -> dict[str, str]:
    """What the frame pages may quote from the ledger."""
    claims = book["claims"]
    found = {f"{c['id']}:statement": c["statement"] for c in claims}
    found |= {f"{c['id']}:proof": c["proof"] for c in claims}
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


def readme_table(book: Ledger) -> str:
    rows = [
        f"| {c['name']} | {c['statement']} | {_proof_word(c)} | {ledger.tally(c)} |"
        for c in book["claims"]
    ]
    return "\n".join(["| Claim | Statement | Proof | Checks |", "|---|---|---|---|", *rows])
