"""The vocabulary and the tokenizer of DistilledEncoder's student.

A text is lower-cased and split into words, and each word is split into tokens by greedy
longest match, as in WordPiece. The student has this tokenizer of its own so that any
encoder can be its teacher, and so that it needs no tokenizer library or files. Stored
students depend on every rule here.
"""

import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import kernel, readonly
from sktextsem._core.privacy import MIN_TEXTS
from sktextsem.encoders._encoding import iter_blocks
from sktextsem.encoders._preprocessing import normalize_typography

MAX_TOKEN_LENGTH = 24
_ASCII_TOKENS = string.ascii_lowercase + string.digits + string.punctuation

# The kinds of character. Digits and combining marks count as letters.
_SPACE, _LETTER, _SYMBOL = 0, 1, 2
# The token position at which the extra weight `start_boost` has fallen to half.
_BOOST_HALF_LENGTH = 10


def count_block(
    texts: Sequence[str], vocabulary: np.ndarray, start_boost: float
) -> tuple[sp.csr_matrix, np.ndarray]:
    """Compute a block's token counts, with the weights of `_count_tokens_kernel`.

    Also returns each text's share of characters that no token covers.
    """
    codes, bounds = _to_code_points(texts)
    token_codes = np.ascontiguousarray(vocabulary).view(np.uint32)
    indptr = np.empty(len(bounds), np.int32)
    tokens, counts = np.empty(len(codes), np.int32), np.empty(len(codes), np.float32)
    unknown = np.empty(len(texts))
    _count_tokens_kernel(
        readonly(codes, np.uint32),
        bounds,
        _classify_codes(codes),
        readonly(token_codes.reshape(len(vocabulary), -1), np.uint32),
        float(start_boost),
        indptr,
        tokens,
        counts,
        unknown,
    )
    cells = counts[: indptr[-1]].copy(), tokens[: indptr[-1]].copy(), indptr
    return sp.csr_matrix(cells, (len(texts), len(vocabulary))), unknown


def count_tokens(
    texts: Iterable[str], vocabulary: np.ndarray, start_boost: float = 0
) -> sp.csr_matrix:
    """Count the tokens of any number of texts, a block at a time."""
    blocks = [
        count_block(block, vocabulary, start_boost)[0] for block in iter_blocks(texts)
    ]
    return sp.vstack(blocks, format="csr")


def count_document_frequencies(
    texts: Iterable[str], vocabulary: np.ndarray
) -> np.ndarray:
    """Count the texts that contain each token. Counts below `MIN_TEXTS` become 0.

    This is for privacy, so that neither the vocabulary nor the weights reveal a rare
    word.
    """
    totals = np.zeros(len(vocabulary), np.int64)
    for block in iter_blocks(texts):
        tokens = count_block(block, vocabulary, 0)[0].indices
        totals += np.bincount(tokens, minlength=len(vocabulary))
    return np.where(totals >= MIN_TEXTS, totals, 0)


def choose_vocabulary(
    texts: Sequence[str], teacher_tokens: Iterable[str], size: int
) -> np.ndarray:
    """Choose at most `size` tokens from the corpus and the teacher, and sort them.

    The corpus contributes the words and characters that occur in at least `MIN_TEXTS`
    texts. If there are too many candidates, those that the corpus uses are preferred.
    Any remaining places go to the teacher's other tokens, which cover words in future
    texts. These are taken in the teacher's order, which is roughly by frequency.
    """
    words, characters = _find_common_words(texts)
    candidates = dict.fromkeys(filter(_is_token, map(_normalize, teacher_tokens)))
    words = [w for w in words if w not in candidates and len(w) <= MAX_TOKEN_LENGTH]
    max_words = size // 2 if candidates else size  # leave room for the teacher's tokens
    candidates |= dict.fromkeys(words[:max_words] + characters)
    vocabulary, rank = np.unique(np.array(list(candidates)), return_index=True)
    if len(vocabulary) <= size:
        return vocabulary
    order = np.lexsort([rank, -count_document_frequencies(texts, vocabulary)])
    return vocabulary[np.sort(order[:size])]


