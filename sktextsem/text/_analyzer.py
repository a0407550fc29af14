"""The definition of a text's terms, in plain Python.

`Rules` decides the words, their roles and their stems. `Analyzer` applies the rules to
one text, and is the reference that the compiled counting is tested against.

A fitted counter stores `VERSION` and its word lists. Any change to the terms of any
text needs a new version, with the old rules kept in `_compat`.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from sktextsem._core.parameters import ParameterError
from sktextsem.text._characters import (
    find_syllable,
    find_unspaced,
    find_variants,
    fold_variants,
)
from sktextsem.text._constants import (
    CAN_END,
    CAN_LINK,
    CAN_START,
    COUNTED,
    NEGATION,
    ORDINARY,
)
from sktextsem.text._stemming import stem_words
from sktextsem.text._stop_words import Lists
from sktextsem.text._tokenizer import (
    CLAUSE_MARKER,
    GAP_MARKER,
    MARKERS,
    SENTENCE_MARKER,
    PatternTokenizer,
    Tokenizer,
    join_words,
)
from sktextsem.text._trie import NGram, Trie

VERSION = 2

_ROLE_OF_SECTION = {
    "plain": 0,
    "negations": NEGATION,
    "links": CAN_LINK,
    "opens": CAN_START,
    "closes": CAN_END,
}

_find_unstemmable = re.compile("^'|'$|[\ud800-\udfff]").search


class Rules:
    """The tokenizer, the role of each word, and the stemmer of one counter.

    `ngrams` and `phrases` are true if the counter forms n-grams, or phrases.

    Attributes
    ----------
    tokenize : splits a text into words and markers.
    listed : the role of each word in `lists`, as flags of `_constants`.
    stop_phrases : the stop words that the tokenizer splits into several words.
    listed_words, listed_roles : the alphanumeric words of `listed`, as one string with
        a NUL after each, and their roles. `Lexicon` starts from these.
    """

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
                token_pattern, lists["stop"], alphabet, mark_clauses=phrases
            )
        self.has_default_tokenizer = token_pattern is None
        stop_phrases = self._tokenize_entries(self.tokenize.stop_words)
        stop_words = {ngram[0] for ngram in stop_phrases if len(ngram) == 1}
        self.listed = self._list_roles(lists, stop_words)
        # A stop word such as "e-mail" is split in two, but "mail" alone must be kept.
        relevant = COUNTED | NEGATION if ngrams or phrases else COUNTED
        self.stop_phrases = Trie(
            ngram
            for ngram in sorted(stop_phrases)
            if len(ngram) > 1 and any(self.role(w) & relevant for w in ngram)
        )

        plain = {word: role for word, role in self.listed.items() if word.isalnum()}
        self.listed_words = "".join(word + "\0" for word in plain)
        self.listed_roles = np.array(list(plain.values()), np.uint8)

    def _list_roles(self, lists: Lists, stop_words: set[str]) -> dict[str, int]:
        roles = dict.fromkeys([*MARKERS, *stop_words], 0)
        for section, role in _ROLE_OF_SECTION.items():
            for word, *others in self._tokenize_entries(lists.get(section, ())):
                if others:
                    continue
                if word not in stop_words and self._is_long(word):
                    roles.setdefault(word, COUNTED)
                    roles[word] |= role & ~NEGATION
                else:
                    roles[word] = roles.get(word, 0) | role
        return roles

    def _tokenize_entries(self, entries: Iterable[str]) -> set[NGram]:
        """Tokenize the entries of a word list, and fold their variants."""
        ngrams = (
            tuple(fold_variants(w) for w in self.tokenize(entry) if w not in MARKERS)
            for entry in entries
        )
        return set(filter(None, ngrams))

    def _is_long(self, word: str) -> bool:
        """Check whether a word is long enough to count.

        Han and Hangul words, and pairs of characters of scripts without spaces, are
        exempt from `min_length`.
        """
        length = len(word) - self.has_default_tokenizer * word.count(".")
        return length >= self.min_length or bool(
            find_syllable(word) or (len(word) > 1 and find_unspaced(word))
        )

    def role(self, word: str) -> int:
        """Return a word's role, as flags of `_constants`."""
        role = self.listed.get(fold_variants(word))
        if role is not None:
            return role
        if self.has_default_tokenizer and "'" in (word[0], word[-1]):
            return CAN_LINK
        return ORDINARY if self._is_long(word) else CAN_START | CAN_END

    def roles(self, words: list[str]) -> np.ndarray:
        """Return the `role` of each word, with a fast path for ordinary words."""
        n = len(words)
        roles = np.fromiter(map(self.listed.get, words, repeat(ORDINARY)), np.uint8, n)
        lengths = np.fromiter(map(len, words), np.intp, n)
        n_dots = np.fromiter(map(str.count, words, repeat(".")), np.intp, n)
        stripped = map(str.strip, words, repeat("'"))
        is_resolved = np.fromiter(map(len, stripped), np.intp, n) == lengths
        is_resolved &= lengths - n_dots >= self.min_length
        is_resolved |= roles != ORDINARY  # listed
        is_resolved[_find_words_with_variants(words)] = False
        for i in np.flatnonzero(~is_resolved).tolist():
            roles[i] = self.role(words[i])
        return roles

    def changed_stems(self, words: list[str]) -> dict[int, str]:
        """Map the position of each word that differs from its stem to that stem."""
        if self.stemmer is None:
            return {
                i: fold_variants(words[i]) for i in _find_words_with_variants(words)
            }
        at = [i for i, word in enumerate(words) if _can_be_stemmed(word)]
        stems = stem_words([words[i] for i in at], self.stemmer)
        folded = (fold_variants(stem or words[i]) for i, stem in zip(at, stems))
        return {i: stem for i, stem in zip(at, folded) if stem != words[i]}

    def stems(self, words: list[str]) -> list[str]:
        """Return the stem of each word, with variants folded."""
        return list(map(self.changed_stems(words).get, range(len(words)), words))

    def join(self, words: Iterable[str]) -> str:
        """Join words into a phrase."""
        return join_words(words, paired=self.has_default_tokenizer)

    def stem_phrases(self, phrases: Iterable[str]) -> list[NGram]:
        """Convert the phrases that a user passed into n-grams of stems."""
        ngrams = set()
        for phrase in phrases:
            stems = self.stems(self.tokenize(phrase))
            at = [i for i, stem in enumerate(stems) if stem not in MARKERS]
            if not at:
                raise ParameterError(
                    f"phrases contains {phrase!r:.60}, which has no word."
                )
            if len(at) > 1:  # "St. Louis" must match with and without its dot
                ngrams.add(tuple(stems[at[0] : at[-1] + 1]))
                ngrams.add(tuple(stems[i] for i in at))
        return sorted(ngrams)


