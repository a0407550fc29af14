"""Shortlisting a theme's phrases and keywords by their counts, without the encoder."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.hashing import digest_rows
from sktextsem._naming._grammar import has_tag, read_sections, tag_words
from sktextsem._naming._phrases import spell_phrase
from sktextsem._naming._sample import Sample
from sktextsem._naming._tokenizer import fold

# A word is incidental to a theme if its weight and its share of the documents are both
# below these. A phrase may not add such a word to another, as "love shirt" does.
_MIN_WEIGHT, _TYPICAL_SHARE = 0.3, 0.6


class Shortlist(NamedTuple):
    """The phrases that could name one theme. No two have the same stems."""

    columns: np.ndarray  # positions in `Phrases`
    weights: np.ndarray  # the sum of the weights of the stems
    usage: np.ndarray  # the share of the documents with the phrase, in any wording
    is_subject: np.ndarray


class Keyword(NamedTuple):
    """A single word that is distinctive of a theme."""

    word: str
    stem: int  # a hash
    share: float  # of the theme's documents that have it
    is_incidental: bool


def find_subjects(sample: Sample) -> np.ndarray:
    """Find the phrases that are listed as broad subjects, such as "politics"."""
    listed = digest_rows(read_sections("subjects.txt")["subjects"])
    return np.flatnonzero(np.isin(sample.texts.phrases["phrase_hashes"], listed))


def make_shortlist(
    sample: Sample, theme: int, size: int, subjects: np.ndarray
) -> Shortlist:
    """List the `size` best phrases of the theme at a position, and its `subjects`.

    Phrases are ranked by their weight, usage and completeness. Few texts mention their
    broad subject, so a subject is given the weight of the theme's best word.
    """
    phrases, stem_weights = sample.texts.phrases, _dense_row(sample.stem_weights, theme)
    columns, usage = _row_entries(sample.phrase_shares, theme)
    stems, completeness = sample.phrase_stems[columns], phrases["completeness"][columns]
    is_subject = np.isin(columns, subjects)
    weights = np.where(is_subject, stem_weights.max(initial=0), stems @ stem_weights)
    is_usable = ~(stems @ _is_incidental(sample, theme)) | (np.diff(stems.indptr) == 1)
    usable = np.flatnonzero(is_usable & (completeness > 0))

    scores = np.log((weights * np.sqrt(completeness * np.sqrt(usage)))[usable]).round(6)
    # Ties go by hash, so that the order of the texts does not matter.
    hashes = phrases["phrase_hashes"][columns[usable]]
    order = usable[np.lexsort((hashes, -scores, ~is_subject[usable]))]

    # Keep the best wording of each set of stems, with the usage of all its wordings.
    keys = (stems @ (sample.stem_hashes + np.uint64(1)))[order]
    _, first, set_of = np.unique(keys, return_index=True, return_inverse=True)
    first = np.sort(first)[: size + np.count_nonzero(is_subject[order[first]])]
    usage, best = np.bincount(set_of, usage[order])[set_of[first]], order[first]
    return Shortlist(columns[best], weights[best], usage, is_subject[best])


def list_keywords(sample: Sample, theme: int, n_words: int) -> list[Keyword]:
    """List the nouns, adjectives and participles among a theme's best stems."""
    phrases = sample.texts.phrases
    columns, usage = _row_entries(sample.phrase_shares, theme)
    is_word = sample.is_single_word[columns]
    columns, usage = columns[is_word], usage[is_word].round(6)
    stems = sample.phrase_stems[columns].indices
    weights = _dense_row(sample.stem_weights, theme)[stems].round(6)
    order = np.lexsort((phrases["phrase_hashes"][columns], -usage, -weights))
    best = order[np.sort(np.unique(stems[order], return_index=True)[1])[:n_words]]

    words = [spell_phrase(phrases, column) for column in columns[best]]
    tags = tag_words(list(map(fold, words)), phrases["languages"][0])
    hashes = sample.stem_hashes[stems[best]].tolist()
    is_incidental = _is_incidental(sample, theme)[stems[best]]
    keywords = map(Keyword, words, hashes, usage[best], is_incidental)
    return [word for word, is_kept in zip(keywords, has_tag(tags, "NAEG")) if is_kept]


def _is_incidental(sample: Sample, theme: int) -> np.ndarray:
    is_weak = _dense_row(sample.stem_weights, theme).round(6) < _MIN_WEIGHT
    return is_weak & (_dense_row(sample.stem_shares, theme).round(6) < _TYPICAL_SHARE)


def _row_entries(matrix: sp.csr_matrix, row: int) -> tuple[np.ndarray, np.ndarray]:
    cells = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[cells], matrix.data[cells]


def _dense_row(matrix: sp.csr_matrix, row: int) -> np.ndarray:
    return np.bincount(*_row_entries(matrix, row), matrix.shape[1])
