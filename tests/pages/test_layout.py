"""The two columns, the phone and the keyboard."""

import pytest

TOPS = """(pairs) => pairs.map((pair) => [".maths", ".cells"]
  .map((name) => pair.querySelector(name).getBoundingClientRect()))
  .map(([text, code]) => [code.top - text.top, code.left - text.right])"""


def test_each_cell_is_level_with_its_paragraph_and_to_its_right(visit):
    gaps = visit("lemma-4.html", width=1440).locator(".pair").evaluate_all(TOPS)
    assert len(gaps) > 8
    assert all(abs(down) < 2 and across > 0 for down, across in gaps)


def test_one_switch_hides_all_code_on_every_page(visit):
    page = visit("lemma-4.html", width=1440)
    assert page.locator("article pre:visible").count() > 8
    page.get_by_label("Show the code").uncheck()
    assert page.locator("article pre:visible").count() == 0
    assert visit("lemma-3.html").locator("article pre:visible").count() == 0


def test_a_fatal_step_a_gap_and_a_slip_look_different(visit):
    page = visit("lemma-3.html")
    looks = {
        page.locator(f".fault.{harm}").first.evaluate("x => getComputedStyle(x).borderLeft")
        for harm in ("fatal", "gap", "slip")
    }
    assert len(looks) == 3


def test_only_the_paper_has_faults(browser, html):
    for name in ("one-round", "second-order", "lower-bound", "true-rate"):
        assert 'class="fault ' not in (html / f"{name}.html").read_text("utf-8")
    assert 'class="fault ' in (html / "lemma-3.html").read_text("utf-8")


def test_on_a_phone_a_cell_folds_under_its_paragraph(visit):
    page = visit("lemma-4.html", width=390)
    assert page.locator("article pre:visible").count() == 0
    page.locator("details.beside > summary").nth(1).click()
    assert "rate = Rational" in page.locator("article pre:visible").inner_text()


def test_on_a_phone_panels_stack(visit):
    image = visit("figure-2a.html", width=390).locator("figure img:visible").first
    box = image.bounding_box()
    assert box["height"] > box["width"] > 320
    box = visit(width=1440).locator("figure img:visible").first.bounding_box()
    assert box["height"] < box["width"]


def test_on_a_phone_long_lines_break_and_symbols_in_tables_keep_their_size(visit):
    page = visit("second-order.html", width=390)
    assert page.locator(".math.broken").count() > 0
    assert page.locator("td:first-child [style*='zoom']").count() == 0


def test_a_phone_reaches_the_contents(visit):
    page = visit("figure-2b.html", width=390)
    page.locator("button.primary-toggle:visible").click()
    page.locator("nav.bd-docs-nav a[href='figure-2a.html']").click(timeout=10_000)
    page.wait_for_url("**/figure-2a.html")


@pytest.mark.parametrize("width", [390, 1440])
def test_no_formula_is_a_tab_stop(visit, width):
    formulas = visit("lemma-1.html", width).locator(".math, mjx-container")
    assert formulas.count() > 40
    assert formulas.evaluate_all("all => all.filter(x => x.tabIndex >= 0).length") == 0


def test_the_keyboard_reaches_the_next_page_at_once_but_not_by_an_arrow(visit):
    page = visit("lemma-1.html")
    page.keyboard.press("ArrowRight")
    assert visit().url.endswith("lemma-1.html")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/assumption-1.html")
