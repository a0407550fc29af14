"""Finding known n-grams, such as phrases, in a sequence of words."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat

import numpy as np

from sktextsem._core.jit import kernel
from sktextsem.text._constants import int64

NGram = tuple[str, ...]


class Trie:
    """A trie of n-grams of two or more words.

    When matches overlap, the leftmost is chosen, and the longest if several start at
    the same word. Each distinct word has an integer id, called its *symbol*. Node `s`
    is the prefix that consists of symbol `s` alone, so no root node is needed.
    """

    def __init__(self, ngrams: Iterable[NGram]) -> None:
        self.ngrams = list(ngrams)
        words = dict.fromkeys(chain.from_iterable(self.ngrams))
        self._symbols = {word: i for i, word in enumerate(words)}
        self._children: dict[tuple[int, int], int] = {}
        self._ngram_of_node: dict[int, int] = {}
        for number, ngram in enumerate(self.ngrams):
            node, *rest = (self._symbols[word] for word in ngram)
            for symbol in rest:
                new_node = len(words) + len(self._children)
                node = self._children.setdefault((node, symbol), new_node)
            self._ngram_of_node[node] = number
        n_nodes = len(words) + len(self._children)
        edges = sorted((*edge, child) for edge, child in self._children.items())
        table = np.array(edges, np.int64).reshape(-1, 3)
        ngram_at = np.full(n_nodes, -1, np.int64)
        ngram_at[list(self._ngram_of_node)] = list(self._ngram_of_node.values())
        first_edge = np.searchsorted(table[:, 0], np.arange(n_nodes + 1))
        self._trie = first_edge, np.ascontiguousarray(table[:, 1:]), ngram_at

    def __len__(self) -> int:
        return len(self.ngrams)

    def words(self) -> list[str]:
        """List the word of each symbol."""
        return list(self._symbols)

    def symbols(self, words: Iterable[str]) -> np.ndarray:
        """Return each word's symbol, or -1 if it is in no n-gram."""
        return np.fromiter(map(self._symbols.get, words, repeat(-1)), np.int32)

    def find(self, words: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """Find the matches in a block of word ids, as rows of (start, length, n-gram).

        `symbols` has the symbol of each id. The block must end in `DOCUMENT_END`.
        """
        matches = np.empty((len(words) // 2, 3), np.int64)
        return matches[: _find_matches(words, symbols, *self._trie, matches)]

    def find_in(self, words: Sequence[str]) -> Iterator[slice]:
        """Yield the span of each match in a list of words, without compiled code."""
        symbols, done = self.symbols(words).tolist(), 0
        for start, node in enumerate(symbols):
            stop = start + 1
            if start < done or node < 0:
                continue
            while stop < len(symbols) and (node, symbols[stop]) in self._children:
                node, stop = self._children[node, symbols[stop]], stop + 1
                if node in self._ngram_of_node:
                    done = stop
            if done > start:
                yield slice(start, done)


@lru_cache(maxsize=8)
def cached_trie(ngrams: tuple[NGram, ...]) -> Trie:
    """Build and cache a `Trie`, as building takes longer than counting a few texts."""
    return Trie(ngrams)


def gather_matches(
    words: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Return the words of each match as a row, padded with -1."""
    steps = np.arange(lengths.max(initial=1))
    rows = words.take(starts[:, None] + steps, mode="clip")
    rows[steps >= lengths[:, None]] = -1
    return rows


def replace_matches(
    words: np.ndarray, matches: np.ndarray, replacements: np.ndarray | int
) -> np.ndarray:
    """Return a copy of `words` in which each match is replaced by a single id."""
    starts, lengths = matches[:, 0], matches[:, 1]
    words, is_kept = words.copy(), np.ones(len(words), bool)
    words[starts] = replacements
    for step in range(1, lengths.max(initial=0)):
        is_kept[starts[lengths > step] + step] = False
    return words[is_kept]


@kernel
def _find_matches(
    words: np.ndarray,
    symbols: np.ndarray,
    first_edge: np.ndarray,
    edges: np.ndarray,
    ngram_at: np.ndarray,
    matches: np.ndarray,
) -> int:
    """Write the rows of `Trie.find` to `matches`, and return their number.

    ``edges[first_edge[node]:first_edge[node + 1]]`` has a node's (symbol, child) pairs,
    sorted by symbol. `ngram_at` has the n-gram that ends at each node, or -1.
    """
    n = start = 0
    while start < len(words):
        node, i, length = int64(symbols[words[start]]), start + 1, 1
        ngram = -1
        # DOCUMENT_END has no symbol, so this loop cannot run past the block.
        while node >= 0:
            if ngram_at[node] >= 0:
                ngram, length = ngram_at[node], i - start
            symbol = symbols[words[i]]
            low, high = first_edge[node], first_edge[node + 1]
            node = -1
            while low < high and symbol >= 0:
                middle = (low + high) >> 1
                if edges[middle, 0] == symbol:
                    node = edges[middle, 1]
                    break
                if edges[middle, 0] < symbol:
                    low = middle + 1
                else:
                    high = middle
            i += 1
        if ngram >= 0:
            matches[n, 0], matches[n, 1], matches[n, 2] = start, length, ngram
            n += 1
        start += length
    return n
