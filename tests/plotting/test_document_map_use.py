"""A document map as its reader uses it. pandas says what the page must show."""

import re
from csv import DictReader
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest

from sktextsem import ThemeModel
from sktextsem._core.spreadsheet import escape_cell
from sktextsem.inspection import label_documents
from sktextsem.plotting import DocumentMap, _document_map
from tests.themes.corpora import Summing, messages

from .cases import (
    AWKWARD,
    HOSTILE,
    NAMES,
    SUBJECTS,
    model_over,
    planted,
    tickets,
    tickets_page,
)
from .pages import (
    content_of,
    downloaded,
    drag,
    focused,
    listed_rows,
    overflowing,
    picture_of,
    pixels_of,
    printed,
    settle,
    swipe,
    tab_to,
    texts_of,
)

# Notes each point and each line of text that is drawn from now on.
WATCH_CANVAS = """() => {
    const drawing = CanvasRenderingContext2D.prototype;
    window.drawn = {fill: [], fillRect: [], fillText: []};
    for (const name in drawn) {
        const draw = drawing[name];
        drawing[name] = function (...given) {
            const {a, e, f} = this.getTransform();
            drawn[name].push({scale: a, x: e, y: f, font: this.font, given});
            draw.apply(this, given);
        };
    }
}"""


@pytest.fixture
def table():
    return tickets()[1]


@pytest.fixture
def view():
    return tickets_page()


def page_of(texts, **options):
    """Map any texts, which all get the one theme."""
    model = model_over(["a"], [[1]])
    return DocumentMap.from_estimator(model, [f"{text}|a" for text in texts], **options)


def has(table, pattern):
    return table["text"].str.contains(pattern, case=False)


def n_selected(page):
    return int(page.text_content("#status").split()[0].replace(",", ""))


def sizes_on(page, level):
    """Return the list's counts by id, from the top down."""
    rows = page.locator(f"#theme-list .row[data-key^={level}]").evaluate_all(
        "rows => rows.map(r => [r.dataset.key, r.querySelector('.size').innerText])"
    )
    return {key.split(" ", 1)[1]: int(size.replace(",", "")) for key, size in rows}


def points_of(page, view, method="tsne"):
    """Return each document's pixel, by its position in the data."""
    content = content_of(view)
    (layout,) = [one for one in content["layouts"] if one["method"] == method]
    points = np.transpose([layout["x"], layout["y"]])
    pixels = pixels_of(page, f"#{method} canvas", points, [(0, 0), points.max(axis=0)])
    return pd.DataFrame(pixels, content["documents"]["position"][: len(points)])


def drawn_by(page, action):
    settle(page)
    page.evaluate(WATCH_CANVAS)
    action()
    settle(page)
    return page.evaluate("drawn")


def test_search_counts_and_csv_cover_every_document(open_page, view, table):
    page = open_page(view)
    assert page.text_content("#status") == "3,100 documents"
    page.click("#search")
    page.keyboard.type("refund")
    found = table[has(table, r"\brefund")]
    assert page.text_content("#status") == f"{len(found):,} of 3,100 documents"
    page.click("#expand")
    sizes = found["theme"].value_counts().rename(str).to_dict()
    assert sizes_on(page, "theme") == sizes and sizes["-1"] > 0
    parents = (found.query("theme >= 0")["theme"] % 7).value_counts().rename(str)
    assert sizes_on(page, "parent") == parents.to_dict()
    assert list(sizes_on(page, "parent").values()) == parents.tolist()

    name, csv = downloaded(page)
    assert name == "documents.csv" and csv["Row"].tolist()[:30] == listed_rows(page)
    csv = csv.set_index("Row").sort_index()
    assert csv.index.tolist() == found.index.tolist()
    assert csv["Text"].tolist() == found["text"].tolist()
    assert csv["Theme"].tolist() == found["theme"].astype(str).tolist()
    assert csv["queue"].tolist() == found["queue"].fillna("").tolist()
    assert set(csv["Theme name"]) <= {*NAMES, "No theme"} and "Parent" in csv


