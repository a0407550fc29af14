"""Reading documents into numbered words, a block at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count, islice

import numpy as np

from sktextsem._core.documents import iter_documents
from sktextsem._core.threads import count_threads, thread_map
from sktextsem.text._characters import KINDS, LOWER, PLAIN, learn_characters, lower
from sktextsem.text._kernels import (
    GAP,
    INEXACT,
    N_MARKERS,
    RAW,
    ROW,
    SIGNED,
    cut_pieces,
    narrow,
    spell_out,
)
from sktextsem.text._rules import ORDINARY, Rules, plain_forms, stem_of_run
from sktextsem.text._runs import Runs, replace_runs, spell_runs
from sktextsem.text._tables import (
    Pieces,
    PieceTable,
    closed,
    encode,
    number_rows,
    one_of_each,
    with_room,
)
from sktextsem.text._tokens import ROW_MARK, Tokenizer, split_words

# Characters in a block.
_BLOCK = 2**19
# Where a long document can be cut, and give the same words and markers.
_find_seam = re.compile(r"(?<=[^\W_]) (?=[^\W_])|。").search


class Lexicon:
    """The words met so far, by number, with their roles and stems.

    The kernels number the pieces of a text. One of plain letters and digits is a word
    already. Python spells any other, once, and its words join the same table.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.table = PieceTable()
        self.table.number_text(rules.plain_words)
        self.roles = np.append(np.zeros(N_MARKERS, np.uint8), rules.plain_roles)
        self.changed_stems: dict[int, str] = {}
        self._meanings = np.arange(self.table.n, dtype=np.int32)
        self._lists, self._n_listed = np.empty(0, np.int32), 0
        self._symbols: dict[Runs, np.ndarray] = {}
        self._stem(np.arange(self.table.n))

    def read(
        self,
        documents: Iterable[str],
        take: Callable[[np.ndarray], object],
        n_jobs: int | None = None,
    ) -> None:
        """Give `take` the words of each block in turn, with ROW after each document."""
        tokenize = self.rules.tokenize
        # Checking short texts one by one would take a tenth of the time.
        if not (isinstance(documents, list) and set(map(type, documents)) == {str}):
            documents = iter_documents(documents)
        if not isinstance(tokenize, Tokenizer):
            for block in _blocks(documents):
                found = [word for text in block for word in (*tokenize(text), ROW_MARK)]
                take(self._number(closed(found)))
            return
        if tokenize.cuts_text:
            documents = map(tokenize.cut, documents)

        words: list[np.ndarray] = []

        def finish(ready: list[tuple[Pieces, bool]]) -> None:
            for pieces, goes_on in ready:
                words.append(self._words_of(pieces))
                if goes_on:
                    words[-1] = words[-1][:-1].copy()
                else:
                    take(np.concatenate(words))
                    words.clear()

        def cut(texts: list[str], goes_on: bool) -> tuple[Pieces, bool]:
            return _cut(texts, all_raw=self.rules.alphabet == "turkish"), goes_on

        # One thread numbers and counts, in order, while others cut the next blocks.
        blocks = chain.from_iterable(map(_slices, _blocks(documents)))
        ready: list[tuple[Pieces, bool]] = []
        with thread_map(n_jobs) as run:
            while group := list(islice(blocks, count_threads(n_jobs))):
                tasks = [partial(finish, ready), *(partial(cut, *b) for b in group)]
                ready = run(lambda task: task(), tasks)[1:]
        finish(ready)

    def read_all(
        self, documents: Iterable[str], n_jobs: int | None = None
    ) -> list[np.ndarray]:
        """List the words of each block."""
        blocks: list[np.ndarray] = []
        self.read(documents, blocks.append, n_jobs)
        return blocks

    def words(self, start: int = 0) -> list[str]:
        """List each word, from a number on. Pieces that are no words are among them."""
        return self.table.write(np.arange(start, self.table.n))

    def stems(self, start: int = 0) -> list[str]:
        """List the stem of each word, from a number on."""
        return list(map(self.changed_stems.get, count(start), self.words(start)))

    def with_phrases(self, words: np.ndarray, phrases: Runs) -> np.ndarray:
        """Put one word in place of each phrase."""
        if not phrases:
            return words
        found = phrases.find(words, self._symbols_in(phrases, self.stems))
        rows = spell_runs(words, found[:, 0], found[:, 1])
        spelling = number_rows(rows)
        examples = one_of_each(spelling)
        spelled = rows[examples]
        parts = iter(self.table.write(spelled[spelled >= 0]))
        names = [self.rules.join(islice(parts, n)) for n in found[examples, 1].tolist()]
        numbers = self._number(closed(names))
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
        symbols = self._symbols_in(runs, lambda start: plain_forms(self.words(start)))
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

    def _words_of(self, pieces: Pieces) -> np.ndarray:
        n_known = self.table.n
        numbers = self.table.number(pieces, LOWER)
        self._learn_pieces(self._added(n_known))
        # No piece gives more than two words and markers for each of its characters.
        words = np.empty(2 * len(pieces.codes), np.int32)
        return words[: spell_out(numbers, self._meanings, self._lists, words)]

    def _learn_pieces(self, new: np.ndarray) -> None:
        """Find the words of new pieces, in one text for each sort of piece."""
        table, alphabet = self.table, self.rules.alphabet
        flags = table.known[new] & (RAW | SIGNED)
        plain, raw, signed = new[flags == 0], new[flags == RAW], new[flags > RAW]
        lengths = table.offsets[plain + 1] - table.offsets[plain] - 1
        short = plain[lengths < self.rules.min_length]
        self.roles[plain] = ORDINARY
        self.roles[short] = self.rules.roles(table.write(short))
        self._stem(plain)
        if len(raw):
            text = table.text_of(raw).translate(PLAIN)
            words = self._number(lower(text, alphabet))
            self._meanings[raw] = words
        if len(signed):
            lists = split_words(table.text_of(signed), alphabet)
            starts = self._keep_lists(self._number(closed(lists)))
            self._meanings[signed] = ~starts

    def _keep_lists(self, lists: np.ndarray) -> np.ndarray:
        """Keep lists of words that each end in ROW, and give where each starts."""
        ends, start = np.flatnonzero(lists == ROW), self._n_listed
        lists[ends] = -1
        self._n_listed += len(lists)
        self._lists = with_room(self._lists, self._n_listed)
        self._lists[start : self._n_listed] = lists
        return start + np.append(0, ends[:-1] + 1)

    def _number(self, text: str) -> np.ndarray:
        """Number words that are each closed by a NUL, and classify the new ones."""
        n_known = self.table.n
        numbers = self.table.number_text(text)
        new = self._added(n_known)
        words = self.table.write(new)
        self.roles[new] = self.rules.roles(words)
        self._stem(new, words)
        return numbers

    def _added(self, n_known: int) -> np.ndarray:
        """Make room for what the table has gained, and give its numbers."""
        new = np.arange(n_known, self.table.n)
        self.roles = with_room(self.roles, self.table.n)
        self._meanings = with_room(self._meanings, self.table.n)
        self._meanings[n_known : self.table.n] = new
        return new

    def _stem(self, numbers: np.ndarray, words: list[str] | None = None) -> None:
        """Note the stems of new words, which have no variants unless they are given."""
        if words is None:
            words = self.table.write(numbers) if self.rules.stemmer else []
        changed = self.rules.changed_stems(words)
        self.changed_stems.update(
            zip(numbers[list(changed)].tolist(), changed.values())
        )


