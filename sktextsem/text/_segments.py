"""Cutting texts into the segments that boilerplate is made of, and hashing them.

A segment ends wherever a line could have ended: at a line break, at punctuation, and
before a capital letter. So a signature has the same segments in an export that has lost
its line breaks, and a name in a template is a segment of its own::

    Dear |Ann, |my card is lost |Kind regards, |Bo |Li

In the examples of the cleaner's modules, "|" separates segments.

A segment's *key* is a hash of its words. Tokens with a digit, e-mail addresses and URLs
are not words, so they do not affect it. Fitted cleaners store keys: read "Changing the
cleaning rules" in docs/contributing.rst before you change how texts are cut or hashed.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from sktextsem._core.hashing import HASH_MULTIPLIER
from sktextsem._core.jit import kernel, readonly, subroutine
from sktextsem.text._characters import find_unspaced
from sktextsem.text._sentences import sentence_spans

# The strength of the break between two segments.
NO_BREAK, CAPITAL, CLAUSE, SENTENCE, LINE = range(5)

SEGMENT = np.dtype(
    [
        ("document", np.int64),
        # Offsets into the document. Its segments cover it without gaps: closing
        # punctuation goes with the segment before, and a bullet with the next.
        ("start", np.int64),
        ("end", np.int64),
        ("word_end", np.int64),  # after the last letter or digit
        ("key", np.uint64),  # a hash of the casefolded words, or 0 if there are none
        ("tail_key", np.uint64),  # the same without the first word; see `_close`
        ("n_words", np.int64),
        ("size", np.float32),  # the same, but Chinese and the like count half as much
        ("break_before", np.int8),
        ("break_after", np.int8),
        ("is_name", np.bool_),  # has no lower-case word, like a name or a number
        ("is_capitalized", np.bool_),  # begins with a capital letter
        ("opens_with_initial", np.bool_),  # begins with a lone capital, such as "I"
        ("has_number", np.bool_),  # has a number, an e-mail address or a URL
        ("starts_paragraph", np.bool_),  # follows a blank line
        ("is_quoted", np.bool_),  # follows a ">"
        ("ends_with_stop", np.bool_),
        ("ends_with_question", np.bool_),
        ("ends_with_colon", np.bool_),
        ("ends_with_comma", np.bool_),  # or a semicolon
        ("ends_with_semicolon", np.bool_),
    ],
    align=True,
)

# Classes of characters, as bits. A joiner may be inside a word, as in "don't", and a
# symbol inside an address. A bar separates the cells of a row, like a line break.
# `_BLANK_LINE` is the class of a line break that follows another.
_LETTER, _UPPER, _DIGIT, _UNSPACED, _JOINER, _SYMBOL = (1 << bit for bit in range(6))
_SPACE, _NEWLINE, _BAR, _COMMA, _COLON, _STOP = (1 << bit for bit in range(6, 12))
_QUESTION, _SEMICOLON, _QUOTE_MARK, _BLANK_LINE = (1 << bit for bit in range(12, 16))
_ALPHANUMERIC = _LETTER | _DIGIT
_PUNCTUATION = {
    _JOINER: "'’-/",
    _SYMBOL: ".@_&=?%+~#",
    _NEWLINE: "\n\r\v\f\x85\u2028\u2029",
    _BAR: "\t|｜•·#",
    _COMMA: ",;，、；،؛",
    _COLON: ":：=",
    _STOP: ".!?…。！？।؟۔",
    _QUESTION: "?？؟",
    _SEMICOLON: ";；؛",
    _QUOTE_MARK: ">",
}
_SLASH, _EQUALS, _CARRIAGE_RETURN = map(ord, "/=\r")
# The lengths of a full line. Mail programs wrap at 72 to 78 characters (RFC 5322).
_MIN_WRAPPED, _MAX_WRAPPED = 60, 80
_NO_KEYS = np.zeros(0, np.uint64)


class Segmented(NamedTuple):
    """The segments of some texts, and the hashes of those segments' words, in order."""

    segments: np.ndarray
    words: np.ndarray


