"""Totals over a corpus or a part of it, and the vocabulary that they select."""

from collections import Counter
from numbers import Integral
from typing import NamedTuple

import numpy as np

from sktextsem.text._terms import Counts


class Totals(NamedTuple):
    """Occurrences of each (stem, spelling), and documents that hold each stem."""

    n_documents: int
    occurrences: Counter[tuple[str, str]]
    documents: Counter[str]


def totals_of(counts: Counts) -> Totals:
    """Sum counts over their documents."""
    stems = {stem: i for i, stem in enumerate(dict.fromkeys(counts.stems))}
    shared = len(stems) < len(counts.stems)
    by_stem = counts.in_columns(stems) if shared else counts.matrix
    occurrences = np.asarray(counts.matrix.sum(axis=0)).ravel().tolist()
    return Totals(
        counts.matrix.shape[0],
        Counter(dict(zip(zip(counts.stems, counts.spellings), occurrences))),
        Counter(dict(zip(stems, by_stem.getnnz(axis=0).tolist()))),
    )


def add_totals(*parts: Totals) -> Totals:
    """Give the totals of several parts together."""
    whole = Totals(sum(part.n_documents for part in parts), Counter(), Counter())
    for part in parts:
        whole.occurrences.update(part.occurrences)
        whole.documents.update(part.documents)
    return whole


def select_stems(
    totals: Totals,
    min_count: int,
    min_df: float,
    max_df: float,
    max_features: int | None,
) -> list[tuple[str, str]]:
    """List (commonest spelling, stem) for the stems that pass, by spelling."""
    if not totals.documents:
        raise ValueError(
            f"The vocabulary is empty: the {totals.n_documents} documents hold only "
            "stop words and words under min_length. Relax stop_words or min_length."
        )
    low, high = (
        bound if isinstance(bound, Integral) else round(bound * totals.n_documents, 6)
        for bound in (min_df, max_df)
    )
    total: Counter[str] = Counter()
    best: dict[str, tuple[int, str]] = {}
    for (stem, spelling), n in totals.occurrences.items():
        if low <= totals.documents[stem] <= high:
            total[stem] += n
            best[stem] = min((-n, spelling), best.get(stem, (0, "")))
    passed = sorted((best[stem][1], stem) for stem in total if total[stem] >= min_count)
    if not passed:
        raise ValueError(
            f"The vocabulary is empty: no word of the {totals.n_documents} documents "
            f"passes min_count={min_count}, min_df={min_df} and max_df={max_df}. "
            "Relax them."
        )
    if max_features is None:
        return passed
    return sorted(sorted(passed, key=lambda pair: -total[pair[1]])[:max_features])
