"""Dividing documents into frames and own text: the first step of learning boilerplate.

A *frame* is a run of repeated segments and names, such as a signature, that begins and
ends where a line or a sentence could. *Own text* is what the writer of one document
wrote. In examples, "|" separates segments, and `s` is always an array of `SEGMENT`.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem.text._segments import CAPITAL, CLAUSE, LINE, SENTENCE, Segmented

# Own text is a sentence of three words, or six words without a full stop. Less than
# that may be a line of a signature.
_MIN_SENTENCE, _MIN_UNPUNCTUATED = 3, 6
# A repeated message can still be own text, if it is in at most this share of documents.
_MAX_OWN_SHARE = 0.02
# The share of a candidate key's repeats that must be in frames.
_MIN_FRAMED = 1 / 3
# A word is a name if over this share of its uses are capitalised in mid-clause.
_NAME_SHARE = 0.8
# A key is a heading that has lost its line break if over this share of the capitalised
# words that directly follow it are not names.
_LOST_BREAK_SHARE = 0.25
# A sentence's first word can be a name that varies only if the sentence has this many
# words. In shorter ones it is often an adjective: "Superb value for money."
_MIN_AFTER_NAME = 5


class Division(NamedTuple):
    """The result of `divide_documents`."""

    #: Whether each segment is own text.
    is_own: np.ndarray
    #: Whether each segment's first word is in lower case anywhere in the corpus.
    is_ordinary: np.ndarray
    #: A row for each repeated segment, indexed by its position.
    repeats: pd.DataFrame


def divide_documents(
    segmented: Segmented, n_documents: int, min_documents: int
) -> Division:
    """Find the own text, and describe the repeated segments.

    The column ``is_candidate`` marks the repeats that could be boilerplate. Such a
    repeat is in a frame, as are `_MIN_FRAMED` of its key's repeats, and at least
    `min_documents` of those are in documents with own text.
    """
    s = segmented.segments
    documents = s["document"]
    is_ordinary = _find_ordinary(segmented)
    keys, ids, counts = _count_keys(s, is_ordinary, min_documents)

    # "Repeated" is relative to the document's rarest sentence, so that a message that
    # was sent with many different greetings and signatures remains own text.
    may_be_own = counts <= max(min_documents - 1, _MAX_OWN_SHARE * n_documents)
    may_be_own &= ~s["is_name"]
    is_sentence = may_be_own & _is_substantial(s["size"], s["ends_with_stop"])
    rarest = np.full(n_documents, np.inf)
    np.minimum.at(rarest, documents[is_sentence], counts[is_sentence])
    is_repeated = (
        counts >= min_documents * np.where(rarest < np.inf, rarest, 1)[documents]
    )
    is_framed = _find_frames(segmented, ids, is_repeated | s["is_name"])

    stretch = _number_runs(is_framed, documents)
    size = np.bincount(stretch, s["size"] * ~s["is_name"])
    is_own = _is_substantial(size, np.bincount(stretch, s["ends_with_stop"]) > 0)
    is_own = (is_own & (np.bincount(stretch, may_be_own & ~is_repeated) > 0))[stretch]

    has_own = np.bincount(documents, is_own)[documents] > 0
    is_candidate = is_repeated & is_framed
    is_often_framed = np.bincount(ids, is_candidate) >= _MIN_FRAMED * np.bincount(
        ids, is_repeated
    )
    is_often_framed &= np.bincount(ids, is_candidate & has_own) >= min_documents
    is_free_text = may_be_own & ~is_repeated & (s["size"] >= _MIN_SENTENCE)
    columns = {
        "key": keys,
        "has_own": has_own,
        "is_all_repeated": np.bincount(documents, ~is_repeated & ~s["is_name"])[
            documents
        ]
        == 0,
        "opens_with_name": keys != s["key"],
        "is_candidate": is_candidate & is_often_framed[ids],
        **_describe(s, is_framed, is_own, is_free_text),
    }
    rows = np.flatnonzero(is_repeated)
    repeats = pd.DataFrame(
        {name: values[rows] for name, values in columns.items()}, rows
    )
    return Division(
        is_own & ~(is_repeated & is_often_framed[ids]), is_ordinary, repeats
    )


def _find_ordinary(segmented: Segmented) -> np.ndarray:
    """Mark the segments whose first word is also used without a capital letter."""
    s, ids = segmented.segments, pd.factorize(segmented.words)[0]
    has_word = s["n_words"] > 0
    firsts = (np.cumsum(s["n_words"]) - s["n_words"])[has_word]
    is_lower = np.ones(len(ids), bool)
    is_lower[firsts] = ~s["is_capitalized"][has_word]
    is_ordinary = np.zeros(len(s), bool)
    is_ordinary[has_word] = np.bincount(ids, is_lower)[ids[firsts]] > 0
    return is_ordinary


def _count_keys(
    s: np.ndarray, is_ordinary: np.ndarray, min_documents: int
) -> tuple[np.ndarray, ...]:
    """Return each segment's key, an id for that key, and its number of documents.

    The tail key replaces the key where a name varies, as in "Ask |Ann to call" and "Ann
    told me to write". Within a sentence, the tail must be much commoner than the key.
    At its start, the first word must never be in lower case, and must be in a minority.
    """
    keys, counts = s["key"].copy(), _count_documents(s["key"], s["document"])
    is_within = s["break_before"] == CAPITAL
    may_open = (s["break_before"] >= SENTENCE) & (s["size"] >= _MIN_AFTER_NAME)
    rows = np.flatnonzero(is_within | may_open & ~is_ordinary)
    tail_counts = _count_documents(s["tail_key"][rows], s["document"][rows])
    ratio = np.where(is_within[rows], min_documents, 2)
    is_slotted = tail_counts >= np.maximum(ratio * counts[rows], min_documents)
    keys[rows[is_slotted]] = s["tail_key"][rows[is_slotted]]
    counts[rows[is_slotted]] = tail_counts[is_slotted]
    return keys, pd.factorize(keys)[0], counts


def _count_documents(keys: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Count the documents that have each entry's key. The key 0 is in none."""
    ids = pd.factorize(keys)[0]
    is_first = ~pd.Index(documents * len(ids) + ids).duplicated()
    return np.bincount(ids, is_first)[ids] * (keys != 0)


