"""Show findings in a notebook: a line for each step, and a box for each fault.

Successive steps share one output, so that a derivation is aligned. The book makes its own page
from the same records.
"""

import re
import sys
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from metats.audit.records import RECORD, Citation, Row, Step
from metats.support.prose import as_text

MARKS = {"holds": "✓", "fails": "✗", "undecided": "?"}
HARM_WORDS = {
    "fatal": "Fatal step",
    "gap": "Gap",
    "slip": "Slip",
    "counterexample": "Counterexample",
    "failure": "This step fails",
}


class _Output:
    """The output to which further steps may be added."""

    handle: Any = None
    execution: int = 0
    steps: Sequence[Step] = ()


def _shell() -> Any:
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def show(kind: str, record: Mapping[str, object], markdown: str = "", png: str = "") -> None:
    """Output a record, with what a reader sees of it. Outside IPython, print the Markdown."""
    if _shell() is None:
        print(markdown, end="\n" if markdown else "")
        return
    from IPython.display import display

    # With no type that it can draw, a front end would show the record itself.
    seen = {"text/markdown": markdown} if markdown else {"text/plain": ""}
    if png:
        seen = {"image/png": png}
    if markdown or png:
        _Output.handle = None
    display({RECORD: {"kind": kind, **record}, **seen}, raw=True)


def show_step(step: Step) -> None:
    shell = _shell()
    if shell is None:
        print(_plain(step))
        return
    from IPython.display import display

    goes_on = _Output.handle is not None and _Output.execution == shell.execution_count
    _Output.steps = [*_Output.steps, step] if goes_on else [step]
    _Output.execution = shell.execution_count
    record = {"kind": "steps", "steps": _Output.steps}
    bundle = {RECORD: record, "text/markdown": _as_markdown(_Output.steps)}
    if goes_on:
        _Output.handle.update(bundle, raw=True)
    else:
        _Output.handle = display(bundle, raw=True, display_id=True)


def aligned(steps: Sequence[Step]) -> list[list[Row]]:
    """Each step's rows. A left side is dropped if the row before leads up to it."""
    found = []
    leads: tuple[str, ...] = ()
    for step in steps:
        rows = []
        for row in step["rows"]:
            goes_on = row["left"] in leads and not row.get("is_first")
            if goes_on:
                rows.append(Row(left="", relation=row["relation"], right=row["right"]))
            else:
                relation = row.get("overall", row["relation"])
                rows.append(Row(left=row["left"], relation=relation, right=row["right"]))
            # A chain's rows all have its first line on the left.
            leads = (row["left"],) if step["finding"]["role"] == "link" else (row["right"],)
        found.append(rows)
    return found


def sentence_of(step: Step) -> str:
    """A step without a formula: what was found, and its numbers."""
    finding = step["finding"]
    title = as_text(finding["title"])
    if finding["outcome"] == "fails":
        title = as_text(step["if_false"]) or f"This is false: “{title}”"
    elif finding["outcome"] == "undecided":
        title = f"This is not settled: “{title}”"
    return f"{title.rstrip('.')}. {step['numbers']}".strip()


def box_rows(step: Step) -> list[tuple[str, str]]:
    """The labelled rows of a fault's box."""
    fault = step["fault"]
    numbers = step["finding"]["detail"]
    if fault["harm"] == "counterexample":
        rows = [("Instance", step["instance"]), ("Result", step["numbers"])]
    else:
        why_not = f"{fault['why']} {numbers}".strip()
        rows = [("Printed", fault["printed"]), ("Why not", why_not), ("Right", fault["right"])]
    return [(label, " ".join(text.split())) for label, text in rows if text]


def _cited(citations: Sequence[Citation]) -> str:
    return ", ".join(
        f"[{x['label']}]({x['chapter']})" if x["chapter"] else x["label"] for x in citations
    )


def _plain(step: Step) -> str:
    finding = step["finding"]
    said = f"{MARKS[finding['outcome']]} {finding['title']}"
    formulas = [f"${x['left']} {x['relation']} {x['right']}$" for x in step["rows"]]
    numbers = step["numbers"] if finding["outcome"] == "holds" else finding["detail"]
    return "  ".join(filter(None, [said, *formulas, numbers]))


def _cell(latex: str) -> str:
    """A bar would end the table's cell."""
    barless = re.sub(r"\\\|", r"\\Vert ", latex).replace("|", r"\vert ")
    return rf"$\displaystyle {barless}$" if latex else ""


def _table(steps: Sequence[Step]) -> str:
    lines = ["| | | |", "|--:|:--|:--|"]
    for step, rows in zip(steps, aligned(steps), strict=True):
        finding = step["finding"]
        words = ", ".join(filter(None, [as_text(finding["title"]), _cited(step["citations"])]))
        reason = f"{words} {MARKS[finding['outcome']]}"
        for row in rows:
            right = _cell(f"{row['relation']} {row['right']}")
            lines.append(f"| {_cell(row['left'])} | {right} | {reason * (row is rows[-1])} |")
    return "\n".join(lines)


def _box(step: Step) -> str:
    """JupyterLab colours this class of block."""
    fault = step["fault"]
    where = f" ({as_text(fault['where'])})" if fault["where"] else ""
    head = f"**{HARM_WORDS[fault['harm']]}: {as_text(fault['title'])}**{where}"
    rows = [f"**{label}.** {text}" for label, text in box_rows(step)]
    colour = "warning" if fault["harm"] in ("slip", "gap") else "danger"
    return "\n\n".join([f'<div class="alert alert-{colour}">', head, *rows, "</div>"])


def _sentence(step: Step) -> str:
    cited = f" ({_cited(step['citations'])})" if step["citations"] else ""
    return f"{MARKS[step['finding']['outcome']]} {sentence_of(step)}{cited}"


def form_of(step: Step) -> str:
    """Whether it is shown as a "box", as "rows" of mathematics, or as a "sentence"."""
    if "fault" in step:
        return "box"
    return "rows" if step["rows"] else "sentence"


def _as_markdown(steps: Sequence[Step]) -> str:
    blocks = []
    for form, alike in groupby((x for x in steps if x["is_shown"]), form_of):
        if form == "rows":
            blocks.append(_table(list(alike)))
        else:
            blocks += map(_box if form == "box" else _sentence, alike)
    return "\n\n".join(blocks)
