"""Text stays text, as the book's own Markdown parser reads it."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it.renderer import RendererHTML
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser

from metats.support.prose import as_text, markdown_table

EXTENSIONS = {"attrs_block", "attrs_inline", "colon_fence", "dollarmath"}
MYST = create_md_parser(MdParserConfig(enable_extensions=EXTENSIONS), RendererHTML)
TITLES = [
    *("n<k and k>d", "2*a*b", "<script>", "a_i_j", "`x`", "[a](b)", "&lt;", "a|b", "\\*"),
    *("# one", "- one", "1. one", "1.5", ":::", "% of it", "$5 or $6", "{.a}", "(a)=", "+++"),
]


def paragraph(text):
    return f"<p>{html.escape(text, quote=False)}</p>\n"


@pytest.mark.parametrize("title", TITLES)
def test_a_title_is_shown_as_typed(title):
    assert MYST.render(as_text(title)) == paragraph(title)


@given(st.text("a1\\`*_[](){}<>&~|#!-+:=%.;", min_size=1))
def test_no_punctuation_is_markup(title):
    assert MYST.render(as_text(title)) == paragraph(title)


def test_a_control_character_is_shown_and_a_line_break_is_a_space():
    assert MYST.render(as_text("a\x07b\n\n# c")) == paragraph("a\\x07b # c")


def test_formulas_and_bars_survive_in_a_table():
    table = markdown_table([{"Says": as_text(r"a|b, $|x_i| < \|y\|$"), "Next": "c"}])
    cells = [token.children for token in MYST.parse(table) if token.type == "inline"][2:]
    assert [[(x.type, x.content) for x in cell] for cell in cells] == [
        [("text", "a|b, "), ("math_inline", r"|x_i| < \Vert y\Vert ")],
        [("text", "c")],
    ]
