"""Set steps, faults and statements as MyST, which the stylesheet lays out as mathematics."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from metats.audit.display import HARM_WORDS, MARKS, aligned, box_rows, form_of, sentence_of
from metats.audit.records import Citation, Finding, Row, Step
from metats.support.prose import as_text, listed

_LONG_LEFT = 15  # visible characters, beyond which a left side gets a line of its own
_SHORT_LEFT = 5  # the same on a phone


def anchor(page: str, finding: Finding) -> str:
    return f"check-{page}-{finding['claim']}-{finding['number']}"


def _targets(step: Step, page: str) -> str:
    finding = step["finding"]
    names = [anchor(page, finding)]
    if "equation" in finding:
        names.append(f"eq-{finding['equation']}")
    return "".join(f"({name})=\n" for name in names)


def _span(text: str, name: str) -> str:
    return f"[{text}]{{.{name}}}"


def _formula(latex: str) -> str:
    return rf"$\displaystyle {latex}$" if latex else ""


def _cited(citations: Sequence[Citation]) -> str:
    return ", ".join(
        f"[{x['label']}](#{x['anchor']})" if x["chapter"] else x["label"] for x in citations
    )


def _tick_and_evidence(step: Step) -> tuple[str, str]:
    finding = step["finding"]
    # A remark that fails has shown what its sentence says.
    outcome = (
        "holds" if step["if_false"] and finding["outcome"] == "fails" else finding["outcome"]
    )
    number = f"The ledger has it as check {finding['number']} of `{finding['claim']}`."
    return _span(MARKS[outcome], f"tick .{outcome}"), _span(
        f"{step['evidence']} {number}", "evidence"
    )


def _line(step: Step, row: Row, is_last: bool) -> str:
    parts = _span(_formula(row["left"]), "left")
    parts += _span(_formula(f"{{}}{row['relation']} {row['right']}"), "right")
    if is_last:
        tick, evidence = _tick_and_evidence(step)
        title = as_text(step["finding"]["title"])
        reason = ", ".join(filter(None, [title, _cited(step["citations"])]))
        parts += _span(reason, "reason") + tick + evidence
    return f"{{.step}}\n{parts}"


def _length(left: str) -> int:
    visible = re.sub(r"\\(?:[lr]Vert|sum|sqrt|frac|log|exp)", "xx", left)
    visible = re.sub(r"\\(?:left|right|math\w+|textstyle|,)|[{}^_ ]", "", visible)
    return len(re.sub(r"\\[a-zA-Z]+", "x", visible))


def _derivation(steps: Sequence[Step], page: str) -> str:
    lines = []
    by_step = aligned(steps)
    for step, rows in zip(steps, by_step, strict=True):
        written = [_line(step, row, row is rows[-1]) for row in rows]
        lines.append(_targets(step, page) + "\n\n".join(written))
    longest = max(_length(row["left"]) for rows in by_step for row in rows)
    kind = " long-left" * (longest > _LONG_LEFT) + " short-left" * (longest <= _SHORT_LEFT)
    body = "\n\n".join(lines)
    return f":::{{container}} derivation{kind}\n{body}\n:::"


def _sentence(step: Step, page: str) -> str:
    tick, evidence = _tick_and_evidence(step)
    cited = _span(_cited(step["citations"]), "reason") if step["citations"] else ""
    words = _span(sentence_of(step), "words")
    return f"{_targets(step, page)}{{.checked}}\n{words}{cited}{tick}{evidence}"


def _box(step: Step, page: str) -> str:
    fault = step["fault"]
    head = (
        _span(HARM_WORDS[fault["harm"]], "harm") + " " + _span(as_text(fault["title"]), "title")
    )
    if fault["where"]:
        head += " " + _span(as_text(fault["where"]), "where")
    rows = [
        f"{{.fault-row}}\n{_span(label, 'key')} {_span(text, 'value')}"
        for label, text in box_rows(step)
    ]
    body = "\n\n".join([f"{{.fault-head}}\n{head}", *rows])
    return f"{_targets(step, page)}:::{{container}} fault {fault['harm']}\n{body}\n:::"


def steps_as_myst(steps: Sequence[Step], page: str) -> str:
    """A step that only keeps the books leaves its anchor, for the ledger's links."""
    blocks = ["".join(_targets(x, page) for x in steps if not x["is_shown"])]
    for form, alike in groupby((x for x in steps if x["is_shown"]), form_of):
        if form == "rows":
            blocks.append(_derivation(list(alike), page))
        else:
            blocks += [(_box if form == "box" else _sentence)(x, page) for x in alike]
    if blocks[0]:
        blocks[0] += "{.off-page}\n\u200b"
    return "\n\n".join(filter(None, blocks))


def _how_tested(record: Mapping[str, Any]) -> str:
    test = record["test"]
    caught = test["mutants"] - len(test["survivors"])
    families = "; ".join(test["families"])
    measured = [f"[${latex}$](#measure-{name.lower()})" for name, latex in record["measured"]]
    if measured:
        code = f"See the code that measures {listed(measured)}."
    else:
        code = "The folded code that comes with it measures both sides."
    return (
        f"Both sides were computed on {test['instances']} instances: {families}. "
        f"The smaller side reached {test['tightest']:.2f} of the larger, and the test caught "
        f"{caught} of {test['mutants']} wrong versions. {code} Its name is `{test['id']}`."
    )


def statement_as_myst(record: Mapping[str, Any]) -> str:
    """A fact or a result. A fact has its test beside it."""
    row = record["row"]
    formula = _formula(f"{row['left']} {row['relation']} {row['right']}")
    lead = f"**{record['citation']['label']}.** {record['words']}"
    parts = _span(formula, "right")
    kind = "result"
    if "test" in record:
        kind = "fact"
        outcome = record["outcome"]
        said = (
            "tested"
            if outcome == "holds"
            else f"its test {outcome}".replace("undecided", "is undecided")
        )
        parts += _span(said, "reason") + _span(MARKS[outcome], f"tick .{outcome}")
        parts += _span(_how_tested(record), "evidence")
    if record["words"]:
        body = f"{lead}\n\n{{.stated}}\n{parts}"
    else:
        body = f"{{.stated}}\n{_span(lead.strip(), 'left')}{parts}"
    return f"({record['citation']['anchor']})=\n:::{{container}} statement {kind}\n{body}\n:::"
