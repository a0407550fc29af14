import _thread
import threading
import time
import tracemalloc
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning
from sklearn.model_selection import GridSearchCV, ShuffleSplit

from sktextsem import CollapsedGibbsLDA
from sktextsem.datasets import fetch_bbc_vectorized
from sktextsem.topics import _chain
from tests.topics import exact

pytestmark = pytest.mark.filterwarnings("ignore:The log-likelihood was still climbing")


def lda(n_components=5, **options):
    return CollapsedGibbsLDA(
        n_components, **{"max_iter": 60, "random_state": 0, **options}
    )


def distance_to(truth, model):
    """Return the worst total variation between planted topics and their matches."""
    costs = abs(truth[:, None] - model.topic_word_).sum(axis=2) / 2
    return costs[linear_sum_assignment(costs)].max()


def test_defaults_find_planted_topics_in_silence(planted, capsys):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = CollapsedGibbsLDA(5, random_state=0).fit(planted.data)
    assert capsys.readouterr() == ("", "")
    assert distance_to(planted.topic_word, model) < 0.08
    assert abs(model.transform(planted.data) - model.doc_topic_).mean() < 0.005
    assert_array_equal(model.trace_["sweep"], np.arange(10, 1001, 10))
    assert (model.n_iter_, model.burn_in_, model.n_blocks_) == (1000, 500, 1)
    counts = model.components_ - model.topic_word_prior_
    assert_allclose(counts.sum(axis=0), planted.data.sum(axis=0).flat, atol=1e-9)


def test_priors_are_learned():
    rng, alpha = np.random.default_rng(0), np.array([0.1, 0.3, 0.9])
    topics = rng.dirichlet(np.full(600, 0.05), 3)
    X = rng.multinomial(60, rng.dirichlet(alpha, 600) @ topics)
    model = lda(3, max_iter=200).fit(X)
    assert_allclose(np.sort(model.doc_topic_prior_), alpha, rtol=0.2)
    assert model.topic_word_prior_ == pytest.approx(0.05, rel=0.2)


@pytest.mark.parametrize("n_topics", [3, 170])
@pytest.mark.parametrize("eta", [0.3, "auto", np.array([0.1, 0.2, 0.3, 0.4])])
def test_the_trace_ends_at_the_last_state(n_topics, eta):
    X = np.array([[200, 1, 0, 0], [0, 0, 0, 0], [3, 90, 0, 2]])
    model = lda(n_topics, topic_word_prior=eta, max_iter=203, burn_in=202).fit(X)
    alpha, eta = model.doc_topic_prior_, np.full((n_topics, 4), model.topic_word_prior_)
    of_words = (exact.log_beta(model.components_) - exact.log_beta(eta)).sum()
    by_document = model.doc_topic_ * (X.sum(axis=1) + alpha.sum())[:, None]
    of_topics = (exact.log_beta(by_document) - exact.log_beta(alpha)).sum()
    assert_allclose(model.trace_.iloc[-1], [203, of_topics + of_words, of_words])


def test_a_short_run_warns(planted):
    with pytest.warns(ConvergenceWarning, match="still climbing") as caught:
        lda(max_iter=6).fit(planted.data)
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_one_topic_is_the_corpus_and_never_warns():
    model = lda(1, max_iter=10).fit([[3, 1], [1, 5]])
    assert_allclose(model.components_ - model.topic_word_prior_, [[4, 6]])
    assert_allclose(model.transform([[1, 0]]), 1)


def test_seeds_decide_which_topic_is_which(planted):
    order = [3, 0, 4, 1, 2]
    prior = np.full(planted.topic_word.shape, 0.01)
    for topic, truth in enumerate(planted.topic_word[order]):
        prior[topic, np.argsort(truth)[-3:]] = 5
    model = lda(topic_word_prior=prior).fit(planted.data)
    assert abs(model.topic_word_ - planted.topic_word[order]).sum(axis=1).max() < 0.2
    assert_array_equal(model.topic_word_prior_, prior)
    assert not np.shares_memory(model.topic_word_prior_, prior)


def test_a_search_finds_the_planted_number_of_topics(planted):
    split = ShuffleSplit(2, test_size=0.3, random_state=0)
    grid = {"n_components": [2, 3, 5, 10, 20]}
    search = GridSearchCV(lda(max_iter=200), grid, cv=split, refit=False)
    assert search.fit(planted.data).best_params_ == {"n_components": 5}


