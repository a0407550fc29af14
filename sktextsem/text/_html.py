"""Removing HTML tags and comments from a text, and decoding its entities and escapes.

Browsers take any ``<word>`` for a tag. Exported text also has ``List<String>`` and
``<ann@example.com>``, so only well-formed tags of known elements reach the parser.
That also keeps the parser, which is quadratic on unclosed tags, to linear time.
"""

import re
from html import escape, unescape
from html.entities import html5
from html.parser import HTMLParser
from typing import NamedTuple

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
_TAG = rf"</?(?P<name>{_NAME})(?:{_ATTRIBUTE})*\s*/?>"
_COMMENT = r"<!--(?:(?!<!--).)*?-->|<(?:!doctype|\?xml|!\[(?:end)?if)[^<>]*>"
_ENTITY = r"&(?:[a-z][a-z0-9]{1,31}|#[0-9]{1,7}|#x[0-9a-f]{1,6});"
_MARKDOWN_CODE = r"```.*?```|(?<![`\w])`[^`\n]+`(?!\w)"

_START_OF_TAG = re.compile(r"<(?:[/!?]|[\w:]{1,20}[\s/>])")
_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_TOKENS = re.compile(
    rf"(?=[<&`])(?:<+(?=<)|{_MARKDOWN_CODE}|(?P<comment>{_COMMENT})|(?P<tag>{_TAG})"
    rf"|(?P<entity>{_ENTITY})|[<&])",
    _FLAGS,
)
# Matches the tags that show a text to be HTML. Most bare start tags do not, as one may
# be the subject of a sentence: "How do I centre a <div>?"
_is_proof_of_html = re.compile(r"</|<[bh]r\b|<(?:p|html|body)>|<[^=]*=", _FLAGS).match
_END_OF_HEADING = re.compile(r"</(?:h[1-6]|summary|label|dt|th)>", _FLAGS)
_BLANK_LINES = re.compile(r"\n\s*\n")
# Excel's files escape control characters, such as the carriage return, as "_x000D_".
_EXCEL_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")


class Visible(NamedTuple):
    """The result of `remove_html`."""

    text: str
    removed: list[str]
    #: Whether any line was prefixed with ``>``, to mark it as quoted.
    has_marks: bool = False


def decode_excel_escapes(text: str) -> tuple[str, list[str]]:
    """Return the text with Excel's escapes decoded, and a list of them."""
    if "_x00" not in text or not (found := list(_EXCEL_ESCAPE.finditer(text))):
        return text, []
    decoded = _EXCEL_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return decoded.strip(), [match[0] for match in found]


def remove_html(text: str, mark_quotes: bool) -> Visible:
    """Remove the HTML from a text, and list what was removed.

    A block element ends a line. With `mark_quotes`, the lines of a ``<blockquote>``
    get a leading ``>``, as in a plain e-mail.
    """
    if not (_START_OF_TAG.search(text) or ("&" in text and ";" in text)):
        return Visible(text, [])
    tags = [t[0] for t in _TOKENS.finditer(text) if t["tag"]]
    is_html = any(map(_is_proof_of_html, tags))
    removed: list[str] = []

    def prepare(token: re.Match[str]) -> str:
        source = token[0]
        if token["comment"]:
            removed.append(source)
            return ""
        if token["tag"] and is_html:
            removed.append(f"<{token['name'].lower()}>")
            return source
        if token["entity"] and (source[1] == "#" or source[1:] in html5):
            removed.append(source)
            source = unescape(source).replace("\xa0", " ")
        return escape(source, quote=False) if is_html else source

    prepared = _TOKENS.sub(prepare, text)
    if not is_html:
        return Visible(prepared.strip() if removed else text, removed)
    closed = {tag[2:-1].strip().lower() for tag in tags if tag[1] == "/"}
    parser = _TextParser(mark_quotes, hidden=_HIDDEN & closed)
    parser.feed(prepared)
    parser.close()
    visible = _BLANK_LINES.sub("\n\n", "".join(parser.parts)).strip()
    return Visible(visible, removed, parser.has_marks)


def label_html_headings(text: str) -> str:
    """Put a colon at the end of each heading, as `label_markdown_headings` does."""
    return _END_OF_HEADING.sub(r":\g<0>", text) if "</" in text else text


class _TextParser(HTMLParser):
    """Collects in `parts` the text that is outside the `hidden` elements."""

    # No element has raw content, so that an unclosed one does not swallow the rest.
    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self, mark_quotes: bool, hidden: frozenset[str]) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.has_marks = False
        self._mark_quotes, self._hidden = mark_quotes, hidden
        self._hidden_by: str | None = None
        self._quote_depth = 0
        self._at_line_start = True

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self._hidden and not self._hidden_by:
            self._hidden_by = tag
        if tag == "blockquote":
            self._quote_depth += 1
        if tag in _CELLS and not self._at_line_start:
            self.parts.append("\t")
        self._end_line(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._hidden_by = None
        if tag == "blockquote":
            self._quote_depth = max(self._quote_depth - 1, 0)
        self._end_line(tag)

    def handle_data(self, data: str) -> None:
        if self._hidden_by or not data:
            return
        if self._mark_quotes and self._quote_depth:
            data = "> " * self._at_line_start + data.replace("\n", "\n> ")
            self.has_marks = True
        self.parts.append(data)
        self._at_line_start = data[-1] == "\n"

    def _end_line(self, tag: str) -> None:
        if tag in _BLOCKS and not self._at_line_start:
            self.parts.append("\n")
            self._at_line_start = True
