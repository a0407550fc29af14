"""Pages of 100,000 texts of 200 characters: to build, to open and to use.

The texts are overlapping pieces of six corpora, with a source, a made-up date and a
made-up rating as metadata. Their 384 features come from word counts, as a pretrained
encoder would take half an hour over them; the page's work is the same. The fit is not
timed, and is kept for the next run. A page is built in a fresh process, so that its
peak memory is its own, and opened in the Chromium on PATH, which needs the ``test``
extra.
"""

import argparse
import pickle
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
from _measure import in_new_process, peak_megabytes
from playwright.sync_api import sync_playwright
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sktextsem import ThemeModel, datasets
from sktextsem.plotting import DocumentMap, TopicBrowser

LENGTH, STRIDE = 200, 150
SOURCES = ["ag_news", "bbc", "dbpedia", "nips", "reuters", "yahoo_answers"]
QUERIES = ["e", "the", "oil OR gas", '"prime minister"', "the new -said", "zzzz"]
# From the start of the navigation until the next frame has been painted.
TIME_FRAME = """new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""
# From the last input event until the frame after it has been painted.
TIME_INPUT = """() => {
    const time = (event) => window.answered = new Promise((done) =>
        requestAnimationFrame(() =>
            setTimeout(() => done(performance.now() - event.timeStamp))));
    for (const kind of ["input", "pointerup", "popstate"])
        addEventListener(kind, time, true);
}"""


def make_table(n_texts):
    pieces = []
    for source in SOURCES:
        text = " ".join(getattr(datasets, f"fetch_{source}")().data)
        pieces += [
            (text[i - LENGTH : i], source) for i in range(LENGTH, len(text), STRIDE)
        ]
    table = pd.DataFrame(pieces, columns=["text", "source"]).drop_duplicates("text")
    table = table.sample(n_texts, replace=n_texts > len(table), random_state=0)
    rng = np.random.default_rng(0)
    dates = np.datetime64("2021-01-01") + rng.integers(0, 3 * 365, n_texts)
    return table.assign(date=dates, stars=rng.integers(1, 6, n_texts))


def fit(n_texts, unit, path):
    table = make_table(n_texts)
    encoder = make_pipeline(
        TfidfVectorizer(stop_words="english", max_features=15_000, dtype=np.float32),
        TruncatedSVD(384, n_iter=1, random_state=0),
    ).fit(table["text"][:10_000])
    encoder = FunctionTransformer(encoder.transform)
    model = ThemeModel(unit=unit, encoder=encoder, random_state=0).fit(table["text"])
    path.write_bytes(pickle.dumps((model, table)))


def build(fitted, kind, path):
    with fitted.open("rb") as file:
        model, table = pickle.load(file)
    start, texts = time.process_time(), table["text"]
    if kind == "map":
        page = DocumentMap.from_estimator(
            model, texts, metadata=table, rating="stars", random_state=0
        )
    else:
        page = TopicBrowser.from_estimator(model, texts, metadata=table)
    page.save(path)
    seconds, gigabytes = time.process_time() - start, peak_megabytes() / 1e3
    print(f"Built in {seconds:.0f} CPU seconds and {gigabytes:.2f} GB, with the model")
    print(page, f"{texts.nunique():,} distinct")


def outline(tab):
    box = tab.locator("#tsne canvas").bounding_box()
    turns = np.exp(2j * np.pi * np.arange(40) / 40) * box["height"] / 3
    for step, turn in enumerate(turns):
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        tab.mouse.move(x + turn.real, y + turn.imag)
        if not step:
            tab.mouse.down()
    tab.mouse.up()


def list_actions(tab, kind):
    """List what a reader does, in order. Each is timed when it is first done."""

    def click(selector):
        return lambda: tab.locator(selector).first.click()

    searches = [(f"search {q}", lambda q=q: tab.fill("#search", q)) for q in QUERIES]
    searches.append(("clear the search", lambda: tab.fill("#search", "")))
    if kind == "browser":
        return [
            ("choose a topic", click("#topic-list button")),
            ("next topic", click("#next")),
            ("choose a word", click(".term")),
            ("back", tab.go_back),
            ("all topics", click(".chip")),
            *searches,
        ]
    return [
        *searches,
        ("sort by share", click("thead .share button")),
        ("group by parent", click("[data-key=group]")),
        ("open a parent", click(".ranking .name")),
        ("back", tab.go_back),
        ("ungroup", click("[data-key=group]")),
        ("show 50 more themes", click(".more-themes")),
        ("open the filters", click("#show-filters")),
        ("filter by source", click(".level input")),
        ("clear the filter", click("#clear")),
        ("close the filters", click("#show-filters")),
        ("open a theme", click(".ranking .name")),
        ("what changed", click("#tabs [value=changes]")),
        ("by quarter", lambda: tab.select_option("[data-key=By]", "quarter")),
        ("texts", click("#tabs [value=texts]")),
        ("sort by date", lambda: tab.select_option("#sort", "down.date")),
        ("map", click("#tabs [value=map]")),
        ("choose a theme there", click(".theme-line .row")),
        ("clear the choice", click("#clear")),
        ("draw an outline", lambda: outline(tab)),
        ("three maps", click("#compare")),
    ]


def time_actions(tab, kind, path):
    """Measure each action's time until it is painted, and the page's CPU time."""
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_milliseconds():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1e3 * next(m["value"] for m in metrics if m["name"] == "TaskDuration")

    tab.goto(path.as_uri())
    tab.wait_for_selector("body[data-ready]")
    yield "open the page", tab.evaluate(TIME_FRAME), cpu_milliseconds()
    tab.evaluate(TIME_INPUT)
    for name, action in list_actions(tab, kind):
        start = cpu_milliseconds()
        action()
        yield name, tab.evaluate("answered"), cpu_milliseconds() - start


def browse(kind, path, n_runs):
    rows = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        print(f"Median milliseconds in Chromium {browser.version}, with no GPU")
        for _ in range(n_runs):
            tab = browser.new_page(viewport={"width": 1366, "height": 680})
            rows += time_actions(tab, kind, path)
            tab.close()
        browser.close()
    table = pd.DataFrame(rows, columns=["action", "elapsed", "main thread"])
    print(table.groupby("action", sort=False).median().round().to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--page", choices=["map", "browser"], default="map")
    parser.add_argument("--unit", choices=["text", "passage"], default="text")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--folder", type=Path, default=Path.home() / ".cache/sktextsem-pages"
    )
    parser.add_argument("--built", action="store_true", help="open the last page again")
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    fitted = arguments.folder / f"{arguments.unit}-{arguments.texts}.pkl"
    path = fitted.with_suffix(f".{arguments.page}.html")
    if not fitted.exists():
        in_new_process(fit, arguments.texts, arguments.unit, fitted)
    if not arguments.built:
        in_new_process(build, fitted, arguments.page, path)
    print(f"Page: {path.stat().st_size / 1e6:.1f} MB, at {path}")
    browse(arguments.page, path, arguments.runs)


if __name__ == "__main__":
    main()
