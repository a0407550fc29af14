import csv
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from sktextsem import DeepFeatureClusterer, TCREExplainer
from sktextsem.inspection import summarize
from sktextsem.plotting import DocumentMap

from .cases import AWKWARD, HOSTILE, model_over, planted

pytest.importorskip("bokeh")

SELECTED = """Bokeh.documents[0].roots()
    .map(plot => [...plot.renderers[0].data_source.selected.indices])
    .map(rows => rows.sort((a, b) => a - b))"""
PIXELS = """method => {
    const view = Bokeh.index.get_one(Bokeh.documents[0].get_model_by_name(method));
    const {left, top} = view.el.getBoundingClientRect();
    const data = view.model.renderers[0].data_source.data;
    return [...data[method + "_x"]].map((x, i) => [
        left + view.frame.x_scale.compute(x),
        top + view.frame.y_scale.compute(data[method + "_y"][i]),
    ]);
}"""


def make(model, X, **options):
    return DocumentMap.from_estimator(
        model, X, **{"perplexity": 8, "random_state": 0, **options}
    )


def content_of(view):
    (text,) = re.findall(r'<script id="content"[^>]*>(.*?)</script>', view.to_html())
    return json.loads(text, parse_constant=pytest.fail)


def listed_rows(page):
    return sorted(map(int, page.locator("td:first-child").all_text_contents()))


def drag(page, corners):
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    page.wait_for_selector("#clear:enabled")


@pytest.fixture(scope="module")
def corpus():
    model, texts, truth = planted()
    texts[4] += "|Crème brûlée (50%)"
    titles = [f"title {row}" for row in range(len(texts))]
    metadata = pd.DataFrame({"queue": np.where(np.arange(90) < 6, "=urgent", "normal")})
    return make(model, texts, titles=titles, metadata=metadata), texts, truth


def test_the_summary_covers_all_and_the_maps_a_stated_sample():
    model, texts, _ = planted(n_documents=300)
    texts = ["", " ", "unknown", *texts]
    view = make(model, pd.Series(texts, index=np.arange(303)[::-1]), max_documents=30)
    pd.testing.assert_frame_equal(view.summary_, summarize(model, texts))
    drawn = view.coordinates_
    assert drawn["theme"].value_counts().tolist() == [10, 10, 10]
    shares = model.transform([texts[row] for row in drawn.index])
    np.testing.assert_array_equal(drawn["theme"], shares.argmax(axis=1))
    assert "303 documents in 3 themes; 3 blank" in repr(view)
    content = content_of(pickle.loads(pickle.dumps(view)))
    assert (content["sampledFrom"], content["metric"]) == (300, "jensenshannon")
    again = make(model, iter(texts), max_documents=30)
    pd.testing.assert_frame_equal(drawn, again.coordinates_)


@pytest.mark.parametrize("kind", ["kmeans", "deep", "explained", "labels"])
def test_any_clustering_is_mapped_under_its_own_labels(kind):
    _, texts, truth = planted(n_documents=45)
    texts, truth = [*texts, ""], [*np.take(["x", "<y>", "z"], truth), "x"]
    encoder = make_pipeline(TfidfVectorizer(), TruncatedSVD(5, random_state=0))
    deep = DeepFeatureClusterer(3, encoder=encoder, clusterer="kmeans", random_state=0)
    model = {
        "kmeans": make_pipeline(TfidfVectorizer(), KMeans(3, random_state=0)),
        "deep": deep,
        "explained": TCREExplainer(clusterer=deep),
        "labels": TCREExplainer(),
    }[kind].fit(texts, truth)
    view = make(model, texts)
    assert view.coordinates_["theme"].tolist() == list(model.predict(texts[:-1]))
    assert all(theme["words"] for theme in content_of(view)["themes"][:-1])


