"""The stop words of each language.

Each file in ``word_lists`` has these sections:

- ``stop``: words that are not counted.
- ``negations``: stop words that stay with their word in n-grams and phrases.
- ``links``: words that may be inside a phrase, as in "state of the art".
- ``opens`` and ``closes``: words that may only start, or only end, a phrase.
- ``plain``: words that are counted, but are never part of a phrase.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from sktextsem._core.parameters import ParameterError

#: The words of each section of a file in ``word_lists``.
Lists = Mapping[str, Sequence[str]]

# Languages whose list could not be checked against word frequencies.
UNCHECKED_LANGUAGES = ("gujarati",)


@cache
def available_languages() -> list[str]:
    """List the languages that have stop words."""
    names = [path.name for path in (files(__package__) / "word_lists").iterdir()]
    return sorted(name.removesuffix(".txt") for name in names if name.endswith(".txt"))


def is_word_list(value: object) -> bool:
    """Check whether a value is a collection of strings, and not itself a string."""
    return (
        isinstance(value, Collection)
        and not isinstance(value, str)
        and all(isinstance(word, str) for word in value)
    )


def parse_languages(stop_words: Any) -> list[str]:
    """List the languages that the `stop_words` argument names, if it is a string."""
    if not isinstance(stop_words, str):
        return []
    names = [name.strip() for name in stop_words.split("+")]
    for name in names:
        if name not in available_languages():
            raise ParameterError(
                f"stop_words names no known language: {name!r}. Pass a list of words, "
                f"or any of these, joined by '+': {', '.join(available_languages())}."
            )
    return names


def word_lists(stop_words: Any) -> Lists:
    """Resolve the `stop_words` argument to sorted lists of words, by section."""
    if isinstance(stop_words, str):
        return dict(_merge_lists(*parse_languages(stop_words)))
    if stop_words is not None and not is_word_list(stop_words):
        raise ParameterError(
            "stop_words must be None, a list of words or the name of a language; got "
            f"{stop_words!r:.60}."
        )
    given = _as_set(stop_words)
    if names := _languages_covered_by(given):
        lists = dict(_merge_lists(*names))
    else:  # the English lists still decide where a phrase can start and end
        lists = {**_merge_lists("english"), "negations": ()}
        lists["plain"] = (*lists["plain"], *lists["stop"])
    return {**lists, "stop": tuple(sorted(given))}


def choose_alphabet(stop_words: Any, stemmer: str | None) -> str:
    """Choose the rules for case and accents: "turkish", "romanian" or "mixed"."""
    names = set(
        parse_languages(stop_words) or _languages_covered_by(_as_set(stop_words))
    )
    if stemmer is not None:  # English stop words are only the default
        names = {stemmer, *(set() if names == {"english"} else names)}
    if names == {"turkish"}:
        return "turkish"
    return "romanian" if "romanian" in names else "mixed"


def _as_set(stop_words: Collection[str] | None) -> frozenset[str]:
    return frozenset(() if stop_words is None else map(str, stop_words))


@lru_cache(maxsize=32)
def _languages_covered_by(words: frozenset[str]) -> tuple[str, ...]:
    """List the languages for which `words` has more than half of the stop words."""
    if not words:
        return ()
    lists = {name: _merge_lists(name)["stop"] for name in available_languages()}
    return tuple(
        name
        for name, stop in lists.items()
        if 2 * len(words.intersection(stop)) > len(stop)
    )


@cache
def _merge_lists(*names: str) -> Lists:
    """Read the lists of some languages, and merge them by section."""
    parts = [_read_sections(f"word_lists/{name}.txt") for name in names]
    lists: dict[str, set[str]] = {"negations": set()}
    for part in parts:
        for section, words in part.items():
            lists.setdefault(section, set()).update(words)
    for part in parts:  # "no" is a negation in English, but "in the" in Portuguese
        lists["negations"] -= set(part["stop"]).difference(part.get("negations", ()))
    return {section: tuple(sorted(words)) for section, words in lists.items()}


def _read_sections(path: str) -> dict[str, list[str]]:
    """Read a file of words under ``[headings]``. An underscore stands for a space."""
    text = files(__package__).joinpath(path).read_text(encoding="utf-8")
    _, *parts = re.split(r"^\[(\w+)\]$", text, flags=re.MULTILINE)
    return {
        heading: [word.replace("_", " ") for word in words.split()]
        for heading, words in zip(parts[::2], parts[1::2])
    }
