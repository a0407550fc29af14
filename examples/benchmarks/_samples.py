"""Harder tests made from the labelled corpora: subsets, uneven classes and mixtures."""

import numpy as np

# Their classes are as fine as themes. The others' classes are compared with parents.
FINE = ("banking77", "tweets")

# For each test, its parts: a corpus, how many of its classes, how many texts at most,
# and the exponent of the classes' sizes. 0 keeps their proportions, and 1 is Zipf's.
SAMPLES = {
    "banking77": [("banking77", 77, 3000, 0)],
    "banking77, 20 classes": [("banking77", 20, 3000, 0)],
    "banking77, uneven": [("banking77", 77, 3000, 0.5)],
    "tweets": [("tweets", 89, 3000, 0)],
    "banking77 and tweets": [("banking77", 60, 3000, 0), ("tweets", 89, 1500, 0)],
    "stackoverflow": [("stackoverflow", 20, 3000, 0)],
    "stackoverflow, uneven": [("stackoverflow", 20, 3000, 1)],
    "dbpedia": [("dbpedia", 14, 3000, 0)],
    "dbpedia, uneven": [("dbpedia", 14, 3000, 1)],
    "yahoo": [("yahoo", 10, 3000, 0)],
    "yahoo, 5 classes": [("yahoo", 5, 1500, 0)],
    "ag_news": [("ag_news", 4, 3000, 0)],
    "r2": [("r2", 2, 3000, 0)],
    "r5": [("r5", 5, 3000, 0)],
    "bbc": [("bbc", 5, 3000, 0)],
    "docstrings": [("docstrings", 7, 3000, 0)],
    "news, questions and code": [
        ("ag_news", 4, 700, 0),
        ("stackoverflow", 8, 1400, 0),
        ("dbpedia", 8, 1400, 0),
    ],
    "sib200": [("sib200", 7, 3000, 0)],
    "clothing": [("clothing", 99, 3000, 0)],
    "restaurants": [("restaurants", 99, 3000, 0)],
    "laptops": [("laptops", 99, 3000, 0)],
}


def draw(name, load, seed):
    """Return the texts, features and classes of a test. `load` reads one corpus."""
    rng = np.random.default_rng(seed)
    all_texts, features, classes = [], [], []
    for part, (corpus, n_classes, size, exponent) in enumerate(SAMPLES[name]):
        texts, X, y = load(corpus)[:3]
        ids, y = np.unique(y, return_inverse=True)
        ranks = 1 + rng.permutation(len(ids))[y]
        # Keep each text with a chance that falls with its class's rank.
        is_kept = (ranks <= n_classes) & (rng.random(len(y)) < 0.9 / ranks**exponent)
        rows = rng.permutation(np.flatnonzero(is_kept))[:size]
        all_texts += [texts[row] for row in rows]
        features.append(X[rows])
        classes.append(1000 * part + y[rows])
    return all_texts, np.vstack(features), np.concatenate(classes)


def is_fine(name):
    return SAMPLES[name][0][0] in FINE
