"""Lists of stop words, by language."""

from collections.abc import Collection
from typing import Any

import stop_words as other_languages
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sktextsem._core.parameters import ParameterError

# Words in scikit-learn's list that can tell what a text is about.
_CONTENT_WORDS = """amount bill bottom call cry describe detail empty fill find fire
found front full interest mill mine move name part serious show side sincere system
thick thin top"""
# The same in other lists. The Chinese ones are often half of such a word.
_OTHER_CONTENT_WORDS = {
    "chinese": " ".join(
        "比别打当到得儿尔凡个好何和后及即几今据距看靠可来起去人如若上使随所同往为无下"
        "向小沿一以因用由有于与在则只至致自最不"
    ),
    "french": """début droite état force mine parole passé personnes pièce point sujet
        valeur voie""",
    "italian": "colle collo comprare gente lavoro nome persone stati stato",
    "portuguese": """caminho cara corrente desligado direita estado horas ligado nome
        povo tempo trabalhar trabalho valor verdade""",
    "russian": "время времени год года году день жизнь люди мир мира человек",
    "spanish": """cuenta emplear empleo estado estados fuerza lugar poder sentido tiempo
        trabajar trabajo valor verdad""",
}
# English contractions, which would otherwise leave "don", "ll" and "ve" behind.
_NEGATED = """ain aren couldn didn doesn don hadn hasn haven isn mustn shouldn wasn
weren won wouldn"""
_SUBJECTS = "i you he she it we they who that there could should would"

_ENGLISH = [
    *ENGLISH_STOP_WORDS.difference(_CONTENT_WORDS.split()),
    *(f"{verb}'t" for verb in _NEGATED.split()),
    *(f"{word}'{ending}" for word in _SUBJECTS.split() for ending in ("ll", "ve")),
]


def is_words(value: object) -> bool:
    """Tell a collection of strings."""
    return (
        isinstance(value, Collection)
        and not isinstance(value, str)
        and all(isinstance(word, str) for word in value)
    )


def alphabet_of(stop_words: Any, stemmer: str | None) -> str:
    """Name the alphabet whose rules of case apply."""
    names = {stemmer} - {None}
    if isinstance(stop_words, str) and (stop_words != "english" or not names):
        names |= {name.strip() for name in stop_words.split("+")}
    if names == {"turkish"}:
        return "turkish"
    return "romanian" if "romanian" in names else "mixed"


def word_lists(stop_words: Any) -> dict[str, list[str]]:
    """Resolve the `stop_words` argument to lists of words, by their role."""
    negations = [f"{verb}'t" for verb in _NEGATED.split()]
    negations += ["can't", "cannot", "not", "no", "never", "without"]
    stop = list_stop_words(stop_words)
    if isinstance(stop_words, str) and "english" in stop_words:
        stop += ["can't", "e.g.", "i.e."]
    return {
        "stop": stop,
        "negations": negations,
        "links": ["of", "the"],
        "closes": ["up", "out", "off", "down"],
    }


def list_stop_words(stop_words: Any) -> list[str]:
    """Resolve the `stop_words` argument to a sorted list."""
    if stop_words is None:
        return []
    if isinstance(stop_words, str):
        names = stop_words.split("+")
        return sorted({word for name in names for word in _of_language(name.strip())})
    if isinstance(stop_words, Collection) and all(
        isinstance(word, str) for word in stop_words
    ):
        return sorted(map(str, stop_words))
    raise ParameterError(
        "stop_words must be None, a list of words or the name of a language; got "
        f"{stop_words!r:.60}."
    )


def _of_language(name: str) -> list[str]:
    if name not in other_languages.AVAILABLE_LANGUAGES:
        raise ParameterError(
            f"stop_words names no known language: {name!r}. Pass a list of words, or "
            f"any of these, joined by '+': "
            f"{', '.join(sorted(other_languages.AVAILABLE_LANGUAGES))}."
        )
    if name == "english":
        return _ENGLISH
    content = _OTHER_CONTENT_WORDS.get(name, "").split()
    return [w for w in other_languages.get_stop_words(name) if w not in content]
