"""The steps of `ThemeModel.assign`, which corrects the theme of single texts."""

import html
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from sktextsem._core.columns import check_column
from sktextsem._core.hashing import group_duplicates
from sktextsem._core.spreadsheet import unescape_cell
from sktextsem._naming import extract_phrases, is_reserved, name_key
from sktextsem.themes._batch import Batch
from sktextsem.themes._corpus import Corpus
from sktextsem.themes._editing import check_ids
from sktextsem.themes._state import ThemeState, append_rows, inherit_vote_weights

_MARKDOWN_MARKS = str.maketrans("", "", "*_`~")


def respell(texts: list[str], corpus: Corpus) -> list[str]:
    """Replace each text by the spelling under which the corpus knows it, if any.

    An export drops Windows line ends. And a passage may hold half of some markup, which
    the cleaner recognised only in the whole document.
    """
    spellings = [
        texts,
        [text.replace("\n", "\r\n") for text in texts],
        [html.unescape(text).translate(_MARKDOWN_MARKS) for text in texts],
    ]
    known = np.r_[corpus.digests, corpus.documents.digests]
    is_known = [np.isin(corpus.rules.digest(spelling), known) for spelling in spellings]
    return [spellings[k][i] for i, k in enumerate(np.argmax(is_known, axis=0))]


def find_theme_ids(state: ThemeState, themes: object, n_texts: int) -> np.ndarray:
    """Convert one id or name, or one for each text, to an id or -1 for each text."""
    is_one = isinstance(themes, str) or not isinstance(themes, Iterable)
    cells = [themes] * n_texts if is_one else check_column("themes", themes, n_texts)
    ids = {name_key(state.themes.names[i]): i for i in state.theme_ids}

    def find(cell: object) -> int:
        if isinstance(cell, float) and cell.is_integer():  # from a column with gaps
            cell = int(cell)
        if not isinstance(cell, str):
            return check_ids([cell], {-1, *state.theme_ids}, "theme")[0]
        name = unescape_cell(cell.strip())
        if is_reserved(name):
            return -1
        if name_key(name) in ids:
            return ids[name_key(name)]
        nearest = get_close_matches(name, state.themes.names.values(), 1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise ValueError(
            f"This model has no theme named {name!r:.60}, so nothing was changed.{hint}"
        )

    return np.array(list(map(find, cells)), np.int64)


def check_copies_agree(texts: list[str], ids: np.ndarray, corpus: Corpus) -> None:
    """Refuse copies of a text that are given different themes."""
    first, copy_of = group_duplicates(corpus.rules.digest(texts))
    if (differs := ids != ids[first][copy_of]).any():
        at = differs.argmax()
        raise ValueError(
            f"The text {texts[at]!r:.60} has different themes at positions "
            f"{first[copy_of[at]]} and {at}, so nothing was changed. Equal texts share "
            "a theme: edit all the copies, or pass only the rows that you edited."
        )


def confirm(
    state: ThemeState, batch: Batch, labels: np.ndarray, ids: np.ndarray
) -> tuple[ThemeState, np.ndarray]:
    """Pin the texts that already have their theme, and mark those that must move.

    So a whole sheet can be passed, of which a few rows were edited. `labels` are those
    of the known and the new rows.
    """
    documents, rows = batch.documents, batch.passage_rows
    is_moved = documents.main_labels(state.hide_set_aside(labels)) != ids
    # Store an unseen text even if its predicted theme is right, so that later batches
    # cannot change it. Skip one with several passages, as storing it would join them.
    is_whole = np.bincount(documents.passage_documents) == 1
    is_moved |= is_whole & documents.have_any(rows >= batch.n_known)
    is_known = (rows >= 0) & (rows < batch.n_known)
    is_fixed = state.is_fixed.copy()
    is_fixed[rows[is_known & ~is_moved[documents.passage_documents]]] = True
    return replace(state, is_fixed=is_fixed), is_moved


def move(
    state: ThemeState, corpus: Corpus, batch: Batch, ids: np.ndarray
) -> ThemeState:
    """Move the row of each text of the batch to its theme, and pin it there.

    `corpus` is the state's, with the new rows of the batch.
    """
    rows, texts = batch.passage_rows, batch.passages.texts
    if (is_blank := (rows < 0) & (ids >= 0)).any():
        raise ValueError(
            f"The text {texts[is_blank.argmax()]!r:.60} is blank, or has no word that "
            "the encoder knows. It cannot have a theme, so nothing was changed."
        )
    state = append_rows(state, corpus)
    labels, is_fixed = state.labels.copy(), state.is_fixed.copy()
    labels[rows[rows >= 0]], is_fixed[rows[rows >= 0]] = ids[rows >= 0], True
    if labels[state.indexed_rows].max() < 0:
        raise ValueError(
            "That would leave no fitted text with a theme, so nothing was changed."
        )
    phrases = state.phrases
    if batch.texts:  # each new row needs an entry, which has no phrases
        blanks = [""] * len(batch.texts)
        phrases = extract_phrases(blanks, labels[batch.n_known :], earlier=phrases)
    moved = replace(state, labels=labels, is_fixed=is_fixed, phrases=phrases)
    return inherit_vote_weights(moved, state.labels)
