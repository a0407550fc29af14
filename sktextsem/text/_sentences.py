"""Splitting a text into sentences."""

from itertools import pairwise

import sentencex

# sentencex takes quadratic time on unclosed quotation marks: 10 seconds for 400,000
# characters. So it reads a window at a time.
_WINDOW = 2000


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Return the start and end of each sentence, as offsets into `text`.

    The spans cover the text, so each includes the white space after it. A blank line
    ends a sentence and has a span of its own; a single line break does not. Every
    script's punctuation is recognised, and `language` selects the abbreviations.
    """
    boundaries, start = [0], 0
    while start < len(text):
        stop = start + _WINDOW
        sentences = sentencex.segment(language, text[start:stop])
        for sentence in sentences[:-1]:  # the last one may go on beyond the window
            start += len(sentence)
            boundaries.append(start)
        if stop >= len(text):
            return list(pairwise([*boundaries, len(text)]))
        start = max(start, stop - _WINDOW // 2)
    return []
