"""Cutting a text into lower-case words."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from itertools import chain, pairwise

from sktextsem._core.parameters import ParameterError

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
find_unspaced = re.compile(f"[{_UNSPACED}]").search
# Runs too long to be one word: of Han and hiragana, or of Thai and Lao.
find_clause = re.compile("[\u3040-\u309f\u4e00-\u9fff]{8}|[\u0e00-\u0eff]{25}").search
# Soft hyphens, word joiners and variation selectors change the look of a word only.
_INVISIBLE = re.compile("[\u00ad\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_LETTERS = re.compile(r"\w+")
_ASCII_WORDS = {c: chr(c).lower() if chr(c).isalnum() else " " for c in range(128)}


def build_tokenizer(token_pattern: str | None) -> Callable[[str], list[str]]:
    """Give the function from a text to its words, in order."""
    if token_pattern is None:
        return _split
    try:
        pattern = re.compile(token_pattern)
    except (re.error, TypeError) as error:
        raise ParameterError(
            f"token_pattern must be a regular expression or None; got "
            f"{token_pattern!r}: {error}."
        ) from None
    if pattern.groups > 1:
        raise ParameterError(
            "token_pattern may have one capturing group at most. Write the others "
            "as (?:...)."
        )
    return partial(_match, pattern)


def split_stop_words(
    token_pattern: str | None, stop_words: list[str]
) -> tuple[Callable[[str], list[str]], list[str]]:
    """Give a tokenizer that cuts out stop words that no token equals, and the others.

    Those are single characters where text is cut into pairs, and words of which a
    pattern finds only a part, as the "won" of "won't".
    """
    tokenize, cuts = build_tokenizer(token_pattern), {}
    for word in stop_words:
        if token_pattern is None:
            if len(word) == 1 and find_unspaced(word):
                cuts[word] = _normalize(word)
        elif tokens := tokenize(word):
            parts = _LETTERS.findall(_normalize(word))
            if parts and parts != _LETTERS.findall(" ".join(tokens)):
                cuts[word] = r"\b" + r"\W+".join(parts) + r"\b"
    if cuts:
        longest_first = sorted(cuts.values(), key=len, reverse=True)
        tokenize = partial(_without, re.compile("|".join(longest_first)), tokenize)
    return tokenize, [word for word in stop_words if word not in cuts]


def _without(
    cut: re.Pattern[str], tokenize: Callable[[str], list[str]], text: str
) -> list[str]:
    return tokenize(cut.sub(" ", _normalize(text)))


def _match(pattern: re.Pattern[str], text: str) -> list[str]:
    return pattern.findall(_normalize(text))


def _normalize(text: str) -> str:
    """Give one spelling to what a reader takes for the same letters."""
    text = _INVISIBLE.sub("", text)
    if not unicodedata.is_normalized("NFKC", text):
        # Ligatures and wide letters only: a trade mark sign must not become "tm".
        text = re.sub(r"\w+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
    # Python lowers the Turkish capital İ to an i with a second dot.
    return unicodedata.normalize("NFC", text.lower().replace("i\u0307", "i"))


def _split(text: str) -> list[str]:
    if text.isascii():
        return text.translate(_ASCII_WORDS).split()
    text = _normalize(text)
    word, unspaced_run, character = _patterns()

    def pairs(run: re.Match[str]) -> str:
        characters = character.findall(run[0])
        return f" {' '.join(a + b for a, b in pairwise(characters)) or run[0]} "

    if find_unspaced(text):
        text = unspaced_run.sub(pairs, text)
    return word.findall(text)


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    """Compile what needs the combining marks, which ``\\w`` leaves out."""
    planes = map(chr, chain(range(0x300, 0x3400), range(0xA000, 0x1F000)))
    marks = "".join(c for c in planes if unicodedata.category(c)[0] == "M")
    # The look-ahead spares ASCII separators a search through the long class.
    mark, letter = rf"(?:(?![\0-\x7f])[{marks}])", r"[^\W_]"
    character = rf"(?=[{_UNSPACED}]){letter}{mark}*"
    return (
        # Persian and Indic spelling puts (non-)joiners inside words.
        re.compile(rf"{letter}+(?:{mark}+{letter}*|[\u200c\u200d]{letter}+)*"),
        re.compile(f"(?:{character})+"),
        re.compile(character),
    )
