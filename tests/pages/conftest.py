"""Open the built book from file:// in headless Chromium, with scrollbars visible."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from metats.support.shipped import ROOT


@pytest.fixture(scope="session")
def html():
    return ROOT / "build" / "html"


@pytest.fixture(scope="session")
def browser(html):
    programs = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    program = next(filter(None, programs), None)
    if not (program and (html / "index.html").exists()):
        stop = pytest.fail if os.environ.get("METATS_REQUIRE_BROWSER") else pytest.skip
        stop("needs Chromium on PATH, and a book built by `nox`")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=[*quiet, "--disable-gpu"],
            ignore_default_args=["--hide-scrollbars"],
        )


@pytest.fixture
def page(browser):
    """A script that throws fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 800})
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    context.close()
    assert errors == []


@pytest.fixture
def visit(page, html):
    def typeset(address=None, width=None):
        if width:
            page.set_viewport_size({"width": width, "height": 800})
        if address:
            page.goto(address if address.startswith("file:") else f"{html.as_uri()}/{address}")
        page.wait_for_selector("body[data-ready]", timeout=100_000)
        return page

    return typeset
