import json

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.pipeline import make_pipeline

from sktextsem import GSDMM, CollapsedGibbsLDA, TCREExplainer, WordCounter
from sktextsem.plotting import TopicBrowser, to_ldavis

from .cases import model_over

TEXTS = ["green tea tea", "black tea", "", "night bus", "school bus bus"] * 4


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "topics",
    [
        CollapsedGibbsLDA(2, max_iter=50, random_state=0),
        GSDMM(4, random_state=0),
        LatentDirichletAllocation(2, random_state=0),
        NMF(2, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_pyldavis_accepts_any_topic_model(topics):
    pyldavis = pytest.importorskip("pyLDAvis")
    model = make_pipeline(WordCounter(), topics).fit(TEXTS)
    data = json.loads(json.dumps(to_ldavis(model, iter(TEXTS)), allow_nan=False))
    assert data["doc_lengths"] == [len(text.split()) for text in TEXTS]
    assert dict(zip(data["vocab"], data["term_frequency"]))["tea"] == 12
    weights = topics.components_
    expected = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(data["topic_term_dists"], expected, atol=1e-12)

    options = {"sort_topics": False, "start_index": 0, "lambda_step": 0.5, "n_jobs": 1}
    prepared = pyldavis.prepare(**data, **options)
    assert np.isfinite(prepared.topic_info[["logprob", "loglift"]]).all(axis=None)
    shares = TopicBrowser.from_estimator(model, TEXTS).topics_["share"]
    np.testing.assert_allclose(
        prepared.topic_coordinates["Freq"], 100 * shares, atol=1e-9
    )


def test_an_explainers_themes_are_topics():
    labels = [7, 7, -1, 3, 3] * 4
    explainer = TCREExplainer(vectorizer=WordCounter()).fit(TEXTS, labels)
    data = to_ldavis(explainer, TEXTS)
    first = dict(zip(data["vocab"], np.round(data["topic_term_dists"][0], 9)))
    assert first == {
        "black": 0,
        "bus": 0.6,
        "green": 0,
        "night": 0.2,
        "school": 0.2,
        "tea": 0,
    }
    assert TopicBrowser.from_estimator(explainer, TEXTS).topics_.index.tolist() == [
        3,
        7,
    ]


def test_what_has_no_topics_or_no_words_is_refused():
    clusters = make_pipeline(WordCounter(), KMeans(2, random_state=0)).fit(TEXTS)
    with pytest.raises(ValueError, match="TCREExplainer"):
        to_ldavis(clusters, TEXTS)
    with pytest.raises(ValueError, match="No document in X has a word"):
        to_ldavis(model_over(["a", "b"], np.eye(2)), ["c", ""])
