import os
import pickle
import signal

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.exceptions import DataConversionWarning

from sktextsem import CollapsedGibbsLDA
from sktextsem._core.workers import Workers
from sktextsem.topics._distributed import DistributedChain
from tests.topics import exact
from tests.topics.test_checkpoint import assert_same_model, fit_until
from tests.topics.test_lda import distance_to

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.filterwarnings("ignore:The log-likelihood was still climbing")


def lda(n_components=5, **options):
    return CollapsedGibbsLDA(
        n_components, **{"max_iter": 6, "random_state": 0, **options}
    )


def in_blocks(X, rows=70):
    return da.from_array(sp.csr_matrix(X), chunks=(rows, -1), asarray=False)


def test_the_model_is_as_good_as_a_local_one(dask_client, planted):
    train, test = planted.data[:160], planted.data[160:]
    shared = lda(max_iter=60).fit(in_blocks(train, 80))
    local = lda(max_iter=60).fit(train)
    assert shared.perplexity(test) == pytest.approx(local.perplexity(test), rel=0.02)
    assert distance_to(planted.topic_word, shared) < 0.1
    assert (shared.n_blocks_, shared.doc_topic_) == (2, None)
    assert shared.score(in_blocks(test, (15, 0, 25))) == pytest.approx(
        shared.score(test)
    )


@pytest.mark.parametrize(
    ("n_topics", "eta"),
    [(5, "auto"), (170, "auto"), (5, np.full(150, 0.1)), (170, np.full(150, 0.1))],
)
def test_one_worker_gives_the_same_model_as_two(
    dask_client, planted, n_topics, eta, monkeypatch
):
    model, X = lda(n_topics, topic_word_prior=eta), in_blocks(planted.data)
    two = lda(n_topics, topic_word_prior=eta).fit(X)
    first = min(dask_client.nthreads())
    monkeypatch.setattr(dask_client, "nthreads", lambda: {first: 1})
    assert_same_model(model.fit(X), two)
    counts = two.components_ - two.topic_word_prior_
    assert_allclose(counts.sum(axis=0), planted.data.sum(axis=0).flat, atol=1e-9)


def test_the_trace_is_of_the_whole_corpus(dask_client):
    X = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 0]])
    model = lda(2, doc_topic_prior=0.5, topic_word_prior=0.3, burn_in=5)
    model.fit(in_blocks(X, (2, 0, 1, 2)))
    of_words = (
        exact.log_beta(model.components_) - exact.log_beta(np.full(3, 0.3))
    ).sum()
    assert_allclose(model.trace_.iloc[-1], [6, of_words + 4 * np.log(0.5), of_words])


def test_tokens_stay_on_their_workers(dask_client, planted, monkeypatch):
    advance, places = DistributedChain.advance, []

    def watch(chain, *arguments):
        advance(chain, *arguments)
        holders = dask_client.who_has(chain.blocks)
        places.append([tuple(holders[block.key]) for block in chain.blocks])

    monkeypatch.setattr(DistributedChain, "advance", watch)
    lda().fit(in_blocks(planted.data, 50))
    assert places == places[:1] * 6
    assert sorted(places[0]) == sorted(
        [(worker,) for worker in dask_client.nthreads()] * 2
    )
    moved = dask_client.run(
        lambda dask_worker: [
            k for t in dask_worker.transfer_incoming_log for k in t["keys"]
        ]
    )
    assert not [key for keys in moved.values() for key in keys if "sweep" in str(key)]


def test_what_the_client_gets_does_not_grow_with_the_corpus(dask_client, monkeypatch):
    result, sizes = Workers.result, []

    def weigh(workers, future):
        value = result(workers, future)
        sizes[-1] += len(pickle.dumps(value))
        return value

    monkeypatch.setattr(Workers, "result", weigh)
    for n_documents in 200, 2000:
        sizes.append(0)
        lda(1, max_iter=1).fit(
            in_blocks(np.full((n_documents, 4), 50), n_documents // 2)
        )
    assert sizes[1] == sizes[0]


def test_partial_fit_takes_blocks(dask_client, planted):
    model = lda().fit(planted.data[:100])
    before = model.components_.sum()
    model.partial_fit(in_blocks(planted.data[100:]))
    assert model.components_.sum() - before == pytest.approx(planted.data[100:].sum())
    with pytest.raises(ValueError, match="149 features"):
        model.partial_fit(in_blocks(planted.data[:, 1:]))


def test_bad_blocks_are_reported_here(dask_client):
    with pytest.warns(DataConversionWarning, match="WordCounter") as caught:
        lda().fit(in_blocks([[0.3, 1], [0.4, 1]], 1))
    assert len(caught) == 1
    with pytest.raises(ValueError, match="Negative values"):
        lda().fit(in_blocks([[1, 1], [-1, 1]], 1))
    with pytest.raises(ValueError, match="no words"):
        lda().fit(in_blocks([[0, 0], [0, 0]], 1))


@pytest.mark.parametrize(
    "options",
    [{}, {"n_components": 170, "doc_topic_prior": 1e-3}],
    ids=["dense", "by word"],
)
def test_a_checkpoint_resumes(dask_client, planted, tmp_path, options):
    X = in_blocks(planted.data)
    model = lda(checkpoint=tmp_path / "a", checkpoint_every=2, **options)
    fit_until(model, X, 2)
    assert_same_model(model.fit(X), lda(**options).fit(X))
    with pytest.raises(ValueError, match="with other data"):
        model.fit(in_blocks(planted.data, 80))


def test_a_killed_worker_gives_an_error_and_the_fit_resumes(
    dask_client, planted, tmp_path, monkeypatch
):
    X, advance = in_blocks(planted.data), DistributedChain.advance
    model, unbroken = lda(checkpoint=tmp_path / "a", checkpoint_every=2), lda().fit(X)

    def kill(chain, sweeps, *arguments):
        if 3 in sweeps:
            (pid,) = dask_client.run(
                os.getpid, workers=chain.workers.assignments[-1:]
            ).values()
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        advance(chain, sweeps, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(DistributedChain, "advance", kill)
        with pytest.raises(RuntimeError, match="resumes from the last save"):
            model.fit(X)
    assert_same_model(model.fit(X), unbroken)
    dask_client.wait_for_workers(2, timeout=120)


def test_without_a_client_the_blocks_are_fitted_here(planted, monkeypatch):
    def no_client():
        raise ValueError("No global client found")

    monkeypatch.setattr(distributed, "get_client", no_client)
    assert_same_model(lda().fit(in_blocks(planted.data)), lda().fit(planted.data))
