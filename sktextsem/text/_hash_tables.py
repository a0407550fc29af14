"""Hash tables that intern integers and strings: each distinct key gets the next id.

They use open addressing with linear probing. Python grows the arrays, and kernels
look up a batch of keys at a time.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sktextsem._core.jit import kernel, readonly
from sktextsem.text._constants import (
    HASH_MASK,
    HASH_PRIME,
    HASH_SHIFT,
    HASHED,
    N_MARKERS,
    PAIR_MASK,
    PAIR_SHIFT,
    UNNORMALIZED,
    int64,
)

# The number of keys in one kernel call. Before the call, the table is grown to have
# room for all of them.
_BATCH_SIZE = 2**14
# Words are copied this many characters at a time, so arrays need as many spare ones.
_COPY_SIZE = 16


def ensure_capacity(
    array: np.ndarray, size: int, used: int | None = None
) -> np.ndarray:
    """Return `array` if it has `size` rows, or else a longer copy, padded with zeros.

    Only the first `used` rows are copied.
    """
    if size <= len(array):
        return array
    longer = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array[:used])] = array[:used]
    return longer


class _Table:
    """Base class: `n` keys in `keys_by_id`, and hash slots that hold an id or -1."""

    def __init__(self, n: int = 0) -> None:
        self.n = n
        self.keys_by_id = np.arange(n, dtype=np.int64)
        self._slots = np.empty(0, np.int32)

    def _reserve(self, n_more: int) -> None:
        """Make room for more keys, so that at most half of the slots will be full."""
        size = self.n + n_more
        self.keys_by_id = ensure_capacity(self.keys_by_id, size, self.n)
        if 2 * size > len(self._slots):
            self._slots = np.full(2 << size.bit_length(), -1, np.int32)
            _fill_slots(self._first_slots(self.keys_by_id[: self.n]), self._slots)

    def _first_slots(self, keys: np.ndarray) -> np.ndarray:
        first_slots = np.empty(len(keys), np.int64)
        _find_first_slots(readonly(keys, np.int64), len(self._slots), first_slots)
        return first_slots


class IntegerTable(_Table):
    """Interns integers."""

    def intern(self, keys: np.ndarray) -> np.ndarray:
        """Return the id of each key, adding new keys. A negative key gets -1."""
        keys, ids = readonly(keys, np.int64), np.empty(len(keys), np.int32)
        for start in range(0, len(keys), _BATCH_SIZE):
            part = slice(start, start + _BATCH_SIZE)
            self._reserve(len(keys[part]))
            arguments = keys[part], self._first_slots(keys[part]), ids[part]
            self.n = _intern_keys(*arguments, self._slots, self.keys_by_id, self.n)
        return ids


class Tokens(NamedTuple):
    """A text's code points, and the (start, stop), key and tail of each token."""

    codes: np.ndarray
    spans: np.ndarray
    keys: np.ndarray
    tails: np.ndarray

    @classmethod
    def allocate(cls, codes: np.ndarray, n_tokens: int) -> "Tokens":
        """Allocate the arrays for a kernel to fill."""
        keys, tails = np.empty((2, n_tokens), np.int64)
        return cls(codes, np.empty((n_tokens, 2), np.uint32), keys, tails)

    def take(self, part: slice) -> "Tokens":
        """Select a range of the tokens."""
        return Tokens(self.codes, self.spans[part], self.keys[part], self.tails[part])


def join_nul(texts: Iterable[str]) -> str:
    """Join strings, with a NUL after each."""
    return "\0".join([*texts, ""])


def split_nul(text: str) -> list[str]:
    """Undo `join_nul`."""
    texts = text.split("\0")
    texts.pop()
    return texts


