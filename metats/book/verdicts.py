"""Gather the ledger from the notebooks, and present it in tables."""

import html
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from nbformat import NotebookNode

from metats.audit import ledger
from metats.audit.fault import HARMS
from metats.audit.records import Constant, Finding, Ledger, Ruling
from metats.book import weave
from metats.book.steps import anchor
from metats.support.prose import as_text, listed, markdown_table
from metats.theorems.claims import CAUSES, EQUATIONS, PAPER, Cause


def collect(notebooks: Mapping[str, NotebookNode]) -> Ledger:
    def gathered(find: Callable[[NotebookNode], Iterable[Any]]) -> list[Any]:
        return [
            # Sorted as in a saved notebook, so that a partial build writes the same file.
            {key: record[key] for key in sorted(record) if key != "kind"} | {"page": page}
            for page, notebook in notebooks.items()
            for record in find(notebook)
        ]

    def of_kind(kind: str) -> list[Any]:
        return gathered(lambda notebook: weave.records(notebook, kind))

    stated = gathered(
        lambda x: (y["test"] for y in weave.records(x, "statement") if "test" in y)
    )
    used = gathered(lambda x: (fact for step in weave.steps(x) for fact in step["facts"]))
    return ledger.derive(
        [*PAPER.values(), *of_kind("claim")],
        gathered(lambda notebook: (step["finding"] for step in weave.steps(notebook))),
        of_kind("constant"),
        [*stated, *used],
        of_kind("lines"),
    )


def _linked(word: str, steps: list[Finding]) -> str:
    if not steps:
        return word
    return f"[{word}](#{anchor(steps[0]['page'], steps[0])})"


def _proof_word(claim: Ruling) -> str:
    return claim["proof"] if ledger.own_proof(claim) else "none given"


def _named(claim: Ruling) -> str:
    pages = [step["page"] for step in claim["steps"]]
    name = as_text(claim["name"])
    return f"[{name}]({pages[0]}.md)" if pages else name


def _row(claim: Ruling) -> dict[str, str]:
    """Each verdict links to the check that decides it."""

    def having(*roles: str, outcome: str | None = None) -> list[Finding]:
        found = [step for step in claim["steps"] if step["role"] in roles]
        return [step for step in found if outcome in (None, step["outcome"])]

    steps = ledger.own_proof(claim)
    mends = [step for step in having("mend", "link") if step not in steps]
    deciding = {
        "refuted": having("witness", outcome="fails"),
        "proved": mends or steps,
        "consistent": having("simulation"),
        "open": claim["steps"],
    }[claim["statement"]]
    failed = [step for step in steps if step["outcome"] == "fails"]
    failing = sorted(failed, key=lambda step: HARMS.index(step.get("harm", "fatal"))) or [
        s for s in steps if s["uses"]
    ]
    proof = failing if claim["proof"] == "broken" else steps
    return {
        "Claim": _named(claim),
        "What it says": as_text(claim["says"]),
        "Statement": f"[{_linked(claim['statement'], deciding)}]{{.{claim['statement']}}}",
        "Proof": _linked(_proof_word(claim), proof),
    }


def header(book: Ledger, page: str) -> str:
    """The verdicts that a chapter decides, with links between faults and their repairs."""
    claims = {claim["id"]: claim for claim in book["claims"]}

    def is_decided_here(claim: Ruling) -> bool:
        deciding = [step for step in claim["steps"] if step["role"] != "remark"]
        return any(step["page"] == page for step in deciding or claim["steps"])

    here = [claim for claim in claims.values() if is_decided_here(claim)]
    if not here:
        return ""
    names = [claim["id"] for claim in here]
    linked = {
        "For the repair, see": [
            x["id"] for x in claims.values() if set(x["repairs"]) & set(names)
        ],
        "For the fault that is mended here, see": list(
            dict.fromkeys(x for claim in here for x in claim["repairs"])
        ),
    }
    pointers = [
        f"{lead} {'; '.join(_named(claims[x]) for x in others)}."
        for lead, others in linked.items()
        if others
    ]
    table = markdown_table({**_row(claim), "Claim": as_text(claim["name"])} for claim in here)
    after = f"{{.pointers}}\n{' '.join(pointers)}" if pointers else ""
    return f"{{.verdicts}}\n{table}\n\n{after}"


