"""A theme has one share in every attribute, table, figure and page."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN, KMeans
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sktextsem import GSDMM, CollapsedGibbsLDA, TCREExplainer
from sktextsem.inspection import summarize, topic_prevalence
from sktextsem.plotting import (
    DocumentMap,
    HierarchyDisplay,
    TopicBrowser,
    _content,
)
from tests.themes.corpora import messages, theme_model

from .cases import planted, tickets, tickets_page
from .pages import assert_shown, content_of, ranking_of, readings_of, texts_of

TEXTS, Y = messages(range(6), [18, 16, 14, 12, 10, 8])
OUTLIERS = ["volcano erupts", "quantum zebra", "purple monday"]
BLANKS = ["", None, " "] * 7
CORPUS = [*TEXTS, *OUTLIERS, *BLANKS]


def map_of(model, texts, **options):
    return DocumentMap.from_estimator(
        model, texts, perplexity=5, max_documents=20, **options
    )


def percent(share):
    """Write a share as a page does."""
    return f"{share:.{1 if 0 < share < 0.0995 else 0}%}"


def assert_tables_have(shares, model, texts, level="theme"):
    summary = summarize(model, texts, level=level)["share"]
    assert_allclose(summary[shares.index], shares)
    assert summary.sum() == pytest.approx(1)
    table = topic_prevalence(model, texts, ["all"] * len(texts), level=level)
    assert_allclose(table.set_index("theme")["prevalence"][shares.index], shares)


def edit_at_random(model, texts, rng):
    a, b = rng.permutation(model.themes_.index)[:2].tolist()
    batch = [*messages([rng.integers(10)], 12, seed=len(texts))[0], None]
    edits = [
        lambda: model.merge([a, b]),
        lambda: model.split(model.themes_["size"].idxmax()),
        lambda: model.set_aside(a),
        lambda: model.regroup({a: "Elsewhere"}),
        lambda: (model.partial_fit(batch), texts.extend(batch)),
    ]
    edits[rng.integers(len(edits))]()


@pytest.mark.parametrize("seed", range(3))
def test_everything_agrees_after_any_edits(seed):
    pytest.importorskip("matplotlib")
    rng, texts = np.random.default_rng(seed), list(CORPUS)
    model = theme_model(n_parents=3).fit(texts)
    assert set(model.labels_[len(TEXTS) :]) == {-1}
    model.set_aside(1)
    for _ in range(3):
        edit_at_random(model, texts, rng)
        labels = pd.Series(model.labels_)[[bool(t and t.strip()) for t in texts]]
        shares = labels.value_counts(normalize=True).drop(-1).sort_index()
        parents = shares.groupby(model.themes_["parent"]).sum()
        assert_allclose(model.themes_["share"], shares)
        assert_allclose(model.parents_["share"], parents)
        assert_tables_have(shares, model, texts)
        assert_tables_have(parents, model, texts, "parent")
        assert_allclose(map_of(model, texts).summary_["share"].drop(-1), shares)
        browser = TopicBrowser.from_estimator(model, texts)
        assert_allclose(browser.topics_["share"], shares)
        shown = [topic["share"] for topic in content_of(browser)["themes"][:-3]]
        assert_allclose(shown, shares, atol=1e-5)

    expected = {f"{share * len(labels):.0f} ({share:.0%})" for share in parents}
    outliers = f"{(labels < 0).sum()} ({(labels < 0).mean():.0%})"
    for display, numbers in [
        (HierarchyDisplay.from_estimator(model, texts), {*expected, outliers}),
        (HierarchyDisplay(summarize(model, texts)).plot(), {*expected, outliers}),
        (HierarchyDisplay(model.themes_).plot(), expected),
    ]:
        written = [text.get_text() for ax in display.ax_ for text in ax.texts]
        assert {text for text in written if "%" in text} == numbers


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(TfidfVectorizer(), KMeans(4, random_state=0)),
        make_pipeline(TfidfVectorizer(), DBSCAN(1.0)),
        make_pipeline(TfidfVectorizer(), LinearSVC()),
        TCREExplainer(),
        make_pipeline(CountVectorizer(), GSDMM(4, random_state=0)),
        make_pipeline(
            CountVectorizer(), CollapsedGibbsLDA(4, max_iter=50, random_state=0)
        ),
    ],
    ids=["kmeans", "dbscan", "svm", "explainer", "gsdmm", "lda"],
)
@pytest.mark.filterwarnings("ignore:.*on blank documents")
def test_every_family_follows_the_rule(model):
    texts, n_counted = [text or "" for text in CORPUS], len(TEXTS) + len(OUTLIERS)
    model.fit(texts, [*Y, *[-1 if isinstance(model, TCREExplainer) else 0] * 24])
    last = model[-1] if hasattr(model, "steps") else model
    if isinstance(last, GSDMM | CollapsedGibbsLDA):
        shares = pd.Series(model.transform(texts[:n_counted]).mean(axis=0))
    else:
        labels = last.labels_ if hasattr(last, "labels_") else model.predict(texts)
        shares = pd.Series(labels[:n_counted]).value_counts(normalize=True)
        shares = shares.drop(-1, errors="ignore")
    assert_tables_have(shares, model, texts)
    if isinstance(last, GSDMM | CollapsedGibbsLDA | TCREExplainer):
        topics = TopicBrowser.from_estimator(model, texts).topics_
        assert_allclose(topics["share"][shares.index], shares)


def test_the_map_has_pythons_shares_under_any_filter(open_page):
    model, table = tickets()
    page = open_page(tickets_page(), "group=parent&rows=100")
    assert_ranking_is_summary(page, model, table["text"])
    page.click("#show-filters")
    page.fill("[name='from.stars']", "3")
    page.fill("#search", "refund")
    texts = table.query("stars >= 3")["text"].loc[lambda s: s.str.contains("refund")]
    assert_ranking_is_summary(page, model, texts)
    page.click("#tabs >> text=Map")
    page.click("#theme-list [data-key='theme 3']")
    shares = summarize(model, texts)["share"]
    for theme in 3, 4:
        number = f"#theme-list [data-key='theme {theme}'] .number"
        assert page.text_content(number) == percent(shares[theme])


def assert_ranking_is_summary(page, model, texts):
    for level, shown in ranking_of(page).groupby("level"):
        table = summarize(model, texts, level=level).query("share > 0 and theme >= 0")
        assert sorted(shown.index) == table.index.tolist()
        for column in "size", "share":
            assert_shown(shown[column], table[column][shown.index])


def test_both_pages_show_a_topics_mean_proportion(open_page):
    model, texts, _ = planted(n_topics=4, n_documents=60)
    texts = pd.Series([*texts[:40], *(f"{t}|w00|w04" * 9 for t in texts[40:]), "", ""])
    years = pd.Series(2020 + np.arange(62) % 3)

    def shares_of(texts):
        weights = model.transform(texts[texts != ""])
        return list(map(percent, (weights / weights.sum(axis=1)[:, None]).mean(axis=0)))

    view = map_of(model, texts, metadata={"year": years, "odd": years % 2})
    for address, rows in [("", texts), ("from.year=2022", texts[years == 2022])]:
        shown = ranking_of(open_page(view, address)).sort_index()
        assert shown["share"].tolist() == shares_of(rows)

    page = open_page(view, "theme=1")
    assert readings_of(page.locator(".trend"), 3) == [
        f"{year}: {shares_of(rows)[1]} (20 texts)"
        for year, rows in texts.groupby(years)
    ]
    assert texts_of(page, ".breakdown td.share") == [
        shares_of(rows)[1] for _, rows in texts.groupby(years % 2)
    ]

    page = open_page(TopicBrowser.from_estimator(model, texts), "topic=1")
    shown = dict(zip(*(texts_of(page, f"#topic-list .{c}") for c in ("id", "share"))))
    assert [shown[str(k)] for k in range(4)] == shares_of(texts)
    assert re.search(f"{shares_of(texts)[1]} of documents", page.inner_text("main"))


def test_small_proportions_add_up_however_coarsely_they_are_stored(monkeypatch):
    monkeypatch.setattr(_content, "MAX_PROPORTIONS", 20_000)
    proportions = np.random.default_rng(0).dirichlet([5, *[0.2] * 49], 2000)
    packed = _content.quantize_proportions(proportions)
    assert packed["unit"] == 10 and len(packed["parts"]) <= 20_000
    totals = np.bincount(packed["topics"], packed["parts"]) / packed["unit"]
    assert_allclose(totals, proportions.sum(axis=0), atol=0.05)
