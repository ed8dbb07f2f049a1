"""The calculator gives the command line's numbers, and says no more than the book proves."""

import json
import re
import unicodedata

import numpy as np
import pytest

import metats as mt
from metats.book.calculator import preset_experiment
from metats.notation.symbols import SYMBOLS
from metats.support.estimates import estimate
from metats.support.shipped import ROOT
from metats.theorems import printed
from metats.theorems.index import READINGS

RESULTS = sorted({name.removesuffix("-repaired") for name in READINGS})
# Drawing takes most of the time, so the page is drawn only after the last field.
FILL = """(inputs, texts) => {
  const draw = show;
  inputs.forEach((input, i) => {
    show = i === inputs.length - 1 ? draw : () => {};
    input.value = texts[i];
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
}"""
ROWS = """(rows) => Object.fromEntries(rows.map((row) => [
  row.dataset.label,
  Object.fromEntries([...row.cells].slice(1).map((x) => [x.dataset.figure, x.textContent])),
]))"""
CONTROLS = """(all) => Object.fromEntries(
  all.filter((x) => x.type !== "radio" || x.checked).map((x) => [x.name, x.value])
)"""
MARKED = """(all) => all.map((x) => x.className.match(/is-(\\w+)/)[1])"""


def rows(page):
    return page.eval_on_selector_all("#rows tr", ROWS)


def controls(page):
    return page.eval_on_selector_all("#bound-form [name]", CONTROLS)


def answer(page):
    return [page.text_content(f"#{name}") for name in ("before", "after", "ratio")]


def everything(page):
    return controls(page), rows(page), answer(page), page.text_content("#command")


def as_number(text):
    plain = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)\s×\s10", "e", text))
    return float(re.sub(r"[×,\s]", "", plain))


def versions(page):
    """Choose each version in turn, and give its bound's name and its reading."""
    for tab in page.locator("#versions input").all():
        if tab.is_visible():
            tab.check()
        _, _, name, _, reading, *_ = page.text_content("#command").split()
        yield name, reading


def random_text(name, start, rng):
    if name not in SYMBOLS:
        return f"{rng.integers(1, 10)}/{rng.integers(10, 20)}" * (rng.random() < 0.4)
    value = float(start) * 10 ** rng.uniform(-0.7, 0.7) or rng.random()
    return str(int(value) + 1) if SYMBOLS[name].is_integer else f"{value:.5g}"


def fill_at_random(page, rng):
    starts = page.eval_on_selector_all(
        ".field input", "x => x.map(y => [y.name, y.placeholder])"
    )
    page.eval_on_selector_all(".field input", FILL, [random_text(*x, rng) for x in starts])


@pytest.mark.parametrize("result", RESULTS)
def test_it_agrees_with_its_command_at_random_points(visit, metats, result):
    page, rng = visit(f"calculator.html?result={result}"), np.random.default_rng(0)
    for preset in ("standard", "section-vi"):
        page.select_option("#preset", preset)
        for _ in versions(page):
            fill_at_random(page, rng)
            found = json.loads(metats(*page.text_content("#command").split()[1:], "--json")[1])
            shown = float(page.get_attribute("#command", "data-value"))
            if found["value"] is None:
                assert not np.isfinite(shown)
            else:
                assert shown == pytest.approx(found["value"], rel=1e-8)
            marked = page.eval_on_selector_all(
                "#hypotheses li:has([data-outcome=fails])", "x => x.map(y => y.dataset.name)"
            )
            failed = {name for name, x in found["hypotheses"].items() if x == "fails"}
            assert set(marked) - {"s is at most m"} == failed
            assert (answer(page)[1] == "does not apply") == bool(marked)


@pytest.mark.parametrize("result", RESULTS)
def test_each_version_is_typeset_with_its_constants_and_its_verdict(visit, html, result):
    ledger = json.loads((html.parent / "ledger.json").read_text("utf-8"))
    verdicts = {claim["id"]: claim["statement"] for claim in ledger["claims"]}
    page = visit(f"calculator.html?result={result}", width=390)
    for name, reading in versions(page):
        bound = READINGS[name][reading]
        assert page.locator("#terms .math").count() == len(bound.terms)
        assert page.locator("mjx-merror").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        marked = page.eval_on_selector_all("#theorem .constant", MARKED)
        assert set(marked) == {x.name for x in bound.constants if name in printed.READINGS}
        assert page.locator(".field:not(:has(label mjx-container))").count() == 0
        verdict = "unproved" if reading == "derived" else verdicts[name]
        assert page.text_content("#verdict > span") == verdict
        assert ("is at most" in page.text_content("#claim")) == (verdict == "proved")


