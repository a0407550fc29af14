"""Kernels that put words and columns in order, and write terms out."""

from typing import Any

import numpy as np

from sktextsem._core.jit import kernel

_signed: Any = np.int64  # in a kernel, the same type as int

DIGIT = 11  # bits in a pass of the radix sort
_LOW = 2**32 - 1


@kernel
def find_prefixes(
    pool: np.ndarray, starts: np.ndarray, ranks: np.ndarray, prefixes: np.ndarray
) -> None:
    """Give each word a number, so that a lower one means an earlier word.

    Its digits are the `ranks` of the word's first characters, with 0 after its end.
    """
    base, n_digits, room = max(ranks[-1] + 1, 2), 0, 2**63 - 1
    while room >= base:
        n_digits, room = n_digits + 1, room // base
    for i in range(len(starts)):
        at, prefix = starts[i], 0
        for _ in range(n_digits):
            code = pool[np.uint64(at)]
            prefix = prefix * base + ranks[code]
            at += code > 0
        prefixes[i] = prefix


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
