"""Made-up answers with known codes, and a classifier with a quick encoder for them."""

import numpy as np

from sktextsem import CodebookClassifier
from tests.themes.corpora import SUBJECTS, Summing, messages

NONE = "none of these"
CODES = ["lost card", "exchange rate", "late train", "cold soup"]


def answers(codes=CODES, size=20, seed=0):
    """Return so many texts on each of these subjects, and the subject of each."""
    texts, y = messages([SUBJECTS.index(code) for code in codes], size, seed)
    return np.array(texts, dtype=object), np.array(SUBJECTS, dtype=object)[y]


def coder(codes=CODES, **options):
    return CodebookClassifier(codes, **{"encoder": Summing(), **options})


def only(y, rows):
    """Return a column in which only some rows have been read."""
    column = np.full(len(y), None)
    column[rows] = y[rows]
    return column