def _can_be_stemmed(word: str) -> bool:
    """Check that a word is not a marker, an ending such as 's, or invalid Unicode."""
    return word not in MARKERS and not _find_unstemmable(word)


def _find_words_with_variants(words: list[str]) -> list[int]:
    """Find the positions of the words that `fold_variants` would change."""
    text = "".join(words)
    if text.isascii() or not (positions := [at.start() for at in find_variants(text)]):
        return []
    ends = np.cumsum(np.fromiter(map(len, words), np.intp, len(words)))
    return np.unique(np.searchsorted(ends, positions, "right")).tolist()


def fold_all_variants(words: list[str]) -> list[str]:
    """Apply `fold_variants` to each word."""
    forms = words.copy()
    for i in _find_words_with_variants(words):
        forms[i] = fold_variants(words[i])
    return forms


def join_stems(ngram: NGram) -> str:
    """Return the stem of a phrase, from the stems of its words."""
    return " ".join(stem for stem in ngram if stem not in MARKERS)


def make_rules(lists: Lists, *settings: str | int | None) -> Rules:
    """Build and cache `Rules`, as building takes longer than counting a few texts."""
    return _make_rules(tuple((name, tuple(lists[name])) for name in lists), *settings)


@lru_cache(maxsize=32)
def _make_rules(
    lists: tuple[tuple[str, tuple[str, ...]], ...], *settings: Any
) -> Rules:
    return Rules(dict(lists), *settings)


# A word, whether an n-gram may start with it, and whether an n-gram may end with it.
_NGramWord = tuple[str, bool, bool]


class Analyzer:
    """A function from a text to its terms before stemming: words, phrases and n-grams.

    `names` maps the result of `fold_variants` for a term to that term's spelling in a
    fitted vocabulary.
    """

    def __init__(
        self,
        rules: Rules,
        phrases: Trie,
        ngram_range: tuple[int, int],
        names: Mapping[str, str],
    ) -> None:
        self.rules, self.phrases, self.ngram_range = rules, phrases, ngram_range
        self.names = names

    def __call__(self, text: str) -> list[str]:
        words, roles = self._read(text)
        low, high = self.ngram_range
        if high == 1:
            terms = [word for word, role in zip(words, roles) if role & COUNTED]
        else:
            sentences = _split_sentences(words, roles)
            terms = [
                " ".join(word for word, _, _ in kept[start : start + n])
                for n in range(low, min(high, len(words)) + 1)
                for kept in sentences
                for start in range(len(kept) - n + 1)
                if kept[start][1] and kept[start + n - 1][2]
            ]
        if not self.names:
            return terms
        return [self.names.get(fold_variants(term), term) for term in terms]

    def _read(self, text: str) -> tuple[list[str], list[int]]:
        """Return a text's words and their roles. A phrase becomes one word."""
        rules = self.rules
        words, phrases = rules.tokenize(text), set()
        if self.phrases:
            for span in reversed(list(self.phrases.find_in(rules.stems(words)))):
                words[span] = [phrase := rules.join(words[span])]
                phrases.add(phrase)
        if rules.stop_phrases:
            for span in reversed(
                list(rules.stop_phrases.find_in(fold_all_variants(words)))
            ):
                words[span] = [GAP_MARKER]
        return words, [COUNTED if w in phrases else rules.role(w) for w in words]


def _split_sentences(words: list[str], roles: list[int]) -> list[list[_NGramWord]]:
    """List the words that each sentence's n-grams are made of.

    These are the counted words, and each negation that has a counted word in its
    clause.
    """
    sentences: list[list[_NGramWord]] = [[]]
    negation, clause_has_word = None, False
    for word, role in zip([*words, SENTENCE_MARKER], [*roles, 0]):
        if role & NEGATION:
            negation = word
        elif role & COUNTED:
            if negation:
                sentences[-1].append((negation, True, False))
            sentences[-1].append((word, True, True))
            negation, clause_has_word = None, True
        elif word in (SENTENCE_MARKER, CLAUSE_MARKER):
            if negation and clause_has_word:
                sentences[-1].append((negation, False, True))
            negation, clause_has_word = None, False
            if word == SENTENCE_MARKER:
                sentences.append([])
    return sentences
