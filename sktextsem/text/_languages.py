"""Detecting the languages of a corpus, with py3langid.

py3langid is a naive Bayes classifier of single texts, and is often wrong about a short
one. So its scores are pooled: a language is reported only if the corpus as a whole
needs it.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from sktextsem._core.documents import iter_documents
from sktextsem._core.sampling import bottom_k_sample, evenly_spaced_rows

# The sample has this many texts, and this many characters of each.
_N_TEXTS, _N_CHARACTERS = 300, 300
N_WARNING_TEXTS = 50
_MARGIN = 10.0
_MIN_EVIDENCE = 20.0
_MIN_SHARE = 0.05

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
        Lower-case English names, the commonest language first. The list is never
        empty: texts without evidence of another language count as English.

    Examples
    --------
    >>> from sktextsem.text import detect_languages
    >>> detect_languages(["Die Karte ist nicht angekommen", "Wo bleibt mein Geld?"])
    ['german']
    """
    sample = bottom_k_sample(map(_excerpt, iter_documents(texts)), _N_TEXTS, seed=0)
    sample = [text.lower() for text in sample if any(map(str.isalpha, text))]
    if not sample:
        return ["english"]
    scores = _score(sample)
    codes = list(_NAMES)
    chosen = [codes.index("en")]
    while True:
        best = scores[:, chosen].max(axis=1, keepdims=True)
        gains = np.maximum(scores - best - _MARGIN, 0)
        gains[:, np.mean(gains > 0, axis=0) < _MIN_SHARE] = 0
        if gains.sum(axis=0).max() < _MIN_EVIDENCE:
            break
        chosen.append(gains.sum(axis=0).argmax())
    sizes = np.bincount(scores[:, chosen].argmax(axis=1))
    order = np.argsort(-sizes, kind="stable")
    names = [codes[chosen[i]] for i in order if sizes[i] >= _MIN_SHARE * len(sample)]
    return list(dict.fromkeys(map(_NAMES.__getitem__, names)))


def join_languages(languages: Sequence[str]) -> str:
    """List languages for a message, as in "German, Spanish and Thai"."""
    *others, last = map(str.title, languages)
    return f"{', '.join(others)} and {last}" if others else last


def spaced_sample(documents: Sequence[str]) -> list[str]:
    """Take a few excerpts at equal steps, in constant time. This is for warnings."""
    rows = evenly_spaced_rows(len(documents), N_WARNING_TEXTS)
    return [_excerpt(documents[row]) for row in rows]


def _excerpt(text: str) -> str:
    """Take the middle of a text, which is the part least likely to be boilerplate."""
    start = max(len(text) - _N_CHARACTERS, 0) // 2
    return text[start : start + _N_CHARACTERS]


def _score(texts: list[str]) -> np.ndarray:
    """Compute the log-probability of each text (row) in each language of `_NAMES`."""
    import py3langid

    ranks = (dict(py3langid.rank(text)) for text in texts)
    return np.array([[rank[code] for code in _NAMES] for rank in ranks])
