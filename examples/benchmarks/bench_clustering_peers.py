"""Time to cluster DBpedia, beside UMAP with k-means and beside BERTopic.

Needs umap-learn, bertopic and sentence-transformers. All methods get the same MiniLM
features, and UMAP is compiled first. Each side's encoder is timed on --encoded texts,
and that rate gives the time of the whole job; 14000 measures it outright.
"""

import argparse

from _measure import print_table, timed
from bench_clustering import add_memory_option, load, percentages, umap_reducer
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from sktextsem import DeepFeatureClusterer, PretrainedEncoder, TCREExplainer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoded", type=int, default=140)
    add_memory_option(parser)
    options = parser.parse_args()
    texts, X, y, n_classes = load("dbpedia", options.memory)
    X = normalize(X)
    # From 4,096 rows on, UMAP runs the same code as for all of them.
    umap_reducer().set_params(n_epochs=11).fit(X[:4096])

    def umap_kmeans():
        return KMeans(n_classes, n_init=10).fit_predict(umap_reducer().fit_transform(X))

    rows = []
    for name, fit in [
        ("sktextsem", lambda: DeepFeatureClusterer(n_classes).fit_predict(X)),
        ("UMAP, k-means", umap_kmeans),
    ]:
        seconds, labels = timed(fit)
        rows.append({"method": name, "seconds": seconds, **percentages(y, labels)})
    print_table("From features to labels", rows)

    def themes():
        encoder = PretrainedEncoder(memory=options.memory)
        clusterer = DeepFeatureClusterer("auto", encoder=encoder)
        return TCREExplainer(clusterer=clusterer).fit_predict(texts)

    some = texts[:: max(len(texts) // options.encoded, 1)]
    peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    rows = []
    for name, encode, fit in [
        ("sktextsem", PretrainedEncoder().fit(some).transform, themes),
        ("BERTopic", peer.encode, lambda: BERTopic().fit_transform(texts, X)[0]),
    ]:
        encode(some[:8])
        encoding = timed(lambda: encode(some))[0] * len(texts) / len(some)  # noqa: B023
        seconds, labels = timed(fit)
        rows.append(
            {
                "method": name,
                "encoding s": encoding,
                "rest s": seconds,
                "whole s": encoding + seconds,
                "themes": len(set(labels) - {-1}),
                "unassigned %": 100 * list(labels).count(-1) / len(texts),
                **percentages(y, labels),
            }
        )
    print_table("From texts to named themes, their number unknown", rows)


if __name__ == "__main__":
    main()
