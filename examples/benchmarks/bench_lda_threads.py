"""What CollapsedGibbsLDA gains from a second thread on BBC, and what blocks cost."""

import argparse
from functools import partial

import _lda_peers as peers
import numpy as np
from _measure import timed


def speed_up(X, n_topics, n_sweeps, n_repeats):
    peers.fit_ours(X, n_topics, 1)
    fit = partial(peers.fit_ours, X, n_topics, n_sweeps)
    seconds = [
        [timed(partial(fit, n_jobs=n))[0] for n in (1, 2)] for _ in range(n_repeats)
    ]
    one, two = np.min(seconds, axis=0)
    print(
        f"K={n_topics}: one thread {one:.2f} s, two {two:.2f} s, {one / two:.2f} times"
    )


def cost_of_blocks(X, n_sweeps, n_seeds):
    for n_blocks in 1, "auto", 16:
        values = [
            peers.fit_ours(X, 20, n_sweeps, seed, n_blocks=n_blocks).log_likelihood
            for seed in range(n_seeds)
        ]
        print(
            f"K=20, n_blocks={n_blocks}: log-likelihood per token {np.mean(values):.3f}"
            f", standard deviation over seeds {np.std(values, ddof=1):.3f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, default=200)
    parser.add_argument("--topics", type=int, nargs="*", default=[20, 100, 500])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=5, help="0 leaves out the blocks")
    arguments = parser.parse_args()
    X = peers.load("bbc")
    for n_topics in arguments.topics:
        speed_up(X, n_topics, arguments.sweeps, arguments.repeats)
    if arguments.seeds:
        cost_of_blocks(X, arguments.sweeps, arguments.seeds)


if __name__ == "__main__":
    main()
