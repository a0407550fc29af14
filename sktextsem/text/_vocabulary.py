"""Totals over a corpus or a part of it, and the vocabulary that they select."""

from collections import Counter
from numbers import Integral
from typing import NamedTuple

import numpy as np

from sktextsem.text._tables import one_of_each
from sktextsem.text._terms import Counts, Terms, whole_terms


class Totals(NamedTuple):
    """Each term's occurrences and numbered stem, and the documents with each stem."""

    n_documents: int
    terms: Terms
    occurrences: np.ndarray
    stems: np.ndarray
    documents: np.ndarray | None


def totals_of(counts: Counts, *, with_documents: bool) -> Totals:
    """Sum counts over their documents."""
    stems = counts.terms.number_stems()
    documents = counts.count_documents(stems) if with_documents else None
    return Totals(
        counts.n_documents, counts.terms, counts.occurrences, stems, documents
    )


class PartTotals(NamedTuple):
    """Occurrences of each (spelling, stem), and documents that hold each stem."""

    n_documents: int
    occurrences: Counter[tuple[str, str]]
    documents: Counter[str]

    @classmethod
    def of(cls, counts: Counts) -> "PartTotals":
        """Sum counts in a form that can be added to those of other parts."""
        groups, stems = counts.terms.number_stems(), counts.terms.stems()
        terms = zip(counts.terms.spellings(), stems)
        return cls(
            counts.n_documents,
            Counter(dict(zip(terms, counts.occurrences.tolist()))),
            Counter(dict(zip(stems, counts.count_documents(groups)[groups].tolist()))),
        )

    def whole(self) -> Totals:
        """Give the totals, once all parts have been added."""
        stems = [stem for _, stem in self.occurrences]
        terms, which = whole_terms([term for term, _ in self.occurrences], stems)
        occurrences = np.bincount(which, list(self.occurrences.values()))
        groups, stems = terms.number_stems(), terms.stems()
        documents = np.array([self.documents[stems[i]] for i in one_of_each(groups)])
        return Totals(self.n_documents, terms, occurrences, groups, documents)


def add_totals(*parts: PartTotals) -> PartTotals:
    """Give the totals of several parts together."""
    whole = PartTotals(sum(part.n_documents for part in parts), Counter(), Counter())
    for part in parts:
        whole.occurrences.update(part.occurrences)
        whole.documents.update(part.documents)
    return whole


def sample_words(totals: Totals, size: int = 1000) -> Counter[str]:
    """Count the first words of evenly spaced occurrences of the terms."""
    if not len(totals.occurrences):
        return Counter()
    ends = np.cumsum(totals.occurrences)
    picked = np.searchsorted(
        ends, np.arange(0, ends[-1], ends[-1] // size + 1), "right"
    )
    terms = totals.terms.take(picked).spellings()
    return Counter(term.partition(" ")[0] for term in terms)


def as_documents(bound: float, n_documents: int) -> float:
    """Give `min_df` or `max_df` as a number of documents."""
    return bound if isinstance(bound, Integral) else round(bound * n_documents, 6)


def select_terms(
    totals: Totals,
    min_count: int,
    min_df: float,
    max_df: float,
    max_features: int | None,
) -> np.ndarray:
    """List the commonest spelling of each stem that passes, in alphabetical order."""
    _, terms, occurrences, stems, documents = totals
    if not len(stems):
        raise ValueError(
            f"The vocabulary is empty: the {totals.n_documents} documents hold only "
            "stop words and words under min_length. Relax stop_words or min_length."
        )
    total = np.bincount(stems, occurrences)
    passes = total >= min_count
    if documents is not None:
        passes &= documents >= as_documents(min_df, totals.n_documents)
        passes &= documents <= as_documents(max_df, totals.n_documents)
    if not passes.any():
        raise ValueError(
            f"The vocabulary is empty: no word of the {totals.n_documents} documents "
            f"passes min_count={min_count}, min_df={min_df} and max_df={max_df}. "
            "Relax them."
        )
    if max_features is not None and max_features < np.count_nonzero(passes):
        passes &= total >= np.partition(total[passes], -max_features)[-max_features]
    chosen = np.flatnonzero(passes[stems])
    chosen = chosen[terms.take(chosen).alphabetical()]
    if len(total) < len(stems):
        rivals = np.flatnonzero(np.bincount(stems)[stems[chosen]] > 1)
        rivals = rivals[np.argsort(-occurrences[chosen[rivals]], kind="stable")]
        winners = np.unique(stems[chosen[rivals]], return_index=True)[1]
        chosen = np.delete(chosen, np.delete(rivals, winners))
    if max_features is not None:
        commonest = np.argsort(-total[stems[chosen]], kind="stable")[:max_features]
        chosen = chosen[np.sort(commonest)]
    return chosen
