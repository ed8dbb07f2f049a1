"""Present the tested facts, and the mutants that no check caught."""

from metats.audit.records import Ledger
from metats.checks.check import TestedFact
from metats.support.prose import as_text, markdown_table


def _entry(fact: TestedFact, users: list[str]) -> str:
    conditions = f" Conditions: {fact['conditions']}." if fact["conditions"] else ""
    caught = fact["mutants"] - len(fact["survivors"])
    outcome = "fails" if fact["tightest"] > 1 else "holds" if fact["tightest"] else "undecided"
    return (
        f"(fact-{fact['id']})=\n:::{{container}} finding {outcome}\n"
        f"`{fact['id']}`: **tightest ratio {fact['tightest']:.2f}.** "
        f"It follows by {fact['source']}.{conditions}\n\n"
        f"$$\n{fact['statement'].strip('$')}\n$$\n\n"
        f"<details><summary>How it was tested</summary>\n\n"
        f"On {fact['instances']} instances: {'; '.join(fact['families'])}. "
        f"The test caught {caught} of its {fact['mutants']} mutants.\n\n</details>\n\n"
        f"*Used in {'; '.join(users)}.*\n:::"
    )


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
            name: f"[{as_text(name)}]({step['page']}.ipynb)"
            for name, step in steps
            if fact["id"] in step.get("facts", [])
        }
        users[fact["id"]] = list(links.values())
    closings = [step for _, step in steps if "mutants" in step]
    ratios = [fact["tightest"] for fact in facts]
    rows = [{"Mutant of": f"`{name}`", "What was changed": x} for name, x in survivors(book)]
    return {
        "facts:count": str(len(facts)),
        "facts:loosest": f"{min(ratios, default=0):.2f}",
        "facts:mutants": str(sum(fact["mutants"] for fact in facts)),
        "facts:survived": str(sum(len(fact["survivors"]) for fact in facts)),
        "bounds:mutants": str(sum(step["mutants"] for step in closings)),
        "bounds:survived": str(sum(len(step["survivors"]) for step in closings)),
        "facts:survivors": markdown_table(rows) or "There are none.",
        "facts:all": "\n\n".join(_entry(fact, users[fact["id"]]) for fact in facts),
    }
