"""Kernels that take text to numbered words, and words to counts.

Words travel as one array of numbers for many documents, with markers among them.
Hashes stay under 2**63, so that they are the same with the JIT off.
"""

from typing import Any

import numpy as np

from sktextsem._core.jit import kernel

_signed: Any = np.int64  # in a kernel, the same type as int

# Kinds of character. Those from SIGN on make up chunks, and from MARK on, words.
UNKNOWN, SPACE, NEWLINE, OTHER, STOP, UNSPACED = range(6)
SIGN, TERMINAL, DOT, PLUS, SOFT, HYPHEN, MARK, LETTER = range(6, 14)

# Markers: the end of a document, of a sentence and of a clause; a word taken out.
ROW, END, PAUSE, GAP = range(4)
N_MARKERS = 4

# What a word can do, as bits: be a term; deny one; begin, end or link a phrase.
COUNTED, NEGATION, OPENS, CLOSES, LINKS = 1, 2, 4, 8, 16

# Up to eight ASCII letters and digits are their own key, as lower-case bytes. Any other
# piece is INEXACT: its key is a hash above these flags, and it is compared in full.
# The tokenizer has yet to spell a RAW piece, and to cut a SIGNED one. The rest are
# words, once each letter is replaced by its entry in the table of lower cases.
INEXACT, RAW, SIGNED = 2**7, 2**15, 2**23
_HASH_SHIFT = 24
_HASH_PRIME, _HASH_MASK = 2_097_169, 2**39 - 1
_EACH_BYTE = 0x0101_0101_0101_0101

# Two numbers make one key as ``first << HALF | second``.
HALF = 31
LOW = 2**HALF - 1

# The most words that stand between the two ends of a phrase.
MAX_BETWEEN = 2


@kernel
def narrow(codes: np.ndarray, letters: np.ndarray) -> None:
    """Write ASCII letters and digits as lower-case bytes, and all else as 0."""
    for i in range(len(codes)):
        code = codes[i]
        is_letter = ((code | 32) >= 97) & ((code | 32) <= 122)
        letters[i] = code | 32 if is_letter | ((code >= 48) & (code <= 57)) else 0


