"""What the interactive views share: one HTML file, and users' text inside it.

Users' text enters a page only as JSON, which the scripts write as text nodes.
"""

import html
import json
import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from sktextsem.plotting._style import (
    UNASSIGNED,
    shorten,
    strings_of,
    styles_of,
)
from sktextsem.themes._record import Themes, check_names

TEXT_BYTES = 6_000_000
MAX_CHARACTERS = 20_000


class Page:
    """A view that shows in a notebook and saves as one file."""

    _name: str
    _title: str
    _content: dict[str, Any]

    def to_html(self) -> str:
        """Give the whole page as text.

        Returns
        -------
        str
            An HTML document that needs no server and no network.
        """
        parts = {"libraries": "", "plots": "", **self._parts()}
        return Template(_asset("page.html")).substitute(
            parts,
            title=html.escape(self._title),
            style=_asset("page.css") + _asset(f"{self._name}.css"),
            body=Template(_asset(f"{self._name}.html")).substitute(parts),
            content=_to_json(self._content),
            script=_asset("page.js") + _asset(f"{self._name}.js"),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file that needs no server and no network.

        Parameters
        ----------
        path : str or path
            The file, which is replaced if it exists.
        """
        Path(path).expanduser().write_bytes(self.to_html().encode("utf-8", "replace"))

    def _parts(self) -> dict[str, str]:
        """Give the HTML that the view's template asks for."""
        return {}

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return Template(_asset("frame.html")).substitute(
            title=html.escape(self._title), page=html.escape(self.to_html())
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._content['subtitle']}>"


def theme_entries(themes: Themes, names: Any) -> list[dict[str, Any]]:
    """Describe each theme to the scripts; the last entry stands for no theme."""
    ids = [*themes.ids.tolist(), -1]
    names = {-1: UNASSIGNED, **themes.names, **check_names(names, ids[:-1])}
    styles = styles_of(ids)
    return [
        {
            "id": str(theme),
            "name": names.get(theme),
            "words": words,
            **styles[theme]._asdict(),
        }
        for theme, words in zip(ids, [*themes.words, []])
    ]


def document_cells(
    themes: Themes, rows: np.ndarray, titles: Any, metadata: Any, show_text: bool
) -> dict[str, Any]:
    """Gather what a page says of the documents at `rows`, within `TEXT_BYTES`."""
    n_documents = themes.n_documents
    columns = [("title", "Title", titles)] if titles is not None else []
    if show_text and themes.documents is not None:
        columns.append(("text", "Text", themes.documents))
    columns += [("metadata", name, values) for name, values in _named_columns(metadata)]
    cells = [
        strings_of("titles" if role == "title" else name, values, n_documents, rows)
        for role, name, values in columns
    ]
    longest = max((len(cell) for column in cells for cell in column), default=0)
    limit = min(longest, MAX_CHARACTERS)
    while True:
        cells = [[shorten(cell, limit) for cell in column] for column in cells]
        size = len(_to_json(cells))
        if size <= TEXT_BYTES or limit == 1:
            break
        limit = max(int(limit * min(TEXT_BYTES / size, 0.9)), 1)
    return {
        "position": rows.tolist(),
        "theme": (themes.theme_positions[rows] % (len(themes.ids) + 1)).tolist(),
        "strength": themes.strength[rows].round(3).tolist(),
        "isShare": themes.memberships is not None,
        "cutAt": limit if limit < longest else None,
        "columns": [
            {"role": role, "name": name, "cells": column}
            for (role, name, _), column in zip(columns, cells)
        ],
    }


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _named_columns(metadata: Any) -> list[tuple[str, Any]]:
    if metadata is None:
        return []
    if isinstance(metadata, list) and all(isinstance(row, Mapping) for row in metadata):
        metadata = pd.DataFrame(metadata)
    if isinstance(metadata, Mapping | pd.DataFrame):
        return [(str(name), values) for name, values in metadata.items()]
    if hasattr(metadata, "columns"):
        return [(str(name), metadata[name]) for name in metadata.columns]
    return [(str(getattr(metadata, "name", None) or "metadata"), metadata)]


def _to_json(value: Any) -> str:
    """Write ASCII JSON in which nothing can close a script element."""
    text = json.dumps(value, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