def test_the_first_screen_has_whole_names_by_size_a_map_and_texts(
    open_page, view, table
):
    page = open_page(view)
    for selector in ("#status", "#tsne canvas", ".entry", ".parent-line"):
        box = page.locator(selector).first.bounding_box()
        assert box["y"] + box["height"] <= 680
    assert page.locator("#tsne canvas").bounding_box()["width"] > 550
    largest = table.query("theme >= 0")["theme"].value_counts().index[:10]
    assert {NAMES[theme] for theme in largest} <= set(texts_of(page, "#themes .name"))
    assert not overflowing(page)

    page.fill("#find-theme", SUBJECTS[41])
    page.click("#theme-list [data-key='theme 41']")
    assert n_selected(page) == (table["theme"] == 41).sum()
    page.click("text=Words and examples")
    card = page.locator(".card", has_text=NAMES[41])
    assert card.locator(".example").text_content() == texts_of(page, ".entry .text")[0]
    assert listed_rows(page)[0] == table["text"].tolist().index(
        view.summary_.loc[41, "examples"][0]
    )


def test_themes_and_parents_combine_and_blanks_stand_apart(open_page, view, table):
    page = open_page(view)
    page.click("#expand")
    row = "#theme-list [data-key='{}']".format
    page.click(row("parent 3"))
    in_parent = (table["theme"] % 7 == 3) & (table["theme"] >= 0)
    assert n_selected(page) == in_parent.sum()
    page.click(row("theme 0"), modifiers=["Shift"])
    page.click(row("add theme 1"))
    assert n_selected(page) == (in_parent | table["theme"].isin([0, 1])).sum()
    page.click(row("theme -1"))
    assert n_selected(page) == (table["theme"] == -1).sum() - 2
    page.click(row("theme -1 blank"))
    assert listed_rows(page) == [5, 6]


def test_a_search_finds_starts_of_words_and_in_quotes_whole_ones(
    open_page, view, table
):
    page = open_page(view)
    for query, expected in {
        "pin": has(table, r"\bpin"),
        '"pin"': has(table, r"\bpin\b"),
        "*pin": has(table, "pin"),
        "pin -card late": has(table, r"\bpin")
        & has(table, "late")
        & ~has(table, "card"),
        "can’t": has(table, "can't"),
        "“top up”": has(table, "top[ -]up"),
        "chat refunded": has(table, "refunded") & (table["queue"] == "chat"),
        "(": has(table, r"\("),
    }.items():
        page.fill("#search", query)
        assert n_selected(page) == expected.sum(), query
    page.fill("#search", "p")
    page.select_option("#scope", "Text")
    assert n_selected(page) == has(table, r"\bp").sum()


def test_a_search_takes_any_spelling_and_marks_what_was_written(open_page):
    cases = {
        "مرحبا": ("قال مَرْحَبًا بكم", "مَرْحَبًا"),
        "שלום": ("אמר שָׁלוֹם לך", "שָׁלוֹם"),
        "CREME": ("la Cre\u0300me brûlée", "Cre\u0300me"),
        "can't": ("I can’t pay", "can’t"),
        "strasse": ("ﬁne Straße 5", "Straße"),
        "office": ("the oﬃce", "oﬃce"),
        "还款": ("我想还款了", "还款"),
        "iphone": ("我的iPhone坏了", "iPhone"),
        "c++": ("😀 in C++17", "C++"),
        "maintenance": ("mainte\u00adnance", "mainte\u00adnance"),
        "कम": ("बहुत कम है", "कम"),
    }
    page = open_page(page_of([*(text for text, _ in cases.values()), "बहुत काम है"]))
    for row, (query, (_, written)) in enumerate(cases.items()):
        page.fill("#search", query)
        assert (listed_rows(page), texts_of(page, "mark")) == ([row], [written])


