"""Checking generated names against texts, for a page that must not disclose them."""

from collections.abc import Collection, Sequence

import numpy as np

from sktextsem._core.privacy import MIN_TEXTS, distinct_rows
from sktextsem._naming._choosing import split_name
from sktextsem._naming._grammar import read_sections
from sktextsem._naming._phrases import extract_phrases, find_stems
from sktextsem._naming._sample import index_stems


def find_public_names(names: Collection[str], texts: Sequence[str]) -> set[str]:
    """Find the names that could have been generated from `texts` without a disclosure.

    Each phrase of such a name is a broad subject, or has content words that `MIN_TEXTS`
    distinct texts all contain.
    """
    if not (names and texts):
        return set()
    texts = [texts[row] for row in distinct_rows(texts)]
    phrases = extract_phrases(texts, np.zeros(len(texts), int))
    hashes, phrase_stems = index_stems(phrases)
    text_stems = (phrases["occurrences"] @ phrase_stems).tocsc()

    parts_of = {name: split_name(name) for name in names}
    public = set(read_sections("subjects.txt")["subjects"])
    parts = list(set().union(*parts_of.values()) - public)
    for part, stems in zip(parts, find_stems(phrases, parts)):
        columns = np.flatnonzero(np.isin(hashes, np.fromiter(stems, np.uint64)))
        n_texts = np.sum(text_stems[:, columns].getnnz(axis=1) == len(stems))
        if stems and n_texts >= MIN_TEXTS:
            public.add(part)
    return {name for name in names if parts_of[name] <= public}
