"""Loaders of public corpora, and a generator of synthetic ones."""

from sktextsem.datasets._bbc import fetch_bbc, fetch_bbc_vectorized
from sktextsem.datasets._docstrings import load_docstrings
from sktextsem.datasets._nips import fetch_nips, fetch_nips2015, fetch_smart_stop_words
from sktextsem.datasets._reviews import fetch_clothing_reviews, fetch_semeval
from sktextsem.datasets._short_texts import (
    fetch_ag_news,
    fetch_banking77,
    fetch_dbpedia,
    fetch_reuters,
    fetch_stackoverflow,
    fetch_tweets,
    fetch_yahoo_answers,
)
from sktextsem.datasets._sib200 import fetch_sib200
from sktextsem.datasets._synthetic import make_topic_corpus

__all__ = [
    "fetch_ag_news",
    "fetch_banking77",
    "fetch_bbc",
    "fetch_bbc_vectorized",
    "fetch_clothing_reviews",
    "fetch_dbpedia",
    "fetch_nips",
    "fetch_nips2015",
    "fetch_reuters",
    "fetch_semeval",
    "fetch_sib200",
    "fetch_smart_stop_words",
    "fetch_stackoverflow",
    "fetch_tweets",
    "fetch_yahoo_answers",
    "load_docstrings",
    "make_topic_corpus",
]
