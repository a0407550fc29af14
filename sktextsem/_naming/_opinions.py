"""Keeping opinions out of names, above all those of themes that are subjects.

A theme of passages has both "the food was great" and "cold food", so its name is
"food". Words are of three kinds:

- Those of ``opinions.txt``, such as "great" and "love", are never in a name.
- Adjectives, adverbs, negations, and words that shift the tone of the texts that have
  them, are in a phrase only if half of the theme has them. So "hard drive" and "Indian
  food" are names, but "thin fabric" is not one for a theme about all kinds of fabric.
  Alone they are not barred, as subjects such as "speed" and "bill" shift the tone too.
- All others are free.

Only the test by tone works in languages other than English.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.groups import indicator_matrix
from sktextsem._naming._grammar import NEGATIONS, has_tag, read_sections, tag_words
from sktextsem._naming._phrases import Phrases
from sktextsem._naming._tokenizer import fold

# A word shifts the tone if its texts differ from their themes by this many standard
# deviations, plus one standard error. In reviews of restaurants, laptops and clothes,
# "great" and "rude" shift it by 0.6 to 0.8, and "waitress" and "decor" by 0.3.
_MIN_SHIFT = 1 / 3


class Opinions(NamedTuple):
    """Marks the opinion words and the descriptive words; see the module docstring."""

    in_phrase: np.ndarray  # for each phrase: whether it has a word of the first kind
    # For each stem.
    is_listed: np.ndarray  # the first kind
    is_descriptive: np.ndarray  # the second kind


def has_opinion(name: str) -> bool:
    """Check whether a name has a listed opinion word. "Great Britain" has none."""
    return not set(name.split()).isdisjoint(read_sections("opinions.txt")["opinions"])


def find_opinions(
    phrases: Phrases,
    stem_hashes: np.ndarray,
    text_stems: sp.csr_matrix,
    themes: np.ndarray,
    tones: np.ndarray,
) -> Opinions:
    """Classify the words. The last three arguments have a row for each sampled text."""
    words = [fold(word) for word in phrases["words"]]
    is_descriptive = _shifts_tone(text_stems, themes, tones)
    listed = set()
    if "english" in phrases["languages"]:
        listed = set(read_sections("opinions.txt")["opinions"])
        is_modifier = has_tag(tag_words(words, "english"), "AL" + NEGATIONS)
        # A stem is a modifier only if all its words are: the adjective "colorful" does
        # not make the stem of "color" one.
        is_descriptive |= ~np.isin(stem_hashes, phrases["word_stems"][~is_modifier])
    is_listed = np.array([word in listed for word in words], bool)
    return Opinions(
        # The padding of `phrase_words` is -1, and so reads the added entry.
        in_phrase=np.append(is_listed, False)[phrases["phrase_words"]].any(axis=1),
        is_listed=np.isin(stem_hashes, phrases["word_stems"][is_listed]),
        is_descriptive=is_descriptive,
    )


def _shifts_tone(
    text_stems: sp.csr_matrix, themes: np.ndarray, tones: np.ndarray
) -> np.ndarray:
    """Mark the stems whose texts differ in tone from the others of their themes."""
    if not len(tones):
        return np.zeros(text_stems.shape[1], bool)
    means = indicator_matrix(themes) @ tones / np.bincount(themes)
    n_texts = np.maximum(text_stems.getnnz(axis=0), 1)
    shifts = np.abs((tones - means[themes]) @ text_stems) / n_texts
    return shifts.round(6) > tones.std() * (_MIN_SHIFT + n_texts**-0.5)
