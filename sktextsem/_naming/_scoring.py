"""Scoring the shortlisted phrases of each theme, alone and joined, as its name.

The score is a weighted sum, mostly of logarithms, of:

- *relevance*: the weights of the phrase's stems, which say how distinctive they are;
- *truth*: the share of the theme's documents that the name is true of;
- *cohesion*: of the texts with its commonest word, the share with the whole phrase;
- *completeness*: see `_phrases`;
- with an encoder, *similarity* to the theme's centroid, and *identification*: the
  probability that a reader of the name would pick this theme out of all of them.

A phrase can restate a short message ("transfer not arrived"), but can only give the
subject of an article, where a specific phrase is true by chance ("Chelsea over
striker"). So with longer texts, truth and cohesion count more and identification less.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem._naming._phrases import MAX_WORDS, spell_phrase
from sktextsem._naming._sample import Encode, Sample
from sktextsem._naming._shortlist import Shortlist, find_subjects, make_shortlist

# The weights of the terms. docs/benchmarks/names.rst has the effect of each.
_COHESION_WEIGHT = 0.27
_COMPLETENESS_WEIGHT = 0.5
_SIMILARITY_WEIGHT = 4.0
# With and without an encoder.
_RELEVANCE_WEIGHTS = 0.5, 1.5
# For long and for short texts.
_IDENTIFICATION_WEIGHTS = 1.0, 5.0
# The temperature of the softmax that turns cosines into the reader's probabilities.
_TEMPERATURE = 0.1
# A short text has this many distinct stems. The weights of truth and cohesion grow with
# this power of the ratio to it.
_SHORT_TEXT, _LENGTH_EXPONENT = 5, 0.4
# A phrase is not true of a text unless they are more similar than this quantile of a
# sample of texts from other themes.
_BACKGROUND_QUANTILE, _N_BACKGROUND = 0.9, 500

# Encoding this many phrases takes about 20 seconds. Shortlists shrink to stay below it.
_MAX_ENCODED, _MIN_SHORTLIST = 10_000, 3
# This many of the best phrases each start a joined name.
_N_STARTS = 3


class Level(NamedTuple):
    """The settings that differ between themes and parents."""

    shortlist_size: int
    truth_weight: float
    subject_bonus: float  # for a broad subject, such as "politics"
    max_phrases: int  # in one name
    join_gain: float  # a further phrase must multiply the name's share by this


class Candidate(NamedTuple):
    """A possible name."""

    name: str
    stems: frozenset[int]  # hashes; two names with the same stems count as duplicates
    score: float = 0.0
    share: float = 0.0  # of the theme's documents that it is true of


class _Embeddings(NamedTuple):
    """The unit vectors that the shortlisted phrases are compared by."""

    columns: np.ndarray  # the phrases' positions in `Phrases`, sorted
    vectors: np.ndarray  # of those phrases
    centroids: np.ndarray  # of every theme
    features: np.ndarray  # of every text
    background: np.ndarray  # the rows of some texts from all the themes


def rank_names(
    sample: Sample, ids: Iterable[int], level: Level
) -> dict[int, list[Candidate]]:
    """List the possible names of each theme, best first. Some themes may be absent."""
    themes = {i: sample.positions[i] for i in ids if i in sample.positions}
    features, encode = sample.texts.features, sample.texts.encode
    size, subjects = level.shortlist_size, np.zeros(0, int)
    if encode is not None:
        size = min(size, max(_MAX_ENCODED // max(len(themes), 1), _MIN_SHORTLIST))
        subjects = find_subjects(sample)
    shortlists = {i: make_shortlist(sample, themes[i], size, subjects) for i in themes}
    shortlists = {i: listed for i, listed in shortlists.items() if len(listed.columns)}
    embeddings = None
    if shortlists and encode is not None and features is not None:
        embeddings = _embed(sample, shortlists.values(), features, encode)
    return {
        i: _rank_theme(sample, themes[i], shortlist, embeddings, level)
        for i, shortlist in shortlists.items()
    }


def _embed(
    sample: Sample,
    shortlists: Iterable[Shortlist],
    features: np.ndarray,
    encode: Encode,
) -> _Embeddings:
    columns = np.unique(np.concatenate([listed.columns for listed in shortlists]))
    vectors = normalize(
        encode([spell_phrase(sample.texts.phrases, i) for i in columns])
    )
    means = [w @ features[rows] for rows, w in zip(sample.rows, sample.weights)]
    rows = np.concatenate(sample.rows)
    background = rows[evenly_spaced_rows(len(rows), _N_BACKGROUND)]
    return _Embeddings(columns, vectors, normalize(means), features, background)


def _rank_theme(
    sample: Sample,
    theme: int,
    shortlist: Shortlist,
    embeddings: _Embeddings | None,
    level: Level,
) -> list[Candidate]:
    """Score the shortlist of the theme at a position."""
    phrases, columns = sample.texts.phrases, shortlist.columns
    rows, weights = sample.rows[theme], sample.weights[theme]
    stems = sample.phrase_stems[columns]
    starts = stems.indptr[:-1]
    text_stems = sample.text_stems[theme]
    has_stem = text_stems[:, stems.indices].toarray().T  # each phrase's stems by texts
    truth = has_words = np.logical_and.reduceat(has_stem, starts)
    length = max(text_stems.nnz / len(rows) / _SHORT_TEXT, 1)
    strictness = length**_LENGTH_EXPONENT

    cohesion = shortlist.usage / np.maximum.reduceat(has_stem @ weights, starts)
    cohesion = np.where(np.diff(stems.indptr) > 1, np.minimum(cohesion, 1), 1)
    scores = _RELEVANCE_WEIGHTS[embeddings is None] * np.log(shortlist.weights)
    scores += _COHESION_WEIGHT * strictness * np.log(cohesion)
    scores += _COMPLETENESS_WEIGHT * np.log(phrases["completeness"][columns])
    scores += level.subject_bonus * shortlist.is_subject

    if embeddings is not None:
        vectors = embeddings.vectors[np.searchsorted(embeddings.columns, columns)]
        cosines = vectors @ embeddings.centroids.T
        identification = log_softmax(cosines / _TEMPERATURE, axis=1)[:, theme]
        for_long, for_short = _IDENTIFICATION_WEIGHTS
        scores += max(for_long, for_short / length) * identification
        scores += _SIMILARITY_WEIGHT * cosines[:, theme]
        # A proper noun has no paraphrase: a text without "Arsenal" is not about it.
        is_common = ~sample.is_proper_stem[stems.indices, None]
        truth = _true_by_meaning(sample, rows, has_words, vectors, embeddings)
        truth *= np.logical_and.reduceat(has_stem | is_common, starts)

    hashes = np.split(sample.stem_hashes[stems.indices], starts[1:])
    candidates = [
        Candidate(spell_phrase(phrases, column), frozenset(own.tolist()))
        for column, own in zip(columns, hashes)
    ]
    level = level._replace(truth_weight=level.truth_weight * strictness)
    return _score_and_join(candidates, scores, truth, weights, level)


def _true_by_meaning(
    sample: Sample,
    rows: np.ndarray,
    has_words: np.ndarray,
    vectors: np.ndarray,
    embeddings: _Embeddings,
) -> np.ndarray:
    """Estimate from 0 to 1 how far each phrase is true of each of a theme's `rows`.

    It is true of the texts that have its words, and those set the standard for the
    rest. It is wholly true of a text that is as similar to it as half of them are, and
    false of one that is less similar than all of them. It is also false of a text that
    is no more similar to it than many texts of other themes are.
    """
    cosines = (vectors @ embeddings.features[rows].T).round(5)
    order = np.lexsort((~has_words, cosines))
    n_less_similar = np.empty(cosines.shape)
    counts = np.take_along_axis(has_words, order, axis=1).cumsum(axis=1)
    np.put_along_axis(n_less_similar, order, counts, axis=1)
    truth = np.minimum(2 * n_less_similar / has_words.sum(axis=1, keepdims=True), 1)

    labels, background = sample.texts.labels, embeddings.background
    if len(others := background[labels[background] != labels[rows[0]]]):
        elsewhere = (vectors @ embeddings.features[others].T).round(5)
        truth *= cosines > np.quantile(elsewhere, _BACKGROUND_QUANTILE, axis=1)[:, None]
    return np.maximum(truth, has_words)


def _score_and_join(
    phrases: list[Candidate],
    scores: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    level: Level,
) -> list[Candidate]:
    """Add the term for truth to the `scores`, and join phrases that are true of few.

    Phrases are added greedily, each narrower than the last, while the score rises. Each
    counts in the score by the share of the documents that it adds.
    """

    def add_truth(scores: np.ndarray, shares: np.ndarray, n_added: int) -> np.ndarray:
        shares = shares / level.join_gain**n_added
        # Scores are rounded, so that floating-point error does not decide a tie.
        return (scores + level.truth_weight * np.log(shares)).round(4)

    own_shares = (truth @ weights).round(6)
    alone = add_truth(scores, own_shares, 0)
    names = [
        p._replace(score=s, share=h) for p, s, h in zip(phrases, alone, own_shares)
    ]
    for first in np.argsort(-alone, kind="stable")[:_N_STARTS]:
        name, chosen, total = names[first], [first], scores[first] * own_shares[first]
        while len(chosen) < level.max_phrases and name.share * level.join_gain < 1:
            shares = (np.maximum(truth, truth[chosen].max(axis=0)) @ weights).round(6)
            totals = total + scores * (shares - name.share)
            joined = add_truth(totals / shares, shares, len(chosen))
            order = np.argsort(-joined, kind="stable")
            is_useful = (joined > name.score) & (shares > name.share * level.join_gain)
            order = order[(is_useful & (own_shares <= own_shares[chosen[-1]]))[order]]
            other = next((i for i in order if _can_join(name, phrases[i])), None)
            if other is None:
                break
            spelling = f"{name.name}, {phrases[other].name}"
            stems = name.stems | phrases[other].stems
            name = Candidate(spelling, stems, joined[other], shares[other])
            names.append(name)
            chosen, total = [*chosen, other], totals[other]
    return sorted(names, key=lambda name: -name.score)


def _can_join(first: Candidate, second: Candidate) -> bool:
    n_words = len(f"{first.name} {second.name}".replace("-", " ").split())
    is_nested = first.stems <= second.stems or second.stems <= first.stems
    return not is_nested and n_words <= MAX_WORDS
