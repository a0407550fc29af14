"""Choosing a theme's quotations, by maximal marginal relevance."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from sktextsem._adapters import Themes
from sktextsem._core.groups import rows_by_group
from sktextsem._core.privacy import normalize_text
from sktextsem._core.templates import mask_fields
from sktextsem.inspection._tones import TONE_CLASSES, classify_tones
from sktextsem.text import stands_alone

# The lengths, in bytes of UTF-8, that suit a slide. Shorter ones say too little.
_SHORTEST, _LONGEST = 40, 200
# A passage's score is its cosine with the centre of its theme, less these penalties:
# for each flaw, for a neutral tone, and for its squared cosine with a chosen quotation.
# They were set by reading the results on reviews of clothes.
_FLAW_PENALTY, _DOUBT_PENALTY, _OVERLAP_PENALTY = 0.15, 0.6, 0.8
_SENTENCE_ENDS = tuple('.!?。！？।؟"”)')


class Quotations:
    """Ranks the passages of a `Themes` record as quotations.

    `texts` has each passage as its original document has it, and `tones` its tone.
    """

    def __init__(self, themes: Themes, texts: list[str], tones: np.ndarray) -> None:
        self._themes, self._tones = themes, tones
        self._cleaned = themes.passages.list_texts()
        self._documents = themes.passages.documents
        self._features = themes.passage_features()
        self._flaws = np.array(list(map(_count_flaws, texts, self._cleaned)))

    def choose(self, level: str, tone: str | None, n_passages: int) -> list[list[int]]:
        """List the best passages of each theme or parent, optionally of one tone."""
        grouped = self._themes.at_level(level)
        positions, clarity = grouped.passages.theme_positions, np.ones(len(self._tones))
        if tone is not None:
            has_tone = classify_tones(self._tones) == TONE_CLASSES[tone]
            positions, clarity = np.where(has_tone, positions, -1), np.abs(self._tones)
        return [
            list(islice(self._iter_diverse(rows, clarity), n_passages))
            for rows in rows_by_group(positions, len(grouped.ids))
        ]

    def score_all(self) -> np.ndarray:
        """Score each passage as a quotation for its own theme and its own tone."""
        scores = np.zeros(len(self._tones))
        positions = self._themes.passages.theme_positions
        for rows in rows_by_group(positions + 1, len(self._themes.ids) + 1):
            if len(rows):
                features = normalize(self._features[rows])
                scores[rows] = self._score(rows, features, np.abs(self._tones[rows]))
        return scores

    def _score(
        self,
        rows: np.ndarray,
        features: np.ndarray | sp.csr_matrix,
        clarity: np.ndarray,
    ) -> np.ndarray:
        """Score some passages. `clarity` says how clearly each has the wanted tone."""
        centre = normalize(np.asarray(features.mean(axis=0)).reshape(1, -1))[0]
        penalties = _FLAW_PENALTY * self._flaws[rows] + _DOUBT_PENALTY * (1 - clarity)
        return features @ centre - penalties

    def _iter_diverse(self, rows: np.ndarray, clarity: np.ndarray) -> Iterator[int]:
        """Yield `rows` in order of their quality as quotations.

        A row is skipped if an earlier one has the same text, or is from the same
        document. Rows that resemble earlier ones come later.
        """
        if not len(rows):
            return
        features, documents = normalize(self._features[rows]), self._documents[rows]
        scores = self._score(rows, features, clarity[rows])
        overlap, is_available = np.zeros(len(rows)), np.ones(len(rows), bool)
        quoted = set()
        while is_available.any():
            order = np.argsort(_OVERLAP_PENALTY * overlap**2 - scores, kind="stable")
            for best in order[is_available[order]]:
                is_available[best] = False
                key = normalize_text(mask_fields(self._cleaned[rows[best]]))
                if key not in quoted:
                    break
            else:
                return
            yield int(rows[best])
            quoted.add(key)
            is_available &= documents != documents[best]
            cosines = safe_sparse_dot(features, features[[best]].T, dense_output=True)
            overlap = np.maximum(overlap, cosines[:, 0])


def _count_flaws(text: str, cleaned: str) -> float:
    """Count a quotation's flaws. Bad length, markup and open brackets count double."""
    length = max(len(text.encode()), 1)
    misfit = np.log2(max(_SHORTEST / length, length / _LONGEST, 1))
    has_markup = text != cleaned or "\n\n" in text.replace("\r", "")
    is_unbalanced = text.count("(") != text.count(")") or text.count('"') % 2
    is_sentence = not text[:1].islower() and text.endswith(_SENTENCE_ENDS)
    n_minor = (not is_sentence) + (not stands_alone(cleaned))
    return 2 * (misfit + has_markup + is_unbalanced) + n_minor