def test_a_proved_bound_is_not_asserted_with_other_constants(visit):
    page = visit("calculator.html?result=lemma-2")
    assert "is at most" in page.text_content("#claim")
    page.fill("#field-leading", "1/100")
    assert "is at most" not in page.text_content("#claim")
    assert page.text_content("#rows .shown small") == "changed"


def test_a_constant_in_the_formula_leads_to_its_field(visit):
    page = visit("calculator.html")
    page.locator("#theorem .is-floor").first.click()
    page.keyboard.type("2/25")
    assert controls(page)["floor"] == "2/25"
    assert set(page.eval_on_selector_all("#theorem .lit", MARKED)) == {"floor"}


def test_back_returns_to_menus_and_numbers_that_agree(visit):
    page = visit("calculator.html")
    page.select_option("#result", "theorem-2")
    page.select_option("#preset", "section-vi")
    left = everything(page)
    page.click("#verdict a")
    page.wait_for_url("**/theorem-2.html")
    page.go_back()
    assert everything(visit()) == left
    assert left[-1].startswith("metats bound theorem-2 ")
    assert " d=5 " in left[-1]


def test_the_address_holds_the_state(visit):
    page = visit("calculator.html")
    plain = everything(page)
    page.get_by_label("Derived").check()
    page.fill("#field-gain", "2/3")
    page.fill("#field-n", "400")
    page.select_option("#along", "m")
    typed, address = everything(page), page.url
    page.reload()
    assert everything(visit()) == typed != plain
    page.select_option("#result", "lemma-6")
    page.select_option("#result", "theorem-1")
    assert everything(page)[1:] == typed[1:]
    page.click("#undo")
    assert rows(page) == plain[1]
    assert everything(visit(address)) == typed


def test_an_address_that_makes_no_sense_gets_the_first_page(visit):
    plain = everything(visit("calculator.html"))
    odd = "result=constructor&version=7&preset=none&along=x&toString=1&s=3&n="
    assert everything(visit(f"calculator.html?{odd}")) == plain


def is_at_its_field(page, name):
    field, message = (page.locator(f"#{x}-{name}").bounding_box() for x in ("field", "message"))
    return message["height"] > 0 and 0 < message["y"] - field["y"] < 60


BAD_VALUES = [
    ("n", "abc"),
    ("n", "2.5"),
    ("v", "-1"),
    ("delta", "1/0"),
    ("floor", "1+1"),
    ("floor", "<b>$x$</b>"),
    ("d", "1e999"),
]


def test_a_bad_value_gets_a_message_at_its_field_and_no_answer(visit):
    page = visit("calculator.html")
    for name, text in BAD_VALUES:
        page.fill(f"#field-{name}", text)
        page.reload()
        assert controls(visit())[name] == text
        assert page.text_content(f"#message-{name}").startswith("This must be"), text
        assert is_at_its_field(page, name), text
        assert answer(page)[1:] == ["—", "—"], text
        page.fill(f"#field-{name}", "")
        assert page.text_content(f"#message-{name}") == "", text
        assert as_number(answer(page)[2]) == 1, text


@pytest.mark.parametrize(
    ("query", "name", "text", "needs"),
    [
        ("result=theorem-1&version=derived", "rate", "9/8", r"{rate}}}} < 1"),
        ("result=lemma-4", "rate", "9/8", r"{rate}}}} < 1"),
        ("result=lemma-4", "s", "21", r"s \leq m"),
        ("result=lemma-4", "m", "19", r"s \leq m"),
        ("result=lemma-4", "delta", "0.5", r"m\,\delta<1"),
    ],
)
def test_a_broken_hypothesis_is_named_at_the_field(visit, query, name, text, needs):
    page = visit(f"calculator.html?{query}")
    page.fill(f"#field-{name}", text)
    assert needs in page.eval_on_selector(f"#message-{name} .math", "x => x.tex")
    assert is_at_its_field(page, name)


