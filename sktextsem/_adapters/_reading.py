"""Running a fitted model on documents to build its `Themes` record."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sktextsem._adapters._assignment import assign_labels
from sktextsem._adapters._base import Adapter, Parents, WordWeights
from sktextsem._adapters._families import get_adapter
from sktextsem._adapters._given_names import GivenNames, check_names
from sktextsem._adapters._record import LEVELS, Themes
from sktextsem._adapters._steps import find_labeller
from sktextsem._core.columns import pandas_index
from sktextsem._core.documents import is_blank
from sktextsem._core.parameters import check_option
from sktextsem._core.pipelines import FeatureNames, check_input, extract_documents
from sktextsem._naming import distinctive_words


def read_themes(
    model: BaseEstimator,
    X: Any,
    *,
    n_words: int = 10,
    feature_names: FeatureNames = None,
    names: GivenNames = None,
    level: str = "theme",
    needs_vocabulary: bool = True,
    min_texts: int = 1,
) -> Themes:
    """Run a fitted estimator, Pipeline or search on X, once.

    Parameters
    ----------
    model : the fitted estimator, Pipeline or search.
    X : its input.
    n_words : the number of words to list for each theme. With 0, no words are computed.
    feature_names : the vocabulary, if the model has none.
    names : the user's names for the themes at `level`. They override the model's.
    level : "theme" or "parent".
    needs_vocabulary : whether to raise an error for a topic model without a
        vocabulary. Otherwise its themes get no words.
    min_texts : if a model other than a topic model has no vocabulary, its words are
        taken from the documents, and must occur in at least this many distinct texts.
    """
    check_option("level", level, LEVELS)
    adapter = get_adapter(find_labeller(model))
    parents = adapter.require_parents() if level == "parent" else adapter.parents()
    index = pandas_index(X)
    X = check_input(adapter.step.first, X)
    documents = extract_documents(adapter.step.first, X)
    blank = None if documents is None else np.array(list(map(is_blank, documents)))

    themes = adapter.assign_documents(X, blank)
    levels = [replace(themes, documents=documents, index=index, names=adapter.names())]
    if parents is not None:
        levels.append(_assign_parents(levels[0], parents))

    levels = [replace(themes, words=[[] for _ in themes.ids]) for themes in levels]
    if n_words:
        if adapter.is_topic_model and needs_vocabulary:
            adapter.require_vocabulary(feature_names)
        levels = _add_words(adapter, X, levels, n_words, feature_names, min_texts)

    themes = levels[LEVELS.index(level)]
    if level == "theme" and parents is not None:
        positions = parents.locate(themes.ids)
        themes = replace(themes, parents=levels[1], parent_positions=positions)
    given = check_names(names, themes.ids.tolist(), themes.names)
    return replace(themes, names=themes.names | given)


def _assign_parents(themes: Themes, parents: Parents) -> Themes:
    """Assign each document to the parent of its theme."""
    # Append -1 to each lookup array, so that index -1 (no theme, or no parent) maps to
    # -1.
    parent_positions = np.append(parents.locate(themes.ids), -1)
    labels = np.append(parents.ids, -1)[parent_positions[themes.theme_positions]]
    assigned = assign_labels(
        themes.model,
        parents.ids,
        labels,
        themes.features,
        themes.is_blank,
        themes.metric,
    )
    passages = themes.own_passages
    if passages is not None:
        positions = parent_positions[passages.theme_positions]
        passages = replace(passages, theme_positions=positions)
    return replace(
        assigned,
        documents=themes.documents,
        index=themes.index,
        names=parents.names,
        own_passages=passages,
        is_multilabel=themes.is_multilabel,
    )


def _add_words(
    adapter: Adapter,
    X: Any,
    levels: list[Themes],
    n_words: int,
    feature_names: FeatureNames,
    min_texts: int,
) -> list[Themes]:
    """Add top words to each level, from the model's weights or else the documents."""
    weights = adapter.find_word_weights(feature_names)
    if weights is not None and weights.vocabulary is not None:
        parents = adapter.parents()
        tables = [weights] + ([weights.sum_by_parent(parents)] if parents else [])
        return [
            replace(themes, words=_top_words(adapter, table, themes.ids, n_words))
            for themes, table in zip(levels, tables)
        ]
    if adapter.is_topic_model:
        return levels
    counted = adapter.count_words(X, levels[0].documents, feature_names, min_texts)
    if counted is None:
        return levels
    return [
        replace(
            themes,
            words=distinctive_words(
                *counted, themes.theme_positions, range(len(themes.ids)), n_words
            ),
        )
        for themes in levels
    ]


def _top_words(
    adapter: Adapter, weights: WordWeights, ids: np.ndarray, n_words: int
) -> list[list[str]]:
    """List the top words of each of `ids`. An id without weights gets none."""
    assert weights.vocabulary is not None
    columns = dict(
        zip(weights.ids.tolist(), adapter.top_word_columns(weights, n_words))
    )
    return [weights.vocabulary[columns.get(id_, [])].tolist() for id_ in ids.tolist()]
