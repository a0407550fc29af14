"""CollapsedGibbsLDA beside other samplers: tokens per second, and time to a perplexity.

All run on one thread, with the same fixed priors and number of sweeps. Ours is timed
over all of `fit`, once compiled; the peers over training alone. Times are processor
time. The samplers take turns, and each one's speed is the median of its runs. A peer
that is not installed is left out.

A hundred documents are held out. The goal is the worst perplexity that an exact sampler
has after those sweeps. Each sampler's sweeps are halved or doubled until two runs
enclose the goal, and its time to the goal is interpolated between them. The peers
estimate their topics from the last state, so ours is also run without its averaging.
"""

import argparse
from functools import cache, partial

import _lda_peers as peers
import numpy as np
import pandas as pd
from _measure import print_table

from sktextsem._core.matrices import check_counts
from sktextsem.topics._fold_in import completion_log_likelihood

CASES = [f"abstracts:{n_topics}:100" for n_topics in (20, 100, 500, 2000)]
EXACT = {
    "tomotopy": peers.fit_tomotopy,
    "mallet": peers.fit_mallet,
    "topica-sparse": peers.fit_topica,
    "lda": peers.fit_lda,
}
METROPOLIS_HASTINGS = {
    "topica-warp": partial(peers.fit_topica, sampler="warp"),
    "topica-lightlda": partial(peers.fit_topica, sampler="lightlda"),
}
OURS = {
    "sktextsem": peers.fit_ours,
    "sktextsem, last state": lambda X, k, n: peers.fit_ours(X, k, n, burn_in=n - 1),
}
FITS = OURS | EXACT | METROPOLIS_HASTINGS
# The search for the goal gives up after this many halvings or doublings.
MAX_STEPS = 4


@cache
def split(name):
    train, test = peers.hold_out(peers.load(name), n_held=100)
    return train, check_counts(None, test, reset=True)


def seconds_to(goal, run, n_sweeps):
    """Interpolate the time at which `run`, a function of the sweeps, reaches `goal`."""
    factor = 0.5 if run(n_sweeps)["perplexity"] <= goal else 2
    for step in range(MAX_STEPS):
        sweeps = (round(n_sweeps * factor**i) for i in (step, step + 1))
        short, long = map(run, sorted(sweeps))
        if long["perplexity"] <= goal < short["perplexity"]:
            perplexities = long["perplexity"], short["perplexity"]
            times = np.log([long["seconds"], short["seconds"]])
            return np.exp(np.interp(goal, perplexities, times))
    return np.nan


def compare(name, n_topics, n_sweeps, libraries, repeats):
    X, test = split(name)

    def measure(library, sweeps):
        fit = FITS[library](X, n_topics, sweeps)
        score = completion_log_likelihood(test, fit.topic_word, fit.doc_topic_prior)
        return {
            "M tokens/s": X.sum() * sweeps / fit.seconds / 1e6,
            "seconds": fit.seconds,
            "log-likelihood": fit.log_likelihood,
            "perplexity": np.exp(-score),
        }

    peers.fit_ours(X, n_topics, 1)
    turns = [{i: measure(i, n_sweeps) for i in libraries} for _ in range(repeats)]
    rows = {i: pd.DataFrame([turn[i] for turn in turns]).median() for i in libraries}

    @cache
    def run(library, sweeps):
        return rows[library] if sweeps == n_sweeps else measure(library, sweeps)

    goal = max(rows[i]["perplexity"] for i in rows if i not in METROPOLIS_HASTINGS)
    table = [
        {
            "library": library,
            **row,
            "ours is faster by": row["seconds"] / rows["sktextsem"]["seconds"],
            "seconds to the goal": seconds_to(goal, partial(run, library), n_sweeps),
        }
        for library, row in rows.items()
    ]
    print_table(f"{name}, K={n_topics}, {n_sweeps} sweeps, goal {goal:.0f}", table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=EXACT | METROPOLIS_HASTINGS,
        default=["tomotopy", "mallet", "topica-sparse", "topica-warp"],
    )
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="CORPUS:K:SWEEPS")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    libraries = [*OURS, *filter(peers.is_installed, arguments.peers)]
    for case in arguments.cases:
        name, n_topics, n_sweeps = case.split(":")
        compare(name, int(n_topics), int(n_sweeps), libraries, arguments.repeats)


if __name__ == "__main__":
    main()
