"""From numbered words to a matrix of documents by terms."""

from itertools import count
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.threads import row_ranges, thread_map
from sktextsem.text._kernels import (
    CLOSES,
    HALF,
    LOW,
    N_MARKERS,
    OPENS,
    ROW,
    count_rows,
    keep_counted,
    keep_for_ngrams,
)
from sktextsem.text._lexicon import Lexicon
from sktextsem.text._runs import Runs
from sktextsem.text._tables import KeyTable, number_rows, with_room


class Terms(NamedTuple):
    """Distinct spellings of terms, each a row of numbered words filled up with -1.

    `changed_stems` has the stem of each word that is not its own stem.
    """

    numbers: dict[str, int]
    changed_stems: dict[int, str]
    rows: np.ndarray

    def take(self, which: np.ndarray) -> "Terms":
        """Select terms."""
        return self._replace(rows=self.rows[which])

    def spellings(self) -> list[str]:
        """Write each term."""
        return _write(list(self.numbers), self.rows)

    def stems(self) -> list[str]:
        """Write each term's stem."""
        stems = list(self.numbers)
        for number, stem in self.changed_stems.items():
            stems[number] = stem
        return _write(stems, self.rows)

    def is_changed(self) -> np.ndarray:
        """Tell the terms that are not their own stem."""
        is_changed = np.zeros(len(self.numbers) + 1, bool)
        is_changed[list(self.changed_stems)] = True
        return np.logical_or.reduce([is_changed[column] for column in self.rows.T])

    def number_stems(self) -> np.ndarray:
        """Number the stems, from 0 up, and give each term's."""
        if not self.changed_stems:
            return np.arange(len(self.rows))
        labels = np.append(np.arange(len(self.numbers)), -1)
        others: dict[str, int] = {}
        labels[list(self.changed_stems)] = [
            self.numbers.get(stem) or others.setdefault(stem, len(labels) + len(others))
            for stem in self.changed_stems.values()
        ]
        return number_rows(labels[self.rows])

    def alphabetical(self) -> np.ndarray:
        """Give the order of the terms."""
        used = np.zeros(len(self.numbers) + 1, bool)
        used[self.rows] = True
        words = list(self.numbers)
        order = np.array(
            sorted(np.flatnonzero(used[:-1]).tolist(), key=words.__getitem__), np.intp
        )
        ranks = np.zeros(len(used), np.int64)
        ranks[order] = np.arange(1, len(order) + 1)
        keys = ranks[self.rows[:, 0]]
        for i, column in enumerate(self.rows.T[1:]):
            if i:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys << HALF | ranks[column]
        return np.argsort(keys)


def whole_terms(spellings: list[str], stems: list[str]) -> tuple[Terms, np.ndarray]:
    """Make `Terms` of one word each, and give the term of each spelling."""
    stem_of = dict(zip(spellings, stems))
    numbers = dict(zip(stem_of, count()))
    changed = {i: s for i, (word, s) in enumerate(stem_of.items()) if s != word}
    terms = Terms(numbers, changed, np.arange(len(numbers))[:, None])
    return terms, np.fromiter(map(numbers.__getitem__, spellings), np.intp)


def _write(words: list[str], rows: np.ndarray) -> list[str]:
    table = np.array([*words, ""], dtype=object)
    texts = table[rows[:, 0]]
    if rows.shape[1] > 1:
        table[:-1] = " " + table[:-1]
    for column in rows.T[1:]:
        texts += table[column]
    return texts.tolist()


class Counts(NamedTuple):
    """Each document's count of terms, and each term's occurrences.

    The CSR arrays hold provisional numbers, and `term_at` gives the term of each.
    """

    terms: Terms
    occurrences: np.ndarray
    term_at: np.ndarray
    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray

    @property
    def n_documents(self) -> int:
        """Give the number of rows."""
        return len(self.indptr) - 1

    def in_columns(
        self, columns: np.ndarray, n_columns: int, n_jobs: int | None = None
    ) -> sp.csr_matrix:
        """Add each term to its column, and drop those whose column is -1."""
        column_at = columns.astype(np.int32)[self.term_at]

        def convert(rows: tuple[int, int]) -> sp.csr_matrix:
            indptr = self.indptr[rows[0] : rows[1] + 1]
            entries = slice(indptr[0], indptr[-1])
            indices = column_at.take(self.indices[entries])
            data = self.data[entries] * (indices >= 0)
            part = sp.csr_matrix(
                (data, np.maximum(indices, 0), indptr - indptr[0]),
                shape=(len(indptr) - 1, n_columns),
            )
            part.eliminate_zeros()
            if 4 * part.nnz > n_columns:  # sorts each row, in linear time
                part = part.tocsc().tocsr()
            part.sum_duplicates()
            return part

        with thread_map(n_jobs) as run:
            parts = run(convert, row_ranges(self.indptr, max(2**20, 2 * n_columns)))
        matrix = parts[0] if len(parts) == 1 else sp.vstack(parts, format="csr")
        del parts
        matrix.data = matrix.data.astype(np.int64)
        return matrix

    def count_documents(self, groups: np.ndarray) -> np.ndarray:
        """Count the documents that hold any term of each group."""
        n_groups = groups.max(initial=-1) + 1
        if n_groups < len(groups):
            return self.in_columns(groups, n_groups).getnnz(axis=0)
        counts = np.bincount(self.indices, minlength=len(self.term_at))
        return np.bincount(groups[self.term_at], counts, n_groups).astype(np.int64)


