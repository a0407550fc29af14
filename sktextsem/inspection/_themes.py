"""What any model of themes says of each document, in one form for tables and views."""

import warnings
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import eigh
from sklearn.base import is_classifier
from sklearn.preprocessing import KernelCenterer, normalize
from sklearn.utils.extmath import row_norms

from sktextsem._core.digests import digest_cells
from sktextsem._core.documents import check_documents, is_blank, is_documents
from sktextsem._core.matrices import check_matrix
from sktextsem._core.pipelines import Found, find_model, is_clustering
from sktextsem._core.weights import (
    has_words,
    is_explainer,
    is_topic_model,
    normalize_rows,
)
from sktextsem.inspection._contrast import contrasting_words, count_words
from sktextsem.inspection._words import ranked_words


class Themes(NamedTuple):
    """A model's themes, and each document's place among them.

    Attributes
    ----------
    model : the step that was read.
    ids : each theme's id, without -1.
    columns : each document's theme, as a position in `ids`; -1 for blanks and noise.
    strength : from 0 to 1: a document's share of its topic, or the share of its
        cluster that lies at least as far from the centre. 0 without a theme.
    features : dense or CSR rows to project, which `metric` compares.
    memberships : rows that sum to one, for a topic model.
    counts : what a topic model was given.
    documents : X, if it was text.
    words : a list for each theme.
    """

    model: Any
    ids: np.ndarray
    columns: np.ndarray
    strength: np.ndarray
    features: Any
    metric: str = "euclidean"
    memberships: np.ndarray | None = None
    counts: sp.csr_matrix | None = None
    documents: list[str] | None = None
    words: Sequence[list[str]] = ()

    @property
    def labels(self) -> np.ndarray:
        """Give each document's theme by its id, or -1."""
        return self.ids_and_none[self.columns]

    @property
    def ids_and_none(self) -> np.ndarray:
        """Give `ids`, followed by -1, or by the next number down that is no class."""
        dtype = self.ids.dtype if self.ids.dtype.kind in "if" else object
        none = next(n for n in count(-1, -1) if n not in self.ids.tolist())
        return np.append(self.ids.astype(dtype), np.array([none], dtype))


def read_themes(
    model: Any, X: Any, *, n_words: int = 10, feature_names: Any = None
) -> Themes:
    """Run a fitted estimator, Pipeline or search on X. `n_words=0` seeks no words."""
    found = _find_theme_model(model)
    X = found.accept(X)
    documents = _documents_in(found, X)
    is_empty = None if documents is None else np.array(list(map(is_blank, documents)))
    themes = _place(found, X, is_empty)._replace(documents=documents)
    if not n_words:
        return themes
    weighs_words = is_topic_model(found.model) or has_words(found, feature_names)
    if not weighs_words or found.model is not find_model(model).model:
        vocabulary = found.find_vocabulary(feature_names)
        if vocabulary is None:
            counts, vocabulary = count_words(documents)
        else:
            counts = found.word_reader().carry(X)
        words = contrasting_words(
            counts, vocabulary, themes.columns, len(themes.ids), n_words
        )
        return themes._replace(words=words)
    ids, words, _ = ranked_words(model, n_words, feature_names=feature_names)
    by_id = dict(zip(ids, words))
    return themes._replace(words=[by_id.get(theme, []) for theme in themes.ids])


def _documents_in(found: Found, X: Any) -> list[str] | None:
    if found.takes_tokens(X):
        return [" ".join(map(str, tokens)) for tokens in X]
    if len(getattr(X, "columns", ())) < 2 or not found.before:
        return check_documents(X) if is_documents(X) else None
    # A ColumnTransformer gives text to a step by one column's name, not by a list.
    parts = getattr(found.first, "transformers_", ())
    columns = [X[c] for _, step, c in parts if isinstance(c, str) and step != "drop"]
    texts = [check_documents(column) for column in columns if is_documents(column)]
    return list(map(" ".join, zip(*texts))) or None


def _find_theme_model(model: Any) -> Found:
    """Find the model; principal components give way to the classes made from them."""
    found = find_model(model)
    if found.after and is_classifier(found.after[-1]):
        *between, classifier = found.after
        if not is_topic_model(found.model):
            return Found(classifier, [*found.before, found.model, *between], [])
    return found


def _place(found: Found, X: Any, is_empty: np.ndarray | None) -> Themes:
    """Place each document. Those that `is_empty` marks get no theme."""
    model = found.model
    reader = found.word_reader()
    X = reader.carry(X)
    if is_topic_model(reader.model) or sp.issparse(X):
        has_no_words = row_norms(check_matrix(None, X, reset=True)) == 0
        is_empty = has_no_words if is_empty is None else is_empty | has_no_words
    X = Found(model, found.before[len(reader.before) :], []).carry(X)
    if is_explainer(model):
        return _place_explained(model, X, is_empty)
    if is_topic_model(model):
        return _place_in_topics(model, X, is_empty)
    if is_clustering(model) or is_classifier(model):
        encodes = hasattr(model, "features_")
        features = model.transform(X) if encodes else X
        features = check_matrix(None, features, reset=True)
        return _place_in_groups(model, _labels(model, X, features), features, is_empty)
    if hasattr(model, "components_"):
        return _place_on_components(model, X, is_empty)
    raise ValueError(
        f"{type(model).__name__} finds no themes. Pass a topic model, a decomposition, "
        "a clusterer, a classifier or a TCREExplainer."
    )


