"""State a fact or a result, once, under its number."""

from metats.audit.display import show
from metats.audit.fact import TestedRelation
from metats.audit.records import Row
from metats.audit.relation import Relation
from metats.audit.view import SIGNS
from metats.notation.symbols import latex
from metats.notebook.sections import named_symbols
from metats.quantities.families.default import is_measured
from metats.support.prose import as_text


def _measured(fact: TestedRelation) -> list[tuple[str, str]]:
    """The book's own quantities in it, by name and in LaTeX."""
    known = named_symbols()
    own = (x for x in fact.symbols if is_measured(x) and known.get(x.name) == x)
    return sorted((x.name, x.latex) for x in own)


def state(relation: Relation, words: str) -> None:
    row = Row(
        left=latex(relation.left),
        relation=SIGNS[relation.relation],
        right=latex(relation.right),
    )
    words = " ".join([*words.split(), relation.premise]).strip()
    citation = relation.citation
    record: dict[str, object] = {"citation": citation, "words": words, "row": row}
    markdown = f"**{citation['label']}.** {words}\n\n$$\n{relation.formula}\n$$"
    if isinstance(relation, TestedRelation):
        (test,) = relation.check().facts
        record |= {"test": test, "outcome": relation.outcome, "measured": _measured(relation)}
        markdown += (
            f"\n\n*By {as_text(relation.source)}. Its test {relation.outcome}, with a tightest "
            f"ratio of {test['tightest']:.2f}.*"
        ).replace("test undecided", "test is undecided")
    show("statement", record, markdown)
