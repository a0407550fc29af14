"""The page's periods, and its test of whether a theme has changed beyond noise."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control, fisher_exact

from sktextsem.plotting import DocumentMap
from sktextsem.plotting._page import _bundle_modules

from .cases import model_over
from .pages import texts_of

MODULE = "document_map/significance.js"


@pytest.fixture
def find_changes(tab_of):
    """Run the page's own module on cases of shares, each of texts by themes."""
    script = f"""async (cases) => {{
        {_bundle_modules(MODULE)}
        const {{ recentStarts, testChanges }} = modules["{MODULE}"];
        return JSON.stringify(JSON.parse(cases).map(([series, totals]) =>
            testChanges(series, totals, recentStarts(totals))));
    }}"""

    def describe(shares, periods):
        members = np.arange(periods.max() + 1)[:, None] == periods
        series = [{"sums": sums} for sums in (members @ shares).T.tolist()]
        if not np.isin(shares, [0, 1]).all():
            for one, own in zip(series, shares.T):
                one |= {"squares": (own**2).sum(), "cubes": (own**3).sum()}
        return series, members.sum(axis=1).tolist()

    def run(cases):
        given = json.dumps([describe(*case) for case in cases])
        return list(
            map(pd.DataFrame, json.loads(tab_of(False).evaluate(script, given)))
        )

    return run


def test_it_is_fishers_test_adjusted_for_windows_and_themes(find_changes):
    rng = np.random.default_rng(0)
    periods = rng.choice([0, 1, 2, 3, 5, 6, 7, 8, 9], 1500)
    rates = np.tile(np.geomspace(0.002, 0.9, 12), (1500, 1))
    rates[periods == 9, 4] = 0.15
    rates[:, 9] = 0.3 - 0.025 * periods
    has_theme = rng.random(rates.shape) < rates
    (result,) = find_changes([(has_theme.astype(float), periods)])

    def p_value(has, start):
        table = pd.crosstab(periods >= start, has)
        return 2 * min(fisher_exact(table, side)[1] for side in ("less", "greater"))

    p_values = np.array([[p_value(has, s) for s in (6, 8, 9)] for has in has_theme.T])
    expected = false_discovery_control((3 * p_values.min(axis=1)).clip(max=1))
    assert_allclose(result["qValue"], expected, rtol=1e-6)
    assert result.query("isClear")["start"].to_dict() == {4: 9, 9: 6}
    assert_allclose(
        result.loc[4, ["before", "after"]].tolist(),
        pd.Series(has_theme[:, 4]).groupby(periods == 9).mean(),
    )


@pytest.mark.parametrize("kind", ["labels", "proportions"])
def test_noise_is_seldom_marked_and_a_real_change_is(find_changes, kind):
    rng, weights = np.random.default_rng(0), 1 / np.arange(2, 32)
    # The last period has few texts, as an unfinished month does.
    periods = np.r_[np.arange(595) % 11, [11] * 5]

    def draw(is_rising):
        alphas = np.tile(weights, (len(periods), 1))
        alphas[periods >= 9, 8] *= 8 if is_rising else 1
        shares = rng.gamma(alphas) + 1e-3
        shares /= shares.sum(axis=1, keepdims=True)
        return (
            rng.multinomial(1, shares) * 1.0 if kind == "labels" else shares
        ), periods

    noise = find_changes([draw(False) for _ in range(200)])
    assert np.mean([result["isClear"].any() for result in noise]) <= 0.05
    real = find_changes([draw(True) for _ in range(20)])
    assert np.mean([result["isClear"][8] for result in real]) >= 0.9


def test_the_span_of_the_dates_sets_the_periods(open_page):
    start, steps = pd.Timestamp("2024-01-01"), np.arange(120) / 120
    columns = {
        f"{days} days": start + pd.to_timedelta(steps * days, "D").floor("min")
        for days in (20, 120, 730, 2000, 9000)
    }
    columns["monthly"] = start + pd.to_timedelta(steps * 4 // 1 * 31, "D")
    columns["with gaps"] = [pd.Timestamp("1900-01-01"), None, *columns["730 days"][2:]]
    view = DocumentMap.from_estimator(
        model_over(["a"], [[1]]), ["a"] * 120, metadata=columns
    )
    page = open_page(view, "view=changes")
    units = ["day", "week", "month", "quarter", "year", "month", "month"]
    for name, unit in zip(columns, units):
        page.select_option("[data-key=Date]", name)
        assert page.text_content(".volume h2").endswith(f"each {unit}"), name
        assert page.text_content(".findings").startswith("No theme rose or fell")
    assert texts_of(page, ".volume .ends span") == ["Jan 2024", "", "Dec 2025"]
    assert "leaves out 2 texts without a usable date" in page.text_content(".notes")
    page.click("#show-filters")
    page.fill("[name='from.with gaps']", "2025-10-06")
    assert page.input_value("[data-key=By]") == "week"
    assert texts_of(page, ".volume .ends span") == ["6 Oct 2025", "", "22 Dec 2025"]
    chart = page.locator(".steady svg")
    box = chart.bounding_box()
    chart.hover()
    assert chart.bounding_box() == box
    page.select_option("[data-key='Change since']", "1 Dec 2025")
    page.fill("[name='from.with gaps']", "")
    assert "before 1 Dec 2025" in page.text_content(".comparison")
    page.fill("#search", "nothing")
    assert "fewer than two periods" in page.text_content("#page")


def test_changes_that_are_not_listed_are_counted(open_page):
    words = [f"w{i:02}" for i in range(12)]
    texts = words[:2] * 200 + words[2:] * 40
    view = DocumentMap.from_estimator(
        model_over(words, np.eye(12)),
        texts,
        metadata={"year": np.repeat([2023, 2024], 400)},
        max_documents=12,
    )
    page = open_page(view)
    findings = page.text_content(".findings")
    assert " and 7 more. Falling: " in findings and findings.count("more") == 1
    page.click("text=What changed")
    assert texts_of(page, ".rising .more-themes") == ["Show more themes (2 left)"]
    page.click(".rising .more-themes")
    assert page.locator(".rising .card").count() == 10
    page.select_option("[data-key=Show]", "count")
    assert set(texts_of(page, ".rising .reading")) == {"Peak in 2024: 40 texts"}
