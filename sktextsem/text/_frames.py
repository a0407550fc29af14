"""Dividing documents into frames and own text.

A *frame* is a run of repeated segments and names that begins and ends where a line or a
sentence could, such as a signature. "How do" is repeated too, but is within a sentence.
*Own text* is what only the writer of one document wrote. `s` is an array of `SEGMENT`.

The figures come from changing one threshold at a time on 185 small corpora, most of
them generated exports. Each is a number of words, compared with the default.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sktextsem.text._segments import CAPITAL, CLAUSE, LINE, SENTENCE, Segmented

# Own text is a sentence of three words, or six words without a full stop. Less than
# that may be a line of a signature. For sentences, a limit of 2 leaves 1,000 more words
# of boilerplate, and 4 deletes 570 more words of content. Without a full stop, a limit
# of 3 deletes 1,100 more words of content, and 9 leaves 11,000 more of boilerplate.
_MIN_SENTENCE, _MIN_UNPUNCTUATED = 3, 6
# A repeated message can still be own text, if it is in at most this share of documents.
# At 0, 260 more words of content are deleted. At 0.1, 38,000 more words of boilerplate
# are left.
_MAX_OWN_SHARE = 0.02
# A key can be boilerplate only if this share of its repeats are in frames. Without this
# rule, 34 words of DBpedia's stock phrases are deleted. At 2/3, 860 more words of
# boilerplate are left.
_MIN_FRAMED = 1 / 3
# A word is a name if over this share of its uses are capitalised in mid-clause. At 0.5,
# 50 more words of content are deleted. Without this rule, 150 more are, although 1,400
# fewer words of boilerplate are left.
_NAME_SHARE = 0.8
# A key is a heading that has lost its line break if over this share of the capitalised
# words that directly follow it are not names: "Details |My card", "Details |Why is".
# At 0, 32 more words of content are deleted. At 0.5, 82 more are, and 870 more words of
# boilerplate are left.
_LOST_BREAK_SHARE = 0.25
# A sentence's first word can be a name that varies only if the sentence has this many
# words. In shorter ones it is often an adjective: "Superb value for money." Without
# this rule, 540 words are wrongly deleted from 400 reviews that repeat four such
# sentences.
_MIN_AFTER_NAME = 5


class Division(NamedTuple):
    """The result of `divide_documents`."""

    #: Whether each segment is own text.
    is_own: np.ndarray
    #: How often each segment's first word is in lower case in the corpus.
    n_lower: np.ndarray
    #: A row for each repeated segment, indexed by its position. `divide_documents` and
    #: `_describe` list the columns.
    repeats: pd.DataFrame


def divide_documents(
    segmented: Segmented, n_documents: int, min_documents: int
) -> Division:
    """Find the own text, and describe the repeated segments."""
    s = segmented.segments
    documents = s["document"]
    n_lower = _count_lower_case(segmented)
    keys, ids, counts = _count_keys(s, n_lower > 0, min_documents)

    # A segment is repeated if it is `min_documents` times as common as its document's
    # rarest sentence. So a message that was sent ten times can still be own text.
    may_be_own = counts <= max(min_documents - 1, _MAX_OWN_SHARE * n_documents)
    may_be_own &= ~s["is_name"]
    is_sentence = may_be_own & _is_substantial(s["size"], s["ends_with_stop"])
    rarest = np.full(n_documents, np.inf)
    np.minimum.at(rarest, documents[is_sentence], counts[is_sentence])
    rarest[rarest == np.inf] = 1
    is_repeated = counts >= min_documents * rarest[documents]
    is_framed = _find_frames(segmented, ids, is_repeated | s["is_name"])

    # What lies between frames is own text if it is long enough and not all repeats.
    stretch = _number_runs(is_framed, documents)
    size = np.bincount(stretch, s["size"] * ~s["is_name"])
    is_own = _is_substantial(size, np.bincount(stretch, s["ends_with_stop"]) > 0)
    is_own = (is_own & (np.bincount(stretch, may_be_own & ~is_repeated) > 0))[stretch]

    has_own = np.bincount(documents, is_own)[documents] > 0
    in_frame = is_repeated & is_framed
    n_repeats, n_in_frames = np.bincount(ids, is_repeated), np.bincount(ids, in_frame)
    is_candidate_key = n_in_frames >= _MIN_FRAMED * n_repeats
    is_candidate_key &= np.bincount(ids, in_frame & has_own) >= min_documents
    is_candidate = is_repeated & is_candidate_key[ids]
    is_free_text = may_be_own & ~is_repeated & (s["size"] >= _MIN_SENTENCE)
    columns = {
        "key": keys,
        "has_own": has_own,  # its document has own text
        "opens_with_name": keys != s["key"],  # its key is its tail key
        "is_candidate": is_candidate & is_framed,  # it could be boilerplate
        **_describe(s, is_framed, is_own, is_free_text),
    }
    rows = np.flatnonzero(is_repeated)
    repeats = pd.DataFrame(
        {name: values[rows] for name, values in columns.items()}, rows
    )
    return Division(is_own & ~is_candidate, n_lower, repeats)


def _count_lower_case(segmented: Segmented) -> np.ndarray:
    """Count the uses of each segment's first word without a capital letter."""
    s, ids = segmented.segments, pd.factorize(segmented.words)[0]
    has_word = s["n_words"] > 0
    firsts = (np.cumsum(s["n_words"]) - s["n_words"])[has_word]
    is_lower = np.ones(len(ids), bool)
    is_lower[firsts] = ~s["is_capitalized"][has_word]
    counts = np.zeros(len(s))
    counts[has_word] = np.bincount(ids, is_lower)[ids[firsts]]
    return counts


