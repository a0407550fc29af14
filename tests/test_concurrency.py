"""Estimators in threads and in forked processes."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.estimators import answers, assert_same, each_case, take

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def in_threads(function, n_threads):
    """Call ``function(i)`` in each of some threads, which start together."""
    start = threading.Barrier(n_threads)

    def call(i):
        start.wait()
        return function(i)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(n_threads) as pool:
            return list(pool.map(call, range(n_threads)))
    finally:
        sys.setswitchinterval(interval)


@each_case()
def test_many_threads_can_call_one_fitted_estimator(case):
    X, y = case.data()
    estimator = case.fit()
    batches = [take(X, range(i, len(y), 3)) for i in range(8)]
    results = in_threads(lambda i: answers(estimator, batches[i]), 8)
    for result, batch in zip(results, batches):
        assert_same(result, answers(estimator, batch))


@each_case(variants=False)
def test_threads_can_fit_at_once(case):
    X, y = case.data()
    estimators = [case.build() for _ in range(3)]
    expected = answers(case.fit(), X)
    for estimator in in_threads(lambda i: estimators[i].fit(X, y), 3):
        assert_same(answers(estimator, X), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe on Linux only")
def test_a_forked_child_can_fit_what_its_parent_has_fitted(run_capped):
    code = """
        import faulthandler, os, signal
        import numpy as np, pytest
        from tests.estimators import answers, assert_same, select, take

        def run(case):
            X, y = case.data()
            if case.takes == "features":  # enough rows for OpenMP to start threads
                X = np.random.RandomState(0).normal(np.tile(X, (8, 1)), 0.1)
            estimator = case.build()
            if hasattr(estimator, "n_jobs"):
                estimator.set_params(n_jobs=2)
            return estimator.fit(X, np.resize(y, np.shape(X)[0])), X

        parents = []
        for case in select(variants=False):
            try:
                estimator, X = run(case)
            except pytest.skip.Exception:
                continue
            parents.append((case, estimator, answers(estimator, X)))
        if os.fork() == 0:
            faulthandler.register(signal.SIGALRM, chain=True)
            signal.alarm(100)
            for case, inherited, expected in parents:
                estimator, X = run(case)
                assert_same(answers(estimator, X), expected)
                assert_same(answers(inherited, X), expected)
            print(len(parents), flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
    """
    output = run_capped(code, gigabytes=16, seconds=400, OMP_NUM_THREADS="2")
    assert int(output) >= 11
