"""A DocumentMap of 100,000 texts of 200 characters: to build, to open and to use.

The texts are overlapping pieces of six corpora, with a source and a made-up date as
metadata. Their 384 features come from word counts, as a pretrained encoder would take
half an hour over them; the page's work is the same. The fit is not timed, and is kept
for the next run. The page is built in a fresh process, so that its peak memory is its
own, and opened in the Chromium on PATH, which needs the ``test`` extra.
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
from sktextsem.plotting import DocumentMap

LENGTH, STRIDE = 200, 150
SOURCES = ["ag_news", "bbc", "dbpedia", "nips", "reuters", "yahoo_answers"]
# From the last input event until the frame after it has been painted.
TIME_INPUT = """() => {
    const time = (event) => window.answered = new Promise((done) =>
        requestAnimationFrame(() =>
            setTimeout(() => done(performance.now() - event.timeStamp))));
    for (const kind of ["input", "pointerup"]) addEventListener(kind, time, true);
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
    days = np.random.default_rng(0).integers(0, 3 * 365, n_texts)
    return table.assign(date=np.datetime64("2021-01-01") + days)


def fit(n_texts, path):
    table = make_table(n_texts)
    encoder = make_pipeline(
        TfidfVectorizer(stop_words="english", max_features=15_000, dtype=np.float32),
        TruncatedSVD(384, n_iter=1, random_state=0),
    ).fit(table["text"][:10_000])
    encoder = FunctionTransformer(encoder.transform)
    model = ThemeModel(encoder=encoder, random_state=0).fit(table["text"])
    path.write_bytes(pickle.dumps((model, table)))


def build(fitted, path):
    with fitted.open("rb") as file:
        model, table = pickle.load(file)
    start = time.perf_counter()
    page = DocumentMap.from_estimator(
        model, table["text"], metadata=table[["source", "date"]], random_state=0
    )
    page.save(path)
    seconds = time.perf_counter() - start
    print(
        f"Built in {seconds:.1f} s and {peak_megabytes() / 1e3:.2f} GB, with the model"
    )
    print(page, f"{table['text'].nunique():,} distinct", page.trustworthiness_)


def outline(tab):
    box = tab.locator("#tsne canvas").bounding_box()
    turns = np.exp(2j * np.pi * np.arange(40) / 40) * box["height"] / 3
    for step, turn in enumerate(turns):
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        tab.mouse.move(x + turn.real, y + turn.imag)
        if not step:
            tab.mouse.down()
    tab.mouse.up()


def use(tab):
    """Time what a reader does, each for the first time and from the whole corpus."""
    queries = ["e", "the", "oil", '"prime minister"', "the new -said", "zzzz"]
    actions = {f"search {q}": lambda q=q: tab.fill("#search", q) for q in queries} | {
        "choose a parent": tab.locator(".parent-line .row").first.click,
        "choose a theme": tab.locator(".theme-line .row").first.click,
        "draw an outline": lambda: outline(tab),
        "open the filters": lambda: tab.click("#show-filters"),
        "filter by source": lambda: tab.check(".level input"),
        "sort by date": lambda: tab.select_option("#sort", "down.date"),
        "three maps": lambda: tab.click("#tabs [value=compare]"),
        "over time": lambda: tab.click("#tabs [value=time]"),
    }
    tab.evaluate(TIME_INPUT)
    for name, action in actions.items():
        action()
        milliseconds, status = tab.evaluate("answered"), tab.text_content("#status")
        print(f"{name:25}{milliseconds:5.0f} ms  {status}")
        if tab.is_visible("#clear"):
            tab.click("#clear")
            tab.evaluate("answered")


def browse(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        tab = browser.new_page(viewport={"width": 1366, "height": 768})
        start = time.perf_counter()
        tab.goto(path.resolve().as_uri())
        tab.wait_for_selector("#entries .entry")
        tab.evaluate("new Promise((f) => requestAnimationFrame(() => setTimeout(f)))")
        seconds = time.perf_counter() - start
        print(
            f"Usable after {seconds:.1f} s in Chromium {browser.version}, with no GPU"
        )
        use(tab)
        browser.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument(
        "--folder", type=Path, default=Path.home() / ".cache/sktextsem-pages"
    )
    parser.add_argument("--built", action="store_true", help="open the last page again")
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    fitted = arguments.folder / f"page-{arguments.texts}.pkl"
    path = fitted.with_suffix(".html")
    if not fitted.exists():
        in_new_process(fit, arguments.texts, fitted)
    if not arguments.built:
        in_new_process(build, fitted, path)
    print(f"Page: {path.stat().st_size / 1e6:.1f} MB, at {path}")
    browse(path)


if __name__ == "__main__":
    main()