def test_a_long_text_shows_its_match_or_else_its_start(open_page):
    text = "It starts here. " + "filler " * 90 + "needle " + "tail " * 80
    page = open_page(page_of([text], titles=["Heading"], metadata={"by": ["Anon"]}))
    for query in ("heading", "anon"):
        page.fill("#search", query)
        assert page.text_content(".entry .text").startswith("It starts here. filler")
    page.fill("#search", "needle")
    assert re.fullmatch(
        "… filler .* needle tail .*…", page.text_content(".entry .text")
    )


def test_filters_and_sorting_follow_a_columns_type(open_page, view, table):
    page = open_page(view)
    page.click("#show-filters")
    page.fill("[name='from.stars']", "-1")
    page.fill("[name='to.stars']", "10")
    page.fill("[name='from.year']", "2015")
    page.fill("[name='to.opened']", "2024-09-30")
    wanted = table.query("-1 <= stars <= 10 and year >= 2015 and opened < '2024-10-01'")
    queues = wanted["queue"].fillna("~").value_counts().sort_index()
    assert texts_of(page, ".level .number") == list(map(str, queues))
    page.check("label:has-text('chat') input")
    page.check("label:has-text('(empty)') input")
    wanted = wanted[wanted["queue"].fillna("chat") == "chat"]
    page.select_option("#sort", label="stars, highest first")
    wanted = wanted.sort_values("stars", ascending=False, kind="stable")
    assert downloaded(page)[1]["Row"].tolist() == wanted.index.tolist()

    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert listed_rows(page) == wanted.index.tolist()[:30]
    page.click("#clear")
    page.click("#show-filters")
    page.fill("[name='has.ticket']", "t12")
    page.select_option("#sort", label="ticket, ascending")
    assert listed_rows(page)[:12] == [12, *range(120, 130), 1200]


def test_each_theme_has_a_trend_chart_with_every_period(open_page, view, table):
    page = open_page(view, "q=card&view=time")
    found = table[has(table, "card") & (table["theme"] == 12)]
    written = table[has(table, r"\S")]
    chart = page.locator(".card", has_text=NAMES[12])

    def readings(n_periods):
        chart.locator(".trend svg").focus()
        for _ in range(n_periods):
            page.keyboard.press("ArrowLeft")
        for _ in range(n_periods):
            yield chart.locator(".reading").text_content()
            page.keyboard.press("ArrowRight")

    for year, reading in zip(range(2011, 2021), readings(10)):
        n, total = (found["year"] == year).sum(), (written["year"] == year).sum()
        assert reading.startswith(
            f"{year}: {n} of {total} (" if total else f"{year}: 0"
        )
    page.select_option("#time", "opened")
    page.select_option("#measure", "count")
    months = found["opened"].dt.strftime("%Y-%m").value_counts()
    expected = months.reindex(
        pd.period_range("2024-01", "2025-05", freq="M").astype(str)
    )
    assert list(readings(17)) == [
        f"{k}: {n:.0f}" for k, n in expected.fillna(0).items()
    ]
    assert "one month" in page.text_content("#time-note")
    assert "1 without a time" in page.text_content("#time-note")


def test_an_outline_selects_all_inside_and_keeps_the_search(open_page, view, table):
    page = open_page(view, "q=card")
    page.click("text=PCA, MDS, t-SNE")
    for method, quality in view.trustworthiness_.items():
        assert f"{quality:.3f}" in page.text_content(f"#{method} figcaption")
    boxes = [page.locator(f"#{name}").bounding_box() for name in view.trustworthiness_]
    assert len({box["y"] for box in boxes}) == 1
    other = picture_of(page, "#tsne canvas")

    points = points_of(page, view, "mds")
    (left, top), (right, bottom) = points.quantile([0.2, 0.7]).round().values
    drag(page, [(left, top), (right, top), (right, bottom), (left, bottom)])
    found = points[has(table, "card")[points.index]]

    def inside(margin):
        is_in = (found.values > (left - margin, top - margin)).all(axis=1)
        return set(
            found.index[
                is_in & (found.values < (right + margin, bottom + margin)).all(axis=1)
            ]
        )

    selected = set(downloaded(page)[1]["Row"])
    assert inside(-1) <= selected <= inside(1)
    assert len(selected - set(view.coordinates_.index)) > 50
    assert picture_of(page, "#tsne canvas") != other
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert (n_selected(page), page.input_value("#search")) == (len(selected), "card")


