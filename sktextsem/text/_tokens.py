"""Cutting a text into lower-case words, and markers of where clauses end.

These expressions define what a word is. The kernel cuts plain words itself, and hands
over each distinct chunk that has signs in it.
"""

import re
import string
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import groupby, pairwise

from sktextsem._core.parameters import ParameterError
from sktextsem.text._characters import (
    IN_WORD,
    PLAIN,
    PLAIN_LETTERS,
    SHAPES,
    find_unspaced,
    lower,
)

# The kernels' markers, in order. No word holds a control character.
MARKERS = ROW_MARK, END_MARK, PAUSE_MARK, GAP_MARK = "\x01", "\x02", "\x03", "\x04"

_W, _ALPHA = IN_WORD, r"[^\W\d_]"
_NOTHING = "\x05"  # parts two words, and is no space
_RUN_OR_STRAY_MARK = re.compile("(?:UM*)+|(?<![LM])M+")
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
_may_hold_link = re.compile(
    r"@|://|:(?<=mailto:)|\.(?<=www\.)|\.[a-z]{2,12}(?::\d+)?/"
).search
_ELIDED = (
    "[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|un|(?:a|da|de|ne|su|co|que)ll|quest|anch"
)
# Names such as node.js and booking.com stay whole.
_SUFFIXES = r"com|org|net|edu|gov|io|js|co\.uk"
_ENGLISH_ENDING = rf"(?:s|ll|ve|re|d|m)(?!{_W})"


def _token_pattern(ending: str) -> re.Pattern[str]:
    """Compile the pattern of a token. What it does not capture ends a sentence."""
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
    **dict.fromkeys(string.punctuation + "·", PAUSE_MARK),
    "": END_MARK,
    "\0": ROW_MARK,
}


def split_words(text: str, alphabet: str) -> list[str]:
    """List a text's words and markers. A NUL gives `ROW_MARK`."""
    text = text.translate(PLAIN) if text.isascii() else _in_pairs(text)
    if "\xad" in text:
        text = _SOFT_HYPHEN.sub("", text).replace("\xad", _NOTHING)
    if _HYPHEN_AT_LINE_END.search(text):
        text = _BROKEN_WORD.sub(_mend, text)
    text = lower(text, alphabet)
    if _may_hold_link(text):
        text = "\0".join(
            _LINK.sub("! ", part) if _may_hold_link(part) else part
            for part in text.split("\0")
        )
    tokens = (_TURKISH_TOKEN if alphabet == "turkish" else _TOKEN).findall(text)
    tokens = list(map(_MARKER_OF.get, tokens, tokens))
    return [
        token + "." if "." in token and _INITIALS.fullmatch(token) else token
        for token in tokens
    ]


def _in_pairs(text: str) -> str:
    """Give the plain form, with scripts that have no spaces cut into pairs."""
    shapes, parts, done = text.translate(SHAPES), [], 0
    for run in _RUN_OR_STRAY_MARK.finditer(shapes):
        parts.append(text[done : run.start()].translate(PLAIN))
        done = run.end()
        characters = [
            text[slice(*character.span())].translate(PLAIN)
            for character in _CHARACTER.finditer(shapes, *run.span())
        ]
        pairs = [a + b for a, b in pairwise(characters)] or characters
        parts.append(f"{_NOTHING}{' '.join(pairs)} , " if pairs else _NOTHING)
    return "".join(parts) + text[done:].translate(PLAIN)


def _mend(broken: re.Match[str]) -> str:
    start, end = broken.groups()
    return start + end if start[-1].islower() and end[0].islower() else broken[0]


def join_words(words: Iterable[str], *, paired: bool) -> str:
    """Write words as a text has them. If `paired`, overlapping pairs are merged."""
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


# Characters that are hardly ever part of a longer word, with the words where they are.
_NEVER_IN_WORDS = {
    **dict.fromkeys("你您她它们們这這吗嗎を", ""),
    "的": "(?<![目标標]的)(?![确確士])",
    "我": "(?<![自忘]我)",
}
_KANA = re.compile("[ぁ-ゖ]+")


