import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import make_pipeline

from sktextsem import CollapsedGibbsLDA, ThemeModel, WordCounter
from sktextsem.datasets import fetch_nips
from sktextsem.inspection import summarize, top_documents
from sktextsem.plotting import TopicBrowser, to_ldavis

from .cases import AWKWARD, HOSTILE, FixedTopics, model_over, planted
from .pages import (
    content_of,
    focused,
    listed_rows,
    overflowing,
    picture_of,
    pixels_of,
    printed,
    tab_to,
    texts_of,
    unpacked,
    watch_canvas,
)

DEGENERATE = {
    "ten identical": np.tile([0.5, 0.3, 0.2], (10, 1)),
    "one": [[0.5, 0.3, 0.2]],
    "exact zeros": [[1, 0, 0], [0.5, 0.5, 0]],
    "an empty topic": [[0.5, 0.3, 0.2], [0, 0, 0]],
}


def topics_of(view):
    return [one for one in content_of(view)["themes"] if "isRest" not in one]


def words_on(page):
    return texts_of(page, ".term .word")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_topics_get_real_circles_that_do_not_overlap(case):
    model, texts = model_over(["a", "b", "c"], DEGENERATE[case]), ["a|b", "a|c|c", ""]
    view = TopicBrowser.from_estimator(model, texts)
    centres, radii = (
        view.topics_[["x", "y"]].to_numpy(),
        view.topics_["radius"].to_numpy(),
    )
    assert (np.abs(centres - 0.5) + radii[:, None] <= 0.5).all()
    assert (pdist(centres) >= squareform(radii[:, None] + radii, checks=False)).all()
    assert len(topics_of(view)) == len(DEGENERATE[case])
    json.dumps(to_ldavis(model, texts), allow_nan=False)


def test_similar_topics_are_near_and_area_follows_the_share():
    topics = [[5, 4, 0, 0], [0, 0, 4, 5], [4, 5, 0, 0], [0, 0, 5, 4]]
    model = model_over(list("abcd"), topics)
    circles = TopicBrowser.from_estimator(
        model, ["a|b", "b|a", "a|b", "c|d|c|d|c|d"]
    ).topics_
    apart = squareform(pdist(circles[["x", "y"]])) + np.eye(4)
    assert apart.argmin(axis=1).tolist() == [2, 3, 0, 1]
    np.testing.assert_allclose(circles["share"], [3 / 8, 1 / 8, 3 / 8, 1 / 8])
    assert np.ptp(circles["radius"] ** 2 / circles["share"]) < 1e-12


def test_text_can_be_left_out():
    model, texts, _ = planted()
    texts = [f"{text}|confidential" for text in texts]
    assert "confidential" in unpacked(TopicBrowser.from_estimator(model, texts))
    view = TopicBrowser.from_estimator(model, texts, show_text=False)
    assert "confidential" not in view.to_html() + unpacked(view)


def test_without_text_the_vocabulary_stays_out_too():
    model = model_over(["tea", "bus", "mildred"], [[9, 1, 0.1], [1, 9, 0.1]])
    for show_text in (True, False):
        view = TopicBrowser.from_estimator(
            model, ["tea|mildred", "bus"], n_words=1, show_text=show_text
        )
        assert ("mildred" in content_of(view)["terms"]["words"]) == show_text


def test_topics_that_lead_with_the_same_words_get_names_of_their_own():
    words = ["deep", "learning", "model", "image", "speech", "graph"]
    topics = [[9, 8, 7, 6, 0, 0], [9, 8, 7, 0, 6, 0], [8, 9, 7, 0, 0, 6]]
    view = TopicBrowser.from_estimator(model_over(words, topics), ["deep|image"])
    names = [topic["name"] for topic in topics_of(view)]
    assert len({frozenset(name.split(", ")) for name in names}) == 3


def test_a_theme_models_later_words_are_in_the_vocabulary():
    texts = ["green tea", "black tea", "tea", "night bus", "school bus", "bus"]
    encoder = make_pipeline(HashingVectorizer(n_features=999), TruncatedSVD(3))
    model = ThemeModel.from_labels(texts, list("aaabbb"), encoder=encoder, min_size=2)
    later = ["green tea. Kettle", "black tea. Kettle", "Kettle. Tea"]
    view = TopicBrowser.from_estimator(model.partial_fit(later), [*texts, *later])
    assert "kettle" in content_of(view)["terms"]["words"]
    assert [topic["name"] for topic in topics_of(view)] == ["a", "b"]


def test_bad_arguments_are_named():
    model, texts, _ = planted()
    for name, value in [
        ("relevance_weight", 2),
        ("show_text", "no"),
        ("titles", ["a"]),
    ]:
        with pytest.raises(ValueError, match=name):
            TopicBrowser.from_estimator(model, texts, **{name: value})
    with pytest.raises(ValueError, match="at most 1,000 topics; got 1,001"):
        TopicBrowser.from_estimator(model_over(["a"], np.ones((1001, 1))), ["a"])


