"""Where in their documents words first appear."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from sktextsem._core.documents import check_documents
from sktextsem._core.parameters import ParameterError


def word_positions(X: Any, words: str | Iterable[str]) -> pd.DataFrame:
    """Find how far into each document each word first appears.

    News puts what matters first, so a word that names a theme tends to come early,
    and a word that is merely frequent comes anywhere. Words are split and compared
    as :class:`~sktextsem.WordCounter` does it, without regard to case; stop words
    count towards a document's length.

    Parameters
    ----------
    X : iterable of str
        The documents.
    words : str or iterable of str
        The words to look for. One with spaces in it is a phrase.

    Returns
    -------
    positions : DataFrame
        A row for each ``word`` and each ``document`` (its position in X) that has
        it. ``position`` is the share of the document's words that come before the
        first occurrence: 0 for the first word, and always under 1.

    Examples
    --------
    >>> from sktextsem.inspection import word_positions
    >>> word_positions(["Tea for the two", "no", "we like hot tea"], ["tea"])
      word  document  position
    0  tea         0      0.00
    1  tea         2      0.75
    """
    from sktextsem.text import WordCounter

    is_many = isinstance(words, Iterable) and not isinstance(words, str)
    words = list(words) if is_many else [words]  # type: ignore[list-item]
    if not all(isinstance(word, str) for word in words):
        raise ParameterError(f"words must be strings; got {words!r:.60}.")
    split = WordCounter(stop_words=None, min_length=1).build_analyzer()
    # Spaces around every word let one substring search match whole words and phrases.
    patterns = {word: f" {' '.join(split(word))} " for word in words}
    found: dict[str, list] = {word: [] for word in patterns}
    for index, document in enumerate(check_documents(X)):
        if not (tokens := split(document)):
            continue
        text = f" {' '.join(tokens)} "
        for word, pattern in patterns.items():
            if (at := text.find(pattern)) >= 0:
                found[word].append((word, index, text.count(" ", 0, at) / len(tokens)))
    rows = [row for word_rows in found.values() for row in word_rows]
    table = pd.DataFrame(rows, columns=["word", "document", "position"])
    return table.astype({"document": "int64", "position": "float64"})
