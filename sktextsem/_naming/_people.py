"""Finding the words that name people, so that no theme is named after a person."""

import numpy as np
import pandas as pd

from sktextsem._naming._grammar import read_sections

# A capitalised word names a person if it is used as a person's name in this share of
# the texts that have it. So "Michael Dell" in a third of them does not rule out "Dell".
_MIN_SHARE = 0.4


def find_people(
    ids: np.ndarray,
    texts: np.ndarray,
    words: list[str],
    has_capital: np.ndarray,
    is_content: np.ndarray,
) -> np.ndarray:
    """Mark the given names and the surnames in a vocabulary.

    The common ones are listed in ``people.txt``. Other capitalised words are judged by
    their neighbours: "Dr Quimby", "Roger Quimby", "Zebulon Smith", "ask for Zebulon",
    "Zebulon was so helpful" and "Zebulon told me".

    Parameters
    ----------
    ids, texts : for each token, its position in the vocabulary, and its text.
    words : the lower-case form of each entry of the vocabulary.
    has_capital, is_content : mark the entries that are capitalised, and content words.
    """
    sections = read_sections("people.txt")
    vocabulary = pd.Index([word.removesuffix("'s") for word in words], dtype=object)
    is_title, is_given, is_surname, is_trait = (
        vocabulary.isin(sections[name])
        for name in ("titles", "given names", "surnames", "traits")
    )
    is_proper = has_capital & is_content
    is_surname &= is_proper
    # A word that only ever opens a sentence has lost its capital, and may be proper.
    # The empty string below stands for a full stop, because `fold` strips those.
    is_first = np.roll(vocabulary.isin(["\n", "", "!", "?"])[ids], 1)
    is_always_first = np.bincount(ids[~is_first], minlength=len(words)) == 0
    may_be_proper = is_proper | (is_always_first & is_content)
    positions = np.flatnonzero(may_be_proper[ids])

    def neighbors(offset: int) -> np.ndarray:
        return ids.take(positions + offset, mode="clip")

    is_cue = is_title | is_given
    is_person = is_cue[neighbors(-1)] | (
        is_proper[neighbors(-1)] & is_cue[neighbors(-2)]
    )
    is_person |= is_surname[neighbors(1)] & ~is_title[neighbors(0)]
    for introduction in sections["introductions"]:
        first, second = (vocabulary == word for word in introduction.split("_"))
        is_person |= first[neighbors(-2)] & second[neighbors(-1)]
    is_linked = vocabulary.isin(["is", "was"])[neighbors(1)]
    is_person |= is_linked & (is_trait[neighbors(2)] | is_trait[neighbors(3)])
    is_person &= is_proper[neighbors(0)]
    is_speech = vocabulary.isin(sections["speech"])[neighbors(1)]
    is_person |= is_speech & vocabulary.isin(["me", "us"])[neighbors(2)]

    codes = vocabulary.factorize()[0]

    def count_texts(positions: np.ndarray) -> np.ndarray:
        pairs = texts[positions] * np.int64(len(words)) + codes[ids[positions]]
        return np.bincount(np.unique(pairs) % len(words), minlength=len(words))[codes]

    n_as_person = count_texts(positions[is_person])
    n_texts = count_texts(np.flatnonzero((n_as_person > 0)[ids]))
    is_inferred = n_as_person >= _MIN_SHARE * np.maximum(n_texts, 1)
    return is_given | is_surname | (is_inferred & may_be_proper)
