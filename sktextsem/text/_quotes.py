"""Removing the quoted messages from an e-mail or a comment.

Mail programs quote in two ways. *Marked* lines begin with ``>``, and the reply may be
above, below or between them. Unmarked *history* runs from a header to the end of the
text. The header is an attribution ("On 3 May, Ann wrote:"), a block of fields from
"From:" to "Subject:", or a separator. Marks are the same in every language; headers are
listed for the common ones.

The searches start from a colon or another literal, which is many times faster than
trying a list of words at every position.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sktextsem.text._characters import find_unspaced


def _words(alternatives: str) -> tuple[str, ...]:
    return tuple(alternatives.split("|"))


_ON = "On|Am|Le|El|Il giorno|Il|Em|No dia|Op|Den|På|W dniu|Dne|Στις|在"
_WROTE = _words(
    "wrote|a écrit|escribió|ha scritto|escreveu|pisze|napisał(a)|yazdı|пишет|писал(а)|"
    "写道|寫道|書きました|작성"
)
_WROTE_BEFORE_NAME = _words(" schrieb | schreef | skrev | kirjoitti | napsal | كتب ")
_FROM = _words("From|Von|De|Da|Van|Från|Fra|Od|Kimden|От|发件人|寄件者|差出人")
_SENT = _words(
    "Sent|Gesendet|Envoyé|Enviado el|Enviado|Enviada em|Inviato|Verzonden|Skickat|"
    "Sendt|Wysłano|Gönderildi|Отправлено|发送时间|寄件日期|送信日時"
)
# Other fields, which some programs put above "From:".
_EARLIER = (
    "To|Cc|CC|Bcc|Reply-To|Date|An|Datum|À|Para|Fecha|Data|Aan|Till|Til|Do|Kime|Tarih|"
    "Кому|Дата|收件人|日期|宛先|日付"
)
_SUBJECT = _words(
    "Subject|Betreff|Objet|Asunto|Oggetto|Assunto|Onderwerp|Ämne|Emne|Temat|Konu|Тема|"
    "主题|主旨|件名"
)
_ORIGINAL = (
    "Original Message|Ursprüngliche Nachricht|Original-Nachricht|Message d.origine|"
    "Mensaje original|Messaggio originale|Mensagem original|Oorspronkelijk bericht|"
    "Исходное сообщение|原始邮件"
)
_FORWARDED = (
    "Forwarded message|Weitergeleitete Nachricht|Message transféré|Mensaje reenviado|"
    "Messaggio inoltrato|Mensagem encaminhada|Doorgestuurd bericht|"
    "Пересылаемое сообщение|转发的邮件"
)
# Words with which a writer says that the message below is forwarded, and not quoted.
_FORWARDING_NOTES = _words(
    "fw:|fwd:|see below|message below|mail below|complaint below|siehe unten|"
    "ci-dessous|reenvío|inoltro"
)
# These two also occur in messages: "Call forwarding is broken", "FYI my card is lost".
_FORWARDING_SENTENCE = re.compile(
    r"""
    \b(?:fyi|forwarding)\b[^.!?\n]{0,40}\b(?:this|these|below|following|from)\b
    | (?:^|[.!?,][ ]|\b(?:am|are|just)[ ]|['’]m[ ])forwarding\b     # it is the verb
    | \bfyi\b(?!(?:[ ,:-]+(?-i:[a-z]|I\b)[\w'’]*){3})           # no sentence follows
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)

# The kind of a header says what to do with the text below it:
# - "reply": remove it, as it is an earlier message.
# - "forward", or the fields of a contact "form": keep it.
# - "unclear": Outlook writes the same header for a reply and a forward. Remove the text
#   unless there is no message above the header.
_Kind = Literal["reply", "unclear", "forward", "form"]

_SEPARATORS: list[tuple[re.Pattern[str], _Kind]] = [
    (re.compile(rf"--(?<!---)-* ?(?i:{_ORIGINAL}) ?--+"), "unclear"),
    (re.compile(rf"--(?<!---)-* ?(?i:{_FORWARDED}) ?--+"), "forward"),
    (re.compile("Begin forwarded message:"), "forward"),
    (re.compile(r"##- [^\n#]{10,100} -##"), "reply"),  # Zendesk's "reply above this"
]

# The most characters in a field's label, an attribution and a block of fields. These
# limits keep the searches linear.
_MAX_LABEL, _MAX_ATTRIBUTION, _MAX_FIELDS = 16, 200, 1000

_COLON = re.compile(r":(?![\d/])")  # not that of a time or a URL
_ATTRIBUTION_START = re.compile(rf"(?:{_ON})(?![a-z])(?=[^\n]{{0,25}}\d)")
_LATER_FIELDS = re.compile(r"[^\n]{0,200}((?:\n[\w-]{1,12} ?:[^\n]*[@\d][^\n]*){1,8})")
# A field above "From:". Unless it starts a line, it needs an address or a date.
_EARLIER_FIELD = re.compile(
    rf"(?m:^)(?:{_EARLIER}) ?:.{{0,200}}\n\Z"
    rf"|(?<!\S)(?:{_EARLIER}) ?:(?=.{{0,40}}[@\d]).{{0,200}}\Z"
)
_REPLY_PREFIX = re.compile(r"\s*(?:re|aw|sv|antw|r|odp|回复|答复) ?:", re.IGNORECASE)
_FORWARD_PREFIX = re.compile(r"\s*(?:fwd?|wg|tr|rv|enc|i|转发) ?:", re.IGNORECASE)
_TIME_OR_ADDRESS = re.compile(r"\d:\d\d|\w@\w")
_YEAR = re.compile(r"\b20\d\d\b")
_LINE_END = re.compile(r"[ \t\r]*(?:\n|\Z)")
_TEXT_END = re.compile(r"\s*\Z")
_MARK_AHEAD = re.compile(r"\s*>")

_FIRST_MARK = re.compile(r"\n {0,3}>")
_MARKED_LINES = re.compile(r"^(?: {0,3}>[^\n]*\n?)+", re.MULTILINE)
_MARKS = re.compile(r"^ {0,3}(?:> ?)+", re.MULTILINE)
# "> 5 days" is a comparison, ">>> f()" a prompt, and ">_<" a face.
_MARKED_WORD = re.compile(r"^ {0,3}(?:> ?){1,2}[\"“(]?[^\W\d_]", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?…。！？।؟][\"”)]?\s*$", re.MULTILINE)
# A line with fewer words may be a title, or an item of a list or a menu.
_MIN_LINE_WORDS = 3


class Message(NamedTuple):
    """The result of `remove_quotes`."""

    text: str
    removed: list[str]
    #: What is below an "unclear" header. It replaces `text` if that is all boilerplate.
    history: str = ""


class _Header(NamedTuple):
    start: int
    end: int
    kind: _Kind


def remove_quotes(text: str) -> Message:
    """Remove the messages that a text quotes, and list the removed lines.

    A forwarded message is kept, without its header. So is a quotation that has no text
    beside it.
    """
    own = text
    removed: list[str] = []
    headers = _find_headers(text)
    if _FIRST_MARK.search("\n" + text):
        own, removed = _remove_marked(text, headers)
        headers = _find_headers(own) if headers and removed else headers
    if not headers:
        return Message(own.strip() if removed else text, removed)
    above = own[: headers[0].start]
    is_below_title = headers[0].kind == "unclear" and _is_title(above)
    if is_below_title or _is_forwarding_note(above):
        headers[0] = headers[0]._replace(kind="forward")

    kept, position, n_read = _read_message(own, headers, 0, removed)
    removed += own[position:].splitlines()
    if n_read == len(headers):
        return Message(kept, removed)
    history = _read_message(own, headers[n_read:], position, [])[0]
    return Message(kept, removed, history if headers[n_read].kind == "unclear" else "")


def remove_marks(text: str) -> str:
    """Remove the ``>`` from the start of each line."""
    return _MARKS.sub("", text)


def _read_message(
    text: str, headers: list[_Header], position: int, removed: list[str]
) -> tuple[str, int, int]:
    """Read from `position` up to the history, and add the headers met to `removed`.

    Returns the text read, where it ends, and the number of headers within it.
    """
    parts, has_text = [], False
    for number, header in enumerate(headers):
        parts.append(text[position : header.start])
        has_text = has_text or bool(parts[-1].strip())
        if has_text and header.kind in ("reply", "unclear"):
            return "".join(parts).strip(), header.start, number
        removed += text[header.start : header.end].splitlines()
        position = header.end
    return ("".join(parts) + text[position:]).strip(), len(text), len(headers)


def _remove_marked(text: str, headers: list[_Header]) -> tuple[str, list[str]]:
    """Remove each block of marked lines that is a quoted message, with its header."""
    header_starts = {header.end: header.start for header in headers}
    kept, quoted, position, previous = [], [], 0, 0
    for block in _MARKED_LINES.finditer(text):
        above = text[previous : block.start()].rstrip()
        line = above[above.rfind("\n") + 1 :]
        line_end, previous = previous + len(above), block.end()
        start = block.start()
        if line_end in header_starts:
            start = max(header_starts[line_end], position)
        elif line.endswith((":", "：")):  # an attribution in another language?
            is_dated = _TIME_OR_ADDRESS.search(line) or _YEAR.search(line)
            if len(line) > _MAX_ATTRIBUTION or not is_dated:
                continue  # the writer introduces it, as in "The error is:"
            start = line_end - len(line)
        elif not _is_message(text, block):
            continue
        kept.append(text[position:start])
        quoted.append(text[start : block.end()])
        position = block.end()
    if not quoted:
        return text, []
    own = "".join([*kept, text[position:]])
    is_forward = bool(headers) and headers[0].kind == "forward"
    if is_forward or not own.strip() or _is_forwarding_note(kept[0]):
        return remove_marks(text), [">"]
    return own, remove_marks("".join(quoted)).splitlines()


def _is_message(text: str, block: re.Match[str]) -> bool:
    """Check whether marked lines without an attribution read as a quoted message.

    They do if they have a whole sentence, or are a paragraph of prose that ends the
    text. People also write menu paths and lists with ">".
    """
    if not _MARKED_WORD.search(block[0]):
        return False
    quoted = remove_marks(block[0]).lstrip()
    if not quoted[0].islower() and _SENTENCE_END.search(quoted):
        return True
    if not _TEXT_END.match(text, block.end()):
        return False
    above = text[: block.start()].splitlines()
    is_prose = any(len(line.split()) >= _MIN_LINE_WORDS for line in quoted.splitlines())
    return is_prose and not (above and above[-1].strip())


def _is_forwarding_note(text: str) -> bool:
    lower = text.lower()
    if ("fyi" in lower or "forwarding" in lower) and _FORWARDING_SENTENCE.search(text):
        return True
    return any(
        note in lower and re.search(rf"\b{note}", lower) for note in _FORWARDING_NOTES
    )


def _is_title(text: str) -> bool:
    """Check whether a text is too little to be a reply, like "Ticket 4711"."""
    is_short = 0 < len(text.split(maxsplit=_MIN_LINE_WORDS)) < _MIN_LINE_WORDS
    return is_short and not (_SENTENCE_END.search(text) or find_unspaced(text))


def _find_headers(text: str) -> list[_Header]:
    """List the headers in order, with each separator joined to the fields below it."""
    text = text.replace("：", ":")
    labels = [
        (text[max(colon - _MAX_LABEL, 0) : colon].rstrip(" \xa0"), colon)
        for colon in map(re.Match.start, _COLON.finditer(text))
    ]
    found = [
        _Header(*match.span(), kind)
        for pattern, kind in _SEPARATORS
        for match in pattern.finditer(text)
    ]
    if labels:
        found += [*_find_attributions(text, labels), *_find_fields(text, labels)]
    headers: list[_Header] = []
    for header in sorted(found):
        if headers and not text[headers[-1].end : header.start].strip():
            first = headers.pop()
            is_clarified = first.kind == "unclear" and header.kind != "form"
            kind = header.kind if is_clarified else first.kind
            header = _Header(first.start, max(first.end, header.end), kind)
        headers.append(header)
    return headers


def _find_attributions(text: str, labels: list[tuple[str, int]]) -> Iterator[_Header]:
    """Find each "On 3 May, Ann wrote:" that is not reported speech.

    `labels` has the position of each colon, and the characters before it.
    """
    has_early_verb = any(map(text.__contains__, _WROTE_BEFORE_NAME))
    previous = 0
    for label, colon in labels:
        low, previous = max(previous, colon - _MAX_ATTRIBUTION), colon + 1
        if not label.endswith(_WROTE) and not (
            has_early_verb
            and any(map(text[low:colon].__contains__, _WROTE_BEFORE_NAME))
        ):
            continue
        ends_line = _LINE_END.match(text, colon + 1)
        starts = [m.start() for m in _ATTRIBUTION_START.finditer(text, low, colon)]
        if starts and text.count("\n", starts[-1], colon) <= 1:  # it may be wrapped
            start, is_sure = starts[-1], bool(ends_line)
        elif ends_line:
            start, is_sure = max(text.rfind("\n", low, colon) + 1, low), False
        else:
            continue
        is_precise = _TIME_OR_ADDRESS.search(text, start, colon)
        if is_sure or is_precise or _MARK_AHEAD.match(text, colon + 1):
            yield _Header(start, colon + 1, "reply")


def _find_fields(text: str, labels: list[tuple[str, int]]) -> Iterator[_Header]:
    """Find each block of fields from "From:" to "Subject:".

    The header stops before the subject's text, which may be content. Fields below the
    subject are a second header, of the kind that removes nothing else.
    """
    start, was_sent, floor = None, False, 0
    for label, colon in labels:
        if label.endswith(_FROM):
            start = text.rfind(next(filter(label.endswith, _FROM)), 0, colon)
            was_sent = False
        elif start is None or colon - start > _MAX_FIELDS:
            continue
        elif label.endswith(_SENT):
            was_sent = True
        elif label.endswith(_SUBJECT):
            start, floor = _extend_up(text, start, floor), colon
            if prefix := _FORWARD_PREFIX.match(text, colon + 1):
                yield _Header(start, prefix.end(), "forward")
            elif prefix := _REPLY_PREFIX.match(text, colon + 1):
                yield _Header(start, prefix.end(), "reply")
            else:  # a contact form has these fields too, but no "Sent:"
                yield _Header(start, colon + 1, "unclear" if was_sent else "form")
            if later := _LATER_FIELDS.match(text, colon + 1):
                yield _Header(*later.span(1), "forward")
            start = None


def _extend_up(text: str, start: int, floor: int) -> int:
    """Move the start of a header up over the fields that directly precede it."""
    floor = max(floor, start - _MAX_FIELDS)
    while start > floor:
        line_start = max(text.rfind("\n", floor, start - 1) + 1, floor)
        if not (field := _EARLIER_FIELD.search(text, line_start, start)):
            break
        start = field.start()
    return start
