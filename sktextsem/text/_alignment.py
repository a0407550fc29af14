"""Finding where the parts of a cleaned text are in the original.

A cleaner can be any transformer, and does not say what it deleted. So the words of the
cleaned text are matched, in order, with those of the original.
"""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from itertools import takewhile

from sktextsem.text._passages import Span

_ENTITY = re.compile(r"&#?\w+;")
# A decoded entity is padded with nulls to its old length, so that offsets do not
# change.
_WORD = re.compile(r"[^\W_](?:[^\W_]|\0)*")
_CLOSING_MARKS = re.compile(r"(?:[*_`~]|\]\([^()\s]{1,2000}\))+")
# How many words a cleaner may have inserted.
_MAX_INSERTED = 10


def locate_spans(original: str, cleaned: str, spans: list[Span]) -> list[Span]:
    """Convert spans of `cleaned`, which are in order, to spans of `original`.

    A span that has no word of the original gets the part between its neighbours.
    """
    if (shift := original.find(cleaned)) >= 0:
        return [(start + shift, end + shift) for start, end in spans]
    decoded = _ENTITY.sub(
        lambda m: html.unescape(m[0]).ljust(len(m[0]), "\0"), original
    )
    old, new = list(_WORD.finditer(decoded)), list(_WORD.finditer(cleaned))
    old_words, new_words = (
        [match[0].replace("\0", "").casefold() for match in side] for side in (old, new)
    )
    pairs = _match_words(old_words, new_words)
    starts = [new[j].start() for _, j in pairs]

    located: list[Span | None] = []
    for start, end in spans:
        inside = pairs[bisect_left(starts, start) : bisect_left(starts, end)]
        if not inside:
            located.append(None)
            continue
        # The matching took each word's first occurrence, which may be in a deleted
        # part. Going back from the last word finds the shortest span with all of them.
        first = last = inside[-1][0]
        for _, j in reversed(inside[:-1]):
            first -= 1
            while old_words[first] != new_words[j]:
                first -= 1
        low, high = old[first].start(), old[last].end()
        # Add Markdown's marks, and the punctuation that both texts have there.
        before = original[max(low - 3, 0) : low]
        low -= len(before) - len(before.rstrip("*_`~["))
        high = _skip_closing_marks(original, high)
        head = cleaned[start : new[inside[0][1]].start()]
        tail = cleaned[new[inside[-1][1]].end() : end]
        before = original[max(low - len(head), 0) : low]
        low -= _count_common(before[::-1], head[::-1])
        high += _count_common(original[high : high + len(tail)], tail)
        located.append((low, _skip_closing_marks(original, high)))
    return _fill_gaps(located, len(original))


def _match_words(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Pair each new word with its next occurrence among the old, where there is one.

    A match is refused if it leaves too few old words for the rest of the new ones.
    """
    places = defaultdict(list)
    for i, word in enumerate(old):
        places[word].append(i)
    pairs: list[tuple[int, int]] = []
    n_spare = max(len(old) - len(new), 0) + _MAX_INSERTED
    for j, word in enumerate(new):
        k = bisect_left(places[word], pairs[-1][0] + 1 if pairs else 0)
        if k < len(places[word]) and places[word][k] <= j + n_spare:
            pairs.append((places[word][k], j))
    return pairs


def _skip_closing_marks(text: str, position: int) -> int:
    marks = _CLOSING_MARKS.match(text, position)
    return marks.end() if marks else position


def _count_common(first: str, second: str) -> int:
    """Count the characters with which both strings begin."""
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _fill_gaps(spans: list[Span | None], length: int) -> list[Span]:
    next_starts = [length]
    for span in reversed(spans):
        next_starts.append(span[0] if span else next_starts[-1])
    filled, previous_end = [], 0
    for span, next_start in zip(spans, reversed(next_starts)):
        filled.append(span or (previous_end, max(next_start, previous_end)))
        previous_end = span[1] if span else previous_end
    return filled
