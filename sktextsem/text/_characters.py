"""Classifying characters, and normalising the spelling of words.

There are three steps. `NORMALIZE` maps each character to its normal form, `lower`
lower-cases a text, and `fold_variants` merges alternative spellings of a word.
"""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from sktextsem.text._constants import (
    DOT,
    FULL_STOP,
    HYPHEN,
    LETTER,
    MARK,
    NEWLINE,
    PLUS,
    PUNCTUATION,
    SOFT_HYPHEN,
    SPACE,
    SYMBOL,
    TERMINAL,
    UNKNOWN,
    UNSPACED,
)

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Han.
_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff{_HAN}"
find_unspaced = re.compile(f"[{_UNSPACED}]").search
# In Han and Hangul, one character is often a word.
find_syllable = re.compile(f"[{_HAN}\uac00-\ud7a3]").search

# A character of a word in normalised text: anything but a space or ASCII punctuation.
IN_WORD = r"[^\x00-/:-@\[-`{-\x7f\xad·]"

# Punctuation and spaces, as (kind, normal form, characters).
_PUNCTUATION = [
    (SPACE, " ", "\u200b\u115f\u1160\u2800\u3164\uffa0"),
    (NEWLINE, "\n", "\n\v\f\x85\u2028"),
    (SYMBOL, "\0", "\0"),
    (FULL_STOP, " . ", "。｡！？…‼⁇⁈⁉।॥؟۔։።፧។៕။།\u2029"),
    (TERMINAL, "!", "!"),
    (TERMINAL, "?", "?"),
    (DOT, ".", ".．٫"),
    (PLUS, "+", "+＋"),
    (PLUS, "#", "#＃♯"),
    (SOFT_HYPHEN, "\xad", "\xad"),
    (HYPHEN, "-", "-‐‑－"),
    (HYPHEN, "_", "_–־"),
    (PUNCTUATION, "'", "'’‘ʼ´`＇"),
    (PUNCTUATION, "&", "＆"),
    (PUNCTUATION, "@", "＠"),
    (PUNCTUATION, ",", "٬"),
    (PUNCTUATION, "·", "·\u0387"),
    *((MARK, character, character) for character in "׳״\u200c\u200d"),
]
_LISTED = {
    character: (kind, normal)
    for kind, normal, characters in _PUNCTUATION
    for character in characters
}
# Marks that writers may omit: Hebrew and Arabic vowels, the Arabic tatweel, and
# variation selectors.
_OPTIONAL = re.compile(
    "[\u034f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670"
    "\u06d6-\u06ed\u180b-\u180f\ufe00-\ufe0f\ufe70-\ufe7f\U000e0100-\U000e01ef]"
)
# Thai, Lao and Korean letters that are kept as typed, because NFKC would replace them
# with characters that misspell the word.
_AS_TYPED = re.compile("[\u0e33\u0eb3\u0edc\u0edd\u3131-\u318e]")


@cache
def _classify(character: str) -> tuple[int, str]:
    """Return a character's kind, one of those in `_constants`, and its normal form."""
    if character in _LISTED:
        return _LISTED[character]
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return SPACE, " "
    if character.isascii():
        return LETTER if character.isalnum() else PUNCTUATION, character
    if category == "Cf" or (category[0] in "LM" and _OPTIONAL.match(character)):
        return MARK, ""
    normal = _OPTIONAL.sub("", unicodedata.normalize("NFKC", character))
    if not normal or _AS_TYPED.match(character):
        normal = character
    categories = [unicodedata.category(part)[0] for part in normal]
    if set(categories) == {"M"}:
        return MARK, normal
    # Text from PDFs can have CJK radicals in place of Han characters.
    is_radical = "\u2e80" <= character <= "\u2fdf"
    if (
        find_unspaced(normal)
        and (character.isalnum() or is_radical)
        and normal.isalnum()
    ):
        return UNSPACED, normal if len(normal) == 1 else character
    if character.isalnum() and set(categories) <= set("LMN") and "ʼ" not in normal:
        return LETTER, normal
    return (LETTER, character) if category[0] == "L" else (SYMBOL, " , ")


class Translation(dict[int, str]):
    """A table for `str.translate` that classifies each character on first use.

    `entry` takes a character, its kind and its normal form, and returns the
    translation.
    """

    def __init__(self, entry: Callable[[str, int, str], str]) -> None:
        self.entry = entry

    def __missing__(self, code: int) -> str:
        self[code] = self.entry(chr(code), *_classify(chr(code)))
        return self[code]


