"""Splitting texts into the tokens that names are made of.

The tokenizer of `sktextsem.text` cannot serve here. It is made for counting, so it
lower-cases, drops hyphens and emoji, and splits Chinese into overlapping pairs. A name
is shown as it was written, so this one keeps every token and its spelling. Stemmers,
language detection and stop words do come from `sktextsem.text`.

Models store hashes of these tokens, and match them with those of later batches.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from sktextsem._core.hashing import digest_rows
from sktextsem._naming._grammar import (
    CONTENT,
    NEGATIONS,
    NOT_A_NOUN,
    NOUN,
    OUTSIDE,
    TWO_WORD_TOKENS,
    has_tag,
    retag_compounds,
    retag_in_context,
    retag_units,
    tag_words,
    unspaced_script,
)
from sktextsem._naming._people import find_people
from sktextsem.text import choose_stemmer, stem_words

#: The length that a word counts for, where a character of Chinese or Thai counts for 1.
UNITS_PER_WORD = 2

# Removes invisible characters and lone surrogates, and expands ligatures.
_CLEANUP = str.maketrans(
    dict.fromkeys("\u00ad\u200b\u2060\ufeff\ufe0f")
    | dict.fromkeys(map(chr, range(0xD800, 0xE000)))
    | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"}
)
# These are read as "not", so that "card hasn't arrived" gives "card not arrived".
_NEGATED_AUXILIARY = re.compile(r"(?:is|are|was|were|has|have|had)n'?t")
# Their full stop is part of the token, as it does not end a sentence.
_SHORT_TITLES = r"(?:Mrs?|Ms|Dr|Prof|Sen|Gov|Rev|Sra?)\."


class Vocabulary(NamedTuple):
    """The distinct tokens. Each field has an entry for each."""

    spellings: list[str]  # "-up" is the second half of "top-up"
    is_lower: np.ndarray
    usual_case: np.ndarray  # the position of the same word in its usual case
    hashes: np.ndarray  # equal for tokens that differ only in case or a hyphen
    stems: np.ndarray  # hashes that are equal for a word's forms, and for all negations
    is_content: np.ndarray  # false for function words and punctuation
    lengths: np.ndarray  # see `UNITS_PER_WORD`


class Tokens(NamedTuple):
    """The tokens of all texts, in one sequence.

    A newline token precedes each text and follows the last, so every word has two
    neighbours and no n-gram spans two texts.
    """

    ids: np.ndarray  # each token's position in `vocabulary`
    tags: np.ndarray  # the class of each token; see `_grammar`
    follows_hyphen: np.ndarray  # true for the "up" of "top-up"
    texts: np.ndarray  # the text that each token is in
    is_foreign: np.ndarray  # for each text; see `_find_foreign_texts`
    vocabulary: Vocabulary
    stemmer: str


def tokenize(
    texts: Sequence[str], languages: Sequence[str], stemmer: str = ""
) -> Tokens:
    """Split texts into words and punctuation, and tag each token.

    The stemmer is chosen from the texts, unless that of an earlier batch is passed.
    """
    ids, text_of_token, spellings = _split(texts)
    folded = [fold(spelling) for spelling in spellings]
    n_uses = np.bincount(ids, minlength=len(spellings))
    stemmer = stemmer or _choose_stemmer(folded, n_uses)
    tags_by_language = np.array([tag_words(folded, name) for name in languages])
    stems = digest_rows(stem_words(folded, stemmer))
    stems[has_tag(tags_by_language, NEGATIONS).any(axis=0)] = 0

    # Each text is tagged in the language in which it has the most function words.
    is_function_word = ~has_tag(tags_by_language, CONTENT)
    counts = np.array(
        [np.bincount(text_of_token, row[ids]) for row in is_function_word]
    )
    language_of_token = counts.argmax(axis=0).astype(np.int8)[text_of_token]
    tags = tags_by_language[language_of_token, ids]

    vocabulary = Vocabulary(
        spellings=spellings,
        is_lower=np.array([spelling.islower() for spelling in spellings]),
        usual_case=_find_usual_cases(spellings, n_uses.tolist()),
        hashes=digest_rows(folded),
        stems=stems,
        is_content=2 * np.bincount(ids, has_tag(tags, CONTENT), len(folded)) > n_uses,
        lengths=np.array(list(map(_length, folded)), np.int8),
    )
    if "german" in languages:
        is_german = language_of_token == languages.index("german")
        tags[is_german & vocabulary.is_lower[ids] & (tags == NOUN)] = NOT_A_NOUN
    follows_hyphen = _correct_tags(tags, ids, text_of_token, folded, vocabulary)
    is_foreign = _find_foreign_texts(counts, languages)
    return Tokens(
        ids, tags, follows_hyphen, text_of_token, is_foreign, vocabulary, stemmer
    )


def _choose_stemmer(words: list[str], n_uses: np.ndarray) -> str:
    counts: Counter[str] = Counter()
    for word, n in zip(words, n_uses.tolist()):
        if word[:1].isalpha():
            counts[word] += n
    return choose_stemmer(list(counts), np.array(list(counts.values())))


def _correct_tags(
    tags: np.ndarray,
    ids: np.ndarray,
    texts: np.ndarray,
    folded: list[str],
    vocabulary: Vocabulary,
) -> np.ndarray:
    """Correct each token's part-of-speech tag from its neighbours, in place.

    Returns a mask of the tokens that follow a hyphen.
    """
    # A text such as "thank you" or a lone emoji has no content word, so its function
    # words and emoji are treated as nouns.
    has_content = np.bincount(texts, has_tag(tags, CONTENT)) > 0
    is_fallback = np.array(list(map(_is_short_word_or_symbol, folded)))
    tags[~has_content[texts] & is_fallback[ids]] = NOUN

    has_capital = np.array([s.lstrip("-")[:1].isupper() for s in vocabulary.spellings])
    is_person = find_people(ids, texts, folded, has_capital, vocabulary.is_content)
    tags[is_person[ids]] = OUTSIDE
    retag_in_context(tags)

    has_hyphen = np.array([s.startswith("-") for s in vocabulary.spellings])
    follows_hyphen = has_hyphen[ids] & (tags != OUTSIDE)
    is_number = np.array([word[:1].isdigit() for word in folded])[ids]
    retag_compounds(tags, follows_hyphen, is_number)
    retag_units(tags, ids, folded, is_number)
    return follows_hyphen


def _find_foreign_texts(counts: np.ndarray, languages: Sequence[str]) -> np.ndarray:
    """Mark the texts that are not clearly in the language that names should be in.

    `counts` has the number of each text's function words in each language. With n
    languages, names are in English if at least 1 / (2 n) of the texts are. Otherwise
    they are in the first language listed.
    """
    if len(languages) == 1:
        return np.zeros(counts.shape[1], bool)
    is_best = counts == counts.max(axis=0)
    is_in_language = is_best & (is_best.sum(axis=0) == 1)
    if "english" in languages:
        is_english = is_in_language[languages.index("english")]
        if 2 * len(languages) * is_english.mean() >= 1:
            return ~is_english
    return ~is_in_language[0]


def join_tokens(spellings: Iterable[str]) -> str:
    """Join tokens into a phrase, with spaces only where the text would have them."""
    phrase = ""
    for token in spellings:
        is_attached = (
            not phrase
            or token[0] == "-"
            or unspaced_script(token[0])
            or unspaced_script(phrase[-1])
        )
        phrase += token if is_attached else " " + token
    return phrase.lstrip("-")


def _split(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return each token's id and text, and the spelling of each id."""
    texts = ["\n" + _normalize(text) for text in texts]
    find_tokens = _compile_pattern(set(chain.from_iterable(texts))).findall
    id_of: dict[str, int] = defaultdict(count(1).__next__, {"\n": 0})
    lengths: list[int] = []

    def read(text: str) -> Iterable[int]:
        tokens = find_tokens(text)
        lengths.append(len(tokens))
        return map(id_of.__getitem__, tokens)

    ids = np.fromiter(chain.from_iterable(map(read, [*texts, "\n"])), np.int32)
    _lowercase_sentence_starts(ids, id_of)
    negations = [i for s, i in id_of.items() if _NEGATED_AUXILIARY.fullmatch(fold(s))]
    ids[np.isin(ids, negations)] = id_of["not"]
    return ids, np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), list(id_of)


