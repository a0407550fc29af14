"""What kind each character is, and one spelling for what reads as the same word."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from sktextsem.text import _kernels as k

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Han.
_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff{_HAN}"
find_unspaced = re.compile(f"[{_UNSPACED}]").search
# In Han and Hangul, one character is often a word.
find_syllable = re.compile(f"[{_HAN}\uac00-\ud7a3]").search

# Part of a word, once the text is in its plain form: all but space and ASCII signs.
IN_WORD = r"[^\x00-/:-@\[-`{-\x7f\xad·]"

# Signs, by kind and plain form.
_SIGNS = [
    (k.SPACE, " ", "\u200b\u115f\u1160\u2800\u3164\uffa0"),
    (k.NEWLINE, "\n", "\n\v\f\x85\u2028"),
    (k.OTHER, "\0", "\0"),
    (k.STOP, " . ", "。｡！？…‼⁇⁈⁉।॥؟۔։።፧។៕။།\u2029"),
    (k.TERMINAL, "!", "!"),
    (k.TERMINAL, "?", "?"),
    (k.DOT, ".", ".．٫"),
    (k.PLUS, "+", "+＋"),
    (k.PLUS, "#", "#＃♯"),
    (k.SOFT, "\xad", "\xad"),
    (k.HYPHEN, "-", "-‐‑－"),
    (k.HYPHEN, "_", "_–־"),
    (k.SIGN, "'", "'’‘ʼ´`＇"),
    (k.SIGN, "&", "＆"),
    (k.SIGN, "@", "＠"),
    (k.SIGN, ",", "٬"),
    (k.SIGN, "·", "·\u0387"),
    *((k.MARK, sign, sign) for sign in "׳״\u200c\u200d"),
]
_DESCRIBED = {sign: (kind, plain) for kind, plain, signs in _SIGNS for sign in signs}
# Marks that writers may leave out: Hebrew and Arabic vowels, the stroke that
# stretches Arabic, and selectors of a glyph.
_OPTIONAL = re.compile(
    "[\u034f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670"
    "\u06d6-\u06ed\u180b-\u180f\ufe00-\ufe0f\ufe70-\ufe7f\U000e0100-\U000e01ef]"
)
# Keyboards give these letters, so their compatibility forms would be misspellings.
_AS_TYPED = re.compile("[\u0e33\u0eb3\u0edc\u0edd\u3131-\u318e]")


@cache
def _describe(character: str) -> tuple[int, str]:
    """Give a character's kind and its plain form."""
    if character in _DESCRIBED:
        return _DESCRIBED[character]
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return k.SPACE, " "
    if character.isascii():
        return k.LETTER if character.isalnum() else k.SIGN, character
    if category == "Cf" or (category[0] in "LM" and _OPTIONAL.match(character)):
        return k.MARK, ""
    plain = _OPTIONAL.sub("", unicodedata.normalize("NFKC", character))
    if not plain or _AS_TYPED.match(character):
        plain = character
    categories = [unicodedata.category(part)[0] for part in plain]
    if set(categories) == {"M"}:
        return k.MARK, plain
    is_radical = "\u2e80" <= character <= "\u2fdf"  # PDFs give these for Han
    if find_unspaced(plain) and (character.isalnum() or is_radical) and plain.isalnum():
        return k.UNSPACED, plain if len(plain) == 1 else character
    if character.isalnum() and set(categories) <= set("LMN") and "ʼ" not in plain:
        return k.LETTER, plain
    return (k.LETTER, character) if category[0] == "L" else (k.OTHER, " , ")


class _Translation(dict[int, str]):
    """A table for `str.translate` that describes a character when it first comes."""

    def __init__(self, entry: Callable[[str, int, str], str]) -> None:
        self.entry = entry

    def __missing__(self, code: int) -> str:
        self[code] = self.entry(chr(code), *_describe(chr(code)))
        return self[code]


_SHAPE_OF_KIND = {k.LETTER: "L", k.MARK: "M", k.UNSPACED: "U"}
# Letters as L, marks as M, characters of a script without spaces as U.
SHAPES = _Translation(lambda _, kind, plain: _SHAPE_OF_KIND.get(kind, " "))
PLAIN = _Translation(lambda _, kind, plain: plain)
PLAIN_LETTERS = _Translation(
    lambda character, kind, plain: plain if kind in _SHAPE_OF_KIND else character
)

