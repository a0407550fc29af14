"""Learning phrases from the words that often occur next to each other.

A *unit* is a stem, or a phrase that is already known. Two neighbouring units become a
phrase if they are frequent enough, and their normalised pointwise mutual information
(NPMI), ``log(p(ab) / (p(a) p(b))) / -log(p(ab))``, is high. Only sums over documents
are used, so Dask partitions give the same phrases as the whole corpus.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

import numpy as np

from sktextsem._core.jit import kernel
from sktextsem._core.threads import background_threads
from sktextsem.text._analyzer import Rules
from sktextsem.text._constants import (
    CAN_END,
    CAN_LINK,
    CAN_START,
    COUNTED,
    DOCUMENT_END,
    GAP,
    N_MARKERS,
    NEGATION,
    ORDINARY,
    PAIR_MASK,
    PAIR_SHIFT,
    int64,
)
from sktextsem.text._hash_tables import IntegerTable, ensure_capacity
from sktextsem.text._lexicon import Lexicon
from sktextsem.text._tokenizer import GAP_MARKER
from sktextsem.text._trie import NGram, Trie, replace_matches
from sktextsem.text._vocabulary import to_document_count

# NPMI is 0 for independent words, and 1 for words that only occur together.
_MIN_NPMI = 0.5
# Each round joins two units, so a phrase has at most four words, not counting its
# linking words.
_N_ROUNDS = 2
# The maximum number of linking words, such as "of the", between two units.
_MAX_LINKS = 2


class PairCounts(NamedTuple):
    """The counts that phrases are learned from."""

    n_documents: int
    n_words: int
    units: Counter[NGram]
    pairs: Counter[tuple[NGram, NGram, NGram]]  # (unit, linking words, unit)
    negated: Counter[NGram]  # a negation together with the unit it negates
    documents: Counter[NGram]  # the number of documents with each known phrase


def learn_phrases(
    count_with: Callable[[list[NGram]], PairCounts], min_count: int, min_df: float
) -> list[NGram]:
    """Learn phrases. `count_with` counts pairs, with the given phrases as units."""
    phrases: set[NGram] = set()
    counts = count_with([])
    # A phrase must pass the vocabulary's limits. Otherwise it would be dropped, and the
    # occurrences of its words within it would not be counted at all.
    min_documents = to_document_count(min_df, counts.n_documents)
    vocabulary_threshold = max(min_count, min_documents)
    threshold = max(vocabulary_threshold, _min_occurrences(counts.n_words))
    for _ in range(_N_ROUNDS):
        phrases.update(
            first + links + last
            for (first, links, last), n in counts.pairs.items()
            if n >= threshold and _is_collocation(first, last, n, counts)
        )
        counts = count_with(sorted(phrases))
    # Drop phrases such as "markov decision" that rarely occur outside a longer phrase.
    phrases = {phrase for phrase in phrases if counts.units[phrase] >= threshold}
    phrases.update(
        ngram for ngram, n in counts.negated.items() if n >= vocabulary_threshold
    )
    if min_documents > 1:
        documents = count_with(sorted(phrases)).documents
        phrases = {phrase for phrase in phrases if documents[phrase] >= min_documents}
    return sorted(phrases)


def _min_occurrences(n_words: int) -> int:
    """Return the minimum count of a phrase in a corpus of `n_words` words.

    It is the number of digits of `n_words`, and at least 3, because more pairs recur by
    chance in a larger corpus.
    """
    return max(3, len(str(n_words)))


def _is_collocation(first: NGram, last: NGram, n: int, counts: PairCounts) -> bool:
    if first == last or not any(map(str.isalpha, first[0])):  # "ha ha", "10 years"
        return False
    expected = counts.units[first] * counts.units[last] / counts.n_words
    return math.log(n / expected) >= _MIN_NPMI * math.log(counts.n_words / n)


def add_pair_counts(*parts: PairCounts) -> PairCounts:
    """Sum the counts of several partitions."""
    n_documents = sum(part.n_documents for part in parts)
    n_words = sum(part.n_words for part in parts)
    total = PairCounts(n_documents, n_words, Counter(), Counter(), Counter(), Counter())
    for part in parts:
        total.units.update(part.units)
        total.pairs.update(part.pairs)
        total.negated.update(part.negated)
        total.documents.update(part.documents)
    return total


class TokenizedCorpus:
    """Documents as blocks of word ids, kept so that they can be counted several times.

    Pairs that are too rare for a phrase are not reported, unless `is_partition` is set,
    as other partitions may have more of them.
    """

    def __init__(
        self,
        documents: Iterable[str],
        rules: Rules,
        n_jobs: int | None = None,
        *,
        is_partition: bool,
    ) -> None:
        self.lexicon = Lexicon(rules)
        with background_threads(n_jobs) as defer:
            self.blocks = blocks = list(self.lexicon.read(documents, defer))
        self.stems = self.lexicon.stems()
        numbers = dict(zip(dict.fromkeys(self.stems), count()))
        self.units: list[NGram] = [(stem,) for stem in numbers]
        self.unit_of_word = np.fromiter(map(numbers.get, self.stems), np.int32)
        self.n_documents = sum(int(np.count_nonzero(b == DOCUMENT_END)) for b in blocks)
        self.n_words = sum(int(np.count_nonzero(b >= N_MARKERS)) for b in blocks)
        self.threshold = 1 if is_partition else _min_occurrences(self.n_words)

    def count_pairs(self, phrases: list[NGram]) -> PairCounts:
        """Count units and their pairs, with each of `phrases` as one unit."""
        trie, n_known = Trie(phrases), len(self.stems)
        symbols, units = trie.symbols(self.stems), self.units + phrases
        unit_of = np.append(self.unit_of_word, len(self.units) + np.arange(len(trie)))
        roles = np.append(
            self.lexicon.roles[:n_known], np.full(len(trie), ORDINARY, np.uint8)
        )
        unit_counts, pair_table = np.zeros(len(units), np.int64), _PairTable()
        n_documents = np.zeros(len(phrases), np.int64)
        for words in self.blocks:
            matches = trie.find(words, symbols)
            rows = np.searchsorted(np.flatnonzero(words == DOCUMENT_END), matches[:, 0])
            once_per_row = np.unique(rows << PAIR_SHIFT | matches[:, 2])
            np.add.at(n_documents, once_per_row & PAIR_MASK, 1)
            words = self.lexicon.mask_stop_phrases(words)
            words = replace_matches(words, matches, n_known + matches[:, 2])
            ends = np.empty((len(words), 2), np.int64)
            first, last = ends[: _find_pairs(words, roles, ends)].T
            is_negated = (roles[words[first]] | roles[words[last]]) & NEGATION > 0
            unit_ids = unit_of[words]
            np.add.at(unit_counts, unit_ids, 1)
            pair_table.add(unit_ids, first, last, is_negated)
        counts = PairCounts(
            self.n_documents, self.n_words, Counter(), Counter(), Counter(), Counter()
        )
        counts.documents.update(dict(zip(phrases, n_documents.tolist())))
        for unit in np.flatnonzero(unit_counts >= self.threshold).tolist():
            counts.units[units[unit]] = int(unit_counts[unit])
        for n, is_negated, left, right, *between in pair_table.rows(self.threshold):
            links = tuple(units[unit][0] for unit in between if unit)
            if not is_negated:
                counts.pairs[units[left], links, units[right]] = n
            elif GAP_MARKER not in links:
                counts.negated[units[left] + links + units[right]] += n
        return counts


class _PairTable:
    """Counts of (first unit, linking words, last unit).

    A key of an `IntegerTable` holds only two ids, so each triple is interned in three
    steps, and each step's key includes the id from the previous step.
    """

    def __init__(self) -> None:
        self.links = IntegerTable()  # the linking words
        self.starts = IntegerTable()  # (first unit, links and whether it is negated)
        self.triples = IntegerTable()  # (last unit, start)
        self.counts = np.zeros(0, np.int64)

    def add(
        self,
        units: np.ndarray,
        first: np.ndarray,
        last: np.ndarray,
        is_negated: np.ndarray,
    ) -> None:
        """Count the pairs whose two units are at the positions `first` and `last`."""
        between = np.zeros(len(first), np.int64)
        for step in range(1, _MAX_LINKS + 1):
            inner = units.take(first + step, mode="clip") * (first + step < last)
            between = between << PAIR_SHIFT | inner
        middles = 2 * self.links.intern(between) + is_negated
        starts = self.starts.intern(units[first] << PAIR_SHIFT | middles)
        triples = self.triples.intern(units[last] << PAIR_SHIFT | starts)
        self.counts = ensure_capacity(self.counts, self.triples.n)
        np.add.at(self.counts, triples, 1)

    def rows(self, threshold: int) -> list[list[int]]:
        """List (count, is negated, first, last, *links), with 0 for an absent link."""
        triples = self.triples.keys_by_id[: self.triples.n]
        starts = self.starts.keys_by_id[triples & PAIR_MASK]
        counts, is_negated = self.counts[: len(triples)], starts & 1
        between = self.links.keys_by_id[(starts & PAIR_MASK) >> 1]
        firsts, lasts = starts >> PAIR_SHIFT, triples >> PAIR_SHIFT
        links = between >> PAIR_SHIFT, between & PAIR_MASK
        rows = np.column_stack([counts, is_negated, firsts, lasts, *links])
        return rows[(counts >= threshold) | (is_negated > 0)].tolist()


@kernel
def _find_pairs(words: np.ndarray, roles: np.ndarray, pairs: np.ndarray) -> int:
    """Write the (first, last) positions of each pair to `pairs`; return how many.

    A pair is two words with only linking words between them, or a negation and the word
    that it negates. The negated word is the next counted word in the clause. If there
    is none and the negation can end a phrase, it is the previous word.
    """
    n = 0
    for first in range(len(words)):
        role, last = roles[words[first]], first + 1
        if role & NEGATION:
            while words[last] >= GAP and not roles[words[last]] & (COUNTED | NEGATION):
                last += 1
            if roles[words[last]] & COUNTED:
                if last - first <= _MAX_LINKS + 1:
                    pairs[n, 0], pairs[n, 1] = first, last
                    n += 1
            elif role & CAN_END and words[last] < GAP:
                pairs[n, 0], pairs[n, 1] = first - 1, first
                # If `first` is 0, this reads words[-1], a marker that is not counted.
                n += int64(roles[words[first - 1]] & COUNTED)
        elif role & CAN_START:
            while roles[words[last]] & CAN_LINK and last - first <= _MAX_LINKS:
                last += 1
            other = roles[words[last]]
            counted = role | other if last == first + 1 else role & other
            if other & (CAN_END | NEGATION) == CAN_END and counted & COUNTED:
                pairs[n, 0], pairs[n, 1] = first, last
                n += 1
    return n