def _normalize(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).translate(_CLEANUP)


def _compile_pattern(alphabet: set[str]) -> re.Pattern[str]:
    """Compile the pattern of a token, for texts that have only these characters.

    `re` has no classes for Unicode categories or scripts, so they are listed in full.
    """
    classes: dict[str, str] = defaultdict(str)
    for character in sorted(alphabet):
        category = unicodedata.category(character)
        if category[0] == "M" or character in "\u200c\u200d":
            classes["mark"] += character
        elif category[0] in "LN" or character == "_":
            classes[unspaced_script(character) or "letter"] += character

    def any_of(*names: str) -> str:
        characters = "".join(classes[name] for name in names)
        return f"[{characters}]" if characters else "(?!)"

    word = f"{any_of('letter')}{any_of('letter', 'mark')}*"
    character = any_of("OTHER")
    return re.compile(
        r"(?:https?://|www\.)[!-~]+"
        # A path, with two slashes or more.
        r"|(?a:(?<![\w.:/\\-])(?:[\w.:-]*[/\\]){2}[\w./\\-]*)"
        rf"|(?i:{TWO_WORD_TOKENS})\b|{_SHORT_TITLES}"
        # A word, with its punctuation: .NET, -up, isn't, AT&T, node.js, C++.
        rf"|(?:(?<!\S)\.|(?<=\w)-)?{word}(?:['’&.@]{word})*(?:(?:\+\+|#)(?!\w))?"
        rf"|(?:{any_of('KATAKANA')}|ー)+|{any_of('HIRAGANA')}+"
        # One character of another script without spaces. Thai and Lao write some
        # vowels as letters before or after their consonant.
        rf"|[เ-ไເ-ໄ]?{character}(?:{any_of('mark')}|[ะาำະາຳ])*"
        r"|\S|\n"
    )


