import pytest
from pandas.testing import assert_frame_equal
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline

import sktextsem
from sktextsem.datasets import fetch_nips2015, fetch_smart_stop_words
from sktextsem.inspection import corpus_statistics

TEXTS = ["tea tea milk", "", "milk tea tea", "bus", ""]


def test_known_values():
    assert corpus_statistics(TEXTS).iloc[0].to_dict() == {
        "n_documents": 5,
        "n_words": 3,
        "n_tokens": 7,
        "n_empty": 2,
        "n_repeated": 1,
        "min_length": 0,
        "median_length": 1,
        "max_length": 3,
        "density": pytest.approx(5 / 15),
    }


def test_a_pipeline_is_followed_as_far_as_its_counts():
    model = make_pipeline(CountVectorizer(), TfidfTransformer(), TruncatedSVD(1))
    expected = corpus_statistics(TEXTS)
    assert_frame_equal(corpus_statistics(model.fit(TEXTS), iter(TEXTS)), expected)
    assert_frame_equal(corpus_statistics(model[0].transform(TEXTS)), expected)
    with pytest.raises(TypeError, match=r"corpus_statistics\(model, X\)"):
        corpus_statistics(model)


def test_the_lda_studys_recipe(obtain):
    abstracts = obtain(fetch_nips2015).data
    stop_words = obtain(fetch_smart_stop_words)
    counter = sktextsem.WordCounter(
        stop_words=stop_words, min_length=4, min_count=5, token_pattern=r"[^\W_]+"
    )
    statistics = corpus_statistics(counter.fit(abstracts), abstracts)
    assert statistics.iloc[0, :3].tolist() == [403, 1365, 26_462]
