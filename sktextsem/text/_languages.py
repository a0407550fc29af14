"""Detecting the languages of a corpus, with py3langid.

py3langid is a naive Bayes classifier of single texts, and is often wrong about a short
one. So its scores are pooled. Starting from English, a language is added only while it
explains the sample much better than those already chosen. This keeps out Galician in a
Spanish corpus, and Latin in an English one.

docs/benchmarks/languages.rst measures the constants.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from unicodedata import category

import numpy as np

from sktextsem._core.documents import iter_documents
from sktextsem._core.sampling import (
    ReservoirSample,
    bottom_k_sample,
    evenly_spaced_rows,
)
from sktextsem.text._non_answers import is_binary

# The sample has this many texts, and this many characters of each.
_N_TEXTS, _N_CHARACTERS = 300, 300
# The sample size for WordCounter's check that a corpus is English. It is smaller than
# `_N_TEXTS`, so that the check adds little to the time of a fit.
_N_WARNING_TEXTS = 100
# A text's evidence for a language is its score, minus its best score in the languages
# chosen so far, minus the margin, if that is positive. A language is added if the
# evidence of all the texts sums to `_MIN_EVIDENCE`. A borrowed word such as "pizza" can
# give 3, and two short German sentences give 6.
_MARGIN, _MIN_EVIDENCE = 1.5, 4.0
# A corpus is English unless this share of its texts is not, and at least this many (or
# half). Below that share, the English model is about as good as the multilingual one.
_MIN_FOREIGN_SHARE, _MIN_FOREIGN_TEXTS = 0.1, 3
# A language is left out if its texts are fewer than this share of the non-English ones.
_MIN_LANGUAGE_SHARE = 0.03

# Links, identifiers and file names, and punctuation that was decoded as Windows-1252.
_NOT_PROSE = re.compile(
    r"(?<![!-~])[!-~]*(?:[a-z]\d|\d[a-z]|[a-z][_/@.=:]+[a-z])[!-~]*|â€",
    re.ASCII | re.IGNORECASE,
)

# py3langid's ISO 639-1 codes. The names are those of the files in ``word_lists``.
_CODES_AND_NAMES = """
    af afrikaans am amharic an aragonese ar arabic as assamese az azerbaijani
    be belarusian bg bulgarian bn bengali br breton bs bosnian ca catalan cs czech
    cy welsh da danish de german dz dzongkha el greek en english eo esperanto es spanish
    et estonian eu basque fa persian fi finnish fo faroese fr french ga irish
    gl galician gu gujarati he hebrew hi hindi hr croatian ht haitian hu hungarian
    hy armenian id indonesian is icelandic it italian ja japanese jv javanese
    ka georgian kk kazakh km khmer kn kannada ko korean ku kurdish ky kyrgyz la latin
    lb luxembourgish lo lao lt lithuanian lv latvian mg malagasy mk macedonian
    ml malayalam mn mongolian mr marathi ms malaysian mt maltese nb norwegian ne nepali
    nl dutch nn norwegian no norwegian oc occitan or odia pa punjabi pl polish ps pashto
    pt portuguese qu quechua ro romanian ru russian rw kinyarwanda se sami si sinhala
    sk slovak sl slovenian sq albanian sr serbian sv swedish sw swahili ta tamil
    te telugu th thai tl tagalog tr turkish ug uyghur uk ukrainian ur urdu vi vietnamese
    vo volapuk wa walloon xh xhosa zh chinese zu zulu
