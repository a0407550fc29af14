"""Counting the terms in blocks of word ids, and building the sparse matrix."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import kernel
from sktextsem._core.threads import row_ranges
from sktextsem.text._constants import (
    CAN_END,
    CAN_START,
    CLAUSE_END,
    COUNTED,
    DOCUMENT_END,
    GAP,
    N_MARKERS,
    NEGATION,
    PAIR_MASK,
    PAIR_SHIFT,
    int64,
)
from sktextsem.text._hash_tables import (
    IntegerTable,
    StringTable,
    ensure_capacity,
    factorize_rows,
    find_examples,
)
from sktextsem.text._lexicon import Lexicon
from sktextsem.text._trie import Trie

_RADIX_BITS = 11  # the number of bits that each pass of the radix sort handles
_LOW_32 = 2**32 - 1


class Terms(NamedTuple):
    """Distinct spellings of terms. Each is a row of ids in `table`, padded with -1.

    `stem_of` maps each word id to the id of its stem. It has an extra last entry of -1,
    so that the padding maps to itself.
    """

    table: StringTable
    stem_of: np.ndarray
    rows: np.ndarray

    @classmethod
    def from_rows(
        cls, table: StringTable, stems: dict[int, str], rows: np.ndarray
    ) -> "Terms":
        """Build terms. `stems` maps word ids to stems, where the two differ."""
        stem_of = np.append(np.arange(table.n), -1).astype(np.int32)
        stem_of[list(stems)] = table.intern_words(list(stems.values()))
        return cls(table, stem_of, rows)

    def take(self, positions: np.ndarray) -> "Terms":
        """Select terms by their positions."""
        return self._replace(rows=self.rows.take(positions, axis=0))

    def spellings(self) -> list[str]:
        """List the terms as strings."""
        return self.table.spell(self.rows)

    def text(self) -> str:
        """Return the terms as one string, with a NUL after each."""
        return self.table.spell_joined(self.rows)

    def stems(self) -> list[str]:
        """List the stem of each term."""
        return self.table.spell(self.stem_of[self.rows])

    def differs_from_stem(self) -> np.ndarray:
        """Mark the terms that differ from their stem."""
        return self._have_any(self.stem_of[:-1] != np.arange(len(self.stem_of) - 1))

    def group_by_stem(self) -> np.ndarray:
        """Number the distinct stems from 0, and return the number for each term."""
        is_shared = np.bincount(self.stem_of[:-1]) > 1
        if not is_shared.any():
            return np.arange(len(self.rows))
        may_share = self._have_any(is_shared[self.stem_of[:-1]])
        numbers = np.cumsum(~may_share) - 1
        shared = factorize_rows(self.stem_of[self.rows[may_share]])
        numbers[may_share] = np.count_nonzero(~may_share) + shared
        return numbers

    def _have_any(self, is_wanted: np.ndarray) -> np.ndarray:
        """Mark the terms that contain any of the marked words."""
        is_wanted = np.append(is_wanted, False)
        return np.logical_or.reduce([is_wanted.take(column) for column in self.rows.T])

    def argsort(self) -> np.ndarray:
        """Return the positions of the terms in alphabetical order."""
        used = np.zeros(len(self.stem_of), bool)
        used[self.rows] = True
        order = self.table.sort_alphabetically(np.flatnonzero(used[:-1]))
        ranks = np.zeros(len(used), np.int64)
        ranks[order] = np.arange(1, len(order) + 1)
        keys = ranks.take(self.rows[:, 0])
        if self.rows.shape[1] == 1:
            return find_examples(keys - 1)
        for i, column in enumerate(self.rows.T[1:]):
            if i:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys << PAIR_SHIFT | ranks.take(column)
        return np.argsort(keys)


def terms_from_strings(
    spellings: list[str], stems: list[str]
) -> tuple[Terms, np.ndarray]:
    """Build `Terms` that treat each string as one word.

    Also returns the position of each string among the terms.
    """
    table = StringTable()
    numbers = table.intern_words(spellings)
    rows = np.arange(N_MARKERS, table.n, dtype=np.int32)[:, None]
    terms = Terms.from_rows(table, dict(zip(numbers.tolist(), stems)), rows)
    return terms, numbers - N_MARKERS


class Counts(NamedTuple):
    """The count of each term in each document, and each term's total count.

    The last three fields are CSR arrays. `indices` has the provisional ids of
    `TermCounter`, and `term_at` maps those to positions in `terms`.
    """

    terms: Terms
    occurrences: np.ndarray
    term_at: np.ndarray
    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray

    @property
    def n_documents(self) -> int:
        """The number of rows."""
        return len(self.indptr) - 1

    def to_matrix(self, columns: np.ndarray, n_columns: int) -> sp.csr_matrix:
        """Build the matrix, given each term's column. A term with -1 is dropped."""
        column_at = columns.astype(np.int32).take(self.term_at)
        # These arrays may be too long, but pages that are never written take no memory.
        data = np.empty(len(self.data), np.int64)
        indices = np.empty(len(self.data), np.int32)
        sizes = np.zeros(len(self.indptr), np.int64)
        bins = np.empty(2**_RADIX_BITS, np.int64)
        done = 0
        for start, stop in row_ranges(self.indptr, 2**14):
            first, last = self.indptr[start], self.indptr[stop]
            work = np.empty((3, last - first), np.int64)
            n = _sort_rows(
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
            data[done : done + n] = work[0, :n] & _LOW_32
            done += n
        matrix = sp.csr_matrix(
            (data[:done], indices[:done], np.cumsum(sizes)),
            shape=(self.n_documents, n_columns),
        )
        matrix.has_canonical_format = True
        return matrix

    def count_documents(self, groups: np.ndarray) -> np.ndarray:
        """Count the documents that contain any term of each group."""
        n_groups = groups.max(initial=-1) + 1
        if n_groups < len(groups):
            return self.to_matrix(groups, n_groups).getnnz(axis=0)
        counts = np.bincount(self.indices, minlength=len(self.term_at))
        return np.bincount(groups[self.term_at], counts, n_groups).astype(np.int64)


class TermCounter:
    """Accumulates the counts of terms over blocks of word ids.

    Terms have provisional ids. Word `w` has the even id ``2 * w``. An n-gram has the
    odd id ``2 * i + 1``, where `i` comes from interning a pair: the n-gram's first
    word, and the provisional id of the rest of the n-gram.
    """

    def __init__(
        self, lexicon: Lexicon, phrases: Trie, ngram_range: tuple[int, int]
    ) -> None:
        self.lexicon, self.phrases, self.ngram_range = lexicon, phrases, ngram_range
        self._ngrams = IntegerTable()
        self._totals = np.zeros((0, 2), np.int64)
        self._data: list[np.ndarray] = [np.empty(0, np.int32)]
        self._indices: list[np.ndarray] = [np.empty(0, np.int32)]
        self._row_ends: list[np.ndarray] = [np.zeros(1, np.int64)]

    def add(self, words: np.ndarray) -> None:
        """Count a block, in which each document ends in `DOCUMENT_END`."""
        lexicon = self.lexicon
        words = lexicon.mask_stop_phrases(lexicon.merge_phrases(words, self.phrases))
        kept = np.empty(len(words), np.int32)
        if self.ngram_range[1] == 1:
            kept = kept[: _keep_counted(words, lexicon.roles, kept)]
            terms = 2 * kept[None]
        else:
            edges = np.empty(len(words), np.uint8)
            kept = kept[: _keep_for_ngrams(words, lexicon.roles, kept, edges)]
            terms = self._intern_ngrams(kept, edges[: len(kept)])
        n_terms = 2 * max(lexicon.table.n, self._ngrams.n)
        self._totals = ensure_capacity(self._totals, n_terms)
        indices, data = np.empty(terms.size, np.int32), np.zeros(terms.size, np.int32)
        row_ends = np.empty(np.count_nonzero(kept == DOCUMENT_END), np.int64)
        before = self._row_ends[-1][-1]
        n = _count_rows(kept, terms, self._totals, before, indices, data, row_ends)
        self._data.append(data[:n].copy())
        self._indices.append(indices[:n].copy())
        self._row_ends.append(row_ends)

    def _intern_ngrams(self, words: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Return the id of the n-gram that starts at each word, or -1 if none does.

        The result has one row for each n-gram length, and one column for each word.
        """
        low, high = self.ngram_range
        terms = 2 * words | -(edges == 0).view(np.int8)
        firsts = (terms >> 1).astype(np.int64) << PAIR_SHIFT
        # These masks are -1 where a term may not start or end, so OR-ing gives -1.
        no_start, no_end = (
            -(edges & bit == 0).view(np.int8) for bit in (CAN_START, CAN_END)
        )
        levels = []
        for n in range(1, high + 1):
            # If either half of a key is -1, the key is negative and the term is -1.
            if n > 1:
                keys = firsts[: len(terms) - 1] | terms[1:]
                terms = 2 * self._ngrams.intern(keys) + 1
            if terms.max(initial=-1) < 0:
                break
            if n >= low:
                levels.append(np.full(len(words), -1, np.int32))
                no_term = no_start[: len(terms)] | no_end[n - 1 :]
                np.bitwise_or(terms, no_term, out=levels[-1][: len(terms)])
        return np.array(levels, np.int32).reshape(len(levels), len(words))

    def finish(self) -> Counts:
        """Return the counts of all blocks."""
        lexicon = self.lexicon
        totals = self._totals[:, 0]
        words, ngrams = np.flatnonzero(totals[::2]), np.flatnonzero(totals[1::2])
        used = np.append(2 * words, 2 * ngrams + 1)
        rows = self._spell(words, ngrams)
        terms = Terms.from_rows(lexicon.table, lexicon.changed_stems, rows)
        term_ids, occurrences = np.arange(len(used)), totals.take(used)
        if len(ngrams) and (self.phrases or not lexicon.rules.has_default_tokenizer):
            # A word can contain a space here, so two rows can spell the same term.
            terms, term_ids = terms_from_strings(terms.spellings(), terms.stems())
            occurrences = np.bincount(term_ids, occurrences).astype(np.int64)
        term_at = np.zeros(used.max(initial=-1) + 1, np.int32)
        term_at[used] = term_ids
        arrays = map(
            _concatenate_and_clear, [self._data, self._indices, self._row_ends]
        )
        return Counts(terms, occurrences, term_at, *arrays)

    def _spell(self, words: np.ndarray, ngrams: np.ndarray) -> np.ndarray:
        """Return a row of word ids for each of `words`, then for each of `ngrams`."""
        columns = [np.append(words, ngrams).astype(np.int32)]
        at = np.arange(len(words), len(columns[0]))
        while len(at):
            keys = self._ngrams.keys_by_id.take(ngrams)
            columns[-1][at] = keys >> PAIR_SHIFT
            columns.append(np.full(len(columns[0]), -1, np.int32))
            columns[-1][at] = rest = (keys & PAIR_MASK) >> 1
            continues = np.flatnonzero(keys & 1)
            at, ngrams = at[continues], rest[continues]
        return np.stack(columns, axis=1)


def _concatenate_and_clear(blocks: list[np.ndarray]) -> np.ndarray:
    """Concatenate arrays, and empty the list to free their memory."""
    whole = np.concatenate(blocks)
    blocks.clear()
    return whole


@kernel
def _keep_counted(words: np.ndarray, roles: np.ndarray, kept: np.ndarray) -> int:
    """Copy the counted words and the ends of documents to `kept`; return how many."""
    n = 0
    for word in words:
        kept[n] = word
        n += int64((roles[np.uint64(word)] & COUNTED) | (word == DOCUMENT_END))
    return n


@kernel
def _keep_for_ngrams(
    words: np.ndarray, roles: np.ndarray, kept: np.ndarray, edges: np.ndarray
) -> int:
    """Copy to `kept` the words that n-grams are made of, and return their number.

    These are the counted words, the ends of sentences and documents, and each negation
    with a counted word in its clause. For each kept word, `edges` receives the flags
    `CAN_START` and `CAN_END`, which say whether an n-gram may start or end there.
    """
    n, negation, clause_start = 0, -1, 0
    for word in words:
        role = roles[np.uint64(word)]
        if word < GAP:
            if negation >= 0 and n > clause_start:
                kept[n], edges[n] = negation, CAN_END
                n += 1
            kept[n], edges[n] = word, 0
            n += word != CLAUSE_END
            negation, clause_start = -1, n
        elif role & NEGATION:
            negation = word
        else:
            if negation >= 0 and role & COUNTED:
                kept[n], edges[n] = negation, CAN_START
                n += 1
                negation = -1
            kept[n], edges[n] = word, CAN_START | CAN_END
            n += int64(role & COUNTED)
    return n


@kernel
def _count_rows(
    words: np.ndarray,
    terms: np.ndarray,
    totals: np.ndarray,
    before: int,
    indices: np.ndarray,
    counts: np.ndarray,
    row_ends: np.ndarray,
) -> int:
    """Count each document's terms into the CSR arrays `indices`, `counts`, `row_ends`.

    ``terms[:, i]`` has the terms that start at ``words[i]``, or -1. `counts` must be
    zeros. `before` is the number of CSR entries that earlier calls wrote. Returns the
    number of entries that this call wrote.

    `totals` is kept across calls. Column 0 has each term's number of occurrences.
    Column 1 has the position of the term's latest CSR entry plus one, which shows
    whether the current row already has an entry for the term.
    """
    n = row = row_start = 0
    for i in range(len(words)):
        if words[i] == DOCUMENT_END:
            row_ends[row] = before + n
            row, row_start = row + 1, n
            continue
        for level in range(len(terms)):
            if terms[level, i] >= 0:
                term = np.uint64(terms[level, i])
                at = totals[term, 1] - before - 1
                is_new = at < row_start
                at = n if is_new else at
                n += is_new
                indices[np.uint64(at)] = terms[level, i]
                counts[np.uint64(at)] += 1
                totals[term, 0] += 1
                totals[term, 1] = before + at + 1
    return n


@kernel
def _sort_rows(
    terms: np.ndarray,
    counts: np.ndarray,
    indptr: np.ndarray,
    column_of: np.ndarray,
    n_columns: int,
    work: np.ndarray,
    bins: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Convert CSR rows of terms to rows of sorted columns, with a radix sort.

    Terms of the same column are summed, and those of column -1 are dropped. The entries
    are left at the start of ``work[0]``, as ``column << 32 | count``, and their number
    is returned. `sizes` receives the number of entries in each row.

    `indptr` must start at 0, and `work` must have three rows as long as `terms`.
    """
    n = 0
    for row in range(len(sizes)):
        sizes[row] = indptr[row]
        for i in range(indptr[row], indptr[row + 1]):
            column = int64(column_of[np.uint64(terms[i])])
            work[0, np.uint64(n)] = column << 32 | i
            work[2, i] = row
            n += column >= 0
    # Sort by column. The passes alternate between work[0] and work[1].
    source, shift = 0, 32
    while n_columns >> (shift - 32):
        for digit in range(len(bins)):
            bins[digit] = 0
        for i in range(n):
            bins[np.uint64(work[source, i] >> shift & (2**_RADIX_BITS - 1))] += 1
        total = 0
        for digit in range(len(bins)):
            bins[digit], total = total, total + bins[digit]
        for i in range(n):
            at = np.uint64(work[source, i] >> shift & (2**_RADIX_BITS - 1))
            work[1 - source, np.uint64(bins[at])] = work[source, i]
            bins[at] += 1
        source, shift = 1 - source, shift + _RADIX_BITS
    for i in range(n):  # in order of column, append each entry to its row
        entry = work[source, i]
        row = work[2, np.uint64(entry & _LOW_32)]
        work[1 - source, np.uint64(sizes[row])] = (entry & ~_LOW_32) | counts[
            entry & _LOW_32
        ]
        sizes[row] += 1
    n = 0
    for row in range(len(sizes)):  # within each row, sum entries of equal column
        first, last = n, -1
        for i in range(indptr[row], sizes[row]):
            entry = work[1 - source, i]
            if entry >> 32 == last:
                work[0, n - 1] += entry & _LOW_32
            else:
                work[0, np.uint64(n)], last = entry, entry >> 32
                n += 1
        sizes[row] = n - first
    return n
