"""What a document map holds. `test_document_map_use.py` opens it in browsers."""

import pickle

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
from sktextsem.plotting import DocumentMap, _columns

from .cases import model_over, planted
from .pages import content_of, unpacked


def make(model, X, **options):
    return DocumentMap.from_estimator(
        model, X, **{"perplexity": 8, "random_state": 0, **options}
    )


def test_the_summary_covers_all_and_the_maps_open_with_a_sample():
    model, texts, _ = planted(n_documents=300)
    texts = ["", " ", "unknown", *texts]
    view = make(model, texts, max_documents=30)
    pd.testing.assert_frame_equal(view.summary_, summarize(model, texts))
    drawn = view.coordinates_
    assert drawn["theme"].value_counts().tolist() == [10, 10, 10]
    shares = model.transform([texts[row] for row in drawn.index])
    np.testing.assert_array_equal(drawn["theme"], shares.argmax(axis=1))
    assert "303 documents in 3 themes; 3 blank" in repr(view)
    content = content_of(pickle.loads(pickle.dumps(view)))
    assert (content["maxDrawn"], content["metric"]) == (30, "jensenshannon")
    assert sorted(content["documents"]["position"]) == list(range(303))
    assert sorted(content["documents"]["position"][:30]) == drawn.index.tolist()
    assert [len(layout["x"]) for layout in content["layouts"]] == [300] * 3
    series = pd.Series(texts, index=np.arange(303)[::-1])
    indexed = make(model, series, max_documents=30).coordinates_
    pd.testing.assert_frame_equal(indexed, drawn.set_axis(series.index[drawn.index]))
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
    assert all(theme["words"] for theme in content_of(view)["themes"][:-3])


def test_counts_need_no_vocabulary_and_pandas_output_changes_nothing():
    model, texts, _ = planted(n_documents=12)
    expected = make(model, texts).coordinates_
    counts = model[0].transform(texts).toarray()
    with config_context(transform_output="pandas"):
        view = make(model[-1], counts, titles=iter(texts))
    pd.testing.assert_frame_equal(view.coordinates_, expected, atol=1e-3)
    assert content_of(view)["documents"]["columns"][0]["levels"] == sorted(texts)
    assert content_of(view)["themes"][2]["name"] == "Theme 2"


def test_noise_is_drawn_in_grey():
    X = np.array([[0, 1], [0, 1.1], [5, 5], [5, 5.1], [9, 0]])
    view = make(DBSCAN(min_samples=2).fit(X), X)
    assert view.coordinates_["theme"].tolist() == [0, 0, 1, 1, -1]
    content = content_of(view)
    row = content["documents"]["position"].index(4)
    assert content["themes"][content["documents"]["theme"][row]]["color"] == "#b4b4b4"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("topics", [np.ones((10, 2)), [[1, 2]], np.eye(2)])
def test_degenerate_topics_get_real_coordinates(topics):
    view = make(model_over(["a", "b"], topics), ["a", "b", "a|b", "a|a|b", "a|b|b"])
    assert np.isfinite(view.coordinates_).all(axis=None)
    assert len(content_of(view)["documents"]["position"]) == 5


def test_text_can_be_left_out():
    model, texts, _ = planted(n_documents=12)
    texts = [f"confidential|{text}" for text in texts]
    assert "confidential" in unpacked(make(model, texts))
    view = make(model, texts, show_text=False)
    assert "confidential" not in view.to_html() + unpacked(view)
    assert content_of(view)["documents"]["columns"] == []


def test_the_longest_texts_are_cut_to_the_budget_with_a_warning(monkeypatch):
    monkeypatch.setattr(_columns, "MAX_CHARACTERS", 1000)
    texts = ["a|" + "猫" * 900, "b|" + "x" * 600, "b|short", "b|short"]
    with pytest.warns(UserWarning, match="The 2 longest are cut at 496"):
        view = make(model_over(["a", "b"], np.eye(2)), texts)
    (column,) = content_of(view)["documents"]["columns"]
    assert sorted(map(len, column["levels"])) == [7, 496, 496]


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


def test_a_large_corpus_needs_no_table_of_all_distances(run_capped):
    pytest.importorskip("matplotlib")
    run_capped(
        """
        import numpy as np, pytest
        from sklearn.cluster import KMeans
        from sktextsem.plotting import DocumentMap, ProjectionDisplay, _layout

        _layout.MAX_SAMPLE_SIZE = 60
        X = np.random.default_rng(0).random((60_000, 2))
        model = KMeans(2).fit(X[:9])
        page = DocumentMap.from_estimator(model, X, max_documents=10**6, perplexity=9)
        assert len(page.coordinates_) == 60_000
        with pytest.raises(ValueError, match="at most 10,000 documents; got 60,000"):
            ProjectionDisplay.from_features(X, max_documents=10**6)
        """
    )
