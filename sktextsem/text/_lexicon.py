"""Reading documents into numbered words, a block at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sktextsem._core.documents import iter_documents
from sktextsem._core.threads import count_threads, thread_map
from sktextsem.text._characters import (
    KINDS,
    PLAIN,
    learn_kinds,
    lower,
    without_variants,
)
from sktextsem.text._kernels import (
    GAP,
    N_MARKERS,
    ROW,
    SIGNED,
    WIDE,
    cut_pieces,
    spell_out,
)
from sktextsem.text._rules import ORDINARY, Rules, stem_of_run
from sktextsem.text._runs import Runs, replace_runs, spell_runs
from sktextsem.text._tables import PieceTable, number_rows, one_of_each, with_room
from sktextsem.text._tokens import MARKERS, ROW_MARK, Tokenizer, split_words

if TYPE_CHECKING:
    from sktextsem.text._word_counter import WordCounter

# Characters in a block: its arrays then stay in the processor's cache.
_BLOCK = 2**18


class _Pieces(NamedTuple):
    """A block's code points, and the span and key of each piece in them."""

    codes: np.ndarray
    spans: np.ndarray
    keys: np.ndarray


class Lexicon:
    """The words met so far, by number, with their roles and stems.

    The kernels number the pieces of a text as they are typed. Python then spells and
    classifies each distinct piece once.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.numbers: dict[str, int] = defaultdict(count(N_MARKERS).__next__)
        self.numbers.update(zip(MARKERS, count()))
        self.words = list(MARKERS)
        self.roles = np.zeros(N_MARKERS, np.uint8)
        self.changed_stems: dict[int, str] = {}
        self._pieces = PieceTable()
        self._meanings = np.arange(N_MARKERS, dtype=np.int32)
        self._lists, self._n_listed = np.empty(0, np.int32), 0
        self._symbols: dict[Runs, np.ndarray] = {}

    def read(
        self,
        documents: Iterable[str],
        take: Callable[[np.ndarray], object],
        n_jobs: int | None = None,
    ) -> None:
        """Give `take` the words of each block in turn, with ROW after each document."""
        tokenize = self.rules.tokenize
        if not isinstance(tokenize, Tokenizer):
            for block in _blocks(documents):
                words = [word for text in block for word in (*tokenize(text), ROW_MARK)]
                take(self._number(words))
            return
        if tokenize.cuts_text:
            documents = map(tokenize.cut, documents)

        def finish(ready: list[_Pieces]) -> None:
            for pieces in ready:
                take(self._words_of(pieces))

        # One thread numbers and counts, in order, while others cut the next blocks.
        blocks, n_threads = _blocks(documents), count_threads(n_jobs)
        ready: list[_Pieces] = []
        with thread_map(n_jobs) as run:
            while group := list(islice(blocks, n_threads)):
                tasks = [partial(finish, ready), *(partial(_cut, b) for b in group)]
                ready = run(lambda task: task(), tasks)[1:]
        finish(ready)

    def read_all(
        self, documents: Iterable[str], n_jobs: int | None = None
    ) -> list[np.ndarray]:
        """List the words of each block."""
        blocks: list[np.ndarray] = []
        self.read(documents, lambda words: blocks.append(words.copy()), n_jobs)
        return blocks

    def stems(self, start: int = 0) -> list[str]:
        """List the stem of each word, from a number on."""
        words = self.words[start:]
        return list(map(self.changed_stems.get, count(start), words))

    def with_phrases(self, words: np.ndarray, phrases: Runs) -> np.ndarray:
        """Put one word in place of each phrase."""
        if not phrases:
            return words
        found = phrases.find(words, self._symbols_in(phrases, self.stems))
        rows = spell_runs(words, found[:, 0], found[:, 1])
        spelling = number_rows(rows)
        examples = one_of_each(spelling)
        names = [
            self.rules.join(self.words[word] for word in row if word >= 0)
            for row in rows[examples].tolist()
        ]
        numbers = self._number(names)
        self.roles[numbers] = ORDINARY
        for number, name, run in zip(numbers.tolist(), names, found[examples, 2]):
            self.changed_stems[number] = stem_of_run(phrases.runs[run])
            if self.changed_stems[number] == name:
                del self.changed_stems[number]
        return replace_runs(words, found, numbers[spelling])

    def without_stop_runs(self, words: np.ndarray) -> np.ndarray:
        """Put GAP in place of each word of a stop word that has several parts."""
        runs = self.rules.stop_runs
        if not runs:
            return words
        symbols = self._symbols_in(
            runs, lambda start: map(without_variants, self.words[start:])
        )
        starts, lengths, _ = runs.find(words, symbols).T
        words = words.copy()
        for step in range(lengths.max(initial=0)):
            words[starts[lengths > step] + step] = GAP
        return words

    def _symbols_in(
        self, runs: Runs, forms_from: Callable[[int], Iterable[str]]
    ) -> np.ndarray:
        known = self._symbols.get(runs, np.empty(0, np.int32))
        self._symbols[runs] = np.append(known, runs.symbols(forms_from(len(known))))
        return self._symbols[runs]

    def _words_of(self, pieces: _Pieces) -> np.ndarray:
        n_known = self._pieces.n
        numbers = self._pieces.number(*pieces)
        if self._pieces.n > n_known:
            self._learn_pieces(n_known)
        # No piece gives more than two words and markers for each of its characters.
        words = np.empty(2 * len(pieces.codes), np.int32)
        return words[: spell_out(numbers, self._meanings, self._lists, words)]

    def _learn_pieces(self, start: int) -> None:
        """Find the words of the new pieces, in one text for each sort of piece."""
        table, alphabet = self._pieces, self.rules.tokenize.alphabet
        self._meanings = with_room(self._meanings, table.n)
        meanings = self._meanings[start : table.n]
        offsets = table.offsets[start : table.n + 1]
        codes = table.pool[offsets[0] : offsets[-1]]
        sorts = (table.known[start : table.n] // WIDE).astype(np.uint8)
        sort_of_code = sorts.repeat(np.diff(offsets))
        for sort in np.flatnonzero(np.bincount(sorts)):
            text = codes[sort_of_code == sort].tobytes().decode("utf-32-le")
            if sort * WIDE < SIGNED:
                words = lower(text.translate(PLAIN), alphabet).split("\0")[:-1]
                meanings[sorts == sort] = self._number(words)
            else:
                lists = self._number(split_words(text, alphabet))
                meanings[sorts == sort] = ~self._keep_lists(lists)

    def _keep_lists(self, lists: np.ndarray) -> np.ndarray:
        """Keep lists of words that each end in ROW, and give where each starts."""
        ends, start = np.flatnonzero(lists == ROW), self._n_listed
        lists[ends] = -1
        self._n_listed += len(lists)
        self._lists = with_room(self._lists, self._n_listed)
        self._lists[start : self._n_listed] = lists
        return start + np.append(0, ends[:-1] + 1)

    def _number(self, words: list[str]) -> np.ndarray:
        """Number words, and classify those that are new."""
        numbers = np.fromiter(
            map(self.numbers.__getitem__, words), np.int32, len(words)
        )
        start = len(self.words)
        new = list(islice(reversed(self.numbers), len(self.numbers) - start))[::-1]
        if new:
            self.words += new
            self.roles = with_room(self.roles, len(self.words))
            self.roles[start : len(self.words)] = self.rules.roles(new)
            for i, stem in self.rules.changed_stems(new).items():
                self.changed_stems[start + i] = stem
        return numbers


def _blocks(documents: Iterable[str]) -> Iterator[list[str]]:
    block, size = [], 0
    for document in documents:
        block.append(document)
        size += len(document) + 1
        if size >= _BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


def _cut(block: list[str]) -> _Pieces:
    text = "\0".join([*block, ""])
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    ends = np.cumsum(np.fromiter(map(len, block), np.int64, len(block)) + 1) - 1
    # A character gives at most a piece and a marker.
    spans = np.empty((2 * len(codes), 2), np.int64)
    keys = np.empty(2 * len(codes), np.int64)
    while (n := cut_pieces(codes, ends, KINDS, spans, keys)) < 0:
        learn_kinds(codes)
    return _Pieces(codes, spans[:n], keys[:n])


class Words(NamedTuple):
    """Documents as numbered words, with stop words and markers kept."""

    tokens: np.ndarray
    words: list[str]
    stems: list[str]
    roles: np.ndarray
    rules: Rules

    def join(self, tokens: Iterable[int]) -> str:
        """Write a run of words as a text has it."""
        return self.rules.join(self.words[token] for token in tokens)


def read_words(documents: Iterable[str], counter: "WordCounter") -> Words:
    """Read documents as a counter does, but keep every word. It may be unfitted."""
    lexicon = Lexicon(counter._word_rules())
    blocks = lexicon.read_all(iter_documents(documents))
    roles = lexicon.roles[: len(lexicon.words)]
    tokens = np.concatenate([np.empty(0, np.int32), *blocks])
    return Words(tokens, lexicon.words, lexicon.stems(), roles, lexicon.rules)