def _count_keys(
    s: np.ndarray, is_ordinary: np.ndarray, min_documents: int
) -> tuple[np.ndarray, ...]:
    """Return each segment's key, an id for that key, and its number of documents.

    The tail key replaces the key where the first word is a name that varies, as in "Ask
    |Ann to call". The tail must then be `min_documents` times as common as the key. If
    the name opens a sentence, as in "Ann told me", it must never occur in lower case.
    """
    keys, counts = s["key"].copy(), _count_documents(s["key"], s["document"])
    is_within = s["break_before"] == CAPITAL
    may_open = (s["break_before"] >= SENTENCE) & (s["size"] >= _MIN_AFTER_NAME)
    rows = np.flatnonzero(is_within | may_open & ~is_ordinary)
    tail_counts = _count_documents(s["tail_key"][rows], s["document"][rows])
    is_slotted = tail_counts >= min_documents * np.maximum(counts[rows], 1)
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

    # A frame starts with a sentence or a label. Where a line break was lost, it starts
    # at the capital of a phrase or a signature: "it is lost |Kind regards, |Ann".
    ends_document = _edges_of_runs(s["document"])[1]
    is_signature = ends_document[last] & ~s["ends_with_stop"][last] & (positions < last)
    is_phrase = is_signature | is_lost_break | (s["size"] >= _MIN_UNPUNCTUATED)
    is_sign_off = is_signature & (s["break_after"] == CLAUSE)  # "Thanks, |Ann"
    can_start = s["break_before"] >= SENTENCE
    can_start |= s["is_capitalized"] & (is_phrase & ~s["is_name"] | is_sign_off)
    is_set_off = s["is_capitalized"] | (s["break_before"] == CLAUSE)
    can_start |= s["ends_with_colon"] & is_set_off

    # A frame ends at punctuation or a line break. Only a heading may end at a capital:
    # "Your message |My card" has a frame, but not "How do |I" or "born in |Rome".
    ends_at_capital = s["break_after"] == CAPITAL
    n_lost = np.bincount(ids, np.roll(is_lost_break, -1))
    is_heading = n_lost > _LOST_BREAK_SHARE * np.bincount(ids, ends_at_capital)
    can_end = ~ends_at_capital | is_heading[ids]

    # Keep what has a possible start before it and a possible end after it, in its run.
    last_start = np.maximum.accumulate(np.where(can_start, run, -1))
    next_end = np.minimum.accumulate(np.where(can_end, run, len(s))[::-1])[::-1]
    return is_repeat_or_name & (last_start == run) & (next_end == run)


