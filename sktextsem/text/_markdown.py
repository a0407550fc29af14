"""Removing Markdown's markers, link targets, images and code blocks from a text.

The parser reports where each element is, and the markers are deleted from the source,
so everything else stays as it was written. Bullets and indentation are ordinary in
plain text, and ``>`` is left to `_quotes`.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from sktextsem._core.documents import is_blank

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_TASKLISTS
)

# A text without any of these is not parsed, which saves most of the time.
_SIGNS = ["*", "`", "# ", "](", "[ ]", "[x]", "[X]", "|-", "| -", "|:", "| :", "~~~"]
_RULE = re.compile(r"\n[-=]{3,}[ \t\r]*(?:\n|\Z)")
_OPENING_UNDERSCORE = re.compile(r"_(?<!\w_)")
_ATX_HEADING = re.compile(rb"#+[ \t]+")
_UNDERLINE = re.compile(rb"\n[ \t>]*(?:={3,}|-{3,})\s*\Z")
_DELIMITER_ROW = re.compile(rb"\n[^\n]*")
_ADDRESS_SIGN = re.compile(rb"[/.#:]")  # "table[i](x)" is not a link
_LABEL = re.compile(
    r"^(?:#{1,6} [^\r\n]{1,200}(?=\r?\n)|\*\*[^\r\n]{1,200}?\*\*)", re.M
)
_is_identifier = re.compile(rb"__\w{1,100}__").fullmatch
_is_word = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*[.,;:!?]?").fullmatch
_EMPHASIS = {"Emphasis": 1, "Strong": 2}

# A code block is kept if it reads as prose: issue forms put descriptions in them too.
_MIN_PROSE_WORDS = 5
_MIN_PROSE_SHARE = 0.8


class _Cut(NamedTuple):
    """A range of bytes to delete, and its name in a report."""

    start: int
    end: int
    name: str
    #: Whether to keep it if the text has nothing else.
    may_be_text: bool = False


def remove_markdown(text: str) -> tuple[str, list[str]]:
    """Return the text without Markdown, and a list of what was removed.

    Code and rules stay if there is nothing else: a lone log is the message, and "*****"
    is a rating.
    """
    has_sign = any(sign[0] in text and sign in text for sign in _SIGNS)
    if not (has_sign or _RULE.search(text) or _OPENING_UNDERSCORE.search(text)):
        return text, []
    source = text.encode()
    cuts = sorted(
        cut
        for event, span in _PARSER.events_with_range(text)
        if "Text" not in event and "End" not in event and event != "SoftBreak"
        for cut in _find_cuts(event, source, span["start"], span["end"])
    )
    plain, names = _apply_cuts(source, cuts)
    if is_blank(plain):
        return _apply_cuts(source, [cut for cut in cuts if not cut.may_be_text])
    return plain, names


def _apply_cuts(source: bytes, cuts: list[_Cut]) -> tuple[str, list[str]]:
    if not cuts:
        return source.decode(), []
    kept, position = [], 0
    for cut in cuts:
        kept.append(source[position : cut.start])
        position = max(position, cut.end)
    kept.append(source[position:])
    return b"".join(kept).decode().strip(), [cut.name for cut in cuts]


def _find_cuts(event: Any, source: bytes, start: int, end: int) -> Iterator[_Cut]:
    """Yield what to delete for one event of the parser."""
    if isinstance(event, dict):
        event = event.get("Start", event)
    kind = event if isinstance(event, str) else next(iter(event))

    if kind in _EMPHASIS:
        width = _EMPHASIS[kind]
        if _is_outside_words(source, start, end) and not _is_identifier(
            source, start, end
        ):
            yield from _markers(start, end, width, chr(source[start]) * width)
    elif kind == "Code" and _is_outside_words(source, start, end):
        if source.startswith(b"```", start):  # a block that has lost its line breaks
            yield from _code_block(source, start, end)
        else:
            width = 2 if source.startswith(b"``", start) else 1
            yield from _markers(start, end, width, "`")
    elif kind == "CodeBlock" and source.startswith((b"```", b"~~~"), start):
        if source[start + 3 : end].rstrip().endswith(source[start : start + 3]):
            yield from _code_block(source, start, end)
    elif kind == "Heading":
        if match := _ATX_HEADING.match(source, start, end):
            yield _Cut(*match.span(), "# heading")
        elif match := _UNDERLINE.search(source, start, end):
            yield _Cut(match.start() + 1, end, "---")
    elif kind == "Link" and source.startswith(b"[", start):
        target = source.rfind(b"](", start, end)
        if target > 0 and _ADDRESS_SIGN.search(source, target, end):
            yield _Cut(start, start + 1, "[link](address)")
            yield _Cut(target, end, "[link](address)")
    elif kind == "Image":
        yield _Cut(start, end, "![image](address)")
    elif kind == "Table" and (match := _DELIMITER_ROW.search(source, start, end)):
        yield _Cut(*match.span(), "| --- |")
    elif kind == "TaskListMarker":
        yield _Cut(start, end, "[x]")
    elif kind == "Rule":
        yield _Cut(start, end, "---", may_be_text=True)


def _markers(start: int, end: int, width: int, marker: str) -> Iterator[_Cut]:
    yield _Cut(start, start + width, f"{marker}text{marker}")
    yield _Cut(end - width, end, f"{marker}text{marker}")


def _is_outside_words(source: bytes, start: int, end: int) -> bool:
    """Check that an element is not inside a word, as in ``2*3*4`` or ``don`t``."""
    before, after = source[max(start - 1, 0) : start], source[end : end + 1]
    return not (before.isalnum() or after.isalnum())


def _code_block(source: bytes, start: int, end: int) -> Iterator[_Cut]:
    """Yield a code block, or only its fences if it is prose."""
    block = source[start:end]
    first_line_end = block.find(b"\n")  # it may name the language
    first = (
        first_line_end if first_line_end > 0 else len(block) - len(block.lstrip(b"`"))
    )
    last = len(block.rstrip().rstrip(b"`~"))
    tokens = block[first:last].decode().split()
    n_words = sum(_is_word(token) is not None for token in tokens)
    if n_words < max(_MIN_PROSE_WORDS, _MIN_PROSE_SHARE * len(tokens)):
        yield _Cut(start, end, "```code block```", may_be_text=True)
    else:
        yield _Cut(start, start + first, "```")
        yield _Cut(start + last, end, "```")


def label_markdown_headings(text: str) -> str:
    """Put a colon after each heading, and after bold text that begins a line.

    The colon marks the line as the label of a field after its markers are removed.
    """
    return _LABEL.sub(r"\g<0>:", text) if "#" in text or "**" in text else text
