"""Figures and pages of a model that gives a document several themes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sktextsem.inspection import (
    label_documents,
    label_passages,
    summarize,
    top_documents,
    topic_effects,
    topic_prevalence,
)
from sktextsem.plotting import (
    DocumentMap,
    EffectsDisplay,
    HierarchyDisplay,
    PrevalenceDisplay,
    ProjectionDisplay,
    TopicBrowser,
    to_ldavis,
)
from tests.themes.reviews import passage_model, reviews

from .pages import (
    content_of,
    downloaded,
    listed_rows,
    ranking_of,
    readings_of,
    texts_of,
    unpacked,
)
from .test_shares import assert_ranking_is_summary, percent

TEXTS = pd.Series([*reviews(90)[0], "N/A", "The garden was good."])
YEARS = pd.Series(2020 + np.arange(len(TEXTS)) % 3)


@pytest.fixture(scope="module")
def model():
    model = passage_model(n_themes=5, n_parents=2).fit(TEXTS[:-1])
    model.set_aside(4)  # so that some documents, and some passages, have no theme
    return model.rename({0: "=a; <b>"})


@pytest.fixture(scope="module")
def view(model):
    return DocumentMap.from_estimator(
        model, TEXTS, metadata={"year": YEARS}, perplexity=5, max_documents=30
    )


def rows_with(model, themes):
    passages = label_passages(model, TEXTS)
    return sorted(set(passages["document"][passages["theme"].isin(themes)]))


def test_the_ranking_is_the_summary_under_any_filter(open_page, model, view):
    page = open_page(view, "group=parent")
    assert model.themes_["size"].sum() > model.parents_["size"].sum() > len(TEXTS)
    assert_ranking_is_summary(page, model, TEXTS)
    assert {"negative", "positive"} < set(
        ranking_of(page)
    ) and "rating" not in ranking_of(page)
    page.click("#show-filters")
    page.fill("[name='from.year']", "2021")
    page.fill("#search", "pizza")
    texts = TEXTS[(YEARS >= 2021) & TEXTS.str.contains("pizza")]
    assert_ranking_is_summary(page, model, texts)


def test_a_document_is_listed_once_under_each_of_its_themes(open_page, model, view):
    page, summary = open_page(view, "view=map&group=parent"), summarize(model, TEXTS)
    main = label_documents(model, TEXTS)["theme"]
    for theme in model.themes_.index:
        page.click(f"#theme-list [data-key='theme {theme}']")
        size, examples = summary.loc[theme, ["size", "examples"]]
        assert page.text_content("#status").startswith(f"{size} of 92 texts")
        assert texts_of(page, "#entries .text")[:3] == examples
    rows = downloaded(page)[1]["Row"]
    assert sorted(rows) == rows_with(model, [theme])
    is_main = main[rows] == theme
    assert is_main.is_monotonic_decreasing and not is_main.all()

    page.click("#theme-list [data-key='add theme 0']")
    assert sorted(downloaded(page)[1]["Row"]) == rows_with(model, [0, theme])
    parent = model.themes_["parent"].mode()[0]
    page.click(f"#theme-list [data-key='parent {parent}']")
    themes = model.themes_.index[model.themes_["parent"] == parent]
    assert sorted(downloaded(page)[1]["Row"]) == rows_with(model, themes)


def test_a_text_and_the_csv_name_all_themes(open_page, model, view):
    page, labels = open_page(view, "sort=row&view=texts"), label_documents(model, TEXTS)
    csv = downloaded(page)[1]
    assert csv["Themes"].tolist() == labels["themes"].tolist()
    assert csv["Theme"].astype(int).tolist() == labels["theme"].tolist()
    themes = label_passages(model, TEXTS).query("theme >= 0").groupby("document")
    row = themes["theme"].nunique().loc[:19].idxmax()
    entry = page.locator(f"#entries [data-row='{row}']")
    shown = list(map(int, entry.locator(".id").all_text_contents()))
    assert shown[0] == labels["theme"][row] and len(shown) > 2
    assert sorted(shown) == sorted(set(themes.get_group(row)["theme"]))
    entry.locator("button:has(.theme)").last.click()
    assert listed_rows(page) == rows_with(model, shown[-1:])[:20]


def test_a_parents_trend_is_its_prevalence(open_page, model, view):
    parent = model.themes_["parent"].mode()[0]
    page = open_page(view, f"parent={parent}")
    table = topic_prevalence(model, TEXTS, YEARS, level="parent")
    rows = table[table["theme"] == parent][["group", "prevalence", "n_documents"]]
    assert readings_of(page.locator(".trend").first, 3) == [
        f"{year}: {percent(share)} ({share * n:.0f} of {n} texts)"
        for year, share, n in rows.itertuples(index=False)
    ]
    members = model.themes_.query(f"parent == {parent}").index
    assert sorted(ranking_of(page).index) == members.tolist()


def test_the_browser_has_the_shares_and_the_top_documents(open_page, model):
    view = TopicBrowser.from_estimator(model, TEXTS, n_documents=40)
    page, shares = open_page(view), summarize(model, TEXTS)["share"]
    shown = dict(zip(*(texts_of(page, f"#topic-list .{c}") for c in ("id", "share"))))
    assert shown == {str(id_): percent(s) for id_, s in shares.drop(-1).items()}
    assert f"{percent(shares[-1])} of the texts have no" in page.inner_text("main")
    for theme, rows in top_documents(model, TEXTS, 40).groupby("theme"):
        page.click(f"#topic-list [data-key='{theme}']")
        assert listed_rows(page) == rows["document"].tolist()


def test_the_expected_word_counts_are_the_true_ones(model):
    data = {key: np.array(value) for key, value in to_ldavis(model, TEXTS).items()}
    expected = data["doc_lengths"] @ data["doc_topic_dists"] @ data["topic_term_dists"]
    assert_allclose(expected, data["term_frequency"], rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("kind", [DocumentMap, TopicBrowser])
def test_a_page_without_texts_has_no_passage(model, kind):
    options = {"max_documents": 5, "perplexity": 2} if kind is DocumentMap else {}
    view = kind.from_estimator(model, TEXTS, show_text=False, **options)
    assert max(content_of(view)["documents"]["passages"]["lengths"]) > 1
    content = unpacked(view)
    assert not any(
        text in content for text in label_passages(model, TEXTS[:90])["text"]
    )


def numbers_of(display):
    texts = [text.get_text() for ax in display.ax_ for text in ax.texts]
    return dict(zip(texts[::2], texts[1::2]))


def test_a_parent_counts_a_document_once(model):
    pytest.importorskip("matplotlib")
    themes, parents = (summarize(model, TEXTS, level=x) for x in ("theme", "parent"))
    expected = {
        f"{id_}: {name}": f"{size} ({share:.0%})"
        for id_, name, size, share in parents.drop(-1).iloc[:, :3].itertuples()
    }
    for display in (
        HierarchyDisplay.from_estimator(model, TEXTS),
        HierarchyDisplay(themes, parents=parents).plot(),
    ):
        assert expected.items() <= numbers_of(display).items()
        assert numbers_of(display)[f"1: {themes.name[1]}"] == str(themes["size"][1])
    rest = [
        n for text, n in numbers_of(display.plot(n_themes=1)).items() if "more" in text
    ]
    assert set(rest) == {""}
    with pytest.warns(UserWarning, match="parents=model.parents_"):
        assert not any(
            "%" in n
            for n in numbers_of(HierarchyDisplay(model.themes_).plot()).values()
        )
    with pytest.raises(ValueError, match="a row for each parent"):
        HierarchyDisplay(themes, parents=parents[:1]).plot()


@pytest.mark.parametrize("level", ["theme", "parent"])
def test_the_other_figures_draw_the_tables(model, level):
    pytest.importorskip("matplotlib")
    display = PrevalenceDisplay.from_estimator(model, TEXTS, YEARS, level=level)
    table = topic_prevalence(model, TEXTS, YEARS, level=level).query("group == 2020")
    assert_allclose(display.ax_.lines[0].get_xdata(), 100 * table["prevalence"])
    assert table["prevalence"].sum() > 1
    display = EffectsDisplay.from_estimator(model, TEXTS, {"y": YEARS}, level=level)
    table = topic_effects(model, TEXTS, {"y": YEARS}, level=level)
    drawn = display.ax_[0].collections[1].get_offsets()[:, 0]
    assert_allclose(drawn, 100 * table["effect"])
    display = ProjectionDisplay.from_estimator(model, TEXTS, method="pca", level=level)
    labels = label_documents(model, TEXTS).query("status not in ['blank', 'no answer']")
    assert sorted(display.labels) == sorted(labels[level])
