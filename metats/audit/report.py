"""The ledger as plain text."""

import textwrap

from metats.audit.ledger import tally
from metats.audit.records import Ledger, Ruling


def notices(ledger: Ledger) -> list[str]:
    """Each way in which the book is not the whole rerun of the paper, as Markdown."""
    said = []
    if "variant" in ledger:
        said.append(
            "This book is a **variant**, and does not show the paper's results. "
            f"{ledger['variant']} Commentary on the published results is left out."
        )
    if ledger.get("profile") == "quick":
        said.append(
            "This book was built with the **quick** profile, which uses fewer runs. Its "
            "intervals are wider than the full book's, so a verdict that rests on a "
            "simulation may differ."
        )
    if missing := ledger.get("not_run"):
        said.append(
            f"This book is **partial**: it lacks {len(missing)} of its chapters, and its "
            "verdicts rest on the others alone."
        )
    return said


def overview(ledger: Ledger) -> str:
    rows = [("claim", "statement", "proof", "its own steps")]
    rows += [(c["id"], c["statement"], c["proof"], tally(c)) for c in ledger["claims"]]
    return "\n".join(f"{a:<22}{b:<12}{c:<12}{d}" for a, b, c, d in rows)


def step_by_step(claim: Ruling) -> str:
    lines = [
        f"{claim['name']}: {claim['says']}",
        f"statement {claim['statement']}, proof {claim['proof']}",
        "",
    ]
    for step in claim["steps"]:
        head = (
            f"{step['number']:>3} {step['outcome']:<10}{step['role']:<11}{step['evidence']:<10}"
        )
        body = f"{step['title']}. {step['detail']}".replace("$", "")
        lines.append(textwrap.fill(body, 110, initial_indent=head, subsequent_indent=" " * 35))
    return "\n".join(lines)
