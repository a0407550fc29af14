"""Parsing the parameter `codes`, and comparing the names of codes."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, KeysView, Mapping, Set
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktextsem._core.documents import from_arrow, is_blank
from sktextsem._core.parameters import ParameterError
from sktextsem._naming import is_reserved, name_key
from sktextsem.text import find_non_answers

NONE_OF_THESE = "none of these"
# Any space but one between two digits: "1 2" must not be read as the code 12.
_IGNORED_SPACE = re.compile(r"(?<!\d) | (?!\d)")


class Codebook(NamedTuple):
    """The validated parameter `codes`.

    Attributes
    ----------
    codes : as the user gave them, in an array of objects.
    definitions : each code's name, followed by any description.
    examples : the example phrases of all the codes.
    example_codes : the position in `codes` of each example's code.
    is_non_answer : marks the codes that mean a non-answer, such as "Don't know".
    """

    codes: np.ndarray
    definitions: list[str]
    examples: list[str]
    example_codes: np.ndarray
    is_non_answer: np.ndarray


def parse_codebook(codes: Any) -> Codebook:
    """Validate a list of codes, or a mapping from codes to descriptions or examples."""
    entries = _list_entries(codes)
    if not entries:
        raise ParameterError("codes is empty. A codebook needs at least one code.")
    _check_names([code for code, _ in entries])
    definitions, examples, example_codes, is_non_answer = [], [], [], []
    for position, (code, detail) in enumerate(entries):
        name, phrases = str(code).strip(), _list_phrases(code, detail)
        is_described = isinstance(detail, str) and bool(phrases)
        definitions.append(f"{name}: {phrases[0]}" if is_described else name)
        if not is_described:
            examples += phrases
            example_codes += [position] * len(phrases)
        # A name such as "X" looks like a non-answer, so prefer what explains it.
        is_non_answer.append(find_non_answers(phrases or [name]).any())
    return Codebook(
        np.array([code for code, _ in entries], dtype=object),
        definitions,
        examples,
        np.array(example_codes, np.intp),
        np.array(is_non_answer),
    )


def _list_entries(codes: Any) -> list[tuple[Any, Any]]:
    """Pair each code with its description or examples, or with None."""
    codes = from_arrow(codes)
    is_indexed_by_name = isinstance(codes, pd.Series) and (
        codes.index.name is not None or codes.index.dtype.kind == "O"
    )
    if isinstance(codes, Mapping) or is_indexed_by_name:
        return list(codes.items())
    codes = list(codes) if isinstance(codes, KeysView) else codes
    is_list = is_collection(codes) and not isinstance(codes, Set | Iterator)
    if not is_list or hasattr(codes, "columns") or any(map(is_collection, codes)):
        raise ParameterError(
            "codes must be a list of names, or a dict from a name to a description or "
            f"to a list of example phrases; got {codes!r:.60}. From a table, make "
            "dict(zip(table['code'], table['description']))."
        )
    return [(code, None) for code in np.array(list(codes), dtype=object)]


def _check_names(codes: list[Any]) -> None:
    seen: dict[str, object] = {}
    for position, code in enumerate(codes):
        if is_missing(code) or not isinstance(code, str | Real):
            raise ParameterError(
                f"The code at position {position} is {code!r:.40}. Each code needs a "
                "name; drop any empty rows of the codebook."
            )
        if means_no_code(code):
            raise ParameterError(
                f"{code!r} cannot be a code, as it stands for the texts to which no "
                "code applies. Leave it out of the codebook; y may still use it."
            )
        if (key := code_key(code)) in seen:
            raise ParameterError(
                f"codes has a duplicate: {seen[key]!r} and {code!r}. Names must differ "
                "in more than letter case and spacing."
            )
        seen[key] = code


def _list_phrases(code: Hashable, detail: Any) -> list[str]:
    phrases = list(detail) if is_collection(detail) else [detail]
    phrases = [phrase for phrase in phrases if not is_missing(phrase)]
    if isinstance(detail, Mapping) or not all(isinstance(p, str) for p in phrases):
        raise ParameterError(
            f"codes[{code!r}] must be a description or a list of example phrases; got "
            f"{detail!r:.60}."
        )
    return sorted({phrase.strip() for phrase in phrases})


def code_key(code: Any) -> str:
    """Normalise a name. Case folding leaves a dot above the Turkish capital I."""
    key = name_key(unicodedata.normalize("NFKC", str(code)))
    return _IGNORED_SPACE.sub("", key).replace("i\u0307", "i")


def means_no_code(name: Any) -> bool:
    """Check for "none of these", or for what tables write in its place."""
    return code_key(name) == code_key(NONE_OF_THESE) or is_reserved(str(name))


def is_collection(value: Any) -> bool:
    """Check for an iterable other than a string."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def is_missing(cell: Any) -> bool:
    """Check for None, NaN and the like, or a blank string."""
    return is_blank(cell) if isinstance(cell, str) else pd.isna(cell) is True