def test_a_few_selected_points_stand_out_and_a_click_reads_that_one(open_page, view):
    page = open_page(view)
    drawn = drawn_by(page, lambda: page.fill("#search", "t123"))
    rows = listed_rows(page)
    assert len(rows) == len(drawn["fill"]) == 11
    assert len(drawn["fill"]) + len(drawn["fillRect"]) == 400
    assert min(10 * point["scale"] for point in drawn["fill"]) >= 8
    points = points_of(page, view).loc[rows]
    for row in rows[:4]:
        page.mouse.click(*points.loc[row])
        assert page.get_attribute("#picked .entry", "data-row") == str(row)
        assert listed_rows(page) == rows


def test_points_follow_shares_and_the_map_has_names(open_page):
    model, texts, _ = planted(n_documents=30)
    names = ["Lost card", "Refunds", "Top-ups"]
    view = DocumentMap.from_estimator(model, texts, names=names, perplexity=5)
    page = open_page(view)
    drawn = drawn_by(page, lambda: page.click("#tsne [aria-label='Reset the zoom']"))
    assert sorted(line["given"][0] for line in drawn["fillText"]) == names
    weights = model.transform(texts)[content_of(view)["documents"]["position"]]
    areas = np.square([point["scale"] for point in drawn["fill"]])
    areas /= weights.max(axis=1) / weights.sum(axis=1)
    np.testing.assert_allclose(areas, areas[0], rtol=0.01)
    box, label = (
        page.locator("#tsne canvas").bounding_box(),
        drawn["fillText"][0]["given"],
    )
    page.mouse.click(box["x"] + label[1], box["y"] + label[2])
    assert page.text_content("#chips bdi") == label[0]


def test_nothing_else_changes(open_page):
    page = open_page(page_of([f"{'word ' * 80}{row}" for row in range(140)]), "q=word")
    first = page.locator(".entry .text").first
    first.click()
    first.dblclick(position={"x": 60, "y": 8})
    assert page.evaluate("getSelection().toString().trim()") == "word"
    page.click("#more")
    page.click("#tsne [aria-label='Zoom in']")
    page.click("#tsne [aria-label='Reset the zoom']")
    page.click("text=PCA, MDS, t-SNE")
    assert len(listed_rows(page)) == 130 and first.text_content().endswith("0|a")
    assert (page.input_value("#search"), n_selected(page)) == ("word", 140)


