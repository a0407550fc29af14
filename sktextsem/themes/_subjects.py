"""The stages of a fit that only a model of passages needs.

Its themes are subjects, whatever is said about them, and their sizes count documents.
For a model of whole texts, each function here changes nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from sktextsem._core.groups import indicator_matrix, map_labels
from sktextsem.cluster import Clustering, GraphSettings
from sktextsem.text import Examples, ToneScale, has_topic, scale_from_corpus
from sktextsem.themes._corpus import Corpus

#: Multiplies the Markov time of each unit. Passages are short, so each wording of a
#: subject has its own community: reviews of restaurants have 190, and 70 at this time.
MARKOV_TIME_FACTORS = {"text": 1.0, "passage": 1.5}


# A theme is an overall opinion if its centre has this cosine with the examples of such
# opinions, after centring. In reviews of restaurants and clothes, such themes have 0.55
# to 0.75, and all others at most 0.42.
_VERDICT_COSINE = 0.5
# A theme is about something if this share of its rows has one word that could say what.
_TOPIC_SHARE = 1 / 3


@dataclass(frozen=True)
class OpinionModel:
    """What a model of passages knows of opinions. One of whole texts has empty arrays.

    Attributes
    ----------
    tone : scores the encoder's output from complaint to praise.
    verdict : the embedding of an overall opinion, in the space of the corpus's.
    """

    tone: ToneScale
    verdict: np.ndarray


def fit_opinion_model(examples: Examples | None, corpus: Corpus) -> OpinionModel:
    """Learn from the examples, if there are any, and from the corpus."""
    if examples is None:
        return OpinionModel(ToneScale(np.zeros(0), 0.0), np.zeros(0))
    rows, documents = corpus.documents.passage_rows, corpus.documents.passage_documents
    tone = scale_from_corpus(
        examples, corpus.encoder_output(), rows[rows >= 0], documents[rows >= 0]
    )
    axes = corpus.opinion_axes
    verdict = examples.verdict - axes @ examples.verdict @ axes
    return OpinionModel(tone, verdict)


def find_overall_opinions(
    labels: np.ndarray, corpus: Corpus, verdict: np.ndarray
) -> np.ndarray:
    """List the labels whose rows are verdicts on no subject, like "Never again"."""
    if not verdict.any() or labels.max() < 0:
        return np.zeros(0, int)
    members = normalize(indicator_matrix(labels), "l1")
    mean = corpus.embeddings.mean(axis=0)
    centers = members.astype(np.float32) @ corpus.embeddings - mean
    cosines = cosine_similarity(centers, [verdict - mean]).ravel()
    found = np.flatnonzero((cosines > _VERDICT_COSINE) & (members.getnnz(axis=1) > 0))
    is_common = (members[found] @ (corpus.counts > 0)).toarray() >= _TOPIC_SHARE
    has_subject = [any(map(has_topic, corpus.vocabulary[row])) for row in is_common]
    return found[~np.array(has_subject, bool)]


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

    # A row that moves takes the vote weight of its new cluster.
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
