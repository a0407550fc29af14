"""A sample of each theme's texts, with the shares of its stems and phrases."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.documents import Encode
from sktextsem._core.groups import indicator_matrix
from sktextsem._naming._distinctive import distinctiveness
from sktextsem._naming._opinions import Opinions, find_opinions
from sktextsem._naming._phrases import Phrases, find_stems, sample_rows

#: A sample of this size estimates a word's share with a standard error under 4 points.
ROWS_PER_THEME = 200
# A message of one sentence has about this many distinct stems.
_SHORT_TEXT = 5
#: From this value of `Sample.lengths` on, a name gives the subject of the texts and
#: cannot restate them.
LONG_TEXT = 2
# The factor on the weight of a stem that is not among a model's words for the theme. A
# topic's texts also have other topics' words, which should not name it.
_UNLISTED_FACTOR = 0.25
# Keeps the weight of a stem positive, so that a theme with no distinctive word is still
# named by its most frequent ones.
_MIN_LOG_RATIO = 1e-3


class LabelledTexts(NamedTuple):
    """Everything that names are chosen from.

    Attributes
    ----------
    phrases : the result of `extract_phrases`.
    labels : the theme of each text in `phrases`, or -1.
    weights : the number of documents that each text stands for; by default one.
    features, encode : the embedding of each text, and a function that embeds strings
        in the same space. Without both, phrases are judged by their words alone.
    words : the words that a model lists for each theme. Its name will favour them.
    tones : the tone of each text, from complaint to praise, on any scale. If given, the
        themes are subjects, and are named without opinions: "food", not "great food".
    """

    phrases: Phrases
    labels: np.ndarray
    weights: np.ndarray | None = None
    features: np.ndarray | None = None
    encode: Encode | None = None
    words: Mapping[int, Sequence[str]] | None = None
    tones: np.ndarray | None = None


class Sample(NamedTuple):
    """Up to `ROWS_PER_THEME` texts of each theme. A theme with no text is absent."""

    texts: LabelledTexts
    positions: dict[int, int]  # for each theme's id, its position in the fields below
    # For each theme.
    rows: list[np.ndarray]  # the sampled texts
    weights: list[np.ndarray]  # their weights, which add up to 1
    text_stems: list[sp.csr_matrix]  # which stems each of them has
    sizes: np.ndarray  # the number of documents
    lengths: np.ndarray  # mean stems per text, divided by `_SHORT_TEXT`; at least 1
    phrase_shares: sp.csr_matrix  # the share of the documents that have each phrase
    stem_shares: sp.csr_matrix  # the same for each stem
    stem_weights: sp.csr_matrix  # how distinctive each stem is
    # For each phrase.
    phrase_stems: sp.csr_matrix  # which stems it has
    # For each stem.
    stem_hashes: np.ndarray
    is_proper_stem: np.ndarray
    # Only if the texts have tones.
    opinions: Opinions | None


def sample_themes(texts: LabelledTexts, as_subjects: bool = False) -> Sample:
    """Sample the texts of each theme, and count their stems and phrases.

    With `as_subjects`, short texts count as long ones; see `LONG_TEXT`. So do texts
    with tones, as their themes are subjects.
    """
    phrases, labels = texts.phrases, texts.labels
    hashes = phrases["text_hashes"]
    all_weights = np.ones(len(labels)) if texts.weights is None else texts.weights
    rows = np.flatnonzero((labels >= 0) & (hashes != 0))
    chosen, weights = sample_rows(
        labels[rows], hashes[rows], all_weights[rows], ROWS_PER_THEME
    )
    rows = rows[chosen]
    ids, positions = np.unique(labels[rows], return_inverse=True)
    sizes = np.bincount(positions, weights)
    weights = weights / sizes[positions]

    members = indicator_matrix(positions, weights=weights)
    stem_hashes, phrase_stems = index_stems(phrases)
    occurrences = phrases["occurrences"][rows]
    text_stems = occurrences @ phrase_stems
    stem_shares = (members @ text_stems).sorted_indices()
    bounds = np.searchsorted(positions, range(len(ids) + 1))  # rows are sorted by theme
    opinions = None
    if texts.tones is not None:
        tones = texts.tones[rows].astype(float)
        opinions = find_opinions(phrases, stem_hashes, text_stems, positions, tones)
    sample = Sample(
        texts=texts,
        positions={theme: position for position, theme in enumerate(ids.tolist())},
        rows=[rows[start:stop] for start, stop in pairwise(bounds)],
        weights=[weights[start:stop] for start, stop in pairwise(bounds)],
        text_stems=[text_stems[start:stop] for start, stop in pairwise(bounds)],
        sizes=sizes,
        lengths=np.maximum(
            members @ text_stems.getnnz(axis=1) / _SHORT_TEXT,
            LONG_TEXT if as_subjects or opinions is not None else 1,
        ),
        phrase_shares=members @ occurrences,
        stem_shares=stem_shares,
        stem_weights=_weigh_stems(stem_shares, np.bincount(positions)),
        phrase_stems=phrase_stems,
        stem_hashes=stem_hashes,
        is_proper_stem=_find_proper_stems(phrases, stem_hashes),
        opinions=opinions,
    )
    if texts.words:
        _favor_words(sample, texts.words)
    return sample


def index_stems(phrases: Phrases) -> tuple[np.ndarray, sp.csr_matrix]:
    """Return the hashes of the distinct stems, and the matrix of phrases by stems.

    Function words are left out, unless a phrase has no other words.
    """
    hashes, stem_of_word = np.unique(phrases["word_stems"], return_inverse=True)
    words = phrases["phrase_words"]
    is_content = (words >= 0) & phrases["is_content_word"][words]
    is_kept = np.where(is_content.any(axis=1)[:, None], is_content, words >= 0)
    cells = np.nonzero(is_kept)[0], stem_of_word[words[is_kept]]
    shape = len(words), len(hashes)
    return hashes, sp.csr_matrix((np.ones(len(cells[0]), bool), cells), shape=shape)


def _find_proper_stems(phrases: Phrases, stem_hashes: np.ndarray) -> np.ndarray:
    """Mark the stems of proper nouns: those of no lower-case one-word phrase."""
    if "german" in phrases["languages"]:  # it capitalises every noun
        return np.zeros(len(stem_hashes), bool)
    words = phrases["phrase_words"]
    single = words[(words[:, 1:] < 0).all(axis=1), 0]
    is_capitalized = np.array(
        [word.lstrip("-")[0].isupper() for word in phrases["words"]], bool
    )
    common = phrases["word_stems"][single[~is_capitalized[single]]]
    return ~np.isin(stem_hashes, common)


def _weigh_stems(shares: sp.csr_matrix, n_texts: np.ndarray) -> sp.csr_matrix:
    """Compute the `distinctiveness` of each stem in each theme."""
    if not shares.nnz:
        return shares
    n_inside = n_texts.repeat(np.diff(shares.indptr))
    inside = shares.data * n_inside
    outside = np.bincount(shares.indices, inside)[shares.indices] - inside
    weights = shares.copy()
    weights.data = np.maximum(
        distinctiveness(inside, n_inside, outside, n_texts.sum() - n_inside),
        _MIN_LOG_RATIO * shares.data,
    )
    return weights


def _favor_words(sample: Sample, words: Mapping[int, Sequence[str]]) -> None:
    """Lower the weights of the stems that are not among a theme's `words`, in place."""
    weights = sample.stem_weights
    lists = ["\n".join(words.get(theme, ())) for theme in sample.positions]
    for position, stems in enumerate(find_stems(sample.texts.phrases, lists)):
        if stems:
            cells = slice(*weights.indptr[position : position + 2])
            hashes = sample.stem_hashes[weights.indices[cells]]
            is_listed = np.isin(hashes, np.fromiter(stems, np.uint64))
            weights.data[cells] *= np.where(is_listed, 1, _UNLISTED_FACTOR)
