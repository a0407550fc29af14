"""From numbered words to a matrix of documents by terms."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.threads import row_ranges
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
from sktextsem.text._sorting import DIGIT, sort_rows
from sktextsem.text._tables import (
    KeyTable,
    PieceTable,
    number_rows,
    one_of_each,
    with_room,
)


class Terms(NamedTuple):
    """Distinct spellings of terms, each a row of a table's words filled up with -1.

    `stem_of` gives each word's stem in the same table, and ends in -1.
    """

    table: PieceTable
    stem_of: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, table: PieceTable, stems: dict[int, str], rows: np.ndarray) -> "Terms":
        """Make terms, given the stem of each word that is not its own."""
        stem_of = np.append(np.arange(table.n), -1).astype(np.int32)
        stem_of[list(stems)] = table.number_words(list(stems.values()))
        return cls(table, stem_of, rows)

    def take(self, which: np.ndarray) -> "Terms":
        """Select terms."""
        return self._replace(rows=self.rows.take(which, axis=0))

    def spellings(self) -> list[str]:
        """Write each term."""
        return self.table.write(self.rows)

    def text(self) -> str:
        """Write the terms as one text, with a NUL after each."""
        return self.table.text_of(self.rows)

    def stems(self) -> list[str]:
        """Write each term's stem."""
        return self.table.write(self.stem_of[self.rows])

    def is_changed(self) -> np.ndarray:
        """Tell the terms that are not their own stem."""
        return self._have_any(self.stem_of[:-1] != np.arange(len(self.stem_of) - 1))

    def number_stems(self) -> np.ndarray:
        """Number the stems, from 0 up, and give each term's."""
        is_shared = np.bincount(self.stem_of[:-1]) > 1
        if not is_shared.any():
            return np.arange(len(self.rows))
        may_share = self._have_any(is_shared[self.stem_of[:-1]])
        numbers = np.cumsum(~may_share) - 1
        shared = number_rows(self.stem_of[self.rows[may_share]])
        numbers[may_share] = np.count_nonzero(~may_share) + shared
        return numbers

    def _have_any(self, is_wanted: np.ndarray) -> np.ndarray:
        is_wanted = np.append(is_wanted, False)
        return np.logical_or.reduce([is_wanted.take(column) for column in self.rows.T])

    def alphabetical(self) -> np.ndarray:
        """Give the order of the terms."""
        used = np.zeros(len(self.stem_of), bool)
        used[self.rows] = True
        order = self.table.alphabetical(np.flatnonzero(used[:-1]))
        ranks = np.zeros(len(used), np.int64)
        ranks[order] = np.arange(1, len(order) + 1)
        keys = ranks.take(self.rows[:, 0])
        if self.rows.shape[1] == 1:
            return one_of_each(keys - 1)
        for i, column in enumerate(self.rows.T[1:]):
            if i:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys << HALF | ranks.take(column)
        return np.argsort(keys)


def whole_terms(spellings: list[str], stems: list[str]) -> tuple[Terms, np.ndarray]:
    """Make `Terms` of one word each, and give the term of each spelling."""
    table = PieceTable()
    numbers = table.number_words(spellings)
    rows = np.arange(N_MARKERS, table.n, dtype=np.int32)[:, None]
    terms = Terms.of(table, dict(zip(numbers.tolist(), stems)), rows)
    return terms, numbers - N_MARKERS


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

    def in_columns(self, columns: np.ndarray, n_columns: int) -> sp.csr_matrix:
        """Add each term to its column, and drop those whose column is -1."""
        column_at = columns.astype(np.int32).take(self.term_at)
        # Pages that are never written take no memory.
        data = np.empty(len(self.data), np.int64)
        indices = np.empty(len(self.data), np.int32)
        sizes, bins = np.zeros(len(self.indptr), np.int64), np.empty(2**DIGIT, np.int64)
        done = 0
        for start, stop in row_ranges(self.indptr, 2**14):
            first, last = self.indptr[start], self.indptr[stop]
            work = np.empty((3, last - first), np.int64)
            n = sort_rows(
                self.indices[first:last],
                self.data[first:last],
                self.indptr[start : stop + 1] - first,
                column_at,
                n_columns,
                work,
                bins,
                sizes[start + 1 : stop + 1],
            )
            indices[done : done + n] = work[0, :n] >> 32
            data[done : done + n] = work[0, :n] & (2**32 - 1)
            done += n
        matrix = sp.csr_matrix(
            (data[:done], indices[:done], np.cumsum(sizes)),
            shape=(self.n_documents, n_columns),
        )
        matrix.has_canonical_format = True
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
        self._data: list[np.ndarray] = [np.empty(0, np.int32)]
        self._indices: list[np.ndarray] = [np.empty(0, np.int32)]
        self._row_ends: list[np.ndarray] = [np.zeros(1, np.int64)]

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
        n_terms = 2 * max(lexicon.table.n, self._ngrams.n)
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
        terms = 2 * words | -(edges == 0).view(np.int8)
        firsts = (terms >> 1).astype(np.int64) << HALF
        # All bits are set where a term may not begin, and where it may not end.
        no_start, no_end = (
            -(edges & bit == 0).view(np.int8) for bit in (OPENS, CLOSES)
        )
        levels = []
        for n in range(1, high + 1):
            if n > 1:  # a -1 in either half makes a negative key, and so the term -1
                keys = firsts[: len(terms) - 1] | terms[1:]
                terms = 2 * self._ngrams.number(keys) + 1
            if terms.max(initial=-1) < 0:
                break
            if n >= low:
                levels.append(np.full(len(words), -1, np.int32))
                no_term = no_start[: len(terms)] | no_end[n - 1 :]
                np.bitwise_or(terms, no_term, out=levels[-1][: len(terms)])
        return np.array(levels, np.int32).reshape(len(levels), len(words))

    def finish(self) -> Counts:
        """Give the counts of all blocks."""
        lexicon = self.lexicon
        tally = self._tally[:, 0]
        words, ngrams = np.flatnonzero(tally[::2]), np.flatnonzero(tally[1::2])
        found = np.append(2 * words, 2 * ngrams + 1)
        rows = self._spell(words, ngrams)
        terms = Terms.of(lexicon.table, lexicon.changed_stems, rows)
        which, occurrences = np.arange(len(found)), tally.take(found)
        if len(ngrams) and (self.phrases or not lexicon.rules.is_default):
            # A word can hold a space here, so two rows can spell the same term.
            terms, which = whole_terms(terms.spellings(), terms.stems())
            occurrences = np.bincount(which, occurrences).astype(np.int64)
        term_at = np.zeros(found.max(initial=-1) + 1, np.int32)
        term_at[found] = which
        arrays = map(_joined, [self._data, self._indices, self._row_ends])
        return Counts(terms, occurrences, term_at, *arrays)

    def _spell(self, words: np.ndarray, ngrams: np.ndarray) -> np.ndarray:
        """Give a row of words for each of the words, and then for each n-gram."""
        columns = [np.append(words, ngrams).astype(np.int32)]
        at = np.arange(len(words), len(columns[0]))
        while len(at):
            keys = self._ngrams.known.take(ngrams)
            columns[-1][at] = keys >> HALF
            columns.append(np.full(len(columns[0]), -1, np.int32))
            columns[-1][at] = rest = (keys & LOW) >> 1
            goes_on = np.flatnonzero(keys & 1)
            at, ngrams = at[goes_on], rest[goes_on]
        return np.stack(columns, axis=1)


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    """Join blocks, and let go of them."""
    whole = np.concatenate(blocks)
    blocks.clear()
    return whole
