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


_MARK = re.compile(
    r"""(\.{2,}|-{2,}|``|''|[;@#$%&?!*()\[\]{}<>"“”‘’«»„…]|[,:](?!\d))"""
)
_LAST_STOP = re.compile(rf"(?<=[^.\s])\.(?=[{re.escape(_CLOSERS)}]*$)")
_INNER_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")
_OPENING_APOSTROPHE = re.compile(r"(?<!\S)'(?=[^\W\d])(?!(?:[smdt]|ll|re|ve)\b)", re.I)
_CLITIC = re.compile(
    r"(?<=[^'\s])(?=(?:'[smd]|'ll|'re|'ve|n't|')(?!\S))"
    r"|(?<=\bcan)(?=not\b)|(?<=\b(?:gon|wan))(?=na\b)|(?<=\bgot)(?=ta\b)",
    re.I,
)


def split_words(sentence: str) -> list[str]:
    """Split off punctuation and clitics: "don't go." is do, n't, go and a stop."""
    sentence = _INNER_APOSTROPHE.sub("'", sentence)
    sentence = _MARK.sub(r" \1 ", _LAST_STOP.sub(" . ", sentence))
    return _CLITIC.sub(" ", _OPENING_APOSTROPHE.sub("' ", sentence)).split()


def with_moses_negations(words: list[str]) -> list[str]:
    """Turn do, n't into don, 't."""
    return " ".join([*words, ""]).replace(" n't ", "n 't ").split()


def with_treebank_quotes(sentence: str) -> str:
    """Write opening double quotes as two backticks, and others as two apostrophes."""
    return re.sub(r'(?<![^\s(\[{<])"', "``", sentence).replace('"', "''")
