"""Generating names for the themes of models that have none, for tables and pages."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, combinations, count

import numpy as np

from sktextsem._adapters._record import Themes
from sktextsem._core.hashing import digest_rows
from sktextsem._core.sampling import stratified_rows
from sktextsem._naming import (
    MAX_WORDS,
    ROWS_PER_THEME,
    LabelledTexts,
    UsedNames,
    extract_phrases,
    name_hierarchy,
)
from sktextsem.text import group_by_stem

#: The number of words for each theme that `with_default_names` should be given.
N_NAMING_WORDS = 10
# A name that is made of top words has at most this many.
_MAX_JOINED_WORDS = 3
# A topic is named from at least this many texts, even if it is the largest in fewer.
_MIN_TEXTS_PER_TOPIC = 20


def with_default_names(themes: Themes) -> Themes:
    """Return the record with a generated name for each theme and parent that lacks one.

    The name is a phrase from the theme's texts or, failing that, its top words. A theme
    without words in the record stays unnamed.
    """
    parents = themes.parents
    if not _unnamed(themes) and (parents is None or not _unnamed(parents)):
        return themes
    names, parent_names = _name_from_texts(themes)
    if parents is not None:
        parents = _add_names(parents, parent_names)
    return replace(_add_names(themes, names), parents=parents)


def _unnamed(themes: Themes) -> set[int]:
    """Return the positions of the themes that have words but no name."""
    pairs = enumerate(zip(themes.ids.tolist(), themes.words))
    return {i for i, (id_, words) in pairs if words and id_ not in themes.names}


def _names_by_position(themes: Themes) -> dict[int, str]:
    pairs = enumerate(themes.ids.tolist())
    return {i: themes.names[id_] for i, id_ in pairs if id_ in themes.names}


def _name_from_texts(themes: Themes) -> tuple[dict[int, str], dict[int, str]]:
    """Name the unnamed themes and parents by phrases. Return all names by position."""
    if themes.documents is None:
        return {}, {}
    rows, positions = _sample_texts(themes, digest_rows(themes.documents))
    phrases = extract_phrases([themes.documents[row] for row in rows], positions)
    with_phrases = set(positions[np.diff(phrases["occurrences"].indptr) > 0].tolist())
    parent_of, parent_ids, parent_names = {}, set(), {}
    if themes.parents is not None and themes.parent_positions is not None:
        parent_of = dict(enumerate(themes.parent_positions.tolist()))
        parent_ids = {parent_of[i] for i in with_phrases} & _unnamed(themes.parents)
        parent_names = _names_by_position(themes.parents)
    return name_hierarchy(
        LabelledTexts(phrases, positions, words=dict(enumerate(themes.words))),
        parent_of,
        sorted(with_phrases & _unnamed(themes)),
        sorted(parent_ids),
        _names_by_position(themes),
        parent_names,
    )


def _sample_texts(themes: Themes, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Choose the texts to name each theme from. Return their rows and their themes.

    Texts are ordered by their `hashes`, so the choice does not depend on row order.
    """
    positions = themes.theme_positions
    rows = np.flatnonzero(positions >= 0)
    if themes.memberships is None:
        rows = rows[stratified_rows(positions[rows], hashes[rows], ROWS_PER_THEME)]
        return rows, positions[rows]
    # Many topics dominate few texts or none, so take the texts with the highest shares.
    rows = rows[np.argsort(hashes[rows], kind="stable")]
    minimum = min(_MIN_TEXTS_PER_TOPIC, max(len(rows) // len(themes.ids), 1))
    sizes = np.clip(themes.sizes, minimum, ROWS_PER_THEME)
    best = [
        rows[np.argsort(-shares[rows].round(9), kind="stable")[:size]]
        for shares, size in zip(themes.memberships.T, sizes)
    ]
    return np.concatenate(best), np.repeat(np.arange(len(best)), list(map(len, best)))


def _add_names(themes: Themes, names: dict[int, str]) -> Themes:
    """Add `names`, keyed by position, and name the other themes by their top words."""
    rest = sorted(_unnamed(themes) - names.keys(), key=(-themes.sizes).__getitem__)
    taken = [*themes.names.values(), *names.values()]
    joined = _join_words([themes.words[position] for position in rest], taken)
    ids = themes.ids.tolist()
    added = {ids[i]: name for i, name in sorted([*names.items(), *zip(rest, joined)])}
    return replace(themes, names=added | themes.names)


def _join_words(word_lists: list[list[str]], taken: Collection[str]) -> Iterator[str]:
    """Yield a name such as "tea, milk, cup" for each list of words.

    No name is in `taken`, and no two have the same set of stems.
    """
    vocabulary = sorted({str(word) for words in word_lists for word in words})
    groups, group_stems = group_by_stem(vocabulary, np.ones(len(vocabulary)))
    stems = {word: group_stems[group] for word, group in zip(vocabulary, groups)}
    used = UsedNames(taken)
    for words in word_lists:
        candidates = _candidate_names(words, stems)
        yield next(name for name, own in candidates if used.claim(name, own))


def _candidate_names(
    words: list[str], stems: dict[str, frozenset[str]]
) -> Iterator[tuple[str, frozenset[str]]]:
    """Yield names with their stems, best first: joined words, then numbered ones."""
    distinct: list[str] = []
    for word in map(str, words[:N_NAMING_WORDS]):
        if not any(stems[word] & stems[other] for other in distinct):
            distinct.append(word)
    sizes = range(min(_MAX_JOINED_WORDS, len(distinct)), 0, -1)
    for choice in chain.from_iterable(combinations(distinct, size) for size in sizes):
        if len(choice) == 1 or len(" ".join(choice).split()) <= MAX_WORDS:
            yield ", ".join(choice), frozenset[str]().union(*(stems[w] for w in choice))
    for number in count(2):
        yield f"{distinct[0]} {number}", frozenset()
