"""Converting documents to arrays of word ids, a block at a time.

This is a fast equivalent of `_tokenizer`. A kernel scans the text into tokens, most of
which are simple words. Only the others, such as "U.S.-led", go to the tokenizer, once
for each distinct token.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, compress, count, islice
from typing import Any

import numpy as np

from sktextsem._core.jit import kernel
from sktextsem._core.threads import Defer
from sktextsem.text._analyzer import Rules, fold_all_variants, join_stems
from sktextsem.text._characters import (
    KINDS,
    LOWER,
    NORMALIZE,
    classify_characters,
    lower,
)
from sktextsem.text._constants import (
    CLAUSE_END,
    DOCUMENT_END,
    DOT,
    FULL_STOP,
    GAP,
    HASH_MASK,
    HASH_PRIME,
    HASH_SHIFT,
    HASHED,
    HYPHEN,
    LETTER,
    MARK,
    N_MARKERS,
    NEWLINE,
    ORDINARY,
    PLUS,
    PUNCTUATION,
    SENTENCE_END,
    SOFT_HYPHEN,
    SPACE,
    TERMINAL,
    UNKNOWN,
    UNNORMALIZED,
    UNSPACED,
    UNSPLIT,
    int64,
)
from sktextsem.text._hash_tables import (
    StringTable,
    Tokens,
    ensure_capacity,
    factorize_rows,
    find_examples,
    join_nul,
    to_code_points,
)
from sktextsem.text._tokenizer import DOCUMENT_MARKER, Tokenizer, split_words
from sktextsem.text._trie import Trie, gather_matches, replace_matches

# The number of characters in a block.
_BLOCK_SIZE = 2**19
# Finds where a long document can be split without changing its words and markers.
_find_split_point = re.compile(r"(?<=[^\W_]) (?=[^\W_])|。").search
# The number of blocks that are queued for scanning ahead of the current one. Worker
# threads also count blocks, so with a shorter queue the next scan is often not ready.
_LOOK_AHEAD = 4
# For each length of a word up to 16, the masks of its bytes in a key and in a tail.
_BYTE_MASKS = np.tril(np.full((17, 16), 0x7F, np.uint8), -1).view("<i8")


class Lexicon:
    """The words seen so far, with the id, role and stem of each.

    Attributes
    ----------
    table : the ids of words, and also of tokens before they are normalised or split.
    roles : the role of each id.
    changed_stems : the stem of each id that differs from its stem.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.table = StringTable()
        self.table.intern_joined(rules.listed_words)
        self.roles = np.append(np.zeros(N_MARKERS, np.uint8), rules.listed_roles)
        self.changed_stems: dict[int, str] = {}
        # The words that each token stands for; see `_expand_tokens`.
        self._expansions = np.arange(self.table.n, dtype=np.int32)
        self._word_lists, self._n_listed = np.empty(0, np.int32), 0
        self._symbols: dict[Trie, np.ndarray] = {}
        self._stem(np.arange(self.table.n))
        # For each id, 1 + its symbol in the trie `rules.stop_phrases`, or 0 for none.
        # The trie's words get their ids now. Any later match is a spelling variant,
        # which goes through `_intern`, so the array is updated only there.
        self._stop_symbols = np.zeros(self.table.n, np.int32)
        self._find_stop_symbols(np.arange(self.table.n), self.words())
        self._intern(join_nul(rules.stop_phrases.words()))

    def read(
        self, documents: Iterable[str], defer: Defer = partial
    ) -> Iterator[np.ndarray]:
        """Yield the word ids of each block of documents.

        The documents must already have been validated by `iter_documents`. Each one's
        ids end in `DOCUMENT_END`. Later blocks are scanned through `defer`.
        """
        tokenize = self.rules.tokenize
        if not isinstance(tokenize, Tokenizer):
            # A user's pattern cannot be matched by the compiled scanner.
            lists = ([*tokenize(text), DOCUMENT_MARKER] for text in documents)
            return map(self._intern, map(join_nul, _make_blocks(map("\0".join, lists))))
        if tokenize.removes_stop_words:
            documents = map(tokenize.remove_stop_words, documents)
        return self._scan_blocks(map(_join_documents, _make_blocks(documents)), defer)

    def _scan_blocks(self, blocks: Iterable[str], defer: Defer) -> Iterator[np.ndarray]:
        """Intern the blocks' tokens in order, with the next scans under way."""
        is_turkish = self.rules.alphabet == "turkish"
        scans = (
            (defer(_scan, text, is_turkish), continues)
            for block in blocks
            for text, continues in _split_long_block(block)
        )
        started, words = deque(islice(scans, _LOOK_AHEAD)), []
        while started:
            get_tokens, continues = started.popleft()
            started.extend(islice(scans, 1))
            words.append(self._to_words(get_tokens()))
            if continues:
                words[-1] = words[-1][:-1].copy()  # drop the DOCUMENT_END
            else:
                yield np.concatenate(words)
                words.clear()

    def words(self, start: int = 0) -> list[str]:
        """List the string of each id from `start` on."""
        return self.table.spell(np.arange(start, self.table.n))

    def stems(self, start: int = 0) -> list[str]:
        """List the stem of each id from `start` on."""
        return list(map(self.changed_stems.get, count(start), self.words(start)))

    def merge_phrases(self, words: np.ndarray, phrases: Trie) -> np.ndarray:
        """Replace each phrase in a block by a single id, adding new ids as needed."""
        if not phrases:
            return words
        matches = phrases.find(words, self._symbols_in(phrases))
        rows = gather_matches(words, matches[:, 0], matches[:, 1])
        spelling = factorize_rows(rows)
        examples = find_examples(spelling)
        spelled = rows[examples]
        parts = iter(self.table.spell(spelled[spelled >= 0]))
        names = [
            self.rules.join(islice(parts, n)) for n in matches[examples, 1].tolist()
        ]
        ids = self._intern(join_nul(names))
        self.roles[ids] = ORDINARY
        for id_, name, ngram in zip(ids.tolist(), names, matches[examples, 2]):
            self.changed_stems[id_] = join_stems(phrases.ngrams[ngram])
            if self.changed_stems[id_] == name:
                del self.changed_stems[id_]
        return replace_matches(words, matches, ids[spelling])

    def mask_stop_phrases(self, words: np.ndarray) -> np.ndarray:
        """Replace each part of a stop word such as "e-mail" by `GAP`."""
        trie = self.rules.stop_phrases
        if not trie:
            return words
        symbols = self._stop_symbols[: self.table.n] - 1
        starts, lengths, _ = trie.find(words, symbols).T
        words = words.copy()
        for step in range(lengths.max(initial=0)):
            words[starts[lengths > step] + step] = GAP
        return words

    def _symbols_in(self, phrases: Trie) -> np.ndarray:
        """Return the symbol of each id's stem, looking up only the new ids."""
        known = self._symbols.get(phrases, np.empty(0, np.int32))
        new = phrases.symbols(self.stems(len(known)))
        self._symbols[phrases] = np.append(known, new)
        return self._symbols[phrases]

    def _find_stop_symbols(self, ids: np.ndarray, words: list[str]) -> None:
        if trie := self.rules.stop_phrases:
            self._stop_symbols[ids] = trie.symbols(fold_all_variants(words)) + 1

    def _to_words(self, tokens: Tokens) -> np.ndarray:
        """Convert scanned tokens to word ids."""
        n_known = self.table.n
        ids = self.table.intern(tokens, LOWER)
        self._expand_new_tokens(self._grow(n_known))
        # A token expands to at most two ids for each of its characters.
        words = np.empty(2 * len(tokens.codes), np.int32)
        return words[: _expand_tokens(ids, self._expansions, self._word_lists, words)]

    def _expand_new_tokens(self, new: np.ndarray) -> None:
        """Find the words that new tokens stand for, and their roles and stems."""
        table, alphabet = self.table, self.rules.alphabet
        flags = table.keys_by_id[new] & (UNNORMALIZED | UNSPLIT)
        simple, unnormalized = new[flags == 0], new[flags == UNNORMALIZED]
        unsplit = new[flags & UNSPLIT > 0]
        lengths = table.offsets[simple + 1] - table.offsets[simple] - 1
        short = simple[lengths < self.rules.min_length]
        self.roles[simple] = ORDINARY
        self.roles[short] = self.rules.roles(table.spell(short))
        self._stem(simple)
        if len(unnormalized):
            text = table.spell_joined(unnormalized).translate(NORMALIZE)
            words = self._intern(lower(text, alphabet))
            self._expansions[unnormalized] = words
        if len(unsplit):
            # The tokenizer is much faster on text that is all ASCII.
            texts = table.spell(unsplit)
            is_ascii = np.fromiter(map(str.isascii, texts), bool, len(texts))
            parts = (
                join_nul(compress(texts, i.tolist())) for i in (is_ascii, ~is_ascii)
            )
            lists = chain.from_iterable(split_words(text, alphabet) for text in parts)
            starts = self._store_word_lists(self._intern(join_nul(lists)))
            self._expansions[np.append(unsplit[is_ascii], unsplit[~is_ascii])] = ~starts

    def _store_word_lists(self, lists: np.ndarray) -> np.ndarray:
        """Store lists of ids that each end in `DOCUMENT_END`; return their starts."""
        ends, start = np.flatnonzero(lists == DOCUMENT_END), self._n_listed
        lists[ends] = -1
        self._n_listed += len(lists)
        self._word_lists = ensure_capacity(self._word_lists, self._n_listed)
        self._word_lists[start : self._n_listed] = lists
        return start + np.append(0, ends[:-1] + 1)

    def _intern(self, text: str) -> np.ndarray:
        """Intern words that each end in a NUL; find the roles and stems of new ones."""
        n_known = self.table.n
        ids = self.table.intern_joined(text)
        new = self._grow(n_known)
        words = self.table.spell(new)
        self.roles[new] = self.rules.roles(words)
        self._stem(new, words)
        self._find_stop_symbols(new, words)
        return ids

    def _grow(self, n_known: int) -> np.ndarray:
        """Extend the arrays to the size of the table, and return the new ids."""
        new = np.arange(n_known, self.table.n)
        self.roles = ensure_capacity(self.roles, self.table.n)
        self._stop_symbols = ensure_capacity(self._stop_symbols, self.table.n)
        self._expansions = ensure_capacity(self._expansions, self.table.n)
        self._expansions[n_known : self.table.n] = new
        return new

    def _stem(self, ids: np.ndarray, words: list[str] | None = None) -> None:
        """Record the stems of new ids.

        Pass their strings as `words` if they may contain spelling variants, which must
        be folded even when there is no stemmer.
        """
        if words is None:
            words = self.table.spell(ids) if self.rules.stemmer else []
        changed = self.rules.changed_stems(words)
        self.changed_stems.update(zip(ids[list(changed)].tolist(), changed.values()))


