"""Tokens a second of CollapsedGibbsLDA, tomotopy, MALLET and lda, on one thread.

All use the same fixed priors and number of sweeps. Ours is timed over all of `fit`,
once compiled; the peers over training alone. Times are processor time. A peer that is
not installed is left out.
"""

import argparse

import _lda_peers as peers
from _measure import print_table

# Corpus, topics, sweeps.
CASES = [
    ("nips", 8, 1000),
    ("nips", 20, 1000),
    ("bbc", 20, 200),
    ("bbc", 100, 200),
    ("bbc", 500, 100),
]
FITS = {
    "tomotopy": peers.fit_tomotopy,
    "mallet": peers.fit_mallet,
    "lda": peers.fit_lda,
}


def compare(name, n_topics, n_sweeps, names):
    X = peers.load(name)
    peers.fit_ours(X, n_topics, 1)
    ours = peers.fit_ours(X, n_topics, n_sweeps)
    rate = X.sum() * n_sweeps / ours.seconds
    yield {
        "library": "sktextsem",
        "M tokens/s": rate / 1e6,
        "ours is faster by": 1,
        "log-likelihood": ours.log_likelihood,
    }
    for peer in filter(peers.is_installed, names):
        # Every sweep of lda costs the same, and all of them would take minutes.
        made = n_sweeps // 10 if peer == "lda" else n_sweeps
        fit = FITS[peer](X, n_topics, made)
        theirs = X.sum() * made / fit.seconds
        yield {
            "library": peer,
            "M tokens/s": theirs / 1e6,
            "ours is faster by": rate / theirs,
            "log-likelihood": fit.log_likelihood if made == n_sweeps else None,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=FITS, default=list(FITS))
    arguments = parser.parse_args()
    for name, n_topics, n_sweeps in CASES:
        rows = list(compare(name, n_topics, n_sweeps, arguments.peers))
        print_table(f"{name}, K={n_topics}, {n_sweeps} sweeps", rows)


if __name__ == "__main__":
    main()
