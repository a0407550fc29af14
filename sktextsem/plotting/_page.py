"""The base class of the interactive pages, which assembles one offline HTML file.

The file holds a template, styles and scripts from ``assets``, and the page's content as
JSON. The documents' text appears only in that JSON, and the scripts insert it as text
nodes, so it cannot inject markup.
"""

import base64
import gzip
import html
import json
import os
import posixpath
import re
from graphlib import TopologicalSorter
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

import sktextsem

Content = dict[str, Any]

# `_bundle_modules` supports only named imports and exported declarations.
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(
    r"^export (?=(?:const|function|class) (?:(\w+)|\{ (.+?) \}))", re.MULTILINE
)


class Page:
    """An interactive page that displays in a notebook and saves as one HTML file."""

    _name: str  # the page's folder in ``assets``
    _styles: tuple[str, ...] = ("style",)  # its CSS files; a later one takes priority
    _title: str
    _subtitle: str
    _content: Content  # ``content`` in the scripts

    def to_html(self) -> str:
        """Return the page as an HTML string.

        Returns
        -------
        str
            An HTML document that needs no server and no network.
        """
        styles = ["common/style.css", *(f"{self._name}/{s}.css" for s in self._styles)]
        return Template(_read_asset("page.html")).substitute(
            title=html.escape(self._title),
            subtitle=self._subtitle,
            style="".join(map(_read_asset, styles)),
            body=_read_asset(f"{self._name}/body.html"),
            content=_encode_content(self._content),
            script=_bundle_modules(f"{self._name}/main.js"),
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
        # An iframe keeps the page's styles and scripts apart from the notebook's.
        return Template(_read_asset("frame.html")).substitute(
            title=html.escape(self._title), page=html.escape(self.to_html())
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._subtitle}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_format": sktextsem._PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        pickle_format = state.pop("_format", 2)  # formats 1 and 2 have no such key
        sktextsem._check_format(type(self).__name__, pickle_format)
        if pickle_format < sktextsem._PICKLE_FORMAT:
            from sktextsem._compat._pages import migrate_page

            state = migrate_page(self._name, state, pickle_format)
        vars(self).update(state)


def pluralize(n: int, noun: str) -> str:
    """Format a count with its noun, such as "1 topic" or "1,200 documents"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _encode_content(content: Content) -> str:
    """Encode content as gzipped JSON in Base64, which cannot close a script element."""
    text = json.dumps(
        content,
        ensure_ascii=False,
        allow_nan=False,
        separators=(",", ":"),
        default=np.ndarray.tolist,
    )
    # UTF-8 cannot encode a lone surrogate, but its backslash escape is valid JSON.
    data = text.encode("utf-8", "backslashreplace")
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode("ascii")


def _read_asset(path: str) -> str:
    return (files(__package__) / "assets" / path).read_text(encoding="utf-8")


def _bundle_modules(main: str) -> str:
    """Bundle the ES module `main` and all that it imports into one script.

    Each module becomes a function that returns its exports. The functions run in
    dependency order, and their results are kept in the object ``modules``.
    """
    bodies: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    pending = [main]
    while pending:
        path = pending.pop()
        if path not in bodies:
            bodies[path], imports[path] = _to_function_body(path)
            pending += imports[path]
    return "const modules = {};\n" + "".join(
        f'modules["{path}"] = await (async () => {{\n{bodies[path]}}})();\n'
        for path in TopologicalSorter(imports).static_order()
    )


def _to_function_body(path: str) -> tuple[str, list[str]]:
    """Rewrite a module as a function body, and list the paths that it imports."""
    source, imported = _read_asset(path), []

    def replace_import(match: re.Match[str]) -> str:
        imported.append(posixpath.normpath(f"{posixpath.dirname(path)}/{match[2]}"))
        return f'const {match[1]} = modules["{imported[-1]}"];'

    exported = ", ".join(name or names for name, names in _EXPORT.findall(source))
    body = _EXPORT.sub("", _IMPORT.sub(replace_import, source))
    return f"{body}return {{ {exported} }};\n", imported
