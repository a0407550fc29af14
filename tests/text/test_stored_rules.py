"""A fitted counter counts by the rules and the lists of its fit."""

import pickle

from sktextsem import WordCounter
from sktextsem.text import _word_counter

TEXT = "C++ came late. Refund of 1,000: https://example.com, don't"


def as_version_0_1_stored_it(terms, **arguments):
    state = WordCounter(**arguments).get_params()
    del state["phrases"], state["n_jobs"]
    vocabulary = {term: i for i, term in enumerate(terms)}
    state.update(vocabulary_=vocabulary, _stems=vocabulary, _stop_words=["of", "don't"])
    counter = WordCounter.__new__(WordCounter)
    counter.__setstate__(state)
    return counter


def test_a_counter_of_version_0_1_keeps_its_rules_until_it_is_fitted_again():
    terms = ["000", "com", "don", "https", "late refund"]
    counter = as_version_0_1_stored_it(terms, ngram_range=(1, 2))
    for model in counter, pickle.loads(pickle.dumps(counter)):
        assert model.transform([TEXT]).toarray().tolist() == [[1, 1, 0, 1, 1]]
        assert model.get_feature_names_out().tolist() == terms
        assert "late refund" in model.build_analyzer()(TEXT)
    assert not counter.fit([TEXT]).vocabulary_.keys() & set(terms)


def test_a_later_stop_list_changes_no_stored_counter(monkeypatch):
    counter = WordCounter(ngram_range=(1, 2)).fit([TEXT])
    expected, stored = counter.transform([TEXT]), pickle.dumps(counter)
    monkeypatch.setattr(_word_counter, "word_lists", lambda _: {"stop": ("late",)})
    assert WordCounter().get_stop_words() == {"late"}
    assert (pickle.loads(stored).transform([TEXT]) != expected).nnz == 0