def test_the_slider_ranks_terms_as_pyldavis_does(open_page):
    pyldavis = pytest.importorskip("pyLDAvis")
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(400, 0.4), 4) / np.arange(5, 405) ** 0.7
    topics /= topics.sum(axis=1, keepdims=True)
    counts = rng.poisson(200 * rng.dirichlet([0.2, 1, 0.5, 2], 50) @ topics)
    model, words = FixedTopics(topics).fit(), [f"w{i}" for i in range(400)]
    data = to_ldavis(model, counts, feature_names=words)
    prepared = pyldavis.prepare(**data, sort_topics=False, start_index=0, n_jobs=1)
    page = open_page(TopicBrowser.from_estimator(model, counts, feature_names=words))

    for topic in range(4):
        page.click(f"#topic-list [data-key='{topic}']")
        theirs = prepared.topic_info.query(f"Category == 'Topic{topic}'")
        theirs, orders = theirs.set_index("Term"), []
        for weight in (0, 0.23, 0.6, 1):
            page.fill("#relevance", str(weight))
            orders.append(tuple(words_on(page)))
            relevance = weight * theirs["logprob"] + (1 - weight) * theirs["loglift"]
            # pyLDAvis rounds to four places, so words that close may change places.
            ours = relevance[list(orders[-1])].to_numpy()
            np.testing.assert_allclose(ours, relevance.nlargest(30), atol=1e-4, rtol=0)
        assert len(set(orders)) == 4
        first = theirs.loc[orders[-1][0]]
        numbers = page.locator(".term .number").first.text_content()
        assert numbers == f"{first['Freq']:,.0f} of {first['Total']:,.0f}"


@pytest.fixture(scope="module")
def many():
    """Return a page of 200 topics; topic 7 has most of the word "rare"."""
    rng = np.random.default_rng(0)
    words = [*(f"w{i:03}" for i in range(600)), "rare", "café au lait"]
    topics = np.hstack([np.kron(np.eye(200), [9, 5, 3]), np.zeros((200, 2))])
    topics[:, :600] += 0.3 * (rng.random((200, 600)) < 0.08)
    topics[[7, 30, 90], 600], topics[5, 601] = [0.2, 0.15, 0.1], 0.01
    texts = [
        "|".join([words[3 * k]] * rng.integers(2, 9) + ["x " * 350 + str(copy)])
        for k in range(200)
        for copy in range(12)
    ]
    model = model_over(words, topics)
    for row in 84, 85, 86, 360:  # in three texts of topic 7, and one of topic 30
        texts[row] = f"rare|{texts[row]}"
    return TopicBrowser.from_estimator(model, texts), model, texts


def circles_of(page, view):
    centres, radii = view.topics_[["x", "y"]].values, view.topics_[["radius"]].values
    bounds = [(centres - radii).min(axis=0), (centres + radii).max(axis=0)]
    return pixels_of(page, "#map canvas", centres, bounds)


def test_topics_keep_their_numbers_and_show_their_documents(open_page):
    model, texts, _ = planted()
    texts += texts[2::3]  # the last topic is the largest, which LDAvis would call 1
    titles = [f"title {row}" for row in range(len(texts))]
    view = TopicBrowser.from_estimator(model, texts, titles=titles, names={2: "Mine"})
    page = open_page(view)
    assert texts_of(page, "#topic-list .id")[0] == "2"
    size = summarize(model, texts)["size"][2]
    assert texts_of(page, "#topic-list .detail")[0] == f"{size} texts"
    page.mouse.click(*circles_of(page, view)[2])
    assert page.text_content("#heading") == "2 Mine"
    expected = top_documents(model, texts, 10, titles=titles).query("theme == 2")
    assert texts_of(page, "#entries .title") == expected["title"].tolist()
    assert texts_of(page, ".top-words")[0] == ", ".join(words_on(page)[:6])
    page.click("#more")
    assert sorted(listed_rows(page)) == [
        r for r, k in enumerate(model.transform(texts).argmax(axis=1)) if k == 2
    ]
    page.click("#previous")
    assert page.is_hidden("#relevance") and "topic" not in page.url.split("#")[1]
    page.go_back()
    assert page.text_content("#heading") == "2 Mine"


