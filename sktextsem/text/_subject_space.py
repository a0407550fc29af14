"""Projecting opinion and product name out of the embeddings of passages.

Two things move an embedding without changing its subject. One is the opinion: "great
food" and "awful food". The other is the item that is reviewed: "this laptop is light"
and "it is light" are both about weight. Each moves embeddings in a few directions,
which are found from example sentences and projected out.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain

import numpy as np
from scipy.linalg import orth
from sklearn.preprocessing import normalize

from sktextsem._core.privacy import MIN_TEXTS
from sktextsem.text._passages import has_topic
from sktextsem.text._tone import Examples

# Themes score about the same with 8 to 16 directions removed, and worse with only 4.
_MAX_OPINION_AXES = 12
# A word names an item if it follows "this" in this share of the documents, and in this
# share of its own uses. That finds "laptop" and "dress", but not "screen" or "fabric".
_ITEM_DOCUMENT_SHARE, _ITEM_USE_SHARE = 0.02, 0.2
_MAX_ITEMS, _MAX_DOCUMENTS = 8, 5_000
_ITEM_FRAMES = (
    "I love {}",
    "{} is great",
    "I bought {} last week",
    "I have a problem with {}",
)
_WORD_AFTER_THIS = re.compile(r"\b(?:this|these) ([a-z]+)")


def find_removed_axes(
    examples: Examples, items: list[str], encode: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """Return orthonormal rows that span the directions of opinions and of items.

    Each kind takes at most an eighth of the dimensions, so that an encoder with few of
    them keeps its subjects.
    """
    _, lengths, axes = np.linalg.svd(examples.opinions, full_matrices=False)
    limit = max(axes.shape[1] // 8, 1)
    shifts = (lengths[:, None] * axes)[: min(_MAX_OPINION_AXES, limit)]
    if items := items[: min(_MAX_ITEMS, limit)]:
        words = ["it", *(f"this {item}" for item in items)]
        filled = encode([frame.format(w) for w in words for frame in _ITEM_FRAMES])
        means = filled.reshape(len(words), len(_ITEM_FRAMES), -1).mean(axis=1)
        shifts = np.vstack([shifts, means[1:] - means[0]])
    # An encoder that does not know these words is not moved by them.
    shifts = shifts[np.linalg.norm(shifts, axis=1) > 1e-3]
    return (orth(shifts.T).T if len(shifts) else shifts).astype(np.float32)


def remove_axes(
    embeddings: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Project the `axes` out of unit-length embeddings.

    Returns the renormalised embeddings, and their coordinates on the removed axes.
    """
    coordinates = embeddings @ axes.T
    if not coordinates.size:
        return embeddings, coordinates
    return normalize(embeddings - coordinates @ axes, copy=False), coordinates


def restore_axes(
    subjects: np.ndarray, coordinates: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """Undo `remove_axes`."""
    lengths = np.sqrt((1 - (coordinates**2).sum(axis=1, keepdims=True)).clip(0))
    return subjects * lengths + coordinates @ axes


def find_items(documents: list[str]) -> list[str]:
    """List the English words for what the documents review, commonest first."""
    texts = [text.lower() for text in documents[:_MAX_DOCUMENTS]]
    found = list(map(_WORD_AFTER_THIS.findall, texts))
    n_documents = Counter(chain.from_iterable(map(set, found)))
    n_after_this, joined = Counter(chain.from_iterable(found)), " ".join(texts)
    fewest = max(_ITEM_DOCUMENT_SHARE * len(texts), MIN_TEXTS)
    common = sorted((-n, word) for word, n in n_documents.items() if n >= fewest)
    return [
        word
        for _, word in common[: 4 * _MAX_ITEMS]
        if has_topic(word)
        and n_after_this[word] >= _ITEM_USE_SHARE * joined.count(f" {word}")
    ]
