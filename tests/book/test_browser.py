"""Open every page of the built book from file:// in headless Chromium."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import sync_playwright

from metats.shipped import ROOT

HTML = ROOT / "build" / "html"
PAGES = sorted(path.name for path in HTML.glob("*.html"))
BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)

pytestmark = pytest.mark.skipif(
    not (BROWSER and PAGES) and not os.environ.get("METATS_REQUIRE_BROWSER"),
    reason="needs Chromium on PATH, and a book built by `nox`",
)

INSPECT = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const prose = (all("article")[0] ?? all("main")[0]).cloneNode(true);
  const literal = "pre, code, .sig, .field-list strong, mjx-container, script";
  prose.querySelectorAll(literal).forEach((node) => node.remove());
  return {
    maths: all("mjx-merror").map((node) => node.textContent),
    prose: prose.textContent,
    images: all("article img").filter((i) => !i.naturalWidth || !i.alt).map((i) => i.src),
    links: all("a[href]").map((a) => a.href).filter((href) => href.startsWith("file:")),
  };
}"""
DARK_FIGURES = """() => {
  document.documentElement.dataset.theme = "dark";
  return [...document.querySelectorAll("figure img")].map(getComputedStyle)
    .every((s) => s.filter === "none" && s.backgroundColor === "rgb(255, 255, 255)");
}"""


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=BROWSER, args=quiet, ignore_default_args=["--hide-scrollbars"]
        )


def is_broken(link):
    parts = urlsplit(link)
    path = Path(url2pathname(parts.path))
    anchor = f'id="{unquote(parts.fragment)}"'
    return not path.is_file() or bool(parts.fragment and anchor not in path.read_text("utf-8"))


def faults(browser, path):
    page, found = browser.new_page(offline=True), []
    page.on(
        "request",
        lambda r: r.url.startswith(("file:", "data:")) or found.append(f"request {r.url}"),
    )
    page.on("requestfailed", lambda r: found.append(f"missing {r.url}"))
    page.goto(path.as_uri())
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    seen = page.evaluate(INSPECT)
    found += [f"maths {text}" for text in seen["maths"]]
    found += [
        f"raw {x}" for x in re.findall(r"\\[(\[a-zA-Z]\w*|\$|\{\{|\*\*|\{cite", seen["prose"])
    ]
    found += [f"image {source}" for source in seen["images"]]
    found += [f"link {link}" for link in set(seen["links"]) if is_broken(link)]
    found += [] if page.evaluate(DARK_FIGURES) else ["dark figure"]
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"scrolls at {width}")
    page.close()
    return found


def test_there_is_a_book_and_a_browser():
    assert BROWSER
    assert "index.html" in PAGES


@pytest.mark.parametrize("name", PAGES)
def test_the_page_has_no_fault(browser, name):
    assert faults(browser, HTML / name) == []


def test_the_contents_open_on_a_phone(browser):
    page = browser.new_page(offline=True, viewport={"width": 360, "height": 800})
    page.goto((HTML / "index.html").as_uri())
    page.locator("button.primary-toggle:visible").click()
    page.locator("nav.bd-docs-nav a[href='figure-2a.html']").click(timeout=10_000)
    assert page.url.endswith("figure-2a.html")


def test_each_kind_of_fault_is_noticed(browser, tmp_path):
    spoiled = (
        '<span class="math">\\(\\nosuchmacro\\)</span> $x$'
        '<img src="gone.png"><a href="gone.html">a</a>'
        '<div style="position: absolute; width: 3000px">wide</div></h1>'
    )
    text = (HTML / "notation.html").read_text("utf-8").replace("</h1>", spoiled)
    page = tmp_path / "spoiled.html"
    page.write_text(
        text.replace("<head>", f'<head><base href="{HTML.as_uri()}/notation.html">'), "utf-8"
    )
    kinds = {fault.split()[0] for fault in faults(browser, page)}
    assert kinds >= {"maths", "raw", "image", "missing", "link", "scrolls"}


def test_inline_formulas_have_no_scrollbars(browser):
    page = browser.new_page(offline=True)
    page.goto((HTML / "lemma-4.html").as_uri())
    page.evaluate("async () => { await window.MathJax.startup.promise }")
    overflows = "(all) => all.map((node) => getComputedStyle(node).overflow)"
    assert set(page.eval_on_selector_all("span.math", overflows)) == {"visible"}
    # On a phone a formula is a box that scrolls, and a bar would take some of its height.
    page.set_viewport_size({"width": 360, "height": 800})
    heights = "(all) => all.map((node) => node.offsetHeight - node.clientHeight)"
    assert set(page.eval_on_selector_all("span.math", heights)) == {0}
