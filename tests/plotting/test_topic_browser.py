import json
import re

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from sktextsem.inspection import top_documents
from sktextsem.plotting import TopicBrowser, to_ldavis

from .cases import AWKWARD, HOSTILE, FixedTopics, model_over, planted

DEGENERATE = {
    "ten identical": np.tile([0.5, 0.3, 0.2], (10, 1)),
    "one": [[0.5, 0.3, 0.2]],
    "exact zeros": [[1, 0, 0], [0.5, 0.5, 0]],
    "an empty topic": [[0.5, 0.3, 0.2], [0, 0, 0]],
}


def content_of(view):
    (text,) = re.findall(r'<script id="content"[^>]*>(.*?)</script>', view.to_html())
    return json.loads(text, parse_constant=pytest.fail)


def words_on(page):
    return page.locator(".term .word").all_text_contents()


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
    assert len(content_of(view)["themes"]) == len(DEGENERATE[case])
    json.dumps(to_ldavis(model, texts), allow_nan=False)


def test_similar_topics_are_near_and_area_follows_tokens():
    topics = [[5, 4, 0, 0], [0, 0, 4, 5], [4, 5, 0, 0], [0, 0, 5, 4]]
    model = model_over(list("abcd"), topics)
    circles = TopicBrowser.from_estimator(model, ["a|b|a|b|a|b", "c|d"]).topics_
    apart = squareform(pdist(circles[["x", "y"]])) + np.eye(4)
    assert apart.argmin(axis=1).tolist() == [2, 3, 0, 1]
    np.testing.assert_allclose(circles["share"], [3 / 8, 1 / 8, 3 / 8, 1 / 8])
    assert np.ptp(circles["radius"] ** 2 / circles["share"]) < 1e-12


def test_text_can_be_left_out():
    model, texts, _ = planted()
    texts = [f"{text}|confidential" for text in texts]
    assert "confidential" in TopicBrowser.from_estimator(model, texts).to_html()
    view = TopicBrowser.from_estimator(model, texts, show_text=False)
    assert "confidential" not in view.to_html()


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
        page.select_option("#topic", str(topic))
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


def test_topics_keep_their_numbers_and_show_their_documents(open_page):
    model, texts, _ = planted()
    texts += texts[2::3]  # the last topic is the largest, which LDAvis would call 1
    titles = [f"title {row}" for row in range(len(texts))]
    view = TopicBrowser.from_estimator(model, texts, titles=titles, names={2: "Mine"})
    page = open_page(view)
    page.locator("#map g").nth(2).click()
    assert page.text_content("#heading").startswith("Topic 2: Mine")
    expected = top_documents(model, texts, 10, titles=titles).query("theme == 2")
    assert page.locator("td .title").all_text_contents() == expected["title"].tolist()
    page.click("#next")
    assert page.input_value("#topic") == "" and page.is_disabled("#relevance")


def test_pointing_at_a_term_shows_its_spread(open_page):
    model = model_over(
        ["tea", "bus", "ink"], [[0.75, 0.25, 0], [0.25, 0.75, 0], [0, 0, 1]]
    )
    page = open_page(TopicBrowser.from_estimator(model, ["tea|bus", "ink|ink"]))
    assert words_on(page)[0] == "ink"  # the word that best tells its topic
    page.locator(".term", has_text="tea").hover()
    radii = page.eval_on_selector_all(
        ".disc", "all => all.map(c => +c.getAttribute('r'))"
    )
    np.testing.assert_allclose(
        np.square(radii) / np.square(radii).sum(), [0.75, 0.25, 0]
    )
    assert "75%" in page.text_content("#spread")


def test_hostile_words_appear_as_typed_in_a_narrow_window(open_page):
    words = [*HOSTILE, *AWKWARD]
    view = TopicBrowser.from_estimator(
        model_over(words, np.eye(len(words)) + 0.01),
        words,
        titles=words,
        names=words,
        metadata=dict.fromkeys(HOSTILE, words),
        title=" ".join(words),
    )
    page = open_page(view, width=360)
    assert page.title() == page.text_content("h1") == " ".join(words)
    assert sorted(words_on(page)) == sorted(words)
    for selector in ("td .title", "td .text", "td .name"):
        assert page.locator(selector).all_text_contents() == words
    assert page.locator("th").all_text_contents()[-6:] == HOSTILE
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_degenerate_topics_open_in_a_notebook(open_page):
    frames = [
        TopicBrowser.from_estimator(
            model_over(list("abc"), topics), ["a|b"]
        )._repr_html_()
        for topics in DEGENERATE.values()
    ]
    page = open_page("<!DOCTYPE html>" + "".join(frames))
    for frame, topics in zip(page.main_frame.child_frames, DEGENERATE.values()):
        frame.select_option("#topic", str(len(topics) - 1))
        assert frame.locator("#map g").count() == len(topics)
        assert "NaN" not in frame.inner_html("main")
