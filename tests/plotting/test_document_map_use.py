"""The map, the search and the texts as a reader uses them. pandas is the reference."""

import re
from csv import DictReader
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from sktextsem import ThemeModel
from sktextsem._core.spreadsheet import escape_cell
from sktextsem.inspection import label_documents
from sktextsem.plotting import DocumentMap, _content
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
    assert_shown,
    content_of,
    downloaded,
    downloaded_themes,
    drag,
    focused,
    listed_rows,
    overflowing,
    picture_of,
    pixels_of,
    printed,
    ranking_of,
    swipe,
    tab_to,
    texts_of,
    watch_canvas,
)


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


def points_of(page, view, method="tsne"):
    """Return each document's pixel, by its position in the data."""
    content = content_of(view)
    (layout,) = [one for one in content["layouts"] if one["method"] == method]
    points = np.transpose([layout["x"], layout["y"]])
    pixels = pixels_of(page, f"#{method} canvas", points, [(0, 0), points.max(axis=0)])
    return pd.DataFrame(pixels, content["documents"]["position"][: len(points)])


def test_search_counts_and_csv_cover_every_document(open_page, view, table):
    page = open_page(view)
    assert page.text_content("#status").startswith("3,100 texts")
    page.click("#search")
    page.keyboard.type("refund")
    found = table[has(table, r"\brefund")]
    assert page.text_content("#status") == (
        f"{len(found):,} of 3,100 texts, including {(found['theme'] < 0).sum()} "
        "without a theme."
    )
    page.click("text=Show more themes")
    sizes = found["theme"].value_counts().drop(-1)
    assert ranking_of(page)["size"].astype(int).to_dict() == sizes.to_dict()

    page.click("text=Read these texts")
    name, csv = downloaded(page)
    assert name == "documents.csv" and csv["Row"].tolist()[:20] == listed_rows(page)
    csv = csv.set_index("Row").sort_index()
    assert csv.index.tolist() == found.index.tolist()
    assert csv["Text"].tolist() == found["text"].tolist()
    assert csv["Theme"].tolist() == found["theme"].astype(str).tolist()
    assert csv["queue"].tolist() == found["queue"].fillna("").tolist()
    assert set(csv["Theme name"]) <= {*NAMES, "No theme"} and "Parent" in csv


def test_the_first_screen_ranks_the_themes_with_their_shares(open_page, view, table):
    page = open_page(view)
    shown = ranking_of(page)
    sizes = table["theme"].value_counts().drop(-1)
    assert shown["size"].astype(int).tolist() == sizes.tolist()[:20]
    assert_shown(shown["share"], sizes[shown.index] / 3098)
    assert shown["name"].tolist() == [NAMES[theme] for theme in shown.index]
    assert all(SUBJECTS[theme] in text for theme, text in shown["about"].items())
    assert page.locator(".ranking tbody tr").nth(4).bounding_box()["y"] < 640

    page.click("#tabs >> text=Map")
    assert page.locator("#tsne canvas").bounding_box()["width"] > 550
    assert not overflowing(page)
    page.fill("#find-theme", SUBJECTS[41])
    page.click("#theme-list [data-key='theme 41']")
    assert n_selected(page) == (table["theme"] == 41).sum()
    assert listed_rows(page)[0] == table["text"].tolist().index(
        view.summary_.loc[41, "examples"][0]
    )


def test_themes_and_parents_combine_and_blanks_stand_apart(open_page, view, table):
    page = open_page(view, "view=map")
    page.check("#map-grouping input")
    row = "#theme-list [data-key='{}']".format
    page.click(row("parent 3"))
    in_parent = (table["theme"] % 7 == 3) & (table["theme"] >= 0)
    assert n_selected(page) == in_parent.sum()
    page.click(row("theme 0"), modifiers=["Shift"])
    page.click(row("add theme 1"))
    assert n_selected(page) == (in_parent | table["theme"].isin([0, 1])).sum()
    page.click(row("theme -1"))
    assert n_selected(page) == (table["theme"] == -1).sum() - 2
    page.click("#tabs >> text=Themes")
    page.click("text=2 blank")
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
        "top-up": has(table, "top[ -]up"),
        "refund,": has(table, "refund"),
        "(cant)": has(table, "can't"),
        "topup": has(table, "top-up"),
        "money OR shipping": has(table, "money|shipping"),
        'late money or "top up"': has(table, "late") & has(table, "money|top[ -]up"),
        "late OR": has(table, "late"),
        "phone": has(table, "phone"),  # only the metadata has it
        "(": has(table, ""),
    }.items():
        page.fill("#search", query)
        assert n_selected(page) == expected.sum(), query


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
    page = open_page(
        page_of([*(text for text, _ in cases.values()), "बहुत काम है"]), "view=texts"
    )
    for row, (query, (_, written)) in enumerate(cases.items()):
        page.fill("#search", query)
        assert (listed_rows(page), texts_of(page, "mark")) == ([row], [written])


