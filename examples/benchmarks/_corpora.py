"""The labelled corpora of the benchmarks, with their features."""

import tempfile
from functools import cache, partial
from pathlib import Path

import pandas as pd

from sktextsem import PretrainedEncoder, datasets

CORPORA = {
    "banking77": datasets.fetch_banking77,
    "tweets": datasets.fetch_tweets,
    "stackoverflow": datasets.fetch_stackoverflow,
    "ag_news": datasets.fetch_ag_news,
    "dbpedia": datasets.fetch_dbpedia,
    "yahoo": datasets.fetch_yahoo_answers,
    "r2": partial(datasets.fetch_reuters, n_classes=2),
    "r5": partial(datasets.fetch_reuters, n_classes=5),
    "bbc": datasets.fetch_bbc,
    "docstrings": datasets.load_docstrings,
}


def clothing_classes(return_X_y):
    data = datasets.fetch_clothing_reviews()
    return data.data, pd.factorize(data.metadata["product_class"], sort=True)[0]


def semeval_sentences(domain, return_X_y):
    """Return the sentences that have one category, if it has 20 such sentences."""
    data = datasets.fetch_semeval(domain)
    categories = data.opinions.groupby("sentence")["category"]
    y = categories.first()[categories.nunique() == 1]
    y = y[y.map(y.value_counts()) >= 20]
    return data.sentences["text"][y.index].tolist(), pd.factorize(y, sort=True)[0]


# No rule for themes or parents was chosen with the classes of these in view.
HELD_OUT = {
    "sib200": partial(datasets.fetch_sib200, "english"),
    "clothing": clothing_classes,
    "restaurants": partial(semeval_sentences, "restaurants"),
    "laptops": partial(semeval_sentences, "laptops"),
}
STRONGER = {"model": "intfloat/e5-small-v2", "prefix": "query: "}


def add_memory_option(parser):
    default = str(Path(tempfile.gettempdir()) / "sktextsem-features")
    parser.add_argument("--memory", default=default, help="folder that keeps features")


@cache
def load(corpus, memory, stronger=False):
    """Return a corpus's texts, their features, their classes and how many those are."""
    texts, y = (CORPORA | HELD_OUT)[corpus](return_X_y=True)
    encoder = PretrainedEncoder(memory=memory, **(STRONGER if stronger else {}))
    return texts, encoder.fit_transform(texts), y, len(set(y))
