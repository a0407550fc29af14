"""The peak memory of a process that fits many topics to many documents.

The corpus is copies of the NIPS abstracts. The 1,000 commonest words are shared, and
each copy moves the others to other columns, to fill a vocabulary of the size asked.
The peak includes Python, the libraries and the caller's matrix of int64 counts.

A long fit sums 50 states, and its sums have more cells than those of a few sweeps.
"""

import argparse
import warnings

import _lda_peers as peers
import numpy as np
import scipy.sparse as sp
from _measure import peak_megabytes
from sklearn.exceptions import ConvergenceWarning

from sktextsem import CollapsedGibbsLDA

N_SHARED = 1000


def corpus(n_documents, n_words):
    X = peers.load("abstracts")
    ranks = np.argsort(np.argsort(-np.ravel(X.sum(axis=0))))[X.indices]
    n_own, copies = X.shape[1] - N_SHARED, []
    for i, start in enumerate(range(0, n_documents, X.shape[0])):
        moved = N_SHARED + (ranks + i * n_own) % (n_words - N_SHARED)
        columns = np.where(ranks < N_SHARED, ranks, moved)
        copy = sp.csr_matrix((X.data, columns, X.indptr), shape=(X.shape[0], n_words))
        copies.append(copy[: n_documents - start].sorted_indices())
    return sp.vstack(copies, format="csr")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=250_000)
    parser.add_argument("--words", type=int, default=50_000)
    parser.add_argument("--topics", type=int, default=1000)
    parser.add_argument("--sweeps", type=int, default=1000)
    arguments = parser.parse_args()
    X = corpus(arguments.documents, arguments.words)
    print(f"{X.sum():,} tokens; {peak_megabytes():,.0f} MB before the fit", flush=True)
    model = CollapsedGibbsLDA(arguments.topics, max_iter=arguments.sweeps)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.set_params(random_state=0).fit(X)
    model.predict(X[:20])
    print(f"{peak_megabytes():,.0f} MB at the peak")


if __name__ == "__main__":
    main()
