"""Made-up reviews with known subjects and tones, and a quick encoder for them."""

import re
import zlib

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from sktextsem import ThemeModel
from tests.themes.corpora import FILLERS

SUBJECTS = ["pizza", "waiter", "parking", "music", "terrace"]
PRAISE, BLAME = ["good", "great", "excellent"], ["bad", "awful", "terrible"]


class Opinionated(TransformerMixin, BaseEstimator):
    """Sums a random vector for each word. Words of opinion share one direction."""

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        words = (re.findall("[a-z]+", text.lower()) for text in X)
        return np.array([sum(map(_vector, some), np.zeros(96)) for some in words])


def _vector(word):
    if word in PRAISE + BLAME:
        return _vector("tone") * (8 if word in PRAISE else -8)
    vector = np.random.default_rng(zlib.crc32(word.encode())).normal(size=96)
    return vector * (1 if word in [*SUBJECTS, "garden"] else 0.15)


def sentence(subject, tone, rng):
    opinion = rng.choice(PRAISE if tone > 0 else BLAME)
    return f"{' '.join(rng.choice(FILLERS, 3)).capitalize()} {subject} was {opinion}."


def reviews(n_reviews=120, seed=0, subjects=SUBJECTS):
    """Return reviews, and each one's tone about each subject: -1, 1, or 0 for none."""
    rng = np.random.default_rng(seed)
    tones = rng.choice([-1, 0, 1], (n_reviews, len(subjects)), p=[0.2, 0.55, 0.25])
    texts = [
        " ".join(
            sentence(subjects[i], row[i], rng)
            for i in rng.permutation(np.flatnonzero(row))
        )
        for row in tones
    ]
    return texts, tones


def passage_model(**options):
    defaults = {"unit": "passage", "encoder": Opinionated(), "random_state": 0}
    return ThemeModel(**defaults | options)


def subject_ids(model):
    """Return the theme of each of `SUBJECTS`."""
    return model.predict([f"The {subject} was good" for subject in SUBJECTS])
