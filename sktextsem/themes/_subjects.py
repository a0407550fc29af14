"""The stages of a fit that only a model of passages needs.

Its themes are subjects, whatever is said about them, and their sizes count documents.
Verdicts on no subject, such as "Never again", are gathered in one theme. For a model of
whole texts, these stages change nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from sktextsem._core.groups import indicator_matrix, map_labels
from sktextsem._core.warnings import capture_warnings
from sktextsem.cluster import Clustering, GraphSettings
from sktextsem.text import (
    Examples,
    ToneScale,
    has_topic,
    remove_axes,
    scale_from_corpus,
)
from sktextsem.themes._corpus import Corpus, count_fitted_terms

#: Multiplies the Markov time. Passages are short, so each wording of a subject has its
#: own community. Reviews of restaurants have 190, and about 80 at this time.
MARKOV_TIME_FACTOR = 1.4

# A theme is an overall opinion if its centre is this similar to the examples of such
# opinions. In reviews, themes such as "returning it" and "recommend" have 0.42 to 0.65,
# and no subject has over 0.35.
_VERDICT_SIMILARITY = 0.4
# But it is a subject if this share of its rows has one word that could name one.
_TOPIC_SHARE = 1 / 3


@dataclass(frozen=True)
class OpinionModel:
    """What a model of passages knows of opinions. One of whole texts has empty arrays.

    Attributes
    ----------
    tone : scores the encoder's output from complaint to praise.
    verdicts : examples of overall opinions, embedded as the corpus's rows are.
    verdict_terms : the columns of the corpus's counts that such opinions may have: the
        words of those examples, and those for the item that is reviewed.
    """

    tone: ToneScale
    verdicts: np.ndarray
    verdict_terms: np.ndarray


def no_opinion_model() -> OpinionModel:
    """Return that of a model of whole texts."""
    return OpinionModel(ToneScale(np.zeros(0), 0.0), np.zeros((0, 0)), np.zeros(0, int))


def fit_opinion_model(
    examples: Examples, items: list[str], corpus: Corpus, vectorizer: BaseEstimator
) -> OpinionModel:
    """Learn from the examples, and from the corpus."""
    rows, documents = corpus.documents.passage_rows, corpus.documents.passage_documents
    tone = scale_from_corpus(
        examples, corpus.encoder_output(), rows[rows >= 0], documents[rows >= 0]
    )
    verdicts = remove_axes(examples.verdicts, corpus.ignored_axes)[0]
    with capture_warnings():  # they would be about the examples, not the user's texts
        counts = count_fitted_terms(corpus, vectorizer, examples.verdict_texts + items)
    return OpinionModel(tone, verdicts.astype(np.float32), np.unique(counts.indices))


def find_overall_opinions(
    labels: np.ndarray, corpus: Corpus, opinions: OpinionModel
) -> np.ndarray:
    """List the labels whose rows are verdicts on no subject, like "Never again".

    A label's similarity with the examples is the mean of two centred cosines: with the
    nearest example, and with their mean.
    """
    if not opinions.verdicts.any() or labels.max() < 0:
        return np.zeros(0, int)
    members = normalize(indicator_matrix(labels), "l1")
    mean = corpus.embeddings.mean(axis=0)
    centers = normalize(members.astype(np.float32) @ corpus.embeddings - mean)
    verdicts = normalize(opinions.verdicts[opinions.verdicts.any(axis=1)] - mean)
    to_mean = cosine_similarity(centers, [verdicts.mean(axis=0)]).ravel()
    similarity = ((centers @ verdicts.T).max(axis=1) + to_mean) / 2
    found = np.flatnonzero(
        (similarity > _VERDICT_SIMILARITY) & (members.getnnz(axis=1) > 0)
    )

    is_common = (members[found] @ (corpus.counts > 0)).toarray() >= _TOPIC_SHARE
    is_common[:, opinions.verdict_terms] = False
    has_subject = [any(map(has_topic, corpus.vocabulary[row])) for row in is_common]
    return found[~np.array(has_subject, bool)]


def merge_overall_opinions(
    clustering: Clustering,
    corpus: Corpus,
    opinions: OpinionModel,
    settings: GraphSettings,
) -> Clustering:
    """Make one cluster of the overall opinions, under a parent of its own.

    Numbers of clusters or of parents that were given are kept.
    """
    found = find_overall_opinions(clustering.labels, corpus, opinions)
    if not (len(found) and isinstance(settings.n_clusters, str)):
        return clustering
    parents = clustering.parents.copy()
    if isinstance(settings.n_parents, str):
        parents[found[0]] = parents.max() + 1
    targets = np.arange(len(parents))
    targets[found] = found[0]
    return _move_clusters(replace(clustering, parents=parents), targets, corpus)


def size_by_documents(
    clustering: Clustering, corpus: Corpus, settings: GraphSettings
) -> Clustering:
    """Apply `min_size` to the clusters' numbers of documents, and renumber by those.

    The rows of a cluster that is too small get -1 or, if noise is not allowed, join the
    cluster with the nearest centre. The largest cluster is always kept.
    """
    if corpus.rules.unit == "text":
        return clustering
    labels, n_clusters = clustering.labels, len(clustering.parents)
    targets = np.arange(n_clusters)
    if isinstance(settings.n_clusters, str):
        sizes = corpus.documents.count_documents(labels, n_clusters)
        kept = np.flatnonzero(sizes >= min(settings.min_size, sizes.max()))
        centers = indicator_matrix(labels) @ corpus.embeddings
        nearest = kept[cosine_similarity(centers, centers[kept]).argmax(axis=1)]
        others = -1 if settings.allow_noise else nearest
        targets = np.where(np.isin(targets, kept), targets, others)

    return _move_clusters(clustering, targets, corpus)


def _move_clusters(
    clustering: Clustering, targets: np.ndarray, corpus: Corpus
) -> Clustering:
    """Move each cluster's rows to its target or to -1, and renumber by documents."""
    # A row that moves takes the vote weight of its new cluster.
    labels = clustering.labels
    indexed = labels[clustering.indexed_rows]
    weights = pd.Series(clustering.vote_weights).groupby(indexed).first()
    weights = weights.reindex(map_labels(indexed, targets), fill_value=1)
    labels = map_labels(labels, targets)
    order = _order_by_documents(labels, corpus)
    labels, parents = order.get_indexer(labels), clustering.parents[order]
    parent_order = _order_by_documents(map_labels(labels, parents), corpus)
    return replace(
        clustering,
        labels=labels,
        parents=parent_order.get_indexer(parents),
        vote_weights=weights.to_numpy(np.float32),
    )


def _order_by_documents(labels: np.ndarray, corpus: Corpus) -> pd.Index:
    """List the rows' labels, from that with the most documents down."""
    sizes = corpus.documents.count_documents(labels, labels.max() + 1)
    return pd.Index(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)])
