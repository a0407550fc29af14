"""A browser for the pages, and a clean slate for the figures."""

import os
import shutil
import sys

import pytest


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(scope="module")
def browser():
    """Start the Chromium that SKTEXTSEM_CHROMIUM names, or the one on PATH."""
    api = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    found = filter(None, map(shutil.which, names))
    path = os.environ.get("SKTEXTSEM_CHROMIUM") or next(found, None)
    if path is None:
        pytest.skip("no chromium on PATH, and SKTEXTSEM_CHROMIUM is not set")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu"]
        )
        context = chromium.new_context()
        context.new_page()  # keeps the window open: a new one costs more than a test
        yield context
        chromium.close()


@pytest.fixture
def open_page(browser, tmp_path):
    """Open a view from a file. The test fails on any request or console error."""
    faults = []

    def watch_request(request):
        is_own = request.is_navigation_request() and request.url.startswith("file:")
        if not (is_own or request.url.startswith(("data:", "blob:"))):
            faults.append(f"request for {request.url}")

    def watch_console(message):
        if message.type in ("error", "warning"):
            faults.append(message.text)

    def open_(view, width=1300):
        path = tmp_path / f"{len(browser.pages)}.html"
        if isinstance(view, str):
            path.write_text(view, encoding="utf-8")
        else:
            view.save(path)
        page = browser.new_page()
        page.set_viewport_size({"width": width, "height": 1100})
        page.on("request", watch_request)
        page.on("console", watch_console)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(path.as_uri())
        for frame in page.main_frame.child_frames or [page]:
            frame.wait_for_selector("body[data-ready]")
        return page

    yield open_
    for page in browser.pages[1:]:
        page.close()
    assert not faults
