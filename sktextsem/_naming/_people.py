"""Finding the words that name people, so that no theme is named after a person."""

import numpy as np
import pandas as pd

from sktextsem._naming._grammar import read_sections


def find_people(
    ids: np.ndarray,
    texts: np.ndarray,
    words: list[str],
    is_proper: np.ndarray,
) -> np.ndarray:
    """Mark the given names and the surnames in a vocabulary.

    The common ones are listed. Another capitalised word names a person if it follows a
    title or a given name, or precedes a surname, in at least half of the texts that
    have it. So "Michael Dell" in a few texts does not rule out "Dell".

    Parameters
    ----------
    ids, texts : for each token, its position in the vocabulary, and its text.
    words : the lower-case form of each entry of the vocabulary.
    is_proper : marks the entries that are capitalised content words.
    """
    titles, given_names, surnames = map(set, read_sections("people.txt").values())
    words = [word.removesuffix("'s") for word in words]
    is_title = np.array([word in titles for word in words])
    is_given = np.array([word in given_names for word in words])
    is_surname = is_proper & np.array([word in surnames for word in words])

    positions = np.flatnonzero(is_proper[ids])
    before, second_before = ids[positions - 1], ids[positions - 2]
    is_cue = is_title | is_given
    is_announced = is_cue[before] | (is_proper[before] & is_cue[second_before])
    is_announced |= is_surname[ids[positions + 1]] & ~is_title[ids[positions]]

    codes = pd.Index(words).factorize()[0]

    def count_texts(positions: np.ndarray) -> np.ndarray:
        pairs = texts[positions] * np.int64(len(words)) + codes[ids[positions]]
        counts = np.bincount(np.unique(pairs) % len(words), minlength=len(words))
        return counts[codes]

    n_announced = count_texts(positions[is_announced])
    n_texts = count_texts(np.flatnonzero((n_announced > 0)[ids]))
    is_inferred = is_proper & (n_announced > 0) & (2 * n_announced >= n_texts)
    return is_given | is_surname | is_inferred