def _find_common_words(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    """List the words and visible characters that occur in `MIN_TEXTS` or more texts.

    Words are sorted by frequency. The ASCII characters are always included.
    """
    words: Counter[str] = Counter()
    characters: Counter[str] = Counter()
    for block in iter_blocks(texts):
        codes, bounds = _to_code_points(block)
        # Replace all but letters by spaces, so that `str.split` finds the words.
        is_letter = _classify_codes(codes) == _LETTER
        letters = np.where(is_letter, codes, ord(" ")).astype("<u4")
        spaced = letters.tobytes().decode("utf-32-le")
        for text, (start, stop) in zip(block, pairwise(bounds.tolist())):
            # Deduplicate with a dict, not a set. A set's order varies between
            # processes, and would break ties in frequency differently.
            words.update(dict.fromkeys(spaced[start:stop].split()).keys())
            if not text.isascii():
                characters.update(set(_normalize(text)))
    common = {
        c
        for c, n in characters.items()
        if n >= MIN_TEXTS and _classify_character(c) != _SPACE
    }
    return (
        [word for word, n in words.most_common() if n >= MIN_TEXTS],
        sorted(common.union(_ASCII_TOKENS)),
    )


def _normalize(text: str) -> str:
    return normalize_typography(text).lower()


def _is_token(word: str) -> bool:
    """Check for a single symbol, or a word that is not too long."""
    kinds = set(map(_classify_character, word))
    is_symbol = kinds == {_SYMBOL} and len(word) == 1
    return is_symbol or (kinds == {_LETTER} and len(word) <= MAX_TOKEN_LENGTH)


def _to_code_points(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Join the normalised texts as code points, and return the offsets of the texts."""
    normalized = list(map(_normalize, texts))
    encoded = "".join(normalized).encode("utf-32-le", "surrogatepass")
    bounds = np.cumsum([0, *map(len, normalized)], dtype=np.int64)
    return np.frombuffer(encoded, "<u4"), bounds


def _classify_codes(codes: np.ndarray) -> np.ndarray:
    return _build_kind_table().take(codes, mode="clip")


@cache
def _build_kind_table() -> np.ndarray:
    """Classify the first two planes of Unicode.

    Higher code points are clipped to the last entry, which is a symbol.
    """
    kinds = [_classify_character(chr(code)) for code in range(0x20000)]
    return np.array(kinds, np.uint8)


def _classify_character(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] in "LMN":
        return _LETTER
    # An unassigned code point may be an emoji that is newer than Python's tables.
    return _SPACE if category[0] in "ZC" and category != "Cn" else _SYMBOL


@kernel
def _bisect(token_codes: np.ndarray, low: int, high: int, depth: int, code: int) -> int:
    """Find the first row in ``[low, high)`` whose column `depth` is at least `code`."""
    while low < high:
        middle = (low + high) // 2
        if token_codes[middle, depth] < code:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _match_longest(
    token_codes: np.ndarray, codes: np.ndarray, start: int, stop: int
) -> tuple[int, int]:
    """Find the longest token that is a prefix of ``codes[start:stop]``.

    Returns the token and its length, or (-1, 1) if there is none. The rows in
    ``[low, high)`` match the text so far, and a token that ends here sorts first.
    """
    token, length = -1, 1
    low, high = 0, len(token_codes)
    longest = token_codes.shape[1]
    for depth in range(min(stop - start, longest)):
        code = np.int64(codes[start + depth])
        low = _bisect(token_codes, low, high, depth, code)
        high = _bisect(token_codes, low, high, depth, code + 1)
        if low == high:
            break
        if depth + 1 == longest or token_codes[low, depth + 1] == 0:
            token, length = low, depth + 1
    return token, length


@kernel
def _count_tokens_kernel(
    codes: np.ndarray,
    bounds: np.ndarray,
    kinds: np.ndarray,
    token_codes: np.ndarray,
    start_boost: float,
    indptr: np.ndarray,
    tokens: np.ndarray,
    counts: np.ndarray,
    unknown: np.ndarray,
) -> None:
    """Tokenize the texts ``codes[bounds[i] : bounds[i + 1]]`` into CSR rows.

    Reads `kinds`, the kind of each code point, and `token_codes`, the sorted vocabulary
    as zero-padded rows of code points. Fills `indptr`, `tokens` and `counts`, of which
    the last two need one cell for each character. Fills `unknown` with each text's
    share of characters that no token covers.

    A word is a run of letters, or one symbol. Each of its n tokens counts 1 / sqrt(n).
    That is multiplied by a factor that decays from ``1 + start_boost`` at the start of
    the text towards 1.
    """
    # The position of each token's latest CSR entry. If it is before the start of the
    # current row, the token has not occurred in this row yet.
    cell_of = np.full(len(token_codes), -1, np.int64)
    n_cells = indptr[0] = 0
    for row in range(len(bounds) - 1):
        start, end = bounds[row], bounds[row + 1]
        n_characters = n_unknown = n_tokens = 0
        while start < end:
            kind, stop = kinds[start], start + 1
            if kind == _SPACE:
                start = stop
                continue
            while kind == _LETTER and stop < end and kinds[stop] == _LETTER:
                stop += 1
            n_characters += stop - start
            # Buffer the word's tokens in the unused part of `tokens`, because their
            # weight depends on how many tokens the word has.
            first = last = n_cells
            while start < stop:
                token, length = _match_longest(token_codes, codes, start, stop)
                start += length
                if token < 0:
                    n_unknown += 1
                else:
                    tokens[last] = token
                    last += 1
            for pending in range(first, last):
                token = tokens[pending]
                if cell_of[token] < indptr[row]:
                    cell_of[token], tokens[n_cells], counts[n_cells] = n_cells, token, 0
                    n_cells += 1
                weight = 1 + start_boost / (1 + n_tokens / _BOOST_HALF_LENGTH)
                counts[cell_of[token]] += weight / np.sqrt(last - first)
                n_tokens += 1
        indptr[row + 1] = n_cells
        unknown[row] = n_unknown / max(n_characters, 1)
