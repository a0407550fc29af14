"""The report as its reader uses it. Python's tables say what it must show."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans

from sktextsem.inspection import (
    _impact,
    label_documents,
    label_passages,
    summarize,
    top_passages,
    topic_impact,
    topic_prevalence,
)
from sktextsem.plotting import DocumentMap

from .cases import model_over, survey, survey_page
from .pages import (
    assert_shown,
    content_of,
    downloaded,
    downloaded_themes,
    focused,
    listed_rows,
    overflowing,
    printed,
    ranking_of,
    readings_of,
    tab_to,
    texts_of,
    unpacked,
)

IMPACTS = ["impact", "lower", "upper", "q_value"]


@pytest.fixture(scope="module")
def model():
    return survey()[0]


@pytest.fixture(scope="module")
def frame():
    return survey()[1]


@pytest.fixture(scope="module")
def passages(model, frame):
    table = label_passages(model, frame["text"], ratings=frame["stars"])
    return table.assign(negative=table["tone"] < -0.25, positive=table["tone"] > 0.25)


@pytest.fixture(scope="module")
def impact(model, frame):
    return topic_impact(model, frame["text"], frame["stars"])


@pytest.fixture(scope="module")
def ids(model):
    return dict(zip(model.themes_["name"], model.themes_.index))


def answered(model, frame):
    statuses = label_documents(model, frame["text"])["status"]
    return frame[~statuses.isin(["blank", "no answer"])]


def expected_numbers(model, rows, passages):
    """Tabulate the themes of some rows, with the tones learned from all of them."""
    table = summarize(model, rows["text"]).drop(-1, errors="ignore")
    own = passages[passages["document"].isin(rows.index)]
    own = own.groupby(["theme", "document"])[["negative", "positive"]].any()
    table = table.join(own.groupby("theme").sum() / len(answered(model, rows)))
    stars = own.reset_index().join(rows["stars"], on="document")
    return table.assign(rating=stars.groupby("theme")["stars"].mean())


def assert_ranking_has(page, expected):
    shown = ranking_of(page).query("level == 'theme'")
    assert sorted(shown.index) == sorted(expected.index)
    for column in expected.columns:
        assert_shown(shown[column], expected.loc[shown.index, column])


def test_it_opens_on_the_table_of_impacts(open_page, model, frame, impact):
    page = open_page(survey_page())
    shown = ranking_of(page)
    assert shown["name"].tolist() == impact["name"].tolist()
    sizes = summarize(model, frame["text"])["size"]
    table = impact.rename(columns={"mean_rating": "rating"}).assign(size=sizes)
    numbers = ["share", "size", "rating", "negative", "positive", "impact"]
    assert_ranking_has(page, table[numbers])
    assert page.locator("td.impact .clear").count() == (impact["q_value"] < 0.05).sum()
    assert page.locator(".sparkline").count() == len(impact)
    quotes = top_passages(
        model, frame["text"], 1, tone="negative", ratings=frame["stars"]
    )
    damaging = impact.index[impact["impact"] < 0]
    assert list(shown["about"][damaging]) == list(
        quotes.set_index("theme")["text"][damaging]
    )

    statuses = label_documents(model, frame["text"])["status"].value_counts()
    assert page.text_content("#status") == (
        f"{len(frame)} texts, including {statuses['set aside']} without a theme, "
        f"{statuses['blank']} blank and {statuses['no answer']} non-answers. "
        f"Mean rating {answered(model, frame)['stars'].mean():.2f}."
    )
    assert page.text_content(".findings").startswith(
        f"Complaints about waiter cost the most: {-impact['impact'].iloc[0]:.2f} off"
    )
    last = page.locator(".ranking tbody tr").last.bounding_box()
    assert last["y"] + last["height"] < 680 and not overflowing(page)

    csv = downloaded_themes(page)
    assert csv.index.tolist() == impact.index.tolist()
    assert_allclose(
        csv.loc[:, "Texts":"Impact q-value"],
        table[["size", *impact.columns[1:4], "rating", *IMPACTS]],
    )
    page.click("#tabs >> text=Map")
    assert page.is_visible("#tsne canvas")


def test_every_column_sorts_and_parents_group(open_page, model, frame):
    page = open_page(survey_page())
    csv = downloaded_themes(page).sort_index()
    for key, column, ascending in [
        ("share", "Share", False),
        ("size", "Texts", False),
        ("rating", "Mean rating", True),
        ("negative", "Complaints", False),
        ("positive", "Praise", False),
        ("alphabet", "Theme name", True),
    ]:
        page.click(f"thead .{key} button")
        order = csv[column].sort_values(ascending=ascending, kind="stable")
        assert ranking_of(page).index.tolist() == order.index.tolist()
    page.click("thead .alphabet button")
    assert ranking_of(page).index.tolist() == order.index.tolist()[::-1]
    page.select_option("[data-key='Sort by']", "change")
    assert ranking_of(page)["name"].iloc[[0, -1]].tolist() == ["parking", "music"]

    page.select_option("[data-key='Sort by']", "impact")
    page.check("#page >> text=Group by parent")
    parents = topic_impact(model, frame["text"], frame["stars"], level="parent")
    shown = ranking_of(page)
    is_parent = shown["level"] == "parent"
    assert shown.index[is_parent].tolist() == parents.index.tolist()
    for column in "share", "negative", "positive", "impact":
        assert_shown(shown[column][is_parent], parents[column])
    above = shown.index.to_series().where(is_parent).ffill()[~is_parent.to_numpy()]
    assert above.to_dict() == model.themes_["parent"].to_dict()


def test_filters_apply_to_every_number_but_the_impact(
    open_page, model, frame, passages, impact
):
    page = open_page(survey_page())
    page.click("#show-filters")
    page.check("label:has-text('north') input")
    page.fill("[name='from.age']", "30")
    page.fill("#search", "good OR great")
    rows = frame.query("region == 'north' and age >= 30")
    rows = rows[rows["text"].str.contains("good|great", na=False)]
    expected = expected_numbers(model, rows, passages).assign(impact=impact["impact"])
    assert_ranking_has(
        page, expected.loc[:, "negative":].join(expected[["size", "share"]])
    )
    assert page.text_content("#status").startswith(f"{len(rows)} of {len(frame)} texts")
    assert "(all texts)" in page.text_content("thead .impact")
    assert page.text_content(".findings").startswith("Across all texts")
    overall = [text.split()[-1] for text in texts_of(page, ".overall")]
    assert_shown(overall, impact["share"])
    for theme, quote in ranking_of(page)["about"].items():
        own = passages[passages["document"].isin(rows.index)].query(f"theme == {theme}")
        assert quote in own["text"].tolist()

    csv = downloaded_themes(page)
    columns = ["size", "share", "negative", "positive", "rating", "impact"]
    assert_allclose(
        csv.loc[:, "Texts":"Impact (all texts)"], expected.loc[csv.index, columns]
    )
    assert set(csv["Selection"]) == {
        "Search: good OR great; region: north; age: from 30"
    }


def test_a_theme_has_quotations_and_its_passages_in_their_texts(
    open_page, model, frame, passages, impact, ids
):
    page, theme = open_page(survey_page()), ids["waiter"]
    page.click(f"[data-key='theme {theme}']")
    row = impact.loc[theme]
    size = model.themes_["size"][theme]
    numbers = [
        row["share"],
        size,
        *row[["negative", "positive", "mean_rating", "impact"]],
    ]
    assert_shown(texts_of(page, ".figures .value"), numbers)
    assert_shown(
        page.text_content(".figures .impact .note")
        .removeprefix("95% interval ")
        .split(" to "),
        row[["lower", "upper"]],
    )
    for tone in "negative", "positive":
        quotes = top_passages(model, frame["text"], tone=tone, ratings=frame["stars"])
        expected = quotes.query(f"theme == {theme}")
        assert texts_of(page, f".quotations .{tone} q") == expected["text"].tolist()
    page.click(".quotations .positive button")
    assert page.get_attribute("#picked .entry", "data-row") == str(
        expected["document"].iloc[0]
    )

    own = passages.query(f"theme == {theme}").set_index("document")
    assert sorted(downloaded(page)[1]["Row"]) == own.index.tolist()
    page.select_option("#tone", "negative")
    page.click("#more")
    rows = listed_rows(page)
    assert page.text_content("#n-texts") == f"{own['negative'].sum()} texts"
    assert texts_of(page, "#entries .text") == frame["text"][rows].tolist()
    assert texts_of(page, "#entries mark.negative") == own["text"][rows].tolist()
    assert frame["text"][rows].str.contains("🙂").any()


def test_a_theme_is_broken_down_by_each_column(open_page, model, frame, passages, ids):
    theme = ids["parking"]
    page = open_page(survey_page(), f"theme={theme}")
    assert texts_of(page, ".breakdown figcaption") == [
        "stars",
        "region",
        "age",
        "shop_id",
    ]

    def check(rows, name, groups):
        table = page.locator(".breakdown", has_text=name)
        expected = topic_prevalence(model, rows["text"], groups[rows.index])
        expected = expected.query(f"theme == {theme}").set_index("group")
        labels = texts_of(table, "tbody th")
        assert len(labels) == min(len(expected), 12)
        shares, totals = expected.loc[labels, ["prevalence", "n_documents"]].T.values
        assert_shown(texts_of(table, "td.share"), shares)
        assert texts_of(table, "td.size") == [
            f"{share * n:.0f} of {n:.0f}" for share, n in zip(shares, totals)
        ]
        complaints = passages.query(f"theme == {theme} and negative")["document"]
        counts = groups[rows.index.intersection(complaints)].value_counts()
        assert_shown(
            texts_of(table, "td.negative"),
            counts.reindex(labels, fill_value=0) / totals,
        )

    check(frame, "region", frame["region"].fillna("(empty)"))
    check(frame, "shop_id", frame["shop_id"].astype(str))
    ranges = texts_of(page.locator(".breakdown", has_text="age"), "tbody th")
    ages = pd.cut(
        frame["age"], [0, *(int(r.split()[-1]) for r in ranges)], labels=ranges
    )
    assert len(ranges) == 5 and ages.value_counts().min() > len(frame) / 7
    page.click(".breakdown >> text=south")
    south = frame.query("region == 'south'")
    check(south, "age", ages)

    months = topic_prevalence(model, south["text"], south["date"].dt.to_period("M"))
    months = months.query(f"theme == {theme}")
    readings = readings_of(page.locator(".trend").first, len(months))
    assert [r[:8] for r in readings] == months["group"].dt.strftime("%b %Y").tolist()
    assert_shown([r.split()[2] for r in readings], months["prevalence"])


def test_rising_and_falling_themes_come_first(open_page, model, frame, passages, ids):
    page = open_page(survey_page())
    assert "Complaints are rising about parking" in page.text_content(".findings")
    assert ranking_of(page).query("change != ''")["name"].tolist() == [
        "music",
        "parking",
    ]
    page.click("text=What changed")
    assert texts_of(page, "#page h2")[:4] == [
        "Rising complaints",
        "Rising",
        "Falling",
        "No clear change",
    ]
    assert page.text_content(".findings").startswith("Complaints rose for 1 theme.")
    assert texts_of(page, ".rising .name, .falling .name") == ["parking", "music"]
    assert page.input_value("[data-key=By]") == "month"
    assert page.locator(".steady .points").count() == 0

    def check(card, rows, has_theme):
        before, month, after = re.fullmatch(
            "(.+) before (.+), (.+) since", card.locator(".comparison").text_content()
        ).groups()
        rows = answered(model, rows)
        is_recent = rows["date"] >= pd.to_datetime(month, format="%b %Y")
        shares = (
            rows.index.to_series().isin(has_theme["document"]).groupby(is_recent).mean()
        )
        assert_shown([before, after], shares)
        size = card.locator(".points").text_content().split()[1]
        assert_shown([size], [100 * (shares[True] - shares[False])])
        return month

    rising, falling = page.locator(".rising .card"), page.locator(".falling .card")
    parking = passages[passages["theme"] == ids["parking"]]
    check(page.locator(".worsening .card"), frame, parking.query("negative"))
    check(rising, frame, parking)
    check(falling, frame, passages[passages["theme"] == ids["music"]])
    page.select_option("[data-key=Show]", "negative")
    page.select_option("[data-key='Change since']", "Apr 2025")
    page.click("#show-filters")
    page.check("label:has-text('north') input")
    north = frame.query("region == 'north'")
    assert check(rising, north, parking.query("negative")) == "Apr 2025"

    page.select_option("[data-key=By]", "quarter")
    page.select_option("[data-key=Show]", "count")
    quarters = north["date"][north.index.isin(parking["document"])].dt.to_period("Q")
    card = page.locator(f".rising .card[data-id='{ids['parking']}'] .trend")
    assert [r.split(" text")[0] for r in readings_of(card, 8)] == [
        f"Q{q.quarter} {q.year}: {(quarters == q).sum()}"
        for q in pd.period_range("2024Q1", "2025Q4", freq="Q")
    ]


def test_back_and_forward_step_through_the_views(open_page, ids):
    page = open_page(survey_page(), is_phone=True)

    def where():
        return page.evaluate("[document.body.dataset.view, search.value, scrollY]")

    page.tap("#search")
    page.keyboard.type("was bad")
    link = page.locator(".ranking .name").last
    link.scroll_into_view_if_needed()
    scrolled = where()
    link.tap()
    name = page.text_content(".theme-name")
    assert scrolled[2] > 0 and where() == ["theme", "was bad", 0]
    page.tap("text=Show on the map")
    assert page.text_content("#chips bdi") == name
    for go, expected in [
        (page.go_back, ["theme", "was bad", 0]),
        (page.go_back, scrolled),
        (page.go_back, ["overview", "", 0]),
        (page.go_forward, scrolled),
        (page.go_forward, ["theme", "was bad", 0]),
    ]:
        go()
        page.wait_for_function("y => Math.abs(scrollY - y) < 1", arg=expected[2])
        assert where()[:2] == expected[:2]
    page.reload()
    assert page.text_content(".theme-name") == name


def test_back_returns_to_the_place_in_a_long_list_of_texts(open_page):
    page = open_page(survey_page(), "view=texts")
    page.click("#more")
    tag = page.locator(".entry").nth(60).locator(".tags button").first
    key = tag.get_attribute("data-key")
    tag.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    tag.click()
    assert len(listed_rows(page)) <= 20
    page.go_back()
    page.wait_for_function("y => Math.abs(scrollY - y) < 1", arg=scrolled)
    assert len(listed_rows(page)) == 70 and focused(page) == key


def test_a_phone_of_360_pixels_shows_every_view(open_page):
    page = open_page(survey_page(), is_phone=True)
    second = page.locator(".ranking tbody tr").nth(1).bounding_box()
    assert second["y"] + second["height"] < 740
    page.evaluate("scrollTo(0, 40)")
    page.tap("#search")
    for key in "pizza x":
        page.keyboard.press(key)
        box = page.locator("#search").bounding_box()
        assert 0 < box["y"] < 200 and focused(page) == "search"
    page.tap("#clear")
    page.select_option("[data-key='Sort by']", label="Falling most")
    assert ranking_of(page)["name"].iloc[0] == "music"
    page.tap("#show-filters")
    page.tap("#page >> text=Group by parent")
    for step in [
        ".ranking .name",
        "text=What changed",
        "#tabs >> text=Map",
        "#tabs >> text=Texts",
    ]:
        assert not overflowing(page)
        # A name that is squeezed to a letter a line is higher than it is wide.
        assert page.locator(".name").evaluate_all(
            "all => all.every(name => name.offsetHeight <= name.offsetWidth)"
        )
        page.tap(step)
    assert not overflowing(page)


def test_the_keyboard_alone_reads_the_report(open_page, ids):
    page, key = open_page(survey_page()), f"theme {ids['pizza']}"
    tab_to(page, "rank share")
    page.keyboard.press("Enter")
    assert page.get_attribute("thead .share", "aria-sort") == "descending"
    assert focused(page) == "rank share"
    tab_to(page, key)
    page.keyboard.press("Enter")
    assert page.text_content(".theme-name") == "pizza"
    tab_to(page, f"Read {page.text_content('#n-texts')}")
    page.keyboard.press("Enter")
    assert focused(page) == "texts"
    tab_to(page, "region 0", "Shift+Tab")
    page.keyboard.press("Enter")
    assert texts_of(page, "#chips bdi") == ["region: north"]
    page.go_back()
    page.go_back()
    assert focused(page) == key
    tab_to(page, "tab changes", "Shift+Tab")
    page.keyboard.press("Space")
    assert page.is_visible(".rising")


def test_paper_has_a_summary_of_one_page_and_then_the_detail(open_page, impact):
    page = open_page(survey_page())
    shown = ranking_of(page)
    first, second, *rest = printed(page)[0]
    for row in shown.itertuples():
        assert f"” {row.share} {row.size}" in first and row.impact in first
        assert f"{row.name} “" in first and row.about.removeprefix("🙂 ") in first
    assert first.endswith("whatever the search and the filters.")
    assert second.startswith("Rising complaints parking") and "Rising parking" in second
    assert " ".join([second, *rest]).count("Share in each month") == len(impact)


def test_the_summary_allows_for_long_quotations_and_a_filter(open_page):
    words = [f"w{i}" for i in range(10)]
    view = DocumentMap.from_estimator(
        model_over(words, np.eye(10)),
        [f"{word}|" + "What a long story this was. " * 8 for word in words] * 4,
        metadata={"year": np.repeat([2023, 2024], 20), "age": [30, 40] * 20},
        max_documents=10,
    )
    # Add every column and its note directly, as this model has no encoder for tones.
    view._content["rating"] = {"name": "stars", "range": [1, 5], "values": [3] * 40}
    view._content["documents"]["passages"]["tones"] = [-1] * 40
    for theme in view._content["themes"][:9]:
        theme["impact"] = {"value": -0.1, "lower": -0.2, "upper": 0, "qValue": 0.01}
    first = printed(open_page(view, "from.age=20"))[0][0]
    assert first.endswith("whatever the search and the filters.")


def test_without_texts_the_numbers_stay_and_the_quotations_go(
    open_page, model, frame, passages, impact
):
    view = DocumentMap.from_estimator(
        model,
        frame["text"],
        rating=frame["stars"].to_numpy(),
        show_text=False,
        max_documents=5,
    )
    stored = unpacked(view) + pickle.dumps(view).decode("latin-1")
    assert not any(text[-20:] in stored for text in passages["text"])
    assert set(content_of(view)["documents"]["passages"]) == {
        "lengths",
        "codes",
        "tones",
    }
    page = open_page(view)
    assert_ranking_has(page, impact[["share", "negative", "impact"]])
    assert "Quotation" not in downloaded_themes(page) and page.is_hidden("#search")
    page.click(".ranking .name")
    assert (
        texts_of(page, "q, .text") == []
        and texts_of(page, "#page figcaption")[0] == "Rating"
    )


def test_ratings_that_give_no_impact_still_give_their_means(open_page, model, frame):
    X, grades = np.array([[0.0], [0.1], [5], [5.1]]), ["poor", "good", "good", None]
    grades = pd.Categorical(grades, ["poor", "fair", "good"], ordered=True)
    clusters = KMeans(2, init=[[0.0], [5.0]]).fit(X)
    page = open_page(DocumentMap.from_estimator(clusters, X, rating=grades))
    assert ranking_of(page)["rating"].tolist() == ["2.00", "3.00"]
    assert "impact" not in ranking_of(page)
    with pytest.warns(UserWarning, match="no impact for its .* is 4 for all"):
        view = DocumentMap.from_estimator(model, frame["text"][:9], rating=[4] * 9)
    assert not any("impact" in theme for theme in content_of(view)["themes"])


def test_parents_stand_in_for_themes_without_an_impact(
    open_page, model, frame, monkeypatch
):
    monkeypatch.setattr(_impact, "MAX_TERMS", 2)
    with pytest.warns(UserWarning, match="no impact for its themes"):
        view = DocumentMap.from_estimator(
            model, frame["text"], rating=frame["stars"], max_documents=5
        )
    page = open_page(view)
    worst = topic_impact(model, frame["text"], frame["stars"], level="parent").iloc[0]
    assert texts_of(page, ".findings .name")[0] == worst["name"]
    assert "A dash means no estimate" in page.text_content(".notes")
    assert ranking_of(page)["size"].astype(int).is_monotonic_decreasing


@pytest.mark.parametrize(
    ("rating", "message"),
    [
        ("star", r"got 'star', and the columns are \['text', 'stars'"),
        ("region", "text with no order"),
        ([1, 2], "2 values for 9 documents"),
        ([None] * 9, "Every rating in 'Rating' is missing"),
        (pd.Series(range(9))[::-1], "different pandas indexes"),
    ],
)
def test_bad_ratings_are_refused(model, frame, rating, message):
    with pytest.raises(ValueError, match=message):
        DocumentMap.from_estimator(
            model, frame["text"][:9], metadata=frame[:9], rating=rating
        )


def test_a_phone_shows_every_label_and_short_ranges(open_page):
    X = np.arange(60.0)[:, None]
    metadata = {"shop": list("abcdef") * 10, "latitude": 51.5 + X[:, 0] / 7001}
    view = DocumentMap.from_estimator(
        KMeans(1).fit(X), X, metadata=metadata, max_documents=5
    )
    page = open_page(view, "theme=0", is_phone=True)
    page.tap("#show-filters")
    assert page.locator(".levels").evaluate("n => n.scrollHeight == n.clientHeight")
    ranges = page.locator(".breakdown", has_text="latitude").locator("tbody th")
    assert ranges.all_text_contents()[1:3] == ["51.502 to 51.503", "51.503 to 51.505"]
    ranges.nth(1).locator("button").tap()
    assert page.text_content("#status").startswith("12 of 60 texts")
    assert not overflowing(page)
    page.fill("[name='from.latitude']", "60")
    assert page.locator(".breakdown").count() == 0
