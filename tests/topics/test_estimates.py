"""A large model keeps no zeros, and reads as a small one does."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from sktextsem import CollapsedGibbsLDA
from sktextsem.topics import _estimates, _fold_in, _lda
from tests.topics.test_lda import lda

pytestmark = pytest.mark.filterwarnings("ignore:The log-likelihood was still climbing")

ARRAYS = {"components_", "topic_word_", "doc_topic_"}


@pytest.fixture
def all_is_large(monkeypatch):
    def patch():
        monkeypatch.setattr(_lda, "_MAX_EAGER_CELLS", -1)
        monkeypatch.setattr(_estimates, "_BLOCK_CELLS", 1000)
        monkeypatch.setattr(_estimates, "_CHUNK_CELLS", 1000)
        monkeypatch.setattr(_fold_in, "_CHUNK_SIZE", 1000)

    return patch


@pytest.mark.parametrize(
    ("n_topics", "eta"), [(5, "auto"), (170, "auto"), (170, 0.01 + np.eye(170, 150))]
)
def test_a_compact_model_gives_the_same_answers(planted, all_is_large, n_topics, eta):
    X, new = planted.data[:30], planted.data[30:40]
    small = lda(n_topics, topic_word_prior=eta, max_iter=10).fit(X)
    answers = {m: getattr(small, m)(new) for m in ("transform", "predict", "score")}
    all_is_large()
    large = lda(n_topics, topic_word_prior=eta, max_iter=10).fit(X)
    large = pickle.loads(pickle.dumps(large))
    for method, answer in answers.items():
        assert_array_equal(getattr(large, method)(new), answer)
    assert not ARRAYS & vars(large).keys()
    unread = pickle.loads(pickle.dumps(large))
    for name in ARRAYS:
        assert_array_equal(getattr(large, name), getattr(small, name))
        assert getattr(large, name) is getattr(large, name)

    for model in small, large, unread:
        model.partial_fit(new)
    for name in ARRAYS:
        assert_allclose(getattr(large, name), getattr(small, name))
        assert_allclose(getattr(unread, name), getattr(small, name))


def test_an_edit_of_the_topics_counts_and_a_new_fit_forgets_it(planted, all_is_large):
    all_is_large()
    X, model = planted.data[:30], lda(max_iter=10)
    with pytest.raises(NotFittedError):
        model.components_  # noqa: B018
    before = model.fit(X).transform(X)
    model.topic_word_[0] = 0
    assert (model.transform(X)[:, 0] < 0.02).all()
    assert_array_equal(model.fit(X).transform(X), before)


def test_sums_are_those_of_full_tables(all_is_large):
    all_is_large()
    rng, sums = np.random.default_rng(0), _estimates.CountSums(50, 300)
    tables = (
        rng.integers(2**31, size=(6, 50, 300))
        >> rng.integers(100, size=(6, 50, 1)) % 64
    )
    tables *= rng.random(tables.shape) < 0.1
    for table in tables:
        sums.add(sp.csr_matrix(table))
    whole = sp.vstack(list(_estimates.blocks_to_matrices(sums.blocks, 300)))
    assert_array_equal(whole.toarray(), tables.sum(axis=0))
    assert whole.data.all()


@pytest.mark.parametrize("is_seeded", [False, True])
def test_memory_follows_tokens_and_not_topics(is_seeded):
    """One full table of documents or words by topics would take 160 MB."""
    n = 10_000
    X = sp.csr_matrix(sp.eye(n) + sp.eye(n, k=1))
    eta = np.full(n, 0.01) if is_seeded else "auto"
    model = CollapsedGibbsLDA(2000, topic_word_prior=eta, max_iter=2, random_state=0)
    model.fit(X[:3])
    tracemalloc.start()
    model.fit(X).partial_fit(X[:500]).predict(X[:20])
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < 40e6
