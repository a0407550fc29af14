"""Sentences, and words as the Penn Treebank has them."""

import re

_ABBREVIATION = re.compile(
    r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]\.|[A-Z]\."
    r"|(?:Mrs?|Ms|Dr|Prof|Rev|Hon|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Sen|Rep|Gov|Inc"
    r"|Corp|Co|Ltd|Bros|vs|etc|al|Fig|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\."
)
_OPENERS = "\"'([{“‘«¿¡"
_CLOSERS = "\"')]}”’»"
# A run of ordinary characters and the space after it; or a full stop of a script
# that has no spaces.
_SENTENCE_TOKEN = re.compile(r"(?=\S)([^\s。！？]*[。！？]*[」』”]*)(\s*)")


def split_sentences(text: str) -> list[str]:
    """Cut at a closing mark that no lower-case word follows, a tab or a blank line."""
    sentences, start = [], 0
    for match in _SENTENCE_TOKEN.finditer(text):
        word, space = match[1].strip(_OPENERS + _CLOSERS + "」』"), match[2]
        following = text[match.end() : match.end() + 1]
        is_closed = word.endswith((".", "!", "?", "。", "！", "？", "।", "؟"))
        if (
            "\t" in space
            or space.count("\n") > 1
            or (
                is_closed and not (following.islower() or _ABBREVIATION.fullmatch(word))
            )
        ):
            sentences.append(text[start : match.end(1)].strip())
            start = match.end()
    rest = text[start:].strip()
    return [*sentences, rest] if rest else sentences