_TURKISH_LETTERS = {"mixed": "ıİğĞşŞ", "romanian": "ıİğĞ"}
_WORD_WITH_I = re.compile(f"(?<!{IN_WORD})(?={IN_WORD}*I){IN_WORD}+")
# Each is made only in a text that holds its first item, which is quick to look for.
_RESPELLINGS = [
    ("\u0307", re.compile("(?<=i)\u0307"), ""),  # Python lowers İ to i and a dot
    ("\u0301", re.compile("(?<=[аеёиоуыэюяіїє])\u0301"), ""),  # stress
    ("\u0e4d", re.compile("\u0e4d\u0e32"), "\u0e33"),
    ('"', re.compile('"(?<=[א-ת]")(?=[א-ת])'), "״"),
    ("'", re.compile("'(?<=[א-ת]')(?=[א-ת])"), "׳"),
    ("״", re.compile("״(?![א-ת])"), ""),
    # Persian and Indic spelling puts (non-)joiners inside words.
    *(
        (
            joiner,
            re.compile(f"{joiner}(?:(?<![\u0600-\u0dff].)|(?![\u0600-\u0dff]))"),
            "",
        )
        for joiner in "\u200c\u200d"
    ),
]


def lower(text: str, alphabet: str) -> str:
    """Give text in its plain form one case and one spelling.

    A capital I is the dotless ı if `alphabet` is "turkish", and otherwise in words
    that have a letter which only Turkish has.
    """
    if alphabet != "turkish" and text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFC", text)
    if alphabet == "turkish":
        text = text.replace("I", "ı")
    elif any(letter in text for letter in _TURKISH_LETTERS[alphabet]):
        is_plain = set(_TURKISH_LETTERS[alphabet]).isdisjoint
        text = _WORD_WITH_I.sub(
            lambda word: word[0] if is_plain(word[0]) else word[0].replace("I", "ı"),
            text,
        )
    text = text.lower()
    if alphabet == "romanian":
        text = text.replace("ş", "ș").replace("ţ", "ț")
    for sign, pattern, replacement in _RESPELLINGS:
        if sign in text:
            text = pattern.sub(replacement, text)
    return unicodedata.normalize("NFC", text)


# Spellings that are all in use, and so are kept, but share a column: capitals hide the
# German ß and Greek accents, and keyboards differ in the rest.
_VARIANTS = {
    "ß": "ss",
    "\u200c": "",
    "\u200d": "",
    **dict(zip("άέήίόύώΐΰςёșțœ", [*"αεηιουωϊϋσеşţ", "oe"])),
    **dict(zip("أإآٱیک", "اااايك")),
    **{chr(zero + i): str(i) for zero in (0x660, 0x6F0, 0x966) for i in range(10)},
}
_VARIANT = re.compile(f"[{''.join(_VARIANTS)}]")
find_variants = _VARIANT.finditer


def without_variants(word: str) -> str:
    """Give the form that all spellings of a lower-case word share."""
    return word if word.isascii() else _VARIANT.sub(lambda c: _VARIANTS[c[0]], word)


# Letters whose form can depend on their neighbours, or on the alphabet: the capital
# sigma, Turkish and Romanian letters, and the parts of a Hangul syllable. Letters past
# the first plane are rare, and later versions of Unicode make some of them combine.
_IN_CONTEXT = re.compile("[ΣıİğĞşŞţŢ\u1100-\u11ff\U00010000-\U0010ffff]")

# Tables by code point, for the kernels: each character's kind, and its lower case if it
# is a letter that needs no other care. They are filled in as characters come.
KINDS = np.zeros(sys.maxunicode + 1, np.uint8)
LOWER = np.zeros(sys.maxunicode + 1, np.uint32)


def learn_characters(codes: np.ndarray) -> None:
    """Fill in `KINDS` and `LOWER` for these code points."""
    for code in np.unique(codes[KINDS[codes] == k.UNKNOWN]).tolist():
        character = chr(code)
        (kind, plain), small = _describe(character), lower(character, "mixed")
        is_letter = kind in (k.LETTER, k.UNSPACED) and plain == character
        is_plain = len(small) == 1 and not _VARIANT.match(small)
        if is_letter and is_plain and not _IN_CONTEXT.match(character):
            LOWER[code] = ord(small)
        KINDS[code] = kind  # last, as it tells other threads that both are there


learn_characters(np.arange(128))  # the kernels rely on ASCII being there