def split_segments(texts: list[str], headings: np.ndarray = _NO_KEYS) -> Segmented:
    """Cut texts into segments. A text without a letter or digit has none.

    A segment that begins with one of the sorted keys in `headings` is also cut there.
    A full stop is a `CLAUSE` break until `mark_sentences` is called.
    """
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    code_points = np.frombuffer("\n".join([*texts, "\n"]).encode("utf-32-le"), "<u4")
    characters = np.minimum(code_points, 0xFFFF)
    segments = np.empty(len(characters), SEGMENT)
    words = np.empty(len(characters), np.uint64)
    headings = readonly(headings, np.uint64)
    n_segments, n_words = _split(
        characters, *_character_tables(), offsets, headings, segments, words
    )
    return Segmented(segments[:n_segments], words[:n_words])


def mark_sentences(
    segments: np.ndarray, texts: list[str], is_wanted: np.ndarray
) -> None:
    """Raise the breaks that end a sentence to `SENTENCE`, in the wanted texts.

    The stop of an abbreviated name, as in "Dear Dr. Li", is lowered to `CAPITAL`.
    This step takes longer than `split_segments`, so it is skipped where it can be.
    """
    at = np.flatnonzero(segments["ends_with_stop"] & (segments["break_after"] < LINE))
    at = at[is_wanted[segments["document"][at]]]
    documents = segments["document"][at]
    stride = max(map(len, texts), default=0) + 1  # keeps the texts' offsets apart
    ends = [
        number * stride + end
        for number in np.unique(documents).tolist()
        for _, end in sentence_spans(texts[number])
    ]
    # A stop ends a sentence if an end lies between its segment's words and the next's.
    word_ends = documents * stride + segments["word_end"][[at, at + 1]]
    n_before, n_after = np.searchsorted(ends, word_ends)
    is_end = n_after > n_before
    is_title = ~is_end & segments["is_name"][at] & segments["is_capitalized"][at + 1]
    levels = np.select([is_end, is_title], [SENTENCE, CAPITAL], CLAUSE)
    segments["break_after"][at] = segments["break_before"][at + 1] = levels
    segments["ends_with_stop"][at[is_title]] = False


def read_segments(texts: list[str], segments: np.ndarray) -> list[str]:
    """Return the text of each segment, without its closing punctuation."""
    spans = segments[["document", "start", "word_end"]].tolist()
    return [texts[document][start:end] for document, start, end in spans]


@cache
def _character_tables() -> tuple[np.ndarray, np.ndarray]:
    """Return the class and the casefolded form of the first 65,536 characters."""
    alphabet = list(map(chr, range(0x10000)))
    categories = np.array(list(map(unicodedata.category, alphabet)))
    major = categories.astype("U1")
    classes = np.zeros(len(alphabet), np.int32)
    classes[(major == "L") | (major == "M")] = _LETTER
    classes[0xFE00:0xFE10] = 0  # variation selectors are marks, but belong to emoji
    classes[[find_unspaced(c) is not None for c in alphabet]] *= _LETTER | _UNSPACED
    classes[categories == "Lu"] |= _UPPER
    classes[major == "N"] = _DIGIT
    classes[major == "Z"] = _SPACE
    for bit, members in _PUNCTUATION.items():
        classes[list(map(ord, members))] |= bit
    folded = np.array([ord(c.casefold()[0]) for c in alphabet], np.uint64)
    folded[ord("’")] = ord("'")
    return classes, folded


