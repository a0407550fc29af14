from copy import deepcopy
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sktextsem import (
    GSDMM,
    CodebookClassifier,
    CollapsedGibbsLDA,
    DeepFeatureClusterer,
    TCREExplainer,
    ThemeModel,
)
from sktextsem.datasets import make_topic_corpus
from sktextsem.inspection import match_topics, topic_stability
from sktextsem.inspection._stability import _PrecomputedEncoder
from tests.themes.corpora import SUBJECTS, Summing, messages, theme_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def test_the_matching_is_the_best_of_all():
    rng = np.random.default_rng(0)
    first, second = rng.dirichlet(np.ones(6), 4), rng.dirichlet(np.ones(6), 5)
    distances = cdist(first, second, "jensenshannon")
    best = min(permutations(range(5), 4), key=lambda p: distances[range(4), p].sum())
    table = match_topics(first, second)
    assert tuple(table["other_theme"]) == best
    assert_allclose(table["distance"], distances[range(4), best])
    assert len(match_topics(second, first)) == 4


def test_vocabularies_are_joined_by_word():
    first = pd.DataFrame([[3, 1, 0], [0, 0, 1]], columns=["tea", "milk", "bus"])
    second = pd.DataFrame(
        [[2, 1, 0, 0], [0, 0, 1, 3]], columns=["bus", "fare", "milk", "tea"]
    )
    table = match_topics(first, second)
    assert table["other_theme"].tolist() == [1, 0]
    assert table["distance"][0] == 0
    assert table["overlap"].tolist() == [1, 0.5]
    assert table["other_words"].tolist() == [["tea", "milk"], ["bus", "fare"]]
    with pytest.raises(ValueError, match="3 and 4 words"):
        match_topics(first.to_numpy(), second)


def test_pipelines_fitted_on_other_texts(topics, planted):
    other = clone(topics).fit(["aardvark", *planted.texts[::-2]])
    table = match_topics(topics, other, n_words=1)
    assert table["words"].tolist() == table["other_words"].tolist()


def test_a_components_sign_means_nothing():
    model = PCA(3).fit(np.random.default_rng(0).normal(size=(30, 8)))
    flipped = deepcopy(model)
    flipped.components_ = -model.components_[::-1]
    table = match_topics(model, flipped, n_words=3)
    assert table["other_theme"].tolist() == [2, 1, 0]
    assert_allclose(table[["distance", "overlap"]], [[0, 1]] * 3, atol=1e-12)


def test_planted_topics_are_stable_and_surplus_ones_are_not():
    corpus = make_topic_corpus(100, 120, 3, document_length=60, random_state=0)
    tables = {}
    for n_topics in 3, 9:
        model = CollapsedGibbsLDA(
            n_topics,
            doc_topic_prior=0.3,
            topic_word_prior=0.05,
            max_iter=150,
            random_state=0,
        ).fit(corpus.data)
        before = model.components_.copy()
        tables[n_topics] = topic_stability(
            model, corpus.data, n_seeds=3, random_state=0
        )
        assert_array_equal(model.components_, before)
        if n_topics == 3:
            assert match_topics(corpus.topic_word, model)["distance"].max() < 0.15
    assert 0 < tables[3]["max_distance"].max() < 0.1 < tables[9]["distance"].median()
    assert tables[3]["overlap"].min() > 0.85 > tables[9]["overlap"].median()


def test_a_seed_fixes_stability(topics, planted):
    first = topic_stability(topics, iter(planted.texts), n_seeds=2, random_state=0)
    with parallel_config("threading"):
        again = topic_stability(
            topics, planted.texts, n_seeds=2, random_state=0, n_jobs=2
        )
    assert_frame_equal(first, again)
    assert sorted(words[0] for words in first["words"]) == ["bus", "ink", "tea"]


