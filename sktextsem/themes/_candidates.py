"""How well each phrase would name a theme, by its words and by its meaning.

A score is a sum of logarithms: 0.1 is worth a tenth more weight in a phrase's words.
The constants were chosen by reading the names of Banking77's training part,
StackOverflow and AG News.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from sktextsem.themes._phrases import spell
from sktextsem.themes._runs import MAX_WORDS
from sktextsem.themes._sample import Sample

Encode = Callable[[list[str]], np.ndarray]
Vectors = dict[str, np.ndarray]

# The weight of a phrase's words is divided by a power of their number. A half would
# give the cosine with the theme's words: a theme's name says more, a parent's less.
SPECIFIC, BROAD = 0.35, 0.8
# The powers of the share of texts that hold the very phrase, and of its wholeness.
_USAGE, _WHOLENESS = 0.12, 0.5
# What it costs to have a function word, a fourth content word, or just a common noun.
_LINK_COST, _LENGTH_COST, _VAGUENESS_COST = 0.04, 0.25, 0.2
# The worth of the cosine with the theme's centre, and of that with the nearest other.
_MEANING, _RIVAL = 5.0, -1.5


class Candidate(NamedTuple):
    """A possible name. Two with the same `stems` would be taken for each other."""

    name: str
    stems: frozenset[int]
    score: float = 0.0
    phrase: int = -1  # its column, if it is one phrase
    form: float = 0.0  # the part of the score that is for being used, whole and plain


def shortlist(
    sample: Sample,
    codes: np.ndarray,
    weights: np.ndarray,
    breadth: float,
    n_listed: int,
) -> list[Candidate]:
    """List the best phrases in the texts of some themes, given the weights of stems."""
    phrases, counts = sample.phrases, sample.n_holding[codes]
    columns, cells = np.unique(counts.indices, return_inverse=True)
    is_usable = phrases["wholeness"][columns] > 0
    columns, n_uses = columns[is_usable], np.bincount(cells, counts.data)[is_usable]
    n_texts = sum(len(sample.rows[code]) for code in codes)
    stems, tokens = sample.stems[columns], phrases["tokens"][columns]
    n_stems, n_tokens = np.diff(stems.indptr), np.count_nonzero(tokens >= 0, axis=1)
    # One use says little: the theme's other texts might never have put it so.
    forms = _USAGE * np.log((n_uses - 0.8) / n_texts)
    forms += _WHOLENESS * np.log(phrases["wholeness"][columns])
    forms -= _LINK_COST * (n_tokens - n_stems) + _LENGTH_COST * (n_stems > 3)
    scores = forms + np.log(stems @ weights) - breadth * np.log(n_stems)
    if breadth == SPECIFIC:
        lone = np.flatnonzero(n_tokens == 1)
        words = [phrases["words"][i] for i in tokens[lone, 0]]
        scores[lone] -= _VAGUENESS_COST * np.array([w == w.lower() for w in words])

    candidates = []
    for i in np.lexsort((phrases["keys"][columns], -scores.round(6)))[:n_listed]:
        keys = sample.stem_keys[stems.indices[stems.indptr[i] : stems.indptr[i + 1]]]
        name, own = spell(phrases, columns[i]), frozenset(keys.tolist())
        candidates.append(Candidate(name, own, scores[i], columns[i], forms[i]))
    return candidates


def encode_candidates(lists: Iterable[list[Candidate]], encode: Encode) -> Vectors:
    """Give the direction of each name, from one call of the encoder."""
    names = sorted({candidate.name for listed in lists for candidate in listed})
    return dict(zip(names, normalize(encode(names)))) if names else {}


def cosines_of(
    listed: list[Candidate], vectors: Vectors, centres: np.ndarray
) -> np.ndarray:
    """Give the matrix of candidates by themes."""
    rows = [vectors[candidate.name] for candidate in listed]
    return np.reshape(rows, (len(listed), centres.shape[1])) @ centres.T


def with_meaning(
    listed: list[Candidate], cosines: np.ndarray, code: int
) -> list[Candidate]:
    """Reward the names that lie near their own theme, and far from every other."""
    rivals = np.delete(cosines, code, axis=1).max(axis=1, initial=0)
    meanings = _MEANING * cosines[:, code] + _RIVAL * rivals
    return [c._replace(score=c.score + m) for c, m in zip(listed, meanings.tolist())]


def both(first: Candidate, second: Candidate) -> Candidate | None:
    """Give the two as one name, unless that repeats a word or is too long."""
    name = f"{first.name}, {second.name}"
    if first.stems & second.stems or len(name.replace("-", " ").split()) > MAX_WORDS:
        return None
    return Candidate(name, first.stems | second.stems)