@pytest.mark.parametrize("n_topics", [5, 170])
def test_threads_change_nothing(planted, n_topics):
    one, *others = (
        lda(n_topics, n_blocks=3, n_jobs=n, max_iter=10).fit(planted.data)
        for n in (1, 2, 3)
    )
    for other in others:
        assert_array_equal(other.components_, one.components_)
        assert_array_equal(other.doc_topic_, one.doc_topic_)
        assert other.trace_.equals(one.trace_)
        assert other.score(planted.data) == one.score(planted.data)
    again = lda(n_topics, n_blocks=3, max_iter=10, random_state=1).fit(planted.data)
    assert not np.array_equal(again.components_, one.components_)


def test_blocks_cost_no_more_than_a_change_of_seed(obtain):
    X = obtain(fetch_bbc_vectorized).data[::4]
    fixed = {"doc_topic_prior": 0.1, "topic_word_prior": 0.01, "max_iter": 100}

    def ends(n_blocks):
        models = (lda(8, n_blocks=n_blocks, random_state=s, **fixed) for s in range(10))
        return [model.fit(X).trace_["log_likelihood"].iloc[-1] for model in models]

    serial, in_blocks = ends(1), ends(4)
    assert np.mean(serial) - np.mean(in_blocks) < np.std(serial, ddof=1)


def test_the_number_of_blocks_follows_the_data():
    for count, n_blocks in (1, 1), (25, 2), (160, 4):
        X = np.full((100, 100), count)
        assert lda(max_iter=1, n_jobs=3).fit(X).n_blocks_ == n_blocks


def test_partial_fit_adds_to_frozen_counts(planted):
    X = planted.data
    model = lda().partial_fit(X[:80])
    assert_array_equal(model.components_, lda().fit(X[:80]).components_)
    before, priors = (
        model.components_,
        (model.doc_topic_prior_, model.topic_word_prior_),
    )
    distance = distance_to(planted.topic_word, model)
    added = model.partial_fit(X[80:]).components_ - before
    assert added.min() >= 0
    assert_allclose(added.sum(axis=0), X[80:].sum(axis=0).flat, atol=1e-9)
    assert distance_to(planted.topic_word, model) < distance
    assert_array_equal(model.doc_topic_prior_, priors[0])
    assert model.topic_word_prior_ == priors[1]
    assert len(model.doc_topic_) == 120

    assert_allclose(model.partial_fit(0 * X[:2]).components_, before + added)
    with pytest.raises(ValueError, match="partial_fit began with 5"):
        model.set_params(n_components=6).partial_fit(X)


@pytest.mark.parametrize("is_dense", [False, True])
def test_partial_fit_samples_the_posterior_given_earlier_counts(is_dense, monkeypatch):
    monkeypatch.setattr(_chain, "uses_dense_sampler", lambda *_: is_dense)
    alpha, X = np.array([0.4, 0.9]), np.array([[1, 0, 1], [1, 2, 0]])
    model = lda(2, doc_topic_prior=alpha, topic_word_prior=0.5).fit(
        [[3, 0, 0], [0, 1, 2]]
    )
    before = model.components_
    model.set_params(max_iter=10_000, burn_in=0).partial_fit(X)
    expected = exact.mean_word_counts(X, alpha, before)
    assert_allclose(model.components_ - before, expected, atol=0.09)


@pytest.mark.parametrize("empty", [0, 1, 2])
def test_an_empty_document_gets_the_prior(empty):
    X = np.insert([[2, 1, 0], [0, 1, 3]], empty, 0, axis=0)
    model = lda(3, doc_topic_prior=[1, 2, 5])
    proportions = model.fit_transform(X)
    assert proportions.shape == (3, 3)
    assert_allclose(proportions[empty], [1 / 8, 2 / 8, 5 / 8])
    assert_allclose(model.doc_topic_[empty], [1 / 8, 2 / 8, 5 / 8])
    labels = np.where(X.any(axis=1), proportions.argmax(axis=1), -1)
    assert_array_equal(model.predict(X), labels)


def test_no_words_at_all_raise_and_leave_the_earlier_model():
    model = lda().fit([[1, 2]])
    with pytest.raises(ValueError, match="no words"):
        model.score([[0, 0]])
    with pytest.raises(ValueError, match="no words"):
        model.fit(np.zeros((2, 3)))
    assert model.n_features_in_ == model.components_.shape[1] == 2