def _is_substantial(size: np.ndarray, has_stop: np.ndarray) -> np.ndarray:
    return size >= np.where(has_stop, _MIN_SENTENCE, _MIN_UNPUNCTUATED)


def _find_frames(
    segmented: Segmented, ids: np.ndarray, is_repeat_or_name: np.ndarray
) -> np.ndarray:
    """Trim each run of repeats and names to where a frame can start and end."""
    s = segmented.segments
    is_lost_break = _find_lost_breaks(segmented)
    run = _number_runs(is_repeat_or_name, s["document"])
    positions, last = np.arange(len(s)), _last_of_runs(run)

    # A label, or a signature that has lost its break: "...is lost |Kind regards, |Ann".
    is_signature = _edges_of_runs(s["document"])[1][last] & ~s["ends_with_stop"][last]
    is_signature &= positions < last
    is_lost = is_signature | is_lost_break | (s["size"] >= _MIN_UNPUNCTUATED)
    can_start = s["ends_with_colon"] | is_lost & ~s["is_name"]
    can_start |= is_signature & (s["break_after"] == CLAUSE)
    can_start = (s["break_before"] >= SENTENCE) | can_start & s["is_capitalized"]
    can_start |= s["ends_with_colon"] & (s["break_before"] == CLAUSE)

    # "Your message |My card" has a frame; "How do |I" and "was born in |Rome" have
    # none.
    ends_at_capital = s["break_after"] == CAPITAL
    n_lost = np.bincount(ids, np.roll(is_lost_break, -1))
    is_heading = n_lost > _LOST_BREAK_SHARE * np.bincount(ids, ends_at_capital)
    can_end = ~ends_at_capital | is_heading[ids]

    last_start = np.maximum.accumulate(np.where(can_start, run, -1))
    next_end = np.minimum.accumulate(np.where(can_end, run, len(s))[::-1])[::-1]
    return is_repeat_or_name & (last_start == run) & (next_end == run)


def _find_lost_breaks(segmented: Segmented) -> np.ndarray:
    """Mark the segments that begin at a capital, although the word is not a name."""
    s, ids = segmented.segments, pd.factorize(segmented.words)[0]
    is_lost = (s["break_before"] == CAPITAL) & (s["n_words"] > 0)
    first_words = ids[(np.cumsum(s["n_words"]) - s["n_words"])[is_lost]]
    shares = np.bincount(first_words)[first_words] / np.bincount(ids)[first_words]
    is_lost[is_lost] = shares <= _NAME_SHARE
    return is_lost & ~s["opens_with_initial"]


