"""The explainer's default words beside the study's, and its time for many labels.

Words are scored by NPMI in the documents of the corpus itself. `--speed` times 200
labels beside one scikit-learn regression for each.
"""

import argparse

import numpy as np
from _corpora import CORPORA
from _measure import print_table, timed
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from sktextsem import TCREExplainer, WordCounter
from sktextsem.metrics import topic_coherence

N_TEXTS = 4_000


def load(corpus):
    texts, y = CORPORA[corpus](return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(texts))[:N_TEXTS]
    return [texts[row] for row in rows], y[rows]


def repeats(lists):
    """Give the share of the listed terms that are another form of one above them."""
    terms = [[word.replace(" ", "_") for word in words] for words in lists]
    counter = WordCounter(stop_words=None, stemmer="english", token_pattern=r"\S+")
    counts = counter.fit_transform(map(" ".join, terms))
    return 1 - counts.nnz / counts.sum()


def words(corpora, show):
    rows = []
    for corpus in corpora:
        texts, y = load(corpus)
        row = {"corpus": corpus}
        for name, ranking in [("study", "weight"), ("default", "distinctive")]:
            model = TCREExplainer(ranking=ranking, random_state=0).fit(texts, y)
            lists = list(model.indication_words_.values())
            row[f"{name} NPMI"] = topic_coherence(model, texts)
            row[f"{name} fidelity"] = model.fidelity_
            row[f"{name} repeats"] = repeats(lists)
            if show:
                print(corpus, name, *map(", ".join, lists[:5]), sep="\n  ")
        rows.append(row)
    print_table(f"Ten words for each class, from up to {N_TEXTS:,} texts", rows)


def speed(n_labels=200, n_sampled=10):
    rows = []
    for corpus in ["banking77", "ag_news"]:
        texts, _ = load(corpus)
        features = TfidfVectorizer(stop_words="english", min_df=4).fit_transform(texts)
        seeds = features[:n_labels].toarray()
        y = MiniBatchKMeans(n_labels, init=seeds, random_state=0).fit_predict(features)
        TCREExplainer().fit(texts[:100], y[:100] % 3)  # compiles
        ours, model = timed(lambda: TCREExplainer(random_state=0).fit(texts, y))  # noqa: B023
        presence = model.vectorizer_.transform(texts).sign()
        peer = LogisticRegression(solver="newton-cg")
        some = model.classes_[:n_sampled]
        theirs, _ = timed(lambda: [peer.fit(presence, y == k) for k in some])  # noqa: B023
        rows.append(
            {
                "corpus": corpus,
                "labels": len(model.classes_),
                "whole fit, with folds s": ours,
                "scikit-learn, no folds s": theirs * len(model.classes_) / n_sampled,
            }
        )
    print_table(f"{N_TEXTS:,} texts, one thread", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(CORPORA))
    parser.add_argument("--show", action="store_true", help="print some words")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    if options.speed:
        speed()
    else:
        words(options.corpora, options.show)