def test_the_keyboard_alone_does_it_all(open_page, view, table):
    page = open_page(view)
    tab_to(page, "search")
    page.keyboard.type("late")
    found = table[has(table, "late")]
    parent = (found.query("theme >= 0")["theme"] % 7).value_counts().index[0]
    tab_to(page, f"parent {parent}")
    page.keyboard.press("Enter")
    assert focused(page) == f"parent {parent}"
    n_found = n_selected(page)
    assert n_found == (found.query("theme >= 0")["theme"] % 7 == parent).sum()

    tab_to(page, "canvas")
    for key in ("+", "+", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert 0 < n_selected(page) < n_found
    row = content_of(view)["documents"]["position"].index(listed_rows(page)[1])
    tab_to(page, f"theme {row} 0")
    page.evaluate("addEventListener('keydown', e => window.kept = !e.defaultPrevented)")
    for key in ("Control+c", "PageDown"):
        page.keyboard.press(key)
        assert page.evaluate("kept")
    page.wait_for_function("() => document.getElementById('text-scroll').scrollTop > 0")
    tab_to(page, "download", "Shift+Tab")


def test_on_a_phone_a_swipe_scrolls_and_a_tap_reads(open_page, view):
    page = open_page(view, "q=t123", is_phone=True)
    rows = listed_rows(page)
    assert not overflowing(page)
    points = points_of(page, view).loc[rows]
    page.touchscreen.tap(*points.iloc[0])
    picked = page.locator("#picked .entry")
    assert picked.get_attribute("data-row") == str(rows[0])
    assert 0 < picked.bounding_box()["y"] < 700
    page.tap("text=Close")

    page.tap("#tsne .draw")
    points = points_of(page, view).loc[rows]
    x, y = points.iloc[0]
    swipe(
        page, [(x - 20, y - 20), (x + 20, y - 20), (x + 20, y + 20), (x - 20, y + 20)]
    )
    inside = listed_rows(page)
    assert rows[0] in inside and set(inside) < set(rows)
    # So sudden a swipe ends in a fling, and the browser spends a tap on stopping that.
    for _ in range(5):
        if page.locator("#chips button").count():
            page.tap("#chips button")
            page.wait_for_timeout(300)
    assert listed_rows(page) == rows

    x, y = points_of(page, view).median()
    before = page.evaluate("scrollY")
    swipe(page, [(x + step, y - 5 * step) for step in range(0, 30, 5)])
    assert page.evaluate("scrollY") > before + 50
    assert (page.input_value("#search"), listed_rows(page)) == ("t123", rows)
    assert 0 <= page.locator("#status").bounding_box()["y"] < 100


def test_paper_has_the_map_the_themes_and_every_selected_text(open_page, view, table):
    page = open_page(view, "q=t12")
    text, colour = printed(page)
    found = table[table["ticket"].str.startswith("T12")]
    assert colour > 0.005
    assert f"{len(found)} of 3,100 documents Search: t12" in text
    assert sorted(re.findall(r"T\d+x", text)) == sorted(found["ticket"])
    assert all(f"about {SUBJECTS[k]}" in text for k in found["theme"] if k >= 0)


def test_an_address_that_makes_no_sense_opens_all(open_page, view):
    nonsense = ["theme", "parent", "region", "sort", "view", "doc", "in", "time"]
    page = open_page(view, urlencode(dict.fromkeys(nonsense, "constructor")))
    assert n_selected(page) == 3100 and page.is_visible("#tsne canvas")
    page.goto(f"{page.url.split('#')[0]}#q=T77x")
    page.wait_for_selector("#status:text-is('1 of 3,100 documents')")


def test_past_the_limit_the_page_and_the_files_name_say_so(open_page, monkeypatch):
    monkeypatch.setattr(_document_map, "MAX_DOCUMENTS", 40)
    with pytest.warns(UserWarning, match="holds 40 documents.*sample of the 50"):
        page = open_page(page_of(range(50)))
    assert "a sample of 40 of 50 documents" in page.text_content("#limits")
    name, csv = downloaded(page)
    assert (name, len(csv)) == ("documents-from-a-sample-of-40-of-50.csv", 40)


def test_hostile_words_stay_text_on_a_phone_and_in_the_csv(open_page):
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-A1", " =A1", "＝A1"]
    words = [*HOSTILE, *AWKWARD, *formulas, "-1.5", "a,b\r\nc", "w" * 200]
    view = DocumentMap.from_estimator(
        model_over(words, np.eye(len(words)) + 0.01),
        words,
        titles=words,
        names=words,
        metadata=dict.fromkeys([*HOSTILE, "=B2"], words[::-1]),
        title=words[0],
        perplexity=5,
    )
    page = open_page(view, "sort=row&view=words", is_phone=True)
    page.tap("#expand")
    page.tap("#show-filters")
    assert page.title() == words[0]
    for selector in ("#themes .name", ".example", ".entry .title", ".entry .text"):
        assert texts_of(page, selector) == words
    assert texts_of(page, "legend")[:6] == HOSTILE
    assert page.locator("img").count() == 0 and not overflowing(page)
    csv = downloaded(page)[1]
    guarded = [f"'{word}" if word in [*formulas, "@x{0}"] else word for word in words]
    guarded[-2] = "a,b\nc"
    for name in ("Theme name", "Title", "Text"):
        assert csv[name].tolist() == guarded
    assert csv["'=B2"].tolist() == guarded[::-1]


def test_two_pages_live_side_by_side_in_a_notebook(open_page):
    views = [page_of(["tea", "bus"]), page_of(["\udc80"], show_text=False)]
    page = open_page("<!DOCTYPE html>" + "".join(one._repr_html_() for one in views))
    first, second = page.main_frame.child_frames
    first.fill("#search", "bus")
    assert (listed_rows(first), listed_rows(second)) == ([1], [0])


def test_the_csv_follows_the_rules_of_the_python_export(open_page):
    rng = np.random.default_rng(0)
    signs = [
        *"=+-@＝#'\"\\,. \t\n\r\v\f\0\x1f\x7f\x85\xa0\u2028\ufeff\uffff1٣a🍵",
        "N/A",
    ]
    cells = [
        "".join(rng.choice(np.array(signs, object), 1 + i % 4)) for i in range(900)
    ]
    cells += ["#REF!", "#N/A\n", "nan", "None", "-1.#IND", "-1.5", "a\ud83d", "\udc80="]
    cells += ["x" * 32_767, "=" * 32_767, "🍵" * 20_000, "x" + "🍵" * 20_000]
    model, texts = model_over(["a"], [[1]]), [f"{cell}|a" for cell in cells]
    view = DocumentMap.from_estimator(model, texts, titles=cells, names=["@a"])
    with (page := open_page(view, "sort=row")).expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        table = pd.DataFrame(DictReader(file), dtype=object)
    assert table["Title"].tolist() == list(map(escape_cell, cells))
    exported = label_documents(model, texts, names=["@a"])
    assert table["Text"].tolist() == exported["text"].tolist()
    assert table["Theme name"].tolist() == exported["name"].tolist()


def test_a_downloaded_sheet_is_read_back_whole(open_page):
    texts = [*(f"@ann {text}" for text in messages([0, 4], 8)[0]), "", "volcano erupts"]
    labels = ["=Cards"] * 8 + ["None"] * 8 + [None, None]
    model = ThemeModel.from_labels(texts, labels, encoder=Summing())
    page = open_page(DocumentMap.from_estimator(model, texts, perplexity=5))
    with page.expect_download() as download:
        page.click("#download")
    sheet = pd.read_csv(download.value.path())
    again = ThemeModel.from_labels(
        sheet["Text"], sheet["Theme name"], encoder=Summing()
    )
    assert again.themes_["name"].tolist() == model.themes_["name"].tolist()
    assert again.predict(texts).tolist() == model.labels_.tolist()


def test_fast_typing_changes_the_address_less_often_than_safari_allows(open_page):
    page = open_page(page_of(["tea", "bus"]))
    # Timers run on a clock of the test's, with a key every 20 ms for 40 seconds.
    times = page.evaluate(
        """() => {
        const [times, timers, search] = [[], [], document.getElementById("search")];
        let now = 0;
        history.replaceState = (_, __, address) => times.push([now, address]);
        window.setTimeout = (run, wait) => timers.push({run, at: now + wait});
        for (; now < 42000; now += 20) {
            for (const timer of timers.filter(({at}) => at <= now)) {
                timers.splice(timers.indexOf(timer), 1);
                timer.run();
            }
            if (now > 40000) continue;
            search.value = now;
            search.dispatchEvent(new Event("input", {bubbles: true}));
        }
        return times;
    }"""
    )
    at = np.array([time for time, _ in times])
    assert (at[99:] - at[:-99] > 30_000).all() and len(at) > 99
    assert at[0] == 0 and "q=40000" in times[-1][1]
