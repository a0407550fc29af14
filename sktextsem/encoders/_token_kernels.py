"""The student's passes: from characters to tokens, to features, and learning."""

import numpy as np

from sktextsem._core.jit import REASSOCIATE, kernel

GAP, LETTER, SIGN = 0, 1, 2
# The number of tokens after which half of a text's lead has worn off.
_LEAD_TOKENS = 10


@kernel
def _first_with(
    spellings: np.ndarray, low: int, high: int, depth: int, code: int
) -> int:
    """Find the first of rows low to high that has `code` or more at `depth`."""
    while low < high:
        middle = (low + high) // 2
        if spellings[middle, depth] < code:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _longest_token(
    spellings: np.ndarray, codes: np.ndarray, start: int, stop: int
) -> tuple[int, int]:
    """Give the longest token that ``codes[start:stop]`` begins with, and its length.

    Where there is none, that is -1 and 1. Rows low to high are those that agree with
    the text so far, and one that ends there sorts first among them.
    """
    token, length = -1, 1
    low, high = 0, len(spellings)
    longest = spellings.shape[1]
    for depth in range(min(stop - start, longest)):
        code = np.int64(codes[start + depth])
        low = _first_with(spellings, low, high, depth, code)
        high = _first_with(spellings, low, high, depth, code + 1)
        if low == high:
            break
        if depth + 1 == longest or spellings[low, depth + 1] == 0:
            token, length = low, depth + 1
    return token, length


@kernel
def count_tokens(
    codes: np.ndarray,
    bounds: np.ndarray,
    kinds: np.ndarray,
    spellings: np.ndarray,
    lead: float,
    indptr: np.ndarray,
    tokens: np.ndarray,
    counts: np.ndarray,
    unknown: np.ndarray,
) -> None:
    """Fill CSR rows with the tokens of the texts ``codes[bounds[i] : bounds[i + 1]]``.

    A word is a run of letters, or one sign. It is cut from the left into the longest
    rows of `spellings`, which are sorted and padded with zeros. Each of a word's n
    tokens counts 1 / sqrt(n), times 1 + `lead` at the start of the text and ever
    closer to 1 further on. `unknown` gets each text's share of characters that no
    token covers. `tokens` and `counts` have room for a cell for each character.
    """
    cell_of = np.full(len(spellings), -1, np.int64)
    n_cells = indptr[0] = 0
    for row in range(len(bounds) - 1):
        start, end = bounds[row], bounds[row + 1]
        n_seen = n_missed = n_tokens = 0
        while start < end:
            kind, stop = kinds[start], start + 1
            if kind == GAP:
                start = stop
                continue
            while kind == LETTER and stop < end and kinds[stop] == LETTER:
                stop += 1
            n_seen += stop - start
            # The word's tokens wait in the free cells until their number is known.
            first = last = n_cells
            while start < stop:
                token, length = _longest_token(spellings, codes, start, stop)
                start += length
                if token < 0:
                    n_missed += 1
                else:
                    tokens[last] = token
                    last += 1
            for waiting in range(first, last):
                token = tokens[waiting]
                if cell_of[token] < indptr[row]:
                    cell_of[token], tokens[n_cells], counts[n_cells] = n_cells, token, 0
                    n_cells += 1
                weight = 1 + lead / (1 + n_tokens / _LEAD_TOKENS)
                counts[cell_of[token]] += weight / np.sqrt(last - first)
                n_tokens += 1
        indptr[row + 1] = n_cells
        unknown[row] = n_missed / max(n_seen, 1)


@kernel(fastmath=REASSOCIATE)
def add_vectors(
    indptr: np.ndarray,
    tokens: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    intercept: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill `features` with the intercept plus CSR rows times a table of integers."""
    for row in range(len(features)):
        for column in range(len(intercept)):
            features[row, column] = intercept[column]
        for cell in range(indptr[row], indptr[row + 1]):
            token, weight = tokens[cell], weights[cell]
            for column in range(len(intercept)):
                features[row, column] += weight * np.float32(table[token, column])


@kernel(fastmath=REASSOCIATE)
def fit_rows(
    indptr: np.ndarray,
    tokens: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    penalty: float,
    duals: np.ndarray,
    table: np.ndarray,
) -> None:
    """Take an exact step of ridge regression's dual for each of some CSR rows.

    It changes `duals` and `table`, and keeps the table equal to the transposed rows
    times the duals.
    """
    width = table.shape[1]
    step = np.empty(width, np.float32)
    for row in order:
        curvature = penalty
        for column in range(width):
            step[column] = targets[row, column] - penalty * duals[row, column]
        for cell in range(indptr[row], indptr[row + 1]):
            token, weight = tokens[cell], weights[cell]
            curvature += weight * weight
            for column in range(width):
                step[column] -= weight * table[token, column]
        for column in range(width):
            step[column] /= curvature
            duals[row, column] += step[column]
        for cell in range(indptr[row], indptr[row + 1]):
            token, weight = tokens[cell], weights[cell]
            for column in range(width):
                table[token, column] += weight * step[column]
