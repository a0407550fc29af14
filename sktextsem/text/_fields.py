"""Telling the answers in a form from its record data.

A *prompt* is a repeated label or question, and its *value* is the clause or line that
follows. Values in ordinary words that vary are *answers*, however often each is given:
"Reason for leaving: Poor service". Names, numbers, addresses and constants are not.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sktextsem._core.hashing import HASH_MULTIPLIER
from sktextsem.text._cues import find_courtesies, find_subject_labels
from sktextsem.text._frames import Division
from sktextsem.text._non_answers import find_non_answers
from sktextsem.text._segments import CAPITAL, CLAUSE, LINE, read_segments

# A field is constant if more than this share of its values are equal.
_MAX_CONSTANT_SHARE = 0.9
# A field has answers if at least this share of its values begin with an ordinary word,
# and a smaller share have a number, like "Pixel 8". The share is low because an option
# of one word, such as "Parking", looks like a name unless some writer uses it too.
_MIN_SHARE = 0.2
# Many surnames are ordinary words, such as "Price". Unlike an option, each is less than
# this share of its field's values.
_MIN_OPTION_SHARE = 0.05
# In a record, a capitalised value is an option only if writers use its word this often
# per document. One "standard" in 1,200 messages says nothing about "Plan: Standard",
# whereas reviews have "good" or "excellent" far more often than this.
_MIN_USES_IN_RECORD = 0.01


def set_aside_answers(
    texts: list[str], segments: np.ndarray, division: Division
) -> pd.DataFrame:
    """Return `division.repeats` without the answers, which then count as own text."""
    repeats = division.repeats
    if not repeats["is_candidate"].any():
        return repeats
    questions, is_answer = _find_answers(texts, segments, division)
    introduces_text = repeats["introduces_text"] | repeats.index.isin(questions)
    repeats = repeats.assign(introduces_text=introduces_text)[~is_answer[repeats.index]]
    # A key stays a candidate only if it still has a use in a document with own text.
    keys = repeats["key"][repeats["is_candidate"] & repeats["has_own"]]
    return repeats.assign(
        is_candidate=repeats["is_candidate"] & repeats["key"].isin(keys)
    )


def _find_answers(
    texts: list[str], s: np.ndarray, division: Division
) -> tuple[pd.Index, np.ndarray]:
    """Return the positions of the prompts that take answers, and mark those answers."""
    repeats = division.repeats
    is_prompt = repeats["is_candidate"] & repeats["is_prompt"]
    prompts = repeats.loc[is_prompt, ["document", "key"]]
    # A label that recurs in one document is a speaker in a chat, and not a field.
    prompts = prompts.drop_duplicates(keep=False)
    # Two forms may share a label, so a field is identified by the one before it too.
    previous = prompts.groupby("document")["key"].shift(fill_value=0)
    fields = prompts["key"] + previous * HASH_MULTIPLIER

    # Number the values. One goes on over commas and names, up to the next label.
    is_label = s["ends_with_colon"].copy()
    is_label[prompts.index] = True
    continues = (s["break_before"] == CAPITAL) & s["is_name"]
    continues |= s["break_before"] == CLAUSE
    value = np.cumsum(~continues | is_label | np.roll(is_label, 1)) - 1

    # Find the first segment of each prompt's value. Empty fields, greetings and
    # non-answers are left out, so a yes-or-no field has only the constant "yes".
    ends_greeting = s["ends_with_comma"] & (s["break_after"] == LINE)
    is_greeting = np.bincount(value, ends_greeting)[value] > 0
    is_last = np.diff(s["document"], append=-1) != 0
    first = prompts.index[~is_last[prompts.index]].to_numpy() + 1
    first = first[~(is_label | is_greeting)[first]]
    first = first[~_test_repeated(texts, s[first], _find_negatives)]

    # In "Price 2. |Why?", the number belongs to the next question.
    is_question_number = s["ends_with_stop"] & np.roll(is_label, -1)
    is_number = s["is_name"] & s["has_number"] & ~is_question_number

    values = pd.DataFrame(
        {"field": fields[first - 1].to_numpy(), "key": s["key"][first]}
    )
    field = values["field"].to_numpy()
    counts = values.groupby(["field", "key"])["key"].transform("size")
    shares = (counts / values.groupby("field")["key"].transform("size")).to_numpy()
    is_record = _find_records(s, division.is_own, is_number)[first]
    least = np.where(is_record, _MIN_USES_IN_RECORD * len(texts), 0)
    is_option = (division.n_lower[first] > least) & (shares >= _MIN_OPTION_SHARE)
    is_subject = _test_repeated(texts, s[first - 1], find_subject_labels)
    flags = {
        "is_ordinary": ~s["is_name"][first] | is_option | is_subject,
        "has_number": np.bincount(value, is_number)[value[first]] > 0,
        "is_constant": shares > _MAX_CONSTANT_SHARE,
        # The stock phrases after "Our reply:" vary, but nobody chose them as answers.
        "is_courtesy": _test_repeated(texts, s[first], find_courtesies),
    }
    in_field = pd.DataFrame(flags).groupby(field).transform("mean")
    is_answer = (
        (in_field["is_ordinary"] >= _MIN_SHARE)
        & (in_field["has_number"] < _MIN_SHARE)
        & (in_field["is_constant"] == 0)
        & (in_field["is_courtesy"] <= 0.5)
    ).to_numpy()
    questions = prompts.index[fields.isin(field[is_answer])]
    return questions, np.isin(value, value[first[is_answer & ~flags["is_courtesy"]]])


def _find_negatives(texts: list[str]) -> np.ndarray:
    """Mark the non-answers, and "false", which is how programs write "no"."""
    is_false = np.array([text.strip().casefold() == "false" for text in texts], bool)
    return find_non_answers(texts) | is_false


def _find_records(
    s: np.ndarray, is_own: np.ndarray, is_number: np.ndarray
) -> np.ndarray:
    """Mark the paragraphs that have a number or an address, apart from the message."""
    documents = s["document"]
    paragraph = np.cumsum(s["starts_paragraph"]) + documents
    is_record = np.bincount(paragraph, is_number) > 0
    is_record &= np.bincount(paragraph, is_own) == 0
    return is_record[paragraph] & (np.bincount(documents, is_own) > 0)[documents]


def _test_repeated(
    texts: list[str], segments: np.ndarray, test: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """Mark the segments whose key is repeated and whose text passes a test.

    Each key is read once.
    """
    _, firsts, ids, counts = np.unique(
        segments["key"], return_index=True, return_inverse=True, return_counts=True
    )
    passes = (counts > 1) & (segments["n_words"][firsts] > 0)
    passes[passes] = test(read_segments(texts, segments[firsts[passes]]))
    return passes[ids]
