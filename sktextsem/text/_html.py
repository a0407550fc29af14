"""Removing HTML tags and comments from a text, and decoding its entities.

Browsers take any ``<word>`` for a tag. Exported text also has ``List<String>`` and
``<ann@example.com>``, so only well-formed tags of known elements reach the parser.
That also keeps the parser, which is quadratic on unclosed tags, to linear time.
"""

import re
from html import unescape
from html.entities import html5
from html.parser import HTMLParser

_BLOCKS = frozenset(
    re.findall(
        r"\w+",
        """address article aside blockquote body br caption center dd details div dl dt
        fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html legend
        li main nav ol option p pre section summary table tbody tfoot thead tr ul""",
    )
)
_CELLS = frozenset(["td", "th"])
_HIDDEN = frozenset(["script", "style", "title", "xml"])
_INLINE = frozenset(
    re.findall(
        r"\w+",
        """a abbr b base big button cite code col colgroup del em font head i iframe img
        input ins kbd label link mark meta noscript path picture q s samp select small
        source span strike strong sub sup svg time tt u var video wbr""",
    )
)

# Outlook adds elements with a namespace, such as <o:p>.
_NAME = "|".join([*sorted(_BLOCKS | _CELLS | _HIDDEN | _INLINE), r"(?:[ovwm]|st1):\w+"])
_VALUE = r"""(?:"[^"<]*"|'[^'<]*'|[^\s"'<>][^\s<>]*(?![^\s>]))"""
# An attribute needs a value, so that "a <b and c> d" is not a tag.
_ATTRIBUTE = (
    rf"\s+(?:[\w:-]+\s*=\s*{_VALUE}|"
    "allowfullscreen|async|checked|controls|defer|disabled|hidden|nowrap|open|selected)"
)
_TAG = (
    rf"</?(?:{_NAME})(?:{_ATTRIBUTE})*\s*/?>|<(?:!doctype|\?xml|!\[(?:end)?if)[^<>]*>"
)
_COMMENT = r"<!--(?:(?!<!--).)*?-->"
_ENTITY = r"&(?:[a-z][a-z0-9]{1,31}|#[0-9]{1,7}|#x[0-9a-f]{1,6});"
_MARKDOWN_CODE = r"```(?:(?!```).)*```|(?<![`\w])`[^`\n]+`(?!\w)"

_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_TOKENS = re.compile(
    rf"(?=[<&`])(?:(?P<code>{_MARKDOWN_CODE})|(?P<comment>{_COMMENT})|(?P<tag>{_TAG})"
    rf"|(?P<entity>{_ENTITY})|[<&])",
    _FLAGS,
)
_ENTITIES = re.compile(_ENTITY, _FLAGS)
# A bare start tag may be the subject of a sentence: "How do I centre a <div>?"
_is_proof_of_html = re.compile(r"<[/!?]|<[bh]r\b|<p>|<[^=]*=", _FLAGS).match
_BLANK_LINES = re.compile(r"\n\s*\n")


def remove_html(text: str, mark_quotes: bool) -> tuple[str, list[str]]:
    """Return the text without HTML, and a list of what was removed.

    A block element ends a line. With `mark_quotes`, the lines of a ``<blockquote>``
    get a leading ``>``, as in a plain e-mail.
    """
    removed: list[str] = []
    tokens = list(_TOKENS.finditer(text)) if "<" in text else []
    if not any(
        token.lastgroup in ("tag", "comment") and _is_proof_of_html(token[0])
        for token in tokens
    ):
        return _ENTITIES.sub(lambda match: _decode(match[0], removed), text), removed

    parser = _TextParser(removed, mark_quotes, _find_closed_elements(tokens))
    position = 0
    for token in tokens:
        parser.handle_data(text[position : token.start()])
        position = token.end()
        if token.lastgroup == "tag":
            parser.read_tag(token[0])
        elif token.lastgroup == "comment":
            removed.append(token[0])
        elif token.lastgroup == "entity":
            parser.handle_data(_decode(token[0], removed))
        else:
            parser.handle_data(token[0])
    parser.handle_data(text[position:])
    return _BLANK_LINES.sub("\n\n", "".join(parser.parts)).strip(), removed


def _decode(entity: str, removed: list[str]) -> str:
    if entity[1] != "#" and entity[1:] not in html5:
        return entity
    removed.append(entity)
    return unescape(entity).replace("\xa0", " ")


def _find_closed_elements(tokens: list[re.Match[str]]) -> set[str]:
    return {token[0][2:-1].strip().lower() for token in tokens if token[0][:2] == "</"}


class _TextParser(HTMLParser):
    """Collects the visible text of a document in `parts`."""

    def __init__(self, removed: list[str], mark_quotes: bool, closed: set[str]) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._removed, self._mark_quotes = removed, mark_quotes
        # An element that is never closed does not hide the rest of the text.
        self._can_hide = _HIDDEN & closed
        self._hidden_by: str | None = None
        self._quote_depth = 0
        self._at_line_start = True

    def read_tag(self, tag: str) -> None:
        if tag[1] in "!?":
            self._removed.append(tag)
        else:
            self.feed(tag)
            self.reset()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._removed.append(f"<{tag}>")
        if tag in self._can_hide and not self._hidden_by:
            self._hidden_by = tag
        self._quote_depth += tag == "blockquote"
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self._removed.append(f"<{tag}>")
        if tag == self._hidden_by:
            self._hidden_by = None
        if tag == "blockquote":
            self._quote_depth = max(self._quote_depth - 1, 0)
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._hidden_by or not data:
            return
        if self._mark_quotes and self._quote_depth:
            data = "> " * self._at_line_start + data.replace("\n", "\n> ")
        self.parts.append(data)
        self._at_line_start = data[-1] == "\n"

    def _separate(self, tag: str) -> None:
        if tag in _BLOCKS and not self._at_line_start:
            self.parts.append("\n")
            self._at_line_start = True
        elif tag in _CELLS and not self._at_line_start:
            self.parts.append("\t")
