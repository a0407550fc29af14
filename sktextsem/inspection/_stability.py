"""The stability of each theme when its model is refitted with other seeds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import check_random_state, get_tags

from sktextsem._adapters import (
    LEVELS,
    Adapter,
    Step,
    WordWeights,
    find_model,
    get_adapter,
    read_themes,
)
from sktextsem._core.documents import check_documents, is_blank, is_documents
from sktextsem._core.meta import fit_labels
from sktextsem._core.parameters import Seed, check_integer, check_option, draw_seed
from sktextsem._core.pipelines import FeatureNames
from sktextsem._core.progress import progress
from sktextsem.inspection._matching import (
    MAX_JENSEN_SHANNON,
    Members,
    Partition,
    find_members,
    pair_by_documents,
    pair_by_words,
)

_SUBSAMPLE_FRACTION = 0.9


def topic_stability(
    model: BaseEstimator,
    X: Any,
    *,
    n_seeds: int = 5,
    n_words: int = 10,
    feature_names: FeatureNames = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: bool = False,
    level: str = "theme",
) -> pd.DataFrame:
    """Refit a model with other seeds, and measure how well each theme recurs.

    Each refit's themes are paired with the model's by :func:`match_topics`. A theme
    that does not recur is due to chance: do not report it as a finding.

    A topic model, a decomposition or k-means is compared by its words. Any other
    clusterer is compared by its documents, and each refit also leaves out a random
    tenth of them, since many clusterers give one result whatever the seed.

    Parameters
    ----------
    model : fitted estimator, Pipeline or search
        A topic model, a decomposition or a clusterer. Only that step is cloned and
        refitted. The texts are encoded once for all refits.
    X : documents, or a matrix
        The training data of `model`.
    n_seeds : int, default=5
        The number of refits.
    n_words : int, default=10
        The number of top words to show and to compare.
    feature_names : array-like of str, default=None
        The vocabulary, if the model has no vectorizer before it.
    n_jobs : int, default=None
        The number of refits at a time, through joblib; -1 is one for each core.
    random_state : int, RandomState or None, default=None
        Fixes the seeds.
    verbose : bool, default=False
        Show a progress bar.
    level : {"theme", "parent"}, default="theme"
        The level to check, for a model with two levels.

    Returns
    -------
    DataFrame
        A row for each theme, indexed by its id:

        - ``distance`` and ``max_distance``: the mean and the maximum, over the refits,
          of the distance to the theme's match;
        - ``overlap``: the mean share of its top words, or of its documents, that the
          match has;
        - ``words``, if there is a vocabulary or X is text;
        - ``name``, if the model has names.

        If a refit with fewer themes leaves a theme unmatched, it counts as the largest
        possible distance and an overlap of 0.

    Examples
    --------
    >>> from sktextsem import CollapsedGibbsLDA
    >>> from sktextsem.datasets import make_topic_corpus
    >>> from sktextsem.inspection import topic_stability
    >>> counts = make_topic_corpus(60, 100, 3, random_state=0).data
    >>> model = CollapsedGibbsLDA(3, max_iter=200, random_state=0).fit(counts)
    >>> stability = topic_stability(model, counts, n_seeds=2, random_state=0)
    >>> bool(stability["overlap"].min() > 0.8)
    True
    """
    check_integer("n_seeds", n_seeds)
    check_integer("n_words", n_words)
    check_option("level", level, LEVELS)
    adapter, rng = get_adapter(find_model(model)), check_random_state(random_state)
    X = list(X) if isinstance(X, Iterator) else X
    seeds = [draw_seed(rng) for _ in range(n_seeds)]
    score = partial(_score_refits, seeds=seeds, n_jobs=n_jobs, verbose=verbose)
    if level == "theme" and _is_compared_by_words(adapter):
        own = adapter.require_word_weights(feature_names, needs_vocabulary=False)
        template, data = _prepare_refit(adapter.step, X)
        refit = partial(_refit_words, template, data, adapter, own, n_words)
        table = score(
            refit, own.ids, MAX_JENSEN_SHANNON if own.is_non_negative else 1.0
        )
        if own.vocabulary is not None:
            top = adapter.top_word_columns(own, n_words)
            table["words"] = [own.vocabulary[columns].tolist() for columns in top]
        return table

    clusterer = _find_clusterer(adapter.step)
    themes = read_themes(
        model, X, n_words=n_words, feature_names=feature_names, level=level
    )
    passages = None if themes.own_passages is None else themes.passages.list_texts()
    template, data = _prepare_refit(clusterer, X, passages)
    members, rows = find_members(themes), themes.nonblank_rows
    refit = partial(
        _refit_documents, template, data, members, rows, level, themes.is_multilabel
    )
    table = score(refit, themes.ids, 1.0)
    if any(themes.words):
        table["words"] = themes.words
    if themes.names:
        table["name"] = table.index.map(themes.names)
    return table


def _is_compared_by_words(adapter: Adapter) -> bool:
    family = adapter.step.family
    return family in ("topics", "components") or (
        family == "clusters"
        and "random_state" in adapter.model.get_params()
        and adapter.find_word_weights() is not None
    )


def _find_clusterer(step: Step) -> Step:
    """Return the step that finds the themes: for an explainer, its clusterer."""
    family = step.family
    if family == "explainer" and step.model.clusterer_ is not None:
        inner = find_model(step.model.clusterer_)
        return inner._replace(before=[*step.before, *inner.before])
    if family in ("explainer", "classes", "codes", None):
        raise ValueError(
            "topic_stability needs a model that finds its own themes: a topic model, a "
            f"decomposition or a clusterer; got {type(step.model).__name__}."
        )
    return step


def _prepare_refit(
    step: Step, X: Any, passages: list[str] | None = None
) -> tuple[BaseEstimator, Any]:
    """Return an unfitted copy of the step's model, and the data to fit it on.

    `passages` are the texts that the model encodes, if it cleans or splits its input.
    """
    template, data = clone(step.model), step.model_input(X)
    # A refit must not touch the model's checkpoint file, or call a namer, which may be
    # a paid service.
    disabled = {"checkpoint", "namer"} & template.get_params().keys()
    template.set_params(**dict.fromkeys(disabled))
    if is_documents(data):
        data = check_documents(data)
        if getattr(step.model, "encoder_", None) is not None:
            encoder = _PrecomputedEncoder().precompute(
                step.model.encoder_, passages or data
            )
            template.set_params(encoder=encoder)
    return template, data


class _PrecomputedEncoder(TransformerMixin, BaseEstimator):
    """An encoder that looks up precomputed features, and keeps them when cloned.

    Texts that were not precomputed go to the real encoder. These are the candidate
    names of a refit, and the few texts that it cleans differently.
    """

    def precompute(
        self, encoder: BaseEstimator, texts: list[str]
    ) -> "_PrecomputedEncoder":
        """Encode the distinct texts with a fitted encoder."""
        distinct = [text for text in dict.fromkeys(texts) if not is_blank(text)]
        self.rows_ = {text: row for row, text in enumerate(distinct)}
        self.encoder_, self.features_ = encoder, encoder.transform(distinct)
        return self

    def fit(self, X: list[str], y: None = None) -> "_PrecomputedEncoder":
        return self

    def transform(self, X: list[str]) -> np.ndarray | sp.csr_matrix:
        rows = np.array([self.rows_.get(text, -1) for text in X], np.intp)
        known, new = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        features = _take_rows(self.features_, rows[known])
        if not len(new):
            return features
        stack = sp.vstack if sp.issparse(features) else np.vstack
        features = stack([features, self.encoder_.transform(_take_rows(X, new))])
        return _take_rows(features, np.argsort(np.r_[known, new]))

    def __sklearn_clone__(self) -> "_PrecomputedEncoder":
        return self


def _clone_reseeded(template: BaseEstimator, seed: int) -> BaseEstimator:
    """Clone a model, and overwrite every ``random_state`` in it, nested ones too."""
    names = [name for name in template.get_params() if name.endswith("random_state")]
    return clone(template).set_params(**dict.fromkeys(names, seed))


def _refit_words(
    template: BaseEstimator,
    data: Any,
    adapter: Adapter,
    own: WordWeights,
    n_words: int,
    seed: int,
) -> pd.DataFrame:
    """Refit with `seed`, and pair the new themes with `own` by their words."""
    refit = get_adapter(
        adapter.step._replace(model=_clone_reseeded(template, seed).fit(data))
    )
    weights = refit.require_word_weights(needs_vocabulary=False)._replace(
        vocabulary=None
    )
    return pair_by_words(own, weights, (adapter, refit), n_words)


def _refit_documents(
    template: BaseEstimator,
    data: Any,
    own: Members,
    rows: np.ndarray,
    level: str,
    is_multilabel: bool,
    seed: int,
) -> pd.DataFrame:
    """Refit on a subsample of `rows`, and pair the themes by document overlap."""
    shuffled = np.random.default_rng(seed).permutation(rows)
    rows = np.sort(shuffled[: int(np.ceil(_SUBSAMPLE_FRACTION * len(rows)))])
    data = _take_rows(data, rows)
    is_square = getattr(template, "metric", None) == "precomputed"
    if is_square or get_tags(template).input_tags.pairwise:
        data = _take_rows(data.T, rows).T
    refit = _clone_reseeded(template, seed)
    labels = np.asarray(fit_labels(refit, data))
    if is_multilabel:  # the labels have only each document's main theme
        found = find_members(read_themes(refit, data, n_words=0, level=level))
    else:
        adapter = get_adapter(Step(refit, [], []))
        found = Partition(*adapter.encode_labels(labels, level)).to_members()
    return pair_by_documents(own._replace(matrix=own.matrix[:, rows]), found)


def _take_rows(data: Any, rows: np.ndarray) -> Any:
    if isinstance(data, list):
        return [data[row] for row in rows]
    return data.tocsr()[rows] if sp.issparse(data) else np.asarray(data)[rows]


def _score_refits(
    refit: Callable[[int], pd.DataFrame],
    ids: np.ndarray,
    max_distance: float,
    *,
    seeds: list[int],
    n_jobs: int | None,
    verbose: bool,
) -> pd.DataFrame:
    """Average each theme's distances and overlaps over the refits."""
    pairings = Parallel(n_jobs, return_as="generator")(map(delayed(refit), seeds))
    matches = []
    with progress("Refitting", len(seeds), verbose, unit="fit") as bar:
        for pairs in pairings:
            matches.append(pairs.set_index("theme").reindex(ids))
            bar.update()
    unpaired = {"distance": max_distance, "overlap": 0.0}
    scores = pd.concat(matches)[list(unpaired)].fillna(unpaired)
    by_theme = scores.groupby("theme", sort=False)
    table = by_theme.mean()
    table.insert(1, "max_distance", by_theme["distance"].max())
    return table
