"""Long work answers Ctrl-C within a second, and leaves the estimator usable."""

import signal
import sys
import threading
import time
from unittest import mock

import numpy as np
import pytest
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from tests.estimators import DOCUMENTS, answers, assert_same, over, select

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs setitimer"),
]

ENDLESS = {"max_iter": 100_000}

# The number of rows, and the arguments, that make a fit last far over a second.
LONG = {
    "TextCleaner": (2_000_000, {}),
    "WordCounter": (2_000_000, {}),
    "RobustPCA": (8000, {"tol": 1e-15, "rank_penalty": 1.0, **ENDLESS}),
    "OvAMarginSVM": (30_000, {"C": 1e3, "tol": 1e-15, **ENDLESS}),
    "CollapsedGibbsLDA": (30_000, {"n_components": 50, **ENDLESS}),
    "GSDMM": (30_000, {"max_clusters": 200, **ENDLESS}),
    "PretrainedEncoder": (50_000, {}),
    "DistilledEncoder": (1_000_000, {}),
    "ElmoEncoder": (100_000, {}),
    "InferSentEncoder": (100_000, {}),
    "DenoisingAutoencoder": (30_000, {"hidden_layer_sizes": (512,), "tol": 0}),
    "MahalanobisKMeans": (30_000, {"n_clusters": 40, "n_init": 100}),
    "DeepFeatureClusterer": (30_000, {"n_clusters": "auto"}),
    "GraphClustering": (20_000, {}),
    "CodebookClassifier": (20_000, {}),
    "ThemeModel": (20_000, {}),
    "ExemplarClustering": (2500, {}),
    "TCREExplainer": (30_000, {"C": 100}),
}
ONE_PASS = {"NearestMean", "LayerNormalizer"}


def noise(case, n_rows):
    rng = np.random.RandomState(0)
    if case.takes == "documents":
        X = [f"{DOCUMENTS[row % 36]} {row}" for row in range(min(n_rows, 100_000))]
        return X * (n_rows // len(X)), None
    if case.takes == "features":
        return rng.normal(size=(n_rows, 64)), None
    cells = np.arange(n_rows).repeat(40), rng.randint(3000, size=40 * n_rows)
    return sp.csr_matrix((np.ones(40 * n_rows), cells)), rng.randint(20, size=n_rows)


def longest_wait(work, seconds):
    """Interrupt `work` after `seconds`. Give the longest time that it was deaf.

    Python runs a signal's handler only where it would also notice Ctrl-C. Time is
    the processor's, so that other load on the computer does not count.
    """
    heard = [time.process_time()]

    def listen(*_):
        heard.append(time.process_time())
        if heard[-1] - heard[0] > seconds:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.raise_signal(signal.SIGINT)

    def start(*_):
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)

    handlers = {signal.SIGALRM: listen, signal.SIGINT: signal.default_int_handler}
    previous = {number: signal.signal(number, new) for number, new in handlers.items()}
    start()
    try:
        # Python drops what a finalizer raises, so an interrupt there is sent again.
        again = mock.patch.object(sys, "unraisablehook", start)
        with again, pytest.raises(KeyboardInterrupt):
            while True:  # a fast processor may finish before the interrupt
                work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in previous.items():
            signal.signal(number, handler)
    return np.diff([*heard, time.process_time()]).max()


@over([case for case in select(variants=False) if case.name not in ONE_PASS])
def test_ctrl_c(case):
    small, labels = case.data()
    expected = answers(case.fit(), small)  # this also compiles
    n_rows, arguments = LONG[case.name]
    estimator, (X, y) = case.build(**arguments), noise(case, n_rows)
    # An encoder reads nothing until it transforms.
    is_lazy = case.takes == "documents" and hasattr(estimator, "transform")
    fit = estimator.fit_transform if is_lazy else estimator.fit
    threads = set(threading.enumerate())
    with threadpool_limits(1):
        assert longest_wait(lambda: fit(X, y), seconds=0.8) < 1
    assert set(threading.enumerate()) <= threads
    estimator.set_params(**case.build().get_params()).fit(small, labels)
    assert_same(answers(estimator, small), expected)