def test_a_topic_without_a_partner_gets_the_worst_scores(topics, planted):
    counts = topics[0].transform(planted.texts)
    model = GSDMM(3, random_state=0).fit(counts).set_params(max_clusters=1)
    table = topic_stability(model, counts, n_seeds=1)
    assert np.isclose(table["distance"], np.sqrt(np.log(2))).sum() == 2
    assert (table["overlap"] == 0).sum() == 2


def test_stability_is_not_for_classifiers():
    with pytest.raises(ValueError, match="got LogisticRegression"):
        topic_stability(LogisticRegression().fit(np.eye(2), [0, 1]), np.eye(2))


def test_refits_leave_the_models_checkpoint_alone(topics, planted, tmp_path):
    path = tmp_path / "chain"
    model = clone(topics).set_params(collapsedgibbslda__checkpoint=path)
    model.fit(planted.texts)
    saved = path.read_bytes()
    assert len(topic_stability(model, planted.texts, n_seeds=1)) == 3
    assert path.read_bytes() == saved


BLOBS, _ = make_blobs(90, centers=9 * np.eye(3), random_state=0)


def test_clusterers_are_paired_by_their_documents():
    first = AgglomerativeClustering(4).fit(BLOBS)
    second = DBSCAN(1.2, min_samples=4).fit(BLOBS)
    assert -1 in second.labels_
    is_in = [
        model.labels_ == np.arange(model.labels_.max() + 1)[:, None]
        for model in (second, first)
    ]
    distances = cdist(*is_in, "jaccard")
    rows = range(len(distances))
    best = min(
        permutations(range(4), len(rows)), key=lambda p: distances[rows, p].sum()
    )
    table = match_topics(second, first)
    assert tuple(table["other_theme"]) == best
    assert_allclose(table["distance"], distances[rows, best])
    assert_frame_equal(match_topics(second, first, X=BLOBS), table)


def test_clusterers_of_other_documents():
    first = DeepFeatureClusterer(3, random_state=0).fit(BLOBS[:45])
    for rows in slice(45, None), slice(50, None):
        second = DeepFeatureClusterer(3, random_state=1).fit(BLOBS[rows])
        pairs = set(zip(first.predict(BLOBS), second.predict(BLOBS)))
        for X in None, BLOBS:
            table = match_topics(first, second, X=X)
            assert set(zip(table["theme"], table["other_theme"])) == pairs
            assert table["distance"].max() < 0.01
    with pytest.raises(ValueError, match=r"45 and 90 documents.*X="):
        match_topics(first, AgglomerativeClustering(3).fit(BLOBS))
    with pytest.warns(UserWarning, match="chance"):
        match_topics(first, AgglomerativeClustering(3).fit(BLOBS[45:]))


def test_a_topic_model_is_paired_with_a_clusterer_on_documents(topics, planted):
    encoder = make_pipeline(TfidfVectorizer(), TruncatedSVD(3, random_state=0))
    other = DeepFeatureClusterer(3, encoder=encoder, random_state=0).fit(planted.texts)
    with pytest.raises(ValueError, match="Pass X="):
        match_topics(topics, other)
    table = match_topics(topics, other, X=iter(planted.texts), n_words=6)
    assert table["distance"].tolist() == [0, 0, 0]
    for words, others in zip(table["words"], table["other_words"]):
        assert words[0] in others


@pytest.mark.parametrize(
    "make",
    [
        lambda n: DeepFeatureClusterer(n, clusterer="kmeans", random_state=0),
        lambda n: DeepFeatureClusterer(clusterer=KMeans(n, random_state=0)),
        lambda n: DeepFeatureClusterer(clusterer=AgglomerativeClustering(n)),
        AgglomerativeClustering,
    ],
)
def test_planted_clusters_are_stable_and_surplus_ones_are_not(make):
    right, surplus = (
        topic_stability(make(n).fit(BLOBS), BLOBS, n_seeds=3, random_state=0)
        for n in (3, 12)
    )
    assert right.to_numpy().tolist() == [[0, 0, 1]] * 3
    assert surplus["max_distance"].max() > 0.25


