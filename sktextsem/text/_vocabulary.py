"""Summing the counts of terms over a corpus, and selecting the vocabulary."""

from collections import Counter
from numbers import Integral
from typing import NamedTuple

import numpy as np

from sktextsem.text._counting import Counts, Terms, terms_from_strings
from sktextsem.text._hash_tables import find_examples
from sktextsem.text._languages import join_language_samples


class Totals(NamedTuple):
    """Counts summed over all documents."""

    n_documents: int
    terms: Terms
    occurrences: np.ndarray  # the total count of each term
    stems: np.ndarray  # the id of each term's stem
    documents: np.ndarray | None  # the number of documents with each stem


def sum_counts(counts: Counts, *, with_documents: bool) -> Totals:
    """Sum counts over the documents.

    Document frequencies take longer to count, so they are computed only if
    `with_documents` is set.
    """
    stems = counts.terms.group_by_stem()
    documents = counts.count_documents(stems) if with_documents else None
    return Totals(
        counts.n_documents, counts.terms, counts.occurrences, stems, documents
    )


class PartitionTotals(NamedTuple):
    """The totals of one Dask partition, keyed by strings so that they can be added."""

    n_documents: int
    occurrences: Counter[tuple[str, str]]  # by (spelling, stem)
    documents: Counter[str]  # by stem
    sample: list[str]  # some documents, for detecting their languages

    @classmethod
    def from_counts(cls, counts: Counts, sample: list[str]) -> "PartitionTotals":
        """Sum a partition's counts over its documents."""
        groups, stems = counts.terms.group_by_stem(), counts.terms.stems()
        terms = zip(counts.terms.spellings(), stems)
        return cls(
            counts.n_documents,
            Counter(dict(zip(terms, counts.occurrences.tolist()))),
            Counter(dict(zip(stems, counts.count_documents(groups)[groups].tolist()))),
            sample,
        )

    def to_totals(self) -> Totals:
        """Convert to `Totals`, once all partitions have been added."""
        stems = [stem for _, stem in self.occurrences]
        terms, term_ids = terms_from_strings(
            [term for term, _ in self.occurrences], stems
        )
        occurrences = np.bincount(term_ids, list(self.occurrences.values()))
        groups, stems = terms.group_by_stem(), terms.stems()
        documents = np.array([self.documents[stems[i]] for i in find_examples(groups)])
        return Totals(self.n_documents, terms, occurrences, groups, documents)


def add_totals(*parts: PartitionTotals) -> PartitionTotals:
    """Sum the totals of several partitions."""
    sample = join_language_samples(part.sample for part in parts)
    combined = PartitionTotals(
        sum(part.n_documents for part in parts), Counter(), Counter(), sample
    )
    for part in parts:
        combined.occurrences.update(part.occurrences)
        combined.documents.update(part.documents)
    return combined


def to_document_count(bound: float, n_documents: int) -> float:
    """Convert `min_df` or `max_df` to a number of documents."""
    return bound if isinstance(bound, Integral) else round(bound * n_documents, 6)


def select_terms(
    totals: Totals,
    min_count: int,
    min_df: float,
    max_df: float,
    max_features: int | None,
) -> np.ndarray:
    """Select the stems within the limits, and the most frequent spelling of each.

    Returns positions in ``totals.terms``, in alphabetical order.
    """
    _, terms, occurrences, stems, documents = totals
    if not len(stems):
        raise ValueError(
            f"The vocabulary is empty: the {totals.n_documents} documents have only "
            "stop words and words under min_length. Relax stop_words or min_length."
        )
    total = np.bincount(stems, occurrences)
    passes = total >= min_count
    if documents is not None:
        passes &= documents >= to_document_count(min_df, totals.n_documents)
        passes &= documents <= to_document_count(max_df, totals.n_documents)
    if not passes.any():
        raise ValueError(
            f"The vocabulary is empty: no word of the {totals.n_documents} documents "
            f"passes min_count={min_count}, min_df={min_df} and max_df={max_df}. "
            "Relax them."
        )
    if max_features is not None and max_features < np.count_nonzero(passes):
        passes &= total >= np.partition(total[passes], -max_features)[-max_features]
    chosen = np.flatnonzero(passes[stems])
    chosen = chosen[terms.take(chosen).argsort()]
    if len(total) < len(stems):  # some stems have several spellings
        variants = np.flatnonzero(np.bincount(stems)[stems[chosen]] > 1)
        variants = variants[np.argsort(-occurrences[chosen[variants]], kind="stable")]
        most_frequent = np.unique(stems[chosen[variants]], return_index=True)[1]
        chosen = np.delete(chosen, np.delete(variants, most_frequent))
    if max_features is not None:
        most_frequent = np.argsort(-total[stems[chosen]], kind="stable")[:max_features]
        chosen = chosen[np.sort(most_frequent)]
    return chosen
