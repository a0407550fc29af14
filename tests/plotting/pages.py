"""Reading a page as a file, and using it as its reader does."""

import base64
import gzip
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

_MAP_NOTE = re.compile("Each point is a text|Near topics use similar words")


def program(*names):
    """Find a program on PATH, or where SKTEXTSEM_ and its first name says."""
    setting = f"SKTEXTSEM_{names[0].upper().replace('-', '_')}"
    path = os.environ.get(setting) or next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"no {names[0]} on PATH, and {setting} is not set")


def unpacked(view):
    (packed,) = re.findall(r'<script id="content"[^>]*>(.*?)</script>', view.to_html())
    return gzip.decompress(base64.b64decode(packed)).decode()


def content_of(view):
    return json.loads(unpacked(view), parse_constant=pytest.fail)


def texts_of(page, selector):
    return page.locator(selector).all_text_contents()


def listed_rows(page):
    entries = page.locator("#entries .entry")
    return entries.evaluate_all("all => all.map(entry => Number(entry.dataset.row))")


def downloaded(page):
    """Press the button, and return the file's name and its table."""
    with page.expect_download() as download:
        page.click("#download")
    table = pd.read_csv(download.value.path(), dtype=str, keep_default_na=False)
    return download.value.suggested_filename, table.astype({"Row": int})


def downloaded_themes(page):
    with page.expect_download() as download:
        page.click("[data-key='download themes']")
    return pd.read_csv(download.value.path(), index_col="Theme")


def ranking_of(page):
    """Read the table of themes as it is written, by id and from the top down."""
    rows = page.locator(".ranking tbody tr").evaluate_all(
        """rows => rows.map(row => ({
            ...row.dataset,
            name: row.querySelector(".name").textContent,
            about: row.querySelector(".name + *")?.textContent,
            ...Object.fromEntries([...row.querySelectorAll("td")].map(cell =>
                [cell.className, (cell.querySelector(".value") ?? cell).textContent])),
        }))"""
    )
    table = pd.DataFrame(rows).set_index("id")
    return table.rename(lambda id_: int(id_) if id_.isdigit() else id_)


def assert_shown(texts, numbers):
    """Check that each text, such as "1,200" or "−0.05" or "7%", rounds its number."""
    for text, number in zip(texts, numbers, strict=True):
        digits = text.replace(",", "").replace("−", "-").removesuffix("%")
        error = float(digits) - number * (100 if text.endswith("%") else 1)
        half_step = 0.5 * 10 ** -len(digits.partition(".")[2])
        assert abs(error) <= half_step * 1.001, (text, number)


def readings_of(chart, n_periods):
    """Point at the first period of a chart, and step through them with a key."""
    chart.locator("svg").click(position={"x": 1, "y": 5})
    readings = []
    for _ in range(n_periods):
        readings.append(chart.locator(".reading").text_content())
        chart.page.keyboard.press("ArrowRight")
    return readings


def watch_canvas(page):
    """Return a function that does an action, and lists what a canvas then draws."""
    page.evaluate(
        """() => {
        const drawing = CanvasRenderingContext2D.prototype;
        window.drawn = {fill: [], fillRect: [], fillText: []};
        for (const name in drawn) {
            const draw = drawing[name];
            drawing[name] = function (...given) {
                const {a, e, f} = this.getTransform();
                const width = name == "fillText" && this.measureText(given[0]).width;
                const color = this.fillStyle;
                drawn[name].push({scale: a, x: e, y: f, color, width, given});
                draw.apply(this, given);
            };
        }
    }"""
    )

    def drawn_by(action):
        settle(page)
        page.evaluate("for (const name in drawn) drawn[name] = []")
        action()
        settle(page)
        return json.loads(page.evaluate("JSON.stringify(drawn)"))

    return drawn_by


def settle(page):
    """Wait until what has changed is drawn."""
    page.evaluate(
        "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    )


def pixels_of(page, canvas, points, bounds):
    """Return where points are in the window, on a map that is not zoomed."""
    page.locator(canvas).evaluate("node => node.scrollIntoView({block: 'center'})")
    settle(page)
    return pixels_in(page.locator(canvas).bounding_box(), points, bounds)


def pixels_in(box, points, bounds):
    size, (low, high) = np.array([box["width"], box["height"]]), np.array(bounds)
    scale = ((size - 40) / (high - low)).min()
    offsets = (np.asarray(points) - (low + high) / 2) * (scale, -scale)
    return (box["x"], box["y"]) + size / 2 + offsets


def picture_of(page, canvas):
    settle(page)
    return page.locator(canvas).evaluate("canvas => canvas.toDataURL()")


def drag(page, corners):
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner)
    page.mouse.up()


def swipe(page, corners):
    """Move a finger over the screen, which only Chromium's own protocol can do."""
    session = page.context.new_cdp_session(page)
    for step, (x, y) in enumerate(corners):
        kind = "touchMove" if step else "touchStart"
        touch = {"type": kind, "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    session.detach()
    settle(page)


def _describe_focus(page):
    return page.evaluate(
        """(it => [it.id || it.dataset.key || it.localName,
            getComputedStyle(it).outlineStyle])(document.activeElement)"""
    )


def focused(page):
    """Name the element that has the focus, by its id, key or tag."""
    return _describe_focus(page)[0]


def tab_to(page, name, key="Tab"):
    """Press a key until an element has the focus; each on the way must show it."""
    for _ in range(150):
        page.keyboard.press(key)
        reached, outline = _describe_focus(page)
        assert outline != "none", reached
        if reached == name:
            return
    pytest.fail(f"{key} never reached {name}")


def overflowing(page):
    """List what reaches past the window's sides, or is wider than its own box."""
    return page.evaluate(
        """[...document.querySelectorAll("body *:not(input, select, option, svg *)")]
        .filter(node => node.checkVisibility() && !node.matches(".menu span"))
        .filter(node => node.getBoundingClientRect().right > innerWidth + 0.5
            || (node.clientWidth && node.scrollWidth > node.clientWidth + 1))
        .map(node => node.outerHTML.slice(0, 80))"""
    )


def printed(page):
    return read_pdf(page.pdf(format="Letter"))


def read_pdf(pdf):
    """Return the text of each page, and the share of colour on that of the map."""

    def run(name, *arguments):
        command = [program(name), *arguments]
        return subprocess.run(
            command, input=pdf, capture_output=True, check=True
        ).stdout

    pages = run("pdftotext", "-raw", "-", "-").decode().split("\f")[:-1]
    pages = [" ".join(page.split()) for page in pages]
    (number,) = [str(n) for n, page in enumerate(pages, 1) if _MAP_NOTE.search(page)]
    size = "-scale-to-x", "200", "-scale-to-y", "280"
    picture = run("pdftoppm", "-f", number, "-l", number, *size, "-")
    # The upper half, where nothing but the map has a colour.
    pixels = np.frombuffer(picture[-3 * 200 * 280 :], np.uint8).reshape(-1, 3)[:28_000]
    return pages, (np.ptp(pixels, axis=1) > 30).mean()
