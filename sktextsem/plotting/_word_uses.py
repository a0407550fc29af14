"""Which documents contain each word of a topic browser, and under which topic."""

from typing import TypedDict

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from sktextsem.plotting._content import theme_codes
from sktextsem.plotting._ldavis import Topics

_CELLS_PER_BLOCK = 2**21


class WordIndex(TypedDict):
    """The uses of all words, sorted by word and then by the page's row.

    A use is a word in one document under one topic, however often it occurs there.
    Small and repeated numbers compress best, so rows are stored as differences, and the
    commonest topic as 0.
    """

    lengths: np.ndarray  # the number of uses of each word
    steps: np.ndarray  # a use's row minus the row of the word's previous use
    topics: np.ndarray  # 0 for the row's main theme, or else 1 + the topic's position


class WordCounts(TypedDict):
    """The number of documents with a word, for a page that cannot list them."""

    total: int
    byTopic: list[tuple[int, int]]  # a topic's position, and its number


def find_word_uses(topics: Topics) -> pd.DataFrame:
    """List each distinct ``word``, ``document`` and ``topic``, all as positions.

    In a topic model, a document's word belongs to the topic that is likeliest to have
    produced it. Otherwise it belongs to its passage's theme. The position after the
    last topic stands for none.
    """
    n_topics = len(topics.topic_word)
    if topics.passage_counts is not None:
        rows, words = topics.passage_counts.nonzero()
        passages = topics.themes.passages
        documents = passages.documents[rows]
        owners = passages.theme_positions[rows] % (n_topics + 1)
    else:
        documents, words = topics.counts.nonzero()
        word_topic, owners = topics.topic_word.T.copy(), np.empty_like(words)
        for block in gen_batches(len(words), _CELLS_PER_BLOCK // n_topics):
            weights = topics.doc_topic[documents[block]] * word_topic[words[block]]
            owners[block] = np.where(
                weights.any(axis=1), weights.argmax(axis=1), n_topics
            )
    uses = pd.DataFrame({"word": words, "document": documents, "topic": owners})
    return uses.drop_duplicates()


def count_word_uses(
    uses: pd.DataFrame, words: np.ndarray, n_topics: int
) -> list[WordCounts]:
    """Count the documents with each of `words`."""
    totals = uses.groupby("word")["document"].nunique().reindex(words, fill_value=0)
    counts = {word: WordCounts(total=n, byTopic=[]) for word, n in totals.items()}
    wanted = uses[(uses["topic"] < n_topics) & uses["word"].isin(words)]
    for (word, topic), n in wanted.groupby(["word", "topic"]).size().items():
        counts[word]["byTopic"].append((topic, n))
    return list(counts.values())


def index_word_uses(topics: Topics, uses: pd.DataFrame, rows: np.ndarray) -> WordIndex:
    """Index the uses in the documents at `rows`, which are those of the page."""
    held = uses.assign(row=pd.Index(rows).get_indexer(uses["document"]))
    held = held[held["row"] >= 0].sort_values(["word", "row"])
    is_main = held["topic"] == theme_codes(topics.themes)[held["document"]]
    return WordIndex(
        lengths=np.bincount(held["word"], minlength=len(topics.vocabulary)),
        steps=(
            held["row"] - held.groupby("word")["row"].shift(fill_value=0)
        ).to_numpy(),
        topics=np.where(is_main, 0, held["topic"] + 1),
    )