"""
_NAMES = dict(re.findall(r"(\w+) (\w+)", _CODES_AND_NAMES))


def detect_languages(texts: Iterable[str]) -> list[str]:
    """Detect the languages of a corpus, from a sample of its texts.

    Parameters
    ----------
    texts : iterable of str
        The documents. Their order does not matter.

    Returns
    -------
    languages : list of str
        Lower-case English names, the commonest language first. It is ``["english"]``
        unless at least a tenth of the distinct texts are clearly in other languages.
        See :doc:`/guide/languages`.

    Examples
    --------
    >>> from sktextsem.text import detect_languages
    >>> detect_languages(["Die Karte ist nicht angekommen", "Wo bleibt mein Geld?"])
    ['german']
    """
    sample = bottom_k_sample(map(_excerpt, iter_documents(texts)), _N_TEXTS, seed=0)
    sample = list(filter(None, map(_extract_prose, filterfalse(is_binary, sample))))
    if not sample:
        return ["english"]
    names, scores = _select_languages(_score(sample))
    n_foreign = np.count_nonzero(scores.max(axis=1) > scores[:, 0] + _MARGIN)
    n_needed = min(_MIN_FOREIGN_TEXTS, len(sample) / 2)
    if n_foreign < max(n_needed, _MIN_FOREIGN_SHARE * len(sample)):
        return ["english"]
    return _rank_languages(names, scores)


def detect_language_code(texts: Iterable[str]) -> str:
    """Return the ISO 639-1 code of the commonest language of a corpus."""
    commonest = detect_languages(texts)[0]
    return next(code for code, name in _NAMES.items() if name == commonest)


def join_languages(languages: Sequence[str]) -> str:
    """List languages for a message, as in "German, Spanish and Thai"."""
    *others, last = map(str.title, languages)
    return f"{', '.join(others)} and {last}" if others else last


def make_language_sample() -> ReservoirSample:
    """Create the sampler that collects excerpts for WordCounter's language check."""
    return ReservoirSample(_N_WARNING_TEXTS, _excerpt)


def join_language_samples(samples: Iterable[list[str]]) -> list[str]:
    """Merge the language samples of Dask partitions, keeping `_N_WARNING_TEXTS`."""
    texts = [text for sample in samples for text in sample]
    return [texts[row] for row in evenly_spaced_rows(len(texts), _N_WARNING_TEXTS)]


def _excerpt(text: str) -> str:
    """Take the middle of a text, which is the part least likely to be boilerplate."""
    start = max(len(text) - _N_CHARACTERS, 0) // 2
    return text[start : start + _N_CHARACTERS]


def _extract_prose(text: str) -> str:
    """Keep the lower-cased words of a text, without code, symbols and names."""
    words = "".join(
        character if character == "'" or category(character)[0] in "LM" else " "
        for character in _NOT_PROSE.sub(" ", text)
    ).split()
    # Capitalised words are mostly names, which can be from any language. The first word
    # is taken for one only if the second is capitalised too.
    is_name = [word[0].isupper() for word in words]
    is_name[:1] = [all(is_name[:2])]
    kept = [word for word, skip in zip(words, is_name) if not skip]
    return " ".join(kept or words).lower()


def _score(texts: list[str]) -> np.ndarray:
    """Score each text (row) in each language of `_NAMES` (column).

    Naive Bayes overstates the evidence of long texts, so the log-probabilities are
    divided by the square root of the number of bytes.
    """
    import py3langid

    scores = np.empty((len(texts), len(_NAMES)))
    for row, text in enumerate(texts):
        padded = f" {text} ".encode()  # its features include the spaces around words
        by_code = dict(py3langid.rank(padded))
        scores[row] = np.array([by_code[code] for code in _NAMES]) / len(padded) ** 0.5
    return scores


def _select_languages(scores: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Choose languages greedily. Return their names and scores, English first."""
    names = list(_NAMES.values())
    chosen = [names.index("english")]
    while True:
        best = scores[:, chosen].max(axis=1, keepdims=True)
        evidence = np.maximum(scores - best - _MARGIN, 0).sum(axis=0)
        if evidence.max() < _MIN_EVIDENCE:
            return [names[column] for column in chosen], scores[:, chosen]
        chosen.append(evidence.argmax())


def _rank_languages(names: list[str], scores: np.ndarray) -> list[str]:
    """Order languages by how many texts are clearly in them, and drop the rare ones."""
    second, first = np.sort(scores)[:, -2:].T
    winners = scores.argmax(axis=1)[first > second + _MARGIN]
    sizes = Counter(names[column] for column in winners)
    # The second bound keeps at least one language besides English.
    min_size = min(_MIN_LANGUAGE_SHARE, 1 / len(names)) * np.count_nonzero(winners)
    return [name for name, size in sizes.most_common() if size >= min_size]