def test_each_constant_links_to_the_effect_that_the_table_gives(visit, html):
    table = next(
        x for x in sorted(html.glob("*.html")) if 'class="calculate"' in x.read_text("utf-8")
    )
    links = visit(table.name).eval_on_selector_all(
        "a.calculate", "all => all.map(a => [a.href, a.closest('td').textContent])"
    )
    assert len(links) >= 8
    ratios = {}
    for address, cell in links:
        before, after, ratio = map(as_number, answer(visit(address)))
        assert ratio == pytest.approx(after / before, rel=0.01)
        assert ratio != 1
        if "result=theorem-1&" in address:
            assert ratio == pytest.approx(float(cell.split()[1]), abs=0.001), address
        ratios[address.partition("&")[2]] = ratio
    assert ratios["floor=2%2F25"] == 1.197


def test_the_intercept_changes_only_when_asked(visit):
    page = visit("calculator.html?version=derived")
    page.fill("#field-rate", "0.875")
    assert as_number(answer(page)[2]) == 1
    page.fill("#field-rate", "3/4")
    assert controls(page)["intercept"] == "101/100"
    assert answer(page)[1] == "does not apply"
    page.click("#tangent")
    assert controls(page)["intercept"] == "25/24"
    # The floor, in the last line, is then (1/24) ÷ (1/4).
    assert page.locator("#where .number").last.text_content() == "0.1667"
    assert [x for x, row in rows(page).items() if row["before"] != row["after"]] == ["Derived"]


def test_a_change_to_another_version_stays_in_sight(visit):
    page = visit("calculator.html?version=average&floor=2/25")
    assert page.locator("#constants input").count() == 1
    assert controls(page)["floor"] == "2/25"


def test_versions_that_may_fail_do_so_equally_often(visit):
    page = visit("calculator.html?version=conditional")
    assert "delta=0.021 " in page.text_content("#command")
    assert "δ = 0.021" in page.text_content("#chance")


@pytest.mark.parametrize("preset", ["standard", "section-vi"])
def test_the_real_regret_is_the_presets_and_goes_with_it(visit, preset):
    page = visit(f"calculator.html?preset={preset}&floor=2/25")
    experiment = preset_experiment(ROOT, preset).replace(agents=["MetaTSLB"], seed=0, runs=100)
    again = estimate(mt.simulate(experiment)["regret"].sum("task").squeeze())
    mean, margin = map(as_number, rows(page)["Real regret"]["after"].split("±"))
    assert abs(mean - again.mean) < again.margin + margin
    page.fill("#field-n", "201")
    assert "Real regret" not in rows(page)
    assert page.locator("#plot .regret").count() == 0
    assert "Trivial bound" in rows(page)


def test_the_trivial_bound_is_the_librarys(visit):
    page = visit("calculator.html?result=ada-ts&m=3&mu_Q_norm=2")
    values = {x: y for x, y in controls(page).items() if x in mt.get_bound("trivial").needs}
    shown = as_number(rows(page)["Trivial bound"]["after"])
    assert shown == pytest.approx(mt.get_bound("trivial")(**values), abs=0.5)


def test_it_works_by_keyboard_on_a_phone(visit):
    page = visit("calculator.html", width=390)
    page.focus("#preset")
    page.keyboard.press("Tab")
    page.keyboard.type("40\n")
    assert " m=40 " in page.text_content("#command")
    assert as_number(answer(page)[2]) > 1
    assert 0 <= page.locator("#ratio").bounding_box()["y"] < 800
    page.focus("#along")
    page.keyboard.press("ArrowUp")
    assert "against number of tasks" in page.get_attribute("#plot", "aria-label")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert 40 < int(controls(page)["m"]) < 45
    page.keyboard.press("Home")
    assert controls(page)["m"] == "2"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_right_arrow_moves_among_versions_and_never_turns_the_page(visit):
    page = visit("calculator.html")
    page.click("#claim", position={"x": 5, "y": 5})
    page.keyboard.press("ArrowRight")
    page.wait_for_timeout(500)  # long enough for a page to turn
    assert "calculator.html" in page.url
    page.focus("#versions input:checked")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert " --reading derived " in page.text_content("#command")
