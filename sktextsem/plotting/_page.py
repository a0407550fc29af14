"""What the interactive views share: one HTML file, with their content packed inside.

Users' text enters a page only as JSON, which the scripts write as text nodes.
"""

import base64
import gzip
import html
import json
import os
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from sktextsem.plotting._scripts import join_modules, read_asset

Content = dict[str, Any]


class Page:
    """A view that shows in a notebook and saves as one file."""

    _name: str
    _title: str
    _subtitle: str
    _content: Content

    def to_html(self) -> str:
        """Give the whole page as text.

        Returns
        -------
        str
            An HTML document that needs no server and no network.
        """
        styles = ["common/style.css", f"{self._name}/style.css"]
        return Template(read_asset("page.html")).substitute(
            title=html.escape(self._title),
            subtitle=self._subtitle,
            style="".join(map(read_asset, styles)),
            body=read_asset(f"{self._name}/body.html"),
            content=_pack(self._content),
            script=join_modules(f"{self._name}/main.js"),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file that needs no server and no network.

        Parameters
        ----------
        path : str or path
            The file, which is replaced if it exists.
        """
        Path(path).expanduser().write_bytes(self.to_html().encode("utf-8", "replace"))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return Template(read_asset("frame.html")).substitute(
            title=html.escape(self._title), page=html.escape(self.to_html())
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._subtitle}>"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _pack(content: Content) -> str:
    """Write JSON, compressed, in base 64, in which nothing can close an element."""
    text = json.dumps(
        content,
        ensure_ascii=False,
        allow_nan=False,
        separators=(",", ":"),
        default=np.ndarray.tolist,
    )
    # A lone surrogate has no UTF-8, and Python's escape for it is JSON's too.
    data = text.encode("utf-8", "backslashreplace")
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode("ascii")