@kernel
def _split(
    characters: np.ndarray,
    classes: np.ndarray,
    folded: np.ndarray,
    offsets: np.ndarray,
    headings: np.ndarray,
    segments: np.ndarray,
    words: np.ndarray,
) -> tuple[int, int]:
    """Fill `segments` and `words`, and return how many of each there are.

    Each text begins at its offset and is followed by a line break, the last by two, so
    that looking ahead stays within `characters`. The loop reads a *gap* of spaces and
    punctuation, then a token, and starts a segment if there is a break between them.
    """
    n_segments = n_words = 0
    for document in range(len(offsets) - 1):
        low, high = offsets[document], offsets[document + 1] - 1
        end, was_all_caps, ends_heading = low, False, False
        segment, context, line_start = segments[n_segments], np.uint64(0), low
        while True:
            start, cut, gap, closing = _read_gap(characters, classes, end, high)
            kind, is_first = classes[characters[start]], end == low
            if start == high:
                if not is_first:
                    _close(segment, high - low, end - low, LINE, closing, context)
                break
            gap_start = end
            end, word, is_word = _read_token(characters, classes, folded, start)

            # Capitals after capitals, as in "MY CARD IS LOST", are not names.
            is_upper = kind & _UPPER != 0
            is_all_caps = is_upper and classes[characters[end - 1]] & _UPPER != 0
            is_initial = is_upper and end == start + 1
            is_name = is_upper and (is_initial or not (is_all_caps and was_all_caps))
            was_all_caps = is_all_caps

            if gap & _NEWLINE:
                if is_word and _is_wrapped(gap, gap_start - line_start, kind):
                    gap &= _COMMA
                line_start = start
            level = LINE if is_first else _break_level(gap, start - gap_start, kind)
            if level == NO_BREAK and (is_name or (ends_heading and is_word)):
                level = CAPITAL
            if level != NO_BREAK:
                if not is_first:
                    _close(segment, cut - low, gap_start - low, level, closing, context)
                    context = context if segment["is_name"] else segment["key"]
                segment = segments[n_segments]
                n_segments += 1
                _open(segment, document, 0 if is_first else cut - low, level)
                segment["is_capitalized"] = is_name = is_upper
                segment["opens_with_initial"] = is_initial
                segment["starts_paragraph"] = gap & _BLANK_LINE != 0
                segment["is_quoted"] = gap & _QUOTE_MARK != 0
            segment["has_number"] |= not is_word
            ends_heading &= level == NO_BREAK  # a number does not reset it: "Ticket 7"
            if is_word:
                words[n_words] = word
                n_words += 1
                _add_word(segment, word, is_name, kind & _UNSPACED != 0)
                ends_heading = _contains(headings, segment["key"])
    return n_segments, n_words


