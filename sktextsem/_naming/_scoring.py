"""Scoring the shortlisted phrases of each theme, alone and joined, as its name.

The score is a weighted sum, mostly of logarithms, of:

- *relevance*: the weights of the phrase's stems, which say how distinctive they are;
- *coverage*: the share of the theme's documents that the name is true of;
- *cohesion*: the share of the texts with its commonest stem that have the whole phrase;
- *completeness*: see `_phrases`;
- with an encoder, *similarity* to the theme's centroid, and *identification*: the
  probability of this theme, in a softmax over the name's cosines with all centroids.

A phrase can restate a short message ("transfer not arrived"), but can only give the
subject of an article, where a specific phrase is true by chance ("Chelsea over
striker"). So in longer texts coverage and cohesion count more, identification less,
and a phrase with a verb loses to one without.
"""

from collections.abc import Iterable
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from sktextsem._core.documents import Encode
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.hashing import digest_rows
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem._naming._grammar import has_verb, is_specific_noun, read_sections
from sktextsem._naming._opinions import has_opinion
from sktextsem._naming._phrases import (
    MAX_WORDS,
    Phrases,
    find_stems,
    is_last_resort,
    spell_phrase,
)
from sktextsem._naming._sample import LONG_TEXT, Sample
from sktextsem._naming._shortlist import Shortlist, make_shortlist


class _Weights(NamedTuple):
    relevance: float
    coverage: float  # multiplies that of the `Level`
    cohesion: float
    completeness: float


# docs/benchmarks/names.rst has the effect of each term. Without an encoder, coverage
# only counts words, as relevance does; at full weight, "Labour Party" became "party".
_WITH_ENCODER = _Weights(relevance=0.5, coverage=1, cohesion=0.27, completeness=0.5)
_WITHOUT_ENCODER = _Weights(
    relevance=1.5, coverage=0.15, cohesion=0.2, completeness=0.8
)
_SIMILARITY_WEIGHT = 4.0
# For long and for short texts. The second is divided by the square of `Sample.lengths`,
# and the larger of the two is used.
_IDENTIFICATION_WEIGHTS = 1.0, 10.0
# The temperature of the softmax in the identification term.
_TEMPERATURE = 0.1
# The weights of coverage and cohesion grow with this power of the texts' length.
_LENGTH_EXPONENT = 0.4
# The cost of a verb, which grows in the same way from 0 in short texts. It turns
# "introduce ID cards" into "ID cards", and leaves "card not working".
_VERB_PENALTY = 1.0
# A phrase is dropped if its cosine with the centroid is under this fraction of the best
# phrase's. That removes what texts share by convention: "see details", "lbs".
_MIN_SIMILARITY = 0.4
# A broad subject is a candidate if its cosine with the centroid is over this fraction
# of the best word's. A mention is not enough, as "media" or "trade" has other uses.
_MIN_SUBJECT_SIMILARITY = 0.6
# A phrase is not true of a text unless they are more similar than this quantile of a
# sample of texts from other themes.
_BACKGROUND_QUANTILE, _N_BACKGROUND = 0.9, 500
# With its paraphrases, a phrase covers at most this many times the documents that have
# its rarest word, for each language. Without a limit, "ctrl" was taken to be true of 29
# of 45 bug reports, of which 3 had the word.
_MAX_COVERAGE_RATIO = 3
# Two phrases are synonyms if their embeddings have at least this cosine. "fabric" and
# "material" have 0.76, and "size" and "medium" 0.66.
_SYNONYM_COSINE = 0.7

# Encoding this many phrases takes about 20 seconds. Shortlists shrink to stay below it.
_MAX_ENCODED, _MIN_SHORTLIST = 10_000, 3
# Names such as "tennis, rugby" are built from each of this many of the best phrases.
_N_STARTS = 3


class Level(NamedTuple):
    """The settings that differ between themes and parents."""

    shortlist_size: int
    coverage_weight: float
    subject_bonus: float  # for a broad subject, such as "politics"
    max_phrases: int  # in one name
    join_gain: float  # a further phrase must multiply the name's coverage by this
    credits_phrases: bool  # in full, with their paraphrases; see `_add_paraphrases`


