"""Splitting a text into lower-case words, with markers where clauses and sentences end.

These regular expressions define what a word is. For speed, `_lexicon` scans simple
words itself, and calls `split_words` once for each distinct token with punctuation.
"""

import re
import string
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import groupby, pairwise

from sktextsem._core.parameters import ParameterError
from sktextsem.text._characters import (
    IN_WORD,
    NORMALIZE,
    NORMALIZE_LETTERS,
    SHAPES,
    find_unspaced,
    lower,
)

# The markers of `_constants` as text, in the same order. No word has these characters.
MARKERS = "\x01", "\x02", "\x03", "\x04"
DOCUMENT_MARKER, SENTENCE_MARKER, CLAUSE_MARKER, GAP_MARKER = MARKERS

_W, _ALPHA = IN_WORD, r"[^\W\d_]"
_SEPARATOR = "\x05"  # separates two words, but does not match as a space
_UNSPACED_RUN_OR_LONE_MARK = re.compile("(?:UM*)+|(?<![LM])M+")
_CHARACTER = re.compile("UM*")
_SOFT_HYPHEN = re.compile(rf"\xad(?<={_W}\xad)\xad* *\n? *(?={_W})")
_BROKEN_WORD = re.compile(rf"(?<!{_W})(?<!{_W}-)({_W}+)- *\n *({_W}+)(?!{_W}|-{_W})")
_HYPHEN_AT_LINE_END = re.compile(r"- *\n")

_REST = r'[^\x00-\x20<>"]*'
_HOST = rf"{_W}(?:{_W}|[.-]){{0,80}}"
_LINK = re.compile(
    rf"""(?<!{_W})(?={_W}+[-.:@_+%'])(?:
        (?:[a-z][a-z0-9]{{1,15}}:///?|www\.|mailto:)(?={_W}){_REST}
        | {_W}(?:{_W}|[-._+%']){{0,63}}@{_HOST}\.{_ALPHA}{{2,}}
        | (?!(?:asp|vb|ado)\.net/){_HOST}\.(?!js/)[a-z]{{2,12}}(?::\d+)?/{_REST}
    )""",
    re.VERBOSE,
)
_may_contain_link = re.compile(
    r"@|://|:(?<=mailto:)|\.(?<=www\.)|\.[a-z]{2,12}(?::\d+)?/"
).search
# French and Italian words that lose their vowel before an apostrophe.
_ELIDED = (
    "[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|un|(?:a|da|de|ne|su|co|que)ll|quest|anch"
)
# Names such as node.js and booking.com stay whole.
_SUFFIXES = r"com|org|net|edu|gov|io|js|co\.uk"
_ENGLISH_ENDING = rf"(?:s|ll|ve|re|d|m)(?!{_W})"


def _token_pattern(ending: str) -> re.Pattern[str]:
    """Compile the regular expression that matches one token.

    At the end of a sentence it matches outside its capturing group, so ``findall``
    returns an empty string there.

    `ending` matches the endings that an apostrophe splits from a word, such as the s of
    's.
    """
    return re.compile(
        rf"""(
            \0
            | (?={_W}(?:[.&#+']|{_W}[.&']|{_W}{{2,5}}[&']))(?:
                (?:ph|{_ALPHA})(?:\.{_ALPHA}(?!{_W}))+\.?  # u.s.
                | {_ALPHA}{{1,3}}&{_ALPHA}{{1,2}}(?!{_ALPHA})  # at&t
                | {_ALPHA}(?:\#(?!{_ALPHA})|\+(?!{_W}|\+))  # c#, a+
                | (?:{_ELIDED})'(?!{ending})(?={_ALPHA})  # the l' of l'eau
            )
            | {_W}+(?:(?=[.,:·'+])  # a word, or 1,000, don't, c++, node.js
                (?:(?:(?<=\d)[.,:](?=\d)|(?<=l)·(?=l)|'(?!{ending})){_W}+)*
                (?:\+\+(?!{_ALPHA})|(?:\.{_W}+){{0,3}}\.(?:{_SUFFIXES})(?!{_W}))?
            )?
            | '(?<={_W}'){ending}
            | \.(?<!{_W}\.)net(?!{_W})
            | [-_](?!{_W}) | ["-,/:->@\[-^`{{-~·]
        ) | [.!?] | \n\ *\n""",
        re.VERBOSE,
    )