def test_fractions_become_tokens():
    with pytest.warns(DataConversionWarning, match="WordCounter") as caught:
        model = lda(2).fit([[0.3, 0.7, 0], [0, 0.6, 0.8]])
    assert len(caught) == 1
    assert_allclose(
        (model.components_ - model.topic_word_prior_).sum(axis=0), [1, 2, 1]
    )


@pytest.mark.parametrize("n_topics", [2, 300])
def test_a_count_or_a_topic_past_small_integers(n_topics):
    model = lda(n_topics, max_iter=2).fit([[70_000, 1], [2, 3]])
    counts = model.components_ - model.topic_word_prior_
    assert_allclose(counts.sum(axis=0), [70_002, 4])
    assert counts[256:].sum() > 1000 or n_topics == 2


@pytest.mark.parametrize("n_topics", [3, 170])
@pytest.mark.parametrize("alpha", [1e-10, 1e10])
@pytest.mark.parametrize("eta", [1e-10, 1e10])
def test_the_extreme_priors_work(planted, n_topics, alpha, eta):
    X = planted.data[:10]
    model = lda(n_topics, doc_topic_prior=alpha, topic_word_prior=eta, max_iter=3).fit(
        X
    )
    assert np.isfinite(model.trace_).all(axis=None)
    assert np.isfinite(model.score(X))
    assert_allclose(model.transform(X).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 0}, "n_components must be"),
        ({"n_components": 70_000}, "at most 65,535 topics"),
        ({"doc_topic_prior": 0}, "positive number or 'auto'"),
        ({"doc_topic_prior": None}, "positive number or 'auto'"),
        ({"doc_topic_prior": [1, 2]}, r"shape \(5,\); got \(2,\)"),
        ({"doc_topic_prior": ["a"] * 5}, "doc_topic_prior must"),
        ({"topic_word_prior": np.ones((2, 5))}, r"shape \(2,\) or \(5, 2\)"),
        ({"topic_word_prior": np.eye(5, 2)}, "In place of 0"),
        ({"topic_word_prior": [1, np.nan]}, "must lie between"),
        ({"burn_in": 60}, "less than max_iter"),
        ({"n_blocks": 1000}, "at most 256 blocks"),
        ({"n_blocks": "many"}, "n_blocks must be"),
        ({"checkpoint": 3}, "checkpoint must be a path"),
        ({"checkpoint_every": 0}, "checkpoint_every must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        lda().set_params(**options).fit([[1, 2]])


def test_jobs_that_are_too_large_are_refused_at_once(run_capped):
    output = run_capped(
        """
        import numpy as np, scipy.sparse as sp
        from sktextsem import GSDMM, CollapsedGibbsLDA as LDA
        huge = np.full((1, 3), 2**30, np.int32)
        tall = sp.csr_matrix((10**7, 3))
        lda = LDA(1000, max_iter=1).fit(np.eye(3))
        mixture = GSDMM(9000, cluster_prior=1e9).fit(np.ones((500, 3)))
        for call, X in [
            (LDA().fit, huge),
            (lda.score, huge),
            (GSDMM().fit, huge),
            (LDA().fit, [[2**30]]),
            (LDA(5000).fit, sp.eye(1, 10**6)),
            (GSDMM(5000).fit, sp.eye(1, 10**6)),
            (lda.transform, tall),
            (mixture.transform, tall),
        ]:
            try:
                call(X)
            except MemoryError as error:
                print(error)
        """
    ).splitlines()
    assert all("3,221,225,472" in line for line in output[:3])
    assert ["GB of memory" in line for line in output[3:]] == [True] * 5


@pytest.mark.parametrize("n_topics", [5, 170])
def test_a_token_takes_at_most_16_bytes(n_topics):
    def peak(length):
        indices = np.tile(np.arange(length), 1000)
        X = sp.csr_matrix(
            (np.ones(len(indices), int), indices, np.arange(1001) * length)
        )
        model = lda(n_topics, max_iter=1)
        model.fit(X[:2])
        tracemalloc.start()
        model.fit(X)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert (peak(2000) - peak(1000)) / 1e6 <= 16


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_long_fit(n_jobs):
    X = np.full((200, 200), 10)
    model = lda(max_iter=1, n_jobs=n_jobs).fit(X).set_params(max_iter=10**6)
    threading.Timer(0.3, _thread.interrupt_main).start()
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert time.process_time() - start < 2


def test_verbose_shows_a_bar(planted, capsys):
    lda(max_iter=7, verbose=True).fit(planted.data)
    assert "7/7" in capsys.readouterr().err
