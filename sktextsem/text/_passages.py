"""Splitting a text into passages: sentences, and clauses on different subjects.

Sentences are split in every language. A sentence is then cut into pieces at commas,
conjunctions and the like, and a piece starts a new passage only if it and the words
before it can both stand alone. That is judged by the word lists in ``clauses.ini``.
They are English, so other languages are split only at semicolons, lines and words for
"but".

The result depends only on the text and the language. Stored models recognise their
passages by hashes, so these rules are part of the stored format.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, reduce
from operator import or_
from typing import NamedTuple

from sktextsem.text._characters import find_unspaced
from sktextsem.text._resources import read_ini
from sktextsem.text._sentences import sentence_spans
from sktextsem.text._stop_words import word_lists

#: The start and end of a part of a text.
Span = tuple[int, int]

# A longer passage is cut into equal parts. This is about 70 words, and the default
# encoders read at least that many.
_MAX_LENGTH = 400
# A line this long may have been wrapped by a mail program, in the middle of a sentence.
_WRAPPED_LINE = 55

# The classes of a word, as bits. The first eleven are the lists of ``clauses.ini``, in
# order. A word that is in no list, and is not a stop word, is a topic word too.
_SPEAKER, _PRONOUN, _ANAPHOR, _AUXILIARY, _VERB = (1 << bit for bit in range(5))
_SUBORDINATOR, _PREPOSITION, _OPINION, _FILLER = (1 << bit for bit in range(5, 9))
_TOPIC, _ARTICLE, _NEGATION = (1 << bit for bit in range(9, 12))
_FINITE = _AUXILIARY | _VERB | _SPEAKER  # "I" is followed by a verb, listed or not
_SUBJECT = _SPEAKER | _PRONOUN | _ANAPHOR
_OPEN_END = _ARTICLE | _AUXILIARY | _NEGATION | _PREPOSITION | _SUBORDINATOR
_DEPENDENT = _SUBORDINATOR | _PREPOSITION
_CONTENT = _VERB | _OPINION | _TOPIC

_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_LIST_NUMBER = re.compile(r"(?<!\S)\d[.)](?=\s)")
_find_second_item = re.compile(
    r"(?:^|[\n:.] ?)1[.)]\s.{1,400}?\s2[.)]\s", re.DOTALL
).search
# Bullets and numbers of lists, and what is left of a separator.
_LEADING = re.compile(r"(?:[\s,;，；•·*>–—]|-(?![\d.])|\.{2,}|…|\d{1,2}[.)]\s)*")
# Thai and Lao end a sentence with a space, and have none between words.
_THAI = "\u0e00-\u0eff"
_EMOJI = "\U0001f300-\U0001faff\u2600-\u27bf"
_TRAILING = " \t\r\n\xa0,;，；–—-"


class _Piece(NamedTuple):
    """Some adjacent words of a sentence.

    Attributes
    ----------
    start, end : its span.
    separator : the name of the group of `_separators` that precedes it, or "sentence".
    first : the classes of its first word that is not a filler.
    found : the classes of all its words.
    n_content : the number of its words that are verbs, opinions or topics.
    is_clause : whether it has a finite verb, or an opinion beside its object: "nice
        room".
    """

    start: int
    end: int
    separator: str
    first: int
    found: int
    n_content: int
    is_clause: bool

    @property
    def has_topic(self) -> bool:
        return bool(self.found & _TOPIC)

    def join(self, other: "_Piece") -> "_Piece":
        """Extend this piece to the end of a later one."""
        # After an introduction, as in "When we came, it was shut", the clause begins.
        is_introduction = not self.is_clause or self.first & _SUBORDINATOR
        return self._replace(
            end=other.end,
            first=other.first if is_introduction and other.is_clause else self.first,
            n_content=self.n_content + other.n_content,
            found=self.found | other.found,
            is_clause=self.is_clause or other.is_clause,
        )


def passage_spans(text: str, language: str = "en") -> list[Span]:
    """Find the passages of a text, in order. A blank text has none.

    `language` is an ISO 639-1 code, which selects the abbreviations.
    """
    if _find_second_item(text):  # a line break of the same length keeps the offsets
        text = _LIST_NUMBER.sub("\n ", text)
    passages: list[_Piece] = []
    for start, end in sentence_spans(text, language):
        pieces = _merge_adjacent(_cut_sentence(text, start, end), _is_one_phrase)
        passages += _merge_adjacent(pieces, _has_same_subject)
    passages = _merge_adjacent(passages, _either_is_fragment)
    spans = (
        _trim(text, *span) for p in passages for span in _split_long_span(text, *p[:2])
    )
    return [(start, end) for start, end in spans if start < end]


def stands_alone(passage: str) -> bool:
    """Check for an English clause that refers to nothing before it."""
    piece = _read_piece(passage, 0, len(passage), "sentence")
    return piece.is_clause and not piece.first & (_ANAPHOR | _DEPENDENT | _AUXILIARY)


def has_topic(words: str) -> bool:
    """Check for a word that could name a subject, unlike "love" or "great"."""
    return _read_piece(words, 0, len(words), "sentence").has_topic


def _cut_sentence(text: str, start: int, end: int) -> Iterator[_Piece]:
    """Cut a sentence at each comma, conjunction or other possible end of a clause."""
    separator, line_start = "sentence", start
    for match in _separators().finditer(text, start, end):
        if match.lastgroup == "brackets":  # matched only to hide the separators in them
            continue
        words = _WORD.findall(text, max(match.start() - 20, start), match.start())
        previous = _classify(words[-1]) if words else 0
        if match.lastgroup == "run_on" and not previous & _OPINION:
            continue
        if match.lastgroup == "line":
            is_long = match.start() - line_start >= _WRAPPED_LINE
            line_start = match.end()
            continues = text[line_start : line_start + 1].isalnum()
            if continues and (is_long or previous & _OPEN_END):  # it was wrapped
                continue
        yield _read_piece(text, start, match.start(), separator)
        start, separator = match.end(), str(match.lastgroup)
    yield _read_piece(text, start, end, separator)


def _merge_adjacent(
    pieces: Iterable[_Piece], belong_together: Callable[[_Piece, _Piece], bool]
) -> list[_Piece]:
    """Join each piece to the one before it, if the two belong together."""
    joined: list[_Piece] = []
    for piece in pieces:
        if joined and belong_together(joined[-1], piece):
            joined[-1] = joined[-1].join(piece)
        else:
            joined.append(piece)
    return joined


def _is_one_phrase(first: _Piece, second: _Piece) -> bool:
    """Check for an "and" that joins words and not clauses: "fish and chips are"."""
    is_opening = not first.is_clause and first.separator != "conjunction"
    return is_opening and second.separator == "conjunction"


def _has_same_subject(clause: _Piece, piece: _Piece) -> bool:
    """Check whether `piece` continues `clause`, and does not start a new one."""
    if piece.separator == "line":
        return bool(piece.first & _PREPOSITION)
    if not (clause.n_content and piece.has_topic) or _is_fragment(piece):
        return True
    are_clauses = clause.is_clause and piece.is_clause
    if piece.separator in ("contrast", "semicolon"):
        return not (are_clauses or min(clause.n_content, piece.n_content) > 1)
    if not (are_clauses and clause.has_topic):
        return True
    if clause.found & _NEGATION and not piece.found & _FINITE:  # "no towels, soap or"
        return True
    if piece.n_content == 1 and not piece.first & (_SUBJECT | _AUXILIARY):
        return True  # as in "overpriced and overrated"
    if clause.first & _SUBORDINATOR or piece.first & _DEPENDENT:
        return True
    # A verb without a subject continues the clause, as in "The soup was cold and had no
    # taste". After "I" or "we" it starts a new one: "I waited and could not park".
    lacks_subject = piece.first & (_AUXILIARY | _VERB) and not piece.first & _SUBJECT
    return bool(lacks_subject and not clause.first & _SPEAKER)


def _either_is_fragment(passage: _Piece, following: _Piece) -> bool:
    """Check whether to join two passages because one cannot be understood alone."""
    is_opening = _is_fragment(passage) and not (passage.is_clause and passage.n_content)
    return is_opening or _is_fragment(following)


def _is_fragment(piece: _Piece) -> bool:
    """Check for words that mean nothing alone: "Really.", "Great!", "It was cold."."""
    if piece.first & _ANAPHOR or not (piece.has_topic or piece.is_clause):
        return piece.n_content <= 1
    return piece.n_content == 0


def _read_piece(text: str, start: int, end: int, separator: str) -> _Piece:
    kinds = list(map(_classify, _WORD.findall(text, start, end)))
    kinds = [kind for kind in kinds if kind != _FILLER]
    n_content = sum(1 for kind in kinds if kind & _CONTENT)
    if find_unspaced(text, start, end):  # about two characters make a word
        n_content = (end - start) // 2
    is_clause, previous = False, 0
    for kind in kinds:
        if kind & _SUBORDINATOR and previous:  # a later verb is another clause's
            break
        is_clause |= bool(kind & _FINITE)
        is_clause |= bool(previous & _OPINION and kind & _TOPIC)
        previous = kind or _FILLER
    found = reduce(or_, kinds, 0)
    first, last = (kinds[0], kinds[-1]) if kinds else (0, 0)
    is_clause |= len(kinds) == 2 and bool(first & _TOPIC and last & _OPINION)
    return _Piece(start, end, separator, first, found, n_content, is_clause)


@lru_cache(maxsize=2**16)
def _classify(word: str) -> int:
    word = word.lower().replace("’", "'")
    if word in (listed := _listed_words()):
        return listed[word]
    is_past = len(word) > 4 and word.endswith("ed") and not word.endswith("eed")
    return _TOPIC | _VERB if is_past else _TOPIC


def _split_long_span(text: str, start: int, end: int) -> Iterator[Span]:
    """Cut a span into parts of at most `_MAX_LENGTH`, at spaces if it has any."""
    while end - start > _MAX_LENGTH:
        stop = start + (end - start) // math.ceil((end - start) / _MAX_LENGTH)
        cut = text.rfind(" ", (start + stop) // 2, stop)
        cut = stop if cut < 0 else cut
        yield start, cut
        start = cut
    yield start, end


def _trim(text: str, start: int, end: int) -> Span:
    leading = _LEADING.match(text, start, end)
    assert leading is not None
    return leading.end(), start + len(text[start:end].rstrip(_TRAILING))


@cache
def _listed_words() -> dict[str, int]:
    kinds = dict.fromkeys(word_lists("english")["stop"], 0)
    kinds |= dict.fromkeys(word_lists("english")["negations"], _NEGATION)
    for bit, words in enumerate(read_ini("clauses.ini")["words"].values()):
        for word in words.split():
            kinds[word] = kinds.get(word, 0) | 1 << bit
    return kinds


@cache
def _separators() -> re.Pattern[str]:
    """Match the places where a sentence could be cut, in a group for each kind.

    The kind "comma" includes a full stop that sentencex took for that of an
    abbreviation, as it does after "me" and "no". "run_on" is where a clause may begin
    without any punctuation, as in "great the room was".
    """
    anywhere, after_comma, unspaced = (
        "|".join(words.split())
        for words in read_ini("clauses.ini")["contrasts"].values()
    )
    return re.compile(
        rf"""
        (?P<brackets> \( [^()\n]{{0,200}} \) )
        | (?P<line> \n | \s[•·|]\s )
        | (?P<contrast> (?:,\s)? (?<!nothing\ ) (?<!anything\ ) (?<!as\ )
                        (?:even\ )? \b(?:{anywhere})\b (?![.!?]) ,?
                        | [,،]\s(?:{after_comma})\s | [，、](?:{unspaced}) )
        | (?P<semicolon> [;；؛] | (?<=[{_THAI}]{{8}})\ (?=[{_THAI}]{{8}}) )
        | (?P<comma> ,(?!\d) (?:\sand\s)? | \s[-–]+\s | — | \.{{2,}} | …
                     | (?<=[{_EMOJI}])\s
                     | (?<=[a-z]{{2}}\.) (?= \ [a-z] | (?:the|my|i|we|it|they)\ ) )
        | (?P<conjunction> \s(?:and|&)\s )
        | (?P<run_on> \ (?=(?:i|we|(?:the|my|our)\ \w+\ (?:is|are|was|were))\ ) )
        """,
        re.IGNORECASE | re.VERBOSE,
    )