def _blocks(documents: Iterable[str]) -> Iterator[list[str]]:
    block: list[str] = []
    documents, size = iter(documents), 0
    # Take more at a time while they are short, but never more than are in hand.
    while more := list(islice(documents, 1 + len(block) // 4)):
        block += more
        size += sum(map(len, more)) + len(more)
        if size >= _BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


def _slices(block: list[str]) -> Iterator[tuple[list[str], bool]]:
    """Cut a block's long texts. Tell whether each slice's last text goes on."""
    if max(map(len, block)) <= _BLOCK:
        yield block, False
        return
    texts: list[str] = []
    for text in block:
        start = 0
        while seam := _find_seam(text, start + _BLOCK):
            yield [*texts, text[start : seam.end()]], True
            texts, start = [], seam.end()
        texts.append(text[start:])
    yield texts, False


def _cut(block: list[str], all_raw: bool) -> Pieces:
    codes = encode(closed(block))
    ends = np.cumsum(np.fromiter(map(len, block), np.int64, len(block)) + 1) - 1
    # A character gives at most a piece and a marker.
    spans = np.empty((2 * len(codes), 2), np.uint32)
    keys = np.empty(2 * len(codes), np.int64)
    eights, raw = np.zeros(len(codes) // 8 + 2, "<u8"), all_raw * (INEXACT | RAW)
    narrow(codes, eights.view(np.uint8))
    while (n := cut_pieces(codes, eights, ends, KINDS, LOWER, raw, spans, keys)) < 0:
        learn_characters(codes)
    return Pieces(codes, spans[:n], keys[:n])