class Tokenizer:
    """The default rules for words.

    In a script without spaces, a stop word must go before the text is cut into pairs.
    `stop_words` is left with those that do not go in that way.
    """

    def __init__(self, stop_words: Sequence[str], alphabet: str) -> None:
        self.alphabet = alphabet
        unspaced = {
            word for word in stop_words if word and all(map(find_unspaced, word))
        }
        kana = {word for word in unspaced if _KANA.fullmatch(word)}
        anywhere = {w for w in unspaced - kana if len(w) > 1}
        anywhere |= unspaced & _NEVER_IN_WORDS.keys()
        self.stop_words = [w for w in stop_words if w not in kana and w not in anywhere]
        self._cuts = []
        if anywhere:
            self._cuts.append(partial(_any_of(anywhere).sub, "、"))
        if kana:
            self._cuts.append(partial(_KANA.sub, partial(_cut_whole, frozenset(kana))))

    @property
    def cuts_text(self) -> bool:
        """Tell whether `cut` can change a text."""
        return bool(self._cuts)

    def cut(self, text: str) -> str:
        """Take out the stop words of scripts without spaces."""
        for cut in self._cuts:
            text = cut(text)
        return text

    def __call__(self, text: str) -> list[str]:
        return split_words(self.cut(text).replace("\0", " , "), self.alphabet)


def _any_of(words: Collection[str]) -> re.Pattern[str]:
    """Compile a search for the longest of the words, with one branch for a letter."""
    branches = []
    for first, group in groupby(sorted(words, reverse=True), key=lambda word: word[0]):
        rests = (word[1:] or _NEVER_IN_WORDS[word] for word in group)
        branches.append(f"{first}(?:{'|'.join(rests)})")
    return re.compile("|".join(branches))


def _cut_whole(stop_words: frozenset[str], run: re.Match[str]) -> str:
    return "、" if run[0] in stop_words else run[0]


_RESERVED = re.compile("[\0-\x04]")
_LETTERS = re.compile(r"\w+")
_ONLY_SPACE = re.compile(r"\s*|[-_]")


class PatternTokenizer:
    """A user's rule for words. With `pauses`, any sign between two ends a clause.

    A stop word of which the pattern finds only a part, as the "won" of "won't", goes
    before the text is cut. `stop_words` is left with the others.
    """

    def __init__(
        self, pattern: str, stop_words: Sequence[str], alphabet: str, pauses: bool
    ) -> None:
        self.pattern, self.alphabet = compile_pattern(pattern), alphabet
        self.pauses = pauses
        cuts = {}
        for word in stop_words:
            text = self._normalize(word)
            parts, tokens = _LETTERS.findall(text), self.pattern.findall(text)
            if tokens and parts and parts != _LETTERS.findall(" ".join(tokens)):
                cuts[word] = r"\b" + r"\W+".join(parts) + r"\b"
        longest_first = sorted(cuts.values(), key=len, reverse=True)
        self._cut = re.compile("|".join(longest_first)) if cuts else None
        self.stop_words = [word for word in stop_words if word not in cuts]

    def _normalize(self, text: str) -> str:
        if not text.isascii():
            text = _SOFT_HYPHEN.sub("", text.translate(PLAIN_LETTERS))
            text = text.replace("\xad", "").replace("’", "'")
        return lower(_RESERVED.sub(" ", text), self.alphabet)

    def __call__(self, text: str) -> list[str]:
        text = self._normalize(text)
        if self._cut is not None:
            text = self._cut.sub(" ", text)
        if not self.pauses:
            return self.pattern.findall(text)
        tokens, done = [], 0
        for match in self.pattern.finditer(text):
            if not _ONLY_SPACE.fullmatch(text, done, match.start()):
                tokens.append(PAUSE_MARK)
            tokens.append(match[self.pattern.groups] or "")
            done = match.end()
        return tokens


def compile_pattern(token_pattern: str) -> re.Pattern[str]:
    """Compile the `token_pattern` argument, or say what is wrong with it."""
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