def _by_cause(book: Ledger) -> dict[Cause, list[Ruling]]:
    claims = {claim["id"]: claim for claim in book["claims"]}
    return {cause: [claims[name] for name in cause.claims] for cause in CAUSES}


def _repairs(book: Ledger) -> list[Ruling]:
    return [claim for claim in book["claims"] if claim["source"] == "repair"]


def _refuted(book: Ledger) -> str:
    """The lemmas and theorems that are refuted, each group followed by its cause."""
    groups = []
    for cause, claims in _by_cause(book).items():
        numbered = [c for c in claims if c["id"].startswith(("lemma", "theorem"))]
        if names := [as_text(c["name"]) for c in numbered if c["statement"] == "refuted"]:
            groups.append(f"{listed(names)} (from {cause.title[0].lower()}{cause.title[1:]})")
    return "; ".join(groups) or "none"


def _constant_row(row: Constant) -> dict[str, str]:
    """It links to the section whose heading is the constant's name, up to any bracket."""
    title, bracket, rest = row["name"].partition(" (")
    section = re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))
    return {
        "Constant": f"[{title}]({row['page']}.md#{section}){bracket}{rest}",
        "Printed": row["printed"],
        "Derived": row["derived"],
        "Enters": row["enters"],
        "Effect on Theorem 1": row["effect"] + _try_it(row),
    }


def _try_it(row: Constant) -> str:
    if not row.get("changes"):
        return ""
    result = "theorem-2" if row["effect"] == "none" else "theorem-1"
    query = html.escape(urlencode({"result": result} | row["changes"]))
    return f' <a class="calculate" href="calculator.html?{query}">(try&nbsp;it)</a>'


def _equations(book: Ledger) -> dict[str, str]:
    """The table of the paper's numbered equations, and what the check of each one found."""
    steps = [step for claim in book["claims"] for step in claim["steps"]]
    checks = {step["equation"]: step for step in steps if "equation" in step}
    marks = {"holds": "proved", "fails": "refuted", "undecided": "open"}
    rows = [
        {
            "Equation": f"[Eq. {number}](#eq-{number})",
            "What it is": EQUATIONS.get(number, ""),
            "As transcribed": f"[{step['outcome']}]{{.{marks[step['outcome']]}}}",
        }
        for number, step in sorted(checks.items())
    ]
    found = {f"eq-{number}": step["detail"] for number, step in checks.items()}
    return found | {"ledger:equations": markdown_table(rows)}


def values(book: Ledger) -> dict[str, str]:
    """What the frame pages may quote from the ledger."""
    claims = book["claims"]
    found = {f"{c['id']}:statement": c["statement"] for c in claims}
    found |= {f"{c['id']}:proof": c["proof"] for c in claims}
    for claim in claims:
        refuting = (
            x for x in claim["steps"] if (x["role"], x["outcome"]) == ("witness", "fails")
        )
        for index, step in enumerate(refuting, 1):
            found[f"{claim['id']}:witness" + f"-{index}" * (index > 1)] = step["detail"]
    found |= _equations(book)
    found["ledger:paper"] = "\n\n".join(
        f"**{cause.title}.** {cause.explanation}\n\n{markdown_table(map(_row, group))}"
        for cause, group in _by_cause(book).items()
    )
    found["ledger:in-order"] = markdown_table(_row(x) for x in claims if x["source"] == "paper")
    found["ledger:repair"] = markdown_table(map(_row, _repairs(book)))
    found["ledger:refuted"] = _refuted(book)
    found["ledger:checks"] = str(sum(len(claim["steps"]) for claim in claims))
    found["ledger:constants"] = markdown_table(map(_constant_row, book["constants"]))
    return found