_SHAPE_OF_KIND = {LETTER: "L", MARK: "M", UNSPACED: "U"}
# Translates letters to L, marks to M, and letters of scripts without spaces to U.
SHAPES = Translation(lambda _, kind, normal: _SHAPE_OF_KIND.get(kind, " "))
NORMALIZE = Translation(lambda _, kind, normal: normal)
# Normalises letters only. Punctuation is kept, so that a `token_pattern` can match it.
NORMALIZE_LETTERS = Translation(
    lambda character, kind, normal: normal if kind in _SHAPE_OF_KIND else character
)

# For each alphabet, the letters that mark a word as Turkish.
_TURKISH_LETTERS = {"mixed": "ıİğĞşŞ", "romanian": "ıİğĞ"}
_WORD_WITH_I = re.compile(f"(?<!{IN_WORD})(?={IN_WORD}*I){IN_WORD}+")
# (character, pattern, replacement). A pattern is applied only to texts that contain its
# character, because searching for the character is much faster than the pattern.
_RESPELLINGS = [
    ("\u0307", re.compile("(?<=i)\u0307"), ""),  # Python lowers İ to i and a dot
    ("\u0301", re.compile("(?<=[аеёиоуыэюяіїє])\u0301"), ""),  # Russian stress
    ("\u0e4d", re.compile("\u0e4d\u0e32"), "\u0e33"),  # Thai sara am
    # Hebrew abbreviations, which are often typed with ASCII quotes.
    ('"', re.compile('"(?<=[א-ת]")(?=[א-ת])'), "״"),
    ("'", re.compile("'(?<=[א-ת]')(?=[א-ת])"), "׳"),
    ("״", re.compile("״(?![א-ת])"), ""),
    # Joiners are kept only inside Persian and Indic words, whose spelling needs them.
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
    """Lower-case a text whose characters are in their normal form.

    A capital I becomes the dotless ı if `alphabet` is "turkish", and otherwise only in
    words with a letter that is specific to Turkish.
    """
    if alphabet != "turkish" and text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFC", text)
    if alphabet == "turkish":
        text = text.replace("I", "ı")
    elif any(letter in text for letter in _TURKISH_LETTERS[alphabet]):
        is_simple = set(_TURKISH_LETTERS[alphabet]).isdisjoint
        text = _WORD_WITH_I.sub(
            lambda word: word[0] if is_simple(word[0]) else word[0].replace("I", "ı"),
            text,
        )
    text = text.lower()
    if alphabet == "romanian":
        text = text.replace("ş", "ș").replace("ţ", "ț")
    for character, pattern, replacement in _RESPELLINGS:
        if character in text:
            text = pattern.sub(replacement, text)
    return unicodedata.normalize("NFC", text)


# Spelling variants. Words that differ only in these characters share a column, but the
# column's name keeps the original spelling. The German ß and Greek accents are lost in
# upper-case text, and the other variants depend on the writer's keyboard.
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


def fold_variants(word: str) -> str:
    """Return the form that all spelling variants of a lower-case word share."""
    return word if word.isascii() else _VARIANT.sub(lambda c: _VARIANTS[c[0]], word)


# Letters whose form can depend on their neighbours, or on the alphabet: the capital
# sigma, Turkish and Romanian letters, and the parts of a Hangul syllable. Letters past
# the first plane are rare, and later versions of Unicode make some of them combine.
_IN_CONTEXT = re.compile("[ΣıİğĞşŞţŢ\u1100-\u11ff\U00010000-\U0010ffff]")

# Lookup tables for the kernels, indexed by code point and filled in on demand: each
# character's kind, and its lower case. LOWER is 0 for a character that is not a letter,
# or that needs more normalisation than lower-casing.
KINDS = np.zeros(sys.maxunicode + 1, np.uint8)
LOWER = np.zeros(sys.maxunicode + 1, np.uint32)


def classify_characters(codes: np.ndarray) -> None:
    """Fill in `KINDS` and `LOWER` for these code points."""
    for code in np.unique(codes[KINDS[codes] == UNKNOWN]).tolist():
        character = chr(code)
        (kind, normal), lowercase = _classify(character), lower(character, "mixed")
        is_letter = kind in (LETTER, UNSPACED) and normal == character
        is_simple = len(lowercase) == 1 and not _VARIANT.match(lowercase)
        if is_letter and is_simple and not _IN_CONTEXT.match(character):
            LOWER[code] = ord(lowercase)
        # Set KINDS last, because other threads take it as the sign that LOWER is set.
        KINDS[code] = kind


classify_characters(np.arange(128))  # the kernels assume that ASCII is classified