def test_counts_need_no_vocabulary_and_pandas_output_changes_nothing():
    model, texts, _ = planted(n_documents=12)
    expected = make(model, texts).coordinates_
    counts = model[0].transform(texts).toarray()
    with config_context(transform_output="pandas"):
        view = make(model[-1], counts, titles=iter(texts))
    pd.testing.assert_frame_equal(view.coordinates_, expected, atol=1e-3)
    assert content_of(view)["themes"][0]["example"] in texts


def test_noise_is_drawn_in_grey():
    X = np.array([[0, 1], [0, 1.1], [5, 5], [5, 5.1], [9, 0]])
    view = make(DBSCAN(min_samples=2).fit(X), X)
    assert view.coordinates_["theme"].tolist() == [0, 0, 1, 1, -1]
    content = content_of(view)
    assert content["themes"][content["documents"]["theme"][-1]]["color"] == "#b4b4b4"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("topics", [np.ones((10, 2)), [[1, 2]], np.eye(2)])
def test_degenerate_topics_get_real_coordinates(topics):
    view = make(model_over(["a", "b"], topics), ["a", "b", "a|b", "a|a|b", "a|b|b"])
    assert np.isfinite(view.coordinates_).all(axis=None)
    assert len(content_of(view)["documents"]["position"]) == 5


def test_text_can_be_left_out():
    model, texts, _ = planted(n_documents=12)
    texts = [f"confidential|{text}" for text in texts]
    assert "confidential" in make(model, texts).to_html()
    assert "confidential" not in make(model, texts, show_text=False).to_html()


def test_long_cells_are_cut_to_keep_the_file_under_ten_megabytes(tmp_path):
    texts = ["a|" + "猫<" * 8000] * 300 + ["b|short"]
    view = make(model_over(["a", "b"], np.eye(2)), texts, metadata={"copy": texts})
    view.save(tmp_path / "page.html")
    assert 5e6 < (tmp_path / "page.html").stat().st_size < 10e6
    documents = content_of(view)["documents"]
    cells = documents["columns"][0]["cells"]
    assert (len(cells[0]), cells[-1]) == (documents["cutAt"], "b|short")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"titles": ["a"]}, "titles has 1 values for 6 documents"),
        ({"metadata": {"year": [1, 2]}}, "year has 2 values for 6 documents"),
        ({"names": ["a"]}, "names has 1 entries for 3 ids"),
        ({"perplexity": 0}, "perplexity must be a positive number or 'auto'"),
        ({"max_documents": 0}, "max_documents must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        make(*planted(n_documents=6)[:2], **options)


def test_only_blank_documents_are_refused():
    with pytest.raises(ValueError, match="nothing to draw"):
        make(planted()[0], ["", "unknown"])


def test_too_many_documents_are_refused_before_the_distances(run_capped):
    run_capped(
        """
        import numpy as np, pytest
        from sklearn.cluster import KMeans
        from sktextsem.plotting import DocumentMap, ProjectionDisplay

        X = np.random.default_rng(0).random((60_000, 2))
        with pytest.raises(ValueError, match="at most 10,000 documents; got 60,000"):
            DocumentMap.from_estimator(KMeans(2).fit(X[:9]), X, max_documents=10**6)
        with pytest.raises(ValueError, match="at most 10,000 documents; got 60,000"):
            ProjectionDisplay.from_features(X, max_documents=10**6)
        """
    )


@pytest.mark.parametrize(("method", "tool"), [("tsne", "lasso"), ("pca", "box")])
def test_a_selection_in_one_map_reaches_all_and_the_table(
    open_page, corpus, method, tool
):
    view, _, truth = corpus
    page = open_page(view)
    pixels = np.array(page.evaluate(PIXELS, method))
    (left, top), (right, bottom) = np.percentile(pixels[truth == 1], [0, 100], axis=0)
    left, top, right, bottom = left - 8, top - 8, right + 8, bottom + 8
    if tool == "box":
        page.locator(f"#{method} .bk-tool-icon-box-select").click()
        drag(page, [(left, top), (right, bottom)])
    else:
        drag(
            page,
            [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)],
        )

    is_inside = ((pixels > (left, top)) & (pixels < (right, bottom))).all(axis=1)
    expected = np.flatnonzero(is_inside).tolist()
    assert 30 <= len(expected) < 40
    assert page.evaluate(SELECTED) == [expected] * 3
    assert listed_rows(page) == expected
    assert page.text_content("#status") == f"{len(expected)} of 90 documents"
    page.click("#clear")
    assert page.evaluate(SELECTED) == [[]] * 3


