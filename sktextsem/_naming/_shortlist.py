"""Shortlisting a theme's phrases by their counts, without the encoder."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._naming._phrases import key_terms
from sktextsem._naming._sample import Sample

# A word is incidental to a theme if its weight and its share of the documents are both
# below these. A phrase may not add such a word to another, as "love shirt" does.
_MIN_WEIGHT, _TYPICAL_SHARE = 0.2, 0.6
# A phrase of several words must be in this many of a theme's sampled texts, or in
# `Sample.lengths` of them, rounded down, if that is fewer.
_MIN_USES = 3
# A negated phrase, such as "not pending", is dropped if its affirmative form is more
# than this many times as frequent in the theme. A lower ratio would drop correct names
# too, because "unable to access the app" counts as the affirmative "access app".
_MAX_AFFIRMED_RATIO = 10


class Shortlist(NamedTuple):
    """The phrases that could name one theme. No two have the same stems."""

    columns: np.ndarray  # positions in `Phrases`
    weights: np.ndarray  # the sum of the weights of the stems
    usage: np.ndarray  # the share of the documents with the phrase
    is_incidental: np.ndarray


def make_shortlist(sample: Sample, theme: int, size: int) -> Shortlist:
    """List a theme's `size` best phrases, by their weight, usage and completeness."""
    phrases, stem_weights = sample.texts.phrases, _dense_row(sample.stem_weights, theme)
    columns, usage = _row_entries(sample.phrase_shares, theme)
    stems, completeness = sample.phrase_stems[columns], phrases["completeness"][columns]
    weights = stems @ stem_weights
    shares = _dense_row(sample.stem_shares, theme).round(6)
    is_weak = (stem_weights.round(6) < _MIN_WEIGHT) & (shares < _TYPICAL_SHARE)
    is_incidental, is_word = stems @ is_weak, np.diff(stems.indptr) == 1
    is_usable = is_word | ~is_incidental
    if sample.opinions is not None:
        is_partial = stems @ (sample.opinions.is_descriptive & (shares < 0.5))
        is_usable &= ~sample.opinions.in_phrase[columns] & (is_word | ~is_partial)
    usable = np.flatnonzero(is_usable & (completeness > 0))

    # Keep the best wording of each set of stems. Ties go by hash, so that the order of
    # the texts does not matter.
    keys = stems @ key_terms(sample.stem_hashes)
    hashes, wording_scores = phrases["phrase_hashes"][columns], usage * completeness
    order = usable[np.lexsort((hashes[usable], -wording_scores[usable].round(6)))]
    _, first, set_of = np.unique(keys[order], return_index=True, return_inverse=True)
    best = order[first]
    # Add up the usage of a phrase's wordings. Do not for single words, as those with
    # one stem can differ in meaning: "timing" and "time".
    usage[best] = np.where(
        is_word[best], usage[best], np.bincount(set_of, usage[order])
    )

    # Among the many phrases of long texts, one that is rare fits the theme by chance.
    min_uses = min(int(sample.lengths[theme]), _MIN_USES)
    n_uses = (usage[best] * len(sample.rows[theme])).round()
    is_common = is_word[best] | (n_uses >= min_uses) | (min_uses == 1)
    best = best[is_common & ~_is_contradicted(keys[best], n_uses)]

    scores = weights[best] * np.sqrt(completeness[best] * np.sqrt(usage[best]))
    best = best[np.lexsort((hashes[best], -np.log(scores).round(6)))[:size]]
    return Shortlist(columns[best], weights[best], usage[best], is_incidental[best])


def _is_contradicted(keys: np.ndarray, n_uses: np.ndarray) -> np.ndarray:
    """Mark the negated phrases that far more texts have without the negation.

    Neither the encoder nor a text's set of words shows what a negation applies to. So
    "top up not pending" would seem true of "my top up is pending, it has not worked".
    """
    # A phrase's key is a sum with one number for each stem, and a negation adds 1 (see
    # `key_terms`). So the same phrase without its negation has the key minus 1.
    n_affirmed = pd.Series(n_uses, keys).reindex(keys - np.uint64(1), fill_value=0)
    return n_affirmed.to_numpy() > _MAX_AFFIRMED_RATIO * n_uses


def _row_entries(matrix: sp.csr_matrix, row: int) -> tuple[np.ndarray, np.ndarray]:
    cells = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[cells], matrix.data[cells].copy()


def _dense_row(matrix: sp.csr_matrix, row: int) -> np.ndarray:
    return np.bincount(*_row_entries(matrix, row), matrix.shape[1])
