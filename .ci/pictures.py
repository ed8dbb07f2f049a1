"""Take the README's pictures from the last build. It needs Chromium on PATH."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

BUILD = Path("build").resolve()
SECTION = "#the-tangent-line-and-its-fixed-point"
WIDTH = 1440

shutil.copyfile(BUILD / "figures" / "bracket.png", "docs/bracket.png")
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_context(
        offline=True, viewport={"width": WIDTH, "height": 900}
    ).new_page()
    page.goto((BUILD / "html" / "lemma-4.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    first = page.locator(f"{SECTION} .pair").nth(1).bounding_box()
    last = page.locator(f"{SECTION} .fault").bounding_box()
    left = first["x"] - 20
    top = first["y"] - 12
    height = last["y"] + last["height"] + 12 - top
    clip = {"x": left, "y": top, "width": WIDTH - left, "height": height}
    page.screenshot(path="docs/page.png", clip=clip, full_page=True)