_TOKEN, _TURKISH_TOKEN = _token_pattern(_ENGLISH_ENDING), _token_pattern(f"{_W}+")
_INITIALS = re.compile(rf"(?:ph|{_ALPHA})(?:\.{_ALPHA})+")
_MARKER_OF = {
    **dict.fromkeys(string.punctuation + "·", CLAUSE_MARKER),
    "": SENTENCE_MARKER,
    "\0": DOCUMENT_MARKER,
}


def split_words(text: str, alphabet: str) -> list[str]:
    """Split a text into words and markers. A NUL becomes `DOCUMENT_MARKER`."""
    text = text.translate(NORMALIZE) if text.isascii() else _split_into_pairs(text)
    if "\xad" in text:
        text = _SOFT_HYPHEN.sub("", text).replace("\xad", _SEPARATOR)
    if _HYPHEN_AT_LINE_END.search(text):
        text = _BROKEN_WORD.sub(_join_broken_word, text)
    text = _remove_links(lower(text, alphabet))
    tokens = (_TURKISH_TOKEN if alphabet == "turkish" else _TOKEN).findall(text)
    tokens = list(map(_MARKER_OF.get, tokens, tokens))
    return [
        token + "." if "." in token and _INITIALS.fullmatch(token) else token
        for token in tokens
    ]


def _remove_links(text: str) -> str:
    """End a sentence in place of each link, searching only parts that may have one."""
    parts: list[str] = []
    done = 0
    while sign := _may_contain_link(text, done):
        start = text.rfind("\0", 0, sign.start()) + 1
        stop = text.find("\0", start) + 1 or len(text)
        parts += text[done:start], _LINK.sub("! ", text[start:stop])
        done = stop
    return "".join(parts) + text[done:]


def _split_into_pairs(text: str) -> str:
    """Normalise a text, and split scripts without spaces into overlapping pairs."""
    shapes, parts, done = text.translate(SHAPES), [], 0
    for run in _UNSPACED_RUN_OR_LONE_MARK.finditer(shapes):
        parts.append(text[done : run.start()].translate(NORMALIZE))
        done = run.end()
        characters = [
            text[slice(*character.span())].translate(NORMALIZE)
            for character in _CHARACTER.finditer(shapes, *run.span())
        ]
        pairs = [a + b for a, b in pairwise(characters)] or characters
        parts.append(f"{_SEPARATOR}{' '.join(pairs)} , " if pairs else _SEPARATOR)
    return "".join(parts) + text[done:].translate(NORMALIZE)


def _join_broken_word(broken: re.Match[str]) -> str:
    """Remove a hyphen at the end of a line, if it is between lower-case letters."""
    start, end = broken.groups()
    return start + end if start[-1].islower() and end[0].islower() else broken[0]


def join_words(words: Iterable[str], *, paired: bool) -> str:
    """Join words into a phrase.

    If `paired`, the overlapping character pairs of scripts without spaces are merged
    back into continuous text, and words that were split at an apostrophe are rejoined.
    """
    text = last = ""
    for word in words:
        if word in MARKERS:
            last = ""
            continue
        if paired and find_unspaced(word) and find_unspaced(last):
            text += word[word.translate(SHAPES).rfind("U") :]
        elif not text or (paired and (word[0] == "'" or text[-1] == "'")):
            text += word
        else:
            text += " " + word
        last = word
    return text


# Stop words of one character that are rarely part of a longer word, so that they can be
# removed anywhere. Each maps to a look-around pattern that excludes the longer words in
# which it must be kept.
_STANDALONE_CHARACTERS = {
    **dict.fromkeys("你您她它们們这這吗嗎を", ""),
    "的": "(?<![目标標]的)(?![确確士])",
    "我": "(?<![自忘]我)",
}
_KANA = re.compile("[ぁ-ゖ]+")


