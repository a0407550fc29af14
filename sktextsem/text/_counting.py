"""Counting the terms in blocks of word ids, and building the sparse matrix."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import kernel
from sktextsem._core.threads import Defer, row_ranges, thread_map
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

# The number of CSR entries that are sorted at a time, within the processor's cache.
_SORT_SIZE = 2**14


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

    def to_matrix(
        self, columns: np.ndarray, n_columns: int, n_jobs: int | None = None
    ) -> sp.csr_matrix:
        """Build the matrix, given each term's column. A term with -1 is dropped."""
        column_at = columns.astype(np.int32).take(self.term_at)
        data = np.empty(len(self.data), np.int64)
        indices = np.empty(len(self.data), np.int32)
        sizes = np.zeros(len(self.indptr), np.int64)
        column_bits = int(n_columns).bit_length()

        def sort_rows(rows: tuple[int, int]) -> tuple[int, int]:
            """Fill the start of these rows' cells. Return that start and the size."""
            indptr = self.indptr[rows[0] : rows[1] + 1]
            keys = np.empty(indptr[-1] - indptr[0], np.int64)
            entries = indptr, self.indices, self.data, column_at
            keys = keys[: _pack_entries(*entries, column_bits, keys)]
            keys.sort()
            cells = indices[indptr[0] :], data[indptr[0] :], sizes[rows[0] + 1 :]
            return indptr[0], _unpack_entries(keys, column_bits, *cells)

        # A range has at most this many rows, so that a row and a column fit in 32 bits.
        size = min(_SORT_SIZE, 2**32 >> column_bits)
        with thread_map(n_jobs) as run:
            filled = run(sort_rows, row_ranges(self.indptr, size))
        done = 0
        for first, n in filled:  # close the gaps that dropped and summed terms left
            if first > done:
                indices[done : done + n] = indices[first : first + n]
                data[done : done + n] = data[first : first + n]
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
        self._totals, self._latest = np.zeros(0, np.int64), np.zeros(0, np.int32)
        self._data: list[np.ndarray] = [np.empty(0, np.int32)]
        self._indices: list[np.ndarray] = [np.empty(0, np.int32)]
        self._row_ends: list[np.ndarray] = [np.zeros(1, np.int64)]

    def count(self, blocks: Iterable[np.ndarray], defer: Defer = partial) -> Counts:
        """Count blocks of word ids, in which each document ends in `DOCUMENT_END`.

        A block is counted through `defer`, while the lexicon reads the next one.
        """
        lexicon, wait = self.lexicon, lambda: None
        for words in blocks:
            wait()
            words = lexicon.merge_phrases(words, self.phrases)
            roles = lexicon.roles[: lexicon.table.n]
            wait = defer(self._add, lexicon.mask_stop_phrases(words), roles)
        wait()
        return self._finish()

    def _add(self, words: np.ndarray, roles: np.ndarray) -> None:
        kept = np.empty(len(words), np.int32)
        if self.ngram_range[1] == 1:
            kept = kept[: _keep_counted(words, roles, kept)]
            terms = 2 * kept[None]
        else:
            edges = np.empty(len(words), np.uint8)
            kept = kept[: _keep_for_ngrams(words, roles, kept, edges)]
            terms = self._intern_ngrams(kept, edges[: len(kept)])
        n_terms = 2 * max(len(roles), self._ngrams.n)
        self._totals = ensure_capacity(self._totals, n_terms)
        self._latest = ensure_capacity(self._latest, n_terms)
        indices, data = np.zeros((2, terms.size), np.int32)
        row_ends = np.empty(np.count_nonzero(kept == DOCUMENT_END), np.int64)
        csr = indices, data, row_ends
        n = _count_rows(kept, terms, self._totals, self._latest, *csr)
        self._data.append(data[:n].copy())
        self._indices.append(indices[:n].copy())
        self._row_ends.append(self._row_ends[-1][-1] + row_ends)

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

    def _finish(self) -> Counts:
        """Return the counts of all blocks."""
        lexicon = self.lexicon
        totals = self._totals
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
    latest: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    row_ends: np.ndarray,
) -> int:
    """Count each document's terms into the CSR arrays `indices`, `counts`, `row_ends`.

    ``terms[:, i]`` has the terms that start at ``words[i]``, or -1. `counts` must be
    zeros. Adds each term's occurrences to `totals`, and returns the number of entries.

    `latest` is all zeros before and after. Meanwhile it has the position of each term's
    latest entry plus one, which shows whether the current row has an entry for it.
    """
    n = row = row_start = 0
    for i in range(len(words)):
        if words[i] == DOCUMENT_END:
            row_ends[row] = n
            row, row_start = row + 1, n
            continue
        for level in range(len(terms)):
            if terms[level, i] >= 0:
                term = np.uint64(terms[level, i])
                at = latest[term] - 1
                is_new = at < row_start
                at = n if is_new else at
                n += is_new
                indices[np.uint64(at)], latest[term] = term, at + 1
                counts[np.uint64(at)] += 1
    for i in range(n):
        totals[np.uint64(indices[i])] += counts[i]
        latest[np.uint64(indices[i])] = 0
    return n


@kernel
def _pack_entries(
    indptr: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    column_of: np.ndarray,
    column_bits: int,
    keys: np.ndarray,
) -> int:
    """Pack the row, column and count of CSR entries into `keys`; return how many.

    Entries of column -1 are dropped. The count takes the lowest `PAIR_SHIFT` bits.
    """
    n = 0
    for row in range(len(indptr) - 1):
        for i in range(indptr[row], indptr[row + 1]):
            column = int64(column_of[np.uint64(terms[np.uint64(i)])])
            cell = row << column_bits | column
            keys[np.uint64(n)] = cell << PAIR_SHIFT | int64(counts[np.uint64(i)])
            n += column >= 0
    return n


@kernel
def _unpack_entries(
    keys: np.ndarray,
    column_bits: int,
    columns: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Unpack sorted keys, summing those of one cell. Return the number of cells.

    Each row's number of cells is added to `sizes`.
    """
    n, last = 0, -1
    for i in range(len(keys)):
        cell, count = keys[i] >> PAIR_SHIFT, keys[i] & PAIR_MASK
        if cell == last:
            counts[n - 1] += count
        else:
            columns[n], counts[n] = cell & (1 << column_bits) - 1, count
            sizes[np.uint64(cell >> column_bits)] += 1
            n, last = n + 1, cell
    return n
