"""Kernels that take text to numbered words, and words to counts.

Words travel as one array of numbers for many documents, with markers among them.
Hashes stay under 2**63, so that they are the same with the JIT off.
"""

import numpy as np

from sktextsem._core.jit import kernel

# Kinds of character. Those from SIGN on make up chunks, and from MARK on, words.
UNKNOWN, SPACE, NEWLINE, OTHER, STOP, UNSPACED = range(6)
SIGN, TERMINAL, DOT, PLUS, SOFT, HYPHEN, MARK, LETTER = range(6, 14)

# Markers: the end of a document, of a sentence and of a clause; a word taken out.
ROW, END, PAUSE, GAP = range(4)
N_MARKERS = 4

# What a word can do, as bits: be a term; deny one; begin, end or link a phrase.
COUNTED, NEGATION, OPENS, CLOSES, LINKS = 1, 2, 4, 8, 16

# A piece's key is a hash and flags. Up to eight ASCII letters are their own hash, as
# digits in base 123; any other piece is INEXACT, and is compared in full.
_HASH = 2**56 - 1
INEXACT, WIDE, SIGNED = 2**56, 2**57, 2**58

# Two numbers make one key as ``first << HALF | second``.
HALF = 31
LOW = 2**HALF - 1

# The most words that stand between the two ends of a phrase.
MAX_BETWEEN = 2


@kernel
def cut_pieces(codes, ends, kinds, spans, keys):
    """Cut code points into pieces, and fill in the span and key of each.

    A piece is a marker, a word, two characters of a script without spaces, or a
    chunk whose signs may matter, which is flagged SIGNED and left for the tokenizer.
    Each document is closed by a NUL, at `ends`, and no look ahead passes one. Gives
    the number of pieces, or -1 if `kinds` lacks a character.
    """
    i = n = document = plain_until = newlines = 0
    while i < len(codes):
        start = i
        kind = kinds[codes[i]]
        if kind == LETTER or (kind == DOT and kinds[codes[i + 1]] == LETTER):
            key = bits = 0
            code = np.int64(codes[i])
            while kinds[np.uint32(code)] >= MARK:
                key = (key * 123 + code) & _HASH
                bits |= code
                i += 1
                code = np.int64(codes[np.uint64(i)])
            if kinds[np.uint32(code)] >= SIGN and i >= plain_until:
                # Signs matter before a letter; + and # and soft hyphens, anywhere.
                matters = after_sign = False
                j = i
                while True:
                    kind = kinds[codes[j]]
                    if kind < SIGN:
                        last, k = kinds[codes[j - 1]], j
                        if last != HYPHEN and last != SOFT:
                            break
                        while SPACE <= kinds[codes[k]] <= NEWLINE:
                            k += 1
                        if kinds[codes[k]] != LETTER:
                            break
                        matters, j = True, k  # perhaps one word, over two lines
                    elif PLUS <= kind <= SOFT or (kind == LETTER and after_sign):
                        matters = True
                    after_sign |= kind < HYPHEN
                    j += 1
                plain_until = j
                if matters:
                    while i < j:
                        key = (key * 123 + np.int64(codes[i])) & _HASH
                        bits |= np.int64(codes[i])
                        i += 1
                    key |= SIGNED | INEXACT
            key |= (i - start > 8) * INEXACT | (bits > 127) * (WIDE | INEXACT)
            spans[n, 0], spans[n, 1], keys[n] = start, i, key
            n += 1
            i += codes[i] == 32
            newlines = 0
            continue
        i += 1
        if kind == SPACE:
            continue
        newlines = newlines + 1 if kind == NEWLINE else 0
        marker = PAUSE
        if kind == UNSPACED:
            previous = -1
            while True:
                while kinds[codes[i]] == MARK:
                    i += 1
                is_last = kinds[codes[i]] != UNSPACED
                if previous >= 0 or is_last:
                    first, key = previous if previous >= 0 else start, 0
                    for j in range(first, i):
                        key = (key % 2**34) * 2_097_169 + np.int64(codes[j])
                    spans[n, 0], spans[n, 1], keys[n] = first, i, key | WIDE | INEXACT
                    n += 1
                if is_last:
                    break
                previous, start = start, i
                i += 1
        elif kind == UNKNOWN:
            return -1
        elif start == ends[document]:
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
        n += 1
    return n


@kernel
def _home(key, n_slots):
    """Give the slot where the search for a key begins."""
    mixed = (key & LOW) * 663_608_943 + (key >> HALF) * 810_545_339
    return ((mixed ^ (mixed >> 30)) & (2**30 - 1)) * n_slots >> 30


@kernel
def fill_slots(known, slots):
    """Put each key's number in an empty table, whose size is a power of two."""
    for number in range(len(known)):
        slot = _home(known[number], len(slots))
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number


@kernel
def number_keys(keys, numbers, slots, known, n):
    """Number each key, adding new ones to the `n` known. Gives the new `n`.

    A negative key gets -1.
    """
    for i in range(len(keys)):
        key, number = keys[i], -1
        if key >= 0:
            slot = _home(key, len(slots))
            while slots[slot] >= 0 and known[slots[slot]] != key:
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot] < 0:
                slots[slot], known[n] = n, key
                n += 1
            number = slots[slot]
        numbers[i] = number
    return n


@kernel
def number_pieces(codes, spans, keys, numbers, slots, known, n, pool, offsets):
    """Number pieces as `number_keys` does. New ones go to `pool`, each with a NUL."""
    for i in range(len(keys)):
        key = keys[i]
        slot = _home(key, len(slots))
        while True:
            number = slots[np.uint64(slot)]
            if number < 0:
                at = offsets[n]
                for j in range(spans[i, 0], spans[i, 1]):
                    pool[np.uint64(at)] = codes[np.uint64(j)]
                    at += 1
                pool[at] = 0
                slots[slot], known[n], offsets[n + 1] = n, key, at + 1
                numbers[i] = n
                n += 1
                break
            if known[np.uint64(number)] == key:
                same = True
                if key >= INEXACT:
                    at, j = offsets[number], spans[i, 0]
                    while (
                        j < spans[i, 1] and pool[np.uint64(at)] == codes[np.uint64(j)]
                    ):
                        at += 1
                        j += 1
                    same = j == spans[i, 1] and pool[at] == 0
                if same:
                    numbers[i] = number
                    break
            slot = (slot + 1) & (len(slots) - 1)
    return n


@kernel
def spell_out(pieces, meanings, lists, words):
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
def find_runs(words, symbols, first_edge, edges, run_at, found):
    """Find known runs of words, the leftmost and longest first. Gives their number.

    Runs form a trie over `symbols`, which is -1 for a word in no run. Node `s` is the
    run of symbol `s` alone, and ``edges[first_edge[node]:first_edge[node + 1]]`` holds
    a node's (symbol, child) in order. `found` gets rows of (start, length, run).
    """
    n = start = 0
    while start < len(words):
        node, i, length = np.int64(symbols[words[start]]), start + 1, 1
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
def find_neighbours(words, roles, found):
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
                n += np.int64(roles[words[first - 1]] & COUNTED)  # words[-1] is ROW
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
def keep_for_ngrams(words, roles, kept, edges):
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
            n += np.int64(role & COUNTED)
    return n


@kernel
def keep_counted(words, roles, kept):
    """Keep counted words and the ends of documents. Gives their number."""
    n = 0
    for word in words:
        kept[n] = word
        n += np.int64((roles[np.uint64(word)] & COUNTED) | (word == ROW))
    return n


@kernel
def count_rows(words, terms, tally, before, indices, counts, row_ends):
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
