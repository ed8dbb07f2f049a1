"""The ordinary jobs of a reader."""

import json
import re
import subprocess
import sys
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
        ("7/8", "constants.html"),
        ("2/175", "constants.html"),
        ("κ", "notation.html"),
        ("mt.fit", "api.html#metats.fit"),
    ],
)
def test_a_search_leads_with_the_place_that_is_meant(visit, query, first):
    found = visit(f"search.html?q={query}").locator("ul.search li a").first
    assert found.get_attribute("href").startswith(first)


def test_the_front_page_is_one_screen_with_every_verdict(page, visit, ledger):
    page.set_viewport_size({"width": 1440, "height": 900})
    front = visit("index.html").locator("article")
    assert front.evaluate(IS_ON_SCREEN)
    paper = front.locator("a[href='https://arxiv.org/abs/2409.06329']").first
    assert paper.inner_text().startswith("Modified Meta-Thompson Sampling")
    assert "No human has refereed" in front.inner_text()
    verdicts = front.locator("td:nth-child(3):visible").all_inner_texts()
    assert verdicts == [x["statement"] for x in ledger["claims"] if x["source"] == "paper"]
    assert page.locator("nav.bd-docs-nav a:visible").count() < 8


@pytest.mark.parametrize("name", ["paper.pdf", "proofs.pdf", "erratum.pdf"])
def test_every_page_reaches_the_pdf(visit, html, name):
    assert (html / name).read_bytes().startswith(b"%PDF")
    pages = html.glob("*.html")
    assert [x.name for x in pages if f'href="{name}"' not in x.read_text("utf-8")] == []
    assert visit("map.html").locator(f".pdfs a[href='{name}']").is_visible()


def test_a_download_saves_a_notebook_that_stands_alone(visit, html):
    page = visit("one-round.html")
    with page.expect_download() as started:
        page.get_by_text("Download the notebook").click()
    assert (started.value.suggested_filename, page.url[-14:]) == (
        "one-round.ipynb",
        "one-round.html",
    )
    saved = Path(started.value.path()).read_bytes()
    assert saved == (html.parent / "notebooks" / "one-round.ipynb").read_bytes()
    for path in (html.parent / "notebooks").glob("*.ipynb"):
        cells = nbformat.read(path, as_version=4).cells
        assert sum("parameters" in "".join(x.metadata.tags) for x in cells) == 1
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
    page.get_by_text("imports and set-up").first.click()
    page.locator("details.folded button.copybtn").first.click()
    code = page.evaluate("navigator.clipboard.readText()")
    subprocess.run([sys.executable, "-c", f"{code}\nassert page.size(2, 1) == 2"], check=True)


def test_a_copied_example_of_the_reference_runs(visit):
    page = visit("api.html")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    example = page.locator("dl:has(> [id='metats.get_bound']) .highlight").first
    assert ">>>" in example.inner_text()
    example.hover()
    example.locator("button.copybtn").click()
    code = page.evaluate("navigator.clipboard.readText()")
    assert "get_bound" in code
    exec(code, {})


def test_every_numbered_equation_leads_to_a_check_that_is_on_the_page(browser, html):
    rows = article(html / "map.html").select("#numbered-equations tbody tr")
    assert [row.a.text for row in rows] == [f"Eq. {i}" for i in range(1, 12)]
    for row in rows:
        name, anchor = row.a["href"].split("#")
        target = article(html / name).find(id=anchor)
        shown = target if target.text else target.parent
        assert {"step", "checked", "fault"} & set(shown["class"]), row.a.text


@pytest.mark.parametrize(
    ("start", "link", "words"),
    [
        ("map.html", "Eq. 8", "Eq. 8"),
        ("verdicts.html", "Fixed point", "Fixed point"),
        ("index.html", "refuted", "COUNTEREXAMPLE"),
        ("lemma-3.html", "broken", "FATAL STEP"),
        ("lemma-4.html", "broken", "FATAL STEP"),
    ],
)
def test_a_link_shows_its_target_and_what_explains_it(visit, start, link, words):
    address = (
        visit(start).get_by_role("link", name=link, exact=True).first.evaluate("a => a.href")
    )
    target = visit(address).locator(
        ":is(.fault, .checked):is(:target, :has(> :target)), section:target > h2"
    )
    assert words in target.inner_text()
    assert target.evaluate(IS_ON_SCREEN)
    assert link == "Fixed point" or target.bounding_box()["y"] > 200


def test_a_step_leads_to_its_fact_and_the_fact_to_its_code_and_back_returns(visit):
    page = visit("second-order.html")
    link = page.locator(".step .reason a[href*='#fact-true-prior']").first
    link.evaluate("x => x.scrollIntoView({behavior: 'instant', block: 'center'})")
    place = page.evaluate("scrollY")
    link.click()
    page.wait_for_url("**#fact-true-prior")
    fact = visit().locator(".statement:target")
    assert fact.evaluate(IS_ON_SCREEN)
    fact.locator("button.tick").press("Enter")
    fact.locator(".evidence a").first.click()
    page.wait_for_url("**/measurements.html#*")
    assert "def " in visit().locator(":target + div").inner_text()
    page.go_back()
    visit().go_back()
    assert visit().evaluate("scrollY") == pytest.approx(place, abs=5)


def test_back_returns_to_the_place_and_not_to_an_old_anchor(visit):
    page = visit("lemma-4.html#the-statement")
    link = page.locator("#what-survives a[href^='contraction']").first
    link.evaluate("x => x.scrollIntoView({behavior: 'instant', block: 'center'})")
    place = page.evaluate("scrollY")
    link.click()
    page.wait_for_url("**/contraction.html")
    visit().go_back()
    assert place > 2000
    assert visit().evaluate("scrollY") == pytest.approx(place, abs=5)


def test_each_bound_in_the_guide_reaches_its_proof_and_its_command(browser, html):
    rows = article(html / "bracket.html").select("#which-bound-when tbody tr")
    assert len(rows) > 4
    for row in rows:
        links = [x["href"] for x in row.select("a")]
        assert any(x.startswith("manual-") for x in links), row.text
        assert any("#" in x and not x.startswith("manual-") for x in links), row.text


@pytest.mark.parametrize("symbol", [r"\kappa", r"\Gamma_n", "T_n", "K", "W_m", r"\tau"])
def test_the_notation_defines(browser, html, symbol):
    defined = article(html / "notation.html").select("td:first-child .math")
    assert any(x.text.startswith(rf"\({symbol}=") for x in defined)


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


def test_no_output_holds_a_memory_address_which_would_differ_between_builds(html):
    notebooks = list((html.parent / "notebooks").glob("*.ipynb"))
    assert notebooks
    assert [x.name for x in notebooks if " at 0x" in x.read_text("utf-8")] == []
