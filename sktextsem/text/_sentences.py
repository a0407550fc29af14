"""Splitting a text into sentences."""

from itertools import accumulate, pairwise

import sentencex


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Return the start and end of each sentence, as offsets into `text`.

    The spans cover the text, so each includes the white space after it. A blank line
    ends a sentence, and a single line break does not. Every script's punctuation is
    recognised; `language` selects the list of abbreviations.
    """
    lengths = map(len, sentencex.segment(language, text))
    return list(pairwise(accumulate(lengths, initial=0)))
