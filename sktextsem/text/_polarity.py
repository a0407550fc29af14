"""The polarity of an English passage, from a list of words of praise and complaint.

Sentence encoders are trained on meaning and not on tone. They put "spotless" near
"dirty", and hardly notice "not". The list makes up for that, and the encoder for what
it lacks.
"""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from sktextsem.text._resources import read_ini
from sktextsem.text._stop_words import word_lists

# A negation reverses a listed word that is at most this many words after it.
_NEGATION_SCOPE = 7
# "Not bad" is weaker praise than "good", but "not good" is a full complaint.
_NEGATED = {"praise": -1.0, "complaint": 0.5}
_PLAIN = {"praise": 1.0, "complaint": -1.0}
# A negation with no listed word, as in "it did not fit", is usually a complaint.
_BARE_NEGATION = -0.5
_LONGEST_PHRASE = 3
_TOKEN = re.compile(r"[^\W_]+(?:'[a-z]+)?|[,.;:!?]")


def score_polarity(texts: Iterable[str]) -> np.ndarray:
    """Score each text from -1 to 1. It gets 0 if it has no listed word."""
    return np.tanh(np.fromiter(map(_sum_polarities, texts), float))


def _sum_polarities(text: str) -> float:
    kinds = _find_kinds(_TOKEN.findall(text.lower().replace("’", "'")))
    if "foreign" in kinds:
        return 0.0
    total, scope, was_negated = 0.0, 0, False
    for kind in kinds:
        if kind in _PLAIN:
            # The negation has already added `_BARE_NEGATION` to the total. Subtract it
            # again at the first word that the negation applies to.
            negated = _NEGATED[kind] - (0 if was_negated else _BARE_NEGATION)
            total += negated if scope else _PLAIN[kind]
            scope, was_negated = 0, scope > 0
        elif kind == "negation":
            total += _BARE_NEGATION
            scope, was_negated = _NEGATION_SCOPE, False
        elif kind == "alternative" and was_negated:
            scope = 1
        elif kind == "boundary":
            scope, was_negated = 0, False
        else:
            scope = max(scope - 1, 0)
    return total


def _find_kinds(words: list[str]) -> list[str | None]:
    """List the kind of each word. The longest listed phrase counts as one word."""
    listed, kinds, position = _read_kinds(), [], 0
    while position < len(words):
        for length in range(_LONGEST_PHRASE, 0, -1):
            if kind := listed.get("_".join(words[position : position + length])):
                break
        kinds.append(kind)
        position += length
    return kinds


@cache
def _read_kinds() -> dict[str, str]:
    parser = read_ini("polarity.ini")
    kinds = dict.fromkeys(",.;:!?", "boundary")
    for kind in _PLAIN:
        for word in parser["words"][kind].split():
            stem = word.removesuffix("e")
            forms = word + "s", word + "es", stem + "ed", stem + "ing", word + "ly"
            kinds |= dict.fromkeys(forms, kind)
    kinds |= dict.fromkeys(word_lists("english")["negations"], "negation")
    for kind, words in parser["words"].items():
        kinds |= dict.fromkeys(words.split(), kind)
    return kinds
