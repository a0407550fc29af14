"""The tone scale of a passage model, and its theme of overall opinions.

An overall opinion, or verdict, is a passage such as "Never again". They are gathered in
one theme, which `topic_impact` leaves out. A model of whole texts has none of this.
"""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from sktextsem._core.groups import indicator_matrix
from sktextsem._core.warnings import capture_warnings
from sktextsem.cluster import Clustering, GraphSettings
from sktextsem.text import (
    Examples,
    ToneScale,
    has_topic,
    remove_axes,
    scale_from_corpus,
    score_polarity,
)
from sktextsem.themes._corpus import Corpus, count_fitted_terms
from sktextsem.themes._sizes import move_clusters

# A theme is an overall opinion if its centre is this similar to the examples of such
# opinions. In reviews, themes such as "returning it" and "recommend" have 0.42 to 0.65,
# and no subject has over 0.35.
_VERDICT_SIMILARITY = 0.4
# A theme is a subject, however similar, if one topic word occurs in this share of its
# rows.
_TOPIC_SHARE = 1 / 3


@dataclass(frozen=True)
class OpinionModel:
    """The fitted opinion state. For a model of whole texts, the arrays are empty.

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
    """Return the empty `OpinionModel`."""
    return OpinionModel(ToneScale(np.zeros(0), 0.0), np.zeros((0, 0)), np.zeros(0, int))


def fit_opinion_model(
    examples: Examples,
    items: list[str],
    texts: list[str],
    corpus: Corpus,
    vectorizer: BaseEstimator,
) -> OpinionModel:
    """Learn from the examples, and from the corpus, whose rows have these `texts`."""
    rows, documents = corpus.documents.passage_rows, corpus.documents.passage_documents
    tone = scale_from_corpus(
        examples,
        corpus.full_embeddings(),
        score_polarity(texts),
        rows[rows >= 0],
        documents[rows >= 0],
    )
    verdicts = remove_axes(examples.verdicts, corpus.removed_axes)[0]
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

    Nothing changes if the number of clusters was given. No parent is added if
    `n_parents` was given.
    """
    found = find_overall_opinions(clustering.labels, corpus, opinions)
    if not (len(found) and isinstance(settings.n_clusters, str)):
        return clustering
    parents = clustering.parents.copy()
    if isinstance(settings.n_parents, str):
        parents[found[0]] = parents.max() + 1
    targets = np.arange(len(parents))
    targets[found] = found[0]
    return move_clusters(replace(clustering, parents=parents), targets, corpus)
