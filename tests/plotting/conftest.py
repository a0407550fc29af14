"""A browser for the pages, and a clean slate for the figures."""

import sys
from functools import cache

import pytest

from .pages import program

LAPTOP = {"viewport": {"width": 1366, "height": 680}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(scope="package")
def tab_of():
    """Start the Chromium that SKTEXTSEM_CHROMIUM names, or the one on PATH.

    Each screen has one tab, as a new one costs more than a test.
    """
    api = pytest.importorskip("playwright.sync_api")
    path = program("chromium", "chromium-browser", "google-chrome", "chrome")
    with api.sync_playwright() as playwright:
        # Playwright itself turns the browser's background networking off.
        chromium = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )
        yield cache(lambda is_phone: chromium.new_page(**PHONE if is_phone else LAPTOP))
        chromium.close()


@pytest.fixture
def open_page(tab_of, tmp_path):
    """Open a view from a file. The test fails on any request or console error."""
    faults, watched = [], set()

    def watch_request(request):
        is_own = request.is_navigation_request() and request.url.startswith("file:")
        if not (is_own or request.url.startswith(("data:", "blob:", "about:"))):
            faults.append(f"request for {request.url}")

    def watch_console(message):
        if message.type in ("error", "warning"):
            faults.append(message.text)

    def watch_error(error):
        faults.append(str(error))

    watchers = {
        "request": watch_request,
        "console": watch_console,
        "pageerror": watch_error,
    }

    def open_(view, address="", is_phone=False):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        if isinstance(view, str):
            path.write_text(view, encoding="utf-8")
        else:
            view.save(path)
        page = tab_of(is_phone)
        for event, watcher in () if page in watched else watchers.items():
            page.on(event, watcher)
        watched.add(page)
        page.goto(f"{path.as_uri()}#{address}")
        for frame in page.main_frame.child_frames or [page]:
            frame.wait_for_selector("body[data-ready]")
        return page

    yield open_
    for page in watched:
        for event, watcher in watchers.items():
            page.remove_listener(event, watcher)
    assert not faults