def _lowercase_sentence_starts(ids: np.ndarray, id_of: dict[str, int]) -> None:
    """Lower-case each sentence's first word, unless it is mostly capitalised elsewhere.

    Changes `ids` in place, and adds the lower-case spellings to `id_of`.
    """
    ends = [id_of[sign] for sign in '\n.!?:"“' if sign in id_of]
    is_first = np.roll(np.isin(ids, ends), 1)
    # If the next word is capitalised too, this is a title or a proper name.
    is_capitalized = np.array([s[0].isupper() and s[1:].islower() for s in id_of])
    is_first &= ~np.roll(is_capitalized[ids], -1)
    n_elsewhere = np.bincount(ids[~is_first], minlength=2 * len(id_of))
    replacements = np.arange(len(id_of), dtype=np.int32)
    for spelling, i in list(id_of.items()):
        if spelling[0].isupper() and spelling == spelling.capitalize():
            lower = id_of[spelling.lower()]
            if n_elsewhere[lower] >= n_elsewhere[i]:
                replacements[i] = lower
    ids[is_first] = replacements[ids[is_first]]


def _find_usual_cases(spellings: list[str], n_uses: list[int]) -> np.ndarray:
    """For each spelling, find the position of the same word in its usual case.

    Titles and shouting capitalise any word, so lower case is preferred unless more than
    60% of the uses have capitals. Then the most frequent such spelling is chosen.
    """
    cases: dict[str, list[int]] = defaultdict(list)
    for i, spelling in enumerate(spellings):
        cases[spelling.lower()].append(i)
    usual = np.arange(len(spellings), dtype=np.int32)
    for lower, ids in cases.items():
        if len(ids) > 1:
            plain = [i for i in ids if spellings[i] == lower]
            capitalized = [i for i in ids if spellings[i] != lower]
            if plain and 5 * n_uses[plain[0]] >= 2 * sum(n_uses[i] for i in ids):
                usual[ids] = plain[0]
            else:
                usual[ids] = max(capitalized, key=lambda i: (n_uses[i], spellings[i]))
    return usual


def fold(spelling: str) -> str:
    """Remove differences of case, apostrophes, a leading hyphen and a final stop."""
    spelling = spelling.lstrip("-").rstrip(".")
    # Python lower-cases the Turkish İ to an i with a second dot.
    return spelling.lower().replace("’", "'").replace("i\u0307", "i")


def _length(word: str) -> int:
    if word and unspaced_script(word[0]):
        return 1
    return UNITS_PER_WORD * (1 + word.count(" "))


def _is_short_word_or_symbol(word: str) -> bool:
    if len(word) == 1 and unicodedata.category(word) == "So":
        return True
    return len(word) < 12 and word.replace("'", "").isalpha()
