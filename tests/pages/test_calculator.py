"""The calculator gives the command line's numbers, and can be used in every way."""

import json

import numpy as np
import pytest

from metats.theorems.index import READINGS

RESULTS = sorted({name.removesuffix("-repaired") for name in READINGS})
WHOLE = ("m", "n", "k", "d", "s", "q")
CARDS = """(cards) => cards.map((card) => ({
  label: card.querySelector("h3").textContent,
  value: Number(card.querySelector(".total").dataset.value),
  command: card.querySelector("code").textContent,
  text: card.textContent,
}))"""


def cards(page):
    return {card["label"]: card for card in page.eval_on_selector_all(".calculated", CARDS)}


@pytest.mark.parametrize("result", RESULTS)
def test_it_agrees_with_its_command_at_random_points(visit, metats, result):
    page, rng = visit(f"calculator.html?result={result}"), np.random.default_rng(0)
    for preset in ("The standard setting", "Section VI"):
        page.select_option("#preset", preset)
        for field in page.locator("#symbols input").all():
            value = (
                float(field.input_value() or 1) * 10 ** rng.uniform(-0.7, 0.7) or rng.random()
            )
            field.fill(
                str(int(value) + 1) if field.get_attribute("name") in WHOLE else f"{value:.5g}"
            )
        for field in page.locator("#constants input").all():
            field.fill(f"{rng.integers(1, 10)}/{rng.integers(10, 20)}" * (rng.random() < 0.4))
        assert cards(page)
        for card in cards(page).values():
            found = json.loads(metats(*card["command"].split()[1:], "--json")[1])
            if found["value"] is None:
                assert "not a real number" in card["text"]
            else:
                assert card["value"] == pytest.approx(found["value"], rel=1e-8)
            failed = [name for name, x in found["hypotheses"].items() if x == "fails"]
            assert ("does not apply" in card["text"]) == bool(failed)
            assert all(name in card["text"] for name in failed)


def test_moving_the_slope_moves_what_follows_from_it_and_nothing_else(visit):
    page = visit("calculator.html")
    before = cards(page)
    page.fill("input[name=rate]", "3/4")
    after = cards(page)
    assert [x for x in before if before[x]["value"] != after[x]["value"]] == ["Derived"]
    # The tangent of slope 3/4 has intercept 25/24, so the floor is (1/24) ÷ (1/4).
    assert "floor0.1667" in after["Derived"]["text"]
    chances = {x["text"].partition("probability ")[2][:5] for x in after.values()}
    assert chances == {"0.021", ""}


def test_each_constant_links_to_the_effect_that_the_table_gives(visit):
    links = visit("index.html").eval_on_selector_all(
        "a.calculate", "all => all.map(a => [a.href, a.closest('td').textContent])"
    )
    plain = cards(visit("calculator.html"))
    assert len(links) >= 8
    effects = {}
    for address, cell in links:
        if "result=theorem-1&" in address:
            moved = cards(visit(address))
            ratios = [
                moved[x]["value"] / plain[x]["value"] for x in ("Printed (proof)", "Derived")
            ]
            effects[address.partition("&")[2]] = stated = float(cell.split()[1])
            assert pytest.approx(stated, abs=0.001) in ratios, address
    assert effects["floor=2%2F25"] == 1.197


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n", "abc"),
        ("n", "2.5"),
        ("m", ""),
        ("v", "-1"),
        ("delta", "1/0"),
        ("floor", "alert(1)"),
        ("d", "1e999"),
    ],
)
def test_a_bad_value_gets_a_message_and_no_answer(visit, name, text):
    page = visit("calculator.html")
    page.fill(f"input[name={name}]", text)
    assert page.get_by_role("alert").filter(has_text=f"{name} must be").is_visible()
    assert not page.locator("#answers").is_visible()
    page.fill(f"input[name={name}]", "1")
    assert page.locator("#answers").is_visible()


def test_it_works_by_keyboard_on_a_phone(visit):
    page = visit("calculator.html", width=390)
    before, curve = cards(page), page.inner_html("#curve")
    page.focus("#preset")
    page.keyboard.press("Tab")
    page.keyboard.type("40\n")
    assert all(" m=40 " in x["command"] for x in cards(page).values())
    assert cards(page)["Derived"]["value"] > before["Derived"]["value"]
    page.focus("#along")
    page.keyboard.press("ArrowUp")
    assert "against m," in page.get_attribute("#curve", "aria-label")
    assert page.inner_html("#curve") != curve
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
