"""Models with known answers, and the words that break pages."""

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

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
    """Give a model, texts, and each text's topic; topic k favours every k-th word."""
    words = words or [f"w{i:02}" for i in range(30)]
    rng = np.random.default_rng(seed)
    is_own = np.arange(len(words)) % n_topics == np.arange(n_topics)[:, None]
    topics = rng.uniform(0.5, 1.5, is_own.shape) * np.where(is_own, 1, 0.03)
    topics /= topics.sum(axis=1, keepdims=True)
    truth = np.arange(n_documents) % n_topics
    texts = ["|".join(rng.choice(words, length, p=topics[k])) for k in truth]
    return model_over(words, topics), texts, truth
