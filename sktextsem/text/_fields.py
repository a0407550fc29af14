"""Telling the answers in a form from its record data.

A *prompt* is a repeated label or question, and its *value* is the clause or line that
follows. Values in ordinary words that vary are *answers*, however often each is given:
"Reason for leaving: Poor service". Names, numbers, addresses and constants are not.
"""

import numpy as np
import pandas as pd

from sktextsem._core.hashing import HASH_MULTIPLIER
from sktextsem.text._frames import Division
from sktextsem.text._non_answers import find_non_answers
from sktextsem.text._segments import CAPITAL, CLAUSE, LINE

# A field is constant if more than this share of its values are equal.
# The share is lower for a long value: a notice varies in where its lines are wrapped.
_MAX_CONSTANT_SHARE, _MAX_CONSTANT_SHARE_OF_LONG, _LONG_VALUE = 0.9, 0.5, 8
# A field has answers if at least this share of its values begin with an ordinary word,
# and a smaller share have a number, like "Pixel 8". The share is low because an option
# of one word, such as "Parking", looks like a name unless some writer uses it too.
_MIN_SHARE = 0.2


def find_answers(
    texts: list[str], segments: np.ndarray, division: Division
) -> tuple[pd.Index, np.ndarray]:
    """Return the positions of the prompts that take answers, and mark those answers."""
    s, repeats = segments, division.repeats
    is_prompt = repeats["is_candidate"] & repeats["is_prompt"]
    prompts = repeats.loc[is_prompt, ["document", "key"]]
    # A label that recurs in one document is a speaker in a chat, and not a field.
    prompts = prompts.drop_duplicates(keep=False)
    # Two forms may share a label, so a field is identified by the one before it too.
    previous = prompts.groupby("document")["key"].shift(fill_value=0)
    fields = prompts["key"] + previous * HASH_MULTIPLIER

    # A heading may have several segments: "Your |Account |Number:".
    line = np.cumsum(s["break_before"] == LINE) - 1
    has_break = np.bincount(line, s["break_before"] > CAPITAL) > 1
    is_heading = (
        np.bincount(line, s["ends_with_colon"] & (s["break_after"] == LINE)) > 0
    )
    is_label = s["ends_with_colon"] | (is_heading & ~has_break)[line]
    is_label[prompts.index] = True
    continues = (s["break_before"] == CAPITAL) & s["is_name"]
    continues |= s["break_before"] == CLAUSE
    clause = np.cumsum(~continues | is_label | np.roll(is_label, 1)) - 1

    # Leave out what says nothing about a field: gaps, greetings and non-answers. So the
    # only value of a field for "yes" or "no" is a constant.
    ends_greeting = s["ends_with_comma"] & (s["break_after"] == LINE)
    is_ignored = is_label | (np.bincount(clause, ends_greeting) > 0)[clause]
    is_last = np.diff(s["document"], append=-1) != 0
    first = prompts.index[~is_last[prompts.index]].to_numpy() + 1
    first = first[~is_ignored[first]]
    first = first[~_find_repeated_non_answers(texts, s[first])]

    numbers_next = s["ends_with_stop"] & np.roll(is_label, -1)  # "Price 2. |Why?"
    has_number = np.bincount(clause, s["is_name"] & s["has_number"] & ~numbers_next) > 0
    values = pd.DataFrame(
        {
            "field": fields[first - 1].to_numpy(),
            "key": s["key"][first],
            "is_ordinary": division.is_ordinary[first] | ~s["is_name"][first],
            "has_number": has_number[clause[first]],
        }
    )
    counts = values.groupby(["field", "key"])["key"].transform("size")
    is_long = s["size"][first] >= _LONG_VALUE
    limits = np.where(is_long, _MAX_CONSTANT_SHARE_OF_LONG, _MAX_CONSTANT_SHARE)
    totals = values.groupby("field")["key"].transform("size")
    by_field = values.assign(is_constant=counts > limits * totals).groupby("field")
    is_answer = ~by_field["is_constant"].transform("any")
    is_answer &= by_field["is_ordinary"].transform("mean") >= _MIN_SHARE
    is_answer &= by_field["has_number"].transform("mean") < _MIN_SHARE
    questions = prompts.index[fields.isin(values["field"][is_answer])]
    return questions, np.isin(clause, clause[first[is_answer.to_numpy()]])


def _find_repeated_non_answers(texts: list[str], segments: np.ndarray) -> np.ndarray:
    """Mark the non-answers among some segments, reading each repeated key once."""
    _, firsts, ids, counts = np.unique(
        segments["key"], return_index=True, return_inverse=True, return_counts=True
    )
    is_non_answer = (counts > 1) & (segments["n_words"][firsts] > 0)
    spans = segments[firsts[is_non_answer]][["document", "start", "word_end"]].tolist()
    is_non_answer[is_non_answer] = find_non_answers(
        [texts[document][start:end] for document, start, end in spans]
    )
    return is_non_answer[ids]
