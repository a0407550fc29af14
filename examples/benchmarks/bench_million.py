"""The whole job: many short texts to named themes and a label for each.

No corpus of ours has a million texts, so they are spliced from Banking77, Stack
Overflow, the tweets and AG News: the beginning of one text, and the end of another of
its class. No two are equal, even in lower case, and no features are cached. Twenty
classes are rare, with 0.02% of the texts each. Each run
has a process of its own, and is timed from its texts to its labels, with the loading of
the network. Fit once beforehand, so that the model is on disk and the kernels compiled.

It needs the embed extra; "dask" needs the dask extra, and "bertopic" that package.
"""

import argparse
import random
import time

import numpy as np
from _corpora import CORPORA
from _measure import in_new_process, peak_megabytes, print_table
from _rare_subjects import RARE, score
from sklearn.frozen import FrozenEstimator

from sktextsem import DistilledEncoder, ThemeModel

SOURCES = ["banking77", "stackoverflow", "tweets", "ag_news"]
# On Dask, the themes are found in this many texts, and the workers label them all.
DASK_SAMPLE = 150_000
RARE_SHARE = 0.0002


def splice(n_texts):
    """Return distinct texts in random order, and the class of each."""
    classes = {}
    for corpus in SOURCES:
        for text, label in zip(*CORPORA[corpus](return_X_y=True)):
            classes.setdefault(f"{corpus} {label}", []).append(text.split())
    common = [name for name in classes if name not in RARE for _ in classes[name]]
    rng, seen, texts, labels = random.Random(0), set(), [], []
    planted = [name for name in RARE for _ in range(round(RARE_SHARE * n_texts))]
    while len(texts) < n_texts:
        name = planted[len(texts)] if len(texts) < len(planted) else rng.choice(common)
        first, second = rng.choices(classes[name], k=2)
        share = rng.uniform(0.25, 0.75)
        words = (
            first[: round(share * len(first))] + second[round(share * len(second)) :]
        )
        text = " ".join(words)
        if text and (key := hash(text.lower())) not in seen:
            seen.add(key)
            texts.append(text)
            labels.append(name)
    order = np.random.default_rng(0).permutation(n_texts)
    return [texts[i] for i in order], np.array(labels, dtype=object)[order]


def student(options):
    return DistilledEncoder(n_samples=options.samples, random_state=0)


def themes(encoder):
    return ThemeModel(encoder=encoder, n_jobs=-1, random_state=0)


def describe(model, encoder):
    print(f"\nfidelity_ {encoder.fidelity_:.3f}, {len(encoder.vocabulary_):,} tokens")
    print(model.themes_[["name", "size"]].to_string(max_rows=20))


def run_local(texts, options):
    model = themes(student(options)).fit(texts)
    describe(model, model.encoder_)
    return model.labels_, 0


def run_dask(texts, options):
    import dask.bag
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=options.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        size = min(25_000, -(-len(texts) // options.workers))
        parts = [texts[start : start + size] for start in range(0, len(texts), size)]
        # One key for each part: a bare list of lists would be taken apart.
        futures = client.scatter({f"texts-{i}": part for i, part in enumerate(parts)})
        bag = dask.bag.from_delayed(list(map(dask.delayed, futures.values())))
        encoder = student(options).fit(bag)
        # The texts are in random order already.
        model = themes(FrozenEstimator(encoder)).fit(texts[:DASK_SAMPLE])
        describe(model, encoder)
        labels = model.set_params(n_jobs=1).predict(bag).compute()
        return labels, sum(client.run(peak_megabytes).values())


def run_bertopic(texts, options):
    from bertopic import BERTopic

    model = BERTopic(embedding_model="sentence-transformers/all-MiniLM-L6-v2")
    return np.array(model.fit_transform(texts)[0]), 0


RUNS = {"local": run_local, "dask": run_dask, "bertopic": run_bertopic}


def measure(name, n_texts, options):
    texts, classes = splice(n_texts)
    start, processor_start = time.perf_counter(), time.process_time()
    labels, of_workers = RUNS[name](texts, options)
    seconds, megabytes = time.perf_counter() - start, peak_megabytes() + of_workers
    return {
        "texts": n_texts,
        "seconds": seconds,
        "this process's processor seconds": time.process_time() - processor_start,
        "peak GB": megabytes / 1000,
        **score(classes, labels),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=["local", "dask"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000_000])
    parser.add_argument("--samples", type=int, default=DistilledEncoder().n_samples)
    parser.add_argument("--workers", type=int, default=2, help="for Dask")
    options = parser.parse_args()
    for n_texts in options.sizes:
        for name in options.runs:
            print_table(name, [in_new_process(measure, name, n_texts, options)])


if __name__ == "__main__":
    main()
