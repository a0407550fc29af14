"""Naming the themes and parents of a state: by phrases, or by the user's `namer`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sktextsem._core.documents import Encode
from sktextsem._core.warnings import warn
from sktextsem._naming import (
    LabelledTexts,
    is_reserved,
    name_hierarchy,
    name_key,
    name_overall_opinions,
)
from sktextsem.themes._state import Level, ThemeState

Namer = Callable[[list[str], list[str]], str]

_N_EXAMPLES = 10


def name_by_phrases(state: ThemeState, encode: Encode | None = None) -> ThemeState:
    """Name each theme and parent that has no name with a phrase from its texts.

    With `encode`, the candidate phrases are ranked by their meaning too.
    """
    corpus = state.corpus
    tones = None
    if corpus.rules.unit == "passage":
        tones = state.opinions.tone.score(corpus.full_embeddings())
    texts = LabelledTexts(
        state.phrases,
        state.row_labels(),
        corpus.count_copies(),
        corpus.embeddings,
        encode,
        tones=tones,
    )
    overall = [i for i in state.find_overall_opinions() if i in state.parent_of]
    themes, parents = name_hierarchy(
        texts,
        state.parent_of,
        state.theme_ids,
        state.parent_ids,
        name_overall_opinions(overall, state.themes.names),
        state.parents.names,
    )
    return replace(
        state,
        themes=replace(state.themes, names=themes),
        parents=replace(state.parents, names=parents),
    )


def name_by_namer(
    state: ThemeState, namer: Namer, texts: list[str], *, before: ThemeState
) -> ThemeState:
    """Ask the user's namer to replace the names that `state` has and `before` lacks.

    `texts` are those of the last rows of the corpus. Where the namer fails, the name
    stays as it is.
    """
    theme_ids = sorted(state.themes.names.keys() - before.themes.names.keys())
    parent_ids = sorted(state.parents.names.keys() - before.parents.names.keys())
    themes, theme_errors = _ask_namer(namer, state, "theme", theme_ids, texts)
    parents, parent_errors = _ask_namer(namer, state, "parent", parent_ids, texts)
    if errors := theme_errors + parent_errors:
        warn(
            f"namer failed for {len(errors):,} of {len(theme_ids + parent_ids):,} "
            f"themes and parents, first with {errors[0]!r:.200}. Those are named by a "
            "phrase from their texts; use rename to change that."
        )
    return replace(
        state,
        themes=_with_given_names(state.themes, themes),
        parents=_with_given_names(state.parents, parents),
    )


def _ask_namer(
    namer: Namer, state: ThemeState, level: str, ids: list[int], texts: list[str]
) -> tuple[dict[int, str], list[Exception]]:
    """Call the namer with the words and most typical texts of each of `ids`."""
    names, errors = {}, []
    start = state.corpus.n_rows - len(texts)
    labels = state.row_labels(level)[start:]
    for id_, words in zip(ids, state.top_words(level, ids)):
        rows = np.flatnonzero(labels == id_)
        if not len(rows):  # it has only earlier rows, whose texts were not stored
            continue
        embeddings = state.corpus.embeddings[start + rows]
        typical = np.argsort(-embeddings @ embeddings.sum(axis=0))[:_N_EXAMPLES]
        try:
            name = namer(words, [texts[row] for row in rows[typical]])
            if not (isinstance(name, str) and name.strip()):
                raise TypeError(f"namer must return a name; got {name!r:.40}.")
            names[id_] = name.strip()
        except Exception as error:  # a failed call must not lose the whole fit
            errors.append(error)
    return names, errors


def _with_given_names(level: Level, given: dict[int, str]) -> Level:
    """Apply the namer's names. One that is already in use gets our phrase appended."""
    names = {i: name for i, name in level.names.items() if i not in given}
    for i, name in given.items():
        is_taken = is_reserved(name) or name_key(name) in map(name_key, names.values())
        names[i] = f"{name} ({level.names[i]})" if is_taken else name
    return replace(level, names=names, given=sorted({*level.given, *given}))
