"""The bytes that CollapsedGibbsLDA.fit takes for each token, at its peak.

The two corpora of a row have the same documents and words, and so the same count
tables; one has twice the tokens. The caller's matrix is not counted.
"""

import argparse
import tracemalloc

import numpy as np
import scipy.sparse as sp

from sktextsem import CollapsedGibbsLDA

N_DOCUMENTS, N_WORDS = 2000, 5000


def corpus(length, count, is_sorted):
    """Make int64 counts, as CountVectorizer does, each equal to `count`."""
    rng = np.random.default_rng(0)
    rows = np.array(
        [rng.permutation(N_WORDS)[: length // count] for _ in range(N_DOCUMENTS)]
    )
    indices = (np.sort(rows) if is_sorted else rows).ravel()
    indptr = np.arange(N_DOCUMENTS + 1) * rows.shape[1]
    return sp.csr_matrix((np.full(rows.size, count), indices, indptr))


def peak(X, n_topics):
    model = CollapsedGibbsLDA(n_topics, max_iter=1)
    model.fit(X[:10])
    tracemalloc.start()
    model.fit(X)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=2000, help="tokens a document")
    length = parser.parse_args().length
    for n_topics, count, is_sorted in (
        (20, 2, True),
        (100, 2, True),
        (20, 1, True),
        (20, 1, False),
    ):
        small, large = (
            peak(corpus(n, count, is_sorted), n_topics) for n in (length, 2 * length)
        )
        print(
            f"K={n_topics}, counts of {count}, {'' if is_sorted else 'un'}sorted "
            f"indices: {(large - small) / (length * N_DOCUMENTS):.1f} bytes a token"
        )


if __name__ == "__main__":
    main()
