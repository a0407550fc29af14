import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils import Bunch

from sktextsem import CollapsedGibbsLDA

THEME_WORDS = {
    "drink": ["tea", "milk", "cup", "sugar", "kettle", "lemon"],
    "travel": ["bus", "fare", "ticket", "driver", "route", "depot"],
    "writing": ["ink", "pen", "paper", "nib", "quill", "blot"],
}


@pytest.fixture(scope="session")
def planted():
    """Ninety texts in three themes; each theme's words get rarer in their order."""
    rng = np.random.default_rng(0)
    labels = np.repeat(list(THEME_WORDS), [40, 30, 20])
    chances = 0.55 ** np.arange(6)
    texts = [
        " ".join(
            [*rng.choice(THEME_WORDS[label], 20, p=chances / chances.sum()), "today"]
        )
        for label in labels
    ]
    return Bunch(texts=texts, labels=labels, words=THEME_WORDS)


@pytest.fixture(scope="session")
def topics(planted):
    lda = CollapsedGibbsLDA(
        3, doc_topic_prior=0.1, topic_word_prior=0.1, max_iter=200, random_state=0
    )
    return make_pipeline(CountVectorizer(), lda).fit(planted.texts)