@subroutine
def _contains(keys: np.ndarray, key: np.uint64) -> bool:
    """Search sorted keys. ``np.searchsorted`` would take 0.4 s longer to compile."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low < len(keys) and keys[low] == key


@subroutine
def _read_gap(
    characters: np.ndarray, classes: np.ndarray, position: int, high: int
) -> tuple[int, int, int, int]:
    """Skip to the next token.

    Returns the token's start, where a new segment would start, the classes of all the
    skipped characters, and the classes of those that are on the previous token's line.
    """
    cut, gap, closing = -1, 0, 0
    while position < high and not classes[characters[position]] & _ALPHANUMERIC:
        kind = classes[characters[position]]
        beside = classes[characters[position - 1]] | classes[characters[position + 1]]
        if kind & _SYMBOL and beside & _ALPHANUMERIC:  # "C#" or "#1" is not a heading
            kind &= ~_BAR
        position += 1
        if not gap & _NEWLINE:
            closing |= kind
            if kind & _NEWLINE or (kind & _SPACE and cut < 0):
                cut = position
        elif kind & _NEWLINE and characters[position - 2] != _CARRIAGE_RETURN:
            gap |= _BLANK_LINE
        elif kind & _NEWLINE and cut == position - 1:  # the end of a CRLF
            cut += 1
        gap |= kind
    return position, position if cut < 0 else cut, gap, closing


@subroutine
def _read_token(
    characters: np.ndarray, classes: np.ndarray, folded: np.ndarray, start: int
) -> tuple[int, np.uint64, bool]:
    """Return the end and the hash of the token at `start`, and whether it is a word."""
    previous = classes[characters[start]]
    word = _mix(np.uint64(0), folded[characters[start]])
    end, is_word = start + 1, previous & _DIGIT == 0
    if previous & _UNSPACED:  # each character is a token, hashed with the next one
        if classes[characters[end]] & _UNSPACED:
            word = _mix(word, folded[characters[end]])
        return end, word, is_word
    while True:
        kind = classes[characters[end]]
        if kind & _ALPHANUMERIC:
            # A lost line break may leave no space: "Ann LeeManager".
            follows_lower = previous & (_LETTER | _UPPER) == _LETTER
            if kind & _UNSPACED or (kind & _UPPER and follows_lower):
                break
            is_word &= kind & _DIGIT == 0
        elif not _is_inside_token(characters, classes, end, is_word):
            break
        elif not kind & _JOINER:
            is_word = False
        word = _mix(word, folded[characters[end]])
        end, previous = end + 1, kind
    return end, word, is_word


@subroutine
def _is_inside_token(
    characters: np.ndarray, classes: np.ndarray, position: int, is_word: bool
) -> bool:
    """Check for punctuation as in "N/A", "ann@example.com" or "https://example.com"."""
    character, following = characters[position], characters[position + 1]
    kind, next_kind = classes[character], classes[following]
    if not kind & (_JOINER | _SYMBOL | _COLON):
        return False
    if character == _EQUALS and is_word:  # "agent=Ann", but not "a.org?id=7"
        return False
    if following == _SLASH:
        return True
    if not next_kind & _ALPHANUMERIC or next_kind & _UNSPACED:
        return False
    if kind & _SYMBOL:
        return next_kind & _UPPER == 0
    return kind & _JOINER != 0 or next_kind & _DIGIT != 0


@subroutine
def _is_wrapped(gap: int, line_length: int, next_kind: int) -> bool:
    """Check whether a mail program broke the line within a sentence, to fit a width."""
    is_plain_gap = gap & ~(_NEWLINE | _SPACE | _COMMA) == 0
    is_full = _MIN_WRAPPED <= line_length <= _MAX_WRAPPED
    return is_plain_gap and is_full and next_kind == _LETTER


@subroutine
def _break_level(gap: int, width: int, next_kind: int) -> int:
    if gap & (_NEWLINE | _BAR):
        return LINE
    is_wide_space = gap == _SPACE and (width > 1 or next_kind & _UNSPACED != 0)
    return CLAUSE if is_wide_space or gap & (_COMMA | _COLON | _STOP) else NO_BREAK


@subroutine
def _open(segment: np.ndarray, document: int, start: int, level: int) -> None:
    segment["document"], segment["start"] = document, start
    segment["key"] = segment["tail_key"] = np.uint64(0)
    segment["n_words"], segment["size"] = 0, 0
    segment["break_before"], segment["is_name"] = level, True
    segment["has_number"] = False


@subroutine
def _add_word(
    segment: np.ndarray, word: np.uint64, is_name: bool, is_unspaced: bool
) -> None:
    segment["key"] = _mix(segment["key"], word)
    if segment["n_words"]:  # with "~", no tail key equals the key of a whole segment
        segment["tail_key"] = _mix(segment["tail_key"], ~word)
    segment["n_words"] += 1
    segment["size"] += 0.5 if is_unspaced else 1
    segment["is_name"] &= is_name


@subroutine
def _close(
    segment: np.ndarray,
    end: int,
    word_end: int,
    level: int,
    closing: int,
    context: np.uint64,
) -> None:
    """Record how a segment ends, and finish its tail key.

    In "Ask |Ann to call me", the key changes with the name. The tail key, of "to call
    me", does not. A short or unfinished tail, as in "from |Rome using", would match too
    much, so it is hashed with `context`: the key of the last segment that was no name.
    """
    segment["end"], segment["word_end"], segment["break_after"] = end, word_end, level
    segment["ends_with_stop"] = closing & _STOP != 0
    segment["ends_with_colon"] = closing & _COLON != 0
    segment["ends_with_comma"] = closing & _COMMA != 0
    segment["ends_with_question"] = closing & _QUESTION != 0
    segment["ends_with_semicolon"] = closing & _SEMICOLON != 0
    if segment["is_name"] or not segment["is_capitalized"] or not segment["tail_key"]:
        segment["tail_key"] = 0
    elif segment["size"] < 3 or level < CLAUSE:
        segment["tail_key"] = _mix(segment["tail_key"], context)


@subroutine
def _mix(state: np.uint64, value: np.uint64) -> np.uint64:
    """Add a value to a hash."""
    state = (state ^ value) * HASH_MULTIPLIER
    return state ^ (state >> np.uint64(32))
