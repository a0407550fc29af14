"""Time, memory and rare subjects from features to clusters, beside UMAP with HDBSCAN.

The input is the labelled corpora, made up to --rows with means of two texts of one
class. Twenty of its classes are cut down to 40 rows each. Each method runs in a process
of its own, after a smaller fit that compiles it. Needs umap-learn and hdbscan.

On a busy machine, set OMP_NUM_THREADS and NUMBA_NUM_THREADS to 1, pass --n-jobs 1, and
compare the processor times.
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from _corpora import CORPORA, add_memory_option, load
from _measure import in_new_process, peak_megabytes, print_table, timed
from _rare_subjects import RARE, score
from _theme_peers import hdbscan_labels, umap_reducer
from joblib import parallel_config
from sklearn.preprocessing import normalize

from sktextsem import GraphClustering
from sktextsem.cluster import _graph, _graph_clustering

RARE_SIZE = 40


def make_rows(n_rows, memory, seed):
    """Return features in random order, and the class of each row."""
    rng, blocks, names = np.random.default_rng(seed), [], []
    for corpus in [name for name in CORPORA if name != "r2"]:  # which is part of R5
        _, X, y, _ = load(corpus, memory)
        blocks.append(normalize(X))
        names += [f"{corpus} {label}" for label in y]
    X, classes = np.vstack(blocks), pd.Series(names).sample(frac=1, random_state=seed)
    rare = classes[classes.isin(RARE)]
    rare = rare.groupby(rare).head(RARE_SIZE).index
    common = classes[~classes.isin(RARE) & ~classes.str.startswith("tweets")]
    partners = common.index.to_series().groupby(common).transform(rng.permutation)
    X = np.vstack([X[rare], X[common.index], normalize(X[common.index] + X[partners])])
    order = rng.permutation(min(n_rows, len(X)))
    return X[order], np.r_[classes[rare], common, common][order]


def ours(X, n_jobs, warm_up):
    return GraphClustering(n_jobs=n_jobs, random_state=0).fit_predict(X)


def one_exact_graph(X, n_jobs, warm_up):
    with (
        patch.object(_graph_clustering, "add_rare_clusters", lambda voters, *_: voters),
        patch.object(_graph, "make_approximate", lambda index: index),
    ):
        return ours(X, n_jobs, warm_up)


def without_sampling(X, n_jobs, warm_up):
    with patch.object(_graph, "MAX_NODES", len(X)):
        return ours(X, n_jobs, warm_up)


def theirs(X, n_jobs, warm_up):
    reducer = umap_reducer().set_params(n_epochs=11 if warm_up else None, n_jobs=n_jobs)
    embedded = reducer.fit_transform(X)
    # Run HDBSCAN on threads. Its default worker processes are not counted in our
    # processor time, and they delay the exit of this process.
    with parallel_config(backend="threading"):
        return hdbscan_labels(embedded)


METHODS = {
    "default": ours,
    "one-sample": one_exact_graph,
    "no-sample": without_sampling,
    "umap": theirs,
}


def measure(name, path, n_jobs):
    X = np.load(path)
    # From 4,096 rows on, UMAP runs the same code as for all of them.
    METHODS[name](X[:4096], n_jobs, warm_up=True)
    start = time.process_time()
    seconds, labels = timed(lambda: METHODS[name](X, n_jobs, warm_up=False))
    return labels, {
        "seconds": seconds,
        "processor seconds": time.process_time() - start,
        "peak MB": peak_megabytes(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS])
    parser.add_argument("--n-jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=0, help="for the draw of rows")
    add_memory_option(parser)
    options = parser.parse_args()
    X, classes = make_rows(options.rows, options.memory, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), X)
        for name in options.methods:
            labels, cost = in_new_process(measure, name, path, options.n_jobs)
            print_table(f"{name}, {len(X):,} rows", [cost | score(classes, labels)])


if __name__ == "__main__":
    main()