class Candidate(NamedTuple):
    """A possible name."""

    name: str
    stems: frozenset[int]  # hashes; two names with the same stems count as duplicates
    score: float = 0.0
    coverage: float = 0.0
    word_share: float = 0.0  # the share of the documents that have its rarest word
    is_weak: bool = False  # a broad subject, or an incidental word; see `_shortlist`
    is_vague: bool = False  # a lone verb, adjective or general noun
    is_last_resort: bool = False  # such as a foreign word; see `_phrases._LAST_RESORT`
    vector: np.ndarray | None = None  # the unit embedding, if there is an encoder


class _Scored(NamedTuple):
    """The phrases of one theme, with all the terms of their scores except coverage."""

    candidates: list[Candidate]
    scores: np.ndarray
    covers: np.ndarray  # phrases by texts: from 0 to 1, how far it is true of that text
    can_cover: np.ndarray  # the same shape: false if the text lacks a proper noun
    max_coverage: np.ndarray


class _Subjects(NamedTuple):
    """The broad subjects of ``subjects.txt``, such as "politics"."""

    candidates: list[Candidate]
    mentions: sp.csr_matrix  # texts by subjects


class _Embeddings(NamedTuple):
    """The unit vectors that phrases are compared by."""

    subjects: _Subjects
    vectors: dict[str, np.ndarray]  # of the shortlisted phrases and the subjects
    centroids: np.ndarray  # of every theme
    features: np.ndarray  # of every text
    background: np.ndarray  # the rows of some texts from all the themes


