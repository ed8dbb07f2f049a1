"""Look for faults on every page, on a desktop and on a phone."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest

from metats.support.shipped import ROOT

PAGES = sorted(path.name for path in (ROOT / "build" / "html").glob("*.html"))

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
# This hidden copy of each formula is for screen readers, and is slow to lay out.
WITHOUT_MATHML = """localStorage["MathJax-Menu-Settings"] = '{"assistiveMml": false}'"""
BARS = """(selector) => [...document.querySelectorAll(selector)]
  .filter((x) => x.offsetHeight > x.clientHeight && getComputedStyle(x).overflowX !== "visible")
  .map((x) => x.closest("[id]").id)"""
TWO_FRAMES = "new Promise((x) => requestAnimationFrame(() => requestAnimationFrame(x)))"
# Formulas that run out of their column, or into the reason beside them.
SPILLS = """() => [...document.querySelectorAll("article mjx-math")].filter((x) => {
  const column = x.closest(".right, .maths, div.math, article").getBoundingClientRect();
  return !x.closest("table") && x.getBoundingClientRect().right > column.right + 8;
}).map((x) => x.closest("[id]").id)"""
ORPHANS = """() => [...document.querySelectorAll("span.math")]
  .filter((x) => /^[.,;]/.test(x.nextSibling?.data ?? "")).length"""
HIDDEN_COLUMNS = """() => [...document.querySelectorAll("article table.cards td")]
  .filter((x) => x.getBoundingClientRect().right > innerWidth).length"""


@cache
def text_of(path):
    return path.read_text("utf-8")


def is_broken(link):
    parts = urlsplit(link)
    path = Path(url2pathname(parts.path))
    anchor = f'id="{unquote(parts.fragment)}"'
    return not path.is_file() or bool(parts.fragment and anchor not in text_of(path))


def faults(page, visit, address):
    found = []
    page.add_init_script(WITHOUT_MATHML)
    page.on(
        "request",
        lambda r: r.url.startswith(("file:", "data:")) or found.append(f"request {r.url}"),
    )
    page.on("requestfailed", lambda r: found.append(f"missing {r.url}"))
    seen = visit(address).evaluate(INSPECT)
    found += [f"maths {text}" for text in seen["maths"]]
    found += [
        f"raw {x}" for x in re.findall(r"\\[(\[a-zA-Z]\w*|\$|\{\{|\*\*|\{cite", seen["prose"])
    ]
    found += [f"image {source}" for source in seen["images"]]
    found += [f"link {link}" for link in set(seen["links"]) if is_broken(link)]
    found += ["orphaned punctuation"] * page.evaluate(ORPHANS)
    found += [] if page.evaluate(DARK_FIGURES) else ["dark figure"]
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate(TWO_FRAMES)
        found += [f"spills at {width} in {x}" for x in page.evaluate(SPILLS)]
        found += [f"bar at {width} in {x}" for x in page.evaluate(BARS, ".math, .math > *")]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"scrolls at {width}")
    return found + ["hidden column"] * page.evaluate(HIDDEN_COLUMNS)


@pytest.mark.parametrize("name", PAGES or ["index.html"])
def test_the_page_has_no_fault(page, visit, name):
    assert faults(page, visit, name) == []


def test_each_kind_of_fault_is_noticed(page, visit, html, tmp_path):
    spoiled = (
        '<span class="math">\\(\\nosuchmacro\\)</span> $x$'
        '<div class="math">\\[x\\hspace{200em}y\\]</div>'
        '<img src="gone.png"><a href="gone.html">a</a>'
        '<div style="position: absolute; width: 3000px">wide</div></h1>'
    )
    text = text_of(html / "notation.html").replace("</h1>", spoiled)
    path = tmp_path / "spoiled.html"
    path.write_text(
        text.replace("<head>", f'<head><base href="{html.as_uri()}/notation.html">'), "utf-8"
    )
    kinds = {fault.split()[0] for fault in faults(page, visit, path.as_uri())}
    assert kinds >= {"maths", "raw", "image", "missing", "link", "scrolls", "spills"}
