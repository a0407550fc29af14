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

from .pages import content_of, downloaded, listed_rows, texts_of, unpacked
from .test_shares import listed_shares, percent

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


def test_the_theme_list_is_the_summary_under_any_filter(open_page, model, view):
    page = open_page(view)

    def check(texts):
        statuses = label_documents(model, texts)["status"]
        total = (~statuses.isin(["blank", "no answer"])).sum()
        shown = listed_shares(page)
        sizes = dict(zip(shown, map(int, texts_of(page, "#theme-list .size"))))
        for level in "theme", "parent":
            table = summarize(model, texts, level=level).query("share > 0")
            for id_, size, share in table[["size", "share"]].itertuples():
                key = f"{level if id_ >= 0 else 'theme'} {id_}"
                assert shown[key] == f"{percent(share)} of {total}"
                assert sizes[key] == size - (len(texts) - total) * (id_ < 0)

    assert model.themes_["size"].sum() > model.parents_["size"].sum() > len(TEXTS)
    check(TEXTS)
    page.click("#theme-list [data-key='theme 1']")
    page.click("#show-filters")
    page.fill("[name='from.year']", "2021")
    check(TEXTS[YEARS >= 2021])
    page.fill("#search", "pizza")
    check(TEXTS[(YEARS >= 2021) & TEXTS.str.contains("pizza")])


def test_a_document_is_listed_once_under_each_of_its_themes(open_page, model, view):
    page, summary = open_page(view), summarize(model, TEXTS)
    main = label_documents(model, TEXTS)["theme"]
    page.click("text=Words and examples")
    assert page.locator(".card .example").count() == len(model.themes_)
    for theme in model.themes_.index:
        page.click(f"#theme-list [data-key='theme {theme}']")
        size, share, examples = summary.loc[theme, ["size", "share", "examples"]]
        assert page.text_content("#status") == f"{size} of 92 documents"
        assert texts_of(page, "#entries .text")[:3] == examples
        card = page.locator(".card", has=page.locator(f"[data-key='theme {theme}']"))
        assert card.locator(".number").text_content() == f"{size} · {percent(share)}"
        assert card.locator(".example").text_content() == examples[0]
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
    page, labels = open_page(view, "sort=row"), label_documents(model, TEXTS)
    csv = downloaded(page)[1]
    assert csv["Themes"].tolist() == labels["themes"].tolist()
    assert csv["Theme"].astype(int).tolist() == labels["theme"].tolist()
    themes = label_passages(model, TEXTS).query("theme >= 0").groupby("document")
    row = themes["theme"].nunique().loc[:29].idxmax()
    entry = page.locator(f"#entries [data-row='{row}']")
    shown = list(map(int, entry.locator(".id").all_text_contents()))
    assert shown[0] == labels["theme"][row] and len(shown) > 2
    assert sorted(shown) == sorted(set(themes.get_group(row)["theme"]))
    entry.locator("button:has(.theme)").last.click()
    assert listed_rows(page) == rows_with(model, shown[-1:])[:30]


def test_trends_are_the_prevalence(open_page, model, view):
    page = open_page(view)
    page.click("text=Over time")

    def readings(chart):
        box = chart.locator(".trend svg").bounding_box()
        for x in np.array([1, 3, 5]) / 6 * box["width"]:
            chart.locator(".trend svg").click(position={"x": x, "y": 5})
            yield chart.locator(".reading").text_content()

    def expected(level, id_):
        table = topic_prevalence(model, TEXTS, YEARS, level=level)
        rows = table[table["theme"] == id_][["group", "prevalence", "n_documents"]]
        return [
            f"{year}: {share * n:.0f} of {n} ({percent(share)})"
            for year, share, n in rows.itertuples(index=False)
        ]

    card = page.locator(".card", has=page.locator("[data-key='theme 2']"))
    assert list(readings(card)) == expected("theme", 2)
    parent = model.themes_["parent"].mode()[0]
    card = page.locator(f"h3:has([data-key='parent {parent}']) + .cards .card").first
    assert list(readings(card)) == expected("parent", parent)
    card = page.locator(".card", has_text="All themes together")
    assert list(readings(card)) == [
        f"{y}: {n}" for y, n in YEARS.value_counts().items()
    ]
    page.click(f"#theme-list [data-key='parent {parent}']")
    assert list(readings(page.locator("#about"))) == expected("parent", parent)


def test_the_browser_has_the_shares_and_the_top_documents(open_page, model):
    view = TopicBrowser.from_estimator(model, TEXTS, n_documents=40)
    page, shares = open_page(view), summarize(model, TEXTS)["share"]
    shown = dict(zip(*(texts_of(page, f"#topic-list .{c}") for c in ("id", "number"))))
    assert shown == {str(id_): percent(s) for id_, s in shares.drop(-1).items()}
    assert f"{percent(shares[-1])} of the documents have no" in page.inner_text("main")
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
    assert max(content_of(view)["documents"]["allThemes"]["lengths"]) > 1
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
