"""The ordinary jobs of a reader."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

IS_ON_SCREEN = """(x) => { const box = x.getBoundingClientRect();
  return box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth }"""
# Arrows that pass through a box other than their own two ends.
CROSSINGS = """() => [...document.querySelectorAll(".edge")].flatMap((edge) => {
  const ends = edge.querySelector("title").textContent.split("->");
  const path = edge.querySelector("path");
  const step = path.getTotalLength() / 99;
  const points = [...Array(100).keys()].map((i) => path.getPointAtLength(step * i));
  return [...document.querySelectorAll(".node")]
    .filter((node) => points.some((p) => node.querySelector("path").isPointInFill(p)))
    .map((node) => node.querySelector("title").textContent).filter((x) => !ends.includes(x));
})"""


@pytest.fixture(scope="module")
def ledger(browser, html):
    return json.loads((html.parent / "ledger.json").read_text("utf-8"))


def article(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser").article


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Lemma 4", "lemma-4.html"),
        ("Theorem 2", "theorem-2.html"),
        ("Eq. 8", "lemma-4.html#eq-8"),
        ("7/8", "lemma-4.html"),
        ("2/175", "constants.html"),
        ("κ", "notation.html"),
        ("mt.fit", "api.html#metats.fit"),
    ],
)
def test_a_search_leads_with_the_place_that_is_meant(visit, query, first):
    found = visit(f"search.html?q={query}").locator("ul.search li a").first
    assert found.get_attribute("href").startswith(first)


def test_the_front_page_gives_the_paper_both_pdfs_and_the_commands(visit, html):
    front = visit("index.html").locator("article")
    paper = front.locator("a[href='https://arxiv.org/abs/2409.06329']").first
    assert paper.inner_text().startswith("Modified Meta-Thompson Sampling")
    for name in ("paper.pdf", "erratum.pdf"):
        assert front.locator(f"a[href='{name}']").is_visible()
        assert (html / name).read_bytes().startswith(b"%PDF")
    assert re.search(r"pip install.*\nnox", front.locator("pre").first.inner_text())
    assert "figure-2a" in front.locator("figure img").first.get_attribute("src")


def test_a_download_saves_a_notebook_that_stands_alone(visit, html):
    page = visit("one-round.html")
    with page.expect_download() as started:
        page.get_by_text("Download the executed notebook").click()
    assert (started.value.suggested_filename, page.url[-14:]) == (
        "one-round.ipynb",
        "one-round.html",
    )
    saved = Path(started.value.path()).read_bytes()
    assert saved == (html.parent / "notebooks" / "one-round.ipynb").read_bytes()
    for path in (html.parent / "notebooks").glob("*.ipynb"):
        cells = nbformat.read(path, as_version=4).cells
        prose = [x.source for x in cells if x.cell_type == "markdown"]
        prose += [
            y.get("data", {}).get("text/markdown", "")
            for x in cells
            for y in x.get("outputs", [])
        ]
        assert (
            re.findall(r"\{\{ |\{cite|\]\((?!https?:)[\w-]*[.#]\w+", "\n".join(prose)) == []
        ), path


def test_a_copied_set_up_cell_runs(visit):
    page = visit("lemma-4.html")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_text("Show set-up or plotting code").first.click()
    page.locator("details button.copybtn").first.click()
    code = page.evaluate("navigator.clipboard.readText()")
    subprocess.run([sys.executable, "-c", f"{code}\nassert page.size(2, 1) == 2"], check=True)


def test_every_equation_has_a_box_that_names_it(browser, html):
    rows = article(html / "map.html").select("#numbered-equations tbody tr")
    assert [row.a.text for row in rows] == [f"Eq. {i}" for i in range(1, 12)]
    for row in rows:
        name, anchor = row.a["href"].split("#")
        target = article(html / name).find(id=anchor)
        box = (
            target
            if "finding" in target.get("class", [])
            else target.find_parent(class_="finding")
        )
        assert row.a.text in box.text
        assert row.select("td")[-1].text.strip() in box["class"]


@pytest.mark.parametrize(
    ("start", "link", "words"),
    [
        ("map.html", "Eq. 8", "the paper’s Eq. 8"),
        ("index.html", "Fixed point", "Fixed point"),
        ("index.html", "refuted", "Fails"),
    ],
)
def test_a_link_shows_its_target_and_what_explains_it(visit, start, link, words):
    address = (
        visit(start).get_by_role("link", name=link, exact=True).first.evaluate("a => a.href")
    )
    target = visit(address).locator(
        ".finding:target, .finding:has(> :target), section:target > h2"
    )
    assert words in target.inner_text()
    assert target.evaluate(IS_ON_SCREEN)
    assert link == "Fixed point" or target.bounding_box()["y"] > 200


@pytest.mark.parametrize("symbol", [r"\kappa", r"\Gamma_n", "T_n", "K", "W_m", r"\tau"])
def test_the_notation_defines(browser, html, symbol):
    defined = article(html / "notation.html").select("td:first-child .math")
    assert rf"\({symbol}\)" in [x.text for x in defined]


def test_the_reference_is_not_garbled_and_the_manual_is_in_the_book(visit):
    page = visit("api.html")
    assert page.locator("dl.property").count() > 10
    assert page.locator("dl.property .field-list").count() == 0
    assert not re.search(r"\w\w,\)", " ".join(page.locator(".field-list").all_inner_texts()))
    page.locator("dl.class:has(> [id='metats.Experiment']) a[href*='manual-']").first.click()
    assert visit().locator("article h1").inner_text().startswith("Experiment files")


@pytest.mark.parametrize("name", ["paper", "repair"])
def test_a_graph_draws_only_true_arrows_and_none_behind_a_box(page, html, ledger, name):
    page.goto((html / "_images" / f"graph-{name}.svg").as_uri())
    uses = {f"{x}->{claim['id']}" for claim in ledger["claims"] for x in claim["uses"]}
    drawn = set(page.locator(".edge title").all_text_contents())
    assert len(drawn) > 5
    assert drawn <= uses
    assert page.evaluate(CROSSINGS) == []


def test_a_checks_label_names_one_check(browser, html):
    labels = Counter(
        label
        for path in html.glob("*.html")
        for label in re.findall(r"<em>([A-Z][^<]*, check \d+) ·", path.read_text("utf-8"))
    )
    assert labels["Beats Meta-TS, check 4"] == 1
    assert [label for label, count in labels.items() if count > 1] == []


def test_a_fault_and_its_repair_link_to_each_other(browser, html):
    for fault, repair in [
        ("lemma-3", "wrong-mean"),
        ("lemma-4", "contraction"),
        ("theorem-1", "repaired-theorems"),
    ]:
        for one, other in ((fault, repair), (repair, fault)):
            pointer = article(html / f"{one}.html").find(
                string=re.compile("^For the (repair|fault)")
            )
            assert pointer.parent.select(f"a[href^='{other}.html']")


def test_a_phone_shows_verdicts_figures_and_the_contents(visit):
    page = visit("index.html", width=390)
    for column in ("Statement", "Effect on Theorem 1"):
        cell = page.locator(f"td[data-label='{column}']").first
        cell.evaluate("x => x.scrollIntoView({behavior: 'instant', block: 'center'})")
        assert cell.evaluate(IS_ON_SCREEN)
    assert page.locator("a.enlarge img").first.bounding_box()["width"] >= 600
    page.locator("a.enlarge").first.click(position={"x": 50, "y": 50})
    assert re.search(r"figure-2a\.(svg|png)$", page.url)
    visit("index.html").locator("button.primary-toggle:visible").click()
    page.locator("nav.bd-docs-nav a[href='figure-2a.html']").click(timeout=10_000)
    assert page.url.endswith("figure-2a.html")


def test_on_a_phone_only_a_wide_formula_shrinks(visit):
    shrunk = visit("lower-bound.html", width=390).locator(".math[style*='font-size']")
    widths = shrunk.evaluate_all("all => all.map(x => x.clientWidth)")
    assert min(widths) > 200


def test_the_keyboard_skips_formulas_and_reaches_the_next_page_at_once(visit):
    page = visit("lemma-1.html")
    assert page.eval_on_selector_all(
        "mjx-container", "all => all.length > 40 && all.every(x => x.tabIndex < 0)"
    )
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/assumption-1.html")


def test_no_output_holds_a_memory_address_which_would_differ_between_builds(html):
    notebooks = list((html.parent / "notebooks").glob("*.ipynb"))
    assert notebooks
    assert [x.name for x in notebooks if " at 0x" in x.read_text("utf-8")] == []
