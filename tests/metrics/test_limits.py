import sys


def test_jobs_that_are_too_large_are_refused(run_capped):
    output = run_capped(
        """
        import numpy as np
        from sklearn.cluster import KMeans
        from sktextsem.datasets import make_topic_corpus
        from sktextsem.inspection import topic_prevalence
        from sktextsem.metrics import *

        def score(X, **options):
            left_to_right_log_likelihood([[1]], X, doc_topic_prior=1, **options)

        rows = np.arange(1.0, 200_001)[:, None]
        clusters = KMeans(1, n_init=1).fit(rows[:2])
        clusters.labels_ = np.arange(100_000)
        for job in (
            lambda: jensen_shannon_distances(rows),
            lambda: score([[2**30]]),
            lambda: score([[100]], n_particles=10**11),
            lambda: topic_coherence([[2, 1]], [[1, 1]], n_words=10**6),
            lambda: make_topic_corpus(10**12),
            lambda: topic_prevalence(clusters, rows, rows),
        ):
            try:
                job()
            except MemoryError as error:
                print(error)
        """
    )
    sizes = [
        "200,000 by 200,000",
        "got 1,073,741,824",
        "100,000,000,000 particles",
        "got 1,000,000",
        "100,000,000,000,000 tokens",
        "200,000 groups",
    ]
    for line, size in zip(output.splitlines(), sizes, strict=True):
        assert size in line or sys.platform == "win32"


def test_ctrl_c_ends_long_work(run_capped):
    output = run_capped(
        """
        import signal, sys, threading, time
        import numpy as np
        from sktextsem.metrics import *

        def score(size, n_jobs):
            topics, X = np.ones((50, 2)), np.full((2, 2), size)
            left_to_right_log_likelihood(topics, X, doc_topic_prior=1, n_jobs=n_jobs)

        def measure(size, n_jobs):
            rows = np.random.default_rng(0).random((size // 20, 200))
            jensen_shannon_distances(rows, n_jobs=n_jobs)

        def press_ctrl_c():
            if sys.platform == "win32":
                signal.raise_signal(signal.SIGINT)
            else:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for job in score, measure:
            job(20, 1)
            for n_jobs in 1, 2:
                start = time.process_time()
                try:
                    threading.Timer(0.3, press_ctrl_c).start()
                    job(50_000, n_jobs)
                except KeyboardInterrupt:
                    print(time.process_time() - start)
        """
    )
    seconds = list(map(float, output.split()))
    assert len(seconds) == 4
    # On Windows a signal does not wake a thread that waits for another.
    assert max(seconds[::2] if sys.platform == "win32" else seconds) < 3
