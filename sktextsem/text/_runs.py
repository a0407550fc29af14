"""Finding known runs of words: phrases, and stop words of several parts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat

import numpy as np

from sktextsem.text._kernels import find_runs

Run = tuple[str, ...]


class Runs:
    """Runs of two or more words. The leftmost in a text is taken, then the longest."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = list(runs)
        words = dict.fromkeys(chain.from_iterable(self.runs))
        self._symbols = {word: i for i, word in enumerate(words)}
        self._children: dict[tuple[int, int], int] = {}
        self._run_of_node: dict[int, int] = {}
        for number, run in enumerate(self.runs):
            node, *rest = (self._symbols[word] for word in run)
            for symbol in rest:
                fresh = len(words) + len(self._children)
                node = self._children.setdefault((node, symbol), fresh)
            self._run_of_node[node] = number
        n_nodes = len(words) + len(self._children)
        edges = sorted((*edge, child) for edge, child in self._children.items())
        table = np.array(edges, np.int64).reshape(-1, 3)
        run_at = np.full(n_nodes, -1, np.int64)
        run_at[list(self._run_of_node)] = list(self._run_of_node.values())
        first_edge = np.searchsorted(table[:, 0], np.arange(n_nodes + 1))
        self._trie = first_edge, np.ascontiguousarray(table[:, 1:]), run_at

    def __len__(self) -> int:
        return len(self.runs)

    def symbols(self, words: Iterable[str]) -> np.ndarray:
        """Give each word's symbol for `find`, or -1 if it is in no run."""
        return np.fromiter(map(self._symbols.get, words, repeat(-1)), np.int32)

    def find(self, words: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """Give rows of (start, length, run) for numbered words that end in ROW."""
        found = np.empty((len(words) // 2, 3), np.int64)
        return found[: find_runs(words, symbols, *self._trie, found)]

    def find_in(self, words: Sequence[str]) -> Iterator[slice]:
        """Give the span of each run in a list of words."""
        symbols, done = self.symbols(words).tolist(), 0
        for start, node in enumerate(symbols):
            stop = start + 1
            if start < done or node < 0:
                continue
            while stop < len(symbols) and (node, symbols[stop]) in self._children:
                node, stop = self._children[node, symbols[stop]], stop + 1
                if node in self._run_of_node:
                    done = stop
            if done > start:
                yield slice(start, done)


@lru_cache(maxsize=8)
def kept_runs(runs: tuple[Run, ...]) -> Runs:
    """Give `Runs`, which are kept, as small batches take less time than they do."""
    return Runs(runs)


def spell_runs(
    words: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Give the words of each run as a row, filled up with -1."""
    steps = np.arange(lengths.max(initial=1))
    rows = words.take(starts[:, None] + steps, mode="clip")
    rows[steps >= lengths[:, None]] = -1
    return rows


def replace_runs(
    words: np.ndarray, found: np.ndarray, replacements: np.ndarray | int
) -> np.ndarray:
    """Give the words with one in place of each run that was found."""
    starts, lengths = found[:, 0], found[:, 1]
    words, stays = words.copy(), np.ones(len(words), bool)
    words[starts] = replacements
    for step in range(1, lengths.max(initial=0)):
        stays[starts[lengths > step] + step] = False
    return words[stays]
