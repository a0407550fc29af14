"""False alarms and power of the test by which a page marks a theme as changed.

The page's own module runs in the Chromium on PATH, which needs the ``test`` extra. Each
corpus has 60 themes with Zipf's sizes over 24 months, of which the last is unfinished.
A text has one theme, or else topic proportions as skewed as those of LDA.
"""

import argparse
import json
import shutil

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from sktextsem.plotting._page import _bundle_modules

MODULE = "document_map/significance.js"
SCRIPT = f"""async (cases) => {{
    {_bundle_modules(MODULE)}
    const {{ recentStarts, testChanges }} = modules["{MODULE}"];
    return JSON.stringify(JSON.parse(cases).map(([series, totals]) =>
        testChanges(series, totals, recentStarts(totals)).map((one) => one.isClear)));
}}"""
N_THEMES, N_MONTHS = 60, 24
CHANGED = 9  # this theme has 2.5% of the texts
MONTHS = np.arange(N_MONTHS)
# The factor on that theme's weight in each month.
CHANGES = {
    "none": np.ones(N_MONTHS),
    "triples steadily": np.linspace(1, 3, N_MONTHS),
    "four times in the last 3 months": np.where(MONTHS >= N_MONTHS - 3, 4.0, 1.0),
}


def simulate(kind, n_texts, factors, rng):
    """Draw a corpus, and return the arguments of ``testChanges``."""
    volume = np.r_[np.ones(N_MONTHS - 1), 0.1]
    totals = rng.multinomial(n_texts, volume / volume.sum())
    weights = np.tile(1 / np.arange(2.0, N_THEMES + 2), (N_MONTHS, 1))
    weights /= weights[0].sum()
    weights[:, CHANGED] *= factors
    if kind == "labels":
        sums = rng.multinomial(totals, weights / weights.sum(axis=1, keepdims=True))
        return [{"sums": own} for own in sums.T.tolist()], totals.tolist()
    months = MONTHS.repeat(totals)
    shares = rng.gamma(2 * weights[months]) + 1e-3
    shares /= shares.sum(axis=1, keepdims=True)
    sums = (MONTHS[:, None] == months) @ shares
    series = [
        {"sums": own, "squares": column @ column, "cubes": column @ (column * column)}
        for own, column in zip(sums.T.tolist(), shares.T)
    ]
    return series, totals.tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=1000)
    n_corpora, rng, rows = parser.parse_args().corpora, np.random.default_rng(0), {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page()
        for kind in "labels", "proportions":
            for n_texts in 300, 3000, 10_000:
                rows[kind, n_texts] = row = {}
                for name, factors in CHANGES.items():
                    n = n_corpora if name == "none" else n_corpora // 10
                    cases = [simulate(kind, n_texts, factors, rng) for _ in range(n)]
                    marked = np.array(
                        json.loads(tab.evaluate(SCRIPT, json.dumps(cases)))
                    )
                    found = marked.any(axis=1) if name == "none" else marked[:, CHANGED]
                    row[name] = 100 * found.mean()
        browser.close()
    print("Percent of corpora with any theme marked, or with the changed one marked:")
    print(pd.DataFrame(rows).T.round(1).to_string())


if __name__ == "__main__":
    main()