def _describe(
    s: np.ndarray, is_framed: np.ndarray, is_own: np.ndarray, is_free_text: np.ndarray
) -> dict[str, np.ndarray]:
    """Compute features of each segment's position and ending.

    `is_free_text` marks the segments too long and too rare to be a field's value.
    A segment's ending is that of its last slot, if it has slots. The main features are:

    - is_opening : no own text comes before it in the document.
    - follows_text, precedes_text : own text comes directly before or after it.
    - introduces_text : free text comes directly after it.
    - is_heading : the same, with only a capital letter to separate them.
    - next : the position of the segment after its slots, or -1 at the document's end.
    - is_prose : it ends with a full stop or a semicolon, or goes on in lower case.
    - is_label : it ends with a colon, or is not prose and ends at a comma or mid-line.
    - fills_line : its last slot ends the line.
    - ends_line : the segment itself ends with a line break or a colon.
    - is_prompt : the segment itself ends with a colon or a question mark.
    """
    opens, closes = _edges_of_runs(s["document"])
    n_own = np.cumsum(is_own)
    # The names that follow a segment within its clause are its slots: "Dear |Ann |Li,".
    is_slot = is_framed & s["is_name"] & (s["break_before"] == CAPITAL)
    end = _last_of_runs(np.cumsum(~is_slot))
    level, is_colon = s["break_after"][end], s["ends_with_colon"][end]
    runs_on = (level == CLAUSE) & ~np.roll(s["is_capitalized"], -1)[end]
    has_stop = (s["ends_with_stop"] | s["ends_with_semicolon"])[end] & ~is_colon
    is_prose = has_stop | runs_on & ~is_colon
    return {
        "document": s["document"],
        "size": s["size"],
        "is_opening": n_own == np.maximum.accumulate((n_own - is_own) * opens),
        "follows_text": np.roll(is_own, 1) & ~opens,
        "precedes_text": (np.roll(is_own, -1) & ~closes)[end],
        "introduces_text": (np.roll(is_free_text, -1) & ~closes)[end],
        "is_heading": np.roll(is_free_text, -1) & (s["break_after"] == CAPITAL),
        "next": np.where(closes[end], -1, end + 1),
        "is_prose": is_prose,
        "ends_with_colon": is_colon,
        "fills_line": level == LINE,
        "ends_at_capital": s["break_after"] == CAPITAL,
        "has_slot": end > np.arange(len(s)),
        "has_stop": has_stop,
        "is_quoted": s["is_quoted"],
        "is_prompt": s["ends_with_colon"] | s["ends_with_question"],
        "has_colon": s["ends_with_colon"],
        "is_label": is_colon
        | ((level <= CLAUSE) | s["ends_with_comma"][end]) & ~is_prose,
        "ends_line": (s["break_after"] == LINE) | s["ends_with_colon"],
        "starts_document": opens,
        "ends_document": closes[end],
        "starts_line": s["break_before"] == LINE,
        "starts_sentence": s["break_before"] >= SENTENCE,
        "is_embedded": _find_embedded(s, is_framed),
    }


def _find_embedded(s: np.ndarray, is_framed: np.ndarray) -> np.ndarray:
    """Mark the frames that are neither whole lines nor set off at a document's edge."""
    opens, closes = _edges_of_runs(s["document"])
    frame = _number_runs(is_framed, s["document"])
    first, last = map(np.flatnonzero, _edges_of_runs(frame))
    before, after = s["break_before"][first], s["break_after"][last]
    is_apart = (before == LINE) & (after == LINE)
    is_apart |= opens[first] & (after >= CLAUSE) | closes[last] & (before >= SENTENCE)
    return ~is_apart[frame]


def _edges_of_runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the first and the last entry of each run of equal values."""
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return is_first, np.roll(is_first, -1)


def _number_runs(values: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Number the runs of equal values. No run spans two documents."""
    return np.cumsum(_edges_of_runs(values)[0] | _edges_of_runs(documents)[0]) - 1


def _last_of_runs(values: np.ndarray) -> np.ndarray:
    """Return for each entry the position at which its run of equal values ends."""
    is_first, is_last = _edges_of_runs(values)
    return np.flatnonzero(is_last)[np.cumsum(is_first) - 1]