def test_search_and_themes_select_and_the_selection_downloads(open_page, corpus):
    view, texts, _ = corpus
    page = open_page(view)
    page.click("#more")
    assert listed_rows(page) == list(range(90))
    for query, rows in [("CREME (50%)", [4]), ('"title 88"', [88]), ("absent", [])]:
        page.fill("#search", query)
        assert listed_rows(page) == rows
        assert page.input_value("#search") == query
    page.fill("#search", "urgent")
    page.locator("#themes button").nth(1).click()
    assert page.evaluate(SELECTED) == [[1, 4]] * 3
    assert page.locator("mark").all_text_contents() == ["urgent"] * 2

    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        table = {int(row["Row"]): row for row in csv.DictReader(file)}
    assert {row: cells["Text"] for row, cells in table.items()} == {
        1: texts[1],
        4: texts[4],
    }
    assert table[1]["queue"] == "'=urgent"


def test_points_follow_shares_and_the_page_reports_its_quality(open_page):
    model, texts, _ = planted()
    view = make(model, texts, max_documents=30)
    page = open_page(view)
    assert "sample: 30 of 90 documents" in page.text_content("#sample")
    for method, quality in view.trustworthiness_.items():
        assert f"{quality:.3f}" in page.text_content(f"#{method} figcaption")
    assert "perplexity 8" in page.text_content("#tsne figcaption")
    sizes = page.evaluate(
        "[...Bokeh.documents[0].get_model_by_name('documents').data.size]"
    )
    weights = model.transform([texts[row] for row in view.coordinates_.index])
    areas = np.square(sizes) / (weights.max(axis=1) / weights.sum(axis=1))
    # A circle, a square and an equilateral triangle, each as wide as its size.
    areas *= np.take([np.pi / 4, 1, np.sqrt(3) / 4], view.coordinates_["theme"])
    np.testing.assert_allclose(areas, areas[0], rtol=0.02)
    boxes = [page.locator(f"#{name}").bounding_box() for name in view.trustworthiness_]
    assert len({box["y"] for box in boxes}) == 1


def test_hostile_words_appear_as_typed_in_a_narrow_window(open_page):
    words = [*HOSTILE, *AWKWARD]
    model = model_over(words, np.eye(len(words)) + 0.01)
    metadata = dict.fromkeys(HOSTILE, words)
    view = make(
        model, words, titles=words, names=words, metadata=metadata, title=words[0]
    )
    page = open_page(view, width=360)
    assert page.title() == words[0]
    for selector in ("#themes .name", "#themes .example", "td .title", "td .text"):
        assert page.locator(selector).all_text_contents() == words
    assert page.locator("th").all_text_contents()[-6:] == HOSTILE
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.locator("#tsne").scroll_into_view_if_needed()
    for word, pixel in zip(HOSTILE, page.evaluate(PIXELS, "tsne")):
        page.mouse.move(*pixel)
        page.locator("#tooltip .title").get_by_text(word, exact=True).wait_for()
        assert f"a&b: {word}" in page.text_content("#tooltip")
    assert page.locator("img").count() == 0


def test_two_pages_live_side_by_side_in_a_notebook(open_page, corpus):
    one_document = make(model_over(["a"], [[1]]), ["a|\udc80"])
    page = open_page(
        "<!DOCTYPE html>" + corpus[0]._repr_html_() + one_document._repr_html_()
    )
    first, second = page.main_frame.child_frames
    first.fill("#search", "urgent")
    assert first.evaluate(SELECTED) == [list(range(6))] * 3
    assert second.evaluate(SELECTED) == [[]] * 3
    first.wait_for_function("innerHeight === document.body.offsetHeight + 1")
