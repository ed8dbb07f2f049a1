"""The ledger as plain text."""

import textwrap

from metats.audit.ledger import tally
from metats.audit.records import Ledger, Ruling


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
