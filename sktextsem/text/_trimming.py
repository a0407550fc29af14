"""Removing learned or listed boilerplate from texts.

A segment is *known* if the model has its key. A *run* is a sequence of known segments,
with the names and short values that belong to them. A *slot* is a name that directly
follows a segment, as in "Dear |Ann". A *name* is any segment without a lower-case word,
so numbers and addresses are names too.

The figures come from turning off one rule at a time on about 200 small corpora, most of
them generated exports. They count the words of content that a rule
saves from deletion, or the words of boilerplate that it removes.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.jit import kernel, subroutine
from sktextsem.text._boilerplate import Boilerplate
from sktextsem.text._non_answers import find_non_answers
from sktextsem.text._segments import (
    CAPITAL,
    CLAUSE,
    LINE,
    SENTENCE,
    mark_sentences,
    split_segments,
)
from sktextsem.text._sentences import sentence_spans

#: The result for a document in which nothing was written. It is a non-answer.
NO_TEXT = "[no text]"

# The role of a segment says what may be removed after it:
# - unknown: it is not boilerplate.
# - known: a value may follow, as in "Phone: |0123" or "Regards, |Ann".
# - introduction: the message follows after any slots, as in "Dear |Ann, |my card".
# - heading: the message follows directly, as in "Details |My card".
_UNKNOWN, _KNOWN, _INTRODUCTION, _HEADING = range(4)
# The most words, apart from names, in a value or a signature's line: "head of sales".
# A limit of 2 leaves 760 more words of boilerplate, and 6 deletes 230 more of content.
_MAX_VALUE_SIZE = 4
# The most capitalised words in a row that can be a value. This keeps the time linear.
_MAX_NAMES = 20
# A writer may use a known phrase of up to this many words by chance: "Thanks".
# A limit of 3 leaves 210 more words of boilerplate. A limit of 1 leaves 800 fewer, but
# deletes 3 more words of content.
_MAX_CHANCE_PHRASE = 2

_LEADING_SEPARATORS = re.compile(r"(?:[-=:|,;–—#]*\s)+")
# An answer that has no words, and so no segment.
_SYMBOLIC_ANSWER = re.compile(r" ?[,:：!?.]?\s+([-–—.?/]{1,3})(?!\S)")
_EMOJI = re.compile("(?:[\u2600-\u27bf\U0001f000-\U0001faff][\ufe0f\u200d]*)+")
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Trimmed(NamedTuple):
    """A text without its boilerplate."""

    text: str
    #: The removed lines and sentences, if they were asked for.
    removed: list[str]
    #: Whether all of it was boilerplate. `text` is then what `_choose_remainder` gives.
    is_empty: bool = False


def remove_learned(
    texts: list[str], model: Boilerplate, describe: bool
) -> Iterator[tuple[int, Trimmed]]:
    """Yield the position and the result of each text that has boilerplate."""
    if not len(model.keys):
        return
    segments = split_segments(texts, model.keys[model.is_heading]).segments
    bounds = np.searchsorted(segments["document"], np.arange(len(texts) + 1))
    roles, is_removed = _look_up(segments, model), np.zeros(len(segments), bool)
    has_known = np.bincount(segments["document"], roles, len(texts)) > 0
    mark_sentences(segments, texts, has_known)
    has_lines = np.array(["\n" in text.strip() for text in texts])
    _mark_boilerplate(segments, roles, bounds, has_lines, is_removed)
    is_removed |= _find_stray_numbers(segments, roles, is_removed)

    kept = _list_kept(segments, is_removed)
    for number in np.unique(segments["document"][is_removed]).tolist():
        text, rows = texts[number], slice(bounds[number], bounds[number + 1])
        if number in kept:
            result = _join(text, kept[number])
        else:
            first, stop, result = _choose_remainder(text, segments[rows], roles[rows])
            is_removed[rows][first:stop] = False
        removed = []
        if describe:
            removed = _describe(text, segments[rows], roles[rows], is_removed[rows])
        yield number, Trimmed(result, removed, is_empty=number not in kept)


def remove_listed(
    texts: list[str], lines: frozenset[str]
) -> Iterator[tuple[int, Trimmed]]:
    """Like `remove_learned`, for the lines and sentences whose `letters` are listed."""
    for number, text in enumerate(texts):
        kept: list[str] = []
        removed: list[str] = []
        for line in text.splitlines(keepends=True):
            spans = [(0, len(line))] if letters(line) in lines else sentence_spans(line)
            for start, end in spans:
                part = line[start:end]
                (removed if letters(part) in lines else kept).append(part)
        if removed:
            rest = "".join(kept).strip()
            yield number, Trimmed(rest, removed) if rest else Trimmed(text, [], True)


def letters(text: str) -> str:
    """Reduce a text to its casefolded letters."""
    return _NOT_LETTERS.sub("", text.casefold())


def _look_up(segments: np.ndarray, model: Boilerplate) -> np.ndarray:
    """Return the role of each segment, by its key or else by its tail key."""
    role_of_key = np.select(
        [model.is_heading, model.introduces_text], [_HEADING, _INTRODUCTION], _KNOWN
    )
    keys = pd.Index(model.keys)
    found = keys.get_indexer(segments["key"])
    found = np.where(found >= 0, found, keys.get_indexer(segments["tail_key"]))
    return np.where(found >= 0, role_of_key[found], _UNKNOWN).astype(np.int8)


@kernel
def _mark_boilerplate(
    segments: np.ndarray,
    roles: np.ndarray,
    bounds: np.ndarray,
    has_lines: np.ndarray,
    is_removed: np.ndarray,
) -> None:
    """Set `is_removed` for each run, in the documents that start at `bounds`."""
    for document in range(len(bounds) - 1):
        stop, high = bounds[document], bounds[document + 1]
        for row in range(stop, high):
            if row < stop or roles[row] == _UNKNOWN:
                continue
            first = _extend_over_numbers(segments, row)
            if first == row:
                first = _extend_over_names(segments, row, stop)
            follows_text = first > bounds[document]
            # Test the run's first sentence or line before reading the rest. Otherwise a
            # long run that fails would be read again from each line, in quadratic time.
            head = _extend_right(segments, roles, row, high, follows_text, True)
            starts_sentence = segments[first]["break_before"] >= SENTENCE
            if head > row and _starts_run(
                segments[row:head],
                roles[row:head],
                starts_sentence,
                has_lines[document],
            ):
                stop = _extend_right(segments, roles, row, high, follows_text, False)
                for removed in range(first, stop):
                    is_removed[removed] = True
            else:
                stop = max(head, row + 1)


@subroutine
def _extend_right(
    segments: np.ndarray,
    roles: np.ndarray,
    first: int,
    high: int,
    follows_text: bool,
    one_sentence: bool,
) -> int:
    """Find where a run stops: after its last known segment, or a value after that.

    If the run `follows_text`, it is a signature, and may go on over lines of names.
    That removes 19,000 words. Above the writer's text a label has only one value, as
    the message may come next.
    """
    stop = first  # the run so far; the segments from here to `row` are undecided
    role, takes_value = _KNOWN, False  # of the last known segment
    phrase_size = 0.0  # the undecided words that are not names
    for row in range(first, high):
        segment = segments[row]
        starts_another = row > first and segment["break_before"] >= SENTENCE
        if (one_sentence and starts_another) or row > stop + _MAX_NAMES:
            break
        is_slot = segment["is_name"] and segment["break_before"] == CAPITAL
        if roles[row] != _UNKNOWN:
            # A known name in a slot, as in "Dear |Support,", does not lower the role
            # (saves 50 words). It takes no value (saves 280 words) unless it is a
            # label.
            takes_value = not is_slot or segment["ends_with_colon"]
            role = roles[row] if takes_value else max(role, roles[row])
            if not _may_begin_sentence(segments, row, role):
                stop, phrase_size = row + 1, 0.0
            continue

        # Stopping after a heading saves 820 words, and after an introduction 20,000.
        # Slots remove 12,000 words, and values 75,000.
        is_message = role == _HEADING or (role == _INTRODUCTION and not is_slot)
        if is_message or not (is_slot or takes_value or follows_text):
            break
        previous = segments[row - 1]
        if not segment["is_name"]:  # it must be a short line: "head of sales"
            # "No Visa please." is prose, and "Will: |card lost" is a turn in a chat
            # whose speaker is not known. Each test saves 120 words.
            is_prose = segment["ends_with_stop"] or segment["opens_with_initial"]
            is_turn = previous["ends_with_colon"] and roles[row - 1] == _UNKNOWN
            phrase_size += segment["size"]
            if is_prose or is_turn or phrase_size > _MAX_VALUE_SIZE:
                break
        # The first name after a label needs no break after it (removes 110 words). Its
        # conditions save 130 words, mostly the first words of messages.
        is_first_name = (
            segment["is_name"]
            and takes_value
            and row == stop
            and not previous["ends_with_stop"]
            and (role == _KNOWN or not previous["is_name"])  # not "Hi |Why |I left"
        )
        # A phrase must end its sentence (saves 210 words), and a name only its clause.
        is_complete = segment["break_after"] >= (SENTENCE if phrase_size else CLAUSE)
        if is_first_name or is_complete:
            stop, takes_value, phrase_size = row + 1, False, 0.0
    return stop


@subroutine
def _may_begin_sentence(segments: np.ndarray, row: int, role: int) -> bool:
    """Check whether a known segment may instead be the first words of the writer.

    "Best" is known from "Best |Wishes", and also begins "Best |Buy charged me". This
    saves 110 words.
    """
    if segments[row]["break_after"] != CAPITAL or role == _HEADING:
        return False
    following = segments[row + 1]
    is_pronoun = following["opens_with_initial"] and not following["is_name"]
    return role == _KNOWN or (segments[row]["is_name"] and is_pronoun)  # "Can |I pay?"


@subroutine
def _extend_over_numbers(segments: np.ndarray, first: int) -> int:
    """Extend a run over the numbers that open its line: "3/5/2024, |10:15 |Ann:".

    A full stop before them counts as a lost line break if there is only one number, as
    in "it is lost. |2. |Your name", or if the run starts with a label. Numbers at the
    start of a line remove 17,000 words, and those after a full stop 5,000.
    """
    is_label = segments[first]["ends_with_colon"]
    for row in range(first - 1, -1, -1):
        number = segments[row]
        if number["n_words"] or number["break_after"] == LINE:
            break
        if number["break_before"] == LINE:
            return row
        if segments[row - 1]["ends_with_stop"] and (is_label or row == first - 1):
            return row
    return first


@subroutine
def _extend_over_names(segments: np.ndarray, first: int, floor: int) -> int:
    """Extend a run over the names before it, such as a name above a job title.

    This removes 2,200 words, but loses 390, mostly numbers that end a message. The
    segment at `floor` is left to the writer (saves 2,000 words), as is one with a full
    stop (saves 550 words).
    """
    opening_break, is_other_paragraph = SENTENCE, False
    for row in range(first - 1, floor, -1):
        name = segments[row]
        if not name["is_name"] or name["ends_with_stop"]:
            break
        # Take only whole lines (saves 440 words). The last line of a longer paragraph
        # is the writer's, even if it is all names: "in Visual\nStudio 2005" (saves 60
        # words).
        opening_break = max(opening_break, name["break_after"])
        is_other_paragraph |= segments[row + 1]["starts_paragraph"]
        is_apart = name["starts_paragraph"] or not is_other_paragraph
        if is_apart and name["break_before"] >= opening_break:
            first = row
    return first


@subroutine
def _starts_run(
    head: np.ndarray, roles: np.ndarray, starts_sentence: bool, has_lines: bool
) -> bool:
    """Check that the start of a run is not a part of the writer's sentence or title.

    `head` is the run up to the end of its first sentence or line.
    """
    size = known_size = phrase_size = 0.0  # in all segments, known ones, known phrases
    has_label = has_heading = False
    for row in range(len(head)):
        segment, role = head[row], roles[row]
        size += segment["size"]
        has_heading |= role == _HEADING
        if role != _UNKNOWN:
            known_size += segment["size"]
            phrase_size += 0 if segment["is_name"] else segment["size"]
            has_label |= segment["ends_with_colon"]
    first, last = head[0], head[-1]

    # A text with line breaks has lost none, so a mere capital is not a boundary there:
    # "Feature |Request: dark mode", "Tensor|Flow |Lite crashes". This saves 180 words.
    is_short_in_lines = has_lines and phrase_size <= _MAX_CHANCE_PHRASE
    starts_at_capital = first["break_before"] == CAPITAL and not starts_sentence
    ends_at_capital = last["break_after"] == CAPITAL and not has_heading
    if is_short_in_lines and (starts_at_capital or ends_at_capital):
        return False
    # A title may have one known word: "Support |Tickets |Go |Unanswered" (saves 290
    # words).
    is_bare_name = first["is_name"] and first["break_after"] == CAPITAL
    if is_bare_name and roles[0] == _KNOWN and 2 * known_size < size:
        return False
    if len(head) == 1 and roles[0] == _KNOWN and first["break_after"] == CLAUSE:
        return has_label  # "Name: |Ann", but not "Yes, |but it is late" (saves 8 words)
    # Within a sentence, a label removes 4,500 words and a long phrase 420.
    if starts_sentence or first["ends_with_colon"] or phrase_size > _MAX_VALUE_SIZE:
        return True

    # The run starts within a sentence, so a line break must have been lost before it.
    # That takes a capital (saves 190 words). Then a label removes 290 words, names that
    # end the line 1,500, and a phrase that ends the sentence 8,800.
    if not first["is_capitalized"] or is_short_in_lines:
        return False
    if has_label:
        return True
    if not phrase_size:  # "Thanks |Ann", but not "I spoke to the |Branch |Manager."
        return last["break_after"] == LINE and size > 1 and not last["ends_with_stop"]
    return last["break_after"] >= SENTENCE


def _find_stray_numbers(
    segments: np.ndarray, roles: np.ndarray, is_removed: np.ndarray
) -> np.ndarray:
    """Mark the numbers that stand alone between two runs, such as a time or a postcode.

    They stay if they may be the message: after an introduction, or with no other text.
    This removes 900 words.
    """
    documents = segments["document"]
    is_first = np.diff(2 * documents + is_removed, prepend=-1) != 0
    stretch, first = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
    is_stray = np.bincount(stretch, segments["n_words"]) == 0
    last_known = np.maximum.accumulate(np.arange(len(roles)) * (roles != _UNKNOWN))
    is_stray &= roles[last_known[first - 1]] < _INTRODUCTION
    is_stray &= np.diff(documents[first], prepend=-1) == 0  # not a document's first
    is_stray &= np.diff(documents[first], append=-1) == 0  # nor its last
    has_text = np.bincount(documents, segments["n_words"] * ~is_removed) > 0
    return is_stray[stretch] & has_text[documents]


def _list_kept(
    segments: np.ndarray, is_removed: np.ndarray
) -> dict[int, list[tuple[int, int]]]:
    """List the spans that remain of each document that loses something."""
    documents = segments["document"]
    is_changed = np.bincount(documents, is_removed)[documents] > 0
    is_first = np.diff(2 * documents + is_removed, prepend=-1) != 0
    is_kept = is_changed & ~is_removed
    first, last = is_first & is_kept, np.roll(is_first, -1) & is_kept
    spans = zip(segments["start"][first].tolist(), segments["end"][last].tolist())
    kept: dict[int, list[tuple[int, int]]] = {}
    for number, span in zip(documents[first].tolist(), spans):
        kept.setdefault(number, []).append(span)
    return kept


def _join(text: str, spans: list[tuple[int, int]]) -> str:
    """Join the spans that remain. Those of different lines stay on different lines."""
    parts, previous = [], 0
    for start, end in spans:
        if previous and text[previous - 1] != "\n" and "\n" in text[previous:start]:
            parts.append("\n")
        parts.append(_strip_separators(text[start:end]) if start else text[:end])
        previous = end
    return "".join(parts).strip()


def _strip_separators(text: str) -> str:
    """Strip what separated a text from the boilerplate before it."""
    match = _LEADING_SEPARATORS.match(text)
    return text[match.end() :] if match else text


def _choose_remainder(
    text: str, segments: np.ndarray, roles: np.ndarray
) -> tuple[int, int, str]:
    """Choose what to keep of a text that is all boilerplate.

    The writer may have given a very short answer, or a sentence that is boilerplate in
    other documents. If nothing could be a message, the result is `NO_TEXT`. Returns the
    start and stop of the kept segments, and the text.

    Where a quarter of 4,000 messages were short or empty, the steps decided the result
    of 92 (symbols), 10 (non-answers), 58 (emoji), 44 (unknown words), 129 (sentences)
    and 2 (lone phrases).
    """
    is_slot = segments["is_name"] & (segments["break_before"] == CAPITAL)
    is_introduction = roles >= _INTRODUCTION
    # First, a symbol or a non-answer where the message belongs: after an introduction,
    # or else at the start.
    is_introduced = np.maximum.accumulate(is_introduction)
    place = int(np.argmax(is_introduced & ~(is_introduction | is_slot)))
    if place and (
        match := _SYMBOLIC_ANSWER.match(text, segments["word_end"][place - 1])
    ):
        return place, place, match[1]
    remainder = _read_sentence(text, segments, roles, place)
    if find_non_answers([remainder[2]])[0]:
        return remainder
    if match := _EMOJI.search(text):
        return 0, 0, match[0]

    # Next, unknown words. Names count only after a label, in a text that has no
    # introduction: "Note: |Card |Stolen". Other names belong to a signature.
    is_doubtful = ~segments["is_name"]
    if not is_introduced[-1]:
        is_doubtful[1:] |= segments["ends_with_colon"][:-1]
    is_doubtful &= (roles == _UNKNOWN) & (segments["n_words"] > 0)
    if is_doubtful.any():
        return _read_sentence(text, segments, roles, int(np.argmax(is_doubtful)))

    # Last, a known sentence in or before the message's place, or a lone short phrase.
    stops = np.flatnonzero(segments["ends_with_stop"][: remainder[1]])
    if len(stops):
        starts = np.flatnonzero(segments["break_before"][: stops[-1] + 1] >= SENTENCE)
        return _read_sentence(text, segments, roles, int(starts[-1]))
    is_lone_phrase = segments["size"].sum() <= _MAX_CHANCE_PHRASE
    if is_lone_phrase and not segments["ends_with_comma"].any():
        return 0, len(segments), text
    return 0, 0, NO_TEXT


def _read_sentence(
    text: str, segments: np.ndarray, roles: np.ndarray, first: int
) -> tuple[int, int, str]:
    """Read from a segment to the end of its sentence, or of its unknown segments."""
    is_last = segments["break_after"] >= SENTENCE
    is_last[:-1] |= (roles[1:] != _UNKNOWN) & (roles[first] == _UNKNOWN)
    last = first + int(np.argmax(is_last[first:]))
    sentence = text[segments["start"][first] : segments["end"][last]]
    return first, last + 1, _strip_separators(sentence).strip()


def _describe(
    text: str, segments: np.ndarray, roles: np.ndarray, is_removed: np.ndarray
) -> list[str]:
    """List the removed lines and sentences, with "…" for the values within them."""
    is_known = roles != _UNKNOWN
    # Where line breaks are lost, a label or a phrase after a value begins a line too.
    is_line = segments["ends_with_colon"] | ~segments["is_name"]
    is_line &= segments["is_capitalized"] & is_known & ~np.roll(is_known, 1)
    is_line |= (segments["break_before"] >= SENTENCE) | ~np.roll(is_removed, 1)
    lines: list[list[tuple[bool, str]]] = []
    for row in np.flatnonzero(is_removed):
        if is_line[row]:
            lines.append([])
        lines[-1].append(
            (is_known[row], text[segments["start"][row] : segments["end"][row]])
        )
    return [_strip_separators(_mask_values(parts)) for parts in lines]


def _mask_values(parts: list[tuple[bool, str]]) -> str:
    if not any(is_known for is_known, _ in parts):
        return "".join(text for _, text in parts)
    return "".join(
        "".join(text for _, text in group) if is_known else "… "
        for is_known, group in groupby(parts, lambda part: part[0])
    )
