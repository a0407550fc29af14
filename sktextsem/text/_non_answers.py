"""Finding answers that say nothing, such as "N/A" and "no comment".

A non-answer has no word about any subject. It is built only from the phrases that
``non_answers.ini`` lists for one language, which are of six kinds:

- ``empty`` is a non-answer by itself: "nothing", "idk".
- ``reference`` points to another answer, unless it is negated: "same as before".
- ``negation`` makes a non-answer of the words around it: "not", "can't".
- ``filler`` is about answering, and is not enough by itself: "comment", "I", "thanks".
- ``alone`` counts only as the whole text: "blank", "no response".
- ``note`` is what a survey tool adds to such a phrase: "respondent", "entered".

So "I can't think of anything" is a non-answer, and "I can't see anything" is not.
A cell that holds no language at all, such as binary data, is a non-answer too.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sktextsem._core.documents import is_blank, iter_documents
from sktextsem.text._characters import Translation, find_syllable, find_unspaced
from sktextsem.text._resources import read_ini

# A longer text is an answer if it has any language, so its words are not read.
_MAX_CHARACTERS = 120
# A typo in a short word is often another word, such as "quiet" for "quite". So typos
# are accepted only in words of this length or more, and those listed under "misspelt".
_LONG_WORD = 8
# In a word shorter than this, no letter may be dropped, and only the last replaced.
_MEDIUM_WORD = 6

_match_placeholder = re.compile(
    r"""
    # Words that would be an answer without their punctuation.
    \#(value|ref|name|num|div/0|error)[!?]
    | [\[(<] (deleted|removed|missing
              |no\ (text|data|content|value|entry|message|subject)) [\])>]
    # The prompt of a field that was left as it was.
    | click\ (or\ tap\ )?here\ to\ enter\ text\.?
    | (please\ )? (type|enter|write) (?=.*(your|here))
      (\ your)? (\ (answer|response|comments?|feedback|message|text))? (\ here)? [.…:]*
    """,
    re.IGNORECASE | re.VERBOSE,
).fullmatch
# One run of base64, or lines of it as long as those of an e-mail's attachment.
_match_base64 = re.compile(
    r"(data:[\w/+.-]+;base64,)?([A-Za-z0-9+/]{60,}\s+)*[A-Za-z0-9+/]*=*"
).fullmatch
# Control characters, except white space, the escape of a terminal's colour codes, and
# the null, which fills text in UTF-16 that was decoded as Latin-1.
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
# A tenth of random bytes are such characters. Logs use one or two kinds as separators,
# and text from a PDF may have a few in place of ligatures.
_MIN_CONTROL_SHARE, _MIN_CONTROL_KINDS = 0.05, 5
_find_letter_or_digit = re.compile(r"[^\W_]").search
# Emoticons, such as ":)" and "^_^", need one of these.
_EMOTICON_PARTS = frozenset(":;()^")
_NUMBER = re.compile(r"\d+")
_STRETCHED_LETTER = re.compile(r"(.)\1{2,}")
_ACCENT = re.compile("[\u0300-\u036f\u0653-\u0655]")
# Letters that people type in two ways, and that Unicode does not decompose.
_PLAIN_LETTERS = str.maketrans("ıłøđیىکة", "ilodييكه")

_KEYBOARD_ROWS = "qwertyuiop asdfghjkl zxcvbnm ицукенг фывапролд"
# A shorter run of keys may be a word: "Wert" is German for "value".
_MIN_RUN_LETTERS = 5
# Three neighbouring keys, in either direction.
_KEY_RUNS = {
    keys[start : start + 3]
    for row in _KEYBOARD_ROWS.split()
    for keys in (row, row[::-1])
    for start in range(len(row) - 2)
}
_NEIGHBORS = {run[1]: run[0] + run[2] for run in sorted(_KEY_RUNS)}
_match_unpronounceable = re.compile(
    r"""
    ([a-ln-z])\1+                         # one key; but "mmm" is praise
    | asdf | sdfg | dfgh | fghj | ghjk | hjkl | qwer | zxcv
    | [b-df-hj-np-tv-xz]{7,}              # no vowel, and longer than an acronym
    | (?=.*[sdfghjkl]{4})[asdfghjkl]{5,}  # only the home row, with 4 consonants running
    | [a-z]*[sdfghjkl]{6}[a-z]*           # 6 of its consonants running
    """,
    re.VERBOSE,
).fullmatch

#: A phrase, as its normalised words.
Phrase = tuple[str, ...]


class _Lexicon(NamedTuple):
    """The contents of ``non_answers.ini``."""

    kinds: dict[str, dict[Phrase, set[str]]]  # for each language, each phrase's kinds
    languages: dict[str, set[str]]  # for each word, the languages that list it
    words: dict[str, str]  # the listed word for each spelling, typos included


def find_non_answers(texts: Iterable[str]) -> np.ndarray:
    """Find the texts that decline to answer, such as "N/A" and "no comment".

    It knows every language that has stop words, and also finds bare punctuation,
    placeholders, keyboard mashing and binary data. Each text is judged by itself,
    without an encoder. See :doc:`/guide/languages`.

    Parameters
    ----------
    texts : iterable of str
        The documents.

    Returns
    -------
    is_non_answer : ndarray of shape (n_documents,), bool
        True for a non-answer. A blank or missing document is not one.

    Examples
    --------
    >>> from sktextsem.text import find_non_answers
    >>> find_non_answers(["Nothing to add, thanks", "Nothing works", "k.A.", ""])
    array([ True, False,  True, False])
    """
    return np.fromiter(map(_is_non_answer, iter_documents(texts)), bool)


def is_binary(text: str) -> bool:
    """Check whether a text is binary data that was decoded as characters."""
    if text.isprintable():  # much faster than the pattern
        return False
    controls = _CONTROL.findall(text)
    is_varied = len(set(controls)) >= _MIN_CONTROL_KINDS
    return is_varied and len(controls) >= _MIN_CONTROL_SHARE * len(text)


def _is_non_answer(text: str) -> bool:
    text = text.strip()
    if is_binary(text):
        return True
    if len(text) > _MAX_CHARACTERS:
        if _find_letter_or_digit(text):
            return bool(_match_base64(text))
        return _is_punctuation(text)
    if _match_placeholder(text):
        return True
    if any(map(_has_content, text.split())):  # nearly all texts end here
        return False
    typed = _split(text)
    if not typed:
        return _is_punctuation(text)
    if all(map(_is_mashing, typed)):
        return True
    lexicon, words = _read_lexicon(), tuple(map(_look_up, typed))
    languages = set.intersection(*(lexicon.languages.get(w, set()) for w in words))
    return any(_says_nothing(words, lexicon.kinds[name]) for name in languages)


@lru_cache(maxsize=2**16)
def _has_content(text: str) -> bool:
    """Check for a word that no language lists, and that is not keyboard mashing."""
    return not all(_look_up(word) or _is_mashing(word) for word in _split(text))


def _look_up(word: str) -> str:
    """Return the listed word that a folded word stands for, or "" if there is none."""
    words = _read_lexicon().words
    if word in words:
        return words[word]
    if word.isalpha():  # as in "nooo"
        return words.get(_STRETCHED_LETTER.sub(r"\1", word), "")
    return words.get(_NUMBER.sub("0", word), "")


def _is_mashing(word: str) -> bool:
    """Check whether a folded word is random typing, such as "asdf" or "jkjkjk"."""
    starts = [i for i in range(len(word)) if word[i : i + 3] in _KEY_RUNS]
    in_runs = {start + step for start in starts for step in range(3)}
    is_all_runs = len(in_runs) == len(word) >= _MIN_RUN_LETTERS
    return is_all_runs or bool(_match_unpronounceable(word))


def _says_nothing(words: Phrase, kinds: dict[Phrase, set[str]]) -> bool:
    """Check whether the words divide into listed phrases that make a non-answer."""
    if "alone" in kinds.get(words, ()):
        return True
    # For each prefix of the words, the kinds of phrase in each way of dividing it.
    divisions: list[set[frozenset[str]]] = [{frozenset()}]
    for stop in range(1, len(words) + 1):
        divisions.append(set())
        for start in range(stop):
            for kind in kinds.get(words[start:stop], ()):
                divisions[stop] |= {found | {kind} for found in divisions[start]}
    if len(words) == 1:  # a lone negation may be a word of another language: "sin"
        divisions[-1].discard(frozenset({"negation"}))
    return any(
        found == {"alone", "note"}
        if found & {"alone", "note"}
        else found != {"filler"} and not found >= {"negation", "reference"}
        for found in divisions[-1]
    )


def _is_punctuation(text: str) -> bool:
    """Check that a text without words is not blank, an emoji, an emoticon or stars."""
    characters = set(unicodedata.normalize("NFKC", text))
    if characters == {"*"}:
        return len(text) == 1
    has_emoji = any(unicodedata.category(c) == "So" for c in characters - {"\ufffd"})
    return not (has_emoji or characters & _EMOTICON_PARTS or is_blank(text))


def _fold(character: str, kind: int, normal: str) -> str:
    """Translate a character to lower case without accents, or to a space."""
    category = unicodedata.category(character)
    if normal == "'":
        return ""
    if find_unspaced(character) or find_syllable(character):
        return f" {character} " if category[0] == "L" else " "
    if category[0] not in "LMN" and category != "Sc" and character != "+":
        return " " if normal.strip("\u200c\u200d") else ""
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", normal.casefold()))
    return plain.translate(_PLAIN_LETTERS)


_FOLD = Translation(_fold)


def _split(text: str) -> list[str]:
    """Split a text into folded words. In Chinese, Japanese and Korean, characters."""
    return unicodedata.normalize("NFKC", text).translate(_FOLD).split()


@cache
def _read_lexicon() -> _Lexicon:
    parser = read_ini("non_answers.ini")
    kinds: dict[str, dict[Phrase, set[str]]] = defaultdict(dict)
    languages = defaultdict(set)
    misspelt = []
    for language in parser.sections():
        misspelt += parser[language].pop("misspelt", "").split()
        for kind, phrases in parser[language].items():
            for phrase in map(_split, phrases.split()):
                kinds[language].setdefault(tuple(phrase), set()).add(kind)
                for word in phrase:
                    languages[word].add(language)
    misspelt += [word for word in languages if len(word) >= _LONG_WORD]
    typos = {typo: word for word in misspelt for typo in _list_typos(word)}
    return _Lexicon(kinds, languages, typos | {word: word for word in languages})


def _list_typos(word: str) -> Iterator[str]:
    """Yield a word with a letter doubled, moved, dropped or mistyped."""
    for i in range(1, len(word)):  # the first letter is rarely wrong
        head, letter, tail = word[:i], word[i], word[i + 1 :]
        yield head + 2 * letter + tail
        yield head + tail[:1] + letter + tail[1:]
        if tail and len(word) >= _MEDIUM_WORD:
            yield head + tail
        if not tail or len(word) >= _MEDIUM_WORD:
            yield from (head + key + tail for key in _NEIGHBORS.get(letter, ""))
