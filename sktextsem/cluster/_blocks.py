"""Rows in blocks, held here or by Dask, behind the few operations that a fit needs."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.documents import is_documents, iter_documents
from sktextsem._core.threads import Map

# Cells in a local block: few enough for the processor's cache, and for Ctrl-C.
_BLOCK_CELLS = 2**19


def slices_of(X: np.ndarray) -> list[np.ndarray]:
    """Cut an array into views of whole rows. There is at least one."""
    step = max(_BLOCK_CELLS // X.shape[1], 256)
    return [X[start : start + step] for start in range(0, len(X) or 1, step)]


def count_rows(block: Any) -> int:
    """Count the documents in a list, or the rows of a matrix."""
    return block.shape[0] if sp.issparse(block) else len(block)


def add_up(results: Sequence[tuple]) -> tuple:
    """Sum tuples of statistics, field by field and in order."""
    return tuple(map(sum, zip(*results)))


def draw_rows(n_rows: int, size: int, seed: int) -> np.ndarray:
    """Give `size` ascending positions, or all if there are no more."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, size, replace=False))


class LocalBlocks:
    """An array in this process, worked on by threads."""

    def __init__(self, X: np.ndarray, run: Map) -> None:
        self._X, self._run = X, run
        self.n_rows = len(X)

    def sample(self, size: int, seed: int) -> np.ndarray:
        return self._X[draw_rows(self.n_rows, size, seed)]

    def map(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        return self._run(lambda block: function(block, *args), slices_of(self._X))

    def total(self, function: Callable[..., tuple], *args: Any) -> tuple:
        blocks = slices_of(self._X)
        totals: list[tuple] = []
        for start in range(0, len(blocks), 16):
            group = blocks[start : start + 16]
            totals = [add_up(totals + self._run(lambda b: function(b, *args), group))]
        return totals[0]


class DaskBlocks:
    """Delayed blocks, computed once and kept where Dask computed them.

    Every task is a pure function of a block, so Dask can remake what a dead worker
    held, and the sums are taken in an order that depends on the blocks alone.
    """

    def __init__(self, blocks: list[Any]) -> None:
        import dask

        self.blocks = list(dask.persist(*map(dask.delayed(_plain), blocks)))
        sizes = np.array(self.map(count_rows), dtype=int)
        self.blocks = [block for block, size in zip(self.blocks, sizes) if size]
        self.sizes = sizes[sizes > 0]
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.n_rows = int(self.sizes.sum())

    def sample(self, size: int, seed: int) -> Any:
        """Gather the rows that `LocalBlocks` would draw from all blocks joined."""
        import dask

        rows = draw_rows(self.n_rows, size, seed)
        wanted = np.split(rows, np.searchsorted(rows, self.starts[1:]))
        tasks = [
            dask.delayed(_take)(block, positions - start)
            for block, positions, start in zip(self.blocks, wanted, self.starts)
            if len(positions)
        ]
        parts = dask.compute(*tasks)
        if isinstance(parts[0], list):
            return list(chain.from_iterable(parts))
        if isinstance(parts[0], pd.DataFrame):
            return pd.concat(parts)
        return sp.vstack(parts) if sp.issparse(parts[0]) else np.concatenate(parts)

    def as_array(self, like: np.ndarray) -> Any:
        """Join dense blocks, whose rows are like those given, into a Dask array."""
        import dask.array as da

        return da.concatenate(
            [
                da.from_delayed(block, (size, like.shape[1]), like.dtype)
                for block, size in zip(self.blocks, self.sizes.tolist())
            ]
        )

    def lazily(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        import dask

        # One node holds the arguments, so that they are sent once and not per block.
        shared = dask.delayed(_Call(function, args), traverse=False)
        return [dask.delayed(_Call.on)(shared, block) for block in self.blocks]

    def map(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        import dask

        return list(dask.compute(*self.lazily(function, *args)))

    def total(self, function: Callable[..., tuple], *args: Any) -> tuple:
        import dask

        # A tree of sums, so that the client receives one result however many blocks.
        level = self.lazily(function, *args)
        while len(level) > 1:
            groups = (level[start : start + 8] for start in range(0, len(level), 8))
            level = [dask.delayed(add_up)(group) for group in groups]
        return level[0].compute()


Blocks = LocalBlocks | DaskBlocks


class _Call:
    """A function and its arguments, as an object that Dask does not look into."""

    def __init__(self, function: Callable[..., Any], args: tuple) -> None:
        self.function, self.args = function, args

    def on(self, block: Any) -> Any:
        return self.function(block, *self.args)


def _plain(block: Any) -> Any:
    """Give documents in any container as a list, and numbers as a matrix or frame."""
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
