"""The TextCleaner estimator."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator, keeps_index
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import (
    check_documents,
    check_not_empty,
    is_blank,
    iter_documents,
)
from sktextsem._core.parameters import ParameterError, check_flag
from sktextsem._core.partitions import (
    is_partitioned,
    maps_partitions,
    reduce_partitions,
)
from sktextsem._core.sampling import bottom_k_sample
from sktextsem.text._boilerplate import Boilerplate, learn_boilerplate
from sktextsem.text._escapes import decode_escapes
from sktextsem.text._html import Visible, label_html_headings, remove_html
from sktextsem.text._markdown import label_markdown_headings, remove_markdown
from sktextsem.text._quotes import Message, remove_marks, remove_quotes
from sktextsem.text._stop_words import is_word_list
from sktextsem.text._trimming import (
    NO_TEXT,
    Trimmed,
    letters,
    remove_learned,
    remove_listed,
)

# `fit` learns from a sample that is limited to this many documents and characters.
# It reads only the two ends of a long document, which is where boilerplate is.
_MAX_DOCUMENTS = 20_000
_MAX_CHARACTERS = 4_000_000
_END_LENGTH = 10_000
# Texts are segmented in batches of about this many characters, to bound memory.
_BATCH_LENGTH = 100_000
_MAX_REPORTED_LENGTH = 300

# A text without any of these has neither markup nor quotes.
_SIGNS = (*"<>&#*_`|]:：=~\\", "--")

# What was removed from a document: the text and the kind of each part.
Removed = list[tuple[str, str]]


@maps_partitions
@keeps_index
class TextCleaner(TransformerMixin, Estimator):
    """Remove markup, quoted replies and boilerplate from texts.

    Use it on e-mails, tickets, forms and other exports, before a vectorizer or an
    encoder. `fit` learns the boilerplate from the corpus, in any language: greetings,
    signatures, disclaimers and the labels of forms. `report` shows what is removed.

    The cleaner only deletes text, decodes entities and escapes, and turns the layout of
    HTML and RTF into line breaks and tabs. A text with nothing to remove is
    returned as it is. One that is only markup, a greeting or a signature becomes
    ``"[no text]"``.

    Read more in :doc:`/guide/cleaning`.

    Parameters
    ----------
    markup : bool, default=True
        Remove HTML tags, comments, scripts and styles, and Markdown's markers, images,
        link targets and code blocks. Decode RTF, Excel's escapes and escaped line
        breaks.
    quotes : bool, default=True
        Remove the earlier messages that a reply quotes. A forwarded message is kept.
    boilerplate : "auto", list of str or None, default="auto"
        With "auto", remove the lines and sentences that `fit` finds repeated across
        documents that otherwise differ, and the names and values that belong to them.
        With a list, remove the lines and sentences that equal an entry, ignoring case,
        digits and punctuation. With None, remove no boilerplate.

    See Also
    --------
    WordCounter : Counts the words of the cleaned texts.

    Notes
    -----
    The fitted state holds hashes, and no text. `fit` reads a sample of up to 20,000
    distinct documents, which does not depend on their order.

    Examples
    --------
    >>> from sktextsem import TextCleaner
    >>> requests = ["My card is lost.", "Is there a fee?", "The app will not open."]
    >>> mails = [f"<p>{text}</p>Kind regards,<br>Accounts team" for text in requests]
    >>> cleaner = TextCleaner().fit(mails)
    >>> cleaner.transform(mails).tolist()
    ['My card is lost.', 'Is there a fee?', 'The app will not open.']
    >>> cleaner.report(mails)
                text         kind  n_documents
    0  Accounts team  boilerplate            3
    1  Kind regards,  boilerplate            3
    2           <br>       markup            3
    3            <p>       markup            3
    """

    _state_class = Boilerplate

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
        """Learn the boilerplate.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.
        y : array-like, default=None
            Not used, but a pandas index that differs from X's is refused.

        Returns
        -------
        self : TextCleaner
            The fitted cleaner.
        """
        self._check_parameters()
        check_same_index(X=X, y=y)
        if is_partitioned(X):
            sample = reduce_partitions(X, _sample, _join_samples)
        else:
            sample = _sample(X)
        check_not_empty(len(sample))
        texts: list[str] = []
        if isinstance(self.boilerplate, str):
            documents = next(_batches(map(_keep_ends, sample), _MAX_CHARACTERS))
            documents = [
                label_markdown_headings(label_html_headings(d)) for d in documents
            ]
            texts, _, histories = self._apply_rules(documents, describe=False)
            # A note such as "Please handle this." is learned only beside own text,
            # which may be the forwarded message below it.
            for row, history in histories.items():
                texts[row] += "\n" + history
        self._state = learn_boilerplate(list(dict.fromkeys(texts)))
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> np.ndarray:
        """Learn the boilerplate, and clean the documents.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.
        y : array-like, default=None
            Not used, but a pandas index that differs from X's is refused.

        Returns
        -------
        texts : ndarray of str objects, of shape (n_documents,)
            The cleaned documents.
        """
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y).transform(X)

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """Clean the documents.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.

        Returns
        -------
        texts : ndarray of str objects, of shape (n_documents,)
            The cleaned documents. A missing or invisible one is the empty string.
        """
        check_is_fitted(self)
        texts: list[str] = []
        for batch in _batches(check_documents(X), _BATCH_LENGTH):
            texts += self._clean(batch, describe=False)[0]
        return np.array(texts, dtype=object)

    def report(self, X: Iterable[str]) -> pd.DataFrame:
        """List what `transform` removes from some documents.

        Parameters
        ----------
        X : iterable of str
            The documents.

        Returns
        -------
        report : DataFrame
            A row for each removed line, sentence or kind of tag, commonest first.
            ``text`` is its commonest spelling, with "…" for a name or value that
            varies. ``kind`` is "markup", "quote" or "boilerplate". ``n_documents`` is
            the number of documents that lose it.
        """
        check_is_fitted(self)
        spellings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for batch in _batches(check_documents(X), _BATCH_LENGTH):
            for removed in self._clean(batch, describe=True)[1].values():
                shown = ((" ".join(text.split()), kind) for text, kind in set(removed))
                groups = {(_group(t, kind), kind): t for t, kind in sorted(shown) if t}
                for group, text in groups.items():
                    spellings[group][text[:_MAX_REPORTED_LENGTH]] += 1
        rows = [
            (min(counts, key=lambda text: (-counts[text], text)), kind, counts.total())
            for (_, kind), counts in spellings.items()
        ]
        rows.sort(key=lambda row: (-row[2], row[1], row[0]))
        report = pd.DataFrame(rows, columns=["text", "kind", "n_documents"])
        return report.astype({"n_documents": int})

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of the column that ``set_output`` makes.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str objects
            The one name, "text".
        """
        check_is_fitted(self)
        return np.array(["text"], dtype=object)

    def _clean(
        self, documents: list[str], describe: bool
    ) -> tuple[list[str], dict[int, Removed]]:
        """Clean a batch. With `describe`, also list what each document loses."""
        texts, removed, histories = self._apply_rules(documents, describe)
        forwarded = []
        for row, trimmed in list(self._remove_boilerplate(texts, describe)):
            texts[row] = trimmed.text
            if describe:
                removed[row] += [(line, "boilerplate") for line in trimmed.removed]
            if trimmed.is_empty and row in histories:
                forwarded.append(row)
        if (
            forwarded
        ):  # only boilerplate is above the header, so the message is below it
            originals = [histories[row] for row in forwarded]
            cleaned = dict(self._remove_boilerplate(originals, describe=False))
            for number, row in enumerate(forwarded):
                text = cleaned[number].text if number in cleaned else originals[number]
                texts[row] = text
                removed[row] = [part for part in removed[row] if part[0] not in text]
        return texts, removed

    def _apply_rules(
        self, documents: list[str], describe: bool
    ) -> tuple[list[str], dict[int, Removed], dict[int, str]]:
        """Remove markup and quotes.

        Returns the texts and, by row, what was removed and any `Message.history`.
        """
        texts = ["" if is_blank(document) else document for document in documents]
        removed: dict[int, Removed] = defaultdict(list)
        histories = {}
        for row, text in enumerate(texts):
            if not any(map(text.__contains__, _SIGNS)):
                continue
            text, markup, has_marks = self._remove_markup(text)
            message = remove_quotes(text) if self.quotes else Message(text, [])
            # `remove_html` added a ">" to each line of a blockquote. None must remain.
            unmark = remove_marks if has_marks else str
            if is_blank(unmark(message.text)):
                message = Message(text, [])
            texts[row] = unmark(message.text) or text
            if message.history:
                histories[row] = message.history
            if describe:
                removed[row] += [(part, "markup") for part in markup]
                removed[row] += [(line, "quote") for line in message.removed]
        return texts, removed, histories

    def _remove_markup(self, text: str) -> Visible:
        """Decode escapes, and remove HTML and then Markdown."""
        if not self.markup:
            return Visible(text, [])
        text, escapes = decode_escapes(text)
        text, tags, has_marks = remove_html(text, mark_quotes=self.quotes)
        text, markers = remove_markdown(text)
        removed = escapes + tags + markers
        return Visible(NO_TEXT if is_blank(text) else text, removed, has_marks)

    def _remove_boilerplate(
        self, texts: list[str], describe: bool
    ) -> Iterator[tuple[int, Trimmed]]:
        if not is_word_list(self.boilerplate):
            return remove_learned(texts, self._state, describe)
        entries = cast(Collection[str], self.boilerplate)
        lines = chain.from_iterable(map(str.splitlines, entries))
        return remove_listed(texts, frozenset(map(letters, lines)) - {""})

    def _check_parameters(self) -> None:
        check_flag("markup", self.markup)
        check_flag("quotes", self.quotes)
        value = self.boilerplate
        is_auto = isinstance(value, str) and value == "auto"
        if not (is_auto or value is None or is_word_list(value)):
            raise ParameterError(
                "boilerplate must be 'auto', None or a list of lines, such as "
                f"['Sent from my iPhone']; got {value!r:.60}."
            )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _sample(X: Any) -> list[str]:
    return bottom_k_sample(iter_documents(X), _MAX_DOCUMENTS, seed=0)


def _join_samples(*samples: list[str]) -> list[str]:
    return _sample(chain(*samples))


def _keep_ends(text: str) -> str:
    if len(text) <= 2 * _END_LENGTH:
        return text
    return f"{text[:_END_LENGTH]}\n{text[-_END_LENGTH:]}"


def _batches(texts: Iterable[str], length: int) -> Iterator[list[str]]:
    """Group texts into lists, each of which ends once it has `length` characters."""
    batch, total = [], 0
    for text in texts:
        batch.append(text)
        total += len(text) + 1
        if total >= length:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _group(text: str, kind: str) -> str:
    """Return a key that is equal for all the spellings in one row of a report."""
    return text if kind == "markup" else letters(text)
