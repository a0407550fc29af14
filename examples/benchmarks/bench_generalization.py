"""Themes of subsets, uneven classes and mixtures of the corpora, beside the peers.

Every method gets the same MiniLM features, and labels are used only to score. It needs
umap-learn, hdbscan and evoc; their labels are kept beside the features.
"""

import argparse
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from _corpora import add_memory_option, load
from _measure import print_table
from _samples import SAMPLES, draw
from _theme_peers import peer_labels
from bench_themes import ami, labels_to_score, theme_model

from sktextsem import DeepFeatureClusterer
from sktextsem.metrics import clustering_accuracy


def compare(name, seed, memory):
    texts, X, y = draw(name, partial(load, memory=memory), seed)
    n_classes = len(set(y))
    kept = joblib.Memory(Path(memory, "peers"), verbose=0)
    peers = kept.cache(peer_labels)(X, n_classes, seed)
    model = theme_model(texts, X).fit(texts)
    given = theme_model(texts, X).set_params(n_themes=n_classes, allow_noise=False)
    told = {
        "ThemeModel": given.set_params(n_parents=1).fit_predict(texts),
        "Deep": DeepFeatureClusterer(n_classes, random_state=seed).fit_predict(X),
        "k-means": peers["k-means"],
        "UMAP": peers["UMAP, k-means"],
    }
    return {
        "classes": n_classes,
        "themes": len(model.themes_),
        "parents": len(model.parents_),
        "noise %": 100 * np.mean(model.labels_ < 0),
        "ours AMI": ami(y, labels_to_score(SAMPLES[name][0][0], model), X),
        "BERTopic AMI": ami(y, peers["BERTopic"], X),
        "EVoC AMI": ami(y, peers["EVoC"], X),
    } | {f"{k} ACC": 100 * clustering_accuracy(y, v) for k, v in told.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", nargs="+", choices=SAMPLES, default=[*SAMPLES])
    parser.add_argument("--seeds", nargs="+", type=int, default=[10, 11])
    add_memory_option(parser)
    options = parser.parse_args()
    rows = []
    for name in options.samples:
        runs = [compare(name, seed, options.memory) for seed in options.seeds]
        rows.append({"sample": name, **pd.DataFrame(runs).mean()})
    print_table("AMI without the number of classes, and accuracy with it", rows)


if __name__ == "__main__":
    main()
