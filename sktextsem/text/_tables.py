"""Hash tables that number integers and pieces of text in the order they come."""

import numpy as np

from sktextsem._core.jit import frozen
from sktextsem.text._kernels import (
    HALF,
    N_MARKERS,
    fill_slots,
    number_keys,
    number_pieces,
)

# Keys for one call of a kernel. A table has room for all of them to be new.
_STEP = 2**15


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """Give the array, or a longer copy filled up with zeros, of at least `size`."""
    if size <= len(array):
        return array
    longer = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


class _Table:
    """The `n` keys that are `known`, and open-addressed slots for their numbers."""

    def __init__(self, n: int = 0) -> None:
        self.n = n
        self.known = np.arange(n, dtype=np.int64)
        self._slots = np.empty(0, np.int32)

    def _reserve(self, n_more: int) -> None:
        size = self.n + n_more
        self.known = with_room(self.known, size)
        if 2 * size > len(self._slots):
            self._slots = np.full(4 << size.bit_length(), -1, np.int32)
            fill_slots(self.known[: self.n], self._slots)


class KeyTable(_Table):
    """Numbers integers."""

    def number(self, keys: np.ndarray) -> np.ndarray:
        """Give the number of each key, and -1 for a negative one."""
        keys, numbers = frozen(keys, np.int64), np.empty(len(keys), np.int32)
        for start in range(0, len(keys), _STEP):
            part = slice(start, start + _STEP)
            self._reserve(len(keys[part]))
            self.n = number_keys(
                keys[part], numbers[part], self._slots, self.known, self.n
            )
        return numbers


class PieceTable(_Table):
    """Numbers pieces of text, after the markers, and keeps them in a pool."""

    def __init__(self) -> None:
        super().__init__(N_MARKERS)
        self.pool = np.empty(0, np.uint32)
        self.offsets = np.zeros(N_MARKERS + 1, np.int64)

    def number(
        self, codes: np.ndarray, spans: np.ndarray, keys: np.ndarray
    ) -> np.ndarray:
        """Give the number of each piece that `cut_pieces` found."""
        numbers = np.empty(len(keys), np.int32)
        # A character is in two pieces at most, and each piece takes a NUL.
        self.pool = with_room(
            self.pool, self.offsets[self.n] + 2 * len(codes) + len(keys)
        )
        for start in range(0, len(keys), _STEP):
            part = slice(start, start + _STEP)
            self._reserve(len(keys[part]))
            self.offsets = with_room(self.offsets, len(self.known) + 1)
            pieces = codes, spans[part], keys[part], numbers[part]
            self.n = number_pieces(
                *pieces, self._slots, self.known, self.n, self.pool, self.offsets
            )
        return numbers


def number_rows(rows: np.ndarray) -> np.ndarray:
    """Number the distinct rows of integers from -1 up, in the order they come."""
    numbers = rows[:, 0] + 1
    if rows.shape[1] == 1:
        return KeyTable().number(numbers)
    for column in rows.T[1:]:
        numbers = KeyTable().number(numbers.astype(np.int64) << HALF | (column + 1))
    return numbers


def one_of_each(numbers: np.ndarray) -> np.ndarray:
    """Give a position of each of the numbers 0, 1, 2 and so on."""
    positions = np.empty(numbers.max(initial=-1) + 1, np.intp)
    positions[numbers] = np.arange(len(numbers))
    return positions
