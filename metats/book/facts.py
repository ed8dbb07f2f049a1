"""Present the tested facts, and the mutants that no check caught."""

from metats.audit.records import Ledger
from metats.checks.check import TestedFact
from metats.support.prose import as_text, markdown_table


def _entry(fact: TestedFact, users: list[str]) -> dict[str, str]:
    caught = fact["mutants"] - len(fact["survivors"])
    return {
        "Fact": f"[{fact['label']}](#{fact['anchor']})" if fact["anchor"] else fact["label"],
        "Name": f"`{fact['id']}`",
        "It follows by": as_text(fact["source"]),
        "Tightest ratio": f"{fact['tightest']:.2f}",
        "Wrong versions caught": f"{caught} of {fact['mutants']}",
        "Used in": "; ".join(users),
    }


def survivors(book: Ledger) -> list[tuple[str, str]]:
    """Each surviving mutant, after the fact or the bound of which it is one."""
    steps = [step for claim in book["claims"] for step in claim["steps"]]
    return [
        *((fact["id"], x) for fact in book.get("facts", []) for x in fact["survivors"]),
        *((step["closes"], x) for step in steps for x in step.get("survivors", [])),
    ]


def values(book: Ledger) -> dict[str, str]:
    """What the page of facts may quote."""
    facts, users = book.get("facts", []), {}
    steps = [(claim["name"], step) for claim in book["claims"] for step in claim["steps"]]
    for fact in facts:
        links = {
            name: f"[{as_text(name)}]({step['page']}.md)"
            for name, step in steps
            if fact["id"] in step.get("facts", [])
        }
        users[fact["id"]] = list(links.values())
    closings = [step for _, step in steps if "mutants" in step]
    ratios = [fact["tightest"] for fact in facts]
    rows = [
        {"Fact or bound": f"`{name}`", "What was changed": x} for name, x in survivors(book)
    ]
    return {
        "facts:count": str(len(facts)),
        "facts:loosest": f"{min(ratios, default=0):.2f}",
        "facts:mutants": str(sum(fact["mutants"] for fact in facts)),
        "facts:survived": str(sum(len(fact["survivors"]) for fact in facts)),
        "bounds:mutants": str(sum(step["mutants"] for step in closings)),
        "bounds:survived": str(sum(len(step["survivors"]) for step in closings)),
        "facts:survivors": markdown_table(rows) or "There are none.",
        "facts:all": markdown_table(_entry(fact, users[fact["id"]]) for fact in facts),
    }