def test_stability_under_precomputed_distances():
    distances = cdist(BLOBS, BLOBS)
    model = AgglomerativeClustering(3, metric="precomputed", linkage="average")
    assert topic_stability(model.fit(distances), distances)["overlap"].min() == 1


def test_refits_of_an_explainers_clusterer_encode_nothing_again(planted):
    texts, seen = ["", *planted.texts], []
    vectorizer = TfidfVectorizer().fit(texts)

    def encode(texts):
        seen.extend(texts)
        return vectorizer.transform(texts).toarray()

    clusterer = DeepFeatureClusterer(3, encoder=FunctionTransformer(encode))
    model = TCREExplainer(clusterer=clusterer, random_state=0).fit(texts)
    seen.clear()
    table = topic_stability(model, texts, n_seeds=2, random_state=0)
    assert table["overlap"].tolist() == [1, 1, 1]
    assert table["words"].to_dict() == model.indication_words_
    assert len(seen) <= len(planted.texts)


@pytest.mark.parametrize("step", [1, 2], ids=["all texts", "half of them"])
@pytest.mark.parametrize("is_explained", [False, True])
def test_texts_that_need_cleaning_are_as_stable_as_clean_ones(step, is_explained):
    texts = [text.replace(" .", "") for text in messages([0, 2, 4, 8])[0]]
    messy = list(texts)
    messy[::step] = [f"<p>{text}</p>" for text in texts[::step]]
    model = TCREExplainer(clusterer=theme_model()) if is_explained else theme_model()
    expected, table = (
        topic_stability(clone(model).fit(X), X, n_seeds=2, random_state=0)
        for X in (texts, messy)
    )
    assert table["overlap"].tolist() == expected["overlap"].tolist() == [1] * 4


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("texts", [["ink", "tea", "bus", "pen"], ["ink"], ["bus"]])
def test_a_refit_gets_the_real_features_of_known_and_new_texts(texts, is_sparse):
    words = ["tea", "bus", "ink", "pen"]
    encoder = (TfidfVectorizer() if is_sparse else Summing()).fit(words)
    found = _PrecomputedEncoder().precompute(encoder, words[:2]).transform(texts)
    assert abs(found - encoder.transform(texts)).sum() == 0


def reviews():
    """Make texts with a passage on each of two subjects, and list those subjects."""
    pairs = np.tile(list(permutations([0, 2, 4, 8], 2)), (5, 1))
    sentences = [
        text.replace(" .", "").capitalize() + "."
        for text in messages(pairs.ravel(), 1)[0]
    ]
    texts = [" ".join(pair) for pair in zip(sentences[::2], sentences[1::2])]
    return texts, pairs


@pytest.mark.parametrize("level", ["theme", "parent"])
def test_themes_of_passages_are_stable(level):
    texts, _ = reviews()
    model = theme_model(unit="passage", n_themes=4, n_parents=4).fit(texts)
    table = topic_stability(model, texts, n_seeds=2, random_state=0, level=level)
    assert table["overlap"].tolist() == [1] * 4


def test_a_document_is_matched_under_each_of_its_themes():
    texts, pairs = reviews()
    model = theme_model(unit="passage", n_themes=4).fit(texts)
    by_first_subject = ThemeModel.from_labels(texts, pairs[:, 0], encoder=Summing())
    table = match_topics(model, by_first_subject, X=texts)
    assert table["distance"].tolist() == [0.5] * 4  # it is first in half of its texts


def test_stability_is_not_for_a_codebook():
    texts, _ = messages([0, 2])
    model = CodebookClassifier([SUBJECTS[0], SUBJECTS[2]], encoder=Summing()).fit(texts)
    with pytest.raises(ValueError, match="got CodebookClassifier"):
        topic_stability(model, texts)
