"""The counting rules of a WordCounter fitted by release 0.1. They must never change.

The public functions replace the WordCounter methods of the same name until the counter
is refitted. From `sktextsem.text` they use only the counter's parameter checks, so the
rest of that subpackage can change without affecting them.
"""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any, cast

import numpy as np
import scipy.sparse as sp
import Stemmer

from sktextsem._core.documents import check_not_empty, iter_documents
from sktextsem.text import WordCounter

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
_find_unspaced = re.compile(f"[{_UNSPACED}]").search
# Soft hyphens, word joiners and variation selectors change the look of a word only.
_INVISIBLE = re.compile("[\u00ad\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_LETTERS = re.compile(r"\w+")
_ASCII_WORDS = {c: chr(c).lower() if chr(c).isalnum() else " " for c in range(128)}


def transform(counter: WordCounter, X: Iterable[str]) -> sp.csr_matrix:
    """Count the vocabulary in each document."""
    analyze, stemmer, column_of_stem = (
        _analyzer(counter),
        counter.stemmer,
        counter._stems,
    )
    stem = list if stemmer is None else Stemmer.Stemmer(stemmer).stemWords

    @cache
    def column(term: str) -> int | None:
        return column_of_stem.get(" ".join(stem(term.split(" "))))

    indptr, indices, data = array("q", [0]), array("i"), array("q")
    for document in iter_documents(X):
        counts = Counter(map(column, analyze(document)))
        del counts[None]
        indices.extend(cast(Iterable[int], counts))
        data.extend(counts.values())
        indptr.append(len(data))
    matrix = sp.csr_matrix(
        (np.asarray(data), np.asarray(indices), np.asarray(indptr)),
        shape=(len(indptr) - 1, len(column_of_stem)),
    )
    matrix.sort_indices()
    check_not_empty(matrix.shape[0])
    return matrix.sign() if counter.binary else matrix


def build_analyzer(counter: WordCounter) -> Callable[[str], list[str]]:
    """Return the function that lists a text's terms."""
    counter._check_parameters()
    return _analyzer(counter)


def get_feature_names_out(
    counter: WordCounter, input_features: Any = None
) -> np.ndarray:
    """Return the term of each column."""
    return np.array(list(counter.vocabulary_), dtype=object)


def _analyzer(counter: WordCounter) -> "_Analyzer":
    stop_words = list(counter._lists["stop"])
    return _Analyzer(
        counter.token_pattern, stop_words, counter.min_length, counter.ngram_range
    )


class _Analyzer:
    """A function from a text to its terms before stemming: words and their n-grams."""

    def __init__(
        self,
        token_pattern: str | None,
        stop_words: list[str],
        min_length: int,
        ngram_range: tuple[int, int],
    ) -> None:
        tokenize, stop_words = _split_stop_words(token_pattern, stop_words)
        self.tokenize = tokenize
        self.min_length = min_length
        self.ngram_range = ngram_range
        runs = [tokenize(word) for word in stop_words]
        self.stop_words = {run[0] for run in runs if len(run) == 1}
        # A stop word such as "won't" is split in two, but "won" alone must be kept.
        self.stop_phrases: dict[str, list[list[str]]] = {}
        for run in runs:
            if len(run) > 1:
                self.stop_phrases.setdefault(run[-1], []).append(run)

    def __call__(self, text: str) -> list[str]:
        words = self.tokenize(text)
        if not self.stop_phrases.keys().isdisjoint(words):
            words = self._remove_stop_phrases(words)
        stop_words, min_length = self.stop_words, self.min_length
        words = [
            word
            for word in words
            if word not in stop_words
            and (len(word) >= min_length or _find_unspaced(word))
        ]
        low, high = self.ngram_range
        if high == 1:
            return words
        return [
            " ".join(words[start : start + n])
            for n in range(low, min(high, len(words)) + 1)
            for start in range(len(words) - n + 1)
        ]

    def _remove_stop_phrases(self, words: list[str]) -> list[str]:
        dropped: set[int] = set()
        for stop, word in enumerate(words, 1):
            for run in self.stop_phrases.get(word, ()):
                if words[max(stop - len(run), 0) : stop] == run:
                    dropped.update(range(stop - len(run), stop))
        return [word for i, word in enumerate(words) if i not in dropped]


def _split_stop_words(
    token_pattern: str | None, stop_words: list[str]
) -> tuple[Callable[[str], list[str]], list[str]]:
    """Return a tokenizer that removes some stop words itself, and the other stop words.

    The tokenizer removes the stop words that no token could equal: single characters of
    scripts that are split into character pairs, and words that `token_pattern` matches
    only in part, such as the "won" of "won't".
    """
    tokenize: Callable[[str], list[str]] = _split
    if token_pattern is not None:
        tokenize = partial(_match, re.compile(token_pattern))
    cuts = {}
    for word in stop_words:
        if token_pattern is None:
            if len(word) == 1 and _find_unspaced(word):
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
    """Lower-case a text, and give letters that look the same a single encoding."""
    text = _INVISIBLE.sub("", text)
    if not unicodedata.is_normalized("NFKC", text):
        # Apply NFKC only within words, to expand ligatures and full-width letters. On
        # the whole text it would also turn a trade mark sign into "tm".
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

    if _find_unspaced(text):
        text = unspaced_run.sub(pairs, text)
    return word.findall(text)


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    """Compile the patterns of a word, an unspaced sequence and an unspaced character.

    They list the combining marks explicitly, because ``\\w`` does not match those.
    """
    planes = map(chr, chain(range(0x300, 0x3400), range(0xA000, 0x1F000)))
    marks = "".join(c for c in planes if unicodedata.category(c)[0] == "M")
    # The look-ahead rejects ASCII quickly, without searching the long list of marks.
    mark, letter = rf"(?:(?![\0-\x7f])[{marks}])", r"[^\W_]"
    character = rf"(?=[{_UNSPACED}]){letter}{mark}*"
    return (
        # Persian and Indic spelling puts (non-)joiners inside words.
        re.compile(rf"{letter}+(?:{mark}+{letter}*|[\u200c\u200d]{letter}+)*"),
        re.compile(f"(?:{character})+"),
        re.compile(character),
    )
