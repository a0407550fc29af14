import errno
import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from sktextsem import CollapsedGibbsLDA
from sktextsem.topics._checkpoint import FORMAT, Checkpoint
from sktextsem.topics._dense_sampler import DenseChain
from sktextsem.topics._sparse_sampler import SparseChain
from tests.topics.chains import SAMPLERS, apply

pytestmark = pytest.mark.filterwarnings("ignore:The log-likelihood was still climbing")

STORED = Path(__file__).with_name("format_1.checkpoint")


def lda(**options):
    defaults = {"max_iter": 200, "checkpoint_every": 37, "random_state": 0}
    return CollapsedGibbsLDA(**{"n_components": 5, **defaults, **options})


def assert_same_model(a, b):
    for name in "components_", "doc_topic_", "doc_topic_prior_", "topic_word_prior_":
        assert_array_equal(getattr(a, name), getattr(b, name))
    assert a.trace_.equals(b.trace_)


def fit_until(model, X, n_saves):
    """Fit, and press Ctrl-C in the middle of the save that follows `n_saves`."""
    write, saves = Checkpoint.write, iter(range(n_saves, -1, -1))

    def broken_off(arrays):
        yield next(arrays)
        raise KeyboardInterrupt

    def interrupted(self, arrays):
        write(self, arrays if next(saves) else broken_off(arrays))

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "write", interrupted)
        model.fit(X)


@pytest.mark.parametrize("n_saves", [1, 4], ids=["in burn-in", "after it"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_components": 170, "n_blocks": 2},
        {"n_components": 170, "n_blocks": 2, "doc_topic_prior": 1e-3},
        {"topic_word_prior": np.full(150, 0.1)},
        {"n_components": 170, "topic_word_prior": 0.01 + np.eye(170, 150)},
    ],
    ids=["dense", "by document", "by word", "array prior", "by word, seeded"],
)
def test_a_resumed_fit_equals_an_uninterrupted_one(planted, tmp_path, options, n_saves):
    X, path = planted.data[:60], tmp_path / "new folder" / "lda"
    fit_until(lda(checkpoint=path, **options), X, n_saves)
    assert list(path.parent.iterdir()) == [path]
    resumed = lda(checkpoint=str(path), checkpoint_every=50, n_jobs=2, **options).fit(X)
    assert_same_model(resumed, lda(**options).fit(X))


def test_a_fit_resumes_after_a_kill(planted, tmp_path):
    path, data = tmp_path / "lda", tmp_path / "X.npz"
    sp.save_npz(data, planted.data)
    options = {"max_iter": 1000, "checkpoint_every": 20}
    unbroken = lda(**options).fit(planted.data)
    code = (
        "import sys, scipy.sparse as sp; from sktextsem import CollapsedGibbsLDA\n"
        f"CollapsedGibbsLDA(5, random_state=0, checkpoint=sys.argv[1], **{options})"
        ".fit(sp.load_npz(sys.argv[2]))"
    )
    arguments = [sys.executable, "-c", code, path, data]
    with subprocess.Popen(arguments, cwd=Path(__file__).parents[2]) as process:
        while not path.exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert 0 < np.load(path)["0"][1] < 1000
    assert_same_model(
        lda(max_iter=1000, checkpoint=path, checkpoint_every=500).fit(planted.data),
        unbroken,
    )
    assert list(tmp_path.glob("lda*")) == [path]


def test_without_a_seed_the_saved_chain_continues(planted, tmp_path):
    X, first, second = planted.data[:60], tmp_path / "a", tmp_path / "b"
    fit_until(lda(checkpoint=first, random_state=None), X, 1)
    second.write_bytes(first.read_bytes())
    assert_same_model(
        *(lda(checkpoint=p, random_state=None).fit(X) for p in (first, second))
    )


@pytest.mark.parametrize(
    "change",
    [
        {"n_components": 6},
        {"doc_topic_prior": 0.1},
        {"topic_word_prior": 0.01},
        {"max_iter": 5},
        {"burn_in": 1},
        {"n_blocks": 2},
        {"random_state": 1},
    ],
)
def test_other_settings_are_refused(planted, tmp_path, change):
    model = lda(max_iter=4, checkpoint=tmp_path / "lda").fit(planted.data)
    saved = model.checkpoint.read_bytes()
    with pytest.raises(ValueError, match=f"with other {next(iter(change))}"):
        model.set_params(**change).fit(planted.data)
    assert model.checkpoint.read_bytes() == saved


@pytest.mark.parametrize(
    "other",
    [
        [[2, 1], [0, 4]],
        [[1, 2], [3, 0]],
        [[2, 1], [0, 3], [0, 0]],
        [[2, 1, 0], [0, 3, 0]],
    ],
)
def test_other_data_is_refused(tmp_path, other):
    model = lda(max_iter=4, checkpoint=tmp_path / "lda").fit([[2, 1], [0, 3]])
    with pytest.raises(ValueError, match="with other data"):
        model.fit(other)


def test_a_file_that_cannot_be_trusted_is_refused_and_kept(planted, tmp_path):
    path = tmp_path / "lda"
    model = lda(max_iter=4, checkpoint=path).fit(planted.data)
    saved = path.read_bytes()
    flipped = bytearray(saved)
    flipped[len(saved) // 2] ^= 1
    for content in b"", b"my notes", saved[:-100], bytes(flipped):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged, or is not a checkpoint"):
            model.fit(planted.data)
        assert path.read_bytes() == content

    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ValueError, match="later sktextsem"):
        model.fit(planted.data)


def stored_fit(path):
    X = np.kron(np.eye(2), np.full((20, 20), 2)) + np.eye(40)[::-1]
    return lda(n_components=2, max_iter=60, checkpoint=path), X


