"""A matrix as blocks of rows, in memory or on Dask, with one interface for both."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.documents import is_documents, iter_documents
from sktextsem._core.partitions import (
    compute_blocks,
    count_rows,
    join_blocks,
    map_blocks,
    persist_blocks,
    reduce_blocks,
)
from sktextsem._core.sampling import random_rows
from sktextsem._core.threads import Map

# The number of values in a local block. A block fits in the processor's cache, and is
# processed quickly enough that Ctrl-C responds promptly.
_BLOCK_CELLS = 2**19


def row_blocks(X: np.ndarray) -> list[np.ndarray]:
    """Split an array into views of consecutive rows. Return at least one view."""
    step = max(_BLOCK_CELLS // X.shape[1], 256)
    return [X[start : start + step] for start in range(0, X.shape[0] or 1, step)]


def sum_tuples(results: Sequence[tuple]) -> tuple:
    """Sum tuples of statistics, field by field and in order."""
    return tuple(map(sum, zip(*results)))


class LocalBlocks:
    """An array in this process, whose blocks are processed by threads."""

    def __init__(self, X: np.ndarray, run: Map) -> None:
        self._X, self._run = X, run
        self.n_rows = X.shape[0]

    def take(self, rows: np.ndarray) -> np.ndarray:
        """Select the rows at these positions."""
        return self._X[rows]

    def map(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """Compute ``function(block, *args)`` for each block."""
        return self._run(lambda block: function(block, *args), row_blocks(self._X))

    def total(self, function: Callable[..., tuple], *args: Any) -> tuple:
        """Sum ``function(block, *args)`` over the blocks, a few blocks at a time."""
        blocks = row_blocks(self._X)
        totals: list[tuple] = []
        for start in range(0, len(blocks), 16):
            group = blocks[start : start + 16]
            totals = [
                sum_tuples(totals + self._run(lambda b: function(b, *args), group))
            ]
        return totals[0]


class DaskBlocks:
    """Delayed blocks, which are computed once and stay on the Dask workers.

    This class has the same methods as `LocalBlocks`. Every task is a pure function of a
    block, so Dask can recompute the results of a lost worker. Sums are taken in an
    order that depends only on the blocks.
    """

    def __init__(self, blocks: list[Any]) -> None:
        self.blocks = persist_blocks(map_blocks(blocks, _normalize_block))
        sizes = np.array(self.map(count_rows), dtype=int)
        self.blocks = [block for block, size in zip(self.blocks, sizes) if size]
        self.sizes = sizes[sizes > 0]
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.n_rows = int(self.sizes.sum())

    def sample(self, size: int, seed: int) -> Any:
        """Gather at most `size` rows, drawn at random."""
        return self.take(random_rows(self.n_rows, size, seed))

    def take(self, rows: np.ndarray) -> Any:
        """Gather the rows at these sorted positions, counted across all blocks."""
        wanted = np.split(rows, np.searchsorted(rows, self.starts[1:]))
        parts = compute_blocks(
            map_blocks([block], _take, positions - start)[0]
            for block, positions, start in zip(self.blocks, wanted, self.starts)
            if len(positions)
        )
        if isinstance(parts[0], list):
            return list(chain.from_iterable(parts))
        if isinstance(parts[0], pd.DataFrame):
            return pd.concat(parts)
        return sp.vstack(parts) if sp.issparse(parts[0]) else np.concatenate(parts)

    def as_array(self, like: np.ndarray) -> Any:
        """Join dense blocks into a Dask array with the dtype and width of `like`."""
        return join_blocks(self.blocks, self.sizes.tolist(), like[:0])

    def lazily(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """Return ``function(block, *args)`` for each block, delayed."""
        return map_blocks(self.blocks, function, *args)

    def map(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        return compute_blocks(self.lazily(function, *args))

    def total(self, function: Callable[..., tuple], *args: Any) -> tuple:
        return reduce_blocks(self.lazily(function, *args), _add)


Blocks = LocalBlocks | DaskBlocks


def _add(*results: tuple) -> tuple:
    return sum_tuples(results)


def _normalize_block(block: Any) -> Any:
    """Convert a block of documents to a list, and one of numbers to a matrix."""
    if is_documents(block):
        return list(iter_documents(block))
    is_table = sp.issparse(block) or isinstance(block, pd.DataFrame)
    return block if is_table else np.asarray(block)


def _take(block: Any, positions: np.ndarray) -> Any:
    if isinstance(block, list):
        return [block[position] for position in positions]
    if isinstance(block, pd.DataFrame):
        return block.iloc[positions]
    return (block.tocsr() if sp.issparse(block) else block)[positions]
