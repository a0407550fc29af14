"""A counter's rules: how it cuts a text, and what part each word can play.

A fitted counter records `VERSION` and its word lists. A change to the terms that any
text gives needs a new version, and the old one kept for stored counters.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
import Stemmer

from sktextsem._core.parameters import ParameterError
from sktextsem.text._characters import (
    find_syllable,
    find_unspaced,
    find_variants,
    without_variants,
)
from sktextsem.text._kernels import CLOSES, COUNTED, LINKS, NEGATION, OPENS
from sktextsem.text._runs import Run, Runs
from sktextsem.text._tokens import MARKERS, PatternTokenizer, Tokenizer, join_words

VERSION = 2

ORDINARY = COUNTED | OPENS | CLOSES
_ROLE_OF_LIST = {
    "negations": NEGATION,
    "links": LINKS,
    "opens": OPENS,
    "closes": CLOSES,
}

_find_unstemmable = re.compile("^'|'$|[\ud800-\udfff]").search

# Word lists by name: "stop", those above, and "plain" for words that join no phrase.
Lists = Mapping[str, Sequence[str]]


class Rules:
    """All that decides a text's words, their roles and their stems."""

    def __init__(
        self,
        lists: Lists,
        alphabet: str,
        token_pattern: str | None,
        min_length: int,
        stemmer: str | None,
        ngrams: bool,
        phrases: bool,
    ) -> None:
        self.min_length, self.stemmer, self.alphabet = min_length, stemmer, alphabet
        self.tokenize: Tokenizer | PatternTokenizer
        if token_pattern is None:
            self.tokenize = Tokenizer(lists["stop"], alphabet)
        else:
            self.tokenize = PatternTokenizer(
                token_pattern, lists["stop"], alphabet, pauses=phrases
            )
        self.is_default = token_pattern is None
        stop_runs = self._runs_of(self.tokenize.stop_words)
        stop_words = {run[0] for run in stop_runs if len(run) == 1}
        self.listed = dict.fromkeys([*MARKERS, *stop_words], 0)
        for name, role in {"plain": 0, **_ROLE_OF_LIST}.items():
            for word, *others in self._runs_of(lists.get(name, ())):
                if others:
                    continue
                if word not in stop_words and self._is_long(word):
                    self.listed.setdefault(word, COUNTED)
                    self.listed[word] |= role & ~NEGATION
                else:
                    self.listed[word] = self.listed.get(word, 0) | role
        # A stop word such as "e-mail" is two words here, and "mail" alone must stay.
        at_stake = COUNTED | NEGATION if ngrams or phrases else COUNTED
        self.stop_runs = Runs(
            run
            for run in sorted(stop_runs)
            if len(run) > 1 and any(self.role(w) & at_stake for w in run)
        )

        # Any other word of letters and digits is ordinary, unless it is short.
        plain = {word: role for word, role in self.listed.items() if word.isalnum()}
        self.plain_words = "".join(word + "\0" for word in plain)
        self.plain_roles = np.array(list(plain.values()), np.uint8)

    def _runs_of(self, entries: Iterable[str]) -> set[Run]:
        runs = (
            tuple(without_variants(w) for w in self.tokenize(entry) if w not in MARKERS)
            for entry in entries
        )
        return set(filter(None, runs))

    def _is_long(self, word: str) -> bool:
        length = len(word) - self.is_default * word.count(".")
        return length >= self.min_length or bool(
            find_syllable(word) or (len(word) > 1 and find_unspaced(word))
        )

    def role(self, word: str) -> int:
        """Give the bits that say what a word can do."""
        role = self.listed.get(without_variants(word))
        if role is not None:
            return role
        if self.is_default and "'" in (word[0], word[-1]):
            return LINKS
        return ORDINARY if self._is_long(word) else OPENS | CLOSES

    def roles(self, words: list[str]) -> np.ndarray:
        """Give the role of each word. Most are seen at a glance to be ordinary."""
        n = len(words)
        roles = np.fromiter(map(self.listed.get, words, repeat(ORDINARY)), np.uint8, n)
        is_usual = np.fromiter(map(len, words), np.intp, n) >= self.min_length
        is_usual &= np.fromiter(map(str.isalnum, words), bool, n)
        is_usual[_with_variants(words)] = False
        for i in np.flatnonzero(~is_usual).tolist():
            roles[i] = self.role(words[i])
        return roles

    def changed_stems(self, words: list[str]) -> dict[int, str]:
        """Give the stem of each word that is not its own stem, by position."""
        if self.stemmer is None:
            return {i: without_variants(words[i]) for i in _with_variants(words)}
        # A Stemmer holds state, so threads cannot share one. Its cache only slows it.
        stem = Stemmer.Stemmer(self.stemmer, 0).stemWord
        stems = (
            without_variants(stem(word) or word) if _can_be_stemmed(word) else word
            for word in words
        )
        return {i: s for i, (s, word) in enumerate(zip(stems, words)) if s != word}

    def stems(self, words: list[str]) -> list[str]:
        """Give the stem of each word."""
        return list(map(self.changed_stems(words).get, range(len(words)), words))

    def join(self, words: Iterable[str]) -> str:
        """Write a run of words as a text has it."""
        return join_words(words, paired=self.is_default)

    def runs_of_phrases(self, phrases: Iterable[str]) -> list[Run]:
        """Give the runs of stems that stand for phrases as a user writes them."""
        runs = set()
        for phrase in phrases:
            stems = self.stems(self.tokenize(phrase))
            at = [i for i, stem in enumerate(stems) if stem not in MARKERS]
            if not at:
                raise ParameterError(
                    f"phrases holds {phrase!r:.60}, which has no word."
                )
            if len(at) > 1:  # "St. Louis" is found with its dot, and without
                runs.add(tuple(stems[at[0] : at[-1] + 1]))
                runs.add(tuple(stems[i] for i in at))
        return sorted(runs)


def _can_be_stemmed(word: str) -> bool:
    """Tell a word from a marker, an ending such as 's, and broken Unicode."""
    return word not in MARKERS and not _find_unstemmable(word)


def _with_variants(words: list[str]) -> list[int]:
    text = "".join(words)
    if text.isascii() or not (found := [at.start() for at in find_variants(text)]):
        return []
    ends = np.cumsum(np.fromiter(map(len, words), np.intp, len(words)))
    return np.unique(np.searchsorted(ends, found, "right")).tolist()


def plain_forms(words: list[str]) -> list[str]:
    """Give each word without its variants."""
    forms = words.copy()
    for i in _with_variants(words):
        forms[i] = without_variants(words[i])
    return forms


def stem_of_run(run: Run) -> str:
    """Give the stem of the term that a run of stems makes."""
    return " ".join(stem for stem in run if stem not in MARKERS)


def make_rules(lists: Lists, *settings: str | int | None) -> Rules:
    """Give `Rules`, which are kept, as small batches take less time than they do."""
    return _make_rules(tuple((name, tuple(lists[name])) for name in lists), *settings)


@lru_cache(maxsize=32)
def _make_rules(
    lists: tuple[tuple[str, tuple[str, ...]], ...], *settings: Any
) -> Rules:
    return Rules(dict(lists), *settings)