class Tokenizer:
    """The default tokenizer.

    Stop words of scripts without spaces must be removed before the text is split into
    character pairs, so this class removes them. The attribute `stop_words` lists the
    other stop words, which the caller must remove.
    """

    def __init__(self, stop_words: Sequence[str], alphabet: str) -> None:
        self.alphabet = alphabet
        unspaced = {
            word for word in stop_words if word and all(map(find_unspaced, word))
        }
        kana = {word for word in unspaced if _KANA.fullmatch(word)}
        anywhere = {w for w in unspaced - kana if len(w) > 1}
        anywhere |= unspaced & _STANDALONE_CHARACTERS.keys()
        self.stop_words = [w for w in stop_words if w not in kana and w not in anywhere]
        self._removals = []
        if anywhere:
            self._removals.append(partial(_compile_alternatives(anywhere).sub, "、"))
        if kana:
            self._removals.append(
                partial(_KANA.sub, partial(_remove_if_stop_word, frozenset(kana)))
            )

    @property
    def removes_stop_words(self) -> bool:
        """Whether `remove_stop_words` can change a text."""
        return bool(self._removals)

    def remove_stop_words(self, text: str) -> str:
        """Replace the stop words of scripts without spaces by commas."""
        for remove_stop_words in self._removals:
            text = remove_stop_words(text)
        return text

    def __call__(self, text: str) -> list[str]:
        return split_words(
            self.remove_stop_words(text).replace("\0", " , "), self.alphabet
        )


def _compile_alternatives(words: Collection[str]) -> re.Pattern[str]:
    """Compile a pattern that matches any of the words, preferring the longest.

    The alternatives are grouped by their first character.
    """
    branches = []
    for first, group in groupby(sorted(words, reverse=True), key=lambda word: word[0]):
        rests = (word[1:] or _STANDALONE_CHARACTERS[word] for word in group)
        branches.append(f"{first}(?:{'|'.join(rests)})")
    return re.compile("|".join(branches))


def _remove_if_stop_word(stop_words: frozenset[str], run: re.Match[str]) -> str:
    return "、" if run[0] in stop_words else run[0]


_RESERVED = re.compile("[\0-\x04]")
_LETTERS = re.compile(r"\w+")
_SPACE_OR_HYPHEN = re.compile(r"\s*|[-_]")


class PatternTokenizer:
    """The tokenizer for a user's `token_pattern`.

    With `mark_clauses`, any punctuation between two words ends a clause.

    If the pattern would match only part of a stop word, such as the "won" of "won't",
    this class removes that stop word first. The attribute `stop_words` lists the other
    stop words, which the caller must remove.
    """

    def __init__(
        self, pattern: str, stop_words: Sequence[str], alphabet: str, mark_clauses: bool
    ) -> None:
        self.pattern, self.alphabet = compile_pattern(pattern), alphabet
        self.mark_clauses = mark_clauses
        patterns = {}
        for word in stop_words:
            text = self._normalize(word)
            parts, tokens = _LETTERS.findall(text), self.pattern.findall(text)
            if tokens and parts and parts != _LETTERS.findall(" ".join(tokens)):
                patterns[word] = r"\b" + r"\W+".join(parts) + r"\b"
        longest_first = sorted(patterns.values(), key=len, reverse=True)
        self._stop_pattern = re.compile("|".join(longest_first)) if patterns else None
        self.stop_words = [word for word in stop_words if word not in patterns]

    def _normalize(self, text: str) -> str:
        if not text.isascii():
            text = _SOFT_HYPHEN.sub("", text.translate(NORMALIZE_LETTERS))
            text = text.replace("\xad", "").replace("’", "'")
        return lower(_RESERVED.sub(" ", text), self.alphabet)

    def __call__(self, text: str) -> list[str]:
        text = self._normalize(text)
        if self._stop_pattern is not None:
            text = self._stop_pattern.sub(" ", text)
        if not self.mark_clauses:
            return self.pattern.findall(text)
        tokens, done = [], 0
        for match in self.pattern.finditer(text):
            if not _SPACE_OR_HYPHEN.fullmatch(text, done, match.start()):
                tokens.append(CLAUSE_MARKER)
            tokens.append(match[self.pattern.groups] or "")
            done = match.end()
        return tokens


def compile_pattern(token_pattern: str) -> re.Pattern[str]:
    """Compile the `token_pattern` argument, or raise a `ParameterError`."""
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
    return pattern
