"""Scores of clusterings on the corpora of Guan et al. and two more, over seeds.

`defaults` sets the default clusterer beside k-means on the same features, `stronger`
runs it on e5-small-v2, plain and centred, and `auto` chooses the number of clusters.
`umap`, which needs umap-learn, is k-means after UMAP as BERTopic sets it. Labels only
score. Seconds are processor time, summed over threads.

The first run encodes each corpus, which is most of its time; see --memory.
"""

import argparse
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import pandas as pd
from _measure import print_table
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler, normalize

from sktextsem import (
    DeepFeatureClusterer,
    MahalanobisKMeans,
    PretrainedEncoder,
    datasets,
)
from sktextsem.metrics import clustering_scores

CORPORA = {
    "ag_news": datasets.fetch_ag_news,
    "dbpedia": datasets.fetch_dbpedia,
    "yahoo": datasets.fetch_yahoo_answers,
    "r2": partial(datasets.fetch_reuters, n_classes=2),
    "r5": partial(datasets.fetch_reuters, n_classes=5),
    # These two played no part in settling the defaults.
    "bbc": datasets.fetch_bbc,
    "docstrings": datasets.load_docstrings,
}
STRONGER = {"model": "intfloat/e5-small-v2", "prefix": "query: "}


def add_memory_option(parser):
    default = str(Path(tempfile.gettempdir()) / "sktextsem-features")
    parser.add_argument("--memory", default=default, help="folder that keeps features")


@cache
def load(corpus, memory, stronger=False):
    """Give a corpus's texts, their features, their classes and how many those are."""
    texts, y = CORPORA[corpus](return_X_y=True)
    encoder = PretrainedEncoder(memory=memory, **(STRONGER if stronger else {}))
    return texts, encoder.fit_transform(texts), y, len(set(y))


def umap_reducer(seed=None):
    from umap import UMAP

    options = {"n_neighbors": 15, "n_components": 5, "min_dist": 0.0}
    return UMAP(metric="cosine", random_state=seed, **options)


def costed(function):
    """Give a call's processor seconds, which other work disturbs little, and result."""
    start = time.process_time()
    result = function()
    return time.process_time() - start, result


def percentages(y, labels):
    return {name: 100 * score for name, score in clustering_scores(y, labels).items()}


def mean_over_seeds(model, X, y, n_seeds):
    runs = []
    for seed in range(n_seeds):
        seconds, _ = costed(partial(model.set_params(random_state=seed).fit, X))
        runs.append({**percentages(y, model.labels_), "seconds": seconds})
        runs[-1]["n_clusters"] = len(set(model.labels_))
    return pd.DataFrame(runs).mean().to_dict()


def methods(part, X, n_classes):
    """Give each method's name, its estimator and its input."""
    if part == "umap":
        embedded = umap_reducer(0).fit_transform(normalize(X))
        return [("UMAP, k-means", KMeans(n_classes, n_init=10), embedded)]
    if part == "stronger":
        centred = DeepFeatureClusterer(
            reducer=make_pipeline(StandardScaler(with_std=False), Normalizer()),
            clusterer=MahalanobisKMeans(n_classes, shrinkage=0.3),
        )
        defaults = DeepFeatureClusterer(n_classes)
        return [("e5", defaults, X), ("e5, centred", centred, X)]
    ours = ("mahalanobis", DeepFeatureClusterer(n_classes), X)
    if part == "auto":
        return [ours, ("auto", DeepFeatureClusterer("auto"), X)]
    return [ours, ("k-means", DeepFeatureClusterer(n_classes, clusterer="kmeans"), X)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["defaults", "stronger", "auto", "umap"]
    parser.add_argument("part", nargs="?", choices=parts, default="defaults")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=[*CORPORA])
    parser.add_argument("--seeds", type=int, default=3)
    add_memory_option(parser)
    options = parser.parse_args()

    for corpus in options.corpora:
        rows = []
        _, X, y, n_classes = load(corpus, options.memory, options.part == "stronger")
        for name, model, features in methods(options.part, X, n_classes):
            scores = mean_over_seeds(model, features, y, options.seeds)
            rows.append({"method": name, **scores})
        print_table(f"{corpus}: means over {options.seeds} seeds", rows)


if __name__ == "__main__":
    main()