def test_a_rare_word_leads_to_its_texts_and_only_their_topics(open_page, many):
    page = open_page(many[0])
    page.keyboard.press("/")
    page.keyboard.type("cafe")
    assert texts_of(page, "#found button") == ["café au lait"]
    page.fill("#search", "RAR")
    page.keyboard.press("Enter")

    # Topic 90 could produce the word too, but none of its texts has it.
    assert texts_of(page, "#topic-list .id") == ["7", "30"]
    assert texts_of(page, "#topic-list .detail") == ["3 texts", "1 text"]
    assert texts_of(page, "#topic-list .share") == ["75%", "25%"]
    assert sorted(listed_rows(page)) == [84, 85, 86, 360]
    assert texts_of(page, "mark") == ["rare"] * 4
    page.locator("#topic-list button").nth(1).click()
    page.reload()
    assert page.text_content("#heading .id") == "30" and listed_rows(page) == [360]
    assert texts_of(page, "#chips bdi")[1] == "Word: rare"


def test_without_texts_a_word_still_has_its_counts(open_page):
    model = model_over(["tea", "bus", "hot"], [[9, 0, 1], [0, 9, 1]])
    texts = [f"{word}|hot|{i}" for i, word in enumerate(["tea"] * 4 + ["bus"] * 3)]
    view = TopicBrowser.from_estimator(model, texts, show_text=False)
    assert content_of(view)["wordIndex"] is None
    page = open_page(view, "word=hot")
    assert texts_of(page, "#topic-list .detail") == ["4 texts", "3 texts"]
    page = open_page(view, "topic=0&q=tea")
    assert page.text_content("#status") == "Top texts"
    titles = ["Menu"] * 4 + ["Timetable"] * 3
    view = TopicBrowser.from_estimator(model, texts, titles=titles, show_text=False)
    assert open_page(view, "q=menu").text_content("#status") == "4 titles with “menu”"
    view = TopicBrowser.from_estimator(model, texts, n_documents=0)
    assert "tea|hot" not in unpacked(view)


def test_a_common_word_does_not_shrink_a_small_topics_bars(open_page):
    model = model_over(["the", "tea", "bus"], [[9, 0, 1], [1, 9, 0]])
    view = TopicBrowser.from_estimator(model, ["the|" * 900 + "bus"] * 9 + ["tea"])
    page = open_page(view, "topic=1")
    bars = page.locator(".bars span:last-child")
    longest = max(bar.bounding_box()["width"] for bar in bars.all())
    assert longest > page.locator(".bars").first.bounding_box()["width"] / 2


def test_the_search_finds_names_and_hyphenated_words(open_page):
    texts = ["a low-rank matrix", "low rank", "rank the low bids", "night bus"]
    topics = FixedTopics([[1, 0, 3, 3, 0, 3], [0, 3, 0, 0, 3, 0]])
    words = ["bids", "bus", "low", "matrix", "night", "rank"]
    model = make_pipeline(CountVectorizer(vocabulary=words), topics).fit(texts)
    page = open_page(
        TopicBrowser.from_estimator(model, texts, names=["Algebra", "Public transport"])
    )
    page.fill("#search", "low-rank")
    assert sorted(listed_rows(page)) == [0, 1]
    assert texts_of(page, "#found button") == ["low", "rank"]
    assert texts_of(page, "#topic-list .name, #topic-list .detail") == [
        "Algebra",
        "2 matching texts",
    ]
    page.fill("#search", "public transport")
    assert texts_of(page, "#topic-list .name") == ["Public transport"]
    page.keyboard.press("Enter")
    assert page.text_content("#heading .id") == "1" and listed_rows(page) == [3]


def test_a_click_on_a_name_opens_that_topic_and_the_map_follows(open_page, many):
    view = many[0]
    page = open_page(view)
    drawn_by, box = watch_canvas(page), page.locator("#map canvas").bounding_box()
    names = {topic["name"]: topic["id"] for topic in topics_of(view)}

    def labels_after(action):
        return [one for one in drawn_by(action)["fillText"] if one["given"][0] in names]

    labels = labels_after(lambda: page.click("[aria-label='Reset the zoom']"))
    for turn in range(1, 9):
        label = labels[turn]
        name, x, y = label["given"]
        x += 0.45 * label["width"] * (-1) ** turn
        labels = labels_after(
            lambda x=x, y=y: page.mouse.click(box["x"] + x, box["y"] + y)
        )
        assert page.text_content("#heading .id") == names[name]

    for _ in range(4):
        page.click("[aria-label='Zoom in']")
    for _ in range(3):
        lines = drawn_by(lambda: page.click("#next"))["fillText"]
        assert page.text_content("#heading .name").startswith(lines[0]["given"][0])
    zoomed = picture_of(page, "#map canvas")
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert "zoom" in page.url and picture_of(page, "#map canvas") == zoomed


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_topics_of_abstracts_are_not_named_by_debris(obtain):
    texts = obtain(fetch_nips, [1988, 1997, 2015]).data
    lda = CollapsedGibbsLDA(40, max_iter=100, random_state=0)
    model = make_pipeline(WordCounter(min_df=3), lda).fit(texts)
    names = [
        topic["name"] for topic in topics_of(TopicBrowser.from_estimator(model, texts))
    ]
    assert len(set(names)) == 40
    assert not {"method", "cid", "ity", "et al", "tion", "paper"} & set(names)