def _make_blocks(documents: Iterable[str]) -> Iterator[list[str]]:
    """Group documents into blocks of about `_BLOCK_SIZE` characters."""
    block: list[str] = []
    documents, size = iter(documents), 0
    # Reading several documents at a time is faster. Each read adds about a quarter of
    # the documents so far, which limits how far a block exceeds `_BLOCK_SIZE`.
    while more := list(islice(documents, 1 + len(block) // 4)):
        block += more
        size += sum(map(len, more)) + len(more)
        if size >= _BLOCK_SIZE:
            yield block
            block, size = [], 0
    if block:
        yield block


def _join_documents(documents: list[str]) -> str:
    """Join documents into one string, with a NUL after each.

    A NUL inside a document would be read as its end, so it is replaced by a comma.
    """
    return join_nul([d.replace("\0", " , ") if "\0" in d else d for d in documents])


def _split_long_block(block: str) -> Iterator[tuple[str, bool]]:
    """Split a block that is far too long. Each part ends in a NUL.

    Yields each part, and whether its last document continues in the next part.
    """
    start = 0
    while split := _find_split_point(block, start + 2 * _BLOCK_SIZE):
        yield block[start : split.end()] + "\0", True
        start = split.end()
    yield block[start:], False


def _scan(text: str, normalize_all: bool) -> Tokens:
    """Scan a block into tokens. With `normalize_all`, every word is `UNNORMALIZED`."""
    codes = to_code_points(text)
    ascii_bytes = np.zeros(len(codes) // 8 + 3, "<u8")
    runs = np.zeros((2, len(codes) + 8), np.uint8)
    max_tokens = _read_ascii(codes, ascii_bytes.view(np.uint8), *runs)
    # Keep these arrays small. In a worker thread, malloc returns large arrays to the
    # operating system when they are freed, so each block would cause new page faults.
    tokens = Tokens.allocate(codes, max_tokens)
    base_flags = HASHED | UNNORMALIZED if normalize_all else 0
    arguments = *tokens, ascii_bytes, runs[0], _BYTE_MASKS, KINDS, LOWER, base_flags
    while (n := _scan_tokens(*arguments)) < 0:
        classify_characters(codes)
    return tokens.take(slice(n))


@kernel
def _read_ascii(
    codes: np.ndarray, letters: np.ndarray, runs: np.ndarray, spare: np.ndarray
) -> int:
    """Write ASCII letters and digits to `letters` in lower case, and all else as 0.

    `runs` receives how many of them start at each position, up to 16. It and `spare`
    must have eight more zeros than `codes` has elements.

    Returns an upper bound on the number of tokens. A run of ASCII letters and digits
    starts at most one. Any other character but a space starts at most two: a word and
    a marker.
    """
    for i in range(len(codes)):
        code = codes[i]
        is_letter = ((code | 32) >= 97) & ((code | 32) <= 122)
        runs[i] = is_letter | ((code >= 48) & (code <= 57))
        letters[i] = code | 32 if runs[i] else 0
    for doubling in range(4):
        limit = 1 << doubling
        for i in range(len(codes)):
            ahead = runs[np.uint64(i + limit)]
            spare[i] = runs[i] + (ahead if runs[i] == np.uint8(limit) else np.uint8(0))
        runs, spare = spare, runs
    max_tokens = 0
    for i in range(len(codes)):
        ends_run, is_other = runs[i] == 1, (runs[i] == 0) & (codes[i] != 32)
        max_tokens += int64(ends_run) + 2 * int64(is_other)
    return max_tokens


@kernel
def _scan_tokens(
    codes: np.ndarray,
    spans: np.ndarray,
    keys: np.ndarray,
    tails: np.ndarray,
    ascii_bytes: np.ndarray,
    runs: np.ndarray,
    masks: np.ndarray,
    kinds: np.ndarray,
    lower: np.ndarray,
    base_flags: int,
) -> int:
    """Split code points into tokens, and fill in the other arrays of `Tokens`.

    A token is a marker, a word, a pair of characters of a script without spaces, or a
    sequence with punctuation that the tokenizer must split (`UNSPLIT`). Returns the
    number of tokens, or -1 if `kinds` lacks one of the characters.

    Parameters
    ----------
    codes : the documents. Each ends in a NUL, and no look-ahead passes that.
    ascii_bytes, runs : the results of `_read_ascii`, the first as 64-bit integers.
    masks : `_BYTE_MASKS`.
    kinds, lower : the tables of `_characters`. A word is flagged `UNNORMALIZED` if
        `lower` is 0 for any of its characters.
    base_flags : flags to set on every word, or 0.
    """
    # Indices are unsigned, so that numba omits its check for negative indices.
    one: Any = np.uint64(1)
    i = n = checked_until = one - one
    newlines = 0
    while i < np.uint64(len(codes)):
        start = i
        # Read up to 16 ASCII letters and digits at once, with no branch.
        at, shift = i >> np.uint64(3), (i & np.uint64(7)) << np.uint64(3)
        middle, back = ascii_bytes[at + one], np.uint64(63) - shift
        key = int64(ascii_bytes[at] >> shift | middle << back << one)
        tail = int64(middle >> shift | ascii_bytes[at + one + one] << back << one)
        length = runs[i]
        tails[n] = tail = tail & masks[length, 1]
        key = key & masks[length, 0] ^ tail
        i += np.uint64(length)
        if length and codes[i] == 32 and not base_flags:  # the usual case
            spans[n, 0], spans[n, 1], keys[n] = start, i, key
            i, n, newlines = i + one, n + one, 0
            continue
        kind = kinds[codes[i]]
        if (
            length
            or kind == LETTER
            or (kind == DOT and kinds[codes[i + one]] == LETTER)
        ):
            # Any other word: hash the rest of it.
            flags, digest = base_flags, key ^ key >> HASH_SHIFT
            while kind >= MARK:
                lowercase = int64(lower[codes[i]])
                digest = (digest & HASH_MASK) * HASH_PRIME + (lowercase or codes[i])
                flags |= HASHED if lowercase else HASHED | UNNORMALIZED
                i += one
                kind = kinds[codes[i]]
            if kind >= PUNCTUATION and i >= checked_until:
                # Punctuation follows the word. The tokenizer must split this token if a
                # letter follows the punctuation, or if the punctuation includes a +, a
                # # or a soft hyphen.
                must_split = after_punctuation = False
                j = i
                while True:
                    kind = kinds[codes[j]]
                    if kind < PUNCTUATION:
                        last, k = kinds[codes[j - one]], j
                        while (
                            SOFT_HYPHEN <= last <= HYPHEN and SPACE <= kind <= NEWLINE
                        ):
                            k += one
                            kind = kinds[codes[k]]
                        if kind != LETTER:
                            break
                        must_split, j = True, k  # may be a word broken over two lines
                    elif PLUS <= kind <= SOFT_HYPHEN or (
                        kind == LETTER and after_punctuation
                    ):
                        must_split = True
                    after_punctuation |= kind < HYPHEN
                    j += one
                checked_until = j
                while must_split and i < j:
                    digest = (digest & HASH_MASK) * HASH_PRIME + int64(codes[i])
                    flags = HASHED | UNNORMALIZED | UNSPLIT
                    i += one
            if flags:
                key = (digest & HASH_MASK) << HASH_SHIFT | flags
            spans[n, 0], spans[n, 1], keys[n] = start, i, key
            n, newlines = n + one, 0
            continue
        # Not a word: a space, a script without spaces, or a marker.
        i += one
        if kind == SPACE:
            continue
        newlines = newlines + 1 if kind == NEWLINE else 0
        marker = CLAUSE_END
        if kind == UNSPACED:
            first = start  # emit overlapping pairs, or a character that stands alone
            while True:
                while kinds[codes[i]] == MARK:
                    i += one
                is_last = kinds[codes[i]] != UNSPACED
                if first < start or is_last:
                    spans[n, 0], spans[n, 1], key, flags = first, i, 0, HASHED
                    while first < i:
                        flags |= 0 if lower[codes[first]] else UNNORMALIZED
                        key = (key * HASH_PRIME + int64(codes[first])) & HASH_MASK
                        first += one
                    keys[n], tails[n] = key << HASH_SHIFT | flags, 0
                    n += one
                if is_last:
                    break
                first, start = start, i
                i += one
        elif kind == UNKNOWN:
            return -1
        elif not codes[start]:
            keys[n] = DOCUMENT_END
            n += one
            continue
        elif kind == FULL_STOP or TERMINAL <= kind <= DOT or newlines == 2:
            marker = SENTENCE_END
        elif kind == HYPHEN:
            if kinds[codes[i]] == LETTER:
                continue
        elif kind == NEWLINE or kind >= SOFT_HYPHEN:
            continue
        keys[n], tails[n] = marker, 0
        i, n = i + np.uint64(codes[i] == 32), n + one
    return int64(n)


@kernel
def _expand_tokens(
    tokens: np.ndarray, expansions: np.ndarray, lists: np.ndarray, words: np.ndarray
) -> int:
    """Write the word ids of each token to `words`, and return their number.

    A token's entry in `expansions` is its word id, or ``~i`` for the list of ids that
    starts at ``lists[i]`` and ends before a -1.
    """
    n = 0
    for token in tokens:
        word = expansions[np.uint64(token)]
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
