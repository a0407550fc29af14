"""Texts as one array of tokens, with spelling, function words and punctuation kept."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import Stemmer

from sktextsem.themes._grammar import ENGLISH, Role, role_of, script_of


class Tokens(NamedTuple):
    """The tokens of some texts, and what is known of each distinct one."""

    ids: np.ndarray  # a break stands before each text, and after the last
    texts: np.ndarray  # the text of each token
    spellings: list[str]  # "-up" is the second half of "top-up"
    roles: np.ndarray
    keys: np.ndarray  # equal for tokens that differ only in case or a hyphen
    stems: np.ndarray  # equal for forms of one word; 0 for those without meaning
    unspaced: np.ndarray


def hash_strings(strings: Iterable[str]) -> np.ndarray:
    """Give 64 bits for each string, the same on every machine."""
    hashes = b"".join(
        hashlib.blake2b(string.encode(errors="replace"), digest_size=8).digest()
        for string in strings
    )
    return np.frombuffer(hashes, "<u8").astype(np.uint64)


def tokenize(texts: Sequence[str]) -> Tokens:
    """Cut texts into words and signs; scripts without spaces into characters."""
    texts = ["\n" + unicodedata.normalize("NFC", text) for text in texts]
    find = _pattern(set(chain.from_iterable(texts))).findall
    id_of: dict[str, int] = defaultdict(count(1).__next__, {"\n": 0})
    lengths: list[int] = []

    def read(text: str) -> Iterable[int]:
        found = find(text)
        lengths.append(len(found))
        return map(id_of.__getitem__, found)

    ids = np.fromiter(chain.from_iterable(map(read, [*texts, "\n"])), np.int32)
    _lower_sentence_starts(ids, id_of)
    words = [_fold(spelling) for spelling in id_of]
    roles = np.array([role_of(word, ENGLISH) for word in words], np.int8)
    stems = hash_strings(Stemmer.Stemmer("english", 0).stemWords(words))
    stems[roles == Role.NEGATION] = 1
    stems[roles < Role.PARTICLE] = 0
    return Tokens(
        ids,
        np.repeat(np.arange(len(lengths), dtype=np.int32), lengths),
        list(id_of),
        roles,
        hash_strings(words),
        stems,
        np.array([not word.isascii() and bool(script_of(word[0])) for word in words]),
    )


def join(spellings: Iterable[str]) -> str:
    """Write tokens out as they stood in the text."""
    phrase = ""
    for token in spellings:
        touches = (
            not phrase
            or token[0] == "-"
            or script_of(token[0])
            or script_of(phrase[-1])
        )
        phrase += token if touches else " " + token
    return phrase.lstrip("-")


def _fold(spelling: str) -> str:
    return spelling.lstrip("-").lower().replace("’", "'")


def _pattern(alphabet: set[str]) -> re.Pattern[str]:
    """Compile the tokens' pattern, with classes of just the characters in use."""
    classes: dict[str, str] = defaultdict(str)
    for character in sorted(alphabet):
        category = unicodedata.category(character)
        if category[0] == "M" or character in "\u200c\u200d":
            classes["mark"] += character
        elif category[0] in "LN" or character == "_":
            classes[script_of(character) or "letter"] += character

    def any_of(*names: str) -> str:
        characters = "".join(classes[name] for name in names)
        return f"[{characters}]" if characters else "(?!)"

    word = f"{any_of('letter')}{any_of('letter', 'mark')}*"
    character = any_of("CJK", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR")
    return re.compile(
        r"(?:https?://|www\.)[!-~]+"
        # With signs that belong to a word: .NET, -up, isn't, AT&T, node.js, C++.
        rf"|(?:(?<!\S)\.|(?<=\w)-)?{word}(?:['’&.@]{word})*(?:(?:\+\+|#)(?!\w))?"
        rf"|(?:{any_of('KATAKANA')}|ー)+|{any_of('HIRAGANA')}+"
        # Thai and Lao write some vowels as letters before or after their consonant.
        rf"|[เ-ไເ-ໄ]?{character}(?:{any_of('mark')}|[ะาำະາຳ])*"
        r"|\S|\n"
    )


def _lower_sentence_starts(ids: np.ndarray, id_of: dict[str, int]) -> None:
    """Take the capital off a sentence's first word, unless it has it elsewhere."""
    ends = [id_of[sign] for sign in '\n.!?:"“' if sign in id_of]
    is_first = np.roll(np.isin(ids, ends), 1)
    elsewhere = np.bincount(ids[~is_first], minlength=2 * len(id_of))
    usual = np.arange(len(id_of), dtype=np.int32)
    for spelling, i in list(id_of.items()):
        if spelling.istitle():
            lower = id_of[spelling.lower()]
            usual[i] = lower if elsewhere[lower] >= elsewhere[i] else i
    ids[is_first] = usual[ids[is_first]]
