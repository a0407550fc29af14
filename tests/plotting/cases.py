"""Models with known answers, and the words that break pages."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sktextsem._core.base import Estimator
from sktextsem.plotting import DocumentMap
from tests.themes.reviews import passage_model, reviews, subject_ids

HOSTILE = ["</script>", "a&b", "<img src=x>", "$x$", "naïve", "猫"]
# These mean something to matplotlib's legends and mathtext, to HTML and to templates.
AWKWARD = ["_first", r"$\nope$", "<!--<script>", "@x{0}", "$title", "'\"\\"]


class FixedTopics(TransformerMixin, BaseEstimator):
    """A topic model with given topics: each token is shared by Bayes' rule."""

    def __init__(self, topics):
        self.topics = topics

    def fit(self, X=None, y=None):
        self.components_ = np.asarray(self.topics, dtype=float)
        return self

    def transform(self, X):
        totals = self.components_.sum(axis=0)
        return X @ (self.components_ / np.where(totals > 0, totals, 1)).T


def split_at_bars(text):
    return [word for word in text.split("|") if word.strip()]


def model_over(words, topics):
    """Make a fitted Pipeline for texts whose words are joined by "|"."""
    counter = CountVectorizer(analyzer=split_at_bars, vocabulary=words)
    return make_pipeline(counter, FixedTopics(topics)).fit(["|".join(words)])


def planted(words=None, n_topics=3, n_documents=90, length=12, seed=0):
    """Return a model, texts, and each text's topic; topic k favours every k-th word."""
    words = words or [f"w{i:02}" for i in range(30)]
    rng = np.random.default_rng(seed)
    is_own = np.arange(len(words)) % n_topics == np.arange(n_topics)[:, None]
    topics = rng.uniform(0.5, 1.5, is_own.shape) * np.where(is_own, 1, 0.03)
    topics /= topics.sum(axis=1, keepdims=True)
    truth = np.arange(n_documents) % n_topics
    texts = ["|".join(rng.choice(words, length, p=topics[k])) for k in truth]
    return model_over(words, topics), texts, truth


SUBJECTS = [
    f"{a}{b}" for a in ("ka", "lo", "mu", "ne", "po", "ri") for b in "bcdfghjklm"
]
NAMES = [f"Questions about {subject} and what came of them" for subject in SUBJECTS]
FILLERS = [
    *("refund", "refunded", "pin", "pins", "shipping", "topping", "top up", "top-up"),
    *("can't", "card", "late", "please", "account", "transfer", "Pin", "app", "money"),
]


class FirstWords(Estimator):
    """Clusters under parents: a row's cluster is the subject that it counts."""

    __theme_family__ = "nested clusters"

    def fit(self, X, y=None):
        self.labels_ = self.predict(X)
        self.parents_ = np.arange(len(SUBJECTS)) % 7
        return self

    def predict(self, X):
        counts = X[:, : len(SUBJECTS)].toarray()
        return np.where(counts.any(axis=1), counts.argmax(axis=1), -1)


@cache
def tickets(n_documents=3100):
    """Return a model of 60 themes under 7 parents, and texts with metadata."""
    rng = np.random.default_rng(0)
    weights = 1 / rng.permutation(np.arange(3.0, len(SUBJECTS) + 3))
    themes = rng.choice(len(SUBJECTS), n_documents, p=weights / weights.sum())
    themes[rng.random(n_documents) < 0.04] = -1
    texts = [
        " ".join([*[SUBJECTS[theme]] * 3 * (theme >= 0), *rng.choice(FILLERS, 4)])
        for theme in themes.tolist()
    ]
    table = pd.DataFrame(
        {
            "text": texts,
            "theme": themes,
            "queue": rng.choice(["mail", "chat", "phone", None], n_documents),
            "stars": rng.integers(-2, 12, n_documents),
            "year": rng.choice([2011, 2012, 2015, 2020], n_documents),
            "opened": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 500 * 24, n_documents), "h"),
            "ticket": [f"T{row}x" for row in range(n_documents)],
        }
    )
    table.loc[[5, 6], ["text", "theme"]] = [["", -1], [" ", -1]]
    table.loc[7, "opened"] = pd.NaT
    words = sorted({word for filler in FILLERS for word in filler.lower().split()})
    counter = CountVectorizer(vocabulary=[*SUBJECTS, *words], token_pattern=r"\S+")
    return make_pipeline(counter, FirstWords()).fit(table["text"]), table


@cache
def tickets_page():
    """Return the page of `tickets`, which draws an eighth of them."""
    model, table = tickets()
    return DocumentMap.from_estimator(
        model,
        table["text"],
        metadata=table.iloc[:, 2:],
        names=NAMES,
        max_documents=400,
        perplexity=10,
        random_state=0,
    )


@cache
def survey(n_documents=480):
    """Return a model of passages, and two years of rated reviews with metadata.

    Complaints about parking rise, and music is mentioned less and less.
    """
    rng, (texts, tones) = np.random.default_rng(1), reviews(n_documents)
    model = passage_model(n_themes=5, n_parents=2)
    texts = [f"🙂 {text}" if text and i % 3 else text for i, text in enumerate(texts)]
    texts[:3] = ["N/A", "no comment", None]
    model.fit(texts)
    model.set_aside(subject_ids(model)[4])  # so that some texts have no theme
    times = rng.random(n_documents) ** np.select(
        [tones[:, 2] < 0, tones[:, 3] != 0], [0.15, 2.5], 1
    )
    costs = (tones < 0) @ [0.6, 1.8, 0, 0.9, 0] + rng.normal(0, 0.4, n_documents)
    stars = (4.7 - costs).round().clip(1, 5)
    return model, pd.DataFrame(
        {
            "text": texts,
            "stars": np.where(np.arange(n_documents) % 11, stars, np.nan),
            "region": rng.choice(
                ["north", "south", None], n_documents, p=[0.5, 0.4, 0.1]
            ),
            "age": rng.integers(18, 80, n_documents),
            "shop_id": rng.integers(100, 120, n_documents),
            "date": np.datetime64("2024-01-01") + (730 * times).astype(int),
            "ticket": np.arange(n_documents),
        }
    )


@cache
def survey_page():
    """Return the page of `survey`."""
    model, frame = survey()
    return DocumentMap.from_estimator(
        model,
        frame["text"],
        metadata=frame,
        rating="stars",
        max_documents=60,
        perplexity=5,
        random_state=0,
    )