def test_a_long_text_shows_its_match_or_else_its_start(open_page):
    text = "It starts here. " + "filler " * 90 + "needle " + "tail " * 80
    page = open_page(page_of([text], titles=["Heading"]), "view=texts")
    page.fill("#search", "heading")
    assert page.text_content(".entry .text").startswith("It starts here. filler")
    page.fill("#search", "needle")
    assert re.fullmatch(
        "… filler .* needle tail .*…", page.text_content(".entry .text")
    )


def test_filters_and_sorting_follow_a_columns_type(open_page, view, table):
    page = open_page(view, "view=texts")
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
    assert listed_rows(page) == wanted.index.tolist()[:20]
    page.click("#clear")
    page.click("#show-filters")
    page.fill("[name='has.ticket']", "t12")
    page.select_option("#sort", label="ticket, ascending")
    assert listed_rows(page)[:12] == [12, *range(120, 130), 1200]


def test_an_outline_selects_all_inside_and_keeps_the_search(open_page, view, table):
    page = open_page(view, "q=card&view=map")
    page.click("#compare")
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
    page = open_page(view, "view=map")
    drawn = watch_canvas(page)(lambda: page.goto(f"{page.url}&has.ticket=t123"))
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
    page = open_page(view, "view=map")
    drawn = watch_canvas(page)(
        lambda: page.click("#tsne [aria-label='Reset the zoom']")
    )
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
    page = open_page(
        page_of([f"{'word ' * 130}{row}" for row in range(140)]), "q=word&view=map"
    )
    first = page.locator(".entry .text").first
    first.click()
    first.dblclick(position={"x": 60, "y": 8})
    assert page.evaluate("getSelection().toString().trim()") == "word"
    page.click("#more")
    page.click("#tsne [aria-label='Zoom in']")
    page.click("#tsne [aria-label='Reset the zoom']")
    page.click("#compare")
    assert len(listed_rows(page)) == 70 and first.text_content().endswith("0|a")
    assert (page.input_value("#search"), n_selected(page)) == ("word", 140)


def test_the_keyboard_alone_uses_the_map(open_page, view, table):
    page = open_page(view, "view=map&group=parent")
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
    page = open_page(view, "has.ticket=t123&view=map", is_phone=True)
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
        if page.locator("#chips >> text=An area").count():
            page.tap("#chips >> text=An area")
            page.wait_for_timeout(300)
    assert listed_rows(page) == rows

    x, y = points_of(page, view).median()
    before = page.evaluate("scrollY")
    swipe(page, [(x + step, y - 5 * step) for step in range(0, 30, 5)])
    assert page.evaluate("scrollY") > before + 50
    assert listed_rows(page) == rows


def test_paper_has_the_map_and_every_selected_text(open_page, view, table):
    pages, colour = printed(open_page(view, "has.ticket=t12&view=texts"))
    found, text = table[table["ticket"].str.startswith("T12")], " ".join(pages)
    assert (
        colour > 0.005
        and "111 of 3,100 texts" in pages[0]
        and "ticket: t12" in pages[0]
    )
    # Long names leave room for fewer themes, and the summary still fits.
    assert pages[0].endswith("a change that is beyond noise.")
    assert sorted(re.findall(r"T\d+x", text)) == sorted(found["ticket"])
    assert all(f"about {SUBJECTS[k]}" in text for k in found["theme"] if k >= 0)


def test_a_printed_text_is_complete_or_marked_as_shortened(open_page):
    view = page_of([f"{'word ' * n}end{n}" for n in (400, 900)])
    text = " ".join(printed(open_page(view, "view=texts"))[0])
    assert "word " * 400 + "end400" in text
    assert "end900" not in text and text.count("Shortened") == 1


def test_a_zoom_is_in_the_address_and_gives_way_to_a_chosen_theme(open_page, view):
    page = open_page(view, "view=map")
    whole, points = picture_of(page, "#tsne canvas"), points_of(page, view)
    themes = view.coordinates_["theme"]
    centres = points.loc[themes.index].groupby(themes).median().drop(-1)
    page.mouse.move(*centres.loc[centres[0].idxmin()])
    page.keyboard.down("Control")
    for _ in range(5):
        page.mouse.wheel(0, -40)
    page.keyboard.up("Control")
    page.wait_for_url(re.compile("zoom"))
    page.mouse.move(0, 0)
    page.click("#tsne [aria-label='Zoom in']")
    zoomed = picture_of(page, "#tsne canvas")
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert picture_of(page, "#tsne canvas") == zoomed != whole

    far = centres[0].idxmax()
    drawn = watch_canvas(page)(
        lambda: page.click(f"#theme-list [data-key='theme {far}']")
    )
    assert len(drawn["fill"]) >= 0.7 * n_selected(page) and "zoom" in page.url
    page.go_back()
    assert picture_of(page, "#tsne canvas") == zoomed