def _place_in_topics(model: Any, X: Any, is_empty: np.ndarray | None) -> Themes:
    counts = sp.csr_matrix(check_matrix(None, X, reset=True))
    shares = np.array(model.transform(X), dtype=float)
    has_no_topic = ~shares.any(axis=1)
    shares[has_no_topic] = 1.0
    shares = normalize_rows(shares)
    columns = _without(np.where(has_no_topic, -1, shares.argmax(axis=1)), is_empty)
    strength = np.where(columns >= 0, shares.max(axis=1), 0.0)
    ids = np.arange(shares.shape[1])
    return Themes(
        model, ids, columns, strength, shares, "jensenshannon", shares, counts
    )


def _place_on_components(model: Any, X: Any, is_empty: np.ndarray | None) -> Themes:
    """Give each document to the component on which it scores highest."""
    scores = np.asarray(model.transform(X), dtype=float)
    columns = _without(scores.argmax(axis=1), is_empty)
    strength = _ranks_within(columns, scores.max(axis=1))
    return Themes(model, np.arange(scores.shape[1]), columns, strength, scores)


def _place_explained(model: Any, X: Any, is_empty: np.ndarray | None) -> Themes:
    """Place documents by an explainer's clusterer, its labels, or else its words."""
    words = X if model.vectorizer_ is None else model.vectorizer_.transform(X)
    counts = sp.csr_matrix(check_matrix(None, words, reset=True))
    is_training = digest_cells(counts) == model._digest
    if model.clusterer_ is not None:
        try:
            return _place(find_model(model.clusterer_), X, is_empty)
        except _NewDocumentsError:
            # Another library's clusterer was fitted without the blank documents.
            if not is_training:
                warnings.warn(
                    "The explainer's clusterer cannot predict, and these are not the "
                    "documents of its fit. Their words place them, and none is noise.",
                    stacklevel=2,
                )
    labels = model.labels_
    if not is_training:
        labels = model.classes_[model.decision_function(X).argmax(axis=1)]
    return _place_in_groups(model, labels, normalize(counts.sign()), is_empty)


def _place_in_groups(
    model: Any, labels: np.ndarray, features: Any, is_empty: np.ndarray | None
) -> Themes:
    if hasattr(model, "classes_"):
        ids = np.asarray(model.classes_)
    else:
        known = np.union1d(labels, getattr(model, "labels_", labels))
        ids = np.arange(max(known[-1] + 1, len(getattr(model, "cluster_centers_", ()))))
    columns = pd.Index(ids).get_indexer(labels)
    if is_empty is not None and not hasattr(model, "classes_"):
        _warn_of_blank_clusters(model, columns, is_empty)
    columns = _without(columns, is_empty)
    metric = getattr(model, "metric", None)
    if metric == "cosine":
        features = normalize(features)
    elif metric == "precomputed":
        features = _coordinates(features)
    strength = _ranks_within(columns, _closeness(features, columns, len(ids)))
    metric = "jensenshannon" if metric == "jensenshannon" else "euclidean"
    return Themes(model, ids, columns, strength, features, metric)


def _warn_of_blank_clusters(model: Any, columns: Any, is_empty: np.ndarray) -> None:
    shares = pd.Series(is_empty).groupby(columns).mean().drop(-1, errors="ignore")
    if (shares > 0.5).any():
        warnings.warn(
            f"{type(model).__name__} spent cluster {shares.idxmax()} on blank "
            "documents, which are counted under -1 here. Drop them before fitting, or "
            "put the steps in a DeepFeatureClusterer, which leaves them out.",
            stacklevel=2,
        )


def _coordinates(distances: Any) -> np.ndarray:
    """Give points that lie about so far apart, by classical scaling."""
    n_rows = distances.shape[0]
    if sp.issparse(distances) or distances.shape[1] != n_rows:
        raise ValueError(
            "Under metric='precomputed', X must be the dense, square matrix of "
            "distances that the model was fitted on."
        )
    gram = KernelCenterer().fit_transform(-0.5 * distances**2)
    values, axes = eigh(gram, subset_by_index=(max(n_rows - 50, 0), n_rows - 1))
    return (axes * np.sqrt(np.maximum(values, 0)))[:, ::-1]


class _NewDocumentsError(ValueError):
    """Documents that a clusterer without ``predict`` was not fitted on."""


def _labels(model: Any, X: Any, features: Any) -> np.ndarray:
    if hasattr(model, "predict"):
        return np.asarray(model.predict(X))
    is_same = len(model.labels_) == features.shape[0]
    if is_same and isinstance(getattr(model, "features_", None), np.ndarray):
        is_same = np.allclose(model.features_, features, atol=1e-4)
    if not is_same:
        raise _NewDocumentsError(
            f"This {type(model).__name__} cannot predict, so X must be the "
            f"{len(model.labels_):,} documents that it was fitted on, in their order."
        )
    return np.asarray(model.labels_)


def _without(columns: np.ndarray, is_empty: np.ndarray | None) -> np.ndarray:
    return columns if is_empty is None else np.where(is_empty, -1, columns)


def _closeness(features: Any, columns: np.ndarray, n_themes: int) -> np.ndarray:
    """Give minus each row's squared distance from the mean of its theme."""
    if sp.issparse(features):
        features = normalize(features)  # or the shortest texts would be the closest
    closeness = np.zeros(len(columns))
    for column, rows in pd.Series(columns).groupby(columns).indices.items():
        if column >= 0:
            members = features[rows]
            centre = np.asarray(members.mean(axis=0)).ravel()
            if sp.issparse(members):
                closeness[rows] = members @ centre
            else:
                closeness[rows] = -row_norms(members - centre, squared=True)
    return closeness


def _ranks_within(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Give the share of each row's theme whose value is no higher than its own."""
    ranks = pd.Series(values).groupby(columns).rank(method="max", pct=True)
    return np.where(columns >= 0, ranks, 0.0)