@kernel
def cut_pieces(
    codes: np.ndarray,
    eights: np.ndarray,
    ends: np.ndarray,
    kinds: np.ndarray,
    lower: np.ndarray,
    raw: int,
    spans: np.ndarray,
    keys: np.ndarray,
) -> int:
    """Cut code points into pieces, and fill in the span and key of each.

    A piece is a marker, a word, two characters of a script without spaces, or a
    chunk whose signs may matter, which is flagged SIGNED and left for the tokenizer.
    Each document is closed by a NUL, at `ends`, and no look ahead passes one. Gives
    the number of pieces, or -1 if `kinds` lacks a character. `eights` is what `narrow`
    wrote, read eight bytes at a time. A word is RAW if `lower` has 0 for any of its
    characters; `raw` is the same flags for all other words, or 0.
    """
    one: Any = np.uint64(1)  # unsigned positions are not checked for wrapping around
    i = n = plain_until = one - one
    document = newlines = 0
    while i < np.uint64(len(codes)):
        start = i
        # Take up to eight letters at once, with no branch: each has the bit 32.
        at, shift = i >> np.uint64(3), (i & np.uint64(7)) << np.uint64(3)
        ahead = eights[at + one] << (np.uint64(63) - shift) << one
        key = _signed(eights[at] >> shift | ahead)
        others = ~key >> 5 & _EACH_BYTE
        mask = (others - 1) & ~others
        key &= mask
        i += np.uint64(mask & _EACH_BYTE) % np.uint64(255)
        if key and codes[i] == 32 and not raw:
            spans[n, 0], spans[n, 1], keys[n] = start, i, key
            i, n, newlines = i + one, n + one, 0
            continue
        kind = kinds[codes[i]]
        if key or kind == LETTER or (kind == DOT and kinds[codes[i + one]] == LETTER):
            flags, digest = raw, key ^ key >> _HASH_SHIFT
            while kind >= MARK:
                small = _signed(lower[codes[i]])
                digest = (digest & _HASH_MASK) * _HASH_PRIME + (small or codes[i])
                flags |= INEXACT if small else INEXACT | RAW
                i += one
                kind = kinds[codes[i]]
            if kind >= SIGN and i >= plain_until:
                # Signs matter before a letter; +, # and soft hyphens do anywhere.
                matters = after_sign = False
                j = i
                while True:
                    kind = kinds[codes[j]]
                    if kind < SIGN:
                        last, k = kinds[codes[j - one]], j
                        while SOFT <= last <= HYPHEN and SPACE <= kind <= NEWLINE:
                            k += one
                            kind = kinds[codes[k]]
                        if kind != LETTER:
                            break
                        matters, j = True, k  # perhaps one word, over two lines
                    elif PLUS <= kind <= SOFT or (kind == LETTER and after_sign):
                        matters = True
                    after_sign |= kind < HYPHEN
                    j += one
                plain_until = j
                while matters and i < j:
                    digest = (digest & _HASH_MASK) * _HASH_PRIME + _signed(codes[i])
                    flags = INEXACT | RAW | SIGNED
                    i += one
            if flags:
                key = (digest & _HASH_MASK) << _HASH_SHIFT | flags
            spans[n, 0], spans[n, 1], keys[n] = start, i, key
            n, newlines = n + one, 0
            continue
        i += one
        if kind == SPACE:
            continue
        newlines = newlines + 1 if kind == NEWLINE else 0
        marker = PAUSE
        if kind == UNSPACED:
            first = start
            while True:
                while kinds[codes[i]] == MARK:
                    i += one
                is_last = kinds[codes[i]] != UNSPACED
                if first < start or is_last:
                    spans[n, 0], spans[n, 1], key, flags = first, i, 0, INEXACT
                    while first < i:
                        flags |= 0 if lower[codes[first]] else RAW
                        key = (key * _HASH_PRIME + _signed(codes[first])) & _HASH_MASK
                        first += one
                    keys[n] = key << _HASH_SHIFT | flags
                    n += one
                if is_last:
                    break
                first, start = start, i
                i += one
        elif kind == UNKNOWN:
            return -1
        elif _signed(start) == ends[document]:
            marker = ROW
            document += 1
        elif kind == STOP or TERMINAL <= kind <= DOT or newlines == 2:
            marker = END
        elif kind == HYPHEN:
            if kinds[codes[i]] == LETTER:
                continue
        elif kind == NEWLINE or kind >= SOFT:
            continue
        keys[n] = marker
        n += one
    return _signed(n)