def to_code_points(text: str) -> np.ndarray:
    """Convert a string to an array of code points."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_code_points(codes: np.ndarray) -> str:
    """Convert an array of code points to a string."""
    return str(codes.data, "utf-32-le", "surrogatepass")


class StringTable(_Table):
    """Interns words and other tokens. The first ids are the markers.

    `pool` has the code points of all strings, each followed by a NUL, and `offsets` has
    where each starts. `tails` has the tail of each; see `_constants`.
    """

    def __init__(self) -> None:
        super().__init__(N_MARKERS)
        self.pool = np.zeros(2 * N_MARKERS + _COPY_SIZE, np.uint32)
        self.pool[: 2 * N_MARKERS : 2] = 1 + np.arange(N_MARKERS)
        self.tails = np.zeros(N_MARKERS, np.int64)
        self.offsets = 2 * np.arange(N_MARKERS + 1, dtype=np.int64)

    def intern(self, tokens: Tokens, lower: np.ndarray) -> np.ndarray:
        """Return the id of each token, adding new tokens.

        `lower` maps code points to their lower case. If it is empty, case is kept.
        """
        ids = np.empty(len(tokens.keys), np.int32)
        # A character is in at most two tokens, and each token needs a NUL.
        used = self.offsets[self.n]
        size = used + 2 * len(tokens.codes) + len(ids) + _COPY_SIZE
        self.pool = ensure_capacity(self.pool, size, used)
        for start in range(0, len(ids), _BATCH_SIZE):
            part = slice(start, start + _BATCH_SIZE)
            batch = tokens.take(part)
            self._reserve(len(batch.keys))
            size = len(self.keys_by_id)
            self.offsets = ensure_capacity(self.offsets, size + 1, self.n + 1)
            self.tails = ensure_capacity(self.tails, size, self.n)
            arguments = *batch, lower, self._first_slots(batch.keys), ids[part]
            table = self._slots, self.keys_by_id, self.tails, self.pool, self.offsets
            self.n = _intern_tokens(*arguments, *table, self.n)
        return ids

    def intern_words(self, words: Sequence[str]) -> np.ndarray:
        """Return the id of each word. The words must be normalised already."""
        return self.intern_joined(join_nul(words))

    def intern_joined(self, text: str) -> np.ndarray:
        """Run `intern_words` on the result of `join_nul`."""
        tokens = Tokens.allocate(to_code_points(text), text.count("\0"))
        _find_word_keys(*tokens)
        return self.intern(tokens, np.empty(0, np.uint32))

    def spell_joined(self, rows: np.ndarray) -> str:
        """Return the result of `spell` as one string, as `join_nul` would."""
        rows = rows[:, None] if rows.ndim == 1 else rows
        texts = []
        for start in range(0, len(rows), _BATCH_SIZE):
            part = rows[start : start + _BATCH_SIZE]
            starts = self.offsets.take(part)
            sizes = (self.offsets.take(part + 1) - starts) * (part >= 0)
            codes = np.empty(sizes.sum() + _COPY_SIZE, np.uint32)
            _write_rows(self.pool, starts, sizes, codes)
            texts.append(from_code_points(codes[:-_COPY_SIZE]))
        return "".join(texts)

    def spell(self, rows: np.ndarray) -> list[str]:
        """Return the word of each id, or the term of each -1-padded row of ids."""
        return split_nul(self.spell_joined(rows))

    def sort_alphabetically(self, ids: np.ndarray) -> np.ndarray:
        """Sort distinct ids by their words."""
        # Replace each code point by its rank among the characters in use. Ranks are
        # smaller numbers, so more characters fit in a 64-bit prefix.
        ranks = np.cumsum(np.bincount(self.pool[: self.offsets[self.n]]) > 0) - 1
        prefixes = np.empty(len(ids), np.int64)
        n_digits = int(62 / math.log2(ranks[-1] + 1))
        _find_prefixes(self.pool, self.offsets[ids], ranks, n_digits, prefixes)
        order = np.argsort(prefixes)
        # Only words that share their prefix need to be compared in full.
        ids, is_same = ids[order], np.diff(prefixes[order]) == 0
        at = np.flatnonzero(np.append(is_same, False) | np.append(False, is_same))
        tied = self.spell(ids[at])
        ids[at] = ids[at[sorted(range(len(at)), key=tied.__getitem__)]]
        return ids


def factorize_rows(rows: np.ndarray) -> np.ndarray:
    """Number the distinct rows in order of first appearance. Values must be >= -1."""
    ids = rows[:, 0] + 1
    if rows.shape[1] == 1:
        return IntegerTable().intern(ids)
    for column in rows.T[1:]:
        ids = IntegerTable().intern(ids.astype(np.int64) << PAIR_SHIFT | (column + 1))
    return ids


def find_examples(ids: np.ndarray) -> np.ndarray:
    """Return one position in `ids` for each id. No id from 0 up may be missing."""
    positions = np.empty(ids.max(initial=-1) + 1, np.intp)
    positions[ids] = np.arange(len(ids))
    return positions


@kernel
def _find_first_slots(keys: np.ndarray, n_slots: int, first_slots: np.ndarray) -> None:
    """Write to `first_slots` the slot at which the search for each key starts."""
    for i in range(len(keys)):
        low, high = keys[i] & PAIR_MASK, keys[i] >> PAIR_SHIFT
        mixed = low * 663_608_943 + high * 810_545_339  # a multiplicative hash
        first_slots[i] = ((mixed ^ (mixed >> 30)) & (2**30 - 1)) * n_slots >> 30


@kernel
def _fill_slots(first_slots: np.ndarray, slots: np.ndarray) -> None:
    """Insert the ids 0, 1, ... into empty `slots`, whose size is a power of two."""
    for id_ in range(len(first_slots)):
        slot = first_slots[id_]
        while slots[np.uint64(slot)] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[np.uint64(slot)] = id_


@kernel
def _intern_keys(
    keys: np.ndarray,
    first_slots: np.ndarray,
    ids: np.ndarray,
    slots: np.ndarray,
    keys_by_id: np.ndarray,
    n: int,
) -> int:
    """Write each key's id to `ids`, or -1 for a negative key.

    New keys are added to `slots` and `keys_by_id`, which must have room for all of
    them. `n` is the number of keys in the table; the new number is returned.
    """
    # This loop only brings the table's entries into the processor's cache. It has no
    # branch, so its memory loads can overlap.
    for i in range(len(keys)):
        ids[i] = keys_by_id[slots[np.uint64(first_slots[i])]] & PAIR_MASK
    for i in range(len(keys)):
        key, slot, id_ = keys[i], first_slots[i], -1
        while key >= 0:
            id_ = slots[np.uint64(slot)]
            if id_ < 0:
                slots[np.uint64(slot)], keys_by_id[n], id_ = n, key, n
                n += 1
                break
            if keys_by_id[np.uint64(id_)] == key:
                break
            slot = (slot + 1) & (len(slots) - 1)
        ids[i] = id_
    return n


@kernel
def _find_word_keys(
    codes: np.ndarray, spans: np.ndarray, keys: np.ndarray, tails: np.ndarray
) -> None:
    """Fill in the `Tokens` of normalised words that each end in a NUL.

    The keys and tails equal those of `_lexicon._scan_tokens`. The code points from 1 to
    `N_MARKERS` stand for the markers.
    """
    i = 0
    for n in range(len(keys)):
        start, key, tail, code = i, 0, 0, int64(codes[i])
        while (i - start < 16) & ((97 <= code <= 122) | (48 <= code <= 57)):
            byte = code << 8 * (i - start & 7)
            key, tail = key ^ byte, tail | byte * (i - start >= 8)
            i += 1
            code = int64(codes[i])
        if i == start and 0 < code <= N_MARKERS:
            key, i = code - 1, i + 1
        elif code or i == start:
            key ^= key >> HASH_SHIFT
            while codes[i]:
                key = (key & HASH_MASK) * HASH_PRIME + int64(codes[i])
                i += 1
            key = (key & HASH_MASK) << HASH_SHIFT | HASHED
        spans[n, 0], spans[n, 1], keys[n], tails[n] = start, i, key, tail
        i += 1


@kernel
def _intern_tokens(
    codes: np.ndarray,
    spans: np.ndarray,
    keys: np.ndarray,
    tails: np.ndarray,
    lower: np.ndarray,
    first_slots: np.ndarray,
    ids: np.ndarray,
    slots: np.ndarray,
    keys_by_id: np.ndarray,
    tails_by_id: np.ndarray,
    pool: np.ndarray,
    offsets: np.ndarray,
    n: int,
) -> int:
    """Intern tokens as `_intern_keys` does, and add new ones to `pool` and `offsets`.

    Tokens are lower-cased with `lower`, unless it is empty or they are `UNNORMALIZED`.
    """
    # Most keys are not hashes and are found in their first slot. This loop resolves
    # those without a branch, so that its memory loads can overlap.
    for i in range(len(keys)):
        id_ = slots[np.uint64(first_slots[i])]
        id_ = id_ if id_ > 0 else 0
        is_found = (keys_by_id[id_] == keys[i]) & (tails_by_id[id_] == tails[i])
        ids[i] = id_ if is_found & (keys[i] & HASHED == 0) else -1
    for i in range(len(keys)):
        if ids[i] >= 0:
            continue
        slot, key, start = first_slots[i], keys[i], int64(spans[i, 0])
        size = int64(spans[i, 1]) - start
        as_is = key & UNNORMALIZED > 0 or len(lower) == 0
        while True:
            id_, j = slots[np.uint64(slot)], 0
            if id_ < 0:
                at, id_ = offsets[n], np.int32(n)
                while j < size:
                    code = codes[np.uint64(start + j)]
                    pool[np.uint64(at + j)] = code if as_is else lower[code]
                    j += 1
                pool[at + size], tails_by_id[n] = 0, tails[i]
                slots[slot], keys_by_id[n], offsets[n + 1] = n, key, at + size + 1
                n += 1
                break
            if keys_by_id[np.uint64(id_)] == key and tails_by_id[id_] == tails[i]:
                if not key & HASHED:
                    break
                at = offsets[np.uint64(id_)]
                while j < size:
                    code = codes[np.uint64(start + j)]
                    if pool[np.uint64(at + j)] != (code if as_is else lower[code]):
                        break
                    j += 1
                if j == size and pool[np.uint64(at + j)] == 0:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        ids[i] = id_
    return n


@kernel
def _write_rows(
    pool: np.ndarray, starts: np.ndarray, sizes: np.ndarray, codes: np.ndarray
) -> None:
    """Write each row's words to `codes`, with spaces between them and a NUL at the end.

    A word's size counts the NUL that follows it in `pool`, and is 0 for padding.
    """
    n = 0
    for row in range(len(starts)):
        for word in range(starts.shape[1]):
            start, size = starts[row, word], sizes[row, word]
            if size:
                # Copying past a word's end is faster than a loop of varying length.
                for at in range(0, size, _COPY_SIZE):
                    for i in range(_COPY_SIZE):
                        codes[np.uint64(n + at + i)] = pool[np.uint64(start + at + i)]
                n += size
                codes[n - 1] = 32
        codes[n - 1] = 0


@kernel
def _find_prefixes(
    pool: np.ndarray,
    starts: np.ndarray,
    ranks: np.ndarray,
    n_digits: int,
    prefixes: np.ndarray,
) -> None:
    """Write to `prefixes` a sort key for each word, made of its first characters.

    The key's digits are the `ranks` of those characters, with 0 past the end of the
    word.
    """
    base = ranks[-1] + 1
    for i in range(len(starts)):
        at, prefix = starts[i], 0
        for _ in range(n_digits):
            code = pool[np.uint64(at)]
            prefix = prefix * base + ranks[code]
            at += code > 0
        prefixes[i] = prefix