def test_a_checkpoint_of_format_1_still_resumes(tmp_path):
    model, X = stored_fit(tmp_path / "lda")
    model.checkpoint.write_bytes(STORED.read_bytes())
    model.fit(X)
    assert_array_equal(model.trace_[:12], np.load(STORED)["4"])
    assert model.topic_word_[:, :20].sum(axis=1).round(1).tolist() in ([0, 1], [1, 0])


@pytest.fixture
def restored(monkeypatch):
    """Record the word counts, document counts and vocabulary of a restored chain."""
    records = []
    for kind in DenseChain, SparseChain:

        def record(chain, arrays, restore=kind.restore):
            restore(chain, arrays)
            counts = chain.word_counts(), chain.document_counts()
            records.extend([*counts, chain.vocabulary])

        monkeypatch.setattr(kind, "restore", record)
    return records


@pytest.mark.parametrize("sampler", ["dense", "by word"])
@pytest.mark.parametrize(
    ("name", "eta"), [("sparse", "auto"), ("seeded", 0.1 + np.eye(110, 6))]
)
def test_format_1_with_many_topics_is_restored_to_either_sampler(
    tmp_path, monkeypatch, restored, name, eta, sampler
):
    """These fits ended one sweep after burn-in, so their sums are of one state."""
    apply(monkeypatch, SAMPLERS[sampler])
    X = np.arange(30).reshape(5, 6) * 7 % 11 % 4
    saved, path = STORED.with_name(f"format_1_{name}.checkpoint"), tmp_path / "lda"
    path.write_bytes(saved.read_bytes())
    options = {"max_iter": 5, "burn_in": 4, "n_blocks": 2, "topic_word_prior": eta}
    model = lda(n_components=110, checkpoint=path, **options).fit(X)

    word_counts, document_counts, vocabulary = restored
    with np.load(saved) as arrays:
        by_word, by_document = arrays["5"], arrays["6"]
    assert_array_equal(word_counts.toarray(), by_word)
    assert_array_equal(document_counts.toarray(), by_document)
    counts = model.components_ - model.topic_word_prior_
    assert_allclose(counts[:, vocabulary.columns], by_word.T, atol=1e-12)
    by_document += model.doc_topic_prior_
    assert_allclose(model.doc_topic_, by_document / by_document.sum(axis=1)[:, None])


def assert_equal_to_stored_sums(by_word, by_document, arrays):
    for counts, first in [(by_word, 5), (by_document, 8)]:
        sums = tuple(arrays[str(i)] for i in range(first, first + 3))
        assert (counts != sp.csr_matrix(sums, counts.shape)).nnz == 0


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_format_2_with_many_topics_is_restored_to_any_sampler_and_continues(
    tmp_path, monkeypatch, restored, sampler
):
    """This fit was stopped after 4 of 5 sweeps, and had summed only that state."""
    apply(monkeypatch, SAMPLERS[sampler])
    X = np.arange(30).reshape(5, 6) * 7 % 11 % 4
    saved, path = STORED.with_name("format_2_sparse.checkpoint"), tmp_path / "lda"
    path.write_bytes(saved.read_bytes())
    options = {"max_iter": 5, "burn_in": 3, "n_blocks": 2}
    model = lda(n_components=110, checkpoint=path, **options).fit(X)

    with np.load(saved) as arrays:
        assert_array_equal(model.trace_[:-1], arrays["4"])
        assert_equal_to_stored_sums(*restored[:2], arrays)


FORMAT_3_FITS = {
    "dense": {"n_components": 3},
    "by_word": {"doc_topic_prior": 1e-3, "topic_word_prior": 1.0},
    "by_document": {"doc_topic_prior": 1.0, "topic_word_prior": 1e-3},
}


def format_3_fit(name, path):
    options = {"n_components": 110, "max_iter": 5, "burn_in": 4, "n_blocks": 2}
    X = np.arange(30).reshape(5, 6) * 7 % 11 % 4
    return lda(checkpoint=path, **options | FORMAT_3_FITS[name]), X


@pytest.mark.parametrize("name", FORMAT_3_FITS)
def test_format_3_restores_each_sampler(tmp_path, restored, name):
    """These fits ended one sweep after burn-in, so their sums are of one state."""
    saved, path = STORED.with_name(f"format_3_{name}.checkpoint"), tmp_path / "lda"
    path.write_bytes(saved.read_bytes())
    model, X = format_3_fit(name, path)
    model.fit(X)

    with np.load(saved) as arrays:
        assert_array_equal(model.trace_, arrays["4"])
        assert_equal_to_stored_sums(*restored[:2], arrays)


@pytest.mark.parametrize("name", ["file/lda", "folder", "blocked"])
def test_a_file_that_cannot_be_written_is_refused_at_once(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "blocked.part").mkdir()  # permissions would not bind root
    model = lda(max_iter=10**9, checkpoint_every=10**9, checkpoint=tmp_path / name)
    with pytest.raises(OSError, match=r"cannot be written.*another path"):
        model.fit([[1, 2]])


def test_a_finished_save_opens_where_nothing_can_be_written(planted, tmp_path):
    X, path = planted.data[:60], tmp_path / "lda"
    expected = lda(checkpoint=path).fit(X)
    (tmp_path / "lda.part").mkdir()
    assert_same_model(lda(checkpoint=path).fit(X), expected)


def test_a_save_that_fails_warns_and_the_fit_continues(planted, tmp_path, monkeypatch):
    X, path = planted.data[:60], tmp_path / "lda"
    fit_until(lda(checkpoint=path), X, 1)
    saved = path.read_bytes()

    def disk_is_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.warns(UserWarning, match="cannot be written: No space left"):
        model = lda(checkpoint=path).fit(X)
    assert_same_model(model, lda().fit(X))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]
