"""Choosing a name for each theme among the phrases that its texts hold."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from sktextsem.themes._phrases import Phrases, sample_rows, spell

Encode = Callable[[list[str]], np.ndarray]

# The share of a word in this many texts is known to within 4 points.
_ROWS_PER_THEME = 200
_SHORTLIST = 24
_MOST_ENCODED = 10_000
W = {"support": 0.25, "whole": 0.5, "sem": 6.0, "rival": 0.3, "power": 0.5, "link": 0.1}


class _Candidate(NamedTuple):
    name: str
    stems: frozenset[int]
    score: float


def name_themes(
    phrases: Phrases,
    labels: np.ndarray,
    ids: Iterable[int],
    *,
    features: np.ndarray | None = None,
    encode: Encode | None = None,
    taken: Collection[str] = (),
) -> dict[int, str]:
    """Give each of `ids` a name that no other has, and that is not `taken`.

    `labels` has the theme of every row of `phrases`, or -1; the themes that are not
    to be named are what the others are told from. `encode` turns strings into rows
    like those of `features`.
    """
    ids = [int(theme) for theme in ids]
    rows = np.flatnonzero((labels >= 0) & (np.diff(phrases["holds"].indptr) > 0))
    rows = rows[sample_rows(labels[rows], phrases["text_keys"][rows], _ROWS_PER_THEME)]
    themes, codes, sizes = np.unique(
        labels[rows], return_inverse=True, return_counts=True
    )
    code_of = {theme: code for code, theme in enumerate(themes.tolist())}
    named = [theme for theme in ids if theme in code_of]
    if not named:
        return _assign({theme: [] for theme in ids}, taken)
    members = sp.csr_matrix(
        (np.ones(len(rows), np.float32), (codes, np.arange(len(rows))))
    )
    holds = phrases["holds"][rows].astype(np.float32)
    stems = _stems_of(phrases)
    support = members @ holds
    shares = sp.csr_matrix(
        (members @ (holds @ stems).sign()).multiply(1 / sizes[:, None])
    )
    total = np.asarray(shares.sum(axis=0)).ravel()
    others = (total[shares.indices] - shares.data + 0.02) / len(themes)
    weights = shares.copy()
    weights.data = shares.data * np.log1p(shares.data / others)
    weights = normalize(weights)
    n_stems = np.maximum(stems.getnnz(axis=1), 1)
    n_links = (phrases["tokens"] >= 0).sum(axis=1) - n_stems

    n_listed = int(np.clip(_MOST_ENCODED // len(named), 4, _SHORTLIST))
    lists: dict[int, list[_Candidate]] = {theme: [] for theme in ids}
    for theme in named:
        code = code_of[theme]
        row = support[code]
        usable = phrases["wholeness"][row.indices] > 0
        columns, n_texts = row.indices[usable], row.data[usable]
        own = stems[columns]
        said = own @ weights[code].toarray().ravel() / n_stems[columns] ** W["power"]
        scores = (
            np.log(said)
            + W["support"] * np.log((n_texts - 0.9) / sizes[code])
            + W["whole"] * np.log(phrases["wholeness"][columns])
            - W["link"] * n_links[columns]
        )
        for i in np.lexsort((phrases["keys"][columns], -scores.round(6)))[:n_listed]:
            key = frozenset(own.indices[own.indptr[i] : own.indptr[i + 1]].tolist())
            lists[theme].append(_Candidate(spell(phrases, columns[i]), key, scores[i]))

    strings = sorted({c.name for candidates in lists.values() for c in candidates})
    if encode is not None and features is not None and strings:
        parts = np.split(rows, np.cumsum(sizes)[:-1])
        centres = normalize(np.array([features[part].mean(axis=0) for part in parts]))
        vectors = dict(zip(strings, normalize(encode(strings))))
        for theme in named:
            for i, candidate in enumerate(lists[theme]):
                cosines = centres @ vectors[candidate.name]
                own = cosines[code_of[theme]]
                cosines[code_of[theme]] = 0
                meaning = W["sem"] * (own - W["rival"] * cosines.max())
                lists[theme][i] = candidate._replace(score=candidate.score + meaning)
    return _assign(lists, taken)


def name_parents(
    phrases: Phrases,
    labels: np.ndarray,
    parent_of: Mapping[int, int],
    ids: Iterable[int],
    *,
    features: np.ndarray | None = None,
    encode: Encode | None = None,
    taken: Collection[str] = (),
) -> dict[int, str]:
    """Name the parents in `ids`, as `name_themes` does, so as to cover their themes."""
    themes, codes = np.unique(labels, return_inverse=True)
    parents = np.array([parent_of.get(theme, -1) for theme in themes.tolist()], int)
    return name_themes(
        phrases, parents[codes], ids, features=features, encode=encode, taken=taken
    )


def _stems_of(phrases: Phrases) -> sp.csr_matrix:
    """Give the matrix of phrases by the stems that they hold."""
    distinct, stem_of = np.unique(phrases["stems"], return_inverse=True)
    tokens = phrases["tokens"]
    rows, places = np.nonzero((tokens >= 0) & (phrases["stems"] > 0)[tokens])
    cells = np.ones(len(rows), np.float32), (rows, stem_of[tokens[rows, places]])
    return sp.csr_matrix(cells, shape=(len(tokens), len(distinct))).sign()


def _assign(
    lists: dict[int, list[_Candidate]], taken: Collection[str]
) -> dict[int, str]:
    used: set[object] = {name.casefold() for name in taken}
    names: dict[int, str] = {}
    pairs = [(c, theme) for theme, candidates in lists.items() for c in candidates]
    pairs.sort(key=lambda pair: (-round(pair[0].score, 4), pair[0].name))
    for candidate, theme in pairs:
        if theme not in names and used.isdisjoint(
            [candidate.name.casefold(), candidate.stems]
        ):
            names[theme] = candidate.name
            used |= {candidate.name.casefold(), candidate.stems}
    for theme, candidates in lists.items():
        if theme not in names:
            stem = candidates[0].name if candidates else "theme"
            numbered = (f"{stem} {n}" for n in count(2 if candidates else theme))
            names[theme] = next(n for n in numbered if n.casefold() not in used)
            used.add(names[theme].casefold())
    return {theme: names[theme] for theme in lists}
