"""Removing HTML tags and comments from a text, and decoding its entities.

An HTML parser takes any ``<word>`` for a tag, but exported text also has
``List<String>`` and ``<ann@example.com>``. So a regular expression finds the
well-formed tags of known elements, and everything else is text.
"""

import re
from html import unescape
from html.entities import html5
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
_ELEMENTS = _BLOCKS | _CELLS | _HIDDEN | _INLINE
# Outlook adds elements with a namespace, such as <o:p>.
_NAMESPACES = ("o:", "v:", "w:", "m:", "st1:")

_VALUE = r"""(?:"[^"<]*"|'[^'<]*'|[^\s"'<>][^\s<>]*(?![^\s>]))"""
# An attribute needs a value, so that "a <b and c> d" is not a tag.
_ATTRIBUTE = (
    rf"\s+(?:[\w:-]+\s*=\s*{_VALUE}|"
    "allowfullscreen|async|checked|controls|defer|disabled|hidden|nowrap|open|selected)"
)
_TAG = rf"<(/?)(\w+(?::\w+)?)(?:{_ATTRIBUTE})*\s*/?>"
_COMMENT = r"<!--(?:(?!<!--).)*?-->|<(?:!doctype|\?xml|!\[(?:end)?if)[^<>]*>"
_ENTITY = r"&(?:[a-z][a-z0-9]{1,31}|#[0-9]{1,7}|#x[0-9a-f]{1,6});"
_MARKDOWN_CODE = r"```.*?```|(?<![`\w])`[^`\n]+`(?!\w)"

_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
# Code in Markdown is a token too, so that the tags within it stay.
_TOKEN = re.compile(rf"(?=[<&`])({_TAG}|{_COMMENT}|{_ENTITY}|{_MARKDOWN_CODE})", _FLAGS)
# Matches the tags that show a text to be HTML. Most bare start tags do not, as one may
# be the subject of a sentence: "How do I centre a <div>?"
_is_proof_of_html = re.compile(r"</|<[bh]r\b|<(?:p|html|body)>|<[^=]*=", _FLAGS).match
_END_OF_HEADING = re.compile(r"</(?:h[1-6]|summary|label|dt|th)>", _FLAGS)
_BLANK_LINES = re.compile(r"\n\s*\n")


class Visible(NamedTuple):
    """A text without its markup."""

    text: str
    removed: list[str]
    #: Whether ``>`` was put before any line, to mark it as quoted.
    has_marks: bool = False


def remove_html(text: str, mark_quotes: bool) -> Visible:
    """Remove the HTML from a text, and list what was removed.

    A block element ends a line. With `mark_quotes`, the lines of a ``<blockquote>``
    get a leading ``>``, as in a plain e-mail.
    """
    if "<" not in text and "&" not in text:
        return Visible(text, [])
    if text.startswith("&lt;") and "<" not in text and "&lt;/" in text:
        text = unescape(text)  # the export has escaped a whole HTML document

    # `split` gives four items per match: the token's source, its closing slash, its tag
    # name, and the text up to the next token.
    first, *pieces = _TOKEN.split(text)
    sources, slashes, following = pieces[::4], pieces[1::4], pieces[3::4]
    names = [name and _element(name) for name in pieces[2::4]]
    if not any(name and _is_proof_of_html(tag) for tag, name in zip(sources, names)):
        removed = [source for source in sources if _decode(source) != source]
        decoded = first + "".join(map(str.__add__, map(_decode, sources), following))
        return Visible(decoded.strip() if removed else text, removed)

    # An element hides its content only if it is closed, or it would hide all the rest.
    closed = {name for name, slash in zip(names, slashes) if slash}
    parts, removed = [first], []
    at_line_start = not first or first[-1] == "\n"
    hidden_by, quote_depth, has_marks = None, 0, False
    for source, slash, name, content in zip(sources, slashes, names, following):
        if not name:
            decoded = _decode(source)
            content = decoded + content
            if decoded != source:
                removed.append(source)
        else:
            removed.append(f"<{name}>")
            if name in _BLOCKS:
                if not at_line_start:
                    parts.append("\n")
                    at_line_start = True
                if name == "blockquote" and mark_quotes:
                    quote_depth = max(quote_depth + (-1 if slash else 1), 0)
            elif name in _CELLS and not (slash or at_line_start):
                parts.append("\t")
            elif name in _HIDDEN and name in closed and hidden_by in (None, name):
                hidden_by = None if slash else name
        if content and not hidden_by:
            if quote_depth:
                content = "> " * at_line_start + content.replace("\n", "\n> ")
                has_marks = True
            parts.append(content)
            at_line_start = content[-1] == "\n"
    return Visible(_BLANK_LINES.sub("\n\n", "".join(parts)).strip(), removed, has_marks)


def label_html_headings(text: str) -> str:
    """Put a colon at the end of each heading, as `label_markdown_headings` does."""
    return _END_OF_HEADING.sub(r":\g<0>", text) if "</" in text else text


def _element(name: str) -> str | None:
    """Return the name of a tag in lower case, or None if HTML has no such element."""
    name = name.lower()
    return name if name in _ELEMENTS or name.startswith(_NAMESPACES) else None


def _decode(token: str) -> str:
    """Drop a comment and decode an entity. Any other token is text."""
    if token.startswith(("<!", "<?")):
        return ""
    if token[0] == "&" and (token[1] == "#" or token[1:] in html5):
        return unescape(token).replace("\xa0", " ")
    return token
