"""Corpora, and other libraries' LDA behind one interface, for the LDA benchmarks."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
import time
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning

from sktextsem import CollapsedGibbsLDA, WordCounter
from sktextsem.datasets import (
    fetch_bbc_vectorized,
    fetch_nips,
    fetch_nips2015,
    fetch_smart_stop_words,
)

ALPHA, ETA = 0.1, 0.01


class Fit(NamedTuple):
    """A fitted model, its processor time, and log p(words, assignments) per token."""

    seconds: float
    log_likelihood: float
    topic_word: np.ndarray
    doc_topic_prior: np.ndarray


def processor_time():
    """Return the CPU time of this process and its children."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def load(name):
    """Return the counts of "bbc", "abstracts", or "nips" as in Hooge (2016)."""
    if name == "abstracts":
        return sp.csr_matrix(WordCounter(min_count=5).fit_transform(fetch_nips().data))
    if name == "bbc":
        return sp.csr_matrix(fetch_bbc_vectorized().data)
    counter = WordCounter(
        stop_words=fetch_smart_stop_words(),
        min_length=4,
        min_count=5,
        token_pattern=r"[^\W_]+",
    )
    return sp.csr_matrix(counter.fit_transform(fetch_nips2015().data))


def hold_out(X, seed=0, n_held=None):
    """Set documents aside, by default a fifth. Keep the words that the rest has."""
    order = np.random.default_rng(seed).permutation(X.shape[0])
    n_held = n_held or len(order) // 5
    test, train = X[order[:n_held]], X[order[n_held:]]
    words = np.unique(train.indices)
    return train[:, words], test[:, words]


def is_installed(peer):
    """Check whether a peer can be run: MALLET from the PATH, the others by import."""
    peer = peer.split("-")[0]
    return bool(shutil.which(peer) if peer == "mallet" else find_spec(peer))


def fit_ours(X, n_topics, n_sweeps, seed=0, *, fixed=True, **options):
    """Time all of `fit`."""
    priors = {"doc_topic_prior": ALPHA, "topic_word_prior": ETA} if fixed else {}
    model = CollapsedGibbsLDA(n_topics, max_iter=n_sweeps, random_state=seed)
    model.set_params(**{**priors, **options})
    start = processor_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X)
    seconds = processor_time() - start
    per_token = model.trace_["log_likelihood"].iloc[-1] / X.sum()
    return Fit(seconds, per_token, model.topic_word_, model.doc_topic_prior_)


def fit_tomotopy(X, n_topics, n_sweeps, seed=0, *, fixed=True, alpha=ALPHA, eta=ETA):
    """Time `train` on one thread, without the loading of documents."""
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=alpha, eta=eta, seed=seed)
    if fixed:
        model.optim_interval = 0
    for document in _documents(X):
        model.add_doc(document)
    start = processor_time()
    model.train(n_sweeps, workers=1)
    seconds = processor_time() - start
    topic_word = np.zeros((n_topics, X.shape[1]))
    columns = [int(word) for word in model.used_vocabs]
    for topic in range(n_topics):
        topic_word[topic, columns] = model.get_topic_word_dist(topic)
    return Fit(seconds, model.ll_per_word, _normalize(topic_word), model.alpha)


def fit_topica(X, n_topics, n_sweeps, seed=0, *, sampler="sparse"):
    """Time `fit` on one thread, without the loading of documents or any tracing."""
    import topica

    corpus = topica.Corpus.from_documents(list(filter(None, _documents(X))))
    model = topica.LDA(
        n_topics,
        alpha_sum=ALPHA * n_topics,
        beta=ETA,
        optimize_interval=0,
        seed=seed,
        sampler=sampler,
    )
    # The estimate is from one state, which takes one more sweep.
    options = {"num_samples": 1, "sample_interval": 1, "keep_theta_draws": False}
    start = processor_time()
    model.fit(corpus, iters=n_sweeps - 1, check_every=0, **options)
    seconds = processor_time() - start
    topic_word = np.zeros((n_topics, X.shape[1]))
    topic_word[:, [int(word) for word in model.vocabulary]] = model.topic_word
    return Fit(seconds, np.nan, _normalize(topic_word), np.full(n_topics, ALPHA))


def fit_lda(X, n_topics, n_sweeps, seed=0):
    """Time the `lda` package's `fit`."""
    import lda

    logging.getLogger("lda").setLevel(logging.ERROR)
    model = lda.LDA(n_topics, n_sweeps, ALPHA, ETA, random_state=seed, refresh=n_sweeps)
    start = processor_time()
    model.fit(X.astype(np.int64))
    seconds = processor_time() - start
    per_token = model.loglikelihood() / X.sum()
    return Fit(seconds, per_token, model.topic_word_, np.full(n_topics, ALPHA))


def fit_mallet(X, n_topics, n_sweeps, seed=0, *, fixed=True, optimize_interval=0):
    """Time `train-topics`, minus a run of no sweeps, which starts Java and does I/O."""
    with tempfile.TemporaryDirectory() as folder:
        text, data, keys, counts = (Path(folder, name) for name in "abcd")
        lines = (f"{i} x {' '.join(words)}" for i, words in enumerate(_documents(X)))
        text.write_text("\n".join(lines))
        _mallet(
            "import-file",
            input=text,
            output=data,
            keep_sequence=True,
            token_regex="[0-9]+",
        )
        options = {
            "input": data,
            "num_topics": n_topics,
            "random_seed": seed + 1,
            "optimize_interval": optimize_interval,
            "show_topics_interval": 0,
            "output_topic_keys": keys,
            "word_topic_counts_file": counts,
            **({"alpha": ALPHA * n_topics, "beta": ETA} if fixed else {}),
        }
        idle, _ = _mallet("train-topics", num_iterations=0, **options)
        seconds, log = _mallet("train-topics", num_iterations=n_sweeps, **options)
        prior = [float(line.split("\t")[1]) for line in keys.read_text().splitlines()]
        eta = float([ETA, *re.findall(r"\[beta: ([\d.]+)\]", log)][-1])
        topic_word = np.full((n_topics, X.shape[1]), eta)
        for line in counts.read_text().splitlines():
            _, word, *cells = line.split()
            for topic, count in (map(int, cell.split(":")) for cell in cells):
                topic_word[topic, int(word)] += count
    per_token = float(re.findall(r"LL/token: (-[\d.]+)", log)[-1])
    return Fit(seconds - idle, per_token, _normalize(topic_word), np.array(prior))


def _mallet(command, **options):
    arguments = [shutil.which("mallet"), command]
    for name, value in options.items():
        arguments += ["--" + name.replace("_", "-"), str(value)]
    start = processor_time()
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    return processor_time() - start, done.stderr


def _documents(X):
    for row in X:
        yield np.repeat(row.indices, row.data.astype(int)).astype(str).tolist()


def _normalize(rows):
    return rows / rows.sum(axis=1, keepdims=True)
