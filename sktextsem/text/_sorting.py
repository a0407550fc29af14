"""Kernels that put words and columns in order, and write terms out."""

from typing import Any

import numpy as np

from sktextsem._core.jit import kernel

_signed: Any = np.int64  # in a kernel, the same type as int

DIGIT = 11  # bits in a pass of the radix sort
_LOW = 2**32 - 1


@kernel
def find_prefixes(pool: np.ndarray, offsets: np.ndarray, words: np.ndarray) -> None:
    """Fill in rows of (prefix, word), so that a lower prefix means an earlier word."""
    for i in range(len(words)):
        at, prefix = offsets[words[i, 1]], 0
        for shift in range(56, -1, -7):
            code = min(_signed(pool[at]), 127)
            prefix |= code << shift
            if code == 0 or code == 127:
                break
            at += 1
        words[i, 0] = prefix


@kernel
def merge_runs(
    pool: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    width: int,
    merged: np.ndarray,
) -> None:
    """Merge each two neighbouring runs of `width` sorted rows of (prefix, word)."""
    for start in range(0, len(words), 2 * width):
        middle, stop = (
            min(start + width, len(words)),
            min(start + 2 * width, len(words)),
        )
        left, right = start, middle
        for i in range(start, stop):
            if left == middle or right == stop:
                is_right = left == middle
            else:
                a, b = words[np.uint64(left), 0], words[np.uint64(right), 0]
                is_right = b < a
                if a == b:
                    a, b = offsets[words[left, 1]], offsets[words[right, 1]]
                    while pool[a] == pool[b]:  # the words are distinct
                        a, b = a + 1, b + 1
                    is_right = pool[b] < pool[a]
            at = np.uint64(left + (right - left) * is_right)
            merged[np.uint64(i), 0], merged[np.uint64(i), 1] = (
                words[at, 0],
                words[at, 1],
            )
            left, right = left + 1 - is_right, right + is_right


@kernel
def write_rows(
    pool: np.ndarray, offsets: np.ndarray, rows: np.ndarray, codes: np.ndarray
) -> int:
    """Write each row's words, up to any -1, with spaces between and a NUL after.

    Gives the number of characters, and writes none if `codes` is too short for them.
    """
    n = 0
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            n += (offsets[rows[i, j] + 1] - offsets[rows[i, j]]) * (rows[i, j] >= 0)
    if n > len(codes):
        return n
    n = 0
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            if rows[i, j] >= 0:
                at = offsets[rows[i, j]]
                while pool[np.uint64(at)]:
                    codes[np.uint64(n)] = pool[np.uint64(at)]
                    at, n = at + 1, n + 1
                codes[n] = 32
                n += 1
        codes[n - 1] = 0
    return n


@kernel
def sort_rows(
    terms: np.ndarray,
    counts: np.ndarray,
    indptr: np.ndarray,
    column_of: np.ndarray,
    n_columns: int,
    work: np.ndarray,
    bins: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Turn CSR rows of terms into sorted rows of columns. Gives the number of entries.

    Terms of one column add up, and those of column -1 go. The entries come back at the
    start of ``work[0]`` as ``column << 32 | count``, and each row's number in `sizes`.
    `indptr` starts at 0; `work` has three rows as long as `terms`.
    """
    n = 0
    for row in range(len(sizes)):
        sizes[row] = indptr[row]
        for i in range(indptr[row], indptr[row + 1]):
            column = _signed(column_of[np.uint64(terms[i])])
            work[0, np.uint64(n)] = column << 32 | i
            work[2, i] = row
            n += column >= 0
    source, shift = 0, 32
    while n_columns >> (shift - 32):
        for digit in range(len(bins)):
            bins[digit] = 0
        for i in range(n):
            bins[np.uint64(work[source, i] >> shift & (2**DIGIT - 1))] += 1
        total = 0
        for digit in range(len(bins)):
            bins[digit], total = total, total + bins[digit]
        for i in range(n):
            at = np.uint64(work[source, i] >> shift & (2**DIGIT - 1))
            work[1 - source, np.uint64(bins[at])] = work[source, i]
            bins[at] += 1
        source, shift = 1 - source, shift + DIGIT
    for i in range(n):  # in order of column, each to the end of its row
        entry = work[source, i]
        row = work[2, np.uint64(entry & _LOW)]
        work[1 - source, np.uint64(sizes[row])] = (entry & ~_LOW) | counts[entry & _LOW]
        sizes[row] += 1
    n = 0
    for row in range(len(sizes)):
        first, last = n, -1
        for i in range(indptr[row], sizes[row]):
            entry = work[1 - source, i]
            if entry >> 32 == last:
                work[0, n - 1] += entry & _LOW
            else:
                work[0, np.uint64(n)], last = entry, entry >> 32
                n += 1
        sizes[row] = n - first
    return n