def rank_names(
    sample: Sample, ids: Iterable[int], level: Level
) -> dict[int, list[Candidate]]:
    """List the possible names of each theme, best first. Some themes may be absent."""
    themes = {i: sample.positions[i] for i in ids if i in sample.positions}
    features, encode = sample.texts.features, sample.texts.encode
    size = level.shortlist_size
    if encode is not None:
        size = min(size, max(_MAX_ENCODED // max(len(themes), 1), _MIN_SHORTLIST))
    shortlists = {i: make_shortlist(sample, themes[i], size) for i in themes}
    shortlists = {i: listed for i, listed in shortlists.items() if len(listed.columns)}

    embeddings = None
    if shortlists and encode is not None and features is not None:
        embeddings = _embed(sample, shortlists.values(), features, encode)
    terms = _WITHOUT_ENCODER if embeddings is None else _WITH_ENCODER

    ranked = {}
    for i, shortlist in shortlists.items():
        theme = themes[i]
        length_factor = sample.lengths[theme] ** _LENGTH_EXPONENT
        scored = _score_by_words(sample, theme, shortlist, terms, length_factor)
        if embeddings is not None:
            scored = _add_subjects(
                sample, theme, scored, embeddings, level.subject_bonus
            )
            scored = _score_by_meaning(sample, theme, scored, embeddings)
            scored = _add_paraphrases(sample, theme, scored, embeddings, level)
        coverage_weight = level.coverage_weight * terms.coverage * length_factor
        ranked[i] = _score_and_join(
            scored,
            sample.weights[theme],
            level._replace(coverage_weight=coverage_weight),
        )
    return ranked


def are_synonyms(first: Candidate, second: Candidate) -> bool:
    """Check whether two phrases are synonyms. Without an encoder, this is false."""
    if first.vector is None or second.vector is None:
        return False
    return bool(first.vector @ second.vector >= _SYNONYM_COSINE)


def _list_subjects(phrases: Phrases) -> _Subjects:
    """List the broad subjects, which are English, if the names can be in English."""
    languages, names = phrases["languages"], read_sections("subjects.txt")["subjects"]
    if "english" not in (languages if len(languages) > 2 else languages[:1]):
        names = []
    stems = find_stems(phrases, names)
    forms = pd.Index(digest_rows([name + end for name in names for end in ("", "s")]))
    subject_of_phrase = forms.get_indexer(phrases["phrase_hashes"]) // 2
    is_subject = indicator_matrix(subject_of_phrase, len(names)).T.astype(bool)
    return _Subjects(
        [Candidate(*pair, is_weak=True) for pair in zip(names, stems)],
        phrases["occurrences"] @ is_subject,
    )


def _embed(
    sample: Sample,
    shortlists: Iterable[Shortlist],
    features: np.ndarray,
    encode: Encode,
) -> _Embeddings:
    subjects = _list_subjects(sample.texts.phrases)
    columns = np.unique(np.concatenate([listed.columns for listed in shortlists]))
    spelled = {spell_phrase(sample.texts.phrases, column) for column in columns}
    names = sorted(spelled | {subject.name for subject in subjects.candidates})
    vectors = dict(zip(names, normalize(encode(names))))
    means = [w @ features[rows] for rows, w in zip(sample.rows, sample.weights)]
    rows = np.concatenate(sample.rows)
    background = rows[evenly_spaced_rows(len(rows), _N_BACKGROUND)]
    return _Embeddings(subjects, vectors, normalize(means), features, background)


def _score_by_words(
    sample: Sample,
    theme: int,
    shortlist: Shortlist,
    terms: _Weights,
    length_factor: float,
) -> _Scored:
    """Score a theme's shortlist. A phrase is true of the texts that have its words."""
    phrases, stems = sample.texts.phrases, sample.phrase_stems[shortlist.columns]
    starts, languages = stems.indptr[:-1], phrases["languages"]
    # For each stem of each phrase, the texts that have it.
    has_stem = sample.text_stems[theme][:, stems.indices].toarray().T
    stem_shares = has_stem @ sample.weights[theme]
    commonest = np.maximum.reduceat(stem_shares, starts)
    rarest = np.minimum.reduceat(stem_shares, starts).round(6)
    cohesion = np.minimum(shortlist.usage / commonest, 1)

    scores = terms.relevance * np.log(shortlist.weights)
    scores += terms.cohesion * length_factor * np.log(cohesion)
    scores += terms.completeness * np.log(phrases["completeness"][shortlist.columns])
    hashes, candidates = sample.stem_hashes[stems.indices].tolist(), []
    for i, (start, stop) in enumerate(pairwise(stems.indptr)):
        name = spell_phrase(phrases, shortlist.columns[i])
        is_poor = is_last_resort(phrases, shortlist.columns[i])
        is_word = stop - start == 1
        if not is_word and has_verb(name, languages):
            scores[i] -= _VERB_PENALTY * (length_factor - 1)
        is_vague = is_word and not is_specific_noun(name, languages)
        if sample.lengths[theme] >= LONG_TEXT:
            # "love dress" is one remark among many, and "Chelsea" one club among many.
            is_proper = sample.is_proper_stem[stems.indices[start:stop]].all()
            is_poor |= has_opinion(name) or (is_proper and rarest[i] < 0.5)
        candidates.append(
            Candidate(
                name,
                frozenset(hashes[start:stop]),
                word_share=rarest[i],
                is_weak=shortlist.is_incidental[i],
                is_vague=is_vague,
                is_last_resort=is_poor and not is_vague,
            )
        )
    # A proper noun has no paraphrase: a text without "Arsenal" is not about it.
    is_common = ~sample.is_proper_stem[stems.indices, None]
    has_words = np.logical_and.reduceat(has_stem, starts)
    has_proper_nouns = np.logical_and.reduceat(has_stem | is_common, starts)
    max_coverage = _MAX_COVERAGE_RATIO * len(languages) * rarest
    return _Scored(candidates, scores, has_words, has_proper_nouns, max_coverage)


def _add_subjects(
    sample: Sample, theme: int, scored: _Scored, embeddings: _Embeddings, bonus: float
) -> _Scored:
    """Add the subjects that are near a theme, scored as if they were its best word.

    One of the theme's texts must mention the subject, unless the corpus has several
    languages.
    """

    def similarity(candidate: Candidate) -> float:
        vector = embeddings.vectors[candidate.name]
        return round(vector @ embeddings.centroids[theme], 5)

    words = [c for c in scored.candidates if len(c.stems) == 1] or scored.candidates
    floor = _MIN_SUBJECT_SIMILARITY * max(0, *map(similarity, words))
    subjects, phrases = embeddings.subjects, sample.texts.phrases
    has_word = subjects.mentions[sample.rows[theme]].toarray().T
    is_added = np.array([similarity(c) > floor for c in subjects.candidates], bool)
    is_added &= has_word.any(axis=1) | (len(phrases["languages"]) > 1)

    score = bonus + _WITH_ENCODER.relevance * np.log(sample.stem_weights[theme].max())
    return _Scored(
        [*scored.candidates, *compress(subjects.candidates, is_added)],
        np.r_[scored.scores, np.full(is_added.sum(), score)],
        np.r_[scored.covers, has_word[is_added]],
        np.r_[scored.can_cover, np.ones_like(has_word[is_added])],
        np.r_[scored.max_coverage, np.ones(is_added.sum())],
    )


def _score_by_meaning(
    sample: Sample, theme: int, scored: _Scored, embeddings: _Embeddings
) -> _Scored:
    """Add the terms that need the encoder, and drop the phrases far from the theme."""
    vectors = np.array([embeddings.vectors[c.name] for c in scored.candidates])
    cosines = vectors @ embeddings.centroids.T
    identification = log_softmax(cosines / _TEMPERATURE, axis=1)[:, theme]
    for_long, for_short = _IDENTIFICATION_WEIGHTS
    scores = scored.scores + _SIMILARITY_WEIGHT * cosines[:, theme]
    scores += max(for_long, for_short / sample.lengths[theme] ** 2) * identification

    similarity = cosines[:, theme].round(5)
    is_near = similarity >= min(_MIN_SIMILARITY * similarity.max(), similarity.max())
    candidates, *arrays = scored._replace(scores=scores)
    candidates = [c._replace(vector=v) for c, v in zip(candidates, vectors)]
    return _Scored(list(compress(candidates, is_near)), *(a[is_near] for a in arrays))


def _add_paraphrases(
    sample: Sample, theme: int, scored: _Scored, embeddings: _Embeddings, level: Level
) -> _Scored:
    """Count a phrase as true of the texts that say the same in other words.

    A long text that is about a word nearly always has it, so one that lacks it is only
    related: a third of all football reports mention a striker, and all are near the
    word. Such a text therefore counts for less, unless it may be in another language.
    A broad subject, which few texts mention, is always credited in full.
    """
    vectors = np.array([c.vector for c in scored.candidates])
    covers = _cover_by_meaning(
        sample, sample.rows[theme], scored.covers, vectors, embeddings
    )
    paraphrases = covers * scored.can_cover - scored.covers
    is_credited = [
        not c.word_share or (level.credits_phrases and len(c.stems) > 1)
        for c in scored.candidates
    ]
    n_languages, weights = len(sample.texts.phrases["languages"]), sample.weights[theme]
    length = sample.lengths[theme] if sample.opinions is None else 1  # of a passage
    credit = max(1 / length, 1 - 1 / n_languages)
    room = scored.max_coverage - scored.covers @ weights
    factors = room / (paraphrases @ weights + 1e-9)
    factors = np.clip(factors, 0, np.where(is_credited, 1, credit))
    covers = scored.covers + factors[:, None] * paraphrases
    # A word is true wherever a phrase with it is, or "college school" would beat it.
    for i in np.flatnonzero(np.logical_not(is_credited) & level.credits_phrases):
        word = scored.candidates[i].stems
        covers[i] = covers[
            [word <= c.stems and c.word_share > 0 for c in scored.candidates]
        ].max(axis=0)
    return scored._replace(covers=covers)


def _cover_by_meaning(
    sample: Sample,
    rows: np.ndarray,
    has_words: np.ndarray,
    vectors: np.ndarray,
    embeddings: _Embeddings,
) -> np.ndarray:
    """Estimate from 0 to 1 how far each phrase is true of each of a theme's `rows`.

    A text that has the phrase's words gets 1. Any other text is ranked among those by
    its cosine with the phrase: it gets 1 at or above their median, falling to 0 below
    their minimum. It also gets 0 if that cosine does not exceed `_BACKGROUND_QUANTILE`
    of the other themes' texts. That is the only test for a subject that no text
    mentions.
    """
    cosines = (vectors @ embeddings.features[rows].T).round(5)
    order = np.lexsort((~has_words, cosines))
    n_less_similar = np.empty(cosines.shape)
    counts = np.take_along_axis(has_words, order, axis=1).cumsum(axis=1)
    np.put_along_axis(n_less_similar, order, counts, axis=1)
    half = has_words.sum(axis=1, keepdims=True) / 2
    covers = np.where(n_less_similar >= half, 1, n_less_similar / np.maximum(half, 0.5))

    labels, background = sample.texts.labels, embeddings.background
    if len(others := background[labels[background] != labels[rows[0]]]):
        elsewhere = (vectors @ embeddings.features[others].T).round(5)
        floors = np.quantile(elsewhere, _BACKGROUND_QUANTILE, axis=1)
        covers *= cosines > floors[:, None]
    return np.maximum(covers, has_words)


def _score_and_join(
    scored: _Scored, weights: np.ndarray, level: Level
) -> list[Candidate]:
    """Add the term for coverage to the `scores`, and join phrases that are true of few.

    Phrases are added greedily while the score rises, and none may cover more documents
    than the one before. Their scores are averaged, each weighted by the share of the
    documents that it adds. A synonym adds its documents, but not its words: "cash
    withdrawal", and not "cash withdrawal, ATM withdrawal".
    """

    def add_coverage(
        scores: np.ndarray, shares: np.ndarray, n_added: int
    ) -> np.ndarray:
        shares = shares / level.join_gain**n_added
        # Scores are rounded, so that floating-point error does not decide a tie.
        return (scores + level.coverage_weight * np.log(shares + 1e-9)).round(4)

    phrases, scores, covers, *_ = scored
    own_shares = (covers @ weights).round(6)
    alone = add_coverage(scores, own_shares, 0)
    names = [
        p._replace(score=s, coverage=h) for p, s, h in zip(phrases, alone, own_shares)
    ]
    for first in np.argsort(-alone, kind="stable")[:_N_STARTS]:
        name, chosen, total = names[first], [first], scores[first] * own_shares[first]
        while len(chosen) < level.max_phrases and name.coverage * level.join_gain < 1:
            shares = (np.maximum(covers, covers[chosen].max(axis=0)) @ weights).round(6)
            totals = total + scores * (shares - name.coverage)
            joined = add_coverage(totals / (shares + 1e-9), shares, len(chosen))
            order = np.argsort(-joined, kind="stable")
            is_useful = joined > name.score
            is_useful &= shares > name.coverage * level.join_gain
            order = order[(is_useful & (own_shares <= own_shares[chosen[-1]]))[order]]
            other = next((i for i in order if _can_join(name, phrases[i])), None)
            if other is None:
                break
            if not any(are_synonyms(phrases[i], phrases[other]) for i in chosen):
                spelling = f"{name.name}, {phrases[other].name}"
                name = Candidate(spelling, name.stems | phrases[other].stems)
            name = name._replace(score=joined[other], coverage=shares[other])
            names.append(name)
            chosen, total = [*chosen, other], totals[other]
    return sorted(names, key=lambda name: -name.score)


def _can_join(first: Candidate, second: Candidate) -> bool:
    n_words = len(f"{first.name} {second.name}".replace("-", " ").split())
    is_nested = first.stems <= second.stems or second.stems <= first.stems
    is_poor = any(c.is_vague or c.is_last_resort for c in (first, second))
    return n_words <= MAX_WORDS and not (is_nested or is_poor)
