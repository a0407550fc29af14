"""A small version of STC, self-taught convolutional clustering (Xu et al., 2017).

A convolutional network learns to predict binary codes made from the texts' own words,
and k-means clusters its last hidden layer. Departures from the paper:

- The codes come from latent semantic analysis, one of the paper's four choices.
- Word vectors start from that analysis too, not from word2vec on Wikipedia.
- One plain convolution with max-pooling stands for two layers with folding and
  dynamic k-max pooling.
- Adam trains it, on each text's first 40 known words.
"""

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from torch import nn
from torch.nn import functional

MAX_WORDS = 40
WORD_WIDTH = 48
N_FILTERS = 128
BATCH_SIZE = 64


def stc_labels(texts, training_rows, n_clusters, *, n_epochs, seed):
    """Train on some of the texts, and label all of them."""
    torch.manual_seed(seed)
    vectorizer = TfidfVectorizer(stop_words="english", min_df=2)
    analysis = TruncatedSVD(WORD_WIDTH, random_state=seed)
    # As in the paper, a code has a bit for each cluster.
    scores = analysis.fit_transform(vectorizer.fit_transform(texts))[:, :n_clusters]
    codes = torch.from_numpy(scores > np.median(scores, axis=0)).float()
    words = _word_ids(texts, vectorizer)

    vectors = np.vstack([np.zeros(WORD_WIDTH), normalize(analysis.components_.T)])
    embedding = nn.Embedding.from_pretrained(
        torch.from_numpy(vectors).float(), freeze=False, padding_idx=0
    )
    convolution = nn.Conv1d(WORD_WIDTH, N_FILTERS, 3, padding=2)
    output = nn.Linear(N_FILTERS, n_clusters)

    def hidden(batch):
        return convolution(embedding(batch).transpose(1, 2)).amax(dim=2).tanh()

    network = nn.ModuleList([embedding, convolution, output])
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    rows = torch.as_tensor(training_rows)
    for _ in range(n_epochs):
        for batch in rows[torch.randperm(len(rows))].split(BATCH_SIZE):
            logits = output(functional.dropout(hidden(words[batch]), 0.5))
            optimizer.zero_grad()
            functional.binary_cross_entropy_with_logits(logits, codes[batch]).backward()
            optimizer.step()

    with torch.no_grad():
        features = torch.cat([hidden(batch) for batch in words.split(1024)]).numpy()
    clusterer = KMeans(n_clusters, n_init=10, random_state=seed)
    return clusterer.fit_predict(normalize(features))


def _word_ids(texts, vectorizer):
    """Number each text's first known words from 1, and pad with 0."""
    analyze, vocabulary = vectorizer.build_analyzer(), vectorizer.vocabulary_
    ids = np.zeros((len(texts), MAX_WORDS), np.int64)
    for row, text in zip(ids, texts):
        known = [vocabulary[word] + 1 for word in analyze(text) if word in vocabulary]
        row[: len(known)] = known[:MAX_WORDS]
    return torch.from_numpy(ids)
