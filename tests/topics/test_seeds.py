import json

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from sktextsem import CollapsedGibbsLDA, WordCounter
from sktextsem.datasets import make_topic_corpus
from sktextsem.topics import seed_prior
from sktextsem.topics._seeds import _check_seeds

TEXTS = [
    "Neural networks learn deep features",
    "The neural network is a state of the art",
    "Spiking neurons and spikes",
]


def seeded_words(vectorizer, seeds):
    vectorizer.fit(TEXTS)
    prior = seed_prior(vectorizer, TEXTS, {1: seeds}, n_components=3, strength=5)
    assert (prior[[0, 2]] == 0.01).all()
    assert set(prior[1]) <= {0.01, 5.01}
    return vectorizer.get_feature_names_out()[prior[1] > 1].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("vectorizer", "seeds", "words"),
    [
        (WordCounter(stemmer="english"), ["NEURON", "learning"], ["learn", "neurons"]),
        (WordCounter(), ["Neural network", "neural"], ["network", "neural"]),
        (WordCounter(), ["state of the art"], ["art", "state"]),
        (WordCounter(ngram_range=(1, 2)), ["neural network"], ["neural network"]),
        (
            CountVectorizer(ngram_range=(1, 2)),
            np.array(["deep neural network"]),
            ["deep", "neural network"],
        ),
    ],
)
def test_seeds_are_read_as_documents_are(vectorizer, seeds, words):
    assert seeded_words(vectorizer, seeds) == words


@pytest.mark.parametrize(
    ("seeds", "message", "words"),
    [
        (["deep", "quantum", "the"], "topic 1 .*: 'quantum', 'the'. Check", ["deep"]),
        (["quantum network"], "'quantum' in 'quantum network'", ["network"]),
        (["quantum", ""], "no seed left", []),
    ],
)
def test_a_seed_that_is_not_in_the_vocabulary_warns(seeds, message, words):
    with pytest.warns(UserWarning, match=message) as caught:
        assert seeded_words(WordCounter(), seeds) == words
    assert [warning.filename for warning in caught] == [__file__]


def test_documents_counts_names_and_an_unfitted_vectorizer_give_one_prior():
    counter, unfitted = WordCounter(), WordCounter()
    X = counter.fit_transform(TEXTS)
    expected = seed_prior(counter, X, {0: ["deep"], 1: ["spikes"]}, n_components=3)
    for vectorizer, data in (
        (counter, X.toarray()),
        (counter, iter(TEXTS)),
        (unfitted, TEXTS),
    ):
        seeds = {"learning": ("deep",), "brains": {"spikes"}}
        assert_array_equal(
            seed_prior(vectorizer, data, seeds, n_components=3), expected
        )
    with pytest.raises(NotFittedError):
        seed_prior(unfitted, X, {0: ["deep"]}, n_components=3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seeds": [["deep"]]}, "must be a dict"),
        ({"seeds": {0: "deep"}}, "a list of strings"),
        ({"seeds": {0: [3]}}, "a list of strings"),
        ({"seeds": {2: ["deep"]}}, "numbered from 0 to 1"),
        ({"seeds": {-1: ["deep"]}}, "numbered from 0 to 1"),
        ({"strength": 0}, "strength must be"),
        ({"n_components": 0}, "n_components must be"),
        ({"X": np.ones((3, 2))}, "X has 2 columns"),
        ({"vectorizer": ["deep"]}, "vectorizer must be"),
    ],
)
def test_bad_arguments_are_named(change, message):
    vectorizer = WordCounter().fit(TEXTS)
    given = {"vectorizer": vectorizer, "X": TEXTS, "seeds": {}, "n_components": 2}
    with pytest.raises(ValueError, match=message):
        seed_prior(**{**given, **change})


def test_the_default_raises_the_seeds_most_and_then_the_words_that_go_with_them():
    texts = 5 * ["parcel courier today"] + 15 * ["card refund today"]
    prior = seed_prior(WordCounter(), texts, {1: ["parcel"]}, n_components=2)
    card, courier, parcel, refund, today = prior[1]
    assert parcel == pytest.approx(0.01 + 60 / 2 / 5)
    assert parcel > courier > card == refund == today == 0.01


def test_a_subject_of_one_document_in_a_hundred_gets_its_topic():
    """There are more large subjects than topics, so each would take the rare one's."""
    common = make_topic_corpus(990, 300, 8, document_length=30, random_state=0).data
    chances = 1 / np.arange(3, 43)
    rare = np.random.default_rng(0).multinomial(30, chances / chances.sum(), 10)
    X = sp.block_diag([rare, common], format="csr")
    counter = CountVectorizer(vocabulary=[f"w{i}" for i in range(340)])
    prior = seed_prior(counter, X, {2: ["w1", "w4"]}, n_components=5)
    model = CollapsedGibbsLDA(5, topic_word_prior=prior, max_iter=300, random_state=0)
    assert_array_equal(np.flatnonzero(model.fit(X).predict(X) == 2), np.arange(10))
    assert 0.1 < model.topic_word_[2, [1, 4]].sum() < 0.5
    assert model.topic_word_[2, :40].sum() > 0.8


def test_topic_numbers_survive_json():
    seeds = {2: ["neural"], 0: ["spikes"]}
    original, copy = (
        seed_prior(WordCounter(), TEXTS, given, n_components=3)
        for given in (seeds, json.loads(json.dumps(seeds)))
    )
    assert_array_equal(copy, original)


def test_a_numbered_seed_beyond_the_topics_is_refused_after_json():
    with pytest.raises(ValueError, match="numbered from 0 to 9"):
        _check_seeds({"3": ["tea"], "12": ["bus"]}, 10)
