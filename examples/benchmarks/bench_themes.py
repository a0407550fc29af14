"""Themes of the ten labelled corpora, beside k-means, UMAP, BERTopic's recipe and EVoC.

`quality` scores ThemeModel, which is not told the number of classes, and
DeepFeatureClusterer, which is. `steady` refits on nine tenths of a corpus, and
`outliers` adds texts from the other corpora. Every method gets the same MiniLM
features, and labels are used only to score. `quality` needs umap-learn, hdbscan and
evoc; their labels are kept beside the features.
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from _corpora import CORPORA, add_memory_option, load
from _measure import print_table
from _samples import FINE
from _theme_peers import peer_labels, without_noise
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import FunctionTransformer

from sktextsem import DeepFeatureClusterer, ThemeModel
from sktextsem.metrics import clustering_accuracy, clustering_scores


def theme_model(texts, X, seed=0):
    """Return a model that looks its features up. Names are not scored here."""
    rows = {text: row for row, text in enumerate(texts)}
    encoder = FunctionTransformer(lambda some: X[[rows.get(text, 0) for text in some]])
    return ThemeModel(cleaner=None, encoder=encoder, random_state=seed)


def labels_to_score(corpus, model):
    """Return the themes if the corpus's classes are fine, and otherwise the parents."""
    if corpus in FINE:
        return model.labels_
    return model.themes_["parent"].reindex(model.labels_, fill_value=-1).to_numpy()


def ami(y, labels, X):
    return 100 * adjusted_mutual_info_score(y, without_noise(labels, X))


def told(name, y, labels):
    nmi = list(clustering_scores(y, labels).values())[1]
    return {
        f"{name} ACC": 100 * clustering_accuracy(y, labels),
        f"{name} NMI": 100 * nmi,
    }


def quality(corpus, options):
    texts, X, y, n_classes = load(corpus, options.memory)
    # Under 25,000 texts, the seed has no effect.
    model = theme_model(texts, X).fit(texts)
    labels = labels_to_score(corpus, model)
    row = {
        "themes": len(model.themes_),
        "parents": len(model.parents_),
        "noise %": 100 * np.mean(labels < 0),
        "ours AMI": ami(y, labels, X),
    }
    runs = []
    kept = joblib.Memory(Path(options.memory, "peers"), verbose=0)
    for seed in range(options.seeds):
        peers = kept.cache(peer_labels)(X, n_classes, seed)
        ours = DeepFeatureClusterer(n_classes, random_state=seed).fit_predict(X)
        runs.append(
            {
                "BERTopic AMI": ami(y, peers["BERTopic"], X),
                "EVoC AMI": ami(y, peers["EVoC"], X),
                **told("ours", y, ours),
                **told("k-means", y, peers["k-means"]),
                **told("UMAP", y, peers["UMAP, k-means"]),
            }
        )
    return {**row, **pd.DataFrame(runs).mean()}


def steady(corpus, options):
    texts, X, _, _ = load(corpus, options.memory)
    whole = theme_model(texts, X).fit_predict(texts)
    order = np.random.default_rng(0).permutation(len(texts))
    row = {}
    for name, rows in [
        ("seed and order", order),
        ("a tenth less", order[len(X) // 10 :]),
    ]:
        labels = theme_model(texts, X, seed=1).fit_predict([texts[i] for i in rows])
        row[f"ARI, {name}"] = adjusted_rand_score(whole[rows], labels)
    return row


def outliers(corpus, options):
    """Add a tenth of texts from corpora that are about other things."""
    texts, X, _, _ = load(corpus, options.memory)
    rng = np.random.default_rng(0)
    own = rng.permutation(len(texts))[:4500]
    texts, X = [texts[i] for i in own], X[own]
    sources = [name for name in ("dbpedia", "yahoo", "ag_news") if name != corpus]
    for source in sources:
        others, features, _, _ = load(source, options.memory)
        drawn = rng.permutation(len(others))[: len(own) // 9 // len(sources)]
        texts, X = texts + [others[i] for i in drawn], np.vstack([X, features[drawn]])
    is_noise = theme_model(texts, X).fit_predict(texts) < 0
    return {
        "outliers with -1, %": 100 * is_noise[len(own) :].mean(),
        "others with -1, %": 100 * is_noise[: len(own)].mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"quality": quality, "steady": steady, "outliers": outliers}
    parser.add_argument("part", nargs="?", choices=parts, default="quality")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=[*CORPORA])
    parser.add_argument("--seeds", type=int, default=3)
    add_memory_option(parser)
    options = parser.parse_args()
    rows = [
        {"corpus": name, **parts[options.part](name, options)}
        for name in options.corpora
    ]
    print_table(options.part, rows)


if __name__ == "__main__":
    main()