class TermCounter:
    """Counts the terms of block after block of a lexicon's words.

    Provisionally, word `w` is term ``2 * w``. The n-grams are the odd terms, and are
    numbered by their first word and the term that follows it.
    """

    def __init__(
        self, lexicon: Lexicon, phrases: Runs, ngram_range: tuple[int, int]
    ) -> None:
        self.lexicon, self.phrases, self.ngram_range = lexicon, phrases, ngram_range
        self._ngrams = KeyTable()
        self._tally = np.zeros((0, 2), np.int64)
        self._data, self._indices = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        self._row_ends = [np.zeros(1, np.int64)]

    def add(self, words: np.ndarray) -> None:
        """Count a block, in which each document ends in ROW."""
        lexicon = self.lexicon
        words = lexicon.without_stop_runs(lexicon.with_phrases(words, self.phrases))
        kept = np.empty(len(words), np.int32)
        if self.ngram_range[1] == 1:
            kept = kept[: keep_counted(words, lexicon.roles, kept)]
            terms = 2 * kept[None]
        else:
            edges = np.empty(len(words), np.uint8)
            kept = kept[: keep_for_ngrams(words, lexicon.roles, kept, edges)]
            terms = self._ngrams_of(kept, edges[: len(kept)])
        n_terms = 2 * max(len(lexicon.words), self._ngrams.n)
        self._tally = with_room(self._tally, n_terms)
        indices, data = np.empty(terms.size, np.int32), np.zeros(terms.size, np.int32)
        row_ends = np.empty(np.count_nonzero(kept == ROW), np.int64)
        before = self._row_ends[-1][-1]
        n = count_rows(kept, terms, self._tally, before, indices, data, row_ends)
        self._data.append(data[:n].copy())
        self._indices.append(indices[:n].copy())
        self._row_ends.append(row_ends)

    def _ngrams_of(self, words: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Give a row for each length, with the term that starts at each word or -1."""
        low, high = self.ngram_range
        terms = np.where(words >= N_MARKERS, 2 * words, -1)
        firsts = (terms >> 1).astype(np.int64) << HALF
        opens, closes = edges & OPENS > 0, edges & CLOSES > 0
        levels = []
        for n in range(1, high + 1):
            if n > 1:  # a -1 in either half makes a negative key, and so the term -1
                terms = (
                    2 * self._ngrams.number(firsts[: len(terms) - 1] | terms[1:]) + 1
                )
            if terms.max(initial=-1) < 0:
                break
            if n >= low:
                level = np.full(len(words), -1, np.int32)
                is_term = opens[: len(terms)] & closes[n - 1 :]
                level[: len(terms)] = np.where(is_term, terms, -1)
                levels.append(level)
        return np.array(levels, np.int32).reshape(len(levels), len(words))

    def finish(self) -> Counts:
        """Give the counts of all blocks."""
        lexicon = self.lexicon
        found = rest = np.flatnonzero(self._tally[:, 0])
        columns = []
        while (is_ngram := (rest > 0) & (rest & 1 > 0)).any():
            keys = self._ngrams.known.take(rest >> 1, mode="clip")
            columns.append(np.where(is_ngram, keys >> HALF, rest >> 1))
            rest = np.where(is_ngram, keys & LOW, -1)
        rows = np.array([*columns, rest >> 1], np.int32).T
        terms = Terms(lexicon.numbers, lexicon.changed_stems, rows)
        which, occurrences = np.arange(len(found)), self._tally[found, 0]
        if columns and (self.phrases or not lexicon.rules.is_default):
            # A word can hold a space here, so two rows can spell the same term.
            terms, which = whole_terms(terms.spellings(), terms.stems())
            occurrences = np.bincount(which, occurrences).astype(np.int64)
        term_at = np.zeros(found.max(initial=-1) + 1, np.int32)
        term_at[found] = which
        arrays = map(_joined, [self._data, self._indices, self._row_ends])
        return Counts(terms, occurrences, term_at, *arrays)


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    """Join blocks, and let go of them."""
    whole = np.concatenate(blocks)
    blocks.clear()
    return whole
