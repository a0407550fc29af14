"""Choosing the number of clusters without labels."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from sktextsem.cluster._blocks import draw_rows


def score_candidates(X, candidates, seed, verbose):
    X = X[draw_rows(X.shape[0], 3000, seed)]
    candidates = candidates or range(2, min(21, X.shape[0]))
    scores = {
        k: silhouette_score(X, KMeans(k, random_state=seed).fit_predict(X))
        for k in candidates
    }
    return pd.Series(scores, name="score").rename_axis("n_clusters")