def _find_lost_breaks(segmented: Segmented) -> np.ndarray:
    """Mark the segments that begin in mid-clause with a capital, but not a name."""
    s, ids = segmented.segments, pd.factorize(segmented.words)[0]
    is_lost = (s["break_before"] == CAPITAL) & (s["n_words"] > 0)
    first_words = ids[(np.cumsum(s["n_words"]) - s["n_words"])[is_lost]]
    shares = np.bincount(first_words)[first_words] / np.bincount(ids)[first_words]
    is_lost[is_lost] = shares <= _NAME_SHARE
    return is_lost & ~s["opens_with_initial"]


def _describe(
    s: np.ndarray, is_framed: np.ndarray, is_own: np.ndarray, is_free_text: np.ndarray
) -> dict[str, np.ndarray]:
    """Compute the features of each segment's position and punctuation.

    `is_free_text` marks the segments that are too long and too rare to be a value.
    """
    opens, closes = _edges_of_runs(s["document"])

    def before(flags: np.ndarray) -> np.ndarray:
        return np.roll(flags, 1) & ~opens

    def after(flags: np.ndarray) -> np.ndarray:
        return np.roll(flags, -1) & ~closes

    # The names that follow a segment within its clause are its slots: "Dear |Ann |Li,".
    # `end` is the position of its last slot, or its own if it has none.
    is_slot = is_framed & s["is_name"] & (s["break_before"] == CAPITAL)
    end = _last_of_runs(np.cumsum(~is_slot))
    end_break, has_colon = s["break_after"][end], s["ends_with_colon"][end]
    has_stop = (s["ends_with_stop"] | s["ends_with_semicolon"])[end] & ~has_colon
    goes_on_in_lower_case = (end_break == CLAUSE) & ~after(s["is_capitalized"])[end]
    is_prose = has_stop | goes_on_in_lower_case & ~has_colon

    line_ends = _last_of_runs(np.cumsum(s["break_before"] == LINE))

    n_own = np.cumsum(is_own)
    is_opening = n_own == np.maximum.accumulate((n_own - is_own) * opens)
    # The message is own text, and any repeated prose that directly continues it.
    run = _number_runs(is_own | is_prose, s["document"])
    is_message = np.bincount(run, is_own)[run] > 0
    ends_openly = has_colon | s["ends_with_comma"][end] | (end_break <= CLAUSE)
    return {
        "document": s["document"],
        "size": s["size"],
        # What comes before the segment.
        "starts_document": opens,
        "starts_line": s["break_before"] == LINE,
        "starts_sentence": s["break_before"] >= SENTENCE,
        "is_quoted": s["is_quoted"],
        "is_opening": is_opening,  # no own text comes before it
        "follows_text": before(is_message),
        "follows_label": before(s["ends_with_colon"]),
        "is_embedded": _find_embedded(s, is_framed),
        # How the segment itself ends.
        "is_label": s["ends_with_colon"],
        "is_line": (s["break_after"] == LINE) | s["ends_with_colon"],
        "line_ends_in_colon": s["ends_with_colon"][line_ends],
        "is_prompt": s["ends_with_colon"] | s["ends_with_question"],
        "is_answered": s["ends_with_question"] & after(is_message),
        "ends_at_capital": s["break_after"] == CAPITAL,
        "is_heading": (s["break_after"] == CAPITAL) & after(is_free_text),
        # How it ends with its slots, and what comes after those.
        "has_slot": end > np.arange(len(s)),
        "has_stop": has_stop,
        "has_colon": has_colon,
        "is_prose": is_prose,
        "is_title": is_opening & ~ends_openly,
        "ends_line": end_break == LINE,
        "ends_document": closes[end],
        "precedes_text": after(is_message)[end],
        "introduces_text": after(is_free_text)[end],
        "next": np.where(closes[end], -1, end + 1),  # the position of the next segment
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
