"""A variant keeps what was computed, and leaves out what was typed about the results."""

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from metats.audit.records import RECORD
from metats.book import commentary, weave


def cell(source, *kinds, **record):
    outputs = [new_output("display_data", {RECORD: {"kind": x, **record}}) for x in kinds]
    return new_code_cell(source, outputs=outputs)


def test_typed_text_ends_at_the_first_changed_experiment():
    notebook = new_notebook(
        cells=[
            cell("published", "experiment", changed=False),
            new_markdown_cell("A proof."),
            cell("edited", "experiment", changed=True),
            new_markdown_cell("## Reading\n\nIt is tiny."),
            new_markdown_cell("It is huge."),
            cell("silent"),
            cell("speaks", "prose"),
            cell("tabulates", "table", "summary"),
        ]
    )
    commentary.leave_out(notebook)
    assert "is left out" in notebook.cells.pop(2).source
    kept = ["published", "A proof.", "edited", "## Reading", "silent", "tabulates"]
    assert [x.source for x in notebook.cells] == kept
    assert [weave.kind_of(x) for x in notebook.cells[-1].outputs] == ["table"]


def test_a_frame_page_loses_only_the_paragraphs_on_changed_chapters():
    text = (
        ":::{box}\nIt is {{ lemma-1:statement }}, {{ b.x }}.\n\nBetter,\nby {{ a.x }}.\n:::\n"
    )
    assert commentary.frame_page(text, []) == text
    assert commentary.frame_page(text, ["a"]) == text.replace("Better,\nby {{ a.x }}.\n", "")
