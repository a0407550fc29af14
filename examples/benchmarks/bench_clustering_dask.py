"""Clustering DBpedia's features on two Dask workers, beside a local fit."""

import argparse

import dask.array as da
from _corpora import add_memory_option, load
from _measure import print_table
from bench_clustering import mean_over_seeds
from distributed import Client, LocalCluster

from sktextsem import DeepFeatureClusterer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    add_memory_option(parser)
    options = parser.parse_args()
    _, X, y, n_classes = load("dbpedia", options.memory)
    model = DeepFeatureClusterer(n_classes)
    rows = [{"input": "array", **mean_over_seeds(model, X, y, options.seeds)}]
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster,
        Client(cluster),
    ):
        blocks = da.from_array(X, chunks=(2_000, -1)).persist()
        scores = mean_over_seeds(model, blocks, y, options.seeds)
        rows.append({"input": "7 Dask blocks", **scores})
    for row in rows:
        del row["seconds"]  # the client's alone
    print_table(f"Means over {options.seeds} seeds", rows)


if __name__ == "__main__":
    main()
