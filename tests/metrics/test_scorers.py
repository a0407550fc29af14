import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline

from sktextsem import CollapsedGibbsLDA, metrics
from sktextsem.datasets import make_topic_corpus

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def texts():
    corpus = make_topic_corpus(120, 150, 4, document_length=50, random_state=0)
    rows = corpus.data.toarray()
    return [" ".join(np.repeat(corpus.feature_names, row)) for row in rows]


def test_a_search_over_a_pipeline_finds_the_planted_number(texts):
    scoring = {
        "perplexity": metrics.neg_perplexity_scorer,
        "left_to_right": metrics.left_to_right_scorer,
        "harmonic_mean": metrics.harmonic_mean_scorer,
        "npmi": metrics.coherence_scorer,
        "umass": partial(metrics.coherence_scorer, measure="umass"),
        "diversity": partial(metrics.diversity_scorer, n_words=5),
    }
    lda = CollapsedGibbsLDA(doc_topic_prior=0.1, max_iter=200, random_state=0)
    search = GridSearchCV(
        make_pipeline(CountVectorizer(), lda),
        {"collapsedgibbslda__n_components": [2, 4, 16]},
        scoring=scoring,
        refit="perplexity",
        cv=ShuffleSplit(1, test_size=0.3, random_state=0),
        error_score="raise",
    ).fit(texts)
    results = search.cv_results_
    for name in ("perplexity", "left_to_right", "npmi"):
        assert results[f"mean_test_{name}"].argmax() == 1, name
    for name in ("harmonic_mean", "umass"):
        assert results[f"mean_test_{name}"][1] > results[f"mean_test_{name}"][0], name
    assert results["mean_test_diversity"][1] > results["mean_test_diversity"][2]

    stored = pickle.dumps(search)
    assert b"sktextsem.metrics._" not in stored
    assert pickle.loads(stored).score(texts) == pytest.approx(
        -np.exp(-search.best_estimator_.score(texts))
    )


def test_scikit_learns_lda_is_scored_by_the_same_code(texts):
    lda = LatentDirichletAllocation(4, max_iter=2, random_state=0)
    model = make_pipeline(CountVectorizer(), lda).fit(texts)
    lda.components_[:] = 1
    n_words = lda.n_features_in_
    assert metrics.neg_perplexity_scorer(model, texts) == pytest.approx(-n_words)
    assert metrics.left_to_right_scorer(model, texts[:5]) == pytest.approx(
        -np.log(n_words)
    )
    for scorer in (metrics.neg_perplexity_scorer, metrics.left_to_right_scorer):
        with pytest.raises(ValueError, match="word"):
            scorer(model, ["unheard of"])
