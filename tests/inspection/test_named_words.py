"""Words that frames and stemmers name are matched by what they are."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.pipeline import make_pipeline

from sktextsem import CollapsedGibbsLDA, NearestMean, WordCounter, inspection, metrics

WORDS = ["fit", "dtype", "to_delayed", "bus"]
COUNTS = pd.DataFrame([[9, 8, 0, 0]] * 2 + [[0, 0, 9, 8]] * 2, columns=WORDS)


def lda(n_topics=2, **options):
    return CollapsedGibbsLDA(n_topics, max_iter=20, random_state=0, **options)


def test_topics_are_matched_by_stem_whatever_each_corpus_calls_it():
    first, second = (
        make_pipeline(WordCounter(stemmer="english"), lda(1, topic_word_prior=0.1)).fit(
            [text]
        )
        for text in ("refund refund refunds bus", "refund refunds refunds bus")
    )
    match = inspection.match_topics(first, second).iloc[0]
    assert match["distance"] == pytest.approx(0, abs=1e-6)
    assert match["overlap"] == 1


def test_a_column_is_not_taken_for_a_method():
    topics = COUNTS.iloc[1:3]
    assert inspection.top_words(topics, 1).iloc[0].tolist() == ["fit", "to_delayed"]
    assert inspection.match_topics(topics, topics)["overlap"].tolist() == [1, 1]
    assert metrics.topic_diversity(topics) == 1
    assert metrics.topic_coherence(topics, COUNTS, n_words=2) == pytest.approx(1)
    assert len(inspection.corpus_statistics(COUNTS))


@pytest.mark.parametrize(
    "score",
    [
        metrics.topic_coherence,
        metrics.neg_perplexity_scorer,
        metrics.left_to_right_log_likelihood,
    ],
)
def test_counts_in_another_order_are_refused(score):
    with pytest.raises(ValueError, match="order"):
        score(lda().fit(COUNTS), COUNTS[WORDS[::-1]])


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (pd.DataFrame(0.1, index=[0, 1], columns=WORDS[::-1]), "order"),
        (pd.Series(0.1, index=WORDS[::-1]), "order"),
        (sp.csr_matrix(np.ones((2, 4))), "dense"),
        ([["fit"], ["bus", "dtype"]], "To seed topics"),
        ({0: ["fit"]}, "To seed topics"),
    ],
)
def test_seeds_that_would_miss_their_words_are_refused(prior, message):
    with pytest.raises(ValueError, match=message):
        lda(topic_word_prior=prior).fit(COUNTS)


def test_a_topic_without_a_pair_of_words_warns():
    with pytest.warns(UserWarning, match=r"positions \[1\]"):
        metrics.topic_coherence([["tea", "milk"], []], ["tea milk", "bus"])


def test_blanks_are_not_counted_under_a_class_of_minus_one():
    texts = ["hot tea", "late bus", "bus stop"]
    model = make_pipeline(WordCounter(), NearestMean()).fit(texts, [1, -1, -1])
    sizes = inspection.summarize(model, [*texts, ""])["size"]
    assert sizes.to_dict() == {-1: 2, 1: 1, -2: 1}