def test_a_word_can_be_cleared_after_its_bar_has_gone(open_page):
    model = model_over(["tea", "cup", "bus"], [[6, 1, 0], [5, 0, 4]])
    view = TopicBrowser.from_estimator(model, ["tea|cup", "bus"], n_words=1)
    page = open_page(view, "topic=0&relevance=0")
    plain = picture_of(page, "#map canvas")
    page.locator(".term").hover()
    assert picture_of(page, "#map canvas") != plain
    page.locator(".term").click()
    page.mouse.move(0, 0)
    tab_to(page, "relevance", "Shift+Tab")
    page.keyboard.press("End")
    assert words_on(page) == ["tea"] and texts_of(page, "#chips bdi")[1] == "Word: cup"
    page.keyboard.press("Escape")
    assert picture_of(page, "#map canvas") == plain
    assert page.url.split("#")[1] == "relevance=1&topic=0"


def test_keys_step_through_topics_whose_texts_start_at_the_top(open_page, many):
    page = open_page(many[0])
    order = (
        many[0].topics_["share"].round(5).sort_values(ascending=False, kind="stable")
    )
    tab_to(page, str(order.index[0]))
    page.keyboard.press("Enter")
    assert focused(page) == page.text_content("#heading .id") == str(order.index[0])
    page.locator("#entries .more").last.click()
    assert page.locator("#text-scroll").evaluate("list => list.scrollTop") > 0
    page.press("#next", "Enter")
    assert page.text_content("#heading .id") == str(order.index[1])
    assert page.locator("#text-scroll").evaluate("list => list.scrollTop") == 0


def test_a_phone_shows_one_pane_with_the_chosen_topic_in_view(open_page, many):
    page = open_page(many[0], "topic=150", is_phone=True)
    assert page.text_content("#heading .id") == "150"
    assert 0 < page.locator("#heading").bounding_box()["y"] < 300
    page.tap("#tabs >> text=Topics")
    for _ in range(3):
        page.tap("text=Show more topics")
    assert len(set(texts_of(page, "#topic-list .name"))) == 200
    assert not overflowing(page)
    page.tap("#topic-list [data-key='7']")
    assert page.text_content("#heading .id") == "7" and page.is_visible("#heading")
    assert page.evaluate("scrollY") == 0
    page.tap("#tabs >> text=Map")
    whole = picture_of(page, "#map canvas")
    page.tap("[aria-label='Zoom in']")
    assert picture_of(page, "#map canvas") != whole
    page.tap("[aria-label='Reset the zoom']")
    page.touchscreen.tap(*circles_of(page, many[0])[7])
    assert page.text_content("#heading .id") == "7" and page.is_visible("#heading")


def test_paper_has_the_map_and_every_topic(open_page, many):
    pages, colour = printed(open_page(many[0]))
    assert colour > 0.005
    assert all(topic["name"] in " ".join(pages) for topic in topics_of(many[0]))


def test_hostile_words_appear_as_typed_in_a_narrow_window(open_page):
    words = [*HOSTILE, *AWKWARD]
    view = TopicBrowser.from_estimator(
        model_over(words, np.eye(len(words)) + 0.01),
        words,
        titles=words,
        names=words,
        metadata=dict.fromkeys(HOSTILE, words[::-1]),
        title=" ".join(words),
    )
    page = open_page(view, is_phone=True)
    assert page.title() == page.text_content("h1") == " ".join(words)
    assert sorted(words_on(page)) == sorted(words)
    for selector in (".entry .title", ".entry .text", ".entry .name"):
        assert sorted(texts_of(page, selector)) == sorted(words)
    assert texts_of(page, ".fact bdi:first-child")[:6] == HOSTILE
    assert page.locator("img").count() == 0
    assert not overflowing(page)


def test_degenerate_topics_open_in_a_notebook(open_page):
    frames = [
        TopicBrowser.from_estimator(
            model_over(list("abc"), topics), ["a|b"]
        )._repr_html_()
        for topics in DEGENERATE.values()
    ]
    page = open_page("<!DOCTYPE html>" + "".join(frames))
    for frame, topics in zip(page.main_frame.child_frames, DEGENERATE.values()):
        frame.locator("#topic-list button").last.click()
        assert frame.locator("#topic-list button").count() == len(topics)
        assert frame.is_visible("#relevance")
        assert "NaN" not in frame.inner_html("main")
