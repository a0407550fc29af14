"""The TextCleaner estimator."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import check_documents, is_blank
from sktextsem._core.hashing import digest_rows
from sktextsem._core.parameters import ParameterError, check_flag
from sktextsem._core.partitions import maps_partitions
from sktextsem.text._html import remove_html
from sktextsem.text._stop_words import is_word_list

_NOT_LETTERS = re.compile(r"[\W\d_]+")


@maps_partitions
class TextCleaner(TransformerMixin, Estimator):
    """Remove markup, quoted replies and boilerplate from texts.

    Parameters
    ----------
    markup : bool, default=True
        Remove markup.
    quotes : bool, default=True
        Remove quoted replies.
    boilerplate : "auto", list of str or None, default="auto"
        The lines to remove. With "auto", `fit` learns them.

    Examples
    --------
    >>> from sktextsem import TextCleaner
    >>> TextCleaner().fit_transform(["<p>Tea &amp; cake</p>"]).tolist()
    ['Tea & cake']
    """

    def __init__(
        self,
        *,
        markup: bool = True,
        quotes: bool = True,
        boilerplate: str | Collection[str] | None = "auto",
    ) -> None:
        self.markup = markup
        self.quotes = quotes
        self.boilerplate = boilerplate

    def fit(self, X: Iterable[str], y: Any = None) -> "TextCleaner":
        """Learn the boilerplate."""
        check_flag("markup", self.markup)
        check_flag("quotes", self.quotes)
        check_same_index(X=X, y=y)
        documents = check_documents(X)
        lines: list[str] = []
        if is_word_list(self.boilerplate):
            lines = list(map(_key, self.boilerplate or ()))
        elif self.boilerplate == "auto":
            split = (self._lines(text) for text in set(documents))
            counts = Counter(k for d in split if len(d) > 1 for k in set(map(_key, d)))
            lines = [line for line, count in counts.items() if count >= 5]
        elif self.boilerplate is not None:
            raise ParameterError("boilerplate must be 'auto', None or a list of lines.")
        self._keys = np.unique(digest_rows(filter(None, lines)))
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> np.ndarray:
        """Learn the boilerplate, and clean the documents."""
        check_same_index(X=X, y=y)
        documents = check_documents(X)
        return self.fit(documents).transform(documents)

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """Clean the documents."""
        return np.array([text for text, _ in self._clean(X)], dtype=object)

    def report(self, X: Iterable[str]) -> pd.DataFrame:
        """List what is removed from the documents, commonest first."""
        counts = Counter(line for _, lines in self._clean(X) for line in set(lines))
        rows = [(line, "boilerplate", n) for line, n in counts.most_common()]
        return pd.DataFrame(rows, columns=["text", "kind", "n_documents"])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of the one output column."""
        check_is_fitted(self)
        return np.array(["text"], dtype=object)

    def _lines(self, text: str) -> list[str]:
        text = remove_html(text, self.quotes)[0] if self.markup else text
        return [x for x in text.split("\n") if not (self.quotes and x[:2] == "> ")]

    def _clean(self, X: Iterable[str]) -> Iterable[tuple[str, list[str]]]:
        check_is_fitted(self)
        known = set(self._keys.tolist())
        for text in check_documents(X):
            lines = self._lines(text)
            found = [key in known for key in digest_rows(map(_key, lines)).tolist()]
            kept = "\n".join(x for x, is_found in zip(lines, found) if not is_found)
            removed = [x for x, is_found in zip(lines, found) if is_found]
            yield (text, []) if is_blank(kept) else (kept, removed)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_keys")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _key(line: str) -> str:
    return _NOT_LETTERS.sub("", line.lower())