def test_a_name_on_the_map_is_on_its_own_points(open_page):
    rng = np.random.default_rng(0)
    # Theme 0 is a ring, and has a dense spot of its own under the denser theme 1.
    ring = np.exp(2j * np.pi * rng.random(120))
    spots = [0.02 * rng.normal(size=(n, 2)) @ [1, 1j] for n in (30, 150)]
    points = np.concatenate([ring, *spots])
    X, labels = np.c_[points.real, points.imag], np.repeat([0, 1], 150)
    model = KNeighborsClassifier(1).fit(X, labels)
    view = DocumentMap.from_estimator(model, X, names=["Ring", "Spot"], perplexity=20)
    page = open_page(view, "view=map")
    drawn = watch_canvas(page)(
        lambda: page.click("#tsne [aria-label='Reset the zoom']")
    )
    dots = pd.DataFrame(drawn["fill"])
    colors = {one["name"]: one["color"] for one in content_of(view)["themes"]}
    assert len(drawn["fillText"]) == 2
    for label in drawn["fillText"]:
        name, x, y = label["given"]
        under = dots[(abs(dots.x - x) < label["width"] / 2) & (abs(dots.y - y) < 8)]
        assert (under["color"] == colors[name]).mean() > 0.5


def test_an_address_that_makes_no_sense_opens_all(open_page, view):
    nonsense = ["theme", "parent", "region", "sort", "view", "doc", "time"]
    nonsense += ["rank", "rows", "unit", "since", "tone", "group", "zoom.tsne"]
    page = open_page(view, urlencode(dict.fromkeys(nonsense, "constructor")))
    assert n_selected(page) == 3100 and len(ranking_of(page)) == 20
    page.goto(f"{page.url.split('#')[0]}#has.ticket=T77x")
    page.wait_for_selector("#status:has-text('1 of 3,100 texts')")


def test_past_the_limit_the_page_and_the_files_name_say_so(open_page, monkeypatch):
    monkeypatch.setattr(_content, "MAX_DOCUMENTS", 40)
    with pytest.warns(UserWarning, match="holds 40 documents.*sample of the 50"):
        page = open_page(page_of(range(50)), "view=texts")
    assert "a sample of 40 of 50 texts" in page.text_content("#limits")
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
        metadata=dict.fromkeys([*HOSTILE, "=B2"], words[::-1])
        | {"<img>": np.resize(HOSTILE, len(words))},
        title=words[0],
        perplexity=5,
    )
    page = open_page(view, "sort=row&rank=size&rows=30", is_phone=True)
    themes = downloaded_themes(page)
    assert not overflowing(page)
    for selector in (".ranking .name", ".ranking q"):
        assert texts_of(page, selector) == words
    page.tap(".ranking .name")
    assert texts_of(page, "#page figcaption") == ["<img>"] and not overflowing(page)
    assert sorted(texts_of(page, ".breakdown tbody th")) == sorted(HOSTILE)
    page.tap("#tabs >> text=Map")
    page.tap("#clear")
    page.tap("#more")
    page.tap("#show-filters")
    assert page.title() == words[0]
    assert sorted(texts_of(page, "#themes .name")) == sorted(words)
    for selector in (".entry .title", ".entry .text"):
        assert texts_of(page, selector) == words
    assert texts_of(page, "legend")[:6] == HOSTILE
    assert page.locator("img").count() == 0 and not overflowing(page)
    csv = downloaded(page)[1]
    guarded = [f"'{word}" if word in [*formulas, "@x{0}"] else word for word in words]
    guarded[-2] = "a,b\nc"
    for name in ("Theme name", "Title", "Text"):
        assert csv[name].tolist() == guarded
    assert themes["Theme name"].tolist() == themes["Quotation"].tolist() == guarded
    assert csv["'=B2"].tolist() == guarded[::-1]


def test_two_pages_live_side_by_side_in_a_notebook(open_page):
    views = [page_of(["tea", "bus"]), page_of(["\udc80"], show_text=False)]
    page = open_page("<!DOCTYPE html>" + "".join(one._repr_html_() for one in views))
    first, second = page.main_frame.child_frames
    first.fill("#search", "bus")
    for frame in first, second:
        frame.click("#tabs >> text=Texts")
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
    with (page := open_page(view, "sort=row&view=texts")).expect_download() as download:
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
    page = open_page(
        DocumentMap.from_estimator(model, texts, perplexity=5), "view=texts"
    )
    with page.expect_download() as download:
        page.click("#download")
    sheet = pd.read_csv(download.value.path())
    again = ThemeModel.from_labels(
        sheet["Text"], sheet["Theme name"], encoder=Summing()
    )
    assert again.themes_["name"].tolist() == model.themes_["name"].tolist()
    assert again.predict(texts).tolist() == model.labels_.tolist()


def test_fast_typing_changes_the_address_less_often_than_safari_allows(open_page):
    page = open_page(page_of(["tea", "bus"]), "view=texts")
    # Timers run on a clock of the test's, with a key every 20 ms for 40 seconds.
    times = page.evaluate(
        """() => {
        const [times, timers, search] = [[], [], document.getElementById("search")];
        let now = 0;
        history.pushState = history.replaceState =
            (_, __, address) => times.push([now, address]);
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
