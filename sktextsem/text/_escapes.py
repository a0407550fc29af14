"""Decoding the escapes of file formats that reach a column unread: Excel, JSON and RTF.

Each function returns the decoded text, and a list of what it removed, for the report.
"""

import re

# Excel's files escape control characters, such as the carriage return, as "_x000D_".
_EXCEL_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")

_ESCAPED_BREAK = re.compile(r"(?<!\\)(?:\\r)?\\n")
# An escape where prose would have a line break. This tells an escaped text from one
# that mentions a path such as C:\new, or code such as print("Done.\n").
_BREAK_IN_PROSE = re.compile(
    r"""
    [.,!?] (?:\\r)?\\n \w                              # between two clauses
    | [^\s"'`(\\] (?:\\r)?\\n (?:[A-Z] | (?:\\r)?\\n)  # before a capital or blank line
    """,
    re.VERBOSE,
)

_RTF_TOKEN = re.compile(
    r"""
    \\u(?P<unicode>-?\d{1,5})[ ]?
    | (?P<bytes>(?:\\'[0-9a-fA-F]{2})+)
    | \\(?P<control>[a-zA-Z]+|[^\\{}])(?:(?<=[a-zA-Z])(?P<number>-?\d{1,9})?[ ]?)?
    | \\(?P<literal>[\\{}])
    | (?P<text>[^\\{}\r\n]+)
    | [{}]
    """,
    re.VERBOSE,
)
# The control words that stand for a character. All others only format the text.
_RTF_CHARACTERS = {
    **dict.fromkeys(["par", "line", "row", "sect", "page", "\n", "\r"], "\n"),
    **{"tab": "\t", "cell": "\t", "~": " ", "_": "-", "endash": "–", "emdash": "—"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"},
}
# A group with one of these control words is not a part of the document's text.
_RTF_HIDDEN = frozenset(["*", "fonttbl", "colortbl", "stylesheet", "info", "pict"])


def decode_escapes(text: str) -> tuple[str, list[str]]:
    """Decode Excel's escapes, and then RTF or escaped line breaks."""
    removed = []
    if "_x00" in text and (removed := [m[0] for m in _EXCEL_ESCAPE.finditer(text)]):
        text = _EXCEL_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).strip()
    if "\\" not in text:
        return text, removed
    if text.lstrip().startswith("{\\rtf"):
        return _read_rtf(text), [*removed, "{\\rtf}"]
    if "\n" not in text.strip() and _BREAK_IN_PROSE.search(text):
        return _ESCAPED_BREAK.sub("\n", text).strip(), [*removed, "\\n"]
    return text, removed


def _read_rtf(source: str) -> str:
    """Return the text of an RTF document."""
    parts, code_page = [], "1252"
    # A \u escape is followed by substitutes for old readers. \uc says how many.
    n_substitutes, n_to_skip, is_hidden = 1, 0, False
    outer_groups = []
    for token in _RTF_TOKEN.finditer(source):
        control = token["control"]
        if token[0] == "{":
            outer_groups.append((n_substitutes, is_hidden))
        elif token[0] == "}":
            n_substitutes, is_hidden = (
                outer_groups.pop() if outer_groups else (1, False)
            )
        elif is_hidden or control in _RTF_HIDDEN:
            is_hidden = True
        elif control == "ansicpg":
            code_page = token["number"]
        elif control == "uc":
            n_substitutes = max(int(token["number"] or 1), 0)
        elif control:
            parts.append(_RTF_CHARACTERS.get(control, ""))
        elif token["unicode"]:
            parts.append(chr(int(token["unicode"]) % 0x10000))
        elif token["bytes"]:
            data = bytes.fromhex(token["bytes"].replace("\\'", ""))
            parts.append(_decode_bytes(data[n_to_skip:], code_page))
        else:
            parts.append(token["literal"] or token["text"][n_to_skip:])
        n_to_skip = n_substitutes if token["unicode"] else 0
    # The \u escapes are UTF-16 code units, so an emoji is a pair of them.
    units = "".join(parts).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace").strip()


def _decode_bytes(data: bytes, code_page: str) -> str:
    try:
        return data.decode(f"cp{code_page}", "replace")
    except LookupError:
        return data.decode("cp1252", "replace")