@kernel
def cut_words(codes: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> None:
    """Fill in the span and key of words in their final form, each closed by a NUL.

    The characters from 1 to N_MARKERS stand for the markers.
    """
    i = 0
    for n in range(len(keys)):
        start, key = i, 0
        while i - start < 8 and (97 <= codes[i] <= 122 or 48 <= codes[i] <= 57):
            key |= _signed(codes[i]) << 8 * (i - start)
            i += 1
        if not key and 0 < codes[i] <= N_MARKERS:
            key, i = _signed(codes[i]) - 1, i + 1
        elif codes[i] or not key:
            key ^= key >> _HASH_SHIFT
            while codes[i]:
                key = (key & _HASH_MASK) * _HASH_PRIME + _signed(codes[i])
                i += 1
            key = (key & _HASH_MASK) << _HASH_SHIFT | INEXACT
        spans[n, 0], spans[n, 1], keys[n] = start, i, key
        i += 1


@kernel
def find_homes(keys: np.ndarray, n_slots: int, homes: np.ndarray) -> None:
    """Give the slot where the search for each key begins."""
    for i in range(len(keys)):
        mixed = (keys[i] & LOW) * 663_608_943 + (keys[i] >> HALF) * 810_545_339
        homes[i] = ((mixed ^ (mixed >> 30)) & (2**30 - 1)) * n_slots >> 30


@kernel
def fill_slots(homes: np.ndarray, slots: np.ndarray) -> None:
    """Put each number in an empty table, whose size is a power of two."""
    for number in range(len(homes)):
        slot = homes[number]
        while slots[np.uint64(slot)] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[np.uint64(slot)] = number


@kernel
def number_keys(
    keys: np.ndarray,
    homes: np.ndarray,
    numbers: np.ndarray,
    slots: np.ndarray,
    known: np.ndarray,
    n: int,
) -> int:
    """Number each key, adding new ones to the `n` known. Gives the new `n`.

    A negative key gets -1.
    """
    # This only warms the cache: with no branch, many loads from memory overlap.
    for i in range(len(keys)):
        numbers[i] = known[slots[np.uint64(homes[i])]] & LOW
    for i in range(len(keys)):
        key, slot, number = keys[i], homes[i], -1
        while key >= 0:
            number = slots[np.uint64(slot)]
            if number < 0:
                slots[np.uint64(slot)], known[n], number = n, key, n
                n += 1
                break
            if known[np.uint64(number)] == key:
                break
            slot = (slot + 1) & (len(slots) - 1)
        numbers[i] = number
    return n


@kernel
def number_pieces(
    pieces: tuple[np.ndarray, ...],
    lower: np.ndarray,
    homes: np.ndarray,
    numbers: np.ndarray,
    slots: np.ndarray,
    known: np.ndarray,
    n: int,
    pool: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """Number pieces as `number_keys` does. New ones go to `pool`, each with a NUL.

    `lower` gives the letters of those that are not RAW, unless it is empty.
    `homes` is used up.
    """
    codes, spans, keys = pieces
    # Most are exact, and in their first slot. With no branch, their loads overlap.
    n_left = 0
    for i in range(len(keys)):
        number = slots[np.uint64(homes[i])]
        numbers[i] = number
        is_left = (number < 0) | (known[number] != keys[i]) | (keys[i] & INEXACT > 0)
        homes[np.uint64(n_left)] = homes[i] << HALF | i
        n_left += is_left
    for left in range(n_left):
        slot, i = homes[left] >> HALF, homes[left] & LOW
        key, start = keys[i], _signed(spans[i, 0])
        size = _signed(spans[i, 1]) - start
        as_is = key & RAW > 0 or len(lower) == 0
        while True:
            number, j = slots[np.uint64(slot)], 0
            if number < 0:
                at, number = offsets[n], np.int32(n)
                while j < size:
                    code = codes[np.uint64(start + j)]
                    pool[np.uint64(at + j)] = code if as_is else lower[code]
                    j += 1
                pool[at + size] = 0
                slots[slot], known[n], offsets[n + 1] = n, key, at + size + 1
                n += 1
                break
            if known[np.uint64(number)] == key:
                if not key & INEXACT:
                    break
                at = offsets[np.uint64(number)]
                while j < size:
                    code = codes[np.uint64(start + j)]
                    if pool[np.uint64(at + j)] != (code if as_is else lower[code]):
                        break
                    j += 1
                if j == size and pool[np.uint64(at + j)] == 0:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        numbers[i] = number
    return n


@kernel
def spell_out(
    pieces: np.ndarray, meanings: np.ndarray, lists: np.ndarray, words: np.ndarray
) -> int:
    """Write the words of each piece, and give their number.

    A piece's meaning is its one word, or ``~i`` for the list that starts at
    ``lists[i]`` and ends before a -1.
    """
    n = 0
    for piece in pieces:
        word = meanings[np.uint64(piece)]
        if word >= 0:
            words[n] = word
            n += 1
        else:
            i = ~word
            while lists[i] >= 0:
                words[n] = lists[i]
                n += 1
                i += 1
    return n


@kernel
def find_runs(
    words: np.ndarray,
    symbols: np.ndarray,
    first_edge: np.ndarray,
    edges: np.ndarray,
    run_at: np.ndarray,
    found: np.ndarray,
) -> int:
    """Find known runs of words, the leftmost and longest first. Gives their number.

    Runs form a trie over `symbols`, which is -1 for a word in no run. Node `s` is the
    run of symbol `s` alone, and ``edges[first_edge[node]:first_edge[node + 1]]`` holds
    a node's (symbol, child) in order. `found` gets rows of (start, length, run).
    """
    n = start = 0
    while start < len(words):
        node, i, length = _signed(symbols[words[start]]), start + 1, 1
        run = -1
        while node >= 0:  # the last word is ROW, which is in no run
            if run_at[node] >= 0:
                run, length = run_at[node], i - start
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
        if run >= 0:
            found[n, 0], found[n, 1], found[n, 2] = start, length, run
            n += 1
        start += length
    return n


@kernel
def find_neighbours(words: np.ndarray, roles: np.ndarray, found: np.ndarray) -> int:
    """Find what could be a phrase, as rows of (first, last). Gives their number.

    That is two words with only linking words between them, or a negation and its
    word: the next that is counted in the clause, or else, if the negation CLOSES, the
    one just before.
    """
    n = 0
    for first in range(len(words)):
        role, last = roles[words[first]], first + 1
        if role & NEGATION:
            while words[last] >= GAP and not roles[words[last]] & (COUNTED | NEGATION):
                last += 1
            if roles[words[last]] & COUNTED:
                if last - first <= MAX_BETWEEN + 1:
                    found[n, 0], found[n, 1] = first, last
                    n += 1
            elif role & CLOSES and words[last] < GAP:
                found[n, 0], found[n, 1] = first - 1, first
                n += _signed(roles[words[first - 1]] & COUNTED)  # words[-1] is ROW
        elif role & OPENS:
            while roles[words[last]] & LINKS and last - first <= MAX_BETWEEN:
                last += 1
            other = roles[words[last]]
            counted = role | other if last == first + 1 else role & other
            if other & (CLOSES | NEGATION) == CLOSES and counted & COUNTED:
                found[n, 0], found[n, 1] = first, last
                n += 1
    return n


@kernel
def keep_for_ngrams(
    words: np.ndarray, roles: np.ndarray, kept: np.ndarray, edges: np.ndarray
) -> int:
    """Keep counted words, ends, and negations that have a word. Gives their number.

    `edges` tells whether an n-gram may begin (OPENS) or end (CLOSES) at each.
    """
    n, negation, clause_start = 0, -1, 0
    for word in words:
        role = roles[np.uint64(word)]
        if word < GAP:
            if negation >= 0 and n > clause_start:
                kept[n], edges[n] = negation, CLOSES
                n += 1
            kept[n], edges[n] = word, 0
            n += word != PAUSE
            negation, clause_start = -1, n
        elif role & NEGATION:
            negation = word
        else:
            if negation >= 0 and role & COUNTED:
                kept[n], edges[n] = negation, OPENS
                n += 1
                negation = -1
            kept[n], edges[n] = word, OPENS | CLOSES
            n += _signed(role & COUNTED)
    return n


@kernel
def keep_counted(words: np.ndarray, roles: np.ndarray, kept: np.ndarray) -> int:
    """Keep counted words and the ends of documents. Gives their number."""
    n = 0
    for word in words:
        kept[n] = word
        n += _signed((roles[np.uint64(word)] & COUNTED) | (word == ROW))
    return n


@kernel
def count_rows(
    words: np.ndarray,
    terms: np.ndarray,
    tally: np.ndarray,
    before: int,
    indices: np.ndarray,
    counts: np.ndarray,
    row_ends: np.ndarray,
) -> int:
    """Count each document's terms into CSR arrays. Gives the number of entries.

    ``terms[:, i]`` are the terms that start at ``words[i]``, or -1. `tally` holds each
    term's occurrences, and its latest entry, from 1, where earlier calls made `before`
    entries. `counts` starts as zeros.
    """
    n = row = row_start = 0
    for i in range(len(words)):
        if words[i] == ROW:
            row_ends[row] = before + n
            row, row_start = row + 1, n
            continue
        for level in range(len(terms)):
            if terms[level, i] >= 0:
                term = np.uint64(terms[level, i])
                at = tally[term, 1] - before - 1
                is_new = at < row_start
                at = n if is_new else at
                n += is_new
                indices[np.uint64(at)] = terms[level, i]
                counts[np.uint64(at)] += 1
                tally[term, 0] += 1
                tally[term, 1] = before + at + 1
    return n
