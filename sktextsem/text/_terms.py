"""From words to terms, and the counting of terms by spelling and by stem."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import Stemmer

from sktextsem.text._tokens import find_unspaced


class Analyzer:
    """Gives a text's terms as they are spelled: the kept words and their n-grams."""

    def __init__(
        self,
        tokenize: Callable[[str], list[str]],
        stop_words: list[str],
        min_length: int,
        ngram_range: tuple[int, int],
    ) -> None:
        self.tokenize = tokenize
        self.min_length = min_length
        self.ngram_range = ngram_range
        runs = [tokenize(word) for word in stop_words]
        self.stop_words = {run[0] for run in runs if len(run) == 1}
        # A stop word such as "won't" is two words here, and "won" alone must stay.
        self.stop_runs: dict[str, list[list[str]]] = {}
        for run in runs:
            if len(run) > 1:
                self.stop_runs.setdefault(run[-1], []).append(run)

    def __call__(self, text: str) -> list[str]:
        words = self.tokenize(text)
        if not self.stop_runs.keys().isdisjoint(words):
            words = self._without_stop_runs(words)
        stop_words, min_length = self.stop_words, self.min_length
        words = [
            word
            for word in words
            if word not in stop_words
            and (len(word) >= min_length or find_unspaced(word))
        ]
        low, high = self.ngram_range
        if high == 1:
            return words
        return [
            " ".join(words[start : start + n])
            for n in range(low, min(high, len(words)) + 1)
            for start in range(len(words) - n + 1)
        ]

    def _without_stop_runs(self, words: list[str]) -> list[str]:
        dropped: set[int] = set()
        for stop, word in enumerate(words, 1):
            for run in self.stop_runs.get(word, ()):
                if words[max(stop - len(run), 0) : stop] == run:
                    dropped.update(range(stop - len(run), stop))
        return [word for i, word in enumerate(words) if i not in dropped]


class Counts(NamedTuple):
    """A matrix of documents by spellings, with each column's spelling and stem."""

    matrix: sp.csr_matrix
    spellings: list[str]
    stems: list[str]

    def in_columns(self, column_of_stem: dict[str, int]) -> sp.csr_matrix:
        """Add up the spellings of each given stem, and drop the others."""
        columns = np.array([column_of_stem.get(stem, -1) for stem in self.stems], int)
        kept = np.flatnonzero(columns >= 0)
        merge = sp.csr_matrix(
            (np.ones(len(kept), np.int64), (kept, columns[kept])),
            shape=(len(columns), len(column_of_stem)),
        )
        merged = self.matrix @ merge
        merged.sort_indices()
        return merged


def count_terms(
    documents: Iterable[str], analyze: Analyzer, stemmer: str | None
) -> Counts:
    """Count in one pass over the documents, and stem each spelling once."""
    columns: dict[str, int] = defaultdict(count().__next__)
    indptr, indices, data = array("q", [0]), array("i"), array("q")
    for document in documents:
        terms = Counter(analyze(document))
        indices.extend(map(columns.__getitem__, terms))
        data.extend(terms.values())
        indptr.append(len(data))
    matrix = sp.csr_matrix(
        (np.asarray(data), np.asarray(indices), np.asarray(indptr)),
        shape=(len(indptr) - 1, len(columns)),
    )
    spellings = list(columns)
    if stemmer is None:
        return Counts(matrix, spellings, spellings)
    # A Stemmer holds state, so threads cannot share one.
    stem = Stemmer.Stemmer(stemmer).stemWords
    stems = [" ".join(stem(term.split(" "))) for term in spellings]
    return Counts(matrix, spellings, stems)
