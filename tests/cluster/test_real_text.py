"""The default model on a little real text. Whole corpora are in the benchmarks."""

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

from sktextsem import DeepFeatureClusterer
from sktextsem.datasets import fetch_ag_news, fetch_dbpedia
from sktextsem.metrics import clustering_accuracy

pytest.importorskip("onnxruntime")


def test_defaults_cluster_news_and_notice_other_texts(obtain):
    texts, y = obtain(fetch_ag_news, return_X_y=True)
    train, held_out, y = texts[::16], texts[1::200], y[::16]
    model = obtain(DeepFeatureClusterer(4, random_state=0).fit, train)
    words = DeepFeatureClusterer(
        4,
        encoder=TfidfVectorizer(stop_words="english"),
        clusterer="kmeans",
        random_state=0,
    ).fit(train)
    assert clustering_accuracy(y, model.labels_) > 0.7
    assert clustering_accuracy(y, words.labels_) < 0.55

    others = obtain(fetch_dbpedia).data[::700]
    scores = model.score_samples(held_out + others)
    assert roc_auc_score([1] * len(held_out) + [0] * len(others), scores) > 0.85


def test_too_long_a_text_is_named_by_the_callers_position(obtain):
    texts, long = ["", "hot tea", "late bus"], "x " * 600_000
    model = obtain(DeepFeatureClusterer(2).fit, texts)
    for method in model.predict, model.fit:
        with pytest.raises(ValueError, match="position 3"):
            method([*texts, long])
